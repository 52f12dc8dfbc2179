//! The snapshot client: prediction, reconciliation and interpolation.

mod input_buffer;
mod own;
mod remote;
mod view;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use tickspec_proto::client_packet::Msg as ClientMsg;
use tickspec_proto::server_packet::Msg as ServerMsg;
use tickspec_proto::{Command, Commands, Snapshot, Unit};

use crate::arena::{self, MAX_PLAYERS, MAX_UNITS, PlayerInput, Position};
use crate::authority::MAX_PACKET_COMMANDS;
use crate::config::within;
use crate::{ConfigError, codec};
pub use input_buffer::InputBuffer;
pub use own::Correction;
use own::OwnUnit;
use remote::Timeline;
pub use remote::{KEPT_SNAPSHOTS, interpolate_position};
pub use view::{FrontendSnapshot, FrontendUnit, PlayerResources};

/// The most commands that wait for an acknowledgement.
pub const MAX_UNACKNOWLEDGED: usize = 128;
/// The most inputs that wait for a tick of their own.
pub const MAX_WAITING_INPUTS: usize = 16;
/// The most seconds that one update counts.
pub const MAX_DELTA_TIME: f64 = 0.25;

/// A predictor's settings.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Config {
    /// The player whose units are predicted: 0 to 3.
    pub player: u32,
    /// The length of a tick: 5 to 250.
    pub tick_ms: u32,
    /// How far behind remote units are shown: 0 to 2,000.
    pub delay_ms: u32,
    /// The longest that a correction takes: 1 to 5,000.
    pub smooth_ms: u32,
    /// The largest error that is accepted: 0.1 to 100.
    pub threshold: f32,
    /// The largest offset that is smoothed: `threshold` to 4,096.
    pub snap_distance: f32,
}

impl Config {
    /// The default settings for this player.
    pub fn new(player: u32) -> Self {
        Self {
            player,
            tick_ms: 50,
            delay_ms: 100,
            smooth_ms: 200,
            threshold: 0.5,
            snap_distance: 50.0,
        }
    }

    fn tick_us(&self) -> u64 {
        u64::from(self.tick_ms) * 1000
    }
}

/// Why a snapshot is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Dropped {
    /// It is not a state that the arena can be in.
    #[error("the snapshot is invalid")]
    Invalid,
    /// It is no newer than the newest.
    #[error("the snapshot is stale")]
    Stale,
    /// Its `ack` goes backward, or names a command that has not been made.
    #[error("the snapshot's ack is impossible")]
    Ack,
}

/// Shows a player's inputs at once, and corrects itself when the authority disagrees.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictor {
    config: Config,
    queue: VecDeque<PlayerInput>,
    made: bool,
    ticks: u64,
    /// Microseconds into the current tick.
    left_over: u64,
    inputs: InputBuffer,
    send_due: bool,
    own: BTreeMap<u64, OwnUnit>,
    timeline: Timeline,
}

impl Predictor {
    /// Makes a client that has seen nothing.
    pub fn new(config: Config) -> Result<Self, ConfigError> {
        within("player", config.player, 0..=3)?;
        within("tick_ms", config.tick_ms, 5..=250)?;
        within("delay_ms", config.delay_ms, 0..=2000)?;
        within("smooth_ms", config.smooth_ms, 1..=5000)?;
        within("threshold", config.threshold, 0.1..=100.0)?;
        within(
            "snap_distance",
            config.snap_distance,
            config.threshold..=4096.0,
        )?;
        Ok(Self {
            config,
            queue: VecDeque::new(),
            made: false,
            ticks: 0,
            left_over: 0,
            inputs: InputBuffer::default(),
            send_due: false,
            own: BTreeMap::new(),
            timeline: Timeline::default(),
        })
    }

    /// Takes an order from the player, and returns whether it is accepted. Call
    /// [`take_datagram`](Self::take_datagram) afterwards.
    pub fn predict_input(&mut self, input: PlayerInput) -> bool {
        // [predictor.input.refuse]
        match (input, self.queue.back()) {
            (PlayerInput::Move { target }, _) if !arena::is_valid(target) => return false,
            (PlayerInput::Train { kind }, _) if arena::kind(kind).is_none() => return false,
            (PlayerInput::Move { .. }, Some(PlayerInput::Move { .. })) => {
                self.queue.pop_back();
            }
            _ if self.queue.len() == MAX_WAITING_INPUTS => return false,
            _ => {}
        }
        self.queue.push_back(input);
        self.issue();
        true
    }

    fn issue(&mut self) {
        if self.can_make()
            && let Some(input) = self.queue.pop_front()
        {
            self.make(input.into());
        }
    }

    fn can_make(&self) -> bool {
        // [predictor.command.each_tick] [predictor.command.bound]
        !self.made && self.inputs.iter().len() < MAX_UNACKNOWLEDGED
    }

