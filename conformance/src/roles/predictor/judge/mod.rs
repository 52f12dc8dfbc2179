//! The judge of a predictor. Where the spec leaves nothing free, it compares with the reference.

mod offsets;
mod remote;
mod situations;

use std::collections::VecDeque;

use serde_json::json;
use tickspec_proto::{Commands, Position, Snapshot};
use tickspec_reference::arena::PlayerInput;
use tickspec_reference::authority::MAX_PACKET_COMMANDS;
use tickspec_reference::predictor::{
    self, Dropped, KEPT_SNAPSHOTS, MAX_DELTA_TIME, MAX_UNACKNOWLEDGED, Predictor,
};
use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::{Expect, Placed, PredictorConfig, PredictorRole, Reply, ShownUnit, Step, View};
use crate::base::{count, flow, to_json};
use crate::contract::{Hello, Judge, Judged, Situations, Tally, Unmet, Violation, fail, require};
use crate::roles::authority::{COMMANDS, SNAPSHOTS};
use crate::roles::shared::{
    Knowledge, ROUNDING, TOLERANCE, is_close, is_within, meets, time_tolerance,
};
use crate::wire::{ClientMessage, Reading, ServerMessage};
use offsets::{Event, Offsets};

pub struct PredictorJudge {
    config: PredictorConfig,
    oracle: Predictor,
    offsets: Offsets,
    /// What the reference shows.
    view: View,
    /// The last snapshots taken: one more than a client keeps.
    taken: VecDeque<Snapshot>,
    /// The last snapshots that had to be dropped, each with the rule that says so.
    dropped: VecDeque<(Snapshot, Rule)>,
    /// Whether the last update was one that had to count for nothing, or for less.
    follows_bad_update: bool,
    /// The newest snapshot's `ack` and `queued`.
    ack: u32,
    queued: u32,
    has_had_input: bool,
    knowledge: Knowledge,
    /// The last `Commands` of the step.
    sent: Option<Commands>,
}

/// Which rule is to blame for each kind of difference in one step.
#[derive(Clone, Copy)]
struct Blame {
    buffer: Rule,
    prediction: Rule,
    /// Overrides all others, when the step should have had no effect or a limited one.
    all: Option<Rule>,
}

impl Judge<PredictorRole> for PredictorJudge {
    fn new(config: &PredictorConfig, _: &Hello) -> Self {
        let (oracle, offsets) = (config.reference(), Offsets::new(*config));
        Self {
            config: *config,
            oracle,
            offsets,
            view: View::default(),
            taken: VecDeque::new(),
            dropped: VecDeque::new(),
            follows_bad_update: false,
            ack: 0,
            queued: 0,
            has_had_input: false,
            knowledge: Knowledge::Exact,
            sent: None,
        }
    }

    fn judge(&mut self, step: &Step, reply: &Reply, tally: &mut Tally) -> Judged {
        self.sent = None;
        for sent in &reply.send {
            if let Some(ClientMessage::Commands(commands)) =
                sent.decode(COMMANDS, PREDICTOR_COMMAND_SEND, tally)?
            {
                self.sent = Some(commands);
            }
        }
        let buffered = self.oracle.input_buffer().iter().len();
        let mut blame = Blame {
            buffer: PREDICTOR_COMMAND_EACH_TICK,
            prediction: PREDICTOR_INPUT_PREDICT,
            all: None,
        };
        let event = match *step {
            Step::Interpolate {
                current,
                target,
                alpha,
            } => {
                return interpolate(current, target, alpha, reply, tally);
            }
            Step::PredictInput { input } => {
                self.predict_input(PlayerInput::from_command(input), reply, &mut blame, tally)?;
                Event::Nothing
            }
            Step::Update { delta_time } => self.update(delta_time, &mut blame, tally),
            Step::Receive { ref packet } => match packet.read(SNAPSHOTS) {
                Reading::Regular(message) => match message.into_owned() {
                    ServerMessage::Snapshot(snapshot) => self.reconcile(snapshot, &mut blame),
                    _ => Event::Nothing,
                },
                reading => {
                    if matches!(reading, Reading::Ambiguous) {
                        self.knowledge = Knowledge::Lost;
                    }
                    blame.all = Some(PREDICTOR_SNAPSHOT_INVALID);
                    Event::Nothing
                }
            },
        };
        let is_finite = |position: Position| position.x.is_finite() && position.y.is_finite();
        let view_is_finite = reply.view.game_time.is_finite()
            && reply.view.units.iter().all(|unit| is_finite(unit.position));
        require!(
            tally,
            PREDICTOR_VIEW_FINITE,
            view_is_finite || (blame.all.is_some() && !self.knowledge.is_lost()),
            "finite numbers",
            flow(&reply.view)
        );
        if self.knowledge.is_lost() {
            return Ok(());
        }
        let before = std::mem::replace(&mut self.view, self.oracle.get_frontend_snapshot().into());
        if let Event::Snapshot = event {
            self.judge_taking(reply, &before, buffered)?;
        }
        let verdict = self.judge_state(reply, blame, event, tally);
        blame.all.inspect(|&rule| tally.exercise(rule));
        verdict.map_err(|violation| Violation {
            rule: blame.all.unwrap_or(violation.rule),
            ..violation
        })
    }

