//! Predictors with a known fault, and predictors that use a freedom of the spec.

use std::collections::{BTreeMap, VecDeque};

use tickspec_proto::client_packet::Msg as ClientMsg;
use tickspec_proto::server_packet::Msg as ServerMsg;
use tickspec_proto::{Command, Commands, Position, Snapshot, Unit};
use tickspec_reference::arena::{self, PlayerInput, distance};
use tickspec_reference::codec::{decode_server, encode_client};
use tickspec_reference::predictor::{
    self, FrontendSnapshot, interpolate_position, is_valid_snapshot,
};

use super::{deviations, replace, restyled};
use crate::roles::predictor::{Predictor, PredictorConfig, PredictorRole};
use crate::roles::shared::point;
use crate::subject::Subject;
use crate::wire::CLIENT_PACKET;
use Kind::*;

deviations! {
    faults {
        TakesNanTarget "predictor-takes-nan-target" PREDICTOR_INPUT_REFUSE
            "a NaN target passes its range check";
        NoPrediction "predictor-no-prediction" PREDICTOR_INPUT_PREDICT
            "waits for the server to move its units";
        RepeatsInput "predictor-repeats-input" PREDICTOR_COMMAND_EACH_TICK
            "repeats an input in every tick of a slow frame";
        EndlessBuffer "predictor-endless-buffer" PREDICTOR_COMMAND_BOUND
            "makes commands for as long as a blackout lasts";
        NarrowQueued "predictor-8-bit-queued" PREDICTOR_COMMAND_PACE
            "keeps only the low byte of `queued`";
        NoPacing "predictor-no-pacing" PREDICTOR_COMMAND_PACE "never lets the server's queue drain";
        SendsNewest "predictor-sends-newest" PREDICTOR_COMMAND_SEND
            "sends the newest 64 commands, not the oldest";
        SendsEverything "predictor-sends-everything" PREDICTOR_COMMAND_SEND
            "puts every unacknowledged command in one packet";
        DropsLeftOver "predictor-drops-left-over-time" PREDICTOR_TIME_ADVANCE
            "forgets the time left over from a tick";
        HugeDelta "predictor-unclamped-delta" PREDICTOR_TIME_BAD
            "counts up to 10 s of a delta_time";
        NanPasses "predictor-nan-passes" PREDICTOR_SNAPSHOT_INVALID
            "a NaN position passes as a small error";
        EchoesHealth "predictor-echoes-health" PREDICTOR_SNAPSHOT_INVALID
            "shows whatever health a snapshot gives";
        TakesStale "predictor-takes-stale" PREDICTOR_SNAPSHOT_STALE "takes snapshots in any order";
        TickWrap "predictor-16-bit-tick" PREDICTOR_REMOTE_CLOCK
            "derives time from a tick that wraps at 65,536";
        TakesFutureAck "predictor-takes-future-ack" PREDICTOR_SNAPSHOT_FUTURE
            "believes an ack for a command that it has not made";
        KeepsAcked "predictor-keeps-acked" PREDICTOR_SNAPSHOT_ACK
            "keeps the acknowledged command, so that it is applied twice";
        NoReplay "predictor-no-replay" PREDICTOR_RECONCILE_REPLAY
            "compares the present prediction with the past snapshot";
        ReverseReplay "predictor-reverse-replay" PREDICTOR_RECONCILE_REPLAY
            "replays its commands newest first";
        KeepsSmallError "predictor-keeps-small-error" PREDICTOR_RECONCILE_REPLAY
            "keeps the old prediction when the error is small";
        ShortReplay "predictor-short-replay" PREDICTOR_RECONCILE_REPLAY
            "replays at most 127 commands";
        NoThreshold "predictor-no-threshold" PREDICTOR_RECONCILE_ACCEPT
            "corrects the smallest error";
        SnapsOnError "predictor-snaps-on-error" PREDICTOR_RECONCILE_SNAP
            "tests the snap distance on the error, not the total";
        AlwaysSnaps "predictor-always-snaps" PREDICTOR_RECONCILE_SMOOTH "jumps at every correction";
        Wobbles "predictor-wobbles" PREDICTOR_SMOOTH_MONOTONIC "overshoots when a frame is slow";
        NeverArrives "predictor-never-arrives" PREDICTOR_SMOOTH_CONVERGE
            "decays an offset too slowly to ever end";
        OneTimer "predictor-one-timer" PREDICTOR_SMOOTH_CONVERGE
            "restarts every unit's smoothing when one is corrected";
        NoDelay "predictor-no-delay" PREDICTOR_REMOTE_CLOCK "plays remote units with no delay";
        NoInterpolation "predictor-no-interpolation" PREDICTOR_REMOTE_INTERPOLATE
            "shows remote units at the sample before";
        StopsShort "predictor-stops-short" PREDICTOR_REMOTE_REST
            "leaves a remote unit just short of its last sample";
        KeepsAllSnapshots "predictor-keeps-all-snapshots" PREDICTOR_REMOTE_BOUND
            "never drops a snapshot";
        RawAlpha "predictor-unclamped-alpha" PREDICTOR_REMOTE_ALPHA "does not clamp alpha";
        TextOrder "predictor-ids-sorted-as-text" PREDICTOR_VIEW_UNITS "lists unit 10 before unit 9";
        ZeroInterval "predictor-zero-interval" PREDICTOR_VIEW_FINITE
            "divides by the interval between two samples that are one";
    }
    variants {
        EaseOut "predictor-ease-out" "smooths along a curve that starts fast";
        LastMoment "predictor-last-moment" "holds an offset until its time is up";
        PerAxis "predictor-per-axis" "removes an offset one axis at a time";
        EdgeOfThreshold "predictor-edge-of-threshold" "draws both of its limits 0.015 further out";
        FloatTime "predictor-float-time" "reports `game_time` as a 32-bit float";
        RestsNearby "predictor-rests-nearby"
            "shows every unit one step of a float away from its place";
        Prunes "predictor-prunes" "discards snapshots older than the one just behind playback";
        Chatty "predictor-chatty" "sends its commands twice and in every step, in an odd encoding";
    }
}

