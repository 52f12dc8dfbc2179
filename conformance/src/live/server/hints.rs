//! Says why a server's first match did not start.

use std::collections::BTreeSet;

use super::target::{Entrance, ServerPort};
use crate::live::listening::Listener;
use crate::live::relay::NO_ANSWER;
use crate::net::Carrier;

/// What is known of a match that did not start.
pub struct Clues<'a> {
    pub entrances: &'a [Entrance],
    /// What the drivers tried at each of those.
    pub tried: &'a BTreeSet<(usize, Carrier)>,
    /// All that the server listened on, if that is known.
    pub listeners: &'a [Listener],
    pub has_answered: bool,
}

/// Such as "tcp:8765 and udp:9000".
pub fn listeners(listeners: &[Listener]) -> String {
    let name = |listener: &Listener| {
        let port = ServerPort {
            carrier: listener.carrier,
            number: listener.address.port(),
        };
        match listener.address.ip() {
            ip if ip.is_loopback() || ip.is_unspecified() => port.to_string(),
            ip => format!("{port} at {ip}"),
        }
    };
    Vec::from_iter(BTreeSet::from_iter(listeners.iter().map(name))).join(" and ")
}

pub fn advice(clues: &Clues<'_>) -> String {
    if clues.tried.is_empty() {
        return "no driver connected. Each must use 127.0.0.1 and the `ports` of its `join`, and not the server's own".to_owned();
    }
    for &(index, carrier) in clues.tried {
        let entrance = clues.entrances[index];
        let name = entrance.name();
        let listens = |listener: &Listener| {
            listener.carrier == carrier && listener.address.port() == entrance.port
        };
        if !entrance.carries(carrier) {
            return format!("a driver speaks {carrier} to the port for {name}");
        } else if !clues.listeners.is_empty() && !clues.listeners.iter().any(listens) {
            return format!(
                "a driver speaks {carrier} to {name}, and the server listens on {}",
                listeners(clues.listeners)
            );
        }
    }
    if !clues.has_answered {
        return format!("{NO_ANSWER}. Or it waits for more than the `players` in `hello`");
    }
    "the server answered. Check that `players` in `hello` fills a room, and that each driver reports `playing`, and \
     then frames or worlds. A server that sends its clients on to another port needs --port for that one too"
        .to_owned()
}
