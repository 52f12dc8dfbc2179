//! Strategies, the public judge, packets of the user's own, and `tickspec::fuzz`.

use std::panic::{AssertUnwindSafe, catch_unwind};

use proptest::prelude::*;
use proptest::test_runner::{Config, FileFailurePersistence, RngSeed, TestError, TestRunner};
use tickspec::internals::{deviant, only};
use tickspec::oracle::{Case, Datagram, Judge, RoomStep, cases};
use tickspec::reference::codec::{
    decode_client, decode_frames, decode_server, encode_client, encode_frame, encode_server,
};
use tickspec::reference::proto::{self, client_packet, server_packet};
use tickspec::reference::{authority, lockstep_client, predictor, room};
use tickspec::{Check, Message, Outgoing, RoomConfig, Subject};

use crate::own_room::{self, Duel};

fn config(cases: u32) -> Config {
    Config {
        cases,
        max_shrink_iters: 1024,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

fn panic_of(code: impl FnOnce()) -> String {
    *catch_unwind(AssertUnwindSafe(code))
        .unwrap_err()
        .downcast()
        .unwrap()
}

fn with_budget() -> Subject {
    Subject::default().features(["repair_budget"])
}

/// A room whose tail is never longer than 2.
fn short_tail(case: Case<RoomStep>) -> Result<(), TestCaseError> {
    let mut config = case.config;
    config.redundant_frames = config.redundant_frames.min(2);
    let mut room = room::Room::new(config.into()).unwrap();
    let mut judge = Judge::new(&with_budget(), &case.config);
    case.steps
        .iter()
        .try_for_each(|step| Ok(judge.judge(step, &step.run(&mut room))?))
}

#[test]
fn a_failing_case_shrinks_to_the_least_that_shows_the_bug() {
    let result = TestRunner::new(config(256)).run(&cases(&with_budget()), short_tail);
    let Err(TestError::Fail(reason, case)) = result else {
        panic!("{result:?}");
    };
    assert!(
        reason
            .message()
            .starts_with("room.tail.length is broken in step 4"),
        "{reason}"
    );
    assert_eq!(
        format!("{case:?}"),
        "RoomConfig { seats: 1, redundant_frames: 3, repair_budget: 256 }\n    1. Start\n    2. Tick, 3 times"
    );
}

#[test]
fn shrinking_that_is_cut_short_or_shared_with_another_value_ends_on_a_failing_case() {
    for max_shrink_iters in [1, 7, 1024] {
        let mut runner = TestRunner::new(Config {
            max_shrink_iters,
            ..config(256)
        });
        let result = runner.run(&(cases(&with_budget()), 0..1000), |(case, _)| {
            short_tail(case)
        });
        let Err(TestError::Fail(_, (case, number))) = result else {
            panic!("{result:?}");
        };
        assert!(short_tail(case).is_err());
        assert!(number == 0 || max_shrink_iters < 1024);
    }
}

#[test]
fn a_regression_file_brings_its_case_back() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder
        .path()
        .join("regressions.txt")
        .display()
        .to_string()
        .leak();
    let run = |count| {
        let failure_persistence = Some(Box::new(FileFailurePersistence::Direct(file)) as Box<_>);
        TestRunner::new(Config {
            failure_persistence,
            ..config(count)
        })
        .run(&cases(&with_budget()), short_tail)
        .map_err(|error| error.to_string())
    };
    assert_eq!(run(0), Ok(()));
    let first = run(256);
    assert!(first.is_err());
    assert_eq!(run(0), first);
}

#[test]
fn cases_and_the_judge_follow_a_wire_file() {
    let files = own_room::files();
    for file in ["duel.yaml", "opaque.yaml"] {
        let subject = Subject::default().wire(files.path(file)).unwrap();
        let run = |tail_change: usize| {
            TestRunner::new(config(30)).run(&cases::<RoomStep>(&subject), |case| {
                let (mut room, mut judge) =
                    (Duel::new(&case.config), Judge::new(&subject, &case.config));
                room.tail += tail_change;
                case.steps
                    .iter()
                    .try_for_each(|step| Ok(judge.judge(step, &step.run(&mut room))?))
            })
        };
        run(0).unwrap();
        assert!(run(1).unwrap_err().to_string().contains("room.tail.length"));
    }
}

#[test]
fn the_judge_takes_steps_of_the_users_own_and_refuses_those_that_the_spec_does() {
    let (subject, config) = (Subject::default(), RoomConfig::default());
    let input = |seat| RoomStep::Receive {
        seat,
        datagram: Datagram::new(
            &subject,
            Message::InputCmd {
                frame_index: 0,
                input: 7,
            },
        ),
    };
    let tails = |words: [u32; 2]| {
        let frames = Message::Frames {
            first_frame: 0,
            frames: vec![words.into()],
        };
        let datagram = Datagram::new(&subject, frames).to_vec();
        // Seats may be served in any order.
        Vec::from([1, 0].map(|seat| Outgoing {
            seat,
            datagram: datagram.clone(),
        }))
    };
    let verdict = |words| {
        let mut judge = Judge::new(&subject, &config);
        judge.judge(&RoomStep::Start, &vec![]).unwrap();
        judge.judge(&input(1), &vec![]).unwrap();
        let verdict = judge
            .judge(&RoomStep::Tick, &tails(words))
            .map_err(|broken| broken.rule());
        assert_eq!(
            judge
                .judge(&RoomStep::Start, &vec![])
                .map_err(|broken| broken.rule()),
            verdict
        );
        verdict
    };
    assert_eq!(verdict([0, 7]), Ok(()));
    assert_eq!(verdict([0, 0]), Err("room.input.latest"));

    let refusal = |step| panic_of(|| drop(Judge::new(&subject, &config).judge(&step, &vec![])));
    assert!(refusal(input(2)).contains("there is no seat 2"));
    assert!(refusal(RoomStep::End).contains("it needs the feature `end`"));
    let datagram = Datagram::new(&subject, Message::Desync { frame: 0 });
    assert!(refusal(RoomStep::Receive { seat: 0, datagram }).contains("goes the other way"));
}

/// The reference's packets, written and read as if they were a user's own.
fn encode(message: Message) -> Vec<u8> {
    match message {
        Message::InputCmd { frame_index, input } => {
            encode_client(client_packet::Msg::InputCmd(proto::InputCmd {
                frame_index,
                input,
            }))
        }
        Message::FrameRequest { from, to } => {
            encode_client(client_packet::Msg::FrameRequest(proto::FrameRequest {
                from,
                to,
            }))
        }
        Message::Commands(commands) => encode_client(client_packet::Msg::Commands(commands)),
        Message::Frames {
            first_frame,
            frames,
        } => {
            let frames = frames.iter().map(|words| encode_frame(words)).collect();
            encode_server(server_packet::Msg::Frames(proto::Frames {
                first_frame,
                frames,
            }))
        }
        Message::MatchEnd { frame_count } => {
            encode_server(server_packet::Msg::MatchEnd(proto::MatchEnd {
                frame_count,
            }))
        }
        Message::Snapshot(snapshot) => encode_server(server_packet::Msg::Snapshot(snapshot)),
        other => panic!("{other:?} needs a feature"),
    }
}

fn from_client(datagram: &[u8]) -> Vec<Message> {
    vec![match decode_client(datagram).unwrap() {
        client_packet::Msg::InputCmd(proto::InputCmd { frame_index, input }) => {
            Message::InputCmd { frame_index, input }
        }
        client_packet::Msg::FrameRequest(proto::FrameRequest { from, to }) => {
            Message::FrameRequest { from, to }
        }
        client_packet::Msg::Commands(commands) => Message::Commands(commands),
        other => panic!("{other:?}"),
    }]
}

fn from_server(datagram: &[u8]) -> Vec<Message> {
    vec![match decode_server(datagram).unwrap() {
        server_packet::Msg::Frames(packet) => Message::Frames {
            first_frame: packet.first_frame,
            frames: decode_frames(&packet, 2)
                .unwrap()
                .into_iter()
                .map(|frame| frame.1)
                .collect(),
        },
        server_packet::Msg::Snapshot(snapshot) => Message::Snapshot(snapshot),
        other => panic!("{other:?}"),
    }]
}

#[test]
fn each_role_with_packets_goes_through_the_users_functions() {
    type Decode = fn(&[u8]) -> Vec<Message>;
    let room = Subject::room(|&config| room::Room::new(config.into()).unwrap());
    let subjects: [(Subject, Decode); 4] = [
        (
            room.features(["repair_budget"]).fixed("seats", 2),
            from_server,
        ),
        (
            Subject::lockstep_client(|&config| {
                lockstep_client::LockstepClient::new(config.into()).unwrap()
            }),
            from_client,
        ),
        (
            Subject::authority(|config| authority::Authority::new(config.players).unwrap()),
            from_server,
        ),
        (
            Subject::predictor(|&config| predictor::Predictor::new(config.into()).unwrap()),
            from_client,
        ),
    ];
    for (subject, decode) in subjects {
        let passes = |subject| {
            Check::new(subject)
                .case("*/*/2?")
                .run()
                .unwrap()
                .broken_rules()
                .is_empty()
        };
        assert!(passes(subject.clone().packets(encode, decode)));
        assert!(!passes(subject.clone().packets(|_| vec![], decode)));
        assert!(!passes(subject.packets(encode, |_| vec![])));
    }
}

/// Inputs of 0 to 199 bytes, most of them small numbers, as a fuzzer's are.
fn inputs() -> impl Iterator<Item = Vec<u8>> {
    let mut state = 1u32;
    let mut byte = move || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 24) as u8 >> (state >> 16 & 3)
    };
    (0..).map(move |number| (0..number % 200).map(|_| byte()).collect())
}

