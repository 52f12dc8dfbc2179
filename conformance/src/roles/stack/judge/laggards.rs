//! Who has fallen so far behind that a stack with `max_lag_ms` may drop it.

use std::collections::VecDeque;

use super::players::Players;
use crate::net::{Ms, Network, NodeId};

pub struct Laggards {
    /// A node may measure its lag in any of several ways, so half of the limit is enough.
    enough: Option<Ms>,
    /// Each rise of the highest frame that anyone has confirmed, from the last that is old enough.
    lead: VecDeque<(Ms, i64)>,
    /// By node. A drop may be noticed long after the lag, so this is never taken back.
    has_lagged: Vec<bool>,
}

impl Laggards {
    pub fn new(max_lag_ms: Option<u32>, network: &Network) -> Self {
        let round_trip = network.links.longest_round_trip();
        Self {
            enough: max_lag_ms.map(|limit| (Ms::from(limit) / 2).saturating_sub(round_trip)),
            lead: VecDeque::new(),
            has_lagged: network.roster().for_each(false),
        }
    }

    pub fn observe(&mut self, players: &Players, now: Ms, network: &Network) {
        let Some(enough) = self.enough else { return };
        let highest = players
            .present(network)
            .filter_map(|(_, player)| player.last_frame)
            .max();
        if highest > self.lead.back().map(|&(_, frame)| frame) {
            self.lead.extend(highest.map(|frame| (now, frame)));
        }
        while self.lead.get(1).is_some_and(|&(at, _)| at + enough <= now) {
            self.lead.pop_front();
        }
        let old_lead = self.lead.front().filter(|&&(at, _)| at + enough <= now);
        let most_frames = i64::from(network.timing.ticks(enough).0);
        for (node, player) in players.present(network) {
            let distance = highest
                .zip(player.last_frame)
                .map(|(highest, own)| highest.saturating_sub(own));
            // One who has no frame yet trails only from when it came.
            let is_new =
                player.last_frame.is_none() && now < network.attendance.since(node) + enough;
            let is_behind_old_lead = player.last_frame < old_lead.map(|&(_, frame)| frame);
            let trails = (is_behind_old_lead && !is_new) || distance >= Some(most_frames);
            let is_stalled = player.frames > 0 && now - player.advanced_at >= enough;
            let is_unheard = network.links.silence_around(node, now, &network.attendance) >= enough;
            // A server need not say how far it has come, so old tokens are all that shows who trails it.
            let is_late = player.token_age >= enough;
            self.has_lagged[node] |= trails || is_late || is_stalled || is_unheard;
            // A rejoiner is owed its seat, however far behind it is.
            self.has_lagged[node] &=
                !(network.absences.takes_rejoins() && network.absences.is_away(node));
        }
    }

    pub fn has(&self, node: NodeId) -> bool {
        self.has_lagged[node]
    }

    pub fn is_empty(&self) -> bool {
        !self.has_lagged.contains(&true)
    }
}
