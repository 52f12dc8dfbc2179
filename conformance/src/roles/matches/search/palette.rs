//! The few kinds of change, and the few picks, that one case draws from. With all at once, no two would meet.

use crate::base::Random;
use crate::contract::WorldProfile;
use crate::net::{Changes, Effect, PICKS, Step};

/// Small picks reach the first few entities and players, and shrink well.
const SMALL_PICKS: u32 = 12;
const MIDDLING_PICKS: u32 = 1000;

/// Whether it is a command, and its name.
pub type KindOfChange = (bool, String);

#[derive(Default)]
pub struct Palette {
    declared: Vec<KindOfChange>,
    kinds: Vec<KindOfChange>,
    picks: Vec<u32>,
    /// Then it has no commands, and one change in a step, so that every state of the server is reported.
    pub is_one_at_a_time: bool,
    /// The number of a declared kind, and a pick, for a case of duels.
    pub champion: (usize, u32),
    /// The number of the next ordered pair of declared kinds, for a case of couples.
    pub next_couple: usize,
}

fn fresh_pick(rng: &mut Random) -> u32 {
    let limit = rng.pick(&[SMALL_PICKS, SMALL_PICKS, MIDDLING_PICKS, PICKS]);
    rng.range(0..=limit - 1)
}

impl Palette {
    pub fn new(world: &WorldProfile, rng: &mut Random) -> Self {
        let changes = world.changes.iter().map(|name| (false, name.clone()));
        let declared =
            Vec::from_iter(changes.chain(world.commands.iter().map(|name| (true, name.clone()))));
        let mut palette = Self {
            declared,
            is_one_at_a_time: !world.changes.is_empty() && rng.one_in(3),
            ..Self::default()
        };
        palette.mix(rng);
        palette.picks = (0..rng.range(1..=3)).map(|_| fresh_pick(rng)).collect();
        palette.champion = (rng.index(palette.declared.len()), palette.picks[0]);
        palette
    }

    pub fn kinds_declared(&self) -> usize {
        self.declared.len()
    }

    /// Takes other kinds. Those that undo each other are often declared side by side.
    pub fn mix(&mut self, rng: &mut Random) {
        self.kinds = Vec::from_iter(
            self.declared
                .iter()
                .filter(|(is_command, _)| !is_command || !self.is_one_at_a_time)
                .cloned(),
        );
        if rng.one_in(3) {
            let start = rng.index(self.kinds.len());
            self.kinds.rotate_left(start);
        } else {
            rng.shuffle(&mut self.kinds);
        }
        self.kinds
            .truncate(rng.pick(&[2, 2, 3, 3, 4, 6, usize::MAX]));
        // The first may well be what makes entities.
        if rng.one_in(3) {
            self.kinds.push(self.declared(0));
        }
    }

    pub fn declared(&self, number: usize) -> KindOfChange {
        self.declared[number % self.declared.len()].clone()
    }

    pub fn any_kind(&self, rng: &mut Random) -> KindOfChange {
        self.kinds[rng.index(self.kinds.len())].clone()
    }

    pub fn any_pick(&self, rng: &mut Random) -> u32 {
        if rng.one_in(6) {
            fresh_pick(rng)
        } else {
            rng.pick(&self.picks)
        }
    }
}

/// Each declared change in turn from this tick on, and each command of every player, one in each tick.
pub fn each_in_turn(
    world: &WorldProfile,
    players: usize,
    first: u32,
    rng: &mut Random,
) -> Vec<Step> {
    let mut steps = Vec::new();
    for node in [None].into_iter().chain((0..players).map(Some)) {
        let step = Step::new(Effect::Change(Changes {
            stride: 1,
            ..Changes::one(None, fresh_pick(rng))
        }));
        // The first kind comes twice, so that what it makes is not all undone.
        let ticks = world.kinds(node.is_some()).len() as u32 + u32::from(node.is_none());
        steps.push(
            node.map_or(step.clone(), |node| step.of(node))
                .during(first, ticks),
        );
    }
    steps
}
