//! Two designs that tutorials teach, each with its bug. The report must lead straight to it.

use std::collections::BTreeMap;

use crate::common::failures;
use tickspec::reference::arena::{self, PlayerInput};
use tickspec::reference::codec::{decode_frames, decode_server, encode_client};
use tickspec::reference::frame_buffer::FrameBuffer as Buffer;
use tickspec::reference::predictor::{self, FrontendSnapshot};
use tickspec::{Check, FrameBuffer, LockstepClient, Predictor, Subject};
use tickspec_proto::client_packet::Msg as ClientMsg;
use tickspec_proto::server_packet::Msg as ServerMsg;
use tickspec_proto::{FrameRequest, InputCmd, Position, Unit};

/// Sends a request whenever its frame buffer reports a gap, which the buffer does once for each.
struct AsksOnce {
    seats: usize,
    buffer: Buffer,
    gaps: Vec<(u32, u32)>,
}

impl AsksOnce {
    fn requests(&mut self) -> Vec<Vec<u8>> {
        let request =
            |(from, to)| encode_client(ClientMsg::FrameRequest(FrameRequest { from, to }));
        self.gaps.drain(..).map(request).collect()
    }
}

impl LockstepClient for AsksOnce {
    fn tick(&mut self, _elapsed_ms: u32, input: u32) -> Vec<Vec<u8>> {
        let command = InputCmd {
            frame_index: FrameBuffer::next_frame(&self.buffer),
            input,
        };
        [
            self.requests(),
            vec![encode_client(ClientMsg::InputCmd(command))],
        ]
        .concat()
    }

    fn receive(&mut self, datagram: &[u8]) -> Vec<Vec<u8>> {
        if let Some(ServerMsg::Frames(packet)) = decode_server(datagram) {
            for (frame, inputs) in decode_frames(&packet, self.seats).unwrap_or_default() {
                FrameBuffer::add(&mut self.buffer, frame, inputs, &mut self.gaps);
            }
        }
        self.requests()
    }

    fn consume(&mut self) -> Option<(u32, Vec<u32>)> {
        FrameBuffer::consume(&mut self.buffer, &mut self.gaps)
    }

    fn is_finished(&self) -> bool {
        false
    }
}

/// Compares each snapshot, which shows the past, with its prediction of the present. If they are
/// far apart, it takes the snapshot's word. All else is the reference's.
struct NeverReplays {
    rest: predictor::Predictor,
    player: u32,
    threshold: f32,
    own: BTreeMap<u64, Unit>,
    last_predicted: u32,
}

impl NeverReplays {
    fn predict(&mut self) {
        for (number, command) in self.rest.input_buffer().iter() {
            if number > self.last_predicted {
                self.own
                    .values_mut()
                    .for_each(|unit| arena::steer(unit, command));
                self.last_predicted = number;
            }
        }
    }
}

impl Predictor for NeverReplays {
    fn predict_input(&mut self, input: PlayerInput) -> bool {
        let is_accepted = Predictor::predict_input(&mut self.rest, input);
        self.predict();
        is_accepted
    }

    fn update(&mut self, delta_time: f64) {
        Predictor::update(&mut self.rest, delta_time);
        self.predict();
    }

    fn receive(&mut self, datagram: &[u8]) {
        let Some(ServerMsg::Snapshot(snapshot)) = decode_server(datagram) else {
            return;
        };
        if self.rest.reconcile(snapshot.clone()).is_err() {
            return;
        }
        let before = std::mem::take(&mut self.own);
        let units = snapshot.units.into_iter();
        for mut unit in units.filter(|unit| unit.owner == self.player) {
            let authoritative = unit.position.unwrap_or_default();
            if let Some(predicted) = before.get(&unit.id).and_then(|old| old.position)
                && arena::distance(predicted, authoritative) <= self.threshold
            {
                unit.position = Some(predicted);
            }
            self.own.insert(unit.id, unit);
        }
    }

    fn take_sent(&mut self) -> Vec<Vec<u8>> {
        Predictor::take_sent(&mut self.rest)
    }

    fn unacknowledged(&self) -> usize {
        Predictor::unacknowledged(&self.rest)
    }

    fn predicted(&self) -> Vec<(u64, Position)> {
        self.own
            .values()
            .map(|unit| (unit.id, unit.position.unwrap_or_default()))
            .collect()
    }

    fn get_frontend_snapshot(&self) -> FrontendSnapshot {
        Predictor::get_frontend_snapshot(&self.rest)
    }

    fn interpolate_position(&self, current: Position, target: Position, alpha: f32) -> Position {
        predictor::interpolate_position(current, target, alpha)
    }
}

#[test]
fn a_client_that_asks_once_for_each_gap_is_shown_its_missing_retry() {
    let subject = Subject::lockstep_client(|config| AsksOnce {
        seats: config.seats,
        buffer: Buffer::default(),
        gaps: Vec::new(),
    });
    let report = Check::new(subject).run().unwrap();
    let retry = &failures(&report)[0];
    assert!(retry["rule"] == "lockstep_client.repair.retry", "{report}");
    assert!(
        retry["actual"] == "no request since step 1" && retry["steps"] == 2,
        "{report}"
    );
}

#[test]
fn a_predictor_that_compares_the_present_with_the_past_is_shown_its_missing_replay() {
    let subject = Subject::predictor(|&config| NeverReplays {
        rest: predictor::Predictor::new(config.into()).unwrap(),
        player: config.player,
        threshold: config.threshold,
        own: BTreeMap::new(),
        last_predicted: 0,
    });
    let report = Check::new(subject).run().unwrap();
    let first = &failures(&report)[0];
    assert!(first["rule"] == "predictor.reconcile.replay", "{report}");
    let actual = first["actual"].as_str().unwrap();
    assert!(
        actual.ends_with("as if nothing were replayed") && first["steps"].as_u64() <= Some(3),
        "{report}"
    );
}
