//! Self-contained pages. They hold no script, and every text in them passes through [`escape`].

mod chart;
mod diagram;

use tickspec_spec::Rule;

use super::sweep::{COLUMNS, LEGEND, Sweep};
use super::text::{counts, reservations};
use super::{Conclusion, Failure, Report, RuleStatus};
use crate::text::{clip, count, escape, escape_lines};
use chart::{Series, chart};

/// How many of a reproduction's last entries are listed.
const LISTED_ENTRIES: usize = 200;

fn page(title: &str, body: &str) -> String {
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>{}</title>\n<style>{}</style>\n<main>\n{body}</main>\n</html>\n",
        escape(title),
        include_str!("style.css"),
    )
}

fn paragraphs(class: &str, lines: &[String]) -> String {
    lines.iter().map(|line| format!("<p class=\"{class}\">{}</p>\n", escape(line))).collect()
}

/// Markdown's code spans, which are all the markup that a rule needs.
fn prose(markdown: &str) -> String {
    let part = |(index, part): (usize, &str)| {
        if index % 2 == 1 {
            format!("<code>{}</code>", escape(part))
        } else {
            escape(&part.replace('*', ""))
        }
    };
    markdown.split('`').enumerate().map(part).collect()
}

pub fn render(report: &Report) -> String {
    let verdict = match report.conclusion() {
        Conclusion::Pass => "passed",
        Conclusion::Fail => "failed",
        Conclusion::Inconclusive => "inconclusive",
    };
    let reservations = reservations(report);
    let mut body = format!(
        "<h1><span class=\"badge {verdict}\">{verdict}</span> {}</h1>\n{}<p>{}. Seed {}, {:.2} s. <a href=\"#rules\">Every rule</a></p>\n<table>\n",
        escape(&report.name),
        paragraphs("note", reservations.strip_prefix(". ").map(str::to_owned).as_slice()),
        counts(report.totals()),
        report.seed,
        report.seconds
    );
    for role in report.roles_with_cases() {
        let mut skips: String = role
            .skip_reasons
            .iter()
            .map(|(reason, cases)| {
                format!("<br><small>{cases} skipped: {}</small>", escape(reason))
            })
            .collect();
        skips.extend(
            role.matches.iter().map(|matches| format!("<br><small>{}</small>", matches.figures())),
        );
        body +=
            &format!("<tr><th>{}</th><td>{}{skips}</td></tr>\n", role.name, counts(role.counts));
    }
    body += "</table>\n";
    body += &index(&report.failures);
    body += &paragraphs("problem", &report.stale);
    let warnings = report.warnings.iter().map(|warning| {
        format!(
            "Warning: {} in {}. Expected {}. Got {}.",
            warning.violation.rule,
            warning.case,
            warning.violation.expected,
            warning.violation.actual
        )
    });
    body += &paragraphs("note", &warnings.chain(report.notes.iter().cloned()).collect::<Vec<_>>());
    body.extend(
        report.failures.iter().enumerate().map(|(index, failure)| self::failure(index, failure)),
    );
    body += &rules(report);
    page(&format!("tickspec: {} {verdict}", report.name), &body)
}

fn index(failures: &[Failure]) -> String {
    let item = |(index, Failure { violation, cases, .. }): (usize, &Failure)| {
        format!(
            "<li><a href=\"#failure-{index}\"><code>{}</code></a> in {}: {}</li>\n",
            violation.rule,
            count(*cases, "case"),
            escape(&clip(&violation.actual, 120))
        )
    };
    let items: String = failures.iter().enumerate().map(item).collect();
    if items.is_empty() {
        items
    } else {
        format!("<h2>Failures</h2>\n<ol id=\"failures\">\n{items}</ol>\n")
    }
}

fn failure(index: usize, failure: &Failure) -> String {
    let (violation, rule) = (&failure.violation, failure.violation.rule);
    let mut html = format!(
        "<section id=\"failure-{index}\">\n<h2><span class=\"badge failed\">failed</span> <code>{rule}</code></h2>\n<p>{}</p>\n<p><em>Without it:</em> {}</p>\n",
        prose(rule.text()),
        prose(rule.consequence())
    );
    html += &paragraphs("problem", failure.trace.story.as_slice());
    let facts = [
        ("Expected", Some(violation.expected.clone())),
        ("Actual", Some(violation.actual.clone())),
        ("Seen in", Some(format!("{}, such as {}", count(failure.cases, "case"), failure.case))),
        ("Replay", failure.replay.clone().or(failure.repro.clone())),
    ];
    html += "<table>\n";
    html.extend(facts.into_iter().filter_map(|(name, fact)| {
        Some(format!("<tr><th>{name}</th><td><code>{}</code></td></tr>\n", escape_lines(&fact?)))
    }));
    html += "</table>\n";
    html += &format!(
        "<details><summary>Every case that fails in this way</summary><code>{}</code></details>\n",
        escape(&failure.case_ids.join(", "))
    );
    html += &paragraphs("note", &failure.notes);
    let hidden = failure.entries.len().saturating_sub(LISTED_ENTRIES);
    let entry = |(step, repeat): &(String, u32)| {
        format!(
            "{}{}",
            clip(step, 400),
            if *repeat > 1 { format!("  ({repeat} times)") } else { String::new() }
        )
    };
    let steps = [format!("config: {}", failure.config)]
        .into_iter()
        .chain((hidden > 0).then(|| "...".to_owned()))
        .chain(failure.entries[hidden..].iter().map(entry));
    html += &listing(&count(failure.steps, "step"), &steps.collect::<Vec<_>>());
    if !failure.logs.is_empty() {
        html += &listing("Last log lines", &failure.logs);
    }
    html += &positions(failure);
    html += &diagram::render(index, failure);
    html + "</section>\n"
}

