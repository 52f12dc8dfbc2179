//! The judge of a room.

use tickspec_proto::{FrameRequest, InputCmd};
use tickspec_reference::codec::MAX_DATAGRAM;
use tickspec_reference::room::END_TICKS;
use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::arbiter::Votes;
use super::{Reply, RoomConfig, RoomRole, Step, ToSeat, expect};
use crate::fuzz::Receiver;
use crate::hello::{ARBITER, Hello, REPAIR_BUDGET};
use crate::stepwise::Judge;
use crate::text::{count, flow};
use crate::verdict::{Judged, Tally, Unmet, fail, require};
use crate::wire::message::{ClientMessage, FrameList, ServerMessage};
use crate::wire::packet::{Packet, Reading};
use crate::wire::schema::Dialect;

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
    /// Whether it had spent any budget before the last tick.
    refilled: bool,
}

impl Seat {
    pub fn kick(&mut self) {
        *self = Seat { pending: Some(0), cause: ROOM_KICK_ZERO, kicked: true, ..*self };
    }
}

/// What a step sent to the seats that are judged.
#[derive(Default)]
pub struct Sent {
    /// A broadcast is decoded once.
    messages: Vec<ServerMessage>,
    /// A seat, and an index into `messages`.
    routes: Vec<(usize, usize)>,
}

impl Sent {
    pub fn iter(&self) -> impl Iterator<Item = (usize, &ServerMessage)> {
        self.routes.iter().map(|&(seat, index)| (seat, &self.messages[index]))
    }

    pub fn frames(&self) -> impl Iterator<Item = (usize, &FrameList)> {
        self.iter().filter_map(|(seat, message)| {
            if let ServerMessage::Frames(list) = message { Some((seat, list)) } else { None }
        })
    }

    pub fn frames_to(&self, seat: usize) -> impl Iterator<Item = &FrameList> {
        self.frames().filter(move |&(to, _)| to == seat).map(|(_, list)| list)
    }

    pub fn has(&self, seat: usize, wanted: &ServerMessage) -> bool {
        self.iter().any(|(to, message)| to == seat && message == wanted)
    }
}

/// "frames 2..=4".
pub fn span(first: u64, end: u64) -> String {
    match end.saturating_sub(first) {
        0 => "no frames".to_owned(),
        1 => format!("frame {first}"),
        _ => format!("frames {first}..={}", end - 1),
    }
}

fn spans<'a>(lists: impl IntoIterator<Item = &'a FrameList>) -> String {
    let spans: Vec<String> =
        lists.into_iter().map(|list| span(list.first_frame.into(), list.end())).collect();
    if spans.is_empty() { "nothing".to_owned() } else { spans.join(", then ") }
}

pub struct RoomJudge {
    config: RoomConfig,
    incoming: Dialect,
    outgoing: Dialect,
    pub has_budget: bool,
    pub state: State,
    pub seats: Vec<Seat>,
    /// Every frame's words, end to end.
    history: Vec<u32>,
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
            refilled: false,
        };
        Self {
            config: *config,
            incoming: RoomRole::dialect(config, hello),
            outgoing: if hello.has(ARBITER) {
                super::widest(config).1
            } else {
                Dialect { members: &[1, 2], seats: config.seats }
            },
            has_budget: hello.has(REPAIR_BUDGET),
            state: State::Waiting,
            seats: vec![seat; config.seats],
            history: Vec::new(),
            state_cause: ROOM_TICK_FRAME,
            at_stake: Vec::new(),
            votes: Votes::default(),
            sent: Sent::default(),
        }
    }

    fn judge(&mut self, step: &Step, reply: &Reply, tally: &mut Tally) -> Judged {
        self.votes.begin_step();
        let reading = match step {
            Step::Receive { packet, .. } => packet.read(self.incoming),
            _ => Reading::Dropped,
        };
        match (step, &reading) {
            (Step::Kick { seat }, _) => {
                self.seats[*seat].kick();
                self.put_at_stake(ROOM_KICK_ZERO);
            }
            (Step::Receive { seat, .. }, Reading::Regular(message)) => {
                if let ClientMessage::StateHash(report) = **message {
                    let published = (self.state == State::Running).then_some(self.published());
                    self.votes.report(*seat, report, published, &mut self.seats, tally);
                }
            }
            (_, Reading::Ambiguous) if self.incoming.implements(3) => self.votes.lose_track(),
            _ => {}
        }
        self.votes.follow_notices(reply, self.outgoing, &mut self.seats);
        self.decode(reply, tally)?;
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

    fn meets(&self, step: &Step, _: &Reply, expect: &Vec<expect::Expected>) -> Result<(), Unmet> {
        expect::meets(self, step, expect)
    }
}

