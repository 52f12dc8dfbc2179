//! The client's rules that a server can see being broken. It only logs them.

use std::collections::BTreeMap;
use std::time::Duration;

use tickspec_proto::client_packet::Msg;
use tickspec_proto::{Commands, FrameRequest, Welcome};
use tickspec_reference::admission::MODE_ROOM;
use tickspec_reference::arena::{self, PlayerInput};
use tickspec_reference::authority::MAX_PACKET_COMMANDS;
use tickspec_reference::codec::{MAX_DATAGRAM, decode_client};
use tickspec_reference::lockstep_client::{MAX_REQUESTED_FRAMES, MAX_REQUESTS};
use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use crate::base::count;

/// Rates are judged over this long, so that loss and bunching on a real network even out.
const PERIOD: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
struct Seat {
    /// In this period: inputs, requests, the frames that they cover, and how often each first frame
    /// was asked for.
    inputs: usize,
    requests: usize,
    requested_frames: usize,
    asked: BTreeMap<u32, usize>,
    /// The highest command number that it has sent.
    last_command: u64,
}

pub struct ClientObserver {
    is_room: bool,
    /// How many inputs a client that ticks with the room sends in a period.
    usual_inputs: usize,
    seats: Vec<Seat>,
    period_start: Option<Duration>,
    /// How often each seat has broken each rule.
    broken: BTreeMap<(usize, Rule), u64>,
}

impl ClientObserver {
    pub fn new(welcome: Welcome) -> Self {
        let usual_inputs = (PERIOD.as_micros() / u128::from(welcome.tick_us.max(1))) as usize;
        Self {
            is_room: welcome.mode == MODE_ROOM,
            usual_inputs,
            seats: vec![Seat::default(); welcome.seats as usize],
            period_start: None,
            broken: BTreeMap::new(),
        }
    }

    /// A seat that was away is not blamed for the period in which it returns.
    pub fn rejoin(&mut self, seat: usize) {
        self.seats[seat].inputs = self.usual_inputs;
    }

    /// A line for the first time that a seat breaks a rule.
    fn note(&mut self, seat: usize, (rule, what): (Rule, String)) -> Option<String> {
        let times = self.broken.entry((seat, rule)).or_default();
        *times += 1;
        (*times == 1).then(|| format!("seat {seat} breaks {rule}: {what}"))
    }

    /// For a datagram that the user's schema does not decode.
    pub fn invalid(&mut self, seat: usize, why: &str) -> Option<String> {
        self.note(
            seat,
            (
                LOCKSTEP_CLIENT_SEND_VALID,
                format!("a datagram that is no packet: {why}"),
            ),
        )
    }

    pub fn watch(&mut self, seat: usize, datagram: &[u8], published: u32) -> Option<String> {
        let valid = if self.is_room {
            LOCKSTEP_CLIENT_SEND_VALID
        } else {
            PREDICTOR_COMMAND_SEND
        };
        let state = &mut self.seats[seat];
        let breach = match decode_client(datagram) {
            _ if datagram.len() > MAX_DATAGRAM => {
                Some((valid, format!("a datagram of {} bytes", datagram.len())))
            }
            None if datagram.is_empty()
                || <tickspec_proto::ClientPacket as prost::Message>::decode(datagram).is_err() =>
            {
                Some((
                    valid,
                    format!(
                        "a datagram that is no packet; try `tickspec decode \"{}\"`",
                        const_hex::encode(&datagram[..datagram.len().min(64)])
                    ),
                ))
            }
            Some(Msg::InputCmd(command)) if self.is_room => {
                state.inputs += 1;
                let index = command.frame_index;
                (index > published).then(|| {
                    (
                        LOCKSTEP_CLIENT_INPUT_FRAME_INDEX,
                        format!("frame_index is {index}, with {published} frames published"),
                    )
                })
            }
            Some(Msg::FrameRequest(request)) if self.is_room => state.request(request, published),
            Some(Msg::StateHash(report)) if self.is_room && report.frame >= published => Some((
                LOCKSTEP_CLIENT_HASH_CONSUMED,
                format!(
                    "a hash for frame {}, which has not been published",
                    report.frame
                ),
            )),
            Some(Msg::Commands(commands)) if !self.is_room => state.commands(&commands),
            _ => None,
        };
        self.note(seat, breach?)
    }

