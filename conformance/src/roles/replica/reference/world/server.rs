//! The world's server.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;

use super::game::{Game, described};
use super::messages::{
    Entity, MOST_AT_ONCE, OLDEST_BASELINE, Report, STEPS_PER_UNIT, Update, View, unknown_part,
    wrapped,
};
use crate::net::Packet;
use crate::roles::replica::{ReplicaReply, ReplicaStep};

/// What the server knows of one connection.
#[derive(Default)]
struct Link {
    /// The views that may yet be a baseline, by number. The last is the newest.
    views: BTreeMap<u32, View>,
    acknowledged: u32,
    /// How many events the game had raised when it joined, and how many it has played since.
    events_missed: u32,
    events_played: u32,
    commands_done: u32,
}

pub struct Server {
    game: Game,
    players: usize,
    links: BTreeMap<usize, Link>,
    /// So that a late packet brings nobody back.
    gone: BTreeSet<usize>,
    /// The commands that have arrived in this step, by id.
    commands: Vec<(String, u32)>,
}

impl Server {
    pub fn new(players: usize) -> Self {
        Self {
            game: Game::new(players),
            players,
            links: BTreeMap::new(),
            gone: BTreeSet::new(),
            commands: Vec::new(),
        }
    }

    /// [replica.rejoin.recover] A new connection has no baseline, and numbers everything afresh.
    pub fn reconnect(&mut self, player: usize) {
        self.links.remove(&player);
    }

    pub fn receive(&mut self, player: usize, message: &[u8]) {
        let is_welcome = player < self.players && !self.gone.contains(&player);
        let Some(report) = Report::decode(message).ok().filter(|_| is_welcome) else {
            return;
        };
        let link = self.links.entry(player).or_insert_with(|| Link {
            events_missed: self.game.events,
            ..Link::default()
        });
        // A report may be old, so it never takes back what another has said.
        link.acknowledged = link.acknowledged.max(report.newest_view);
        link.events_played = link.events_played.max(
            report
                .events_played
                .min(self.game.events - link.events_missed),
        );
        // [replica.command.once]
        for &pick in unknown_part(&report.commands, report.commands_before, link.commands_done) {
            link.commands_done += 1;
            self.commands
                .push((format!("{player}-{}", link.commands_done), pick));
        }
    }

    pub fn step(&mut self, step: &ReplicaStep) -> ReplicaReply {
        let mut reply = ReplicaReply::default();
        self.gone.extend(&step.leave);
        self.links.retain(|player, _| !step.leave.contains(player));

        let events_before = self.game.events;
        let is_still = step.changes.is_empty() && self.commands.is_empty() && self.game.is_still();
        for change in &step.changes {
            self.game.carry_out(change);
        }
        self.game.tick();
        for (id, pick) in self.commands.drain(..) {
            self.game.fire(pick);
            reply.commands.push(id);
        }
        reply.events = (events_before..self.game.events)
            .map(|event| event.to_string())
            .collect();

        for (&player, link) in &mut self.links {
            if !is_still || link.views.is_empty() {
                link.note(view_of(&self.game, player, link.commands_done));
            }
            reply.send.extend(
                link.update(self.game.events)
                    .map(|update| Packet::new(player, wrapped(&update))),
            );
        }
        if is_still {
            return reply;
        }
        let mut world = BTreeMap::new();
        let mut hidden: BTreeMap<usize, Vec<String>> = BTreeMap::new();
        for (id, thing) in &self.game.things {
            world.insert(
                format!("e{id}"),
                described(thing.flight.is_some(), thing.hp, thing.y),
            );
            for &player in &thing.hidden_from {
                hidden.entry(player).or_default().push(format!("e{id}"));
            }
        }
        ReplicaReply {
            world: Some(world),
            hidden: Some(hidden),
            ..reply
        }
    }
}

/// [replica.world.hidden] What is hidden from a player is in none of its views, and so in none of its packets.
fn view_of(game: &Game, player: usize, commands_done: u32) -> View {
    let mut view = View {
        commands_done,
        ..View::default()
    };
    for (&id, thing) in game
        .things
        .iter()
        .filter(|(_, thing)| !thing.hidden_from.contains(&player))
    {
        let entity = Entity {
            is_shot: Some(thing.flight.is_some()),
            hp: Some(thing.hp),
            y: Some((thing.y * STEPS_PER_UNIT).round() as u32),
        };
        view.entities.insert(id, entity);
    }
    view
}

impl Link {
    /// [replica.world.agree] A view that differs from the last gets a new number, even if it is the baseline again,
    /// since the player may have had any between the two.
    fn note(&mut self, view: View) {
        let newest = self.views.last_key_value();
        if newest.is_none_or(|(_, last)| *last != view) {
            let number = newest.map_or(1, |(number, _)| number + 1);
            self.views.insert(number, view);
            self.views.retain(|&old, _| old + OLDEST_BASELINE >= number);
        }
    }

    /// [replica.world.settle] [replica.event.all] There is one in every tick, until all is acknowledged.
    fn update(&self, events_raised: u32) -> Option<Update> {
        let (&number, view) = self.views.last_key_value()?;
        let events = self.events_missed + self.events_played..events_raised;
        if number == self.acknowledged && events.is_empty() {
            return None;
        }
        // After a long outage the baseline is forgotten, and the player gets everything.
        let empty = View::default();
        let (&baseline, old) = self
            .views
            .get_key_value(&self.acknowledged)
            .unwrap_or((&0, &empty));
        let changed = view
            .entities
            .iter()
            .filter(|&(id, entity)| old.entities.get(id) != Some(entity));
        Some(Update {
            view: number,
            baseline,
            changed: changed
                .map(|(&id, entity)| {
                    (
                        id,
                        entity.without(old.entities.get(&id).copied().unwrap_or_default()),
                    )
                })
                .collect(),
            removed: old
                .entities
                .keys()
                .copied()
                .filter(|id| !view.entities.contains_key(id))
                .collect(),
            commands_done: view.commands_done,
            events_before: self.events_played,
            events: events.take(MOST_AT_ONCE).collect(),
        })
    }
}
