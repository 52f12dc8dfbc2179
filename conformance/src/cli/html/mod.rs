//! Self-contained pages, which hold no script.

mod chart;
mod diagram;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use tickspec_spec::Rule;

use super::markup::to_ascii;
use super::sweep::{Row, Sweep};
use crate::base::{clip, count};
use crate::contract::{Plot, WorldTable};
use crate::report::text::{counts, reservations};
use crate::report::{Conclusion, Failure, Report, RuleStatus, Warning};
use chart::Series;

/// How many of a reproduction's last entries are listed.
const LISTED_ENTRIES: usize = 200;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

fn page(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            meta http-equiv="Content-Security-Policy" content=(POLICY);
            title { (title) }
            style { (PreEscaped(include_str!("style.css"))) }
            main { (body) }
        }
    };
    to_ascii(&page.0)
}

fn badge(status: &str) -> Markup {
    html! { span.badge.(status) { (status) } }
}

/// Markdown's code spans, which are all the markup that a rule needs.
fn prose(markdown: &str) -> Markup {
    html! {
        @for (index, part) in markdown.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part.replace('*', "")) }
        }
    }
}

/// A rule's paragraphs and lists.
fn rule_text(rule: Rule) -> Markup {
    let is_item = |paragraph: &str| paragraph.starts_with("- ");
    let blocks = rule
        .paragraphs()
        .chunk_by(|one, next| is_item(one) && is_item(next));
    html! {
        @for block in blocks {
            @if is_item(block[0]) {
                ul { @for item in block { li { (prose(item.trim_start_matches("- "))) } } }
            } @else {
                p { (prose(block[0])) }
            }
        }
    }
}

pub fn render(report: &Report) -> String {
    let verdict = match report.conclusion() {
        Conclusion::Pass => "passed",
        Conclusion::Fail => "failed",
        Conclusion::Inconclusive => "inconclusive",
    };
    let body = html! {
        h1 { (badge(verdict)) " " (report.name) }
        @if let Some(text) = reservations(report).strip_prefix(". ") { p.note { (text) } }
        p {
            (counts(report.totals())) (format!(". Seed {}, {:.2} s. ", report.seed, report.seconds))
            a href="#rules" { "Every rule" }
        }
        table { @for role in report.roles_with_cases() {
            tr { th { (role.name) } td {
                (counts(role.counts))
                @for (why, cases) in &role.skip_reasons { br; small { (cases) " skipped: " (why) } }
                @if let Some(matches) = &role.matches { br; small { (matches.figures()) } }
            } }
        } }
        @if !report.failures.is_empty() {
            h2 { "Failures" }
            ol #failures { @for (index, failure) in report.failures.iter().enumerate() {
                li {
                    a href={ "#failure-" (index) } { code { (failure.violation.rule) } }
                    " in " (count(failure.cases, "case")) ": " (clip(&failure.violation.headline(), 120))
                }
            } }
        }
        @for problem in &report.stale { p.problem { (problem) } }
        @for Warning { violation, case, .. } in &report.warnings {
            p.note {
                "Warning: " (violation.rule) " in " (case) ". Expected: " (violation.expected)
                ". Actual: " (violation.actual) "."
            }
        }
        @for note in &report.notes { p.note { (note) } }
        @for (index, found) in report.failures.iter().enumerate() { (failure(index, found)) }
        (rules(report))
    };
    page(&format!("tickspec: {} {verdict}", report.name), body)
}

fn failure(index: usize, failure: &Failure) -> Markup {
    let (violation, rule) = (&failure.violation, failure.violation.rule);
    let fact = |name: &str, fact: &str| html! { tr { th { (name) } td { code { (fact) } } } };
    let hidden = failure.entries.len().saturating_sub(LISTED_ENTRIES);
    html! {
        section id={ "failure-" (index) } {
            h2 { (badge("failed")) " " code { (rule) } }
            p.problem { (failure.trace.story.clone().unwrap_or_else(|| violation.headline())) }
            details { summary { (prose(rule.summary())) } (rule_text(rule)) }
            p { em { "Without it:" } " " (prose(rule.consequence())) }
            table {
                (fact("Expected", &violation.expected))
                (fact("Actual", &violation.actual))
                (fact("Seen in", &crate::report::text::cases_like(failure.cases, &failure.case)))
                @if let Some(way) = failure.replay.as_ref().or(failure.repro.as_ref()) {
                    (fact("Replay", way))
                }
            }
            details {
                summary { "Every case that fails in this way" }
                code { (failure.case_ids.join(", ")) }
            }
            @for note in &failure.notes { p.note { (note) } }
            h3 { (count(failure.steps, "step")) }
            pre {
                "config: " (failure.config) @if hidden > 0 { "\n..." }
                @for (step, repeat) in &failure.entries[hidden..] {
                    "\n" (clip(step, 400)) @if *repeat > 1 { "  (" (repeat) " times)" }
                }
            }
            @if !failure.logs.is_empty() { h3 { "Last log lines" } pre { (failure.logs.join("\n")) } }
            @if let Some(table) = &failure.trace.worlds { (worlds(table)) }
            (positions(failure))
            (avatars(failure))
            (diagram::render(index, failure))
        }
    }
}

