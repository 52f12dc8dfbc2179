//! Judges a packet capture. The first reading finds the rooms, and the second follows their seats.

mod flows;
mod report;

use std::collections::BTreeMap;
use std::io::Read;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use crate::base::{Error, bad_usage, count};
use crate::file::capture::{self, Checksum, Ending, Reading};
use crate::observe::capture::{CapturedRoom, Place};
use crate::observe::room::{Facts, RoomObserver};
use crate::report::Report;
use crate::wire::Format;
use flows::{Ends, Flow, Flows};

/// Only the busiest seats are followed. Together they remember this many frames, and each at most
/// `MAX_WINDOW`.
const MAX_SEATS: usize = 64;
const FRAMES: usize = 262_144;
const MAX_WINDOW: usize = 65_536;

pub struct Request {
    /// What messages call the capture.
    pub name: String,
    pub server: Option<SocketAddr>,
    pub facts: Facts,
    pub format: Option<Arc<Format>>,
}

struct Room {
    address: SocketAddr,
    clients: Vec<SocketAddr>,
    judge: CapturedRoom,
}

/// What one flow is to the rooms.
struct Route {
    room: usize,
    seat: usize,
    is_from_room: bool,
    has_checksums: bool,
}

/// What the two readings found.
struct Audit {
    reading: Reading,
    rooms: Vec<Room>,
    unfollowed_seats: usize,
    /// Datagrams of the rooms that were passed over: with a wrong checksum, and not all there.
    damaged: u64,
    partial: u64,
}

/// `open` gives the capture from its start.
pub fn audit<R: Read + Send>(
    request: &Request,
    open: impl Fn() -> Result<R, Error>,
) -> Result<Report, Error> {
    let (began, mut flows) = (Instant::now(), Flows::default());
    let dialect = RoomObserver::new(request.facts, &request.format).dialect;
    let reading = capture::read(&request.name, open()?, |datagram| {
        flows.add(&datagram, &dialect)
    })?;

    let is_wanted = |&((from, _), flow): &(Ends, &Flow)| {
        flow.is_from_room() && request.server.is_none_or(|server| server == from)
    };
    let mut seats = Vec::from_iter(
        flows
            .busiest_first()
            .into_iter()
            .filter(is_wanted)
            .map(|(ends, _)| ends),
    );
    if seats.is_empty() {
        return bad_usage!("{}", no_match(request, &reading, &flows));
    }
    let unfollowed_seats = seats.len().saturating_sub(MAX_SEATS);
    seats.truncate(MAX_SEATS);
    seats.sort();
    let (rooms, routes) = seat(request, &seats, &flows);

    let mut audit = Audit {
        reading,
        rooms,
        unfollowed_seats,
        damaged: 0,
        partial: 0,
    };
    capture::read(&request.name, open()?, |datagram| {
        let Some(route) = routes.get(&(datagram.from, datagram.to)) else {
            return;
        };
        if route.has_checksums && datagram.checksum() == Checksum::Wrong {
            audit.damaged += 1;
            return;
        }
        audit.partial += u64::from(!datagram.is_whole());
        let place = Place {
            number: datagram.number,
            seconds: datagram.seconds,
        };
        let (judge, whole) = (
            &mut audit.rooms[route.room].judge,
            datagram.is_whole().then_some(datagram.payload),
        );
        match route.is_from_room {
            true => judge.sent(route.seat, place, datagram.length, whole),
            false => judge.seats[route.seat].sends(place, datagram.length, whole),
        }
    })?;
    let mut report = report::summarise(request, audit);
    report.seconds = began.elapsed().as_secs_f64();
    Ok(report)
}

/// `seats` are flows from a room to a client, in order.
fn seat(request: &Request, seats: &[Ends], flows: &Flows) -> (Vec<Room>, BTreeMap<Ends, Route>) {
    let (mut rooms, mut routes) = (Vec::new(), BTreeMap::new());
    let window = MAX_WINDOW.min(FRAMES / seats.len());
    for (room, own) in seats.chunk_by(|a, b| a.0 == b.0).enumerate() {
        for (seat, &(server, client)) in own.iter().enumerate() {
            for (ends, is_from_room) in [((client, server), false), ((server, client), true)] {
                let has_checksums = flows.all.get(&ends).is_some_and(Flow::has_checksums);
                routes.insert(
                    ends,
                    Route {
                        room,
                        seat,
                        is_from_room,
                        has_checksums,
                    },
                );
            }
        }
        rooms.push(Room {
            address: own[0].0,
            clients: own.iter().map(|&(_, client)| client).collect(),
            judge: CapturedRoom::new(own.len(), window, request.facts, &request.format),
        });
    }
    (rooms, routes)
}

fn no_match(request: &Request, reading: &Reading, flows: &Flows) -> String {
    let (name, packets) = (&request.name, count(reading.packets, "packet"));
    let mut lines = vec![match (request.server, &request.format) {
        _ if flows.all.is_empty() => format!("{name} holds no UDP, in {packets}"),
        (Some(server), _) if flows.all.keys().all(|&(from, _)| from != server) => {
            format!("in {name}, {server} sends nothing")
        }
        (_, Some(_)) => format!("no room in {name} sends frames as the wire file describes them"),
        (_, None) => format!(
            "no room in {name} sends frames in the spec's format; --wire takes your own .proto"
        ),
    }];
    if let Ending::Cut(problem) | Ending::Damaged(problem) = &reading.ending {
        lines.push(problem.clone());
    }
    lines.extend(report::foreign_link(reading));
    lines.extend(report::partial(flows.partial));
    if flows.left_out > 0 {
        lines.push(format!(
            "there were too many flows, so {} went uncounted",
            count(flows.left_out, "datagram")
        ));
    }
    if !flows.all.is_empty() {
        lines.push(format!("its flows are:{}", flows.table()));
    }
    lines.join("\n")
}
