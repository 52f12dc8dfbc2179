//! The public trait, steps and replies of `lockstep_client`.

use serde::{Deserialize, Serialize};
use tickspec_proto::StateHash;
use tickspec_proto::json::{Wide, wide};
use tickspec_reference::lockstep_client as reference;

use crate::base::{Hex, Random};
use crate::contract::{
    ARBITER, CaseFormat, Hello, Needs, Protocol, Receiver, carried, decoded, shown,
};
use crate::roles::shared::ToServer;
use crate::wire::{Dialect, Format, SERVER_CORE, ServerMessage, WirePacket};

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
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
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
        let reference::Config {
            seats,
            window,
            retry_ms,
            ..
        } = reference::Config::new(2);
        Self {
            seats,
            window,
            retry_ms,
        }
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
    pub(crate) fn incoming(self, hello: &Hello) -> Dialect {
        Dialect::new(SERVER_CORE, self.seats).in_format(&hello.wire)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Tick {
        elapsed_ms: u32,
        #[serde(default)]
        #[cfg_attr(feature = "cli", schemars(!default))]
        input: u32,
    },
    Receive {
        packet: WirePacket<ServerMessage>,
    },
    Consume {
        limit: u32,
    },
    ReportHash {
        frame: u32,
        #[serde(with = "wide")]
        #[cfg_attr(feature = "cli", schemars(with = "Wide"))]
        hash: u64,
    },
}

/// Numbers are signed, so that one that has wrapped is judged as the bug that it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct NumberedFrame {
    pub frame: i64,
    pub inputs: Vec<i64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Reply {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub send: Vec<ToServer>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<NumberedFrame>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub finished: bool,
}

impl Reply {
    pub fn new(sent: Vec<Vec<u8>>, frames: Vec<(u32, Vec<u32>)>, finished: bool) -> Self {
        let numbered = |(frame, inputs): (u32, Vec<u32>)| NumberedFrame {
            frame: frame.into(),
            inputs: inputs.into_iter().map(i64::from).collect(),
        };
        Self {
            send: sent.into_iter().map(ToServer::from).collect(),
            frames: frames.into_iter().map(numbered).collect(),
            finished,
        }
    }
}

/// The frames that are ready. No window is larger than 65,536, so a client that never runs dry is
/// cut off there.
pub fn consume(client: &mut (impl LockstepClient + ?Sized), limit: u32) -> Vec<(u32, Vec<u32>)> {
    let ready = std::iter::from_fn(|| client.consume());
    ready.take(limit.min(65_537) as usize).collect()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expect {
    pub input: Option<u32>,
    pub frames: Option<Vec<NumberedFrame>>,
    pub consumed: Option<usize>,
    pub finished: Option<bool>,
    pub hashes: Option<Vec<StateHash>>,
    pub asked: Option<Vec<(u32, u32)>>,
    pub quiet: Option<bool>,
}

pub struct ClientRole;

impl Receiver for ClientRole {
    type Incoming = ServerMessage;

    fn packet_mut(step: &mut Step) -> Option<&mut WirePacket<ServerMessage>> {
        if let Step::Receive { packet } = step {
            Some(packet)
        } else {
            None
        }
    }

    fn dialect(config: &LockstepClientConfig, hello: &Hello) -> Dialect {
        config.incoming(hello)
    }
}

impl CaseFormat for ClientRole {
    type Config = LockstepClientConfig;
    type Step = Step;
    type Expect = Expect;

    const IS_LOCKSTEP: bool = true;

    fn show(config: &LockstepClientConfig, step: &Step, hello: &Hello) -> String {
        shown::<Self>(config, step, hello)
    }

    fn carried(step: &Step, format: &Format) -> Option<Vec<Step>> {
        match *step {
            Step::ReportHash { frame, hash } => Some(vec![Step::ReportHash {
                frame,
                hash: format.fit_hash(hash),
            }]),
            _ => carried::<Self>(step, format),
        }
    }

    fn delivery(
        _: &LockstepClientConfig,
        datagram: Hex,
        _: &Hello,
        _: &mut Random,
    ) -> Option<Step> {
        Some(Step::Receive {
            packet: WirePacket::Bytes(datagram),
        })
    }

    fn validate_config(config: &LockstepClientConfig) -> Result<(), String> {
        Self::reference(config).map(drop)
    }

    fn validate_step(config: &LockstepClientConfig, step: &Step) -> Result<(), String> {
        if let Step::Receive { packet } = step {
            packet.validate(config.seats)
        } else {
            Ok(())
        }
    }

    fn needs(config: &LockstepClientConfig, step: &Step) -> Needs {
        Needs::new(
            matches!(step, Step::ReportHash { .. }).then_some(ARBITER),
            matches!(step, Step::Receive { packet } if packet.needs_bytes(&Dialect::new(SERVER_CORE, config.seats)))).with_hex(matches!(step, Step::Receive { packet: WirePacket::Bytes(_) }))
    }

    fn fit(_: &LockstepClientConfig, config: &LockstepClientConfig, step: &mut Step) {
        if let Step::Receive {
            packet: WirePacket::Message(ServerMessage::Frames(list)),
        } = step
        {
            list.fit(config.seats);
        }
    }

    fn simpler(config: &LockstepClientConfig, step: &Step, hello: &Hello) -> Vec<Step> {
        Vec::from_iter(decoded::<Self>(step, &config.incoming(hello)))
    }
}
