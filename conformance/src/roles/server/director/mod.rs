//! Directs one match of a server. Events and time go in, and orders and a verdict come out.

mod cut;
mod damage;
mod member;
mod room;
mod samples;
mod script;
mod stage;
mod terms;

use tickspec_spec::rules::*;

use super::is_final;
use super::protocol::DriverEvent;
use crate::base::clip;
use crate::contract::{Detail, Halt, Violation};
use crate::net::{Carriers, Effect, Ms, NodeId, Parting, Step};
use cut::Cut;
use member::{Member, Presence};
use room::{Room, Trust};
use script::Script;
pub use stage::Order;
use stage::Stage;
pub use terms::{Course, Lessons, ServerTerms};

/// A server that dies closes its connections before it is seen to exit, so what follows from that waits this long.
const WAIT_FOR_AN_EXIT: Ms = Ms(1500);
/// A match in which nobody has got any further for this long is not busy with its start.
const IDLE: Ms = Ms(500);
/// How long the players are given to leave a server that will have other matches.
const GOODBYES: Ms = Ms(300);

enum Act {
    Playing,
    /// The rest come after the verdict.
    Waiting {
        until: Ms,
    },
    Cut(Cut),
    Leaving {
        until: Ms,
    },
    Over,
}

pub struct Director {
    pub stage: Stage,
    script: Script,
    act: Act,
    /// Why the match has not passed.
    pub halt: Option<Halt>,
    /// When the schedule began, how many frames there were.
    frames_at_start: Option<u64>,
}

impl Director {
    pub fn new(terms: ServerTerms, course: Course, steps: &[Step]) -> Self {
        let mut stage = Stage::new(terms, course);
        let script = Script::new(steps, &mut stage);
        Self {
            stage,
            script,
            act: Act::Playing,
            halt: None,
            frames_at_start: None,
        }
    }

    fn first_room(&self) -> &Room {
        &self.script.rooms[0]
    }

    /// Whether the first room has passed its first probe.
    pub fn has_started(&self) -> bool {
        self.first_room().has_started()
    }

    /// Whether its programs have done the heavy work of starting. They may then only be waiting.
    pub fn has_loaded(&self) -> bool {
        let is_idle = |member: &Member| {
            member.presence != Presence::Launching && self.stage.now > member.since + IDLE
        };
        self.has_started() || self.first_room().members.iter().all(is_idle)
    }

    /// Whether enough has happened for a broken rule to be the server's doing.
    pub fn has_played(&self) -> bool {
        let room = self.first_room();
        let is_final =
            matches!(&self.halt, Some(Halt::Broken(violation, _)) if is_final(violation.rule));
        is_final
            || (room.startup.is_some() && room.players().any(|member| member.reported_at.is_some()))
    }

    /// How many frames and worlds have been judged.
    pub fn reports(&self) -> u64 {
        self.script
            .rooms
            .iter()
            .map(|room| room.ledger.reports + room.worlds.changes().values().sum::<u64>())
            .sum()
    }

    /// An `inject` for each damaged message that was sent.
    pub fn damaged(&self) -> &[Step] {
        &self.script.damage.sent
    }

    pub fn lessons(&self, carriers: Carriers) -> Lessons {
        let room = self.first_room();
        Lessons {
            carriers,
            has_frames: room.has_frames(&self.stage),
            has_worlds: room.has_worlds(&self.stage),
            inputs_act_alone: self.stage.inputs_act_alone,
            welcomes_at_once: room.has_welcomed_early,
            has_samples: room.players().any(|member| !member.samples.is_empty()),
            slowest_hello: self.stage.slowest_hello,
            startup: room.startup.unwrap_or_default(),
        }
    }

    /// Counts bytes that a client's newest line has brought it, or has taken from it.
    pub fn note_traffic(&mut self, node: NodeId, is_from_server: bool, bytes: usize) {
        let meter = &mut self.stage.meters[node];
        let total = if is_from_server {
            &mut meter.heard
        } else {
            &mut meter.sent
        };
        *total += bytes as u64;
        meter.first_at.get_or_insert(self.stage.now);
        meter.last_at = self.stage.now;
        meter.first_by_wall.get_or_insert(self.stage.wall);
    }

    fn find(&self, node: NodeId) -> Option<(usize, usize)> {
        let mut rooms = self.script.rooms.iter().enumerate();
        rooms.find_map(|(index, room)| {
            Some((
                index,
                room.members.iter().position(|member| member.node == node)?,
            ))
        })
    }

    pub fn take(&mut self, node: NodeId, event: DriverEvent) {
        let Some((room, member)) = self.find(node) else {
            return;
        };
        let room = &mut self.script.rooms[room];
        let result = match &mut self.act {
            Act::Playing => room.take(member, event, &mut self.stage),
            Act::Cut(cut) => cut.take(node, event, room, &self.stage),
            _ => Ok(()),
        };
        self.take_result(result.map(|()| false));
    }

