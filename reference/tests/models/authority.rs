//! `spec/authority.md`. The model says which commands each tick applies. The test plays them in an
//! arena, which it keeps itself because positions are measured afresh from what was reported.

use std::ops::Range;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest_state_machine::{ReferenceStateMachine, StateMachineTest};
use tickspec_reference::authority::Authority;
use tickspec_reference::proto::{client_packet::Msg, server_packet::Msg as Sent, *};

use crate::arena::{Arena, ROUNDING, TOLERANCE, assert_near, orders, point};
use crate::wire::{self, Form, forms};

#[derive(Clone, Debug)]
pub enum Step {
    Tick(u32),
    Receive(usize, Option<Msg>, Form),
}

#[derive(Clone, Debug, Default)]
struct Player {
    /// Every command that was ever queued. The first `ack` have been applied.
    log: Vec<Command>,
    ack: usize,
    credit: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Model {
    players: Vec<Player>,
    /// For each tick of the last step, the part of each player's log that it applied.
    applied: Vec<Vec<Range<usize>>>,
}

impl Player {
    fn tick(&mut self) -> Range<usize> {
        self.credit = (self.credit + 1).min(128);
        let count = (self.log.len() - self.ack).min(self.credit).min(4);
        self.credit -= count;
        self.ack += count;
        self.ack - count..self.ack
    }

    fn receive(&mut self, packet: &Commands) {
        if packet.first == 0 || packet.commands.len() > 64 {
            return;
        }
        for (index, command) in packet.commands.iter().enumerate() {
            let number = u64::from(packet.first) + index as u64;
            if number == self.log.len() as u64 + 1 && self.log.len() - self.ack < 128 {
                self.log.push(*command);
            }
        }
    }
}

impl ReferenceStateMachine for Model {
    type State = Self;
    type Transition = Step;

    fn init_state() -> BoxedStrategy<Self> {
        let model = |count| Model {
            players: vec![Player::default(); count],
            applied: Vec::new(),
        };
        select(&[1, 1, 2, 2, 3, 4][..]).prop_map(model).boxed()
    }

    fn transitions(model: &Self) -> BoxedStrategy<Step> {
        let logged: Vec<u32> = model.players.iter().map(|it| it.log.len() as u32).collect();
        let pattern = vec(proptest::option::weighted(0.7, orders()), 1..6);
        let counts = select(&[0, 1, 2, 3, 5, 8, 63, 64, 64, 65][..]);
        let packets = (0..logged.len(), 0..16usize, pattern, counts, forms());
        let packets = packets.prop_map(move |(player, roll, pattern, count, form)| {
            let due = logged[player] + 1;
            let odd = [due - 1, due.saturating_sub(4), due + 1, 0, u32::MAX];
            let first = odd.get(15 - roll).copied().unwrap_or(due);
            let commands = pattern.iter().map(|&order| Command { order });
            let commands = commands.cycle().take(count).collect();
            Step::Receive(
                player,
                Some(Msg::Commands(Commands { first, commands })),
                form,
            )
        });
        let strays = select(vec![None, Some(Msg::InputCmd(InputCmd::default()))]);
        // Long waits fill the credit and the purse, and cost least with few players.
        let long = [900, 450, 130, 30][model.players.len() - 1];
        prop_oneof![
            25 => select(&[1, 1, 1, 2, 3, 16][..]).prop_map(Step::Tick),
            35 => packets,
            1 => Just(Step::Tick(long)),
            1 => strays.prop_map(|member| Step::Receive(0, member, Form::Plain)),
        ]
        .boxed()
    }

