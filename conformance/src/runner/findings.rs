//! Sorts a role's failed cases into distinct failures, each with a reproduction of its own.
//!
//! A reproduction's *cause* is the situations that its last step had both before and after
//! shrinking. It accounts for every case with the same symptom whose failing step had all of those.
//! A case that none accounts for is shrunk in its turn, and kept from turning into one that is
//! known already.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use tickspec_spec::rules::STDIO_REPLY_LINE;

use super::budget::Budget;
use super::group::{FailedCases, Group, Suspect};
use super::repeats;
use super::reproduce::{Reproduction, describe, reproduce};
use super::results::{IS_UNCONFIRMED, RoleResults, WAS_SLOW_ONCE};
use super::state::Run;
use super::symptom::Symptom;
use crate::base::{Error, clip, is_interrupted, quoted_lines};
use crate::contract::{BreachKind, Situations};
use crate::drive::Driver;
use crate::report::text::failure_text;
use crate::report::{Failure, Status};

/// How many cases are shrunk for each of the judge's checks and rules. Any more count with the
/// last.
const MAX_TRIES: usize = 6;
/// A second match with the same symptom is shrunk only while one part in so many of its budget is left.
const LEAST_SHARE: u64 = 5;

/// For how many times `--shrink-time` all of a role's failures are shrunk together. A match costs more to
/// confirm afterwards.
fn total_shrink_time(driver: &Driver) -> f64 {
    if driver.role.is_match() { 1.2 } else { 3.0 }
}

struct Finding {
    symptom: Symptom,
    cause: Situations,
    suspect: Suspect,
    reproduction: Reproduction,
    cases: FailedCases,
}

impl Finding {
    fn is_like(&self, suspect: &Suspect, symptom: &Symptom) -> bool {
        let is_alike = self.symptom == *symptom
            || (suspect.case.role.is_live() && self.symptom.resembles(symptom));
        self.suspect.case.file == suspect.case.file && is_alike
    }
}

/// Failed cases that show no bug.
struct Doubted {
    group: Group,
    reproduction: Reproduction,
}

/// Adds the failures to the run's report, and gives their cases a status. `is_unfinished` says that
/// some of the role's default cases were not played.
pub fn report(driver: &Driver, results: &mut RoleResults, is_unfinished: bool, run: &mut Run<'_>) {
    let known = &run.options.known;
    let (findings, doubted) = sort(driver, results.take_groups(), run);
    for one in doubted {
        withdraw(driver, one, results, run);
    }
    let has_stopped_the_run = !findings.is_empty() && run.options.fail_fast && is_unfinished;
    let mut failures = Vec::new();
    for Finding {
        suspect,
        reproduction,
        cases,
        ..
    } in findings
    {
        // Shrinking may have shown that the fault is another rule's, and a known one.
        let violation = &reproduction.breach.violation;
        let rule = violation.rule;
        let entry = known
            .iter()
            .position(|known| known.case.is_none() && known.covers("", violation));
        if let Some(index) = entry
            && rule != STDIO_REPLY_LINE
        {
            results.excuse(&cases, rule, index, known);
        } else {
            results.settle(&cases, &Status::Failed(rule));
            failures.push(describe(driver, &reproduction, &suspect, cases, run));
        }
    }
    if has_stopped_the_run && failures.is_empty() {
        run.report.shortfalls.hollow(
            "the run stopped at a failure that proved to be a known one, and left cases unplayed",
        );
    }
    // The failure of most cases is the likeliest to be the cause of the others.
    failures.sort_by_key(|failure| (Reverse(failure.cases), failure.steps));
    if run.report.error.is_none() {
        run.report.error = failures.iter().find_map(protocol_error);
    }
    run.report.failures.extend(failures);
}

fn withdraw(
    driver: &Driver,
    Doubted {
        group,
        reproduction,
    }: Doubted,
    results: &mut RoleResults,
    run: &mut Run<'_>,
) {
    let case = clip(&group.suspect.case.id(), 100);
    let Some(doubt) = &reproduction.doubt else {
        results.withdraw(&group.cases, WAS_SLOW_ONCE);
        return run.report.shortfalls.hollow(format!(
            "in {case}, no reply came within {} s, but that did not happen again. So it is a rare hang, or a busy \
             machine, for which a longer --timeout helps",
            run.options.settings.timeout.as_secs_f64()
        ));
    };
    results.withdraw(&group.cases, IS_UNCONFIRMED);
    let rule = reproduction.breach.violation.rule;
    run.report
        .shortfalls
        .hollow(format!("{case} seemed to break {rule}, but {doubt}"));
    // A real bug may fail one time in twenty, so it is shown and saved all the same.
    let failure = describe(driver, &reproduction, &group.suspect, group.cases, run);
    run.report.notes.push(format!(
        "a suspect, which is no verdict: {}",
        failure_text(&failure)
    ));
}

