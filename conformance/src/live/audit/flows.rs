//! Who sent what to whom in a capture, in any format.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::net::SocketAddr;

use crate::base::count;
use crate::file::capture::{Checksum, Datagram};
use crate::wire::{Dialect, ServerMessage, WirePacket};

/// Past this many flows, only as many again are kept, of those that begin with frames.
const MAX_FLOWS: usize = 20_000;
/// Of a flow's datagrams, this many are decoded, and then one in so many.
const SAMPLE: u64 = 64;
const LISTED: usize = 24;

pub type Ends = (SocketAddr, SocketAddr);

#[derive(Default)]
pub struct Flow {
    pub datagrams: u64,
    bytes: u64,
    sizes: (usize, usize),
    times: (f64, f64),
    /// The longest, and when it began.
    silence: (f64, f64),
    /// Of those that were sampled: how many, how many held frames, and how many had a right checksum.
    sampled: u64,
    framed: u64,
    checked: u64,
}

impl Flow {
    pub fn is_from_room(&self) -> bool {
        self.framed * 4 >= self.sampled.max(1)
    }

    /// Whether a wrong checksum means damage.
    pub fn has_checksums(&self) -> bool {
        self.checked * 4 >= self.sampled.max(1)
    }
}

#[derive(Default)]
pub struct Flows {
    pub all: BTreeMap<Ends, Flow>,
    /// The datagrams of the flows that there was no room for, and those that are not all there.
    pub left_out: u64,
    pub partial: u64,
}

fn holds_frames(datagram: &Datagram<'_>, dialect: &Dialect) -> bool {
    let (packet, mut found) = (WirePacket::bytes(datagram.payload.to_vec()), false);
    let note = |message| {
        found |= matches!(message, ServerMessage::Frames(list) if !list.frames.is_empty())
    };
    packet.decode_each(dialect, note).is_ok() && found
}

impl Flows {
    pub fn add(&mut self, datagram: &Datagram<'_>, dialect: &Dialect) {
        let Datagram {
            from,
            to,
            seconds,
            length,
            ..
        } = *datagram;
        self.partial += u64::from(!datagram.is_whole());
        let is_welcome = || self.all.len() < 2 * MAX_FLOWS && holds_frames(datagram, dialect);
        if self.all.len() >= MAX_FLOWS && !self.all.contains_key(&(from, to)) && !is_welcome() {
            self.left_out += 1;
            return;
        }
        let new = Flow {
            sizes: (length, length),
            times: (seconds, seconds),
            ..Flow::default()
        };
        let flow = self.all.entry((from, to)).or_insert(new);
        if datagram.is_whole()
            && (flow.datagrams < SAMPLE || flow.datagrams.is_multiple_of(SAMPLE - 1))
        {
            flow.sampled += 1;
            flow.framed += u64::from(holds_frames(datagram, dialect));
            flow.checked += u64::from(datagram.checksum() == Checksum::Right);
        }
        if seconds - flow.times.1 > flow.silence.0 {
            flow.silence = (seconds - flow.times.1, flow.times.1);
        }
        flow.datagrams += 1;
        flow.bytes += length as u64;
        flow.sizes = (flow.sizes.0.min(length), flow.sizes.1.max(length));
        flow.times.1 = seconds;
    }

    pub fn busiest_first(&self) -> Vec<(Ends, &Flow)> {
        let mut flows = Vec::from_iter(self.all.iter().map(|(&ends, flow)| (ends, flow)));
        flows.sort_by_key(|(_, flow)| Reverse(flow.datagrams));
        flows
    }

    pub fn table(&self) -> String {
        let mut rows = vec![
            [
                "from",
                "to",
                "datagrams",
                "bytes",
                "sizes",
                "seen",
                "longest silence",
            ]
            .map(str::to_owned),
        ];
        for ((from, to), flow) in self.busiest_first().into_iter().take(LISTED) {
            rows.push([
                from.to_string(),
                to.to_string(),
                flow.datagrams.to_string(),
                flow.bytes.to_string(),
                format!("{} to {}", flow.sizes.0, flow.sizes.1),
                format!("{:.1} to {:.1} s", flow.times.0, flow.times.1),
                format!("{:.2} s, from {:.1} s", flow.silence.0, flow.silence.1),
            ]);
        }
        let mut table = String::new();
        for row in &rows {
            let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
            let cells = row
                .iter()
                .enumerate()
                .map(|(column, cell)| format!("  {cell:<0$}", width(column)));
            write!(table, "\n{}", String::from_iter(cells).trim_end()).ok();
        }
        if self.all.len() > LISTED {
            write!(
                table,
                "\n  and {} more",
                count((self.all.len() - LISTED) as u64, "flow")
            )
            .ok();
        }
        table
    }
}
