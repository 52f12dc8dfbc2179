//! Who sent what to whom in a capture, in any format.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::net::SocketAddr;

use crate::base::count;
use crate::file::capture::{Checksum, Datagram};
use crate::wire::{ClientMessage, Dialect, ServerMessage, WirePacket};

/// Past this many flows, only as many again are kept, of those that begin with frames.
const MAX_FLOWS: usize = 20_000;
/// Of a flow's datagrams, this many are decoded, and then one in so many.
const SAMPLE: u64 = 64;
const LISTED: usize = 24;

pub type Ends = (SocketAddr, SocketAddr);

/// How the packets of each side are read.
pub struct Dialects {
    pub server: Dialect,
    pub client: Dialect,
}

#[derive(Default)]
pub struct Flow {
    pub datagrams: u64,
    bytes: u64,
    sizes: (usize, usize),
    times: (f64, f64),
    /// The longest, and when it began.
    silence: (f64, f64),
    /// Of its first datagrams, and of the rest. A long wait in a lobby fills the first.
    samples: [Sample; 2],
    /// Whether any that was sampled had a right checksum, so that a wrong one means damage.
    pub has_checksums: bool,
}

/// How many datagrams were decoded, how many held frames, and how many an input.
#[derive(Clone, Copy, Default)]
struct Sample {
    datagrams: u64,
    with_frames: u64,
    with_input: u64,
}

impl Flow {
    fn often_has(&self, part: fn(&Sample) -> u64) -> bool {
        let is_often = |sample: &Sample| part(sample) * 4 >= sample.datagrams.max(1);
        self.samples.iter().any(is_often)
    }

    pub fn is_from_room(&self) -> bool {
        self.often_has(|sample| sample.with_frames)
    }

    pub fn is_from_player(&self) -> bool {
        self.often_has(|sample| sample.with_input)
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

fn holds_input(datagram: &Datagram<'_>, dialect: &Dialect) -> bool {
    let packet = WirePacket::bytes(datagram.payload.to_vec());
    let mut found = false;
    let note = |message| found |= matches!(message, ClientMessage::InputCmd(_));
    packet.decode_each(dialect, note).is_ok() && found
}

impl Flows {
    pub fn add(&mut self, datagram: &Datagram<'_>, dialects: &Dialects) {
        let Datagram {
            from,
            to,
            seconds,
            length,
            ..
        } = *datagram;
        self.partial += u64::from(!datagram.is_whole());
        let is_welcome =
            || self.all.len() < 2 * MAX_FLOWS && holds_frames(datagram, &dialects.server);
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
            let sample = &mut flow.samples[usize::from(flow.datagrams >= SAMPLE)];
            sample.datagrams += 1;
            sample.with_frames += u64::from(holds_frames(datagram, &dialects.server));
            sample.with_input += u64::from(holds_input(datagram, &dialects.client));
            flow.has_checksums |= datagram.checksum() == Checksum::Right;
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
