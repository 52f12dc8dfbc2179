//! `audit`, on the kinds of file that capturing tools write, and on what else those hold.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::audit::{audit, frozen};
use crate::captured::{Packet, SERVER, pcap, pcapng};

/// What is said of `frozen(false)`, if its packets and its times are read rightly.
const FREEZE: &str = "Frame 412 was asked for once, at 13.7 s, and never came";
const ETHERNET: u16 = 1;
const ENHANCED_PACKET: u64 = 6;
const OBSOLETE_PACKET: u64 = 2;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[derive(Clone, Copy)]
struct Interface {
    link: u16,
    /// The options `if_tsresol` and `if_tsoffset`.
    resolution: u8,
    offset_seconds: i64,
}

fn on(link: u16) -> Interface {
    Interface {
        link,
        resolution: 6,
        offset_seconds: 0,
    }
}

/// A pcapng file that is being written.
struct Pcapng {
    bytes: Vec<u8>,
    is_big_endian: bool,
    interfaces: Vec<Interface>,
}

impl Pcapng {
    fn new(interfaces: &[Interface], is_big_endian: bool) -> Self {
        let mut file = Self {
            bytes: Vec::new(),
            is_big_endian,
            interfaces: interfaces.to_vec(),
        };
        let version = [(0x1a2b_3c4d, 4), (1, 2), (0, 2), (u64::MAX, 8)];
        file.block(0x0a0d_0d0a, &version, &[]);
        for interface in interfaces {
            let fields = [
                &[(interface.link.into(), 2), (0, 2), (65_535, 4)][..],
                &[(9, 2), (1, 2), (interface.resolution.into(), 1), (0, 3)],
                &[(14, 2), (8, 2), (interface.offset_seconds as u64, 8)],
            ];
            file.block(1, &fields.concat(), &[]);
        }
        file
    }

    /// Each field is a number, and how many bytes it takes.
    fn block(&mut self, kind: u64, fields: &[(u64, usize)], data: &[u8]) {
        let field = |&(number, width): &(u64, usize)| match self.is_big_endian {
            true => number.to_be_bytes()[8 - width..].to_vec(),
            false => number.to_le_bytes()[..width].to_vec(),
        };
        let mut body = Vec::from_iter(fields.iter().flat_map(field));
        body.extend(data);
        body.resize(body.len().next_multiple_of(4), 0);
        let length = field(&(body.len() as u64 + 12, 4));
        let block = [field(&(kind, 4)), length.clone(), body, length].concat();
        self.bytes.extend(block);
    }

    fn packet(&mut self, kind: u64, index: usize, micros: u64, data: &[u8]) {
        let interface = self.interfaces[index];
        let per_second = match interface.resolution {
            binary @ 128.. => 1 << (binary - 128),
            decimal => 10i128.pow(decimal.into()),
        };
        let start = 1_800_000_000 - i128::from(interface.offset_seconds);
        let ticks = (start * per_second + i128::from(micros) * per_second / 1_000_000) as u64;
        let mut fields = match kind {
            OBSOLETE_PACKET => vec![(index as u64, 2), (0, 2)],
            _ => vec![(index as u64, 4)],
        };
        let length = (data.len() as u64, 4);
        fields.extend([(ticks >> 32, 4), (ticks & 0xffff_ffff, 4), length, length]);
        self.block(kind, &fields, data);
    }
}

/// The frozen match, with each packet as `frame` makes it.
fn on_ethernet(frame: impl Fn(&Packet) -> Vec<u8>) -> Pcapng {
    let mut file = Pcapng::new(&[on(ETHERNET)], false);
    for packet in frozen(false) {
        file.packet(ENHANCED_PACKET, 0, packet.micros, &frame(&packet));
    }
    file
}

#[test]
fn a_gzipped_capture_is_read_whatever_its_members() {
    let packets = frozen(false);
    for file in [pcap(&packets), pcapng(&packets, ETHERNET)] {
        audit(&gzip(&file), "").gives(3, &[FREEZE]);
        let members = [&file[..3], &[], &file[3..9001], &file[9001..]].map(gzip);
        audit(&members.concat(), "").gives(3, &[FREEZE]);
    }
}

#[test]
fn a_gzipped_capture_that_is_cut_or_damaged_is_said_to_be() {
    let whole = gzip(&pcap(&frozen(false)));
    // The second has lost only a part of gzip's trailer.
    for lost in [300, 3] {
        let texts = ["match.pcap is cut short at byte", "unpacked data", FREEZE];
        audit(&whole[..whole.len() - lost], "").gives(3, &texts);
    }
    audit(&whole[..12], "").gives(2, &["is cut short, and its gzip data holds no whole"]);
    let mut wrong_checksum = whole.clone();
    wrong_checksum[whole.len() - 6] ^= 1;
    audit(&wrong_checksum, "").gives(2, &["its gzip data is damaged"]);
    audit(&gzip(b"hello"), "").gives(2, &["does not begin with a whole pcap"]);
}

#[test]
fn a_small_file_that_unpacks_to_a_huge_one_is_refused() {
    let mut file = Pcapng::new(&[on(ETHERNET)], false);
    let heading = gzip(&std::mem::take(&mut file.bytes));
    file.packet(ENHANCED_PACKET, 0, 0, &vec![0; 1 << 20]);
    let four_gigabytes = [heading, gzip(&file.bytes).repeat(4096)].concat();
    audit(&four_gigabytes, "").gives(2, &["unpacks to over 200 times its size"]);
}

