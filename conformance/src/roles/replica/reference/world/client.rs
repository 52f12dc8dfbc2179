//! A player's copy of the world.

use std::collections::{BTreeMap, VecDeque};

use prost::Message;

use super::game::{described, height};
use super::messages::{
    MOST_AT_ONCE, OLDEST_BASELINE, Report, STEPS_PER_UNIT, Update, View, unknown_part, wrapped,
};
use crate::roles::replica::{Change, ReplicaReply, World};

#[derive(Default)]
pub struct Client {
    player: usize,
    /// The views that may yet be a baseline, by number. The last is shown.
    views: BTreeMap<u32, View>,
    events_played: u32,
    /// Those of this step.
    events: Vec<String>,
    /// The commands that the server has not yet taken up, and how many came before them.
    pending: VecDeque<u32>,
    commands_done: u32,
    owes_a_report: bool,
}

impl Client {
    pub fn new(player: usize) -> Self {
        Self {
            player,
            ..Self::default()
        }
    }

    pub fn reconnect(&mut self) {
        *self = Self::new(self.player);
    }

    fn newest_view(&self) -> u32 {
        self.views.last_key_value().map_or(0, |(&number, _)| number)
    }

    pub fn receive(&mut self, message: &[u8]) {
        let Ok(update) = Update::decode(message) else {
            return;
        };
        // The server repeats itself until it hears, so even a copy is answered.
        self.owes_a_report = true;
        // [replica.event.once]
        for event in unknown_part(&update.events, update.events_before, self.events_played) {
            self.events.push(event.to_string());
            self.events_played += 1;
        }
        if update.view > self.newest_view() {
            self.apply(update);
        }
    }

    /// [replica.world.real] A delta goes on a copy of its own baseline, and not on whatever is shown.
    fn apply(&mut self, update: Update) {
        let empty = (update.baseline == 0).then(View::default);
        let Some(mut view) = empty.or_else(|| self.views.get(&update.baseline).cloned()) else {
            return;
        };
        view.entities.retain(|id, _| !update.removed.contains(id));
        for (id, delta) in update.changed {
            let entity = view.entities.entry(id).or_default();
            *entity = delta.over(*entity);
        }
        self.views.insert(update.view, view);
        self.views
            .retain(|&old, _| old >= update.view.saturating_sub(OLDEST_BASELINE));
        // A guess goes with the view that has the server's answer, whatever that is.
        while self.commands_done < update.commands_done && self.pending.pop_front().is_some() {
            self.commands_done += 1;
        }
    }

    /// Returns any packet for the server, and the world's part of the reply.
    pub fn step(&mut self, commands: &[Change]) -> (Option<Vec<u8>>, ReplicaReply) {
        let mut reply = ReplicaReply {
            events: std::mem::take(&mut self.events),
            ..ReplicaReply::default()
        };
        for command in commands.iter().take(MOST_AT_ONCE - self.pending.len()) {
            self.pending.push_back(command.pick);
            reply.commands.push(format!(
                "{}-{}",
                self.player,
                self.commands_done as usize + self.pending.len()
            ));
        }
        if self.owes_a_report || !commands.is_empty() {
            reply.world = self
                .views
                .last_key_value()
                .map(|(_, view)| self.drawn(view));
        }
        // [replica.command.all] Commands are repeated until they are done. So is the first report, which joins.
        let has_news = std::mem::take(&mut self.owes_a_report)
            || !self.pending.is_empty()
            || self.views.is_empty();
        let report = Report {
            newest_view: self.newest_view(),
            events_played: self.events_played,
            commands_before: self.commands_done,
            commands: self.pending.iter().copied().collect(),
        };
        (has_news.then(|| wrapped(&report)), reply)
    }

    fn drawn(&self, view: &View) -> World {
        let mut world = World::new();
        for (id, entity) in &view.entities {
            world.insert(
                format!("e{id}"),
                described(
                    entity.is_shot(),
                    entity.hp(),
                    f64::from(entity.y()) / STEPS_PER_UNIT,
                ),
            );
        }
        for (number, &pick) in (self.commands_done..).zip(&self.pending) {
            world.insert(format!("?shot-{number}"), described(true, 0, height(pick)));
        }
        world
    }
}
