//! What a probe saw, as a report.

use std::time::Duration;

use tickspec_spec::Rule;
use tickspec_spec::rules::STDIO_REPLY_ALIVE;

use super::Target;
use super::plan::Plan;
use crate::base::flow;
use crate::contract::{Arrow, ArrowKind, Hello, Moment, Trace, Violation};
use crate::report::{Failure, Report};

pub fn other_format(target: &Target) -> &'static str {
    match target.format {
        Some(_) => {
            "its packets are probably not as the wire file says, or need a header that `values` can give. For a \
             server of another design, use `tickspec run --driver`"
        }
        None => {
            "it probably has other field numbers, or another wire format, than the spec; --wire takes your own \
             .proto. For a server of another design, use `tickspec run --driver`"
        }
    }
}

pub fn summarise(plan: &Plan, target: &Target, elapsed: Duration) -> Report {
    let mut report = Report::new(&format!("the room at {}", target.address), target.seed);
    report.seconds = elapsed.as_secs_f64();
    report.tally = plan.watch.tally.clone();
    report.failures.extend(
        plan.violation
            .clone()
            .map(|violation| failure(plan, target, violation)),
    );
    let unchecked = Rule::all().filter_map(|rule| Some((rule, plan.why_unchecked(rule)?)));
    report.unchecked = unchecked.collect();
    report.list_rules("room", "probe", plan.watch.datagrams);
    report.concerned = Rule::all()
        .filter(|&rule| rule.chapter() == "room" || rule == STDIO_REPLY_ALIVE)
        .collect();
    if !plan.is_done() {
        let cause = if plan.watch.has_ended {
            "the match ended"
        } else {
            "the time ran out"
        };
        report
            .shortfalls
            .limit(format!("{cause} before the probe had tried everything"));
    }
    let unchecked = report
        .concerned
        .iter()
        .filter(|rule| report.unchecked.contains_key(rule))
        .count();
    report
        .shortfalls
        .limit(format!("{unchecked} of the room's rules went unchecked"));
    report.reword(&Hello {
        wire: target.format.clone(),
        ..Hello::default()
    });
    report
}

fn failure(plan: &Plan, target: &Target, violation: Violation) -> Failure {
    let mut notes = vec![
        "these are the probe's last datagrams, and not a shrunk case; an adapter gets one"
            .to_owned(),
    ];
    if let Some(number) = plan.watch.unknown_field {
        notes.push(format!(
            "its `Frames` has a field {number}, which the spec's lacks. If that is no \
         addition, {}",
            other_format(target)
        ));
    }

    let arrow = |(seat, packet): &(usize, String)| {
        Arrow::new(ArrowKind::Sent, format!("socket {seat}"), "room", packet)
    };
    let mut trace = Trace::default();
    trace.extend((1..).zip(&plan.recent).map(|(number, sent)| Moment {
        number,
        arrows: vec![arrow(sent)],
        samples: Vec::new(),
    }));
    let entry = |(seat, packet): &(usize, String)| (format!("socket {seat} sends {packet}"), 1);
    Failure {
        config: flow(&plan.watch.facts),
        entries: plan.recent.iter().map(entry).collect(),
        steps: plan.recent.len() as u64,
        trace,
        notes,
        ..Failure::new("room", format!("room/probe/{}", violation.rule), violation)
    }
}
