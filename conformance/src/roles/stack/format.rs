//! A stack's cases: which are valid, and which a stack can play.

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use crate::base::{Hex, Random, count};
use crate::contract::{CaseFormat, Engine, Entry, Hello, MatchConfig, StackProfile};
use crate::net::{Impairment, MAX_SEATED, Step};
use crate::roles::schedules::{self, NoExpectation};

pub struct StackRole;

impl CaseFormat for StackRole {
    type Config = MatchConfig;
    type Step = Step;
    type Expect = NoExpectation;

    fn validate_entries(entries: &[Entry]) -> Result<(), String> {
        schedules::validate(entries)
    }

    fn validate_hello(hello: &Hello) -> Result<(), String> {
        StackProfile::validate(hello)
    }

    fn delivery(
        config: &MatchConfig,
        datagram: Hex,
        hello: &Hello,
        rng: &mut Random,
    ) -> Option<Step> {
        schedules::delivery(config.roster(StackProfile::of(hello).server), datagram, rng)
    }

    fn validate_impairment(impairment: &Impairment, hello: &Hello) -> Result<(), String> {
        let profile = StackProfile::of(hello);
        let largest = hello.fix(MatchConfig {
            players: profile.max_players.min(MAX_SEATED),
            ..MatchConfig::default()
        });
        impairment.validate_ends(largest.players, profile.server)
    }

    fn validate_config(config: &MatchConfig) -> Result<(), String> {
        match config {
            MatchConfig {
                players: 0 | 17.., ..
            } => Err("`players` must be from 1 to 16".to_owned()),
            MatchConfig {
                latency_ms: 1001.., ..
            } => Err("`latency_ms` is at most 1000".to_owned()),
            _ if config.spectators > MAX_SEATED - config.players => {
                Err("a match has at most 16 players and spectators together".to_owned())
            }
            _ => Ok(()),
        }
    }

    fn validate_step(config: &MatchConfig, step: &Step) -> Result<(), String> {
        if matches!(step, Step::Leave { .. } | Step::Vanish { .. }) && !config.clean_start {
            return Err("a node goes only after a clean start; set `clean_start: true`".to_owned());
        }
        if step.is_about_avatars() {
            return Err("only a `replica` has this kind of step".to_owned());
        }
        step.validate(config.roster(true))
    }

    fn validate_expect(_: &MatchConfig, _: &NoExpectation) -> Result<(), String> {
        Err("the steps of a stack take no `expect`".to_owned())
    }

    fn unsupported(config: &MatchConfig, entries: &[Entry], hello: &Hello) -> Option<String> {
        let profile = StackProfile::of(hello);
        if let Some(why) = schedules::misfit(config, profile.max_players, profile.timing(), hello) {
            return Some(why);
        }
        if config.spectators > profile.spectators {
            return Some(match profile.spectators {
                0 => "needs a stack that declares `spectators`".to_owned(),
                _ => format!("needs {}", count(config.spectators as u64, "spectator")),
            });
        }
        for entry in entries {
            let step: &Step = entry.step.get();
            let field = match step {
                Step::End { .. } if !profile.ends => "ends",
                Step::Idle { .. } if !profile.idles => "idles",
                Step::Pause { .. } | Step::Slow { .. } if !profile.pauses => "pauses",
                Step::Leave { .. } | Step::Vanish { .. } if !profile.leaves => "leaves",
                Step::Join { .. } if !profile.joins => "joins",
                _ if step.node() == Some(config.players) && !profile.server => "server",
                Step::Inject { from, to, .. }
                    if [*from, *to].contains(&config.players) && !profile.server =>
                {
                    "server"
                }
                _ => continue,
            };
            return Some(format!("needs a stack that declares `{field}`"));
        }
        None
    }

    fn runs(engine: Engine, hello: &Hello) -> bool {
        engine != Engine::Fuzz || StackProfile::of(hello).fuzz
    }

    fn untested(hello: &Hello) -> Option<String> {
        schedules::untested("stack", &StackProfile::of(hello).abilities())
    }

    fn lacks_for(rule: Rule, hello: &Hello) -> Option<&'static str> {
        let profile = StackProfile::of(hello);
        Some(match rule {
            STACK_STATE_AGREE => "no two nodes gave a `hash` for one frame of `confirmed`",
            STACK_LEAVE_SURVIVE | STACK_LEAVE_NOTICE if !profile.leaves => {
                "`leaves` is not declared"
            }
            STACK_END_FINISHED if !profile.ends => "`ends` is not declared",
            STACK_LINK_DATAGRAM if profile.max_datagram.is_none() => {
                "`max_datagram` is not declared"
            }
            STACK_BUDGET_RECOVERY if profile.recovery_ms.is_none() => {
                "`recovery_ms` is not declared"
            }
            STACK_BUDGET_BYTES if profile.max_bytes_per_second.is_none() => {
                "`max_bytes_per_second` is not declared"
            }
            _ => return None,
        })
    }

    fn fit(before: &MatchConfig, config: &MatchConfig, step: &mut Step) {
        step.renumber(|node| before.roster(true).stand_in(node, config.roster(true)));
    }

    fn simpler(config: &MatchConfig, step: &Step, _hello: &Hello) -> Vec<Step> {
        schedules::simpler(config, step)
    }
}
