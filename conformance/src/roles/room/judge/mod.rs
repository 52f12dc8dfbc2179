//! The judge of a room: its state, and the steps that send no frames.

mod arbiter;
mod expectation;
mod repair;
mod sent;
mod situations;
mod ticks;

use tickspec_proto::InputCmd;
use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::{Reply, RoomConfig, RoomRole, Step, expect, widest};
use crate::base::flow;
use crate::contract::{
    ARBITER, Hello, Judge, Judged, REPAIR_BUDGET, Receiver, Situations, Tally, Unmet, fail,
};
use crate::wire::{ClientMessage, Dialect, Reading, SERVER_CORE, Side, WirePacket};
use arbiter::Votes;
use sent::Sent;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Waiting,
    Running,
    /// With the number of ticks since the end.
    Ended(u32),
}

#[derive(Clone)]
pub struct Seat {
    /// Unknown after an ambiguous datagram, until the next frame shows it.
    pending: Option<u32>,
    /// The rule that gave `pending` its value, or left it alone, most recently.
    cause: Rule,
    /// The last word that it sent since the last frame.
    sent: Option<u32>,
    pub kicked: bool,
    budget: u32,
    /// How much ticks have given back to its budget, in all.
    refilled: u64,
}

impl Seat {
    pub fn kick(&mut self) {
        *self = Seat {
            pending: Some(0),
            cause: ROOM_KICK_ZERO,
            kicked: true,
            ..*self
        };
    }
}

pub struct RoomJudge {
    config: RoomConfig,
    incoming: Dialect,
    pub outgoing: Dialect,
    /// Whether a datagram may have done what no rule describes.
    is_blind: bool,
    pub has_budget: bool,
    takes_bytes: bool,
    pub state: State,
    pub seats: Vec<Seat>,
    /// Every frame's words, end to end, and where each starts and ends.
    history: Vec<u32>,
    bounds: Vec<usize>,
    /// The rule to blame if the next tick does not fit the state.
    state_cause: Rule,
    /// Rules that steps have brought into play, and the next frame will test.
    at_stake: Vec<Rule>,
    pub votes: Votes,
    pub sent: Sent,
}

impl Judge<RoomRole> for RoomJudge {
    fn new(config: &RoomConfig, hello: &Hello) -> Self {
        let seat = Seat {
            pending: Some(0),
            cause: ROOM_TICK_FRAME,
            sent: None,
            kicked: false,
            budget: config.repair_budget,
            refilled: 0,
        };
        Self {
            config: *config,
            incoming: RoomRole::dialect(config, hello),
            outgoing: if hello.has(ARBITER) {
                widest(config, hello).1
            } else {
                Dialect::new(SERVER_CORE, config.seats).in_format(&hello.wire)
            },
            is_blind: false,
            has_budget: hello.has(REPAIR_BUDGET),
            takes_bytes: hello.takes_bytes(),
            state: State::Waiting,
            seats: vec![seat; config.seats],
            history: Vec::new(),
            bounds: vec![0],
            state_cause: ROOM_TICK_FRAME,
            at_stake: Vec::new(),
            votes: Votes::default(),
            sent: Sent::default(),
        }
    }

    fn judge(&mut self, step: &Step, reply: &Reply, tally: &mut Tally) -> Judged {
        self.votes.begin_step();
        let reading = match step {
            Step::Receive { packet, .. } => packet.read(&self.incoming),
            _ => Reading::Dropped,
        };
        self.is_blind |=
            matches!(reading, Reading::Ambiguous) && self.incoming.has_extras(Side::Client);
        if self.is_blind {
            return Ok(());
        }
        match (step, &reading) {
            (Step::Kick { seat }, _) => {
                self.seats[*seat].kick();
                self.put_at_stake(ROOM_KICK_ZERO);
            }
            (Step::Receive { seat, .. }, Reading::Regular(message)) => {
                if let ClientMessage::StateHash(report) = **message {
                    let published = (self.state == State::Running).then_some(self.published());
                    self.votes
                        .report(*seat, report, published, &mut self.seats, tally);
                }
            }
            (_, Reading::Ambiguous) if self.incoming.implements(3) => self.votes.lose_track(),
            _ => {}
        }
        self.votes
            .follow_notices(reply, &self.outgoing, &mut self.seats);
        self.sent
            .decode(reply, &self.seats, &self.outgoing, self.takes_bytes, tally)?;
        match step {
            Step::Start => self.start(tally)?,
            Step::Tick => self.tick(tally)?,
            Step::End => self.end(tally)?,
            Step::Kick { .. } => self.silence(ROOM_SEND_UNASKED, tally)?,
            Step::Receive { seat, packet } => self.receive(*seat, packet, reading, tally)?,
        }
        self.match_end()?;
        self.votes.judge(&self.sent, &self.seats)
    }

