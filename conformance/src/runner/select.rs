//! Choosing the roles of a run, and refusing a request that would do nothing.

use super::{Engine, Options};
use crate::error::Error;
use crate::hello::{FEATURES, Hello};
use crate::roles::stack::StackProfile;
use crate::roles::{self, AnyRole, ROLES};
use crate::subject::Subject;
use crate::text::{clip, suggestion};

pub fn roles(
    hello: &Hello,
    named: &[&dyn AnyRole],
    options: &Options,
) -> Result<Vec<&'static dyn AnyRole>, Error> {
    let declared = clip(&hello.roles.join(", "), 200);
    if let Some(role) = named.iter().find(|role| !hello.plays(role.name())) {
        return Err(Error::Usage(format!(
            "the adapter lacks the role `{}`; it has: {declared}",
            role.name()
        )));
    }
    if let Some(feature) = options.require.iter().find(|feature| !hello.has(feature)) {
        return Err(Error::Usage(format!(
            "the feature `{feature}` is required, but the adapter does not declare it"
        )));
    }
    let is_selected = |role: &&dyn AnyRole| {
        hello.plays(role.name())
            && (named.is_empty() || named.iter().any(|named| named.name() == role.name()))
            && (options.rules.is_empty() || options.rules.iter().any(|&rule| role.can_break(rule)))
    };
    let selected: Vec<_> = ROLES.iter().copied().filter(is_selected).collect();
    if selected.is_empty() {
        let hint: String = misspellings(hello).iter().map(|note| format!("\n{note}")).collect();
        return Err(Error::Usage(format!(
            "nothing is selected: the adapter's roles are: {declared}{hint}"
        )));
    }
    Ok(selected)
}

/// Each `--case`, `--role` and `--rule` must select something, in some shard.
pub fn refuse_idle_filters(selected: &[&dyn AnyRole], options: &Options) -> Result<(), Error> {
    let refuse = |filter: String, hint: String| {
        Err(Error::Usage(format!(
            "nothing is selected by {filter}; `tickspec list` shows the cases{hint}"
        )))
    };
    if let Some(rule) =
        options.rules.iter().find(|&&rule| selected.iter().all(|role| !role.can_break(rule)))
    {
        return refuse(format!("the rule `{rule}`, whose role does not run"), String::new());
    }
    // Otherwise each role has cases, or none has, and its vectors need not be read twice.
    if options.case_patterns.is_empty() && options.engines.is_empty() && options.rules.is_empty() {
        return Ok(());
    }
    let mut vectors = Vec::new();
    for role in selected.iter().filter(|_| options.runs(Engine::Vectors)) {
        let cited =
            role.vectors()?.into_iter().filter(|vector| options.selects_rules(&vector.rules));
        vectors.extend(cited.map(|vector| vector.id));
    }
    let has_cases = |role: &&dyn AnyRole, options: &Options| {
        let prefix = format!("{}/", role.name());
        vectors.iter().any(|id| id.starts_with(&prefix) && options.selects(id))
            || role.generators().into_iter().any(|(engine, cases)| {
                let first = options.next_selected(role.name(), engine, 0);
                options.runs(engine) && first.is_some_and(|first| first < options.case_count(cases))
            })
    };
    for pattern in &options.case_patterns {
        let alone = Options { case_patterns: vec![pattern.clone()], ..options.clone() };
        if !selected.iter().any(|role| has_cases(role, &alone)) {
            let groups = vectors.iter().filter_map(|id| Some(id.rsplit_once('/')?.0));
            let hint = suggestion(&pattern.text, groups.chain(vectors.iter().map(String::as_str)));
            return refuse(format!("the case `{}`", clip(&pattern.text, 100)), hint);
        }
    }
    for name in &options.roles {
        if !selected.iter().any(|role| role.name() == name && has_cases(role, options)) {
            return refuse(format!("the role `{name}`, given the other filters"), String::new());
        }
    }
    Ok(())
}

/// A second adapter that nothing would start.
pub fn refuse_idle_server(subject: &Subject, hello: &Hello, runs_stack: bool) -> Result<(), Error> {
    let why = if subject.server_command.is_none() {
        return Ok(());
    } else if subject.command.is_none() {
        "the players have no adapter"
    } else if !runs_stack {
        "the `stack` role does not run"
    } else if !StackProfile::of(hello).server {
        "the stack has no server; declare `\"server\":true` in its `hello`"
    } else {
        return Ok(());
    };
    Err(Error::Usage(format!("--server-adapter would do nothing, since {why}")))
}

/// Names in `hello` that mean nothing to the runner. A typo there would silently switch checks off.
pub fn misspellings(hello: &Hello) -> Vec<String> {
    let settings: Vec<String> = ROLES.iter().flat_map(|role| role.settings()).collect();
    let lists: [(&str, Vec<&String>, Vec<&str>); 3] = [
        ("role", hello.roles.iter().collect(), roles::names()),
        ("feature", hello.features.iter().collect(), FEATURES.to_vec()),
        (
            "fixed setting",
            hello.fixed.keys().collect(),
            settings.iter().map(String::as_str).collect(),
        ),
    ];
    let mut notes = hello.fields.unknown("`hello`", schemars::schema_for!(Hello).as_value());
    for (kind, declared, known) in lists {
        for name in declared.into_iter().filter(|name| !known.contains(&name.as_str())).take(10) {
            let hint = suggestion(name, known.iter().copied());
            notes.push(format!(
                "the adapter declares the unknown {kind} `{}`, which is ignored{hint}",
                clip(name, 60)
            ));
        }
    }
    notes
}
