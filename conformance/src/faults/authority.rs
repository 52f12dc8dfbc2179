//! Authorities with a known fault, and authorities that use a freedom of the spec. All of them
//! compute in doubles.

use std::collections::VecDeque;

use tickspec_proto::client_packet::Msg as ClientMsg;
use tickspec_proto::server_packet::Msg as ServerMsg;
use tickspec_proto::{Command, Commands, Resources, Snapshot, Unit};
use tickspec_reference::Outgoing;
use tickspec_reference::arena::{self, Arena, PlayerInput};
use tickspec_reference::codec::{decode_client, encode_server};

use super::{DatagramClass, deviations, replace, restyled};
use crate::roles::authority::{Authority, AuthorityConfig, AuthorityRole, COMMANDS};
use crate::roles::shared::point;
use crate::subject::Subject;
use crate::wire::{CLIENT_PACKET, SERVER_PACKET};
use Kind::*;

deviations! {
    faults {
        TrustsTargets "authority-trusts-targets" ARENA_MOVE_TARGET
            "takes any target that is a number";
        FastDiagonals "authority-fast-diagonals" ARENA_MOVE_STEP
            "moves at full speed along each axis";
        Overshoots "authority-overshoots" ARENA_MOVE_STEP
            "takes a whole step however near the target is";
        FriendlyFire "authority-friendly-fire" ARENA_ATTACK_DAMAGE
            "lets a player attack its own team";
        UnknownEntity "authority-unknown-entity" STDIO_REPLY_ALIVE
            "unwraps the victim of an attack";
        Undead "authority-undead" ARENA_ATTACK_DEATH "keeps a unit that has no health";
        NoUnitLimit "authority-no-unit-limit" ARENA_TRAIN_UNIT "trains a fifth unit";
        LongPackets "authority-long-packets" AUTHORITY_PACKET_DROP
            "takes more than 64 commands from a packet";
        Duplicates "authority-applies-duplicates" AUTHORITY_QUEUE_ORDER
            "queues a command each time that it arrives";
        JumpsHoles "authority-jumps-holes" AUTHORITY_QUEUE_ORDER
            "takes commands that follow a hole";
        NumberWrap "authority-16-bit-commands" AUTHORITY_QUEUE_ORDER
            "compares command numbers in 16 bits";
        EndlessQueue "authority-endless-queue" AUTHORITY_QUEUE_BOUND
            "queues any number of commands";
        NoBanking "authority-no-banking" AUTHORITY_CREDIT_EARN
            "applies one command a tick, so a backlog never clears";
        SpeedCheat "authority-speed-cheat" AUTHORITY_CREDIT_LIMIT
            "applies four commands a tick without credit";
        EndlessCredit "authority-endless-credit" AUTHORITY_CREDIT_LIMIT
            "banks credit without limit";
        MovesEveryone "authority-moves-everyone" AUTHORITY_COMMAND_OWNER
            "orders every unit of the player's team";
        SharedLimit "authority-shared-limit" AUTHORITY_CREDIT_EARN
            "applies at most 15 commands a tick for all players together";
        BountyOnly "authority-no-income-in-a-kill" AUTHORITY_TICK_INCOME
            "pays no income in a tick in which a unit dies";
        SmallIds "authority-8-bit-ids" ARENA_TRAIN_UNIT "numbers units in one byte";
        NoGoldCap "authority-no-gold-cap" AUTHORITY_TICK_INCOME "lets gold pass 1,000";
        EarlyTick "authority-tick-off-by-one" AUTHORITY_SNAPSHOT_EVERYONE
            "labels each snapshot one tick early";
        AcksReceived "authority-acks-received" AUTHORITY_SNAPSHOT_ACK
            "acknowledges commands that it has not applied";
        NoTargets "authority-omits-targets" AUTHORITY_SNAPSHOT_STATE
            "leaves move targets out of snapshots";
        Deltas "authority-sends-deltas" AUTHORITY_SNAPSHOT_STATE
            "sends only the units that are moving, with no baseline";
    }
    variants {
        Doubles "authority-doubles" "computes in doubles, and is otherwise plain";
        Reversed "authority-reversed-order"
            "lists players, units and resources last first, and sends a member of its own";
        OddEncoding "authority-odd-encoding" "pads numbers, reorders fields and adds unknown ones";
        ReadsAmbiguous "authority-reads-ambiguous" "finds a command in every ambiguous datagram";
    }
}

