//! Planted bugs in decoders that tickspec has never heard of.

use prost::Message;
use tickspec::{
    Check, Confirmed, Engine, Node, NodeReply, NodeState, NodeStep, Outgoing, Packet, Room,
    StackProfile, Subject,
};

use crate::common::{Scratch, failures};
use crate::own_room::{self, Duel};
use crate::wire::battle;

/// Panics if it is the bug that is planted, and else drops the datagram.
fn trips(planted: &str, bug: &str, happens: bool) {
    assert!(!(happens && planted == bug), "{bug}");
}

/// `magic:u16 kind:u8`, then a body. A match sends only kinds 1 and 2.
fn decode_packed(datagram: &[u8], bug: &str) {
    trips(bug, "empty datagram", datagram.is_empty());
    let [0x47, 0x4d, kind, body @ ..] = datagram else {
        return;
    };
    match (kind, body) {
        (1, [length, name @ ..]) => match name.get(..usize::from(*length)) {
            Some(name) => trips(bug, "bad text", str::from_utf8(name).is_err()),
            None => trips(bug, "trusted length", true),
        },
        (2, [seat, a, b, c, d, ..]) => {
            trips(bug, "unchecked index", *seat > 3);
            trips(
                bug,
                "huge count",
                *seat < 4 && u32::from_be_bytes([*a, *b, *c, *d]) > 1 << 30,
            );
        }
        (2, []) => trips(bug, "empty payload", true),
        (0x11, [_, 0, ..]) => trips(bug, "zero divisor in a rare kind", true),
        (0xc7, _) => trips(bug, "rare kind", true),
        _ => {}
    }
}

#[derive(Message)]
struct C2s {
    #[prost(message, optional, tag = 10)]
    input: Option<Input>,
    #[prost(message, optional, tag = 20)]
    ping: Option<Input>,
    #[prost(message, optional, tag = 21)]
    chat: Option<Chat>,
    #[prost(message, optional, tag = 22)]
    loadout: Option<Loadout>,
}

#[derive(Message)]
struct Input {
    #[prost(uint64, tag = 1)]
    number: u64,
}

#[derive(Message)]
struct Chat {
    #[prost(int32, tag = 1)]
    channel: i32,
    #[prost(string, tag = 2)]
    text: String,
}

#[derive(Message)]
struct Loadout {
    #[prost(uint32, repeated, tag = 1)]
    perks: Vec<u32>,
    #[prost(btree_map = "string, message", tag = 2)]
    slots: std::collections::BTreeMap<String, Item>,
}

#[derive(Clone, PartialEq, Message)]
struct Item {
    #[prost(float, tag = 2)]
    wear: f32,
    #[prost(message, repeated, tag = 3)]
    attachments: Vec<Item>,
}

fn depth(item: &Item) -> usize {
    1 + item.attachments.iter().map(depth).max().unwrap_or(0)
}

/// The client's packet of `battle.proto`.
fn decode_protobuf(datagram: &[u8], bug: &str) {
    let Ok(packet) = C2s::decode(datagram) else {
        return;
    };
    trips(
        bug,
        "huge count",
        packet.input.is_some_and(|input| input.number > 1 << 30),
    );
    trips(
        bug,
        "empty member",
        packet.ping.is_some_and(|ping| ping.number == 0),
    );
    if let Some(Chat { channel, text }) = packet.chat {
        trips(bug, "undeclared enum", !(0..3).contains(&channel));
        trips(bug, "empty whisper", channel == 2 && text.is_empty());
        trips(
            bug,
            "text cut inside a character",
            text.len() > 64 && !text.is_char_boundary(64),
        );
    }
    if let Some(Loadout { perks, slots }) = packet.loadout {
        trips(bug, "long list", perks.len() > 32);
        trips(
            bug,
            "NaN in a map",
            slots.values().any(|item| item.wear.is_nan()),
        );
        trips(
            bug,
            "deep nesting",
            slots.values().any(|item| depth(item) > 50),
        );
    }
}

/// One of two peers, which greet each other and then send inputs.
struct Peer {
    node: usize,
    is_packed: bool,
    bug: &'static str,
    token: u32,
}

impl Node for Peer {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        for datagram in step.receive.iter().map(|own| &own.packet) {
            let decode = if self.is_packed {
                decode_packed
            } else {
                decode_protobuf
            };
            decode(datagram, self.bug);
        }
        let packet: &[u8] = match (self.is_packed, step.now < 48) {
            (true, true) => b"GM\x01\x03Ann",
            (true, false) => b"GM\x02\x01\0\0\0\x01",
            (false, _) => b"\x08\x03\x52\x04\x08\x07\x20\x09\x7d",
        };
        let mut reply = NodeReply::default();
        reply.state = if step.now < 48 {
            NodeState::Connecting
        } else {
            NodeState::Playing
        };
        (reply.seat, reply.took) = (Some(self.node as i64), true);
        // With no loss, the last packet of a step holds the other's token of the step before.
        if let Some(theirs) = step
            .receive
            .last()
            .and_then(|own| own.packet.last_chunk())
            .filter(|_| step.now >= 64)
        {
            let mut inputs = vec![
                vec![self.token.into()],
                vec![u32::from_le_bytes(*theirs).into()],
            ];
            inputs.rotate_left(self.node);
            reply
                .confirmed
                .push(Confirmed::new(step.now as i64 / 16, inputs));
        }
        self.token = step.input.unwrap_or(0);
        let packet = [packet, &self.token.to_le_bytes()].concat();
        reply.send.push(Packet::new(1 - self.node, packet));
        reply
    }
}

