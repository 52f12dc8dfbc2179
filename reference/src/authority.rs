//! The snapshot server.

use std::collections::VecDeque;

use tickspec_proto::client_packet::Msg as ClientMsg;
use tickspec_proto::server_packet::Msg as ServerMsg;
use tickspec_proto::{Command, Commands, Resources, Snapshot};

use crate::arena::Arena;
use crate::{ConfigError, Outgoing, codec};

/// The most commands in one packet.
pub const MAX_PACKET_COMMANDS: usize = 64;
/// The most commands that wait for one player.
pub const MAX_QUEUE: usize = 128;
/// The most credit that a player banks.
pub const MAX_CREDIT: u32 = 128;
/// The most commands of one player that a tick applies.
pub const MAX_COMMANDS_PER_TICK: u32 = 4;

#[derive(Clone, Debug, Default, PartialEq)]
struct Player {
    ack: u32,
    queue: VecDeque<Command>,
    credit: u32,
}

/// Applies the players' commands to the arena, and tells each player the result.
#[derive(Clone, Debug, PartialEq)]
pub struct Authority {
    arena: Arena,
    players: Vec<Player>,
    ticks: u32,
}

impl Authority {
    /// Starts a match of 1 to 4 players.
    pub fn new(players: usize) -> Result<Self, ConfigError> {
        Ok(Self {
            arena: Arena::new(players)?,
            players: vec![Player::default(); players],
            ticks: 0,
        })
    }

    /// Takes a datagram from a player. A player that the match lacks is ignored.
    pub fn receive(&mut self, player: usize, datagram: &[u8]) {
        // [authority.packet.drop]
        let (Some(player), Some(ClientMsg::Commands(Commands { first, commands }))) =
            (self.players.get_mut(player), codec::decode_client(datagram))
        else {
            return;
        };
        if first == 0 || commands.len() > MAX_PACKET_COMMANDS {
            return;
        }
        for (number, command) in (u64::from(first)..).zip(commands) {
            // [authority.queue.order] [authority.queue.bound]
            let wanted = u64::from(player.ack) + player.queue.len() as u64 + 1;
            if number == wanted && player.queue.len() < MAX_QUEUE {
                player.queue.push_back(command);
            }
        }
    }

    /// For a host whose player has a new predictor: its commands are numbered from 1 again.
    pub fn reconnect(&mut self, player: usize) {
        if let Some(player) = self.players.get_mut(player) {
            player.ack = 0;
            player.queue.clear();
        }
    }

    /// Advances one tick, and returns a snapshot for each player.
    pub fn tick(&mut self) -> Vec<Outgoing> {
        for (number, player) in (0..).zip(&mut self.players) {
            // [authority.credit.earn] [authority.credit.limit]
            player.credit = (player.credit + 1).min(MAX_CREDIT);
            let count = player
                .credit
                .min(MAX_COMMANDS_PER_TICK)
                .min(player.queue.len() as u32);
            player.credit -= count;
            player.ack = player.ack.saturating_add(count);
            for command in player.queue.drain(..count as usize) {
                self.arena.apply(number, command);
            }
        }
        self.arena.pay_income();
        // [authority.snapshot.everyone]
        self.ticks = self.ticks.saturating_add(1);
        let send = |(seat, player)| Outgoing {
            seat,
            datagram: codec::encode_server(ServerMsg::Snapshot(self.snapshot(player))),
        };
        self.players.iter().enumerate().map(send).collect()
    }

    fn snapshot(&self, player: &Player) -> Snapshot {
        Snapshot {
            tick: self.ticks,
            // [authority.snapshot.ack]
            ack: player.ack,
            queued: player.queue.len() as u32,
            // [authority.snapshot.state]
            units: self.arena.units().to_vec(),
            resources: (0..)
                .zip(self.arena.gold())
                .map(|(player, &gold)| Resources { player, gold })
                .collect(),
        }
    }

    /// The game state.
    pub fn arena(&self) -> &Arena {
        &self.arena
    }

    /// The game state, for a host to change between ticks.
    pub fn arena_mut(&mut self) -> &mut Arena {
        &mut self.arena
    }
}
