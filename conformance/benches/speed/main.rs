//! The figures of `docs/speed.md`. Run `cargo bench`, or `cargo bench -- WORD` for one part. It needs
//! Python 3 on PATH.

mod bare;
mod proxy;

use std::io::{Seek, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;
use tickspec::{Check, Subject};

const TICKSPEC: &str = env!("CARGO_BIN_EXE_tickspec");
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const PYTHON_ADAPTER: [&str; 2] = [
    PYTHON,
    concat!(env!("CARGO_MANIFEST_DIR"), "/adapters/python/adapter.py"),
];
const RUST_ADAPTER: [&str; 2] = [TICKSPEC, "adapter"];

macro_rules! row {
    ($name:expr, $($figure:tt)*) => { println!("{:<58} {}", $name, format_args!($($figure)*)) };
}

const PARTS: [(&str, fn()); 8] = [
    ("rust", rust_pipe),
    ("python", python_pipe),
    ("default", default_checks),
    ("jobs", jobs),
    ("stack", stack),
    ("scale", scale),
    ("proxy", proxy),
    ("faults", first_failures),
];

fn main() {
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--bare"] => bare::answer(),
        ["--memory", cases] => print_peak_memory(cases.parse().ok()),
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
    let scratch = tempfile::tempdir().unwrap();
    let mut command = Command::new(TICKSPEC);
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

/// Steps a second when an adapter reads those same steps from a file, and nobody reads its replies.
fn file_rate(adapter: &[&str], cases: u64) -> f64 {
    let (requests, mut file) = (
        tickspec::internals::room_requests(cases),
        tempfile::tempfile().unwrap(),
    );
    file.write_all(&requests)
        .and_then(|()| file.rewind())
        .unwrap();
    let steps = requests.iter().filter(|&&byte| byte == b'\n').count() as u64 - cases;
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
            file_rate(adapter, cases),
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

fn default_checks() {
    let [reference, python, stack] = medians(3, || {
        [
            seconds("check", &[]),
            seconds("check", &PYTHON_ADAPTER),
            seconds("check --role stack", &PYTHON_ADAPTER),
        ]
    });
    row!("Default check, reference", "{reference:.2} s");
    row!(
        "Default check, Python",
        "{python:.1} s, and its stack alone {stack:.1} s"
    );
}

fn jobs() {
    let [one, two] = medians(5, || {
        [1, 2].map(|jobs| seconds(&format!("check --cases 1000 --jobs {jobs}"), &[]))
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
    // Past the first 200 cases there are no more long matches, so only those beyond are compared.
    let [base, few, many] = medians(3, || {
        [200, 700, 5200].map(|cases| seconds(&format!("check --cases {cases}"), &[]))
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
    for cases in ["default", "500", "5000"] {
        let output = this_program().args(["--memory", cases]).output().unwrap();
        row!(
            format!("Peak memory, {cases} cases"),
            "{}",
            String::from_utf8_lossy(&output.stdout).trim()
        );
    }
}

fn proxy() {
    let (direct, through) = (proxy::delays(None), proxy::delays(Some(TICKSPEC)));
    let lost = proxy::DATAGRAMS as usize - through.len();
    let (direct, through) = (median(direct), median(through));
    row!(
        "The proxy at 10,000 datagrams a second",
        "{lost} lost, a median of {through:.3} ms against {direct:.3} ms without it"
    );
}

fn print_peak_memory(cases: Option<u64>) {
    cases
        .into_iter()
        .fold(Check::new(Subject::reference()), Check::cases)
        .assert_passes();
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    println!("{}", peak.unwrap_or("measured only on Linux"));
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
    let time = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        tickspec(
            &format!("check --fail-fast --role {}", words[1]),
            &[TICKSPEC, "adapter", "--fault", words[0]],
            1,
        )
        .1
    };
    let times: Vec<f64> = catalogue.lines().map(time).collect();
    let slowest = times.iter().copied().fold(0.0, f64::max);
    row!(
        "The first failure of a known fault, shrunk",
        "median {:.2} s, slowest {slowest:.1} s",
        median(times)
    );
}
