//! The commands that show what tickspec holds: `explain`, `faults` and `adapter`.

use std::io::{self, ErrorKind};

use clap::Args;
use tickspec_spec::Rule;

use super::select::{SelectArgs, find_rules};
use super::subject::WireArgs;
use super::{CommandResult, print};
use crate::api::internals::deviant;
use crate::base::{Error, bad_usage, printable, unknown};
use crate::contract::Engine;
use crate::contract::Hello;
use crate::drive::find_driver;
use crate::faults::Deviation;
use crate::file::vector;
use crate::registry::{self, DRIVERS, EXTRAS};
use crate::report::text::rule_text;
use crate::subject::Subject;

pub fn explain(pattern: &str) -> CommandResult {
    let explain = |rule: Rule| {
        let feature = rule
            .feature()
            .map(|feature| format!(", with the feature `{feature}`"))
            .unwrap_or_default();
        let form = if rule.bytes_only() {
            ", bytes only"
        } else {
            ""
        };
        format!(
            "{rule} ({}{feature}{form}), in spec/{}.md\n{}\n",
            rule.level(),
            rule.chapter(),
            rule_text(rule, 2)
        )
    };
    let texts: Vec<String> = find_rules(pattern)
        .map_err(Error::Usage)?
        .into_iter()
        .map(explain)
        .collect();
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

pub fn list(arguments: ListArgs) -> CommandResult {
    let options = arguments.select.options()?;
    let mut roles = Vec::new();
    for name in &options.roles {
        roles.push(find_driver(DRIVERS, name).map_err(Error::Usage)?.role);
    }
    let mut lines = String::new();
    if arguments.rules {
        for rule in Rule::all().filter(|&rule| options.selects_rules(&[rule])) {
            if roles.is_empty() || roles.iter().any(|role| role.owns(rule)) {
                lines += &format!("{:<36} {}\n", rule.id(), rule.level());
            }
        }
        roles.clear();
    } else if roles.is_empty() {
        roles.extend(DRIVERS.iter().map(|driver| driver.role));
    }
    for role in roles {
        for case in vector::golden(role)? {
            if options.runs(Engine::Vectors)
                && options.selects(&case.id())
                && options.selects_rules(&case.rules)
            {
                lines += &format!("{:<52} {}\n", case.id(), printable(&case.purpose));
            }
        }
        let is_concerned =
            options.rules.is_empty() || options.rules.iter().any(|&rule| role.owns(rule));
        for (engine, _) in role.generators() {
            let group = format!("{}/{}", role.name(), engine.name());
            let is_selected = options.next_selected(role, engine, 0).is_some();
            if is_concerned && is_selected && options.runs(engine) {
                lines += &format!(
                    "{group:<52} Generated from the seed: {group}/0, {group}/1 and so on.\n"
                );
            }
        }
    }
    if lines.is_empty() {
        bad_usage!("nothing is selected")
    } else {
        print(&lines).map(|()| true)
    }
}

fn deviations(variants: bool) -> impl Iterator<Item = (&'static str, &'static Deviation)> {
    let all = EXTRAS
        .iter()
        .flat_map(|role| role.deviations().map(|own| (role.name, own)));
    all.filter(move |(_, deviation)| deviation.breaks.is_none() == variants)
}

pub fn faults(variants: bool) -> CommandResult {
    let line = |(role, deviation): (&str, &Deviation)| {
        format!(
            "{:<34} {role:<16} {:<33} {}\n",
            deviation.name,
            deviation.breaks.map_or("-", Rule::id),
            deviation.about
        )
    };
    print(&deviations(variants).map(line).collect::<String>()).map(|()| true)
}

#[derive(Args)]
pub struct AdapterArgs {
    /// Run the reference with this planted bug. `tickspec faults` lists them
    #[arg(long, value_name = "NAME")]
    fault: Option<String>,
    /// Run this correct design in place of the reference. `tickspec faults --variants` lists them
    #[arg(long, value_name = "NAME", conflicts_with = "fault")]
    variant: Option<String>,
}

impl AdapterArgs {
    pub fn is_given(&self) -> bool {
        self.fault.is_some() || self.variant.is_some()
    }

    /// The role of the fault or variant that is named.
    pub fn role(&self) -> Option<&'static str> {
        self.deviation().map(|(role, _)| role)
    }

    fn deviation(&self) -> Option<(&'static str, &'static Deviation)> {
        let name = self.fault.as_ref().or(self.variant.as_ref())?;
        deviations(self.variant.is_some()).find(|(_, deviation)| name == deviation.name)
    }

    /// For a command that plays one role.
    pub fn subject_for(&self, role: &str) -> Result<Subject, Error> {
        match self.deviation() {
            Some((owner, deviation)) if owner != role => bad_usage!(
                "`{}` would do nothing: it is of the role `{owner}`, and this command \
                 plays `{role}`",
                deviation.name
            ),
            _ => self.subject(),
        }
    }

    fn subject(&self) -> Result<Subject, Error> {
        let Some(name) = self.fault.as_ref().or(self.variant.as_ref()) else {
            return Ok(Subject::reference());
        };
        let names: Vec<&str> = deviations(self.variant.is_some())
            .map(|(_, deviation)| deviation.name)
            .collect();
        let subject = deviant(name).filter(|_| names.contains(&name.as_str()));
        subject.ok_or_else(|| {
            Error::Usage(unknown(
                if self.variant.is_some() {
                    "variant"
                } else {
                    "fault"
                },
                name,
                &names,
            ))
        })
    }
}

pub fn adapter(arguments: &AdapterArgs, wire: &WireArgs) -> CommandResult {
    let mut subject = arguments.subject()?;
    subject.hello.wire = wire.open_lockstep()?;
    let Hello { stack, replica, .. } = &mut subject.hello;
    stack
        .iter_mut()
        .for_each(|stack| stack.profile.many_nodes = true);
    replica
        .iter_mut()
        .for_each(|replica| replica.profile.many_nodes = true);
    match crate::drive::adapter::serve(
        &subject,
        registry::instantiate,
        io::stdin().lock(),
        io::stdout().lock(),
    ) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::Usage(error.to_string())),
        _ => Ok(true),
    }
}
