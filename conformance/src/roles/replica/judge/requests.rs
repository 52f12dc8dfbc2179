//! What each node is asked in a tick.

use super::ReplicaJudge;
use super::phases::{HURRY_MS, Phase};
use crate::net::{Links, Step, Turn};
use crate::roles::replica::{ReplicaStep, Request};

const ACTION_EVERY_MS: u32 = 250;

impl ReplicaJudge {
    pub(super) fn ask_player(
        &mut self,
        player: usize,
        now: u64,
        turn: Turn,
        links: &Links,
        requests: &mut Vec<(usize, Request)>,
    ) {
        // A leaver is removed by the server, and is told nothing.
        if turn.leave {
            return self.leavers.push(player);
        }
        let mut direction = match &self.phase {
            Phase::Schedule => self.follow_schedule(player, links),
            Phase::Rest(_) => 0,
            Phase::Probe(probe) => probe.directions.get(&player).copied().unwrap_or(0),
            &Phase::Hurry {
                player: hurried,
                began,
            } => match hurried == player {
                true if now < began + HURRY_MS => 1,
                true => -1,
                false => 0,
            },
        };
        let (tick_ms, member) = (self.tick_ms(), &mut self.cast[player]);
        if member.own.is_none() {
            (direction, member.is_offered) = (0, false);
        } else if direction != 0 {
            self.leg.inputs[player].hold(direction, now, tick_ms);
        }
        let step = ReplicaStep {
            now: member.clock + now,
            receive: turn.receive,
            direction: Some(direction),
            action: member.is_offered,
            ..ReplicaStep::default()
        };
        requests.push((player, Request::Step(step)));
        if matches!(self.phase, Phase::Hurry { player: hurried, .. } if hurried == player) {
            member.clock += tick_ms;
            let step = ReplicaStep {
                now: member.clock + now,
                direction: Some(direction),
                ..ReplicaStep::default()
            };
            requests.push((player, Request::Step(step)));
        }
    }

    /// Offers any action that is due, and returns the direction held.
    fn follow_schedule(&mut self, player: usize, links: &Links) -> i8 {
        let (tick, mut held) = (links.schedule.tick.unwrap_or(0), 0);
        for (_, step) in links
            .schedule
            .active()
            .filter(|(_, step)| step.node() == Some(player))
        {
            match *step {
                Step::Move {
                    direction,
                    first,
                    tap,
                    ..
                } if tap.is_none_or(|tap| ((tick - first) / tap).is_multiple_of(2)) => {
                    held = direction
                }
                Step::Act { first, .. } => {
                    let period = self.profile.timing().ticks(ACTION_EVERY_MS);
                    self.cast[player].is_offered |= (tick - first).is_multiple_of(period);
                }
                _ => {}
            }
        }
        held
    }

    pub(super) fn ask_server(&mut self, now: u64, turn: Turn, links: &Links) -> Request {
        let mut push = Vec::new();
        while let Some((_, player)) = self
            .pushes
            .pop_if(|&mut (tick, _)| Some(tick) <= links.schedule.tick)
        {
            let own = self.cast[player]
                .own
                .as_ref()
                .filter(|_| links.attendance.is_present(player));
            if let Some(path) = own.and_then(|id| self.paths.get_mut(id)) {
                (path.is_pushed, self.leg.inputs[player].is_pushed) = (true, true);
                push.push(player);
            }
        }
        push.dedup();
        Request::Step(ReplicaStep {
            now: self.cast[self.cast.server()].clock + now,
            receive: turn.receive,
            push,
            leave: std::mem::take(&mut self.leavers),
            ..ReplicaStep::default()
        })
    }
}
