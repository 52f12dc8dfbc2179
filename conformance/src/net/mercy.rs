//! Holds faults back so that they never cause a timeout: "The network" in the stack chapter.

use super::silence::Heard;
use super::{Fate, MAX_LATENESS_MS, Ms, Timing};

/// What a retransmission costs a reliable packet.
pub const RETRANSMISSION: Ms = Ms(200);
/// With no timeout, packets are dropped by their number for no longer than this.
const LONGEST_HANDSHAKE_DROPS: Ms = Ms(2500);

pub struct Mercy {
    timing: Timing,
    is_in_handshake: bool,
    /// While some node is connecting: when the first fault held anything up.
    handshake_trouble: Option<Ms>,
    first_handshake_drop: Option<Ms>,
}

impl Mercy {
    pub fn new(timing: Timing) -> Self {
        Self {
            timing,
            is_in_handshake: true,
            handshake_trouble: None,
            first_handshake_drop: None,
        }
    }

    pub fn note_handshake(&mut self, is_in_handshake: bool) {
        self.is_in_handshake = is_in_handshake;
        if !is_in_handshake {
            self.handshake_trouble = None;
        }
    }

    pub fn note_trouble(&mut self, now: Ms) {
        if self.is_in_handshake {
            self.handshake_trouble.get_or_insert(now);
        }
    }

    /// Whether a wait would reach half of a timeout before a packet that is sent now can end it.
    fn risks(&self, timeout: Option<Ms>, waited: Ms, latency: Ms) -> bool {
        timeout.is_some_and(|timeout| waited + self.timing.longest_step() + latency >= timeout / 2)
    }

    fn is_handshake_spent(&self, now: Ms) -> bool {
        let timeout = self.timing.connect_timeout;
        self.handshake_trouble
            .is_some_and(|since| self.risks(timeout, now - since, Ms::ZERO))
    }

    /// `silence` is the longest on a link of the node.
    pub fn allows_pause(&self, silence: Ms, latency: Ms, now: Ms) -> bool {
        !self.risks(self.timing.timeout, silence, latency) && !self.is_handshake_spent(now)
    }

    /// The wait for the next copy is trouble too, so these end well before half of the timeout.
    pub fn allows_handshake_drop(&mut self, now: Ms) -> bool {
        let longest = self
            .timing
            .connect_timeout
            .map_or(LONGEST_HANDSHAKE_DROPS, |timeout| timeout / 4);
        now - *self.first_handshake_drop.get_or_insert(now) <= longest
    }

    /// What is left of a fate. `is_resent` says that its delay stands for a reliable packet's loss.
    pub fn soften(
        &self,
        mut fate: Fate,
        is_resent: bool,
        heard: Heard,
        latency: Ms,
        now: Ms,
    ) -> Fate {
        let silence = now - heard.at;
        let connect_timeout = if self.is_in_handshake {
            self.timing.connect_timeout
        } else {
            None
        };
        let timeout = if heard.has_delivered {
            self.timing.timeout
        } else {
            connect_timeout.or(self.timing.timeout)
        };
        if self.risks(timeout, silence, latency) {
            fate.lost = false;
        }
        if self.is_handshake_spent(now) {
            fate.lost = false;
            fate.delay = Ms::ZERO;
        }
        let mut latest = self.greatest_lateness(is_resent, silence);
        if let Some(timeout) = connect_timeout {
            latest = latest.min(timeout / 4);
        }
        let latest = latest.saturating_sub(latency + self.timing.tick);
        fate.delay = fate.delay.min(latest);
        fate.copy_after = fate.copy_after.map(|after| after.min(latest - fate.delay));
        fate
    }

    fn greatest_lateness(&self, is_resent: bool, silence: Ms) -> Ms {
        let usual = Ms::from(MAX_LATENESS_MS);
        match self.timing.timeout {
            // Like a lost packet, it may leave its link silent for half of the timeout.
            Some(timeout) if is_resent => {
                let room = (timeout / 2).saturating_sub(silence);
                room.max(RETRANSMISSION.min(timeout / 4))
            }
            Some(timeout) => usual.min(timeout / 4),
            None if is_resent => Ms::NEVER,
            None => usual,
        }
    }
}
