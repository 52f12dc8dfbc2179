//! An authority's pairs.

use tickspec_proto::{Command, Commands, Position, Unit};
use tickspec_reference::arena::{Arena, BOUND, MAX_UNITS, PlayerInput};
use tickspec_reference::authority::{MAX_CREDIT, MAX_PACKET_COMMANDS, MAX_QUEUE};

use super::{Model, Move, order, position};
use crate::base::Random;
use crate::contract::{CaseRequest, Edges, Generator, Script, case_count, roughen};
use crate::roles::authority::{AuthorityConfig, AuthorityRole, Step};
use crate::roles::shared::{move_to, point};
use crate::wire::{CLIENT_PACKET, ClientMessage, Message, Style, WirePacket, styled};

#[derive(Clone, Copy, PartialEq)]
enum Edge {
    FourPlayers,
    FullQueues,
    FullCredit,
    FullArmies,
    /// Every unit is on its way to somewhere far.
    Marching,
    /// A player has no units.
    WipedOut,
    NoGold,
}

const EDGES: [Edge; 7] = [
    Edge::FourPlayers,
    Edge::FullQueues,
    Edge::FullCredit,
    Edge::FullArmies,
    Edge::Marching,
    Edge::WipedOut,
    Edge::NoGold,
];

#[derive(Clone, Copy)]
enum Event {
    Usual(Move),
    /// Every player applies all the commands that a tick allows, and most of them kill or train.
    Brawl,
    /// Packets overlap what the authority has, and what it had no room for comes again.
    Overlap,
    /// Packets whose numbers only seem to fit, or that are too long even if part is old.
    Impostors,
    /// One player floods a tick with packets, and then the others send theirs.
    Crowd,
    /// A backlog is fed until all the credit is spent.
    Backlog,
    /// An order comes again, with another between.
    SameOrder,
}

const EVENTS: [Event; 10] = [
    Event::Usual(Move::Play),
    Event::Usual(Move::Skip),
    Event::Brawl,
    Event::Brawl,
    Event::Brawl,
    Event::Overlap,
    Event::Impostors,
    Event::Crowd,
    Event::Backlog,
    Event::SameOrder,
];

const LONG_CASES: u64 = 4;

pub const GENERATOR: Generator<AuthorityRole> = Generator::new(
    generate,
    LONG_CASES + 2 * case_count(EDGES.len()),
    LONG_CASES,
);

fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<AuthorityRole> {
    let edges = Edges::draw(&EDGES, case.index, rng);
    let players = match case.index {
        0 | 1 => 4,
        2 | 3 => 2,
        _ if edges.has(Edge::FourPlayers) => 4,
        _ => rng.pick(&[2, 2, 2, 3, 4]),
    };
    let config = case.hello.fix(AuthorityConfig { players });
    let mut model = Model::new(rng, config.players);
    if case.index < LONG_CASES {
        model.long_case(case.index);
        return (config, model.steps.0);
    }
    model.ticks(4);
    for (turn, event) in model.rng.some_of(&EVENTS, 5).into_iter().enumerate() {
        // The queues are filled last, since the other edges take ticks to reach.
        for edge in edges.iter().filter(|&edge| edge != Edge::FullQueues) {
            model.reach(edge, turn);
        }
        if edges.has(Edge::FullQueues) && turn >= 2 {
            model.reach(Edge::FullQueues, turn);
        }
        model.meet(event);
        model.ticks(2);
    }
    if case.hello.takes_bytes() {
        model.move_along_an_axis();
    }
    roughen::<AuthorityRole>((config, model.steps.0), case.hello, model.rng)
}

/// A target that a sentinel, a sign or a squared distance may get wrong.
fn odd_target(rng: &mut Random, units: &[Unit]) -> Position {
    let from = units
        .get(rng.index(units.len().max(1)))
        .and_then(|unit| unit.position)
        .unwrap_or_default();
    let (x, y) = rng.pick(&[
        (3.0, 4.0),
        (-5.0, 0.0),
        (0.0, 2.0),
        (0.0, 0.0),
        (0.05, 0.0),
        (5.1, 0.0),
        (1e-20, 0.0),
    ]);
    let near = point(
        (from.x + x).clamp(-BOUND, BOUND),
        (from.y + y).clamp(-BOUND, BOUND),
    );
    let mut edge = || rng.pick(&[-BOUND, BOUND, 0.0, -0.0, -1.0]);
    let (corner, any) = (point(edge(), edge()), position(rng, units));
    rng.pick(&[near, corner, any])
}

fn owned(arena: &Arena, player: usize) -> usize {
    let units = arena.units().iter();
    units.filter(|unit| unit.owner as usize == player).count()
}

