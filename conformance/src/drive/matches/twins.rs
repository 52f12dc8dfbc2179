//! A match's *twin* has the same nodes, distances, frames and settings, and nothing goes wrong in it. It shows how
//! well the netcode plays when it is left alone.

use super::play::Match;
use crate::base::{flow, lock};
use crate::contract::{Endurance, Halt, MatchConfig, MatchRecord};
use crate::net::{Effect, Step, Ticks};
use crate::roles::matches::{MatchJudge, MatchRole};
use crate::subject::{Session, Settings};

/// Every twin has this seed, so that one serves many cases.
const SEED: u64 = 0x7717;
/// Past this many, all are forgotten, so that memory stays flat.
const MOST_KEPT: usize = 1000;

/// The steps that are no trouble, but change how well a match plays. The settings change in the same order, and at once.
fn circumstances(steps: &[Step]) -> Vec<Step> {
    let is_kept = |step: &&Step| {
        matches!(
            step.effect,
            Effect::Latency { .. } | Effect::Frames { .. } | Effect::Set { .. }
        )
    };
    let mut kept = Vec::from_iter(steps.iter().filter(is_kept).cloned());
    kept.sort_by_key(|step| step.time.first());
    for (tick, first) in (0..).zip(kept.iter_mut().filter_map(|step| step.time.first_mut())) {
        *first = Ticks(tick);
    }
    kept
}

/// Plays the twin of a match, with `own_steps` to say how long. It has no record if it fails, which is
/// for the cases themselves to report.
pub fn play<J: MatchJudge>(
    session: &mut Session<'_>,
    config: MatchConfig,
    steps: &[Step],
    own_steps: Vec<Step>,
    shares: bool,
) -> Result<Option<MatchRecord>, Halt> {
    let config = MatchConfig {
        seed: SEED,
        clean_start: true,
        ..config
    };
    let mut steps = circumstances(steps);
    steps.extend(own_steps);
    let key = flow(&(J::Role::NAME, shares, config, &steps));
    if let Some(record) = lock(&session.twins).get(&key) {
        return Ok(record.clone());
    }
    let settings = session.settings;
    session.settings = Settings {
        record: false,
        most_steps: u64::MAX,
        is_impatient: false,
        ..settings
    };
    let mut twin = Match::<J>::new(session, config, steps);
    twin.endure(Endurance::GoesOn);
    twin.judge.measure(None);
    let result = twin.play(shares);
    let outcome = twin.finish(false);
    session.settings = settings;
    let record = match result {
        Ok(()) => outcome.record,
        Err(halt @ (Halt::Fatal(_) | Halt::OutOfTime)) => return Err(halt),
        Err(_) => None,
    };
    let mut twins = lock(&session.twins);
    if twins.len() >= MOST_KEPT {
        twins.clear();
    }
    twins.insert(key, record.clone());
    Ok(record)
}
