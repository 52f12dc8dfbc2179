//! The situations of an authority's step.

use tickspec_reference::arena::{MAX_UNITS, PlayerInput};
use tickspec_reference::authority::{MAX_COMMANDS_PER_TICK, MAX_CREDIT, MAX_QUEUE};

use super::{AuthorityJudge, Player, is_attack, is_train};
use crate::contract::{Situations, holding};
use crate::roles::authority::{COMMANDS, Step};
use crate::wire::{ClientMessage, Reading};

pub fn of(judge: &AuthorityJudge, step: &Step) -> Situations {
    let (players, units) = (&judge.players, judge.arena.units());
    let army = |player: usize| {
        units
            .iter()
            .filter(|unit| unit.owner as usize == player)
            .count()
    };
    let mut found = holding([
        ("there are four players", players.len() == 4),
        (
            "a queue is full",
            players.iter().any(|player| player.queue.len() == MAX_QUEUE),
        ),
        (
            "credit is full",
            players.iter().any(|player| player.credit == MAX_CREDIT),
        ),
        (
            "gold is near its limit",
            judge.arena.gold().iter().any(|&gold| gold > 990),
        ),
        (
            "an army is full",
            (0..players.len()).any(|player| army(player) == MAX_UNITS),
        ),
        (
            "a player has no units",
            (0..players.len()).any(|player| army(player) == 0),
        ),
        (
            "many units have lived",
            units.iter().any(|unit| unit.id > 32),
        ),
        ("the match is long", judge.ticks > 255),
    ]);
    let due = |player: &Player| {
        player
            .queue
            .len()
            .min((player.credit + 1).min(MAX_COMMANDS_PER_TICK) as usize)
    };
    let anyone = |is_kind: fn(&PlayerInput) -> bool| {
        let commands = players
            .iter()
            .flat_map(|player| player.queue.iter().take(due(player)));
        commands
            .filter_map(|&command| PlayerInput::from_command(command))
            .any(|order| is_kind(&order))
    };
    found.extend(match step {
        Step::Tick => holding([
            ("a tick", true),
            (
                "every player applies four commands",
                players.len() > 1 && players.iter().all(|player| due(player) == 4),
            ),
            (
                "a move",
                anyone(|order| matches!(order, PlayerInput::Move { .. })),
            ),
            ("an attack", anyone(is_attack)),
            ("a unit is ordered", anyone(is_train)),
        ]),
        Step::Receive { player, packet } => match packet.read(&COMMANDS) {
            Reading::Regular(message) => {
                let ClientMessage::Commands(commands) = &*message else {
                    return found;
                };
                let wanted = players[*player].ack + players[*player].queue.len() as u32 + 1;
                holding([
                    ("a packet", true),
                    ("a packet repeats commands", commands.first < wanted),
                    ("a packet follows a hole", commands.first > wanted),
                ])
            }
            _ => holding([("a bad datagram", true)]),
        },
    });
    found
}