impl Model<'_> {
    fn long_case(&mut self, index: u64) {
        let players = self.made.len();
        match index {
            // Rich players fight, first with their gold at its limit, until hundreds of units have
            // lived.
            0 | 1 => {
                self.ticks(1000);
                for round in 0..90 {
                    if round == 0 || self.rng.one_in(5) {
                        self.reach(Edge::FullArmies, 0);
                    }
                    self.brawl(if index == 0 { 3 } else { 1 });
                    let rest = if round < 4 && index == 1 { 110 } else { 3 };
                    self.ticks(rest);
                }
            }
            // A backlog stands for thousands of commands, while a unit walks from corner to corner.
            2 => {
                for round in 0..36 {
                    let corner = if round / 5 % 3 == 0 { BOUND } else { -BOUND };
                    self.made[0].push(move_to(point(corner, corner)).into());
                    self.made[0].extend([Command::default(); 63]);
                    self.send_new(0);
                    self.ticks(if round == 0 { 10 } else { 64 });
                }
            }
            // A player who has spoken is silent for thousands of ticks, and is then very rude.
            _ => {
                for silence in [256, 256, 4096] {
                    self.ticks(silence + 2);
                    // This spends all but one of the credit, and leaves nothing queued.
                    for _ in 0..MAX_CREDIT / 3 {
                        self.give_all(|_| Command::default(), 4);
                        self.ticks(1);
                    }
                }
                for _ in 0..300 {
                    for player in 0..players {
                        self.send(player, 0, vec![Command::default()]);
                    }
                }
                self.brawl(8);
            }
        }
        self.ticks(2);
    }

    /// Sends a target with a coordinate of zero, which is written out.
    fn move_along_an_axis(&mut self) {
        self.ticks(40);
        let target = self.rng.pick(&[point(0.0, 300.0), point(-300.0, 0.0)]);
        let commands = Commands {
            first: self.received[0] as u32 + 1,
            commands: vec![move_to(target).into()],
        };
        let datagram = styled(
            &ClientMessage::Commands(commands).encode(),
            CLIENT_PACKET,
            &[Style::Overridden],
            self.rng,
        );
        self.steps.push(Step::Receive {
            player: 0,
            packet: WirePacket::bytes(datagram),
        });
        self.steps.repeat(Step::Tick, 3);
    }

    /// Gives every player so many commands, and sends them.
    fn give_all(&mut self, mut command: impl FnMut(&mut Self) -> Command, count: usize) {
        for player in 0..self.made.len() {
            for _ in 0..count {
                let command = command(self);
                self.made[player].push(command);
            }
            self.send_new(player);
        }
    }

    fn reach(&mut self, edge: Edge, turn: usize) {
        let players = self.made.len();
        match edge {
            Edge::FullQueues => {
                for player in 0..players {
                    let start = self.received[player];
                    let count = self.rng.pick(&[MAX_QUEUE, MAX_QUEUE, 125]);
                    self.made[player].truncate(start);
                    let mut arena = self.authority.arena().clone();
                    for _ in 0..count {
                        let command = self.fierce_command(&mut arena, player, 0);
                        self.made[player].push(command);
                    }
                    self.send_from(player, start);
                    self.send_from(player, start + MAX_PACKET_COMMANDS);
                }
            }
            Edge::FullCredit if turn == 0 => {
                let count = self.rng.pick(&[124, 125, 130]);
                self.ticks(count);
            }
            Edge::FullArmies if turn.is_multiple_of(2) => {
                self.ticks(3);
                self.give_all(
                    |this| {
                        PlayerInput::Train {
                            kind: this.rng.one_in(5).into(),
                        }
                        .into()
                    },
                    4,
                );
                self.ticks(2);
            }
            Edge::Marching => {
                self.give_all(|this| move_to(position(this.rng, &[])).into(), 1);
                self.ticks(1);
            }
            Edge::WipedOut if turn == 1 && players > 1 => {
                let victim = self.rng.index(players);
                let attacker = if victim == 0 { 1 } else { victim - 1 };
                for _ in 0..12 {
                    let units = self.authority.arena().units();
                    let Some(unit) = units.iter().find(|unit| unit.owner as usize == victim) else {
                        break;
                    };
                    self.made[attacker]
                        .extend([Command::from(PlayerInput::Attack { entity_id: unit.id }); 3]);
                    self.send_new(attacker);
                    self.ticks(3);
                }
            }
            Edge::NoGold if turn.is_multiple_of(2) => {
                self.give_all(
                    |this| {
                        PlayerInput::Train {
                            kind: this.rng.range(0..=1),
                        }
                        .into()
                    },
                    4,
                );
                self.ticks(2);
            }
            _ => {}
        }
    }

    fn meet(&mut self, event: Event) {
        let (players, player) = (self.made.len(), self.rng.index(self.made.len()));
        let received = self.received[player];
        match event {
            Event::Usual(next) => self.play(next),
            Event::Brawl => {
                self.ticks(6);
                self.brawl(3);
            }
            Event::Overlap => {
                self.make(player, 70);
                let start = received.saturating_sub(self.rng.small(63) as usize);
                // What comes again has other contents, which must not replace the first.
                let any = order(self.rng, self.authority.arena().units());
                self.send(player, start as u32 + 1, vec![any.into(); received - start]);
                for ticks in [1, 3, 1] {
                    self.send_from(player, start);
                    self.ticks(ticks);
                }
                self.send_new(player);
            }
            Event::Impostors => {
                let wanted = received as u32 + 1;
                let train = Command::from(PlayerInput::Train { kind: 0 });
                let apart = 1 << self.rng.pick(&[7, 8, 15, 16, 24, 31]);
                let packets = [
                    (wanted + apart - 1, 3),
                    (u32::MAX - self.rng.range(0..=2), 64),
                    (wanted.saturating_sub(self.rng.small(60)).max(1), 65),
                    (wanted + 1, 3),
                    (wanted, 0),
                ];
                for (first, count) in packets {
                    self.send(player, first, vec![train; count]);
                }
            }
            Event::Crowd => {
                for _ in 0..self.rng.past_round(260) {
                    self.send(player, received.max(1) as u32, vec![Command::default()]);
                }
                self.give_all(
                    |this| order(this.rng, this.authority.arena().units()).into(),
                    1,
                );
            }
            Event::Backlog => {
                for _ in 0..if players > 2 { 2 } else { 3 } {
                    let start = self.received[player];
                    self.make(
                        player,
                        200u32
                            .saturating_sub((self.made[player].len().saturating_sub(start)) as u32),
                    );
                    for packet in 0..3 {
                        self.send_from(player, start + packet * MAX_PACKET_COMMANDS);
                    }
                    self.ticks(23);
                }
            }
            Event::SameOrder => {
                let units = self.authority.arena().units();
                let same = Command::from(move_to(odd_target(self.rng, units)));
                let between = [
                    Command::default(),
                    PlayerInput::Train { kind: 0 }.into(),
                    PlayerInput::Attack { entity_id: 0 }.into(),
                ];
                for other in self.rng.some_of(&between, 3) {
                    for command in [same, other, same] {
                        self.made[player].push(command);
                        self.send_new(player);
                        self.ticks(1);
                    }
                }
            }
        }
    }

    fn brawl(&mut self, ticks: u32) {
        for _ in 0..ticks {
            let (mut arena, mood) = (self.authority.arena().clone(), self.rng.range(0..=3));
            for player in 0..self.made.len() {
                for _ in 0..4 {
                    let command = self.fierce_command(&mut arena, player, mood);
                    self.made[player].push(command);
                }
                self.send_new(player);
            }
            self.ticks(1);
        }
    }

    /// A command that suits the arena as the commands before it will leave it. In mood 1 all
    /// attack, and in mood 2 all train.
    fn fierce_command(&mut self, arena: &mut Arena, player: usize, mood: u32) -> Command {
        let enemies: Vec<&Unit> = arena
            .units()
            .iter()
            .filter(|unit| unit.team != player as u32 % 2)
            .collect();
        let weakest = enemies
            .iter()
            .min_by_key(|unit| (unit.health, std::cmp::Reverse(unit.id)));
        let any = enemies.get(self.rng.index(enemies.len().max(1)));
        let train = PlayerInput::Train {
            kind: self.rng.one_in(3).into(),
        };
        let attack = |unit: Option<&&Unit>| {
            unit.map_or(train, |unit| PlayerInput::Attack { entity_id: unit.id })
        };
        let input = match (mood, self.rng.range(0..=11)) {
            _ if owned(arena, player) == 0 => train,
            (1, _) => attack(weakest),
            (2, _) if owned(arena, player) < MAX_UNITS => train,
            (_, 0..=2) => attack(weakest),
            (_, 3) => attack(any),
            (_, 4) => PlayerInput::Attack {
                entity_id: self.last_victims[player],
            },
            (_, 5..=8) => train,
            (_, 9 | 10) => move_to(odd_target(self.rng, arena.units())),
            _ => order(self.rng, arena.units()),
        };
        if let PlayerInput::Attack { entity_id } = input {
            self.last_victims[player] = entity_id;
        }
        arena.apply(player as u32, input.into());
        input.into()
    }
}
