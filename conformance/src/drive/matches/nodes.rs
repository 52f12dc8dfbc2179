//! The nodes of one match, in this process or in adapters, stepped together.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::{DeserializeOwned, IgnoredAny};

use crate::base::{catch_panic, to_json};
use crate::contract::{BreachKind, Halt, Protocol, Violation};
use crate::net::{NodeId, Roster};
use crate::stdio::{LastWorld, Process, reply, request};
use crate::subject::Session;

/// A process that several nodes share goes by this number.
const SHARED: NodeId = NodeId(0);
/// How many of its last log lines a process shows, unless it is the one that failed.
const LINES_OF_A_BYSTANDER: usize = 6;
/// Enough for the requests of most ticks.
const USUAL_REQUEST_BYTES: usize = 1024;

pub struct Nodes<P: Protocol> {
    roster: Roster,
    pub share_a_process: bool,
    /// Whether the server is another program.
    has_own_server: bool,
    /// One of these two is empty.
    instances: BTreeMap<NodeId, Box<P::Api>>,
    processes: BTreeMap<NodeId, Process>,
    /// By node, if the netcode has a world.
    last_worlds: BTreeMap<NodeId, LastWorld>,
    /// The process whose reply did not come. Then the others may still owe theirs.
    culprit: Option<NodeId>,
    /// Whether every node but that one has answered all the same.
    is_settled: bool,
}

impl<P: Protocol> Nodes<P> {
    pub fn new(roster: Roster) -> Self {
        Self {
            roster,
            share_a_process: false,
            has_own_server: false,
            instances: BTreeMap::new(),
            processes: BTreeMap::new(),
            last_worlds: BTreeMap::new(),
            culprit: None,
            is_settled: true,
        }
    }

    fn has_own_process(&self, node: NodeId) -> bool {
        !self.share_a_process || (self.roster.is_server(node) && self.has_own_server)
    }

    /// The number of a node's process.
    fn host(&self, node: NodeId) -> NodeId {
        if self.has_own_process(node) {
            node
        } else {
            SHARED
        }
    }

    /// Makes each of these nodes anew, at the start of the match or in the middle of it. One that
    /// has a process to itself gets another.
    pub fn reset(
        &mut self,
        session: &mut Session<'_>,
        setups: &[(NodeId, P::Setup)],
    ) -> Result<(), Halt> {
        if session.in_process() {
            for (node, setup) in setups {
                session.pulse.set_node(node.0);
                let made = catch_panic(|| session.subject.make::<P>(setup)).and_then(|made| made);
                let made = made.map_err(|panic| crashed(*node, self.roster, &panic))?;
                self.instances.insert(*node, made);
            }
            return Ok(());
        }
        self.has_own_server = session.subject.server_command.is_some();
        let needs_process =
            |&node: &NodeId| self.has_own_process(node) || !self.processes.contains_key(&SHARED);
        let nodes = setups.iter().map(|&(node, _)| node).filter(needs_process);
        let hosts = BTreeSet::from_iter(nodes.map(|node| self.host(node)));
        let servers = Vec::from_iter(hosts.iter().map(|&host| self.roster.is_server(host)));
        for (host, mut process) in hosts.into_iter().zip(session.take_several(&servers)?) {
            process.name = Some(if self.has_own_process(host) {
                self.roster.name(host)
            } else {
                "some node".to_owned()
            });
            self.processes.insert(host, process).map(Process::kill);
        }
        let write = |setup: &_, out: &mut _| request::write_reset(P::NAME, &to_json(setup), out);
        self.exchange::<IgnoredAny, _>(session, setups, write)?;
        if session.hello.world().is_some() {
            self.last_worlds
                .extend(setups.iter().map(|&(node, _)| (node, LastWorld::default())));
        }
        Ok(())
    }

    /// Gives each of these nodes its request.
    pub fn step(
        &mut self,
        session: &Session<'_>,
        requests: &[(NodeId, P::Request)],
    ) -> Result<Vec<(NodeId, P::Reply)>, Halt> {
        if !session.in_process() {
            return self.exchange(session, requests, |step, out| {
                request::write_step(step, out)
            });
        }
        let mut replies = Vec::with_capacity(requests.len());
        for (node, request) in requests {
            let instance = self.instances.get_mut(node).expect("every node is seated");
            session.pulse.set_node(node.0);
            let reply = catch_panic(|| P::drive(instance, request));
            let reply = reply.map_err(|panic| crashed(*node, self.roster, &panic))?;
            replies.push((*node, reply));
        }
        Ok(replies)
    }

