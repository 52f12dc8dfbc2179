//! The judge of a predictor. Where the spec leaves nothing free, it compares with the reference.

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

use super::offsets::{Event, Offsets};
use super::{
    COMMANDS, Expect, Placed, PredictorConfig, PredictorRole, Reply, SNAPSHOTS, ShownUnit, Step,
    View,
};
use crate::hello::Hello;
use crate::roles::is_close;
use crate::stepwise::Judge;
use crate::text::{flow, to_json};
use crate::verdict::{Judged, Tally, Unmet, meets, require};
use crate::wire::message::{ClientMessage, ServerMessage};
use crate::wire::packet::Reading;

pub struct PredictorJudge {
    config: PredictorConfig,
    oracle: Predictor,
    offsets: Offsets,
    /// The ticks of the last snapshots taken: one more than a client keeps.
    taken: VecDeque<u32>,
    /// The newest snapshot's `ack` and `queued`.
    ack: u32,
    queued: u32,
    has_had_input: bool,
    /// Set by an ambiguous datagram, which may have been any snapshot.
    blind: bool,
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
            taken: VecDeque::new(),
            ack: 0,
            queued: 0,
            has_had_input: false,
            blind: false,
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
        let mut blame = Blame {
            buffer: PREDICTOR_COMMAND_EACH_TICK,
            prediction: PREDICTOR_INPUT_PREDICT,
            all: None,
        };
        let event = match *step {
            Step::Interpolate { current, target, alpha } => {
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
                    self.blind |= matches!(reading, Reading::Ambiguous);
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
            view_is_finite || (blame.all.is_some() && !self.blind),
            "finite numbers",
            flow(&reply.view)
        );
        if self.blind {
            return Ok(());
        }
        let verdict = self.judge_state(reply, blame, event, tally);
        blame.all.inspect(|&rule| tally.exercise(rule));
        verdict.map_err(|violation| crate::verdict::Violation {
            rule: blame.all.unwrap_or(violation.rule),
            ..violation
        })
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
    let holds = reply.position.is_some_and(|actual| {
        if is_between { is_close(actual, expected) } else { actual == expected }
    });
    require!(tally, PREDICTOR_REMOTE_ALPHA, holds, flow(&expected), flow(&reply.position));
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
            actual == accepted || self.blind,
            "accepted: {accepted}",
            "accepted: {actual}"
        );
        blame.all = (!accepted).then_some(PREDICTOR_INPUT_REFUSE);
        Ok(())
    }

    fn update(&mut self, delta_time: f64, blame: &mut Blame, tally: &mut Tally) -> Event {
        self.oracle.update(delta_time);
        tally.exercise(PREDICTOR_TIME_ADVANCE);
        blame.buffer = match self.queued {
            2.. => PREDICTOR_COMMAND_PACE,
            _ if self.has_had_input => PREDICTOR_COMMAND_EACH_TICK,
            _ => PREDICTOR_TIME_ADVANCE,
        };
        let is_ordinary = delta_time > 0.0 && delta_time <= MAX_DELTA_TIME;
        blame.all = (!is_ordinary).then_some(PREDICTOR_TIME_BAD);
        match delta_time.is_finite() && delta_time > 0.0 {
            true => Event::Time((delta_time.min(MAX_DELTA_TIME) * 1e6).round() as u64),
            false => Event::Nothing,
        }
    }

    fn reconcile(&mut self, snapshot: Snapshot, blame: &mut Blame) -> Event {
        let (tick, ack, queued) = (snapshot.tick, snapshot.ack, snapshot.queued);
        if let Err(why) = self.oracle.reconcile(snapshot) {
            blame.all = Some(match why {
                Dropped::Invalid => PREDICTOR_SNAPSHOT_INVALID,
                Dropped::Ack if ack > self.ack => PREDICTOR_SNAPSHOT_FUTURE,
                _ => PREDICTOR_SNAPSHOT_STALE,
            });
            return Event::Nothing;
        }
        if self.taken.len() > KEPT_SNAPSHOTS {
            self.taken.pop_front();
        }
        self.taken.push_back(tick);
        (self.ack, self.queued) = (ack, queued);
        (blame.buffer, blame.prediction) = (PREDICTOR_SNAPSHOT_ACK, PREDICTOR_RECONCILE_REPLAY);
        Event::Snapshot
    }

    fn judge_state(
        &mut self,
        reply: &Reply,
        blame: Blame,
        event: Event,
        tally: &mut Tally,
    ) -> Judged {
        self.judge_commands(reply, blame, tally)?;
        let expected = View::from(self.oracle.get_frontend_snapshot());
        let facts = |unit: &ShownUnit| (unit.id, unit.health, unit.unit_type.clone(), unit.team_id);
        let mut resources = reply.view.resources.clone();
        resources.sort_by_key(|entry| entry.player);
        let same_facts = expected.units.iter().map(facts).eq(reply.view.units.iter().map(facts))
            && expected.resources == resources;
        require!(tally, PREDICTOR_VIEW_UNITS, same_facts, flow(&expected), flow(&reply.view));

        let predicted = by_id(&reply.predicted);
        let due: Vec<Placed> = self
            .oracle
            .predicted_positions()
            .map(|(id, position)| Placed { id, position })
            .collect();
        let agree = due.len() == predicted.len()
            && due
                .iter()
                .zip(&predicted)
                .all(|(a, b)| a.id == b.id && is_close(a.position, b.position));
        if !(due.is_empty() && agree) {
            require!(
                tally,
                blame.prediction,
                agree,
                format!("predicted: {}", flow(&due)),
                format!("predicted: {}", flow(&predicted))
            );
        }
        self.offsets.judge(event, &predicted, &reply.view.units, tally)?;
        self.judge_remote(&expected, &reply.view, &predicted, tally)
    }

    fn judge_commands(&mut self, reply: &Reply, blame: Blame, tally: &mut Tally) -> Judged {
        let must_send = self.oracle.take_datagram().is_some();
        let buffer = self.oracle.input_buffer();
        let (expected, actual) = (buffer.iter().len(), reply.unacknowledged);
        let rule = if expected == MAX_UNACKNOWLEDGED && actual >= expected {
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

        let oldest: Vec<_> =
            buffer.iter().take(MAX_PACKET_COMMANDS).map(|(_, command)| command).collect();
        let due = Commands { first: self.ack + 1, commands: oldest };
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
        let expected = || {
            format!(
                "{} commands from number {}: {}",
                due.commands.len(),
                due.first,
                flow(&due.commands)
            )
        };
        let actual = || {
            format!(
                "{} commands from number {}: {}",
                sent.commands.len(),
                sent.first,
                flow(&sent.commands)
            )
        };
        require!(tally, PREDICTOR_COMMAND_SEND, same_span, expected(), actual());
        let orders = |packet: &Commands| {
            packet.commands.iter().copied().map(PlayerInput::from_command).collect::<Vec<_>>()
        };
        require!(
            tally,
            PREDICTOR_COMMAND_EACH_TICK,
            orders(sent) == orders(&due),
            expected(),
            actual()
        );
        Ok(())
    }

    fn judge_remote(
        &self,
        expected: &View,
        actual: &View,
        own: &[Placed],
        tally: &mut Tally,
    ) -> Judged {
        let (playback, reported) = (expected.game_time, actual.game_time);
        let same_time = (playback - reported).abs() <= 1e-4 + playback * 1e-12;
        require!(
            tally,
            PREDICTOR_REMOTE_CLOCK,
            same_time,
            "game_time: {playback}",
            "game_time: {reported}"
        );
        let has_reached = |tick: &u32| {
            playback >= (u64::from(*tick) * u64::from(self.config.tick_ms) * 1000) as f64 / 1e6
        };
        let rule = match self.taken.back() {
            Some(newest) if has_reached(newest) => PREDICTOR_REMOTE_REST,
            _ if self.taken.len() > KEPT_SNAPSHOTS && !has_reached(&self.taken[1]) => {
                PREDICTOR_REMOTE_BOUND
            }
            _ => PREDICTOR_REMOTE_INTERPOLATE,
        };
        for (due, shown) in expected
            .units
            .iter()
            .zip(&actual.units)
            .filter(|(unit, _)| own.iter().all(|own| own.id != unit.id))
        {
            let holds = if rule == PREDICTOR_REMOTE_REST {
                due.position == shown.position
            } else {
                is_close(due.position, shown.position)
            };
            let at =
                |position: Position| format!("unit {} is shown at {}", due.id, flow(&position));
            require!(tally, rule, holds, at(due.position), at(shown.position));
        }
        Ok(())
    }
}
