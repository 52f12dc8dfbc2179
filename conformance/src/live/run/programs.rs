//! The processes of one match. They are started and watched off the network's thread.

use std::ffi::OsString;
use std::process::{ChildStdin, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::output::{LogFile, Stream, Transcript, terminal};
use super::ports::Ports;
use super::template::Template;
use crate::base::{Error, lock};
use crate::file::schedule::Setting;
use crate::net::node_name;
use crate::observe::game::line::Printed;
use crate::stdio::{ProcessTree, launch};

/// How often the processes and their log files are looked at.
const LOOK: Duration = Duration::from_millis(20);
/// How long after an exit the last lines may still be on their way.
const LAST_WORDS: Duration = Duration::from_millis(200);
const LINES_OF_A_SURVIVOR: usize = 4;

/// How a game is started.
pub struct Game {
    pub server: Option<Vec<Template>>,
    pub player: Vec<Template>,
    pub log: Option<Template>,
    /// Where each node's own folder is made.
    pub scratch: TempDir,
}

/// What the programs of a match have left behind.
#[derive(Default)]
pub struct Output {
    pub last_lines: Vec<String>,
    pub problem: Option<String>,
}

pub enum Event {
    Line {
        node: usize,
        stream: usize,
        printed: Result<Printed, String>,
    },
    Exited {
        node: usize,
        status: String,
    },
    Failed(Error),
}

/// What the network's thread tells this one.
#[derive(Default)]
pub struct Signals {
    pub server_is_ready: AtomicBool,
    pub is_over: AtomicBool,
}

struct Program {
    node: usize,
    tree: ProcessTree,
    transcript: Arc<Mutex<Transcript>>,
    log_file: Option<LogFile>,
    exited_at: Option<Instant>,
    /// Some programs end with their input.
    _stdin: ChildStdin,
    _folder: TempDir,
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
    pub game: &'a Game,
    pub setting: Setting,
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
            let name = node_name(program.node, self.setting.players);
            if output.problem.is_none() && program.node < self.setting.players {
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
        let server = self.setting.players;
        if let Some(command) = &self.game.server {
            programs.push(self.start(server, command)?);
        }
        let mut players = 0..self.setting.players;
        while !self.signals.is_over.load(Relaxed) {
            let is_ready = || {
                !self.setting.server
                    || self.signals.server_is_ready.load(Relaxed)
                    || self.ports.is_bound(server) == Some(true)
            };
            if !players.is_empty() && is_ready() {
                for player in players.by_ref() {
                    programs.push(self.start(player, &self.game.player)?);
                }
            }
            programs
                .iter_mut()
                .for_each(|program| self.look_at(program));
            std::thread::sleep(LOOK);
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

    fn start(&self, node: usize, command: &[Template]) -> Result<Program, Error> {
        let folder = tempfile::Builder::new()
            .prefix("node-")
            .tempdir_in(&self.game.scratch);
        let folder = folder
            .map_err(|error| Error::Adapter(format!("cannot make a temporary folder: {error}")))?;
        let fill = |word: &Template| {
            word.fill(|name| {
                if name == "dir" {
                    folder.path().into()
                } else {
                    self.value(node, name).into()
                }
            })
        };
        let transcript = Arc::default();
        let stream = |number| Stream::new(node, number, &transcript, &self.events);
        let log_file = self
            .game
            .log
            .as_ref()
            .map(|path| LogFile::new(fill(path).into(), stream(2)));

        let words: Vec<OsString> = command.iter().map(fill).collect();
        let (tree, stdin) = launch(
            &format!("{}'s program", node_name(node, self.setting.players)),
            &words,
            |program, arguments| {
                let (ours, theirs) = terminal().unzip();
                let (tree, stdin, stdout, stderr) =
                    ProcessTree::spawn(program, arguments, theirs.unwrap_or_else(Stdio::piped))?;
                ours.into_iter()
                    .for_each(|terminal| stream(0).follow(terminal));
                stdout.into_iter().for_each(|pipe| stream(0).follow(pipe));
                stream(1).follow(stderr);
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
            _folder: folder,
        })
    }

    fn value(&self, node: usize, placeholder: &str) -> String {
        let (players, address) = (self.setting.players, |seen| self.ports.address(node, seen));
        match placeholder {
            "listen" => address(node).to_string(),
            "port" => address(node).port().to_string(),
            "server" => address(players).to_string(),
            "server_port" => address(players).port().to_string(),
            "peers" => {
                Vec::from_iter((0..players).map(|player| address(player).to_string())).join(",")
            }
            "node" => node.to_string(),
            "players" => players.to_string(),
            "seed" => self.setting.seed.to_string(),
            other => unreachable!("a template has no placeholder `{other}`"),
        }
    }
}
