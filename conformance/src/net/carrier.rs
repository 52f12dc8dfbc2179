//! What carries the bytes of real programs.

use std::fmt;

use super::Traffic;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Carrier {
    Tcp,
    Udp,
}

impl Carrier {
    pub const BOTH: [Self; 2] = [Self::Tcp, Self::Udp];
}

impl fmt::Display for Carrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Tcp => "TCP",
            Self::Udp => "UDP",
        })
    }
}

/// Those that real programs have used.
#[derive(Clone, Copy, Debug, Default)]
pub struct Carriers {
    pub has_streams: bool,
    pub has_datagrams: bool,
}

impl Carriers {
    pub fn of(traffic: Traffic) -> Self {
        Self {
            has_streams: traffic.reliable > 0,
            has_datagrams: traffic.reliable < traffic.sent,
        }
    }

    pub fn has(self, carrier: Carrier) -> bool {
        match carrier {
            Carrier::Tcp => self.has_streams,
            Carrier::Udp => self.has_datagrams,
        }
    }
}
