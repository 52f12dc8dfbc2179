//! Carries one match's packets between real sockets, through the links that a stack gets.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use super::ports::Ports;
use crate::base::Hex;
use crate::contract::Arrow;
use crate::drive::telling;
use crate::file::schedule::{HandshakeDrop, Schedule};
use crate::live::sockets::{Arrival, Sockets};
use crate::net::{Fate, Incoming, Links, Packet, Timing};
use crate::observe::game::Course;

/// The longest wait for a packet. It is also how late a delayed one may be.
const WAIT: Duration = Duration::from_millis(2);
/// With no timeout, handshake packets are lost for no longer than this.
const LONGEST_HANDSHAKE_TROUBLE: u32 = 2500;

/// One direction between two nodes.
#[derive(Clone, Copy)]
struct Way {
    /// Where its receiver is.
    address: SocketAddr,
    /// How many packets it has been given since its receiver came up.
    packets: u32,
}

pub struct Network {
    pub links: Links,
    ports: Ports,
    sockets: Sockets,
    timing: Timing,
    /// Under the number of the socket that their packets arrive at.
    ways: Vec<Way>,
    is_up: Vec<bool>,
    handshake: Vec<HandshakeDrop>,
    first_drop_at: Option<u64>,
}

pub fn timing(timeout_ms: Option<u32>) -> Timing {
    Timing {
        tick_ms: 1,
        timeout_ms,
        connect_timeout_ms: timeout_ms,
    }
}

impl Network {
    pub fn open(schedule: &Schedule, timeout_ms: Option<u32>) -> io::Result<Self> {
        let (roster, timing) = (schedule.setting.roster(), timing(timeout_ms));
        let nodes = roster.nodes().count();
        let (ports, sockets) = Ports::reserve(nodes)?;
        let way = |socket| {
            let (_, receiver) = ports.ends(socket);
            Way {
                address: ports.address(receiver, receiver),
                packets: 0,
            }
        };
        let latency_ms = schedule.setting.latency_ms.min(timing.max_latency());
        Ok(Self {
            links: Links::new(timing, roster, latency_ms, schedule.steps.clone()),
            ports,
            sockets,
            timing,
            ways: (0..nodes * nodes).map(way).collect(),
            is_up: vec![false; nodes],
            handshake: schedule.handshake.clone(),
            first_drop_at: None,
        })
    }

    pub fn ports(&self) -> Ports {
        self.ports
    }

    pub fn course(&self) -> Course {
        let schedule = &self.links.schedule;
        let faults = schedule.steps.iter().filter(|step| step.is_fault());
        Course {
            trouble: schedule.trouble_ticks(self.timing),
            healed: faults.map(|step| step.end().into()).max().unwrap_or(0),
            end: schedule.outline.ticks,
        }
    }

    /// Waits a moment for packets, and returns each with its sender.
    pub fn receive(&mut self) -> io::Result<Vec<(usize, Packet)>> {
        let arrivals = self.sockets.receive(WAIT)?;
        let packet = |Arrival {
                          socket,
                          from: address,
                          datagram,
                      }| {
            let (from, to) = self.ports.ends(socket);
            self.ways[self.ports.socket(to, from)].address = address;
            self.is_up[from] = true;
            (from, Packet::new(to, datagram))
        };
        Ok(arrivals.into_iter().map(packet).collect())
    }

    /// Puts a packet on its link, and returns it for the diagram.
    pub fn carry(&mut self, from: usize, packet: Packet, now: u64) -> Arrow {
        let (players, start) = (
            self.links.attendance.roster.players,
            &packet.packet[..packet.packet.len().min(24)],
        );
        let label = format!("{} bytes: {}", packet.packet.len(), Hex(start.to_vec()));
        let draw =
            |packet: &Packet, fate| telling::arrow(from, packet, Some(&label), fate, players);
        let mut arrow = draw(&packet, Fate::LOST);
        if self.drops_by_number(from, packet.to, now) {
            let traffic = &mut self.links.traffic;
            for count in [
                &mut traffic.sent,
                &mut traffic.targeted,
                &mut traffic.harmed,
                &mut traffic.lost,
            ] {
                *count += 1;
            }
        } else {
            self.links.send(from, vec![packet], now, |_, packet, fate| {
                arrow = draw(packet, fate)
            });
        }
        arrow
    }

    /// A packet for a node that is not yet up is lost in any case, so it has no number.
    fn drops_by_number(&mut self, from: usize, to: usize, now: u64) -> bool {
        if self.handshake.is_empty() {
            return false;
        }
        self.is_up[to] = self.is_up[to] || self.ports.is_bound(to) != Some(false);
        let way = &mut self.ways[self.ports.socket(from, to)];
        let this = HandshakeDrop {
            from,
            to,
            packet: way.packets,
        };
        way.packets = way.packets.saturating_add(self.is_up[to].into());
        // The wait for the next copy is trouble too, so drops end well before half of the timeout.
        let longest = self
            .timing
            .timeout_ms
            .map_or(LONGEST_HANDSHAKE_TROUBLE, |timeout| timeout / 4);
        self.is_up[to]
            && self.handshake.contains(&this)
            && now - *self.first_drop_at.get_or_insert(now) <= longest.into()
    }

    /// Sends on what has crossed its link.
    pub fn deliver(&mut self, now: u64) {
        self.links.advance(now, self.links.schedule.tick);
        for to in self.links.attendance.roster.nodes() {
            let arrived = self
                .links
                .turn(to, now)
                .into_iter()
                .flat_map(|turn| turn.receive);
            for Incoming { from, packet } in arrived {
                let address = self.ways[self.ports.socket(from, to)].address;
                self.sockets
                    .send(self.ports.socket(to, from), address, &packet);
            }
        }
    }
}
