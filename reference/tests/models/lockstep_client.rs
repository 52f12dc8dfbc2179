//! `spec/lockstep_client.md`. The model knows what is missing, and the test what was asked for.

use std::collections::{BTreeMap, BTreeSet};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest_state_machine::{ReferenceStateMachine, StateMachineTest};
use tickspec_reference::lockstep_client::{Config, LockstepClient};
use tickspec_reference::proto::{client_packet::Msg as Sent, server_packet::Msg, *};

use crate::frames;
use crate::wire::{self, Form, forms};

#[derive(Clone, Debug)]
pub enum Step {
    Tick { elapsed_ms: u32, input: u32 },
    Receive(Option<Msg>, Form),
    Consume(usize),
    Report(u32, u64),
}

#[derive(Clone, Debug, Default)]
pub struct Model {
    seats: usize,
    window: u32,
    retry_ms: u32,
    clock: u64,
    next: u32,
    horizon: u64,
    /// [lockstep_client.end.count]
    end: Option<u32>,
    held: BTreeMap<u32, Vec<u32>>,
    /// When each missing frame became missing.
    missing: BTreeMap<u32, u64>,
    hashes: BTreeSet<(u32, u64)>,
    given: Vec<(u32, Vec<u32>)>,
}

impl Model {
    /// One past the last frame that can be held or missing.
    fn edge(&self) -> u32 {
        self.horizon.min((self.next + self.window).into()) as u32
    }

    /// Takes all of the frames or none: [codec.packet.frames] [codec.frame.decode].
    fn store(&mut self, packet: &Frames) -> Option<()> {
        let mut good = Vec::new();
        for (index, bytes) in packet.frames.iter().enumerate() {
            let number = packet.first_frame.checked_add(index as u32)?;
            good.push((number, frames::decode(bytes, self.seats)?));
        }
        for (number, words) in good {
            if self.end.is_none() {
                self.horizon = self.horizon.max(u64::from(number) + 1);
            }
            if (self.next..self.edge()).contains(&number) {
                self.held.entry(number).or_insert(words);
                self.missing.remove(&number);
            }
        }
        Some(())
    }
}

impl ReferenceStateMachine for Model {
    type State = Self;
    type Transition = Step;

    fn init_state() -> BoxedStrategy<Self> {
        let seats = select(&[1, 2, 3, 8, 9, 15, 16][..]);
        let windows = select(&[1, 2, 5, 16, 40, 300, 600, 1100][..]);
        (seats, windows, select(&[2, 7, 200, 60_000][..]))
            .prop_map(|(seats, window, retry_ms)| Model {
                seats,
                window,
                retry_ms,
                ..Model::default()
            })
            .boxed()
    }

    fn transitions(model: &Self) -> BoxedStrategy<Step> {
        let Model {
            next,
            window,
            retry_ms: retry,
            ..
        } = *model;
        let near = next.saturating_sub(2)..next + 3;
        let numbers = prop_oneof![
            20 => near.clone(),
            20 => next..next + 30,
            4 => next + window - 1..next + window + 2,
            3 => next..next + window,
            1 => u32::MAX - 2..=u32::MAX,
        ];
        let frames = (numbers.clone(), vec(frames::encoded(model.seats), 0..4)).prop_map(
            |(first_frame, frames)| {
                Some(Msg::Frames(Frames {
                    first_frame,
                    frames,
                }))
            },
        );
        let ends = numbers.prop_map(|frame_count| Some(Msg::MatchEnd(MatchEnd { frame_count })));
        let strays = select(vec![None, Some(Msg::KickNotice(KickNotice { seat: 0 }))]);
        let members = prop_oneof![30 => frames, 2 => ends, 1 => strays];
        let times = select(vec![
            0,
            1,
            retry / 2 - 1,
            retry - 1,
            retry,
            2 * retry,
            u32::MAX,
        ]);
        prop_oneof![
            4 => (times, frames::words()).prop_map(|(elapsed_ms, input)| Step::Tick { elapsed_ms, input }),
            5 => (members, forms()).prop_map(|(member, form)| Step::Receive(member, form)),
            2 => (1..9usize).prop_map(Step::Consume),
            1 => (near, any::<u64>()).prop_map(|(frame, hash)| Step::Report(frame, hash)),
        ]
        .boxed()
    }

    fn apply(mut model: Self, step: &Step) -> Self {
        let old_edge = model.edge();
        match *step {
            Step::Tick { elapsed_ms, .. } => model.clock += u64::from(elapsed_ms),
            Step::Receive(_, form) if !form.is_regular() => {}
            Step::Receive(Some(Msg::Frames(ref packet)), _) => _ = model.store(packet),
            Step::Receive(Some(Msg::MatchEnd(MatchEnd { frame_count })), _)
                if model.end.is_none() && frame_count >= model.next =>
            {
                (model.end, model.horizon) = (Some(frame_count), frame_count.into());
                model.held.retain(|&frame, _| frame < frame_count);
                model.missing.retain(|&frame, _| frame < frame_count);
            }
            Step::Consume(limit) => {
                let ready = (model.next..).map_while(|frame| model.held.remove_entry(&frame));
                model.given = ready.take(limit).collect();
                model.next += model.given.len() as u32;
            }
            Step::Report(frame, hash) if frame < model.next => {
                _ = model.hashes.insert((frame, hash))
            }
            Step::Receive(..) | Step::Report(..) => {}
        }
        for frame in old_edge..model.edge() {
            if !model.held.contains_key(&frame) {
                model.missing.insert(frame, model.clock);
            }
        }
        model
    }
}

