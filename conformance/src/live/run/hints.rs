//! Says why a game did not start.

use tickspec_spec::rules::STACK_RECOVERY_PROGRESS;

use super::suspect::Suspect;
use super::{Plan, Template};
use crate::base::quoted_lines;

/// For a match with no faults in which not every player got going.
pub fn no_start(plan: &Plan<'_>, suspect: &Suspect) -> String {
    let hint = likely_cause(plan, suspect).map(|cause| format!("\n{cause}"));
    format!(
        "the match did not start, with no faults: {}{}\nthe last output was:{}",
        suspect.violation.actual,
        hint.unwrap_or_default(),
        quoted_lines(&suspect.played.logs)
    )
}

fn likely_cause<'a>(plan: &Plan<'_>, suspect: &'a Suspect) -> Option<&'a str> {
    // A program that has exited says why itself.
    if suspect.violation.rule != STACK_RECOVERY_PROGRESS {
        return None;
    }
    let has = |words: &[Template], names| words.iter().any(|word| word.has(names));
    let game = &plan.game;
    Some(match (&game.server, &suspect.played.output_problem) {
        (Some(server), _) if !has(server, &["listen", "port"]) => {
            "the server must bind {listen} or {port}, and its command has neither"
        }
        _ if !has(&game.player, &["server", "server_port", "peers"]) => {
            "a player must write to {server} or {peers}, and its command has neither"
        }
        (Some(_), _) if suspect.played.traffic.sent == 0 => {
            "players start once the server has printed `tickspec ready`, or on Linux has bound its port"
        }
        (_, Some(problem)) => problem,
        _ if game.log.is_some() => {
            "write `tickspec frame=N` to the log and flush it. A slow game needs a longer --start-timeout"
        }
        _ => {
            "print `tickspec frame=N` and flush it, or name the game's log with --log. A slow game needs a longer --start-timeout"
        }
    })
}
