//! What the cases of `run` may have.

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use crate::contract::{Ability, GameProfile, Hello, MatchConfig, Terms};
use crate::net::{Effect, Live, MAX_SEATED, Step, Target, Way};
use crate::roles::matches::{MatchRole, Takes};

pub struct RunRole;

impl MatchRole for RunRole {
    const NAME: &'static str = "run";
    const MAX_PLAYERS: usize = MAX_SEATED;

    fn terms(hello: &Hello) -> Terms {
        GameProfile::of(hello).terms()
    }

    /// Its flags have been checked already.
    fn validate_profile(_hello: &Hello) -> Result<(), String> {
        Ok(())
    }

    fn abilities(_hello: &Hello) -> Vec<Ability> {
        Vec::new()
    }

    /// The runner holds only the network. The programs have their own clocks and inputs.
    fn takes(effect: &Effect) -> Takes {
        match effect {
            Effect::Harm(_)
            | Effect::Latency { .. }
            | Effect::HandshakeDrop { .. }
            | Effect::Play { .. }
            | Effect::Live(Live::Split { .. } | Live::Merge { .. }) => Takes::Always,
            Effect::Rejoin {
                way: Way::Restart, ..
            } => Takes::IfDeclared("--restarts", |hello| GameProfile::of(hello).restarts),
            Effect::Damage { .. }
            | Effect::Inject { .. }
            | Effect::Linger { .. }
            | Effect::End
            | Effect::Rest
            | Effect::Join
            | Effect::Leave
            | Effect::Vanish
            | Effect::Rejoin {
                way: Way::Resume, ..
            }
            | Effect::Frames { .. }
            | Effect::Drift { .. }
            | Effect::Race
            | Effect::Set { .. }
            | Effect::Spoil
            | Effect::Change(_)
            | Effect::Pause
            | Effect::Slow { .. }
            | Effect::Hurry
            | Effect::Hold { .. }
            | Effect::Idle
            | Effect::Fidget
            | Effect::Move { .. }
            | Effect::Act
            | Effect::Push
            | Effect::Live(_) => Takes::Never,
        }
    }

    fn validate_own(config: &MatchConfig, step: &Step) -> Result<(), String> {
        let problem = if matches!(step.target, Target::Links { nth: Some(_), .. }) {
            "a step of `run` has no `nth`"
        } else if matches!(step.effect, Effect::Play { frames: 1.. }) {
            "a `play` of `run` has no `frames`"
        } else if matches!(
            step.effect,
            Effect::Rejoin {
                closed: Some(_),
                ..
            }
        ) {
            "a `restart` of `run` has no `closed`, since the system closes a program's connections"
        } else if !step
            .target
            .nodes()
            .into_iter()
            .all(|node| config.widest_roster().has(node))
        {
            "this step names the server, and the match has none"
        } else {
            return Ok(());
        };
        Err(problem.to_owned())
    }

    /// The game's command may suit only so many.
    fn own_misfit(config: &MatchConfig, _steps: &[&Step], hello: &Hello) -> Option<String> {
        let players = config.players;
        (players != GameProfile::of(hello).players).then(|| format!("needs --players {players}"))
    }

    fn lack(rule: Rule, hello: &Hello) -> Option<&'static str> {
        Some(match rule {
            STACK_STATE_AGREE => "no two nodes printed a hash for one frame",
            STACK_LINK_DATAGRAM if GameProfile::of(hello).max_datagram.is_none() => {
                "--max-datagram is not given"
            }
            _ => "no match got that far",
        })
    }
}
