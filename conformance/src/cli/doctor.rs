//! `doctor`.

use std::time::Duration;

use clap::Args;

use super::driver::DriverArgs;
use super::game::{GameArgs, Launch};
use super::paths::Paths;
use super::subject::SubjectArgs;
use super::{CommandResult, program_name};
use crate::base::{
    Error, bad_usage, clip, command_line, flow, refuse_if_interrupted, without_ci_commands,
};
use crate::contract::{AnyRole, Engine, Protocol, Shortfalls};
use crate::drive::role_names;
use crate::file::vector;
use crate::registry::DRIVERS;
use crate::report::text::failure_text;
use crate::roles::replica::ReplicaJudge;
use crate::roles::stack::StackJudge;
use crate::runner::real_clock::{self, Comparable, Timekeeping};
use crate::runner::{self, Options, Pattern, misspellings};
use crate::subject::{Session, Subject};

/// A short vector for each ability that needs code of its own in an adapter, and what it shows.
const ABILITIES: [(&str, &str); 10] = [
    ("stack/away/resume", "a player resumes"),
    ("stack/away/late-close", "a player restarts"),
    ("stack/promises/spoiled", "a spoiled state is noticed"),
    ("replica/away/missed-move", "a player resumes"),
    ("replica/away/one-avatar", "a player restarts"),
    ("replica/frames/race", "a player runs at two frame rates"),
    ("replica/world/resume", "a player resumes in a world"),
    ("replica/world/restart", "a player restarts in a world"),
    ("replica/world/each-change", "the server makes each change"),
    ("replica/world/each-command", "a player gives each command"),
];

#[derive(Args)]
pub struct DoctorArgs {
    #[command(flatten)]
    subject: SubjectArgs,
    /// The server's command, for --driver
    #[arg(
        long,
        value_name = "COMMAND",
        requires = "driver",
        help_heading = "Server"
    )]
    server: Option<String>,
    #[command(flatten)]
    driving: DriverArgs,
}

pub fn doctor(arguments: DoctorArgs) -> CommandResult {
    let game = GameArgs::of_server(arguments.server, arguments.driving);
    match arguments.subject.adapter_flag() {
        _ if !game.has_driver() => try_adapter(&arguments.subject),
        Some(flag) => bad_usage!("{flag} would do nothing, since it is for an adapter"),
        None => try_driver(&game, &arguments.subject),
    }
}

/// Plays the opening match alone.
fn try_driver(game: &GameArgs, subject: &SubjectArgs) -> CommandResult {
    let launch = Launch {
        player: &subject.adapter,
        start_timeout: subject.start_timeout,
    };
    let mut options = Options {
        cases: Some(1),
        ..Options::default()
    };
    let defendant = game.defendant(launch, &[], Paths::default(), &mut options)?;
    options.settings = defendant.settings;
    print(&format!(
        "ok    hello: {}\n",
        flow(&defendant.subject.hello.server)
    ))?;
    let report = runner::run(defendant.drivers, &defendant.subject, &options, None)
        .map_err(&defendant.explain)?;
    if let Some(error) = report.error {
        return Err(error);
    }
    let (result, summary) = match report.failures.first() {
        Some(failure) => (
            format!("FAIL  a calm match: {}\n\nIt breaks {}", failure.violation.actual, failure_text(failure)),
            "The driver speaks the protocol, but the match went wrong.",
        ),
        None => (
            "ok    a calm match: every player's inputs reach every player, and only through the server\n".to_owned(),
            "The driver speaks the protocol.",
        ),
    };
    print(&result)?;
    for record in report.roles.iter().filter_map(|role| role.matches.as_ref()) {
        let mut found = Shortfalls::default();
        record.weigh(false, &mut found);
        print_notes(found.limits)?;
    }
    let run = command_line(
        [program_name(), "run".into()]
            .into_iter()
            .chain(defendant.words),
    );
    print(&format!("\n{summary} For a verdict, run: {run}\n")).map(|()| report.failures.is_empty())
}

