//! One process of the user's driver.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::base::{
    Error, bad_adapter, clip, hide_secrets, lock, printable, quoted_lines, refuse_if_interrupted,
};
use crate::contract::ServerProfile;
use crate::roles::server::protocol::DriverEvent;
use crate::stdio::{Logs, ProcessTree, launch, read_chunks};

const MAX_LINE_BYTES: usize = 4 << 20;
/// A driver may print so many lines, and so many more for each second of its life.
const FREE_LINES: u64 = 200_000;
const LINES_PER_SECOND: u64 = 20_000;
/// The same for their bytes.
const FREE_BYTES: u64 = 256 << 20;
const BYTES_PER_SECOND: u64 = 32 << 20;
/// A line that is no event counts as so many.
const COST_OF_A_LOG: u64 = 20;
/// How often a silent driver is looked at, and how long after its exit its last lines may still be on their way.
const LOOK: Duration = Duration::from_millis(20);
const LAST_WORDS: Duration = Duration::from_millis(200);

/// An event, or what is wrong with the driver, in words that follow its name.
pub type Said = Result<DriverEvent, String>;

/// A process, and the end of what it has logged.
pub struct Program {
    pub tree: ProcessTree,
    pub logs: Arc<Mutex<Logs>>,
    exited_at: Option<Instant>,
    is_mourned: bool,
}

impl Program {
    pub fn new(tree: ProcessTree) -> Self {
        Self {
            tree,
            logs: Arc::default(),
            exited_at: None,
            is_mourned: false,
        }
    }

    /// How it has exited, once its last lines have been read. That is told only once.
    pub fn take_exit(&mut self) -> Option<std::process::ExitStatus> {
        let status = self.tree.exit_status().ok()??;
        let is_due = !self.is_mourned
            && self.exited_at.get_or_insert_with(Instant::now).elapsed() >= LAST_WORDS;
        self.is_mourned |= is_due;
        is_due.then_some(status)
    }

    pub fn has_exited(&self) -> bool {
        self.exited_at.is_some()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.tree.end();
    }
}

/// `tell` returns whether anyone still listens.
pub fn start(
    command: &[OsString],
    requests: Receiver<Vec<u8>>,
    tell: impl Fn(Said) -> bool + Send + 'static,
) -> Result<Program, Error> {
    let spawn = |program: &_, arguments: &[OsString]| {
        ProcessTree::spawn(program, arguments, Stdio::piped())
    };
    let (tree, mut stdin, stdout, stderr) = launch("the driver", command, spawn)?;
    let program = Program::new(tree);
    std::thread::spawn(move || requests.iter().try_for_each(|line| stdin.write_all(&line)));
    let logs = program.logs.clone();
    std::thread::spawn(move || {
        read_chunks(stderr, |chunk| {
            lock(&logs).push_chunk(chunk);
            true
        });
    });
    let logs = program.logs.clone();
    std::thread::spawn(move || {
        if let Err(problem) = read_events(stdout.expect("it is piped"), &logs, &tell) {
            tell(Err(problem));
        }
    });
    Ok(program)
}

fn read_events(
    stdout: impl Read,
    logs: &Mutex<Logs>,
    tell: &impl Fn(Said) -> bool,
) -> Result<(), String> {
    let began = Instant::now();
    let mut stdout = BufReader::new(stdout);
    let mut line = Vec::new();
    let mut bytes = 0;
    let mut cost = 0;
    for lines in 0_u64.. {
        line.clear();
        let length = stdout
            .by_ref()
            .take(MAX_LINE_BYTES as u64)
            .read_until(b'\n', &mut line)
            .unwrap_or_default();
        bytes += length as u64;
        let seconds = began.elapsed().as_secs();
        if length == MAX_LINE_BYTES {
            return Err("prints a line of over 4 MiB".to_owned());
        } else if cost > FREE_LINES + seconds * LINES_PER_SECOND
            || bytes > FREE_BYTES + seconds * BYTES_PER_SECOND
        {
            return Err(format!(
                "floods its output, with {lines} lines of {bytes} bytes in {} s",
                seconds + 1
            ));
        } else if !line.ends_with(b"\n") {
            // A line that its death has cut short is no event.
            lock(logs).push_line(&line);
            break;
        }
        let text = String::from_utf8_lossy(&line);
        let shown = || clip(&printable(&hide_secrets(text.trim())), 200);
        match DriverEvent::parse(&text)
            .map_err(|problem| format!("prints a bad event: {problem}; the line: {}", shown()))?
        {
            Some(event) => {
                cost += 1;
                if !tell(Ok(event)) {
                    break;
                }
            }
            None => {
                cost += COST_OF_A_LOG;
                lock(logs).push_line(&line);
            }
        }
    }
    Ok(())
}

/// Starts a driver only to hear what it declares.
pub fn ask_hello(command: &[OsString], timeout: Duration) -> Result<ServerProfile, Error> {
    let (_requests, unused) = mpsc::channel();
    let (sender, said) = mpsc::sync_channel(1);
    let mut program = start(command, unused, move |one| sender.send(one).is_ok())?;
    let began = Instant::now();
    let problem = loop {
        refuse_if_interrupted()?;
        match said.try_recv() {
            Ok(Ok(DriverEvent::Hello(profile))) => return Ok(profile),
            Ok(Ok(_)) => break "reports an event before its `hello`".to_owned(),
            Ok(Err(problem)) => break problem,
            Err(_) => std::thread::sleep(LOOK),
        }
        if let Some(status) = program.take_exit() {
            break format!("exits before its `hello`, with {status}");
        } else if began.elapsed() > timeout {
            break format!(
                "says nothing for {} s. It speaks first: print {{\"ev\":\"hello\",\"players\":2}} as one line, and flush it",
                timeout.as_secs_f64()
            );
        }
    };
    let logs = quoted_lines(&lock(&program.logs).last_words());
    bad_adapter!("the driver {problem}{logs}")
}
