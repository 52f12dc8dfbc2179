//! The rules that hold of every avatar, however it moves.

mod removal;

use tickspec_spec::rules::*;

use super::cast::Cast;
use super::entities::Entities;
use crate::base::count;
use crate::contract::{Judged, Tally, Violation, require};
use crate::net::NodeId;
use crate::roles::replica::Avatar;

pub use removal::Removals;

pub fn judge_finite(node: NodeId, shown: &Entities, cast: &Cast, tally: &mut Tally) -> Judged {
    for Avatar { id, x, .. } in shown.iter() {
        tally.exercise(REPLICA_VIEW_FINITE);
        if !x.is_finite() {
            let actual = format!(
                "{} has {} at {x}",
                cast.name(node),
                cast.avatar_name(id, node)
            );
            // Such a place equals no other, and may spread to every sum that it is part of.
            return Err(Violation {
                spoils: true,
                ..Violation::new(REPLICA_VIEW_FINITE, "a finite `x`", &actual)
            });
        }
    }
    Ok(())
}

/// `real` is what the server has now.
pub fn judge_actions_once(real: &Entities, cast: &Cast, tally: &mut Tally) -> Judged {
    for avatar in real.iter() {
        let Some(done @ 1..) = avatar.actions else {
            continue;
        };
        let taken = cast.most_actions(&avatar.id);
        require!(
            tally,
            REPLICA_ACTION_ONCE,
            done <= taken,
            "no more actions than were taken",
            format!(
                "{} took {}, but the server did {done}",
                cast.avatar_name(&avatar.id, cast.server()),
                count(taken, "action")
            )
        );
    }
    Ok(())
}
