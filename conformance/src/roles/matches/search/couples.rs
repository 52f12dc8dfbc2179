//! Every ordered pair of changes, on one entity and in one tick, with nothing later to mend what they break. A leg
//! has several, since picks that follow each other tend to choose different entities.

use super::changes::{SENDING_MS, of_kind};
use super::scene::Scene;
use crate::net::{Changes, Span};

pub const COUPLES_PER_LEG: usize = 6;
/// With more ordered pairs than a default check has room for, they are drawn at random.
const MOST_IN_ORDER: usize = 1400;

/// The first kind may well make entities, and some of the last leg's may have gone.
pub fn restock(scene: &mut Scene<'_>) {
    let tick = scene.extent().end;
    let count = COUPLES_PER_LEG as u32;
    let changes = Changes {
        count,
        stride: 1,
        ..Changes::one(None, scene.palette.any_pick(scene.rng) / 2)
    };
    let step = of_kind(scene, 0, changes);
    scene.lay(step.during(tick, 1));
}

pub fn couples(scene: &mut Scene<'_>) {
    let kinds = scene.palette.kinds_declared();
    let first_pick = scene.palette.any_pick(scene.rng) / 2;
    let sending = scene.ticks(SENDING_MS);
    // The first time round is calm. Later, what the server sends first is lost, or what it sends next.
    let is_first_round = scene.palette.next_couple < kinds * kinds;
    let is_harmed = !is_first_round && !scene.rng.one_in(3);
    let mut tick = scene.moment().tick;
    for pick in (first_pick..).take(COUPLES_PER_LEG) {
        let number = if kinds * kinds > MOST_IN_ORDER {
            scene.rng.index(kinds * kinds)
        } else {
            scene.palette.next_couple
        };
        scene.palette.next_couple += 1;
        let gap = u32::from(!is_first_round && scene.rng.one_in(4));
        for (kind, tick) in [(number / kinds, tick), (number, tick + gap)] {
            let step = of_kind(scene, kind, Changes::one(None, pick));
            scene.lay(step.during(tick, 1));
        }
        if is_harmed {
            let start = tick + scene.rng.range(0..=1);
            let length = scene.rng.pick(&[1, sending, sending + scene.round_trip()]);
            scene.lay(
                Span::lasting(start, length)
                    .on(Some(scene.host()), None)
                    .dropped(),
            );
        }
        tick += 2 * sending + scene.round_trip();
    }
}
