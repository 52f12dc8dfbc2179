//! The nodes of one match, in this process or in adapters, stepped together.

use serde::de::{DeserializeOwned, IgnoredAny};
use tickspec_spec::rules::STDIO_REPLY_LINE;

use super::node::{Node, NodeConfig, NodeProtocol, NodeReply, NodeStep, Request};
use super::schedule::node_name;
use crate::error::Error;
use crate::panics;
use crate::role::Protocol;
use crate::session::Session;
use crate::stdio::{Process, Silence, adapter_error, reply, request};
use crate::verdict::BreachKind;

/// Why a match cannot go on.
pub enum Stop {
    /// A node raised an exception, exited or hung.
    Crash(String, BreachKind),
    Fatal(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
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
    ) -> Result<(), Stop> {
        self.players = config.players;
        let configs = (0..count).map(|node| NodeConfig { node, ..config.clone() });
        if session.in_process() {
            for config in configs {
                let made = panics::catch(|| session.subject.make::<NodeProtocol>(&config))
                    .and_then(|made| made);
                self.nodes.push(made.map_err(|panic| {
                    crash(config.node, config.players, &panic, BreachKind::Judged)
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
    ) -> Result<Vec<NodeReply>, Stop> {
        if !session.in_process() {
            return self.exchange(session, steps, |step, out| {
                request::write_step(&Request::Step(step), out)
            });
        }
        let step = |(index, (node, step)): (usize, (&mut Box<dyn Node>, NodeStep))| {
            panics::catch(|| node.step(&step))
                .map_err(|panic| crash(index, self.players, &panic, BreachKind::Judged))
        };
        self.nodes.iter_mut().zip(steps).enumerate().map(step).collect()
    }

    /// Writes to every process before it reads from any, so that they work side by side.
    fn exchange<T: DeserializeOwned, R>(
        &mut self,
        session: &Session<'_>,
        requests: impl IntoIterator<Item = R>,
        write: impl Fn(R, &mut Vec<u8>),
    ) -> Result<Vec<T>, Stop> {
        for (process, request) in self.processes.iter_mut().zip(requests) {
            let mut out = Vec::new();
            request::write_id(process.next_id, &mut out);
            write(request, &mut out);
            process.write(&out);
            process.next_id += 1;
        }
        self.is_spoiled = true;
        let (timeout, mut replies) = (session.settings.timeout, Vec::new());
        for node in 0..self.processes.len() {
            let process = &mut self.processes[node];
            let id = process.next_id - 1;
            let problem = match process.read_reply(timeout).map(|line| reply::parse(line, id)) {
                Ok(Ok(Ok(reply))) => {
                    replies.push(reply);
                    continue;
                }
                Ok(Ok(Err(exception))) => {
                    return Err(crash(
                        node,
                        self.players,
                        &format!("an exception: {exception}"),
                        BreachKind::Judged,
                    ));
                }
                Ok(Err(problem)) => problem,
                Err(Silence::EndlessLine) => process.explain(Silence::EndlessLine, timeout),
                Err(silence) => {
                    return Err(crash(
                        node,
                        self.players,
                        &process.explain(silence, timeout),
                        silence.into(),
                    ));
                }
            };
            let problem = format!(
                "the adapter of {} broke {STDIO_REPLY_LINE}: {problem}",
                node_name(node, self.players)
            );
            return Err(adapter_error(&problem, self.processes.remove(node)).into());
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

fn crash(node: usize, players: usize, what_happened: &str, kind: BreachKind) -> Stop {
    Stop::Crash(format!("{}: {what_happened}", node_name(node, players)), kind)
}
