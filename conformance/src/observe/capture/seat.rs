//! One client's traffic with a room, both ways.

use std::sync::Arc;

use tickspec_proto::server_packet::Msg;
use tickspec_reference::codec::{Frame, MAX_DATAGRAM, decode_server};
use tickspec_spec::rules::*;

use super::damage::Damage;
use super::story::Story;
use super::tails::Tails;
use super::{Evidence, Memory, Place};
use crate::contract::{Tally, Violation};
use crate::observe::client::request_breach;
use crate::observe::room::{Facts, RoomObserver};
use crate::wire::{ClientMessage, Dialect, Format, FrameList, ServerMessage, WirePacket};

/// Old frames that nobody asked for are a new match, once they have risen so many times in a row, or
/// if they begin at 0 after so long a silence.
const RESTART_RUN: u32 = 16;
const RESTART_SILENCE: f64 = 2.0;

/// Two seats keep pace while they are at most this many frames and seconds apart.
const PACE: (u64, f64) = (64, 1.0);

/// The most frames that one seat remembers, and what each costs beyond its words.
const MAX_HISTORY: usize = 65_536;
const OVERHEAD_BYTES: usize = 80;

fn bytes_of(frame: &Frame) -> usize {
    size_of_val(&frame[..]) + OVERHEAD_BYTES
}

pub struct Seat {
    seat: usize,
    memory: Memory,
    pub watch: RoomObserver,
    client_dialect: Dialect,
    pub story: Story,
    pub tails: Tails,
    /// How many matches began before the one that `story` tells.
    pub earlier_matches: u64,
    /// Whether it played in one of those, and how it froze in the first that it did.
    has_played_earlier: bool,
    earlier_freeze: Option<String>,
    pub(super) damage: Damage,
    /// The bytes of the frames that it remembers.
    history_bytes: usize,
    /// The first for each rule.
    evidence: Vec<Evidence>,
    /// An old frame has changed, unless this turns out to be a new match.
    doubt: Option<Evidence>,
    /// How many times old frames have risen, and to where.
    old_run: (u32, u64),
    framed_at: f64,
}

impl Seat {
    pub fn new(seat: usize, memory: Memory, facts: Facts, format: &Option<Arc<Format>>) -> Self {
        let has_index = format
            .as_ref()
            .is_none_or(|format| format.has_frame_index());
        Self {
            seat,
            memory,
            watch: RoomObserver::new(facts, format),
            client_dialect: Dialect::EVERYTHING.in_format(format),
            story: Story::new(memory.story_entries, has_index),
            tails: Tails::default(),
            earlier_matches: 0,
            has_played_earlier: false,
            earlier_freeze: None,
            damage: Damage::default(),
            history_bytes: 0,
            evidence: Vec::new(),
            doubt: None,
            old_run: (0, 0),
            framed_at: 0.0,
        }
    }

    pub fn has_played(&self) -> bool {
        self.has_played_earlier || self.story.has_played()
    }

    /// Why it seems to have frozen in some match, to follow its name.
    pub fn freeze(&self) -> Option<String> {
        self.earlier_freeze.clone().or_else(|| self.story.freeze())
    }

    /// The same, if it went on from another address.
    pub fn freeze_before_its_last_match(&self) -> Option<String> {
        self.earlier_freeze.clone()
    }

    fn evidence(&self, violation: Violation, place: Place) -> Evidence {
        Evidence {
            violation,
            seat: self.seat,
            place,
        }
    }

    fn keep(&mut self, found: Evidence) {
        if self
            .evidence
            .iter()
            .all(|own| own.violation.rule != found.violation.rule)
        {
            self.evidence.push(found);
        }
    }

    /// The client sends a datagram.
    pub fn sends(&mut self, place: Place, length: usize, datagram: Option<&[u8]>) {
        self.watch.tally.exercise(LOCKSTEP_CLIENT_SEND_VALID);
        if length > MAX_DATAGRAM {
            let violation = Violation::new(
                LOCKSTEP_CLIENT_SEND_VALID,
                "at most 1200 bytes",
                &format!("{length} bytes"),
            );
            return self.keep(self.evidence(violation, place));
        }
        let mut messages = Vec::new();
        if let Some(datagram) = datagram {
            // What does not decode may belong to the game's own admission.
            let packet = WirePacket::<ClientMessage>::bytes(datagram.to_vec());
            packet
                .decode_each(&self.client_dialect, |message| messages.push(message))
                .ok();
        }
        for message in messages {
            match message {
                ClientMessage::InputCmd(command) => {
                    self.story.plays(command.frame_index.into(), place.seconds);
                    self.story.echo.note_input(command.input, place.seconds);
                }
                ClientMessage::FrameRequest(request) => {
                    self.watch.tally.exercise(LOCKSTEP_CLIENT_REPAIR_NEEDED);
                    self.watch.tally.exercise(LOCKSTEP_CLIENT_REPAIR_LIMIT);
                    self.story.asks(request, place.seconds);
                    // The capture may lack any frame that the client has seen.
                    if let Some((rule, what)) = request_breach(request, None) {
                        let violation = Violation::new(rule, "a range of 1 to 256 frames", &what);
                        self.keep(self.evidence(violation, place));
                    }
                }
                _ => {}
            }
        }
    }