#[derive(Clone, Default)]
struct Player {
    ack: u32,
    queue: VecDeque<Command>,
    credit: u32,
    gold: u32,
}

struct Deviant {
    kind: Kind,
    players: Vec<Player>,
    /// Each unit, and its position in doubles.
    units: Vec<(Unit, [f64; 2])>,
    last_id: u64,
    ticks: u32,
}

fn install(subject: &mut Subject, kind: Kind) {
    replace::<AuthorityRole>(subject, move |config| new(config, kind));
}

fn new(config: &AuthorityConfig, kind: Kind) -> Box<dyn Authority> {
    let start = Arena::new(config.players).expect("the reference has accepted the configuration");
    let units = start
        .units()
        .iter()
        .map(|&unit| (unit, [100.0 * f64::from(unit.owner), 0.0]))
        .collect();
    let players = start
        .gold()
        .iter()
        .map(|&gold| Player {
            gold,
            ..Player::default()
        })
        .collect();
    Box::new(Deviant {
        kind,
        players,
        units,
        last_id: config.players as u64,
        ticks: 0,
    })
}

impl Authority for Deviant {
    fn receive(&mut self, player: usize, datagram: &[u8]) {
        let (kind, player) = (self.kind, &mut self.players[player]);
        let Commands { first, commands } = match decode_client(datagram) {
            _ if kind == ReadsAmbiguous
                && DatagramClass::of(datagram, CLIENT_PACKET, COMMANDS.members)
                    == DatagramClass::Ambiguous =>
            {
                Commands {
                    first: player.ack + player.queue.len() as u32 + 1,
                    commands: vec![PlayerInput::Train { kind: 0 }.into()],
                }
            }
            Some(ClientMsg::Commands(packet))
                if packet.first > 0 && (packet.commands.len() <= 64 || kind == LongPackets) =>
            {
                packet
            }
            _ => return,
        };
        for (number, command) in (u64::from(first)..).zip(commands) {
            let wanted = u64::from(player.ack) + player.queue.len() as u64 + 1;
            let is_taken = match kind {
                Duplicates => number <= wanted,
                JumpsHoles => number >= wanted,
                NumberWrap => number as u16 == wanted as u16,
                _ => number == wanted,
            };
            if is_taken && (player.queue.len() < 128 || kind == EndlessQueue) {
                player.queue.push_back(command);
            }
        }
    }

    fn tick(&mut self) -> Vec<Outgoing> {
        let mut allowed = if self.kind == SharedLimit { 15 } else { 16 };
        let alive: Vec<u64> = self.units.iter().map(|(unit, _)| unit.id).collect();
        for number in 0..self.players.len() {
            let player = &mut self.players[number];
            player.credit = match self.kind {
                NoBanking => 1,
                SpeedCheat => 4,
                EndlessCredit => player.credit + 1,
                _ => (player.credit + 1).min(128),
            };
            let count = player
                .credit
                .min(4)
                .min(player.queue.len() as u32)
                .min(allowed);
            allowed -= count;
            (player.credit, player.ack) = (player.credit - count, player.ack + count);
            let commands: Vec<Command> = player.queue.drain(..count as usize).collect();
            for command in commands {
                self.apply(number as u32, PlayerInput::from_command(command));
            }
        }
        let is_dead = |&id: &u64| self.units.iter().all(|(unit, _)| unit.id != id);
        if self.kind != BountyOnly || !alive.iter().any(is_dead) {
            for player in 0..self.players.len() {
                self.earn(player, 1);
            }
        }
        self.ticks += 1;
        let mut sent: Vec<Outgoing> = (0..self.players.len())
            .map(|seat| Outgoing {
                seat,
                datagram: self.snapshot(seat),
            })
            .collect();
        if self.kind == Reversed {
            sent.push(Outgoing {
                seat: 0,
                datagram: vec![0x7a, 0x01, 0xff],
            });
            sent.reverse();
        }
        sent
    }
}

impl Deviant {
    fn earn(&mut self, player: usize, amount: u32) {
        let gold = &mut self.players[player].gold;
        *gold = (*gold + amount).min(if self.kind == NoGoldCap {
            u32::MAX
        } else {
            1000
        });
    }

