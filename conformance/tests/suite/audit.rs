//! `audit`, on captures of simulated matches.

use std::net::IpAddr;

use crate::captured::{Dice, Match, Packet, SERVER, pcap, pcap_with, pcapng};
use crate::common::{Ran, Scratch};
use tickspec::reference::codec::{decode_server, encode_client, encode_server};
use tickspec::reference::proto::{FrameRequest, Frames, client_packet, server_packet};

pub fn audit(file: &[u8], flags: &str) -> Ran {
    let scratch = Scratch::new();
    scratch.write("match.pcap", file);
    scratch.run(&format!("audit match.pcap {flags}"))
}

pub fn with_holes(mut packets: Vec<Packet>, seed: u64, percent: u64) -> Vec<Packet> {
    let mut dice = Dice(seed);
    packets.retain(|_| !dice.percent(percent));
    packets
}

fn lossy(seed: u64) -> Match {
    let mut dice = Dice(seed);
    let loses =
        move |tick, _, is_down| tick < 1900 && (dice.percent(25) || (is_down && tick % 100 > 92));
    Match {
        ticks: 2000,
        loses: Box::new(loses),
        ..Match::default()
    }
}

/// Seat 1 loses the tails of ticks 412 to 414, and then its request.
pub fn frozen(retries: bool) -> Vec<Packet> {
    let loses = |tick, seat, is_down| {
        seat == 1
            && if is_down {
                (412..415).contains(&tick)
            } else {
                tick == 415
            }
    };
    Match {
        ticks: 600,
        retries,
        loses: Box::new(loses),
        ..Match::default()
    }
    .play()
}

/// `edit` is given the port of each client, and the frames that it is sent.
pub fn edited(mut packets: Vec<Packet>, mut edit: impl FnMut(u16, &mut Frames)) -> Vec<Packet> {
    for packet in packets
        .iter_mut()
        .filter(|packet| packet.from.to_string() == SERVER)
    {
        if let Some(server_packet::Msg::Frames(mut frames)) = decode_server(&packet.payload) {
            edit(packet.to.port(), &mut frames);
            packet.payload = encode_server(server_packet::Msg::Frames(frames));
        }
    }
    packets
}

pub fn flip(frames: &mut Frames, number: u32) {
    let index = number.wrapping_sub(frames.first_frame) as usize;
    if let Some(frame) = frames.frames.get_mut(index) {
        *frame.last_mut().unwrap() ^= 0x40;
    }
}

#[test]
fn a_freeze_is_explained_in_every_kind_of_capture() {
    let packets = frozen(false);
    let mut wide = packets.clone();
    for address in wide
        .iter_mut()
        .flat_map(|packet| [&mut packet.from, &mut packet.to])
    {
        let IpAddr::V4(ip) = address.ip() else {
            unreachable!()
        };
        address.set_ip(ip.to_ipv6_mapped().into());
    }
    let mut files = vec![
        pcap_with(&packets, 1, u32::to_be_bytes, 65_535),
        pcap(&with_holes(packets.clone(), 3, 10)),
    ];
    for link in [0, 1, 9, 12, 51, 101, 108, 113, 276] {
        files.extend([
            pcapng(&packets, link),
            pcap_with(&wide, link, u32::to_le_bytes, 65_535),
        ]);
    }
    for file in files {
        audit(&file, "").gives(3, &[
            ":7001 froze: play stopped at frame 412",
            "Frame 412 was asked for once, at 13.7 s, and never came. The request was never repeated",
        ]);
    }
    audit(&pcap(&frozen(true)), "").gives(
        0,
        &["frame 412: asked for 2 times, from 13.7 s to 13.9 s, and sent at 14.0 s"],
    );
}

#[test]
fn a_correct_match_passes_whatever_the_network_and_the_capture_have_lost() {
    for seed in 0..10 {
        for percent in [10, 50] {
            let packets = with_holes(lossy(seed).play(), seed + 100, percent);
            audit(&pcap(&packets), "--redundant-frames 3").gives(0, &["7 rules exercised"]);
        }
    }
    let mut one_way = lossy(1).play();
    one_way.retain(|packet| packet.from.to_string() == SERVER);
    audit(&pcap(&with_holes(one_way, 1, 30)), "--redundant-frames 3")
        .gives(3, &["0 failed", "capture both directions"]);
    // As on Linux's `any`, where a bridge shows each packet twice. It also begins in mid-match.
    let twice = lossy(2)
        .play()
        .into_iter()
        .skip(3000)
        .flat_map(|packet| [packet.clone(), packet]);
    audit(&pcap(&Vec::from_iter(twice)), "--redundant-frames 3").exits(0);
}