fn protocol_error(failure: &Failure) -> Option<Error> {
    if failure.violation.rule != STDIO_REPLY_LINE || failure.is_expectation {
        return None;
    }
    // No one step of a match is to blame.
    let step = if failure.trace.is_of_a_match {
        None
    } else {
        failure.entries.last()
    };
    let place = step
        .map(|(step, _)| format!(", at `{}`", clip(step, 100)))
        .unwrap_or_default();
    let logs = quoted_lines(&failure.logs);
    Some(Error::Adapter(format!(
        "the adapter broke {STDIO_REPLY_LINE} in {}{place}: {}{logs}",
        clip(&failure.case, 100),
        failure.violation.actual
    )))
}

fn sort(driver: &Driver, mut groups: Vec<Group>, run: &Run<'_>) -> (Vec<Finding>, Vec<Doubted>) {
    // Of each symptom, the plainest and soonest goes first, while there is budget to shrink it.
    let is_match = driver.role.is_match();
    groups.sort_by_key(|Group { suspect, .. }| {
        let situations = if is_match {
            suspect.situations.len()
        } else {
            0
        };
        (situations, suspect.cost, suspect.order)
    });
    let mut kinds = BTreeSet::new();
    let (firsts, others): (Vec<_>, Vec<_>) = groups.into_iter().partition(|group| {
        let Symptom { rule, gist, .. } = Symptom::of(&group.suspect.breach);
        kinds.insert((rule, gist))
    });
    let mut firsts_left = firsts.len() as u64;
    let budget_of = |time| Budget::new(time, driver.role, &run.sessions[0]);
    let most_for_one = budget_of(run.options.shrink_time).left;
    let mut budget = budget_of(run.options.shrink_time.mul_f64(total_shrink_time(driver)));
    let mut findings: Vec<Finding> = Vec::new();
    // For each file, rule and check: how many cases have been shrunk, and what the last one showed.
    let mut tries = BTreeMap::new();
    let mut doubted = Vec::new();
    for group in firsts.into_iter().chain(others) {
        let suspect = &group.suspect;
        let symptom = Symptom::of(&suspect.breach);
        let is_like = |finding: &Finding| finding.is_like(suspect, &symptom);
        let accounts =
            |finding: &Finding| is_like(finding) && finding.cause.is_subset(&suspect.situations);
        let (count, last) = tries
            .entry((suspect.case.file.clone(), symptom.rule, symptom.check))
            .or_insert((0, 0));
        // The first takes the most, since the others may prove to be the same.
        let share = 2 * budget.left / (firsts_left.max(1) + 1);
        firsts_left = firsts_left.saturating_sub(1);
        // Only shrinking can tell two matches with one symptom apart.
        let is_untellable =
            |finding: &Finding| is_match && is_like(finding) && share < most_for_one / LEAST_SHARE;
        let index = if let Some(index) = findings
            .iter()
            .position(|finding| accounts(finding) || is_untellable(finding))
        {
            index
        } else if *count == MAX_TRIES {
            *last
        } else {
            run.options
                .now_doing(&format!("shrinking {}", symptom.rule));
            let avoid = findings
                .iter()
                .filter(|finding| is_like(finding))
                .map(|like| like.cause.clone());
            let mut own_budget = budget.lend(share.min(most_for_one));
            let reproduction = if driver.role.is_live() {
                repeats::reproduce(driver, suspect, run)
            } else {
                reproduce(
                    driver,
                    suspect,
                    &Vec::from_iter(avoid),
                    &mut own_budget,
                    run,
                )
            };
            budget.take_back(own_budget);
            let was_slow_once =
                symptom.kind == BreachKind::Hung && !reproduction.has_recurred && !is_interrupted();
            if was_slow_once || reproduction.doubt.is_some() {
                doubted.push(Doubted {
                    group,
                    reproduction,
                });
                continue;
            }
            *count += 1;
            *last = add(&mut findings, group.suspect, reproduction, run);
            *last
        };
        findings[index].cases.append(group.cases);
    }
    (findings, doubted)
}

/// Returns the index of the finding that a reproduction belongs to, which may be new.
fn add(
    findings: &mut Vec<Finding>,
    suspect: Suspect,
    reproduction: Reproduction,
    run: &Run<'_>,
) -> usize {
    let case = reproduction.case();
    let breach = &reproduction.breach;
    let symptom = Symptom::of(breach);
    let mut cause =
        &case.situations_at(breach.length, &run.sessions[0].hello) & &suspect.situations;
    if reproduction.needs_history {
        cause.clone_from(&suspect.situations);
    }
    for (index, finding) in findings.iter_mut().enumerate() {
        // State that outlives `reset` shows in any way, in whichever case comes next.
        if reproduction.needs_history && finding.reproduction.needs_history {
            if reproduction.has_recurred && !finding.reproduction.has_recurred {
                finding.reproduction = reproduction;
            }
            return index;
        }
        if finding.is_like(&suspect, &symptom) && finding.cause.is_subset(&cause) {
            return index;
        }
        // The earlier one has more situations than the bug needs.
        if finding.is_like(&suspect, &symptom) && cause.is_subset(&finding.cause) {
            finding.cause = cause;
            return index;
        }
    }
    findings.push(Finding {
        symptom,
        cause,
        suspect,
        reproduction,
        cases: FailedCases::default(),
    });
    findings.len() - 1
}