    /// A driver has exited, or has broken the protocol. `problem` follows "the driver of player 1".
    pub fn lose_driver(&mut self, node: NodeId, problem: &str) {
        match (self.find(node), &mut self.act) {
            (Some((room, member)), Act::Playing) => {
                let result = self.script.rooms[room].lose_driver(member, problem, &mut self.stage);
                self.take_result(result.map(|()| false));
            }
            (_, Act::Cut(cut)) => cut.note_closed(node),
            _ => {}
        }
    }

    /// [server.process.alive] `what_happened` is such as "the server exits with status 1".
    pub fn lose_server(&mut self, what_happened: &str, is_success: bool, log: &[String]) {
        let room = self.first_room();
        let is_match_over = room.may_end || room.is_deserted() || room.trust == Trust::None;
        let may_exit = is_success && !self.stage.terms.profile.rooms && is_match_over;
        if may_exit || !matches!(self.act, Act::Playing | Act::Waiting { .. }) {
            return;
        }
        let mut violation = Violation::exit(what_happened, log);
        violation.rule = SERVER_PROCESS_ALIVE;
        violation.expected = "that the server keeps running".to_owned();
        if let (
            None,
            [
                ..,
                Step {
                    effect: Effect::Inject { packet },
                    ..
                },
            ],
        ) = (&violation.detail, self.damaged())
        {
            let evidence = format!(
                "the last damaged message was \"{}\"",
                clip(&packet.to_string(), 200)
            );
            violation.detail = Some(Detail::Evidence(evidence).into());
        }
        self.stage.books.tally.exercise(SERVER_PROCESS_ALIVE);
        self.halt = Some(violation.into());
        self.act = Act::Over;
    }

    /// Returns whether the match is over.
    pub fn advance(&mut self) -> bool {
        let now = self.stage.now;
        let result = match &mut self.act {
            Act::Playing => self.script.advance(&mut self.stage),
            Act::Waiting { until } | Act::Leaving { until } => Ok(now >= *until),
            Act::Cut(cut) => cut.advance(&mut self.script.rooms[0], &mut self.stage),
            Act::Over => return true,
        };
        if self.stage.began.is_some() {
            self.frames_at_start
                .get_or_insert(self.script.rooms[0].ledger.len());
        }
        self.take_result(result);
        false
    }

    /// Goes on to the next act, if this one is over or has come to a halt.
    fn take_result(&mut self, result: Result<bool, Halt>) {
        match result {
            Ok(false) => return,
            Ok(true) => {}
            Err(halt) => self.halt = Some(halt),
        }
        let now = self.stage.now;
        let is_opening = self.stage.terms.lessons.is_none();
        let is_drivers_fault = matches!(self.halt, Some(Halt::Fatal(_)));
        self.act = match self.act {
            Act::Playing => {
                self.sum_up();
                Act::Waiting {
                    until: now + WAIT_FOR_AN_EXIT * self.halt.is_some().into(),
                }
            }
            Act::Waiting { .. } if is_opening && self.has_played() && !is_drivers_fault => {
                match Cut::begin(&self.script.rooms[0], self.halt.is_none(), &mut self.stage) {
                    Ok(cut) => Act::Cut(cut),
                    Err(halt) => {
                        self.halt = Some(halt);
                        Act::Over
                    }
                }
            }
            Act::Waiting { .. } if self.stage.terms.is_shared => {
                let members = self
                    .script
                    .rooms
                    .iter_mut()
                    .flat_map(|room| &mut room.members);
                for member in members.filter(|member| !member.is_gone()) {
                    member.go(Parting::Leave, &mut self.stage);
                }
                Act::Leaving {
                    until: now + GOODBYES,
                }
            }
            Act::Cut(_) => {
                self.check_first_frame();
                Act::Over
            }
            _ => Act::Over,
        };
    }

    fn sum_up(&mut self) {
        self.stage.books.tally.exercise(SERVER_PROCESS_ALIVE);
        if self.stage.terms.lessons.is_some() {
            return;
        }
        let ledger = &self.script.rooms[0].ledger;
        let frames = self.frames_at_start.map(|before| ledger.len() - before);
        self.stage.record.pace = frames.filter(|&frames| frames > 0).zip(self.stage.time());
    }

    /// If nobody at all has had the first frame of the opening match, there is none.
    fn check_first_frame(&mut self) {
        let ledger = &self.script.rooms[0].ledger;
        if let (Some(Halt::Broken(violation, _)), Some(first), Some(lowest)) = (
            &self.halt,
            self.stage.terms.profile.first_frame,
            ledger.lowest(),
        ) && violation.rule == SERVER_FRAMES_COMPLETE
            && first < lowest
        {
            let problem = format!(
                "declares a `first_frame` of {first}, and every player's frames begin at {lowest}"
            );
            self.halt = Some(self.stage.fault(NodeId(0), &problem));
        }
    }
}
