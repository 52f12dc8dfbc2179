//! The input tokens of a match.
//!
//! A token says who was offered it and in which *epoch*: before the network healed, after that,
//! after recovery, or after lingering. A stack with few input bits has few tokens, so they are used
//! again within an epoch, and with very few, across epochs and players. That makes the judge
//! blunter, never unfair.

use foldhash::HashMap;

use crate::base::Random;

/// How many epochs in a row have tokens of their own.
const EPOCHS: u8 = 3;

#[derive(Clone, Copy)]
pub struct Offer {
    /// The latest epoch in which it was offered, and when.
    pub epoch: u8,
    pub at: u64,
    /// When it was first offered.
    pub first_at: u64,
    /// How many tokens its player had had by then, until some frame shows it.
    pending: Option<u64>,
}

pub struct Tokens {
    mask: u32,
    /// An odd factor, which spreads serial numbers over all the bits.
    scramble: u32,
    /// For each player: the token on offer, how often it has taken that, how many it has had, and
    /// all of them.
    current: Vec<Option<u32>>,
    takes: Vec<u32>,
    counts: Vec<u64>,
    offered: Vec<HashMap<u32, Offer>>,
    /// For each player: how many of its tokens frames have shown, and the count at the last of
    /// those.
    delivered: Vec<(u64, u64)>,
    pub epoch: u8,
}

impl Tokens {
    pub fn new(players: usize, bits: u32, seed: u64) -> Self {
        let scramble = Random::new(seed).u32() | 1;
        let mask = u32::MAX >> (32 - bits.min(32));
        Self {
            mask,
            scramble,
            current: vec![None; players],
            takes: vec![0; players],
            counts: vec![0; players],
            offered: vec![HashMap::default(); players],
            delivered: vec![(0, 0); players],
            epoch: 0,
        }
    }

    /// The token on offer to a player. One that is idle gets 0, once it has taken its last.
    pub fn offer(&mut self, player: usize, now: u64, is_idle: bool) -> u32 {
        if let Some(token) = self.current[player].or(is_idle.then_some(0)) {
            return token;
        }
        self.takes[player] = 0;
        let (players, available) = (self.current.len() as u64, u64::from(self.mask));
        let lanes = players * u64::from(EPOCHS);
        let lane = u64::from(self.epoch % EPOCHS) * players + player as u64;
        let serial =
            (lane + lanes * (self.counts[player] % (available / lanes).max(1))) % available;
        // Multiplying by an odd number maps the non-zero values of any width onto themselves.
        let token = (serial as u32 + 1).wrapping_mul(self.scramble) & self.mask;
        self.counts[player] += 1;
        let first_at = self.offered[player]
            .get(&token)
            .map_or(now, |earlier| earlier.first_at);
        let pending = Some(self.counts[player]);
        self.offered[player].insert(
            token,
            Offer {
                epoch: self.epoch,
                at: now,
                first_at,
                pending,
            },
        );
        *self.current[player].insert(token)
    }

    /// Whether two players, or two epochs, have a token in common.
    pub fn are_shared(&self) -> bool {
        u64::from(self.mask) < self.current.len() as u64 * u64::from(EPOCHS)
    }

    /// Notes that a frame shows a token for this player, and returns its offer, if it had one.
    pub fn shown(&mut self, player: usize, token: i64) -> Option<Offer> {
        let offer = self.offered[player].get_mut(&u32::try_from(token).ok()?)?;
        if let Some(count) = offer.pending.take() {
            let (delivered, taken) = &mut self.delivered[player];
            (*delivered, *taken) = (*delivered + 1, count.max(*taken));
        }
        Some(*offer)
    }

    /// How many tokens frames have shown, and of how many. Those taken later may still be on their
    /// way.
    pub fn delivered(&self) -> (u64, u64) {
        self.delivered
            .iter()
            .fold((0, 0), |sum, own| (sum.0 + own.0, sum.1 + own.1))
    }

    /// Notes that a player took its token, which it holds for `takes` takes in all.
    pub fn taken(&mut self, player: usize, takes: u32) {
        self.takes[player] += 1;
        if self.takes[player] >= takes {
            self.current[player] = None;
        }
    }

    /// Whether a player has never taken a token.
    pub fn never_took(&self, player: usize) -> bool {
        self.counts[player] <= 1 && self.takes[player] == 0
    }

    pub fn offered_to(&self, player: usize, token: i64) -> Option<Offer> {
        self.offered[player]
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
                let token = tokens.offer(player, 0, false);
                tokens.taken(player, 1);
                assert!(token != 0 && u64::from(token) < 1 << bits);
                assert!(
                    *owners.entry(token).or_insert((epoch, player)) == (epoch, player)
                        || 1 << bits <= 3 * players as u64
                );
            }
        }
    }
}
