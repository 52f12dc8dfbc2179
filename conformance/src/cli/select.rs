//! The flags that choose cases.

use clap::Args;
use tickspec_spec::Rule;

use crate::base::Error;
use crate::contract::Engine;
use crate::file::find_rule;
use crate::runner::{Options, Pattern};

/// The rule with this id, or all that start with it, such as `room.tail`.
pub fn find_rules(pattern: &str) -> Result<Vec<Rule>, String> {
    let prefix = format!("{}.", pattern.trim_end_matches(['*', '.']));
    let rules: Vec<Rule> = Rule::all()
        .filter(|rule| rule.id().starts_with(&prefix))
        .collect();
    if rules.is_empty() {
        find_rule(pattern).map(|rule| vec![rule])
    } else {
        Ok(rules)
    }
}

/// Returns the part, from 0, and how many there are.
pub fn parse_shard(text: &str) -> Result<(u64, u64), String> {
    match text
        .split_once('/')
        .map(|(part, parts)| (part.parse::<u64>(), parts.parse()))
    {
        Some((Ok(part), Ok(parts))) if (1..=parts).contains(&part) => Ok((part - 1, parts)),
        _ => Err("expected K/N with K from 1 to N, such as 2/4".to_owned()),
    }
}

/// Which cases to run.
#[derive(Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectArgs {
    /// Only this role. Repeat it, or use commas, for several
    #[arg(long, value_delimiter = ',')]
    role: Vec<String>,
    /// Only this source of cases
    #[arg(long, value_enum, value_delimiter = ',')]
    engine: Vec<Engine>,
    /// Only this case, or those below it, such as room/tail. `*` stands for any text
    #[arg(long, value_name = "PATTERN")]
    case: Vec<String>,
    /// Only the vectors that cite this rule or group of rules, and the generated cases of its role
    #[arg(long, value_delimiter = ',')]
    rule: Vec<String>,
}

impl SelectArgs {
    pub fn options(self) -> Result<Options, Error> {
        let rules = self
            .rule
            .iter()
            .map(|pattern| find_rules(pattern))
            .collect::<Result<Vec<_>, _>>()
            .map_err(Error::Usage)?;
        Ok(Options {
            roles: self.role,
            engines: self.engine,
            case_patterns: self.case.iter().map(|text| Pattern::new(text)).collect(),
            rules: rules.concat(),
            ..Options::default()
        })
    }
}
