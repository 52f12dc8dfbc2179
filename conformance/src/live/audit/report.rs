//! What an audit found, as a report.

use std::collections::BTreeMap;

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::{Audit, Request, Room};
use crate::base::{Error, count, flow};
use crate::contract::Hello;
use crate::file::capture::{Ending, Reading};
use crate::observe::capture::{Evidence, Stop};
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

pub fn foreign_link(reading: &Reading) -> Option<String> {
    let (packets, link) = reading.foreign_link?;
    Some(format!(
        "link type {link} is not read, which left out {}; capture on Ethernet, loopback, Linux's `any` or raw IP",
        count(packets, "packet")
    ))
}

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
    for room in &mut audit.rooms {
        let mut found = room.judge.finish(&mut report.tally);
        found.sort_by_key(|evidence| evidence.place.number);
        for evidence in found {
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
    shortfalls.limits.extend(
        foreign_link(&audit.reading)
            .into_iter()
            .chain(partial(audit.partial)),
    );
    if audit.damaged > 0 {
        shortfalls.limit(format!(
            "{} had a wrong checksum, and went unjudged",
            count(audit.damaged, "datagram")
        ));
    }
    if audit.unfollowed_seats > 0 {
        shortfalls.limit(format!(
            "{} went unjudged, since only the busiest are followed",
            count(audit.unfollowed_seats as u64, "seat")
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

fn failure(
    room: &Room,
    Evidence {
        violation,
        seat,
        place,
    }: Evidence,
) -> Failure {
    let (client, case) = (room.clients[seat], format!("room/audit/{}", violation.rule));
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
    if room.judge.has_several_matches() {
        report.shortfalls.limit(format!(
            "{server} sent its clients such different frames that they were taken for several matches. In one match, that would break {ROOM_HISTORY_IMMUTABLE}"
        ));
    }
    for (client, seat) in room.clients.iter().zip(&room.judge.seats) {
        let mut lines = seat.story.tell();
        if seat.earlier_matches > 0 {
            lines.push("the frames began again, and this is the last match".to_owned());
        }
        report.notes.push(format!(
            "{client}, in the room at {server}: {}",
            lines.join("\n      ")
        ));
        match seat.story.stop() {
            Some(Stop::Frozen(why)) => report.shortfalls.hollow(format!("{client} froze: {why}")),
            Some(Stop::Unclear(why)) => report.shortfalls.limit(format!("for {client}, {why}")),
            None => {}
        }
    }
}
