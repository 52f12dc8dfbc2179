//! Explores every pattern of loss, duplication and reordering between the real reference room and
//! clients, for small matches. `docs/power.md` states the bounds.
//!
//! The network is the set of all datagrams sent so far. Any of them may be delivered at any time,
//! any number of times, or never.

use std::collections::BTreeSet;

use stateright::{Checker, Model, Property};
use tickspec::reference::codec::{decode_client, decode_frames, decode_server};
use tickspec::reference::lockstep_client::{self, LockstepClient};
use tickspec::reference::proto::{FrameRequest, client_packet, server_packet};
use tickspec::reference::room::{self, Room};

const RETRY_MS: u32 = 200;

#[derive(Clone, Copy)]
struct Match {
    seats: usize,
    frames: u32,
    tail: u32,
    /// How many times each client ticks before the network heals.
    client_ticks: u32,
    retries: bool,
}

#[derive(Clone, Debug, PartialEq, Hash)]
struct Seat {
    client: LockstepClient,
    ticks: u32,
    played: Vec<Vec<u32>>,
    /// The frames that it has asked for. A client without the retry never asks for them again.
    asked: BTreeSet<u32>,
    inbound: BTreeSet<Vec<u8>>,
    outbound: BTreeSet<Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq, Hash)]
struct World {
    room: Room,
    /// Each frame as the room first sent it.
    published: Vec<Vec<u32>>,
    seats: Vec<Seat>,
}

#[derive(Clone, Debug, PartialEq)]
enum Action {
    RoomTick,
    ClientTick(usize),
    ToRoom(usize, Vec<u8>),
    ToClient(usize, Vec<u8>),
}

impl Match {
    /// Returns what the action sends.
    fn apply(&self, world: &mut World, action: Action) -> Vec<Action> {
        let sent = match action {
            Action::RoomTick => {
                if world.room.frame_count() == self.frames {
                    world.room.end();
                }
                let sent = world.room.tick();
                if let Some(server_packet::Msg::Frames(tail)) = decode_server(&sent[0].datagram) {
                    world
                        .published
                        .push(decode_frames(&tail, self.seats).unwrap().pop().unwrap().1);
                }
                sent
            }
            Action::ToRoom(seat, datagram) => world.room.receive(seat, &datagram),
            Action::ToClient(seat, datagram) => {
                let Seat { client, played, .. } = &mut world.seats[seat];
                client.receive(&datagram);
                played.extend(std::iter::from_fn(|| client.consume()).map(|(_, inputs)| inputs));
                Vec::new()
            }
            Action::ClientTick(index) => {
                let seat = &mut world.seats[index];
                seat.ticks += 1;
                let mut sent = seat.client.tick(RETRY_MS, seat.ticks);
                sent.retain(|datagram| match decode_client(datagram) {
                    Some(client_packet::Msg::FrameRequest(FrameRequest { from, to }))
                        if !self.retries =>
                    {
                        (from..=to)
                            .filter(|&frame| seat.asked.insert(frame))
                            .count()
                            > 0
                    }
                    _ => true,
                });
                return sent
                    .into_iter()
                    .map(|datagram| Action::ToRoom(index, datagram))
                    .collect();
            }
        };
        sent.into_iter()
            .map(|sent| Action::ToClient(sent.seat, sent.datagram))
            .collect()
    }

    /// Loses all that is on its way, and plays on over a perfect network.
    fn completes_once_healed(&self, world: &World) -> bool {
        let mut world = world.clone();
        for _ in 0..self.frames + 3 {
            let mut pending: Vec<Action> = (0..self.seats)
                .map(Action::ClientTick)
                .chain([Action::RoomTick])
                .collect();
            while let Some(action) = pending.pop() {
                pending.extend(self.apply(&mut world, action));
            }
        }
        world
            .seats
            .iter()
            .all(|seat| seat.client.is_finished() && seat.played == world.published)
    }
}

