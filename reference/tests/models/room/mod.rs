//! Drives the room, and judges what it sends each seat.

mod model;

use std::collections::BTreeSet;
use std::ops::Range;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest_state_machine::{ReferenceStateMachine, StateMachineTest};
use tickspec_reference::Outgoing;
use tickspec_reference::proto::{client_packet::Msg, server_packet::Msg as Sent, *};
use tickspec_reference::room::{Config, Room, State};

use crate::frames::words;
use crate::wire::{self, Form, forms};
use model::{Due, Model};

#[derive(Clone, Debug)]
pub enum Step {
    Start,
    End,
    Kick(usize),
    Tick(u32),
    Receive(Vec<(usize, Option<Msg>)>, Form),
}

fn datagrams(model: &Model) -> impl Strategy<Value = Vec<(usize, Option<Msg>)>> + use<> {
    let (seats, count) = (model.config.seats, model.published());
    let reported = model.reports.keys().next_back().map_or(0, |key| key.0);
    let mut frames = vec![0, reported, reported, reported, u32::MAX];
    frames.extend([0, 1, 1, 2, 9, 256, 257].map(|age| count.saturating_sub(age)));
    let frames = select(frames);
    let inputs = (frames.clone(), words())
        .prop_map(|(frame_index, input)| Some(Msg::InputCmd(InputCmd { frame_index, input })));
    let requests = (frames.clone(), frames.clone())
        .prop_map(|(from, to)| Some(Msg::FrameRequest(FrameRequest { from, to })));
    let strays = select(vec![None, Some(Msg::Commands(Commands::default()))]);
    let votes = (
        frames,
        vec(
            (0..seats, select(&[1, 1, 1, 2, 1 << 40 | 1][..])),
            1..=2 * seats,
        ),
    );
    let votes = votes.prop_map(|(frame, votes)| {
        let report = |(seat, hash)| (seat, Some(Msg::StateHash(StateHash { frame, hash })));
        votes.into_iter().map(report).collect()
    });
    prop_oneof![
        3 => vec((0..seats, inputs), 1..=seats),
        3 => vec((0..seats, requests), 1..4),
        1 => vec((0..seats, strays), 1),
        3 => votes,
    ]
}

impl ReferenceStateMachine for Model {
    type State = Self;
    type Transition = Step;

    fn init_state() -> BoxedStrategy<Self> {
        let seats = select(&[1, 2, 2, 3, 3, 4, 5, 9, 16][..]);
        let budgets = select(&[1, 5, 40, 256, u32::MAX][..]);
        (seats, select(&[0, 1, 2, 3, 3, 16][..]), budgets)
            .prop_map(|(seats, tail, budget)| {
                let mut config = Config::new(seats);
                (config.redundant_frames, config.repair_budget) = (tail, budget);
                Model::new(config)
            })
            .boxed()
    }

    fn transitions(model: &Self) -> BoxedStrategy<Step> {
        // This many ticks make the last reported frame the oldest that the arbiter accepts.
        let reported = model.reports.keys().next_back().map_or(0, |key| key.0);
        let to_edge = (reported + 256).saturating_sub(model.published());
        let long = if model.published() < 256 { to_edge } else { 1 };
        prop_oneof![
            30 => (1..3u32).prop_map(Step::Tick),
            70 => (datagrams(model), forms()).prop_map(|(all, form)| Step::Receive(all, form)),
            10 => Just(Step::Start),
            2 => select(vec![28, long]).prop_map(Step::Tick),
            1 => (0..model.config.seats).prop_map(Step::Kick),
            1 => Just(Step::End),
        ]
        .boxed()
    }

    fn apply(mut model: Self, step: &Step) -> Self {
        model.calls.clear();
        match step {
            Step::Start if model.state == State::Waiting => model.state = State::Running,
            Step::End if model.state == State::Running => model.state = State::Ended,
            Step::Start | Step::End => {}
            Step::Kick(seat) => model.kick(*seat),
            Step::Tick(times) => {
                for _ in 0..*times {
                    let due = model.tick();
                    model.calls.push((due, model.kicked.clone()));
                }
            }
            Step::Receive(datagrams, form) => {
                for (seat, member) in datagrams {
                    let due = match member {
                        Some(member) if form.is_regular() => model.receive(*seat, member),
                        _ => Due::Nothing,
                    };
                    model.calls.push((due, model.kicked.clone()));
                }
            }
        }
        model
    }
}