fn try_adapter(arguments: &SubjectArgs) -> CommandResult {
    if arguments.adapter.is_empty() {
        return bad_usage!(
            "name the adapter after `--`, as in `tickspec doctor -- python3 adapter.py`, or give --server and --driver"
        );
    }
    let subject = arguments.subject()?;
    let session = Session::open(&subject, arguments.settings())?;
    let hello = session.hello.clone();
    let misspellings = misspellings(DRIVERS, &session);
    let logs = session.close();
    let drivers = Vec::from_iter(
        DRIVERS
            .iter()
            .filter(|driver| hello.plays(driver.role.name())),
    );
    runner::refuse_idle_server(&subject, &hello, &drivers)?;
    print(&format!("ok    hello: {}\n", clip(&flow(&*hello), 600)))?;
    let notes = misspellings.into_iter().chain(
        logs.first()
            .map(|line| format!("it logs, which is harmless: {line}")),
    );
    print_notes(notes)?;

    let mut healthy = true;
    for role in drivers.iter().map(|driver| driver.role) {
        // One short generated case suits any features and fixed settings.
        let engine = if role.is_match() {
            Engine::Play
        } else {
            Engine::Models
        };
        let options = Options {
            roles: vec![role.name().to_owned()],
            engines: vec![engine],
            case_patterns: vec![Pattern::new(&format!("{}20", role.id_prefix(engine)))],
            cases: Some(21),
            settings: arguments.settings(),
            shrink_time: Duration::from_secs(2),
            ..Options::default()
        };
        healthy &= try_case(&subject, role, &options, |steps| {
            format!("reset and {steps} steps")
        })?;
        let vectors = vector::golden(role)?;
        for (case, deed) in ABILITIES {
            if vectors
                .iter()
                .any(|vector| vector.id() == case && vector.skip_reason(&hello).is_none())
            {
                let options = Options {
                    engines: vec![Engine::Vectors],
                    case_patterns: vec![Pattern::new(case)],
                    cases: None,
                    ..options.clone()
                };
                healthy &= try_case(&subject, role, &options, |_| deed.to_owned())?;
            }
        }
    }
    if hello.plays("stack") {
        healthy &= follows_now::<StackJudge>(&mut Session::open(&subject, arguments.settings())?)?;
    }
    if hello.plays("replica") {
        healthy &=
            follows_now::<ReplicaJudge>(&mut Session::open(&subject, arguments.settings())?)?;
    }
    print_notes(
        drivers
            .iter()
            .filter_map(|driver| driver.role.untested(&hello)),
    )?;
    if drivers.is_empty() {
        return bad_usage!(
            "the adapter has none of the roles: {}",
            role_names(DRIVERS).join(", ")
        );
    }
    let check = command_line(
        [program_name(), "check".into()]
            .into_iter()
            .chain(arguments.words()),
    );
    let summary = if healthy {
        "The adapter speaks the protocol."
    } else {
        "The adapter speaks the protocol, but a step went wrong."
    };
    print(&format!("\n{summary} For a verdict, run: {check}\n")).map(|()| healthy)
}

/// Returns whether it passed. `deed` says what a pass of so many steps has shown.
fn try_case(
    subject: &Subject,
    role: &dyn AnyRole,
    options: &Options,
    deed: impl Fn(u64) -> String,
) -> CommandResult {
    // Only a match has a server.
    let mut subject = subject.clone();
    subject.server_command.take_if(|_| !role.is_match());
    subject
        .hello
        .wire
        .take_if(|_| !role.is_match() && !role.is_lockstep());
    let report = runner::run(DRIVERS, &subject, options, None)?;
    if let Some(error) = report.error {
        return Err(error);
    }
    print(&match report.failures.first() {
        Some(failure) => format!(
            "FAIL  {}: {}\n\nIt breaks {}",
            role.name(),
            failure.violation.actual,
            failure_text(failure)
        ),
        None => format!("ok    {}: {}\n", role.name(), deed(report.totals().steps)),
    })?;
    print_notes(report.obstacles())?;
    Ok(report.failures.is_empty())
}

fn print(text: &str) -> Result<(), Error> {
    // An interrupt kills the adapter, and what seems to follow from that is no finding.
    refuse_if_interrupted()?;
    super::print(&without_ci_commands(text))
}

fn print_notes(notes: impl IntoIterator<Item = String>) -> Result<(), Error> {
    let mut notes = notes.into_iter();
    notes.try_for_each(|note| print(&format!("note  {note}\n")))
}

fn follows_now<J: Comparable>(session: &mut Session<'_>) -> CommandResult {
    let clock = real_clock::find::<J>(session, &std::thread::sleep)?;
    let role = J::Wire::NAME;
    print(&match &clock {
        Timekeeping::Virtual => format!(
            "ok    {role}: its nodes take their time from `now`, and not from the real clock\n"
        ),
        Timekeeping::Unsteady => format!(
            "note  {role}: its nodes act differently in identical matches, so a failure \
             may not replay; take all time from `now`, and all randomness from `seed`\n"
        ),
        Timekeeping::Real(difference) => format!(
            "FAIL  {role}: its nodes follow the real clock: when real time passes between the same \
             steps, {difference}. A check runs far faster than real time, so take all time from \
             `now`; docs/stack.md shows how, for a library that reads the clock itself\n"
        ),
    })?;
    Ok(!matches!(clock, Timekeeping::Real(_)))
}
