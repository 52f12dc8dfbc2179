//! Whether the nodes calm down after a fault: how much each link carries, well after recovery.

use std::ops::Range;

use tickspec_spec::rules::*;

use crate::contract::{Judged, Load, MatchRecord, RoleRecord, Tally, require};
use crate::net::{Ends, Ms, Network, NodeId, Roster};

/// The time after recovery in which a link's load is measured.
pub const SETTLED: Range<Ms> = Ms(5000)..Ms(10_000);
/// How many times the load of a calm match a link may carry.
const MAX_TIMES_CALM: u64 = 10;

pub struct SettledLoads {
    /// By sender, and then by receiver.
    loads: Vec<Vec<Load>>,
    pub recovered_at: Option<Ms>,
}

impl SettledLoads {
    pub fn new(roster: Roster) -> Self {
        Self {
            loads: roster.for_each(roster.for_each(Load::default())),
            recovered_at: None,
        }
    }

    /// `sent` is what a node has sent each other in one step.
    pub fn add(&mut self, from: NodeId, sent: &[Load], now: Ms) {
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
        let meant = network.schedule().outline.linger.unwrap_or_default().time;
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

pub fn of(record: &MatchRecord) -> &[(Ends, Load)] {
    match &record.own {
        Some(RoleRecord::Stack(record)) => &record.loads,
        _ => &[],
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
