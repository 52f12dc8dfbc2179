//! What a stack's cases may have, and what it must declare for each.

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use crate::contract::{Ability, Hello, MatchConfig, StackProfile, Terms};
use crate::net::{Effect, MAX_SEATED, Step, Way};
use crate::roles::matches::{AbsenceRules, MatchRole, Takes, excludes_absences};

pub const ABSENCE_RULES: AbsenceRules = AbsenceRules {
    notice: STACK_LINK_NOTICE,
    recover: STACK_REJOIN_RECOVER,
    refused: STACK_REJOIN_REFUSED,
};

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
            Effect::Rejoin {
                way: Way::Resume, ..
            } => Takes::IfDeclared("rejoins", |hello| StackProfile::of(hello).rejoins.resume),
            Effect::Rejoin {
                way: Way::Restart, ..
            } => Takes::IfDeclared("rejoins", |hello| StackProfile::of(hello).rejoins.restart),
            Effect::Frames { .. } | Effect::Drift { .. } => {
                Takes::IfDeclared("frame_ms", |hello| {
                    StackProfile::of(hello).frame_ms.is_some()
                })
            }
            Effect::Set { .. } => {
                Takes::IfDeclared("settings", |hello| !hello.settings(Self::NAME).is_empty())
            }
            Effect::Spoil => Takes::IfDeclared("detects_desyncs", |hello| {
                StackProfile::of(hello).detects_desyncs
            }),
            Effect::HandshakeDrop { .. }
            | Effect::Rest
            | Effect::Race
            | Effect::Hurry
            | Effect::Move { .. }
            | Effect::Act
            | Effect::Push
            | Effect::Change(_)
            | Effect::Live(_) => Takes::Never,
        }
    }

    fn own_misfit(config: &MatchConfig, steps: &[&Step], _hello: &Hello) -> Option<String> {
        let roster = config.widest_roster();
        let loses_host = steps
            .iter()
            .any(|step| step.is_departure() && excludes_absences::<Self>(step, roster));
        (loses_host && steps.iter().any(|step| step.is_rejoin()))
            .then(|| "needs a host that stays, for a player to rejoin".to_owned())
    }

    fn lack(rule: Rule, hello: &Hello) -> Option<&'static str> {
        let profile = StackProfile::of(hello);
        Some(match rule {
            STACK_STATE_AGREE => "no two nodes gave a `hash` for one frame of `confirmed`",
            STACK_LEAVE_SURVIVE | STACK_LEAVE_NOTICE if !profile.leaves => {
                "`leaves` is not declared"
            }
            STACK_INPUT_EXACT if profile.inputs.is_none() => "`inputs` is not declared",
            STACK_INPUT_EXACT if profile.input_bits < u8::BITS => {
                "`input_bits` are too few to tell whose a token is"
            }
            STACK_DESYNC_FALSE | STACK_DESYNC_NOTICED if !profile.detects_desyncs => {
                "`detects_desyncs` is not declared"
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
            _ => return ABSENCE_RULES.lack(rule, profile.terms()),
        })
    }
}
