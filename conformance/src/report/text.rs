//! The report as text.

use std::fmt::{self, Write};

use tickspec_spec::Rule;
use tickspec_spec::rules::STDIO_REPLY_ALIVE;

use super::steps::write_steps;
use super::{Conclusion, Counts, Failure, Report};
use crate::base::{clip, count, quoted_lines, without_ci_commands};
use crate::contract::NEXT_LINE;

/// Red, green, yellow, dim and plain.
const COLOURS: [&str; 5] = [
    "\x1b[1;31m",
    "\x1b[1;32m",
    "\x1b[1;33m",
    "\x1b[2m",
    "\x1b[0m",
];

const WIDTH: usize = 100;

/// What a text report shows only on request.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    pub colour: bool,
    pub coverage: bool,
    pub failing_cases: bool,
}

pub fn render(report: &Report, extras: Extras) -> String {
    let mut out = String::new();
    write_report(&mut out, report, extras).expect("a String takes any write");
    without_ci_commands(&out)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&render(self, Extras::default()))
    }
}

/// Breaks prose into lines, each with this indent.
pub fn wrap(prose: &str, indent: usize) -> String {
    let mut text = String::new();
    let mut column = 0;
    for word in prose.split_whitespace() {
        if column > 0 && column + 1 + word.len() > WIDTH {
            text.push('\n');
            column = 0;
        }
        let gap = if column == 0 { indent } else { 1 };
        text.extend([&" ".repeat(gap), word]);
        column += gap + word.len();
    }
    text
}

/// A rule's text, and what goes wrong without it.
pub fn rule_text(rule: Rule, indent: usize) -> String {
    let paragraphs = rule.paragraphs();
    // A rule of one paragraph is easy to read with no blank line.
    let gap = if paragraphs.len() > 1 { "\n\n" } else { "\n" };
    let mut text = String::new();
    for paragraph in paragraphs {
        if let Some(item) = paragraph.strip_prefix("- ") {
            let lines = wrap(item, indent + 2);
            text += &format!("\n{:indent$}- {}", "", lines.trim_start());
        } else {
            if !text.is_empty() {
                text += gap;
            }
            text += &wrap(paragraph, indent);
        }
    }
    text + gap + &wrap(&format!("Without it: {}", rule.consequence()), indent)
}

/// The same in short.
fn rule_summary(rule: Rule) -> String {
    let consequence = wrap(&format!("Without it: {}", rule.consequence()), 2);
    format!(
        "{}\n{consequence}",
        wrap(&format!("The rule: {}", rule.summary()), 2)
    )
}

fn write_report(out: &mut String, report: &Report, extras: Extras) -> fmt::Result {
    let [red, green, yellow, dim, plain] = if extras.colour { COLOURS } else { [""; 5] };
    writeln!(out, "{}, seed {}\n", report.name, report.seed)?;
    for role in report.roles_with_cases() {
        writeln!(out, "  {:<16} {}", role.name, counts(role.counts))?;
        if let Some(matches) = &role.matches {
            writeln!(out, "{}", wrap(&matches.figures().to_string(), 19))?;
        }
        for (reason, &cases) in &role.skip_reasons {
            writeln!(
                out,
                "  {:<16} {dim}{cases} skipped: {}{plain}",
                "",
                clip(reason, 200)
            )?;
        }
    }
    if extras.coverage {
        writeln!(out, "\nTimes that each rule was exercised:")?;
        for rule in Rule::all().filter(|&rule| report.tally.has(rule)) {
            writeln!(out, "  {:>9}  {rule}", report.tally.times(rule))?;
        }
        for role in report.roles.iter().filter(|role| !role.pairs.is_empty()) {
            let pairs = count(role.pairs.len() as u64, "pair");
            writeln!(out, "\n`{}` met {pairs} of situations.", role.name)?;
        }
    }
    write_unchecked(out, report)?;
    for warning in &report.warnings {
        let violation = &warning.violation;
        writeln!(
            out,
            "\n{yellow}WARN{plain} {} in {}",
            violation.rule,
            cases_like(warning.cases, &warning.case)
        )?;
        writeln!(
            out,
            "  expected: {}\n  actual:   {}\n{}",
            violation.expected,
            violation.actual,
            rule_summary(violation.rule)
        )?;
        writeln!(
            out,
            "  To have it shrunk and saved like a failure, add --strict."
        )?;
    }
    for failure in &report.failures {
        write!(out, "\n{red}FAIL{plain} {}", failure_text(failure))?;
        if extras.failing_cases {
            let ids: Vec<String> = failure.case_ids.iter().map(|id| clip(id, 100)).collect();
            writeln!(out, "{}", wrap(&format!("cases: {}", ids.join(", ")), 2))?;
        }
    }
    for problem in &report.stale {
        writeln!(out, "\n{red}FAIL{plain} {problem}")?;
    }
    writeln!(out)?;
    for note in &report.notes {
        writeln!(out, "note: {note}")?;
    }
    let (colour, verdict) = match report.conclusion() {
        Conclusion::Pass => (green, "PASS"),
        Conclusion::Fail => (red, "FAIL"),
        Conclusion::Inconclusive => (yellow, "INCONCLUSIVE"),
    };
    let counts = counts(report.totals());
    let seconds = report.seconds;
    writeln!(
        out,
        "{colour}{verdict}{plain}: {counts} in {seconds:.2} s{}",
        reservations(report)
    )
}

