//! The cases of every kind of match: which are valid, and which a given netcode can play. A role only
//! lists its limits and the steps that it takes.

use serde::{Deserialize, Serialize};
use tickspec_spec::Rule;

use super::{draw, simpler};
use crate::base::{Hex, Random, clip, count, fields, to_json};
use crate::contract::{
    Ability, CaseFormat, Engine, Entry, Hello, MatchConfig, Terms, validate_settings,
};
use crate::net::{
    Changes, Effect, Impairment, MAX_LATENESS_MS, MAX_SEATED, NodeId, Step, validate_schedule,
};

/// Whether a role takes some kind of step.
#[derive(Clone, Copy)]
pub enum Takes {
    Always,
    /// From netcode that declares the field with this name.
    IfDeclared(&'static str, fn(&Hello) -> bool),
    Never,
}

pub trait MatchRole: Sized + Sync + 'static {
    const NAME: &'static str;
    const MAX_PLAYERS: usize;
    const HAS_SPECTATORS: bool = false;
    /// Whether the match may depend on player 0, as it does on a server.
    const MAY_PLAYER_0_HOST: bool = true;

    fn terms(hello: &Hello) -> Terms;

    /// Refuses a `hello` that does not describe the netcode, or contradicts itself.
    fn validate_profile(hello: &Hello) -> Result<(), String>;

    fn abilities(hello: &Hello) -> Vec<Ability>;

    /// The longest steady delay that the search gives it.
    fn telling_latency_ms(_hello: &Hello) -> u32 {
        100
    }

    /// It must name every kind, so that a new one does not compile until each role has an answer.
    fn takes(effect: &Effect) -> Takes;

    /// Refuses a step that other roles take in this configuration, and this one does not.
    fn validate_own(_config: &MatchConfig, _step: &Step) -> Result<(), String> {
        Ok(())
    }

    /// Why netcode cannot play a case, besides the reasons that every role has.
    fn own_misfit(_config: &MatchConfig, _steps: &[&Step], _hello: &Hello) -> Option<String> {
        None
    }

    /// What the netcode lacks for a rule to be checked.
    fn lack(rule: Rule, hello: &Hello) -> Option<&'static str>;

    /// The lack that leaves a rule nothing to be about, if there is one.
    const MOOTING_LACK: Option<&'static str> = None;

    /// The match with the most players that the netcode takes.
    fn largest_match(hello: &Hello) -> MatchConfig {
        hello.fix(MatchConfig {
            players: Self::terms(hello).max_players.min(Self::MAX_PLAYERS),
            ..MatchConfig::default()
        })
    }
}

/// A match has no replies to expect: the judge's rules are all there is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NoExpectation {}

pub fn entries(steps: Vec<Step>) -> Vec<Entry> {
    steps.into_iter().map(|step| Entry::new(step, 1)).collect()
}

pub fn steps_of(entries: &[Entry]) -> Vec<&Step> {
    entries.iter().map(|entry| entry.step.get()).collect()
}

/// As [`steps_of`], with each change as often as its entry repeats it. Any other step only holds again in the same ticks.
pub fn played_steps(entries: &[Entry]) -> Vec<&Step> {
    let played = entries.iter().flat_map(|entry| {
        let step: &Step = entry.step.get();
        let times = if step.changes().is_some() {
            entry.repeat
        } else {
            1
        };
        std::iter::repeat_n(step, times as usize)
    });
    played.collect()
}

/// Why a match is too large, too small or too slow for the netcode.
fn misfit(config: &MatchConfig, terms: Terms, hello: &Hello, role: &str) -> Option<String> {
    let sizes = terms.max_players.min(2)..=terms.max_players;
    Some(
        if !sizes.contains(&config.players) && !hello.fixed.contains_key("players") {
            format!("needs {}", count(config.players as u64, "player"))
        } else if config
            .server
            .is_some_and(|server| server != terms.has_server)
        {
            format!("needs {} server", if terms.has_server { "no" } else { "a" })
        } else if config.latency_ms > terms.timing.max_latency_ms() {
            "needs a longer `timeout_ms`".to_owned()
        } else if config.spectators > 0 && terms.max_spectators == 0 {
            format!("needs a {role} that declares `spectators`")
        } else if config.spectators > terms.max_spectators {
            format!("needs {}", count(config.spectators as u64, "spectator"))
        } else {
            return None;
        },
    )
}

