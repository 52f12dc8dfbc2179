//! What an audit found, as a report.

use std::collections::BTreeMap;

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::{Audit, MAX_SEATS, Readability, Request, Room};
use crate::base::{Error, count, flow};
use crate::contract::{Hello, Shortfalls};
use crate::file::capture::Ending;
use crate::observe::capture::{Evidence, Seat};
use crate::report::{Failure, Report};

/// The rules that a capture can show to be broken.
const RULES: [Rule; 7] = [
    ROOM_SEND_SIZE,
    ROOM_SEND_VALID,
    ROOM_TAIL_LENGTH,
    ROOM_HISTORY_IMMUTABLE,
    LOCKSTEP_CLIENT_SEND_VALID,
    LOCKSTEP_CLIENT_REPAIR_LIMIT,
    LOCKSTEP_CLIENT_REPAIR_NEEDED,
];

/// In a room with more seats, only those that froze are told of. The verdict names a few.
const TOLD_SEATS: usize = 64;
const NAMED_SEATS: usize = 8;

pub fn partial(datagrams: u64) -> Option<String> {
    (datagrams > 0).then(|| {
        format!(
            "only the start of {} could be read, for a short snapshot length or IP fragments",
            count(datagrams, "datagram")
        )
    })
}

pub fn summarise(request: &Request, mut audit: Audit) -> Report {
    let hello = Hello {
        wire: request.format.clone(),
        ..Hello::default()
    };
    let mut report = Report::new(&request.name, 0);
    let mut failures: BTreeMap<Rule, Failure> = BTreeMap::new();
    weigh_evidence(&audit, &mut report.shortfalls);
    for room in &mut audit.rooms {
        let mut found = room.judge.finish(&mut report.tally);
        found.sort_by_key(|evidence| evidence.place.number);
        let (doubtful, proofs): (Vec<_>, Vec<_>) = found
            .into_iter()
            .partition(|evidence| may_be_damage(room, evidence));
        if let Some(Evidence {
            violation, place, ..
        }) = doubtful.first()
        {
            report.shortfalls.hollow(format!(
                "packet {} seems to break {} (expected {}, got {}), but the network may have changed it, and the \
                 capture has no checksums that would show that. Those on loopback, or of what the capturing machine sends, \
                 are not filled in. `tickspec proxy --pcap` writes a capture that has them",
                place.number, violation.rule, violation.expected, violation.actual
            ));
        }
        for evidence in proofs {
            failures
                .entry(evidence.violation.rule)
                .or_insert_with(|| failure(room, evidence));
        }
        tell(room, &mut report);
    }
    report.failures = failures.into_values().collect();
    for rule in Rule::all() {
        let reason = match report.tally.times(rule) {
            _ if !RULES.contains(&rule) => "a capture cannot show it",
            0 => "the capture holds too little to judge it",
            _ => continue,
        };
        report.unchecked.insert(rule, reason.to_owned());
    }
    let seats = || audit.rooms.iter().flat_map(|room| &room.judge.seats);
    report.list_rules(
        "room",
        "audit",
        seats().map(|seat| seat.watch.datagrams).sum(),
    );
    report.concerned = RULES.into();

    let shortfalls = &mut report.shortfalls;
    shortfalls.limit(format!(
        "a capture can show only {} of the rules",
        RULES.len()
    ));
    let unknown = seats().filter(|seat| seat.watch.facts.redundant_frames.is_none());
    if let Some(usual) = unknown.filter_map(|seat| seat.tails.usual()).min() {
        shortfalls.limit(format!(
            "tails of {} were taken to be right; --redundant-frames says what is",
            count(usual as u64, "frame")
        ));
    }
    // A limit is told only beside a pass, and these bear on any verdict.
    let gaps = gaps_in_reading(&audit);
    shortfalls.limits.extend(gaps.clone());
    report.notes.extend(gaps);
    report.notes.extend(audit.reading.passed_over.unrelated());
    if let steps @ 1.. = audit.reading.clock.steps_back {
        let times = count(steps, "time");
        report.notes.push(format!(
            "its timestamps go back {times}, and its time was counted on from there"
        ));
    }
    match audit.reading.ending {
        Ending::Whole => {}
        Ending::Damaged(problem) if report.failures.is_empty() => {
            report.error = Some(Error::Usage(problem))
        }
        Ending::Cut(problem) | Ending::Damaged(problem) => {
            report.notes.push(problem.clone());
            report.shortfalls.limit(problem);
        }
    }
    report.reword(&hello);
    report
}

/// A pass says that nobody froze, so the capture must be one in which a freeze would show.
fn weigh_evidence(audit: &Audit, shortfalls: &mut Shortfalls) {
    let is_mostly_unread = |way: &Readability| way.damaged + way.partial > way.datagrams / 2;
    let mut seats = audit.rooms.iter().flat_map(|room| &room.judge.seats);
    let datagrams = audit.down.datagrams + audit.up.datagrams;
    if is_mostly_unread(&audit.down) || is_mostly_unread(&audit.up) {
        let damaged = audit.down.damaged + audit.up.damaged;
        let partial = audit.down.partial + audit.up.partial;
        shortfalls.hollow(format!(
            "too little can be read: of {}, {partial} were not captured whole, and {damaged} had a wrong checksum",
            count(datagrams, "datagram")
        ));
    } else if audit.reading.clock.seconds == 0.0 && datagrams > 1 {
        shortfalls.hollow("its packets have no times, so no wait can be measured");
    } else if audit.up.datagrams == 0 {
        shortfalls.hollow("it holds nothing that a client sent, so a freeze would not show; capture both directions");
    } else if !seats.any(Seat::has_played) {
        shortfalls.hollow("it shows no client playing for a second and 30 frames");
    }
    if audit.unfollowed_seats > 0 {
        shortfalls.hollow(format!(
            "{} went unjudged, since at most {MAX_SEATS} are followed; name one room with --server, or filter the capture",
            count(audit.unfollowed_seats as u64, "seat")
        ));
    }
}

