//! Peer-to-peer rollback. Player 0 also feeds the spectators.
//!
//! In every tick a peer sends each other the inputs that it has not acknowledged. Once a peer has
//! gone, nobody listens to it, and the rest pass on its inputs until they all have the same number.

mod game;
mod spectators;

use serde::{Deserialize, Serialize};

use super::Kind::{self, *};
use super::{TIMEOUT_MS, received, send};
use crate::contract::StackProfile;
use crate::roles::matches::NodeConfig;
use crate::roles::stack::{Node, NodeReply, NodeState, NodeStep};
use game::{Game, Inputs};
use spectators::{Feed, Spectator};

pub const PROFILE: StackProfile = StackProfile {
    max_players: 4,
    timeout_ms: Some(TIMEOUT_MS),
    reuse: true,
    idles: true,
    pauses: true,
    leaves: true,
    spectators: 2,
    ..StackProfile::DEFAULT
};

/// The game's first state, which player 0 picks.
const SETTINGS: u64 = 77;
const SLOTS: usize = 256;

#[derive(Serialize, Deserialize)]
enum Message {
    Greeting,
    Answer,
    Settings(u64),
    Report(Report),
    Goodbye,
    Feed {
        first: usize,
        frames: Vec<(Vec<u32>, u64)>,
    },
    Watched(usize),
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Report {
    /// For each seat: how many inputs the sender has, and whether it knows that the seat has gone.
    counts: Vec<usize>,
    gone: Vec<bool>,
    /// A seat, the number of its first input here, and the inputs.
    inputs: Vec<(usize, usize, Vec<u32>)>,
    settings: Option<u64>,
}

#[derive(Clone, Default)]
struct Remote {
    heard_at: Option<u64>,
    is_greeted: bool,
    /// The furthest that its reports have come.
    counts: Vec<usize>,
    gone: Vec<bool>,
}

struct Peer {
    kind: Kind,
    node: usize,
    remotes: Vec<Remote>,
    seats: Vec<Inputs>,
    game: Option<Game>,
    feed: Feed,
    ticks: u64,
    /// When it last heard from nobody.
    isolated_at: u64,
    /// The frame from which it frees no slot.
    stuck_from: Option<usize>,
}

pub fn new(config: &NodeConfig, kind: Kind) -> Box<dyn Node> {
    let node = config.node;
    let players = config.players;
    if node > players {
        return Box::new(Spectator::new(kind));
    }
    let remote = Remote {
        counts: vec![0; players],
        gone: vec![false; players],
        ..Remote::default()
    };
    Box::new(Peer {
        kind,
        node,
        remotes: vec![remote; players],
        seats: vec![Inputs::default(); players],
        game: (node == 0).then(|| Game::new(SETTINGS, node, kind)),
        feed: Feed::new(config, kind),
        ticks: 0,
        isolated_at: 0,
        stuck_from: None,
    })
}

impl Node for Peer {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        let mut reply = NodeReply::default();
        for (from, message) in received(step) {
            self.receive(from, message, step.now, &mut reply);
        }
        for other in self.timed_out(step.now) {
            if self.kind == SilentIdler && self.remotes.len() == 2 {
                reply.state = NodeState::Disconnected;
                return reply;
            }
            self.seats[other].has_gone = true;
        }
        self.settle_departures();
        let has_met_all = self
            .others()
            .iter()
            .all(|&other| self.remotes[other].heard_at.is_some());
        if let Some(game) = self.game.as_mut().filter(|_| has_met_all) {
            reply.state = NodeState::Playing;
            reply.seat = Some(self.node as i64);
            let own = self.seats[self.node].words.len();
            let is_stuck = self.stuck_from.is_some_and(|from| own >= from + SLOTS);
            reply.took = game.advance(&mut self.seats, step.input.filter(|_| !is_stuck));
            game.confirm(&self.seats, &mut reply);
            self.feed.send(game, step.now, &mut reply);
        } else {
            self.feed.keep_alive(&mut reply);
        }
        if self.kind != SilentIdler || step.input != Some(0) {
            self.report(step.leave, &mut reply);
        }
        self.ticks += 1;
        reply
    }
}

impl Peer {
    /// The other players who have not gone.
    fn others(&self) -> Vec<usize> {
        let seats = 0..self.seats.len();
        seats
            .filter(|&seat| seat != self.node && !self.seats[seat].has_gone)
            .collect()
    }