/// The field that netcode must declare to be given a step, if it has not.
fn undeclared<R: MatchRole>(
    config: &MatchConfig,
    step: &Step,
    hello: &Hello,
) -> Option<&'static str> {
    // A fault on the links of a server that is not there only hits nothing.
    let needs_its_nodes = step.node().is_some() || matches!(step.effect, Effect::Inject { .. });
    let names_server = || {
        step.target
            .nodes()
            .contains(&config.widest_roster().server())
    };
    match R::takes(&step.effect) {
        Takes::IfDeclared(field, is_declared) if !is_declared(hello) => Some(field),
        _ if needs_its_nodes && names_server() && !R::terms(hello).has_server => Some("server"),
        _ => None,
    }
}

/// Why a step does not suit what the netcode declares.
fn mismatch<R: MatchRole>(config: &MatchConfig, step: &Step, hello: &Hello) -> Option<String> {
    let terms = R::terms(hello);
    let need = match step.effect {
        Effect::Rejoin { .. } if step.node() == Some(NodeId(0)) && !terms.has_server => {
            "a server, for player 0 to rejoin"
        }
        Effect::Frames { shortest, longest } => {
            let [least, most] = terms.timing.frames?;
            return (shortest < least || longest > most)
                .then(|| format!("needs a `frame_ms` that covers {shortest} to {longest}"));
        }
        Effect::Change(Changes { ref what, .. }) => {
            let is_command = step.node().is_some();
            let list = if is_command { "commands" } else { "changes" };
            let declared = hello.world()?.kinds(is_command);
            return match what {
                Some(what) if !declared.contains(what) => Some(format!(
                    "needs `{}` among the world's `{list}`",
                    clip(what, 60)
                )),
                None if declared.is_empty() => {
                    Some(format!("needs a world that declares `{list}`"))
                }
                _ => None,
            };
        }
        Effect::Spoil if config.players < 2 => "2 players, for one to be spoiled",
        Effect::Set {
            ref name,
            ref value,
        } => {
            let setting = hello.settings(R::NAME).get(name);
            match setting.filter(|setting| setting.value_of(value).is_some()) {
                None => {
                    let value = clip(value, 60);
                    return Some(format!(
                        "needs a setting `{}` with the value {value}",
                        clip(name, 60)
                    ));
                }
                Some(setting) if step.node().is_some() && !setting.is_per_node() => {
                    "a setting whose `scope` is `node`"
                }
                Some(setting) if step.time.first().is_some() && !setting.is_live => {
                    "a setting that is `live`"
                }
                Some(_) => return None,
            }
        }
        _ => return None,
    };
    Some(format!("needs {need}"))
}

impl<R: MatchRole> CaseFormat for R {
    type Config = MatchConfig;
    type Step = Step;
    type Expect = NoExpectation;

    fn validate_hello(hello: &Hello) -> Result<(), String> {
        R::validate_profile(hello)?;
        validate_settings(hello.settings(R::NAME), R::NAME)
    }

    fn validate_impairment(impairment: &Impairment, hello: &Hello) -> Result<(), String> {
        let roster = R::largest_match(hello).roster(R::terms(hello).has_server);
        impairment.validate_ends(roster)
    }

    fn validate_config(config: &MatchConfig) -> Result<(), String> {
        Err(if !(1..=R::MAX_PLAYERS).contains(&config.players) {
            format!("`players` must be from 1 to {}", R::MAX_PLAYERS)
        } else if config.latency_ms > MAX_LATENESS_MS {
            format!("`latency_ms` is at most {MAX_LATENESS_MS}")
        } else if config.spectators > 0 && !R::HAS_SPECTATORS {
            format!("a {} has no spectators", R::NAME)
        } else if config.spectators > MAX_SEATED - config.players {
            format!("a match has at most {MAX_SEATED} players and spectators together")
        } else {
            return Ok(());
        })
    }