impl RoomJudge {
    fn published(&self) -> u32 {
        (self.history.len() / self.config.seats) as u32
    }

    fn frame(&self, number: u64) -> &[u32] {
        &self.history[number as usize * self.config.seats..][..self.config.seats]
    }

    pub fn judged_seats(&self) -> impl Iterator<Item = usize> {
        (0..self.seats.len()).filter(|&seat| !self.seats[seat].kicked)
    }

    fn put_at_stake(&mut self, rule: Rule) {
        if !self.at_stake.contains(&rule) {
            self.at_stake.push(rule);
        }
    }

    fn decode(&mut self, reply: &Reply, tally: &mut Tally) -> Judged {
        self.sent.messages.clear();
        self.sent.routes.clear();
        let mut last_decoded = None;
        for ToSeat { seat, packet } in &reply.send {
            let seats = self.config.seats;
            require!(
                tally,
                ROOM_SEND_VALID,
                (0..seats as i64).contains(seat),
                "packets for seats below {seats}",
                "one for seat {seat}"
            );
            if self.seats[*seat as usize].kicked {
                continue;
            }
            if let Some(size) = packet.size() {
                require!(
                    tally,
                    ROOM_SEND_SIZE,
                    size <= MAX_DATAGRAM,
                    "at most 1200 bytes",
                    "{size} bytes to seat {seat}"
                );
            }
            if last_decoded != Some(packet) {
                match packet.decode(self.outgoing) {
                    Ok(Some(message)) => self.sent.messages.push(message.into_owned()),
                    Ok(None) => continue,
                    Err(why) => fail!(
                        ROOM_SEND_VALID,
                        "a valid ServerPacket",
                        format!("{why}, in {}", flow(packet))
                    ),
                }
                last_decoded = Some(packet);
            }
            self.sent.routes.push((*seat as usize, self.sent.messages.len() - 1));
        }
        Ok(())
    }

    /// No seat is sent frames.
    fn silence(&self, rule: Rule, tally: &mut Tally) -> Judged {
        tally.exercise(rule);
        match self.sent.frames().next() {
            Some((seat, list)) => {
                fail!(rule, "no frames to be sent", format!("seat {seat} is sent {}", flow(list)))
            }
            None => Ok(()),
        }
    }

