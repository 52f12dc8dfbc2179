//! The format of vectors and saved failures, which `docs/vectors.md` describes.

use std::collections::HashSet;
use std::fmt::Write;
use std::sync::Arc;

use serde_json::{Value, json};

use super::node::{Fault, Node, Shape};
use super::{Document, read_rule};
use crate::case::{Case, Entry, MAX_STEPS};
use crate::error::Error;
use crate::hello::FEATURES;
use crate::role::{Protocol, Role};
use crate::roles::{self, AnyRole};
use crate::text::{clip, flow, step_text, suggestion, to_json, unknown};
use crate::verdict::without_nulls;

const VERSION: u32 = 1;
const KEYS: [&str; 2] = ["role", "cases"];
/// The most steps that a file's groups may expand to, each of which takes memory.
const MAX_ENTRIES: usize = 2_000_000;

/// The role that a file's cases are for.
pub fn role_of(document: &Document) -> Result<&'static dyn AnyRole, Error> {
    document.read(VERSION, &KEYS, |root| {
        let node = root.require("role")?;
        roles::find(node.text()?).map_err(|message| node.fault(message))
    })
}

pub fn read<R: Role>(document: &Document) -> Result<Vec<Case<R>>, Error> {
    document.read(VERSION, &KEYS, |root| {
        let nodes = root.require("cases")?.items()?;
        if nodes.is_empty() {
            return Err(root.fault("the file has no cases"));
        }
        let mut names = HashSet::new();
        let mut room = MAX_ENTRIES;
        let read_unique = |node: &Node| {
            let case = read_case::<R>(node, &mut room)?;
            match names.insert(case.name.clone()) {
                true => Ok(case),
                false => Err(node.fault(format!("two cases are named `{}`", clip(&case.name, 80)))),
            }
        };
        nodes.iter().map(read_unique).collect()
    })
}

/// The items of a list, where a single one may stand without brackets.
fn one_or_many(node: Option<&Node>) -> Result<&[Node], Fault> {
    match node {
        Some(node @ Node { shape: Shape::Text(_), .. }) => Ok(std::slice::from_ref(node)),
        Some(node) => node.items(),
        None => Ok(&[]),
    }
}

fn read_case<R: Role>(node: &Node, room: &mut usize) -> Result<Case<R>, Fault> {
    node.check_keys(&["name", "purpose", "rules", "features", "config", "steps"])?;
    let config = match node.get("config") {
        Some(node) => node.read().and_then(|config| {
            R::validate_config(&config).map(|()| config).map_err(|message| node.fault(message))
        })?,
        None => R::Config::default(),
    };
    let entries = read_steps(node.require("steps")?, &config, room)?;
    let mut case = Case::new(node.require("name")?.text()?.to_owned(), (config, entries));
    case.purpose = node
        .get("purpose")
        .filter(|node| !matches!(node.shape, Shape::Null))
        .map_or(Ok(""), Node::text)?
        .trim()
        .to_owned();
    case.rules = one_or_many(node.get("rules"))?.iter().map(read_rule).collect::<Result<_, _>>()?;
    for node in one_or_many(node.get("features"))? {
        match node.text()? {
            feature if FEATURES.contains(&feature) => case.features.push(feature.to_owned()),
            other => return Err(node.fault(unknown("feature", other, &FEATURES))),
        }
    }
    if case.rules.is_empty() && case.entries.iter().any(|entry| entry.expect.is_some()) {
        return Err(
            node.fault("a case with an `expect` needs `rules`, to say what an unmet one breaks")
        );
    }
    // A match with no faults is still played, and a crash in `reset` is saved with no steps.
    let is_about_reset = case.rules.iter().any(|rule| rule.chapter() == "stdio");
    if case.entries.is_empty() && !R::IS_MATCH && !is_about_reset {
        let name = clip(&case.name, 80);
        return Err(
            node.fault(format!("the case `{name}` has no steps, so it would check nothing"))
        );
    }
    R::validate_entries(&case.entries).map_err(|message| node.fault(message))?;
    Ok(case)
}

