//! What the proxy writes down: its counts, its log of fates, and its capture.

use std::fmt;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::net::SocketAddr;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::base::{count, printable};
use crate::file::capture::{self, TcpFlag, TcpPlace};
use crate::net::{Fate, NodeId};

const LOG_HEADING: &str =
    "# tickspec proxy log, version 1\nseconds\tfrom\tto\tbytes\tfate\tdelay_ms\tcopy_after_ms\n";

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Up,
    Down,
}

impl Way {
    fn back(self) -> Self {
        match self {
            Self::Up => Self::Down,
            Self::Down => Self::Up,
        }
    }
}

/// A packet's client, and its direction.
#[derive(Clone, Copy)]
pub struct Crossing {
    pub number: NodeId,
    pub client: SocketAddr,
    pub way: Way,
}

/// How far the capture of a connection has come, to the server and back.
#[derive(Default)]
pub struct Sequences([u32; 2]);

impl Sequences {
    fn advance(&mut self, way: Way, flag: Option<TcpFlag>, length: usize) -> TcpPlace {
        let is_first = way == Way::Up && flag == Some(TcpFlag::Syn);
        let place = TcpPlace {
            sequence: self.0[way as usize],
            acknowledged: (!is_first).then_some(self.0[way.back() as usize]),
            flag,
        };
        // Each of these two takes up a number, as a byte does.
        let taken = length as u32 + u32::from(matches!(flag, Some(TcpFlag::Syn | TcpFlag::Fin)));
        self.0[way as usize] = place.sequence.wrapping_add(taken);
        place
    }
}

/// Of the datagrams that went one way.
#[derive(Default)]
pub struct Counts {
    pub taken: u64,
    lost: u64,
    copied: u64,
    corrupted: u64,
    overflowed: u64,
    pub unsent: u64,
}

impl Counts {
    /// A datagram with no fate found the queue full.
    pub fn add(&mut self, fate: Option<Fate>) {
        self.taken += 1;
        match fate {
            None => self.overflowed += 1,
            Some(Fate { lost: true, .. }) => self.lost += 1,
            Some(fate) => {
                self.copied += u64::from(fate.copy_after.is_some());
                self.corrupted += u64::from(fate.corrupt);
            }
        }
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} lost", count(self.taken, "datagram"), self.lost)?;
        let others = [
            (self.copied, "duplicated"),
            (self.corrupted, "corrupted"),
            (self.overflowed, "dropped because the queue was full"),
            (self.unsent, "refused by the system"),
        ];
        let mut others = others.iter().filter(|(number, _)| *number > 0);
        others.try_for_each(|(number, what)| write!(f, ", {number} {what}"))
    }
}

pub struct Records {
    /// The server's address, as the clients know it.
    listen: SocketAddr,
    log: Option<Output>,
    capture: Option<Output>,
}

impl Records {
    pub fn create(
        listen: SocketAddr,
        log: Option<&Path>,
        capture: Option<&Path>,
    ) -> io::Result<Self> {
        let files = [
            (log, LOG_HEADING.as_bytes().to_vec()),
            (capture, capture::heading()),
        ];
        for (path, heading) in &files {
            path.map_or(Ok(()), |path| refuse_unless_blank(path, heading))?;
        }
        // Both are opened before either is written, so that a refusal can leave all as it was.
        let new_log = log.filter(|path| path.symlink_metadata().is_err());
        let log = log.map(Output::open).transpose()?;
        let capture = capture.map(Output::open).transpose();
        let mut outputs = match capture {
            Ok(capture) => [log, capture],
            Err(error) => {
                drop(log);
                new_log.map(std::fs::remove_file);
                return Err(error);
            }
        };
        for (output, (_, heading)) in outputs.iter_mut().zip(&files) {
            if let Some(output) = output {
                output.write(heading)?;
                output.flush()?;
            }
        }
        let [log, capture] = outputs;
        Ok(Self {
            listen,
            log,
            capture,
        })
    }

