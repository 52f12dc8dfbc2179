//! `serve` and `probe`.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use clap::{Args, value_parser};
use tickspec_proto::Welcome;
use tickspec_reference::admission::{MODE_AUTHORITY, MODE_ROOM};
use tickspec_reference::authority::Authority;
use tickspec_reference::room::MAX_FRAMES;
use tickspec_reference::udp::resolve;

use super::catalogue::AdapterArgs;
use super::network::NetworkArgs;
use super::output::ReportArgs;
use super::paths::Paths;
use super::signals::handle_interrupts;
use super::subject::WireArgs;
use super::{CommandResult, parse_duration, print};
use crate::base::{Error, Hex, INTERRUPT, bad_usage, count};
use crate::contract::REPAIR_BUDGET;
use crate::live::probe::Target;
use crate::live::serve::{Game, Server, Setup};
use crate::net::Roster;
use crate::observe::room::Facts;
use crate::roles::room::{RoomConfig, RoomRole};
use crate::wire::{Dialect, SERVER_ALL};

const MAX_TOKEN: usize = 256;

pub fn parse_address(text: &str) -> Result<SocketAddr, String> {
    resolve(text).map_err(|error| format!("{error}; expected HOST:PORT, such as 127.0.0.1:5000"))
}

pub fn refuse_broadcast(address: SocketAddr) -> Result<(), Error> {
    let ip = address.ip();
    if address.port() == 0 || ip.is_unspecified() || ip.is_multicast() || ip == Ipv4Addr::BROADCAST
    {
        return bad_usage!("{address} is not the address of one server");
    }
    Ok(())
}

fn parse_token(text: &str) -> Result<String, String> {
    if text.len() <= MAX_TOKEN {
        Ok(text.to_owned())
    } else {
        Err(format!("a token has at most {MAX_TOKEN} bytes"))
    }
}

#[derive(Args)]
#[command(after_help = "Traffic is not encrypted: anyone who can read it learns the token.")]
pub struct ServeArgs {
    /// The address to listen on. Port 0 picks a free one. Anything but loopback needs --token
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:5000", value_parser = parse_address)]
    listen: SocketAddr,
    /// The match starts when this many clients have joined
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u8).range(1..=16))]
    seats: u8,
    /// Run the snapshot authority, and not the lockstep room
    #[arg(long, conflicts_with_all = ["wire", "fault", "variant", "redundant_frames", "repair_budget"])]
    authority: bool,
    /// Ticks a second [default: 30, or 20 for the authority]
    #[arg(long, value_name = "HZ", value_parser = value_parser!(u16).range(1..=2000))]
    tick_rate: Option<u16>,
    /// End the match after this many frames
    #[arg(long, value_name = "N", default_value_t = MAX_FRAMES, value_parser = value_parser!(u32).range(1..=i64::from(MAX_FRAMES)))]
    frames: u32,
    /// How many of its newest frames the server repeats in each packet
    #[arg(long, value_name = "N", default_value_t = RoomConfig::default().redundant_frames)]
    redundant_frames: u32,
    /// How many frames a seat can have repaired in one tick
    #[arg(long, value_name = "N", default_value_t = RoomConfig::default().repair_budget, value_parser = value_parser!(u32).range(1..=65_536))]
    repair_budget: u32,
    /// What a client must know in order to join
    #[arg(long, env = "TICKSPEC_TOKEN", hide_env_values = true, value_parser = parse_token)]
    token: Option<String>,
    /// The seed of the simulated network
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// With --wire, what a seat is sent in answer to each datagram until its first input. Give one
    /// for all seats, or one for each
    #[arg(long, value_name = "HEX", value_parser = Hex::parse, requires = "wire")]
    welcome: Vec<Hex>,
    #[command(flatten)]
    wire: WireArgs,
    #[command(flatten)]
    deviation: AdapterArgs,
    #[command(flatten)]
    network: NetworkArgs,
}

