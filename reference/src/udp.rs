//! Clients on UDP: thin shells that give the state machines a socket. Nothing here blocks, except
//! joining.
//!
//! ```no_run
//! use tickspec_reference::{Client, PlayerInput, Position};
//!
//! let mut client = Client::new("127.0.0.1:5000")?;
//! client.predict_input(PlayerInput::Move { target: Position { x: 100.0, y: 200.0 } });
//! client.update(1.0 / 60.0)?;
//! let snapshot = client.get_frontend_snapshot();
//! # Ok::<(), tickspec_reference::udp::Error>(())
//! ```

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::time::{Duration, Instant};

use tickspec_proto::Welcome;

use crate::ConfigError;
use crate::admission::{Joiner, MODE_AUTHORITY, MODE_ROOM, Refused, Ticket};
use crate::arena::PlayerInput;
use crate::codec::{Frame, MAX_DATAGRAM};
use crate::lockstep_client::{self, LockstepClient};
use crate::predictor::{self, FrontendSnapshot, Predictor};

/// The most datagrams that one call takes in, so that a flood cannot hold a game's frame up.
const MAX_BATCH: usize = 1024;

/// Why a client cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The socket failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The server denied a seat.
    #[error(transparent)]
    Refused(#[from] Refused),
    /// Nothing came from the server for the whole timeout.
    #[error("nothing answers at {0}")]
    NoAnswer(SocketAddr),
    /// The server runs a room where an authority is wanted, or the reverse.
    #[error("the server runs the other kind of netcode; see `tickspec serve --authority`")]
    WrongMode,
    /// The server describes a match that the spec does not allow.
    #[error(transparent)]
    Config(#[from] ConfigError),
}

/// How to join.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct JoinOptions {
    /// The server's join token. By default it is empty.
    pub token: String,
    /// Takes over the seat of an earlier client.
    pub ticket: Option<Ticket>,
    /// How long the server may be silent. By default, 10 s.
    pub timeout: Duration,
}

impl Default for JoinOptions {
    fn default() -> Self {
        Self {
            token: String::new(),
            ticket: None,
            timeout: Duration::from_secs(10),
        }
    }
}

/// The errors of one datagram that have no [`ErrorKind`] of their own. Most are what an ICMP message
/// about an earlier datagram turns into, on the next call.
#[cfg(unix)]
const TRANSIENT_CODES: &[i32] = &[
    libc::EMSGSIZE,
    libc::ENOBUFS,
    libc::EHOSTDOWN,
    libc::ENOPROTOOPT,
    libc::EOPNOTSUPP,
    libc::EPROTO,
    #[cfg(target_os = "linux")]
    libc::ENONET,
];
#[cfg(not(unix))]
const TRANSIENT_CODES: &[i32] = &[
    10040, // WSAEMSGSIZE: the datagram is longer than the buffer.
    10052, // WSAENETRESET: an earlier datagram's time to live ran out.
    10055, // WSAENOBUFS
    10064, // WSAEHOSTDOWN
];

/// Whether a socket error says only that a datagram did not come or go, as any may fail to.
pub fn is_transient(error: &io::Error) -> bool {
    use ErrorKind::*;
    match error.kind() {
        WouldBlock | TimedOut | Interrupted => true,
        ConnectionRefused | ConnectionReset => true,
        HostUnreachable | NetworkUnreachable | NetworkDown => true,
        // A firewall has dropped it.
        PermissionDenied => true,
        _ => error
            .raw_os_error()
            .is_some_and(|code| TRANSIENT_CODES.contains(&code)),
    }
}

/// A non-blocking socket that talks to one address. For a server on loopback, it is on loopback.
pub fn connect(server: SocketAddr) -> io::Result<UdpSocket> {
    let local = match server.ip() {
        ip if ip.is_loopback() && ip.is_ipv4() => Ipv4Addr::LOCALHOST.into(),
        ip if ip.is_loopback() => ip,
        ip if ip.is_ipv4() => Ipv4Addr::UNSPECIFIED.into(),
        _ => Ipv6Addr::UNSPECIFIED.into(),
    };
    let socket = UdpSocket::bind(SocketAddr::new(local, 0))?;
    socket.connect(server)?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}

/// The first address of a name, with IPv4 preferred since that is where a server listens by default.
pub fn resolve(address: impl ToSocketAddrs) -> io::Result<SocketAddr> {
    address
        .to_socket_addrs()?
        .min_by_key(SocketAddr::is_ipv6)
        .ok_or_else(|| io::Error::other("the name has no address"))
}

/// A seat on a server.
#[derive(Debug)]
struct Connection {
    socket: UdpSocket,
    joiner: Joiner,
    welcome: Welcome,
    timeout: Duration,
    /// The joiner's clock, and when the server was last heard.
    ticked: Instant,
    heard: Instant,
}