    fn apply(mut model: Self, step: &Step) -> Self {
        model.applied.clear();
        match step {
            Step::Tick(times) => {
                let tick = |_| model.players.iter_mut().map(Player::tick).collect();
                model.applied = (0..*times).map(tick).collect();
            }
            Step::Receive(player, Some(Msg::Commands(packet)), form) if form.is_regular() => {
                model.players[*player].receive(packet);
            }
            Step::Receive(..) => {}
        }
        model
    }
}

pub struct AuthorityTest {
    authority: Authority,
    arena: Arena,
    ticks: u32,
}

impl AuthorityTest {
    fn tick(&mut self, model: &Model, applied: &[Range<usize>]) {
        self.ticks += 1;
        for (player, range) in applied.iter().enumerate() {
            for command in &model.players[player].log[range.clone()] {
                self.arena.apply(player, *command);
            }
        }
        (0..applied.len()).for_each(|player| self.arena.earn(player, 1));

        let rule = "[authority.snapshot.everyone]";
        let mut snapshots = Vec::new();
        for sent in self.authority.tick() {
            if let Some(Sent::Snapshot(it)) = wire::read::<ServerPacket>(&sent.datagram, rule).msg {
                snapshots.push((sent.seat, it));
            }
        }
        snapshots.sort_by_key(|sent| sent.0);
        assert!(
            snapshots.iter().map(|sent| sent.0).eq(0..applied.len()),
            "{rule}"
        );
        for (player, snapshot) in &mut snapshots {
            assert_eq!(snapshot.tick, self.ticks, "{rule}");
            let ack = applied[*player].end;
            assert_eq!(
                (snapshot.ack as usize, snapshot.queued as usize),
                (ack, model.players[*player].log.len() - ack),
                "[authority.snapshot.ack] [authority.queue.order] [authority.queue.bound] \
                 [authority.credit.earn] [authority.credit.limit]"
            );
            snapshot.units.sort_by_key(|unit| unit.id);
            snapshot.resources.sort_by_key(|entry| entry.player);
            self.judge_state(snapshot);
        }
        for (body, unit) in self.arena.bodies.iter_mut().zip(&snapshots[0].1.units) {
            if body.steps >= 120 {
                (body.at, body.steps, body.tolerance) = (point(unit.position), 0, 2.0 * TOLERANCE);
            }
        }
    }

    fn judge_state(&self, snapshot: &Snapshot) {
        let facts = |unit: &Unit| (unit.id, unit.owner, unit.team, unit.kind, unit.health);
        assert_eq!(
            Vec::from_iter(snapshot.units.iter().map(facts)),
            Vec::from_iter(self.arena.bodies.iter().map(|body| facts(&body.unit))),
            "[authority.snapshot.state] [arena.attack.damage] [arena.attack.death] [arena.train.unit]"
        );
        assert_eq!(
            Vec::from_iter(snapshot.resources.iter().map(|it| (it.player, it.gold))),
            Vec::from_iter((0..).zip(self.arena.gold.iter().copied())),
            "[authority.tick.income] [arena.attack.death] [arena.train.unit]"
        );
        for (unit, body) in snapshot.units.iter().zip(&self.arena.bodies) {
            let rule = "[arena.move.target] [arena.attack.damage] [authority.command.owner]";
            assert_eq!(unit.target.is_some(), body.unit.target.is_some(), "{rule}");
            assert_near(point(unit.target), point(body.unit.target), ROUNDING, rule);
            assert_near(
                point(unit.position),
                body.at,
                body.tolerance,
                "[arena.move.step]",
            );
        }
    }
}

impl StateMachineTest for AuthorityTest {
    type SystemUnderTest = Self;
    type Reference = Model;

    fn init_test(model: &Model) -> Self {
        let authority = Authority::new(model.players.len()).unwrap();
        let arena = Arena::new(model.players.len());
        AuthorityTest {
            authority,
            arena,
            ticks: 0,
        }
    }

    fn apply(mut test: Self, model: &Model, step: Step) -> Self {
        if let Step::Receive(player, msg, form) = step {
            test.authority
                .receive(player, &form.write(&ClientPacket { msg }));
        }
        for applied in &model.applied {
            test.tick(model, applied);
        }
        test
    }
}
