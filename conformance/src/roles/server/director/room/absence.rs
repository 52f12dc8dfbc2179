//! A player loses its connection, and comes back: "Rejoining" in the server chapter.

use serde_json::Value;
use tickspec_spec::rules::SERVER_MATCH_PROGRESS;

use super::{Room, Trust};
use crate::contract::{Halt, Violation};
use crate::net::{Ms, Parting};
use crate::roles::server::director::member::Presence;
use crate::roles::server::director::stage::{Order, Stage};
use crate::roles::server::judge::resting_on;

/// After a refusal it closes its old connection, waits for this long, and tries once more.
const RETRY_AFTER: Ms = Ms(500);
/// A driver need not say `playing` again. It is taken to be back this long after it first used its new line.
const SILENT_RETURN: Ms = Ms(1500);
/// How long a player waits for an answer that it is not owed.
const WAIT_FOR_A_FAVOUR: Ms = Ms(3000);
/// Once it is back, an old connection that is still open closes after this long.
const OVERLAP: Ms = Ms(300);

pub struct Absence {
    player: usize,
    old: Parting,
    /// These two are by the wall.
    began: Ms,
    returns_at: Ms,
    /// A slowed server stays within its history for longer, so it stays away until there is this frame too.
    wanted_frame: Option<i64>,
    /// Whether the server must still let it back in.
    is_timely: bool,
    has_retried: bool,
}

impl Room {
    pub fn begin_absence(&mut self, player: usize, old: Parting, length: Ms, stage: &mut Stage) {
        let member = &mut self.members[player];
        stage.trouble(member.node, old.verb());
        stage.order(member.node, Order::Cut(old));
        member.set_presence(Presence::Away, stage.now);
        self.forget(player, stage);
        let profile = &stage.terms.profile;
        let frames = profile
            .tick()
            .filter(|_| !profile.waits)
            .map(|tick| (length.0 / tick.0) as i64);
        self.absence = Some(Absence {
            player,
            old,
            began: stage.wall,
            returns_at: stage.wall + length,
            wanted_frame: self
                .ledger
                .highest()
                .zip(frames)
                .map(|(highest, frames)| highest.saturating_add(frames)),
            is_timely: true,
            has_retried: false,
        });
        // A match may end with its host.
        self.may_end |= player == 0 && !profile.leaves;
    }

    pub(super) fn advance_absence(&mut self, stage: &mut Stage) -> Result<(), Halt> {
        let Some(mut absence) = self.absence.take() else {
            return Ok(());
        };
        self.check_punctuality(&mut absence, stage);
        let member = &self.members[absence.player];
        match member.presence.clone() {
            Presence::Away => self.stay_away(&mut absence, stage),
            Presence::Returning => self.await_answer(&absence, stage)?,
            Presence::Refused(why) => self.take_refusal(&mut absence, &why, stage)?,
            Presence::Playing if stage.now < member.since + OVERLAP => {}
            presence => {
                if presence == Presence::Playing {
                    self.members[absence.player].has_rejoined = true;
                    stage.record.rejoins_done += 1;
                }
                stage.order(self.members[absence.player].node, Order::CloseCutLines);
                stage.stir();
                return Ok(());
            }
        }
        self.absence = Some(absence);
        Ok(())
    }

    /// On a busy machine, a player may reach the server much later than it was meant to.
    fn check_punctuality(&mut self, absence: &mut Absence, stage: &Stage) {
        let profile = &stage.terms.profile;
        let before_timeout = profile
            .timeout()
            .map_or(Ms::NEVER, |timeout| timeout * 3 / 4);
        let latest = absence.began + before_timeout.min(profile.rejoin_window() + RETRY_AFTER * 2);
        let reached_at = stage.meters[self.members[absence.player].node].first_by_wall;
        if absence.is_timely && reached_at > Some(latest) {
            absence.is_timely = false;
            self.note_leaver(absence.old, stage);
        }
    }

