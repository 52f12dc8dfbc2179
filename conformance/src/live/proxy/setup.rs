//! What the proxy is asked to do.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use crate::net::{Effect, Impairment, Live, Ms, NodeId, Span, Step};

/// A node's number is also that of its socket: a client's towards the server, and for the server, the
/// one that clients write to.
pub const SERVER: NodeId = NodeId(u32::MAX as usize);

/// What befalls a TCP connection after a while.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Cut {
    /// Both ends see it closed
    Close,
    /// Both ends see it reset
    Reset,
    /// It stays open, and carries nothing
    Silence,
    /// The client seems to stop reading
    Stall,
}

pub struct Setup {
    pub server: SocketAddr,
    pub impairment: Impairment,
    /// By number, the clients that have another network.
    pub own_impairments: BTreeMap<NodeId, Impairment>,
    /// What is done to the writes of streams.
    pub stream_effects: Vec<Live>,
    /// With how long after a connection is made.
    pub cut: Option<(Cut, Ms)>,
    pub max_clients: usize,
    pub seed: u64,
    pub length: Option<Duration>,
}

impl Setup {
    /// Whether `--from` and `--to` leave some link of this client's to be harmed.
    pub(super) fn harms(&self, client: NodeId) -> bool {
        let Impairment { from, to, .. } = self.impairment;
        from.into_iter()
            .chain(to)
            .all(|node| node == client || node == SERVER)
    }

    pub(super) fn steps(&self) -> Vec<Step> {
        let [from, to] =
            [self.impairment.from, self.impairment.to].map(|node| node.map(|node| node.0));
        let span = Span::lasting(0, 1).on(from, to);
        let effects = self.stream_effects.iter().cloned();
        effects
            .map(|effect| span.with(Effect::Live(effect)))
            .collect()
    }
}
