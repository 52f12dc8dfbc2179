//! The format of vectors and saved failures, which `docs/vectors.md` describes.

use std::collections::HashSet;
use std::fmt::Write;

use serde_json::{Value, json};

use super::{Document, one_or_many, read_rule, schedule};
use crate::base::{
    Error, FileError, Shape, Tree, clip, flow, step_text, suggestion, to_json, unknown,
    without_nulls,
};
use crate::contract::{AnyRole, Case, Entry, Erased, FEATURES, MAX_STEPS};

const VERSION: u32 = 1;
const KEYS: [&str; 2] = ["role", "cases"];
/// The most steps that a file's groups may expand to, each of which takes memory.
const MAX_ENTRIES: usize = 2_000_000;

/// Finds the role that a file's cases are for, by its name.
pub fn role_of<T>(
    document: &Document,
    find: impl FnOnce(&str) -> Result<T, String>,
) -> Result<T, Error> {
    if let Some(node) = document.root.get(schedule::KEY) {
        return find(schedule::KEY)
            .map_err(|message| super::locate(&document.name, node.error(message)));
    }
    document.read(VERSION, &KEYS, |root| {
        let node = root.require("role")?;
        find(node.text()?).map_err(|message| node.error(message))
    })
}

/// A role's golden vectors.
pub fn golden(role: &'static dyn AnyRole) -> Result<Vec<Case>, Error> {
    let mut cases = Vec::new();
    for file in tickspec_vectors::FILES
        .iter()
        .filter(|file| file.role == role.name())
    {
        let name = format!("vectors/{}/{}", file.role, file.name);
        cases.extend(read(role, &Document::parse(&name, file.text.as_bytes())?)?);
    }
    Ok(cases)
}

pub fn read(role: &'static dyn AnyRole, document: &Document) -> Result<Vec<Case>, Error> {
    if document.root.get(schedule::KEY).is_some() {
        return Ok(vec![schedule::read(role, document)?]);
    }
    document.read(VERSION, &KEYS, |root| {
        let nodes = root.require("cases")?.items()?;
        if nodes.is_empty() {
            return Err(root.error("the file has no cases"));
        }
        let mut names = HashSet::new();
        let mut room = MAX_ENTRIES;
        let read_unique = |node: &Tree| {
            let case = read_case(role, node, &mut room)?;
            if names.insert(case.name.clone()) {
                Ok(case)
            } else {
                Err(node.error(format!("two cases are named `{}`", clip(&case.name, 80))))
            }
        };
        nodes.iter().map(read_unique).collect()
    })
}

fn read_case(role: &'static dyn AnyRole, node: &Tree, room: &mut usize) -> Result<Case, FileError> {
    node.check_keys(&[
        "name", "purpose", "rules", "features", "wire", "config", "steps",
    ])?;
    let config = match node.get("config") {
        Some(node) => role.read_config(node)?,
        None => role.default_config(),
    };
    let entries = read_steps(role, node.require("steps")?, &config, room)?;
    let mut case = Case::new(
        role,
        node.require("name")?.text()?.to_owned(),
        config,
        entries,
    );
    case.purpose = node
        .get("purpose")
        .filter(|node| !matches!(node.shape, Shape::Null))
        .map_or(Ok(""), Tree::text)?
        .trim()
        .to_owned();
    case.rules = one_or_many(node.get("rules"))?
        .iter()
        .map(read_rule)
        .collect::<Result<_, _>>()?;
    case.wire = node
        .get("wire")
        .map(Tree::text)
        .transpose()?
        .map(str::to_owned);
    for node in one_or_many(node.get("features"))? {
        match node.text()? {
            feature if FEATURES.contains(&feature) => case.features.push(feature.to_owned()),
            other => return Err(node.error(unknown("feature", other, &FEATURES))),
        }
    }
    if case.rules.is_empty() && case.entries.iter().any(|entry| entry.expect.is_some()) {
        return Err(
            node.error("a case with an `expect` needs `rules`, to say what an unmet one breaks")
        );
    }
    // A match with no faults is still played, and a crash in `reset` is saved with no steps.
    let is_about_reset = case.rules.iter().any(|rule| rule.chapter() == "stdio");
    if case.entries.is_empty() && !role.is_match() && !is_about_reset {
        let name = clip(&case.name, 80);
        return Err(node.error(format!(
            "the case `{name}` has no steps, so it would check nothing"
        )));
    }
    role.validate(&case)
        .map_err(|message| node.error(message))?;
    Ok(case)
}

