//! What the probe concludes from a single datagram. Each verdict here holds under any loss, delay
//! or reordering: the datagram is one that no correct room could ever have sent to that socket.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::Serialize;
use tickspec_proto::{FrameRequest, Welcome};
use tickspec_reference::codec::{Frame, MAX_DATAGRAM, MAX_SEATS};
use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use crate::contract::{Judged, Tally, fail, require};
use crate::wire::{
    Dialect, Format, FrameList, SERVER_CORE, SERVER_PACKET, ServerMessage, Side, WirePacket, sort,
    walk,
};

/// No network delivers one datagram more often than this.
const MAX_COPIES: u32 = 12;
/// Past this many frames, new ones are not remembered.
const MAX_FRAMES: usize = 100_000;

/// What is known of the room's configuration.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Facts {
    pub seats: Option<usize>,
    pub redundant_frames: Option<u32>,
    pub repair_budget: Option<u32>,
}

impl Facts {
    pub fn learn(&mut self, welcome: Welcome) {
        self.seats
            .get_or_insert((welcome.seats as usize).clamp(1, MAX_SEATS));
        self.redundant_frames
            .get_or_insert(welcome.redundant_frames);
        self.repair_budget = self
            .repair_budget
            .or(Some(welcome.repair_budget).filter(|&budget| budget > 0));
    }
}

#[derive(Clone, Default)]
pub struct Socket {
    /// Its seat, once one of its inputs has been seen in a frame, and the first such frame.
    pub seat: Option<(usize, u64)>,
    pub tails: u32,
    pub requests: Vec<FrameRequest>,
    /// How often each run of frames has come that only a tail can explain.
    copies: HashMap<(u32, u64), u32>,
    /// The rule to blame if its seat's word turns to zero, until it has sent a zero.
    pub keeps_word: Option<Rule>,
    /// Whether it has sent a datagram that may be read as anything.
    pub is_tainted: bool,
    /// Whether it has sent more inputs at once than a network makes copies.
    pub has_sent_burst: bool,
}

/// A `Frames` that broke no rule.
pub struct Seen {
    pub list: FrameList,
    /// Whether it can be a tail, and whether it can be part of a repair. It may be either.
    pub may_be_tail: bool,
    pub may_be_repair: bool,
}

pub struct RoomObserver {
    pub facts: Facts,
    pub dialect: Dialect,
    pub tally: Tally,
    pub sockets: Vec<Socket>,
    pub history: BTreeMap<u64, Frame>,
    /// The socket that sent each word.
    pub senders: HashMap<u32, usize>,
    /// The length of a full tail, once one has been seen.
    pub tail_length: Option<usize>,
    pub has_ended: bool,
    pub datagrams: u64,
    /// Datagrams that hold no frame and are no part of admission: how many, and the last.
    pub unread: (u64, Vec<u8>),
    /// The first field of a `Frames` that the spec does not have.
    pub unknown_field: Option<u64>,
    /// Whether any frames have come that only a repair explains.
    pub has_repaired: bool,
}

impl RoomObserver {
    pub fn new(facts: Facts, format: &Option<Arc<Format>>) -> Self {
        let sockets = vec![
            Socket {
                keeps_word: Some(ROOM_INPUT_HELD),
                ..Socket::default()
            };
            MAX_SEATS
        ];
        Self {
            facts,
            dialect: Dialect::new(SERVER_CORE, if format.is_some() { 0 } else { MAX_SEATS })
                .in_format(format),
            tally: Tally::new(false),
            sockets,
            history: BTreeMap::new(),
            senders: HashMap::new(),
            tail_length: None,
            has_ended: false,
            datagrams: 0,
            unread: (0, Vec::new()),
            unknown_field: None,
            has_repaired: false,
        }
    }

    pub fn published(&self) -> u64 {
        self.history
            .last_key_value()
            .map_or(0, |(number, _)| number + 1)
    }

