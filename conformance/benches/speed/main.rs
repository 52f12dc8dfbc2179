//! The figures of `docs/speed.md`. Run `cargo bench`, or `cargo bench -- WORD` for one part. It needs
//! Python 3 on PATH.

macro_rules! row {
    ($name:expr, $($figure:tt)*) => { println!("{:<58} {}", $name, format_args!($($figure)*)) };
}

mod bare;
mod baseline;
mod declarations;
mod proxy;
mod recording;
mod worlds;

use std::io::{Seek, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;
use tickspec::{Check, Subject};

/// What is measured in this process allocates as the `tickspec` command does.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const TICKSPEC: &str = env!("CARGO_BIN_EXE_tickspec");
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const PYTHON_ADAPTER: [&str; 2] = [
    PYTHON,
    concat!(env!("CARGO_MANIFEST_DIR"), "/adapters/python/adapter.py"),
];
const RUST_ADAPTER: [&str; 2] = [TICKSPEC, "adapter"];

const PARTS: [(&str, fn()); 14] = [
    ("rust", rust_pipe),
    ("python", python_pipe),
    ("matches", matches),
    ("default", default_checks),
    ("jobs", jobs),
    ("stack", stack),
    ("scale", scale),
    ("world", worlds::compare),
    ("proxy", proxy),
    ("server", server),
    ("faults", first_failures),
    ("failing", failing_checks),
    ("declared", declarations::compare),
    ("baseline", baseline::compare),
];

fn main() {
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--bare"] => bare::answer(),
        ["--record", folder, adapter @ ..] => recording::pass_on(folder.as_ref(), adapter),
        ["--memory", cases] => print_peak_memory(cases.parse().ok()),
        ["--world", entities, when] => worlds::measure(entities.parse().unwrap(), when),
        wanted => PARTS
            .iter()
            .filter(|(name, _)| wanted.is_empty() || wanted.contains(name))
            .for_each(|(_, part)| part()),
    }
}

