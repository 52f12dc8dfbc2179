//! The TCP connections that a relay carries. Order and back-pressure are kept, in bounded memory.

mod connection;
mod end;
mod route;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::net::SocketAddr;

use mio::net::{TcpListener, TcpStream};
use mio::{Interest, Registry, Token};

use crate::net::{Ends, Ms, Parting};
use connection::{Connection, Stage};
pub use connection::{ConnectionId, Heading, Segment, Side};
pub use end::{Ending, Shape};
pub use route::Route;

/// Tokens below this are those of UDP sockets.
const FIRST_TOKEN: usize = 1 << 30;
/// The most that one read takes.
const SEGMENT_BYTES: usize = 16 << 10;

/// A connection that has been accepted. Dropping it turns the caller away.
pub struct Call {
    /// The number that the listener was added under.
    pub listener: usize,
    pub from: SocketAddr,
    socket: TcpStream,
}

pub enum StreamEvent {
    Called(Call),
    /// It is for the relay's owner to put on its link.
    Read(Segment),
    /// The callee did not answer, so the caller has been reset.
    Refused(ConnectionId, io::Error),
    Finished(ConnectionId),
}

pub struct Streams {
    registry: Registry,
    /// By token, with their numbers.
    listeners: BTreeMap<usize, (usize, TcpListener)>,
    /// The id of each is its caller's token, and its callee's is the next.
    connections: BTreeMap<ConnectionId, Connection>,
    /// Those that have something to do, now or at some time.
    busy: BTreeSet<ConnectionId>,
    next_token: usize,
    events: Vec<StreamEvent>,
    buffer: Vec<u8>,
}

impl Streams {
    pub fn new(registry: Registry) -> Self {
        Self {
            registry,
            listeners: BTreeMap::new(),
            connections: BTreeMap::new(),
            busy: BTreeSet::new(),
            next_token: FIRST_TOKEN,
            events: Vec::new(),
            buffer: vec![0; SEGMENT_BYTES],
        }
    }

    fn take_tokens(&mut self) -> usize {
        let first = self.next_token;
        self.next_token += Side::BOTH.len();
        first
    }

    pub fn listen(&mut self, number: usize, listener: std::net::TcpListener) -> io::Result<()> {
        listener.set_nonblocking(true)?;
        let mut listener = TcpListener::from_std(listener);
        let token = self.take_tokens();
        self.registry
            .register(&mut listener, Token(token), Interest::READABLE)?;
        self.listeners.insert(token, (number, listener));
        Ok(())
    }

    pub fn stop_listening(&mut self, number: usize) {
        self.listeners.retain(|_, (own, _)| *own != number);
    }

    /// Puts a call through. `link` goes from the caller to the callee.
    pub fn connect(&mut self, call: Call, link: Ends, route: Route) -> io::Result<ConnectionId> {
        let mut socket = call.socket;
        socket.set_nodelay(true).ok();
        let id = ConnectionId(self.take_tokens());
        self.registry.register(
            &mut socket,
            Token(id.0),
            Interest::READABLE | Interest::WRITABLE,
        )?;
        self.connections
            .insert(id, Connection::new(id, link, socket, route));
        self.busy.insert(id);
        Ok(id)
    }

    /// What has happened since it was last asked.
    pub fn take_events(&mut self) -> Vec<StreamEvent> {
        std::mem::take(&mut self.events)
    }

    pub fn sever(&mut self, id: ConnectionId, side: Side, way: Parting) {
        if let Some(connection) = self.connections.get_mut(&id) {
            connection.sever(side, way, &mut self.buffer);
            self.busy.insert(id);
        }
    }

    pub fn set_stalled(&mut self, id: ConnectionId, is_stalled: bool) {
        if let Some(connection) = self.connections.get_mut(&id) {
            connection.set_stalled(is_stalled);
            self.busy.insert(id);
        }
    }

    pub(super) fn next_work(&self) -> Option<Ms> {
        let times = self
            .busy
            .iter()
            .filter_map(|id| self.connections.get(id)?.next_work());
        times
            .chain((!self.events.is_empty()).then_some(Ms::ZERO))
            .min()
    }

    /// Counts a segment that sets out.
    pub(super) fn expect(&mut self, heading: Heading, length: usize) {
        if let Some(connection) = self.connections.get_mut(&heading.connection) {
            connection.end(heading.to).expect(length);
        }
    }

    /// Writes on a segment that has crossed its link.
    pub(super) fn write(&mut self, heading: Heading, bytes: Vec<u8>, shape: Shape, now: Ms) {
        if let Some(connection) = self.connections.get_mut(&heading.connection) {
            let reset = connection.write(heading, bytes, shape, now);
            self.events.extend(reset.map(StreamEvent::Read));
            self.busy.insert(heading.connection);
        }
    }

    /// Does all that can be done, given the tokens of the sockets that the system has told of.
    pub(super) fn work(&mut self, stirred: Vec<usize>, now: Ms) {
        for token in stirred {
            let side = Side::BOTH[token % Side::BOTH.len()];
            let id = ConnectionId(token - side as usize);
            if let Some(connection) = self.connections.get_mut(&id) {
                let end = connection.end(side);
                end.may_read = true;
                end.may_write = true;
                self.busy.insert(id);
            }
            self.accept(token);
        }
        for id in std::mem::take(&mut self.busy) {
            self.work_on(id, now);
        }
    }

    fn accept(&mut self, token: usize) {
        while let Some((number, listener)) = self.listeners.get(&token) {
            match listener.accept() {
                Ok((socket, from)) => {
                    let listener = *number;
                    self.events.push(StreamEvent::Called(Call {
                        listener,
                        from,
                        socket,
                    }));
                }
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::ConnectionAborted | ErrorKind::Interrupted
                    ) => {}
                Err(_) => return,
            }
        }
    }

    fn work_on(&mut self, id: ConnectionId, now: Ms) {
        let Some(connection) = self.connections.get_mut(&id) else {
            return;
        };
        let answer = match connection.stage {
            Stage::DialsAt(time) if time <= now => dial(connection, id, &self.registry),
            Stage::Ringing => connection.listen_for_answer(),
            _ => Ok(()),
        };
        if let Err(error) = answer
            && connection.take_refusal(now)
        {
            self.events.push(StreamEvent::Refused(id, error));
        }
        let segments = connection.work(&mut self.buffer, now);
        self.events
            .extend(segments.into_iter().map(StreamEvent::Read));
        if connection.is_finished() {
            self.connections.remove(&id);
            self.events.push(StreamEvent::Finished(id));
        } else if connection.next_work().is_some() {
            self.busy.insert(id);
        }
    }
}

fn dial(connection: &mut Connection, id: ConnectionId, registry: &Registry) -> io::Result<()> {
    let mut socket = connection.route.dial()?;
    let token = Token(id.0 + Side::Callee as usize);
    registry.register(&mut socket, token, Interest::READABLE | Interest::WRITABLE)?;
    connection.end(Side::Callee).socket = Some(socket);
    connection.stage = Stage::Ringing;
    Ok(())
}
