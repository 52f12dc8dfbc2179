//! What a network does to a replica: how soon inputs show, how often they are corrected, and how far
//! behind the other players are drawn.
//!
//! Every player holds a direction for one stroke, rests for as long, and then goes back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Gauge, Scenario, Simulation, percentile, rejoin, stopped};
use crate::base::{Error, bad_usage};
use crate::contract::ReplicaProfile;
use crate::drive::Match;
use crate::net::{Effect, Ms, NodeId, Step};
use crate::roles::replica::{ReplicaJudge, ReplicaReply, ReplicaRole};
use crate::subject::Session;

const STROKE: Ms = Ms(1500);

pub const GAUGE: Gauge = Gauge {
    role: "replica",
    measure,
    legend: "For each player: the time until its input shows (p50, p99), how often its avatar is drawn \
             going back and by how many units, how far behind the server it draws the others (p50, \
             p99), and traffic.",
    columns: &[
        ("input p50 ms", "input_p50_ms", 0, 1.0),
        ("p99 ms", "input_p99_ms", 0, 1.0),
        ("corrections/min", "corrections_per_minute", 2, 1.0),
        ("mean size", "correction_mean", 2, 1.0),
        ("max size", "correction_max", 2, 1.0),
        ("behind p50 ms", "behind_p50_ms", 0, 1.0),
        ("p99 ms", "behind_p99_ms", 0, 1.0),
        ("up B/s", "up_bytes_per_second", 0, 1.0),
        ("down B/s", "down_bytes_per_second", 0, 1.0),
        ("rejoin ms", "rejoin_ms", 0, 1.0),
    ],
    charts: &[
        ("Time until an input shows", &[0, 1]),
        ("Corrections a minute", &[2]),
        ("Size of a correction", &[3, 4]),
        ("Remote players", &[5, 6]),
        ("Traffic", &[7, 8]),
    ],
};

/// Rates are for one player, averaged over all.
#[derive(Debug, Serialize, Deserialize)]
struct Measurement {
    input_p50_ms: Option<u64>,
    input_p99_ms: Option<u64>,
    corrections_per_minute: f64,
    correction_mean: f64,
    correction_max: f64,
    behind_p50_ms: Option<u64>,
    behind_p99_ms: Option<u64>,
    up_bytes_per_second: f64,
    down_bytes_per_second: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    rejoin_ms: Option<u64>,
}

/// One player's own avatar in the current stroke. Positions count in the stroke's direction.
#[derive(Clone, Default)]
struct Own {
    id: String,
    /// Where it was last drawn.
    x: f64,
    /// Where it was when the input began, until it has moved from there.
    origin: Option<f64>,
    /// How far it has gone back since it last went forward.
    fall: f64,
}

#[derive(Default)]
struct Meter {
    noticeable: f64,
    tick_ms: u64,
    began: u64,
    direction: f64,
    own: Vec<Own>,
    /// By avatar: each time in this stroke that the server had it further than before, and where.
    progress: BTreeMap<String, Vec<(u64, f64)>>,
    inputs: Vec<u64>,
    corrections: Vec<f64>,
    behind: Vec<u64>,
    up: usize,
    down: usize,
}

impl Meter {
    fn begin_stroke(&mut self, direction: i8, now: u64) {
        for player in 0..self.own.len() {
            self.end_fall(player);
            let own = &mut self.own[player];
            // An input that never showed took at least this long.
            self.inputs.extend(own.origin.map(|_| now - self.began));
            own.x *= self.direction * f64::from(direction);
            own.origin = Some(own.x);
        }
        self.began = now;
        self.direction = direction.into();
        self.progress.clear();
    }

    fn end_fall(&mut self, player: usize) {
        let fall = std::mem::take(&mut self.own[player].fall);
        self.corrections
            .extend((fall > self.noticeable).then_some(fall));
    }

    /// The server's reply is the last.
    fn watch(&mut self, replies: &[(NodeId, ReplicaReply)], now: u64) {
        for (NodeId(node), reply) in replies.iter().rev() {
            let bytes: usize = reply.send.iter().map(|sent| sent.packet.len()).sum();
            *if *node == self.own.len() {
                &mut self.down
            } else {
                &mut self.up
            } += bytes;
            for avatar in &reply.entities {
                let x = avatar.x * self.direction;
                if *node == self.own.len() {
                    let progress = self.progress.entry(avatar.id.clone()).or_default();
                    if progress.last().is_none_or(|last| x > last.1) {
                        progress.push((now, x));
                    }
                } else if avatar.id == self.own[*node].id {
                    self.watch_own(*node, x, now);
                } else if let Some(progress) = self.progress.get(&avatar.id) {
                    // Only a moving avatar shows how old it is.
                    let index = progress.partition_point(|point| point.1 < x - self.noticeable);
                    let is_moving = progress
                        .last()
                        .is_some_and(|last| last.0 + self.tick_ms >= now);
                    if is_moving && index > 0 {
                        self.behind
                            .push(progress.get(index).map_or(0, |point| now - point.0));
                    }
                }
            }
        }
    }