    pub(super) fn log(
        &mut self,
        at: Duration,
        crossing: Crossing,
        bytes: usize,
        fate: Option<Fate>,
    ) -> io::Result<()> {
        let Some(log) = &mut self.log else {
            return Ok(());
        };
        let ends = match crossing.way {
            Way::Up => format!("{}\tserver", crossing.number),
            Way::Down => format!("server\t{}", crossing.number),
        };
        let fate = match fate {
            None => "overflow\t-\t-".to_owned(),
            Some(Fate { lost: true, .. }) => "lost\t-\t-".to_owned(),
            Some(Fate {
                corrupt,
                delay,
                copy_after,
                ..
            }) => format!(
                "{}\t{delay}\t{}",
                if corrupt { "corrupted" } else { "delivered" },
                copy_after.map_or("-".to_owned(), |ms| ms.to_string())
            ),
        };
        log.write(format!("{:.6}\t{ends}\t{bytes}\t{fate}\n", at.as_secs_f64()).as_bytes())
    }

    /// The capture is taken at the clients' end: all that they send, and all that reaches them.
    pub(super) fn capture(
        &mut self,
        crossing: Crossing,
        datagram: &[u8],
        is_corrupt: bool,
    ) -> io::Result<()> {
        let ends = self.ends(crossing);
        self.write_capture(|at| capture::record(at, ends, datagram, is_corrupt))
    }

    /// The relay sees only the bytes of a stream, so the headers are made up to fit them.
    pub(super) fn capture_segment(
        &mut self,
        crossing: Crossing,
        sequences: &mut Sequences,
        flag: Option<TcpFlag>,
        bytes: &[u8],
    ) -> io::Result<()> {
        let ends = self.ends(crossing);
        let place = sequences.advance(crossing.way, flag, bytes.len());
        self.write_capture(|at| capture::tcp_record(at, ends, place, bytes))?;
        if flag == Some(TcpFlag::Rst) || place.acknowledged.is_none() {
            return Ok(());
        }
        let receipt = sequences.advance(crossing.way.back(), None, 0);
        self.write_capture(|at| capture::tcp_record(at, (ends.1, ends.0), receipt, &[]))
    }

    fn ends(&self, crossing: Crossing) -> (SocketAddr, SocketAddr) {
        match crossing.way {
            Way::Up => (crossing.client, self.listen),
            Way::Down => (self.listen, crossing.client),
        }
    }

    fn write_capture(&mut self, record: impl Fn(Duration) -> Vec<u8>) -> io::Result<()> {
        let Some(file) = &mut self.capture else {
            return Ok(());
        };
        file.write(&record(
            SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
        ))
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.log
            .iter_mut()
            .chain(&mut self.capture)
            .try_for_each(Output::flush)
    }
}

/// What was recorded cannot be made again, so a file is used only if it holds no more than our
/// heading. A pipe or a device holds nothing.
fn refuse_unless_blank(path: &Path, heading: &[u8]) -> io::Result<()> {
    let found = path.metadata().ok().filter(|found| found.is_file());
    let length = found.map_or(0, |found| found.len());
    let is_heading = || {
        length == heading.len() as u64 && std::fs::read(path).is_ok_and(|bytes| bytes == heading)
    };
    if length == 0 || is_heading() {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "{} exists, and the proxy overwrites nothing; remove it, or name another file",
        printable(&path.display().to_string())
    )))
}

/// A file whose errors name it.
struct Output {
    name: String,
    file: BufWriter<File>,
}

impl Output {
    fn open(path: &Path) -> io::Result<Self> {
        let name = printable(&path.display().to_string());
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(path);
        let file = file.map_err(|error| named(&name, &error))?;
        Ok(Self {
            name,
            file: BufWriter::with_capacity(256 << 10, file),
        })
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file
            .write_all(bytes)
            .map_err(|error| named(&self.name, &error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush().map_err(|error| named(&self.name, &error))
    }
}

fn named(name: &str, error: &io::Error) -> io::Error {
    io::Error::other(format!("cannot write {name}: {error}"))
}
