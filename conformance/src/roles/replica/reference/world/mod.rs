//! A small world of monsters and shots, replicated over a network that loses, repeats and reorders.
//!
//! The server numbers each *view* that a player is to have, and sends the newest as a delta against the last that
//! the player has acknowledged, until it is acknowledged itself. Events and commands are numbered, and repeated
//! until they are acknowledged.

mod client;
mod game;
mod messages;
mod server;

use crate::contract::{Actions, Field, WorldProfile};
pub use client::Client;
pub use messages::unwrapped;
pub use server::Server;

pub fn profile() -> WorldProfile {
    let rounded = Field {
        tolerance: Some(0.5 / messages::STEPS_PER_UNIT),
        ..Field::default()
    };
    WorldProfile {
        changes: ["spawn", "remove", "hurt", "hide", "show"]
            .map(String::from)
            .into(),
        commands: vec!["fire".to_owned()],
        fields: [("y".to_owned(), rounded)].into(),
        settle_ms: Some(100),
        events: Some(Actions::ExactlyOnce),
        delivery: Some(Actions::ExactlyOnce),
    }
}
