//! The scenes in which nodes come and go.

use super::Scene;
use crate::net::{Conditions, Effect, Ms, Span, Step};
use crate::roles::stack::model::Move;

impl Scene<'_> {
    fn go(&mut self, node: usize, tick: u32, is_told: bool) {
        self.push(if is_told {
            Step::new(Effect::Leave).of(node).at(tick)
        } else {
            Step::new(Effect::Vanish).of(node).at(tick)
        });
    }

    /// Each way to go has a version with a warning, and one without.
    pub(super) fn departure(&mut self) {
        let way = self.version / 2;
        let is_told = self.version.is_multiple_of(2);
        self.seat(
            [3, 3, 2, 4, 3, 3, 3][way as usize],
            usize::from(way == 4 || way == 2),
        );
        let leaver = self.guest();
        let tick = self.model.tick + 20;
        let others: Vec<usize> = (0..self.model.players)
            .filter(|&node| node != leaver)
            .collect();
        if others.is_empty() {
            return self.keys(false);
        }
        let other = self.model.rng.pick(&others);
        self.go(leaver, tick, is_told);
        match way {
            // It is caught up, and was predicted rightly.
            0 | 2 => {
                self.set_latency(0);
                for node in 0..self.model.players {
                    if node == leaver || is_told {
                        self.model.hold(node, 0, tick + 10, None);
                    }
                }
            }
            // Its last packets reach only some.
            1 | 4 => {
                let lost = self.model.rng.range(2..=6);
                let deaf = if self.model.profile.server {
                    self.host()
                } else {
                    other
                };
                self.drop(Some(leaver), Some(deaf), tick + 1 - lost, lost);
                if way == 4 {
                    self.linger();
                }
            }
            // Another goes while that is being settled.
            3 => {
                self.spread_out();
                let second = self.model.rng.pick(&others[others.len().min(2) - 1..]);
                let after = self.model.rng.small(40) - 1;
                let is_told = self.model.rng.one_in(2);
                self.drop(Some(leaver), Some(0), tick - 2, 3);
                if second > 0 {
                    self.go(second, tick + after, is_told);
                }
            }
            // The peer that missed its last packets tells the rest so, and later goes too. What that
            // peer confirms is not compared, so a crash at the news is not hidden behind a desync.
            6 if others.len() > 1 => {
                let deaf = others[1];
                let lost = self.model.rng.range(2..=6);
                self.drop(Some(leaver), Some(deaf), tick + 1 - lost, lost);
                self.go(deaf, tick + self.past_timeout(), true);
            }
            // The news of it is lost, and its last packets come after it.
            _ => {
                let last = Span::default().on(Some(leaver), None).during(tick - 4, 4);
                self.push(last.on(Some(leaver), Some(other)).delayed(200));
                self.push(last.duplicated(1000));
                let ticks = if is_told { 40 } else { self.past_timeout() };
                self.model
                    .impairment(Span::lasting(tick, ticks), Conditions::lossy(0.3));
                self.model.press_keys(tick + 20);
            }
        }
    }

    /// One of four players goes, and each version with a warning has one without.
    pub(super) fn crowded_departure(&mut self) {
        let way = self.version / 2;
        let is_told = self.version.is_multiple_of(2);
        self.seat(4, 0);
        let last = self.model.players - 1;
        let tick = self.model.tick + 30;
        if last < 2 {
            return self.keys(false);
        }
        self.go(last, tick, is_told);
        match way {
            // Another goes in the same tick, or once the first has been dealt with.
            0 => self.go(last - 1, tick, is_told),
            1 => {
                let settled = if is_told {
                    50
                } else {
                    self.past_timeout() + 20
                };
                self.go(last - 1, tick + settled, false);
            }
            // Only one node has its last packets, and is far from the rest.
            2 => {
                let lost = self.model.rng.range(2..=5);
                let witness = self.model.rng.index(last);
                for node in (0..last).filter(|&node| node != witness) {
                    self.drop(Some(last), Some(node), tick + 1 - lost, lost);
                }
                if is_told {
                    self.push(Step::new(Effect::Latency { delay: Ms(60) }).on(Some(witness), None));
                }
            }
            // It goes in the middle of an outage that its own packets get through.
            3 => {
                self.drop(Some(1), None, tick - 22, 16);
                self.drop(Some(0), None, tick - 8, 16);
                for node in 1..=last {
                    self.drop(None, Some(node), tick - 8, 16);
                }
            }
            _ => {
                self.model.tick = tick - 20;
                self.model.play(Move::Storm);
                self.model.press_keys(self.model.last_tick());
            }
        }
    }

    /// Makes the last players late, and returns them. Player 0 need not start a match alone.
    fn make_late(&mut self, count: usize, tick: u32) -> std::ops::Range<usize> {
        let late = self.model.players.saturating_sub(count).max(1)..self.model.players;
        self.config.clean_start = late.start > 1;
        for node in late.clone() {
            self.push(Step::new(Effect::Join).of(node).at(tick));
        }
        late
    }

    pub(super) fn late_join(&mut self) {
        self.seat(
            self.by_version(&[3, 3, 3, 4, 4]),
            usize::from(self.version == 3),
        );
        let tick = if self.version == 1 {
            self.past_timeout().max(self.ticks(6000).min(600))
        } else {
            self.model.tick
        };
        let Some(node) = self.make_late(1, tick).next() else {
            return;
        };
        match self.version {
            0 => {}
            // Its handshake is slow, and the match is older than its timeouts.
            1 => self.drop(Some(node), None, tick, 30),
            2 => {
                let first = self.model.rng.range(0..=3);
                let ticks = self.model.rng.range(1..=12);
                self.drop(None, Some(node), tick + first, ticks);
            }
            3 => {
                let network = Conditions {
                    duplicate: 0.2,
                    reorder: 0.1,
                    ..Conditions::lossy(0.3)
                };
                self.model.impairment(Span::lasting(tick, 60), network);
            }
            // It comes after another has gone.
            _ if self.model.profile.leaves && node > 2 => {
                let is_told = self.model.rng.one_in(2);
                self.go(1, tick - 4, is_told);
            }
            _ => self.spread_out(),
        }
        if self.version != 1 {
            self.model.press_keys(tick + 40);
        }
    }

    /// Two players join together, and one of them may go while it is still connecting.
    pub(super) fn join_queue(&mut self) {
        self.seat(4, 0);
        self.set_latency(self.by_version(&[0, 0, 0, 50, 20, 0, 0, 50, 0, 20]));
        let tick = self.model.tick;
        let late = self.make_late(2, tick);
        // A server has no need of a second player in order to start.
        self.config.clean_start |= self.model.profile.server && late.len() == 2;
        if self.model.profile.leaves && self.config.clean_start && self.version < 8 {
            let node = if self.version == 5 {
                late.end - 1
            } else {
                late.start
            };
            let after = self.by_version(&[2, 3, 5, 9, 14, 1, 1, 4]);
            self.go(
                node,
                tick + after,
                self.by_version(&[true, false, true, true, false, true, false, false]),
            );
        } else if self.version < 8 {
            self.model.play(Move::Blackout);
        }
    }

    pub(super) fn host_goes(&mut self) {
        self.seat(
            self.by_version(&[2, 3, 2, 3]),
            self.by_version(&[1, 2, 0, 0]),
        );
        let node = self.host();
        let tick = self.model.tick;
        self.push(Step::new(Effect::Vanish).of(node).at(tick));
        if self.version == 3 && self.model.profile.joins && self.model.players > 2 {
            self.make_late(1, tick - 1);
        } else if self.version > 0 {
            self.model.press_keys(tick + 20);
        }
    }

    /// A spectator's own links fail, or it goes, and the players must not suffer.
    pub(super) fn watching(&mut self) {
        self.seat(
            self.by_version(&[2, 2, 2, 2, 3]),
            self.by_version(&[1, 1, 2, 2, 2]),
        );
        let Some(node) = self.spectators().next() else {
            return self.keys(false);
        };
        let first = self.model.tick;
        let ticks = self.model.rng.range(20..=40);
        match self.version {
            0 => self.drop(Some(node), None, first, ticks),
            1 => self.drop(
                None,
                Some(node),
                first,
                self.ticks(self.model.longest_outage_ms(2500)),
            ),
            2 | 3 if self.model.profile.leaves => self.go(node, first, self.version == 2),
            _ => {
                self.model.play(Move::Storm);
                self.model.press_keys(self.model.last_tick());
            }
        }
        if self.version < 4 {
            self.linger();
        }
    }
}
