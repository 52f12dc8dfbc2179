//! Measures what a network does to a stack's players.

use std::collections::BTreeMap;
use std::time::Duration;

use foldhash::HashSet;
use serde::Serialize;

use super::meter::Meter;
use crate::base::{Error, bad_adapter, bad_usage};
use crate::contract::{Halt, MatchConfig, StackProfile};
use crate::drive::Match;
use crate::net::Impairment;
use crate::roles::stack::StackJudge;
use crate::subject::Session;

pub struct Scenario {
    pub players: usize,
    pub seed: u64,
    pub duration: Duration,
    /// A longer wait for a frame than this is a stall.
    pub stall_ms: u64,
    pub impairment: Impairment,
    pub settings: BTreeMap<String, serde_json::Number>,
}

/// Rates are for one player, averaged over all.
#[derive(Debug, Default, Serialize)]
pub struct Measurement {
    pub stalls_per_minute: f64,
    pub stall_mean_ms: f64,
    pub stall_max_ms: u64,
    /// The share of the time spent in stalls.
    pub stalled: f64,
    /// From a token's offer until its own player confirms it.
    pub latency_p50_ms: Option<u64>,
    pub latency_p99_ms: Option<u64>,
    pub up_bytes_per_second: f64,
    pub down_bytes_per_second: f64,
    /// The share of frames that had to be asked for, if the stack counts them.
    pub missed: Option<f64>,
    /// How many players had been waiting for 5 s or more at the end.
    pub frozen: usize,
}

/// What came of a match.
pub struct Simulation {
    /// The figures, or why the match stopped early. Those of part of a match would flatter it.
    pub result: Result<Measurement, String>,
    /// How much of the match was played.
    pub seconds: f64,
    /// What the figures must be read with.
    pub caveat: Option<&'static str>,
}

/// Plays one match. Measuring begins after a clean start.
pub fn measure(session: &mut Session<'_>, scenario: &Scenario) -> Result<Simulation, Error> {
    StackProfile::validate(&session.hello)
        .map_err(|problem| Error::Adapter(format!("the adapter cannot play `stack`: {problem}")))?;
    let (players, seed, impairment) = (scenario.players, scenario.seed, &scenario.impairment);
    let profile = StackProfile::of(&session.hello);
    if players > profile.max_players {
        return bad_usage!("the stack takes at most {} players", profile.max_players);
    }
    let ticks = (scenario.duration.as_millis() / u128::from(profile.tick_ms))
        .clamp(1, u32::MAX.into()) as u32;
    let config = MatchConfig {
        players,
        seed,
        clean_start: true,
        ..MatchConfig::default()
    };
    let steps = impairment.steps(0, ticks, seed, impairment.trace.clone());
    impairment
        .validate_ends(players, profile.server)
        .map_err(Error::Usage)?;
    for step in &steps {
        step.validate(config.roster(true)).map_err(Error::Usage)?;
    }

    let mut game = Match::<StackJudge>::new(session, config, steps);
    game.links.is_merciful = false;
    game.judge.measure_with(scenario.settings.clone());
    match game.seat() {
        Err(halt) if !scenario.settings.is_empty() => {
            return bad_usage!("the match did not start: {}", why(halt)?);
        }
        seated => {
            if let Err(halt) = seated.and_then(|()| game.start()) {
                return Ok(Simulation {
                    result: Err(why(halt)?),
                    seconds: 0.0,
                    caveat: None,
                });
            }
        }
    }
    let started = game.now();
    let mut meter = Meter {
        stall_ms: scenario.stall_ms,
        advanced_at: vec![started; players],
        timed: vec![HashSet::default(); players],
        ..Meter::default()
    };
    let played = (0..ticks).try_for_each(|_| {
        game.tick(|replies, judge, now| meter.watch(replies, &judge.tokens, now))
    });
    let now = game.now();
    game.judge.skip_recovery(now);
    let played = played.and_then(|()| game.play_on());
    let record = game.finish(false).record.unwrap_or_default();
    let seconds = (now - started).max(1) as f64 / 1000.0;
    if let Err(halt) = played {
        return Ok(Simulation {
            result: Err(why(halt)?),
            seconds,
            caveat: None,
        });
    }
    if let Some(why) = record.why_untouchable() {
        return bad_adapter!("inconclusive: {why}");
    }
    let conditions = impairment.conditions;
    let caveat = if record.traffic.reliable == record.traffic.sent && conditions.loses() {
        Some("every packet was `reliable`, so a loss only delayed it by 200 ms")
    } else if record.traffic.harmed == 0 && conditions != Default::default() {
        Some("the network harmed no packet: the match is too short, or the link is not used")
    } else {
        None
    };

    let advanced_at = meter.advanced_at.iter();
    let frozen = advanced_at.filter(|&&at| now - at >= 5000).count();
    for player in 0..players {
        meter.end_wait(player, now);
    }
    meter.latencies.sort_unstable();
    let percentile = |percent: usize| {
        meter
            .latencies
            .get(meter.latencies.len() * percent / 100)
            .copied()
    };
    let stalled_ms = meter.stalls.iter().sum::<u64>() as f64;
    let player_seconds = seconds * players as f64;
    let measurement = Measurement {
        stalls_per_minute: meter.stalls.len() as f64 * 60.0 / player_seconds,
        stall_mean_ms: stalled_ms / meter.stalls.len().max(1) as f64,
        stall_max_ms: meter.stalls.iter().copied().max().unwrap_or(0),
        stalled: stalled_ms / 1000.0 / player_seconds,
        latency_p50_ms: percentile(50),
        latency_p99_ms: percentile(99),
        up_bytes_per_second: meter.up as f64 / player_seconds,
        down_bytes_per_second: meter.down as f64 / player_seconds,
        missed: meter
            .missed
            .filter(|_| frozen == 0)
            .map(|missed| missed as f64 / meter.frames.max(1) as f64),
        frozen,
    };
    Ok(Simulation {
        result: Ok(measurement),
        seconds,
        caveat,
    })
}

fn why(halt: Halt) -> Result<String, Error> {
    match halt {
        Halt::Broken(violation, _) if violation.rule == tickspec_spec::rules::STDIO_REPLY_LINE => {
            bad_adapter!("the adapter broke {}: {}", violation.rule, violation.actual)
        }
        Halt::Broken(violation, _) => Ok(format!("{} ({})", violation.actual, violation.rule)),
        Halt::Excused | Halt::Over | Halt::OutOfTime => Ok("a node timed out".to_owned()),
        Halt::Fatal(error) => Err(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::Conditions;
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
        measure(
            &mut Session::open(subject, Settings::default()).unwrap(),
            &scenario,
        )
        .unwrap()
        .result
        .unwrap()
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
