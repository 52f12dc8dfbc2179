//! Judges a packet capture. The first reading finds the rooms, and the second follows their seats.

mod flows;
mod report;
mod segments;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use tickspec_reference::codec::MAX_DATAGRAM;

use crate::base::{Error, bad_usage, count};
use crate::file::capture::{self, Checksum, Datagram, Ending, Reading};
use crate::observe::capture::{CapturedRoom, Memory, Place};
use crate::observe::room::{Facts, RoomObserver};
use crate::report::Report;
use crate::wire::{ClientMessage, Dialect, Format, ServerMessage};
use flows::{Dialects, Ends, Flows};
use segments::segment_size;

/// The most seats that are followed.
const MAX_SEATS: usize = 1024;

pub struct Request {
    /// What messages call the capture.
    pub name: String,
    pub server: Option<SocketAddr>,
    pub facts: Facts,
    pub format: Option<Arc<Format>>,
}

struct Room {
    address: SocketAddr,
    clients: Vec<Client>,
    judge: CapturedRoom,
}

struct Client {
    address: SocketAddr,
    /// Whether the datagrams that it is sent, and those that it sends, have checksums that show damage.
    gets_checksums: bool,
    sends_checksums: bool,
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
    down: Readability,
    up: Readability,
    /// The records that were taken for several datagrams.
    batches: u64,
}

/// Of the datagrams that went one way: how many there were, how many were passed over for a wrong
/// checksum, and how many were not all there.
#[derive(Default)]
struct Readability {
    datagrams: u64,
    damaged: u64,
    partial: u64,
}

/// `open` gives the capture from its start.
pub fn audit<R: Read + Send>(
    request: &Request,
    open: impl Fn() -> Result<R, Error>,
) -> Result<Report, Error> {
    let began = Instant::now();
    let dialects = Dialects {
        server: RoomObserver::new(request.facts, &request.format).dialect,
        client: Dialect::EVERYTHING.in_format(&request.format),
    };
    let mut flows = Flows::default();
    let reading = capture::read(&request.name, open()?, |datagram| {
        flows.add(&datagram, &dialects)
    })?;

    let mut seats = find_seats(request, &flows);
    if seats.is_empty() {
        return bad_usage!("{}", no_match(request, &reading, &flows));
    }
    let unfollowed_seats = seats.len().saturating_sub(MAX_SEATS);
    seats.truncate(MAX_SEATS);
    seats.sort();
    let (rooms, routes) = seat(request, &seats, &flows);
    drop(flows);

    let mut audit = Audit {
        reading,
        rooms,
        unfollowed_seats,
        down: Readability::default(),
        up: Readability::default(),
        batches: 0,
    };
    capture::read(&request.name, open()?, |datagram| {
        if let Some(route) = routes.get(&(datagram.from, datagram.to)) {
            audit.take(&datagram, route, &dialects);
        }
    })?;
    let mut report = report::summarise(request, audit);
    report.seconds = began.elapsed().as_secs_f64();
    Ok(report)
}

impl Audit {
    fn take(&mut self, datagram: &Datagram<'_>, route: &Route, dialects: &Dialects) {
        let readability = if route.is_from_room {
            &mut self.down
        } else {
            &mut self.up
        };
        readability.datagrams += 1;
        let place = Place {
            number: datagram.number,
            seconds: datagram.seconds,
        };
        let judge = &mut self.rooms[route.room].judge;
        let mut give = |length, bytes| match route.is_from_room {
            true => judge.sent(route.seat, place, length, bytes),
            false => judge.seats[route.seat].sends(place, length, bytes),
        };
        if !datagram.is_whole() {
            readability.partial += 1;
            // Unless it went in fragments, a long one may be a batch.
            if datagram.is_fragment || datagram.length <= MAX_DATAGRAM {
                give(datagram.length, None);
            }
            return;
        }
        let segment_size = match route.is_from_room {
            true => segment_size::<ServerMessage>(datagram.payload, &dialects.server),
            false => segment_size::<ClientMessage>(datagram.payload, &dialects.client),
        };
        if route.has_checksums && datagram.checksum() == Checksum::Wrong {
            readability.damaged += 1;
        } else if let Some(size) = segment_size {
            self.batches += 1;
            for segment in datagram.payload.chunks(size) {
                give(segment.len(), Some(segment));
            }
        } else {
            give(datagram.length, Some(datagram.payload));
        }
    }
}

/// The room and the client of each seat, the busiest first.
fn find_seats(request: &Request, flows: &Flows) -> Vec<Ends> {
    let flows = flows.busiest_first();
    let is_wanted = |from| request.server.is_none_or(|server| server == from);
    let from_rooms = flows
        .iter()
        .filter(|((from, _), flow)| flow.is_from_room() && is_wanted(*from));
    let mut seats = Vec::from_iter(from_rooms.map(|&(ends, _)| ends));
    let rooms = BTreeSet::from_iter(seats.iter().map(|&(room, _)| room));
    let served = BTreeSet::from_iter(seats.iter().copied());
    // A client that is never sent a frame has frozen too.
    for &((client, room), flow) in &flows {
        let is_new = !rooms.contains(&client) && !served.contains(&(room, client));
        if flow.is_from_player() && rooms.contains(&room) && is_new {
            seats.push((room, client));
        }
    }
    seats
}

/// `seats` are flows from a room to a client, in order.
fn seat(request: &Request, seats: &[Ends], flows: &Flows) -> (Vec<Room>, BTreeMap<Ends, Route>) {
    let mut rooms = Vec::new();
    let mut routes = BTreeMap::new();
    let memory = Memory::shared_by(seats.len());
    let has_checksums = |ends| flows.all.get(&ends).is_some_and(|flow| flow.has_checksums);
    for (room, own) in seats.chunk_by(|a, b| a.0 == b.0).enumerate() {
        let mut clients = Vec::new();
        for (seat, &(server, client)) in own.iter().enumerate() {
            for (ends, is_from_room) in [((client, server), false), ((server, client), true)] {
                let route = Route {
                    room,
                    seat,
                    is_from_room,
                    has_checksums: has_checksums(ends),
                };
                routes.insert(ends, route);
            }
            clients.push(Client {
                address: client,
                gets_checksums: has_checksums((server, client)),
                sends_checksums: has_checksums((client, server)),
            });
        }
        rooms.push(Room {
            address: own[0].0,
            clients,
            judge: CapturedRoom::new(own.len(), memory, request.facts, &request.format),
        });
    }
    (rooms, routes)
}

fn no_match(request: &Request, reading: &Reading, flows: &Flows) -> String {
    let (name, packets) = (&request.name, count(reading.packets, "packet"));
    let mut lines = vec![match (request.server, &request.format) {
        _ if flows.all.is_empty() && reading.passed_over.unread().is_empty() => {
            format!("{name} holds no UDP, in {packets}")
        }
        _ if flows.all.is_empty() => format!("no UDP could be read in {name}, of {packets}"),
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
    lines.extend(reading.passed_over.unread());
    lines.extend(reading.passed_over.unrelated());
    lines.extend(report::partial(flows.partial));
    if flows.left_out > 0 {
        lines.push(format!(
            "there were too many flows, so {} went uncounted",
            count(flows.left_out, "datagram")
        ));
    }
    lines.push(
        "a server on TCP, or of another design, is checked by `tickspec run --driver`".to_owned(),
    );
    if !flows.all.is_empty() {
        lines.push(format!("its flows are:{}", flows.table()));
    }
    lines.join("\n")
}
