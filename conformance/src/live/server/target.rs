//! What the user has said of the server and its driver.

use std::ffi::OsString;
use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use tempfile::TempDir;

use crate::live::template::Template;
use crate::net::Carrier;

/// A port that the server has for itself, as in `tcp:8765`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ServerPort {
    pub carrier: Carrier,
    pub number: u16,
}

impl FromStr for ServerPort {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (name, number) = text.split_once(':')?;
            let carrier = Carrier::BOTH
                .into_iter()
                .find(|carrier| carrier.to_string().eq_ignore_ascii_case(name))?;
            let number = number.parse().ok().filter(|&number| number > 0)?;
            Some(Self { carrier, number })
        };
        parse()
            .ok_or("expected a protocol and a port from 1 to 65535, such as tcp:8765 or udp:9000")
    }
}

impl fmt::Display for ServerPort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}:{}",
            self.carrier.to_string().to_lowercase(),
            self.number
        )
    }
}

pub enum Place {
    /// Each match starts a server with this command, and with a folder of its own in this one.
    Fresh(Vec<Template>, TempDir),
    /// It runs already, on this machine.
    Running(IpAddr),
}

pub struct Target {
    pub place: Place,
    pub ports: Vec<ServerPort>,
    pub driver: Vec<OsString>,
}

/// One of the server's ports in one match.
#[derive(Clone, Copy)]
pub struct Entrance {
    /// That of `{port}` has none, and carries both.
    pub carrier: Option<Carrier>,
    pub port: u16,
}

impl Entrance {
    /// Its key in the `ports` of a request.
    pub fn name(self) -> String {
        let named = |carrier| {
            ServerPort {
                carrier,
                number: self.port,
            }
            .to_string()
        };
        self.carrier.map_or("{port}".to_owned(), named)
    }

    pub fn carries(self, carrier: Carrier) -> bool {
        self.carrier.is_none_or(|own| own == carrier)
    }
}

impl Target {
    pub fn is_running(&self) -> bool {
        matches!(self.place, Place::Running(_))
    }

    /// Whether the server's command is told which port to take.
    pub fn takes_a_port(&self) -> bool {
        matches!(&self.place, Place::Fresh(words, _) if words.iter().any(|word| word.has(&["port", "listen"])))
    }

    /// `given` is the value of `{port}`.
    pub fn entrances(&self, given: u16) -> Vec<Entrance> {
        let given = self.takes_a_port().then_some(Entrance {
            carrier: None,
            port: given,
        });
        let own = self.ports.iter().map(|port| Entrance {
            carrier: Some(port.carrier),
            port: port.number,
        });
        given.into_iter().chain(own).collect()
    }
}
