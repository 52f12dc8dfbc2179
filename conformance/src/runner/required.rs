//! `--require`: the features, abilities and rules that a run must not quietly go without.

use tickspec_spec::Rule;

use super::Options;

use crate::base::{Error, bad_usage, unknown};
use crate::contract::{FEATURES, Hello, Shortfalls};
use crate::report::Report;

pub fn refuse_unknown(options: &Options) -> Result<(), Error> {
    let abilities = Hello::default().abilities();
    let mut names = Vec::from(FEATURES);
    names.extend(abilities.iter().map(|(name, _)| name.as_str()));
    names.extend(Rule::all().map(|rule| rule.id()));
    for name in &options.require {
        if !names.contains(&name.as_str()) {
            return Err(Error::Usage(unknown("feature", name, &names)));
        }
    }
    Ok(())
}

pub fn refuse_undeclared(options: &Options, hello: &Hello) -> Result<(), Error> {
    let features = FEATURES.map(|name| (name.to_owned(), hello.has(name)));
    for (name, is_declared) in features.into_iter().chain(hello.abilities()) {
        if !is_declared && options.require.contains(&name) {
            return bad_usage!(
                "the feature `{name}` is required, but the adapter does not declare it"
            );
        }
    }
    Ok(())
}

pub fn weigh(options: &Options, report: &Report, is_check: bool, found: &mut Shortfalls) {
    for name in options.require.iter().map(String::as_str) {
        let is_idle = |rule| !report.tally.has(rule);
        if FEATURES.contains(&name) {
            if Rule::all()
                .filter(|rule| rule.feature() == Some(name))
                .all(is_idle)
            {
                found.limit(format!("nothing exercised the feature `{name}`"));
            }
        } else if Rule::all().any(|rule| rule.id() == name && is_idle(rule)) {
            let text = format!("nothing exercised {name}, which is required");
            // A part of a run, such as a shard, may not reach it.
            if is_check && options.is_complete() {
                found.hollow(text);
            } else {
                found.limit(text);
            }
        }
    }
}
