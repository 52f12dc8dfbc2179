//! Where a connection goes on to, and how the relay dials it.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr};

use mio::net::TcpStream;
use socket2::{Domain, Socket, Type};

/// Loopback would otherwise take in megabytes for a reader that has stopped.
const NARROW_BUFFER_BYTES: usize = 2048;
#[cfg(unix)]
const NARROW_SEGMENT_BYTES: u32 = 536;

#[derive(Clone, Copy)]
pub struct Route {
    pub to: SocketAddr,
    /// The address that the callee sees, if not the usual one.
    pub source: Option<IpAddr>,
    /// Whether the callee soon notices that the relay has stopped reading.
    pub is_narrow: bool,
    /// Whether a refusal only means that the callee has not yet started.
    pub waits_for_listener: bool,
    /// Whether the callee's port is wanted again at once. The system keeps a port for a minute from
    /// whoever closed first, unless the connection is reset.
    pub spares_the_port: bool,
}

impl Route {
    pub fn to(to: SocketAddr) -> Self {
        Self {
            to,
            source: None,
            is_narrow: false,
            waits_for_listener: false,
            spares_the_port: false,
        }
    }

    /// The socket becomes writable once it is known how the call went.
    pub fn dial(self) -> io::Result<TcpStream> {
        let socket = Socket::new(Domain::for_address(self.to), Type::STREAM, None)?;
        socket.set_nonblocking(true)?;
        socket.set_tcp_nodelay(true)?;
        if let Some(source) = self.source {
            socket.bind(&SocketAddr::new(source, 0).into())?;
        }
        if self.is_narrow {
            socket.set_recv_buffer_size(NARROW_BUFFER_BYTES).ok();
            #[cfg(unix)]
            socket.set_tcp_mss(NARROW_SEGMENT_BYTES).ok();
        }
        match socket.connect(&self.to.into()) {
            Err(error) if !is_under_way(&error) => Err(error),
            _ => Ok(TcpStream::from_std(socket.into())),
        }
    }
}

fn is_under_way(error: &io::Error) -> bool {
    #[cfg(unix)]
    if error.raw_os_error() == Some(rustix::io::Errno::INPROGRESS.raw_os_error()) {
        return true;
    }
    error.kind() == ErrorKind::WouldBlock
}
