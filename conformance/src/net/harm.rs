//! The ways in which a network harms packets. Every kind of match takes all of them, and all that is
//! known of one is here, but for how a file writes it.

use super::aim::Lookout;
use super::fate::Luck;
use super::{Aim, Blow, Conditions, Ends, Fate, MAX_LATENESS_MS, Ms, Quarry, Queue, RecordedLink};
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
    Aimed(Aim),
}

/// A packet that meets a harm.
#[derive(Clone, Copy)]
pub struct Passage<'a> {
    pub ends: Ends,
    pub bytes: &'a [u8],
    pub now: Ms,
    /// Since the harm began.
    pub elapsed: Ms,
    /// A packet that would wait in a queue for longer than this is lost.
    pub longest_wait: Ms,
    /// Whether the same harm, on the link that goes the other way, has cut this one.
    pub is_cut: bool,
}

/// What a harm remembers of one link.
#[derive(Default)]
pub struct LinkMemory {
    luck: Option<Luck>,
    queue: Queue,
    lookout: Option<Box<Lookout>>,
}

impl LinkMemory {
    pub fn cuts_back(&self, now: Ms) -> bool {
        self.lookout
            .as_ref()
            .is_some_and(|lookout| now < lookout.cuts_back_until)
    }
}

/// What a harm may do to a packet. The situations that `--coverage` counts follow from this.
#[derive(Clone, Copy, Default)]
pub struct Dangers {
    pub loses: bool,
    pub delays: bool,
    pub repeats: bool,
    pub corrupts: bool,
}

impl Harm {
    pub fn fate(&self, passage: Passage<'_>, memory: &mut LinkMemory) -> Fate {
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
                fate = memory
                    .queue
                    .fate(times, passage.elapsed, passage.bytes.len());
                fate.lost |= fate.delay > passage.longest_wait;
            }
            Self::Aimed(aim) => {
                let lookout = memory
                    .lookout
                    .get_or_insert_with(|| Lookout::new(aim, passage.ends).into());
                fate = lookout.fate(aim, passage.bytes, passage.now);
                fate.lost |= passage.is_cut;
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
            Self::Delay { .. }
            | Self::Duplicate { .. }
            | Self::Corrupt
            | Self::Trace { .. }
            | Self::Aimed(_) => Ms::ZERO,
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
            Self::Aimed(aim) => {
                dangers.loses = aim.deals_any(&[Blow::Drop, Blow::Block, Blow::CutBack]);
                dangers.delays = aim.deals_any(&[Blow::ShortDelay, Blow::LongDelay]);
                dangers.repeats = aim.deals_any(&[Blow::Copy, Blow::LateCopy]);
            }
        }
        dangers
    }

    /// For how long after its end a packet that it has hit may still be on its way.
    pub fn lateness(&self) -> Ms {
        match self {
            Self::Drop | Self::Corrupt => Ms::ZERO,
            Self::Delay { by } => *by,
            Self::Duplicate { after } => after.unwrap_or_default(),
            Self::Weather { network, .. } => (network.delay_ms + network.jitter_ms).into(),
            Self::Trace { .. } | Self::Aimed(_) => MAX_LATENESS_MS.into(),
        }
    }

    /// Weather may be perfect.
    pub fn is_harmless(&self) -> bool {
        matches!(self, Self::Weather { network, .. } if *network == Conditions::default())
    }

    /// Whether it hits so few packets that most of its time is no trouble.
    pub fn is_sparse(&self) -> bool {
        matches!(self, Self::Aimed(aim) if aim.at != Quarry::News)
    }

    pub fn validate(&self) -> Result<(), String> {
        match self {
            Self::Delay { by } => validate_lateness(*by),
            Self::Duplicate { after } => validate_lateness(after.unwrap_or_default()),
            Self::Weather { network, .. } => network.validate(),
            Self::Aimed(aim) => aim.validate(),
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
            Self::Trace { .. } | Self::Aimed(_) => vec![Self::Drop],
            Self::Drop | Self::Delay { .. } | Self::Duplicate { .. } | Self::Corrupt => Vec::new(),
        }
    }

    /// `packets` is such as "player 1's packets at tick 3". Reliable ones cannot be lost.
    pub fn tell(&self, packets: &str, are_reliable: bool) -> String {
        match self {
            Self::Drop if are_reliable => format!("hold up {packets}"),
            Self::Drop => format!("drop {packets}"),
            Self::Delay { by } => format!("delay {packets} by {by} ms"),
            Self::Duplicate { after } => {
                format!("repeat {packets} after {} ms", after.unwrap_or_default())
            }
            Self::Corrupt => format!("corrupt {packets}"),
            Self::Weather { network, .. } => format!("put {packets} through {}", flow(network)),
            Self::Trace { .. } => format!("put {packets} through a recorded link"),
            Self::Aimed(aim) => aim.tell(packets),
        }
    }
}

pub fn validate_lateness(lateness: Ms) -> Result<(), String> {
    if lateness > MAX_LATENESS_MS.into() {
        return Err(format!("`ms` is at most {MAX_LATENESS_MS}"));
    }
    Ok(())
}
