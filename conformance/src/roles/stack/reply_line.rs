//! A node's reply as a line of JSON has it, with each hash and label beside its frame or packet.

use serde::{Deserialize, Serialize};

use super::{Confirmed, NodeReply, NodeState};
use crate::roles::node::{LabelledPacket, Text, labelled, unlabelled};

/// What a node did in a tick.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ReplyLine {
    /// Whether it is in the match.
    state: NodeState,
    /// A playing player's place in a frame's inputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    seat: Option<i64>,
    /// Whether it took this tick's input.
    took: bool,
    /// The packets that it sends.
    send: Vec<LabelledPacket>,
    /// The frames that became final, in order.
    confirmed: Vec<HashedFrame>,
    /// Whether it has confirmed the last frame of a match that has ended.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    finished: bool,
    /// How many frames it first asked for again, if it counts them.
    #[serde(skip_serializing_if = "Option::is_none")]
    missed: Option<u32>,
}

/// A frame that has become final.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(
    feature = "cli",
    derive(schemars::JsonSchema),
    schemars(rename = "Confirmed")
)]
#[serde(default)]
struct HashedFrame {
    /// Its number.
    frame: i64,
    /// The tokens of each seat.
    inputs: Vec<Vec<i64>>,
    /// The game's state after it.
    #[serde(skip_serializing_if = "Option::is_none")]
    hash: Option<Text>,
}

impl From<ReplyLine> for NodeReply {
    fn from(line: ReplyLine) -> Self {
        let mut reply = Self {
            state: line.state,
            seat: line.seat,
            took: line.took,
            finished: line.finished,
            missed: line.missed,
            ..Self::default()
        };
        (reply.send, reply.labels) = unlabelled(line.send);
        for HashedFrame {
            frame,
            inputs,
            hash,
        } in line.confirmed
        {
            reply.confirmed.push(Confirmed { frame, inputs });
            reply.hashes.extend(hash.map(|hash| (frame, hash.0)));
        }
        reply
    }
}

impl From<NodeReply> for ReplyLine {
    fn from(mut reply: NodeReply) -> Self {
        let mut line = Self {
            state: reply.state,
            seat: reply.seat,
            took: reply.took,
            finished: reply.finished,
            missed: reply.missed,
            ..Self::default()
        };
        line.send = labelled(reply.send, reply.labels);
        for Confirmed { frame, inputs } in reply.confirmed {
            let hash = reply.hashes.remove(&frame).map(Text);
            line.confirmed.push(HashedFrame {
                frame,
                inputs,
                hash,
            });
        }
        line
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_is_the_same_text_as_a_number_or_a_string() {
        let line = r#"{"confirmed":[{"frame":0,"hash":12},{"frame":1,"hash":"12"},{"frame":2,"hash":12.0},
            {"frame":3,"hash":null},{"frame":4},{"frame":5,"hash":18446744073709551615}]}"#;
        let reply: NodeReply = serde_json::from_str(line).unwrap();
        let hashes = reply
            .hashes
            .iter()
            .map(|(frame, hash)| format!("{frame}={hash}"));
        assert_eq!(
            Vec::from_iter(hashes),
            ["0=12", "1=12", "2=12", "5=18446744073709551615"]
        );
    }

    #[test]
    fn a_label_stays_with_its_packet() {
        let line = r#"{"send":[{"to":1,"packet":"00"},{"to":2,"packet":"01","label":"ack"}]}"#;
        let reply: NodeReply = serde_json::from_str(line).unwrap();
        let again: NodeReply =
            serde_json::from_value(serde_json::to_value(&reply).unwrap()).unwrap();
        assert_eq!(again.labels, [(1, "ack".to_owned())].into());
    }
}