impl Connection {
    fn join(server: impl ToSocketAddrs, options: &JoinOptions, mode: u32) -> Result<Self, Error> {
        let ticket = options.ticket.unwrap_or(Ticket {
            key: getrandom::u64().map_err(io::Error::from)? | 1,
            epoch: 0,
        });
        let socket = connect(resolve(server)?)?;
        let joiner = Joiner::new(ticket, options.token.as_bytes());
        let now = Instant::now();
        let mut connection = Self {
            socket,
            joiner,
            welcome: Welcome::default(),
            timeout: options.timeout,
            ticked: now,
            heard: now,
        };
        while now.elapsed() < options.timeout {
            connection.poll(|_| {})?;
            if let Some(Ok(welcome)) = connection.joiner.outcome() {
                return if welcome.mode == mode {
                    Ok(Self {
                        welcome,
                        ..connection
                    })
                } else {
                    Err(Error::WrongMode)
                };
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Err(Error::NoAnswer(connection.socket.peer_addr()?))
    }

    /// Hands over what has arrived, and keeps the seat.
    fn poll(&mut self, mut receive: impl FnMut(&[u8])) -> Result<(), Error> {
        let elapsed_ms = u32::try_from(self.ticked.elapsed().as_millis()).unwrap_or(u32::MAX);
        self.ticked += Duration::from_millis(elapsed_ms.into());
        // A long pause between calls is the game's silence, not the server's.
        self.heard += Duration::from_millis(elapsed_ms.saturating_sub(250).into());
        let mut joins = Vec::from_iter(self.joiner.tick(elapsed_ms));
        let mut buffer = [0; MAX_DATAGRAM + 1];
        for _ in 0..MAX_BATCH {
            match self.socket.recv(&mut buffer) {
                Ok(length) if length <= MAX_DATAGRAM => {
                    self.heard = Instant::now();
                    joins.extend(self.joiner.receive(&buffer[..length]));
                    receive(&buffer[..length]);
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) if !is_transient(&error) => return Err(error.into()),
                _ => {}
            }
        }
        self.send(joins)?;
        self.joiner.outcome().transpose()?;
        if self.heard.elapsed() > self.timeout {
            Err(Error::NoAnswer(self.socket.peer_addr()?))
        } else {
            Ok(())
        }
    }

    fn send(&self, datagrams: impl IntoIterator<Item = Vec<u8>>) -> io::Result<()> {
        let mut errors = datagrams
            .into_iter()
            .filter_map(|datagram| self.socket.send(&datagram).err());
        errors
            .find(|error| !is_transient(error))
            .map_or(Ok(()), Err)
    }
}

/// A [`Predictor`] that plays against `tickspec serve --authority`.
#[derive(Debug)]
pub struct Client {
    connection: Connection,
    predictor: Predictor,
}

impl Client {
    /// Joins a server, and waits until it has a seat.
    pub fn new(server: impl ToSocketAddrs) -> Result<Self, Error> {
        Self::join(server, &JoinOptions::default())
    }

    /// As [`Client::new`], with a token or another timeout.
    pub fn join(server: impl ToSocketAddrs, options: &JoinOptions) -> Result<Self, Error> {
        let connection = Connection::join(server, options, MODE_AUTHORITY)?;
        let mut config = predictor::Config::new(connection.welcome.seat);
        config.tick_ms = connection.welcome.tick_us / 1000;
        Ok(Self {
            predictor: Predictor::new(config)?,
            connection,
        })
    }

    /// Shows an order at once, sends it, and returns whether it is accepted.
    pub fn predict_input(&mut self, input: PlayerInput) -> bool {
        let accepted = self.predictor.predict_input(input);
        // Commands are sent again on every tick, and `update` reports a socket that stays broken.
        self.connection.send(self.predictor.take_datagram()).ok();
        accepted
    }

    /// Reconciles with the snapshots that have arrived, and advances by `delta_time` seconds.
    pub fn update(&mut self, delta_time: impl Into<f64>) -> Result<(), Error> {
        self.connection
            .poll(|datagram| drop(self.predictor.receive(datagram)))?;
        self.predictor.update(delta_time.into());
        Ok(self.connection.send(self.predictor.take_datagram())?)
    }

    /// The world as it should be shown now.
    pub fn get_frontend_snapshot(&self) -> FrontendSnapshot {
        self.predictor.get_frontend_snapshot()
    }
}

/// A [`LockstepClient`] that plays against `tickspec serve`.
#[derive(Debug)]
pub struct LockstepSession {
    connection: Connection,
    client: LockstepClient,
}

impl LockstepSession {
    /// Joins a room, and waits until it has a seat. With a ticket, it catches up from frame 0.
    pub fn join(server: impl ToSocketAddrs, options: &JoinOptions) -> Result<Self, Error> {
        let connection = Connection::join(server, options, MODE_ROOM)?;
        let client = LockstepClient::new(lockstep_client::Config::new(
            connection.welcome.seats as usize,
        ))?;
        Ok(Self { connection, client })
    }

    /// Sends the player's input, and returns the frames that have become ready, with their numbers.
    pub fn tick(&mut self, elapsed_ms: u32, input: u32) -> Result<Vec<(u32, Frame)>, Error> {
        self.connection
            .poll(|datagram| self.client.receive(datagram))?;
        let frames = std::iter::from_fn(|| self.client.consume()).collect();
        self.connection.send(self.client.tick(elapsed_ms, input))?;
        Ok(frames)
    }

    /// Reports the game's state hash after a frame that it has been given.
    pub fn report_hash(&self, frame: u32, hash: u64) -> Result<(), Error> {
        Ok(self.connection.send(self.client.report_hash(frame, hash))?)
    }

    /// Whether the match has ended, and the game has been given all of it.
    pub fn is_finished(&self) -> bool {
        self.client.is_finished()
    }

    /// The seat, and the room's settings.
    pub fn welcome(&self) -> Welcome {
        self.connection.welcome
    }

    /// The ticket with which a new session takes this seat over.
    pub fn ticket(&self) -> Ticket {
        self.connection.joiner.successor()
    }
}
