//! The `lockstep_client` role.

mod judge;
mod model;
mod quirks;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tickspec_proto::StateHash;
use tickspec_proto::json::{Wide, wide};
use tickspec_reference::lockstep_client as reference;

use crate::fuzz::{self, Receiver};
use crate::hello::{ARBITER, Hello};
use crate::quirk::Quirk;
use crate::role::{FindSituations, Generator, Needs, Play, Protocol, Role};
use crate::runner::Engine;
use crate::stepwise::{self, Stepwise};
use crate::subject::Subject;
use crate::text::{flow, step_text};
use crate::trace::{Arrow, ArrowKind, Moment};
use crate::wire::message::ServerMessage;
use crate::wire::packet::{Packet, ToServer};
use crate::wire::schema::Dialect;

/// A lockstep client. Methods that return `Vec<Vec<u8>>` return the datagrams that they send.
pub trait LockstepClient {
    /// Advances the clock, with the player's input word.
    fn tick(&mut self, elapsed_ms: u32, input: u32) -> Vec<Vec<u8>>;
    /// Takes a datagram from the room.
    fn receive(&mut self, datagram: &[u8]) -> Vec<Vec<u8>>;
    /// Gives the game the next frame, with its number, if it is ready.
    fn consume(&mut self) -> Option<(u32, Vec<u32>)>;
    /// Whether the match has ended, and every frame has been consumed.
    fn is_finished(&self) -> bool;
    /// Takes the game's hash after a frame. It is called only with the feature `arbiter`.
    fn report_hash(&mut self, _frame: u32, _hash: u64) -> Vec<Vec<u8>> {
        Vec::new()
    }
}

impl Subject {
    /// A [`LockstepClient`].
    pub fn lockstep_client<T: LockstepClient + 'static>(
        make: impl Fn(&LockstepClientConfig) -> T + Send + Sync + 'static,
    ) -> Self {
        Self::of::<ClientRole, T>(move |config| Box::new(make(config)))
    }
}

impl LockstepClient for reference::LockstepClient {
    fn tick(&mut self, elapsed_ms: u32, input: u32) -> Vec<Vec<u8>> {
        self.tick(elapsed_ms, input)
    }

    fn receive(&mut self, datagram: &[u8]) -> Vec<Vec<u8>> {
        self.receive(datagram);
        Vec::new()
    }

    fn consume(&mut self) -> Option<(u32, Vec<u32>)> {
        self.consume()
    }

    fn is_finished(&self) -> bool {
        self.is_finished()
    }

    fn report_hash(&mut self, frame: u32, hash: u64) -> Vec<Vec<u8>> {
        Self::report_hash(self, frame, hash).into_iter().collect()
    }
}

/// The configuration of a [`LockstepClient`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct LockstepClientConfig {
    /// 1 to 16.
    pub seats: usize,
    /// How far ahead frames are stored.
    pub window: u32,
    /// How long to wait before asking again.
    pub retry_ms: u32,
}

impl Default for LockstepClientConfig {
    fn default() -> Self {
        let reference::Config { seats, window, retry_ms, .. } = reference::Config::new(2);
        Self { seats, window, retry_ms }
    }
}

impl From<LockstepClientConfig> for reference::Config {
    fn from(config: LockstepClientConfig) -> Self {
        let mut reference = Self::new(config.seats);
        reference.window = config.window;
        reference.retry_ms = config.retry_ms;
        reference
    }
}

