//! `audit` passes no match that froze, and blames no room for what the network or the capture did.

use tickspec::reference::codec::{decode_client, encode_client, encode_server};
use tickspec::reference::proto::{Frames, InputCmd, MatchEnd, client_packet, server_packet};

use crate::audit::{audit, edited, flip, frozen};
use crate::captured::{Dice, Match, Packet, SERVER, pcap, pcap_with, without_checksums};

/// When things go wrong, in microseconds: at frame 100.
const TROUBLE: u64 = 3_300_000;

fn plain() -> Vec<Packet> {
    losing(|_, _, _| false)
}

fn losing(loses: fn(u64, usize, bool) -> bool) -> Vec<Packet> {
    let loses = Box::new(loses);
    Match {
        ticks: 600,
        loses,
        ..Match::default()
    }
    .play()
}

fn is_down(packet: &Packet) -> bool {
    packet.from.to_string() == SERVER
}

fn without(mut packets: Vec<Packet>, is_gone: impl Fn(&Packet) -> bool) -> Vec<Packet> {
    packets.retain(|packet| !is_gone(packet));
    packets
}

fn later(mut packets: Vec<Packet>, seconds: u64) -> Vec<Packet> {
    packets
        .iter_mut()
        .for_each(|packet| packet.micros += seconds * 1_000_000);
    packets
}

/// `index` is given the time and the `frame_index` of each input of the first client's.
fn reporting(mut packets: Vec<Packet>, index: fn(u64, u32) -> u32) -> Vec<Packet> {
    change_inputs(&mut packets, |packet, input| {
        if packet.from.port() == 7000 {
            input.frame_index = index(packet.micros, input.frame_index);
        }
    });
    packets
}

fn change_inputs(packets: &mut [Packet], change: impl Fn(&Packet, &mut InputCmd)) {
    for packet in packets.iter_mut().filter(|packet| !is_down(packet)) {
        if let Some(client_packet::Msg::InputCmd(mut input)) = decode_client(&packet.payload) {
            change(packet, &mut input);
            packet.payload = encode_client(client_packet::Msg::InputCmd(input));
        }
    }
}

fn falls_silent(packets: Vec<Packet>) -> Vec<Packet> {
    without(packets, |packet| {
        packet.from.port() == 7000 && packet.micros >= TROUBLE
    })
}

#[test]
fn each_way_to_freeze_is_no_pass_and_is_named() {
    let loses_five = |tick, seat, is_down| seat == 0 && is_down && (100..107).contains(&tick);
    let never_repaired = |tick, seat, is_down| {
        seat == 0
            && if is_down {
                (100..107).contains(&tick)
            } else {
                tick >= 100
            }
    };
    let mut crawling = plain();
    for packet in crawling.iter_mut().filter(|packet| packet.micros > TROUBLE) {
        packet.micros = TROUBLE + (packet.micros - TROUBLE) * 10;
    }
    let split = edited(plain(), |port, frames| {
        let numbers = frames.first_frame..frames.first_frame + 3;
        numbers
            .filter(|&number| port == 7000 && number >= 100)
            .for_each(|number| flip(frames, number));
    });
    for (packets, cause) in [
        (
            losing(|tick, seat, is_down| seat == 0 && is_down && tick >= 100),
            ":7000 froze: it was sent no frame after frame 99",
        ),
        (
            losing(|tick, _, is_down| is_down && tick >= 100),
            ":7001 froze: it was sent no frame after frame 99",
        ),
        (
            losing(|_, seat, is_down| seat == 0 && is_down),
            ":7000 froze: it was never sent a frame",
        ),
        (
            [frozen(false), later(plain(), 25)].concat(),
            ":7001 froze: play stopped at frame 412",
        ),
        (
            falls_silent(without(losing(loses_five), |packet| {
                is_down(packet) && packet.payload.len() > 60
            })),
            "it sent nothing after 3.3 s, and frames 100 to 104 never came",
        ),
        (
            reporting(plain(), |_, index| index.min(100)),
            "play stopped at frame 100, from 3.3 s to its last input at 19.8 s, though that frame came",
        ),
        (
            reporting(plain(), |_, index| index.min(50 + index / 2)),
            "behind",
        ),
        (
            reporting(plain(), |_, _| 0),
            "its inputs do not say how far it played",
        ),
        (
            reporting(losing(never_repaired), |micros, _| (micros / 33_000) as u32),
            "frame 100 was asked for",
        ),
        (
            without(plain(), |packet| packet.from.port() == 7000),
            "the capture has its match from frame 0, and no input of its",
        ),
        (
            losing(|tick, seat, is_down| seat == 1 && !is_down && tick >= 100),
            ":7001 had no effect on the match: from 3.3 s",
        ),
        (
            [
                plain(),
                later(reporting(plain()[..900].to_vec(), |_, _| 600), 23),
            ]
            .concat(),
            ":7000 froze: the frames began again, but from 23.0 s",
        ),
        (crawling, "in a match that began at 30 a second"),
        (split, "were sent the same frames until 3.3 s"),
        (plain()[..1].to_vec(), "it holds nothing that a client sent"),
        (plain()[..40].to_vec(), "it shows no client playing"),
    ] {
        audit(&pcap(&packets), "").gives(3, &["0 failed", cause]);
    }
}

