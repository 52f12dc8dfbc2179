//! The lines between the runner and a driver.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::{Hex, normalised, optional_text};
use crate::contract::ServerProfile;

/// For each of the server's ports, this player's port on 127.0.0.1.
pub type PortMap = BTreeMap<String, u16>;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum DriverRequest {
    Join {
        room: u64,
        player: usize,
        players: usize,
        ports: PortMap,
    },
    Input {
        token: u64,
        pad: usize,
        #[serde(skip_serializing_if = "Option::is_none")]
        claim: Option<Value>,
    },
    Leave,
    Rejoin {
        ports: PortMap,
    },
    Raw {
        hex: Hex,
    },
}

#[derive(Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "ev", rename_all = "snake_case")]
pub enum DriverEvent {
    Hello(ServerProfile),
    Playing(Playing),
    Frame(Frame),
    World(World),
    Closed(Closed),
    Sent(Sent),
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Playing {
    #[serde(default)]
    pub seat: Value,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Frame {
    pub frame: Option<i64>,
    /// Seats and their tokens, in the order that the game applies them.
    #[serde(default)]
    pub inputs: Vec<(Value, Value)>,
    #[serde(default)]
    pub rest: Value,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct World {
    pub world: Value,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Closed {
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Value")]
    pub why: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sent {
    pub hex: Hex,
}

impl DriverEvent {
    /// `None` for a line that is no event, since a client library may print what it likes.
    pub fn parse(line: &str) -> Result<Option<Self>, String> {
        let line = line.trim_start_matches('\u{feff}').trim();
        if !line.starts_with('{') || !line.contains("\"ev\"") {
            return Ok(None);
        }
        let fields = serde_json::from_str(line)
            .map_err(|error| format!("it is not one JSON object: {error}"))?;
        let fields = normalised(fields);
        Ok(Some(match fields["ev"].as_str() {
            Some("hello") => {
                let profile: ServerProfile = read(fields)?;
                profile.validate()?;
                Self::Hello(profile)
            }
            Some("playing") => Self::Playing(read(fields)?),
            Some("frame") => Self::Frame(read(fields)?),
            Some("world") => Self::World(read(fields)?),
            Some("closed") => Self::Closed(read(fields)?),
            Some("sent") => Self::Sent(read(fields)?),
            _ => return Ok(None),
        }))
    }
}

fn read<T: DeserializeOwned>(fields: Value) -> Result<T, String> {
    serde_path_to_error::deserialize(fields).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_is_read_however_its_language_writes_it() {
        let plain = DriverEvent::parse(r#"{"ev":"frame","frame":3,"inputs":[[0,7]]}"#);
        assert!(matches!(plain, Ok(Some(_))));
        let odd = "\u{feff} {\"inputs\": [[0.0, 7.0]], \"rest\": null, \"frame\": 3.0, \"x\": 1, \"ev\": \"frame\"}\r\n";
        assert_eq!(DriverEvent::parse(odd), plain);
        assert_eq!(
            DriverEvent::parse(r#"{"ev":"sent","hex":"AB"}"#),
            DriverEvent::parse(r#"{"ev":"sent","hex":"ab"}"#)
        );
    }

    #[test]
    fn a_log_is_no_event_and_a_bad_event_names_its_field() {
        for line in [
            "",
            "connected",
            "{ seat: 1 }",
            r#"{"level":30}"#,
            r#"{"ev":"ping"}"#,
        ] {
            assert_eq!(DriverEvent::parse(line), Ok(None), "{line}");
        }
        for (line, text) in [
            (r#"{"ev":"frame","inputs":[7]}"#, "inputs[0]"),
            (r#"{"ev":"hello"}"#, "players"),
            (
                r#"{"ev":"hello","players":2,"timeout_ms":6}"#,
                "milliseconds",
            ),
            (
                r#"{"ev":"hello","players":2,"promises":["all "]}"#,
                "`ordered`",
            ),
            (r#"{"ev":"playing"}{"ev":"playing"}"#, "one JSON object"),
        ] {
            assert!(
                DriverEvent::parse(line).unwrap_err().contains(text),
                "{line}"
            );
        }
    }
}
