//! The command line.

mod audit;
mod catalogue;
mod check;
mod corpus;
mod decode;
mod doctor;
mod driver;
mod export;
mod game;
mod html;
mod junit;
mod markdown;
mod markup;
mod merge;
mod network;
mod output;
mod paths;
mod progress;
mod proxy;
mod replay;
mod run;
mod select;
mod signals;
mod simulate;
mod starter;
mod subject;
mod sweep;
mod traces;
mod udp;
mod verdict;
mod wire_draft;
mod words;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser, Subcommand};

use crate::base::{Error, bad_usage, is_interrupted, printable, without_ci_commands};
use crate::file::store::write_whole;

/// Checks game netcode, in any language, against an executable specification.
#[derive(Parser)]
#[command(name = "tickspec", version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const ADAPTER_TIP: &str = "put `--` before an adapter's command";

const EXIT_CODES: &str = "Exit codes:
  0  everything that ran conforms
  1  a rule is broken
  2  bad usage or a bad file, or a flag that selects or does nothing
  3  the adapter or driver did not start or broke its protocol, or too little was tested for a verdict";

#[derive(Subcommand)]
enum Command {
    /// Check your netcode through its adapter. With no adapter, check tickspec's own reference
    Check(Box<check::CheckArgs>),
    /// Check real programs on real sockets: a server with --driver, or else a whole game
    Run(Box<run::RunArgs>),
    /// Run saved failures again, or cases that you have written
    Replay(Box<replay::ReplayArgs>),
    /// Judge the shards of a `check` or a `run` as one, from their JSON reports
    Merge(merge::MergeArgs),
    /// Measure stalls, input latency and traffic under a network
    Simulate(Box<simulate::SimulateArgs>),
    /// Print a rule, or all the rules of a chapter
    Explain {
        /// A rule id such as room.tail.length, or the start of one
        rule: String,
    },
    /// List the planted bugs, with which tickspec tests itself
    Faults {
        /// List the correct designs instead, which differ from the reference but must pass
        #[arg(long)]
        variants: bool,
    },
    /// Act as an adapter for the reference, a planted bug or a correct design
    Adapter {
        #[command(flatten)]
        deviation: catalogue::AdapterArgs,
        #[command(flatten)]
        wire: subject::WireArgs,
    },
    /// List the cases, with their purposes
    List(catalogue::ListArgs),
    /// Write a working adapter or driver for you to change, or draft a wire file
    New(starter::NewArgs),
    /// Try an adapter or a driver briefly, and explain any mistake in it
    Doctor(Box<doctor::DoctorArgs>),
    /// Write the .proto files, the vectors and a JSON Schema of the stdio protocol, or a corpus
    /// of datagrams
    Export {
        /// The folder to write to
        #[arg(required_unless_present = "corpus", conflicts_with_all = ["corpus", "wire", "adapter", "from", "timeout", "start_timeout"])]
        dir: Option<std::path::PathBuf>,
        #[command(flatten)]
        corpus: corpus::CorpusArgs,
    },
    /// Run the spec's lockstep server, or its snapshot server, on UDP
    Serve(Box<udp::ServeArgs>),
    /// Check a running server that has the spec's lockstep design, with no adapter
    Probe(udp::ProbeArgs),
    /// Put a bad network in front of any server, over UDP or TCP
    Proxy(Box<proxy::ProxyArgs>),
    /// Check a packet capture of a lockstep match, and explain a freeze
    Audit(audit::AuditArgs),
    /// Print a datagram field by field
    Decode(decode::DecodeArgs),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// Whether the command found everything in order.
type CommandResult = Result<bool, Error>;

/// Runs the `tickspec` command.
pub fn main() -> ExitCode {
    let Cli { command } = Cli::try_parse().unwrap_or_else(|error| with_better_tip(error).exit());
    crate::live::open_files::allow_usual();
    // For these two, Ctrl-C is the usual way to finish.
    let runs_until_stopped = matches!(command, Command::Serve(_) | Command::Proxy(_));
    let verdict = match command {
        Command::Check(arguments) => check::check(*arguments),
        Command::Replay(arguments) => replay::replay(*arguments),
        Command::Merge(arguments) => merge::merge(&arguments),
        Command::Simulate(arguments) => simulate::simulate(&arguments),
        Command::Explain { rule } => catalogue::explain(&rule),
        Command::Faults { variants } => catalogue::faults(variants),
        Command::Adapter { deviation, wire } => catalogue::adapter(&deviation, &wire),
        Command::List(arguments) => catalogue::list(arguments),
        Command::New(arguments) => starter::new(&arguments),
        Command::Doctor(arguments) => doctor::doctor(*arguments),
        Command::Export { dir: Some(dir), .. } => export::export(&dir),
        Command::Export { corpus, .. } => corpus::export(&corpus),
        Command::Serve(arguments) => udp::serve(&arguments),
        Command::Probe(arguments) => udp::probe(&arguments),
        Command::Run(arguments) => run::run(*arguments),
        Command::Proxy(arguments) => proxy::proxy(&arguments),
        Command::Audit(arguments) => audit::audit(&arguments),
        Command::Decode(arguments) => decode::decode(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tickspec", &mut script);
            print(&String::from_utf8_lossy(&script)).map(|()| true)
        }
    };
    ExitCode::from(match verdict {
        _ if is_interrupted() && !runs_until_stopped => {
            // A report that could not be written still matters.
            if let Err(error @ Error::Usage(_)) = &verdict {
                print_error(error);
            }
            writeln!(std::io::stderr(), "interrupted").ok();
            signals::INTERRUPTED_EXIT_CODE
        }
        Ok(passed) => u8::from(!passed),
        Err(error) => {
            print_error(&error);
            match error {
                Error::Usage(_) => 2,
                Error::Adapter(_) => 3,
            }
        }
    })
}

fn print_error(error: &Error) {
    let text = without_ci_commands(&format!("error: {error}"));
    writeln!(std::io::stderr(), "{text}").ok();
}

/// clap suggests putting a mistyped flag after `--`, where the adapter would get it.
fn with_better_tip(mut error: clap::Error) -> clap::Error {
    if error.kind() == clap::error::ErrorKind::UnknownArgument {
        error.remove(ContextKind::Suggested);
        if error
            .get(ContextKind::InvalidArg)
            .is_some_and(|word| !word.to_string().starts_with('-'))
        {
            error.insert(
                ContextKind::Suggested,
                ContextValue::StyledStrs(vec![ADAPTER_TIP.into()]),
            );
        }
    }
    error
}

/// Prints to stdout, with colour only where it is wanted. A reader that has left is no error.
fn print(text: &str) -> Result<(), Error> {
    let mut stdout = anstream::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            bad_usage!("cannot write to stdout: {error}")
        }
        _ => Ok(()),
    }
}