    /// A peer that hears nobody may be the one who is cut off, and must not tell the rest that one of them has
    /// gone. It gives up on them all at once, or on none.
    fn timed_out(&mut self, now: u64) -> Vec<usize> {
        let timeout = u64::from(TIMEOUT_MS);
        let silence = |other: usize| self.remotes[other].heard_at.map_or(0, |at| now - at);
        let mut others = self.others();
        let shortest = others
            .iter()
            .map(|&other| silence(other))
            .min()
            .unwrap_or(0);
        if shortest > timeout / 4 {
            self.isolated_at = now;
        }
        let is_sure = shortest >= timeout || now - self.isolated_at >= timeout;
        others.retain(|&other| is_sure && silence(other) >= timeout);
        others
    }

    fn receive(&mut self, from: usize, message: Message, now: u64, reply: &mut NodeReply) {
        if let Message::Watched(frames) = message {
            return self.feed.acknowledge(from, frames, now);
        }
        if self.seats.get(from).is_none_or(|seat| seat.has_gone) {
            return;
        }
        self.remotes[from].heard_at = Some(now);
        match message {
            Message::Greeting if std::mem::replace(&mut self.remotes[from].is_greeted, true) => {
                send(reply, from, &Message::Answer);
            }
            Message::Answer if self.kind == EchoStorm => send(reply, from, &Message::Answer),
            Message::Settings(settings) => self.begin(settings),
            Message::Report(report) => self.take_report(from, report),
            Message::Goodbye => self.seats[from].has_gone = true,
            _ => {}
        }
    }

    fn begin(&mut self, settings: u64) {
        self.game
            .get_or_insert_with(|| Game::new(settings, self.node, self.kind));
    }

    fn take_report(&mut self, from: usize, report: Report) {
        if let Some(settings) = report.settings {
            self.begin(settings);
        }
        for (seat, first, words) in report.inputs {
            let Some(inputs) = self.seats.get_mut(seat).filter(|inputs| !inputs.is_final) else {
                continue;
            };
            let Some(known) = inputs.words.len().checked_sub(first) else {
                continue;
            };
            if self.kind == StuckSlots && words.len() >= known + 4 {
                self.stuck_from.get_or_insert(first);
            }
            inputs.words.extend(words.iter().skip(known));
        }
        let remote = &mut self.remotes[from];
        let told = report.counts.into_iter().zip(report.gone);
        for (seat, (count, has_gone)) in told.enumerate().take(self.seats.len()) {
            remote.counts[seat] = remote.counts[seat].max(count);
            remote.gone[seat] |= has_gone;
            self.seats[seat].has_gone |= has_gone && seat != self.node;
        }
    }

    /// A leaver's inputs are final once all the rest know of the same leavers, and have as many.
    fn settle_departures(&mut self) {
        let gone: Vec<bool> = self.seats.iter().map(|seat| seat.has_gone).collect();
        let others = self.others();
        for (seat, inputs) in self.seats.iter_mut().enumerate() {
            let agrees = |&other: &usize| {
                let remote = &self.remotes[other];
                remote.gone == gone && remote.counts[seat] == inputs.words.len()
            };
            if inputs.has_gone && (self.kind == UnsharedLastInputs || others.iter().all(agrees)) {
                inputs.is_final = true;
            }
        }
    }

    fn report(&self, is_leaving: bool, reply: &mut NodeReply) {
        for other in self.others() {
            let mut report = Report::default();
            for (seat, inputs) in self.seats.iter().enumerate() {
                report.counts.push(inputs.words.len());
                report.gone.push(inputs.has_gone);
                let first = self.remotes[other].counts[seat].min(inputs.words.len());
                if seat == self.node || inputs.has_gone {
                    report
                        .inputs
                        .push((seat, first, inputs.words[first..].to_vec()));
                }
            }
            if self.ticks == 0 {
                send(reply, other, &Message::Greeting);
            }
            if self.node == 0 && self.kind != LostSettings {
                report.settings = Some(SETTINGS);
            } else if self.node == 0 {
                self.send_settings_once(other, &mut report, reply);
            }
            send(reply, other, &Message::Report(report));
            if is_leaving {
                send(reply, other, &Message::Goodbye);
            }
        }
    }

    /// The settings go again if the report that follows them is lost too, and so it takes the loss
    /// of one packet alone to start a peer with the defaults.
    fn send_settings_once(&self, other: usize, report: &mut Report, reply: &mut NodeReply) {
        match self.ticks {
            0..5 => {}
            5 => {
                send(reply, other, &Message::Settings(SETTINGS));
                report.settings = Some(0);
            }
            _ => report.settings = Some(SETTINGS),
        }
    }
}
