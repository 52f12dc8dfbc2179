//! A match for people to read: the rows of its diagram, and its story.

use crate::base::{clip, count};
use crate::contract::{Arrow, ArrowKind, Case, MatchConfig, Violation};
use crate::net::{
    Cue, Fate, Incoming, Ms, Network, NodeId, Packet, Roster, Separation, Telling, TimeUnit, Turn,
    Way,
};
use crate::roles::matches::{Answer, steps_of};

/// How many of a schedule's steps a story tells.
const TOLD_STEPS: usize = 6;
/// A shorter packet may be printable by chance.
const SHORTEST_TEXT: usize = 8;
/// How much of a packet is shown as text, or as hex.
const SHOWN_CHARACTERS: usize = 120;
const SHOWN_BYTES: usize = 40;

pub fn note(node: NodeId, text: &str, roster: Roster) -> Arrow {
    Arrow::new(ArrowKind::Call, roster.name(node), roster.name(node), text)
}

/// A note beside each node that has done more than send. With the time of a tick, it also notes what
/// has befallen each in that.
pub fn deeds(network: &Network, replies: &[(NodeId, impl Answer)], now: Option<Ms>) -> Vec<Arrow> {
    let roster = network.roster();
    let mut notes = Vec::new();
    for node in roster.nodes() {
        let reply = replies.iter().find(|(sender, _)| *sender == node);
        let event = now.and_then(|now| attendance(network, node, now));
        let deed = reply.and_then(|(_, reply)| reply.deed());
        notes.extend(
            event
                .into_iter()
                .chain(deed.as_deref())
                .map(|text| note(node, text, roster)),
        );
    }
    notes
}

fn attendance(network: &Network, node: NodeId, now: Ms) -> Option<&'static str> {
    let attendance = &network.attendance;
    if attendance.gone_at(node) == Some(now) {
        Some(if attendance.is_leaving(node, now) {
            "leaves"
        } else {
            "vanishes"
        })
    } else if !attendance.is_present(node) {
        None
    } else if now > Ms::ZERO && attendance.since(node) == now && !network.absences.is_away(node) {
        Some("joins")
    } else {
        network
            .has_missed_step(node, now)
            .then_some("misses its step")
    }
}

pub fn turn(player: NodeId, turn: Turn, roster: Roster) -> Arrow {
    let text = match turn {
        Turn::Separate(Separation::Outage) => "is cut off",
        Turn::Separate(Separation::Cut(Way::Resume)) => "loses its connection",
        Turn::Separate(Separation::Cut(Way::Restart)) => "is killed",
        Turn::Heal => "is no longer cut off",
        Turn::Rejoin(Way::Resume) => "gets a new connection",
        Turn::Rejoin(Way::Restart) => "starts again",
    };
    note(player, text, roster)
}

/// What a step tells a node, besides its packets and its input.
pub fn news(node: NodeId, cue: &Cue, roster: Roster) -> Vec<Arrow> {
    let closes = cue.closed.iter().map(|closed| {
        format!(
            "sees connection {} of {} close",
            closed.connection,
            roster.name(NodeId(closed.node))
        )
    });
    let changes = cue
        .settings
        .iter()
        .map(|(name, value)| clip(&format!("sets {name} to {value}"), SHOWN_CHARACTERS));
    closes
        .chain(changes)
        .map(|text| note(node, &text, roster))
        .collect()
}

pub fn arrow(from: NodeId, packet: &Packet, fate: Fate, roster: Roster) -> Arrow {
    let mut text = format!("{} bytes", packet.packet.len());
    if fate.is_late() {
        text += &format!(", {} ms late", fate.delay);
    }
    if fate.copy_after.is_some() {
        text += ", twice";
    }
    if let Some(connection) = packet.connection {
        text += &format!(", to connection {connection}");
    }
    let content = packet
        .label
        .clone()
        .unwrap_or_else(|| content(&packet.packet));
    let kind = if fate.lost {
        ArrowKind::Lost
    } else {
        ArrowKind::Sent
    };
    Arrow::new(
        kind,
        roster.name(from),
        roster.name(NodeId(packet.to)),
        &format!("{text}: {content}"),
    )
}

fn content(bytes: &[u8]) -> String {
    let is_text =
        bytes.len() >= SHORTEST_TEXT && bytes.iter().all(|byte| matches!(byte, b' '..=b'~'));
    if is_text {
        clip(&String::from_utf8_lossy(bytes), SHOWN_CHARACTERS)
    } else {
        const_hex::encode(&bytes[..bytes.len().min(SHOWN_BYTES)])
    }
}

pub fn damaged(Incoming { from, packet, .. }: &Incoming, to: NodeId, roster: Roster) -> Arrow {
    let text = format!(
        "damaged, {} bytes: {}",
        packet.len(),
        const_hex::encode(packet)
    );
    Arrow::new(
        ArrowKind::Sent,
        roster.name(NodeId(*from)),
        roster.name(to),
        &text,
    )
}

pub fn last_damage(packet: &[u8], to: NodeId, roster: Roster) -> String {
    let hex = clip(&const_hex::encode(packet), 200);
    format!("the last damaged one is \"{hex}\", to {}", roster.name(to))
}

/// Such as "2 players; drop the server's packets to player 1 at ticks 3 to 5: player 1 never passes
/// frame 2". `remark` follows the steps.
pub fn story(
    case: &Case,
    telling: Telling,
    remark: Option<String>,
    violation: &Violation,
) -> String {
    let config: &MatchConfig = case.config.get();
    let mut steps = steps_of(&case.entries);
    let mut most = TOLD_STEPS;
    // Changes make sense only in order, and the last often matters most.
    if steps.iter().any(|step| step.changes().is_some()) {
        steps.sort_by_key(|step| step.time.first());
        most *= 2;
    }
    let mut told = Vec::from_iter(
        steps
            .iter()
            .take(most)
            .map(|step| step.tell(config.widest_roster(), telling)),
    );
    if steps.is_empty() {
        told.push("no network faults".to_owned());
    } else if steps.len() > most {
        told.push(format!("{} more", steps.len() - most));
    }
    told.extend(remark);

    let mut setting = count(config.players as u64, "player");
    if config.spectators > 0 {
        setting += &format!(" and {}", count(config.spectators as u64, "spectator"));
    }
    if config.latency_ms > 0 {
        setting += &format!(", {} ms each way", config.latency_ms);
    }
    // Real programs nearly always get one, so there it is no news.
    let start = if config.clean_start && telling.unit == TimeUnit::Tick {
        "after a clean start, "
    } else {
        ""
    };
    format!(
        "{setting}; {start}{}: {}",
        told.join(", and "),
        violation.headline()
    )
}
