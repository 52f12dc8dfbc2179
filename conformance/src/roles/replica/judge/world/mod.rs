//! The rules of a world: its entities, who may see them, its events and its commands. This file follows the
//! nodes' steps, and `rest` has the rules that wait for agreement.

mod effects;
mod one_shots;
mod orders;
mod rest;
mod telling;
mod truth;
mod view;

use std::collections::BTreeSet;

use tickspec_spec::rules::*;

use super::cast::Cast;
use super::entities::Entities;
use crate::contract::{
    Difference, Halt, Judged, Tally, Violation, WorldProfile, WorldRecord, WorldTable, endure,
    name_text, value_text,
};
use crate::net::{Ms, Network, NodeId, Roster, Turn, Way};
use crate::roles::replica::{Change, ReplicaReply};
use one_shots::OneShots;
use orders::Orders;
pub use orders::tell as tell_changes;
use truth::{Occasion, Truth, exact_scalars};
use view::{MAX_ENTITIES, MAX_SHOWN, View, is_guess};

/// After so many changes, a world that is too large is of the runner's own making.
const FLOOD: usize = 100;
/// A library may send each player so many packets at once for each entity, and for each change.
const PACKETS_PER_ITEM: usize = 4;
/// A server may repeat its events for so long, to a program that has started again and cannot know them.
const REPEATS_EVENTS: Ms = Ms(10_000);

#[derive(Default)]
struct Viewer {
    view: View,
    /// When it first reported a world.
    joined_at: Option<Ms>,
    /// The ids under which it shows something else than it should. They are kept up as reports come, so that a
    /// tick costs no more than its replies.
    wrong: BTreeSet<String>,
    /// The ids that it has newly shown or changed in this tick.
    fresh: Vec<String>,
    /// Whether it has been away since the last agreement.
    was_away: bool,
}

pub struct WorldJudge {
    /// Otherwise only `hidden` is followed, for the avatars' sake.
    pub is_declared: bool,
    profile: WorldProfile,
    truth: Truth,
    viewers: Vec<Viewer>,
    orders: Orders,
    events: OneShots,
    commands: OneShots,
    most_entities: usize,
    /// When something last happened that the players may take a while to show.
    stirred_at: Ms,
    /// When a player's view last changed, or an event or a command was last taken up.
    progressed_at: Ms,
    agreed_at: Ms,
    /// A breach of `settle_ms` waits for the agreement, so that a world that never agrees is told as that.
    unsettled: Option<(Violation, Option<WorldTable>)>,
    /// The worlds as they were in such a breach.
    old_table: Option<WorldTable>,
    /// The player and the entity that a broken rule is about.
    culprit: Option<(NodeId, String)>,
    pub record: WorldRecord,
}

impl WorldJudge {
    pub fn new(profile: Option<&WorldProfile>, roster: Roster) -> Self {
        let changes_by_itself =
            profile.is_some_and(|world| world.changes.is_empty() && world.commands.is_empty());
        Self {
            is_declared: profile.is_some(),
            profile: profile.cloned().unwrap_or_default(),
            truth: Truth::new(roster),
            viewers: roster.all_players().map(|_| Viewer::default()).collect(),
            orders: Orders::new(roster),
            events: OneShots::new(roster),
            commands: OneShots::new(roster),
            most_entities: 0,
            stirred_at: Ms::ZERO,
            progressed_at: Ms::ZERO,
            agreed_at: Ms::ZERO,
            unsettled: None,
            old_table: None,
            culprit: None,
            record: WorldRecord {
                was_due_to_change: changes_by_itself,
                ..WorldRecord::default()
            },
        }
    }

    pub fn hides(&self, id: &str, player: NodeId) -> bool {
        self.truth.hides(id, player)
    }

    pub fn has_joined(&self, player: NodeId) -> bool {
        self.viewers
            .get(player.0)
            .is_some_and(|viewer| viewer.joined_at.is_some())
    }

    pub fn stir(&mut self, now: Ms) {
        self.stirred_at = now;
    }

