//! A replica's cases: which are valid, which a replica can play, and what is in them.

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use crate::base::{Hex, Random};
use crate::contract::{
    Actions, Case, CaseFormat, Engine, Entry, Hello, MatchConfig, ReplicaProfile, Situations,
    holding,
};
use crate::net::{Conditions, Impairment, Step};
use crate::roles::schedules::{self, NoExpectation};

pub const MAX_PLAYERS: usize = 8;

/// The judge keeps a whole leg in memory.
const MAX_TICK: u32 = 100_000;

pub struct ReplicaRole;

impl CaseFormat for ReplicaRole {
    type Config = MatchConfig;
    type Step = Step;
    type Expect = NoExpectation;

    fn validate_hello(hello: &Hello) -> Result<(), String> {
        ReplicaProfile::validate(hello)
    }

    fn validate_impairment(impairment: &Impairment, hello: &Hello) -> Result<(), String> {
        let players = ReplicaProfile::of(hello).max_players.min(MAX_PLAYERS);
        let largest = hello.fix(MatchConfig {
            players,
            ..MatchConfig::default()
        });
        impairment.validate_ends(largest.players, true)
    }

    fn validate_config(config: &MatchConfig) -> Result<(), String> {
        let problem = match config {
            _ if !(1..=MAX_PLAYERS).contains(&config.players) => "`players` must be from 1 to 8",
            MatchConfig {
                latency_ms: 1001.., ..
            } => "`latency_ms` is at most 1000",
            MatchConfig {
                spectators: 1.., ..
            } => "a replica has no spectators",
            _ => return Ok(()),
        };
        Err(problem.to_owned())
    }

    fn validate_step(config: &MatchConfig, step: &Step) -> Result<(), String> {
        step.validate(config.roster(true))?;
        let problem = match step {
            Step::Hold { .. }
            | Step::Idle { .. }
            | Step::End { .. }
            | Step::Linger { .. }
            | Step::Latency { .. }
            | Step::Vanish { .. } => "only a `stack` has this kind of step",
            Step::Play { frames: 1.., .. } => "a replica has no frames",
            Step::Leave { .. } | Step::Push { .. } if !config.clean_start => {
                "this step needs a clean start; set `clean_start: true`"
            }
            _ if step.node() == Some(config.players) => {
                "this step is for a player, and that node is the server"
            }
            _ if step.end() > MAX_TICK => "a replica's schedule has at most 100,000 ticks",
            _ => return Ok(()),
        };
        Err(problem.to_owned())
    }

    fn validate_entries(entries: &[Entry]) -> Result<(), String> {
        schedules::validate(entries)
    }

    fn validate_expect(_: &MatchConfig, _: &NoExpectation) -> Result<(), String> {
        Err("the steps of a replica take no `expect`".to_owned())
    }

    fn delivery(config: &MatchConfig, datagram: Hex, _: &Hello, rng: &mut Random) -> Option<Step> {
        schedules::delivery(config.roster(true), datagram, rng)
    }

    fn runs(engine: Engine, hello: &Hello) -> bool {
        engine != Engine::Fuzz || ReplicaProfile::of(hello).fuzz
    }

    fn unsupported(config: &MatchConfig, entries: &[Entry], hello: &Hello) -> Option<String> {
        let profile = ReplicaProfile::of(hello);
        if let Some(why) = schedules::misfit(config, profile.max_players, profile.timing(), hello) {
            return Some(why);
        }
        let lacked = |entry: &Entry| match entry.step.get() {
            Step::Act { .. } if profile.actions.is_none() => Some("actions"),
            Step::Push { .. } if !profile.pushes => Some("pushes"),
            Step::Leave { .. } if !profile.leaves => Some("leaves"),
            Step::Hurry { .. } if profile.max_speed.is_none() => Some("max_speed"),
            Step::Join { .. } if config.players < 3 || profile.max_players < 3 => {
                Some("max_players")
            }
            _ => None,
        };
        Some(match entries.iter().find_map(lacked)? {
            "max_players" => "needs 3 players, for one to join late".to_owned(),
            field => format!("needs a replica that declares `{field}`"),
        })
    }

