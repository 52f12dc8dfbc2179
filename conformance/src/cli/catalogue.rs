//! The commands that show what tickspec holds: `explain`, `faults` and `adapter`.

use std::io::{self, ErrorKind};

use clap::Args;
use tickspec_spec::Rule;

use super::check::SelectArgs;
use super::{Verdict, print};
use crate::error::Error;
use crate::file::find_rule;
use crate::quirk::Quirk;
use crate::report::text::rule_text;
use crate::roles::{self, ROLES};
use crate::runner::Engine;
use crate::stdio;
use crate::subject::Subject;
use crate::text::{printable, unknown};

/// The rule with this id, or all that start with it, such as `room.tail`.
pub fn find_rules(pattern: &str) -> Result<Vec<Rule>, String> {
    let prefix = format!("{}.", pattern.trim_end_matches(['*', '.']));
    let rules: Vec<Rule> = Rule::all().filter(|rule| rule.id().starts_with(&prefix)).collect();
    if rules.is_empty() { find_rule(pattern).map(|rule| vec![rule]) } else { Ok(rules) }
}

pub fn explain(pattern: &str) -> Verdict {
    let explain = |rule: Rule| {
        let feature = rule
            .feature()
            .map(|feature| format!(", with the feature `{feature}`"))
            .unwrap_or_default();
        let form = if rule.bytes_only() { ", bytes only" } else { "" };
        format!(
            "{rule} ({}{feature}{form}), in spec/{}.md\n{}\n",
            rule.level(),
            rule.chapter(),
            rule_text(rule, 2)
        )
    };
    let texts: Vec<String> =
        find_rules(pattern).map_err(Error::Usage)?.into_iter().map(explain).collect();
    print(&texts.join("\n")).map(|()| true)
}

#[derive(Args)]
pub struct ListArgs {
    /// List the rules instead
    #[arg(long)]
    rules: bool,
    #[command(flatten)]
    select: SelectArgs,
}

pub fn list(arguments: ListArgs) -> Verdict {
    let options = arguments.select.options()?;
    let named = options
        .roles
        .iter()
        .map(|name| roles::find(name).map_err(Error::Usage))
        .collect::<Result<Vec<_>, _>>()?;
    let mut lines = String::new();
    if arguments.rules {
        let is_listed = |rule: &Rule| {
            options.selects_rules(&[*rule])
                && (named.is_empty() || named.iter().any(|role| role.owns(*rule)))
        };
        lines.extend(
            Rule::all()
                .filter(is_listed)
                .map(|rule| format!("{:<36} {}\n", rule.id(), rule.level())),
        );
    }
    for role in if named.is_empty() { ROLES } else { &named }.iter().filter(|_| !arguments.rules) {
        let vectors = role.vectors()?.into_iter().filter(|vector| {
            options.runs(Engine::Vectors)
                && options.selects(&vector.id)
                && options.selects_rules(&vector.rules)
        });
        lines.extend(
            vectors.map(|vector| format!("{:<52} {}\n", vector.id, printable(&vector.purpose))),
        );
        let is_concerned =
            options.rules.is_empty() || options.rules.iter().any(|&rule| role.owns(rule));
        for (engine, _) in role
            .generators()
            .into_iter()
            .filter(|&(engine, _)| options.runs(engine) && is_concerned)
        {
            let group = format!("{}/{}", role.name(), engine.name());
            if options.next_selected(role.name(), engine, 0).is_some() {
                lines += &format!(
                    "{group:<52} Generated from the seed: {group}/0, {group}/1 and so on.\n"
                );
            }
        }
    }
    if lines.is_empty() {
        Err(Error::Usage("nothing is selected".to_owned()))
    } else {
        print(&lines).map(|()| true)
    }
}

fn quirks(variants: bool) -> impl Iterator<Item = (&'static str, &'static Quirk)> {
    let all = ROLES.iter().flat_map(|role| role.quirks().iter().map(|quirk| (role.name(), quirk)));
    all.filter(move |(_, quirk)| quirk.breaks.is_none() == variants)
}

pub fn faults(variants: bool) -> Verdict {
    let line = |(role, quirk): (&str, &Quirk)| {
        format!(
            "{:<34} {role:<16} {:<33} {}\n",
            quirk.name,
            quirk.breaks.map_or("-", Rule::id),
            quirk.about
        )
    };
    print(&quirks(variants).map(line).collect::<String>()).map(|()| true)
}

#[derive(Args)]
pub struct AdapterArgs {
    /// Play this known fault; `tickspec faults` lists them
    #[arg(long, value_name = "NAME")]
    fault: Option<String>,
    /// Play this legal variant; `tickspec faults --variants` lists them
    #[arg(long, value_name = "NAME", conflicts_with = "fault")]
    variant: Option<String>,
}

impl AdapterArgs {
    pub fn is_given(&self) -> bool {
        self.fault.is_some() || self.variant.is_some()
    }

    /// As [`Self::subject`], for a command that plays only one role.
    pub fn subject_for(&self, role: &str) -> Result<Subject, Error> {
        let name = self.fault.as_ref().or(self.variant.as_ref());
        match quirks(self.variant.is_some())
            .find(|(_, quirk)| name.is_some_and(|name| name == quirk.name))
        {
            Some((owner, quirk)) if owner != role => Err(Error::Usage(format!(
                "`{}` would do nothing: it is of the role `{owner}`, and this command plays `{role}`",
                quirk.name
            ))),
            _ => self.subject(),
        }
    }

    fn subject(&self) -> Result<Subject, Error> {
        let Some(name) = self.fault.as_ref().or(self.variant.as_ref()) else {
            return Ok(Subject::reference());
        };
        let names: Vec<&str> =
            quirks(self.variant.is_some()).map(|(_, quirk)| quirk.name).collect();
        let subject = Subject::quirky(name).filter(|_| names.contains(&name.as_str()));
        subject.ok_or_else(|| {
            Error::Usage(unknown(
                if self.variant.is_some() { "variant" } else { "fault" },
                name,
                &names,
            ))
        })
    }
}

pub fn adapter(arguments: &AdapterArgs) -> Verdict {
    match stdio::adapter::serve(&arguments.subject()?, io::stdin().lock(), io::stdout().lock()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::Usage(error.to_string())),
        _ => Ok(true),
    }
}
