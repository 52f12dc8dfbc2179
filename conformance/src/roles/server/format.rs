//! What the cases of a server may have.

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use crate::contract::{Ability, Hello, MatchConfig, Promise, ServerProfile, Terms};
use crate::net::{Effect, Live, MAX_SEATED, Step, Target};
use crate::roles::matches::{MatchRole, Takes};

/// Each is a process or more, or a connection.
const MAX_VISITS: usize = 100;

pub struct ServerRole;

impl MatchRole for ServerRole {
    const NAME: &'static str = "server";
    const MAX_PLAYERS: usize = MAX_SEATED;

    fn terms(hello: &Hello) -> Terms {
        ServerProfile::of(hello).terms()
    }

    /// It was checked as the driver said it.
    fn validate_profile(_hello: &Hello) -> Result<(), String> {
        Ok(())
    }

    /// The opening match tells what is not declared.
    fn abilities(_hello: &Hello) -> Vec<Ability> {
        Vec::new()
    }

    fn takes(effect: &Effect) -> Takes {
        match effect {
            Effect::Harm(_)
            | Effect::HandshakeDrop { .. }
            | Effect::Play { .. }
            | Effect::Leave
            | Effect::Vanish => Takes::Always,
            Effect::Damage { .. } | Effect::Inject { .. } => {
                Takes::IfDeclared("raw", |hello| ServerProfile::of(hello).raw)
            }
            Effect::Live(live) => match live {
                Live::Rejoin { .. } => {
                    Takes::IfDeclared("rejoins", |hello| ServerProfile::of(hello).rejoins)
                }
                Live::Forge => Takes::IfDeclared("forge", |hello| ServerProfile::of(hello).forge),
                Live::Room { .. } => {
                    Takes::IfDeclared("rooms", |hello| ServerProfile::of(hello).rooms)
                }
                Live::Pad => {
                    Takes::IfDeclared("max_input", |hello| ServerProfile::of(hello).max_input > 0)
                }
                Live::Split { .. }
                | Live::Merge { .. }
                | Live::Close
                | Live::Reset
                | Live::Stall
                | Live::Lobby { .. }
                | Live::Extra
                | Live::Stranger { .. }
                | Live::OneAddress
                | Live::Rush => Takes::Always,
            },
            // A server may rightly drop every input that is late, so no delay outlasts the trouble.
            Effect::Latency { .. }
            | Effect::Linger { .. }
            | Effect::End
            | Effect::Rest
            | Effect::Join
            | Effect::Rejoin { .. }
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
            | Effect::Push => Takes::Never,
        }
    }

    fn validate_own(config: &MatchConfig, step: &Step) -> Result<(), String> {
        let roster = config.widest_roster();
        let problem = match step.target {
            Target::Links { nth: Some(_), .. } => "a step of a `server` has no `nth`",
            Target::Links {
                from: Some(from), ..
            } if step.is_fuzz() && !roster.is_player(from) => {
                "only a player sends damaged messages"
            }
            Target::Node(node) if !roster.is_player(node) => {
                "this step is for a player, and not for the server"
            }
            _ => return Ok(()),
        };
        Err(problem.to_owned())
    }

    fn own_misfit(config: &MatchConfig, steps: &[&Step], hello: &Hello) -> Option<String> {
        let count = |test: fn(&Live) -> bool| {
            steps
                .iter()
                .filter_map(|step| step.live())
                .filter(|live| test(live))
                .count()
        };
        let rooms = count(|live| matches!(live, Live::Room { .. }));
        let spares = count(|live| matches!(live, Live::Extra | Live::Lobby { .. }));
        let calls = count(|live| matches!(live, Live::Stranger { .. } | Live::Rejoin { .. }));
        Some(if config.players != ServerProfile::of(hello).players {
            format!("needs a driver that declares {} `players`", config.players)
        } else if hello.is_foreign && steps.iter().copied().any(may_hurt) {
            "needs --own-server".to_owned()
        } else if rooms > 0 && spares > 0 {
            // A server may fill its rooms in the order in which players come.
            "has a player to spare, who might get a seat of its other room".to_owned()
        } else if count(|live| matches!(live, Live::Lobby { .. })) > 1 {
            "has two `lobby` steps, which might fill the room".to_owned()
        } else if rooms + spares + calls > MAX_VISITS {
            format!("has over {MAX_VISITS} rooms, visitors and rejoins")
        } else {
            return None;
        })
    }

    fn lack(rule: Rule, hello: &Hello) -> Option<&'static str> {
        let profile = ServerProfile::of(hello);
        Some(match rule {
            SERVER_INPUTS_ONCE if !profile.promises(Promise::Once) => {
                "the driver does not promise `once`"
            }
            SERVER_INPUTS_ORDERED if !profile.promises(Promise::Ordered) => {
                "the driver does not promise `ordered`"
            }
            SERVER_INPUTS_ALL if !profile.promises(Promise::All) => {
                "the driver does not promise `all`"
            }
            SERVER_WORLD_AGREE => "no players' worlds were compared",
            SERVER_FRAMES_AGREE | SERVER_FRAMES_COMPLETE | SERVER_INPUTS_OFFERED => {
                "no players' frames were compared"
            }
            _ => return None,
        })
    }
}

/// Whether it damages, forges or floods.
fn may_hurt(step: &Step) -> bool {
    step.is_fuzz()
        || step.harm().is_some_and(|harm| harm.dangers().corrupts)
        || matches!(
            step.live(),
            Some(Live::Forge | Live::Stall | Live::Stranger { .. })
        )
}
