//! How much the nodes send.

use std::collections::VecDeque;
use std::ops::Range;

use tickspec_spec::rules::*;

use crate::contract::{Judged, MAX_BURST, SizeRules, StackProfile, Tally, fail, require};
use crate::net::{Links, Load, Packet, Roster, node_name};

/// The time after recovery in which a link's load is measured.
pub const SETTLED_MS: Range<u64> = 5000..10_000;
/// How many times the load of a calm match a link may carry.
const MAX_TIMES_CALM: u64 = 10;

const SIZE_RULES: SizeRules = SizeRules {
    datagram: STACK_LINK_DATAGRAM,
    mtu: STACK_LINK_MTU,
};

#[derive(Clone, Default)]
struct Meter {
    in_step: Load,
    settled: Load,
    /// The bytes of each step of the last second, with its time, and their sum.
    last_second: VecDeque<(u64, u64)>,
    bytes_in_last_second: u64,
}

pub struct Meters {
    roster: Roster,
    /// For each sender, and then each receiver.
    meters: Vec<Vec<Meter>>,
    pub recovered_at: Option<u64>,
}

impl Meters {
    pub fn new(roster: Roster) -> Self {
        let meters = vec![vec![Meter::default(); roster.bound()]; roster.bound()];
        Self {
            roster,
            meters,
            recovered_at: None,
        }
    }

    /// Judges what a node sends in one step.
    pub fn judge(
        &mut self,
        from: usize,
        packets: &[Packet],
        now: u64,
        profile: &StackProfile,
        tally: &mut Tally,
    ) -> Judged {
        let name = |node| node_name(node, self.roster.players);
        for Packet {
            to,
            packet,
            reliable,
            ..
        } in packets
        {
            if !reliable {
                SIZE_RULES.judge(packet.len(), profile.max_datagram, || name(from), tally)?;
            }
            if self.roster.has(*to) && *to != from {
                let load = &mut self.meters[from][*to].in_step;
                (load.packets, load.bytes) = (load.packets + 1, load.bytes + packet.len() as u64);
            }
        }
        let is_settled = self
            .recovered_at
            .is_some_and(|at| SETTLED_MS.contains(&(now - at)));
        for (to, meter) in self.meters[from].iter_mut().enumerate() {
            let Load { packets, bytes, .. } = std::mem::take(&mut meter.in_step);
            if packets > MAX_BURST as u64 {
                fail!(
                    STACK_LINK_TRAFFIC,
                    "at most 5,000 packets on a link in one tick",
                    format!(
                        "{} sends {} {packets} packets at once",
                        name(from),
                        name(to)
                    )
                );
            }
            if is_settled {
                meter.settled.packets += packets;
                meter.settled.bytes += bytes;
            }
            if let (Some(budget), 1..) = (profile.max_bytes_per_second, bytes) {
                let bytes = meter.add_to_last_second(now, bytes);
                require!(
                    tally,
                    STACK_BUDGET_BYTES,
                    bytes <= budget,
                    "at most {budget} bytes on a link in any second",
                    format!(
                        "{} sends {} {bytes} bytes within a second",
                        name(from),
                        name(to)
                    )
                );
            }
        }
        Ok(())
    }

    /// The settled load of each link that is left, if the match was meant to last that long, and did.
    pub fn loads(&self, now: u64, links: &Links) -> Vec<Load> {
        let (_, linger_ms) = links.schedule.outline.linger.unwrap_or_default();
        let lasted = self.recovered_at.map_or(0, |at| now - at);
        let mut loads = Vec::new();
        if lasted.min(linger_ms.into()) >= SETTLED_MS.end {
            for from in links.attendance.present() {
                for to in links.attendance.present() {
                    loads.push(Load {
                        from,
                        to,
                        ..self.meters[from][to].settled
                    });
                }
            }
        }
        loads
    }
}

impl Meter {
    fn add_to_last_second(&mut self, now: u64, bytes: u64) -> u64 {
        while let Some(&(at, old)) = self.last_second.front()
            && at + 1000 <= now
        {
            self.bytes_in_last_second -= old;
            self.last_second.pop_front();
        }
        self.last_second.push_back((now, bytes));
        self.bytes_in_last_second += bytes;
        self.bytes_in_last_second
    }
}

pub fn judge_loads(players: usize, loads: &[Load], calm: &[Load], tally: &mut Tally) -> Judged {
    let packets: fn(&Load) -> u64 = |load| load.packets;
    for (unit, size) in [("packets", packets), ("bytes", |load| load.bytes)] {
        let busiest = loads.iter().max_by_key(|load| size(load));
        let (Some(load), Some(calm @ 1..)) = (busiest, calm.iter().map(size).max()) else {
            continue;
        };
        require!(
            tally,
            STACK_LINK_TRAFFIC,
            size(load) <= MAX_TIMES_CALM * calm,
            "at most ten times the {calm} {unit} that the busiest link of a calm match carries in 5 s",
            format!(
                "from 5 to 10 s after recovery, {} sends {} {} {unit}",
                node_name(load.from, players),
                node_name(load.to, players),
                size(load)
            )
        );
    }
    Ok(())
}
