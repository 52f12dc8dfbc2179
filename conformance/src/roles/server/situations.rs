//! The kinds of trouble that tell a server's bugs apart.

use crate::contract::{Case, MatchConfig, Situations};
use crate::net::{Effect, Live, Step, Ticks};
use crate::roles::matches::steps_of;

/// A calm match that lasts for longer than this is a trouble of its own.
const LONG_MATCH: Ticks = Ticks(5000);

pub fn of(case: &Case) -> Situations {
    let steps = steps_of(&case.entries).into_iter();
    let mut situations = Situations::from_iter(steps.filter_map(of_step));
    if !case.config.get::<MatchConfig>().clean_start {
        situations.insert("trouble meets the start");
    }
    situations
}

fn of_step(step: &Step) -> Option<&'static str> {
    Some(match &step.effect {
        Effect::Harm(_) => "the network misbehaves",
        Effect::HandshakeDrop { .. } => "a first packet is lost",
        Effect::Damage { .. } | Effect::Inject { .. } => "a message is damaged",
        Effect::Play { .. } if step.time.end() > LONG_MATCH => "the match is long",
        Effect::Leave | Effect::Vanish => "a player leaves",
        Effect::Live(live) => match live {
            Live::Close | Live::Reset => "a player leaves",
            Live::Split { .. } => "writes are split",
            Live::Merge { .. } => "writes are merged",
            Live::Stall => "a player stops reading",
            Live::Rejoin { .. } => "a player rejoins",
            Live::Forge => "a seat is forged",
            Live::Lobby { .. } => "a player leaves the lobby",
            Live::Pad => "inputs are long",
            Live::Extra => "an extra player joins",
            Live::Room { .. } => "another room plays",
            Live::Stranger { .. } => "a stranger connects",
            Live::OneAddress => "the players have one address",
            Live::Rush => "the players join at once",
        },
        _ => return None,
    })
}
