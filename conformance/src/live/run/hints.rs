//! Says why a game did not start.

use tickspec_spec::rules::STACK_RECOVERY_PROGRESS;

use super::one_match::PlayedMatch;
use super::programs::Commands;
use crate::base::quoted_lines;
use crate::contract::Violation;
use crate::live::relay::NO_ANSWER;
use crate::live::template::Template;

/// For a match with no faults in which not every player got going.
pub fn no_start(game: &Commands, violation: &Violation, played: &PlayedMatch) -> String {
    let hint = advice(game, violation, played).map(|cause| format!("\n{cause}"));
    format!(
        "the match did not start, with no network faults: {}{}\nthe last output was:{}",
        violation.actual,
        hint.unwrap_or_default(),
        quoted_lines(&played.outcome.logs)
    )
}

fn advice<'a>(game: &Commands, violation: &Violation, played: &'a PlayedMatch) -> Option<&'a str> {
    if played.was_refused {
        return Some(
            "a player called the server by TCP, and nothing listens for TCP on 127.0.0.1 at its {port}",
        );
    } else if game.server.is_some() && played.has_packets && !played.has_server_sent {
        return Some(NO_ANSWER);
    } else if violation.rule != STACK_RECOVERY_PROGRESS {
        // A program that has exited says why itself.
        return None;
    }
    let has = |words: &[Template], names| words.iter().any(|word| word.has(names));
    Some(match (&game.server, &played.output_problem) {
        (Some(server), _) if !has(server, &["listen", "port"]) => {
            "the server must bind {listen} or {port}, and its command has neither"
        }
        _ if !has(&game.player, &["server", "server_port", "peers"]) => {
            "a player must write to {server} or {peers}, and its command has neither"
        }
        (Some(_), _) if !played.has_packets => {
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