    fn situations(&self, step: &Step) -> Situations {
        situations::of(self, step)
    }

    fn meets(&self, _: &Step, reply: &Reply, expect: &Expect) -> Result<(), Unmet> {
        let mut actual = to_json(&reply.view);
        let mut resources = reply.view.resources.clone();
        resources.sort_by_key(|entry| entry.player);
        actual["resources"] = to_json(&resources);
        actual["accepted"] = reply.accepted.unwrap_or(false).into();
        actual["unacknowledged"] = reply.unacknowledged.into();
        actual["predicted"] = to_json(&by_id(&reply.predicted));
        actual["position"] = to_json(&reply.position);
        if let Some(Commands { first, commands }) = &self.sent {
            // An absent target is written out, as a vector would have it.
            let commands: Vec<_> = commands
                .iter()
                .map(|&command| PlayerInput::from_command(command).map_or(command, Into::into))
                .collect();
            actual["sent"] =
                json!({"first": first, "count": commands.len(), "commands": to_json(&commands)});
        }
        meets(expect, &actual)
    }
}

fn by_id(units: &[Placed]) -> Vec<Placed> {
    let mut units = units.to_vec();
    units.sort_by_key(|unit| unit.id);
    units
}

/// Whether two views agree on their units, apart from where they are, on their resources, and on the time.
fn agreement(one: &View, other: &View) -> [bool; 3] {
    let mut resources = other.resources.clone();
    resources.sort_by_key(|entry| entry.player);
    [
        one.units
            .iter()
            .map(facts)
            .eq(other.units.iter().map(facts)),
        one.resources == resources,
        (one.game_time - other.game_time).abs() <= time_tolerance(one.game_time),
    ]
}

fn facts(unit: &ShownUnit) -> (u64, (i64, i64), &str, i64) {
    (unit.id, unit.health, &unit.unit_type, unit.team_id)
}

fn interpolate(
    current: Position,
    target: Position,
    alpha: f32,
    reply: &Reply,
    tally: &mut Tally,
) -> Judged {
    let expected = predictor::interpolate_position(current, target, alpha);
    let is_between = alpha > 0.0 && alpha < 1.0;
    let tolerance = if is_between { TOLERANCE } else { ROUNDING };
    let holds = reply
        .position
        .is_some_and(|actual| is_within(actual, expected, tolerance));
    require!(
        tally,
        PREDICTOR_REMOTE_ALPHA,
        holds,
        flow(&expected),
        flow(&reply.position)
    );
    Ok(())
}

impl PredictorJudge {
    fn predict_input(
        &mut self,
        input: Option<PlayerInput>,
        reply: &Reply,
        blame: &mut Blame,
        tally: &mut Tally,
    ) -> Judged {
        self.has_had_input = true;
        let (accepted, actual) = (
            input.is_some_and(|input| self.oracle.predict_input(input)),
            reply.accepted.unwrap_or(false),
        );
        require!(
            tally,
            PREDICTOR_INPUT_REFUSE,
            actual == accepted || self.knowledge.is_lost(),
            "accepted: {accepted}",
            "accepted: {actual}"
        );
        blame.all = (!accepted).then_some(PREDICTOR_INPUT_REFUSE);
        Ok(())
    }

