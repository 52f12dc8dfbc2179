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

/// The features and abilities that an adapter does not declare.
pub fn undeclared(hello: &Hello) -> Vec<String> {
    let features = FEATURES.map(|name| (name.to_owned(), hello.has(name)));
    let all = features.into_iter().chain(hello.abilities());
    all.filter(|(_, is_declared)| !is_declared)
        .map(|(name, _)| name)
        .collect()
}

pub fn refuse_undeclared(options: &Options, undeclared: &[String]) -> Result<(), Error> {
    match undeclared
        .iter()
        .find(|name| options.require.contains(name))
    {
        Some(name) => {
            bad_usage!("the feature `{name}` is required, but the adapter does not declare it")
        }
        None => Ok(()),
    }
}

pub fn weigh(options: &Options, report: &Report, found: &mut Shortfalls) {
    for name in options.require.iter().map(String::as_str) {
        if let Some(rule) = Rule::find(name) {
            if let Some(why) = report.unchecked.get(&rule) {
                found.hollow(format!(
                    "nothing exercised {name}, which is required: {why}"
                ));
            }
        } else if FEATURES.contains(&name) {
            let mut rules = Rule::all().filter(|rule| rule.feature() == Some(name));
            if rules.all(|rule| !report.tally.has(rule)) {
                found.limit(format!("nothing exercised the feature `{name}`"));
            }
        }
    }
}
