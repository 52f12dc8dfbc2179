//! The scenes that every stack gets.

use super::Scene;
use crate::net::{Conditions, Effect, Span, Step};
use crate::roles::stack::judge::SETTLED;
use crate::roles::stack::model::{MOVES, Move};

impl Scene<'_> {
    /// Players at different distances hold their keys, through any faults.
    pub(super) fn keys(&mut self, plays_on: bool) {
        self.seat(self.by_version(&[3, 2, 4, 3]), 0);
        if self.version != 1 {
            self.spread_out();
        }
        let mut plan = self.model.rng.plan(MOVES, 1..=2);
        while let Some(next) = plan.next(self.model.rng) {
            self.model.play(next);
        }
        self.model.press_keys(self.model.last_tick() + 40);
        if plays_on && self.version.is_multiple_of(2) {
            self.linger();
        }
    }

    /// One player goes unheard while it holds a key, so the others run to the limit of their
    /// prediction and then find that it was right. Meanwhile they mispredict each other.
    pub(super) fn stalled_holder(&mut self) {
        self.seat(self.by_version(&[3, 3, 3, 4, 2]), 0);
        let holder = self.model.rng.index(self.model.players);
        match self.version {
            0 => self.set_latency(0),
            1 => self.set_latency(50),
            _ => self.spread_out(),
        }
        let mut first = self.model.tick + 20;
        for _ in 0..3 {
            let ticks = self.model.rng.range(10..=40);
            self.drop(Some(holder), None, first, ticks);
            first += ticks + self.model.rng.range(10..=25);
        }
        self.model.hold(holder, 0, first, None);
        for node in (0..self.model.players).filter(|&node| node != holder) {
            if self.version > 1 {
                let takes = self.model.rng.range(2..=7);
                self.model.hold(node, 0, first, Some(takes));
            }
        }
    }

    /// A short outage, whose harm may show only once some buffer has filled or come round.
    pub(super) fn aftermath(&mut self) {
        self.seat(self.by_version(&[2, 2, 2, 2, 3, 2]), 0);
        let (from, to) = self.model.link();
        let (from, to) = if self.version.is_multiple_of(2) {
            (from.min(to), from.max(to))
        } else {
            (from.max(to), from.min(to))
        };
        let ticks = self.by_version(&[4, 4, 20, 20, 9, 70]) + self.model.rng.range(0..=3);
        self.drop(Some(from), Some(to), self.model.tick, ticks);
        if self.version >= 4 {
            self.model.play(Move::Echo);
            self.model.play(Move::Late);
        }
        self.linger();
    }

    /// Long heavy loss on a slow network leaves many scattered holes at once.
    pub(super) fn heavy_loss(&mut self) {
        self.seat(self.by_version(&[2, 2, 3]), 0);
        self.set_latency(self.by_version(&[100, 0, 20]));
        let network = Conditions {
            delay_ms: self.by_version(&[300, 500, 800]),
            jitter_ms: self.by_version(&[0, 0, 100]),
            ..Conditions::lossy(self.by_version(&[0.5, 0.6, 0.4]))
        };
        let ticks = self.ticks(self.by_version(&[10_000, 8000, 6000])).min(1000);
        self.model
            .impairment(Span::lasting(self.model.tick, ticks), network);
        if self.version == 2 {
            self.model.press_keys(self.model.last_tick());
        }
    }

    /// A player's link to the host, or from it, loses most packets for several timeouts.
    pub(super) fn one_way_loss(&mut self) {
        self.seat(2, 0);
        let ends = (Some(self.guest()), Some(self.host()));
        let (from, to) = self.by_version(&[ends, (ends.1, ends.0)]);
        let span = Span::default()
            .on(from, to)
            .during(self.model.tick, (2 * self.past_timeout()).min(600));
        self.model.impairment(span, Conditions::lossy(0.8));
    }

    /// Short outages come again and again: so many that a count which is never reset runs out, or
    /// close together while an 8-bit counter comes round.
    pub(super) fn flakiness(&mut self) {
        self.seat(2, 0);
        if self.version == 0 {
            self.set_latency(100);
            let (from, to) = self.model.link();
            for outage in 0..50 {
                self.drop(Some(from), Some(to), self.model.tick + 30 * outage, 12);
            }
        } else {
            self.set_latency(0);
            self.config.clean_start = false;
            for first in (232 + 5 * self.version as u32..300).step_by(10) {
                self.drop(None, None, first, 6);
            }
        }
    }

    /// Packets are repeated from the handshake on. A stack that answers each answer never calms
    /// down again.
    pub(super) fn echoes(&mut self) {
        self.seat(self.by_version(&[4, 2]), 0);
        self.config.clean_start = false;
        self.set_latency(self.by_version(&[0, 20]));
        let network = Conditions {
            duplicate: self.by_version(&[0.2, 0.5]),
            ..Conditions::default()
        };
        self.model.impairment(Span::lasting(0, 200), network);
        self.settle();
    }

    /// Whatever a stack sends to mend an outage or a storm must stop again.
    pub(super) fn settling(&mut self) {
        self.seat(2, 0);
        self.set_latency(self.by_version(&[100, 0]));
        let ticks = self.ticks(self.model.longest_outage_ms(2500));
        let network = Conditions {
            jitter_ms: 60,
            reorder: 0.1,
            ..Conditions::lossy(0.3)
        };
        let first = self.model.tick;
        let to = self.by_version(&[None, Some(1)]);
        self.model
            .impairment(Span::lasting(first, 2 * ticks), network);
        self.drop(None, to, first + ticks, ticks);
        self.settle();
    }

    fn settle(&mut self) {
        self.push(Step::new(Effect::Linger {
            frames: super::LINGER_FRAMES,
            time: SETTLED.end,
        }));
    }
}
