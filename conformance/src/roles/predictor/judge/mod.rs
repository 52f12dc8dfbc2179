//! The judge of a predictor. Where the spec leaves nothing free, it compares with the reference.

mod offsets;
mod remote;
mod situations;
mod state;

use std::collections::VecDeque;

use serde_json::json;
use tickspec_proto::{Commands, Position, Snapshot};
use tickspec_reference::arena::PlayerInput;
use tickspec_reference::predictor::{self, Dropped, KEPT_SNAPSHOTS, MAX_DELTA_TIME, Predictor};
use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::{Expect, Placed, PredictorConfig, PredictorRole, Reply, Step, View};
use crate::base::{flow, to_json};
use crate::contract::{Hello, Judge, Judged, Situations, Tally, Unmet, Violation, require};
use crate::roles::authority::{COMMANDS, SNAPSHOTS};
use crate::roles::shared::{Knowledge, ROUNDING, TOLERANCE, is_within, meets};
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
                sent.decode(&COMMANDS, PREDICTOR_COMMAND_SEND, tally)?.pop()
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
            Step::Receive { ref packet } => match packet.read(&SNAPSHOTS) {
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
        let accepted = input.is_some_and(|input| self.oracle.predict_input(input));
        let actual = reply.accepted.unwrap_or(false);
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
}
