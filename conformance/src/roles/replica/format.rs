//! What a replica's cases may have, and what it must declare for each.

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use crate::contract::{
    Ability, Actions, Hello, MatchConfig, ReplicaProfile, Terms, validate_world,
};
use crate::net::{Effect, Step, Ticks, Way};
use crate::roles::matches::{AbsenceRules, MatchRole, Takes};

/// The judge keeps a whole leg in memory.
const LAST_TICK: Ticks = Ticks(100_000);
/// A game for two may wait for both before it begins.
pub const PLAYERS_FOR_A_JOINER: usize = 3;

pub const ABSENCE_RULES: AbsenceRules = AbsenceRules {
    notice: REPLICA_LINK_NOTICE,
    recover: REPLICA_REJOIN_RECOVER,
    refused: REPLICA_REJOIN_REFUSED,
};

pub struct ReplicaRole;

fn lack_of_a_world(rule: Rule, hello: &Hello) -> Option<&'static str> {
    let Some(world) = hello.world() else {
        return Some("`world` is not declared");
    };
    Some(match rule {
        REPLICA_WORLD_SETTLE if world.settle_ms.is_none() => "`world.settle_ms` is not declared",
        REPLICA_EVENT_ONCE | REPLICA_EVENT_ALL if world.events.is_none() => {
            "`world.events` is not declared"
        }
        REPLICA_EVENT_ALL if world.events != Some(Actions::ExactlyOnce) => {
            "`world.events` is not `exactly_once`"
        }
        REPLICA_COMMAND_ONCE | REPLICA_COMMAND_ALL if world.delivery.is_none() => {
            "`world.delivery` is not declared"
        }
        REPLICA_COMMAND_ALL if world.delivery != Some(Actions::ExactlyOnce) => {
            "`world.delivery` is not `exactly_once`"
        }
        _ => return None,
    })
}

/// Why the rules on avatars go unchecked in a replica that has only a world.
const NO_AVATARS: &str = "`avatars` is false";

impl MatchRole for ReplicaRole {
    const NAME: &'static str = "replica";
    const MAX_PLAYERS: usize = 8;
    const MAY_PLAYER_0_HOST: bool = false;
    const MOOTING_LACK: Option<&'static str> = Some(NO_AVATARS);

    fn terms(hello: &Hello) -> Terms {
        ReplicaProfile::of(hello).terms()
    }

    fn validate_profile(hello: &Hello) -> Result<(), String> {
        let profile = ReplicaProfile::of(hello);
        profile.validate()?;
        validate_world(hello.world(), &profile)
    }

    fn abilities(hello: &Hello) -> Vec<Ability> {
        ReplicaProfile::of(hello).abilities(hello.world().is_some())
    }

    /// Prediction is judged best at the limit of what it hides.
    fn telling_latency_ms(hello: &Hello) -> u32 {
        ReplicaProfile::of(hello).prompt_latency_ms().unwrap_or(100)
    }

    fn takes(effect: &Effect) -> Takes {
        match effect {
            Effect::Harm(_)
            | Effect::Latency { .. }
            | Effect::Damage { .. }
            | Effect::Inject { .. }
            | Effect::Play { .. }
            | Effect::Linger { .. }
            | Effect::Rest
            | Effect::Join
            | Effect::Pause
            | Effect::Slow { .. } => Takes::Always,
            Effect::Move { .. } => {
                Takes::IfDeclared("avatars", |hello| ReplicaProfile::of(hello).avatars)
            }
            Effect::Change(_) => Takes::IfDeclared("world", |hello| hello.world().is_some()),
            Effect::Race => Takes::IfDeclared("frame_ms", |hello| {
                let profile = ReplicaProfile::of(hello);
                profile.avatars && profile.frame_ms.is_some()
            }),
            Effect::Act => Takes::IfDeclared("actions", |hello| {
                ReplicaProfile::of(hello).actions.is_some()
            }),
            Effect::Push => Takes::IfDeclared("pushes", |hello| ReplicaProfile::of(hello).pushes),
            Effect::Leave | Effect::Vanish => {
                Takes::IfDeclared("leaves", |hello| ReplicaProfile::of(hello).leaves)
            }
            Effect::Hurry => Takes::IfDeclared("max_speed", |hello| {
                ReplicaProfile::of(hello).max_speed.is_some()
            }),
            Effect::Rejoin {
                way: Way::Resume, ..
            } => Takes::IfDeclared("rejoins", |hello| ReplicaProfile::of(hello).rejoins.resume),
            Effect::Rejoin {
                way: Way::Restart, ..
            } => Takes::IfDeclared("rejoins", |hello| ReplicaProfile::of(hello).rejoins.restart),
            Effect::Frames { .. } | Effect::Drift { .. } => {
                Takes::IfDeclared("frame_ms", |hello| {
                    ReplicaProfile::of(hello).frame_ms.is_some()
                })
            }
            Effect::Set { .. } => {
                Takes::IfDeclared("settings", |hello| !hello.settings(Self::NAME).is_empty())
            }
            Effect::HandshakeDrop { .. }
            | Effect::End
            | Effect::Spoil
            | Effect::Hold { .. }
            | Effect::Idle
            | Effect::Fidget
            | Effect::Live(_) => Takes::Never,
        }
    }

