//! A run: choosing cases, playing them on several workers, and turning failures into reproductions.

mod ledger;
mod options;
mod queue;
mod reproduce;
mod shrink;

use std::ffi::OsString;
use std::sync::atomic::AtomicU32;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::error::Error;
use crate::file::{Document, vector};
use crate::hello::{FEATURES, Hello};
use crate::report::Report;
use crate::roles::{self, AnyRole, ROLES};
use crate::session::Session;
use crate::subject::Subject;
use crate::text::{clip, suggestion, unknown};
pub use options::{Check, Engine, Options};
pub use queue::{check_role, embedded_vectors};

/// The state of a run, which each role adds to in turn.
pub struct Run<'a> {
    options: &'a Options,
    /// The user's files, in a replay. Otherwise the run is a check.
    files: Option<&'a [Document]>,
    /// One for each worker.
    sessions: Vec<Session<'a>>,
    /// How long each role's models, and its fuzzing, go on under `--time`.
    time_slice: Option<Duration>,
    /// What restarting dead adapters has cost so far.
    restarts: AtomicU32,
    progress: ProgressBar,
    report: Report,
}

pub fn run(
    subject: &Subject,
    options: &Options,
    files: Option<&[Document]>,
) -> Result<Report, Error> {
    let started = Instant::now();
    let mut named = options
        .roles
        .iter()
        .map(|name| roles::find(name).map_err(Error::Usage))
        .collect::<Result<Vec<_>, _>>()?;
    for document in files.unwrap_or_default() {
        // Bad files are refused before anything starts.
        let role = vector::role_of(document)?;
        role.export(document)?;
        named.push(role);
    }
    if let Some(feature) =
        options.require.iter().find(|feature| !FEATURES.contains(&feature.as_str()))
    {
        return Err(Error::Usage(unknown("feature", feature, &FEATURES)));
    }

    let session = Session::open(subject, options.settings)?;
    let hello = session.hello.clone();
    let selected = select_roles(&hello, &named, options)?;
    let default_jobs = if session.in_process() {
        std::thread::available_parallelism().map_or(1, usize::from)
    } else {
        1
    };
    let mut sessions: Vec<_> =
        (1..options.jobs.unwrap_or(default_jobs)).map(|_| session.fresh()).collect();
    sessions.insert(0, session);
    let streams = selected
        .iter()
        .flat_map(|role| role.engines())
        .filter(|&engine| engine != Engine::Vectors && options.runs(engine))
        .count();
    let mut run = Run {
        options,
        files,
        sessions,
        time_slice: options.time.map(|time| time / streams.max(1) as u32),
        restarts: AtomicU32::new(0),
        progress: progress_bar(options, streams as u64),
        report: Report::new(&hello, options.seed),
    };
    run.report.notes = misspellings(&hello);
    run.report.notes.extend(idle_requests(subject, &hello, &selected, options, files.is_some()));
    let checked =
        selected.iter().try_for_each(|role| match options.fail_fast && !run.report.passed() {
            true => Ok(()),
            false => role.check(&mut run),
        });
    run.progress.finish_and_clear();
    checked?;

    let mut report = run.report;
    report.finish(&hello, options, files.is_none());
    report.seconds = started.elapsed().as_secs_f64();
    match report.nothing_ran() {
        Some(why) => Err(Error::Usage(why)),
        None => Ok(report),
    }
}

fn select_roles(
    hello: &Hello,
    named: &[&dyn AnyRole],
    options: &Options,
) -> Result<Vec<&'static dyn AnyRole>, Error> {
    let declared = clip(&hello.roles.join(", "), 200);
    if let Some(role) = named.iter().find(|role| !hello.plays(role.name())) {
        return Err(Error::Usage(format!(
            "the adapter lacks the role `{}`; it has: {declared}",
            role.name()
        )));
    }
    if let Some(feature) = options.require.iter().find(|feature| !hello.has(feature)) {
        return Err(Error::Usage(format!(
            "the feature `{feature}` is required, but the adapter does not declare it"
        )));
    }
    let is_selected = |role: &&dyn AnyRole| {
        hello.plays(role.name())
            && (named.is_empty() || named.iter().any(|named| named.name() == role.name()))
            && (options.rules.is_empty()
                || options.rules.iter().any(|&rule| role.owns(rule) || rule.chapter() == "stdio"))
    };
    let selected: Vec<_> = ROLES.iter().copied().filter(is_selected).collect();
    if selected.is_empty() {
        let hint =
            misspellings(hello).into_iter().map(|note| format!("\n{note}")).collect::<String>();
        return Err(Error::Usage(format!(
            "nothing is selected: the adapter's roles are: {declared}{hint}"
        )));
    }
    Ok(selected)
}

/// Names in `hello` that mean nothing to the runner. A typo there would silently switch checks off.
pub fn misspellings(hello: &Hello) -> Vec<String> {
    let settings: Vec<String> = ROLES.iter().flat_map(|role| role.settings()).collect();
    let lists: [(&str, Vec<&String>, Vec<&str>); 3] = [
        ("role", hello.roles.iter().collect(), roles::names()),
        ("feature", hello.features.iter().collect(), FEATURES.to_vec()),
        (
            "fixed setting",
            hello.fixed.keys().collect(),
            settings.iter().map(String::as_str).collect(),
        ),
    ];
    let mut notes = hello.fields.unknown("`hello`", schemars::schema_for!(Hello).as_value());
    for (kind, declared, known) in lists {
        for name in declared.into_iter().filter(|name| !known.contains(&name.as_str())).take(10) {
            let hint = suggestion(name, known.iter().copied());
            notes.push(format!(
                "the adapter declares the unknown {kind} `{}`, which is ignored{hint}",
                clip(name, 60)
            ));
        }
    }
    notes
}

/// Ways in which a run does less than its user probably thinks.
fn idle_requests(
    subject: &Subject,
    hello: &Hello,
    selected: &[&dyn AnyRole],
    options: &Options,
    is_replay: bool,
) -> Vec<String> {
    let is_ours = |word: &&OsString| {
        ["--role", "--engine", "--format", "--cases", "--strict", "--known-failures"]
            .iter()
            .any(|flag| *word == flag)
    };
    let stray_flag = subject.command.iter().flatten().find(is_ours);
    let notes = [
        (is_replay && subject.command.is_none() && !options.replay_words.is_empty()).then(|| {
            "this ran the built-in reference; add `-- ADAPTER` to run your code".to_owned()
        }),
        stray_flag
            .map(|flag| format!("`{}` follows `--`, so it went to the adapter", flag.display())),
        (options.weather.is_some() && selected.iter().all(|role| role.name() != "stack"))
            .then(|| "the network flags affect only the `stack` role".to_owned()),
        (options.engines.contains(&Engine::Fuzz) && !hello.takes_bytes()).then(|| {
            "the adapter takes messages, so it got odd values but no damaged datagram".to_owned()
        }),
    ];
    notes.into_iter().flatten().collect()
}

/// Drawn only on a terminal.
fn progress_bar(options: &Options, streams: u64) -> ProgressBar {
    if !options.progress {
        return ProgressBar::hidden();
    }
    let (length, template) = match options.time {
        Some(time) if streams > 0 => (time.as_secs(), "{bar:30} {pos}/{len} s  {msg}"),
        _ => (0, "{spinner} {elapsed}  {msg}"),
    };
    let bar = ProgressBar::new(length)
        .with_style(ProgressStyle::with_template(template).expect("the template is valid"));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}
