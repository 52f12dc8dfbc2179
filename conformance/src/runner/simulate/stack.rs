//! What a network does to a stack: its stalls, its input latency and its traffic.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::meter::Meter;
use super::{Gauge, Scenario, Simulation, percentile, rejoin, stopped};
use crate::base::Error;
use crate::contract::{Prediction, RoleRecord};
use crate::drive::Match;
use crate::net::{Ms, NodeId};
use crate::roles::stack::{StackJudge, StackRole};
use crate::subject::Session;

/// A player who has waited for this long at the end counts as frozen.
const FROZEN: Ms = Ms(5000);

pub const GAUGE: Gauge = Gauge {
    role: "stack",
    measure,
    legend: "For each player: stalls and their length, input latency (p50, p99), traffic, and frames \
             that had to be asked for.",
    columns: &[
        ("stalls/min", "stalls_per_minute", 2, 1.0),
        ("mean ms", "stall_mean_ms", 0, 1.0),
        ("max ms", "stall_max_ms", 0, 1.0),
        ("stalled %", "stalled", 2, 100.0),
        ("p50 ms", "latency_p50_ms", 0, 1.0),
        ("p99 ms", "latency_p99_ms", 0, 1.0),
        ("up B/s", "up_bytes_per_second", 0, 1.0),
        ("down B/s", "down_bytes_per_second", 0, 1.0),
        ("missed %", "missed", 3, 100.0),
        ("frozen", "frozen", 0, 1.0),
        ("rejoin ms", "rejoin_ms", 0, 1.0),
    ],
    charts: &[
        ("Stalls a minute", &[0]),
        ("Time stalled", &[3]),
        ("Input latency", &[4, 5]),
        ("Traffic", &[6, 7]),
    ],
};

/// Rates are for one player, averaged over all.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Measurement {
    stalls_per_minute: f64,
    stall_mean_ms: f64,
    stall_max_ms: u64,
    /// The share of the time spent in stalls.
    stalled: f64,
    /// From a token's offer until its own player confirms it.
    latency_p50_ms: Option<u64>,
    latency_p99_ms: Option<u64>,
    up_bytes_per_second: f64,
    down_bytes_per_second: f64,
    /// The share of frames that had to be asked for, if the stack counts them.
    missed: Option<f64>,
    /// How many players had been waiting for 5 s or more at the end.
    frozen: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    rejoin_ms: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    predicted: Vec<Prediction>,
}

