//! Measures what a network does to a match's players.

mod meter;
mod rejoin;
mod replica;
mod stack;

use std::time::Duration;

use crate::base::{Error, bad_adapter, bad_usage};
use crate::contract::{AnyRole, BreachKind, Halt, Hello, MatchConfig, MatchRecord, Role};
use crate::drive::Match;
use crate::net::{Impairment, Ms, Step};
use crate::roles::matches::{MatchJudge, MatchRole, Tuning};
use crate::subject::Session;

pub struct Scenario {
    pub players: usize,
    pub seed: u64,
    pub duration: Duration,
    /// A longer wait for a frame than this is a stall.
    pub stall_ms: u64,
    pub impairment: Impairment,
    pub settings: Tuning,
}

/// What came of a match.
pub struct Simulation {
    /// The figures, or why the match stopped early. Those of part of a match would flatter it.
    pub result: Result<serde_json::Value, String>,
    /// How much of the match was played.
    pub seconds: f64,
    /// What the figures must be read with.
    pub caveat: Option<&'static str>,
    /// Whether it stopped at a late reply, which may be the machine's doing.
    pub has_hung: bool,
}

/// A heading, a field of the figures, the number of decimals, and what the field is multiplied by.
pub type Column = (&'static str, &'static str, usize, f64);

/// How one role is measured, and how its figures are shown.
pub struct Gauge {
    pub role: &'static str,
    pub measure: fn(&mut Session<'_>, &Scenario) -> Result<Simulation, Error>,
    pub legend: &'static str,
    pub columns: &'static [Column],
    /// The title and the columns of each chart.
    pub charts: &'static [(&'static str, &'static [usize])],
}

pub static GAUGES: [Gauge; 2] = [stack::GAUGE, replica::GAUGE];

impl Scenario {
    fn config(&self) -> MatchConfig {
        MatchConfig {
            players: self.players,
            seed: self.seed,
            clean_start: true,
            ..MatchConfig::default()
        }
    }

    /// The length of the match in ticks, and the steps of its network.
    fn network<R: MatchRole + Role>(
        &self,
        role: &R,
        hello: &Hello,
    ) -> Result<(u32, Vec<Step>), Error> {
        let terms = R::terms(hello);
        let max_players = terms.max_players.min(R::MAX_PLAYERS);
        if let Err(problem) = AnyRole::validate_hello(role, hello) {
            return bad_adapter!("the adapter {problem}");
        } else if self.players > max_players {
            return bad_usage!("the {} takes at most {max_players} players", R::NAME);
        }
        let ticks =
            (Ms::from(self.duration).0 / terms.timing.tick.0).clamp(1, u32::MAX.into()) as u32;
        let roster = self.config().roster(terms.has_server);
        let steps = self.impairment.steps(roster, 0, ticks, self.seed);
        self.impairment
            .validate_ends(roster)
            .map_err(Error::Usage)?;
        for step in &steps {
            step.validate(roster).map_err(Error::Usage)?;
        }
        Ok((ticks, steps))
    }

    /// Plays through a clean start, after which measuring begins. Returns the result if that fails.
    fn start<J: MatchJudge>(
        &self,
        game: &mut Match<'_, '_, J>,
    ) -> Result<Option<Simulation>, Error> {
        game.only_measure(&self.settings);
        match game.seat() {
            Err(halt) if !self.settings.is_empty() => {
                bad_usage!("the match did not start: {}", why(halt)?)
            }
            seated => seated
                .and_then(|()| game.start())
                .err()
                .map(|halt| stopped(halt, 0.0))
                .transpose(),
        }
    }

    /// The result of a match that was played to its end.
    fn conclude(
        &self,
        record: &MatchRecord,
        seconds: f64,
        figures: &impl serde::Serialize,
    ) -> Result<Simulation, Error> {
        if let Some(why) = record.why_untouchable() {
            return bad_adapter!("inconclusive: {why}");
        }
        let conditions = self.impairment.conditions;
        let caveat = if record.traffic.reliable == record.traffic.sent && conditions.loses() {
            Some("every packet was `reliable`, so a loss only delayed it")
        } else if record.traffic.harmed == 0 && conditions != Default::default() {
            Some("the network harmed no packet: the match is too short, or the link is not used")
        } else {
            None
        };
        Ok(Simulation {
            result: Ok(serde_json::json!(figures)),
            seconds,
            caveat,
            has_hung: false,
        })
    }
}

fn stopped(halt: Halt, seconds: f64) -> Result<Simulation, Error> {
    Ok(Simulation {
        has_hung: matches!(halt, Halt::Broken(_, BreachKind::Hung)),
        result: Err(why(halt)?),
        seconds,
        caveat: None,
    })
}

fn percentile(sorted: &[u64], percent: usize) -> Option<u64> {
    sorted.get(sorted.len() * percent / 100).copied()
}

fn why(halt: Halt) -> Result<String, Error> {
    match halt {
        Halt::Broken(violation, _) if violation.rule == tickspec_spec::rules::STDIO_REPLY_LINE => {
            bad_adapter!("the adapter broke {}: {}", violation.rule, violation.actual)
        }
        Halt::Broken(violation, _) => Ok(format!("{} ({})", violation.actual, violation.rule)),
        Halt::Excused | Halt::Over | Halt::OutOfTime => Ok("a node timed out".to_owned()),
        Halt::Unjudgeable(why) => Err(Error::Adapter(why)),
        Halt::Fatal(error) => Err(error),
    }
}
