//! What the threads of one match tell each other.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use crate::base::Error;
use crate::net::NodeId;
use crate::roles::run::line::Printed;

/// What the network's thread is told.
pub enum Event {
    Line {
        node: NodeId,
        stream: usize,
        printed: Result<Printed, String>,
    },
    Exited {
        node: NodeId,
        status: String,
    },
    Failed(Error),
}

/// What is to become of a player's program.
#[derive(Clone, Copy)]
pub enum Order {
    Kill,
    StartAgain,
}

/// What it tells the thread that watches the programs.
#[derive(Default)]
pub struct Signals {
    pub server_is_ready: AtomicBool,
    pub is_over: AtomicBool,
    /// Oldest first.
    pub orders: Mutex<Vec<(NodeId, Order)>>,
}