    fn stay_away(&mut self, absence: &mut Absence, stage: &mut Stage) {
        let window_end = absence.began + stage.terms.profile.rejoin_window();
        // A room may close once it is empty, and the player too many may be given the seat.
        let is_alone = !self.players().any(|member| member.is_playing());
        let is_late =
            absence.returns_at > window_end && stage.wall > window_end && !absence.has_retried;
        if absence.is_timely && (is_late || is_alone || self.may_end || stage.course.has_extra) {
            absence.is_timely = false;
            self.note_leaver(absence.old, stage);
        }
        let mut latest = absence.returns_at + absence.returns_at.saturating_sub(absence.began);
        if absence.is_timely {
            latest = latest.min(window_end);
        }
        let lacks_frames = self.ledger.highest() < absence.wanted_frame && stage.wall < latest;
        if stage.wall < absence.returns_at || lacks_frames {
            return;
        }
        let member = &mut self.members[absence.player];
        if is_alone {
            // It might be given a new room, which would have other frames.
            return member.go(Parting::Close, stage);
        }
        stage.record.rejoins_tried += u64::from(!absence.has_retried);
        stage.order(member.node, Order::Rejoin);
        member.has_closed = false;
        member.set_presence(Presence::Returning, stage.now);
    }

    fn await_answer(&mut self, absence: &Absence, stage: &mut Stage) -> Result<(), Halt> {
        let member = &self.members[absence.player];
        let meter = stage.meters[member.node];
        let is_owed = absence.is_timely && self.trust == Trust::Full && !self.may_end;
        // Where frames wait for it, it may be shown nothing until it sends an input.
        let has_news =
            member.reported_at > meter.first_at || (is_owed && stage.terms.profile.waits);
        let is_unharmed = stage.time() >= Some(stage.course.healed);
        if meter.heard > 0
            && has_news
            && is_unharmed
            && meter
                .first_at
                .is_some_and(|first| stage.now >= first + SILENT_RETURN)
        {
            self.seat(absence.player, Value::Null, stage);
        } else if !is_owed && is_unharmed && stage.now > member.since + WAIT_FOR_A_FAVOUR {
            self.give_up(absence, stage);
        } else if stage.now > stage.deadline(member.since, absence.old == Parting::Vanish) {
            if meter.first_at.is_none() {
                return Err(stage.fault(
                    member.node,
                    "declares `rejoins`, and sends nothing to the `ports` of `rejoin`",
                ));
            }
            let waited = (stage.now - member.since).seconds();
            let actual = format!(
                "{} is neither playing nor refused {waited:.1} s after it rejoined",
                stage.name(member.node)
            );
            let violation = Violation::new(
                SERVER_MATCH_PROGRESS,
                "that a player who comes back plays on",
                &actual,
            );
            return Err(resting_on("a player `rejoins`", violation).into());
        }
        Ok(())
    }

    fn take_refusal(
        &mut self,
        absence: &mut Absence,
        why: &str,
        stage: &mut Stage,
    ) -> Result<(), Halt> {
        let member = &mut self.members[absence.player];
        // The server may only have been waiting for the old connection to end.
        if absence.is_timely && !absence.has_retried {
            absence.has_retried = true;
            absence.returns_at = stage.wall + RETRY_AFTER;
            absence.wanted_frame = None;
            stage.order(member.node, Order::Cut(Parting::Close));
            stage.order(member.node, Order::CloseCutLines);
            member.set_presence(Presence::Away, stage.now);
            return Ok(());
        }
        let knows_it_went = stage.is_noticed(Parting::Close) || member.has_rejoined;
        // A client may give up by itself on a bad network.
        let has_no_cause = knows_it_went && stage.course.harm == Ms::ZERO && !member.may_be_dropped;
        if absence.is_timely && has_no_cause && self.trust == Trust::Full && !self.may_end {
            let actual = format!(
                "{} rejoins, and is closed{why}, twice",
                stage.name(member.node)
            );
            let violation = Violation::new(
                SERVER_MATCH_PROGRESS,
                "that a player who comes back plays on",
                &actual,
            );
            let window = stage.terms.profile.rejoin_window();
            return Err(resting_on(
                &format!("a player `rejoins`, for at least {window} ms"),
                violation,
            )
            .into());
        }
        self.give_up(absence, stage);
        Ok(())
    }

    fn give_up(&mut self, absence: &Absence, stage: &mut Stage) {
        self.members[absence.player].go(Parting::Close, stage);
        if absence.is_timely {
            self.note_leaver(Parting::Close, stage);
        }
    }
}