impl Model for Match {
    type State = World;
    type Action = Action;

    fn init_states(&self) -> Vec<World> {
        let mut config = room::Config::new(self.seats);
        config.redundant_frames = self.tail;
        // What is left of the budget is part of the state, so it is kept small.
        config.repair_budget = self.frames;
        let mut room = Room::new(config).unwrap();
        room.start();
        let client = LockstepClient::new(lockstep_client::Config::new(self.seats)).unwrap();
        let seat = Seat {
            client,
            ticks: 0,
            played: Vec::new(),
            asked: BTreeSet::new(),
            inbound: BTreeSet::new(),
            outbound: BTreeSet::new(),
        };
        vec![World {
            room,
            published: Vec::new(),
            seats: vec![seat; self.seats],
        }]
    }

    fn actions(&self, world: &World, actions: &mut Vec<Action>) {
        actions.push(Action::RoomTick);
        for (index, seat) in world.seats.iter().enumerate() {
            actions.extend((seat.ticks < self.client_ticks).then_some(Action::ClientTick(index)));
            actions.extend(
                seat.outbound
                    .iter()
                    .map(|datagram| Action::ToRoom(index, datagram.clone())),
            );
            actions.extend(
                seat.inbound
                    .iter()
                    .map(|datagram| Action::ToClient(index, datagram.clone())),
            );
        }
    }

    fn next_state(&self, world: &World, action: Action) -> Option<World> {
        let mut world = world.clone();
        for sent in self.apply(&mut world, action) {
            match sent {
                Action::ToRoom(seat, datagram) => world.seats[seat].outbound.insert(datagram),
                Action::ToClient(seat, datagram) => world.seats[seat].inbound.insert(datagram),
                _ => unreachable!(),
            };
        }
        // The statistics count every copy of an input, and nothing reads them.
        world.room.take_latencies();
        Some(world)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::always("agreement", |_, world: &World| {
                let mut seats = world.seats.iter();
                seats.all(|seat| world.published.starts_with(&seat.played))
            }),
            Property::always("completion", Self::completes_once_healed),
            Property::sometimes("a repair is needed", |_, world: &World| {
                let mut outbound = world.seats[0].outbound.iter();
                outbound.any(|datagram| datagram[0] == 0x12)
            }),
        ]
    }
}

fn explore(game: Match) -> usize {
    let checker = game.checker().threads(2).spawn_dfs().join();
    checker.assert_properties();
    println!("{} states", checker.unique_state_count());
    checker.unique_state_count()
}

#[test]
fn one_client_agrees_and_completes() {
    assert!(
        explore(Match {
            seats: 1,
            frames: 3,
            tail: 2,
            client_ticks: 2,
            retries: true
        }) > 1000
    );
}

#[test]
fn two_clients_agree_and_complete() {
    assert!(
        explore(Match {
            seats: 2,
            frames: 2,
            tail: 1,
            client_ticks: 1,
            retries: true
        }) > 1000
    );
}

#[test]
fn the_default_tail_agrees_and_completes() {
    assert!(
        explore(Match {
            seats: 1,
            frames: 4,
            tail: 3,
            client_ticks: 2,
            retries: true
        }) > 1000
    );
}

#[test]
fn without_the_retry_it_finds_the_stall() {
    let game = Match {
        seats: 1,
        frames: 3,
        tail: 2,
        client_ticks: 2,
        retries: false,
    };
    let checker = game.checker().spawn_bfs().join();
    checker.assert_no_discovery("agreement");
    let path = checker.assert_any_discovery("completion");
    let stalled = path.last_state();
    // It has asked for the frame that it waits for, and a retry is all that it lacks.
    assert!(
        stalled.seats[0]
            .asked
            .contains(&stalled.seats[0].client.next_frame())
    );
    assert!(
        Match {
            retries: true,
            ..game
        }
        .completes_once_healed(stalled)
    );
}
