//! `proxy`.

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpListener, UdpSocket};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, value_parser};

use super::network::ConditionArgs;
use super::signals::handle_interrupts;
use super::udp::{parse_address, refuse_broadcast};
use super::{CommandResult, parse_duration, print};
use crate::base::{Error, INTERRUPT, bad_usage, clip};
use crate::live::Door;
use crate::live::proxy::{Cut, Proxy, Records, SERVER, Setup};
use crate::net::{Impairment, Live, NodeId};

#[derive(Args)]
pub struct ProxyArgs {
    /// The address that clients write to, by UDP or TCP. Port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = parse_address)]
    listen: SocketAddr,
    /// The server's address. Give it again with a client's number, or `server`, to harm only the
    /// packets to that node
    #[arg(long, value_name = "ADDR", required = true, value_parser = parse_target)]
    to: Vec<Target>,
    /// Harm only the packets from this node: `server`, or a client. Clients count from 0, in order
    /// of arrival
    #[arg(long, value_name = "NODE", value_parser = parse_node)]
    from: Option<NodeId>,
    /// Give one client a network of its own, such as 1:profile=mobile,loss=5%. Repeat it for several
    #[arg(long, value_name = "N:SETTINGS", value_parser = parse_client)]
    client: Vec<(NodeId, Impairment)>,
    /// The most clients at once
    #[arg(long, value_name = "N", default_value_t = 128, value_parser = value_parser!(u16).range(1..=4096))]
    max_clients: u16,
    /// The seed of the network
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Stop after this long [default: at Ctrl-C]
    #[arg(long, value_name = "SECONDS", value_parser = parse_duration)]
    time: Option<Duration>,
    /// Write each packet's fate to this new file, as tab-separated text
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Write what the clients send and receive to this new capture, for `tickspec audit` or Wireshark
    #[arg(long, value_name = "FILE")]
    pcap: Option<PathBuf>,
    /// Deliver each write in pieces, of which the first has this many bytes
    #[arg(long, value_name = "BYTES", value_parser = value_parser!(u16).range(1..), help_heading = "TCP")]
    split: Option<u16>,
    /// Deliver the writes of this long as one
    #[arg(long, value_name = "MS", value_parser = value_parser!(u32).range(1..=1000), help_heading = "TCP")]
    merge: Option<u32>,
    /// Do this to each connection, after --cut-after
    #[arg(long, value_enum, help_heading = "TCP")]
    cut: Option<Cut>,
    /// How long a connection lasts before --cut
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_duration, requires = "cut", help_heading = "TCP")]
    cut_after: Duration,
    #[command(flatten)]
    conditions: ConditionArgs,
}

#[derive(Clone, Copy)]
enum Target {
    Address(SocketAddr),
    Node(NodeId),
}

fn parse_node(text: &str) -> Result<NodeId, String> {
    match text.parse::<u16>() {
        _ if text == "server" => Ok(SERVER),
        Ok(number) => Ok(NodeId(number.into())),
        Err(_) => Err("expected `server`, or a client's number".to_owned()),
    }
}

fn parse_target(text: &str) -> Result<Target, String> {
    parse_node(text)
        .map(Target::Node)
        .or_else(|_| parse_address(text).map(Target::Address))
}

/// The settings of `--client` are the network's flags, without their dashes.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct ClientSettings {
    #[command(flatten)]
    conditions: ConditionArgs,
}

fn parse_client(text: &str) -> Result<(NodeId, Impairment), String> {
    let parts = text.split_once(':');
    let Some((Ok(number), settings)) = parts.map(|(number, settings)| (number.parse(), settings))
    else {
        return Err(
            "expected a client's number and its settings, such as 1:loss=5%,delay=80".to_owned(),
        );
    };
    let flags = settings
        .split(',')
        .map(|setting| format!("--{}", setting.trim().trim_start_matches('-')));
    let ClientSettings { conditions } = ClientSettings::try_parse_from(flags).map_err(|error| {
        let error = error.to_string();
        clip(
            error
                .lines()
                .next()
                .unwrap_or_default()
                .trim_start_matches("error: "),
            300,
        )
    })?;
    let impairment = conditions
        .refuse_idle_flags(None, None)
        .and_then(|()| conditions.impairment(None, None))
        .map_err(|error| error.to_string())?;
    Ok((NodeId(number), impairment.unwrap_or_default()))
}

