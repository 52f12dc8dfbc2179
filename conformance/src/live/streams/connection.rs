//! One TCP connection through the relay: a socket towards the program that called, and one towards the
//! program that it called.

use std::io;

use mio::net::TcpStream;
use socket2::SockRef;

use super::end::{End, Ending, Shape};
use super::route::Route;
use crate::net::{Ends, Ms, Parting};

/// The most that is held for one direction. Past it the relay reads no more, so the sender's writes block.
const WINDOW_BYTES: usize = 256 << 10;
/// How many reads a socket gets before the others have their turn.
const TURN: usize = 4;
const REDIAL_AFTER: Ms = Ms(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(pub(super) usize);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Caller,
    Callee,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Caller, Self::Callee];

    pub fn other(self) -> Self {
        match self {
            Self::Caller => Self::Callee,
            Self::Callee => Self::Caller,
        }
    }
}

/// Where the bytes of one read are going, and whether the stream ends with them.
#[derive(Clone, Copy)]
pub struct Heading {
    pub connection: ConnectionId,
    pub to: Side,
    pub ending: Option<Ending>,
}

pub struct Segment {
    pub ends: Ends,
    pub heading: Heading,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    DialsAt(Ms),
    Ringing,
    Open,
    /// Nothing is carried any more.
    Severed,
}

pub struct Connection {
    id: ConnectionId,
    /// From the caller to the callee.
    link: Ends,
    pub route: Route,
    pub stage: Stage,
    ends: [End; 2],
}

impl Connection {
    pub fn new(id: ConnectionId, link: Ends, caller: TcpStream, route: Route) -> Self {
        let mut ends: [End; 2] = Default::default();
        ends[Side::Caller as usize].socket = Some(caller);
        Self {
            id,
            link,
            route,
            stage: Stage::DialsAt(Ms::ZERO),
            ends,
        }
    }

    pub fn end(&mut self, side: Side) -> &mut End {
        &mut self.ends[side as usize]
    }

    pub fn is_finished(&self) -> bool {
        self.ends
            .iter()
            .all(|end| end.has_said_all && end.has_heard_all)
    }

    /// When it has more to do, unless it only waits for a socket.
    pub fn next_work(&self) -> Option<Ms> {
        match self.stage {
            Stage::DialsAt(time) => Some(time),
            Stage::Ringing => None,
            _ if Side::BOTH.into_iter().any(|side| self.wants_to_read(side)) => Some(Ms::ZERO),
            Stage::Open | Stage::Severed => self.ends.iter().filter_map(End::next_write).min(),
        }
    }

    /// Finds out how the call went, if that is known.
    pub fn listen_for_answer(&mut self) -> io::Result<()> {
        if let Some(socket) = &self.end(Side::Callee).socket {
            if let Some(error) = socket.take_error()? {
                return Err(error);
            } else if socket.peer_addr().is_ok() {
                self.stage = Stage::Open;
            }
        }
        Ok(())
    }

    /// Returns whether it gives up.
    pub fn take_refusal(&mut self, now: Ms) -> bool {
        *self.end(Side::Callee) = End::default();
        self.stage = Stage::DialsAt(now + REDIAL_AFTER);
        if !self.route.waits_for_listener {
            self.stage = Stage::Severed;
            self.ends.iter_mut().for_each(End::reset);
        }
        !self.route.waits_for_listener
    }

    fn wants_to_read(&self, side: Side) -> bool {
        let end = &self.ends[side as usize];
        let has_room =
            self.stage == Stage::Severed || self.ends[side.other() as usize].held < WINDOW_BYTES;
        end.may_read && !end.is_ignored && !end.has_said_all && has_room
    }

    /// Writes what is due, and returns what it has read.
    pub fn work(&mut self, buffer: &mut [u8], now: Ms) -> Vec<Segment> {
        let mut segments = Vec::new();
        if matches!(self.stage, Stage::DialsAt(_) | Stage::Ringing) {
            return segments;
        }
        for side in Side::BOTH {
            segments.extend(self.flush(side, now));
        }
        for side in Side::BOTH {
            for _ in 0..TURN {
                if !self.wants_to_read(side) {
                    break;
                }
                segments.extend(match self.end(side).read(buffer) {
                    Ok(length) => Some(self.segment(side, buffer[..length].to_vec(), None)),
                    Err(ending) => {
                        ending.map(|ending| self.segment(side, Vec::new(), Some(ending)))
                    }
                });
            }
        }
        if self.stage == Stage::Severed {
            segments.clear();
        }
        segments
    }

    fn segment(&self, from: Side, bytes: Vec<u8>, ending: Option<Ending>) -> Segment {
        Segment {
            ends: if from == Side::Caller {
                self.link
            } else {
                self.link.back()
            },
            heading: Heading {
                connection: self.id,
                to: from.other(),
                ending,
            },
            bytes,
        }
    }

    /// Takes a segment that has crossed its link. Returns a reset for the other side, if the write shows that
    /// this one has gone.
    pub fn write(
        &mut self,
        heading: Heading,
        bytes: Vec<u8>,
        shape: Shape,
        now: Ms,
    ) -> Option<Segment> {
        let spares_the_port = self.route.spares_the_port && heading.to == Side::Callee;
        let end = self.end(heading.to);
        end.queue(bytes, shape, now);
        match heading.ending {
            Some(_) if spares_the_port && end.has_said_all => end.ending = Some(Ending::Reset),
            Some(ending) => end.ending = Some(ending),
            None => {}
        }
        if self.stage == Stage::Severed {
            self.end(heading.to).ending = None;
        }
        self.flush(heading.to, now)
    }

    fn flush(&mut self, side: Side, now: Ms) -> Option<Segment> {
        let end = self.end(side);
        end.flush(now).err()?;
        end.stop_writing();
        // What it has sent before it went is still to be read, and the reset follows that.
        end.is_broken = true;
        end.may_read = true;
        end.has_said_all
            .then(|| self.segment(side, Vec::new(), Some(Ending::Reset)))
    }

    /// From now on it carries nothing, and to this side, the other seems to have gone in this way.
    pub fn sever(&mut self, side: Side, way: Parting, buffer: &mut [u8]) {
        self.stage = Stage::Severed;
        self.ends.iter_mut().for_each(End::stop_writing);
        let spares_the_port = self.route.spares_the_port && side == Side::Callee;
        let end = self.end(side);
        match way {
            Parting::Reset => end.reset(),
            Parting::Leave | Parting::Close if spares_the_port && end.has_said_all => end.reset(),
            Parting::Leave | Parting::Close => end.close(buffer),
            Parting::Vanish => end.is_ignored = true,
        }
    }

    /// Stops reading what the callee sends, or goes on.
    pub fn set_stalled(&mut self, is_stalled: bool) {
        let widens = self.route.is_narrow && !is_stalled;
        let callee = self.end(Side::Callee);
        callee.is_ignored = is_stalled;
        if let Some(socket) = callee.socket.as_ref().filter(|_| widens) {
            SockRef::from(socket)
                .set_recv_buffer_size(WINDOW_BYTES)
                .ok();
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if self.route.spares_the_port {
            self.end(Side::Callee).reset();
        }
    }
}
