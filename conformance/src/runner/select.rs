//! Choosing the roles of a run, and refusing a request that would do nothing.

use super::Options;
use crate::base::{Error, bad_usage, clip, fields, suggestion};
use crate::contract::{ARBITER, AnyRole, END, Engine, FEATURES, Hello};
use crate::drive::{Driver, role_names};
use crate::file::vector;
use crate::subject::{Session, Subject};

pub fn roles(
    drivers: &'static [Driver],
    session: &Session<'_>,
    named: &[&Driver],
    options: &Options,
) -> Result<Vec<&'static Driver>, Error> {
    let hello = &session.hello;
    let named: Vec<&str> = named.iter().map(|driver| driver.role.name()).collect();
    let declared = clip(&hello.roles.join(", "), 200);
    if let Some(role) = named.iter().find(|role| !hello.plays(role)) {
        return bad_usage!("the adapter lacks the role `{role}`; it has: {declared}");
    }
    let is_selected = |&Driver { role, .. }: &&Driver| {
        hello.plays(role.name())
            && (named.is_empty() || named.contains(&role.name()))
            && (options.rules.is_empty() || options.rules.iter().any(|&rule| role.can_break(rule)))
    };
    let selected: Vec<_> = drivers.iter().filter(is_selected).collect();
    if selected.is_empty() {
        let hint: String = misspellings(drivers, session)
            .iter()
            .map(|note| format!("\n{note}"))
            .collect();
        return bad_usage!("nothing is selected: the adapter's roles are: {declared}{hint}");
    }
    Ok(selected)
}

/// Each `--case`, `--role` and `--rule` must select something, in some shard.
pub fn refuse_idle_filters(selected: &[&Driver], options: &Options) -> Result<(), Error> {
    let selected: Vec<&dyn AnyRole> = selected.iter().map(|driver| driver.role).collect();
    let cases = match selected[..] {
        [role] if role.is_live() => format!(
            "the cases count from {}/0, as far as --cases allows",
            role.name()
        ),
        _ => "`tickspec list` shows the cases".to_owned(),
    };
    let refuse =
        |filter: String, hint: String| bad_usage!("nothing is selected by {filter}; {cases}{hint}");
    if let Some(rule) = options
        .rules
        .iter()
        .find(|&&rule| selected.iter().all(|role| !role.can_break(rule)))
    {
        return refuse(
            format!("the rule `{rule}`, whose role does not run"),
            String::new(),
        );
    }
    // Otherwise each role has cases, or none has, and its vectors need not be read twice.
    if options.case_patterns.is_empty() && options.engines.is_empty() && options.rules.is_empty() {
        return Ok(());
    }
    let mut vectors = Vec::new();
    if options.runs(Engine::Vectors) {
        for &role in &selected {
            let cases = vector::golden(role)?.into_iter();
            vectors.extend(
                cases
                    .filter(|case| options.selects_rules(&case.rules))
                    .map(|case| case.id()),
            );
        }
    }
    let has_cases = |role: &&dyn AnyRole, options: &Options| {
        let prefix = format!("{}/", role.name());
        vectors
            .iter()
            .any(|id| id.starts_with(&prefix) && options.selects(id))
            || role.generators().into_iter().any(|(engine, cases)| {
                let first = options.next_selected(*role, engine, 0);
                options.runs(engine)
                    && first.is_some_and(|first| first < options.case_count(cases.usual))
            })
    };
    for pattern in &options.case_patterns {
        let alone = Options {
            case_patterns: vec![pattern.clone()],
            ..options.clone()
        };
        if !selected.iter().any(|role| has_cases(role, &alone)) {
            let groups = vectors.iter().filter_map(|id| Some(id.rsplit_once('/')?.0));
            let hint = suggestion(
                &pattern.text,
                groups.chain(vectors.iter().map(String::as_str)),
            );
            return refuse(format!("the case `{}`", clip(&pattern.text, 100)), hint);
        }
    }
    for name in &options.roles {
        if !selected
            .iter()
            .any(|role| role.name() == name && has_cases(role, options))
        {
            return refuse(
                format!("the role `{name}`, given the other filters"),
                String::new(),
            );
        }
    }
    Ok(())
}

