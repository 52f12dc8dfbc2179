//! The processes of one match. They are started and watched off the network's thread.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use super::driver::{self, Program, Said};
use super::launch::{Launch, refuse_taken_ports, tell_exit};
use super::target::{Entrance, Place, Target};
use crate::base::{Error, is_interrupted, lock};
use crate::contract::MatchConfig;
use crate::live::listening::{self, Listener};
use crate::net::NodeId;

/// How often the processes are looked at.
const LOOK: Duration = Duration::from_millis(20);
/// The system keeps a TCP port for up to this long from a server that does not ask to reuse it.
const LONGEST_PORT_WAIT: Duration = Duration::from_secs(130);
/// How often the ports of a server that was running already are looked at, which is slow.
const LOOK_AT_PORTS: Duration = Duration::from_millis(250);
const LINES_OF_A_SURVIVOR: usize = 4;

/// From the network's thread. It hangs up when the match is over.
pub enum Errand {
    /// With the lines that the driver is to be given.
    Start(NodeId, Receiver<Vec<u8>>),
    Dismiss(NodeId),
}

/// To the network's thread.
pub enum News {
    /// With the address of each entrance.
    ServerIsReady(Vec<IpAddr>),
    ServerNeverListens(String),
    ServerExited {
        what_happened: String,
        is_success: bool,
        log: Vec<String>,
    },
    Driver(NodeId, Said),
    Failed(Error),
}

/// What the processes have left behind.
#[derive(Default)]
pub struct Remains {
    pub server_log: Vec<String>,
    pub driver_logs: BTreeMap<NodeId, Vec<String>>,
    /// All that the server listened on, in the opening match.
    pub listeners: Vec<Listener>,
}

pub struct Supervisor<'a> {
    pub target: &'a Target,
    pub config: &'a MatchConfig,
    /// The value of `{port}`.
    pub port: u16,
    pub start_timeout: Duration,
    pub is_opening: bool,
    /// A server of one room may stop listening once that is full.
    pub must_keep_listening: bool,
    pub errands: Receiver<Errand>,
    pub news: SyncSender<News>,
}

#[derive(Default)]
struct Processes {
    server: Option<Launch>,
    is_ready: bool,
    /// Since when the server has been unable to get its port.
    locked_out_at: Option<Instant>,
    /// When a server that was running already was last seen to listen.
    seen_listening_at: Option<Instant>,
    drivers: BTreeMap<NodeId, Program>,
}

fn last_lines(program: &Program) -> Vec<String> {
    let logs = lock(&program.logs);
    let mut lines = logs.lines();
    if program.has_exited() {
        logs.last_words()
    } else {
        lines.split_off(lines.len().saturating_sub(LINES_OF_A_SURVIVOR))
    }
}

impl Supervisor<'_> {
    /// Runs them until the match is over.
    pub fn supervise(self) -> Remains {
        let mut processes = Processes::default();
        if let Err(error) = self.watch(&mut processes) {
            self.tell(News::Failed(error));
        }
        let server = processes.server.as_ref();
        Remains {
            server_log: server.map(Launch::last_words).unwrap_or_default(),
            driver_logs: processes
                .drivers
                .iter()
                .map(|(&node, program)| (node, last_lines(program)))
                .collect(),
            listeners: server
                .filter(|_| self.is_opening)
                .map(Launch::listeners)
                .unwrap_or_default(),
        }
    }

    fn tell(&self, news: News) {
        self.news.send(news).ok();
    }

    fn watch(&self, processes: &mut Processes) -> Result<(), Error> {
        let entrances = self.target.entrances(self.port);
        match self.target.place {
            Place::Running(address) => {
                let is_watched =
                    self.must_keep_listening && address.is_loopback() && self.has_listener();
                processes.seen_listening_at = is_watched.then(Instant::now);
                self.tell(News::ServerIsReady(vec![address; entrances.len()]));
            }
            Place::Fresh(..) => refuse_taken_ports(&self.target.ports)?,
        }
        while !is_interrupted() {
            self.look_at_server(processes, &entrances)?;
            for (&node, program) in &mut processes.drivers {
                if let Some(status) = program.take_exit() {
                    self.tell(News::Driver(node, Err(format!("exits, with {status}"))));
                }
            }
            match self.errands.recv_timeout(LOOK) {
                Ok(first) => {
                    for errand in std::iter::once(first).chain(self.errands.try_iter()) {
                        self.run(errand, processes)?;
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Ok(())
    }

    fn run(&self, errand: Errand, processes: &mut Processes) -> Result<(), Error> {
        match errand {
            Errand::Start(node, requests) => {
                let news = self.news.clone();
                let tell = move |said| news.send(News::Driver(node, said)).is_ok();
                processes
                    .drivers
                    .insert(node, driver::start(&self.target.driver, requests, tell)?);
            }
            Errand::Dismiss(node) => drop(processes.drivers.remove(&node)),
        }
        Ok(())
    }

    /// Whether anything on this machine is known to have one of the server's ports.
    fn has_listener(&self) -> bool {
        let mut found = self
            .target
            .ports
            .iter()
            .filter_map(|port| listening::on_port(port.carrier, port.number));
        found.any(|listeners| !listeners.is_empty())
    }

    /// That is all that shows the exit of a server which is no child of ours.
    fn look_at_ports(&self, processes: &mut Processes) {
        if processes
            .seen_listening_at
            .take_if(|seen| seen.elapsed() > LOOK_AT_PORTS)
            .is_none()
        {
            return;
        }
        if self.has_listener() {
            processes.seen_listening_at = Some(Instant::now());
            return;
        }
        self.tell(News::ServerExited {
            what_happened: "the server stops listening".to_owned(),
            is_success: false,
            log: Vec::new(),
        });
    }

    fn are_ports_free(&self) -> bool {
        self.target
            .ports
            .iter()
            .all(|port| listening::is_free(port.carrier, port.number))
    }

    fn look_at_server(
        &self,
        processes: &mut Processes,
        entrances: &[Entrance],
    ) -> Result<(), Error> {
        let Place::Fresh(command, scratch) = &self.target.place else {
            self.look_at_ports(processes);
            return Ok(());
        };
        let Some(server) = &mut processes.server else {
            let may_start =
                |since: Instant| since.elapsed() > LONGEST_PORT_WAIT || self.are_ports_free();
            if processes.locked_out_at.is_none_or(may_start) {
                processes.server = Some(Launch::start(command, scratch, self.port, self.config)?);
            }
            return Ok(());
        };
        match server.program.take_exit() {
            Some(status) if processes.is_ready => self.tell(News::ServerExited {
                what_happened: tell_exit(status),
                is_success: status.success(),
                log: server.cause_of_death(),
            }),
            Some(_) if processes.locked_out_at.is_none() && !self.are_ports_free() => {
                processes.locked_out_at = Some(Instant::now());
                processes.server = None;
            }
            Some(status) => self.tell(News::ServerNeverListens(format!(
                "{}, before it listens",
                tell_exit(status)
            ))),
            None if processes.is_ready || server.program.has_exited() => {}
            None => match server.look(entrances, self.start_timeout) {
                Ok(None) => {}
                Ok(Some(addresses)) => {
                    processes.is_ready = true;
                    self.tell(News::ServerIsReady(addresses));
                }
                Err(problem) => self.tell(News::ServerNeverListens(problem)),
            },
        }
        Ok(())
    }
}
