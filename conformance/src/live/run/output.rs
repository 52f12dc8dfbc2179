//! Reading what a node prints.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex};

use super::events::Event;
use crate::base::{lock, printable};
use crate::net::NodeId;
use crate::roles::run::line::{self, Printed};
use crate::stdio::{Logs, read_chunks};

/// Of a longer line, only about this much of its end is read.
const MAX_LINE: usize = 64 << 10;
/// The most of a log file that is read before the other nodes get a look.
const TURN: u64 = 1 << 20;

/// What one node has printed, on all its streams.
#[derive(Default)]
pub struct Transcript {
    pub logs: Logs,
    /// Whether some stream holds a line for us that ends in a lone CR, and so has not been read.
    pub has_lone_cr: bool,
}

/// One of a node's stdout, stderr and log file.
pub struct Stream {
    node: NodeId,
    number: usize,
    transcript: Arc<Mutex<Transcript>>,
    events: SyncSender<Event>,
    partial: Vec<u8>,
}

impl Stream {
    pub fn new(
        node: NodeId,
        number: usize,
        transcript: &Arc<Mutex<Transcript>>,
        events: &SyncSender<Event>,
    ) -> Self {
        Self {
            node,
            number,
            transcript: transcript.clone(),
            events: events.clone(),
            partial: Vec::new(),
        }
    }

    /// A line counts only once it has ended, since part of a hash is another hash.
    fn take(&mut self, chunk: &[u8]) {
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            self.partial.extend(piece);
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.partial);
                self.take_line(&String::from_utf8_lossy(&line));
            } else if self.partial.len() > 2 * MAX_LINE {
                self.partial.drain(..self.partial.len() - MAX_LINE);
            }
        }
        // The last CR may be the first half of a CRLF.
        if let Some(last_line) = self.partial.rsplit(|&byte| byte == b'\r').nth(2)
            && line::parse(&String::from_utf8_lossy(last_line)) != Ok(None)
        {
            lock(&self.transcript).has_lone_cr = true;
        }
    }

    fn take_line(&self, text: &str) {
        let printed = line::parse(text).transpose();
        let plain = anstream::adapter::strip_str(text).to_string();
        let mut transcript = lock(&self.transcript);
        // What follows the last frame is what a crash has printed.
        if matches!(printed, Some(Ok(Printed::Frame(_)))) {
            transcript.logs.begin_step();
        }
        transcript.logs.push_line(plain.as_bytes());
        drop(transcript);
        if let Some(printed) = printed {
            let event = Event::Line {
                node: self.node,
                stream: self.number,
                printed,
            };
            self.events.send(event).ok();
        }
    }

    pub fn follow(mut self, source: impl Read + Send + 'static) {
        std::thread::spawn(move || {
            read_chunks(source, |chunk| {
                self.take(chunk);
                true
            });
            lock(&self.transcript).logs.push_line(&self.partial);
        });
    }
}

/// A file that a node writes its log to.
pub struct LogFile {
    path: PathBuf,
    offset: u64,
    stream: Stream,
}

impl LogFile {
    /// What it holds now is of some other match.
    pub fn new(path: PathBuf, stream: Stream) -> Self {
        Self {
            offset: path.metadata().map_or(0, |found| found.len()),
            path,
            stream,
        }
    }

    /// Why it has given no line, if that is plain.
    pub fn problem(&self) -> Option<String> {
        let name = printable(&self.path.display().to_string());
        if !self.path.is_file() {
            Some(format!("its --log, {name}, never appeared"))
        } else if self.offset > 0 && self.offset == self.stream.partial.len() as u64 {
            Some(format!("its --log, {name}, has no line end"))
        } else {
            None
        }
    }

    pub fn read_on(&mut self) -> std::io::Result<()> {
        let found = self.path.metadata().ok().filter(|found| found.is_file());
        let length = found.map_or(0, |found| found.len());
        if length < self.offset {
            self.offset = 0;
            self.stream.partial.clear();
        }
        if length > self.offset {
            let mut file = File::open(&self.path)?;
            let mut new = Vec::new();
            file.seek(SeekFrom::Start(self.offset))?;
            self.offset += file.take(TURN).read_to_end(&mut new)? as u64;
            self.stream.take(&new);
        }
        Ok(())
    }
}

/// A pseudo-terminal: our end, and the program's. Most runtimes hold back what they write to a pipe,
/// and not what they write to a terminal.
#[cfg(unix)]
pub fn terminal() -> Option<(File, Stdio)> {
    use rustix::fs::{Mode, OFlags};
    use rustix::pty;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let ours = rustix::fs::open("/dev/ptmx", flags, Mode::empty()).ok()?;
    pty::grantpt(&ours)
        .and_then(|()| pty::unlockpt(&ours))
        .ok()?;
    let theirs =
        rustix::fs::open(pty::ptsname(&ours, Vec::new()).ok()?, flags, Mode::empty()).ok()?;
    Some((ours.into(), theirs.into()))
}

#[cfg(not(unix))]
pub fn terminal() -> Option<(File, Stdio)> {
    None
}