/// Says what was passed over, or had to be guessed.
fn gaps_in_reading(audit: &Audit) -> Vec<String> {
    let mut gaps = audit.reading.passed_over.unread();
    gaps.extend(partial(audit.down.partial + audit.up.partial));
    if let damaged @ 1.. = audit.down.damaged + audit.up.damaged {
        let datagrams = count(damaged, "datagram");
        gaps.push(format!(
            "{datagrams} had a wrong checksum, and went unjudged"
        ));
    }
    if audit.batches > 0 {
        gaps.push(format!(
            "{} held several packets of one size, and counted as several datagrams, as with segmentation offload",
            count(audit.batches, "record")
        ));
    }
    gaps
}

/// Whether a change on the way, which the capture's checksums cannot rule out, would explain it.
fn may_be_damage(room: &Room, evidence: &Evidence) -> bool {
    match evidence.violation.rule {
        // No flipped bit makes a datagram longer.
        ROOM_SEND_SIZE | LOCKSTEP_CLIENT_SEND_VALID => false,
        LOCKSTEP_CLIENT_REPAIR_LIMIT | LOCKSTEP_CLIENT_REPAIR_NEEDED => {
            !room.clients[evidence.seat].sends_checksums
        }
        _ => {
            let mut seats = room.clients.iter().zip(&room.judge.seats);
            let is_unchecked =
                seats.any(|(client, seat)| seat.watch.datagrams > 0 && !client.gets_checksums);
            is_unchecked && room.judge.seems_damaged()
        }
    }
}

fn failure(
    room: &Room,
    Evidence {
        violation,
        seat,
        place,
    }: Evidence,
) -> Failure {
    let client = room.clients[seat].address;
    let case = format!("room/audit/{}", violation.rule);
    let (from, to) = match violation.rule.chapter() {
        "room" => (room.address, client),
        _ => (client, room.address),
    };
    Failure {
        config: flow(&room.judge.seats[seat].watch.facts),
        entries: vec![(
            format!(
                "packet {}, at {:.3} s, from {from} to {to}",
                place.number, place.seconds
            ),
            1,
        )],
        steps: 1,
        ..Failure::new("room", case, violation)
    }
}

/// Says what happened to each seat.
fn tell(room: &Room, report: &mut Report) {
    let server = room.address;
    if let Some((
        (one, other),
        Evidence {
            violation, place, ..
        },
    )) = room.judge.split()
    {
        report.shortfalls.hollow(format!(
            "{} and {} were sent the same frames until {:.1} s, and different ones from then on: {}, and not {}. \
             Unless they are in two matches that began alike, that breaks {ROOM_HISTORY_IMMUTABLE}",
            room.clients[one].address, room.clients[other].address, place.seconds, violation.actual,
            violation.expected
        ));
    } else if room.judge.has_several_matches() {
        report.shortfalls.limit(format!(
            "{server} sent its clients such different frames that they were taken for several matches. In one match, that would break {ROOM_HISTORY_IMMUTABLE}"
        ));
    }
    let mut freezes = Vec::new();
    let mut departures = Vec::new();
    let moves = room.judge.moves();
    for (index, seat) in room.judge.seats.iter().enumerate() {
        let client = room.clients[index].address;
        let new_address = moves.get(&index).map(|&later| room.clients[later].address);
        let freeze = match new_address {
            Some(_) => seat.freeze_before_its_last_match(),
            None => seat.freeze(),
        };
        if freeze.is_some() || room.clients.len() <= TOLD_SEATS {
            let mut lines = seat.story.tell();
            lines.extend(new_address.map(|address| format!("it went on from {address}")));
            if seat.earlier_matches > 0 {
                lines.push("the frames began again, and this is the last match".to_owned());
            }
            report.notes.push(format!(
                "{client}, in the room at {server}: {}",
                lines.join("\n      ")
            ));
        }
        match (freeze, seat.story.departure()) {
            (Some(what), _) => freezes.push(format!("{client} {what}")),
            (None, Some(what)) if new_address.is_none() => {
                departures.push(format!("{client} {what}"))
            }
            (None, _) => {}
        }
    }
    if room.clients.len() > TOLD_SEATS {
        report.notes.push(format!(
            "{} clients were followed in the room at {server}",
            room.clients.len()
        ));
    }
    report.shortfalls.hollow.extend(first_few(freezes));
    report.shortfalls.limits.extend(first_few(departures));
}

fn first_few(mut remarks: Vec<String>) -> Vec<String> {
    if remarks.len() > NAMED_SEATS {
        let more = remarks.split_off(NAMED_SEATS).len() as u64;
        remarks.push(format!("the like holds for {}", count(more, "more client")));
    }
    remarks
}
