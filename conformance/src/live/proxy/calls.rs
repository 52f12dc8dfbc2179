//! The proxy's TCP connections. Each is a client.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::net::SocketAddr;

use super::records::{Crossing, Records, Sequences, Way};
use super::setup::{Cut, SERVER, Setup};
use crate::base::count;
use crate::file::capture::TcpFlag;
use crate::live::relay::Relay;
use crate::live::streams::{Call, ConnectionId, Ending, Heading, Route, Segment, Side};
use crate::net::{Ends, Ms, NodeId, Parting};

struct Caller {
    number: NodeId,
    address: SocketAddr,
    sequences: Sequences,
}

impl Caller {
    fn crossing(&self, to: Side) -> Crossing {
        let way = if to == Side::Callee {
            Way::Up
        } else {
            Way::Down
        };
        Crossing {
            number: self.number,
            client: self.address,
            way,
        }
    }

    fn capture(&mut self, records: &mut Records, heading: Heading, bytes: &[u8]) -> io::Result<()> {
        let flag = heading.ending.map(|ending| match ending {
            Ending::Close => TcpFlag::Fin,
            Ending::Reset => TcpFlag::Rst,
        });
        records.capture_segment(self.crossing(heading.to), &mut self.sequences, flag, bytes)
    }
}

#[derive(Default)]
pub struct Calls {
    callers: BTreeMap<ConnectionId, Caller>,
    /// The connections that are yet to be cut, with their times.
    doomed: VecDeque<(Ms, ConnectionId)>,
    pub taken: u64,
    /// To the server, and back.
    pub bytes: [u64; 2],
    held_up: u64,
}

impl Calls {
    pub fn open(&self) -> usize {
        self.callers.len()
    }

    pub fn admit(
        &mut self,
        call: Call,
        number: NodeId,
        setup: &Setup,
        relay: &mut Relay,
        records: &mut Records,
    ) -> io::Result<()> {
        let mut caller = Caller {
            number,
            address: call.from,
            sequences: Sequences::default(),
        };
        let route = Route {
            is_narrow: matches!(setup.cut, Some((Cut::Stall, _))),
            ..Route::to(setup.server)
        };
        let id = relay
            .streams
            .connect(call, Ends::new(number, SERVER), route)?;
        for to in [Side::Callee, Side::Caller] {
            records.capture_segment(
                caller.crossing(to),
                &mut caller.sequences,
                Some(TcpFlag::Syn),
                &[],
            )?;
        }
        self.callers.insert(id, caller);
        self.taken += 1;
        if let Some((_, after)) = setup.cut.filter(|_| setup.harms(number)) {
            self.doomed.push_back((relay.now() + after, id));
        }
        Ok(())
    }

    pub fn carry(
        &mut self,
        segment: Segment,
        relay: &mut Relay,
        records: &mut Records,
    ) -> io::Result<()> {
        let Some(caller) = self.callers.get_mut(&segment.heading.connection) else {
            return Ok(());
        };
        let crossing = caller.crossing(segment.heading.to);
        if crossing.way == Way::Up {
            caller.capture(records, segment.heading, &segment.bytes)?;
        }
        let length = segment.bytes.len();
        let held_up_before = relay.links.traffic.held_up;
        let fate = relay.carry_segment(segment);
        self.bytes[crossing.way as usize] += length as u64;
        self.held_up += relay.links.traffic.held_up - held_up_before;
        records.log(relay.elapsed(), crossing, length, Some(fate))
    }

    /// Is told of a segment that has crossed its link.
    pub fn note_delivery(
        &mut self,
        heading: Heading,
        bytes: &[u8],
        records: &mut Records,
    ) -> io::Result<()> {
        match self.callers.get_mut(&heading.connection) {
            Some(caller) if heading.to == Side::Caller => caller.capture(records, heading, bytes),
            _ => Ok(()),
        }
    }

    pub fn number_of(&self, id: ConnectionId) -> Option<NodeId> {
        Some(self.callers.get(&id)?.number)
    }

    /// Returns its client's number.
    pub fn forget(&mut self, id: ConnectionId) -> Option<NodeId> {
        Some(self.callers.remove(&id)?.number)
    }

    /// Cuts a connection whose time has come, if there is one, and returns its client's number.
    pub fn cut_next(&mut self, cut: Cut, relay: &mut Relay) -> Option<NodeId> {
        while self.doomed.front()?.0 <= relay.now() {
            let (_, id) = self.doomed.pop_front()?;
            let Some(number) = self.number_of(id) else {
                continue;
            };
            let mut sever = |way| {
                Side::BOTH
                    .into_iter()
                    .for_each(|side| relay.streams.sever(id, side, way))
            };
            match cut {
                Cut::Close => sever(Parting::Close),
                Cut::Reset => sever(Parting::Reset),
                Cut::Silence => sever(Parting::Vanish),
                Cut::Stall => relay.streams.set_stalled(id, true),
            }
            return Some(number);
        }
        None
    }

    pub fn summary(&self) -> String {
        let [up, down] = self.bytes.map(|bytes| count(bytes, "byte"));
        format!(
            "over TCP: {}, {up} to the server and {down} back, {} held up in place of a loss",
            count(self.taken, "connection"),
            count(self.held_up, "write")
        )
    }
}
