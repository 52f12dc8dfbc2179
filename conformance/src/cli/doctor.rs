//! `doctor`.

use std::time::Duration;

use clap::Args;
use serde_json::json;

use super::driver::DriverArgs;
use super::game::{GameArgs, Launch};
use super::paths::Paths;
use super::subject::SubjectArgs;
use super::{CommandResult, program_name};
use crate::base::{
    Error, bad_usage, clip, command_line, count, flow, refuse_if_interrupted, without_ci_commands,
};
use crate::contract::{AnyRole, Engine, Hello, Protocol, Shortfalls};
use crate::drive::role_names;
use crate::file::{Document, vector};
use crate::registry::DRIVERS;
use crate::report::text::failure_text;
use crate::roles::matches::MatchRole;
use crate::roles::replica::{ReplicaJudge, ReplicaRole};
use crate::roles::stack::{StackJudge, StackRole};
use crate::runner::real_clock::{self, Comparable, Timekeeping};
use crate::runner::{self, Options, Pattern, misspellings};
use crate::subject::{Session, Subject};

/// A short vector for each feature that needs code of its own in an adapter, and what it shows.
const FEATURES: [(&str, &str); 10] = [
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

const CALM_ADVICE: &str = "that match had no network faults, so suspect the adapter first. If the netcode runs on \
    threads or timers of its own, run those within each step: docs/starters.md#netcode-with-threads";

#[derive(Args)]
pub struct DoctorArgs {
    #[command(flatten)]
    subject: SubjectArgs,
    /// The command that starts your server, for --driver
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
            "ok    a calm match: the players' inputs reach every player, and only through the server\n".to_owned(),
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
        if role.is_match() && !try_calm_match(&subject, role, &hello, arguments)? {
            // Every other match would fail for the same reason.
            healthy = false;
            continue;
        }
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
        healthy &= try_case(&subject, role, &options, None, |steps| {
            format!("reset and {steps} steps")
        })?;
        let vectors = vector::golden(role)?;
        for (case, deed) in FEATURES {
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
                healthy &= try_case(&subject, role, &options, None, |_| deed.to_owned())?;
            }
        }
    }
    if hello.plays("stack") {
        let mut session = Session::open(&subject, arguments.settings())?;
        healthy &= follows_now::<StackJudge>(&mut session, healthy)?;
    }
    if hello.plays("replica") {
        let mut session = Session::open(&subject, arguments.settings())?;
        healthy &= follows_now::<ReplicaJudge>(&mut session, healthy)?;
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
        "The adapter speaks the protocol. For a verdict"
    } else {
        "The adapter speaks the protocol, but something failed above. Once that is explained"
    };
    print(&format!("\n{summary}, run: {check}\n")).map(|()| healthy)
}

/// Runs a match of the most players on a perfect network, and returns whether it passed.
fn try_calm_match(
    subject: &Subject,
    role: &dyn AnyRole,
    hello: &Hello,
    arguments: &SubjectArgs,
) -> CommandResult {
    let players = match role.name() {
        StackRole::NAME => StackRole::largest_match(hello).players,
        _ => ReplicaRole::largest_match(hello).players,
    };
    let file = json!({"version": 1, "role": role.name(), "cases": [{
        "name": "calm",
        "purpose": "The most players, on a perfect network.",
        "config": {"players": players},
        "steps": [{"play": {"ticks": 10}}],
    }]});
    let file = Document::parse("doctor", file.to_string().as_bytes())?;
    let options = Options {
        settings: arguments.settings(),
        shrink_time: Duration::from_secs(2),
        ..Options::default()
    };
    let has_passed = try_case(subject, role, &options, Some(&[file]), |_| {
        format!("a calm match of {}", count(players as u64, "player"))
    })?;
    print_notes((!has_passed).then(|| CALM_ADVICE.to_owned()))?;
    Ok(has_passed)
}

/// Returns whether it passed. `deed` says what a pass of so many steps has shown.
fn try_case(
    subject: &Subject,
    role: &dyn AnyRole,
    options: &Options,
    files: Option<&[Document]>,
    deed: impl Fn(u64) -> String,
) -> CommandResult {
    // Only a match has a server.
    let mut subject = subject.clone();
    subject.server_command.take_if(|_| !role.is_match());
    subject
        .hello
        .wire
        .take_if(|_| !role.is_match() && !role.is_lockstep());
    let mut report = runner::run(DRIVERS, &subject, options, files)?;
    if let Some(error) = report.error {
        return Err(error);
    }
    // The files are our own, and are on no disk.
    for failure in &mut report.failures {
        failure.repro = None;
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

/// Nodes that do nothing act alike at any speed, so a good result is shown only if the matches `have_worked`.
fn follows_now<J: Comparable>(session: &mut Session<'_>, have_worked: bool) -> CommandResult {
    let clock = real_clock::find::<J>(session, &std::thread::sleep)?;
    let role = J::Wire::NAME;
    print(&match &clock {
        Timekeeping::Virtual if !have_worked => String::new(),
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
             `now`; docs/starters.md shows how, for netcode that reads the clock itself\n"
        ),
    })?;
    Ok(!matches!(clock, Timekeeping::Real(_)))
}