#[test]
fn a_match_that_ends_or_that_a_player_quits_or_waits_for_passes() {
    audit(&pcap(&falls_silent(plain())), "").gives(
        0,
        &[":7000 sent no input after 3.3 s, and was taken to have quit"],
    );

    let mut ended = losing(|tick, _, is_down| is_down && tick >= 100);
    for (index, port) in [(400, 7000), (400, 7001)] {
        let payload = encode_server(server_packet::Msg::MatchEnd(MatchEnd { frame_count: 100 }));
        let to = ([10, 0, 0, 2], port).into();
        ended.insert(
            index,
            Packet {
                micros: TROUBLE,
                from: SERVER.parse().unwrap(),
                to,
                payload,
            },
        );
    }
    audit(&pcap(&ended), "").exits(0);

    // Before each match, the clients wait for 20 s with inputs for frame 0.
    let lobby = || losing(|_, _, is_down| is_down);
    let evening = [
        lobby(),
        later(plain(), 20),
        later(lobby(), 40),
        later(plain(), 60),
    ]
    .concat();
    audit(&pcap(&evening), "").gives(0, &["the frames began again"]);
}

#[test]
fn a_client_may_go_on_from_another_address() {
    let moved = |is_deaf: fn(u64, usize, bool) -> bool| {
        let mut packets = losing(is_deaf);
        for packet in packets
            .iter_mut()
            .filter(|packet| packet.micros >= 170 * 33_000)
        {
            for address in [&mut packet.from, &mut packet.to] {
                if address.port() == 7000 {
                    address.set_port(7777);
                }
            }
        }
        audit(&pcap(&packets), "")
    };
    moved(|tick, seat, is_down| seat == 0 && is_down && (100..170).contains(&tick))
        .gives(0, &["it went on from 10.0.0.2:7777"]);
    moved(|tick, seat, is_down| seat == 0 && is_down && tick >= 100).gives(3, &[":7000 froze"]);
}

#[test]
fn the_frozen_client_is_found_among_many() {
    let others = (1..=40).flat_map(|room| {
        Match {
            ticks: 700,
            port: 7000 + 2 * room,
            ..Match::default()
        }
        .play()
    });
    let mut packets = Vec::from_iter(frozen(false).into_iter().chain(others));
    packets.sort_by_key(|packet| packet.micros);
    audit(&pcap(&packets), "").gives(3, &[":7001 froze: play stopped at frame 412"]);
}

#[test]
fn a_freeze_is_found_whatever_the_timestamps_do() {
    let retimed = |time: fn(usize, u64) -> u64| {
        let mut packets = frozen(false);
        for (index, packet) in packets.iter_mut().enumerate() {
            packet.micros = time(index, packet.micros);
        }
        audit(&pcap(&packets), "")
    };
    let texts = ["play stopped at frame 412", "its timestamps go back 1 time"];
    retimed(|index, micros| micros + if index <= 20 { 30_000_000 } else { 0 }).gives(3, &texts);
    retimed(|index, micros| micros + if index == 20 { 30_000_000 } else { 0 }).gives(3, &texts);
    retimed(|_, _| 0).gives(3, &["its packets have no times"]);
    audit(&pcap(&[frozen(false), frozen(false)].concat()), "").gives(3, &texts);
    // This keeps each input whole, and hardly a frame.
    audit(&pcap_with(&frozen(false), 101, u32::to_le_bytes, 46), "")
        .gives(3, &["too little can be read"]);
}

#[test]
fn a_flipped_bit_is_blamed_on_the_room_only_where_checksums_rule_out_the_network() {
    for seed in 0..40 {
        let mut dice = Dice(seed);
        let mut packets = plain();
        for packet in &mut packets {
            if dice.percent([2, 80][seed as usize % 2]) {
                let bit = (dice.0 >> 20) as usize % (8 * packet.payload.len());
                packet.payload[bit / 8] ^= 1 << (bit % 8);
            }
        }
        audit(&without_checksums(&packets), "").gives(3, &["0 failed", "no checksums"]);
    }
    // No flipped bit explains this one.
    let rewritten = edited(plain(), |_, frames| {
        if frames.first_frame == 100 {
            frames.frames[0][2..5].copy_from_slice(b"new");
        }
    });
    assert_eq!(
        audit(&without_checksums(&rewritten), "--format json")
            .exits(1)
            .failures(),
        ["room.history.immutable"]
    );
}

#[test]
fn a_batch_of_segments_is_no_oversized_datagram() {
    let part = |first_frame, count| {
        let frames = vec![vec![0, 0]; count];
        encode_server(server_packet::Msg::Frames(Frames {
            first_frame,
            frames,
        }))
    };
    let with = |payload| {
        let mut idle = edited(plain(), |_, frames| frames.frames.fill(vec![0, 0]));
        change_inputs(&mut idle, |_, input| input.input = 0);
        let last = idle.iter().rfind(|packet| is_down(packet)).unwrap().clone();
        audit(
            &pcap(&[idle, vec![Packet { payload, ..last }]].concat()),
            "",
        )
    };
    with([part(128, 200), part(328, 200)].concat()).gives(0, &["segmentation offload"]);
    with([part(128, 20), part(148, 10)].concat()).gives(0, &["segmentation offload"]);
    with(part(128, 400)).gives(1, &["FAIL room.send.size"]);
}

#[test]
fn a_client_may_send_a_field_that_only_a_server_has() {
    let mut packets = plain();
    packets[2].payload = vec![0x3a, 0];
    assert!(!is_down(&packets[2]));
    audit(&pcap(&packets), "").exits(0);
}