#[test]
fn another_compression_is_named_with_its_command() {
    for (start, command) in [
        (&b"\x28\xb5\x2f\xfd\x04"[..], "`zstd -d`"),
        (b"\x04\x22\x4d\x18\x64", "`lz4 -d`"),
        (b"\xfd7zXZ\0\0", "`xz -d`"),
        (b"BZh91AY", "`bzip2 -d`"),
        (b"PK\x03\x04\x14", "`unzip`"),
    ] {
        audit(start, "").gives(2, &["only gzip is read", command]);
    }
}

#[test]
fn udp_inside_pppoe_is_read_behind_a_vlan_tag_or_none() {
    for tag in [&[][..], &[0x81, 0, 0, 7]] {
        let file = on_ethernet(|own| [&[2; 12], tag, &[0x88, 0x64], &own.framed(51)].concat());
        audit(&file.bytes, "").gives(3, &[FREEZE]);
    }
}

#[test]
fn interfaces_agree_on_the_time_whatever_their_resolutions_and_offsets() {
    let for_the_server = Interface {
        resolution: 128 + 20,
        offset_seconds: 1_700_000_000,
        ..on(ETHERNET)
    };
    let for_the_clients = Interface {
        resolution: 9,
        offset_seconds: -5000,
        ..on(ETHERNET)
    };
    for kind in [ENHANCED_PACKET, OBSOLETE_PACKET] {
        for is_big_endian in [false, true] {
            let mut file = Pcapng::new(&[for_the_server, for_the_clients], is_big_endian);
            for packet in frozen(false) {
                let index = usize::from(packet.to.to_string() == SERVER);
                file.packet(kind, index, packet.micros, &packet.framed(ETHERNET));
            }
            let ran = audit(&file.bytes, "").exits(3).says(FREEZE);
            assert!(!ran.out.contains("go back"), "{}", ran.out);
        }
    }
}

#[test]
fn a_copy_from_another_interface_counts_once_and_a_repeat_on_the_same_one_twice() {
    let packets = frozen(false);
    let copies = format!("{} packets that another interface had", packets.len());
    let mut merged = Pcapng::new(&[on(ETHERNET), on(113)], false);
    let mut any = Pcapng::new(&[on(276)], false);
    let mut repeated = Pcapng::new(&[on(ETHERNET), on(113)], false);
    for packet in &packets {
        for (index, link) in [ETHERNET, 113].into_iter().enumerate() {
            let micros = packet.micros + 20 * index as u64;
            merged.packet(ENHANCED_PACKET, index, micros, &packet.framed(link));
            repeated.packet(ENHANCED_PACKET, 0, micros, &packet.framed(ETHERNET));
            let mut cooked = packet.framed(276);
            cooked[7] = index as u8;
            any.packet(ENHANCED_PACKET, 0, micros, &cooked);
        }
    }
    audit(&merged.bytes, "").gives(3, &[FREEZE, &copies]);
    audit(&any.bytes, "").gives(3, &[FREEZE, &copies]);
    audit(&repeated.bytes, "").gives(3, &["Frame 412 was asked for 2 times"]);
}

#[test]
fn whatever_is_passed_over_is_counted_and_named() {
    // The frame has a VLAN tag, so its EtherType is at 16, IP at 18, and UDP at 38.
    let with = |at: usize, bytes: &'static [u8]| {
        move |packet: &Packet| {
            let mut frame = packet.framed(ETHERNET);
            frame[at..][..bytes.len()].copy_from_slice(bytes);
            frame
        }
    };
    let packets = frozen(false);
    let all = packets.len();
    let mpls = with(16, &[0x88, 0x47]);
    let tcp = with(27, &[6]);
    for (file, text) in [
        (
            on_ethernet(mpls),
            format!("EtherType 0x8847 is not read, which left out {all} packets"),
        ),
        (
            on_ethernet(tcp),
            format!("passed over: {all} packets of TCP"),
        ),
        (
            on_ethernet(with(24, &[0, 9])),
            format!("passed over: {all} later IP fragments"),
        ),
        (
            on_ethernet(with(42, &[9, 9])),
            format!("an impossible UDP length left out {all} packets"),
        ),
        (
            on_ethernet(|packet| packet.framed(ETHERNET)[..40].to_vec()),
            format!("headers that are cut short or damaged left out {all} packets"),
        ),
    ] {
        audit(&file.bytes, "").gives(2, &[&text]);
    }

    let mut mixed = on_ethernet(|packet| packet.framed(ETHERNET));
    for frame in [mpls(&packets[0]), tcp(&packets[0]), tcp(&packets[0])] {
        mixed.packet(ENHANCED_PACKET, 0, packets[all - 1].micros, &frame);
    }
    mixed.block(0x777, &[], b"new");
    let texts = [
        FREEZE,
        "EtherType 0x8847 is not read, which left out 1 packet",
        "1 pcapng block of an unknown kind",
        "passed over: 2 packets of TCP",
    ];
    audit(&mixed.bytes, "").gives(3, &texts);
}
