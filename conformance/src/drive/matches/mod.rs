//! Plays the cases of a role of simulated matches.

mod damage;
mod nodes;
mod play;
mod sharing;
pub mod telling;

use super::JobSource;
use crate::base::Error;
use crate::contract::{Breach, Case, Halt, MatchConfig, Outcome};
use crate::net::{Effect, Step, TimeUnit};
use crate::roles::matches::{MatchJudge, MatchRole, steps_of};
use crate::subject::Session;
pub use play::Match;

pub fn play<J: MatchJudge>(
    session: &mut Session<'_>,
    source: &mut dyn JobSource,
) -> Result<(), Error> {
    while let Some(job) = source.next() {
        session.pulse.set_case(Some(&job.case));
        let play = |session: &mut Session<'_>, shares| play_case::<J>(session, &job.case, shares);
        // A recorded match is for a report, which shows each node's own log.
        let may_share = J::Role::terms(&session.hello).many_nodes
            && !session.in_process()
            && !session.settings.record;
        let outcome = if may_share {
            sharing::play(session, job.case.role.name(), play)
        } else {
            play(session, false)
        };
        session.pulse.set_case(None);
        source.done(job, outcome?);
    }
    Ok(())
}

/// `shares` says whether the nodes share a process.
fn play_case<J: MatchJudge>(
    session: &mut Session<'_>,
    case: &Case,
    shares: bool,
) -> Result<Outcome, Error> {
    let config: MatchConfig = *case.config.get();
    let steps = Vec::from_iter(steps_of(&case.entries).into_iter().cloned());
    let mut game = Match::<J>::new(session, config, steps.clone());
    let mut result = game.play(shares);
    let last_damage = game.tell_last_damage();
    let mut outcome = game.finish(matches!(result, Err(Halt::Excused)));
    if result.is_ok() {
        result = judge_beside_twin::<J>(session, config, steps, shares, &mut outcome);
    }
    match result {
        Ok(()) | Err(Halt::Excused | Halt::Over | Halt::OutOfTime) => {}
        Err(Halt::Fatal(error)) => return Err(error),
        Err(Halt::Broken(violation, kind)) => {
            outcome.trace.story = Some(telling::story(
                case,
                TimeUnit::Tick,
                last_damage,
                &violation,
            ));
            outcome.breach = Some(Breach {
                violation,
                length: case.len(),
                kind,
            });
        }
    }
    Ok(outcome)
}

fn judge_beside_twin<J: MatchJudge>(
    session: &mut Session<'_>,
    config: MatchConfig,
    mut steps: Vec<Step>,
    shares: bool,
    outcome: &mut Outcome,
) -> Result<(), Halt> {
    let is_calm =
        |step: &Step| matches!(step.effect, Effect::Latency { .. } | Effect::Linger { .. });
    let Some(record) = outcome
        .record
        .as_ref()
        .filter(|_| !steps.iter().all(is_calm))
    else {
        return Ok(());
    };
    steps.retain(is_calm);
    let play_twin = || {
        let mut twin = Match::<J>::new(session, config, steps);
        let result = twin.play(shares);
        let twin = twin.finish(false);
        outcome.steps += twin.steps;
        match result {
            Ok(()) => Ok(twin.record),
            Err(fatal @ Halt::Fatal(_)) => Err(fatal),
            // A rule that the twin breaks is for the cases with no faults to report.
            Err(_) => Ok(None),
        }
    };
    J::judge_beside_twin(config, record, play_twin, &mut outcome.tally)
}
