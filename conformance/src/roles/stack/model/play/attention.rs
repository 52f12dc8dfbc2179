//! The scenes in which a player stops pressing keys, or a node stops running.

use super::Scene;
use crate::net::{Effect, MAX_SLOW_PERCENT, Step};
use crate::roles::stack::model::Move;

impl Scene<'_> {
    /// One player or all press nothing, and the packets round letting go or pressing are lost.
    pub(super) fn idling(&mut self) {
        self.seat(
            self.by_version(&[2, 3, 2, 3]),
            self.by_version(&[1, 0, 0, 0]),
        );
        self.config.clean_start = self.version != 3;
        let first = if self.config.clean_start {
            self.model.tick
        } else {
            0
        };
        let ticks = if self.version < 2 {
            self.past_timeout()
        } else {
            self.model.rng.range(40..=90)
        };
        let idler = self.model.rng.index(self.model.players);
        for node in 0..self.model.players {
            if node == idler || self.version != 1 {
                self.push(Step::new(Effect::Idle).of(node).during(first, ticks));
            }
        }
        if self.version > 0 {
            for edge in [first, first + ticks] {
                let lost = self.model.rng.range(2..=10);
                self.drop(Some(idler), None, edge.saturating_sub(1), lost);
            }
        }
    }

    /// A node freezes for a moment, or for as long as it may.
    pub(super) fn pause(&mut self) {
        self.seat(
            self.by_version(&[2, 2, 3, 2]),
            usize::from(self.version == 6),
        );
        let longest = self.ticks(self.model.longest_outage_ms(5000)).max(1);
        let guest = self.guest();
        let first = self.model.tick;
        let (node, ticks) = match self.version {
            0 | 2 => (guest, longest),
            1 => (self.host(), longest),
            3 => (0, self.model.rng.range(1..=longest)),
            6 => (self.spectators().next().unwrap_or(guest), longest),
            _ => (
                self.model.rng.pick(&[0, guest, self.host()]),
                self.model.rng.small(longest),
            ),
        };
        self.config.clean_start = self.version != 4;
        let first = if self.config.clean_start {
            first
        } else {
            self.model.rng.range(0..=4)
        };
        self.push(Step::new(Effect::Pause).of(node).during(first, ticks));
        match self.version {
            0 => self.linger(),
            // Its first packets after waking are lost, or the last that it was sent.
            2 => self.drop(Some(node), None, first + ticks, 6),
            3 => self.drop(None, Some(node), first + ticks / 2, ticks),
            5 | 7 => {
                for again in 1..=4 {
                    let node = if self.version == 5 {
                        node
                    } else {
                        self.model.link().0
                    };
                    self.push(
                        Step::new(Effect::Pause)
                            .of(node)
                            .during(first + again * (ticks + 5), ticks),
                    );
                }
                self.model.play(Move::Storm);
            }
            _ => {}
        }
        if self.version > 1 {
            self.model.press_keys(self.model.last_tick() + 10);
        }
    }

    /// A node runs slow, until it has lost more than the timeout.
    pub(super) fn slowness(&mut self) {
        self.seat(self.by_version(&[2, 2, 3]), 0);
        let guest = self.guest();
        let node = self.by_version(&[guest, self.host(), guest]);
        let percent = self.by_version(&[MAX_SLOW_PERCENT, 50, 10]);
        let ticks = if self.version < 2 {
            self.past_timeout() * 200 / percent
        } else {
            200
        };
        self.push(
            Step::new(Effect::Slow { percent })
                .of(node)
                .during(self.model.tick, ticks),
        );
        if self.version == 2 {
            self.model.play(Move::Storm);
            self.model.press_keys(self.model.last_tick());
        }
    }

    /// A player taps a key now and then, and each tap is lost, so it lies between two equal inputs.
    pub(super) fn taps(&mut self) {
        self.seat(self.by_version(&[2, 3]), 0);
        self.set_latency(self.by_version(&[0, 20]));
        let node = self.model.rng.index(self.model.players);
        let mut first = self.model.tick;
        for lost in [1, 2, 3, 4, 1, 2, 6] {
            let ticks = self.model.rng.range(12..=24);
            self.push(Step::new(Effect::Idle).of(node).during(first, ticks));
            self.drop(Some(node), None, first + ticks, lost);
            first += ticks + 1;
        }
        self.push(Step::new(Effect::Idle).of(node).during(first, 20));
    }

    /// The host freezes for a moment, well into a match whose players are at different distances.
    pub(super) fn host_pause(&mut self) {
        self.seat(self.by_version(&[2, 2, 3]), 0);
        let node = self.host();
        let mut first = self.model.tick + self.by_version(&[300, 0, 0]);
        if self.version > 0 {
            self.spread_out();
        }
        for lost in [0, 1, 3].into_iter().take(1 + 2 * self.version as usize) {
            let ticks = self.ticks(self.model.longest_outage_ms(800)).max(1);
            self.push(Step::new(Effect::Pause).of(node).during(first, ticks));
            if lost > 0 {
                let guest = self.guest();
                self.drop(Some(node), Some(guest), first + ticks, lost);
            }
            first += ticks + 30;
        }
    }
}
