//! The nodes of one match, in this process or in adapters, stepped together.

use serde::de::{DeserializeOwned, IgnoredAny};

use crate::base::{catch_panic, to_json};
use crate::contract::{BreachKind, Halt, Protocol, Violation};
use crate::net::node_name;
use crate::stdio::{Process, reply, request};
use crate::subject::Session;

pub struct Nodes<P: Protocol> {
    players: usize,
    /// One of these two is empty.
    nodes: Vec<Box<P::Api>>,
    processes: Vec<Process>,
    /// Whether a process may still owe a reply.
    is_spoiled: bool,
}

impl<P: Protocol> Nodes<P> {
    pub fn new(players: usize) -> Self {
        Self {
            players,
            nodes: Vec::new(),
            processes: Vec::new(),
            is_spoiled: false,
        }
    }

    /// Makes and resets a node for each setup.
    pub fn seat(&mut self, session: &mut Session<'_>, setups: Vec<P::Setup>) -> Result<(), Halt> {
        if !session.in_process() {
            let servers: Vec<bool> = (0..setups.len()).map(|node| node == self.players).collect();
            self.processes = session.take_several(&servers)?;
            let write = |setup, out: &mut _| request::write_reset(P::NAME, &to_json(&setup), out);
            return self
                .exchange::<IgnoredAny, _>(session, setups, write)
                .map(drop);
        }
        for (node, setup) in setups.iter().enumerate() {
            let made = catch_panic(|| session.subject.make::<P>(setup)).and_then(|made| made);
            self.nodes
                .push(made.map_err(|panic| crashed(node, self.players, &panic))?);
        }
        Ok(())
    }

    pub fn step(
        &mut self,
        session: &Session<'_>,
        requests: Vec<P::Request>,
    ) -> Result<Vec<P::Reply>, Halt> {
        if !session.in_process() {
            return self.exchange(session, requests, |step, out| {
                request::write_step(&step, out)
            });
        }
        let mut replies = Vec::with_capacity(requests.len());
        for (index, (node, request)) in self.nodes.iter_mut().zip(&requests).enumerate() {
            let reply = catch_panic(|| P::drive(node, request));
            replies.push(reply.map_err(|panic| crashed(index, self.players, &panic))?);
        }
        Ok(replies)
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
            for (node, process) in self.processes.into_iter().enumerate().rev() {
                session.put_back(process, node == self.players);
            }
            return Vec::new();
        }
        self.processes.iter_mut().for_each(Process::close_input);
        let last_words = |(node, process): (usize, Process)| {
            let logs = if self.is_spoiled {
                process.kill()
            } else {
                process.close()
            };
            let name = node_name(node, self.players);
            logs[logs.len().saturating_sub(6)..]
                .iter()
                .map(|line| format!("{name}: {line}"))
                .collect::<Vec<_>>()
        };
        let processes = self.processes.into_iter().enumerate();
        processes.flat_map(last_words).collect()
    }
}

fn broken(node: usize, players: usize, (mut violation, kind): (Violation, BreachKind)) -> Halt {
    violation
        .actual
        .insert_str(0, &format!("{}: ", node_name(node, players)));
    Halt::Broken(violation, kind)
}

fn crashed(node: usize, players: usize, panic: &str) -> Halt {
    broken(node, players, (Violation::crash(panic), BreachKind::Judged))
}
