//! What a run of real programs found, as a report.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::Plan;
use super::one_match::Played;
use super::suspect::Suspect;
use crate::base::{INTERRUPTED, command_line, count, flow, is_interrupted, printable, step_text};
use crate::contract::Violation;
use crate::file::schedule::{HandshakeDrop, Schedule};
use crate::file::store::write_beside;
use crate::net::{Traffic, node_name};
use crate::observe::game::RULES;
use crate::report::text::failure_text;
use crate::report::{CaseResult, Counts, Failure, Report, RoleSummary, Status, Warning};

const ROLE: &str = "run";
/// How many faults a story tells.
const TOLD: usize = 6;

pub struct Record<'a> {
    plan: &'a Plan<'a>,
    pub report: Report,
    cases: BTreeMap<usize, CaseResult>,
    frames: u64,
    traffic: Traffic,
    has_counts: bool,
    /// Of the matches that passed, the first in which the players printed hashes, and the first in
    /// which they printed none.
    with_hashes: Option<usize>,
    without_hashes: Option<usize>,
    has_lack: bool,
}

impl<'a> Record<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Self {
        Self {
            plan,
            report: Report::new(&plan.name, plan.seed),
            cases: BTreeMap::new(),
            frames: 0,
            traffic: Traffic::default(),
            has_counts: false,
            with_hashes: None,
            without_hashes: None,
            has_lack: false,
        }
    }

    /// A match that broke a rule counts as skipped, until it is accused.
    pub fn add(&mut self, case: usize, played: &Played) {
        let signs = &played.signs;
        let status = match (&played.violation, &signs.lack) {
            (Some(_), _) => Status::Skipped("it is a suspect that was not confirmed".to_owned()),
            (None, Some(lack)) => {
                if !std::mem::replace(&mut self.has_lack, true) {
                    self.report
                        .shortfalls
                        .hollow(format!("in {}, {lack}", id(case)));
                }
                Status::Skipped("its lines show too little".to_owned())
            }
            (None, None) if signs.has_hashes => {
                self.with_hashes.get_or_insert(case);
                Status::Passed
            }
            (None, None) => {
                self.without_hashes.get_or_insert(case);
                Status::Passed
            }
        };
        self.cases.insert(
            case,
            CaseResult {
                role: ROLE,
                id: id(case),
                cases: 1,
                seconds: played.seconds,
                status,
            },
        );
        self.report.tally.add_counts(&played.tally);
        self.frames += played.frames;
        self.traffic.sent += played.traffic.sent;
        self.traffic.harmed += played.traffic.harmed;
        self.traffic.lost += played.traffic.lost;
        self.has_counts |= signs.has_counts;
        for violation in &played.tally.warnings {
            self.report.warn(Warning {
                violation: violation.clone(),
                case: id(case),
                cases: 1,
            });
        }
    }

    /// Whether the run can no longer pass, and its user has something to mend first.
    pub fn is_hollow(&self) -> bool {
        !self.report.shortfalls.hollow.is_empty()
    }

    /// With no faults, that is no bug in the netcode: there is none to be seen.
    pub fn never_played_together(&mut self, violation: &Violation) {
        let status = Status::Skipped("its players do not play together".to_owned());
        self.cases
            .entry(0)
            .and_modify(|result| result.status = status);
        self.report.shortfalls.hollow(format!(
            "with no faults, {}. Print only frames that are final, or in a snapshot game, the newest server tick that has been applied",
            violation.actual
        ));
    }

    pub fn accuse(&mut self, suspect: Suspect, shrunk: Option<Suspect>) {
        let (case, rule, doubt) = (suspect.case, suspect.violation.rule, suspect.doubt.clone());
        let mut failure = self.failure(suspect);
        if let Some(shrunk) = shrunk {
            let original = std::mem::replace(&mut failure, self.failure(shrunk));
            let file = printable(&original.repro.unwrap_or_default());
            failure.notes.push(format!(
                "it is shrunk from {file}, of which {}",
                original.notes.join("; ")
            ));
        }
        if let Some(doubt) = doubt {
            self.report.notes.push(format!(
                "a suspect, which is no verdict: {}",
                failure_text(&failure)
            ));
            self.report
                .shortfalls
                .hollow(format!("{} seemed to break {rule}, but {doubt}", id(case)));
        } else {
            self.cases
                .entry(case)
                .and_modify(|result| result.status = Status::Failed(rule));
            self.report.failures.push(failure);
        }
    }

    fn failure(
        &self,
        Suspect {
            case,
            schedule,
            violation,
            mut played,
            rate,
            ..
        }: Suspect,
    ) -> Failure {
        let rate_text = format!(
            "this schedule failed {} in {}",
            count(rate.0 as u64, "time"),
            rate.1
        );
        let purpose = format!(
            "Found in {} with seed {}, and {rate_text}. Expected {}. Got {}.",
            id(case),
            self.plan.seed,
            violation.expected,
            violation.actual
        );
        let mut notes = vec![rate_text];
        let text = schedule.write(&purpose);
        let is_same = |path: &Path| std::fs::read(path).is_ok_and(|found| found == text.as_bytes());
        let saved = write_beside(&self.plan.out, violation.rule.id(), &text, is_same)
            .map_err(|problem| notes.push(problem))
            .ok();
        let [before, after] = &self.plan.replay_words;
        let replay = saved.as_ref().map(|file| {
            command_line(
                before
                    .iter()
                    .cloned()
                    .chain([file.into()])
                    .chain(after.iter().cloned()),
            )
        });
        let drops = schedule
            .handshake
            .iter()
            .map(|drop| format!("handshake: {}", flow(drop)));
        let entries = Vec::from_iter(
            drops
                .chain(schedule.steps.iter().map(step_text))
                .map(|entry| (entry, 1)),
        );
        played.trace.story = Some(format!(
            "{}: {}",
            story(&schedule, played.startup_ms.is_some()),
            violation.actual
        ));
        Failure {
            config: flow(&schedule.setting),
            steps: entries.len() as u64,
            entries,
            trace: played.trace,
            logs: played.logs,
            confirmed: rate.0 > 1,
            notes,
            repro: saved,
            replay,
            ..Failure::new(ROLE, id(case), violation)
        }
    }

    pub fn finish(mut self, voids: u64, elapsed: Duration) -> Report {
        let mut role = RoleSummary {
            name: ROLE,
            counts: Counts {
                steps: self.frames,
                ..Counts::default()
            },
            ..RoleSummary::default()
        };
        for CaseResult { status, .. } in self.cases.values() {
            role.counts.add(status, 1);
            if let Status::Skipped(why) = status {
                role.skip_reasons.insert(why.clone(), 1);
            }
        }
        let unplayed = (self.plan.all_cases() - self.cases.len()) as u64;
        if unplayed > 0 {
            role.counts.skipped += unplayed;
            role.skip_reasons
                .insert("the search had stopped".to_owned(), unplayed);
        } else {
            self.weigh();
        }
        if is_interrupted() {
            self.report.shortfalls.hollow(INTERRUPTED);
        }
        let unchecked =
            Rule::all().filter_map(|rule| Some((rule, self.why_unchecked(rule)?.to_owned())));
        self.report.unchecked = unchecked.collect();

        let Self {
            mut report,
            cases,
            traffic,
            ..
        } = self;
        report.notes.push(format!(
            "{} of {} were lost",
            traffic.lost,
            count(traffic.sent, "packet")
        ));
        if voids > 0 {
            report.notes.push(format!(
                "the runner was held up, so {} came to nothing and had to be played again",
                count(voids, "case")
            ));
        }
        (report.roles, report.cases) = (vec![role], cases.into_values().collect());
        (report.concerned, report.seconds) = (RULES.into(), elapsed.as_secs_f64());
        report
    }

    /// Says what narrows a run that played every case.
    fn weigh(&mut self) {
        let (plan, shortfalls) = (self.plan, &mut self.report.shortfalls);
        if plan.all_cases() == 1 || !plan.schedule(1).has_faults() {
            shortfalls.limit("no fault was tried");
        } else if self.traffic.harmed == 0 {
            shortfalls.hollow(
                "no fault touched a packet, so the game's traffic seems to avoid the runner",
            );
        }
        match (self.with_hashes, self.without_hashes) {
            (Some(with), Some(without)) => shortfalls.hollow(format!(
                "the players printed hashes in {} and none in {}; print one a few times a second",
                id(with),
                id(without)
            )),
            (None, _) => shortfalls.limit("no hashes were compared, so a desync would go unseen"),
            (Some(_), None) => {}
        }
        if !self.has_counts {
            shortfalls.limit("no line has `inputs=`, so a seat that is ignored would go unseen");
        }
        if let Some(timeout) = plan.terms.timeout_ms.filter(|&timeout| timeout < 5000) {
            shortfalls.limit(format!(
                "--timeout-ms let no outage last over {} ms",
                timeout / 2
            ));
        }
    }

    fn why_unchecked(&self, rule: Rule) -> Option<&'static str> {
        let is_broken = self.report.broken_rules().contains(&rule.id());
        Some(match rule {
            _ if !RULES.contains(&rule) => "`run` does not judge it",
            _ if is_broken || self.report.tally.has(rule) => return None,
            STACK_FRAMES_AGREE => "no two nodes printed a hash for one frame",
            STACK_LINK_DATAGRAM => "--max-datagram is not given",
            _ => "no match got that far",
        })
    }
}

fn id(case: usize) -> String {
    format!("{ROLE}/{case}")
}

fn story(
    Schedule {
        setting,
        handshake,
        steps,
    }: &Schedule,
    has_started: bool,
) -> String {
    let name = |node| node_name(node, setting.players);
    let drops = handshake.iter().map(|&HandshakeDrop { from, to, packet }| {
        format!("drop {}'s packet {packet} to {}", name(from), name(to))
    });
    let faults = steps
        .iter()
        .filter(|step| has_started && step.is_fault())
        .map(|step| {
            let stretch = step.stretch().unwrap_or_default();
            step.tell_at(
                setting.players,
                &format!("{} to {} ms", stretch.start, stretch.end),
            )
        });
    let mut told = Vec::from_iter(drops.chain(faults));
    if told.len() > TOLD {
        let more = told.split_off(TOLD - 1).len();
        told.push(format!("{more} more"));
    }
    let faults = if told.is_empty() {
        "no faults".to_owned()
    } else {
        told.join(", and ")
    };
    format!("{}; {faults}", count(setting.players as u64, "player"))
}