/// Writes files below a folder, unless any of them exists with other contents.
fn write_new(folder: &Path, files: &[(String, impl AsRef<[u8]>)]) -> Result<(), Error> {
    let fail = |path: &Path, problem: &dyn Display| {
        Error::Usage(printable(&format!(
            "cannot write {}: {problem}",
            path.display()
        )))
    };
    let mut missing = Vec::new();
    for (name, text) in files {
        let path = folder.join(name);
        match path.symlink_metadata() {
            Err(_) => missing.push((path, text)),
            Ok(found)
                if found.is_file()
                    && std::fs::read(&path).is_ok_and(|bytes| bytes == text.as_ref()) => {}
            Ok(_) => {
                return Err(fail(
                    &path,
                    &"it exists, and nothing is overwritten; name another folder",
                ));
            }
        }
    }
    for (path, text) in missing {
        write_whole(&path, text).map_err(|error| fail(&path, &error))?;
    }
    Ok(())
}

/// How the user called this program, for the commands that we suggest.
fn program_name() -> OsString {
    std::env::args_os()
        .next()
        .unwrap_or_else(|| "tickspec".into())
}

/// Parses seconds, or a number with one of the units `ms`, `s`, `m` and `h`.
fn parse_duration(text: &str) -> Result<Duration, String> {
    const LONGEST: f64 = 365.0 * 86_400.0;
    let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
    let (number, unit) = units
        .iter()
        .find_map(|&(name, unit)| Some((text.strip_suffix(name)?, unit)))
        .unwrap_or((text, 1.0));
    match number.parse::<f64>().map(|number| number * unit) {
        Ok(seconds) if seconds > 0.0 && seconds <= LONGEST => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(
            "expected seconds above 0 and at most a year, such as 2.5, or a time such as \
         500ms, 10m or 2h"
                .to_owned(),
        ),
    }
}
