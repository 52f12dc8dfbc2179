//! Whether an entity that has gone stays gone.

use std::collections::{BTreeMap, BTreeSet};

use tickspec_spec::rules::*;

use crate::contract::{Judged, Tally, fail};
use crate::net::{Ms, NodeId};
use crate::roles::replica::judge::cast::Cast;
use crate::roles::replica::judge::entities::Entities;

struct Removal {
    at: Ms,
    /// The players that have stopped showing the entity, knowing of its removal.
    hidden_by: BTreeSet<NodeId>,
}

/// By id, the entities that the server has had, and has no more.
#[derive(Default)]
pub struct Removals(BTreeMap<String, Removal>);

impl Removals {
    pub fn follow_server(&mut self, before: &Entities, real: &Entities, now: Ms) {
        for gone in before.without(real) {
            let hidden_by = BTreeSet::new();
            self.0
                .insert(gone.id.clone(), Removal { at: now, hidden_by });
        }
        // An id may be used again.
        for entity in real.iter() {
            self.0.remove(&entity.id);
        }
    }

    /// Judges what a player shows, before it replaces what the player showed. `news` is when the
    /// newest packet that it has had was sent.
    pub fn judge(
        &mut self,
        player: NodeId,
        shown: &Entities,
        news: Option<Ms>,
        cast: &Cast,
        tally: &mut Tally,
    ) -> Judged {
        if self.0.is_empty() {
            return Ok(());
        }
        for hidden in cast[player].shown.without(shown) {
            if let Some(removal) = self.0.get_mut(&hidden.id)
                && news >= Some(removal.at)
            {
                tally.exercise(REPLICA_ENTITY_GONE);
                removal.hidden_by.insert(player);
            }
        }
        for entity in shown.iter() {
            if self
                .0
                .get(&entity.id)
                .is_some_and(|removal| removal.hidden_by.contains(&player))
            {
                let name = cast.name(player);
                let ghost = cast.avatar_name(&entity.id, player);
                fail!(
                    REPLICA_ENTITY_GONE,
                    "no avatar that was removed",
                    "{name} showed {ghost} again after it was removed"
                );
            }
        }
        Ok(())
    }
}