    /// Writes to every process before it reads from any, so that they work side by side.
    fn exchange<T: DeserializeOwned, R>(
        &mut self,
        session: &Session<'_>,
        requests: &[(NodeId, R)],
        write: impl Fn(&R, &mut Vec<u8>),
    ) -> Result<Vec<(NodeId, T)>, Halt> {
        let ids = self.write_all(requests, write);
        let timeout = session.settings.timeout;
        let mut replies = Vec::with_capacity(requests.len());
        let mut failure = None;
        for (&(node, _), id) in requests.iter().zip(ids) {
            let host = self.host(node);
            let process = self.processes.get_mut(&host).expect("every node is seated");
            let reply = match process.read_reply(timeout) {
                Ok(line) => {
                    let last_world = self.last_worlds.get_mut(&node);
                    let line = last_world.map_or(line.into(), |last| last.unless_repeated(line));
                    reply::parse(&line, id).map_err(|problem| problem.breach())
                }
                Err(silence) => Err(process.breach(silence, timeout)),
            };
            match reply {
                Ok(reply) => replies.push((node, reply)),
                Err((violation, kind)) if failure.is_none() => {
                    // After an exception the others can be used again, which saves a shrinker most
                    // of its time.
                    self.is_settled = kind == BreachKind::Judged && !session.settings.record;
                    self.culprit = Some(host);
                    failure = Some(Halt::Broken(blame(node, self.roster, violation), kind));
                }
                Err((_, kind)) => self.is_settled = kind == BreachKind::Judged,
            }
            if !self.is_settled {
                break;
            }
        }
        failure.map_or(Ok(replies), Err)
    }

    /// Returns the id of each request. Those in a row for one process go in one write.
    fn write_all<R>(
        &mut self,
        requests: &[(NodeId, R)],
        write: impl Fn(&R, &mut Vec<u8>),
    ) -> Vec<u64> {
        let mut out = Vec::with_capacity(USUAL_REQUEST_BYTES);
        let mut ids = Vec::with_capacity(requests.len());
        for (index, (node, request)) in requests.iter().enumerate() {
            let host = self.host(*node);
            let is_last = requests
                .get(index + 1)
                .is_none_or(|&(next, _)| self.host(next) != host);
            let process = self.processes.get_mut(&host).expect("every node is seated");
            request::write_id(process.next_id, &mut out);
            if self.share_a_process {
                request::write_node(node.0, &mut out);
            }
            write(request, &mut out);
            ids.push(process.next_id);
            process.next_id += 1;
            if is_last {
                process.write(&out);
                out.clear();
            }
        }
        ids
    }

    /// Ends the match, and returns the last log lines of the processes that end with it.
    pub fn clear(mut self, session: &mut Session<'_>, reuse: bool) -> Vec<String> {
        if reuse && self.is_settled {
            for (host, process) in std::mem::take(&mut self.processes).into_iter().rev() {
                if self.culprit == Some(host) {
                    self.processes.insert(host, process);
                } else {
                    session.put_back(process, self.roster.is_server(host));
                }
            }
        }
        self.processes.values_mut().for_each(Process::close_input);
        let mut lines = Vec::new();
        for (host, process) in std::mem::take(&mut self.processes) {
            let mut logs = if self.culprit.is_some() {
                process.kill()
            } else {
                process.close()
            };
            if self.culprit != Some(host) {
                logs.drain(..logs.len().saturating_sub(LINES_OF_A_BYSTANDER));
            }
            lines.extend(logs);
        }
        lines
    }
}

fn blame(node: NodeId, roster: Roster, mut violation: Violation) -> Violation {
    violation
        .actual
        .insert_str(0, &format!("{}: ", roster.name(node)));
    violation
}

fn crashed(node: NodeId, roster: Roster, panic: &str) -> Halt {
    blame(node, roster, Violation::exception("", panic)).into()
}
