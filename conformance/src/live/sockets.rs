//! UDP sockets that one thread waits on together.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Registry, Token};
use tickspec_reference::udp::is_transient;

/// What each socket asks the system for, so that a busy moment loses nothing. It may get less.
const BUFFER_BYTES: usize = 4 << 20;
/// How many datagrams a socket gives before the others have their turn.
const TURN: usize = 64;
/// How far a wait on sockets may overrun. Windows ends one only at a tick of its timer, 64 times a second.
const TIMER_STEP: Duration = Duration::from_millis(if cfg!(windows) { 16 } else { 0 });
/// Between two looks at the sockets, in a wait that is too short for that timer.
const NAP: Duration = Duration::from_micros(500);

/// How to spend the next part of a wait.
#[derive(Debug, PartialEq)]
enum Pause {
    /// It ends as soon as a socket is ready.
    OnSockets(Duration),
    /// A thread's sleep has a fine timer on every system, but no socket ends it.
    Asleep(Duration),
}

impl Pause {
    fn within(left: Duration, timer_step: Duration) -> Self {
        match left.checked_sub(timer_step) {
            Some(safe) => Self::OnSockets(safe),
            None => Self::Asleep(left.min(NAP)),
        }
    }
}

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
        match self.wait_for_events(wait) {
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

    fn wait_for_events(&mut self, wait: Duration) -> io::Result<()> {
        let began = Instant::now();
        loop {
            let left = wait.saturating_sub(began.elapsed());
            let pause = Pause::within(left, TIMER_STEP);
            let timeout = match pause {
                Pause::OnSockets(timeout) => timeout,
                Pause::Asleep(_) => Duration::ZERO,
            };
            self.poll.poll(&mut self.events, Some(timeout))?;
            if !self.events.is_empty() || began.elapsed() >= wait {
                return Ok(());
            }
            if let Pause::Asleep(nap) = pause {
                std::thread::sleep(nap);
            }
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    const fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    #[test]
    fn a_coarse_timer_is_never_trusted_with_the_end_of_a_wait() {
        let step = ms(16);
        assert_eq!(Pause::within(ms(50), step), Pause::OnSockets(ms(34)));
        assert_eq!(Pause::within(ms(15), step), Pause::Asleep(NAP));
        assert_eq!(Pause::within(NAP / 2, step), Pause::Asleep(NAP / 2));
    }

    #[test]
    fn a_fine_timer_takes_the_whole_wait() {
        assert_eq!(Pause::within(ms(2), ms(0)), Pause::OnSockets(ms(2)));
        assert_eq!(Pause::within(ms(0), ms(0)), Pause::OnSockets(ms(0)));
    }

    #[test]
    fn a_datagram_ends_a_wait_and_a_closed_port_ends_nothing() {
        let bind = || std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
        let own = bind();
        let own_address = own.local_addr().unwrap();
        let closed_address = bind().local_addr().unwrap();
        let mut sockets = Sockets::new().unwrap();
        sockets.add(7, own).unwrap();

        // Windows reports the closed port on the next receive.
        assert!(sockets.send(7, closed_address, b"lost"));
        assert!(sockets.receive(ms(2)).unwrap().is_empty());

        bind().send_to(b"kept", own_address).unwrap();
        let mut waits = (0..3).flat_map(|_| sockets.receive(ms(10_000)).unwrap());
        let arrival = waits.next().unwrap();
        assert_eq!(arrival.socket, 7);
        assert_eq!(arrival.datagram, b"kept");
    }
}