/// What must be read with the verdict, to follow its counts.
pub fn reservations(report: &Report) -> String {
    let (lead, mut reasons) = match report.conclusion() {
        Conclusion::Pass => ("But", report.shortfalls.limits.clone()),
        Conclusion::Fail => ("Also,", report.obstacles()),
        Conclusion::Inconclusive => ("It is no pass:", report.obstacles()),
    };
    if !report.stale.is_empty() {
        reasons.push("the list of known failures is out of date".to_owned());
    }
    if reasons.is_empty() {
        String::new()
    } else {
        format!(". {lead} {}.", reasons.join("; "))
    }
}

pub fn counts(
    Counts {
        passed,
        failed,
        skipped,
        known,
        steps,
        ..
    }: Counts,
) -> String {
    let known = if known > 0 {
        format!(", {known} known to fail")
    } else {
        String::new()
    };
    format!(
        "{passed} passed, {failed} failed, {skipped} skipped{known}; {}",
        count(steps, "step")
    )
}

fn write_unchecked(out: &mut String, report: &Report) -> fmt::Result {
    let mut groups = report.unchecked_by_reason();
    let unchecked: usize = groups.iter().map(|(_, rules)| rules.len()).sum();
    // The rules of a role that did not run mean nothing to the reader.
    for (_, rules) in &mut groups {
        rules.retain(|rule| report.concerned.contains(rule));
    }
    groups.retain(|(_, rules)| !rules.is_empty());
    writeln!(
        out,
        "\n{} exercised.{}",
        count((Rule::COUNT - unchecked) as u64, "rule"),
        if groups.is_empty() { "" } else { " Unchecked:" }
    )?;
    for (reason, rules) in groups {
        let mut names = Vec::new();
        for rules in rules.chunk_by(|a, b| a.chapter() == b.chapter()) {
            let chapter = rules[0].chapter();
            if Rule::all().filter(|rule| rule.chapter() == chapter).count() == rules.len() {
                names.push(format!("{chapter}.*"));
            } else {
                names.extend(rules.iter().map(Rule::to_string));
            }
        }
        let line = format!("{}: {reason}", names.join(", "));
        writeln!(out, "{}", wrap(&line, 2))?;
    }
    Ok(())
}

/// All that is known of a failure, without colour.
pub fn failure_text(failure: &Failure) -> String {
    let mut out = String::new();
    write_failure(&mut out, failure).expect("a String takes any write");
    out
}

/// Such as "3 cases, such as room/models/7". One case is just named.
pub fn cases_like(cases: u64, example: &str) -> String {
    let example = clip(example, 100);
    match cases {
        1 => example,
        _ => format!("{}, such as {example}", count(cases, "case")),
    }
}

fn write_failure(out: &mut String, failure: &Failure) -> fmt::Result {
    let violation = &failure.violation;
    let message = violation.message().map(|message| format!(": {message}"));
    writeln!(
        out,
        "{} in {}{}",
        violation.rule,
        cases_like(failure.cases, &failure.case),
        message.unwrap_or_default()
    )?;
    // The steps of the other roles speak for themselves.
    if let Some(story) = &failure.trace.story {
        writeln!(out, "{}\n", wrap(story, 2))?;
    }
    // A merged report has neither.
    if !failure.config.is_empty() {
        writeln!(out, "  config: {}", failure.config)?;
        write_steps(out, failure)?;
    }
    let actual = match violation.rule {
        STDIO_REPLY_ALIVE => violation.actual.replace(NEXT_LINE, "\n            | "),
        _ => violation.actual.clone(),
    };
    writeln!(
        out,
        "  expected: {}\n  actual:   {actual}\n",
        violation.expected
    )?;
    writeln!(out, "{}", rule_summary(violation.rule))?;
    if !failure.also.is_empty() {
        let rules = Vec::from_iter(failure.also.iter().map(|rule| rule.id()));
        writeln!(out, "  it also breaks {}", rules.join(", "))?;
    }
    if !failure.logs.is_empty() {
        writeln!(out, "  last log lines:{}", quoted_lines(&failure.logs))?;
    }
    for note in &failure.notes {
        writeln!(out, "{}", wrap(&format!("note: {note}"), 2))?;
    }
    match (&failure.replay, &failure.repro) {
        (Some(command), _) => writeln!(out, "  replay: {command}"),
        (None, Some(file)) => writeln!(out, "  saved in {}", clip(file, 300)),
        (None, None) => Ok(()),
    }
}
