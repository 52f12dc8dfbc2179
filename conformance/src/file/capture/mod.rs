//! Packet captures, in pcap and pcapng.

mod clock;
mod datagram;
mod write;

use std::io::Read;

use pcap_parser::traits::PcapNGPacketBlock;
use pcap_parser::{Block, Linktype, PcapBlockOwned, PcapError, create_reader};

use crate::base::{Error, bad_usage, count};
use clock::Clock;
pub use datagram::{Checksum, Datagram};
pub use write::{TcpFlag, TcpPlace, heading, record, tcp_record};

/// How much of the file is held at once, and how much once a record has needed more.
const USUAL_BYTES: usize = 64 << 10;
const MAX_RECORD_BYTES: usize = 2 << 20;
const MAX_INTERFACES: usize = 65_536;

/// How far a file could be read.
#[derive(Default)]
pub struct Reading {
    pub packets: u64,
    /// Those on a kind of link that is not read, and its number.
    pub foreign_link: Option<(u64, i32)>,
    pub ending: Ending,
    pub clock: Clock,
}

#[derive(Default)]
pub enum Ending {
    #[default]
    Whole,
    /// Its last record is not all there. This says where.
    Cut(String),
    Damaged(String),
}

struct Interface {
    link: Linktype,
    ticks_per_second: f64,
    /// What its timestamps count from, in seconds.
    offset: f64,
}

struct Walk<F> {
    take: F,
    reading: Reading,
    interfaces: Vec<Interface>,
}

/// Gives each UDP datagram to `take`, in order. An error means that the file is no capture.
pub fn read(
    name: &str,
    file: impl Read + Send,
    take: impl FnMut(Datagram<'_>),
) -> Result<Reading, Error> {
    let mut reader = match create_reader(USUAL_BYTES, file) {
        Ok(reader) => reader,
        Err(PcapError::Eof) => return bad_usage!("{name} is empty"),
        Err(PcapError::ReadError) => return bad_usage!("cannot read {name}"),
        Err(_) => {
            return bad_usage!(
                "{name} does not begin with a whole pcap or pcapng header. Unpack it if it is \
                 compressed, or save it as pcapng from Wireshark"
            );
        }
    };
    let mut walk = Walk {
        take,
        reading: Reading::default(),
        interfaces: Vec::new(),
    };
    let is_cut = loop {
        match reader.next() {
            Ok((length, block)) => {
                if walk.block(&block).is_none() {
                    break false;
                }
                reader.consume(length);
            }
            Err(PcapError::Eof) => return Ok(walk.reading),
            Err(PcapError::UnexpectedEof) => break true,
            Err(PcapError::Incomplete(1..)) => {
                if reader.refill().is_err() {
                    break false;
                }
            }
            Err(PcapError::BufferTooSmall) => {
                if !reader.grow(MAX_RECORD_BYTES) {
                    break false;
                }
            }
            Err(_) => break false,
        }
    };
    let place = format!(
        "at byte {}, after {}",
        reader.consumed(),
        count(walk.reading.packets, "packet")
    );
    walk.reading.ending = match is_cut {
        true => Ending::Cut(format!("{name} is cut short {place}")),
        false => Ending::Damaged(format!(
            "{name} is damaged {place}, and the rest cannot be read"
        )),
    };
    Ok(walk.reading)
}

impl<F: FnMut(Datagram<'_>)> Walk<F> {
    /// `None` if the block makes no sense.
    fn block(&mut self, block: &PcapBlockOwned<'_>) -> Option<()> {
        match block {
            PcapBlockOwned::LegacyHeader(header) => {
                let ticks_per_second = if header.is_nanosecond_precision() {
                    1e9
                } else {
                    1e6
                };
                // The upper bits describe the link's own checksum.
                self.interfaces = vec![Interface {
                    link: Linktype(header.network.0 & 0xffff),
                    ticks_per_second,
                    offset: 0.0,
                }];
            }
            PcapBlockOwned::Legacy(packet) if packet.caplen > packet.origlen => return None,
            PcapBlockOwned::Legacy(packet) => {
                let Interface {
                    link,
                    ticks_per_second,
                    ..
                } = *self.interfaces.first()?;
                let at = f64::from(packet.ts_sec) + f64::from(packet.ts_usec) / ticks_per_second;
                self.packet(link, Some(at), packet.data);
            }
            PcapBlockOwned::NG(Block::SectionHeader(_)) => self.interfaces.clear(),
            PcapBlockOwned::NG(Block::InterfaceDescription(_))
                if self.interfaces.len() == MAX_INTERFACES =>
            {
                return None;
            }
            PcapBlockOwned::NG(Block::InterfaceDescription(interface)) => {
                self.interfaces.push(Interface {
                    link: interface.linktype,
                    ticks_per_second: interface.ts_resolution()? as f64,
                    offset: interface.ts_offset() as f64,
                });
            }
            PcapBlockOwned::NG(Block::EnhancedPacket(packet)) => {
                let Interface {
                    link,
                    ticks_per_second,
                    offset,
                } = *self.interfaces.get(packet.if_id as usize)?;
                let ticks = u64::from(packet.ts_high) << 32 | u64::from(packet.ts_low);
                self.packet(
                    link,
                    Some(offset + ticks as f64 / ticks_per_second),
                    packet.packet_data(),
                );
            }
            PcapBlockOwned::NG(Block::SimplePacket(packet)) => {
                self.packet(self.interfaces.first()?.link, None, packet.packet_data());
            }
            PcapBlockOwned::NG(_) => {}
        }
        Some(())
    }

    fn packet(&mut self, link: Linktype, at: Option<f64>, bytes: &[u8]) {
        self.reading.packets += 1;
        if let Some(at) = at {
            self.reading.clock.note(at);
        }
        if !datagram::LINKS.contains(&link) {
            self.reading.foreign_link.get_or_insert((0, link.0)).0 += 1;
        } else if let Some(datagram) = Datagram::find(
            link,
            bytes,
            self.reading.packets,
            self.reading.clock.seconds,
        ) {
            (self.take)(datagram);
        }
    }
}
