//! The schedule of each case, and simpler forms of one.

use super::network::timing;
use crate::base::Random;
use crate::file::schedule::{HandshakeDrop, Schedule, Setting};
use crate::net::{Roster, Span, Step};
use crate::observe::game::Terms;
use crate::roles::stack::moves_in_milliseconds;

/// The longest outage, unless half of the timeout is less.
const OUTAGE_MS: u32 = 2500;
/// How long case 0 plays before its progress is judged.
const CALM_MS: u32 = 1000;

pub fn generate(
    seed: u64,
    index: usize,
    Terms {
        roster, timeout_ms, ..
    }: Terms,
) -> Schedule {
    let mut rng = Random::for_case(seed, &format!("run/{index}"));
    let latency_ms = rng
        .pick(&[0, 0, 20, 50, 100])
        .min(timing(timeout_ms).max_latency());
    let setting = Setting {
        players: roster.players,
        server: roster.has_server,
        seed: rng.u32() >> 1,
        latency_ms: if index < 3 { 0 } else { latency_ms },
    };
    let outage = Span::default().during(
        200,
        timeout_ms.map_or(OUTAGE_MS, |timeout| OUTAGE_MS.min(timeout / 2)),
    );
    let steps = match index {
        0 => vec![Step::Play {
            ticks: CALM_MS,
            frames: 0,
        }],
        1 => vec![Step::Drop(outage.on(None, Some(0)))],
        2 => vec![Step::Drop(outage.on(Some(0), None))],
        _ => moves_in_milliseconds(&mut rng, roster, timeout_ms),
    };
    let handshake = match index {
        3.. if index.is_multiple_of(3) => handshake(index / 3 - 1, roster, &mut rng),
        _ => Vec::new(),
    };
    Schedule {
        setting,
        handshake,
        steps,
    }
}

/// Each of the first three packets in turn, one way and then the other, and after that any few.
fn handshake(turn: usize, roster: Roster, rng: &mut Random) -> Vec<HandshakeDrop> {
    let mut drops = Vec::new();
    for (low, high) in roster
        .nodes()
        .flat_map(|high| (0..high).map(move |low| (low, high)))
    {
        if roster.has_server && !roster.is_server(high) {
            continue;
        }
        for (way, (from, to)) in [(high, low), (low, high)].into_iter().enumerate() {
            let numbers = (0..8).filter(|&packet| match turn {
                0..6 => (way, packet as usize) == (turn % 2, turn / 2),
                _ => rng.one_in(3),
            });
            drops.extend(numbers.map(|packet| HandshakeDrop { from, to, packet }));
        }
    }
    drops
}

/// The same match for as long, with no faults.
pub fn twin(schedule: &Schedule) -> Schedule {
    Schedule {
        setting: schedule.setting,
        handshake: Vec::new(),
        steps: vec![Step::Play {
            ticks: schedule.end(),
            frames: 0,
        }],
    }
}

/// Each fault alone, or if there is only one, shorter forms of it. The simplest come first.
pub fn simpler(schedule: &Schedule) -> Vec<Schedule> {
    let with = |handshake: &[HandshakeDrop], steps: &[Step]| Schedule {
        setting: schedule.setting,
        handshake: handshake.to_vec(),
        steps: steps.to_vec(),
    };
    match (&schedule.handshake[..], &schedule.steps[..]) {
        ([], [step]) => {
            let shorter = |divisor: u32| {
                let mut step = step.clone();
                *step
                    .stretch_mut()
                    .filter(|(_, length)| **length >= 50 * divisor)?
                    .1 /= divisor;
                Some(with(&[], &[step]))
            };
            [16, 4, 2].into_iter().filter_map(shorter).collect()
        }
        ([_], []) => Vec::new(),
        (drops, []) => drops.chunks(1).map(|drop| with(drop, &[])).collect(),
        (drops, steps) => {
            let handshake = (!drops.is_empty()).then(|| with(drops, &[]));
            handshake
                .into_iter()
                .chain(steps.chunks(1).map(|step| with(&[], step)))
                .collect()
        }
    }
}