fn listing(heading: &str, lines: &[String]) -> String {
    format!(
        "<h3>{heading}</h3>\n<pre>{}</pre>\n",
        lines.iter().map(|line| escape(line)).collect::<Vec<_>>().join("\n")
    )
}

/// Where each account put the unit that the failure is about, step by step.
fn positions(failure: &Failure) -> String {
    let samples = || {
        failure
            .trace
            .moments
            .iter()
            .flat_map(|moment| moment.samples.iter().map(|sample| (moment.number, sample)))
    };
    let is_named = |unit: u64| {
        [format!("unit {unit} "), format!("id: \"{unit}\"")]
            .iter()
            .any(|name| failure.violation.actual.contains(name))
    };
    let Some(unit) = samples().map(|(_, sample)| sample.unit).min_by_key(|&unit| !is_named(unit))
    else {
        return String::new();
    };
    let axis = |name: &str, coordinate: fn((f32, f32)) -> f32| {
        let series = ["authoritative", "predicted", "shown", "expected"].map(|name| {
            let own = samples().filter(|(_, sample)| sample.unit == unit && sample.series == name);
            Series {
                name,
                points: own
                    .map(|(step, sample)| (step as f64, coordinate(sample.position).into()))
                    .collect(),
            }
        });
        chart(&format!("{name} of unit {unit}"), "step", &series)
    };
    format!(
        "<h3>Positions</h3>\n<div class=\"charts\">{}{}</div>\n",
        axis("x", |(x, _)| x),
        axis("y", |(_, y)| y)
    )
}

fn rules(report: &Report) -> String {
    let row = |rule: Rule| {
        let status = report.status(rule);
        let detail = match &status {
            RuleStatus::Unchecked(reason) => prose(reason),
            _ => format!("exercised {}", count(report.tally.counts[rule.index()], "time")),
        };
        let link = report.failures.iter().position(|failure| failure.violation.rule == rule);
        let link = link
            .map(|index| format!(" <a href=\"#failure-{index}\">see why</a>"))
            .unwrap_or_default();
        let status = status.name();
        format!(
            "<tr><td><span class=\"badge {status}\">{status}</span></td><td><details><summary><code>{rule}</code></summary>{}</details></td><td>{detail}{link}</td></tr>\n",
            prose(rule.text())
        )
    };
    // What is broken comes first, and what went unchecked last.
    let mut rules: Vec<Rule> = report.concerned.iter().copied().collect();
    rules.sort_by_key(|&rule| match report.status(rule) {
        RuleStatus::Passed => 1,
        RuleStatus::Unchecked(_) => 2,
        _ => 0,
    });
    format!(
        "<section id=\"rules\">\n<h2>Rules</h2>\n<table class=\"rules\">\n{}</table>\n</section>\n",
        rules.into_iter().map(row).collect::<String>()
    )
}

pub fn sweep(sweep: &Sweep) -> String {
    let row = |(index, cells): (usize, Vec<String>)| {
        let tag = if index == 0 { "th" } else { "td" };
        format!(
            "<tr>{}</tr>\n",
            cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escape(cell))).collect::<String>()
        )
    };
    let table: String = sweep.cells().into_iter().enumerate().map(row).collect();
    let charts = [
        ("Stalls a minute", &[0][..]),
        ("Time stalled", &[3]),
        ("Input latency", &[4, 5]),
        ("Traffic", &[6, 7]),
    ]
    .map(|(title, columns)| {
        let series = columns.iter().map(|&column| {
            let (name, _, figure) = COLUMNS[column];
            Series {
                name,
                points: sweep
                    .rows
                    .iter()
                    .filter_map(|row| Some((row.value?, figure(row.measurement.as_ref()?)?)))
                    .collect(),
            }
        });
        sweep
            .setting
            .as_ref()
            .map(|setting| chart(title, setting, &series.collect::<Vec<_>>()))
            .unwrap_or_default()
    });
    let body = format!(
        "<h1>Simulation</h1>\n<p>{}</p>\n<p>{LEGEND}</p>\n<table class=\"figures\">\n{table}</table>\n{}<div class=\"charts\">{}</div>\n",
        escape(&sweep.title()),
        paragraphs("note", &sweep.notes()),
        charts.concat()
    );
    page(&format!("tickspec simulate: {}", sweep.name), &body)
}
