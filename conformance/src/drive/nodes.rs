//! The nodes of one match, in this process or in adapters, stepped together.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::{DeserializeOwned, IgnoredAny};

use crate::base::{catch_panic, to_json};
use crate::contract::{BreachKind, Halt, Protocol, Violation};
use crate::net::{Roster, node_name};
use crate::stdio::{Process, reply, request};
use crate::subject::Session;

pub struct Nodes<P: Protocol> {
    players: usize,
    pub share_a_process: bool,
    /// Whether the server is another program.
    has_own_server: bool,
    /// By number. One of these two is empty. A shared process has the number 0.
    nodes: BTreeMap<usize, Box<P::Api>>,
    processes: BTreeMap<usize, Process>,
    /// The process whose reply did not come. Then the others may still owe theirs.
    culprit: Option<usize>,
    /// Whether every node but that one has answered all the same.
    is_settled: bool,
}

impl<P: Protocol> Nodes<P> {
    pub fn new(roster: Roster) -> Self {
        Self {
            players: roster.players,
            share_a_process: false,
            has_own_server: false,
            nodes: BTreeMap::new(),
            processes: BTreeMap::new(),
            culprit: None,
            is_settled: true,
        }
    }

    /// The number of a node's process.
    fn host(&self, node: usize) -> usize {
        let is_apart = !self.share_a_process || (node == self.players && self.has_own_server);
        if is_apart { node } else { 0 }
    }

    /// Makes and resets a node for each number and setup.
    pub fn seat(
        &mut self,
        session: &mut Session<'_>,
        setups: Vec<(usize, P::Setup)>,
    ) -> Result<(), Halt> {
        if !session.in_process() {
            self.has_own_server = session.subject.server_command.is_some();
            let hosts = BTreeSet::from_iter(setups.iter().map(|&(node, _)| self.host(node)));
            let servers = Vec::from_iter(hosts.iter().map(|&node| node == self.players));
            self.processes = hosts
                .into_iter()
                .zip(session.take_several(&servers)?)
                .collect();
            let write =
                |setup: &_, out: &mut _| request::write_reset(P::NAME, &to_json(setup), out);
            return self
                .exchange::<IgnoredAny, _>(session, &setups, write)
                .map(drop);
        }
        for (node, setup) in setups {
            session.pulse.set_node(node);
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
            session.pulse.set_node(*node);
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
        let (mut out, mut ids) = (Vec::with_capacity(1024), Vec::with_capacity(requests.len()));
        for (index, (node, request)) in requests.iter().enumerate() {
            let host = self.host(*node);
            let is_last = requests
                .get(index + 1)
                .is_none_or(|&(next, _)| self.host(next) != host);
            let process = self.processes.get_mut(&host).expect("every node is seated");
            request::write_id(process.next_id, &mut out);
            if self.share_a_process {
                request::write_node(*node, &mut out);
            }
            write(request, &mut out);
            ids.push(process.next_id);
            process.next_id += 1;
            if is_last {
                process.write(&out);
                out.clear();
            }
        }
        let (timeout, mut replies, mut failure) = (session.settings.timeout, Vec::new(), None);
        for (&(node, _), id) in requests.iter().zip(ids) {
            let host = self.host(node);
            let process = self.processes.get_mut(&host).expect("every node is seated");
            let reply = match process.read_reply(timeout) {
                Ok(line) => reply::parse(line, id).map_err(|problem| problem.breach()),
                Err(silence) => Err(process.breach(silence, timeout)),
            };
            match reply {
                Ok(reply) => replies.push((node, reply)),
                Err(breach) if failure.is_none() => {
                    // After an exception the others can be used again, which saves a shrinker most
                    // of its time.
                    self.is_settled = breach.1 == BreachKind::Judged && !session.settings.record;
                    (self.culprit, failure) =
                        (Some(host), Some(broken(node, self.players, breach)));
                }
                Err(breach) => self.is_settled = breach.1 == BreachKind::Judged,
            }
            if !self.is_settled {
                break;
            }
        }
        failure.map_or(Ok(replies), Err)
    }

    /// Ends the match, and returns the last log lines of the processes that end with it.
    pub fn clear(mut self, session: &mut Session<'_>, reuse: bool) -> Vec<String> {
        if reuse && self.is_settled {
            for (node, process) in std::mem::take(&mut self.processes).into_iter().rev() {
                if self.culprit == Some(node) {
                    self.processes.insert(node, process);
                } else {
                    session.put_back(process, node == self.players);
                }
            }
        }
        self.processes.values_mut().for_each(Process::close_input);
        let last_words = |(node, process): (usize, Process)| {
            let logs = if self.culprit.is_some() {
                process.kill()
            } else {
                process.close()
            };
            let name = match self.share_a_process && node == 0 {
                true => "some node".to_owned(),
                false => node_name(node, self.players),
            };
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
