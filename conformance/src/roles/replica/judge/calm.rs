//! What the network has really done, and so until when each rule binds.

use std::collections::VecDeque;

use crate::net::{Effect, Ends, Ms, Network, NodeId, Roster, Sending, Step, drift_over};

/// A packet is old if it is overtaken by this much, whatever the first probe took.
const SURELY_OLD: Ms = Ms(600);

/// A packet is delivered in a step, and never in the tick in which it was sent.
fn in_whole_ticks(delay: Ms, tick: Ms) -> Ms {
    Ms(delay.0.next_multiple_of(tick.0)).max(tick)
}

/// The steady delays between a node and the server, in whole ticks.
#[derive(Clone, Copy, Default)]
pub struct Distance {
    pub up: Ms,
    pub down: Ms,
}

impl Distance {
    fn round_trip(self) -> Ms {
        self.up + self.down
    }

    /// Otherwise a player who halves its round trip has the server's clock wrong, and cannot know it.
    pub fn is_even(self) -> bool {
        self.up == self.down
    }
}

/// One of the server's packets, held back.
struct LatePacket {
    to: NodeId,
    sent_at: Ms,
    arrival: Ms,
}

/// Something that befell one of the server's packets, as a player meets it.
struct Mishap {
    to: NodeId,
    at: Ms,
    what: &'static str,
}

pub struct Calm {
    roster: Roster,
    tick: Ms,
    /// The server's own is zero.
    distances: Vec<Distance>,
    /// By node: how long its own frames may hold up a round trip, and how fast its clock drifts.
    frame_waits: Vec<Ms>,
    drifts: Vec<i16>,
    /// The longest round trip that prediction hides.
    predicted: Ms,
    /// A packet that is overtaken by this much is old.
    old_after: Ms,
    pub steady_until: Ms,
    own_until: Ms,
    pub remote_until: Ms,
    pub ordered_until: Ms,
    /// When the last late packet or copy arrives.
    pub quiet_at: Ms,
    late: Vec<LatePacket>,
    /// For each player, when the harmed packets were sent that no news has yet superseded.
    missed: Vec<VecDeque<Ms>>,
    /// Of this leg.
    mishaps: Vec<Mishap>,
}

impl Calm {
    pub fn new(network: &Network, predict_ms: Option<u32>) -> Self {
        let roster = network.roster();
        let tick = network.timing.tick;
        let mut distances = roster.for_each(Distance::default());
        let mut frame_waits = roster.for_each(Ms::ZERO);
        let mut drifts = roster.for_each(0);
        for player in roster.all_players() {
            let races = |step: &Step| step.effect == Effect::Race && step.node() == Some(player);
            let racing_frame = network
                .schedule()
                .steps
                .iter()
                .any(races)
                .then(|| network.timing.longest_step());
            let frame = racing_frame.or(network.own_frame(player));
            frame_waits[player] = frame.map_or(Ms::ZERO, |frame| frame.max(tick) * 2);
            drifts[player] = network.drift_of(player);
            let up = Ends::new(player, roster.server());
            distances[player] = Distance {
                up: in_whole_ticks(network.links.latency(up), tick),
                down: in_whole_ticks(network.links.latency(up.back()), tick),
            };
        }
        Self {
            roster,
            tick,
            distances,
            frame_waits,
            drifts,
            predicted: predict_ms.unwrap_or(0).into(),
            old_after: SURELY_OLD,
            steady_until: Ms::NEVER,
            own_until: Ms::NEVER,
            remote_until: Ms::NEVER,
            ordered_until: Ms::NEVER,
            quiet_at: Ms::ZERO,
            late: Vec::new(),
            missed: roster.for_each(VecDeque::new()),
            mishaps: Vec::new(),
        }
    }

    pub fn distance(&self, node: NodeId) -> Distance {
        self.distances[node]
    }

    pub fn longest_round_trip(&self) -> Ms {
        let round_trips = self.distances.iter().map(|distance| distance.round_trip());
        round_trips.max().unwrap_or_default()
    }

    /// By how much a node's own frames and clock may put it out, over a stretch of time.
    pub fn clock_slack(&self, node: NodeId, time: Ms) -> Ms {
        self.frame_waits[node] + drift_over(time, self.drifts[node])
    }

    pub fn is_steady(&self) -> bool {
        self.steady_until == Ms::NEVER
    }

    /// Until when a player's prediction must be right.
    pub fn own_until(&self, player: NodeId) -> Ms {
        let distance = self.distances[player];
        if distance.is_even() && distance.round_trip() + self.frame_waits[player] <= self.predicted
        {
            self.own_until
        } else {
            Ms::ZERO
        }
    }

    /// A packet that is overtaken by the first probe's longest time is past any buffer.
    pub fn note_first_probe(&mut self, longest: Ms) {
        self.old_after = longest.clamp(Ms(1), SURELY_OLD);
    }

    /// From now on, only the rules that bind on any network do.
    fn upset(&mut self, now: Ms) {
        for until in [
            &mut self.steady_until,
            &mut self.own_until,
            &mut self.remote_until,
        ] {
            *until = now.min(*until);
        }
    }