    /// Judges a datagram for a socket whose every request and input is known.
    pub fn receive(&mut self, socket: usize, datagram: &[u8]) -> Judged<Vec<Seen>> {
        let mut seen = Vec::new();
        for message in self.read(datagram)? {
            if let ServerMessage::Frames(list) = message {
                seen.extend(self.frames(socket, list)?);
            }
        }
        Ok(seen)
    }

    pub fn measure(&mut self, size: usize) -> Judged {
        self.datagrams += 1;
        require!(
            self.tally,
            ROOM_SEND_SIZE,
            size <= MAX_DATAGRAM,
            "at most 1200 bytes",
            "{size} bytes"
        );
        Ok(())
    }

    /// Judges what needs nothing but the datagram itself.
    pub fn read(&mut self, datagram: &[u8]) -> Judged<Vec<ServerMessage>> {
        self.measure(datagram.len())?;
        let (packet, mut messages) = (
            WirePacket::<ServerMessage>::bytes(datagram.to_vec()),
            Vec::new(),
        );
        let decoded = packet.decode_each(&self.dialect, |message| messages.push(message));
        if self.dialect.format.is_none() {
            self.note_format(datagram);
        } else if messages.is_empty() {
            self.unread = (self.unread.0 + 1, datagram.to_vec());
        }
        // A server's own admission may answer in any format, and such an answer may come late.
        if let Err(why) = decoded
            && self.looks_like_frames(datagram)
        {
            fail!(
                ROOM_SEND_VALID,
                "a valid ServerPacket",
                format!("{why}, in \"{}\"", const_hex::encode(datagram))
            );
        }
        for message in &mut messages {
            match message {
                ServerMessage::Frames(list) => self.widen(list)?,
                _ => self.has_ended |= !self.history.is_empty(),
            }
        }
        Ok(messages)
    }

    /// Whether a datagram starts with the tag of `Frames`, and a length that fits it. In a user's
    /// format, whether it is well formed.
    fn looks_like_frames(&self, datagram: &[u8]) -> bool {
        if self.dialect.format.is_some() {
            return sort(datagram, self.dialect.schema(Side::Server), &self.dialect).is_ok();
        }
        let mut rest = datagram.strip_prefix(&[0x0a]).unwrap_or_default();
        prost::encoding::decode_varint(&mut rest).is_ok_and(|length| length == rest.len() as u64)
    }

    pub fn is_opaque(&self) -> bool {
        self.dialect.layout().is_opaque()
    }

    /// Whether a socket is seen to have a seat. Opaque frames do not show which.
    pub fn is_seated(&self, socket: usize) -> bool {
        self.sockets[socket].seat.is_some() || (self.is_opaque() && self.sockets[socket].tails > 0)
    }

    /// Gives each frame a word for every seat that any room can have.
    fn widen(&mut self, list: &mut FrameList) -> Judged {
        let layout = self.dialect.layout();
        if !layout.is_opaque() {
            list.frames
                .iter_mut()
                .for_each(|frame| frame.resize(MAX_SEATS, 0));
        }
        let seats = self.facts.seats.unwrap_or(MAX_SEATS);
        let is_within = layout.is_opaque()
            || list
                .frames
                .iter()
                .all(|frame| frame[seats..].iter().all(|&word| word == 0));
        require!(
            self.tally,
            ROOM_SEND_VALID,
            is_within,
            "frames of {seats} seats",
            "a frame that names a higher seat"
        );
        Ok(())
    }

    fn frames(&mut self, socket: usize, list: FrameList) -> Judged<Option<Seen>> {
        if list.frames.is_empty() {
            return Ok(None);
        }
        let (may_be_tail, may_be_repair) = self.explain(socket, &list)?;
        self.has_repaired |= !may_be_tail;
        for (number, frame) in list.numbered() {
            if self.remember(number, frame)? && !self.is_opaque() {
                self.inputs(number, frame)?;
                self.note_held(number, frame);
            }
        }
        Ok(Some(Seen {
            list,
            may_be_tail,
            may_be_repair,
        }))
    }

