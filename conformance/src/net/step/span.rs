//! Some packets of some links, in the plain numbers that a file has and a generator draws.

use serde::{Deserialize, Serialize};

use super::{Effect, Step, Target};
use crate::net::{Conditions, Harm, NodeId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Span {
    /// Every node, if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<usize>,
    /// The packets sent in `ticks` ticks, starting with tick `first`.
    pub first: u32,
    pub ticks: u32,
    /// Only this one of the packets that a link carries in a tick, from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nth: Option<u32>,
    /// A file says here how late a packet, or its copy, is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) ms: Option<u32>,
}

impl Span {
    /// On every link.
    pub fn lasting(first: u32, ticks: u32) -> Self {
        Self::default().during(first, ticks)
    }

    pub fn on(self, from: Option<usize>, to: Option<usize>) -> Self {
        Self { from, to, ..self }
    }

    pub fn during(self, first: u32, ticks: u32) -> Self {
        Self {
            first,
            ticks,
            ..self
        }
    }

    pub fn only(self, nth: u32) -> Self {
        Self {
            nth: Some(nth),
            ..self
        }
    }

    pub fn end(&self) -> u32 {
        self.first + self.ticks
    }

    pub fn with(self, effect: Effect) -> Step {
        let target = Target::Links {
            from: self.from.map(NodeId),
            to: self.to.map(NodeId),
            nth: self.nth,
        };
        Step {
            target,
            ..Step::new(effect).during(self.first, self.ticks)
        }
    }

    pub fn harmed_by(self, harm: Harm) -> Step {
        self.with(Effect::Harm(harm))
    }

    pub fn dropped(self) -> Step {
        self.harmed_by(Harm::Drop)
    }

    pub fn delayed(self, ms: u32) -> Step {
        self.harmed_by(Harm::Delay { by: ms.into() })
    }

    pub fn duplicated(self, ms: u32) -> Step {
        let after = Some(ms.into());
        self.harmed_by(Harm::Duplicate { after })
    }

    pub fn in_weather(self, network: Conditions, seed: u32) -> Step {
        let seed = seed.into();
        self.harmed_by(Harm::Weather { network, seed })
    }
}