fn measure(session: &mut Session<'_>, scenario: &Scenario) -> Result<Simulation, Error> {
    let players = scenario.players;
    let (ticks, steps) = scenario.network(&StackRole, &session.hello)?;
    let mut game = Match::<StackJudge>::new(session, scenario.config(), steps);
    if let Some(failure) = scenario.start(&mut game)? {
        return Ok(failure);
    }
    let started = game.now();
    let mut meter = Meter {
        stall_ms: scenario.stall_ms,
        advanced_at: vec![started; players],
        timed: vec![HashSet::default(); players],
        ..Meter::default()
    };
    let played = (0..ticks).try_for_each(|_| {
        game.watch_tick(|replies, judge, now| meter.watch(replies, &judge.tokens, now))
    });
    let now = game.now();
    game.judge.skip_recovery(now);
    let played = played.and_then(|()| game.play_to_the_end());
    let record = game.finish(false).record.unwrap_or_default();
    let seconds = (now - started).max(Ms(1)).seconds();
    if let Err(halt) = played {
        return stopped(halt, seconds);
    }
    let advanced_at = meter.advanced_at.iter();
    let frozen = advanced_at.filter(|&&at| now - at >= FROZEN).count();
    for player in (0..players).map(NodeId) {
        meter.end_wait(player, now);
    }
    meter.latencies.sort_unstable();
    let stalled_ms = meter.stalls.iter().sum::<u64>() as f64;
    let player_seconds = seconds * players as f64;
    let measurement = Measurement {
        stalls_per_minute: meter.stalls.len() as f64 * 60.0 / player_seconds,
        stall_mean_ms: stalled_ms / meter.stalls.len().max(1) as f64,
        stall_max_ms: meter.stalls.iter().copied().max().unwrap_or(0),
        stalled: stalled_ms / 1000.0 / player_seconds,
        latency_p50_ms: percentile(&meter.latencies, 50),
        latency_p99_ms: percentile(&meter.latencies, 99),
        up_bytes_per_second: meter.up as f64 / player_seconds,
        down_bytes_per_second: meter.down as f64 / player_seconds,
        missed: meter
            .missed
            .filter(|_| frozen == 0)
            .map(|missed| missed as f64 / meter.frames.max(1) as f64),
        frozen,
        rejoin_ms: rejoin::median_time::<StackJudge>(session, scenario)?,
        predicted: match &record.own {
            Some(RoleRecord::Stack(record)) => record.predicted(),
            _ => Vec::new(),
        },
    };
    scenario.conclude(&record, seconds, &measurement)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::time::Duration;

    use super::*;
    use crate::net::{Conditions, Impairment};
    use crate::subject::{Settings, Subject};

    fn run(subject: &Subject, conditions: Conditions, tail: u32, seconds: u64) -> Measurement {
        let impairment = Impairment {
            conditions,
            ..Impairment::default()
        };
        let settings = BTreeMap::from([("redundancy".to_owned(), tail.into())]);
        let scenario = Scenario {
            players: 2,
            seed: 1,
            duration: Duration::from_secs(seconds),
            stall_ms: 100,
            impairment,
            settings,
        };
        let mut session = Session::open(subject, Settings::default()).unwrap();
        serde_json::from_value(measure(&mut session, &scenario).unwrap().result.unwrap()).unwrap()
    }

    #[test]
    fn a_frame_misses_every_copy_with_probability_p_to_the_n() {
        for (loss, tail) in [(0.1, 1), (0.1, 2), (0.3, 2), (0.3, 3), (0.5, 5)] {
            let missed = run(&Subject::reference(), Conditions::lossy(loss), tail, 1000)
                .missed
                .unwrap();
            assert!(
                (missed / loss.powi(tail as i32) - 1.0).abs() < 0.12,
                "{missed} at {loss} with a tail of {tail}"
            );
        }
    }

    #[test]
    fn a_steady_network_gives_the_figures_worked_out_by_hand() {
        let measured = run(
            &Subject::reference(),
            Conditions {
                delay_ms: 50,
                ..Conditions::default()
            },
            3,
            300,
        );
        // 50 ms is two ticks each way.
        assert_eq!(measured.latency_p50_ms, Some(132));
        assert_eq!(measured.latency_p99_ms, Some(132));
        assert_eq!(measured.stalls_per_minute, 0.0);
        // A tail is 2 bytes, then 3 for `first_frame`, then 12 for each frame; an input is 10
        // bytes.
        assert!(
            (measured.down_bytes_per_second - 41.0 / 0.033).abs() < 2.0,
            "{measured:?}"
        );
        assert!(
            (measured.up_bytes_per_second - 10.0 / 0.033).abs() < 2.0,
            "{measured:?}"
        );
    }

    #[test]
    fn a_blackout_is_one_stall_and_without_the_retry_loss_freezes_players() {
        let measured = run(
            &Subject::reference(),
            Conditions {
                blackout_ms: 990,
                blackout_every_ms: 6000,
                ..Conditions::default()
            },
            3,
            600,
        );
        assert!(
            (measured.stalls_per_minute - 10.0).abs() < 0.2
                && (990.0..1200.0).contains(&measured.stall_mean_ms),
            "{measured:?}"
        );
        let lossy = Conditions::lossy(0.3);
        assert_eq!(
            [
                Subject::reference(),
                crate::internals::deviant("stack-no-retry").unwrap()
            ]
            .map(|subject| run(&subject, lossy, 3, 300).frozen),
            [0, 2]
        );
    }
}