    fn update(&mut self, delta_time: f64, blame: &mut Blame, tally: &mut Tally) -> Event {
        self.oracle.update(delta_time);
        tally.exercise(PREDICTOR_TIME_ADVANCE);
        let is_ordinary = delta_time > 0.0 && delta_time <= MAX_DELTA_TIME;
        // A step that should have done nothing may show its effect only now.
        let newest_tick = self.taken.back().map_or(0, |newest| newest.tick);
        let other_pace = self.dropped.back().filter(|(dropped, _)| {
            dropped.tick >= newest_tick && (dropped.queued >= 2) != (self.queued >= 2)
        });
        blame.buffer = match (other_pace, self.queued) {
            _ if self.follows_bad_update => PREDICTOR_TIME_BAD,
            (Some(&(_, rule)), _) => rule,
            (_, 2..) => PREDICTOR_COMMAND_PACE,
            _ if self.has_had_input => PREDICTOR_COMMAND_EACH_TICK,
            _ => PREDICTOR_TIME_ADVANCE,
        };
        self.follows_bad_update = !is_ordinary;
        blame.all = (!is_ordinary).then_some(PREDICTOR_TIME_BAD);
        if is_ordinary && ((delta_time * 1e6).fract() - 0.5).abs() < 1e-6 {
            self.knowledge = Knowledge::Lost;
        }
        if delta_time.is_finite() && delta_time > 0.0 {
            Event::Time((delta_time.min(MAX_DELTA_TIME) * 1e6).round() as u64)
        } else {
            Event::Nothing
        }
    }

    fn reconcile(&mut self, snapshot: Snapshot, blame: &mut Blame) -> Event {
        let (ack, queued) = (snapshot.ack, snapshot.queued);
        if let Err(why) = self.oracle.reconcile(snapshot.clone()) {
            let rule = match why {
                Dropped::Invalid => PREDICTOR_SNAPSHOT_INVALID,
                Dropped::Ack if ack > self.ack => PREDICTOR_SNAPSHOT_FUTURE,
                _ => PREDICTOR_SNAPSHOT_STALE,
            };
            blame.all = Some(rule);
            self.dropped.push_back((snapshot, rule));
            self.dropped
                .drain(..self.dropped.len().saturating_sub(KEPT_SNAPSHOTS));
            return Event::Nothing;
        }
        if self.taken.len() > KEPT_SNAPSHOTS {
            self.taken.pop_front();
        }
        self.taken.push_back(snapshot);
        (self.ack, self.queued) = (ack, queued);
        (blame.buffer, blame.prediction) = (PREDICTOR_SNAPSHOT_ACK, PREDICTOR_RECONCILE_REPLAY);
        Event::Snapshot
    }

    /// Blames the right rule if a snapshot that had to be taken has changed nothing.
    fn judge_taking(&self, reply: &Reply, before: &View, buffered: usize) -> Judged {
        let is_unchanged =
            agreement(before, &reply.view) == [true; 3] && reply.unacknowledged == buffered as i64;
        let due = agreement(before, &self.view)
            .into_iter()
            .filter(|&agrees| !agrees)
            .count()
            + usize::from(buffered != self.oracle.input_buffer().iter().len());
        let Some(snapshot) = self.taken.back().filter(|_| is_unchanged && due > 0) else {
            return Ok(());
        };
        let expected = format!(
            "the snapshot of tick {} is taken, since it is valid and new",
            snapshot.tick
        );
        let hides = |(other, _): &&(Snapshot, Rule)| {
            other.tick >= snapshot.tick || other.ack > snapshot.ack
        };
        match self.dropped.iter().rfind(hides) {
            Some((other, rule)) => fail!(
                *rule,
                expected,
                format!(
                    "nothing changes, as if the dropped one of tick {} and ack {} had counted",
                    other.tick, other.ack
                )
            ),
            // One thing that stays the same may be a fault of the view alone.
            None if due > 1 => fail!(
                PREDICTOR_SNAPSHOT_INVALID,
                expected,
                "nothing changes, as if it were dropped"
            ),
            None => Ok(()),
        }
    }

    fn judge_view(&self, actual: &View, tally: &mut Tally) -> Judged {
        let ids = |view: &View| view.units.iter().map(|unit| unit.id).collect::<Vec<u64>>();
        let (expected, listed) = (ids(&self.view), ids(actual));
        require!(
            tally,
            PREDICTOR_VIEW_UNITS,
            expected == listed,
            "units {expected:?}",
            "units {listed:?}"
        );
        let show = |unit: &ShownUnit| {
            let (id, health, unit_type, team_id) = facts(unit);
            format!(
                "unit {id} has {}",
                flow(&json!({"health": health, "unit_type": unit_type, "team_id": team_id}))
            )
        };
        if let Some((due, shown)) = self
            .view
            .units
            .iter()
            .zip(&actual.units)
            .find(|(a, b)| facts(a) != facts(b))
        {
            fail!(PREDICTOR_VIEW_UNITS, show(due), show(shown));
        }
        if !agreement(&self.view, actual)[1] {
            let show = |view: &View| format!("resources: {}", flow(&view.resources));
            fail!(PREDICTOR_VIEW_UNITS, show(&self.view), show(actual));
        }
        Ok(())
    }