    /// Holds a frame to its first copy, and returns whether this is the first.
    pub fn remember(&mut self, number: u64, frame: &Frame) -> Judged<bool> {
        if let Some(first) = self.history.get(&number) {
            require!(
                self.tally,
                ROOM_HISTORY_IMMUTABLE,
                first == frame,
                self.show(number, first),
                self.show(number, frame)
            );
            return Ok(false);
        }
        Ok(self.history.len() < MAX_FRAMES && self.history.insert(number, frame.clone()).is_none())
    }

    pub fn show(&self, number: u64, frame: &[u32]) -> String {
        if self.is_opaque() {
            return format!("frame {number} is {}", self.dialect.layout().show(frame));
        }
        let last = frame.iter().rposition(|&word| word != 0).unwrap_or(0);
        format!("frame {number} is {:x?}", &frame[..=last])
    }

    /// Notes signs that the server has other field numbers than the spec.
    fn note_format(&mut self, datagram: &[u8]) {
        let (mut member, mut has_frames, mut is_whole) = (None, false, true);
        let walked = walk(
            datagram,
            SERVER_PACKET,
            &Dialect::EVERYTHING,
            &mut |record| {
                let name = record.known.map(|field| &*field.name);
                if record.depth == 0 {
                    member = name;
                } else if name.is_none() && member == Some("frames") {
                    self.unknown_field.get_or_insert(record.number);
                }
                has_frames |= record.depth > 0 && name == Some("frames");
                is_whole &= name.is_some();
            },
        );
        let is_admission = walked.is_ok()
            && is_whole
            && matches!(member, Some("welcome" | "challenge" | "refusal"));
        if !has_frames && !is_admission {
            self.unread = (self.unread.0 + 1, datagram.to_vec());
        }
    }

    /// Frames must be a tail, or lie within something that this socket has asked for.
    fn explain(&mut self, socket: usize, list: &FrameList) -> Judged<(bool, bool)> {
        let (first, end, length) = (list.first_frame, list.end(), list.frames.len());
        let actual = format!("socket {socket} is sent frames {first}..={}", end - 1);
        let mut sockets = self.sockets.iter();
        let any_request = sockets.any(|socket| !socket.requests.is_empty());
        let declared = self
            .facts
            .redundant_frames
            .map(|frames| frames.max(1) as usize);
        if !any_request && first > 0 && length <= 16 {
            self.tail_length = self.tail_length.or(declared).or(Some(length));
        }
        let full = self.tail_length.or(declared).unwrap_or(16);
        let is_tail_shaped = length == full || (first == 0 && length < full);
        if !any_request {
            require!(
                self.tally,
                ROOM_TAIL_LENGTH,
                is_tail_shaped,
                "tails of {full} frames",
                &actual
            );
        }

        let within = |request: &FrameRequest| request.from <= first && end - 1 <= request.to.into();
        let budget = self.facts.repair_budget.map_or(u64::MAX, u64::from);
        let affordable =
            |request: &FrameRequest| within(request) && end - u64::from(request.from) <= budget;
        let own = &mut self.sockets[socket];
        if own.is_tainted || own.requests.iter().any(affordable) {
            self.tally.exercise(ROOM_REPAIR_RANGE);
            return Ok((is_tail_shaped, true));
        }
        if own.copies.len() == MAX_FRAMES {
            own.copies.clear();
        }
        let copies = own.copies.entry((first, end)).or_default();
        *copies += 1;
        if is_tail_shaped && (*copies <= MAX_COPIES || self.has_ended) {
            own.tails += 1;
            return Ok((true, false));
        }
        let touches = |request: &FrameRequest| {
            u64::from(request.from.min(request.to)) < end && first <= request.from.max(request.to)
        };
        let own = &self.sockets[socket].requests;
        let (rule, expected) = match own.iter().rev().find(|request| touches(request)) {
            _ if is_tail_shaped && !any_request && self.sockets[socket].has_sent_burst => (
                ROOM_SEND_UNASKED,
                "one tail for each tick, however many inputs are sent".to_owned(),
            ),
            _ if is_tail_shaped && end == self.published() => (
                ROOM_TICK_FRAME,
                "a new frame in each tail, and not the same tail again and again".to_owned(),
            ),
            _ if own.iter().any(within) => (
                ROOM_BUDGET_LIMIT,
                format!("at most {budget} frames for one request"),
            ),
            Some(FrameRequest { from, to }) if from > to => (
                ROOM_REPAIR_NOTHING,
                format!("no answer to the request {from}..={to}"),
            ),
            Some(FrameRequest { from, to }) => (
                ROOM_REPAIR_RANGE,
                format!("only frames of the request {from}..={to}"),
            ),
            None if self
                .sockets
                .iter()
                .flat_map(|socket| &socket.requests)
                .any(within) =>
            {
                (
                    ROOM_REPAIR_PRIVATE,
                    "no answer to another seat's request".to_owned(),
                )
            }
            None if !own.is_empty() => (
                ROOM_REPAIR_RANGE,
                "a tail, or frames that it asked for".to_owned(),
            ),
            None => (
                ROOM_SEND_UNASKED,
                format!("only tails of {full} frames, since it has asked for nothing"),
            ),
        };
        let times = self.sockets[socket].copies[&(first, end)];
        fail!(
            rule,
            expected,
            if times > 1 {
                format!("{actual}, {times} times")
            } else {
                actual
            }
        )
    }

