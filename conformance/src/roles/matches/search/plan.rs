//! Which kinds of step a scene has. A few kinds at a time find more than all at once, since one fault
//! often hides what another needs.

use super::inputs::keep_to_the_track;
use super::kinds::{Kind, Layer};
use super::scene::Scene;
use super::seating::Seating;
use super::{Netcode, changes};
use crate::base::Random;
use crate::net::Effect;

/// One scene in so many has as many players as the netcode takes.
const SCENES_PER_CROWD: u32 = 50;

pub struct Plan {
    /// With the version that is drawn at its limit, before the others.
    extreme: Option<(&'static Kind, usize)>,
    /// In the order in which they are drawn.
    draws: Vec<&'static Kind>,
    is_gentle: bool,
    is_calm: bool,
    pub seating: Seating,
}

impl Plan {
    /// A third of the scenes have only aimed harm, a third only other trouble, and a third both.
    pub fn any(netcode: Netcode<'_>, is_dense: bool, rng: &mut Random) -> Self {
        let mut plan = Self::of_kinds(mixture(netcode.kinds(), 1 + u32::from(is_dense), rng), rng);
        if rng.one_in(SCENES_PER_CROWD) {
            plan.seating = Seating::Crowd;
        }
        plan
    }

    /// Only the server's packets are harmed, and in one scene of six, none.
    pub fn gentle(netcode: Netcode<'_>, rng: &mut Random) -> Self {
        let mut kinds = mixture(netcode.kinds().filter(|kind| kind.is_gentle), 1, rng);
        if rng.one_in(6) {
            kinds.retain(|kind| !is_harmful(kind));
        }
        let mut plan = Self::of_kinds(kinds, rng);
        plan.is_gentle = true;
        // A player who has only just come is not judged.
        plan.seating = plan.seating.max(Seating::Playing);
        plan
    }

    /// The network stays steady, though players may come and go.
    pub fn calm(netcode: Netcode<'_>, rng: &mut Random) -> Self {
        let is_calm = |kind: &&Kind| kind.is_gentle && !is_harmful(kind);
        let mut plan = Self::of_kinds(some_of(netcode.kinds().filter(is_calm), 1, rng), rng);
        plan.is_gentle = true;
        plan.is_calm = true;
        plan
    }

    pub fn only(kind: &'static Kind) -> Self {
        Self {
            extreme: None,
            draws: vec![kind],
            is_gentle: true,
            is_calm: true,
            seating: Seating::Playing,
        }
    }

    /// These kinds, and whatever the players press.
    pub fn with(troubles: &[&'static Kind], netcode: Netcode<'_>, rng: &mut Random) -> Self {
        let mut kinds = some_of(netcode.kinds().filter(|kind| is_input(kind)), 1, rng);
        kinds.extend(troubles);
        Self::of_kinds(kinds, rng)
    }

    pub fn at_limit(
        kind: &'static Kind,
        version: usize,
        netcode: Netcode<'_>,
        rng: &mut Random,
    ) -> Self {
        let others = match kind.layer {
            // It shows what other trouble has left behind.
            Layer::Finale => mixture(netcode.kinds().filter(|kind| is_harmful(kind)), 2, rng),
            // Another comes or goes beside it.
            Layer::Company => {
                let is_other =
                    |other: &&Kind| is_input(other) || other.needs == Some(&Effect::Join);
                some_of(netcode.kinds().filter(is_other), 2, rng)
            }
            _ => some_of(netcode.kinds().filter(|kind| is_input(kind)), 2, rng),
        };
        let mut plan = Self::of_kinds(others, rng);
        plan.extreme = Some((kind, version));
        plan.seating = kind.extremes[version];
        plan
    }

    fn of_kinds(kinds: Vec<&'static Kind>, rng: &mut Random) -> Self {
        let seating = kinds
            .iter()
            .map(|kind| kind.seating)
            .max()
            .unwrap_or_default();
        let mut draws: Vec<&Kind> = Vec::new();
        for kind in kinds {
            draws.extend(std::iter::repeat_n(kind, rng.range(1..=kind.most) as usize));
        }
        draws.sort_by_key(|kind| kind.layer);
        let first = draws.partition_point(|kind| kind.layer < Layer::Input);
        let end = draws.partition_point(|kind| kind.layer <= Layer::Trouble);
        rng.shuffle(&mut draws[..first]);
        rng.shuffle(&mut draws[first..end]);
        Self {
            extreme: None,
            draws,
            is_gentle: false,
            is_calm: false,
            seating,
        }
    }

    pub fn perform(&self, scene: &mut Scene<'_>) {
        scene.begin(self.is_gentle);
        scene.may_harm = !self.is_calm;
        if scene.netcode.world().is_some()
            && (scene.steps.is_empty() || (self.draws.len() > 1 && scene.rng.one_in(5)))
        {
            changes::populate(scene);
        }
        if let Some((kind, version)) = self.extreme {
            scene.extreme = Some(version);
            (kind.draw)(scene);
            scene.extreme = None;
        }
        if !scene.is_complete {
            for kind in &self.draws {
                (kind.draw)(scene);
            }
        }
        keep_to_the_track(scene);
        scene.end();
    }
}

fn is_harmful(kind: &Kind) -> bool {
    matches!(kind.layer, Layer::Trouble | Layer::Storm | Layer::Aim)
}

fn is_input(kind: &Kind) -> bool {
    matches!(kind.layer, Layer::Input | Layer::Backdrop | Layer::Machine)
}

/// Each kind has `chances` chances, unless it holds for the whole match.
fn some_of(
    kinds: impl Iterator<Item = &'static Kind>,
    chances: u32,
    rng: &mut Random,
) -> Vec<&'static Kind> {
    let percent = |kind: &Kind| {
        kind.percent
            * if kind.layer == Layer::Machine {
                1
            } else {
                chances
            }
    };
    kinds
        .filter(|kind| rng.range(1..=100) <= percent(kind))
        .collect()
}

/// With some harm among them.
fn mixture(
    kinds: impl Iterator<Item = &'static Kind>,
    chances: u32,
    rng: &mut Random,
) -> Vec<&'static Kind> {
    let all = Vec::from_iter(kinds);
    let mut kinds = some_of(all.iter().copied(), chances, rng);
    match rng.index(3) {
        0 => kinds.retain(|kind| kind.layer == Layer::Aim || !is_harmful(kind)),
        1 => kinds.retain(|kind| kind.layer != Layer::Aim),
        _ => {}
    }
    if !kinds.iter().any(|kind| is_harmful(kind)) {
        kinds.extend(all.iter().find(|kind| kind.layer == Layer::Trouble));
    }
    kinds
}
