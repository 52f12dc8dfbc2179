//! Drives the predictor, and judges its state. The curve of an offset is free, so the test reads
//! each offset from the view, and judges how it changes.

mod model;
mod steps;

use std::collections::BTreeMap;

use proptest_state_machine::StateMachineTest;
use tickspec_reference::PlayerInput;
use tickspec_reference::predictor::{FrontendSnapshot, Predictor, interpolate_position};
use tickspec_reference::proto::{client_packet::Msg as Sent, command::Order, *};

use crate::arena::*;
use crate::wire;
use model::Model;
use steps::Step;

const ZERO: Point = [0.0; 2];

struct Own {
    predicted: Point,
    offset: Point,
    /// The time that updates have counted since the offset may last have been smoothed.
    age_us: u64,
}

impl Own {
    fn judge_reconcile(&mut self, old: &Own, model: &Model) {
        let error = minus(old.predicted, self.predicted);
        let total = [old.offset[0] + error[0], old.offset[1] + error[1]];
        let past_threshold = length(error) - f64::from(model.config.threshold);
        let past_snap = length(total) - f64::from(model.config.snap_distance);
        let is = |offset| is_near(self.offset, offset, TOLERANCE);
        let accepted = past_threshold <= 0.02 && is(old.offset);
        let snapped = past_threshold >= -0.02 && past_snap >= -0.02 && is(ZERO);
        let smoothed = past_threshold >= -0.02 && past_snap <= 0.02 && is(total);
        assert!(
            accepted || snapped || smoothed,
            "[predictor.reconcile.accept] [predictor.reconcile.snap] [predictor.reconcile.smooth] \
             an error of {error:?} took the offset from {:?} to {:?}",
            old.offset,
            self.offset
        );
        self.age_us = if smoothed { 0 } else { old.age_us };
    }

    fn judge_smoothing(&mut self, old: &Own, model: &Model) {
        let counted = model.outcome.counted_us;
        let rule = "[predictor.smooth.monotonic]";
        if counted == 0 {
            assert_near(self.offset, old.offset, TOLERANCE, rule);
        }
        let between_zero_and_old = [0, 1].map(|axis| {
            self.offset[axis].clamp(old.offset[axis].min(0.0), old.offset[axis].max(0.0))
        });
        assert_near(self.offset, between_zero_and_old, TOLERANCE, rule);
        self.age_us = old.age_us + counted;
        if self.age_us >= u64::from(model.config.smooth_ms) * 1000 {
            assert_near(self.offset, ZERO, TOLERANCE, "[predictor.smooth.converge]");
        }
    }
}

fn judge_view(view: &FrontendSnapshot, model: &Model, units: &[Unit]) {
    let rule = "[predictor.view.units]";
    assert_eq!(view.units.len(), units.len(), "{rule}");
    for (shown, unit) in view.units.iter().zip(units) {
        let kind = unit.kind as usize;
        assert_eq!(
            (shown.id, shown.team_id.into()),
            (unit.id, unit.team),
            "{rule}"
        );
        assert_eq!(
            shown.health,
            (unit.health as i32, HEALTH[kind] as i32),
            "{rule}"
        );
        assert_eq!(shown.unit_type, NAME[kind], "{rule}");
        let (x, y) = shown.position;
        assert!(x.is_finite() && y.is_finite(), "[predictor.view.finite]");
    }
    let shown = view.resources.iter().map(|(&player, it)| (player, it.gold));
    let due = model
        .newest
        .resources
        .iter()
        .map(|it| (it.player.into(), it.gold));
    assert_eq!(
        BTreeMap::from_iter(shown),
        BTreeMap::from_iter(due),
        "{rule}"
    );
    let (shown, due) = (view.game_time, model.playback_us as f64 / 1e6);
    assert!(
        (shown - due).abs() <= 1e-4 + 2e-7 * due,
        "[predictor.remote.clock] {shown} is not {due}"
    );
}

fn judge_remote(shown: Point, unit: &Unit, model: &Model) {
    if model.is_at_rest() {
        return assert_near(
            shown,
            point(unit.position),
            ROUNDING,
            "[predictor.remote.rest]",
        );
    }
    let places = model.places(unit.id);
    assert!(
        places.iter().any(|&it| is_near(shown, it, TOLERANCE)),
        "[predictor.remote.interpolate] [predictor.remote.bound] {shown:?} is none of {places:?}"
    );
}

/// A `Move` to the origin may be written with or without its target.
fn spelled_out(command: &Command) -> Option<Order> {
    let mut order = command.order;
    if let Some(Order::Move(Move { target })) = &mut order {
        target.get_or_insert_default();
    }
    order
}