    /// No word is sent in two rounds, so one that is in two frames in a row has been held.
    fn note_held(&mut self, number: u64, frame: &[u32]) {
        let before = number
            .checked_sub(1)
            .and_then(|before| self.history.get(&before));
        let is_held = |(old, new): (&u32, &u32)| old == new && self.senders.contains_key(new);
        if before.is_some_and(|before| before.iter().zip(frame).any(is_held)) {
            self.tally.exercise(ROOM_INPUT_HELD);
        }
    }

    /// A new frame holds, for each of our seats, only a word that its own socket has sent.
    fn inputs(&mut self, number: u64, frame: &[u32]) -> Judged {
        for (seat, &word) in frame.iter().enumerate() {
            let holder = self
                .sockets
                .iter()
                .position(|socket| socket.seat.is_some_and(|(own, _)| own == seat));
            let actual = || format!("seat {seat} has {word:#x} in frame {number}");
            match (holder, self.senders.get(&word).copied()) {
                (Some(holder), _) if self.sockets[holder].is_tainted => {}
                (None, Some(sender)) => {
                    let other = self.sockets[sender].seat.map(|(other, _)| other);
                    require!(
                        self.tally,
                        ROOM_INPUT_SEAT,
                        other.is_none(),
                        format!(
                            "socket {sender}'s inputs stay in seat {}",
                            other.unwrap_or(seat)
                        ),
                        actual()
                    );
                    self.sockets[sender].seat = Some((seat, number));
                }

                (Some(holder), Some(sender)) => require!(
                    self.tally,
                    ROOM_INPUT_SEAT,
                    holder == sender,
                    "only socket {holder}'s inputs, and not socket {sender}'s",
                    actual()
                ),
                (Some(holder), None) if word == 0 => {
                    if let Socket {
                        keeps_word: Some(rule),
                        seat: Some((_, since)),
                        ..
                    } = self.sockets[holder]
                        && number > since
                    {
                        fail!(
                            rule,
                            "seat {seat} keeps its input, since it has sent no zero",
                            actual()
                        );
                    }
                }
                (Some(holder), None) => {
                    let rule = self.sockets[holder]
                        .keeps_word
                        .filter(|&rule| rule == ROOM_PACKET_DROP)
                        .unwrap_or(ROOM_INPUT_LATEST);
                    fail!(
                        rule,
                        "an input that socket {holder} has sent in a valid packet",
                        actual()
                    );
                }
                (None, None) => {}
            }
        }
        Ok(())
    }
}
