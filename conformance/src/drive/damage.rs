//! Fuzzes a match: gives its nodes damaged copies of its own packets.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::{Hex, Random};
use crate::net::{Incoming, Links, Step};
use crate::wire::{Format, Side, mangle, mutate};

/// The longest that is made, unless the stack declares its own: what fits Ethernet, and a little.
const LONGEST: usize = 1500;
/// How many shapes of packet are remembered for each node.
const MAX_SHAPES: usize = 64;

/// A packet's sender, length and first byte.
type Shape = (usize, usize, Option<u8>);

pub struct Damage {
    format: Option<Arc<Format>>,
    longest: usize,
    /// By node, the last packet of each shape that it has been given.
    seen: BTreeMap<usize, BTreeMap<Shape, Vec<u8>>>,
    /// The newest datagram that `damage` made, and who got it.
    pub last: Option<(usize, Vec<u8>)>,
}

impl Damage {
    pub fn new(format: Option<Arc<Format>>, max_datagram: Option<usize>) -> Self {
        Self {
            format,
            longest: max_datagram.unwrap_or(LONGEST),
            seen: BTreeMap::new(),
            last: None,
        }
    }

    /// The datagrams that a node gets in this tick before its `arrivals`.
    pub fn datagrams(
        &mut self,
        node: usize,
        arrivals: &[Incoming],
        links: &mut Links,
    ) -> Vec<Incoming> {
        let seen = self.seen.entry(node).or_default();
        for Incoming { from, packet } in arrivals {
            let shape = (*from, packet.len(), packet.first().copied());
            if seen.len() < MAX_SHAPES || seen.contains_key(&shape) {
                seen.insert(shape, packet.clone());
            }
        }
        let (tick, mut made) = (links.schedule.tick.unwrap_or(0), Vec::new());
        let is_server = links.attendance.roster.is_server(node);
        for (_, step) in links.schedule.active() {
            match *step {
                Step::Inject {
                    from,
                    to,
                    ref packet,
                    ..
                } if to == node && links.attendance.roster.has(from) => {
                    made.push(Incoming {
                        from,
                        packet: packet.0.clone(),
                    });
                }
                Step::Damage {
                    on,
                    count,
                    keep,
                    seed,
                } if on.to.is_none_or(|to| to == node) => {
                    for nth in (0..count).filter(|&nth| on.nth.is_none_or(|only| only == nth)) {
                        // Each has its own stream, so that it stays the same when the span shrinks.
                        let mut rng = Random::for_case(seed, &format!("{node} {tick} {nth}"));
                        let one = self.make(node, is_server, arrivals, keep, &mut rng);
                        if let Some(one) = one.filter(|one| on.covers(one.from, node, tick, nth)) {
                            self.last = Some((node, one.packet.clone()));
                            made.push(one);
                        }
                    }
                }
                _ => {}
            }
        }
        links.traffic.damaged += made.len() as u64;
        if let Some(recorder) = &mut links.recorder {
            let spelled = |one: &Incoming| Step::Inject {
                from: one.from,
                to: node,
                tick,
                packet: Hex(one.packet.clone()),
            };
            recorder.faults.extend(made.iter().map(spelled));
        }
        made
    }

    fn make(
        &self,
        node: usize,
        is_server: bool,
        arrivals: &[Incoming],
        keep: usize,
        rng: &mut Random,
    ) -> Option<Incoming> {
        let any_of = |node: usize, rng: &mut Random| {
            let seen = self.seen.get(&node)?;
            let (shape, packet) = seen.iter().nth(rng.index(seen.len().max(1)))?;
            Some((shape.0, packet))
        };
        // A new packet has numbers that are still good. An old one may be of a rarer kind.
        let (mut from, mut packet) = match arrivals.get(rng.index(arrivals.len().max(1))) {
            Some(new) if !rng.one_in(3) => (new.from, &new.packet),
            _ => any_of(node, rng)?,
        };
        let stranger = *self.seen.keys().nth(rng.index(self.seen.len()))?;
        let other = any_of(stranger, rng).map_or(packet, |(_, other)| other);
        match rng.range(0..=15) {
            0 | 1 => packet = other,
            // Only a node that it has heard from, since its host may know of no other.
            2 => from = any_of(node, rng)?.0,
            _ => {}
        }
        let mut packet = match &self.format {
            Some(format) if !rng.one_in(3) => {
                // A player may have peers too.
                let side = if is_server || rng.one_in(4) {
                    Side::Client
                } else {
                    Side::Server
                };
                match rng.one_in(4) {
                    true => mutate(packet, other, format.schema(side), rng),
                    false => format.invent(side, rng.u32() as usize, rng),
                }
            }
            _ if rng.one_in(32) => packet.clone(),
            _ => mangle(packet, other, keep, rng),
        };
        packet.truncate(self.longest);
        (from != node).then_some(Incoming { from, packet })
    }
}