    pub fn last_sign_of_life(&self) -> Ms {
        self.stirred_at.max(self.progressed_at)
    }

    /// How many more packets a step may have than in a game with no world.
    pub fn extra_packets(&self) -> usize {
        PACKETS_PER_ITEM * self.viewers.len() * (self.most_entities + self.orders.given)
    }

    /// The changes of a node's next step.
    pub fn changes_for(&mut self, node: NodeId, now: Ms, network: &Network) -> Vec<Change> {
        if !self.is_declared {
            return Vec::new();
        }
        let has_joined =
            |player: NodeId| self.viewers[player].joined_at.is_some() && network.is_present(player);
        self.orders.collect(&self.profile, network, has_joined);
        let changes = self.orders.give(node, now);
        if !changes.is_empty() {
            self.stir(now);
        }
        if self.orders.has_unseen_states {
            self.truth.values = None;
        }
        changes
    }

    pub fn turn(&mut self, player: NodeId, turn: Turn, now: Ms) {
        self.viewers[player].was_away = true;
        self.events.forgive(player);
        self.commands.forgive(player);
        self.orders.cancel(player);
        if turn == Turn::Rejoin(Way::Restart) {
            self.events.forget(
                player,
                self.agreed_at.min(now.saturating_sub(REPEATS_EVENTS)),
            );
            self.viewers[player] = Viewer {
                was_away: true,
                ..Viewer::default()
            };
            for id in Vec::from_iter(self.truth.view.ids().cloned()) {
                self.compare(player, id);
            }
        }
    }

    /// All that is followed of a player's reply in a match that is no longer judged.
    pub fn note_joining(&mut self, player: NodeId, reply: &ReplicaReply, now: Ms) {
        if self.is_declared && reply.world.is_some() && !self.has_joined(player) {
            self.viewers[player].joined_at = Some(now);
            self.stir(now);
        }
    }

    /// Returns whether the player shows it as it should.
    fn compare(&mut self, player: NodeId, id: String) -> bool {
        let viewer = &mut self.viewers[player];
        let is_right = Difference::of_entities(
            self.truth.owed(&id, player),
            viewer.view.get(&id),
            &self.profile.fields,
        )
        .is_none();
        if is_right {
            viewer.wrong.remove(&id);
        } else {
            viewer.wrong.insert(id);
        }
        is_right
    }

    /// `is_company_settled` says that nobody has come or gone in this leg, which may change a world too.
    pub fn take_server(
        &mut self,
        reply: &mut ReplicaReply,
        cast: &Cast,
        now: Ms,
        is_company_settled: bool,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        let world = reply.world.take().filter(|_| self.is_declared);
        let entities = world.as_ref().map_or(0, |world| world.len());
        if entities > MAX_ENTITIES && self.orders.given >= FLOOD {
            self.record.was_overfilled = true;
            return Err(Halt::Over);
        } else if entities > MAX_ENTITIES {
            return Err(Halt::Unjudgeable(format!(
                "the server's `world` has {entities} entities, and the most is 4,096. Give it a smaller level"
            )));
        }
        self.most_entities = self.most_entities.max(entities);
        let occasion = Occasion {
            now,
            cause: &|| self.orders.cause(now),
            is_ordered: self.orders.has_changes_at(now),
        };
        for id in self
            .truth
            .take(world, reply.hidden.take(), &self.profile.fields, &occasion)?
        {
            for player in cast.roster.all_players() {
                self.compare(player, id.clone());
            }
        }
        let has_changed = self
            .truth
            .last_change
            .as_ref()
            .is_some_and(|&(at, _)| at == now);
        if has_changed {
            self.stir(now);
        }
        let is_told = self
            .orders
            .last()
            .is_some_and(|order| order.at >= self.agreed_at)
            && is_company_settled;
        self.record.was_due_to_change |= is_told;
        let is_telling = is_told
            || (self.profile.changes.is_empty()
                && self.profile.commands.is_empty()
                && now > Ms::ZERO);
        self.record.has_changed |= is_telling && (has_changed || !reply.events.is_empty());

        self.take_server_one_shots(reply, cast, now, tally)
    }

