//! Compares this build with another `tickspec`, such as the last release, which `TICKSPEC_BASELINE` names.

use crate::{PYTHON_ADAPTER, TICKSPEC, medians, run};

/// The processor time of all the programs that have ended, in the system's ticks. Only Linux says.
fn processor_time() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let fields = stat
        .rsplit(')')
        .next()
        .unwrap_or_default()
        .split_whitespace();
    // They are `cutime` and `cstime`, which follow thirteen others after the name.
    fields
        .skip(13)
        .take(2)
        .map(|ticks| ticks.parse::<f64>().unwrap())
        .sum()
}

/// A check's steps a second, and its processor time.
pub fn cost(program: &str, words: &str, adapter: &[&str], exit_code: i32) -> [f64; 2] {
    let before = processor_time();
    let (report, seconds) = run(program, words, adapter, exit_code);
    [
        report["steps"].as_f64().unwrap() / seconds,
        processor_time() - before,
    ]
}

pub fn compare() {
    let Ok(baseline) = std::env::var("TICKSPEC_BASELINE") else {
        return row!(
            "Against a baseline",
            "left out, since TICKSPEC_BASELINE is not set"
        );
    };
    for role in ["stack", "replica"] {
        let words = format!("check --role {role}");
        let adapters: [(&str, &[&str]); 3] = [
            ("In process", &[]),
            ("Rust", &[TICKSPEC, "adapter"]),
            ("Python", &PYTHON_ADAPTER),
        ];
        for (name, adapter) in adapters {
            let [rate, time] = medians(3, || {
                let [old, new] =
                    [&baseline, TICKSPEC].map(|program| cost(program, &words, adapter, 0));
                [new[0] / old[0], new[1] / old[1]]
            });
            row!(
                format!("{name}: {role} matches against the baseline"),
                "{rate:.2} times the steps a second, {time:.2} times the processor time"
            );
        }
    }
}