const ZERO: Position = point(0.0, 0.0);

#[derive(Clone, Copy, Default)]
struct Own {
    unit: Unit,
    /// The offset when it was last corrected, and the microseconds since.
    corrected: Position,
    age: u64,
}

#[derive(Default)]
struct Deviant {
    kind: Kind,
    config: PredictorConfig,
    queue: VecDeque<PlayerInput>,
    made: bool,
    ticks: u64,
    left_over: u64,
    commands: VecDeque<(u32, Command)>,
    last_made: u32,
    send_due: bool,
    own: BTreeMap<u64, Own>,
    kept: VecDeque<Snapshot>,
    playback: u64,
}

fn install(subject: &mut Subject, kind: Kind) {
    replace::<PredictorRole>(subject, move |config| new(config, kind));
}

pub fn new(config: &PredictorConfig, kind: Kind) -> Box<dyn Predictor> {
    Box::new(Deviant {
        kind,
        config: *config,
        ..Deviant::default()
    })
}

fn place(unit: &Unit) -> Position {
    unit.position.unwrap_or_default()
}

impl Predictor for Deviant {
    fn predict_input(&mut self, input: PlayerInput) -> bool {
        let is_valid = match input {
            PlayerInput::Move { target } => {
                arena::is_valid(target)
                    || (self.kind == TakesNanTarget && (target.x + target.y).is_nan())
            }
            PlayerInput::Train { kind } => arena::kind(kind).is_some(),
            _ => true,
        };
        if is_valid
            && matches!(
                (input, self.queue.back()),
                (PlayerInput::Move { .. }, Some(PlayerInput::Move { .. }))
            )
        {
            self.queue.pop_back();
        }
        let accepted = is_valid && self.queue.len() < 16;
        if accepted {
            self.queue.push_back(input);
            self.make(None);
        }
        accepted
    }

    fn update(&mut self, delta_time: f64) {
        let Some(newest) = self.kept.back() else {
            return;
        };
        if !delta_time.is_finite() || delta_time <= 0.0 {
            return;
        }
        let elapsed =
            (delta_time.min(if self.kind == HugeDelta { 10.0 } else { 0.25 }) * 1e6).round() as u64;
        let queued = if self.kind == NarrowQueued {
            newest.queued & 0xff
        } else {
            newest.queued
        };
        let is_behind = queued >= 2 && self.kind != NoPacing;
        self.playback = (self.playback + elapsed).min(self.time_of(newest));
        for own in self.own.values_mut() {
            own.age += elapsed;
        }
        self.left_over += elapsed;
        let tick = u64::from(self.config.tick_ms) * 1000;
        let filler = self
            .commands
            .back()
            .filter(|_| self.kind == RepeatsInput && self.made)
            .map_or(Command::default(), |&(_, last)| last);
        while self.left_over >= tick {
            self.left_over = if self.kind == DropsLeftOver {
                0
            } else {
                self.left_over - tick
            };
            self.make(Some(filler));
            self.ticks += 1;
            (self.made, self.send_due) = (is_behind && self.ticks.is_multiple_of(8), true);
            self.make(None);
        }
    }

