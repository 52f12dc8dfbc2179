//! The ways in which a network harms packets. Every kind of match takes all of them, and all that is
//! known of one is here, but for how a file writes it.

use super::fate::Luck;
use super::{Conditions, Ends, Fate, MAX_LATENESS_MS, Ms, Queue, RecordedLink};
use crate::base::flow;

#[derive(Clone, Debug, PartialEq)]
pub enum Harm {
    Drop,
    Delay {
        by: Ms,
    },
    /// With no time, the copy comes with the packet.
    Duplicate {
        after: Option<Ms>,
    },
    Corrupt,
    /// Random faults.
    Weather {
        network: Conditions,
        seed: u64,
    },
    /// A recorded link.
    Trace {
        times: RecordedLink,
    },
}

/// A packet that meets a harm.
#[derive(Clone, Copy)]
pub struct Passage {
    pub ends: Ends,
    pub length: usize,
    pub now: Ms,
    /// Since the harm began.
    pub elapsed: Ms,
    /// A packet that would wait in a queue for longer than this is lost.
    pub longest_wait: Ms,
}

/// What a harm remembers of one link.
#[derive(Default)]
pub struct LinkMemory {
    luck: Option<Luck>,
    queue: Queue,
}

/// What a harm may do to a packet.
#[derive(Clone, Copy, Default)]
pub struct Dangers {
    pub loses: bool,
    pub delays: bool,
    pub repeats: bool,
    pub corrupts: bool,
}

impl Harm {
    pub fn fate(&self, passage: Passage, memory: &mut LinkMemory) -> Fate {
        let mut fate = Fate::default();
        match self {
            Self::Drop => fate.lost = true,
            Self::Delay { by } => fate.delay = *by,
            Self::Duplicate { after } => fate.copy_after = Some(after.unwrap_or_default()),
            Self::Corrupt => fate.corrupt = true,
            Self::Weather { network, seed } => {
                let luck = memory
                    .luck
                    .get_or_insert_with(|| Luck::new(*seed, passage.ends));
                fate = luck.fate(network, passage.now);
            }
            Self::Trace { times } => {
                fate = memory.queue.fate(times, passage.elapsed, passage.length);
                fate.lost |= fate.delay > passage.longest_wait;
            }
        }
        fate
    }

    /// The harms that give one packet this fate.
    pub fn spelling(fate: Fate) -> Vec<Self> {
        if fate.lost {
            return vec![Self::Drop];
        }
        let harms = [
            fate.is_late().then_some(Self::Delay { by: fate.delay }),
            fate.copy_after
                .map(|after| Self::Duplicate { after: Some(after) }),
            fate.corrupt.then_some(Self::Corrupt),
        ];
        harms.into_iter().flatten().collect()
    }

    /// For how long from now it loses every packet, if its step lasts that long.
    pub fn outage_left(&self, now: Ms) -> Ms {
        match self {
            Self::Drop => Ms::NEVER,
            Self::Weather { network, .. } if network.loss >= 1.0 => Ms::NEVER,
            Self::Weather { network, .. } => network.blackout_left(now).unwrap_or_default(),
            Self::Delay { .. } | Self::Duplicate { .. } | Self::Corrupt | Self::Trace { .. } => {
                Ms::ZERO
            }
        }
    }

    pub fn dangers(&self) -> Dangers {
        let mut dangers = Dangers::default();
        match self {
            Self::Drop => dangers.loses = true,
            Self::Delay { .. } | Self::Trace { .. } => dangers.delays = true,
            Self::Duplicate { .. } => dangers.repeats = true,
            Self::Corrupt => dangers.corrupts = true,
            Self::Weather { network, .. } => {
                dangers.loses = network.loses();
                dangers.delays = network.delays();
                dangers.repeats = network.duplicate > 0.0;
                dangers.corrupts = network.corrupt > 0.0;
            }
        }
        dangers
    }

    /// Weather may be perfect.
    pub fn is_harmless(&self) -> bool {
        matches!(self, Self::Weather { network, .. } if *network == Conditions::default())
    }

    pub fn validate(&self) -> Result<(), String> {
        match self {
            Self::Delay { by } => validate_lateness(*by),
            Self::Duplicate { after } => validate_lateness(after.unwrap_or_default()),
            Self::Weather { network, .. } => network.validate(),
            Self::Drop | Self::Corrupt | Self::Trace { .. } => Ok(()),
        }
    }

    /// For the shrinker. One plain fault often does what chance does in thousands.
    pub fn simpler(&self) -> Vec<Self> {
        match self {
            Self::Weather { network, .. } => {
                let longest = MAX_LATENESS_MS.min(network.delay_ms + network.jitter_ms);
                let plain = [
                    network.loses().then_some(Self::Drop),
                    (network.duplicate > 0.0).then_some(Self::Duplicate { after: None }),
                    network
                        .delays()
                        .then_some(Self::Delay { by: longest.into() }),
                ];
                plain.into_iter().flatten().collect()
            }
            Self::Trace { .. } => vec![Self::Drop],
            Self::Drop | Self::Delay { .. } | Self::Duplicate { .. } | Self::Corrupt => Vec::new(),
        }
    }

    /// `packets` is such as "player 1's packets at tick 3".
    pub fn tell(&self, packets: &str) -> String {
        match self {
            Self::Drop => format!("drop {packets}"),
            Self::Delay { by } => format!("delay {packets} by {by} ms"),
            Self::Duplicate { after } => {
                format!("repeat {packets} after {} ms", after.unwrap_or_default())
            }
            Self::Corrupt => format!("corrupt {packets}"),
            Self::Weather { network, .. } => format!("put {packets} through {}", flow(network)),
            Self::Trace { .. } => format!("put {packets} through a recorded link"),
        }
    }
}

pub fn validate_lateness(lateness: Ms) -> Result<(), String> {
    if lateness > MAX_LATENESS_MS.into() {
        return Err(format!("`ms` is at most {MAX_LATENESS_MS}"));
    }
    Ok(())
}
