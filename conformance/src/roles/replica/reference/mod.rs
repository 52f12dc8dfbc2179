//! The reference authority and predictor, as a replica. An avatar is a player's first scout. Beside
//! them runs a small [world], in packets of its own.

mod world;

use tickspec_reference::arena::{self, BOUND, MAX_PLAYERS, PlayerInput};
use tickspec_reference::authority::Authority;
use tickspec_reference::codec::MAX_DATAGRAM;

use super::{Avatar, Replica, ReplicaReply, ReplicaStep};
use crate::base::{to_json, unknown};
use crate::contract::{Actions, Declared, ReplicaProfile, WithWorld};
use crate::net::{Packet, Rejoins};
use crate::roles::matches::NodeConfig;
use crate::roles::predictor::{Predictor, PredictorConfig};
use crate::roles::shared::{move_to, point};

const TICK_MS: u32 = 50;
const TIMEOUT_MS: u64 = 10_000;

/// An attack halts the scout for a tick, so a player takes one only this often.
const RELOAD_MS: u64 = 500;

/// Playback cannot begin before tick 0, so the server has run for the longest `delay_ms` already.
const HEAD_START: u32 = 2000 / TICK_MS;

const PUSH: f32 = 40.0;

/// What `simulate --set` can change.
const SETTINGS: [&str; 4] = ["delay_ms", "smooth_ms", "threshold", "snap_distance"];

pub const PROFILE: ReplicaProfile = ReplicaProfile {
    tick_ms: TICK_MS,
    max_players: MAX_PLAYERS,
    predict_ms: Some(500),
    smooth: true,
    actions: Some(Actions::ExactlyOnce),
    max_speed: Some(100.0),
    pushes: true,
    leaves: true,
    timeout_ms: Some(TIMEOUT_MS as u32),
    max_datagram: Some(MAX_DATAGRAM),
    reuse: true,
    fuzz: true,
    rejoins: Rejoins::BOTH,
    // The server takes back one who is later than that, too.
    rejoin_ms: Some(15_000),
    frame_ms: Some([20, TICK_MS]),
    // A full datagram of each kind in every tick, and as much again.
    max_bytes_per_second: Some(4 * MAX_DATAGRAM as u64 * 1000 / TICK_MS as u64),
    ..ReplicaProfile::DEFAULT
};

pub fn declared() -> Declared<ReplicaProfile, WithWorld> {
    Declared {
        more: WithWorld {
            world: Some(world::profile()),
        },
        ..PROFILE.into()
    }
}

pub fn new(
    config: &NodeConfig,
    make_predictor: impl Fn(&PredictorConfig) -> Result<Box<dyn Predictor>, String> + 'static,
) -> Result<Box<dyn Replica>, String> {
    let mut authority = Authority::new(config.players).map_err(|error| error.to_string())?;
    if config.node == config.players {
        (0..HEAD_START).for_each(|_| drop(authority.tick()));
        return Ok(Box::new(Server {
            authority,
            world: world::Server::new(config.players),
            connections: vec![0; config.players],
        }));
    }
    let mut settings = to_json(&PredictorConfig {
        player: config.node as u32,
        tick_ms: TICK_MS,
        ..PredictorConfig::default()
    });
    for (name, value) in &config.settings {
        if !SETTINGS.contains(&name.as_str()) {
            return Err(unknown("setting", name, &SETTINGS));
        }
        settings[name] = value.clone();
    }
    let settings = serde_json::from_value(settings).map_err(|error| error.to_string())?;
    Ok(Box::new(Player {
        predictor: make_predictor(&settings)?,
        make_predictor: Box::new(move || make_predictor(&settings)),
        world: world::Client::new(config.node),
        server: config.players,
        clock: None,
        heard_at: None,
        reloaded_at: 0,
    }))
}

struct Server {
    authority: Authority,
    world: world::Server,
    /// The newest connection that each player has been heard on.
    connections: Vec<u32>,
}

