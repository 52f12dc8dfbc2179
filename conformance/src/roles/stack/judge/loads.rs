//! Whether the nodes calm down after a fault: how much each link carries, well after recovery.

use std::ops::Range;

use tickspec_spec::rules::*;

use crate::contract::{Judged, Load, Tally, require};
use crate::net::{Ends, Ms, Network, NodeId, Roster};

/// The time after recovery in which a link's load is measured.
pub const SETTLED: Range<Ms> = Ms(5000)..Ms(10_000);
/// How many times the load of a calm match a link may carry.
const MAX_TIMES_CALM: u64 = 10;
/// A storm may still be growing, so less than that is reason to wait and see.
const SUSPECT_TIMES_CALM: u64 = 3;

pub struct SettledLoads {
    /// By sender, and then by receiver.
    loads: Vec<Vec<Load>>,
    pub recovered_at: Option<Ms>,
    /// What all links have carried together since `counted_from`, which is as recovery ends.
    early: Load,
    counted_from: Ms,
    /// How much that is in a second of this match, and of its twin.
    pub early_rate: Option<Load>,
    pub calm_rate: Option<Load>,
}

impl SettledLoads {
    pub fn new(roster: Roster) -> Self {
        Self {
            loads: roster.for_each(roster.for_each(Load::default())),
            recovered_at: None,
            early: Load::default(),
            counted_from: Ms::ZERO,
            early_rate: None,
            calm_rate: None,
        }
    }

    pub fn begin_count(&mut self, now: Ms) {
        self.early = Load::default();
        self.counted_from = now;
    }

    pub fn begin_settling(&mut self, now: Ms) {
        self.recovered_at = Some(now);
        // A match recovers anew when somebody drops out.
        self.loads
            .iter_mut()
            .for_each(|loads| loads.fill(Load::default()));
        let time = now - self.counted_from;
        self.early_rate = (time >= Ms::SECOND).then(|| Load {
            packets: self.early.packets * Ms::SECOND.0 / time.0,
            bytes: self.early.bytes * Ms::SECOND.0 / time.0,
        });
    }

    /// How long the match is to linger. One that is far busier than its twin goes on until it is known
    /// whether that lasts.
    pub fn linger(&self, network: &Network) -> Ms {
        let asked = network.schedule().outline.linger.unwrap_or_default().time;
        let is_busy = self
            .early_rate
            .zip(self.calm_rate)
            .is_some_and(|(rate, calm)| {
                rate.packets > SUSPECT_TIMES_CALM * calm.packets
                    || rate.bytes > SUSPECT_TIMES_CALM * calm.bytes
            });
        if is_busy {
            asked.max(SETTLED.end)
        } else {
            asked
        }
    }

    /// `sent` is what a node has sent each other in one step.
    pub fn add(&mut self, from: NodeId, sent: &[Load], now: Ms) {
        for load in sent {
            self.early.packets += load.packets;
            self.early.bytes += load.bytes;
        }
        if self
            .recovered_at
            .is_some_and(|at| SETTLED.contains(&(now - at)))
        {
            for (sum, load) in self.loads[from].iter_mut().zip(sent) {
                sum.packets += load.packets;
                sum.bytes += load.bytes;
            }
        }
    }

    /// Of each link that is left, if the match was meant to last that long, and did.
    pub fn measured(&self, now: Ms, network: &Network) -> Vec<(Ends, Load)> {
        let meant = self.linger(network);
        let lasted = self.recovered_at.map_or(Ms::ZERO, |at| now - at);
        let mut loads = Vec::new();
        if lasted.min(meant) >= SETTLED.end {
            for from in network.attendance.present() {
                for to in network.attendance.present() {
                    loads.push((Ends::new(from, to), self.loads[from][to]));
                }
            }
        }
        loads
    }
}

/// `calm` is of the same match with no faults.
pub fn judge(
    roster: Roster,
    loads: &[(Ends, Load)],
    calm: &[(Ends, Load)],
    tally: &mut Tally,
) -> Judged {
    let packets: fn(&Load) -> u64 = |load| load.packets;
    for (unit, size) in [("packets", packets), ("bytes", |load| load.bytes)] {
        let Some((ends, load)) = loads.iter().max_by_key(|(_, load)| size(load)) else {
            continue;
        };
        let Some(calm @ 1..) = calm.iter().map(|(_, load)| size(load)).max() else {
            continue;
        };
        require!(
            tally,
            STACK_LINK_TRAFFIC,
            size(load) <= MAX_TIMES_CALM * calm,
            "at most ten times the {calm} {unit} that the busiest link of a calm match carries in 5 s",
            format!(
                "from 5 to 10 s after recovery, {} sends {} {} {unit}",
                roster.name(ends.from),
                roster.name(ends.to),
                size(load)
            )
        );
    }
    Ok(())
}