    fn receive(&mut self, datagram: &[u8]) {
        let Some(ServerMsg::Snapshot(snapshot)) = decode_server(datagram) else {
            return;
        };
        let mut checked = snapshot.clone();
        if self.kind == NanPasses {
            for unit in &mut checked.units {
                unit.position = unit.position.filter(|at| !(at.x + at.y).is_nan());
            }
        }
        if self.kind == EchoesHealth {
            for unit in &mut checked.units {
                unit.health = 1;
            }
        }
        let (tick, ack) = self
            .kept
            .back()
            .map_or((0, 0), |newest| (newest.tick, newest.ack));
        let is_fresh = (snapshot.tick > tick && snapshot.ack >= ack) || self.kind == TakesStale;
        if is_valid_snapshot(&checked)
            && is_fresh
            && (snapshot.ack <= self.last_made || self.kind == TakesFutureAck)
        {
            self.reconcile(snapshot);
        }
    }

    fn take_sent(&mut self) -> Vec<Vec<u8>> {
        let skipped = if self.kind == SendsNewest {
            self.commands.len().saturating_sub(64)
        } else {
            0
        };
        let is_due = std::mem::take(&mut self.send_due) || self.kind == Chatty;
        let Some(&(first, _)) = self.commands.get(skipped).filter(|_| is_due) else {
            return Vec::new();
        };
        let commands = self
            .commands
            .iter()
            .skip(skipped)
            .take(if self.kind == SendsEverything {
                128
            } else {
                64
            });
        let datagram = encode_client(ClientMsg::Commands(Commands {
            first,
            commands: commands.map(|&(_, command)| command).collect(),
        }));
        if self.kind == Chatty {
            vec![restyled(datagram, CLIENT_PACKET); 2]
        } else {
            vec![datagram]
        }
    }

    fn unacknowledged(&self) -> usize {
        self.commands.len()
    }

    fn predicted(&self) -> Vec<(u64, Position)> {
        self.own
            .iter()
            .rev()
            .map(|(&id, own)| (id, place(&own.unit)))
            .collect()
    }

    fn get_frontend_snapshot(&self) -> FrontendSnapshot {
        let Some(newest) = self.kept.back() else {
            return FrontendSnapshot::default();
        };
        // The reference lists a snapshot's units and resources; only time and places are ours.
        let mut lister = predictor::Predictor::new(self.config.into())
            .expect("the reference has accepted the configuration");
        let units = newest
            .units
            .iter()
            .map(|&unit| Unit {
                position: None,
                health: 1,
                ..unit
            })
            .collect();
        lister
            .reconcile(Snapshot {
                tick: 1,
                ack: 0,
                units,
                ..newest.clone()
            })
            .ok();
        let mut view = FrontendSnapshot {
            game_time: self.playback as f64 / 1e6,
            ..lister.get_frontend_snapshot()
        };
        for unit in &mut view.units {
            let shown = self
                .own
                .get(&unit.id)
                .map_or_else(|| self.remote(unit.id), |own| self.shown(own));
            unit.position = (
                if self.kind == RestsNearby {
                    shown.x.next_up()
                } else {
                    shown.x
                },
                shown.y,
            );
            let given = newest.units.iter().find(|given| given.id == unit.id);
            unit.health.0 = given.map_or(0, |given| given.health as _);
        }
        if self.kind == FloatTime {
            view.game_time = f64::from(view.game_time as f32);
        }
        if self.kind == TextOrder {
            view.units.sort_by_key(|unit| unit.id.to_string());
        }
        view
    }

    fn interpolate_position(&self, current: Position, target: Position, alpha: f32) -> Position {
        match self.kind {
            RawAlpha => point(
                current.x + (target.x - current.x) * alpha,
                current.y + (target.y - current.y) * alpha,
            ),
            _ => interpolate_position(current, target, alpha),
        }
    }
}

impl Deviant {
    /// Makes this tick's command from the queue, or else from `filler`.
    fn make(&mut self, filler: Option<Command>) {
        if self.made || (self.commands.len() >= 128 && self.kind != EndlessBuffer) {
            return;
        }
        let Some(command) = self.queue.pop_front().map(Command::from).or(filler) else {
            return;
        };
        self.last_made += 1;
        self.commands.push_back((self.last_made, command));
        if self.kind != NoPrediction {
            for own in self.own.values_mut() {
                arena::steer(&mut own.unit, command);
            }
        }
        (self.made, self.send_due) = (true, true);
    }

    fn time_of(&self, snapshot: &Snapshot) -> u64 {
        let tick = if self.kind == TickWrap {
            u32::from(snapshot.tick as u16)
        } else {
            snapshot.tick
        };
        u64::from(tick) * u64::from(self.config.tick_ms) * 1000
    }