/// The server's world beside a player's, when the rule broke.
fn worlds(table: &WorldTable) -> Markup {
    html! {
        h3 { "Worlds" }
        .scroll { table.worlds {
            tr { th { "Entity" } th { "Field" } th { "The server has" } th { (table.player) " shows" } th {} }
            @for row in &table.rows { tr.differs[row.differs] {
                @for text in [&row.id, &row.field, &row.real, &row.shown] { td { code { (text) } } }
                td { @if row.differs { "differs" } }
            } }
        } }
        @if table.entities_left_out > 0 { p.note { "Entities that are left out: " (table.entities_left_out) } }
    }
}

/// Where each account put the unit that the failure is about, step by step.
fn positions(failure: &Failure) -> Markup {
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
    let Some(unit) = samples()
        .map(|(_, sample)| sample.unit)
        .min_by_key(|&unit| !is_named(unit))
    else {
        return html! {};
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
        chart::render(&format!("{name} of unit {unit}"), "step", &series)
    };
    html! { h3 { "Positions" } .charts { (axis("x", |(x, _)| x)) (axis("y", |(_, y)| y)) } }
}

/// Where the server had each avatar in the last leg, and where each player drew it.
fn avatars(failure: &Failure) -> Markup {
    let charts = |plot: &Plot| {
        let (server, players) = plot.lines.split_at(plot.lines.len().min(1));
        html! { @for some in players.chunks(3) {
            @let lines = server.iter().chain(some).map(|(name, points)| Series { name, points: points.clone() });
            (chart::render(&plot.title, "seconds into the leg", &Vec::from_iter(lines)))
        } }
    };
    html! { @if !failure.trace.plots.is_empty() {
        h3 { "Positions" }
        .charts { @for plot in &failure.trace.plots { (charts(plot)) } }
    } }
}

fn rules(report: &Report) -> Markup {
    // What is broken comes first, and what went unchecked last.
    let mut rules: Vec<Rule> = report.concerned.iter().copied().collect();
    rules.sort_by_key(|&rule| match report.status(rule) {
        RuleStatus::Passed => 1,
        RuleStatus::Unchecked(_) => 2,
        _ => 0,
    });
    let first_failure = |rule| {
        let mut failures = report.failures.iter();
        failures.position(|own| own.violation.rule == rule)
    };
    html! {
        section #rules {
            h2 { "Rules" }
            table.rules { @for rule in rules { tr {
                td { (badge(report.status(rule).name())) }
                td { details { summary { code { (rule) } } (rule_text(rule)) } }
                td {
                    @if let RuleStatus::Unchecked(reason) = report.status(rule) {
                        (prose(&reason))
                    } @else {
                        "exercised " (count(report.tally.times(rule), "time"))
                    }
                    @if let Some(index) = first_failure(rule) {
                        " " a href={ "#failure-" (index) } { "see why" }
                    }
                }
            } } }
        }
    }
}

pub fn sweep(sweep: &Sweep) -> String {
    let series = |&column: &usize| {
        let column = &sweep.gauge.columns[column];
        let point = |row: &Row| Some((row.value?, row.figure(column)?));
        Series {
            name: column.0,
            points: sweep.rows.iter().filter_map(point).collect(),
        }
    };
    let body = html! {
        h1 { "Simulation" }
        p { (sweep.title()) }
        p { (sweep.gauge.legend) }
        table.figures { @for (index, cells) in sweep.cells().iter().enumerate() {
            tr { @for cell in cells { @if index == 0 { th { (cell) } } @else { td { (cell) } } } }
        } }
        @for note in sweep.notes() { p.note { (note) } }
        .charts { @if let Some(setting) = &sweep.setting {
            @for (title, columns) in sweep.gauge.charts {
                (chart::render(title, setting, &columns.iter().map(series).collect::<Vec<_>>()))
            }
        } }
    };
    page(&format!("tickspec simulate: {}", sweep.name), body)
}
