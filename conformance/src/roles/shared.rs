//! What several judges need.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tickspec_reference::arena::{PlayerInput, Position};
use tickspec_reference::codec::MAX_DATAGRAM;
use tickspec_spec::Rule;

use crate::base::{flow, to_json, without_nulls};
use crate::contract::{Judged, Tally, Unmet, fail, require};
use crate::wire::translator::Translator;
use crate::wire::{ClientMessage, Dialect, WirePacket};

/// How much a judge knows of the state that an implementation should be in.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Knowledge {
    #[default]
    Exact,
    /// An ambiguous datagram, or a number that may round either way, could have had any effect.
    /// Only what holds whatever it meant is judged.
    Lost,
}

impl Knowledge {
    pub fn is_lost(self) -> bool {
        self == Self::Lost
    }
}

/// How far a computed position may be from the judge's, on each axis.
pub const TOLERANCE: f32 = 0.02;

/// How far a position that is only handed on, or is the end of a line, may be from it.
pub const ROUNDING: f32 = 0.001;

pub const fn point(x: f32, y: f32) -> Position {
    Position { x, y }
}

pub fn move_to(target: Position) -> PlayerInput {
    PlayerInput::Move { target }
}

pub fn is_within(a: Position, b: Position, tolerance: f32) -> bool {
    (a.x - b.x).abs() <= tolerance && (a.y - b.y).abs() <= tolerance
}

pub fn is_close(a: Position, b: Position) -> bool {
    is_within(a, b, TOLERANCE)
}

/// How far a reported time may be from this one, in seconds. It lets a 32-bit float hold it.
pub fn time_tolerance(seconds: f64) -> f64 {
    1e-4 + seconds.abs() * 2e-7
}

/// Refuses a seat or player that the match lacks.
pub fn validate_seat(noun: &str, number: usize, count: usize) -> Result<(), String> {
    if number < count {
        Ok(())
    } else {
        Err(format!(
            "there is no {noun} {number}: the match has {count}, counting from 0"
        ))
    }
}

/// Compares only the keys that `expected` has. Floats have the tolerances of the spec.
pub fn meets(expected: &impl Serialize, actual: &impl Serialize) -> Result<(), Unmet> {
    fn within(expected: &Value, actual: &Value, tolerance: f64) -> bool {
        match (expected, actual) {
            (Value::Null, _) => true,
            (Value::Object(expected), Value::Object(actual)) => {
                expected.iter().all(|(key, expected)| {
                    let tolerance = match key.as_str() {
                        "x" | "y" => TOLERANCE.into(),
                        "game_time" => time_tolerance(expected.as_f64().unwrap_or(0.0)),
                        _ => 0.0,
                    };
                    within(expected, actual.get(key).unwrap_or(&Value::Null), tolerance)
                })
            }
            (Value::Array(expected), Value::Array(actual)) => {
                expected.len() == actual.len()
                    && expected
                        .iter()
                        .zip(actual)
                        .all(|(a, b)| within(a, b, tolerance))
            }
            _ => match (expected.as_f64(), actual.as_f64()) {
                (Some(expected), Some(actual)) => (expected - actual).abs() <= tolerance,
                _ => expected == actual,
            },
        }
    }
    let (expected, mut actual) = (without_nulls(to_json(expected)), to_json(actual));
    if within(&expected, &actual, 0.0) {
        return Ok(());
    }
    if let (Some(expected), Some(actual)) = (expected.as_object(), actual.as_object_mut()) {
        actual.retain(|key, _| expected.contains_key(key));
    }
    Err((flow(&expected), flow(&actual)))
}

/// A packet from a client, in a reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct ToServer {
    pub packet: WirePacket<ClientMessage>,
}

impl ToServer {
    pub fn translate(send: &mut Vec<Self>, translator: &Translator) {
        let packets = send.drain(..).flat_map(|own| translator.read(&own.packet));
        *send = packets.map(|packet| Self { packet }).collect();
    }

    /// Decodes its members, and breaks `rule` if it is invalid or too long.
    pub fn decode(
        &self,
        dialect: &Dialect,
        rule: Rule,
        tally: &mut Tally,
    ) -> Judged<Vec<ClientMessage>> {
        let size = self.packet.size().unwrap_or(0);
        require!(
            tally,
            rule,
            size <= MAX_DATAGRAM,
            "at most 1200 bytes",
            "{size} bytes"
        );
        let mut messages = Vec::new();
        match self
            .packet
            .decode_each(dialect, |message| messages.push(message))
        {
            Ok(()) => Ok(messages),
            Err(why) => {
                fail!(
                    rule,
                    "a valid ClientPacket",
                    format!("{why}, in {}", flow(&self.packet))
                )
            }
        }
    }
}

impl From<Vec<u8>> for ToServer {
    fn from(datagram: Vec<u8>) -> Self {
        Self {
            packet: WirePacket::bytes(datagram),
        }
    }
}
