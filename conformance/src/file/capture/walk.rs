//! Turns the blocks of a capture into datagrams.

use pcap_parser::traits::PcapNGPacketBlock;
use pcap_parser::{Block, InterfaceDescriptionBlock, Linktype, OptionCode, PcapBlockOwned};

use super::copies::Copies;
use super::passed_over::Reason;
use super::{Datagram, Reading, link};

const MAX_INTERFACES: usize = 65_536;
/// The Packet Block, which early writers of pcapng used.
const OBSOLETE_PACKET: u64 = 2;

#[derive(Clone, Copy)]
struct Interface {
    link: Linktype,
    ticks_per_second: f64,
    /// What its timestamps count from, in seconds.
    offset: f64,
}

pub struct Walk<F> {
    take: F,
    pub reading: Reading,
    /// These two describe the current section of the file.
    interfaces: Vec<Interface>,
    is_big_endian: bool,
    copies: Copies,
}

impl<F: FnMut(Datagram<'_>)> Walk<F> {
    pub fn new(take: F) -> Self {
        Self {
            take,
            reading: Reading::default(),
            interfaces: Vec::new(),
            is_big_endian: false,
            copies: Copies::default(),
        }
    }

    /// `None` if the block makes no sense.
    pub fn block(&mut self, block: &PcapBlockOwned<'_>) -> Option<()> {
        match block {
            PcapBlockOwned::LegacyHeader(header) => {
                self.interfaces = vec![Interface {
                    // The upper bits describe the link's own checksum.
                    link: Linktype(header.network.0 & 0xffff),
                    ticks_per_second: match header.is_nanosecond_precision() {
                        true => 1e9,
                        false => 1e6,
                    },
                    offset: 0.0,
                }];
            }
            PcapBlockOwned::Legacy(packet) if packet.caplen > packet.origlen => return None,
            PcapBlockOwned::Legacy(packet) => {
                let ticks_per_second = self.interfaces.first()?.ticks_per_second as u64;
                let ticks = u64::from(packet.ts_sec) * ticks_per_second + u64::from(packet.ts_usec);
                self.packet(0, Some(ticks), packet.data)?;
            }
            PcapBlockOwned::NG(block) => self.pcapng_block(block)?,
        }
        Some(())
    }

    fn pcapng_block(&mut self, block: &Block<'_>) -> Option<()> {
        match block {
            Block::SectionHeader(header) => {
                self.interfaces.clear();
                self.is_big_endian = header.big_endian();
            }
            Block::InterfaceDescription(_) if self.interfaces.len() == MAX_INTERFACES => {
                return None;
            }
            Block::InterfaceDescription(description) => {
                self.interfaces.push(self.interface(description));
            }
            Block::EnhancedPacket(packet) => {
                let ticks = u64::from(packet.ts_high) << 32 | u64::from(packet.ts_low);
                self.packet(packet.if_id as usize, Some(ticks), packet.packet_data())?;
            }
            Block::SimplePacket(packet) => self.packet(0, None, packet.packet_data())?,
            // The parser reads the kind of an unknown block as little-endian in any file.
            Block::Unknown(block)
                if self.number(&block.block_type.to_le_bytes()) == OBSOLETE_PACKET =>
            {
                self.obsolete_packet(block.data)?;
            }
            Block::Unknown(_) => self.reading.passed_over.add(Reason::Block),
            // Names, statistics, secrets and the like are no packets.
            _ => {}
        }
        Some(())
    }

    /// Up to eight bytes, in the byte order of the section.
    fn number(&self, bytes: &[u8]) -> u64 {
        let append = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        match self.is_big_endian {
            true => bytes.iter().fold(0, append),
            false => bytes.iter().rev().fold(0, append),
        }
    }

    /// The parser's own accessors know no binary resolution, and no big-endian offset.
    fn interface(&self, description: &InterfaceDescriptionBlock<'_>) -> Interface {
        let is_binary = description.if_tsresol & 0x80 != 0;
        let base: f64 = if is_binary { 2.0 } else { 10.0 };
        let mut options = description.options.iter();
        let offset = options
            .find(|option| option.code == OptionCode::IfTsoffset)
            .and_then(|option| option.value().get(..8));
        Interface {
            link: description.linktype,
            ticks_per_second: base.powi((description.if_tsresol & 0x7f).into()),
            offset: offset.map_or(0.0, |bytes| self.number(bytes) as i64 as f64),
        }
    }

    fn obsolete_packet(&mut self, body: &[u8]) -> Option<()> {
        let (header, rest) = body.split_at_checked(20)?;
        let interface = self.number(&header[..2]) as usize;
        let ticks = self.number(&header[4..8]) << 32 | self.number(&header[8..12]);
        let captured = self.number(&header[12..16]) as usize;
        self.packet(interface, Some(ticks), rest.get(..captured)?)
    }

    /// `None` if there is no such interface.
    fn packet(&mut self, index: usize, ticks: Option<u64>, bytes: &[u8]) -> Option<()> {
        let interface = *self.interfaces.get(index)?;
        let reading = &mut self.reading;
        reading.packets += 1;
        if let Some(ticks) = ticks {
            let seconds = ticks as f64 / interface.ticks_per_second;
            reading.clock.note(interface.offset + seconds);
        }
        let mark = link::interface_mark(interface.link, bytes);
        let has_several_interfaces = self.interfaces.len() > 1 || mark.is_some();
        let found = link::ip_packet(interface.link, bytes)
            .and_then(|ip| Datagram::find(&ip, reading.packets, reading.clock.seconds));
        match found {
            Ok(datagram)
                if has_several_interfaces && self.copies.is_copy(&datagram, (index, mark)) =>
            {
                reading.passed_over.add(Reason::Copy);
            }
            Ok(datagram) => (self.take)(datagram),
            Err(reason) => reading.passed_over.add(reason),
        }
        Some(())
    }
}
