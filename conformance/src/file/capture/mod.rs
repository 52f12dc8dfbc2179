//! Packet captures, in pcap and pcapng.

mod clock;
mod copies;
mod datagram;
mod link;
mod passed_over;
mod source;
mod walk;
mod write;

use std::io::Read;

use pcap_parser::{PcapError, create_reader};

use crate::base::{Error, bad_usage, count};
use clock::Clock;
pub use datagram::{Checksum, Datagram};
use passed_over::PassedOver;
use source::Source;
use walk::Walk;
pub use write::{TcpFlag, TcpPlace, heading, record, tcp_record};

/// How much of the file is held at once, and how much once a record has needed more.
const USUAL_BYTES: usize = 64 << 10;
const MAX_RECORD_BYTES: usize = 2 << 20;

/// How far a file could be read.
#[derive(Default)]
pub struct Reading {
    pub packets: u64,
    pub passed_over: PassedOver,
    pub ending: Ending,
    pub clock: Clock,
}

#[derive(Default)]
pub enum Ending {
    #[default]
    Whole,
    /// Its last record, or the end of its gzip data, is not all there. This says where.
    Cut(String),
    Damaged(String),
}

/// What ended the blocks of a file.
enum Stop {
    Empty,
    NoHeader,
    End,
    InsideRecord,
    Nonsense,
}

/// Gives each UDP datagram to `take`, in order. An error means that the file is no capture, or that
/// what was given cannot be trusted.
pub fn read(
    name: &str,
    file: impl Read + Send,
    take: impl FnMut(Datagram<'_>),
) -> Result<Reading, Error> {
    let mut source = Source::open(name, file)?;
    let mut walk = Walk::new(take);
    let (stop, offset) = read_blocks(&mut source, &mut walk);
    let unpacked = match source.is_gzip() {
        true => " of its unpacked data",
        false => "",
    };
    let is_gzip_cut = source.finish(name)?;

    let mut reading = walk.reading;
    let packets = count(reading.packets, "packet");
    let place = format!("at byte {offset}{unpacked}, after {packets}");
    reading.ending = match stop {
        Stop::Empty | Stop::NoHeader if is_gzip_cut => {
            return bad_usage!("{name} is cut short, and its gzip data holds no whole header");
        }
        Stop::Empty => return bad_usage!("{name} is empty"),
        Stop::NoHeader => {
            return bad_usage!(
                "{name} does not begin with a whole pcap or pcapng header. If it is an archive, take \
                 the capture out of it. If it is in another format, save it as pcapng from Wireshark"
            );
        }
        Stop::End if !is_gzip_cut => Ending::Whole,
        Stop::End | Stop::InsideRecord => Ending::Cut(format!("{name} is cut short {place}")),
        Stop::Nonsense => Ending::Damaged(format!(
            "{name} is damaged {place}, and the rest cannot be read"
        )),
    };
    Ok(reading)
}

/// Returns what ended the blocks, and at which byte.
fn read_blocks(
    source: impl Read + Send,
    walk: &mut Walk<impl FnMut(Datagram<'_>)>,
) -> (Stop, usize) {
    let mut reader = match create_reader(USUAL_BYTES, source) {
        Ok(reader) => reader,
        Err(PcapError::Eof) => return (Stop::Empty, 0),
        Err(_) => return (Stop::NoHeader, 0),
    };
    let stop = loop {
        match reader.next() {
            Ok((length, block)) => {
                if walk.block(&block).is_none() {
                    break Stop::Nonsense;
                }
                reader.consume(length);
            }
            Err(PcapError::Eof) => break Stop::End,
            Err(PcapError::UnexpectedEof) => break Stop::InsideRecord,
            Err(PcapError::Incomplete(1..)) => {
                if reader.refill().is_err() {
                    break Stop::Nonsense;
                }
            }
            Err(PcapError::BufferTooSmall) => {
                if !reader.grow(MAX_RECORD_BYTES) {
                    break Stop::Nonsense;
                }
            }
            Err(_) => break Stop::Nonsense,
        }
    };
    (stop, reader.consumed())
}
