//! Whether a match's nodes may share one process.
//!
//! That is several times faster, but netcode that keeps a global would then act otherwise than it
//! does in a game. So the first match, and the first that fails, are also played with a process for
//! each node, and any difference ends the sharing.

use crate::base::{Error, lock};
use crate::contract::Outcome;
use crate::subject::{Session, Sharing};

/// `play` is told whether to share, and plays the same match each time.
pub fn play(
    session: &mut Session<'_>,
    role: &'static str,
    play: impl Fn(&mut Session<'_>, bool) -> Result<Outcome, Error>,
) -> Result<Outcome, Error> {
    let sharing = lock(&session.sharing).get(role).copied();
    if sharing == Some(Sharing::Differs) {
        return play(session, false);
    }
    let shared = play(session, true)?;
    let finding = match shared.breach {
        None => Sharing::PassesAlike,
        Some(_) => Sharing::FailsAlike,
    };
    if sharing >= Some(finding) {
        return Ok(shared);
    }
    let apart = play(session, false)?;
    let finding = if gist(&shared) == gist(&apart) {
        finding
    } else {
        Sharing::Differs
    };
    let mut findings = lock(&session.sharing);
    let known = findings.entry(role).or_insert(finding);
    *known = finding.max(*known);
    Ok(apart)
}

fn gist(outcome: &Outcome) -> impl PartialEq {
    let rule = outcome.breach.as_ref().map(|breach| breach.violation.rule);
    let packets = outcome.record.as_ref().map(|record| record.traffic.sent);
    (rule, outcome.steps, packets, outcome.tally.counts)
}