#[test]
fn fuzz_passes_the_reference_and_shows_a_fault_of_each_role_in_a_few_steps() {
    let reference = Subject::reference();
    inputs()
        .take(400)
        .for_each(|bytes| tickspec::fuzz(&reference, &bytes));
    for (role, fault, rule) in [
        ("codec", "codec-big-endian-word", "codec."),
        ("room", "room-short-tail", "room.tail.length"),
        ("frame_buffer", "buffer-skips-hole", "frame_buffer."),
        ("stack", "stack-local-order-differs", "stack."),
    ] {
        let subject = only(deviant(fault).unwrap(), role);
        let failure = panic_of(|| {
            inputs()
                .take(400)
                .for_each(|bytes| tickspec::fuzz(&subject, &bytes))
        });
        assert!(
            failure.trim_start().starts_with(rule) && !failure.contains(" 9. "),
            "{failure}"
        );
    }
}

#[test]
fn fuzz_gives_raw_bytes_to_the_decoder() {
    struct Brittle(room::Room);

    impl tickspec::Room for Brittle {
        fn start(&mut self) {
            self.0.start();
        }

        fn receive(&mut self, seat: usize, datagram: &[u8]) -> Vec<Outgoing> {
            assert_ne!(datagram, b"magic");
            self.0.receive(seat, datagram)
        }

        fn tick(&mut self) -> Vec<Outgoing> {
            self.0.tick()
        }
    }

    let subject = Subject::room(|&config| Brittle(room::Room::new(config.into()).unwrap()))
        .features(["repair_budget"]);
    tickspec::fuzz(&subject, b"\0\x01\0\0\x05logic");
    let failure = panic_of(|| tickspec::fuzz(&subject, b"\0\x01\0\0\x05magic"));
    assert!(
        failure.contains(r#"1. receive: {seat: 0, packet: "6d61676963"}"#),
        "{failure}"
    );
}
