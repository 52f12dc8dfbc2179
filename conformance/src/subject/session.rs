//! One worker's hold on a subject: its processes, if it has any.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tickspec_spec::Rule;

use super::{Pulse, Subject};
use crate::base::{Error, bad_usage, lock};
use crate::contract::{Hello, MatchRecord};
use crate::stdio::{self, Fields, Process};

/// How a subject is run and judged.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// How long one reply may take, or how long a real program may stall.
    pub timeout: Duration,
    /// How long the reply to `hello` may take, or the first start of real programs.
    pub start_timeout: Duration,
    /// Whether a broken SHOULD fails a case.
    pub strict: bool,
    /// Whether to keep a trace.
    pub record: bool,
    /// Whether to send requests before earlier ones are answered.
    pub write_ahead: bool,
    /// When a match is given up, with no verdict.
    pub deadline: Option<Instant>,
    /// After how many steps it is.
    pub most_steps: u64,
    /// The rule at which a match stops, though it could go on.
    pub wanted: Option<Rule>,
    /// Whether a match that seems stuck is hardly waited for. Its failure is then only a guess.
    pub is_impatient: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(5),
            start_timeout: Duration::from_secs(60),
            strict: false,
            record: false,
            write_ahead: true,
            deadline: None,
            most_steps: u64::MAX,
            wanted: None,
            is_impatient: false,
        }
    }
}

/// What has come of playing a role's nodes in one process, against a process for each. A later
/// finding can only be further down.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharing {
    PassesAlike,
    FailsAlike,
    Differs,
}

pub struct Session<'a> {
    pub subject: &'a Subject,
    pub hello: Arc<Hello>,
    /// The field names that the reply to `hello` really used.
    pub hello_fields: Fields,
    /// The features of that reply, before a wire file withdrew any.
    pub declared: Vec<String>,
    pub settings: Settings,
    pub pulse: Arc<Pulse>,
    /// By role, for every session of a run.
    pub sharing: Arc<Mutex<BTreeMap<&'static str, Sharing>>>,
    /// How each calm match went that some session of the run has played, unless it failed.
    pub twins: Arc<Mutex<BTreeMap<String, Option<MatchRecord>>>>,
    /// How many processes it has started for its cases.
    pub starts: u64,
    /// Processes that wait for a case: those of `command`, then those of `server_command`.
    idle: [Vec<Process>; 2],
    /// The field names in replies, while recording.
    fields: Arc<Mutex<Fields>>,
}

impl<'a> Session<'a> {
    /// Starts the subject, and asks what it is.
    pub fn open(subject: &'a Subject, settings: Settings) -> Result<Self, Error> {
        let mut session = Self {
            subject,
            hello: Arc::new(subject.hello.clone()),
            hello_fields: Fields::default(),
            declared: Vec::new(),
            settings,
            pulse: subject.pulse(),
            sharing: Arc::default(),
            twins: Arc::default(),
            starts: 0,
            idle: Default::default(),
            fields: Arc::default(),
        };
        if let Some(command) = &subject.command {
            let (process, (hello, fields)) =
                stdio::await_hello(stdio::start(command)?, settings.start_timeout)?;
            session.hello = Arc::new(hello);
            session.hello_fields = fields;
            session.put_back(process, false);
        }
        if subject.hello.wire.is_some() && subject.hello.translator.is_some() {
            return bad_usage!("a subject takes `wire` or `packets`, and not both");
        }
        if let Some(format) = &subject.hello.wire {
            session.declared = session.hello.features.clone();
            Arc::make_mut(&mut session.hello).use_wire(format);
        }
        Ok(session)
    }

    /// A session with the same subject that shares no process with this one.
    pub fn fresh(&self) -> Self {
        Self {
            subject: self.subject,
            hello: self.hello.clone(),
            hello_fields: Fields::default(),
            declared: Vec::new(),
            settings: self.settings,
            pulse: self.subject.pulse(),
            sharing: self.sharing.clone(),
            twins: self.twins.clone(),
            starts: 0,
            idle: Default::default(),
            fields: Arc::default(),
        }
    }

    pub fn in_process(&self) -> bool {
        self.subject.command.is_none()
    }

    fn pool(&self, server: bool) -> usize {
        usize::from(server && self.subject.server_command.is_some())
    }

    /// A process that has answered `hello` and owes no reply.
    pub fn take(&mut self, server: bool) -> Result<Process, Error> {
        Ok(self.take_several(&[server])?.remove(0))
    }

    /// A process for each entry, which says whether it is for a server. New ones start side by
    /// side.
    pub fn take_several(&mut self, servers: &[bool]) -> Result<Vec<Process>, Error> {
        let mut started = Vec::new();
        for &server in servers {
            let pool = self.pool(server);
            let command = [&self.subject.command, &self.subject.server_command][pool]
                .as_deref()
                .unwrap_or_default();
            started.push(match self.idle[pool].pop() {
                Some(process) => (process, true),
                None => (stdio::start(command)?, false),
            });
        }
        self.starts += started
            .iter()
            .filter(|(_, has_answered)| !has_answered)
            .count() as u64;
        let ready = |(process, has_answered)| {
            if has_answered {
                Ok(process)
            } else {
                stdio::await_hello(process, self.settings.start_timeout).map(|(process, _)| process)
            }
        };
        let started = started.into_iter();
        let mut processes = started.map(ready).collect::<Result<Vec<_>, _>>()?;
        for process in &mut processes {
            process.fields = self.settings.record.then(|| self.fields.clone());
        }
        Ok(processes)
    }

    pub fn put_back(&mut self, process: Process, server: bool) {
        self.idle[self.pool(server)].push(process);
    }

    /// Mistakes in the recorded replies that the protocol lets through.
    pub fn hints(&self, role: &str) -> Vec<String> {
        let fields = lock(&self.fields);
        let mut notes = fields.unknown("a reply", role);
        if fields.has_decoded_packet && self.hello.takes_bytes() {
            notes.push(
                "the adapter replies with decoded packets, but is sent hex; add \
             `\"packets\":\"messages\"` to its `hello`"
                    .to_owned(),
            );
        }
        notes
    }

    /// Ends the session, and returns the last lines that its processes logged.
    pub fn close(self) -> Vec<String> {
        let idle = self.idle.into_iter().flatten();
        idle.flat_map(Process::close).collect()
    }
}
