//! Fuzzes a match: gives its nodes damaged copies of its own packets.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::{Hex, Random};
use crate::net::{Effect, Ends, Incoming, Network, NodeId, Span, Step, Target, Ticks};
use crate::wire::{Format, Side, mangle, mutate};

/// The longest that is made, unless the netcode declares its own: what fits Ethernet, and a little.
const LONGEST: usize = 1500;
/// How many shapes of packet are remembered for each node.
const MAX_SHAPES: usize = 64;

/// What tells one kind of packet from another, for all that the runner knows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Shape {
    from: usize,
    length: usize,
    first_byte: Option<u8>,
}

/// A saved `damage` step holds only the seed, so what is drawn here, and in which order, is part of
/// the file format.
pub struct Damage {
    format: Option<Arc<Format>>,
    longest: usize,
    /// By node, the last packet of each shape that it has been given.
    seen: BTreeMap<NodeId, BTreeMap<Shape, Vec<u8>>>,
    /// The newest datagram that `damage` made, and who got it.
    pub last: Option<(NodeId, Vec<u8>)>,
}

/// A node that is about to get its step.
#[derive(Clone, Copy)]
struct Victim<'a> {
    node: NodeId,
    is_server: bool,
    arrivals: &'a [Incoming],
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
        node: NodeId,
        arrivals: &[Incoming],
        network: &mut Network,
    ) -> Vec<Incoming> {
        self.remember(node, arrivals);
        let roster = network.roster();
        let tick = network.schedule().tick.unwrap_or_default();
        let victim = Victim {
            node,
            is_server: roster.is_server(node),
            arrivals,
        };
        let mut made = Vec::new();
        for (_, step) in network.schedule().active() {
            match (&step.effect, step.target) {
                (
                    Effect::Inject { packet },
                    Target::Links {
                        from: Some(from),
                        to,
                        ..
                    },
                ) if to == Some(node) && roster.has(from) => {
                    made.push(Incoming::new(from.0, packet.0.clone()));
                }
                _ => made.extend(self.make_all(step, victim, tick)),
            }
        }
        network.links.traffic.damaged += made.len() as u64;
        if let Some(recorder) = &mut network.recorder {
            for Incoming { from, packet, .. } in &made {
                let span = Span::lasting(tick.0, 1).on(Some(*from), Some(node.0));
                let packet = Hex(packet.clone());
                recorder.add(span.with(Effect::Inject { packet }));
            }
        }
        made
    }

    fn remember(&mut self, node: NodeId, arrivals: &[Incoming]) {
        let seen = self.seen.entry(node).or_default();
        for Incoming { from, packet, .. } in arrivals {
            let shape = Shape {
                from: *from,
                length: packet.len(),
                first_byte: packet.first().copied(),
            };
            if seen.len() < MAX_SHAPES || seen.contains_key(&shape) {
                seen.insert(shape, packet.clone());
            }
        }
    }

    /// Those of one step, if it is a `damage`.
    fn make_all(&mut self, step: &Step, victim: Victim<'_>, tick: Ticks) -> Vec<Incoming> {
        let node = victim.node;
        let mut made = Vec::new();
        if let Effect::Damage { count, keep, seed } = step.effect
            && let Target::Links { to, nth: only, .. } = step.target
            && to.is_none_or(|to| to == node)
        {
            for nth in (0..count).filter(|&nth| only.is_none_or(|only| only == nth)) {
                // Each has its own stream, so that it stays the same when the step shrinks.
                let mut rng = Random::for_case(seed, &format!("{node} {tick} {nth}"));
                if let Some(one) = self.make(victim, keep, &mut rng)
                    && step.target.covers(Ends::new(NodeId(one.from), node), nth)
                {
                    self.last = Some((node, one.packet.clone()));
                    made.push(one);
                }
            }
        }
        made
    }

    /// Any packet that a node has been given, with its sender.
    fn any_seen(&self, node: NodeId, rng: &mut Random) -> Option<(usize, &Vec<u8>)> {
        let seen = self.seen.get(&node)?;
        let (shape, packet) = seen.iter().nth(rng.index(seen.len().max(1)))?;
        Some((shape.from, packet))
    }

    fn make(&self, victim: Victim<'_>, keep: usize, rng: &mut Random) -> Option<Incoming> {
        let Victim { node, arrivals, .. } = victim;
        // A new packet has numbers that are still good. An old one may be of a rarer kind.
        let (mut from, mut packet) = match arrivals.get(rng.index(arrivals.len().max(1))) {
            Some(new) if !rng.one_in(3) => (new.from, &new.packet),
            _ => self.any_seen(node, rng)?,
        };
        let stranger = *self.seen.keys().nth(rng.index(self.seen.len()))?;
        let other = self
            .any_seen(stranger, rng)
            .map_or(packet, |(_, other)| other);
        match rng.range(0..=15) {
            0 | 1 => packet = other,
            // Only a node that it has heard from, since its host may know of no other.
            2 => (from, _) = self.any_seen(node, rng)?,
            _ => {}
        }
        let mut packet = match &self.format {
            Some(format) if !rng.one_in(3) => {
                // A player may have peers too.
                let side = if victim.is_server || rng.one_in(4) {
                    Side::Client
                } else {
                    Side::Server
                };
                if rng.one_in(4) {
                    mutate(packet, other, format.schema(side), rng)
                } else {
                    format.invent(side, rng.u32() as usize, rng)
                }
            }
            _ if rng.one_in(32) => packet.clone(),
            _ => mangle(packet, other, keep, rng),
        };
        packet.truncate(self.longest);
        (from != node.0).then(|| Incoming::new(from, packet))
    }
}
