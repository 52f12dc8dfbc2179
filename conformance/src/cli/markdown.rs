//! A short report in Markdown, for GitHub's job page or a pull request. Text from a user or an adapter
//! stands only in code blocks, where it cannot be markup.

use std::fmt::{self, Write};

use crate::base::count;
use crate::report::text::{counts, failure_text, reservations, wrap};
use crate::report::{Conclusion, Counts, Report};

/// GitHub shows no summary of over 1 MiB.
const SHOWN_FAILURES: usize = 20;
const BLOCK_BYTES: usize = 12_000;

pub fn render(report: &Report) -> String {
    let mut out = String::new();
    write_report(&mut out, report).expect("a String takes any write");
    out
}

/// Its fence is longer than any in the text.
fn block(text: &str) -> String {
    let end = (0..=BLOCK_BYTES)
        .rev()
        .find(|&end| text.is_char_boundary(end));
    let (shown, rest) = text.split_at(end.unwrap_or(0));
    let longest = shown.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    let more = if rest.is_empty() { "" } else { "\n..." };
    format!("{fence}text\n{}{more}\n{fence}\n", shown.trim_end())
}

fn write_report(out: &mut String, report: &Report) -> fmt::Result {
    let verdict = match report.conclusion() {
        Conclusion::Pass => "PASS",
        Conclusion::Fail => "FAIL",
        Conclusion::Inconclusive => "INCONCLUSIVE",
    };
    let (name, seed, seconds) = (&report.name, report.seed, report.seconds);
    let line = format!(
        "{name}, seed {seed}: {} in {seconds:.2} s{}",
        counts(report.totals()),
        reservations(report)
    );
    writeln!(out, "## tickspec: {verdict}\n\n{}", block(&wrap(&line, 0)))?;

    writeln!(
        out,
        "| Role | Passed | Failed | Known to fail | Skipped |\n|---|--:|--:|--:|--:|"
    )?;
    for role in report.roles_with_cases() {
        let Counts {
            passed,
            failed,
            known,
            skipped,
            ..
        } = role.counts;
        writeln!(
            out,
            "| `{}` | {passed} | {failed} | {known} | {skipped} |",
            role.name
        )?;
    }
    for failure in report.failures.iter().take(SHOWN_FAILURES) {
        writeln!(
            out,
            "\n### `{}` is broken\n\n{}",
            failure.violation.rule,
            block(&failure_text(failure))
        )?;
    }
    if report.failures.len() > SHOWN_FAILURES {
        let more = count(
            (report.failures.len() - SHOWN_FAILURES) as u64,
            "more failure",
        );
        writeln!(out, "The other formats show {more}.")?;
    }
    let warnings = report.warnings.iter().map(|warning| {
        format!(
            "WARN {}: {}",
            warning.violation.rule, warning.violation.actual
        )
    });
    let unchecked = report
        .concerned
        .iter()
        .filter_map(|rule| Some(format!("{rule}: {}", report.unchecked.get(rule)?)));
    for (title, lines) in [
        ("Known failures that are out of date", report.stale.clone()),
        (
            "Warnings and notes",
            warnings.chain(report.notes.iter().cloned()).collect(),
        ),
        ("Unchecked rules", unchecked.collect()),
    ] {
        if !lines.is_empty() {
            writeln!(out, "\n### {title}\n\n{}", block(&lines.join("\n")))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_can_end_its_block_or_outgrow_it() {
        assert_eq!(block("a\n````\n<b>"), "`````text\na\n````\n<b>\n`````\n");
        assert!(block(&"€".repeat(100_000)).ends_with("€\n...\n```\n"));
    }
}