impl LockstepClientConfig {
    fn incoming(self) -> Dialect {
        Dialect { members: &[1, 2], seats: self.seats }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Tick {
        elapsed_ms: u32,
        #[serde(default)]
        #[schemars(!default)]
        input: u32,
    },
    Receive {
        packet: Packet<ServerMessage>,
    },
    Consume {
        limit: u32,
    },
    ReportHash {
        frame: u32,
        #[serde(with = "wide")]
        #[schemars(with = "Wide")]
        hash: u64,
    },
}

/// Numbers are signed, so that one that has wrapped is judged as the bug that it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NumberedFrame {
    frame: i64,
    inputs: Vec<i64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reply {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    send: Vec<ToServer>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    frames: Vec<NumberedFrame>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    finished: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expect {
    input: Option<u32>,
    frames: Option<Vec<NumberedFrame>>,
    consumed: Option<usize>,
    finished: Option<bool>,
    hashes: Option<Vec<StateHash>>,
    asked: Option<Vec<(u32, u32)>>,
    quiet: Option<bool>,
}

pub struct ClientRole;

impl Protocol for ClientRole {
    const NAME: &'static str = "lockstep_client";
    const QUIRKS: &'static [Quirk] = quirks::QUIRKS;
    type Setup = LockstepClientConfig;
    type Request = Step;
    type Reply = Reply;
    type Api = dyn LockstepClient;

    fn drive(client: &mut Self::Api, step: &Step) -> Reply {
        let mut frames = Vec::new();
        let sent = match step {
            Step::Tick { elapsed_ms, input } => client.tick(*elapsed_ms, *input),
            Step::Receive { packet } => client.receive(&packet.datagram()),
            Step::ReportHash { frame, hash } => client.report_hash(*frame, *hash),
            Step::Consume { limit } => {
                // No window is larger, so a client that never runs dry is cut off here.
                let ready =
                    std::iter::from_fn(|| client.consume()).take((*limit).min(65_537) as usize);
                frames.extend(ready.map(|(frame, inputs)| NumberedFrame {
                    frame: frame.into(),
                    inputs: inputs.into_iter().map(i64::from).collect(),
                }));
                Vec::new()
            }
        };
        Reply {
            send: sent.into_iter().map(ToServer::from).collect(),
            frames,
            finished: client.is_finished(),
        }
    }

    fn reference(config: &LockstepClientConfig) -> Result<Box<dyn LockstepClient>, String> {
        Ok(Box::new(
            reference::LockstepClient::new((*config).into()).map_err(|error| error.to_string())?,
        ))
    }

    fn quirky(config: &LockstepClientConfig, quirk: usize) -> Box<dyn LockstepClient> {
        quirks::new(config, quirk)
    }
}

impl Role for ClientRole {
    type Wire = Self;
    type Config = LockstepClientConfig;
    type Step = Step;
    type Expect = Expect;

    const GENERATORS: &'static [(Engine, Generator<Self>)] = &[
        (Engine::Models, Generator { make: model::generate, cases: 120, long_cases: 5 }),
        (Engine::Fuzz, Generator { make: fuzz::fuzz, cases: 120, long_cases: 0 }),
        (Engine::Pairs, model::pairs::GENERATOR),
    ];
    const SITUATIONS: FindSituations<Self> = stepwise::situations;
    const PLAY: Play<Self> = stepwise::play;

    fn validate_config(config: &LockstepClientConfig) -> Result<(), String> {
        Self::reference(config).map(drop)
    }

    fn validate_step(config: &LockstepClientConfig, step: &Step) -> Result<(), String> {
        if let Step::Receive { packet } = step { packet.validate(config.seats) } else { Ok(()) }
    }

    fn needs(config: &LockstepClientConfig, step: &Step) -> Needs {
        Needs {
            feature: matches!(step, Step::ReportHash { .. }).then_some(ARBITER),
            bytes: matches!(step, Step::Receive { packet } if packet.needs_bytes(config.incoming())),
        }
    }

    fn fit(config: &LockstepClientConfig, step: &mut Step) {
        if let Step::Receive { packet: Packet::Message(ServerMessage::Frames(list)) } = step {
            list.fit(config.seats);
        }
    }

    fn simpler(config: &LockstepClientConfig, step: &Step) -> Vec<Step> {
        Vec::from_iter(fuzz::decoded::<Self>(step, config.incoming()))
    }
}

impl Receiver for ClientRole {
    type Incoming = ServerMessage;

    fn packet_mut(step: &mut Step) -> Option<&mut Packet<ServerMessage>> {
        if let Step::Receive { packet } = step { Some(packet) } else { None }
    }

    fn dialect(config: &LockstepClientConfig, _: &Hello) -> Dialect {
        config.incoming()
    }
}

impl Stepwise for ClientRole {
    type Judge = judge::ClientJudge;

    fn encoded(step: &Step) -> Option<Step> {
        fuzz::encoded::<Self>(step)
    }

    fn draw(
        config: &LockstepClientConfig,
        step: &Step,
        reply: Option<&Reply>,
        moment: &mut Moment,
    ) {
        moment.arrows.push(match step {
            Step::Receive { packet } => {
                Arrow::new(ArrowKind::Sent, "room", "client", &packet.show(config.incoming()))
            }
            _ => Arrow::new(ArrowKind::Call, "game", "client", &step_text(step)),
        });
        let Some(reply) = reply else { return };
        for ToServer { packet } in &reply.send {
            let label = packet.show(Dialect { members: &[1, 2, 3], seats: config.seats });
            let kind = if label.starts_with("frame_request") {
                ArrowKind::Repair
            } else {
                ArrowKind::Sent
            };
            moment.arrows.push(Arrow::new(kind, "client", "room", &label));
        }
        if let Step::Consume { .. } = step {
            moment.arrows.push(Arrow::new(
                ArrowKind::Call,
                "client",
                "game",
                &format!("frames: {}", flow(&reply.frames)),
            ));
        }
    }
}
