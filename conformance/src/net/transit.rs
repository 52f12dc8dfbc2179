//! Packets on their way.

use std::collections::BTreeMap;

use super::{Fate, Ms};
use crate::base::Random;

/// What holding a packet costs beyond its bytes.
const OVERHEAD_BYTES: usize = 128;

/// Each packet has a label `T`, such as its ends.
pub struct Transit<T> {
    /// By time of arrival, then in order of sending.
    packets: BTreeMap<(Ms, u64), (T, Vec<u8>)>,
    sent: u64,
    /// About how much memory they take.
    pub bytes: usize,
}

impl<T: Clone> Transit<T> {
    pub fn new() -> Self {
        Self {
            packets: BTreeMap::new(),
            sent: 0,
            bytes: 0,
        }
    }

    pub fn send(&mut self, now: Ms, fate: Fate, label: T, mut packet: Vec<u8>) {
        if fate.lost {
            return;
        }
        let arrival = now + fate.delay;
        let copy = fate
            .copy_after
            .map(|after| (after, label.clone(), packet.clone()));
        if fate.corrupt && !packet.is_empty() {
            // A saved `corrupt` step must flip the same bit again.
            let bit = Random::new(now.0).index(8 * packet.len());
            packet[bit / 8] ^= 1 << (bit % 8);
        }
        self.hold(arrival, label, packet);
        if let Some((after, label, packet)) = copy {
            self.hold(arrival + after, label, packet);
        }
    }

    fn hold(&mut self, arrival: Ms, label: T, packet: Vec<u8>) {
        self.bytes += packet.len() + OVERHEAD_BYTES;
        self.packets.insert((arrival, self.sent), (label, packet));
        self.sent += 1;
    }

    /// The next packet that has arrived.
    pub fn receive(&mut self, now: Ms) -> Option<(T, Vec<u8>)> {
        if self.next_arrival()? > now {
            return None;
        }
        let (_, (label, packet)) = self.packets.pop_first()?;
        self.bytes -= packet.len() + OVERHEAD_BYTES;
        Some((label, packet))
    }

    pub fn next_arrival(&self) -> Option<Ms> {
        self.packets.keys().next().map(|&(arrival, _)| arrival)
    }

    pub fn last_arrival(&self) -> Option<Ms> {
        self.packets.keys().next_back().map(|&(arrival, _)| arrival)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packets_arrive_by_time_and_then_in_order() {
        let mut transit = Transit::new();
        let twice = Fate {
            copy_after: Some(Ms(5)),
            ..Fate::late(Ms(10))
        };
        transit.send(Ms(0), twice, 'a', vec![1]);
        transit.send(Ms(5), Fate::late(Ms(5)), 'b', vec![]);
        transit.send(Ms(6), Fate::default(), 'c', vec![]);
        transit.send(Ms(7), Fate::LOST, 'd', vec![]);
        let mut by = |now| {
            std::iter::from_fn(|| transit.receive(Ms(now)))
                .map(|(label, _)| label)
                .collect::<String>()
        };
        assert_eq!(by(9), "c");
        assert_eq!(by(14), "ab");
        assert_eq!(by(99), "a");
        assert_eq!(transit.bytes, 0);
    }
}