    /// Judges the rates at the end of each period.
    pub fn tick(&mut self, now: Duration) -> Vec<String> {
        let elapsed = now - *self.period_start.get_or_insert(now);
        if elapsed < PERIOD || !self.is_room {
            return Vec::new();
        }
        self.period_start = Some(now);
        let mut lines = Vec::new();
        for seat in 0..self.seats.len() {
            let Seat {
                inputs,
                requests,
                requested_frames,
                asked,
                ..
            } = std::mem::take(&mut self.seats[seat]);
            let rounds = inputs.max(self.usual_inputs);
            let repeats = asked.into_values().max().unwrap_or(0);
            let breaches = [
                (inputs < self.usual_inputs / 8).then(|| {
                    (
                        LOCKSTEP_CLIENT_INPUT_EVERY_TICK,
                        format!(
                            "{} in 2 s, unless its link is down",
                            count(inputs as u64, "input")
                        ),
                    )
                }),
                (requests > 2 * MAX_REQUESTS * rounds
                    || requested_frames > 2 * MAX_REQUESTED_FRAMES * rounds)
                    .then(|| {
                        (
                            LOCKSTEP_CLIENT_REPAIR_LIMIT,
                            format!("{requests} requests for {requested_frames} frames in 2 s"),
                        )
                    }),
                // Half of the default retry_ms allows 20.
                (repeats > 30).then(|| {
                    (
                        LOCKSTEP_CLIENT_REPAIR_PACE,
                        format!("one frame is asked for {repeats} times in 2 s"),
                    )
                }),
            ];
            lines.extend(
                breaches
                    .into_iter()
                    .flatten()
                    .filter_map(|breach| self.note(seat, breach)),
            );
        }
        lines
    }

    pub fn summary(&self) -> impl Iterator<Item = String> {
        self.broken.iter().map(|((seat, rule), &times)| {
            format!("in all, seat {seat} broke {rule} {}", count(times, "time"))
        })
    }
}

impl Seat {
    fn request(&mut self, request: FrameRequest, published: u32) -> Option<(Rule, String)> {
        let FrameRequest { from, to } = request;
        if from <= to && from < published {
            self.requests += 1;
            self.requested_frames += ((to - from) as usize + 1).min(MAX_REQUESTED_FRAMES);
            if self.asked.len() < 4096 {
                *self.asked.entry(from).or_default() += 1;
            }
        }
        request_breach(request, Some(published))
    }

    fn commands(&mut self, Commands { first, commands }: &Commands) -> Option<(Rule, String)> {
        let (first, last) = (u64::from(*first), self.last_command);
        if first == 0 || first > last + 1 || commands.len() > MAX_PACKET_COMMANDS {
            return Some((
                PREDICTOR_COMMAND_SEND,
                format!(
                    "{} from number {first}, when the highest so far is {last}",
                    count(commands.len() as u64, "command")
                ),
            ));
        }
        self.last_command = last.max(first + commands.len() as u64 - 1);
        let is_bad = |input: &PlayerInput| match *input {
            PlayerInput::Move { target } => !arena::is_valid(target),
            PlayerInput::Train { kind } => arena::kind(kind).is_none(),
            _ => false,
        };
        commands
            .iter()
            .copied()
            .filter_map(PlayerInput::from_command)
            .find(is_bad)
            .map(|input| (PREDICTOR_INPUT_REFUSE, format!("it sends {input:?}")))
    }
}

/// The rule that one request breaks by itself, given how many frames are published if that is known.
pub fn request_breach(
    FrameRequest { from, to }: FrameRequest,
    published: Option<u32>,
) -> Option<(Rule, String)> {
    let is_unpublished = |frame| published.is_some_and(|published| frame >= published);
    let rule = if from > to || is_unpublished(from) {
        LOCKSTEP_CLIENT_REPAIR_NEEDED
    } else if (to - from) as usize >= MAX_REQUESTED_FRAMES {
        LOCKSTEP_CLIENT_REPAIR_LIMIT
    } else if is_unpublished(to) {
        LOCKSTEP_CLIENT_REPAIR_EXACT
    } else {
        return None;
    };
    let known = published.map(|published| format!(", with {published} frames published"));
    Some((
        rule,
        format!("a request for {from}..={to}{}", known.unwrap_or_default()),
    ))
}
