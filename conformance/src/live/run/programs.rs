//! The processes of one match. They are started and watched off the network's thread.

use std::ffi::OsString;
use std::process::{ChildStdin, Stdio};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::events::{Event, Order, Signals};
use super::output::{LogFile, Stream, Transcript, terminal};
use crate::base::{Error, lock};
use crate::live::ports::Ports;
use crate::live::template::Template;
use crate::net::{Carrier, NodeId, Roster};
use crate::stdio::{ProcessTree, launch};

/// How often the processes and their log files are looked at.
const LOOK: Duration = Duration::from_millis(20);
/// How long after an exit the last lines may still be on their way.
const LAST_WORDS: Duration = Duration::from_millis(200);
const LINES_OF_A_SURVIVOR: usize = 4;
/// Many languages' generators take only a signed 32-bit seed.
const SEEDS: u64 = 1 << 31;

/// The numbers of a node's streams. Those of a program that has been started again follow on.
const STDOUT: usize = 0;
const STDERR: usize = 1;
const LOG: usize = 2;
pub const STREAMS: usize = 3;

/// How a game is started.
pub struct Commands {
    pub server: Option<Vec<Template>>,
    pub player: Vec<Template>,
    pub log: Option<Template>,
    /// Where each node's own folder is made.
    pub scratch: TempDir,
}

impl Commands {
    /// Whether two matches would write one file.
    pub fn share_a_log(&self) -> bool {
        self.log
            .as_ref()
            .is_some_and(|log| !log.has(&["dir", "port", "listen"]))
    }
}

/// What the programs of a match have left behind.
#[derive(Default)]
pub struct Output {
    pub last_lines: Vec<String>,
    pub problem: Option<String>,
}

struct Program {
    node: NodeId,
    tree: ProcessTree,
    transcript: Arc<Mutex<Transcript>>,
    log_file: Option<LogFile>,
    exited_at: Option<Instant>,
    /// How many programs its node has had before it.
    life: usize,
    is_killed: bool,
    /// Some programs end with their input.
    _stdin: ChildStdin,
    /// It passes to the node's next program, which may find a saved ticket there.
    folder: Arc<TempDir>,
}

impl Program {
    fn problem(&self) -> Option<String> {
        if lock(&self.transcript).has_lone_cr {
            return Some(
                "its output has no line end, only a lone CR after each line; end each with \\n"
                    .to_owned(),
            );
        }
        self.log_file.as_ref()?.problem()
    }

    fn last_lines(&self) -> Vec<String> {
        let logs = &lock(&self.transcript).logs;
        let mut lines = logs.lines();
        if lines.is_empty() {
            vec!["(no output)".to_owned()]
        } else if self.exited_at.is_some() {
            logs.last_words()
        } else {
            lines.split_off(lines.len().saturating_sub(LINES_OF_A_SURVIVOR))
        }
    }
}

pub struct Programs<'a> {
    pub commands: &'a Commands,
    pub roster: Roster,
    pub seed: u64,
    pub ports: Ports,
    pub signals: &'a Signals,
    pub events: SyncSender<Event>,
}