#[test]
fn several_matches_at_one_address_are_told_apart() {
    let other = || {
        Match {
            port: 8000,
            ..Match::default()
        }
        .play()
    };
    let mut together = [Match::default().play(), other()].concat();
    together.sort_by_key(|packet| packet.micros);
    audit(&pcap(&together), "").gives(0, &["taken for several matches"]);

    let mut in_turn = Match::default().play();
    for mut packet in other() {
        let client = if packet.from.port() == 5000 {
            &mut packet.to
        } else {
            &mut packet.from
        };
        client.set_port(client.port() - 1000);
        in_turn.push(Packet {
            micros: packet.micros + 10_000_000,
            ..packet
        });
    }
    audit(&pcap(&in_turn), "").gives(0, &["the frames began again"]);

    // The same bots play again from other ports, and one input comes a frame later.
    let mut again = Match::default().play();
    for mut packet in edited(Match::default().play(), |_, frames| flip(frames, 100)) {
        let client = if packet.from.port() == 5000 {
            &mut packet.to
        } else {
            &mut packet.from
        };
        client.set_port(client.port() + 1000);
        again.push(Packet {
            micros: packet.micros + 12_000_000,
            ..packet
        });
    }
    audit(&pcap(&again), "").exits(0);
}

#[test]
fn what_no_loss_can_explain_breaks_a_rule() {
    let plain = || Match::default().play();
    let from_client = |payload: Vec<u8>| {
        let mut packets = plain();
        let input = packets
            .iter()
            .rfind(|packet| packet.to.port() == 5000)
            .unwrap()
            .clone();
        packets.push(Packet { payload, ..input });
        packets
    };
    let request = |from, to| {
        from_client(encode_client(client_packet::Msg::FrameRequest(
            FrameRequest { from, to },
        )))
    };
    let sometimes_short = |_, frames: &mut Frames| {
        if frames.first_frame % 4 == 1 {
            frames.frames.remove(0);
            frames.first_frame += 1;
        }
    };
    for (rule, packets) in [
        (
            "room.history.immutable",
            edited(plain(), |_, frames| {
                flip(
                    frames,
                    if frames.first_frame == 100 {
                        100
                    } else {
                        u32::MAX / 2
                    },
                )
            }),
        ),
        (
            "room.history.immutable",
            edited(plain(), |port, frames| {
                flip(frames, if port == 7000 { 100 } else { u32::MAX / 2 })
            }),
        ),
        (
            "room.tail.length",
            Match {
                redundant_frames: 2,
                ..Match::default()
            }
            .play(),
        ),
        ("room.tail.length", edited(plain(), sometimes_short)),
        (
            "room.send.size",
            edited(plain(), |_, frames| {
                frames.frames.resize(
                    if frames.first_frame == 100 {
                        400
                    } else {
                        frames.frames.len()
                    },
                    vec![0, 0],
                )
            }),
        ),
        (
            "room.send.valid",
            edited(plain(), |_, frames| {
                frames
                    .frames
                    .extend((frames.first_frame == 100).then(|| vec![1]))
            }),
        ),
        ("lockstep_client.send.valid", from_client(vec![0; 1201])),
        ("lockstep_client.repair.needed", request(9, 8)),
        ("lockstep_client.repair.limit", request(0, 256)),
    ] {
        let ran = audit(
            &pcap(&with_holes(packets, 7, 10)),
            "--redundant-frames 3 --format json",
        )
        .exits(1);
        assert_eq!(ran.failures(), [rule]);
    }
}

#[test]
fn a_bad_file_gets_a_message_and_what_could_be_read_is_reported() {
    let packets = Match::default().play();
    for file in [pcap(&packets), pcapng(&packets, 1)] {
        audit(&file[..file.len() - 9], "").gives(
            0,
            &["match.pcap is cut short at byte", "it played 300 frames"],
        );
        let mut damaged = file.clone();
        damaged[file.len() / 2..][..400].fill(0xee);
        audit(&damaged, "").gives(2, &["match.pcap is damaged at byte", "it played 1"]);
        audit(&file[..10], "").gives(2, &["does not begin with a whole pcap or pcapng header"]);
    }
    let jumbo = Packet {
        to: "10.0.0.9:9".parse().unwrap(),
        payload: vec![0; 65_000],
        ..packets[0].clone()
    };
    let after_jumbo = [&[jumbo][..], &packets].concat();
    audit(&pcapng(&after_jumbo, 1), "").gives(0, &["it played 300 frames"]);
    let mut flipped = pcap(&packets[..1001]);
    *flipped.last_mut().unwrap() ^= 0x40;
    audit(&flipped, "").gives(0, &["1 datagram had a wrong checksum"]);
    audit(b"", "").gives(2, &["match.pcap is empty"]);
    audit(&pcap(&[]), "").gives(2, &["holds no UDP"]);
    audit(&pcapng(&packets, 127), "").gives(2, &["link type 127 is not read"]);
    audit(&pcap_with(&packets, 101, u32::to_le_bytes, 30), "").gives(2, &["short snapshot length"]);
    audit(&pcap(&packets), "--server 10.0.0.9:1").gives(2, &["10.0.0.9:1 sends nothing"]);
    Scratch::new()
        .run("audit .")
        .gives(2, &["is no plain file"]);
}

