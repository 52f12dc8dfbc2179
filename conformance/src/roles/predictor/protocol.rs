//! The public trait, steps and replies of `predictor`.

use serde::{Deserialize, Serialize};
use tickspec_proto::json::{Float, Wide, float, wide};
use tickspec_proto::{Command, Position, Resources};
use tickspec_reference::arena::{self, PlayerInput};
use tickspec_reference::predictor::{self, FrontendSnapshot};

use crate::base::{Hex, Random};
use crate::contract::{CaseFormat, Hello, Needs, Protocol, Receiver, decoded};
use crate::roles::authority::SNAPSHOTS;
use crate::roles::shared::{ToServer, point};
use crate::wire::{Dialect, ServerMessage, WirePacket};

/// A snapshot client for the arena.
pub trait Predictor {
    /// Takes an order from the player, and returns whether it is accepted.
    fn predict_input(&mut self, input: PlayerInput) -> bool;
    /// Advances by `delta_time` seconds.
    fn update(&mut self, delta_time: f64);
    /// Takes a datagram from the authority.
    fn receive(&mut self, datagram: &[u8]);
    /// The datagrams sent since this was last called.
    fn take_sent(&mut self) -> Vec<Vec<u8>>;
    /// How many commands are in the input buffer.
    fn unacknowledged(&self) -> usize;
    /// Each own unit's id and predicted position.
    fn predicted(&self) -> Vec<(u64, Position)>;
    /// The world as it is shown.
    fn get_frontend_snapshot(&self) -> FrontendSnapshot;
    /// The point `alpha` of the way from `current` to `target`.
    fn interpolate_position(&self, current: Position, target: Position, alpha: f32) -> Position;
}

impl Predictor for predictor::Predictor {
    fn predict_input(&mut self, input: PlayerInput) -> bool {
        self.predict_input(input)
    }

    fn update(&mut self, delta_time: f64) {
        self.update(delta_time);
    }

    fn receive(&mut self, datagram: &[u8]) {
        self.receive(datagram).ok();
    }

    fn take_sent(&mut self) -> Vec<Vec<u8>> {
        self.take_datagram().into_iter().collect()
    }

    fn unacknowledged(&self) -> usize {
        self.input_buffer().iter().len()
    }

    fn predicted(&self) -> Vec<(u64, Position)> {
        self.predicted_positions().collect()
    }

    fn get_frontend_snapshot(&self) -> FrontendSnapshot {
        self.get_frontend_snapshot()
    }

    fn interpolate_position(&self, current: Position, target: Position, alpha: f32) -> Position {
        predictor::interpolate_position(current, target, alpha)
    }
}

/// The configuration of a [`Predictor`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct PredictorConfig {
    /// The player whose units are predicted.
    pub player: u32,
    /// The length of a tick.
    pub tick_ms: u32,
    /// How far behind remote units are shown.
    pub delay_ms: u32,
    /// The longest that a correction takes.
    pub smooth_ms: u32,
    /// The largest error that is accepted.
    pub threshold: f32,
    /// The largest offset that is smoothed.
    pub snap_distance: f32,
}

impl Default for PredictorConfig {
    fn default() -> Self {
        let predictor::Config {
            player,
            tick_ms,
            delay_ms,
            smooth_ms,
            threshold,
            snap_distance,
            ..
        } = predictor::Config::new(0);
        Self {
            player,
            tick_ms,
            delay_ms,
            smooth_ms,
            threshold,
            snap_distance,
        }
    }
}

impl From<PredictorConfig> for predictor::Config {
    fn from(config: PredictorConfig) -> Self {
        let mut reference = Self::new(config.player);
        reference.tick_ms = config.tick_ms;
        reference.delay_ms = config.delay_ms;
        reference.smooth_ms = config.smooth_ms;
        reference.threshold = config.threshold;
        reference.snap_distance = config.snap_distance;
        reference
    }
}

