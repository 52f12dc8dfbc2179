//! What the reference predictor and authority achieve together, over the simulated network.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tickspec_proto::{Command, Commands, Position};
use tickspec_reference::arena::{PlayerInput, distance};
use tickspec_reference::authority::Authority;
use tickspec_reference::predictor::{Config, Predictor};

use crate::base::Random;
use crate::net::{Conditions, Ends, Luck, Ms, NodeId, Transit};
use crate::roles::authority::SNAPSHOTS;
use crate::roles::authority::model::order;
use crate::roles::shared::{move_to, point};
use crate::wire::{ClientMessage, Message, ServerMessage};

const TICK_MS: u64 = 50;

struct Game {
    authority: Authority,
    clients: Vec<Predictor>,
    conditions: Conditions,
    link: Luck,
    /// Labelled with the player, and whether the packet is a snapshot.
    transit: Transit<(usize, bool)>,
    rng: Random,
    now: u64,
    /// How fast the clients' clocks run.
    pace: f64,
    /// Added to every position in snapshots, so that the clients mispredict.
    shift: f32,
    corrections: usize,
    queued: u32,
}

impl Game {
    fn new(conditions: Conditions, seed: u64) -> Self {
        let clients = (0..2)
            .map(|player| Predictor::new(Config::new(player)).unwrap())
            .collect();
        let authority = Authority::new(2).unwrap();
        let link = Luck::new(seed, Ends::new(NodeId(0), NodeId(0)));
        let rng = Random::for_case(seed, "");
        Self {
            authority,
            clients,
            conditions,
            link,
            transit: Transit::new(),
            rng,
            now: 0,
            pace: 1.0,
            shift: 0.0,
            corrections: 0,
            queued: 0,
        }
    }

    fn send(&mut self, label: (usize, bool), datagram: Vec<u8>) {
        self.transit.send(
            Ms(self.now),
            self.link.fate(&self.conditions, Ms(self.now)),
            label,
            datagram,
        );
    }

    fn run(&mut self, ticks: u32, with_inputs: bool) {
        for _ in 0..ticks {
            self.now += TICK_MS;
            while let Some(((player, is_snapshot), datagram)) = self.transit.receive(Ms(self.now)) {
                match ServerMessage::decode(&datagram, &SNAPSHOTS) {
                    Ok(ServerMessage::Snapshot(mut snapshot)) if is_snapshot => {
                        let shift = self.shift;
                        let units = snapshot.units.iter_mut();
                        for at in units.filter_map(|unit| unit.position.as_mut()) {
                            at.x = (at.x + shift).clamp(-1024.0, 1024.0);
                        }
                        self.queued = snapshot.queued;
                        self.corrections += self.clients[player]
                            .reconcile(snapshot)
                            .unwrap_or_default()
                            .len();
                    }
                    _ => self.authority.receive(player, &datagram),
                }
            }
            for player in 0..2 {
                if with_inputs && self.rng.one_in(6) {
                    let input = order(&mut self.rng, self.authority.arena().units());
                    self.clients[player].predict_input(input);
                }
                self.clients[player].update(self.pace * TICK_MS as f64 / 1000.0);
                if let Some(datagram) = self.clients[player].take_datagram() {
                    self.send((player, false), datagram);
                }
                let view = self.clients[player].get_frontend_snapshot();
                assert!(
                    view.game_time.is_finite()
                        && view
                            .units
                            .iter()
                            .all(|unit| (unit.position.0 + unit.position.1).is_finite())
                );
            }
            for sent in self.authority.tick() {
                self.send((sent.seat, true), sent.datagram);
            }
        }
    }

    /// Heals the network, halts every unit, and lets the dust settle.
    fn settle(&mut self) {
        (self.conditions, self.shift) = (Conditions::default(), 0.0);
        self.run(100, false);
        for client in &mut self.clients {
            assert!(client.predict_input(PlayerInput::Attack { entity_id: 0 }));
        }
        self.run(100, false);
    }

    fn backlog(&self) -> usize {
        self.clients[0].input_buffer().iter().len()
    }
}

fn networks() -> impl Strategy<Value = Conditions> {
    (
        0..=1000u32,
        0..=400u32,
        0.0..0.7,
        0.0..0.05,
        0.0..0.5,
        0.0..0.5,
    )
        .prop_map(
            |(delay_ms, jitter_ms, loss, burst, duplicate, reorder)| Conditions {
                delay_ms,
                jitter_ms,
                loss,
                burst,
                burst_length: 30,
                duplicate,
                reorder,
                ..Conditions::default()
            },
        )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_undisturbed_client_makes_no_correction(conditions in networks(), seed: u64) {
        let mut game = Game::new(conditions, seed);
        game.run(500, true);
        game.settle();
        prop_assert_eq!(game.corrections, 0);
        prop_assert!(game.clients[0].input_buffer().newest() > 200);
    }

    #[test]
    fn a_disturbed_client_converges_on_the_authority(conditions in networks(), shift in 1.0f32..200.0, seed: u64) {
        let mut game = Game::new(Conditions::default(), seed);
        game.run(5, false);
        game.shift = shift;
        game.run(2, false);
        prop_assert!(game.corrections > 0);
        game.conditions = conditions;
        game.run(200, true);
        game.settle();
        let truth: Vec<_> = game.authority.arena().units().iter().map(|unit| (unit.id, unit.position.map(|at| (at.x, at.y)))).collect();
        for client in &game.clients {
            let shown: Vec<_> = client.get_frontend_snapshot().units.iter().map(|unit| (unit.id, Some(unit.position))).collect();
            prop_assert_eq!(&shown, &truth);
        }
    }

    #[test]
    fn the_backlog_clears_after_a_long_blackout(delay_ms in 0..=200u32, blackout in 130..1000u32, seed: u64) {
        let clear = Conditions { delay_ms, ..Conditions::default() };
        let mut game = Game::new(clear, seed);
        game.run(40, true);
        let usual = game.backlog();
        game.conditions.loss = 1.0;
        game.run(blackout, true);
        prop_assert_eq!(game.backlog(), 128);
        game.conditions = clear;
        game.run(200, true);
        prop_assert!(game.backlog() <= usual + 2, "{} against {usual}", game.backlog());
    }

    #[test]
    fn sending_commands_faster_gains_no_lasting_speed(bursts in prop::collection::vec(0..64usize, 150), rest in 0..200usize) {
        let mut authority = Authority::new(1).unwrap();
        let run = Command::from(move_to(point(1024.0, 1024.0)));
        let mut sent = 0;
        for (tick, count) in (1u16..).zip(vec![0; rest].into_iter().chain(bursts)) {
            authority.receive(0, &ClientMessage::Commands(Commands { first: sent + 1, commands: vec![run; count] }).encode());
            let Ok(ServerMessage::Snapshot(snapshot)) = ServerMessage::decode(&authority.tick()[0].datagram, &SNAPSHOTS) else { unreachable!() };
            sent = snapshot.ack + snapshot.queued;
            // No further than an honest scout that had run since the first tick.
            prop_assert!(distance(Position::default(), snapshot.units[0].position.unwrap()) <= 5.0 * f32::from(tick) + 0.1);
        }
        prop_assert!(sent > 140);
    }
}

#[test]
fn a_fast_clock_builds_no_backlog() {
    let mut game = Game::new(Conditions::default(), 1);
    game.pace = 1.01;
    game.run(20_000, false);
    assert!(
        game.queued <= 3 && game.backlog() <= 6,
        "{} queued",
        game.queued
    );
}