    fn validate_own(config: &MatchConfig, step: &Step) -> Result<(), String> {
        let problem = match step.effect {
            Effect::Play { frames: 1.. } | Effect::Linger { frames: 1.., .. } => {
                "a replica has no frames"
            }
            Effect::Push if !config.clean_start => {
                "this step needs a clean start; set `clean_start: true`"
            }
            Effect::Set { .. } if step.time.end() <= LAST_TICK => return Ok(()),
            _ if step.node() == Some(config.widest_roster().server()) => {
                "this step is for a player, and that node is the server"
            }
            _ if step.time.end() > LAST_TICK => "a replica's schedule has at most 100,000 ticks",
            _ => return Ok(()),
        };
        Err(problem.to_owned())
    }

    fn own_misfit(config: &MatchConfig, steps: &[&Step], hello: &Hello) -> Option<String> {
        let has_joiner = steps.iter().any(|step| step.effect == Effect::Join);
        let players = config.players.min(ReplicaProfile::of(hello).max_players);
        (has_joiner && players < PLAYERS_FOR_A_JOINER)
            .then(|| "needs 3 players, for one to join late".to_owned())
    }

    fn lack(rule: Rule, hello: &Hello) -> Option<&'static str> {
        let profile = ReplicaProfile::of(hello);
        let group = rule.id().split('.').nth(1).unwrap_or_default();
        if ["world", "event", "command"].contains(&group) {
            return lack_of_a_world(rule, hello);
        }
        Some(match rule {
            _ if !profile.avatars
                && !["link", "budget", "rejoin"].contains(&group)
                && rule.chapter() == Self::NAME =>
            {
                NO_AVATARS
            }
            REPLICA_OWN_PROMPT | REPLICA_OWN_REST | REPLICA_OWN_FORWARD
                if profile.predict_ms.is_none() =>
            {
                "`predict_ms` is not declared"
            }
            REPLICA_OWN_PROMPT
                if profile.prompt_latency_ms() > Some(profile.timing().max_latency_ms()) =>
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
            REPLICA_RECOVERY_PROMPT | REPLICA_RECOVERY_SMOOTH if profile.degrades => {
                "`degrades` is declared"
            }
            REPLICA_ENTITY_GONE if !profile.leaves => "`leaves` is not declared",
            REPLICA_ACTION_ONCE | REPLICA_ACTION_ALL if profile.actions.is_none() => {
                "`actions` is not declared"
            }
            REPLICA_ACTION_ALL if profile.actions != Some(Actions::ExactlyOnce) => {
                "`actions` is not `exactly_once`"
            }
            REPLICA_SPEED_EVEN
                if profile
                    .frame_ms
                    .is_none_or(|[shortest, longest]| shortest == longest) =>
            {
                "no range of `frame_ms` is declared"
            }
            REPLICA_SPEED_LIMIT if profile.max_speed.is_none() => "`max_speed` is not declared",
            REPLICA_LINK_DATAGRAM if profile.max_datagram.is_none() => {
                "`max_datagram` is not declared"
            }
            REPLICA_BUDGET_BYTES if profile.max_bytes_per_second.is_none() => {
                "`max_bytes_per_second` is not declared"
            }
            _ => return ABSENCE_RULES.lack(rule, profile.terms()),
        })
    }
}
