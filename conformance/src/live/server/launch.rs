//! Starts a fresh server, and finds out where it listens.

use std::ffi::OsString;
use std::io::Read;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::process::{ChildStdin, ExitStatus, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::driver::Program;
use super::target::{Entrance, ServerPort};
use crate::base::{Error, bad_adapter, lock};
use crate::contract::{MatchConfig, tells_cause};
use crate::live::listening::{self, Listener};
use crate::live::template::Template;
use crate::net::Carrier;
use crate::stdio::{Logs, ProcessTree, launch, read_chunks};

const READY: &[u8] = b"tickspec ready";
/// How long the rest of its ports are waited for once it has one, or any is on a system that does not say.
const WAIT_FOR_OTHER_PORTS: Duration = Duration::from_secs(2);
/// A server that has listened only on other ports for this long is taken to be done with starting.
const WAIT_FOR_THE_RIGHT_PORT: Duration = Duration::from_secs(5);
/// A program that has just been killed may hold its ports for a moment.
const WAIT_FOR_A_PORT: Duration = Duration::from_secs(2);
/// The system takes many milliseconds to list its sockets, so it is not asked more often than this.
const LOOK: Duration = Duration::from_millis(150);

pub struct Launch {
    pub program: Program,
    /// The program's own logs are of its stderr.
    pub stdout: Arc<Mutex<Logs>>,
    has_said_ready: Arc<AtomicBool>,
    began: Instant,
    looked_at: Instant,
    /// Since when it has listened on some of its entrances, and on other ports.
    some_since: Option<Instant>,
    others_since: Option<Instant>,
    /// Some programs end with their input.
    _stdin: ChildStdin,
    _folder: TempDir,
}

/// Whatever has one of these ports already is not the server that is to be judged, and must get nothing.
pub fn refuse_taken_ports(ports: &[ServerPort]) -> Result<(), Error> {
    let is_taken = |port: &&ServerPort| match listening::on_port(port.carrier, port.number) {
        Some(listeners) => !listeners.is_empty(),
        None => !listening::is_free(port.carrier, port.number),
    };
    let began = Instant::now();
    while let Some(port) = ports.iter().find(is_taken) {
        if began.elapsed() > WAIT_FOR_A_PORT {
            return bad_adapter!(
                "another program has {port}. Stop it, or if it is the server, name it with --connect in place of --server"
            );
        }
        std::thread::sleep(LOOK);
    }
    Ok(())
}

fn follow(
    source: impl Read + Send + 'static,
    logs: &Arc<Mutex<Logs>>,
    has_said_ready: &Arc<AtomicBool>,
) {
    let logs = logs.clone();
    let has_said_ready = has_said_ready.clone();
    std::thread::spawn(move || {
        read_chunks(source, |chunk| {
            has_said_ready.fetch_or(memchr::memmem::find(chunk, READY).is_some(), Relaxed);
            let mut logs = lock(&logs);
            // A server logs many errors that it survives. The last is the one that it died of.
            for line in chunk.split_inclusive(|&byte| byte == b'\n') {
                if tells_cause(&String::from_utf8_lossy(line)) {
                    logs.begin_step();
                }
                logs.push_chunk(line);
            }
            true
        });
    });
}

impl Launch {
    pub fn start(
        command: &[Template],
        scratch: &TempDir,
        port: u16,
        config: &MatchConfig,
    ) -> Result<Self, Error> {
        let folder = tempfile::Builder::new().prefix("node-").tempdir_in(scratch);
        let folder = folder
            .map_err(|error| Error::Adapter(format!("cannot make a temporary folder: {error}")))?;
        let value = |name: &str| match name {
            "dir" => folder.path().into(),
            "listen" => format!("{}:{port}", Ipv4Addr::LOCALHOST).into(),
            "port" => port.to_string().into(),
            "node" | "players" => config.players.to_string().into(),
            "seed" => config.seed.to_string().into(),
            other => unreachable!("a server's command has no placeholder `{other}`"),
        };
        let words = Vec::from_iter(command.iter().map(|word| word.fill(value)));
        let spawn = |program: &_, arguments: &[OsString]| {
            ProcessTree::spawn(program, arguments, Stdio::piped())
        };
        let (tree, stdin, stdout, stderr) = launch("the server's program", &words, spawn)?;
        let this = Self {
            program: Program::new(tree),
            stdout: Arc::default(),
            has_said_ready: Arc::default(),
            began: Instant::now(),
            looked_at: Instant::now(),
            some_since: None,
            others_since: None,
            _stdin: stdin,
            _folder: folder,
        };
        follow(
            stdout.expect("it is piped"),
            &this.stdout,
            &this.has_said_ready,
        );
        follow(stderr, &this.program.logs, &this.has_said_ready);
        Ok(this)
    }

    /// The cause of a crash is on stderr, if anything is.
    fn telling_logs(&self) -> MutexGuard<'_, Logs> {
        let errors = lock(&self.program.logs);
        if errors.lines().is_empty() {
            lock(&self.stdout)
        } else {
            errors
        }
    }

    pub fn last_words(&self) -> Vec<String> {
        self.telling_logs().last_words()
    }

    /// Its last error with what followed, or else its last lines.
    pub fn cause_of_death(&self) -> Vec<String> {
        let logs = self.telling_logs();
        let lines = logs.first_lines();
        if lines.first().is_some_and(|line| tells_cause(line)) {
            lines
        } else {
            logs.lines()
        }
    }

    pub fn listeners(&self) -> Vec<Listener> {
        listening::of_group(self.program.tree.id())
    }

    /// The address of each entrance, once the server is ready. An error says why it never will be.
    pub fn look(
        &mut self,
        entrances: &[Entrance],
        timeout: Duration,
    ) -> Result<Option<Vec<IpAddr>>, String> {
        if self.looked_at.elapsed() < LOOK && !self.has_said_ready.load(Relaxed) {
            return Ok(None);
        }
        self.looked_at = Instant::now();
        let found = Vec::from_iter(entrances.iter().map(|&entrance| address_of(entrance)));
        if found.iter().any(|address| *address != Some(None)) {
            self.some_since.get_or_insert_with(Instant::now);
        }
        let is_ready = found.iter().all(|address| address.flatten().is_some())
            || self.has_said_ready.load(Relaxed)
            || self
                .some_since
                .is_some_and(|since| since.elapsed() > WAIT_FOR_OTHER_PORTS);
        if is_ready {
            let addresses = found
                .into_iter()
                .map(|address| address.flatten().unwrap_or(Ipv4Addr::LOCALHOST.into()));
            return Ok(Some(addresses.collect()));
        }
        if self.began.elapsed() > WAIT_FOR_OTHER_PORTS
            && self.others_since.is_none()
            && !self.listeners().is_empty()
        {
            self.others_since = Some(Instant::now());
        }
        let wanted = Vec::from_iter(entrances.iter().map(|entrance| match entrance.carrier {
            Some(_) => entrance.name(),
            None => format!("its {{port}}, {}", entrance.port),
        }));
        let wanted = wanted.join(" or ");
        if self
            .others_since
            .is_some_and(|since| since.elapsed() > WAIT_FOR_THE_RIGHT_PORT.min(timeout))
        {
            let others = super::hints::listeners(&self.listeners());
            Err(format!(
                "the server listens on {others}, and not on {wanted} at 127.0.0.1. Name each port that it has for \
                 itself, as in --port tcp:8765"
            ))
        } else if self.began.elapsed() > timeout
            && self.others_since.is_none()
            && self.listeners().is_empty()
        {
            Err(format!(
                "the server does not listen on {wanted}, or on any other port, within {} s. A slow one needs a longer \
                 --start-timeout",
                timeout.as_secs_f64()
            ))
        } else {
            Ok(None)
        }
    }
}

pub fn tell_exit(status: ExitStatus) -> String {
    format!("the server exits, with {status}")
}

/// Where on this machine something listens at an entrance, if anything does, on a system that says.
fn address_of(entrance: Entrance) -> Option<Option<IpAddr>> {
    let mut listeners = Vec::new();
    for carrier in Carrier::BOTH
        .into_iter()
        .filter(|&carrier| entrance.carries(carrier))
    {
        listeners.extend(listening::on_port(carrier, entrance.port)?);
    }
    let reachable =
        listeners
            .into_iter()
            .filter_map(|listener| match listener.ip().to_canonical() {
                ip if ip.is_unspecified() => Some(Ipv4Addr::LOCALHOST.into()),
                // For some runtimes, `localhost` is only this.
                ip if ip == Ipv6Addr::LOCALHOST || ip == Ipv4Addr::LOCALHOST => Some(ip),
                _ => None,
            });
    Some(reachable.min())
}
