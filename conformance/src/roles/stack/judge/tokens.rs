//! The input tokens of a match.
//!
//! A token says who was offered it and in which *epoch*: before the network healed, after that,
//! or in some round after recovery. A stack with few input bits has few tokens, so they are used
//! again within an epoch, and with very few, across epochs and players. That makes the judge
//! blunter, never unfair.

use foldhash::HashMap;

use crate::base::Random;
use crate::contract::Play;
use crate::net::{Ms, NodeId};

/// How many epochs in a row have tokens of their own.
const EPOCHS: u32 = 3;

#[derive(Clone, Copy)]
pub struct Offer {
    /// The latest epoch in which it was offered, and when.
    pub epoch: u32,
    pub at: Ms,
    /// When it was first offered.
    pub first_at: Ms,
    /// How many tokens its player had had by then, until some frame shows it.
    pending: Option<u64>,
}

/// One player's tokens.
#[derive(Clone, Default)]
struct Hand {
    on_offer: Option<u32>,
    /// How often it has taken that one.
    takes: u32,
    /// How many it has had, how many of those it never took, and all of them.
    count: u64,
    withdrawn: u64,
    offered: HashMap<u32, Offer>,
    /// How many of them frames have shown, and how many it had had at the last of those.
    shown: u64,
    count_at_last_shown: u64,
}

pub struct Tokens {
    mask: u32,
    /// An odd factor, which spreads serial numbers over all the bits.
    scramble: u32,
    hands: Vec<Hand>,
    pub epoch: u32,
}

impl Tokens {
    pub fn new(players: usize, bits: u32, seed: u64) -> Self {
        Self {
            mask: u32::MAX >> (u32::BITS - bits.min(u32::BITS)),
            scramble: Random::new(seed).u32() | 1,
            hands: vec![Hand::default(); players],
            epoch: 0,
        }
    }

    /// Each player has a *lane* of serial numbers in each epoch.
    fn lanes(&self) -> u64 {
        self.hands.len() as u64 * u64::from(EPOCHS)
    }

    fn next_token(&self, player: NodeId) -> u32 {
        let available = u64::from(self.mask);
        let lane = u64::from(self.epoch % EPOCHS) * self.hands.len() as u64 + player.0 as u64;
        let place_in_lane = self.hands[player].count % (available / self.lanes()).max(1);
        let serial = (lane + self.lanes() * place_in_lane) % available;
        // Multiplying by an odd number maps the non-zero values of any width onto themselves.
        (serial as u32 + 1).wrapping_mul(self.scramble) & self.mask
    }

    /// The token on offer to a player. One that is idle gets 0, once it has taken its last.
    pub fn offer(&mut self, player: NodeId, now: Ms, is_idle: bool) -> u32 {
        if let Some(token) = self.hands[player].on_offer {
            return token;
        } else if is_idle {
            return 0;
        }
        let token = self.next_token(player);
        let hand = &mut self.hands[player];
        hand.takes = 0;
        hand.count += 1;
        let offer = Offer {
            epoch: self.epoch,
            at: now,
            first_at: hand
                .offered
                .get(&token)
                .map_or(now, |earlier| earlier.first_at),
            pending: Some(hand.count - hand.withdrawn),
        };
        hand.offered.insert(token, offer);
        *hand.on_offer.insert(token)
    }

    pub fn on_offer(&self, player: NodeId) -> Option<u32> {
        self.hands[player].on_offer
    }

    /// Takes back the token on offer, so that the next offer is of another. A frame may still have it.
    pub fn withdraw(&mut self, player: NodeId) {
        let hand = &mut self.hands[player];
        if let Some(offer) = hand
            .on_offer
            .take()
            .and_then(|token| hand.offered.get_mut(&token))
            && hand.takes == 0
        {
            offer.pending = None;
            hand.withdrawn += 1;
        }
    }

    /// Whether two players, or two epochs, have a token in common.
    pub fn are_shared(&self) -> bool {
        u64::from(self.mask) < self.lanes()
    }

    /// Notes that a frame shows a token for this player, and returns its offer, if it had one.
    pub fn shown(&mut self, player: NodeId, token: i64) -> Option<Offer> {
        let hand = &mut self.hands[player];
        let offer = hand.offered.get_mut(&u32::try_from(token).ok()?)?;
        if let Some(count) = offer.pending.take() {
            hand.shown += 1;
            hand.count_at_last_shown = hand.count_at_last_shown.max(count);
        }
        Some(*offer)
    }

    /// How many tokens frames have shown, and of how many. Those taken later may still be on their
    /// way.
    pub fn delivered(&self) -> Play {
        Play {
            delivered: self.hands.iter().map(|hand| hand.shown).sum(),
            taken: self.hands.iter().map(|hand| hand.count_at_last_shown).sum(),
            ..Play::default()
        }
    }

    /// Notes that a player took its token, which it holds for `takes` takes in all.
    pub fn taken(&mut self, player: NodeId, takes: u32) {
        let hand = &mut self.hands[player];
        hand.takes += 1;
        if hand.takes >= takes {
            hand.on_offer = None;
        }
    }

    /// Whether a player has never taken a token.
    pub fn never_took(&self, player: NodeId) -> bool {
        let hand = &self.hands[player];
        hand.count - hand.withdrawn <= 1 && hand.takes == 0
    }

    pub fn offered_to(&self, player: NodeId, token: i64) -> Option<Offer> {
        self.hands[player]
            .offered
            .get(&u32::try_from(token).ok()?)
            .copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_fit_and_are_told_apart_whenever_there_are_enough() {
        for (bits, players) in
            (1..=33).flat_map(|bits| [1, 2, 5, 16].map(|players| (bits, players)))
        {
            let mut tokens = Tokens::new(players, bits, bits.into());
            let mut owners = HashMap::default();
            for (epoch, player, _) in (0..EPOCHS).flat_map(|epoch| {
                (0..players).flat_map(move |player| (0..40).map(move |turn| (epoch, player, turn)))
            }) {
                tokens.epoch = epoch;
                let token = tokens.offer(NodeId(player), Ms::ZERO, false);
                tokens.taken(NodeId(player), 1);
                assert!(token != 0 && u64::from(token) < 1 << bits);
                assert!(
                    *owners.entry(token).or_insert((epoch, player)) == (epoch, player)
                        || 1 << bits <= 3 * players as u64
                );
            }
        }
    }
}
