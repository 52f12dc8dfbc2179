//! A match for people to read: the rows of its diagram, and its story.

use crate::base::{clip, count};
use crate::contract::{Arrow, ArrowKind, Case, MatchConfig, Violation};
use crate::net::{Fate, Incoming, Links, Packet, Step, node_name};

/// A note beside one node.
pub fn note(node: usize, players: usize, text: &str) -> Arrow {
    let name = node_name(node, players);
    Arrow::new(ArrowKind::Call, &name, &name, text)
}

/// What the schedule does to a node in this tick.
pub fn attendance(links: &Links, node: usize, is_stepped: bool, now: u64) -> Option<&'static str> {
    let attendance = &links.attendance;
    if attendance.gone_at(node) == Some(now) {
        Some(if is_stepped { "leaves" } else { "vanishes" })
    } else if !attendance.is_present(node) {
        None
    } else if now > 0 && attendance.since(node) == now {
        Some("joins")
    } else {
        (!is_stepped).then_some("misses its step")
    }
}

pub fn arrow(
    from: usize,
    packet: &Packet,
    label: Option<&str>,
    fate: Fate,
    players: usize,
) -> Arrow {
    let (to, bytes) = (node_name(packet.to, players), &packet.packet);
    let late = match fate.delay_ms {
        0 => String::new(),
        ms => format!(", {ms} ms late"),
    };
    let twice = if fate.copy_after_ms.is_some() {
        ", twice"
    } else {
        ""
    };
    let content = match str::from_utf8(bytes) {
        Ok(text) if text.len() >= 8 && text.bytes().all(|byte| matches!(byte, b' '..=b'~')) => {
            clip(text, 120)
        }
        _ => const_hex::encode(&bytes[..bytes.len().min(40)]),
    };
    let text = format!(
        "{} bytes{late}{twice}: {}",
        bytes.len(),
        label.unwrap_or(&content)
    );
    let kind = if fate.lost {
        ArrowKind::Lost
    } else {
        ArrowKind::Sent
    };
    Arrow::new(kind, node_name(from, players), to, &text)
}

pub fn damaged(Incoming { from, packet }: &Incoming, to: usize, players: usize) -> Arrow {
    let text = format!(
        "damaged, {} bytes: {}",
        packet.len(),
        const_hex::encode(packet)
    );
    Arrow::new(
        ArrowKind::Sent,
        node_name(*from, players),
        node_name(to, players),
        &text,
    )
}

/// Such as "2 players; drop the server's packets to player 1 at ticks 3 to 5: player 1 never passes
/// frame 2".
pub fn story(case: &Case, violation: &Violation, last_damage: Option<(usize, Vec<u8>)>) -> String {
    const TOLD: usize = 6;
    let MatchConfig {
        players,
        spectators,
        latency_ms,
        clean_start,
        ..
    } = *case.config.get();
    let mut faults: Vec<String> = case
        .entries
        .iter()
        .take(TOLD)
        .map(|entry| entry.step.get::<Step>().tell(players))
        .collect();
    match case.entries.len() {
        0 => faults.push("no faults".to_owned()),
        length if length > TOLD => faults.push(format!("{} more", length - TOLD)),
        _ => {}
    }
    if let Some((node, packet)) = last_damage {
        let (hex, name) = (
            clip(&const_hex::encode(packet), 200),
            node_name(node, players),
        );
        faults.push(format!("the last damaged one is \"{hex}\", to {name}"));
    }
    let latency = if latency_ms > 0 {
        format!(", {latency_ms} ms each way")
    } else {
        String::new()
    };
    let start = if clean_start {
        "after a clean start, "
    } else {
        ""
    };
    let audience = match spectators {
        0 => String::new(),
        _ => format!(" and {}", count(spectators as u64, "spectator")),
    };
    format!(
        "{}{audience}{latency}; {start}{}: {}",
        count(players as u64, "player"),
        faults.join(", and "),
        violation.actual
    )
}
