//! What the drivers of a room report.

use serde_json::Value;
use tickspec_spec::rules::*;

use super::{Room, Trust};
use crate::base::{clip, hide_secrets, printable};
use crate::contract::{Halt, Violation};
use crate::net::{Ms, Parting};
use crate::roles::server::director::member::{Part, Presence};
use crate::roles::server::director::stage::{Order, Stage};
use crate::roles::server::protocol::{DriverEvent, Frame};

/// A player that is dropped within so long of a flood, and of its last report, has met a limit on its rate.
const RECENTLY: Ms = Ms(1000);

impl Room {
    pub fn take(
        &mut self,
        index: usize,
        event: DriverEvent,
        stage: &mut Stage,
    ) -> Result<(), Halt> {
        let member = &mut self.members[index];
        let node = member.node;
        let is_watched = member.is_watched() && self.trust != Trust::None;
        match (event, &member.presence) {
            (DriverEvent::Hello(profile), _) if profile != stage.terms.profile => {
                return Err(stage.fault(node, "says another `hello` than the first one did"));
            }
            (DriverEvent::Hello(_), Presence::Launching) => {
                member.set_presence(Presence::Ready, stage.now);
                stage.slowest_hello = stage.slowest_hello.max(stage.wall - member.launched_at);
            }
            (_, Presence::Launching) => {
                return Err(stage.fault(node, "reports an event before its `hello`"));
            }
            (DriverEvent::Playing(playing), Presence::Joining | Presence::Returning) => {
                self.seat(index, playing.seat, stage)
            }
            // It went in the middle of its login, so it may never have said its goodbye.
            (DriverEvent::Playing(_), Presence::Gone) if member.part == Part::Forerunner => {
                self.trust = Trust::None
            }
            (DriverEvent::Frame(frame), _) if is_watched => {
                member.reported_at = Some(stage.now);
                self.take_frame(index, frame, stage)?;
            }
            (DriverEvent::World(world), _) if is_watched => {
                member.reported_at = Some(stage.now);
                if let Some(probe) = &mut self.probe {
                    probe.judge_world(node, &world.world, &stage.books)?;
                }
                if stage.terms.lessons.is_none() {
                    self.sightings.take(node, &world.world, &stage.books);
                }
                self.worlds.take(node, world.world, stage.now);
            }
            (DriverEvent::Sent(sent), presence) => member
                .samples
                .add(sent.hex.0, *presence != Presence::Playing),
            (DriverEvent::Closed(closed), _) => {
                let why = closed
                    .why
                    .map(|why| format!(" ({})", clip(&printable(&hide_secrets(&why)), 200)));
                self.take_closed(index, why.unwrap_or_default(), stage)?;
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn seat(&mut self, index: usize, seat: Value, stage: &mut Stage) {
        let member = &mut self.members[index];
        if member.presence == Presence::Returning {
            self.ledger
                .line_up(member.node, Some(stage.books.next_token()));
        }
        member.set_presence(Presence::Playing, stage.now);
        let node = member.node;
        self.has_welcomed_early |= self
            .members
            .iter()
            .any(|other| other.presence == Presence::Ready);
        self.ledger.seats.arrive(node, seat);
        stage.order(node, Order::Note("is playing".to_owned()));
    }

    fn take_frame(&mut self, index: usize, frame: Frame, stage: &mut Stage) -> Result<(), Halt> {
        let node = self.members[index].node;
        // Later, a frame that is too early is the server's doing, since the opening match had none.
        if let (Some(number), Some(first), None) = (
            frame.frame,
            stage.terms.profile.first_frame,
            stage.terms.lessons,
        ) && number < first
        {
            return Err(stage.fault(
                node,
                &format!("declares a `first_frame` of {first}, and reports frame {number}"),
            ));
        }
        Ok(self.ledger.take(node, frame, &mut stage.books)?)
    }

    fn take_closed(&mut self, index: usize, why: String, stage: &mut Stage) -> Result<(), Halt> {
        let member = &mut self.members[index];
        member.has_closed = true;
        stage.order(member.node, Order::Note(format!("is closed{why}")));
        match member.presence {
            Presence::Returning => member.set_presence(Presence::Refused(why), stage.now),
            Presence::Joining | Presence::Playing => {
                self.judge_dropping(index, &why, stage)?;
                self.lose(index, stage);
            }
            _ => {}
        }
        Ok(())
    }

    /// [server.players.kept]
    fn judge_dropping(&self, index: usize, why: &str, stage: &Stage) -> Result<(), Halt> {
        let member = &self.members[index];
        let is_recent = |time: Option<Ms>| time.is_some_and(|time| stage.now < time + RECENTLY);
        let has_cause = member.part != Part::Player
            || member.may_be_dropped
            || (is_recent(self.flooded_at) && is_recent(member.reported_at));
        let may_refuse = self.may_refuse || member.player < self.orphans;
        if has_cause
            || self.trust != Trust::Full
            || self.may_end
            || (may_refuse && !self.has_started())
        {
            return Ok(());
        }
        let name = stage.name(member.node);
        let violation = if member.is_playing() {
            let rule = match self.rule_of_a_stall(stage) {
                SERVER_PLAYERS_SURVIVE => SERVER_PLAYERS_SURVIVE,
                _ if self.stall.is_some() => SERVER_ROOMS_ISOLATION,
                _ => SERVER_PLAYERS_KEPT,
            };
            Violation::new(
                rule,
                "that a healthy player stays in the match",
                &format!("{name} is dropped{why}"),
            )
        } else {
            Violation::new(
                self.rule_of_a_stall(stage),
                "that a player is let in",
                &format!("{name} is turned away{why}"),
            )
        };
        Err(self.with_declarations(violation, stage).into())
    }

    /// A member has been dropped, as it may be.
    fn lose(&mut self, index: usize, stage: &mut Stage) {
        let member = &mut self.members[index];
        let is_player = member.part == Part::Player;
        let had_a_seat = is_player || member.is_playing();
        member.set_presence(Presence::Gone, stage.now);
        self.forget(index, stage);
        if had_a_seat {
            self.note_leaver(Parting::Leave, stage);
        }
        if is_player && !self.has_started() {
            self.trust = Trust::None;
        }
    }

    /// A driver has exited, or has broken the protocol.
    pub fn lose_driver(
        &mut self,
        index: usize,
        problem: &str,
        stage: &mut Stage,
    ) -> Result<(), Halt> {
        let member = &mut self.members[index];
        if member.is_gone() {
            return Ok(());
        }
        // The server may pass a damaged message on, and a client may end with its connection.
        if self.trust != Trust::None && !member.has_closed {
            return Err(stage.fault(member.node, problem));
        }
        self.depart(index, Parting::Close, stage);
        self.may_end = true;
        Ok(())
    }
}
