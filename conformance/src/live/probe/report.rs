//! What a probe saw, as a report.

use std::time::Duration;

use tickspec_spec::Rule;
use tickspec_spec::rules::STDIO_REPLY_ALIVE;

use super::Target;
use super::plan::Plan;
use crate::base::flow;
use crate::contract::{Arrow, ArrowKind, Hello, Moment, Trace};
use crate::report::{CaseResult, Counts, Failure, Report, RoleSummary, Status};

pub fn other_format(target: &Target) -> &'static str {
    match target.format {
        Some(_) => {
            "its packets are probably not as the wire file says, or need a header that `values` can give"
        }
        None => {
            "it probably has other field numbers, or another wire format, than the spec; --wire takes your own \
                 .proto, and an adapter that takes `messages` can check any format"
        }
    }
}

pub fn summarise(plan: &Plan, target: &Target, elapsed: Duration) -> Report {
    let mut report = Report::new(
        &Hello {
            name: format!("the room at {}", target.address),
            ..Hello::default()
        },
        target.seed,
    );
    report.seconds = elapsed.as_secs_f64();
    report.tally = plan.watch.tally.clone();
    let mut counts = Counts {
        steps: plan.watch.datagrams,
        ..Counts::default()
    };
    for rule in Rule::all() {
        let status = match plan.why_unchecked(rule) {
            _ if plan
                .violation
                .as_ref()
                .is_some_and(|violation| violation.rule == rule) =>
            {
                Status::Failed(rule)
            }
            None => Status::Passed,
            Some(reason) => {
                report.unchecked.insert(rule, reason);
                continue;
            }
        };
        counts.add(&status, 1);
        report.cases.push(CaseResult {
            role: "room",
            id: format!("room/probe/{rule}"),
            cases: 1,
            seconds: 0.0,
            status,
        });
    }
    report.roles.push(RoleSummary {
        name: "room",
        counts,
        ..RoleSummary::default()
    });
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
    report
        .failures
        .extend(plan.violation.clone().map(|violation| {
            let arrow = |(seat, packet): &(usize, String)| {
                Arrow::new(ArrowKind::Sent, format!("socket {seat}"), "room", packet)
            };
            let mut trace = Trace::default();
            trace.extend((1..).zip(&plan.recent).map(|(number, sent)| Moment {
                number,
                arrows: vec![arrow(sent)],
                samples: Vec::new(),
            }));
            let case = format!("room/probe/{}", violation.rule);
            Failure {
                role: "room",
                violation,
                cases: 1,
                case_ids: vec![case.clone()],
                case,
                is_expectation: false,
                config: flow(&plan.watch.facts),
                entries: plan
                    .recent
                    .iter()
                    .map(|(seat, packet)| (format!("socket {seat} sends {packet}"), 1))
                    .collect(),
                steps: plan.recent.len() as u64,
                trace,
                logs: Vec::new(),
                confirmed: true,
                notes,
                repro: None,
                replay: None,
            }
        }));
    report.reword(&Hello {
        wire: target.format.clone(),
        ..Hello::default()
    });
    report
}