impl Replica for Server {
    fn step(&mut self, step: &ReplicaStep) -> ReplicaReply {
        let Self {
            authority,
            world,
            connections,
        } = self;
        for incoming in &step.receive {
            // [replica.rejoin.recover] [replica.rest.owned] A rejoiner keeps its avatar.
            if let Some(known) = connections.get_mut(incoming.from)
                && incoming.connection > *known
            {
                *known = incoming.connection;
                authority.reconnect(incoming.from);
                world.reconnect(incoming.from);
            }
            match world::unwrapped(&incoming.packet) {
                Some(message) => world.receive(incoming.from, message),
                None => authority.receive(incoming.from, &incoming.packet),
            }
        }
        let mut reply = world.step(step);
        for unit in authority.arena().units().to_vec() {
            let player = unit.owner as usize;
            let x = unit.position.unwrap_or_default().x;
            if step.leave.contains(&player) {
                authority.arena_mut().disband(unit.owner);
            } else if step.push.contains(&player) {
                authority
                    .arena_mut()
                    .place(unit.owner, point(x - PUSH.copysign(x), 0.0));
            }
        }
        let snapshots = authority
            .tick()
            .into_iter()
            .map(|sent| Packet::new(sent.seat, sent.datagram));
        reply.send.splice(..0, snapshots);
        for packet in &mut reply.send {
            packet.connection = Some(connections[packet.to]);
        }
        let arena = authority.arena();
        let avatars = arena.units().iter().map(|unit| Avatar {
            actions: Some(arena.attacks()[unit.owner as usize]),
            ..Avatar::new(unit.id, unit.position.unwrap_or_default().x)
        });
        ReplicaReply {
            entities: avatars.collect(),
            ..reply
        }
    }
}

struct Player {
    predictor: Box<dyn Predictor>,
    make_predictor: Box<dyn Fn() -> Result<Box<dyn Predictor>, String>>,
    world: world::Client,
    server: usize,
    /// The times of its last step, and of its last packet.
    clock: Option<u64>,
    heard_at: Option<u64>,
    reloaded_at: u64,
}

impl Player {
    /// Gives the predictor this tick's order, and returns whether that is the action.
    fn give_order(&mut self, step: &ReplicaStep) -> bool {
        let Some(&(_, position)) = self.predictor.predicted().first() else {
            return false;
        };
        // No unit has this id, so nobody dies.
        let attack = PlayerInput::Attack { entity_id: 0 };
        if step.action && step.now >= self.reloaded_at && self.predictor.predict_input(attack) {
            self.reloaded_at = step.now + RELOAD_MS;
            return true;
        }
        if let (Some(direction @ (1 | -1)), Some(scout)) = (step.direction, arena::kind(0)) {
            let x = position.x + f32::from(direction) * scout.speed;
            self.predictor
                .predict_input(move_to(point(x.clamp(-BOUND, BOUND), 0.0)));
        }
        false
    }
}

impl Replica for Player {
    fn step(&mut self, step: &ReplicaStep) -> ReplicaReply {
        let elapsed_ms = step
            .now
            .saturating_sub(self.clock.replace(step.now).unwrap_or(step.now));
        if step.rejoin {
            self.predictor = (self.make_predictor)().expect("it has taken these settings before");
            self.world.reconnect();
            self.heard_at = None;
        }
        self.predictor.update(elapsed_ms as f64 / 1000.0);
        for incoming in &step.receive {
            match world::unwrapped(&incoming.packet) {
                Some(message) => self.world.receive(message),
                None => self.predictor.receive(&incoming.packet),
            }
            self.heard_at = Some(step.now);
        }
        let took = self.give_order(step);
        let (report, reply) = self.world.step(&step.changes);
        let send = self
            .predictor
            .take_sent()
            .into_iter()
            .chain(report)
            .map(|packet| Packet::new(self.server, packet));
        let shown = self.predictor.get_frontend_snapshot().units;
        ReplicaReply {
            send: send.collect(),
            entities: shown
                .iter()
                .map(|unit| Avatar::new(unit.id, unit.position.0))
                .collect(),
            own: self
                .predictor
                .predicted()
                .first()
                .map(|(id, _)| id.to_string()),
            took,
            disconnected: step.now > *self.heard_at.get_or_insert(step.now) + TIMEOUT_MS,
            ..reply
        }
    }
}