    /// Has an operation that must do nothing blamed for whatever goes wrong next.
    fn must_do_nothing(&mut self, rule: Rule) {
        self.state_cause = rule;
        self.put_at_stake(rule);
        self.seats.iter_mut().for_each(|seat| seat.cause = rule);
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

    fn end(&mut self, tally: &mut Tally) -> Judged {
        match self.state {
            State::Waiting => {
                self.must_do_nothing(ROOM_END_FINAL);
                return self.silence(ROOM_END_FINAL, tally);
            }
            State::Running => self.state = State::Ended(0),
            State::Ended(_) => {}
        }
        self.state_cause = ROOM_END_FINAL;
        self.tails_after_end(tally)
    }

    fn tick(&mut self, tally: &mut Tally) -> Judged {
        for seat in &mut self.seats {
            seat.refilled |= seat.budget < self.config.repair_budget;
            seat.budget = self.config.repair_budget;
        }
        match self.state {
            State::Waiting => {
                self.state_cause = if self.state_cause == ROOM_END_FINAL {
                    ROOM_END_FINAL
                } else {
                    ROOM_START_WAITING
                };
                self.silence(ROOM_START_WAITING, tally)
            }
            State::Running => self.publish(tally),
            State::Ended(ticks) => {
                self.state = State::Ended(ticks + 1);
                self.tails_after_end(tally)?;
                let frame_count = self.published();
                let wanted = ServerMessage::MatchEnd(tickspec_proto::MatchEnd { frame_count });
                for seat in self.judged_seats().filter(|_| ticks < END_TICKS) {
                    let sent: Vec<_> = self
                        .sent
                        .iter()
                        .filter(|&(to, _)| to == seat)
                        .map(|(_, message)| message)
                        .collect();
                    let expected = || {
                        format!(
                            "seat {seat} is sent {} on tick {} after the end",
                            flow(&wanted),
                            ticks + 1
                        )
                    };
                    require!(
                        tally,
                        ROOM_END_ANNOUNCE,
                        sent.contains(&&wanted),
                        expected(),
                        flow(&sent)
                    );
                }
                Ok(())
            }
        }
    }

    fn publish(&mut self, tally: &mut Tally) -> Judged {
        let end = u64::from(self.published()) + 1;
        let first = end.saturating_sub(self.config.redundant_frames.max(1).into());
        let state_cause = std::mem::replace(&mut self.state_cause, ROOM_TICK_FRAME);
        let mut newest: Option<&FrameList> = None;
        for seat in self.judged_seats() {
            let expected = || format!("seat {seat} is sent one tail, of {}", span(first, end));
            let mut tails = self.sent.frames_to(seat);
            let (Some(tail), None) = (tails.next(), tails.next()) else {
                let nobody_got_any =
                    self.sent.frames().next().is_none() && state_cause != ROOM_TICK_FRAME;
                fail!(
                    if nobody_got_any { state_cause } else { ROOM_TAIL_EVERYONE },
                    expected(),
                    spans(self.sent.frames_to(seat))
                );
            };
            tally.exercise(ROOM_TAIL_EVERYONE);
            if newest.is_some_and(|judged| std::ptr::eq(judged, tail)) {
                continue;
            }
            // A tail that starts in the right place and stops short is too short, not misnumbered.
            let is_cut_short = u64::from(tail.first_frame) == first
                && tail.end() < end
                && state_cause == ROOM_TICK_FRAME;
            tally.exercise(ROOM_TICK_FRAME);
            if tail.end() != end && !is_cut_short {
                fail!(state_cause, expected(), spans([tail]));
            }
            require!(
                tally,
                ROOM_TAIL_LENGTH,
                tail.frames.len() as u64 == end - first,
                expected(),
                spans([tail])
            );
            let frame = &tail.frames[tail.frames.len() - 1];
            match newest.and_then(|judged| judged.frames.last()) {
                Some(other) => {
                    let number = end - 1;
                    require!(
                        tally,
                        ROOM_HISTORY_IMMUTABLE,
                        frame == other,
                        "frame {number} is {other:?} for every seat",
                        "seat {seat} is sent {frame:?}"
                    );
                }
                None => self.inputs(frame, end - 1, tally)?,
            }
            self.unchanged(seat, tail, tally)?;
            newest = Some(tail);
        }
        for (index, seat) in self.seats.iter_mut().enumerate() {
            let word = newest.and_then(|tail| tail.frames.last()).map_or(0, |frame| frame[index]);
            self.history.push(word);
            (seat.pending, seat.sent) = (Some(word), None);
            seat.cause = if seat.kicked { ROOM_KICK_IGNORE } else { ROOM_INPUT_HELD };
        }
        self.at_stake.drain(..).for_each(|rule| tally.exercise(rule));
        Ok(())
    }

    /// Judges a new frame.
    fn inputs(&self, frame: &[u32], number: u64, tally: &mut Tally) -> Judged {
        if self.seats.iter().any(|seat| seat.cause == ROOM_INPUT_HELD && seat.pending != Some(0)) {
            tally.exercise(ROOM_INPUT_HELD);
        }
        let wrong = || {
            (0..frame.len()).filter(|&seat| {
                self.seats[seat].pending.is_some_and(|pending| pending != frame[seat])
            })
        };
        let Some(first_wrong) = wrong().next() else { return Ok(()) };
        let is_anothers = |seat: usize| {
            let others = self.seats.iter().enumerate().filter(|&(other, _)| other != seat);
            frame[seat] != 0
                && self.seats[seat].sent != Some(frame[seat])
                && others.clone().any(|(_, other)| other.sent == Some(frame[seat]))
        };
        let rule =
            if wrong().any(is_anothers) { ROOM_INPUT_SEAT } else { self.seats[first_wrong].cause };
        let expected: Vec<u32> = self
            .seats
            .iter()
            .zip(frame)
            .map(|(seat, &word)| seat.pending.unwrap_or(word))
            .collect();
        fail!(rule, "frame {number} is {expected:?}", "frame {number} is {frame:?}")
    }

    /// Those of these frames that were published before this step are as they were.
    fn unchanged(&self, seat: usize, list: &FrameList, tally: &mut Tally) -> Judged {
        let published = self.published().into();
        for (number, frame) in list.numbered().take_while(|&(number, _)| number < published) {
            let original = self.frame(number);
            require!(
                tally,
                ROOM_HISTORY_IMMUTABLE,
                frame == original,
                "frame {number} is still {original:?}",
                "seat {seat} is sent it as {frame:?}"
            );
        }
        Ok(())
    }

    fn tails_after_end(&mut self, tally: &mut Tally) -> Judged {
        let published = u64::from(self.published());
        tally.exercise(ROOM_END_FINAL);
        self.at_stake.retain(|&rule| rule == ROOM_START_ONCE);
        self.at_stake.drain(..).for_each(|rule| tally.exercise(rule));
        for (seat, tail) in self.sent.frames() {
            let expected = || format!("the match has ended with {}", count(published, "frame"));
            if tail.end() != published {
                fail!(
                    self.state_cause,
                    expected(),
                    format!("seat {seat} is sent a tail of {}", spans([tail]))
                );
            }
            self.unchanged(seat, tail, tally)?;
        }
        Ok(())
    }

    /// Judges any `MatchEnd` that was sent.
    fn match_end(&self) -> Judged {
        for (seat, message) in self.sent.iter() {
            let ServerMessage::MatchEnd(end) = message else { continue };
            let actual = format!("seat {seat} is sent {}", flow(message));
            match self.state {
                State::Ended(_) if end.frame_count == self.published() => {}
                State::Ended(_) => fail!(
                    ROOM_END_ANNOUNCE,
                    format!("a frame_count of {}", self.published()),
                    actual
                ),
                _ if self.state_cause == ROOM_END_FINAL => {
                    fail!(ROOM_END_FINAL, "`end` has no effect on a waiting room", actual)
                }
                _ => fail!(ROOM_SEND_UNASKED, "no MatchEnd, since the match has not ended", actual),
            }
        }
        Ok(())
    }

    fn receive(
        &mut self,
        seat: usize,
        packet: &Packet<ClientMessage>,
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
        let unusual = packet.is_unusual(&message).then_some(ROOM_PACKET_ACCEPT);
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

    /// The datagram may have been any input or any request.
    fn ambiguous(&mut self, seat: usize, tally: &mut Tally) -> Judged {
        if self.state == State::Running && !self.seats[seat].kicked {
            self.seats[seat].pending = None;
        }
        let from = self
            .sent
            .frames_to(seat)
            .filter(|list| !list.frames.is_empty())
            .map(|list| list.first_frame)
            .min();
        let count = self.answer(seat, from.unwrap_or(0), u32::MAX, tally)?;
        self.spend(seat, count, tally)
    }

    fn repair(
        &mut self,
        seat: usize,
        FrameRequest { from, to }: FrameRequest,
        unusual: Option<Rule>,
        tally: &mut Tally,
    ) -> Judged {
        let exist =
            u64::from(self.published()).min(u64::from(to) + 1).saturating_sub(from.into()) as u32;
        if exist == 0 {
            return self.silence(ROOM_REPAIR_NOTHING, tally);
        }
        let count =
            self.answer(seat, from, to, tally).map_err(|violation| match violation.rule {
                ROOM_REPAIR_RANGE => crate::verdict::Violation {
                    rule: unusual.unwrap_or(ROOM_REPAIR_RANGE),
                    ..violation
                },
                _ => violation,
            })?;
        let Seat { kicked, budget, refilled, .. } = self.seats[seat];
        if kicked {
            return Ok(());
        }
        let due = if self.has_budget { exist.min(budget) } else { 1 };
        let expected = || match self.has_budget {
            true => format!(
                "seat {seat} is sent {}, with {budget} left of its budget",
                span(from.into(), u64::from(from + due))
            ),
            false => format!(
                "seat {seat} is sent {}, or a prefix of that",
                span(from.into(), u64::from(from + exist))
            ),
        };
        tally.exercise(ROOM_REPAIR_ANSWER);
        if self.has_budget {
            tally.exercise(ROOM_BUDGET_FULL);
            tally.counts[ROOM_BUDGET_REFILL.index()] += u64::from(refilled);
        }
        if count < due {
            let anyone_spent =
                self.seats.iter().any(|seat| seat.budget < self.config.repair_budget);
            let rule = match self.has_budget {
                true if refilled => ROOM_BUDGET_REFILL,
                true if count > 0 || anyone_spent => ROOM_BUDGET_FULL,
                _ => ROOM_REPAIR_ANSWER,
            };
            fail!(unusual.unwrap_or(rule), expected(), spans(self.sent.frames_to(seat)));
        }
        self.spend(seat, count, tally)
    }

    /// Judges all about an answer but its length, which it returns.
    fn answer(&self, seat: usize, from: u32, to: u32, tally: &mut Tally) -> Judged<u32> {
        if self.seats.len() > 1 {
            let stray = self.sent.frames().find(|&(other, _)| other != seat);
            let actual = || {
                stray
                    .map(|(other, list)| format!("seat {other} is sent {}", spans([list])))
                    .unwrap_or_default()
            };
            require!(
                tally,
                ROOM_REPAIR_PRIVATE,
                stray.is_none(),
                "only seat {seat} is answered",
                actual()
            );
        }
        let mut parts: Vec<&FrameList> =
            self.sent.frames_to(seat).filter(|list| !list.frames.is_empty()).collect();
        parts.sort_by_key(|list| list.first_frame);
        let limit = u64::from(self.published()).min(u64::from(to) + 1);
        let mut next = u64::from(from);
        for part in &parts {
            let fits = u64::from(part.first_frame) == next && part.end() <= limit;
            require!(
                tally,
                ROOM_REPAIR_RANGE,
                fits,
                format!("a prefix of {}, each frame once", span(from.into(), limit)),
                spans(self.sent.frames_to(seat))
            );
            self.unchanged(seat, part, tally)?;
            next = part.end();
        }
        Ok((next - u64::from(from)) as u32)
    }

    fn spend(&mut self, seat: usize, frames: u32, tally: &mut Tally) -> Judged {
        if self.has_budget {
            let budget = self.seats[seat].budget;
            require!(
                tally,
                ROOM_BUDGET_LIMIT,
                frames <= budget,
                format!(
                    "at most the {} left in seat {seat}'s budget",
                    count(budget.into(), "frame")
                ),
                spans(self.sent.frames_to(seat))
            );
            self.seats[seat].budget -= frames;
        }
        Ok(())
    }
}
