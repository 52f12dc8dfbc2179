//! Follows the schedule in killing players' programs and starting them again.

use super::events::Order;
use super::programs::STREAMS;
use crate::net::{Effect, NodeId, Roster, Schedule};

#[derive(Clone, Copy, Default)]
struct Life {
    /// How many of the node's programs have been killed.
    number: usize,
    is_down: bool,
}

pub struct Restarts(Vec<Life>);

impl Restarts {
    pub fn new(roster: Roster) -> Self {
        Self(roster.for_each(Life::default()))
    }

    /// What is due for a player now.
    pub fn order(&mut self, player: NodeId, schedule: &Schedule) -> Option<Order> {
        let is_down = schedule
            .effects_on(player)
            .any(|(effect, _)| matches!(effect, Effect::Rejoin { .. }));
        let life = &mut self.0[player];
        if std::mem::replace(&mut life.is_down, is_down) == is_down {
            return None;
        }
        life.number += usize::from(is_down);
        Some(if is_down {
            Order::Kill
        } else {
            Order::StartAgain
        })
    }

    /// Whether a line is from a program that has been killed since.
    pub fn is_stale(&self, node: NodeId, stream: usize) -> bool {
        stream / STREAMS < self.0[node].number
    }
}