pub fn serve(arguments: &ServeArgs) -> CommandResult {
    let ServeArgs {
        listen,
        redundant_frames,
        repair_budget,
        ..
    } = *arguments;
    let seats = usize::from(arguments.seats);
    let token = arguments.token.clone().unwrap_or_default();
    let format = arguments.wire.open_lockstep()?;
    if let Some(format) = &format {
        if !listen.ip().is_loopback() || !token.is_empty() {
            return bad_usage!(
                "with --wire there is no admission, so `serve` takes no token, and listens only on loopback"
            );
        } else if format.layout.is_opaque() {
            return bad_usage!(
                "`serve` cannot write frames that are `opaque`; describe their layout"
            );
        } else if seats > format.layout.max_seats() || arguments.welcome.len() > seats {
            return bad_usage!(
                "--seats is more than the wire file's mask can name, or less than there are --welcome flags"
            );
        }
    }
    if token.is_empty() && !listen.ip().is_loopback() {
        return bad_usage!(
            "{listen} is not loopback, so anyone could join: give a --token. Traffic is \
             not encrypted"
        );
    }
    let welcome = Welcome {
        seats: seats as u32,
        ..Welcome::default()
    };
    let (game, welcome, ticks_per_second) = if arguments.authority {
        // Clients count the authority's time in whole milliseconds.
        let tick_ms = (1000.0 / f64::from(arguments.tick_rate.unwrap_or(20))).round();
        if !(5.0..=250.0).contains(&tick_ms) {
            return bad_usage!("the authority's --tick-rate is from 4 to 200");
        }
        let authority = Authority::new(seats)
            .map_err(|_| Error::Usage("the authority takes at most 4 --seats".to_owned()))?;
        (
            Game::Authority(authority),
            Welcome {
                mode: MODE_AUTHORITY,
                ..welcome
            },
            1000.0 / tick_ms,
        )
    } else {
        let mut subject = arguments.deviation.subject_for("room")?;
        subject.hello.wire.clone_from(&format);
        let room = subject
            .make::<RoomRole>(&RoomConfig {
                seats,
                redundant_frames,
                repair_budget,
            })
            .map_err(Error::Usage)?;
        let repair_budget = if subject.hello.has(REPAIR_BUDGET) {
            repair_budget
        } else {
            0
        };
        (
            Game::Room(room),
            Welcome {
                mode: MODE_ROOM,
                redundant_frames,
                repair_budget,
                ..welcome
            },
            arguments.tick_rate.unwrap_or(30).into(),
        )
    };
    let welcome = Welcome {
        tick_us: (1e6 / ticks_per_second).round() as u32,
        ..welcome
    };
    arguments.network.refuse_idle_flags()?;
    let impairment = arguments.network.impairment()?.unwrap_or_default();
    let roster = Roster {
        players: seats,
        has_server: true,
        spectators: 0,
    };
    impairment.validate_ends(roster).map_err(Error::Usage)?;
    if impairment
        .from
        .zip(impairment.to)
        .is_some_and(|(from, to)| roster.is_player(from) && roster.is_player(to))
    {
        return bad_usage!(
            "--from and --to name two seats, which talk only to the server, node {seats}"
        );
    }
    let setup = Setup {
        game,
        welcome,
        token,
        dialect: Dialect::new(SERVER_ALL, seats).in_format(&format),
        welcomes: arguments.welcome.iter().map(|hex| hex.0.clone()).collect(),
        ticks_per_second,
        length: arguments.frames,
        impairment,
        seed: arguments.seed,
    };

    handle_interrupts();
    let log = |line: &str| drop(print(&format!("{line}\n")));
    let served = UdpSocket::bind(listen).and_then(|socket| {
        log(&format!("listening on {}", socket.local_addr()?));
        log(&format!(
            "waiting for {}; traffic is not encrypted",
            count(seats as u64, "player")
        ));
        if listen.ip().is_unspecified() {
            log(
                "note: on a host with several addresses, a reply may leave from another than \
             the one that a client wrote to, and be ignored; if so, name that one in \
             --listen",
            );
        }
        Server::new(socket, setup, &log)?.run(&INTERRUPT)
    });
    served
        .map(|()| true)
        .map_err(|error| Error::Usage(format!("cannot serve on {listen}: {error}")))
}

#[derive(Args)]
pub struct ProbeArgs {
    /// The room's address. The probe takes its seats, so do not aim it at a match that matters
    #[arg(value_name = "ADDR", value_parser = parse_address)]
    address: SocketAddr,
    /// How many seats the room has [default: what it says, or else as many as it takes to start]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=16))]
    seats: Option<u8>,
    /// How many of its newest frames the server repeats in each packet, if it does not say
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=16))]
    redundant_frames: Option<u32>,
    /// Its repair budget, if it has one and does not say
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    repair_budget: Option<u32>,
    /// The datagram that a seat sends first, for a server with its own admission. Give one for all
    /// seats, or one for each
    #[arg(long, value_name = "HEX", value_parser = Hex::parse)]
    greeting: Vec<Hex>,
    /// The password that the server asks of a client that joins
    #[arg(long, env = "TICKSPEC_TOKEN", hide_env_values = true, value_parser = parse_token)]
    token: Option<String>,
    /// How long to wait for the server's first frame
    #[arg(long, value_name = "SECONDS", default_value = "6", value_parser = parse_duration)]
    timeout: Duration,
    /// The longest that it goes on after that, up to 10 minutes
    #[arg(long, value_name = "SECONDS", default_value = "8", value_parser = parse_duration)]
    time: Duration,
    /// The seed of the odd datagrams
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    wire: WireArgs,
    #[command(flatten)]
    report: ReportArgs,
}

pub fn probe(arguments: &ProbeArgs) -> CommandResult {
    let ProbeArgs {
        address,
        redundant_frames,
        repair_budget,
        seed,
        time,
        timeout,
        ..
    } = *arguments;
    refuse_broadcast(address)?;
    if time.max(timeout) > Duration::from_secs(600)
        || arguments
            .greeting
            .iter()
            .any(|greeting| greeting.0.len() > 1200)
    {
        return bad_usage!(
            "--time and --timeout are at most 10 minutes, and a --greeting at most 1200 bytes"
        );
    }
    if arguments.greeting.len() > arguments.seats.unwrap_or(16).into() {
        return bad_usage!("there is a --greeting for more seats than the room has");
    }
    let facts = Facts {
        seats: arguments.seats.map(usize::from),
        redundant_frames,
        repair_budget,
    };
    let greetings = arguments
        .greeting
        .iter()
        .map(|greeting| greeting.0.clone())
        .collect();
    let target = Target {
        address,
        facts,
        token: arguments.token.clone().unwrap_or_default(),
        greetings,
        format: arguments.wire.open_lockstep()?,
        seed,
        patience: timeout,
        time,
    };
    let paths = Paths::default().reads("--wire", &arguments.wire.wire);
    arguments
        .report
        .deliver(paths, || crate::live::probe::probe(&target))
}
