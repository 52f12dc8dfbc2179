//! UDP sockets that one thread waits on together.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::Duration;

use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Registry, Token};
use tickspec_reference::udp::is_transient;

/// What each socket asks the system for, so that a busy moment loses nothing. It may get less.
const BUFFER_BYTES: usize = 4 << 20;
/// How many datagrams a socket gives before the others have their turn.
const TURN: usize = 64;

pub struct Arrival {
    /// The number that the socket was added under.
    pub socket: usize,
    pub from: SocketAddr,
    pub datagram: Vec<u8>,
}

pub struct Sockets {
    poll: Poll,
    events: Events,
    sockets: BTreeMap<usize, UdpSocket>,
    /// Those that may have more to read. The system tells of each only once.
    ready: BTreeSet<usize>,
    /// The tokens of other sockets that are waited on here, and that the system has told of.
    pub stirred: Vec<usize>,
    buffer: Vec<u8>,
}

impl Sockets {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            poll: Poll::new()?,
            events: Events::with_capacity(256),
            sockets: BTreeMap::new(),
            ready: BTreeSet::new(),
            stirred: Vec::new(),
            buffer: vec![0; 1 << 16],
        })
    }

    /// For other sockets to be waited on together with these.
    pub fn registry(&self) -> io::Result<Registry> {
        self.poll.registry().try_clone()
    }

    pub fn add(&mut self, number: usize, socket: std::net::UdpSocket) -> io::Result<()> {
        socket.set_nonblocking(true)?;
        let options = socket2::SockRef::from(&socket);
        options.set_recv_buffer_size(BUFFER_BYTES).ok();
        options.set_send_buffer_size(BUFFER_BYTES).ok();
        let mut socket = UdpSocket::from_std(socket);
        self.poll
            .registry()
            .register(&mut socket, Token(number), Interest::READABLE)?;
        self.sockets.insert(number, socket);
        Ok(())
    }

    pub fn remove(&mut self, number: usize) {
        self.sockets.remove(&number);
    }

    /// Waits at most so long for datagrams.
    pub fn receive(&mut self, wait: Duration) -> io::Result<Vec<Arrival>> {
        let wait = if self.ready.is_empty() {
            wait
        } else {
            Duration::ZERO
        };
        match self.poll.poll(&mut self.events, Some(wait)) {
            Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
            _ => {}
        }
        for Token(number) in self.events.iter().map(|event| event.token()) {
            if self.sockets.contains_key(&number) {
                self.ready.insert(number);
            } else {
                self.stirred.push(number);
            }
        }
        let mut arrivals = Vec::new();
        for number in std::mem::take(&mut self.ready) {
            if self.read(number, &mut arrivals)? {
                self.ready.insert(number);
            }
        }
        Ok(arrivals)
    }

    /// Returns whether the socket may have more.
    fn read(&mut self, number: usize, arrivals: &mut Vec<Arrival>) -> io::Result<bool> {
        let Some(socket) = self.sockets.get(&number) else {
            return Ok(false);
        };
        for _ in 0..TURN {
            match socket.recv_from(&mut self.buffer) {
                Ok((length, from)) => arrivals.push(Arrival {
                    socket: number,
                    from,
                    datagram: self.buffer[..length].to_vec(),
                }),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(false),
                Err(error) if is_transient(&error) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(true)
    }

    /// Returns whether the system took the datagram. One address that cannot be sent to must not
    /// end the match for the others.
    pub fn send(&self, number: usize, to: SocketAddr, datagram: &[u8]) -> bool {
        let socket = self.sockets.get(&number);
        socket.is_some_and(|socket| socket.send_to(datagram, to).is_ok())
    }
}