    fn apply(&mut self, player: u32, order: Option<PlayerInput>) {
        match order {
            Some(PlayerInput::Attack { entity_id }) => self.attack(player, entity_id),
            Some(PlayerInput::Train { kind }) => self.train(player, kind),
            _ => {}
        }
        let kind = self.kind;
        for (unit, [x, y]) in self.units.iter_mut().filter(|(unit, _)| {
            unit.owner == player || (kind == MovesEveryone && unit.team == player % 2)
        }) {
            match order {
                Some(PlayerInput::Move { target }) if arena::is_valid(target) => {
                    unit.target = Some(target)
                }
                Some(PlayerInput::Move { target })
                    if kind == TrustsTargets && !(target.x + target.y).is_nan() =>
                {
                    unit.target = Some(target)
                }
                Some(PlayerInput::Attack { .. }) => unit.target = None,
                _ => {}
            }
            let (Some(target), Some(stats)) = (unit.target, arena::kind(unit.kind)) else {
                continue;
            };
            let dx = f64::from(target.x) - *x;
            let dy = f64::from(target.y) - *y;
            let speed = f64::from(stats.speed);
            let distance = if kind == FastDiagonals {
                dx.abs().max(dy.abs())
            } else {
                dx.hypot(dy)
            };
            let share = if distance > speed || (kind == Overshoots && distance > 0.0) {
                speed / distance
            } else {
                1.0
            };
            (*x, *y) = (*x + dx * share, *y + dy * share);
        }
    }

    fn own_kinds(&self, player: u32) -> impl Iterator<Item = &'static arena::Kind> {
        self.units
            .iter()
            .filter(move |(unit, _)| unit.owner == player)
            .filter_map(|(unit, _)| arena::kind(unit.kind))
    }

    fn attack(&mut self, player: u32, entity_id: u64) {
        let damage: u32 = self.own_kinds(player).map(|kind| kind.damage).sum();
        let Some(index) = self.units.iter().position(|(unit, _)| unit.id == entity_id) else {
            return assert!(self.kind != UnknownEntity, "no entity {entity_id}");
        };
        let victim = &mut self.units[index].0;
        if victim.team != player % 2 || self.kind == FriendlyFire {
            victim.health = victim.health.saturating_sub(damage);
        }
        if victim.health == 0 && self.kind != Undead {
            self.units.remove(index);
            self.earn(player as usize, 10);
        }
    }

    fn train(&mut self, owner: u32, kind: u32) {
        let has_room = self.own_kinds(owner).count() < 4 || self.kind == NoUnitLimit;
        let gold = &mut self.players[owner as usize].gold;
        if let Some(stats) = arena::kind(kind).filter(|stats| has_room && *gold >= stats.cost) {
            *gold -= stats.cost;
            self.last_id += 1;
            let unit = Unit {
                id: if self.kind == SmallIds {
                    self.last_id % 256
                } else {
                    self.last_id
                },
                owner,
                team: owner % 2,
                kind,
                health: stats.health,
                ..Unit::default()
            };
            self.units.push((unit, [100.0 * f64::from(owner), 0.0]));
        }
    }

    fn snapshot(&self, player: usize) -> Vec<u8> {
        let (Player { ack, queue, .. }, kind) = (&self.players[player], self.kind);
        let units = self
            .units
            .iter()
            .filter(|(unit, _)| kind != Deltas || unit.target.is_some())
            .map(|&(unit, [x, y])| Unit {
                position: Some(point(x as f32, y as f32)),
                target: unit.target.filter(|_| kind != NoTargets),
                ..unit
            });
        let mut snapshot = Snapshot {
            tick: self.ticks - u32::from(kind == EarlyTick),
            ack: if kind == AcksReceived {
                ack + queue.len() as u32
            } else {
                *ack
            },
            queued: queue.len() as u32,
            units: units.collect(),
            resources: (0..)
                .zip(&self.players)
                .map(|(player, has)| Resources {
                    player,
                    gold: has.gold,
                })
                .collect(),
        };
        if kind == Reversed {
            snapshot.units.reverse();
            snapshot.resources.reverse();
        }
        let datagram = encode_server(ServerMsg::Snapshot(snapshot));
        if kind == OddEncoding {
            restyled(datagram, SERVER_PACKET)
        } else {
            datagram
        }
    }
}