fn read_steps(
    role: &dyn AnyRole,
    list: &Tree,
    config: &Erased,
    room: &mut usize,
) -> Result<Vec<Entry>, FileError> {
    let mut entries = Vec::new();
    let mut length = 0u64;
    for node in list.items()? {
        let repeat: u32 = node.get("repeat").map_or(Ok(1), Tree::read)?;
        if repeat == 0 {
            return Err(node.error("`repeat` must be 1 or more"));
        }
        let (group, times) = match node.get("steps") {
            Some(group) => {
                node.check_keys(&["repeat", "steps"])?;
                (read_steps(role, group, config, room)?, repeat)
            }
            None => (vec![read_entry(role, node, repeat, config)?], 1),
        };
        length += u64::from(times)
            * group
                .iter()
                .map(|entry| u64::from(entry.repeat))
                .sum::<u64>();
        if length > MAX_STEPS {
            return Err(node.error("the case has more than 1,000,000 steps, with repeats expanded"));
        }
        let added = group.len() * times as usize;
        *room = room.checked_sub(added).ok_or_else(|| {
            node.error("the file has more than 2,000,000 steps, with groups expanded")
        })?;
        entries.extend(group.iter().cycle().take(added).cloned());
    }
    Ok(entries)
}

fn read_entry(
    role: &dyn AnyRole,
    node: &Tree,
    repeat: u32,
    config: &Erased,
) -> Result<Entry, FileError> {
    const BESIDE: [&str; 2] = ["expect", "repeat"];
    let step = match &node.shape {
        Shape::Map(entries) => {
            let is_beside =
                |(key, _): &(Tree, Tree)| key.text().is_ok_and(|key| BESIDE.contains(&key));
            let (beside, named): (Vec<_>, Vec<_>) = entries.iter().cloned().partition(is_beside);
            Tree::new(node.line, Shape::Map(beside)).check_keys(&BESIDE)?;
            if named.len() > 1 {
                for (key, _) in named.iter() {
                    let hint = suggestion(key.text()?, BESIDE);
                    if !hint.is_empty() {
                        return Err(key.error(format!("unknown key `{}`{hint}", key.text()?)));
                    }
                }
            }
            if let Some((key, _)) = named.get(1) {
                let key_name = clip(key.text()?, 80);
                return Err(key.error(format!(
                    "unexpected key `{key_name}`: each step starts with its own `-`, and only \
                 `expect` and `repeat` stand beside it"
                )));
            }
            role.read_step(config, &Tree::new(node.line, Shape::Map(named)))?
        }
        _ => role.read_step(config, node)?,
    };

    let read_expect = |node: &Tree| {
        if let Shape::Null = node.shape {
            return Err(node.error("`expect` has no value"));
        }
        role.read_expect(config, node)
    };
    Ok(Entry {
        step,
        repeat,
        expect: node.get("expect").map(read_expect).transpose()?,
    })
}

/// A file of these cases, as YAML.
pub fn write(cases: &[&Case]) -> String {
    let mut text = format!(
        "version: {VERSION}\nrole: {}\ncases:\n",
        cases[0].role.name()
    );
    for case in cases {
        let Value::Object(heading) = heading(case) else {
            continue;
        };
        for (index, (key, value)) in heading.iter().enumerate() {
            writeln!(
                text,
                "  {} {key}: {}",
                if index == 0 { '-' } else { ' ' },
                flow(value)
            )
            .ok();
        }
        text += "    steps:\n";
        for Entry {
            step,
            repeat,
            expect,
        } in &case.entries
        {
            let step = step_text(step);
            let needs_colon = (*repeat > 1 || expect.is_some()) && !step.contains(':');
            writeln!(text, "      - {step}{}", if needs_colon { ":" } else { "" }).ok();
            if *repeat > 1 {
                writeln!(text, "        repeat: {repeat}").ok();
            }
            if let Some(expect) = expect {
                writeln!(
                    text,
                    "        expect: {}",
                    flow(&without_nulls(expect.json()))
                )
                .ok();
            }
        }
    }
    text
}

fn heading(case: &Case) -> Value {
    let rules: Vec<_> = case.rules.iter().map(|rule| rule.id()).collect();
    let features = Some(&case.features).filter(|features| !features.is_empty());
    without_nulls(
        json!({"name": case.name, "purpose": case.purpose, "rules": rules, "features": features, "wire": case.wire.as_ref().filter(|_| case.has_hex()), "config": to_json(&case.config)}),
    )
}

/// A file of these cases as JSON, with every default written out and every group expanded.
pub fn to_value(cases: &[Case]) -> Value {
    let step = |entry: &Entry| {
        let mut step = match entry.step.json() {
            Value::String(name) => json!({name: {}}),
            step => step,
        };
        step["repeat"] = entry.repeat.into();
        step["expect"] = to_json(&entry.expect);
        without_nulls(step)
    };
    let case = |case: &Case| {
        let mut value = heading(case);
        value["steps"] = case.entries.iter().map(step).collect();
        value
    };
    json!({"version": VERSION, "role": cases[0].role.name(), "cases": cases.iter().map(case).collect::<Value>()})
}