fn peers(is_packed: bool, bug: &'static str) -> Subject {
    Subject::stack(StackProfile::default(), move |config| Peer {
        node: config.node,
        token: 0,
        is_packed,
        bug,
    })
}

/// A correct room, which also shows each datagram to the decoder.
struct Decoding(Duel, &'static str);

impl Room for Decoding {
    fn start(&mut self) {
        self.0.start();
    }

    fn receive(&mut self, seat: usize, datagram: &[u8]) -> Vec<Outgoing> {
        if let Ok(Extra { extra }) = Extra::decode(datagram) {
            decode_protobuf(&extra, self.1);
        }
        self.0.receive(seat, datagram)
    }

    fn tick(&mut self) -> Vec<Outgoing> {
        self.0.tick()
    }
}

#[derive(Message)]
struct Extra {
    #[prost(bytes, tag = 40)]
    extra: Vec<u8>,
}

/// That room, with all of `battle.C2s` as one more field of its envelope.
fn room(bug: &'static str) -> Subject {
    let scratch = own_room::files();
    scratch.write("battle.proto", battle().read("battle.proto"));
    let schema = own_room::PROTO.replace(
        "Body body = 2;",
        "Body body = 2; optional battle.C2s extra = 40;",
    );
    scratch.write("duel.proto", schema + "import \"battle.proto\";");
    Subject::room(move |config| Decoding(Duel::new(config), bug))
        .wire(scratch.path("duel.yaml"))
        .unwrap()
}

/// Asserts that a default run of the fuzzer finds the bug, as one datagram that replays.
fn is_found(subject: Subject, bug: &str) -> String {
    let scratch = Scratch::new();
    let check = Check::new(subject)
        .engine(Engine::Fuzz)
        .save_failures_in(scratch.path(""));
    let report = check.run().unwrap();
    let found = failures(&report)
        .into_iter()
        .find(|own| own["actual"].as_str().unwrap().contains(bug));
    let found = found.unwrap_or_else(|| panic!("{bug}: {report}"));
    let file = found["repro"].as_str().unwrap();
    assert_eq!(
        check.replay(file).unwrap().broken_rules(),
        ["stdio.reply.alive"]
    );
    let saved = std::fs::read_to_string(file).unwrap();
    assert_eq!(saved.matches("packet:").count(), 1, "{saved}");
    saved.replace('"', "")
}

#[test]
fn a_crash_in_a_stack_comes_back_as_one_shrunk_datagram() {
    let saved = is_found(peers(false, "empty member"), "empty member");
    assert!(saved.contains("packet: a20100}"), "{saved}");
}

#[test]
fn a_decoder_that_survives_passes_though_the_match_goes_wrong() {
    let report = Check::new(peers(true, "none"))
        .engine(Engine::Fuzz)
        .cases(6)
        .run()
        .unwrap();
    assert!(
        report.passed() && report.to_string().contains("damaged datagrams"),
        "{report}"
    );
}

#[test]
fn a_stack_is_fuzzed_only_if_it_declares_it_or_the_user_asks() {
    let is_fuzzed = |flags: &str, adapter: &str| {
        let ran = crate::common::run(&format!(
            "check --cases 1 {flags} -- SELF adapter {adapter}"
        ));
        let stack = ran.out.split("\n  replica ").next().unwrap();
        stack.contains("damaged datagram")
    };
    let undeclared = "--variant stack-one-bit-inputs";
    assert!(!is_fuzzed("--engine fuzz,sweep", undeclared));
    assert!(is_fuzzed("--engine fuzz --role stack", undeclared));
    assert!(is_fuzzed("--engine fuzz,sweep", ""));
}

#[test]
#[ignore = "slow: a default run of the fuzzer for each of 16 bugs, in up to three ways"]
fn each_planted_bug_is_found() {
    for bug in [
        "empty datagram",
        "bad text",
        "trusted length",
        "unchecked index",
        "huge count",
        "empty payload",
        "zero divisor in a rare kind",
        "rare kind",
    ] {
        is_found(peers(true, bug), bug);
    }
    for bug in ["huge count", "undeclared enum"] {
        is_found(peers(false, bug), bug);
    }
    let file = battle();
    for bug in [
        "huge count",
        "empty member",
        "undeclared enum",
        "empty whisper",
        "text cut inside a character",
        "long list",
        "NaN in a map",
        "deep nesting",
    ] {
        is_found(
            peers(false, bug).wire(file.path("battle.yaml")).unwrap(),
            bug,
        );
        is_found(room(bug), bug);
    }
    Check::new(room("none"))
        .engine(Engine::Fuzz)
        .assert_passes();
}
