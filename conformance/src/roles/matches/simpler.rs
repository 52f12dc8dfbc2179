//! Simpler forms of a schedule, which the shrinker cannot reach by making one number smaller.

use crate::net::{Effect, Roster, Step, Target, Ticks, Time};

/// Every step sooner, by as much as the earliest allows or by half of that.
pub fn sooner(steps: &[&Step]) -> Vec<Vec<Step>> {
    let earliest = steps
        .iter()
        .filter_map(|step| step.time.first())
        .min()
        .unwrap_or_default();
    let moved = |by: Ticks| {
        let mut steps = Vec::from_iter(steps.iter().copied().cloned());
        for first in steps.iter_mut().filter_map(|step| step.time.first_mut()) {
            *first = *first - by;
        }
        steps
    };
    let amounts = [earliest, earliest / 2].into_iter();
    amounts.filter(|&by| by > Ticks::ZERO).map(moved).collect()
}

pub fn forms_of(step: &Step, roster: Roster) -> Vec<Step> {
    let times = later_starts(step.time).into_iter().map(|time| Step {
        time,
        ..step.clone()
    });
    let effects = plainer_effects(&step.effect)
        .into_iter()
        .map(|effect| Step { effect, ..*step });
    let targets = narrower_damage(step, roster)
        .into_iter()
        .map(|target| Step {
            target,
            ..step.clone()
        });
    times.chain(effects).chain(targets).collect()
}

/// Without the first half of its ticks, the first eighth, or the first one.
fn later_starts(time: Time) -> Vec<Time> {
    match time {
        Time::During { first, length } if length > Ticks(1) => {
            let without = |cut| Time::During {
                first: first + cut,
                length: length - cut,
            };
            [length / 2, length / 8 + Ticks(1), Ticks(1)]
                .map(without)
                .into()
        }
        _ => Vec::new(),
    }
}

fn plainer_effects(effect: &Effect) -> Vec<Effect> {
    match *effect {
        Effect::Harm(ref harm) => harm.simpler().into_iter().map(Effect::Harm).collect(),
        Effect::Hold { takes: Some(_) } => vec![Effect::Hold { takes: None }],
        Effect::Rejoin {
            way,
            closed: Some(_),
        } => vec![Effect::Rejoin { way, closed: None }],
        Effect::Frames { shortest, longest } if shortest < longest => {
            let steady = |length| Effect::Frames {
                shortest: length,
                longest: length,
            };
            vec![steady(longest), steady(shortest)]
        }
        Effect::Slow { .. } => vec![Effect::Pause],
        Effect::Move {
            direction,
            tap,
            turn,
        } if tap.or(turn).is_some() => vec![Effect::Move {
            direction,
            tap: None,
            turn: None,
        }],
        _ => Vec::new(),
    }
}

/// Netcode whose packets differ from run to run cannot be given the same bytes again, so its damage
/// is narrowed to one receiver, and then to one packet.
fn narrower_damage(step: &Step, roster: Roster) -> Vec<Target> {
    let (&Effect::Damage { count, .. }, Target::Links { from, to, nth }) =
        (&step.effect, step.target)
    else {
        return Vec::new();
    };
    let mut targets = Vec::new();
    if to.is_none() {
        targets.extend(roster.nodes().map(|node| Target::Links {
            from,
            to: Some(node),
            nth,
        }));
    }
    if nth.is_none()
        && matches!(
            step.time,
            Time::During {
                length: Ticks(1),
                ..
            }
        )
    {
        targets.extend((0..count).map(|nth| Target::Links {
            from,
            to,
            nth: Some(nth),
        }));
    }
    targets
}
