//! What the network has really done, and so until when each rule binds.

use std::collections::VecDeque;

use crate::contract::{MatchConfig, ReplicaProfile};
use crate::net::{Fate, Links, Packet};

const NEVER: u64 = u64::MAX;

/// A packet is old if it is overtaken by this much, whatever the first probe took.
const SURELY_OLD_MS: u64 = 600;

/// A packet is delivered in a step, and never in the tick in which it was sent.
fn in_ticks(ms: u64, tick_ms: u64) -> u64 {
    ms.next_multiple_of(tick_ms).max(tick_ms)
}

pub struct Calm {
    server: usize,
    tick_ms: u64,
    latency_ms: u64,
    /// The steady delay, in whole ticks.
    pub one_way: u64,
    predict_ms: u64,
    /// The first probe's longest time.
    pub probe_ms: u64,
    pub steady_until: u64,
    pub own_until: u64,
    pub remote_until: u64,
    pub ordered_until: u64,
    /// When the last late packet or copy arrives.
    pub quiet_at: u64,
    /// The server's late packets: for whom, when each was sent, and when it arrives.
    late: Vec<(usize, u64, u64)>,
    /// For each player, when the harmed packets were sent that no news has yet superseded.
    missed: Vec<VecDeque<u64>>,
    /// What has befallen the server's packets in this leg: for whom, when, and what.
    events: Vec<(usize, u64, &'static str)>,
}

impl Calm {
    pub fn new(config: MatchConfig, profile: &ReplicaProfile) -> Self {
        let (players, predict_ms) = (config.players, profile.predict_ms.unwrap_or(0).into());
        let (tick_ms, latency_ms) = (profile.tick_ms.into(), config.latency_ms.into());
        let one_way = in_ticks(latency_ms, tick_ms);
        let own_until = if 2 * one_way <= predict_ms { NEVER } else { 0 };
        Self {
            server: players,
            tick_ms,
            latency_ms,
            one_way,
            predict_ms,
            probe_ms: SURELY_OLD_MS,
            steady_until: NEVER,
            own_until,
            remote_until: NEVER,
            ordered_until: NEVER,
            quiet_at: 0,
            late: Vec::new(),
            missed: vec![VecDeque::new(); players],
            events: Vec::new(),
        }
    }

    pub fn is_steady(&self) -> bool {
        self.steady_until == NEVER
    }

    /// From now on, only the rules that bind on any network do.
    fn upset(&mut self, now: u64) {
        for until in [
            &mut self.steady_until,
            &mut self.own_until,
            &mut self.remote_until,
        ] {
            *until = now.min(*until);
        }
    }

    pub fn sent(&mut self, from: usize, packet: &Packet, fate: Fate, now: u64) {
        if !fate.is_harm() {
            return;
        }
        let after = |ms: u32| {
            now + in_ticks(
                self.latency_ms + u64::from(fate.delay_ms + ms),
                self.tick_ms,
            )
        };
        let (to, arrival, copy) = (
            packet.to,
            after(0),
            fate.copy_after_ms.filter(|_| !fate.lost).map(after),
        );
        self.quiet_at = self
            .quiet_at
            .max(copy.unwrap_or(if fate.lost { now } else { arrival }));
        self.steady_until = self.steady_until.min(now);
        if fate.corrupt {
            self.ordered_until = self.ordered_until.min(now);
        }
        if from != self.server || to == self.server || fate.corrupt {
            return self.upset(now);
        }
        self.events
            .extend(copy.map(|at| (to, at, "a copy of an earlier packet arrived")));
        if fate.lost {
            self.events
                .push((to, now + self.one_way, "a packet was lost"));
        } else if fate.delay_ms > 0 {
            self.events.push((to, arrival, "an old packet arrived"));
            self.late.push((to, now, arrival));
            if !packet.reliable {
                self.ordered_until = self.ordered_until.min(now);
            }
        }
        if fate.lost || fate.delay_ms > 0 {
            self.missed[to].push_back(now);
        }
    }

    /// Takes in a tick, once its packets have been delivered.
    pub fn observe(&mut self, now: u64, links: &Links) {
        if links.traffic.steps_missed > 0 {
            self.upset(now);
        }
        let old_ms = self.probe_ms.clamp(1, SURELY_OLD_MS);
        for (to, sent_at, _) in self.late.extract_if(.., |late| late.2 <= now) {
            if links.newest_news[to] < Some(sent_at + old_ms) {
                self.remote_until = self.remote_until.min(now);
            }
        }
        for (player, missed) in self.missed.iter_mut().enumerate() {
            missed.retain(|&sent_at| {
                Some(sent_at) > links.newest_news[player] && links.attendance.is_present(player)
            });
            // Its news is as old as on a steady network whose round trip is this long.
            if missed
                .front()
                .is_some_and(|&since| now - since + self.one_way > self.predict_ms)
            {
                self.own_until = self.own_until.min(now);
                missed.truncate(1);
            }
        }
    }

    /// What the network last did to a player in a stretch of time, such as ", after a packet was lost".
    pub fn cause(&self, player: usize, from: u64, until: u64) -> String {
        let events = self
            .events
            .iter()
            .filter(|event| event.0 == player && (from..=until).contains(&event.1));
        let last = events.max_by_key(|event| event.1);
        last.map(|event| format!(", after {}", event.2))
            .unwrap_or_default()
    }

    pub fn forget_events(&mut self) {
        self.events.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::{Span, Step};

    #[test]
    fn a_packet_that_is_only_a_little_late_ends_the_remote_rule_in_the_tick_that_it_arrives() {
        for (latency_ms, delay_ms) in [(0, 1), (0, 16), (0, 40), (10, 6), (10, 7), (32, 20)] {
            let (config, profile) = (
                MatchConfig {
                    latency_ms,
                    ..MatchConfig::default()
                },
                ReplicaProfile::DEFAULT,
            );
            let delay = Step::Delay(Span::default().during(0, 1).late_by(Some(delay_ms)));
            let mut links = Links::new(
                profile.timing(),
                config.roster(true),
                latency_ms,
                vec![delay],
            );
            let mut calm = Calm::new(config, &profile);
            links.advance(0, Some(0));
            let packet = Packet::new(0, Vec::new());
            links.send(2, vec![packet], 0, |_, packet, fate| {
                calm.sent(2, packet, fate, 0)
            });
            let arrival = (16..).step_by(16).find(|&now| {
                links.advance(now, None);
                let has_come = !links.turn(0, now).unwrap().receive.is_empty();
                calm.observe(now, &links);
                has_come
            });
            assert_eq!(Some(calm.remote_until), arrival);
        }
    }
}
