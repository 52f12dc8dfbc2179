//! A reproduction's steps as text, each with what the implementation sent.

use std::fmt::{self, Write};

use super::Failure;
use crate::base::{clip, count};
use crate::contract::{ArrowKind, Trace};

/// Where a file holds the rest: how many of the last entries are shown, and how much of each.
const SHOWN_ENTRIES: usize = 16;
const SHOWN_CHARACTERS: usize = 400;
const SHOWN_PACKETS: usize = 4;
/// Of a repeated step's different replies, this many are shown from each end.
const SHOWN_REPLIES: usize = 4;

pub fn write_steps(out: &mut String, failure: &Failure) -> fmt::Result {
    let (entries, characters) = match failure.repro {
        Some(_) => (SHOWN_ENTRIES, SHOWN_CHARACTERS),
        None => (usize::MAX, usize::MAX),
    };
    let shown = &failure.entries[failure.entries.len().saturating_sub(entries)..];
    let mut number = failure.steps
        - shown
            .iter()
            .map(|&(_, repeat)| u64::from(repeat))
            .sum::<u64>();
    if number > 0 {
        writeln!(out, "  ... {} before these", count(number, "step"))?;
    }
    for (step, repeat) in shown {
        let numbers: Vec<u64> = (number + 1..=number + u64::from(*repeat)).collect();
        write_repeats(out, &clip(step, characters), &numbers, &failure.trace)?;
        number += u64::from(*repeat);
    }
    Ok(())
}

/// What was sent in a step, if the trace reaches back to it. A match's trace is of ticks.
fn sent(trace: &Trace, number: u64) -> Option<Vec<(&str, &str)>> {
    if trace.is_of_a_match {
        return None;
    }
    let first = trace.moments.front()?.number;
    let moment = trace
        .moments
        .get(usize::try_from(number as i64 - first).ok()?)?;
    // The first arrow is the step itself.
    let arrows = moment
        .arrows
        .iter()
        .skip(1)
        .filter(|arrow| arrow.kind != ArrowKind::Lost);
    Some(
        arrows
            .map(|arrow| (arrow.to.as_str(), arrow.label.as_str()))
            .collect(),
    )
}

/// Repetitions are folded into one line only while their replies are alike.
fn write_repeats(out: &mut String, step: &str, numbers: &[u64], trace: &Trace) -> fmt::Result {
    let runs: Vec<&[u64]> = numbers
        .chunk_by(|&a, &b| sent(trace, a) == sent(trace, b))
        .collect();
    for (index, run) in runs.iter().enumerate() {
        if runs.len() > 2 * SHOWN_REPLIES + 1
            && (SHOWN_REPLIES..runs.len() - SHOWN_REPLIES).contains(&index)
        {
            if index == SHOWN_REPLIES {
                let last = runs[runs.len() - SHOWN_REPLIES][0] - 1;
                writeln!(
                    out,
                    "  ... steps {} to {last} are the same, with other replies",
                    run[0]
                )?;
            }
            continue;
        }
        let packets = sent(trace, run[0]);
        let times = match (run.len(), &packets) {
            (1, _) => String::new(),
            (times, None) if !trace.moments.is_empty() && !trace.is_of_a_match => {
                format!("  ({times} times, replies not kept)")
            }
            (times, _) => format!("  ({times} times)"),
        };
        writeln!(out, "  {:>3}. {step}{times}", run[0])?;
        let packets = packets.unwrap_or_default();
        for (to, label) in packets.iter().take(SHOWN_PACKETS) {
            writeln!(out, "         -> {to}: {label}")?;
        }
        if packets.len() > SHOWN_PACKETS {
            writeln!(
                out,
                "         -> and {} more",
                packets.len() - SHOWN_PACKETS
            )?;
        }
    }
    Ok(())
}
