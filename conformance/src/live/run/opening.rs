//! The opening match, which has no faults. It shows that the game starts, how long that takes, and
//! whether a player is the host.

use super::game::{Game, Lessons};
use super::hints;
use super::one_match::PlayedMatch;
use crate::base::{Error, bad_adapter};
use crate::contract::{Case, Outcome, Rate};
use crate::roles::run::{GameTerms, Host, Signs, is_final};
use crate::subject::Settings;

/// How often it may break a rule that is not final.
const TRIES: u64 = 3;

/// `None` if it was called off.
pub fn play(
    game: &Game,
    case: &Case,
    settings: Settings,
    is_called_off: &dyn Fn() -> bool,
) -> Result<Option<Outcome>, Error> {
    let mut terms = game.first_terms(settings);
    let mut failures = 0;
    let mut earlier: Option<PlayedMatch> = None;
    loop {
        let Some(mut played) = game.play(case, terms, is_called_off)? else {
            return Ok(None);
        };
        if let Some(earlier) = earlier.take() {
            played.follow(earlier);
        }
        match &played.outcome.breach {
            None if played.outcome.skip_reason.is_some() => return Ok(Some(played.outcome)),
            None if needs_another_cut(&mut terms, &played.signs) => {}
            None => return Ok(Some(pass(game, played, terms, failures))),
            Some(_) if played.signs.is_offline => return Ok(Some(never_played_together(played))),
            Some(breach) => {
                failures += 1;
                let is_final = is_final(breach.violation.rule);
                let has_waited_in_full = played.length >= terms.start;
                if !is_final
                    && played.startup.is_none()
                    && (failures == TRIES || has_waited_in_full)
                {
                    return bad_adapter!(
                        "{}",
                        hints::no_start(&game.commands, &breach.violation, &played)
                    );
                } else if is_final || failures == TRIES {
                    played.outcome.rate = Some(Rate {
                        failed: if is_final { 1 } else { failures },
                        played: failures,
                    });
                    return Ok(Some(played.outcome));
                }
            }
        }
        earlier = Some(played);
    }
}

/// Takes in what the match has shown, and sets the cut with which it is to be played again, if any.
fn needs_another_cut(terms: &mut GameTerms, signs: &Signs) -> bool {
    if let Some(host) = signs.host {
        terms.host = Host::Player(host);
        return true;
    } else if terms.host == Host::Unknown {
        terms.host = Host::None;
    }
    // Among peers who all wait, the counts have stopped with the frames.
    let has_authority = terms.profile.has_server || terms.host != Host::None;
    terms.tests_counts = !terms.tests_counts && has_authority && signs.has_counts;
    terms.tests_counts
}

fn pass(game: &Game, mut played: PlayedMatch, terms: GameTerms, failures: u64) -> Outcome {
    game.lessons.get_or_init(|| Lessons {
        host: terms.host,
        startup: played.startup.unwrap_or_default(),
    });
    let record = played.record();
    if let Host::Player(host) = terms.host {
        record.notes.insert(format!(
            "player {host} plays on by itself, so it was taken for the host"
        ));
    }
    if failures > 0 {
        record.limits.insert(format!(
            "the match with no network faults passed only at try {}",
            failures + 1
        ));
    }
    played.outcome
}

/// With no faults, that is no bug in the netcode: there is none to be seen.
fn never_played_together(mut played: PlayedMatch) -> Outcome {
    played.record().lack = played.outcome.breach.take().map(|breach| {
        format!(
            "with no network faults, {}. Print only frames that are final, or in a snapshot game, the newest server tick \
             that has been applied",
            breach.violation.actual
        )
    });
    played.outcome.skip_reason = Some("its players do not play together");
    played.outcome
}