fn read_steps<R: Role>(
    list: &Node,
    config: &R::Config,
    room: &mut usize,
) -> Result<Vec<Entry<R>>, Fault> {
    let mut entries = Vec::new();
    let mut length = 0u64;
    for node in list.items()? {
        let repeat: u32 = node.get("repeat").map_or(Ok(1), Node::read)?;
        if repeat == 0 {
            return Err(node.fault("`repeat` must be 1 or more"));
        }
        let (group, times) = match node.get("steps") {
            Some(group) => {
                node.check_keys(&["repeat", "steps"])?;
                (read_steps::<R>(group, config, room)?, repeat)
            }
            None => (vec![read_entry(node, repeat, config)?], 1),
        };
        length += u64::from(times) * group.iter().map(|entry| u64::from(entry.repeat)).sum::<u64>();
        if length > MAX_STEPS {
            return Err(node.fault("the case has more than 1,000,000 steps, with repeats expanded"));
        }
        let added = group.len() * times as usize;
        *room = room.checked_sub(added).ok_or_else(|| {
            node.fault("the file has more than 2,000,000 steps, with groups expanded")
        })?;
        entries.extend(group.iter().cycle().take(added).cloned());
    }
    Ok(entries)
}

fn read_entry<R: Role>(node: &Node, repeat: u32, config: &R::Config) -> Result<Entry<R>, Fault> {
    const BESIDE: [&str; 2] = ["expect", "repeat"];
    let step = match &node.shape {
        Shape::Map(entries) => {
            let is_beside =
                |(key, _): &(Node, Node)| key.text().is_ok_and(|key| BESIDE.contains(&key));
            let (beside, named): (Vec<_>, Vec<_>) = entries.iter().cloned().partition(is_beside);
            Node { line: node.line, shape: Shape::Map(beside) }.check_keys(&BESIDE)?;
            for (key, _) in named.iter().filter(|_| named.len() > 1) {
                let hint = suggestion(key.text()?, BESIDE);
                if !hint.is_empty() {
                    return Err(key.fault(format!("unknown key `{}`{hint}", key.text()?)));
                }
            }
            if let Some((key, _)) = named.get(1) {
                let key_name = clip(key.text()?, 80);
                return Err(key.fault(format!("unexpected key `{key_name}`: each step starts with its own `-`, and only `expect` and `repeat` stand beside it")));
            }
            Node { line: node.line, shape: Shape::Map(named) }.read()?
        }
        _ => node.read()?,
    };
    R::validate_step(config, &step).map_err(|message| node.fault(message))?;
    let read_expect = |node: &Node| {
        if let Shape::Null = node.shape {
            return Err(node.fault("`expect` has no value"));
        }
        let expect = node.read()?;
        R::validate_expect(config, &expect).map_err(|message| node.fault(message))?;
        Ok(Arc::new(expect))
    };
    Ok(Entry {
        step: Arc::new(step),
        repeat,
        expect: node.get("expect").map(read_expect).transpose()?,
    })
}

/// A file of these cases, as YAML.
pub fn write<R: Role>(cases: &[&Case<R>]) -> String {
    let mut text = format!("version: {VERSION}\nrole: {}\ncases:\n", R::Wire::NAME);
    for case in cases {
        let Value::Object(heading) = heading(case) else { continue };
        for (index, (key, value)) in heading.iter().enumerate() {
            writeln!(text, "  {} {key}: {}", if index == 0 { '-' } else { ' ' }, flow(value)).ok();
        }
        text += "    steps:\n";
        for Entry { step, repeat, expect } in &case.entries {
            let step = step_text(&**step);
            let needs_colon = (*repeat > 1 || expect.is_some()) && !step.contains(':');
            writeln!(text, "      - {step}{}", if needs_colon { ":" } else { "" }).ok();
            if *repeat > 1 {
                writeln!(text, "        repeat: {repeat}").ok();
            }
            if let Some(expect) = expect {
                writeln!(text, "        expect: {}", flow(&without_nulls(to_json(&**expect)))).ok();
            }
        }
    }
    text
}

fn heading<R: Role>(case: &Case<R>) -> Value {
    let rules: Vec<_> = case.rules.iter().map(|rule| rule.id()).collect();
    let features = Some(&case.features).filter(|features| !features.is_empty());
    without_nulls(
        json!({"name": case.name, "purpose": case.purpose, "rules": rules, "features": features, "config": to_json(&case.config)}),
    )
}

/// A file of these cases as JSON, with every default written out and every group expanded.
pub fn to_value<R: Role>(cases: &[Case<R>]) -> Value {
    let step = |entry: &Entry<R>| {
        let mut step = match to_json(&*entry.step) {
            Value::String(name) => json!({name: {}}),
            step => step,
        };
        step["repeat"] = entry.repeat.into();
        step["expect"] = to_json(&entry.expect.as_deref());
        without_nulls(step)
    };
    let case = |case: &Case<R>| {
        let mut value = heading(case);
        value["steps"] = case.entries.iter().map(step).collect();
        value
    };
    json!({"version": VERSION, "role": R::Wire::NAME, "cases": cases.iter().map(case).collect::<Value>()})
}