pub struct PredictorTest {
    predictor: Predictor,
    own: BTreeMap<u64, Own>,
}

impl PredictorTest {
    fn judge_commands(&mut self, model: &Model) {
        assert_eq!(
            self.predictor.input_buffer().iter().len(),
            model.buffer.len(),
            "[predictor.command.each_tick] [predictor.command.bound] [predictor.command.pace] \
             [predictor.time.advance] [predictor.time.bad] [predictor.snapshot.ack]"
        );
        let rule = "[predictor.command.send]";
        let datagram = self.predictor.take_datagram();
        match datagram.and_then(|bytes| wire::read::<ClientPacket>(&bytes, rule).msg) {
            Some(Sent::Commands(sent)) => {
                let due = model.buffer.iter().take(64).map(spelled_out);
                assert_eq!(
                    Vec::from_iter(sent.commands.iter().map(spelled_out)),
                    Vec::from_iter(due),
                    "{rule}"
                );
                assert_eq!(sent.first, model.newest.ack + 1, "{rule}");
            }
            _ => assert!(
                !model.outcome.must_send || model.buffer.is_empty(),
                "{rule}"
            ),
        }
    }

    fn judge_units(&mut self, model: &Model) {
        let view = self.predictor.get_frontend_snapshot();
        let mut units = model.newest.units.clone();
        units.sort_by_key(|unit| unit.id);
        judge_view(&view, model, &units);

        let rule = "[predictor.input.predict] [predictor.reconcile.replay]";
        let predictions = Vec::from_iter(self.predictor.predicted_positions());
        let before = std::mem::take(&mut self.own);
        for (unit, shown) in units.iter().zip(&view.units) {
            let shown = [shown.position.0.into(), shown.position.1.into()];
            if unit.owner != model.config.player {
                judge_remote(shown, unit, model);
                continue;
            }
            let predicted = point(predictions.iter().find(|it| it.0 == unit.id).expect(rule).1);
            let tolerance = if model.buffer.is_empty() {
                ROUNDING
            } else {
                TOLERANCE
            };
            assert_near(predicted, model.predict(unit), tolerance, rule);
            let offset = minus(shown, predicted);
            let mut own = Own {
                predicted,
                offset,
                age_us: 0,
            };
            match before.get(&unit.id) {
                None => assert_near(offset, ZERO, TOLERANCE, rule),
                Some(old) if model.outcome.taken => own.judge_reconcile(old, model),
                Some(old) => own.judge_smoothing(old, model),
            }
            self.own.insert(unit.id, own);
        }
        assert_eq!(predictions.len(), self.own.len(), "{rule}");
    }
}

impl StateMachineTest for PredictorTest {
    type SystemUnderTest = Self;
    type Reference = Model;

    fn init_test(model: &Model) -> Self {
        let predictor = Predictor::new(model.config).unwrap();
        PredictorTest {
            predictor,
            own: BTreeMap::new(),
        }
    }

    fn apply(mut test: Self, model: &Model, step: Step) -> Self {
        match step {
            Step::Inputs(orders) => {
                for (order, &due) in orders.into_iter().zip(&model.outcome.accepted) {
                    let accepted = test.predictor.predict_input(match order {
                        Order::Move(Move { target }) => PlayerInput::Move {
                            target: target.unwrap_or_default(),
                        },
                        Order::Attack(Attack { entity_id }) => PlayerInput::Attack { entity_id },
                        Order::Train(Train { kind }) => PlayerInput::Train { kind },
                    });
                    assert_eq!(accepted, due, "[predictor.input.refuse]");
                }
            }
            Step::Update(seconds) => test.predictor.update(seconds),
            Step::Receive(msg, form) => assert_eq!(
                test.predictor
                    .receive(&form.write(&ServerPacket { msg }))
                    .is_ok(),
                model.outcome.taken,
                "[predictor.snapshot.invalid] [predictor.snapshot.stale] [predictor.snapshot.future]"
            ),
            Step::Interpolate(from, to, alpha) => {
                let share = if alpha > 0.0 { alpha.min(1.0) } else { 0.0 };
                let tolerance = if share.fract() == 0.0 {
                    ROUNDING
                } else {
                    TOLERANCE
                };
                let found = point(interpolate_position(from, to, alpha));
                let due = between(point(from), point(to), share.into());
                assert_near(found, due, tolerance, "[predictor.remote.alpha]");
            }
        }
        test.judge_commands(model);
        test.judge_units(model);
        test
    }
}
