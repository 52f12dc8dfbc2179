//! The changes and commands of the schedule, on their way to the nodes.

use std::collections::VecDeque;

use crate::contract::{WorldProfile, name_text};
use crate::net::{MAX_CHANGES_PER_STEP, Ms, Network, NodeId, Roster, Ticks};
use crate::roles::replica::Change;

/// So many of one step's changes are told.
const TOLD_CHANGES: usize = 4;

/// What one node was given in one step.
#[derive(Clone)]
pub struct Order {
    pub at: Ms,
    /// Such as "`hurt` 417 at tick 3".
    pub text: String,
}

pub struct Orders {
    roster: Roster,
    /// By node. A player may have no frame in a tick, or be paused.
    waiting: Vec<VecDeque<(Ticks, Change)>>,
    last_tick: Option<Ticks>,
    has_stepped: Vec<bool>,
    /// How many have been given in all.
    pub given: usize,
    pub last_change: Option<Order>,
    pub last_command: Option<Order>,
    /// Whether the server may have had states that it never reported, within a step.
    pub has_unseen_states: bool,
}

pub fn tell(changes: &[Change]) -> String {
    let mut told = Vec::from_iter(
        changes
            .iter()
            .take(TOLD_CHANGES)
            .map(|change| format!("`{}` {}", name_text(&change.what), change.pick)),
    );
    if changes.len() > TOLD_CHANGES {
        told.push(format!("{} more", changes.len() - TOLD_CHANGES));
    }
    told.join(" and ")
}

impl Orders {
    pub fn new(roster: Roster) -> Self {
        Self {
            roster,
            waiting: roster.for_each(VecDeque::new()),
            last_tick: None,
            has_stepped: roster.for_each(false),
            given: 0,
            last_change: None,
            last_command: None,
            has_unseen_states: false,
        }
    }

    /// Takes what is due in this tick of the schedule, once. A command for a player who has not joined is dropped.
    pub fn collect(
        &mut self,
        profile: &WorldProfile,
        network: &Network,
        has_joined: impl Fn(NodeId) -> bool,
    ) {
        let schedule = network.schedule();
        let Some(tick) = schedule
            .tick
            .filter(|&tick| self.last_tick.replace(tick) != Some(tick))
        else {
            return;
        };
        for (_, step) in schedule.active() {
            let Some(changes) = step
                .changes()
                .filter(|_| step.node().is_none_or(&has_joined))
            else {
                continue;
            };
            let due = changes.due(
                schedule.since_start_of(step),
                profile.kinds(step.node().is_some()),
            );
            let node = step.node().unwrap_or(self.roster.server());
            self.waiting[node].extend(due.map(|(what, pick)| {
                (
                    tick,
                    Change {
                        what: what.to_owned(),
                        pick,
                    },
                )
            }));
        }
    }

    /// Those of a node's next step.
    pub fn give(&mut self, node: NodeId, now: Ms) -> Vec<Change> {
        let is_first_step = !std::mem::replace(&mut self.has_stepped[node], true);
        let waiting = &mut self.waiting[node];
        let Some(&(tick, _)) = waiting.back().filter(|_| !is_first_step) else {
            return Vec::new();
        };
        let count = waiting.len().min(MAX_CHANGES_PER_STEP as usize);
        let changes = Vec::from_iter(waiting.drain(..count).map(|(_, change)| change));
        let text = format!("{} at tick {tick}", tell(&changes));
        if self.roster.is_server(node) {
            self.last_change = Some(Order { at: now, text });
        } else {
            self.last_command = Some(Order {
                at: now,
                text: format!("player {node}'s {text}"),
            });
        }
        self.given += count;
        self.has_unseen_states |= count > 1 || !self.roster.is_server(node);
        changes
    }

    pub fn cancel(&mut self, player: NodeId) {
        self.waiting[player].clear();
    }

    pub fn last(&self) -> Option<&Order> {
        self.last_change
            .iter()
            .chain(&self.last_command)
            .max_by_key(|order| order.at)
    }

    pub fn has_changes_at(&self, now: Ms) -> bool {
        self.last_change
            .as_ref()
            .is_some_and(|order| order.at == now)
    }

    /// What may have made the server's world change now, such as "with `hurt` 417 at tick 3".
    pub fn cause(&self, now: Ms) -> String {
        match (
            &self.last_change,
            self.last_command.as_ref().or(self.last()),
        ) {
            (Some(order), _) if order.at == now => format!("with {}", order.text),
            (_, Some(order)) => format!("{} ms after {}", now - order.at, order.text),
            (_, None) => "before any change".to_owned(),
        }
    }
}