impl PredictorConfig {
    /// The reference, for a configuration that has been checked.
    pub(crate) fn reference(self) -> predictor::Predictor {
        predictor::Predictor::new(self.into()).expect("the configuration has been checked")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Step {
    PredictInput {
        input: Command,
    },
    Update {
        #[serde(with = "float")]
        #[cfg_attr(feature = "cli", schemars(with = "Float"))]
        delta_time: f64,
    },
    Receive {
        packet: WirePacket<ServerMessage>,
    },
    Interpolate {
        current: Position,
        target: Position,
        #[serde(with = "float")]
        #[cfg_attr(feature = "cli", schemars(with = "Float"))]
        alpha: f32,
    },
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Placed {
    #[serde(with = "wide")]
    #[cfg_attr(feature = "cli", schemars(with = "Wide"))]
    pub id: u64,
    pub position: Position,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ShownUnit {
    #[serde(with = "wide")]
    #[cfg_attr(feature = "cli", schemars(with = "Wide"))]
    pub id: u64,
    pub position: Position,
    /// Wide and signed, so that a number that should have been refused is judged as a bug.
    pub health: (i64, i64),
    pub unit_type: String,
    pub team_id: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ShownGold {
    pub player: i64,
    pub gold: i64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct View {
    pub units: Vec<ShownUnit>,
    pub resources: Vec<ShownGold>,
    #[serde(with = "float")]
    #[cfg_attr(feature = "cli", schemars(with = "Float"))]
    pub game_time: f64,
}

impl From<FrontendSnapshot> for View {
    fn from(snapshot: FrontendSnapshot) -> Self {
        let units = snapshot.units.into_iter().map(|unit| {
            let position = point(unit.position.0, unit.position.1);
            ShownUnit {
                id: unit.id,
                position,
                health: (unit.health.0.into(), unit.health.1.into()),
                unit_type: unit.unit_type,
                team_id: unit.team_id.into(),
            }
        });
        let mut resources: Vec<_> = snapshot
            .resources
            .iter()
            .map(|(&player, has)| ShownGold {
                player: player as i64,
                gold: has.gold.into(),
            })
            .collect();
        resources.sort_by_key(|entry| entry.player);
        Self {
            units: units.collect(),
            resources,
            game_time: snapshot.game_time,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Reply {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted: Option<bool>,
    pub send: Vec<ToServer>,
    pub unacknowledged: i64,
    pub predicted: Vec<Placed>,
    pub view: View,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expect {
    pub accepted: Option<bool>,
    pub unacknowledged: Option<usize>,
    pub predicted: Option<Vec<ExpectedUnit>>,
    pub units: Option<Vec<ExpectedUnit>>,
    pub resources: Option<Vec<Resources>>,
    pub game_time: Option<f64>,
    pub position: Option<Position>,
    pub sent: Option<ExpectedCommands>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExpectedUnit {
    #[serde(with = "wide")]
    pub id: u64,
    pub position: Option<Position>,
    pub health: Option<(i32, i32)>,
    pub unit_type: Option<String>,
    pub team_id: Option<u8>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExpectedCommands {
    pub first: Option<u32>,
    pub commands: Option<Vec<Command>>,
    pub count: Option<usize>,
}

pub struct PredictorRole;

impl Protocol for PredictorRole {
    const NAME: &'static str = "predictor";

    type Setup = PredictorConfig;
    type Request = Step;
    type Reply = Reply;
    type Api = dyn Predictor;

    fn drive(client: &mut Self::Api, step: &Step) -> Reply {
        let mut accepted = None;
        match *step {
            Step::PredictInput { input } => {
                accepted = PlayerInput::from_command(input).map(|input| client.predict_input(input))
            }
            Step::Update { delta_time } => client.update(delta_time),
            Step::Receive { ref packet } => client.receive(&packet.datagram()),
            Step::Interpolate {
                current,
                target,
                alpha,
            } => {
                return Reply {
                    position: Some(client.interpolate_position(current, target, alpha)),
                    ..Reply::default()
                };
            }
        }
        Reply {
            accepted,
            send: client.take_sent().into_iter().map(ToServer::from).collect(),
            unacknowledged: client.unacknowledged() as i64,
            predicted: client
                .predicted()
                .into_iter()
                .map(|(id, position)| Placed { id, position })
                .collect(),
            view: client.get_frontend_snapshot().into(),
            position: None,
        }
    }

    fn reference(config: &PredictorConfig) -> Result<Box<dyn Predictor>, String> {
        Ok(Box::new(
            predictor::Predictor::new((*config).into()).map_err(|error| error.to_string())?,
        ))
    }
}

impl Receiver for PredictorRole {
    type Incoming = ServerMessage;

    fn packet_mut(step: &mut Step) -> Option<&mut WirePacket<ServerMessage>> {
        if let Step::Receive { packet } = step {
            Some(packet)
        } else {
            None
        }
    }

    fn dialect(_: &PredictorConfig, _: &Hello) -> Dialect {
        SNAPSHOTS
    }
}

impl CaseFormat for PredictorRole {
    type Config = PredictorConfig;
    type Step = Step;
    type Expect = Expect;

    fn settle(config: &mut PredictorConfig, hello: &Hello) {
        if !hello.fixed.contains_key("snap_distance") {
            config.snap_distance = config.snap_distance.max(config.threshold);
        } else if !hello.fixed.contains_key("threshold") {
            config.threshold = config.threshold.min(config.snap_distance);
        }
    }

    fn delivery(_: &PredictorConfig, datagram: Hex, _: &Hello, _: &mut Random) -> Option<Step> {
        Some(Step::Receive {
            packet: WirePacket::Bytes(datagram),
        })
    }

    fn validate_config(config: &PredictorConfig) -> Result<(), String> {
        Self::reference(config).map(drop)
    }

    fn validate_step(_: &PredictorConfig, step: &Step) -> Result<(), String> {
        match step {
            Step::PredictInput { input } if input.order.is_none() => {
                Err("`input` needs one of `move`, `attack` and `train`".to_owned())
            }
            Step::Interpolate {
                current, target, ..
            } if !arena::is_valid(*current) || !arena::is_valid(*target) => {
                Err("`current` and `target` must be valid positions".to_owned())
            }
            Step::Receive { packet } => packet.validate(0),
            _ => Ok(()),
        }
    }

    fn needs(_: &PredictorConfig, step: &Step) -> Needs {
        Needs::new(
            None,
            matches!(step, Step::Receive { packet } if packet.needs_bytes(&SNAPSHOTS)),
        )
    }

    fn simpler(_: &PredictorConfig, step: &Step, _hello: &Hello) -> Vec<Step> {
        match *step {
            Step::Update { delta_time } if delta_time > predictor::MAX_DELTA_TIME => {
                vec![Step::Update {
                    delta_time: predictor::MAX_DELTA_TIME,
                }]
            }
            _ => Vec::from_iter(decoded::<Self>(step, &SNAPSHOTS)),
        }
    }
}
