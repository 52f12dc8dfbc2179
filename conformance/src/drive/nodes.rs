//! The nodes of one match, in this process or in adapters, stepped together.

use std::collections::BTreeMap;

use serde::de::{DeserializeOwned, IgnoredAny};

use crate::base::{catch_panic, to_json};
use crate::contract::{BreachKind, Halt, Protocol, Violation};
use crate::net::{Roster, node_name};
use crate::stdio::{Process, reply, request};
use crate::subject::Session;

pub struct Nodes<P: Protocol> {
    players: usize,
    /// By number. One of these two is empty.
    nodes: BTreeMap<usize, Box<P::Api>>,
    processes: BTreeMap<usize, Process>,
    /// The node whose reply did not come. Then the others may still owe theirs.
    culprit: Option<usize>,
}

impl<P: Protocol> Nodes<P> {
    pub fn new(roster: Roster) -> Self {
        Self {
            players: roster.players,
            nodes: BTreeMap::new(),
            processes: BTreeMap::new(),
            culprit: None,
        }
    }

    /// Makes and resets a node for each number and setup.
    pub fn seat(
        &mut self,
        session: &mut Session<'_>,
        setups: Vec<(usize, P::Setup)>,
    ) -> Result<(), Halt> {
        if !session.in_process() {
            let numbers = setups.iter().map(|&(node, _)| node);
            let servers: Vec<bool> = numbers.clone().map(|node| node == self.players).collect();
            self.processes = numbers.zip(session.take_several(&servers)?).collect();
            let write =
                |setup: &_, out: &mut _| request::write_reset(P::NAME, &to_json(setup), out);
            return self
                .exchange::<IgnoredAny, _>(session, &setups, write)
                .map(drop);
        }
        for (node, setup) in setups {
            let made = catch_panic(|| session.subject.make::<P>(&setup)).and_then(|made| made);
            let made = made.map_err(|panic| crashed(node, self.players, &panic))?;
            self.nodes.insert(node, made);
        }
        Ok(())
    }

    /// Gives each of these nodes its request.
    pub fn step(
        &mut self,
        session: &Session<'_>,
        requests: &[(usize, P::Request)],
    ) -> Result<Vec<(usize, P::Reply)>, Halt> {
        if !session.in_process() {
            return self.exchange(session, requests, |step, out| {
                request::write_step(step, out)
            });
        }
        let mut replies = Vec::with_capacity(requests.len());
        for (node, request) in requests {
            let implementation = self.nodes.get_mut(node).expect("every node is seated");
            let reply = catch_panic(|| P::drive(implementation, request));
            replies.push((
                *node,
                reply.map_err(|panic| crashed(*node, self.players, &panic))?,
            ));
        }
        Ok(replies)
    }

    /// Writes to every process before it reads from any, so that they work side by side.
    fn exchange<T: DeserializeOwned, R>(
        &mut self,
        session: &Session<'_>,
        requests: &[(usize, R)],
        write: impl Fn(&R, &mut Vec<u8>),
    ) -> Result<Vec<(usize, T)>, Halt> {
        let mut out = Vec::new();
        for (node, request) in requests {
            let process = self.processes.get_mut(node).expect("every node is seated");
            out.clear();
            request::write_id(process.next_id, &mut out);
            write(request, &mut out);
            process.write(&out);
            process.next_id += 1;
        }
        let (timeout, mut replies) = (session.settings.timeout, Vec::new());
        for &(node, _) in requests {
            let process = self.processes.get_mut(&node).expect("every node is seated");
            let id = process.next_id - 1;
            self.culprit = Some(node);
            let reply = match process.read_reply(timeout) {
                Ok(line) => reply::parse(line, id).map_err(|problem| problem.breach()),
                Err(silence) => Err(process.breach(silence, timeout)),
            };
            replies.push((
                node,
                reply.map_err(|breach| broken(node, self.players, breach))?,
            ));
        }
        self.culprit = None;
        Ok(replies)
    }

    /// Ends the match, and returns the last log lines of the processes that end with it.
    pub fn clear(mut self, session: &mut Session<'_>, reuse: bool) -> Vec<String> {
        if reuse && self.culprit.is_none() {
            for (node, process) in self.processes.into_iter().rev() {
                session.put_back(process, node == self.players);
            }
            return Vec::new();
        }
        self.processes.values_mut().for_each(Process::close_input);
        let last_words = |(node, process): (usize, Process)| {
            let logs = if self.culprit.is_some() {
                process.kill()
            } else {
                process.close()
            };
            let name = node_name(node, self.players);
            let shown = if self.culprit == Some(node) {
                logs.len()
            } else {
                6
            };
            logs[logs.len().saturating_sub(shown)..]
                .iter()
                .map(|line| format!("{name}: {line}"))
                .collect::<Vec<_>>()
        };
        self.processes.into_iter().flat_map(last_words).collect()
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
