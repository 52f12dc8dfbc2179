//! A schedule that `tickspec run` plays, and its file, which `docs/run.md` describes.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::Document;
use crate::base::{Error, FileError, Tree, flow, step_text};
use crate::net::{MAX_LATENESS_MS, MAX_SEATED, Roster, Step, validate_schedule};

const VERSION: u32 = 1;
const MAX_HANDSHAKE_DROPS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub players: usize,
    pub server: bool,
    /// For `{seed}`.
    pub seed: u32,
    /// The steady delay each way.
    pub latency_ms: u32,
}

/// Loses the packet with this number on a link, counting from 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HandshakeDrop {
    pub from: usize,
    pub to: usize,
    pub packet: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    pub setting: Setting,
    pub handshake: Vec<HandshakeDrop>,
    /// A tick is a millisecond.
    pub steps: Vec<Step>,
}

impl Setting {
    pub fn roster(self) -> Roster {
        Roster {
            players: self.players,
            has_server: self.server,
            spectators: 0,
        }
    }
}

impl Schedule {
    pub fn read(document: &Document) -> Result<Self, Error> {
        document.read(VERSION, &["purpose", "run", "handshake", "steps"], |root| {
            let node = root.require("run")?;
            let setting: Setting = node.read()?;
            if !(2 - usize::from(setting.server)..=MAX_SEATED).contains(&setting.players) {
                return Err(node.error("`players` is from 2 to 16, or 1 with a server"));
            } else if setting.latency_ms > MAX_LATENESS_MS {
                return Err(node.error("`latency_ms` is at most 1000"));
            }
            let items = |key| root.get(key).map_or(Ok(&[][..]), Tree::items);
            if let Some(node) = items("handshake")?.get(MAX_HANDSHAKE_DROPS) {
                return Err(node.error("`handshake` has at most 10,000 entries"));
            }
            let roster = setting.roster();
            let handshake = items("handshake")?
                .iter()
                .map(|node| read_drop(node, roster));
            let steps = items("steps")?.iter().map(|node| read_step(node, roster));
            let steps: Vec<Step> = steps.collect::<Result<_, _>>()?;
            validate_schedule(&Vec::from_iter(&steps)).map_err(|problem| root.error(problem))?;
            Ok(Self {
                setting,
                handshake: handshake.collect::<Result<_, _>>()?,
                steps,
            })
        })
    }

    pub fn write(&self, purpose: &str) -> String {
        let mut text = format!(
            "version: {VERSION}\npurpose: {}\nrun: {}\n",
            flow(&purpose),
            flow(&self.setting)
        );
        let lists = [
            ("handshake", Vec::from_iter(self.handshake.iter().map(flow))),
            ("steps", Vec::from_iter(self.steps.iter().map(step_text))),
        ];
        for (key, items) in lists.iter().filter(|(_, items)| !items.is_empty()) {
            writeln!(text, "{key}:\n  - {}", items.join("\n  - ")).ok();
        }
        text
    }

    /// When its last step ends.
    pub fn end(&self) -> u32 {
        self.steps.iter().map(Step::end).max().unwrap_or(0)
    }

    pub fn has_faults(&self) -> bool {
        !self.handshake.is_empty() || self.steps.iter().any(Step::is_fault)
    }
}

fn read_drop(node: &Tree, roster: Roster) -> Result<HandshakeDrop, FileError> {
    match node.read()? {
        drop @ HandshakeDrop { from, to, .. }
            if from != to && roster.has(from) && roster.has(to) =>
        {
            Ok(drop)
        }
        _ => Err(node.error("`from` and `to` must be two nodes of the match")),
    }
}

fn read_step(node: &Tree, roster: Roster) -> Result<Step, FileError> {
    let step: Step = node.read()?;
    step.validate(roster)
        .map_err(|problem| node.error(problem))?;
    match step {
        Step::Drop(on) | Step::Delay(on) | Step::Duplicate(on) | Step::Corrupt(on) | Step::Weather { on, .. } | Step::Trace { on, .. } => {
            if on.nth.is_some() || on.from.into_iter().chain(on.to).any(|node| !roster.has(node)) {
                return Err(node.error("a step of `run` has no `nth`, and names only nodes of the match"));
            }
        }
        Step::Play { frames: 0, .. } => {}
        _ => return Err(node.error("`run` plays only drop, delay, duplicate, corrupt, weather, trace, and play with no frames")),
    }
    Ok(step)
}