    fn watch_own(&mut self, player: usize, x: f64, now: u64) {
        let own = &mut self.own[player];
        if own
            .origin
            .take_if(|origin| x - *origin > self.noticeable)
            .is_some()
        {
            self.inputs.push(now - self.began);
        }
        let step = x - std::mem::replace(&mut own.x, x);
        if step < 0.0 {
            own.fall -= step;
        } else if step > 0.0 {
            self.end_fall(player);
        }
    }
}

fn measure(session: &mut Session<'_>, scenario: &Scenario) -> Result<Simulation, Error> {
    let players = scenario.players;
    let profile = ReplicaProfile::of(&session.hello);
    if !profile.avatars {
        return bad_usage!("simulate measures how avatars move, and this replica has none");
    }
    let (ticks, mut steps) = scenario.network(&ReplicaRole, &session.hello)?;
    let stroke = profile.timing().ticks(STROKE).0;
    let direction_at = |tick: u32| {
        if (tick / (2 * stroke)).is_multiple_of(2) {
            1
        } else {
            -1
        }
    };
    for first in (0..ticks).step_by(2 * stroke as usize) {
        let direction = direction_at(first);
        steps.extend((0..players).map(|node| {
            Step::new(Effect::Move {
                direction,
                tap: None,
                turn: None,
            })
            .of(node)
            .during(first, stroke)
        }));
    }
    let mut game = Match::<ReplicaJudge>::new(session, scenario.config(), steps);
    if let Some(failure) = scenario.start(&mut game)? {
        return Ok(failure);
    }

    let own = game.judge.own_avatars().map(|avatar| Own {
        id: avatar.id.clone(),
        x: avatar.x,
        ..Own::default()
    });
    let mut meter = Meter {
        noticeable: 2.0 * profile.tolerance,
        tick_ms: profile.tick_ms.into(),
        direction: 1.0,
        own: own.collect(),
        ..Meter::default()
    };
    let started = game.now();
    let played = (0..ticks).try_for_each(|tick| {
        if tick.is_multiple_of(2 * stroke) {
            meter.begin_stroke(direction_at(tick), game.now().0);
        }
        game.watch_tick(|replies, _, now| meter.watch(replies, now.0))
    });
    let seconds = (game.now() - started).max(Ms(1)).seconds();
    let record = game.finish(false).record.unwrap_or_default();
    if let Err(halt) = played {
        return stopped(halt, seconds);
    }
    meter.inputs.sort_unstable();
    meter.behind.sort_unstable();
    let player_seconds = seconds * players as f64;
    let corrections = &meter.corrections;
    let measurement = Measurement {
        input_p50_ms: percentile(&meter.inputs, 50),
        input_p99_ms: percentile(&meter.inputs, 99),
        corrections_per_minute: corrections.len() as f64 * 60.0 / player_seconds,
        correction_mean: corrections.iter().fold(0.0, |sum, size| sum + size)
            / corrections.len().max(1) as f64,
        correction_max: corrections.iter().copied().fold(0.0, f64::max),
        behind_p50_ms: percentile(&meter.behind, 50),
        behind_p99_ms: percentile(&meter.behind, 99),
        up_bytes_per_second: meter.up as f64 / player_seconds,
        down_bytes_per_second: meter.down as f64 / player_seconds,
        rejoin_ms: rejoin::median_time::<ReplicaJudge>(session, scenario)?,
    };
    scenario.conclude(&record, seconds, &measurement)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::internals::deviant;
    use crate::net::{Conditions, Impairment};
    use crate::subject::Settings;

    fn run(name: &str, conditions: Conditions) -> Measurement {
        let impairment = Impairment {
            conditions,
            ..Impairment::default()
        };
        let scenario = Scenario {
            players: 2,
            seed: 1,
            duration: Duration::from_secs(30),
            stall_ms: 100,
            impairment,
            settings: BTreeMap::new(),
        };
        let subject = deviant(name).unwrap();
        let mut session = Session::open(&subject, Settings::default()).unwrap();
        serde_json::from_value(measure(&mut session, &scenario).unwrap().result.unwrap()).unwrap()
    }

    #[test]
    fn a_steady_network_gives_the_figures_worked_out_by_hand() {
        let far = Conditions {
            delay_ms: 100,
            ..Conditions::default()
        };
        let predicted = run("replica-inertia", far);
        assert_eq!(
            (predicted.input_p99_ms, predicted.corrections_per_minute),
            (Some(0), 0.0)
        );
        // Snapshots take 100 ms, are 60 ms apart, and are shown as they come.
        let unbuffered = run("replica-jumps", far);
        assert_eq!(
            (unbuffered.behind_p50_ms, unbuffered.behind_p99_ms),
            (Some(120), Some(140))
        );
        assert!(run("replica-waits", far).input_p50_ms >= Some(200));
    }

    #[test]
    fn lost_inputs_are_corrections_unless_they_are_resent() {
        let lossy = Conditions {
            delay_ms: 100,
            ..Conditions::lossy(0.2)
        };
        assert_eq!(run("replica-inertia", lossy).corrections_per_minute, 0.0);
        let skipping = run("replica-skips-holes", lossy);
        assert!(
            skipping.corrections_per_minute > 10.0 && skipping.correction_max >= 1.0,
            "{skipping:?}"
        );
    }
}