    fn validate_step(config: &MatchConfig, step: &Step) -> Result<(), String> {
        if let Takes::Never = R::takes(&step.effect) {
            let kind = String::from_iter(fields(&to_json(step)).map(|(name, _)| name.as_str()));
            return Err(format!("a `{}` takes no `{kind}` step", R::NAME));
        } else if step.is_departure() && !config.clean_start {
            return Err(
                "a node leaves only after a clean start; set `clean_start: true`".to_owned(),
            );
        } else if (step.is_rejoin() || step.is_timed_spoil()) && !config.clean_start {
            return Err("this step needs a clean start; set `clean_start: true`".to_owned());
        }
        step.validate(config.widest_roster())?;
        R::validate_own(config, step)
    }

    fn validate_entries(entries: &[Entry]) -> Result<(), String> {
        validate_schedule(&played_steps(entries))
    }

    fn validate_expect(_: &MatchConfig, _: &NoExpectation) -> Result<(), String> {
        Err(format!("the steps of a {} take no `expect`", R::NAME))
    }

    fn delivery(
        config: &MatchConfig,
        datagram: Hex,
        hello: &Hello,
        rng: &mut Random,
    ) -> Option<Step> {
        draw::injection(config.roster(R::terms(hello).has_server), datagram, rng)
    }

    fn runs(engine: Engine, hello: &Hello) -> bool {
        match engine {
            Engine::Fuzz => R::terms(hello).fuzz,
            Engine::World => hello
                .world()
                .is_some_and(|world| world.changes.len() + world.commands.len() > 0),
            _ => true,
        }
    }

    fn unsupported(config: &MatchConfig, entries: &[Entry], hello: &Hello) -> Option<String> {
        let steps = steps_of(entries);
        let lacked = || {
            let field = steps
                .iter()
                .find_map(|step| undeclared::<R>(config, step, hello))?;
            Some(format!("needs a {} that declares `{field}`", R::NAME))
        };
        misfit(config, R::terms(hello), hello, R::NAME)
            .or_else(lacked)
            .or_else(|| {
                steps
                    .iter()
                    .find_map(|step| mismatch::<R>(config, step, hello))
            })
            .or_else(|| R::own_misfit(config, &steps, hello))
    }

    fn untested(hello: &Hello) -> Option<String> {
        let undeclared = R::abilities(hello)
            .into_iter()
            .filter(|ability| !ability.is_declared);
        let fields = Vec::from_iter(
            undeclared.map(|ability| format!("\"{}\":{}", ability.field, ability.example)),
        );
        (!fields.is_empty()).then(|| {
            format!(
                "some features were not tested. If the netcode has any of these, add them to `{}` in `hello`: {}",
                R::NAME,
                fields.join(", ")
            )
        })
    }

    fn lacks_for(rule: Rule, hello: &Hello) -> Option<&'static str> {
        R::lack(rule, hello)
    }

    fn is_mooting(lack: &str) -> bool {
        R::MOOTING_LACK == Some(lack)
    }

    fn has_server(hello: &Hello) -> bool {
        R::terms(hello).has_server
    }

    fn is_same_kind(one: &Step, other: &Step) -> bool {
        one.is_same_kind(other)
    }

    fn fit(before: &MatchConfig, config: &MatchConfig, step: &mut Step) {
        for node in step.target.nodes_mut() {
            *node = before
                .widest_roster()
                .stand_in(*node, config.widest_roster());
        }
    }

    fn simpler_together(entries: &[Entry], hello: &Hello) -> Vec<Vec<Entry>> {
        let steps = played_steps(entries);
        let mut forms = Vec::new();
        if let Some(world) = hello.world() {
            forms.extend(simpler::lone_changes(&steps, world));
            forms.extend(simpler::spelled_out(&steps, world));
        }
        forms.extend(simpler::sooner(&steps));
        forms.extend(simpler::with_smaller_picks(&steps));
        forms.into_iter().map(self::entries).collect()
    }

    fn simpler(config: &MatchConfig, step: &Step, hello: &Hello) -> Vec<Step> {
        let mut forms = simpler::forms_of(step, config.widest_roster());
        forms.extend(
            hello
                .world()
                .into_iter()
                .flat_map(|world| simpler::named_changes(step, world)),
        );
        forms
    }
}
