//! The nodes of one match, in this process or in adapters, stepped together.

use serde::de::{DeserializeOwned, IgnoredAny};

use super::node::{Node, NodeConfig, NodeProtocol, NodeReply, NodeStep, Request};
use super::schedule::node_name;
use crate::error::Error;
use crate::panics;
use crate::role::Protocol;
use crate::session::Session;
use crate::stdio::{Process, reply, request};
use crate::verdict::{BreachKind, Violation};

/// Why a match stopped before its time.
pub enum Halt {
    Broken(Violation, BreachKind),
    /// A node timed out, and the network was to blame.
    Excused,
    /// The session's deadline has passed.
    OutOfTime,
    Fatal(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<Violation> for Halt {
    fn from(violation: Violation) -> Self {
        Self::Broken(violation, BreachKind::Judged)
    }
}

#[derive(Default)]
pub struct Table {
    players: usize,
    /// One of these two is empty.
    nodes: Vec<Box<dyn Node>>,
    processes: Vec<Process>,
    /// Whether a process may still owe a reply.
    is_spoiled: bool,
}

impl Table {
    /// Makes and resets `count` nodes.
    pub fn seat(
        &mut self,
        session: &mut Session<'_>,
        count: usize,
        config: &NodeConfig,
    ) -> Result<(), Halt> {
        self.players = config.players;
        let configs = (0..count).map(|node| NodeConfig { node, ..config.clone() });
        if session.in_process() {
            for config in configs {
                let made = panics::catch(|| session.subject.make::<NodeProtocol>(&config))
                    .and_then(|made| made);
                self.nodes.push(made.map_err(|panic| {
                    broken(
                        config.node,
                        config.players,
                        (Violation::crash(&panic), BreachKind::Judged),
                    )
                })?);
            }
            return Ok(());
        }
        self.processes = session
            .take_several(&(0..count).map(|node| node == config.players).collect::<Vec<_>>())?;
        self.exchange::<IgnoredAny, _>(session, configs, |config, out| {
            request::write_reset(NodeProtocol::NAME, &config, out)
        })
        .map(drop)
    }

    pub fn step(
        &mut self,
        session: &Session<'_>,
        steps: Vec<NodeStep>,
    ) -> Result<Vec<NodeReply>, Halt> {
        if !session.in_process() {
            return self.exchange(session, steps, |step, out| {
                request::write_step(&Request::Step(step), out)
            });
        }
        let step = |(index, (node, step)): (usize, (&mut Box<dyn Node>, NodeStep))| {
            panics::catch(|| node.step(&step)).map_err(|panic| {
                broken(index, self.players, (Violation::crash(&panic), BreachKind::Judged))
            })
        };
        self.nodes.iter_mut().zip(steps).enumerate().map(step).collect()
    }

    /// Writes to every process before it reads from any, so that they work side by side.
    fn exchange<T: DeserializeOwned, R>(
        &mut self,
        session: &Session<'_>,
        requests: impl IntoIterator<Item = R>,
        write: impl Fn(R, &mut Vec<u8>),
    ) -> Result<Vec<T>, Halt> {
        for (process, request) in self.processes.iter_mut().zip(requests) {
            let mut out = Vec::new();
            request::write_id(process.next_id, &mut out);
            write(request, &mut out);
            process.write(&out);
            process.next_id += 1;
        }
        self.is_spoiled = true;
        let (timeout, mut replies) = (session.settings.timeout, Vec::new());
        for (node, process) in self.processes.iter_mut().enumerate() {
            let id = process.next_id - 1;
            let reply = match process.read_reply(timeout) {
                Ok(line) => reply::parse(line, id).map_err(|problem| problem.breach()),
                Err(silence) => Err(process.breach(silence, timeout)),
            };
            replies.push(reply.map_err(|breach| broken(node, self.players, breach))?);
        }
        self.is_spoiled = false;
        Ok(replies)
    }

    /// Ends the match, and returns the last log lines of the processes that end with it.
    pub fn clear(mut self, session: &mut Session<'_>, reuse: bool) -> Vec<String> {
        if reuse && !self.is_spoiled {
            self.processes
                .into_iter()
                .enumerate()
                .rev()
                .for_each(|(node, process)| session.put_back(process, node == self.players));
            return Vec::new();
        }
        self.processes.iter_mut().for_each(Process::close_input);
        let last_words = |(node, process): (usize, Process)| {
            let logs = if self.is_spoiled { process.kill() } else { process.close() };
            let name = node_name(node, self.players);
            logs[logs.len().saturating_sub(6)..]
                .iter()
                .map(|line| format!("{name}: {line}"))
                .collect::<Vec<_>>()
        };
        self.processes.into_iter().enumerate().flat_map(last_words).collect()
    }
}

fn broken(node: usize, players: usize, (mut violation, kind): (Violation, BreachKind)) -> Halt {
    violation.actual.insert_str(0, &format!("{}: ", node_name(node, players)));
    Halt::Broken(violation, kind)
}