    fn judge_state(
        &mut self,
        reply: &Reply,
        blame: Blame,
        event: Event,
        tally: &mut Tally,
    ) -> Judged {
        self.judge_commands(reply, blame, tally)?;
        self.judge_view(&reply.view, tally)?;

        let predicted = by_id(&reply.predicted);
        let due: Vec<Placed> = self
            .oracle
            .predicted_positions()
            .map(|(id, position)| Placed { id, position })
            .collect();
        let is_wrong = |&index: &usize| match (due.get(index), predicted.get(index)) {
            (Some(due), Some(actual)) => {
                due.id != actual.id || !is_close(due.position, actual.position)
            }
            _ => true,
        };
        let units = due.len().max(predicted.len());
        if let Some(index) = (0..units).find(is_wrong) {
            let show = |units: &[Placed]| match units.get(index) {
                Some(unit) => format!("unit {} is predicted at {}", unit.id, flow(&unit.position)),
                None => format!("`predicted` lists {}", count(units.len() as u64, "unit")),
            };
            let unreplayed = self.oracle.input_buffer().iter().len() as u64;
            if matches!(event, Event::Snapshot)
                && unreplayed > 0
                && predicted
                    .get(index)
                    .is_some_and(|unit| self.is_as_in_snapshot(unit))
            {
                fail!(
                    blame.prediction,
                    format!(
                        "{}, after replaying {}",
                        show(&due),
                        count(unreplayed, "command")
                    ),
                    format!(
                        "{}, where the snapshot has it, as if nothing were replayed",
                        show(&predicted)
                    )
                );
            }
            fail!(blame.prediction, show(&due), show(&predicted));
        } else if units > 0 {
            tally.exercise(blame.prediction);
        }
        self.offsets
            .judge(event, &predicted, &reply.view.units, tally)?;
        self.judge_remote(&reply.view, &predicted, tally)
    }

    fn is_as_in_snapshot(&self, placed: &Placed) -> bool {
        let mut units = self
            .taken
            .back()
            .into_iter()
            .flat_map(|newest| &newest.units);
        units.any(|unit| {
            unit.id == placed.id && is_close(unit.position.unwrap_or_default(), placed.position)
        })
    }

    fn judge_commands(&mut self, reply: &Reply, blame: Blame, tally: &mut Tally) -> Judged {
        let must_send = self.oracle.take_datagram().is_some();
        let buffer = self.oracle.input_buffer();
        let (expected, actual) = (buffer.iter().len() as i64, reply.unacknowledged);
        let rule = if expected == MAX_UNACKNOWLEDGED as i64 && actual >= expected {
            PREDICTOR_COMMAND_BOUND
        } else {
            blame.buffer
        };
        require!(
            tally,
            rule,
            actual == expected,
            "unacknowledged: {expected}",
            "unacknowledged: {actual}"
        );

        let oldest: Vec<_> = buffer
            .iter()
            .take(MAX_PACKET_COMMANDS)
            .map(|(_, command)| command)
            .collect();
        let due = Commands {
            first: self.ack + 1,
            commands: oldest,
        };
        let Some(sent) = &self.sent else {
            require!(
                tally,
                PREDICTOR_COMMAND_SEND,
                !must_send,
                format!("commands: {}", flow(&due)),
                "nothing is sent"
            );
            return Ok(());
        };
        let same_span = sent.commands.len() == due.commands.len()
            && (sent.first == due.first || due.commands.is_empty());
        let span = |packet: &Commands| {
            format!(
                "{} from number {}",
                count(packet.commands.len() as u64, "command"),
                packet.first
            )
        };
        require!(
            tally,
            PREDICTOR_COMMAND_SEND,
            same_span,
            span(&due),
            span(sent)
        );
        tally.exercise(PREDICTOR_COMMAND_EACH_TICK);
        for (number, (&due, &sent)) in (due.first..).zip(due.commands.iter().zip(&sent.commands)) {
            if PlayerInput::from_command(due) != PlayerInput::from_command(sent) {
                let show = |command| format!("command {number} is {}", flow(&command));
                fail!(PREDICTOR_COMMAND_EACH_TICK, show(due), show(sent));
            }
        }
        Ok(())
    }
}