    fn untested(hello: &Hello) -> Option<String> {
        schedules::untested("replica", &ReplicaProfile::of(hello).abilities())
    }

    fn lacks_for(rule: Rule, hello: &Hello) -> Option<&'static str> {
        let profile = ReplicaProfile::of(hello);
        Some(match rule {
            REPLICA_OWN_PROMPT | REPLICA_OWN_REST | REPLICA_OWN_FORWARD
                if profile.predict_ms.is_none() =>
            {
                "`predict_ms` is not declared"
            }
            REPLICA_OWN_PROMPT
                if profile.prompt_latency() > Some(profile.timing().max_latency()) =>
            {
                "`timeout_ms` is too short for a round trip of `predict_ms`"
            }
            REPLICA_OWN_REST | REPLICA_OWN_FORWARD if profile.own_slack.is_infinite() => {
                "`own_slack` is infinite"
            }
            REPLICA_REMOTE_FORWARD | REPLICA_REMOTE_PATH if profile.remote_slack.is_infinite() => {
                "`remote_slack` is infinite"
            }
            REPLICA_REMOTE_SMOOTH if !profile.smooth => "`smooth` is not declared",
            REPLICA_ENTITY_GONE if !profile.leaves => "`leaves` is not declared",
            REPLICA_ACTION_ONCE | REPLICA_ACTION_ALL if profile.actions.is_none() => {
                "`actions` is not declared"
            }
            REPLICA_ACTION_ALL if profile.actions != Some(Actions::ExactlyOnce) => {
                "`actions` is not `exactly_once`"
            }
            REPLICA_SPEED_LIMIT if profile.max_speed.is_none() => "`max_speed` is not declared",
            REPLICA_LINK_DATAGRAM if profile.max_datagram.is_none() => {
                "`max_datagram` is not declared"
            }
            _ => return None,
        })
    }

    fn fit(before: &MatchConfig, config: &MatchConfig, step: &mut Step) {
        step.renumber(|node| before.roster(true).stand_in(node, config.roster(true)));
    }

    /// Every step sooner, by as much as the earliest allows or by half of that.
    fn simpler_together(entries: &[Entry]) -> Vec<Vec<Entry>> {
        let mut steps =
            Vec::from_iter(entries.iter().map(|entry| entry.step.get::<Step>().clone()));
        let earliest = steps
            .iter_mut()
            .filter_map(|step| step.first_mut().copied())
            .min()
            .unwrap_or(0);
        let sooner = |by: u32| {
            let mut steps = steps.clone();
            steps
                .iter_mut()
                .filter_map(Step::first_mut)
                .for_each(|first| *first -= by);
            schedules::entries(steps)
        };
        [earliest, earliest / 2]
            .into_iter()
            .filter(|&by| by > 0)
            .map(sooner)
            .collect()
    }

    fn simpler(config: &MatchConfig, step: &Step, _: &Hello) -> Vec<Step> {
        schedules::simpler(config, step)
    }
}

/// They hold for the whole match, since a fault may do its harm much later.
pub(super) fn situations(case: &Case) -> Situations {
    let mut found = Situations::new();
    for step in case.entries.iter().map(|entry| entry.step.get::<Step>()) {
        let network = match step {
            // A decoder's crash is told from another by its message.
            _ if step.is_fuzz() => return Situations::new(),
            Step::Weather { network, .. } => *network,
            _ => Conditions::default(),
        };
        found.extend(holding([
            (
                "the network misbehaves",
                step.is_fault() || step.misses_steps(),
            ),
            (
                "packets are late or repeated",
                matches!(step, Step::Delay(_) | Step::Duplicate(_))
                    || network.delays()
                    || network.duplicate > 0.0,
            ),
            ("an avatar is pushed", matches!(step, Step::Push { .. })),
            ("a player leaves", matches!(step, Step::Leave { .. })),
            ("a player is late", matches!(step, Step::Join { .. })),
        ]));
    }
    found
}
