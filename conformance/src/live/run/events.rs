//! What the threads of one match tell each other.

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

/// What it tells the thread that watches the programs.
#[derive(Default)]
pub struct Signals {
    pub server_is_ready: AtomicBool,
    pub is_over: AtomicBool,
}
