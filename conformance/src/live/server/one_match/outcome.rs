//! What has come of a server's match.

use super::LiveMatch;
use crate::base::{Error, bad_adapter, quoted_lines};
use crate::contract::{
    Breach, BreachKind, Case, Erased, Halt, MatchRecord, Outcome, RoleRecord, ServerRecord,
};
use crate::drive::telling;
use crate::live::server::hints::{self, Clues};
use crate::live::server::processes::Remains;
use crate::net::{Carriers, Step, Telling, TimeUnit};
use crate::roles::server::director::Lessons;
use crate::roles::server::is_final;

pub struct PlayedMatch {
    pub outcome: Outcome,
    pub ending: Ending,
    pub lessons: Lessons,
    /// Whether it was over before any deadline could pass.
    pub is_brief: bool,
}

pub enum Ending {
    Judged,
    /// A rule that is not final was broken while the runner itself was held up, or the machine was swamped.
    Void,
    /// The same before any trouble, and before the first probe had passed.
    FailedStart,
    /// With all that is known of why: the players of the opening match never played, or the server never listened.
    NoStart(String),
}

impl PlayedMatch {
    pub fn record(&mut self) -> &mut ServerRecord {
        match self
            .outcome
            .record
            .as_mut()
            .and_then(|record| record.own.as_mut())
        {
            Some(RoleRecord::Server(record)) => record,
            _ => unreachable!("every match of a server has its record"),
        }
    }
}

impl LiveMatch {
    fn logs(&self, remains: &Remains) -> Vec<String> {
        let server = remains
            .server_log
            .iter()
            .map(|line| format!("the server: {line}"));
        let drivers = remains.driver_logs.iter().flat_map(|(&node, lines)| {
            lines
                .iter()
                .map(move |line| format!("{}: {line}", self.director.stage.name(node)))
        });
        server.chain(drivers).collect()
    }

    fn ending(&self, remains: &Remains, logs: &[String]) -> Ending {
        let stage = &self.director.stage;
        let output = if logs.is_empty() {
            String::new()
        } else {
            format!("\nthe last output was:{}", quoted_lines(logs))
        };
        if let Some(problem) = &self.no_listener {
            return Ending::NoStart(format!("{problem}{output}"));
        }
        let Some(Halt::Broken(violation, _)) = &self.director.halt else {
            return Ending::Judged;
        };
        if is_final(violation.rule) {
            Ending::Judged
        } else if stage.terms.lessons.is_none() && !self.director.has_played() {
            let advice = hints::advice(&Clues {
                entrances: &self.lines.layout.entrances,
                tried: &self.lines.tried,
                listeners: &remains.listeners,
                has_answered: self.has_answered,
            });
            Ending::NoStart(format!(
                "the match did not start, with no trouble: {}\n{advice}{output}",
                violation.actual
            ))
        } else if self.pacing.was_held_up(stage.terms.profile.timeout())
            || stage.was_machine_swamped()
        {
            Ending::Void
        } else if !self.director.has_started() && !stage.course.is_start_troubled {
            Ending::FailedStart
        } else {
            Ending::Judged
        }
    }

    pub(super) fn finish(mut self, case: &Case, remains: Remains) -> Result<PlayedMatch, Error> {
        let logs = self.logs(&remains);
        let ending = self.ending(&remains, &logs);
        let traffic = self.lines.relay.links.traffic;
        let steps = &self.lines.relay.links.schedule.steps;
        let mut own = std::mem::take(&mut self.director.stage.record);
        if !self.lines.has_many_addresses() {
            own.limits
                .insert("all players had one IP address".to_owned());
        }
        let origin = self.director.stage.began.unwrap_or_default();
        for moment in &mut self.trace.moments {
            moment.number -= origin.0 as i64;
        }
        self.trace.is_of_a_match = true;
        if steps.iter().any(Step::is_fuzz) {
            let others = steps.iter().filter(|step| !step.is_fuzz());
            self.trace.explicit_steps = others
                .chain(self.director.damaged())
                .cloned()
                .map(Erased::new)
                .collect();
        }
        let mut outcome = Outcome {
            steps: self.director.reports(),
            tally: self.director.stage.books.tally.clone(),
            trace: self.trace,
            logs,
            ..Outcome::default()
        };
        match self.director.halt.take() {
            Some(Halt::Fatal(error)) => {
                return bad_adapter!("{error}, in {}{}", case.id(), quoted_lines(&outcome.logs));
            }
            Some(Halt::Broken(violation, _)) => {
                let telling = Telling {
                    unit: TimeUnit::Millisecond,
                    is_reliable: traffic.reliable == traffic.sent,
                };
                let has_begun = self.director.stage.began.is_some()
                    || steps
                        .iter()
                        .all(|step| step.is_calm() || step.time.first().is_none());
                let remark = (!has_begun).then(|| "none that is timed has begun".to_owned());
                outcome.trace.story = Some(telling::story(case, telling, remark, &violation));
                let kind = if is_final(violation.rule) {
                    BreachKind::Judged
                } else {
                    BreachKind::Timed
                };
                outcome.breach = Some(Breach {
                    kind,
                    violation,
                    length: case.len(),
                });
            }
            _ => own.passed = 1,
        }
        let mut record = MatchRecord::of_network(traffic, steps, false);
        record.traffic.damaged = self.director.damaged().len() as u64;
        record.own = Some(RoleRecord::Server(own));
        outcome.record = Some(record);
        Ok(PlayedMatch {
            outcome,
            ending,
            lessons: self.director.lessons(Carriers::of(traffic)),
            is_brief: self.no_listener.is_none()
                && self.pacing.now < self.director.stage.terms.patience,
        })
    }
}