/// A wire file that no role would use, or that lacks what one needs.
pub fn refuse_idle_wire(selected: &[&Driver], hello: &Hello) -> Result<(), Error> {
    let Some(format) = &hello.wire else {
        return Ok(());
    };
    let roles = || selected.iter().map(|driver| driver.role);
    if roles().any(|role| role.is_lockstep() && role.name() != "codec") && !hello.takes_bytes() {
        bad_usage!(
            "--wire would do nothing, since the adapter takes messages; have it declare `\"packets\":\"bytes\"`"
        )
    } else if roles().any(|role| role.is_lockstep()) {
        format.require_lockstep()
    } else if roles().any(|role| role.is_match()) {
        Ok(())
    } else {
        bad_usage!(
            "--wire would do nothing, since none of `codec`, `room`, `lockstep_client`, `stack` and `replica` runs"
        )
    }
}

/// Leaves out each role whose matches lack the link that `--from` and `--to` name, and says so. A
/// role that was asked for by name is refused instead, as is the last that plays matches.
pub fn keep_those_with_link(
    selected: &mut Vec<&Driver>,
    hello: &Hello,
    options: &Options,
) -> Result<Vec<String>, Error> {
    let Some(impairment) = &options.impairment else {
        return Ok(Vec::new());
    };
    let mut refusals = Vec::new();
    selected.retain(|Driver { role, .. }| {
        let verdict = role.validate_impairment(impairment, hello);
        verdict
            .map_err(|why| refusals.push((role.name(), why)))
            .is_ok()
    });
    let has_match = selected.iter().any(|driver| driver.role.is_match());
    let note = |(role, why)| match has_match && options.roles.is_empty() {
        true => Ok(format!("`{role}` was left out, since {why}")),
        false => Err(Error::Usage(why)),
    };
    refusals.into_iter().map(note).collect()
}

/// A second adapter that nothing would start.
pub fn refuse_idle_server(
    subject: &Subject,
    hello: &Hello,
    drivers: &[&Driver],
) -> Result<(), Error> {
    let roles = || drivers.iter().map(|driver| driver.role);
    let why = if subject.server_command.is_none() {
        return Ok(());
    } else if subject.command.is_none() {
        "the players have no adapter".to_owned()
    } else if roles().any(|role| role.has_server(hello)) {
        return Ok(());
    } else if let Some(role) = roles().find(|role| role.is_match()) {
        format!(
            "the {} has no server; declare `\"server\":true` in its `hello`",
            role.name()
        )
    } else {
        "no role that plays whole matches runs".to_owned()
    };
    bad_usage!("--server-adapter would do nothing, since {why}")
}

/// Names in `hello` that mean nothing to the runner. A typo there would silently switch checks off.
pub fn misspellings(drivers: &[Driver], session: &Session<'_>) -> Vec<String> {
    let hello = &session.hello;
    let mut settings = Vec::new();
    for driver in drivers {
        let config = driver.role.default_config().json();
        settings.extend(fields(&config).map(|(key, _)| key.clone()));
    }
    let lists: [(&str, Vec<&String>, Vec<&str>); 3] = [
        ("role", hello.roles.iter().collect(), role_names(drivers)),
        (
            "feature",
            hello.features.iter().collect(),
            FEATURES.to_vec(),
        ),
        (
            "fixed setting",
            hello.fixed.keys().collect(),
            settings.iter().map(String::as_str).collect(),
        ),
    ];
    let mut notes = session.hello_fields.unknown("`hello`", "hello");
    for (kind, declared, known) in lists {
        for name in declared
            .into_iter()
            .filter(|name| !known.contains(&name.as_str()))
            .take(10)
        {
            let hint = suggestion(name, known.iter().copied());
            notes.push(format!(
                "the adapter declares the unknown {kind} `{}`, which is ignored{hint}",
                clip(name, 60)
            ));
        }
    }
    // An optional member may be there under another name.
    for (member, why) in hello.wire.iter().flat_map(|format| &format.unmatched) {
        let feature = if member.name == "match_end" {
            END
        } else {
            ARBITER
        };
        if member.is_optional && session.declared.iter().any(|own| own == feature) {
            notes.push(format!("the feature `{feature}` may go unchecked: {why}"));
        }
    }
    notes
}