    /// The room sends the client a datagram. Returns the numbers of the frames that are new to it.
    pub(super) fn is_sent(
        &mut self,
        place: Place,
        length: usize,
        datagram: Option<&[u8]>,
    ) -> Vec<u64> {
        let messages = match datagram {
            Some(datagram) => self.watch.read(datagram),
            None => self.watch.measure(length).map(|()| Vec::new()),
        };
        let messages = messages.unwrap_or_else(|violation| {
            self.damage.is_seen |= violation.rule == ROOM_SEND_VALID;
            self.keep(self.evidence(violation, place));
            Vec::new()
        });
        let admission =
            datagram.filter(|_| messages.is_empty() && self.watch.dialect.format.is_none());
        if let Some(Msg::Welcome(welcome)) = admission
            .and_then(decode_server)
            .filter(|_| self.watch.history.is_empty())
        {
            self.watch.facts.learn(welcome);
        }
        let mut new = Vec::new();
        for message in messages {
            match message {
                ServerMessage::Frames(list) if !list.frames.is_empty() => {
                    self.frames(&list, place, &mut new)
                }
                ServerMessage::MatchEnd(end) => self.story.ends(end.frame_count.into()),
                _ => {}
            }
        }
        new
    }

    fn frames(&mut self, list: &FrameList, place: Place, new: &mut Vec<u64>) {
        let is_asked = self.story.has_asked_for(list);
        if !is_asked && self.is_restart(list, place.seconds) {
            self.begin_next_match();
        }
        let is_newest = list.end() > self.watch.published();
        if is_newest && !is_asked {
            self.tails.note(list, place);
        }
        let published = self.watch.published();
        for (number, frame) in list.numbered() {
            match self.watch.remember(number, frame) {
                Ok(true) => {
                    if number >= published && !self.watch.is_opaque() {
                        self.story.echo.note_frame(frame);
                    }
                    new.push(number);
                    self.history_bytes += bytes_of(frame);
                }
                Ok(false) => {}
                Err(violation) => {
                    let history = &self.watch.history;
                    let copies = [frame, &history[&number]];
                    // Had the first copy been moved ahead, this packet would not seem the newest.
                    let movable = if is_newest { &copies[..1] } else { &copies };
                    self.damage
                        .note_difference(number, copies, movable, history);
                    // Nothing else in its packet can show whether a lone frame is misplaced.
                    self.damage.is_seen |= list.frames.len() == 1;
                    if self.doubt.is_none() {
                        self.doubt = Some(self.evidence(violation, place));
                    }
                }
            }
        }
        if (is_newest || is_asked)
            && let Some(found) = self.doubt.take()
        {
            self.keep(found);
        }
        // The newest frame stays, since it says how far the match has come.
        while self.watch.history.len() > 1
            && (self.history_bytes > self.memory.history_bytes
                || self.watch.history.len() > MAX_HISTORY)
            && let Some((_, oldest)) = self.watch.history.pop_first()
        {
            self.history_bytes -= bytes_of(&oldest);
        }
        self.story.is_sent(list, place.seconds);
        self.framed_at = place.seconds;
    }

    fn begin_next_match(&mut self) {
        self.has_played_earlier = self.has_played();
        self.earlier_freeze = self.freeze();
        self.earlier_matches += 1;
        self.story = self.story.sequel();
        self.watch.history.clear();
        self.history_bytes = 0;
        self.watch.has_ended = false;
        self.doubt = None;
        self.old_run = (0, 0);
    }

    /// Whether the two are at the same point of their matches, at the same time.
    pub(super) fn keeps_pace_with(&self, other: &Self) -> bool {
        let apart = self.watch.published().abs_diff(other.watch.published());
        let may_be_restarting = self.old_run.0 + other.old_run.0 > 0;
        apart <= PACE.0 && (self.framed_at - other.framed_at).abs() <= PACE.1 && !may_be_restarting
    }

    fn is_restart(&mut self, list: &FrameList, seconds: f64) -> bool {
        let (run, reached) = self.old_run;
        self.old_run = match list.end() {
            end if end >= self.watch.published() => (0, 0),
            end if end > reached => (run + 1, end),
            _ => (run, reached),
        };
        let has_paused = self.watch.has_ended || seconds - self.framed_at >= RESTART_SILENCE;
        let is_afresh = self.old_run.0 > 0 && list.first_frame == 0 && has_paused;
        is_afresh || self.old_run.0 >= RESTART_RUN
    }

    pub(super) fn finish(&mut self, tally: &mut Tally) -> Vec<Evidence> {
        let (requests, inputs) = (self.story.requests, self.story.inputs);
        if let Some((violation, place)) =
            self.tails.judge(self.watch.facts, requests, inputs, tally)
        {
            self.keep(self.evidence(violation, place));
        }
        tally.add_counts(&self.watch.tally);
        std::mem::take(&mut self.evidence)
    }
}