#[test]
fn traffic_in_another_format_gets_a_table_of_flows() {
    let mut packets = frozen(false);
    packets
        .iter_mut()
        .for_each(|packet| packet.payload = b"hello".to_vec());
    audit(&pcap(&packets), "").gives(
        2,
        &[
            "--wire",
            "10.0.0.1:5000 10.0.0.2:7001 597 2985 5 to 5 0.0 to 19.8 s 0.13 s, from 13.6 s",
        ],
    );
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "slow: writes and reads a capture of 1 GB"]
fn a_gigabyte_is_read_in_under_100_megabytes() {
    use std::io::Write;
    let scratch = Scratch::new();
    let mut file =
        std::io::BufWriter::new(std::fs::File::create(scratch.path("big.pcap")).unwrap());
    file.write_all(&pcap(&[])).unwrap();
    // 80 seats, with holes that fill every table, and other traffic from ever new addresses.
    let (mut written, server) = (0, SERVER.parse().unwrap());
    for first_frame in (0u32..).step_by(5) {
        let frame = |number: u32| tickspec::reference::codec::encode_frame(&[number + 1; 16]);
        let frames = Frames {
            first_frame,
            frames: (first_frame..first_frame + 3).map(frame).collect(),
        };
        let (payload, micros) = (
            encode_server(server_packet::Msg::Frames(frames)),
            u64::from(first_frame) * 1000,
        );
        let request = encode_client(client_packet::Msg::FrameRequest(FrameRequest {
            from: first_frame + 3,
            to: first_frame + 4,
        }));
        let mut packets = Vec::new();
        for port in 7000..7080 {
            let client = ([10, 0, 0, 2], port).into();
            packets.push(Packet {
                micros,
                from: server,
                to: client,
                payload: payload.clone(),
            });
            packets.push(Packet {
                micros,
                from: client,
                to: server,
                payload: request.clone(),
            });
            packets.push(Packet {
                micros,
                from: (first_frame.to_be_bytes(), port).into(),
                to: client,
                payload: vec![0xff; 1400],
            });
        }
        let records = pcap(&packets);
        file.write_all(&records[24..]).unwrap();
        written += records.len();
        if written > 1 << 30 {
            break;
        }
    }
    file.flush().unwrap();
    // Its clients ask for frames, and never play.
    audit_within_100_megabytes(&scratch, "big.pcap").gives(3, &["80 clients were followed"]);
}

#[cfg(target_os = "linux")]
fn audit_within_100_megabytes(scratch: &Scratch, words: &str) -> Ran {
    // This limits every private mapping, so it is stricter than a limit on what is resident.
    let script = format!("ulimit -d 97000 && exec \"$0\" audit {words}");
    Ran::of(
        scratch
            .command("sh")
            .args(["-c", &script, crate::common::TICKSPEC]),
    )
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "slow: writes and reads a capture of 120 MB"]
fn large_opaque_frames_are_read_in_under_100_megabytes() {
    let scratch = Scratch::new();
    scratch.write("notes.proto", crate::wire::NOTES_PROTO);
    scratch.write(
        "notes.yaml",
        format!("{}frames: opaque\n", crate::wire::NOTES_WIRE),
    );
    let mut packets = Vec::new();
    for first_frame in 0..66_000u32 {
        let frames = vec![first_frame.to_le_bytes().repeat(100)];
        let payload = encode_server(server_packet::Msg::Frames(Frames {
            first_frame,
            frames,
        }));
        packets.extend((7000..7004).map(|port| Packet {
            micros: u64::from(first_frame) * 33_000,
            from: SERVER.parse().unwrap(),
            to: ([10, 0, 0, 2], port).into(),
            payload: payload.clone(),
        }));
    }
    scratch.write("big.pcap", pcap(&packets));
    audit_within_100_megabytes(&scratch, "big.pcap --wire notes.yaml")
        .gives(3, &["of the 66000 that are known"]);
}