    /// `is_new` says that the server has never had an avatar with this id.
    pub fn note_avatar(&mut self, id: &str, is_new: bool) {
        self.truth.note_exposure(id, is_new);
    }

    /// `delay` is how long the server's packets take to this player, where that is known and shows anything.
    pub fn take_player(
        &mut self,
        player: NodeId,
        reply: &mut ReplicaReply,
        cast: &Cast,
        now: Ms,
        delay: Option<Ms>,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        if let Some(world) = reply.world.take().filter(|_| self.is_declared) {
            if world.len() > MAX_SHOWN {
                return Err(Halt::Unjudgeable(format!(
                    "player {player} shows {} entities, and the most is 16,384",
                    world.len()
                )));
            }
            for (id, _) in self.viewers[player].view.replace(world)? {
                self.progressed_at = now;
                if self.viewers[player].view.has(&id) {
                    endure!(tally, self.judge_secrecy(player, &id));
                    self.viewers[player].fresh.push(id.clone());
                }
                if self.compare(player, id.clone())
                    && let Some(delay) = delay
                {
                    self.note_sighting(&id, now.saturating_sub(delay));
                }
            }
        }
        self.take_player_one_shots(player, reply, cast, now, tally)
    }

    /// A player has come to show an entity rightly, and the newest packet that it can have had was sent then.
    fn note_sighting(&mut self, id: &str, sent_at: Ms) {
        match self.truth.history(id).filter(|history| history.was_ordered) {
            Some(history) if history.changed_at > sent_at => self.record.early_sightings += 1,
            Some(_) => self.record.timely_sightings += 1,
            None => {}
        }
    }

    pub fn judge_shown_avatars(&mut self, player: NodeId, shown: &Entities) -> Judged {
        shown
            .iter()
            .try_for_each(|avatar| self.judge_secrecy(player, &avatar.id))
    }

    fn judge_secrecy(&mut self, player: NodeId, id: &str) -> Judged {
        if self.orders.has_unseen_states || !self.truth.secrets[player].contains(id) {
            return Ok(());
        }
        let actual = format!(
            "player {player} shows `{}`, which has always been hidden from it",
            name_text(id)
        );
        let violation = Violation::new(
            REPLICA_WORLD_HIDDEN,
            "nothing that the server has always kept from it",
            &actual,
        );
        Err(self.about(violation, player, id))
    }

    /// This waits until the server has had its step of the tick, since a player that loads the level by itself, or
    /// runs a timer by itself, has those as soon as the server does.
    pub fn judge_fresh(&mut self, roster: Roster, tally: &mut Tally) -> Judged {
        for player in roster.all_players() {
            for id in std::mem::take(&mut self.viewers[player].fresh) {
                endure!(tally, self.judge_reality(player, &id, tally));
            }
        }
        Ok(())
    }

    fn judge_reality(&mut self, player: NodeId, id: &str, tally: &mut Tally) -> Judged {
        let Some(values) = self.truth.values.as_ref().filter(|_| !is_guess(id)) else {
            return Ok(());
        };
        tally.exercise(REPLICA_WORLD_REAL);
        let entity = self.viewers[player].view.get(id);
        let made_up = exact_scalars(id, entity, &self.profile.fields)
            .find(|(_, hash)| !values.contains(hash));
        let shown = match made_up {
            _ if self.truth.history(id).is_none() => format!("`{}`", name_text(id)),
            Some((name, _)) => format!(
                "`{}.{}` as {}",
                name_text(id),
                name_text(name),
                value_text(&entity[name])
            ),
            None => return Ok(()),
        };
        let actual = format!("player {player} shows {shown}, which the server has never had");
        let violation = Violation::new(
            REPLICA_WORLD_REAL,
            "only entities and values that the server has had",
            &actual,
        );
        tally.broken(self.about(violation, player, id))
    }
}
