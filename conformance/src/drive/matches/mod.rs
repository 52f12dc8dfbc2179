//! Plays the cases of a role of simulated matches.

mod damage;
mod nodes;
mod play;
mod settings;
mod sharing;
pub mod telling;
mod twins;

use super::JobSource;
use crate::base::{Error, bad_adapter};
use crate::contract::{Breach, BreachKind, Case, Endurance, Halt, MatchConfig, Outcome};
use crate::net::{Step, Telling, TimeUnit};
use crate::roles::matches::{MatchJudge, MatchRole, played_steps};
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
    let steps = Vec::from_iter(played_steps(&case.entries).into_iter().cloned());
    let twin = |session: &mut Session<'_>, own_steps| {
        twins::play::<J>(session, config, &steps, own_steps, shares)
    };
    let is_upset = |step: &Step| step.is_trouble() || step.changes_company();
    let mut yardstick = None;
    if steps.iter().any(is_upset) && !steps.iter().any(Step::is_fuzz) {
        yardstick = match twin(session, Vec::new()) {
            Err(Halt::Fatal(error)) => return Err(error),
            result => result.unwrap_or_default(),
        };
    }
    let endurance = session
        .settings
        .wanted
        .map_or(Endurance::GoesOn, Endurance::GoesOnUntil);
    let mut game = Match::<J>::new(session, config, steps.clone());
    game.endure(endurance);
    if let Some(yardstick) = &yardstick {
        game.judge.measure(Some(yardstick));
    }
    let mut result = game.play(shares);
    let last_damage = game.tell_last_damage();
    let mut outcome = game.finish(matches!(result, Err(Halt::Excused)));
    if let (Ok(()), Some(record), Some(_)) = (&result, &outcome.record, yardstick) {
        let twin = |own_steps| twin(session, own_steps);
        result = J::judge_beside_twin(config, record, twin, &mut outcome.tally);
    }
    let breach = |violation, kind| Breach {
        violation,
        length: case.len(),
        kind,
    };
    let endured = outcome.tally.endured.drain(..);
    outcome.earlier_breaches = endured
        .map(|violation| breach(violation, BreachKind::Judged))
        .collect();
    outcome.breach = match result {
        Err(Halt::Fatal(error)) => return Err(error),
        Err(Halt::Broken(violation, kind)) => Some(breach(violation, kind)),
        // A rule that is broken says more. And a shrinker's candidate is only one that does not fail.
        Err(Halt::Unjudgeable(why))
            if outcome.earlier_breaches.is_empty() && session.settings.wanted.is_none() =>
        {
            return bad_adapter!("no verdict is possible, since in {} {why}", case.id());
        }
        Ok(()) | Err(Halt::Excused | Halt::Over | Halt::Unjudgeable(_) | Halt::OutOfTime) => {
            outcome.has_endured = !outcome.earlier_breaches.is_empty();
            outcome.earlier_breaches.pop()
        }
    };
    if let Some(breach) = &outcome.breach {
        let traffic = outcome
            .record
            .as_ref()
            .map(|record| record.traffic)
            .unwrap_or_default();
        let telling = Telling {
            unit: TimeUnit::Tick,
            is_reliable: traffic.held_up > 0 && traffic.lost == 0,
        };
        outcome.trace.story = Some(telling::story(
            case,
            telling,
            last_damage,
            &breach.violation,
        ));
    }
    Ok(outcome)
}