fn judge_seat(model: &Model, due: &Due, kicked: &BTreeSet<usize>, seat: usize, sent: &[Sent]) {
    let mut runs: Vec<Range<u32>> = Vec::new();
    for member in sent {
        match member {
            Sent::Frames(Frames {
                first_frame,
                frames,
            }) => {
                let run = *first_frame..first_frame + frames.len() as u32;
                let published = model.history.get(run.start as usize..run.end as usize);
                let rule = "[room.tick.frame] [room.history.immutable] [codec.frame.encode]";
                assert_eq!(Some(&frames[..]), published, "{rule}");
                runs.push(run);
            }
            Sent::MatchEnd(end) => {
                assert!(matches!(due, Due::Ended { .. }), "[room.send.unasked]");
                assert_eq!(end.frame_count, model.published(), "[room.end.announce]");
            }
            Sent::KickNotice(notice) => {
                assert!(
                    kicked.contains(&(notice.seat as usize)),
                    "[room.arbiter.majority]"
                );
            }
            Sent::Desync(it) => assert!(model.desyncs.contains(&it.frame), "[room.arbiter.desync]"),
            _ => {}
        }
    }
    match due {
        Due::Tail(tail) => {
            assert_eq!(runs.len(), 1, "[room.tail.everyone]");
            assert_eq!(runs.remove(0), *tail, "[room.tail.length]");
        }
        Due::Ended { announce } => {
            let told = sent.iter().any(|it| matches!(it, Sent::MatchEnd(_)));
            assert!(told || !announce, "[room.end.announce]");
            runs.retain(|run| *run != model.tail());
        }
        Due::Repair(asker, range) if *asker == seat && !range.is_empty() => {
            let mut answer: Vec<u32> = runs.drain(..).flatten().collect();
            answer.sort();
            let rule =
                "[room.repair.answer] [room.repair.range] [room.budget.limit] [room.budget.full]";
            assert_eq!(answer, Vec::from_iter(range.clone()), "{rule}");
        }
        Due::Repair(..) => assert_eq!(runs, [], "[room.repair.nothing] [room.repair.private]"),
        Due::Kicks(losers) => {
            for &loser in losers {
                let notice = Sent::KickNotice(KickNotice { seat: loser as u32 });
                assert!(sent.contains(&notice), "[room.arbiter.majority]");
            }
        }
        &Due::Desync(frame) => {
            assert!(
                sent.contains(&Sent::Desync(Desync { frame })),
                "[room.arbiter.desync]"
            );
        }
        Due::Nothing => {}
    }
    assert_eq!(runs, [], "[room.send.unasked]");
}

pub struct RoomTest;

impl StateMachineTest for RoomTest {
    type SystemUnderTest = Room;
    type Reference = Model;

    fn init_test(model: &Model) -> Room {
        Room::new(model.config).unwrap()
    }

    fn apply(mut room: Room, model: &Model, step: Step) -> Room {
        let mut replies: Vec<Vec<Outgoing>> = Vec::new();
        match step {
            Step::Start => room.start(),
            Step::End => room.end(),
            Step::Kick(seat) => room.kick(seat),
            Step::Tick(times) => replies.extend((0..times).map(|_| room.tick())),
            Step::Receive(datagrams, form) => {
                for (seat, msg) in datagrams {
                    replies.push(room.receive(seat, &form.write(&ClientPacket { msg })));
                }
            }
        }
        for (reply, (due, kicked)) in replies.iter().zip(&model.calls) {
            let mut sent = vec![Vec::new(); model.config.seats];
            for Outgoing { seat, datagram } in reply {
                let packet: ServerPacket =
                    wire::read(datagram, "[room.send.valid] [room.send.size]");
                sent.get_mut(*seat)
                    .expect("[room.send.valid]")
                    .extend(packet.msg);
            }
            for seat in (0..sent.len()).filter(|seat| !kicked.contains(seat)) {
                judge_seat(model, due, kicked, seat, &sent[seat]);
            }
        }
        assert_eq!(
            room.state(),
            model.state,
            "[room.start.once] [room.end.final]"
        );
        assert_eq!(
            room.frame_count(),
            model.published(),
            "[room.start.waiting] [room.tick.frame]"
        );
        room
    }
}
