//! What a stack's cases may have, and what it must declare for each.

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use crate::contract::{Ability, Hello, StackProfile, Terms};
use crate::net::{Effect, MAX_SEATED};
use crate::roles::matches::{MatchRole, Takes};

pub struct StackRole;

impl MatchRole for StackRole {
    const NAME: &'static str = "stack";
    const MAX_PLAYERS: usize = MAX_SEATED;
    const HAS_SPECTATORS: bool = true;

    fn terms(hello: &Hello) -> Terms {
        StackProfile::of(hello).terms()
    }

    fn validate_profile(hello: &Hello) -> Result<(), String> {
        StackProfile::of(hello).validate()
    }

    fn abilities(hello: &Hello) -> Vec<Ability> {
        StackProfile::of(hello).abilities()
    }

    fn takes(effect: &Effect) -> Takes {
        match effect {
            Effect::Harm(_)
            | Effect::Latency { .. }
            | Effect::Damage { .. }
            | Effect::Inject { .. }
            | Effect::Play { .. }
            | Effect::Linger { .. }
            | Effect::Hold { .. }
            | Effect::Fidget => Takes::Always,
            Effect::End => Takes::IfDeclared("ends", |hello| StackProfile::of(hello).ends),
            Effect::Idle => Takes::IfDeclared("idles", |hello| StackProfile::of(hello).idles),
            Effect::Pause | Effect::Slow { .. } => {
                Takes::IfDeclared("pauses", |hello| StackProfile::of(hello).pauses)
            }
            Effect::Leave | Effect::Vanish => {
                Takes::IfDeclared("leaves", |hello| StackProfile::of(hello).leaves)
            }
            Effect::Join => Takes::IfDeclared("joins", |hello| StackProfile::of(hello).joins),
            Effect::HandshakeDrop { .. }
            | Effect::Rest
            | Effect::Restart
            | Effect::Hurry
            | Effect::Move { .. }
            | Effect::Act
            | Effect::Push
            | Effect::Live(_) => Takes::Never,
        }
    }

    fn lack(rule: Rule, hello: &Hello) -> Option<&'static str> {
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
            STACK_RECOVERY_PROMPT | STACK_RECOVERY_PACE | STACK_RECOVERY_LAG
                if profile.degrades =>
            {
                "`degrades` is declared"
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
}