    fn make(&mut self, command: Command) {
        self.inputs
            .add(self.inputs.newest().saturating_add(1), command);
        // [predictor.input.predict]
        for unit in self.own.values_mut() {
            arena::steer(&mut unit.predicted, command);
        }
        self.made = true;
        self.send_due = true;
    }

    fn end_tick(&mut self) {
        self.issue();
        if self.can_make() {
            self.make(Command::default());
        }
        self.ticks += 1;
        // [predictor.command.pace]
        self.made = self.ticks.is_multiple_of(8)
            && self
                .timeline
                .newest()
                .is_some_and(|newest| newest.queued >= 2);
        self.issue();
        self.send_due = true;
    }

    /// The datagram to send, if an input or an update has called for one since the last.
    pub fn take_datagram(&mut self) -> Option<Vec<u8>> {
        // [predictor.command.send]
        if !std::mem::take(&mut self.send_due) {
            return None;
        }
        let (first, _) = self.inputs.iter().next()?;
        let commands = self
            .inputs
            .iter()
            .take(MAX_PACKET_COMMANDS)
            .map(|(_, command)| command)
            .collect();
        Some(codec::encode_client(ClientMsg::Commands(Commands {
            first,
            commands,
        })))
    }

    /// Advances by `delta_time` seconds. Call [`take_datagram`](Self::take_datagram) afterwards.
    pub fn update(&mut self, delta_time: f64) {
        // [predictor.time.bad]
        if !delta_time.is_finite() || delta_time <= 0.0 || self.timeline.newest().is_none() {
            return;
        }
        // [predictor.time.advance]
        let elapsed = (delta_time.min(MAX_DELTA_TIME) * 1e6).round() as u64;
        self.left_over += elapsed;
        while self.left_over >= self.config.tick_us() {
            self.left_over -= self.config.tick_us();
            self.end_tick();
        }
        for unit in self.own.values_mut() {
            unit.smooth(elapsed);
        }
        self.timeline.advance(elapsed);
    }

    /// Takes a datagram from the authority, and reconciles with the snapshot in it.
    pub fn receive(&mut self, datagram: &[u8]) -> Result<Vec<(u64, Correction)>, Dropped> {
        match codec::decode_server(datagram) {
            Some(ServerMsg::Snapshot(snapshot)) => self.reconcile(snapshot),
            _ => Err(Dropped::Invalid),
        }
    }

    /// Takes a snapshot, and returns the own units that had to be corrected.
    pub fn reconcile(&mut self, server_state: Snapshot) -> Result<Vec<(u64, Correction)>, Dropped> {
        if !is_valid_snapshot(&server_state) {
            return Err(Dropped::Invalid);
        }
        // [predictor.snapshot.stale]
        if server_state.tick <= self.timeline.newest().map_or(0, |newest| newest.tick) {
            return Err(Dropped::Stale);
        }
        if !self.inputs.can_acknowledge(server_state.ack) {
            return Err(Dropped::Ack);
        }
        self.inputs.acknowledge(server_state.ack);

        let mut before = std::mem::take(&mut self.own);
        let mut corrections = Vec::new();
        for &(mut unit) in server_state
            .units
            .iter()
            .filter(|unit| unit.owner == self.config.player)
        {
            // [predictor.reconcile.replay]
            for (_, command) in self.inputs.iter() {
                arena::steer(&mut unit, command);
            }
            let mut own = before.remove(&unit.id).unwrap_or(OwnUnit::new(unit));
            corrections.extend(
                own.reconcile(unit, &self.config)
                    .map(|correction| (unit.id, correction)),
            );
            self.own.insert(unit.id, own);
        }
        self.timeline.take(server_state, &self.config);
        Ok(corrections)
    }

    /// Each own unit's id and predicted position, by ascending id.
    pub fn predicted_positions(&self) -> impl Iterator<Item = (u64, Position)> {
        self.own.iter().map(|(&id, unit)| (id, unit.position()))
    }

    /// The commands that have not been acknowledged.
    pub fn input_buffer(&self) -> &InputBuffer {
        &self.inputs
    }
}

/// Whether a snapshot is a state that a client can show.
pub fn is_valid_snapshot(snapshot: &Snapshot) -> bool {
    // [predictor.snapshot.invalid]
    let is_player = |player: u32| (player as usize) < MAX_PLAYERS;
    let is_valid_unit = |unit: &Unit| {
        [unit.position, unit.target]
            .into_iter()
            .flatten()
            .all(arena::is_valid)
            && is_player(unit.owner)
            && unit.team <= 255
            && arena::kind(unit.kind).is_some_and(|kind| (1..=kind.health).contains(&unit.health))
    };
    let (mut ids, mut players) = (BTreeSet::new(), BTreeSet::new());
    snapshot.units.len() <= MAX_PLAYERS * MAX_UNITS
        && snapshot
            .units
            .iter()
            .all(|unit| is_valid_unit(unit) && ids.insert(unit.id))
        && snapshot
            .resources
            .iter()
            .all(|entry| is_player(entry.player) && players.insert(entry.player))
}