impl Programs<'_> {
    /// Runs them until the match is over.
    pub fn supervise(self) -> Output {
        let mut programs = Vec::new();
        if let Err(error) = self.watch(&mut programs) {
            self.events.send(Event::Failed(error)).ok();
        }
        programs.iter().for_each(|program| program.tree.kill());
        // A server need print nothing, so a player's problem is the one to tell.
        programs.sort_by_key(|program| program.node);
        let mut output = Output::default();
        for program in programs {
            program.tree.end();
            let name = self.roster.name(program.node);
            if output.problem.is_none() && self.roster.is_player(program.node) {
                output.problem = program
                    .problem()
                    .map(|problem| format!("{name}: {problem}"));
            }
            let lines = program.last_lines().into_iter();
            output
                .last_lines
                .extend(lines.map(|line| format!("{name}: {line}")));
        }
        output
    }

    fn watch(&self, programs: &mut Vec<Program>) -> Result<(), Error> {
        let server = self.roster.server();
        if let Some(command) = &self.commands.server {
            programs.push(self.start(server, command, None)?);
        }
        let mut have_players_started = false;
        while !self.signals.is_over.load(Relaxed) {
            let is_ready = || {
                !self.roster.has_server
                    || self.signals.server_is_ready.load(Relaxed)
                    || Carrier::BOTH
                        .into_iter()
                        .any(|carrier| self.ports.is_bound(server, carrier) == Some(true))
            };
            if !have_players_started && is_ready() {
                have_players_started = true;
                for player in self.roster.all_players() {
                    programs.push(self.start(player, &self.commands.player, None)?);
                }
            }
            let orders = std::mem::take(&mut *lock(&self.signals.orders));
            for (player, order) in orders {
                self.carry_out(order, player, programs)?;
            }
            programs
                .iter_mut()
                .filter(|program| !program.is_killed)
                .for_each(|program| self.look_at(program));
            std::thread::sleep(LOOK);
        }
        Ok(())
    }

    fn carry_out(
        &self,
        order: Order,
        player: NodeId,
        programs: &mut Vec<Program>,
    ) -> Result<(), Error> {
        let Some(place) = programs.iter().position(|program| program.node == player) else {
            return Ok(());
        };
        match order {
            Order::Kill => {
                programs[place].tree.kill();
                programs[place].is_killed = true;
            }
            Order::StartAgain => {
                let old = programs.swap_remove(place);
                // Its port is free only once it has ended.
                old.tree.end();
                programs.push(self.start(
                    player,
                    &self.commands.player,
                    Some((old.life, old.folder)),
                )?);
            }
        }
        Ok(())
    }

    fn look_at(&self, program: &mut Program) {
        if let Some(file) = &mut program.log_file {
            // Windows may refuse a file while its writer has it open, and give it up later.
            file.read_on().ok();
        }
        if let Ok(Some(status)) = program.tree.exit_status()
            && program.exited_at.get_or_insert_with(Instant::now).elapsed() >= LAST_WORDS
        {
            self.events
                .send(Event::Exited {
                    node: program.node,
                    status: status.to_string(),
                })
                .ok();
        }
    }

    fn new_folder(&self) -> Result<Arc<TempDir>, Error> {
        let folder = tempfile::Builder::new()
            .prefix("node-")
            .tempdir_in(&self.commands.scratch);
        let folder = folder
            .map_err(|error| Error::Adapter(format!("cannot make a temporary folder: {error}")))?;
        Ok(Arc::new(folder))
    }

    /// `before` is the life and the folder of the node's last program, if it has had one.
    fn start(
        &self,
        node: NodeId,
        command: &[Template],
        before: Option<(usize, Arc<TempDir>)>,
    ) -> Result<Program, Error> {
        let (life, folder) = match before {
            Some((life, folder)) => (life + 1, folder),
            None => (0, self.new_folder()?),
        };
        let fill = |word: &Template| {
            word.fill(|name| match name {
                "dir" => folder.path().into(),
                "rejoin" => u8::from(life > 0).to_string().into(),
                _ => self.value(node, name).into(),
            })
        };
        let transcript = Arc::default();
        let stream = |number| Stream::new(node, life * STREAMS + number, &transcript, &self.events);
        let log_file = self
            .commands
            .log
            .as_ref()
            .map(|path| LogFile::new(fill(path).into(), stream(LOG)));

        let words: Vec<OsString> = command.iter().map(fill).collect();
        let (tree, stdin) = launch(
            &format!("{}'s program", self.roster.name(node)),
            &words,
            |program, arguments| {
                let (ours, theirs) = terminal().unzip();
                let (tree, stdin, stdout, stderr) =
                    ProcessTree::spawn(program, arguments, theirs.unwrap_or_else(Stdio::piped))?;
                ours.into_iter()
                    .for_each(|terminal| stream(STDOUT).follow(terminal));
                stdout
                    .into_iter()
                    .for_each(|pipe| stream(STDOUT).follow(pipe));
                stream(STDERR).follow(stderr);
                Ok((tree, stdin))
            },
        )?;
        Ok(Program {
            node,
            tree,
            transcript,
            log_file,
            exited_at: None,
            _stdin: stdin,
            life,
            is_killed: false,
            folder,
        })
    }

    fn value(&self, node: NodeId, placeholder: &str) -> String {
        let address = |seen| self.ports.address(node, seen);
        match placeholder {
            "listen" => address(node).to_string(),
            "port" => address(node).port().to_string(),
            "server" => address(self.roster.server()).to_string(),
            "server_port" => address(self.roster.server()).port().to_string(),
            "peers" => Vec::from_iter(
                self.roster
                    .all_players()
                    .map(|player| address(player).to_string()),
            )
            .join(","),
            "node" => node.to_string(),
            "players" => self.roster.players.to_string(),
            "seed" => (self.seed % SEEDS).to_string(),
            other => unreachable!("a template has no placeholder `{other}`"),
        }
    }
}
