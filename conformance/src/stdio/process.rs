//! An adapter's process: its lines, its logs and its death.

use std::ffi::{OsStr, OsString};
use std::process::{ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::logs::Logs;
use super::pipes::{Pipes, Silence, read_chunks};
use super::process_tree::ProcessTree;
use super::{Fields, reply};
use crate::base::lock;
use crate::contract::{BreachKind, Violation};

/// The longest line that an adapter may write.
pub const MAX_LINE: usize = 64 << 20;
/// How long an adapter gets to exit by itself, or to finish its last words.
const GRACE: Duration = Duration::from_millis(500);

/// How a reply begins in UTF-16: after each byte-order mark, and big-endian with none.
const UTF16_STARTS: [&[u8]; 3] = [b"\xff\xfe{\0", b"\xfe\xff\0{", b"\0{\0"];

pub struct Process {
    tree: ProcessTree,
    pipes: Pipes,
    /// Disconnects when stderr ends.
    stderr_open: Receiver<()>,
    logs: Arc<Mutex<Logs>>,
    buffer: Vec<u8>,
    line_start: usize,
    /// Where the search for the end of the line goes on.
    scanned: usize,
    /// The id of the next request.
    pub next_id: u64,
    /// How many replies have been read, which is the id of the next.
    replies: u64,
    /// Whether that reply has come, but behind a log on the same line.
    has_glued_reply: bool,
    /// The node that it played last, which its log lines are put down to.
    pub name: Option<String>,
    /// Where the field names of its replies are noted, if anyone wants them.
    pub fields: Option<Arc<Mutex<Fields>>>,
}

impl Process {
    pub fn spawn(program: &OsStr, arguments: &[OsString]) -> io::Result<Self> {
        let (tree, stdin, stdout, stderr) = ProcessTree::spawn(program, arguments, Stdio::piped())?;
        let pipes = Pipes::new(stdin, stdout.expect("it is piped"))?;
        let logs = Arc::new(Mutex::new(Logs::default()));
        let (keep_open, stderr_open) = mpsc::channel();
        let shared_logs = logs.clone();
        thread::spawn(move || {
            read_chunks(stderr, |chunk| {
                lock(&shared_logs).push_chunk(chunk);
                true
            });
            drop(keep_open);
        });
        Ok(Self {
            tree,
            pipes,
            stderr_open,
            logs,
            buffer: Vec::new(),
            line_start: 0,
            scanned: 0,
            next_id: 0,
            replies: 0,
            has_glued_reply: false,
            name: None,
            fields: None,
        })
    }

    /// Queues bytes for stdin. If the adapter has gone, reading will say so.
    pub fn write(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            lock(&self.logs).begin_step();
        }
        self.pipes.write(bytes);
    }

    pub fn close_input(&mut self) {
        self.pipes.close_input();
    }

    /// The next line that starts with `{`. Other lines are logged, and do not extend the timeout.
    pub fn read_reply(&mut self, timeout: Duration) -> Result<&[u8], Silence> {
        let mut waiting_since = None;
        loop {
            while let Some(length) = memchr::memchr(b'\n', &self.buffer[self.scanned..]) {
                let mut line = self.line_start..self.scanned + length;
                (self.line_start, self.scanned) = (line.end + 1, line.end + 1);
                if self.buffer[line.clone()].starts_with("\u{feff}".as_bytes()) {
                    line.start += 3;
                }
                if self.buffer[line.clone()].starts_with(b"{") {
                    if let Some(fields) = &self.fields {
                        lock(fields).read(&self.buffer[line.clone()]);
                    }
                    self.replies += 1;
                    self.has_glued_reply = false;
                    return Ok(&self.buffer[line]);
                }
                let log = &self.buffer[line];
                if UTF16_STARTS.iter().any(|start| log.starts_with(start)) {
                    return Err(Silence::Utf16);
                }
                self.has_glued_reply |= reply::holds_reply(log, self.replies);
                lock(&self.logs).push_line(log);
            }
            self.buffer.drain(..self.line_start);
            (self.line_start, self.scanned) = (0, self.buffer.len());
            if self.buffer.len() > MAX_LINE {
                return Err(Silence::EndlessLine);
            }
            let waited = waiting_since.get_or_insert_with(Instant::now).elapsed();
            let left = timeout.checked_sub(waited).ok_or(Silence::TimedOut)?;
            self.pipes.read(&mut self.buffer, left)?;
        }
    }

    /// What has come of a line that has not ended.
    fn unfinished_line(&self) -> &[u8] {
        &self.buffer[self.line_start..]
    }

    fn exit_status(&self, patience: Duration) -> Option<ExitStatus> {
        let started = Instant::now();
        let mut pause = Duration::from_micros(100);
        loop {
            match self.tree.exit_status() {
                Ok(None) if started.elapsed() < patience => {}
                status => return status.ok().flatten(),
            }
            thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(5));
        }
    }

    /// How the adapter has broken the protocol, if it did answer but not in a line that can be read.
    fn garbling(&self, silence: Silence) -> Option<&'static str> {
        match silence {
            Silence::EndlessLine => {
                Some("the adapter wrote a line of over 64 MiB; end each reply with a newline")
            }
            Silence::Utf16 => Some("its stdout is UTF-16; write UTF-8"),
            Silence::TimedOut if self.has_glued_reply => Some(
                "its reply came behind other text on the same line, such as a log with no newline \
                 or a colour code; a reply starts its line with `{`, so send logs to stderr",
            ),
            Silence::TimedOut if reply::holds_reply(self.unfinished_line(), self.replies) => {
                Some("its reply has no newline; end each reply with a newline, and flush")
            }
            Silence::TimedOut | Silence::Closed => None,
        }
    }

    /// Says what a silence means, and its likely cause.
    pub fn explain(&self, silence: Silence, timeout: Duration) -> String {
        if let Some(problem) = self.garbling(silence) {
            return problem.to_owned();
        }
        let patience = if silence == Silence::Closed {
            GRACE
        } else {
            Duration::ZERO
        };
        let seconds = timeout.as_secs_f64();
        match self.exit_status(patience) {
            Some(status) => format!("the adapter exited ({status})"),
            None if silence == Silence::Closed => "the adapter closed its stdout".to_owned(),
            None if !self.unfinished_line().is_empty() => {
                format!(
                    "no whole line came within {seconds} s, only part of one; end each \
                     reply with a newline, and flush"
                )
            }
            None if self
                .logs()
                .last()
                .is_some_and(|line| line.contains("\"id\"")) =>
            {
                format!(
                    "no reply came within {seconds} s, but the last log line looks like \
                     one; a reply goes to stdout, in UTF-8, and starts with `{{`"
                )
            }
            None => format!(
                "no reply came within {seconds} s; the adapter hangs, has stopped reading \
                 stdin, or does not flush stdout"
            ),
        }
    }

    /// The rule that a silence in a case breaks.
    pub fn breach(&self, silence: Silence, timeout: Duration) -> (Violation, BreachKind) {
        let what_happened = self.explain(silence, timeout);
        if self.garbling(silence).is_some() {
            (Violation::bad_line(&what_happened), BreachKind::Garbled)
        } else if silence == Silence::Closed {
            // Its last words may still be in the pipe.
            self.stderr_open.recv_timeout(GRACE).ok();
            let log = lock(&self.logs).last_words();
            (Violation::exit(&what_happened, &log), BreachKind::Exited)
        } else {
            (Violation::crash(&what_happened), BreachKind::Hung)
        }
    }

    fn logs(&self) -> Vec<String> {
        lock(&self.logs).lines()
    }

    /// Ends the process at once, and returns its last words.
    pub fn kill(mut self) -> Vec<String> {
        self.tree.kill();
        self.read_to_the_end();
        self.named(lock(&self.logs).last_words())
    }

    /// Ends the process as [`Drop`] does, and returns its last log lines.
    pub fn close(mut self) -> Vec<String> {
        self.read_to_the_end();
        self.named(self.logs())
    }

    fn named(&self, lines: Vec<String>) -> Vec<String> {
        let Some(name) = &self.name else { return lines };
        lines.iter().map(|line| format!("{name}: {line}")).collect()
    }

    fn read_to_the_end(&mut self) {
        self.shut_down();
        self.stderr_open.recv_timeout(GRACE).ok();
    }

    /// Lets the adapter exit at the end of its input, then kills whatever is left of it.
    fn shut_down(&mut self) {
        self.close_input();
        self.exit_status(GRACE);
        self.tree.end();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.shut_down();
    }
}
