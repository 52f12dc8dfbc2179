//! The relay's socket towards one of the two programs of a connection.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::time::Duration;

use mio::net::TcpStream;
use socket2::SockRef;

use crate::net::Ms;

/// What holding a segment costs beyond its bytes.
const OVERHEAD_BYTES: usize = 128;
/// Between the pieces of a write that is split, so that the reader gets each by itself.
const PAUSE_BETWEEN_PIECES: Ms = Ms(3);
/// While more pieces than this wait, no write is split, so that the pauses do not add up.
const MOST_PIECES_WAITING: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Close,
    Reset,
}

/// How the bytes of one read are written on.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    pub split_after: Option<usize>,
    pub merge_within: Option<Ms>,
}

/// One write that waits for its time, or for room.
#[derive(Default)]
struct Piece {
    bytes: Vec<u8>,
    written: usize,
    not_before: Ms,
    pause_after: Ms,
}

#[derive(Default)]
pub struct End {
    /// There is none before it is dialled, or after it has been shut for good.
    pub socket: Option<TcpStream>,
    /// The system tells of each only once.
    pub may_read: bool,
    pub may_write: bool,
    /// Whether the relay has stopped reading it on purpose.
    pub is_ignored: bool,
    /// Whether its program has sent all that it ever will.
    pub has_said_all: bool,
    /// Whether its program has been given all that it ever will be.
    pub has_heard_all: bool,
    /// Whether a write to it has failed.
    pub is_broken: bool,
    /// About how much memory is taken by what is on its way to it.
    pub held: usize,
    outbox: VecDeque<Piece>,
    /// It follows the outbox.
    pub ending: Option<Ending>,
    rests_until: Ms,
}

impl End {
    /// Counts bytes that have set out towards it.
    pub fn expect(&mut self, length: usize) {
        self.held += length + OVERHEAD_BYTES;
    }

    /// Takes bytes that it has been told to expect.
    pub fn queue(&mut self, bytes: Vec<u8>, shape: Shape, now: Ms) {
        self.held -= bytes.len() + OVERHEAD_BYTES;
        if self.has_heard_all || bytes.is_empty() {
            return;
        }
        self.held += bytes.len();
        if shape.merge_within.is_some()
            && let Some(last) = self.outbox.back_mut().filter(|last| last.not_before > now)
        {
            return last.bytes.extend(bytes);
        }
        let not_before = now + shape.merge_within.unwrap_or_default();
        let split_after = shape
            .split_after
            .filter(|_| self.outbox.len() < MOST_PIECES_WAITING);
        // A reader may mishandle a header that is cut, or a body that lacks its last byte.
        let cuts = split_after.map(|first| [first, bytes.len() - 1]);
        let mut start = 0;
        for cut in cuts.into_iter().flatten() {
            if start < cut && cut < bytes.len() {
                self.push(bytes[start..cut].to_vec(), not_before, PAUSE_BETWEEN_PIECES);
                start = cut;
            }
        }
        self.push(bytes[start..].to_vec(), not_before, Ms::ZERO);
    }

    fn push(&mut self, bytes: Vec<u8>, not_before: Ms, pause_after: Ms) {
        self.held += OVERHEAD_BYTES;
        self.outbox.push_back(Piece {
            bytes,
            written: 0,
            not_before,
            pause_after,
        });
    }

    /// When it can write again, if it waits for a time and not for room.
    pub fn next_write(&self) -> Option<Ms> {
        let first = self.outbox.front().filter(|_| self.may_write)?;
        Some(first.not_before.max(self.rests_until))
    }

    /// Writes what is due, as far as there is room.
    pub fn flush(&mut self, now: Ms) -> io::Result<()> {
        while self.next_write().is_some_and(|due| due <= now)
            && let (Some(socket), Some(piece)) = (&mut self.socket, self.outbox.front_mut())
        {
            match socket.write(&piece.bytes[piece.written..]) {
                Ok(length) => piece.written += length,
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.may_write = false,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
            if piece.written == piece.bytes.len() {
                self.held -= piece.bytes.len() + OVERHEAD_BYTES;
                self.rests_until = now + piece.pause_after;
                self.outbox.pop_front();
            }
        }
        // A reset does not wait for a program that has stopped reading.
        let is_ending_due =
            self.outbox.is_empty() || (!self.may_write && self.ending == Some(Ending::Reset));
        match self.ending.take_if(|_| is_ending_due) {
            Some(Ending::Reset) => self.reset(),
            Some(Ending::Close) => {
                self.stop_writing();
                self.socket
                    .iter()
                    .try_for_each(|socket| socket.shutdown(Shutdown::Write))?;
            }
            None => {}
        }
        Ok(())
    }

    /// Returns how much it has read, or else how the stream has ended, if it has.
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Option<Ending>> {
        let ending = match self.socket.as_mut().ok_or(None)?.read(buffer) {
            Ok(0) if !self.is_broken => Ending::Close,
            Ok(length @ 1..) => return Ok(length),
            Err(error) if error.kind() == ErrorKind::Interrupted => return Err(None),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                self.may_read = false;
                return Err(None);
            }
            Ok(0) | Err(_) => Ending::Reset,
        };
        self.has_said_all = true;
        if ending == Ending::Reset {
            self.stop_writing();
        }
        Err(Some(ending))
    }

    pub fn stop_writing(&mut self) {
        self.has_heard_all = true;
        self.ending = None;
        for piece in self.outbox.drain(..) {
            self.held -= piece.bytes.len() + OVERHEAD_BYTES;
        }
    }

    pub fn reset(&mut self) {
        if let Some(socket) = &self.socket {
            SockRef::from(socket).set_linger(Some(Duration::ZERO)).ok();
        }
        self.shut();
    }

    /// As when a program that has read everything quits.
    pub fn close(&mut self, buffer: &mut [u8]) {
        /// A program that writes without pause would never be caught up with.
        const MOST_READS: usize = 64;
        // The system would send a reset in place of the close, if anything were left unread.
        for _ in 0..MOST_READS {
            if self.read(buffer).is_err() {
                break;
            }
        }
        self.shut();
    }

    fn shut(&mut self) {
        self.stop_writing();
        self.has_said_all = true;
        self.socket = None;
    }
}
