//! Simpler forms of a schedule, which the shrinker cannot reach by making one number smaller.

use std::collections::BTreeSet;

use crate::contract::WorldProfile;
use crate::net::{Changes, Effect, Roster, Step, Target, Ticks, Time};

/// A pick counts modulo what exists. Its remainder by each of these keeps that by more and more small numbers.
const COMMON_MULTIPLES: [u32; 5] = [6, 12, 60, 840, 27_720];
/// Every pick below this is tried as well.
const SMALL_PICKS: u32 = 4;
/// With more picks than this, it pays to remove steps first.
const FEW_PICKS: usize = 8;
const FEW_CHANGES: usize = 32;

fn smaller_picks(pick: u32) -> BTreeSet<u32> {
    let remainders = COMMON_MULTIPLES.map(|multiple| pick % multiple);
    (0..SMALL_PICKS)
        .chain(remainders)
        .filter(|&smaller| smaller < pick)
        .collect()
}

/// Changes that share a pick may have to go on sharing it, so it is replaced in all at once.
pub fn with_smaller_picks(steps: &[&Step]) -> Vec<Vec<Step>> {
    let picks = BTreeSet::from_iter(steps.iter().filter_map(|step| Some(step.changes()?.pick)));
    let replaced = |old: u32, new: u32| {
        let mut steps = Vec::from_iter(steps.iter().copied().cloned());
        for step in &mut steps {
            if let Effect::Change(changes) = &mut step.effect
                && changes.pick == old
            {
                changes.pick = new;
            }
        }
        steps
    };
    let few = picks.iter().rev().filter(|_| picks.len() <= FEW_PICKS);
    few.flat_map(|&old| {
        smaller_picks(old)
            .into_iter()
            .map(move |new| replaced(old, new))
    })
    .collect()
}

/// The same schedule with a step for each change, where a few come in a run. Those that do not matter can then go.
pub fn spelled_out(steps: &[&Step], world: &WorldProfile) -> Option<Vec<Step>> {
    let singles = |step: &Step| {
        let changes = step.changes()?;
        let ticks = step.time.stretch()?;
        let mut singles = Vec::new();
        for tick in ticks.start.0..ticks.end.0 {
            for (what, pick) in changes.due(
                Ticks(tick) - ticks.start,
                world.kinds(step.node().is_some()),
            ) {
                let effect = Effect::Change(Changes::one(Some(what.to_owned()), pick));
                singles.push(Step { effect, ..*step }.during(tick, 1));
            }
        }
        (singles.len() <= FEW_CHANGES).then_some(singles)
    };
    let spelled = Vec::from_iter(
        steps
            .iter()
            .flat_map(|&step| singles(step).unwrap_or_else(|| vec![step.clone()])),
    );
    spelled.iter().ne(steps.iter().copied()).then_some(spelled)
}

/// Each kind of change that a long schedule has, after only the first that is declared, with small picks. Taking
/// changes away one by one may never get there, since each alters what the later picks choose.
pub fn lone_changes(steps: &[&Step], world: &WorldProfile) -> Vec<Vec<Step>> {
    let changes = Vec::from_iter(
        steps
            .iter()
            .filter_map(|step| Some((step.node(), step.changes()?.what.as_ref()?))),
    );
    if changes.len() <= FEW_PICKS {
        return Vec::new();
    }
    let one =
        |what: &String, pick| Step::new(Effect::Change(Changes::one(Some(what.clone()), pick)));
    let opening = world.changes.first().map(|what| one(what, 0).during(0, 1));
    let mut forms = Vec::new();
    for (node, what) in BTreeSet::from_iter(changes) {
        for pick in 0..SMALL_PICKS {
            let step = one(what, pick).during(1, 1);
            let step = node.map_or(step.clone(), |node| step.of(node.0));
            let rest = Step::new(Effect::Rest).before(1);
            forms.push(opening.iter().cloned().chain([rest, step]).collect());
        }
    }
    forms
}

/// Each one kind of change, for a step that takes all in turn.
pub fn named_changes(step: &Step, world: &WorldProfile) -> Vec<Step> {
    let Some(changes) = step.changes().filter(|changes| changes.what.is_none()) else {
        return Vec::new();
    };
    let named = |name: &String| Step {
        effect: Effect::Change(Changes {
            what: Some(name.clone()),
            ..changes.clone()
        }),
        ..*step
    };
    world
        .kinds(step.node().is_some())
        .iter()
        .map(named)
        .collect()
}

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
        Effect::Change(ref changes) => {
            let with_pick = |pick| {
                Effect::Change(Changes {
                    pick,
                    ..changes.clone()
                })
            };
            smaller_picks(changes.pick)
                .into_iter()
                .map(with_pick)
                .collect()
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