    fn reconcile(&mut self, snapshot: Snapshot) {
        self.commands
            .retain(|&(number, _)| number + u32::from(self.kind == KeepsAcked) > snapshot.ack);
        let mut replay: Vec<Command> = self.commands.iter().map(|&(_, command)| command).collect();
        match self.kind {
            NoReplay => replay.clear(),
            ReverseReplay => replay.reverse(),
            ShortReplay => replay.truncate(127),
            _ => {}
        }
        let before = std::mem::take(&mut self.own);
        let units = snapshot.units.iter();
        for &(mut unit) in units.filter(|unit| unit.owner == self.config.player) {
            for &command in replay.iter() {
                arena::steer(&mut unit, command);
            }
            self.own.insert(
                unit.id,
                before.get(&unit.id).map_or(
                    Own {
                        unit,
                        ..Own::default()
                    },
                    |old| self.correct(old, unit),
                ),
            );
        }
        let is_corrected = |own: &Own| own.age == 0 && own.corrected != ZERO;
        if self.kind == OneTimer && self.own.values().any(is_corrected) {
            for (id, mut own) in self.own.clone() {
                let (shown, at) = (self.shown(&own), place(&own.unit));
                (own.corrected, own.age) = (point(shown.x - at.x, shown.y - at.y), 0);
                self.own.insert(id, own);
            }
        }
        let delay = if self.kind == NoDelay {
            0
        } else {
            u64::from(self.config.delay_ms) * 1000
        };
        self.playback = self.playback.max(self.time_of(&snapshot).saturating_sub(
            if self.kept.is_empty() {
                delay
            } else {
                2 * delay
            },
        ));
        self.kept.push_back(snapshot);
        if self.kept.len()
            > if self.kind == KeepsAllSnapshots {
                500
            } else {
                32
            }
        {
            self.kept.pop_front();
        }
        while self.kind == Prunes
            && self
                .kept
                .get(1)
                .is_some_and(|next| self.time_of(next) <= self.playback)
        {
            self.kept.pop_front();
        }
    }

    fn correct(&self, old: &Own, unit: Unit) -> Own {
        let margin = if self.kind == EdgeOfThreshold {
            0.015
        } else {
            0.0
        };
        let (now, was_shown) = (place(&unit), self.shown(old));
        let (error, total) = (distance(place(&old.unit), now), distance(was_shown, now));
        if error
            <= if self.kind == NoThreshold {
                0.0
            } else {
                self.config.threshold + margin
            }
        {
            return if self.kind == KeepsSmallError {
                Own {
                    unit: Unit {
                        position: old.unit.position,
                        ..unit
                    },
                    ..*old
                }
            } else {
                Own { unit, ..*old }
            };
        }
        let jumps = self.kind == AlwaysSnaps
            || if self.kind == SnapsOnError {
                error
            } else {
                total
            } > self.config.snap_distance + margin;
        Own {
            unit,
            corrected: if jumps {
                ZERO
            } else {
                point(was_shown.x - now.x, was_shown.y - now.y)
            },
            age: 0,
        }
    }

    fn shown(&self, own: &Own) -> Position {
        let progress = own.age as f32 / (self.config.smooth_ms as f32 * 1000.0);
        let left = (1.0 - progress).max(0.0);
        let (x, y) = match self.kind {
            NeverArrives => ((-progress).exp(), (-progress).exp()),
            Wobbles if progress < 1.0 => (1.0 - 1.5 * progress, 1.0 - 1.5 * progress),
            EaseOut => (left.powi(3), left.powi(3)),
            LastMoment => (left.ceil(), left.ceil()),
            PerAxis => ((2.0 * left - 1.0).max(0.0), (2.0 * left).min(1.0)),
            _ => (left, left),
        };
        point(
            place(&own.unit).x + own.corrected.x * x,
            place(&own.unit).y + own.corrected.y * y,
        )
    }

    fn remote(&self, id: u64) -> Position {
        let sample = |snapshot: &Snapshot| {
            snapshot
                .units
                .iter()
                .find(|unit| unit.id == id)
                .map(|unit| (self.time_of(snapshot), place(unit)))
        };
        let samples: Vec<(u64, Position)> = self.kept.iter().filter_map(sample).collect();
        let later = samples
            .iter()
            .position(|&(time, _)| time > self.playback)
            .unwrap_or(samples.len());
        let ((start, from), (end, to)) = (
            samples[later.saturating_sub(1)],
            samples[later.min(samples.len() - 1)],
        );
        match self.kind {
            NoInterpolation => from,
            StopsShort if later == samples.len() => {
                interpolate_position(samples[later.saturating_sub(2)].1, to, 0.999)
            }
            ZeroInterval if start == end && start == self.playback => point(f32::NAN, f32::NAN),
            _ => interpolate_position(
                from,
                to,
                self.playback.saturating_sub(start) as f32 / end.saturating_sub(start) as f32,
            ),
        }
    }
}
