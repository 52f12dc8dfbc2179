//! Judges the shards of a check as one run, from their JSON reports.

mod read;
mod sum;

use std::collections::BTreeMap;
use std::time::Duration;

use super::options::Scope;
use super::totals;
use super::{Options, required};
use crate::base::{Error, bad_usage, clip, printable};
use crate::drive::Driver;
use crate::file::find_rule;
use crate::file::known::Known;
use crate::report::{Report, Shard};
pub use read::StoredReport;

/// `require` adds to what the shards themselves were told to require.
pub fn merge(
    drivers: &'static [Driver],
    reports: &[StoredReport],
    require: &[String],
) -> Result<Report, Error> {
    let shards = by_number(reports)?;
    let Some(&(first, first_shard)) = shards.values().next() else {
        return Ok(Report::empty(Error::Adapter(no_result(&reports[0]))));
    };
    let in_first = |problem| Error::Usage(format!("{}: {problem}", first.file));
    let mut options = options_of(first_shard).map_err(in_first)?;
    options.require.extend_from_slice(require);
    let seed = first
        .seed
        .parse()
        .map_err(|_| in_first("its seed is no number".to_owned()))?;
    let mut report = Report::new(&first.name, seed);
    sum::begin(&mut report);
    for &(stored, shard) in shards.values() {
        options.require.extend_from_slice(&shard.require);
        required::refuse_unknown(&options)?;
        required::refuse_undeclared(&options, &shard.undeclared)?;
        sum::add(drivers, &mut report, stored, shard)
            .map_err(|problem| Error::Usage(format!("{}: {problem}", stored.file)))?;
    }
    for stored in reports.iter().filter(|stored| stored.shard.is_none()) {
        report.shortfalls.hollow(no_result(stored));
    }
    let missing = (1..=first_shard.of).find(|number| !shards.contains_key(number));
    if let Some(number) = missing {
        let parts = first_shard.of;
        let given = shards.len();
        report.shortfalls.hollow(format!(
            "only {given} of the {parts} shards have a result, and shard {number}/{parts} has none"
        ));
    }
    let is_whole = missing.is_none() && shards.values().all(|(_, shard)| shard.has_default_cases);
    let scope = if is_whole {
        Scope::DefaultCases
    } else {
        Scope::SomeCases
    };
    let roles = Vec::from_iter(drivers.iter().map(|driver| driver.role));
    totals::judge(&roles, &mut report, &options, scope);
    if let Some(why) = report.nothing_ran() {
        report.shortfalls.hollow(why);
    }
    Ok(report)
}

/// Refuses reports that are not parts of one check.
fn by_number(reports: &[StoredReport]) -> Result<BTreeMap<u64, (&StoredReport, &Shard)>, Error> {
    let mut shards: BTreeMap<u64, (&StoredReport, &Shard)> = BTreeMap::new();
    for report in reports {
        let file = &report.file;
        let shard = match &report.shard {
            Some(shard) if (1..=shard.of).contains(&shard.number) => shard,
            None if report.roles.is_empty() => continue,
            _ => {
                return bad_usage!(
                    "{file} is not the report of a `check`, or is from an earlier tickspec"
                );
            }
        };
        if let Some(&(other, other_shard)) = shards.values().next()
            && let Some(what) = difference((report, shard), (other, other_shard))
        {
            return bad_usage!(
                "{file} and {} are not shards of one check: they differ in {what}",
                other.file
            );
        }
        if let Some((other, _)) = shards.insert(shard.number, (report, shard)) {
            return bad_usage!(
                "{file} and {} are both shard {}/{}",
                other.file,
                shard.number,
                shard.of
            );
        }
    }
    Ok(shards)
}

fn difference(
    (one, one_shard): (&StoredReport, &Shard),
    (other, other_shard): (&StoredReport, &Shard),
) -> Option<&'static str> {
    let entries = |shard: &Shard| {
        let known = shard.known_failures.iter();
        Vec::from_iter(known.map(|entry| {
            (
                entry.rule.clone(),
                entry.case.clone(),
                entry.message.clone(),
            )
        }))
    };
    let aspects = [
        (one.name != other.name, "the adapter's name"),
        (one.seed != other.seed, "their seed"),
        (one_shard.of != other_shard.of, "the number of shards"),
        (
            one_shard.selection != other_shard.selection,
            "the flags that choose and judge cases",
        ),
        (
            entries(one_shard) != entries(other_shard),
            "their known failures",
        ),
    ];
    aspects
        .into_iter()
        .find(|aspect| aspect.0)
        .map(|aspect| aspect.1)
}

fn no_result(report: &StoredReport) -> String {
    let why = clip(&report.inconclusive.join("; "), 500);
    format!("{} has no result: {why}", report.file)
}

/// As much of the check's options as its totals are judged by.
fn options_of(shard: &Shard) -> Result<Options, String> {
    let mut known = Vec::new();
    for entry in &shard.known_failures {
        known.push(Known {
            rule: entry.rule.as_deref().map(find_rule).transpose()?,
            case: entry.case.clone(),
            message: entry.message.clone(),
            reason: entry.reason.clone(),
            place: printable(&entry.place),
        });
    }
    let selection = &shard.selection;
    Ok(Options {
        roles: selection.roles.clone(),
        rules: selection
            .rules
            .iter()
            .map(|id| find_rule(id))
            .collect::<Result<_, _>>()?,
        time: selection.is_timed.then_some(Duration::ZERO),
        known,
        ..Options::default()
    })
}