fn this_program() -> Command {
    Command::new(std::env::current_exe().unwrap())
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// The median of each figure, over rounds that measure them all in turn, so that they share any noise.
fn medians<const N: usize>(rounds: usize, mut round: impl FnMut() -> [f64; N]) -> [f64; N] {
    let rounds: Vec<_> = (0..rounds).map(|_| round()).collect();
    std::array::from_fn(|index| median(rounds.iter().map(|round| round[index]).collect()))
}

/// Runs tickspec, and returns its JSON report and the seconds from start to exit.
fn tickspec(words: &str, adapter: &[&str], exit_code: i32) -> (Value, f64) {
    run(TICKSPEC, words, adapter, exit_code)
}

fn run(program: &str, words: &str, adapter: &[&str], exit_code: i32) -> (Value, f64) {
    let scratch = tempfile::tempdir().unwrap();
    let mut command = Command::new(program);
    command
        .current_dir(&scratch)
        .args(words.split_whitespace())
        .args(["--format", "json"]);
    command.args(adapter.first().map(|_| "--")).args(adapter);
    let began = Instant::now();
    let output = command.output().unwrap();
    let seconds = began.elapsed().as_secs_f64();
    assert_eq!(
        output.status.code(),
        Some(exit_code),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    (serde_json::from_slice(&output.stdout).unwrap(), seconds)
}

fn seconds(words: &str, adapter: &[&str]) -> f64 {
    tickspec(words, adapter, 0).1
}

/// Judged steps a second, for the room's models.
fn judged_rate(adapter: &[&str], cases: u64) -> f64 {
    let (report, seconds) = tickspec(
        &format!("check --role room --engine models --jobs 1 --cases {cases}"),
        adapter,
        0,
    );
    report["steps"].as_f64().unwrap() / seconds
}

/// Steps a second when an adapter reads requests from a file, and nobody reads its replies.
fn file_rate(adapter: &[&str], requests: &[u8]) -> f64 {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(requests)
        .and_then(|()| file.rewind())
        .unwrap();
    let is_step =
        |line: &&str| !line.contains(r#""op":"reset""#) && !line.contains(r#""op":"hello""#);
    let steps = str::from_utf8(requests)
        .unwrap()
        .lines()
        .filter(is_step)
        .count();
    let began = Instant::now();
    assert!(
        Command::new(adapter[0])
            .args(&adapter[1..])
            .stdin(file)
            .stdout(Stdio::null())
            .status()
            .unwrap()
            .success()
    );
    steps as f64 / began.elapsed().as_secs_f64()
}

fn pipe(language: &str, bare: impl Fn() -> Command, steps: u64, adapter: &[&str], cases: u64) {
    let [single, ahead, file, judged] = medians(3, || {
        [
            bare::rate(&mut bare(), 10_000, false),
            bare::rate(&mut bare(), steps, true),
            file_rate(adapter, &tickspec::internals::room_requests(cases)),
            judged_rate(adapter, cases),
        ]
    });
    row!(
        format!("{language}: bare loop, one at a time"),
        "{single:.0} steps/s"
    );
    row!(
        format!("{language}: bare loop, written ahead"),
        "{ahead:.0} steps/s"
    );
    row!(
        format!("{language}: the adapter alone, room steps from a file"),
        "{file:.0} steps/s"
    );
    row!(
        format!("{language}: room models generated, sent and judged"),
        "{judged:.0} steps/s, {:.0}% of the bare loop, {:.0}% of the file",
        100.0 * judged / ahead,
        100.0 * judged / file
    );
}

fn rust_pipe() {
    let bare = || {
        let mut command = this_program();
        command.arg("--bare");
        command
    };
    pipe("Rust", bare, 2_000_000, &RUST_ADAPTER, 5000);
}

fn python_pipe() {
    let bare = || {
        let mut command = Command::new(PYTHON);
        command.args(["-c", bare::PYTHON_LOOP]);
        command
    };
    pipe("Python", bare, 100_000, &PYTHON_ADAPTER, 250);
}

/// A default check of each role that plays whole matches, from the runner's start to its exit.
fn matches() {
    let this = std::env::current_exe().unwrap();
    for role in ["stack", "replica"] {
        let (words, folder) = (format!("check --role {role}"), tempfile::tempdir().unwrap());
        let recorder = [
            this.to_str().unwrap(),
            "--record",
            folder.path().to_str().unwrap(),
        ];
        seconds(&words, &[&recorder[..], &PYTHON_ADAPTER].concat());
        let requests = recording::gather(folder.path());
        let rate = |(report, seconds): (Value, f64)| report["steps"].as_f64().unwrap() / seconds;
        let [bare, rust, file, python_seconds, python] = medians(3, || {
            let python = tickspec(&words, &PYTHON_ADAPTER, 0);
            [
                bare::rate(this_program().arg("--bare"), 50_000, false),
                rate(tickspec(&words, &RUST_ADAPTER, 0)),
                file_rate(&PYTHON_ADAPTER, &requests),
                python.1,
                rate(python),
            ]
        });
        row!(
            format!("Default check, Python {role}"),
            "{python_seconds:.1} s"
        );
        row!(
            format!("Rust: {role} matches"),
            "{rust:.0} steps/s, {:.2} times the bare loop's {bare:.0}",
            rust / bare
        );
        row!(
            format!("Python: {role} matches"),
            "{python:.0} steps/s, {:.0}% of the file's {file:.0}",
            100.0 * python / file
        );
    }
}

fn default_checks() {
    let folder = tempfile::tempdir().unwrap();
    let written = Command::new(TICKSPEC)
        .args(["new", "python", "--role", "rollback"])
        .arg(folder.path())
        .output();
    assert!(written.unwrap().status.success());
    let starter = folder.path().join("adapter.py");
    let other_roles = "check --role codec,room,frame_buffer,lockstep_client,authority,predictor";
    let [reference, rollback, others] = medians(3, || {
        [
            seconds("check", &[]),
            seconds("check", &[PYTHON, starter.to_str().unwrap()]),
            seconds(other_roles, &PYTHON_ADAPTER),
        ]
    });
    row!("Default check, reference", "{reference:.2} s");
    row!("Default check, Python rollback", "{rollback:.1} s");
    row!("Default check, Python's other six roles", "{others:.1} s");
}

fn jobs() {
    let [one, two] = medians(3, || {
        [1, 2].map(|jobs| seconds(&format!("check --jobs {jobs}"), &[]))
    });
    row!(
        "Two jobs against one, in process",
        "{:.2} times as fast",
        one / two
    );
}

fn stack() {
    let [hour] = medians(5, || {
        [seconds(
            "simulate --players 4 --profile mobile --duration 3600",
            &[],
        )]
    });
    row!(
        "Stack in process, 4 players at 30 Hz, mobile network",
        "{:.0} times real time",
        3600.0 / hour
    );
}

fn scale() {
    // The first cases have most of the long matches, so only those beyond are compared.
    let [base, few, many] = medians(3, || {
        [200, 400, 2200].map(|cases| seconds(&format!("check --cases {cases}"), &[]))
    });
    row!(
        "Ten times the cases",
        "{:.1} times the time",
        (many - base) / (few - base)
    );
    let [short, long] = medians(5, || {
        [3000, 30_000].map(|length| {
            seconds(
                &format!("simulate --players 4 --profile mobile --duration {length}"),
                &[],
            )
        })
    });
    row!(
        "Ten times the length of a match",
        "{:.1} times the time",
        long / short
    );
    for cases in ["default", "2000"] {
        let output = this_program().args(["--memory", cases]).output().unwrap();
        row!(
            format!("Peak memory, {cases} cases"),
            "{}",
            String::from_utf8_lossy(&output.stdout).trim()
        );
    }
}

fn proxy() {
    let report = |name: &str, delays: fn(Option<&str>) -> Vec<f64>| {
        let direct = median(delays(None));
        let through = delays(Some(TICKSPEC));
        let lost = proxy::MESSAGES as usize - through.len();
        let through = median(through);
        row!(
            name,
            "{lost} lost, a median of {through:.3} ms against {direct:.3} ms without it"
        );
    };
    report("The proxy at 10,000 datagrams a second", proxy::udp_delays);
    report(
        "The proxy at 10,000 TCP messages a second",
        proxy::tcp_delays,
    );
}

fn server() {
    let python = if cfg!(windows) { "python" } else { "python3" };
    let time = |command: &str| {
        let began = Instant::now();
        let status = Command::new(TICKSPEC)
            .args([
                command,
                "--server",
                &format!("{python} server.py {{port}}"),
                "--driver",
                &format!("{python} driver.py"),
            ])
            .current_dir(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/adapters/drivers/python"
            ))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status();
        assert!(status.unwrap().success());
        began.elapsed().as_secs_f64()
    };
    let calm = time("doctor");
    let whole = time("run");
    row!(
        "A default run of the Python driver",
        "{whole:.0} s, which is {:.0} times its calm match",
        whole / calm
    );
}

fn print_peak_memory(cases: Option<u64>) {
    cases
        .into_iter()
        .fold(Check::new(Subject::reference()), Check::cases)
        .assert_passes();
    let peak = peak_memory().map(|kilobytes| format!("{kilobytes} kB"));
    println!("{}", peak.as_deref().unwrap_or("measured only on Linux"));
}

/// In kilobytes.
fn peak_memory() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    peak.split_whitespace().next()?.parse().ok()
}

/// From start to exit, over stdio.
fn first_failures() {
    let catalogue = String::from_utf8(
        Command::new(TICKSPEC)
            .arg("faults")
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap();
    let find = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        let flags = format!("check --fail-fast --role {}", words[1]);
        let (report, seconds) = tickspec(&flags, &[TICKSPEC, "adapter", "--fault", words[0]], 1);
        (seconds, report["failures"][0]["steps"].as_f64().unwrap())
    };
    let is_match =
        |line: &&str| matches!(line.split_whitespace().nth(1), Some("stack" | "replica"));
    let (matches, others): (Vec<&str>, Vec<&str>) = catalogue.lines().partition(is_match);
    for (kind, faults) in [("a match role", matches), ("another role", others)] {
        let (times, steps): (Vec<f64>, Vec<f64>) = faults.iter().copied().map(find).unzip();
        let (slowest, line) = times
            .iter()
            .zip(faults)
            .max_by(|a, b| a.0.total_cmp(b.0))
            .unwrap();
        let name = line.split_whitespace().next().unwrap();
        row!(
            format!("A known fault of {kind}, found and shrunk"),
            "median {:.2} s, slowest {slowest:.1} s ({name}); median {} steps, most {}",
            median(times.clone()),
            median(steps.clone()),
            steps.iter().copied().fold(0.0, f64::max)
        );
    }
}

/// Whole checks, with their shrinking, of a stall, a storm, a crash, a jump and a lasting lag.
fn failing_checks() {
    for (role, correct, faults) in [
        (
            "stack",
            "stack-rollback",
            [
                "stack-stuck-slots",
                "stack-echo-storm",
                "stack-departure-panic",
            ],
        ),
        (
            "replica",
            "replica-inertia",
            [
                "replica-lost-delta",
                "replica-ack-too-low",
                "replica-no-catch-up",
            ],
        ),
    ] {
        let words = format!("check --role {role}");
        let time = |flag, name, exit_code| {
            baseline::cost(
                TICKSPEC,
                &words,
                &[TICKSPEC, "adapter", flag, name],
                exit_code,
            )[1]
        };
        let passing = time("--variant", correct, 0);
        for fault in faults {
            let ratio = time("--fault", fault, 1) / passing;
            row!(
                format!("A failing check: {fault}"),
                "{ratio:.2} times the processor time of a passing one"
            );
        }
    }
}