impl ProxyArgs {
    fn setup(&self) -> Result<Setup, Error> {
        let (server, to) = match self.to[..] {
            [Target::Address(server)] => (server, None),
            [Target::Address(server), Target::Node(to)]
            | [Target::Node(to), Target::Address(server)] => (server, Some(to)),
            _ => {
                return bad_usage!(
                    "--to takes the server's address, as HOST:PORT, and at most one node besides"
                );
            }
        };
        refuse_broadcast(server)?;
        let is_here = server.ip() == self.listen.ip()
            || (self.listen.ip().is_unspecified() && server.ip().is_loopback());
        if is_here && server.port() == self.listen.port() {
            return bad_usage!(
                "--listen and --to are one address, so the proxy would send to itself"
            );
        } else if self
            .from
            .zip(to)
            .is_some_and(|(from, to)| (from == SERVER) == (to == SERVER))
        {
            return bad_usage!("--from and --to name no link: a client talks only to the server");
        }
        let split = self.split.map(|bytes| Live::Split {
            bytes: bytes.into(),
        });
        let merge = self.merge.map(|ms| Live::Merge { within: ms.into() });
        let stream_effects = Vec::from_iter(split.into_iter().chain(merge));
        if stream_effects.is_empty() && self.cut.is_none() {
            self.conditions.refuse_idle_flags(self.from, to)?;
        } else {
            self.conditions.refuse_idle_flags(None, None)?;
        }
        let own_impairments = BTreeMap::from_iter(self.client.iter().cloned());
        if own_impairments.len() < self.client.len() {
            return bad_usage!(
                "--client is given twice for one client; join its settings with a comma"
            );
        }
        let impairment = Impairment {
            from: self.from,
            to,
            ..self.conditions.impairment(None, None)?.unwrap_or_default()
        };
        impairment
            .validate_directions(SERVER, false)
            .map_err(Error::Usage)?;
        Ok(Setup {
            server,
            impairment,
            stream_effects,
            cut: self.cut.map(|cut| (cut, self.cut_after.into())),
            own_impairments,
            max_clients: self.max_clients.into(),
            seed: self.seed,
            length: self.time,
        })
    }
}

/// A game on UDP may well have a web server on the same port.
fn listen_on(address: SocketAddr) -> std::io::Result<(UdpSocket, Option<TcpListener>)> {
    match Door::open(address) {
        Ok(door) => Ok((door.datagrams, Some(door.calls))),
        Err(_) => Ok((UdpSocket::bind(address)?, None)),
    }
}

pub fn proxy(arguments: &ProxyArgs) -> CommandResult {
    let setup = arguments.setup()?;
    let paths = arguments.conditions.paths();
    paths
        .writes("--log", &arguments.log)
        .writes("--pcap", &arguments.pcap)
        .refuse_clashes()?;
    handle_interrupts();
    let (socket, listener) = listen_on(arguments.listen)
        .map_err(|error| Error::Usage(format!("cannot listen on {}: {error}", arguments.listen)))?;
    let log = |line: &str| drop(print(&format!("{line}\n")));
    let carried = socket.local_addr().and_then(|listen| {
        let records = Records::create(listen, arguments.log.as_deref(), arguments.pcap.as_deref())?;
        let server = setup.server;
        let has_tcp = listener.is_some();
        let proxy = Proxy::new(socket, listener, setup, records, &log)?;
        log(&format!("listening on {listen}\nforwarding to {server}"));
        if !has_tcp {
            log("note: it carries only UDP, since another program has this port for TCP");
        }
        if !listen.ip().is_loopback() {
            log("note: anyone who can reach this address can reach that server");
        }
        proxy.run(&INTERRUPT)
    });
    carried
        .map(|()| true)
        .map_err(|error| Error::Usage(error.to_string()))
}