pub struct ClientTest {
    client: LockstepClient,
    asked_at: BTreeMap<u32, u64>,
    round: Vec<FrameRequest>,
}

impl ClientTest {
    fn judge_sent(&mut self, model: &Model, datagrams: &[Vec<u8>]) -> Vec<Sent> {
        let read = |bytes| wire::read::<ClientPacket>(bytes, "[lockstep_client.send.valid]").msg;
        let sent: Vec<Sent> = datagrams.iter().filter_map(|bytes| read(bytes)).collect();
        for member in &sent {
            match *member {
                Sent::InputCmd(InputCmd { frame_index, .. }) => {
                    assert_eq!(
                        frame_index, model.next,
                        "[lockstep_client.input.frame_index]"
                    );
                }
                Sent::StateHash(StateHash { frame, hash }) => {
                    assert!(
                        model.hashes.contains(&(frame, hash)),
                        "[lockstep_client.hash.consumed]"
                    );
                }
                Sent::FrameRequest(request) => self.judge_request(model, request),
                _ => {}
            }
        }
        sent
    }

    fn judge_request(&mut self, model: &Model, request: FrameRequest) {
        assert!(
            request.from <= request.to,
            "[lockstep_client.repair.needed]"
        );
        for frame in request.from..=request.to {
            assert!(
                model.missing.contains_key(&frame),
                "[lockstep_client.repair.exact] {frame}"
            );
            if let Some(last) = self.asked_at.insert(frame, model.clock) {
                let pause = u64::from(model.retry_ms / 2);
                assert!(
                    model.clock - last >= pause,
                    "[lockstep_client.repair.pace] {frame}"
                );
            }
        }
        self.round.push(request);
        let (requests, frames) = load(&self.round);
        assert!(
            requests <= 4 && frames <= 256,
            "[lockstep_client.repair.limit]"
        );
    }

    /// A round that is full for the lowest overdue frame is full for every higher one.
    fn judge_round(&mut self, model: &Model, early_requests: usize) {
        let overdue = model.missing.iter().find(|&(frame, since)| {
            model.clock - self.asked_at.get(frame).unwrap_or(since) >= 2 * u64::from(model.retry_ms)
        });
        let mut round = std::mem::take(&mut self.round);
        if let Some((&frame, _)) = overdue {
            let in_tick = round.split_off(early_requests);
            round.extend(in_tick.iter().filter(|request| request.from < frame));
            let (requests, frames) = load(&round);
            assert!(
                requests >= 4 || frames >= 256,
                "[lockstep_client.repair.ask] [lockstep_client.repair.every_gap] \
                 [lockstep_client.repair.late_join] [lockstep_client.repair.retry] {frame}"
            );
        }
    }
}

fn load(requests: &[FrameRequest]) -> (usize, u32) {
    let frames = requests.iter().map(|it| it.to - it.from + 1).sum();
    (requests.len(), frames)
}

impl StateMachineTest for ClientTest {
    type SystemUnderTest = Self;
    type Reference = Model;

    fn init_test(model: &Model) -> Self {
        let mut config = Config::new(model.seats);
        (config.window, config.retry_ms) = (model.window, model.retry_ms);
        let client = LockstepClient::new(config).unwrap();
        ClientTest {
            client,
            asked_at: BTreeMap::new(),
            round: Vec::new(),
        }
    }

    fn apply(mut test: Self, model: &Model, step: Step) -> Self {
        match step {
            Step::Tick { elapsed_ms, input } => {
                let early_requests = test.round.len();
                let datagrams = test.client.tick(elapsed_ms, input);
                let mut may_stop = model.end.is_some();
                for member in test.judge_sent(model, &datagrams) {
                    if let Sent::InputCmd(command) = member {
                        assert_eq!(command.input, input, "[lockstep_client.input.every_tick]");
                        may_stop = true;
                    }
                }
                assert!(may_stop, "[lockstep_client.input.every_tick]");
                test.judge_round(model, early_requests);
            }
            Step::Receive(msg, form) => test.client.receive(&form.write(&ServerPacket { msg })),
            Step::Consume(limit) => {
                let given: Vec<_> = (0..limit).map_while(|_| test.client.consume()).collect();
                assert_eq!(
                    given, model.given,
                    "[lockstep_client.window.store] [lockstep_client.window.bound] \
                     [lockstep_client.frames.order] [lockstep_client.frames.content]"
                );
            }
            Step::Report(frame, hash) => {
                let datagram = test.client.report_hash(frame, hash);
                let sent = test.judge_sent(model, datagram.as_slice());
                let reported = sent.contains(&Sent::StateHash(StateHash { frame, hash }));
                assert!(
                    reported || frame >= model.next,
                    "[lockstep_client.hash.report]"
                );
            }
        }
        let finished = model.end == Some(model.next);
        assert_eq!(
            test.client.is_finished(),
            finished,
            "[lockstep_client.end.finished]"
        );
        assert_eq!(
            test.client.next_frame(),
            model.next,
            "[lockstep_client.frames.order]"
        );
        test
    }
}