    pub fn sent(&mut self, sending: Sending<'_>, now: Ms) {
        let Sending { ends, fate, .. } = sending;
        if !fate.is_harm() {
            return;
        }
        let arrival_after =
            |more: Ms| now + in_whole_ticks(sending.latency + fate.delay + more, self.tick);
        let arrival = arrival_after(Ms::ZERO);
        let copy = if fate.lost {
            None
        } else {
            fate.copy_after.map(arrival_after)
        };
        self.quiet_at = self.quiet_at.max(if fate.lost {
            now
        } else {
            copy.unwrap_or(arrival)
        });
        self.steady_until = self.steady_until.min(now);
        if fate.corrupt {
            self.ordered_until = self.ordered_until.min(now);
        }
        let to = ends.to;
        if !self.roster.is_server(ends.from) || self.roster.is_server(to) || fate.corrupt {
            return self.upset(now);
        }
        let mut note = |at, what| self.mishaps.push(Mishap { to, at, what });
        if let Some(at) = copy {
            note(at, "a copy of an earlier packet arrived");
        }
        if fate.lost {
            note(now + self.distances[to].down, "a packet was lost");
        } else if fate.is_late() {
            note(arrival, "an old packet arrived");
            self.late.push(LatePacket {
                to,
                sent_at: now,
                arrival,
            });
            if !sending.packet.reliable {
                self.ordered_until = self.ordered_until.min(now);
            }
        }
        if fate.lost || fate.is_late() {
            self.missed[to].push_back(now);
        }
    }

    /// Takes in a tick, once its packets have been delivered.
    pub fn observe(&mut self, now: Ms, network: &Network) {
        // To the server, a player who has vanished is one who has paused.
        let has_vanished = |player| network.attendance.vanished_at(player).is_some();
        if network.links.traffic.steps_missed > 0 || self.roster.all_players().any(has_vanished) {
            self.upset(now);
        }
        if network.absences.has_begun {
            self.upset(now);
            // A rejoiner's avatar may vanish and return.
            self.ordered_until = self.ordered_until.min(now);
        }
        for late in self.late.extract_if(.., |late| late.arrival <= now) {
            if network.newest_news[late.to] < Some(late.sent_at + self.old_after) {
                self.remote_until = self.remote_until.min(now);
            }
        }
        for player in self.roster.all_players() {
            let missed = &mut self.missed[player];
            missed.retain(|&sent_at| {
                Some(sent_at) > network.newest_news[player] && network.is_present(player)
            });
            // Its news is as old as on a steady network whose round trip is this long.
            if missed.front().is_some_and(|&since| {
                now - since + self.distances[player].up + self.frame_waits[player] > self.predicted
            }) {
                self.own_until = self.own_until.min(now);
                missed.truncate(1);
            }
        }
    }

    /// What the network last did to a player in a stretch of time, such as ", after a packet was lost".
    pub fn cause(&self, player: NodeId, from: Ms, until: Ms) -> String {
        let own = self
            .mishaps
            .iter()
            .filter(|mishap| mishap.to == player && (from..=until).contains(&mishap.at));
        let last = own.max_by_key(|mishap| mishap.at);
        last.map(|mishap| format!(", after {}", mishap.what))
            .unwrap_or_default()
    }

    pub fn forget_mishaps(&mut self) {
        self.mishaps.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contract::{MatchConfig, ReplicaProfile};
    use crate::net::{Comeback, Gait, Packet, Span};

    fn network(latency_ms: u64, step: Step) -> Network {
        let timing = ReplicaProfile::DEFAULT.timing();
        Network::new(
            timing,
            Comeback::default(),
            MatchConfig::default().roster(true),
            Ms(latency_ms),
            vec![step],
        )
    }

    #[test]
    fn a_packet_that_is_only_a_little_late_ends_the_remote_rule_in_the_tick_that_it_arrives() {
        for (latency_ms, delay_ms) in [(0, 1), (0, 16), (0, 40), (10, 6), (10, 7), (32, 20)] {
            let mut network = network(latency_ms, Span::lasting(0, 1).delayed(delay_ms));
            let mut calm = Calm::new(&network, None);
            network.advance(Ms::ZERO, true, |_| Gait::Usual);
            let packet = Packet::new(0, Vec::new());
            network.send(NodeId(2), vec![packet], Ms::ZERO, |sending| {
                calm.sent(sending, Ms::ZERO)
            });
            let arrival = (16..).step_by(16).map(Ms).find(|&now| {
                network.advance(now, false, |_| Gait::Usual);
                let has_come = !network.cue(NodeId(0), now).unwrap().receive.is_empty();
                calm.observe(now, &network);
                has_come
            });
            assert_eq!(Some(calm.remote_until), arrival);
        }
    }

    #[test]
    fn prediction_is_judged_only_for_a_player_who_is_near_enough_and_as_far_each_way() {
        let is_judged = |from, to, delay| {
            let slower = Step::new(Effect::Latency { delay: Ms(delay) }).on(from, to);
            let calm = Calm::new(&network(0, slower), Some(200));
            [0, 1].map(|player| calm.own_until(NodeId(player)) == Ms::NEVER)
        };
        assert_eq!(is_judged(None, None, 96), [true, true]);
        assert_eq!(is_judged(None, None, 97), [false, false]);
        assert_eq!(is_judged(Some(1), None, 50), [true, false]);
    }
}