    fn situations(&self, step: &Step) -> Situations {
        situations::of(self, step)
    }

    fn meets(&self, step: &Step, _: &Reply, expect: &Vec<expect::Expected>) -> Result<(), Unmet> {
        if self.is_blind {
            Ok(())
        } else {
            expectation::meets(self, step, expect)
        }
    }
}

impl RoomJudge {
    fn published(&self) -> u32 {
        self.bounds.len() as u32 - 1
    }

    fn frame(&self, number: u64) -> &[u32] {
        &self.history[self.bounds[number as usize]..self.bounds[number as usize + 1]]
    }

    pub fn judged_seats(&self) -> impl Iterator<Item = usize> {
        (0..self.seats.len()).filter(|&seat| !self.seats[seat].kicked)
    }

    fn put_at_stake(&mut self, rule: Rule) {
        if !self.at_stake.contains(&rule) {
            self.at_stake.push(rule);
        }
    }

    /// No seat is sent frames.
    fn silence(&self, rule: Rule, tally: &mut Tally) -> Judged {
        tally.exercise(rule);
        match self.sent.frames().next() {
            Some((seat, list)) => {
                fail!(
                    rule,
                    "no frames to be sent",
                    format!("seat {seat} is sent {}", flow(list))
                )
            }
            None => Ok(()),
        }
    }

    /// Has an operation that must do nothing blamed for whatever goes wrong next.
    fn must_do_nothing(&mut self, rule: Rule) {
        self.state_cause = rule;
        self.put_at_stake(rule);
        for seat in &mut self.seats {
            seat.cause = rule;
        }
    }

    fn start(&mut self, tally: &mut Tally) -> Judged {
        if self.state == State::Waiting {
            self.state = State::Running;
            self.put_at_stake(ROOM_START_ONCE);
            return self.silence(ROOM_SEND_UNASKED, tally);
        }
        self.must_do_nothing(ROOM_START_ONCE);
        self.silence(ROOM_START_ONCE, tally)
    }

    fn receive(
        &mut self,
        seat: usize,
        packet: &WirePacket<ClientMessage>,
        reading: Reading<'_, ClientMessage>,
        tally: &mut Tally,
    ) -> Judged {
        let message = match reading {
            Reading::Regular(message) => message,
            Reading::Dropped => {
                self.seats[seat].cause = ROOM_PACKET_DROP;
                return self.silence(ROOM_PACKET_DROP, tally);
            }
            Reading::Ambiguous => return self.ambiguous(seat, tally),
        };
        let unusual = packet
            .is_unusual(&message, &self.incoming)
            .then_some(ROOM_PACKET_ACCEPT);
        if packet.size().is_some() {
            tally.exercise(ROOM_PACKET_ACCEPT);
        }
        match *message {
            ClientMessage::FrameRequest(request) => {
                return self.repair(seat, request, unusual, tally);
            }
            ClientMessage::InputCmd(command) => self.input(seat, command, unusual),
            _ => {}
        }
        self.silence(ROOM_SEND_UNASKED, tally)
    }

    fn input(
        &mut self,
        index: usize,
        InputCmd { frame_index, input }: InputCmd,
        unusual: Option<Rule>,
    ) {
        let is_timely = frame_index == self.published();
        let seat = &mut self.seats[index];
        seat.sent = Some(input);
        if seat.kicked {
            seat.cause = ROOM_KICK_IGNORE;
        } else if self.state != State::Running {
            seat.cause = ROOM_INPUT_RUNNING;
        } else {
            seat.pending = Some(input);
            seat.cause = unusual.unwrap_or(if is_timely {
                ROOM_INPUT_LATEST
            } else {
                ROOM_INPUT_FRAME_INDEX
            });
            self.put_at_stake(ROOM_INPUT_LATEST);
        }
        self.put_at_stake(self.seats[index].cause);
        if self.seats.len() > 1 {
            self.put_at_stake(ROOM_INPUT_SEAT);
        }
    }
}
