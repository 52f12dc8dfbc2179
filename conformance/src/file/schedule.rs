//! A schedule that `tickspec run` saved in a format of its own, which `docs/run.md` describes. It is
//! read as a case.

use serde::Deserialize;

use super::Document;
use crate::base::{Error, FileError, Shape, Tree};
use crate::contract::{AnyRole, Case, Entry, Erased, MatchConfig};
use crate::net::{Effect, MAX_LATENESS_MS, MAX_SEATED, Step};

const VERSION: u32 = 1;
/// The key that only such a file has, which is also the name of its role.
pub const KEY: &str = "run";
const MAX_HANDSHAKE_DROPS: usize = 10_000;

#[derive(Deserialize, serde::Serialize)]
struct Setting {
    players: usize,
    server: bool,
    seed: u32,
    latency_ms: u32,
}

pub fn read(role: &'static dyn AnyRole, document: &Document) -> Result<Case, Error> {
    document.read(VERSION, &["purpose", KEY, "handshake", "steps"], |root| {
        let setting = read_setting(root.require(KEY)?)?;
        let config = Erased::new(MatchConfig {
            players: setting.players,
            server: Some(setting.server),
            seed: setting.seed.into(),
            clean_start: true,
            ..MatchConfig::default()
        });
        let items = |key| root.get(key).map_or(Ok(&[][..]), Tree::items);
        if let Some(node) = items("handshake")?.get(MAX_HANDSHAKE_DROPS) {
            return Err(node.error("`handshake` has at most 10,000 entries"));
        }
        let mut steps = Vec::new();
        if setting.latency_ms > 0 {
            // As a step, it gives way to a short timeout, as this format's always did.
            let delay = setting.latency_ms.into();
            steps.push(Erased::new(
                Step::new(Effect::Latency { delay }).on(None, None),
            ));
        }
        for node in items("handshake")? {
            steps.push(role.read_step(&config, &as_step("handshake", node))?);
        }
        for node in items("steps")? {
            steps.push(role.read_step(&config, node)?);
        }
        let entries = steps.into_iter().map(Entry::once).collect();
        let mut case = Case::new(role, "schedule".to_owned(), config, entries);
        case.purpose = root
            .get("purpose")
            .and_then(|node| node.text().ok())
            .unwrap_or_default()
            .to_owned();
        role.validate(&case)
            .map_err(|problem| root.error(problem))?;
        Ok(case)
    })
}

fn read_setting(node: &Tree) -> Result<Setting, FileError> {
    let setting: Setting = node.read()?;
    let fewest = if setting.server { 1 } else { 2 };
    if !(fewest..=MAX_SEATED).contains(&setting.players) {
        Err(node.error("`players` is from 2 to 16, or 1 with a server"))
    } else if setting.latency_ms > MAX_LATENESS_MS {
        Err(node.error("`latency_ms` is at most 1000"))
    } else {
        Ok(setting)
    }
}

/// The step of this kind that has these fields.
fn as_step(kind: &str, fields: &Tree) -> Tree {
    let name = Tree::new(fields.line, Shape::Text(kind.to_owned()));
    Tree::new(fields.line, Shape::Map(vec![(name, fields.clone())]))
}
