//! The known-failures file, which `docs/ci.md` describes.

use tickspec_spec::Rule;

use super::{Document, read_rule};
use crate::base::{Error, FileError, Tree};

const VERSION: u32 = 1;

/// A failure that the user has accepted for now.
#[derive(Clone, Debug)]
pub struct Known {
    /// At least one of these two is given.
    pub rule: Option<Rule>,
    pub case: Option<String>,
    pub reason: String,
    /// Its file and line.
    pub place: String,
}

impl Known {
    pub fn covers(&self, case_id: &str, rule: Rule) -> bool {
        self.rule.is_none_or(|known| known == rule)
            && self.case.as_ref().is_none_or(|known| known == case_id)
    }
}

pub fn read(document: &Document) -> Result<Vec<Known>, Error> {
    let read_entry = |node: &Tree| -> Result<Known, FileError> {
        node.check_keys(&["rule", "case", "reason"])?;
        let rule = node.get("rule").map(read_rule).transpose()?;
        let case = node
            .get("case")
            .map(Tree::text)
            .transpose()?
            .map(|case| case.trim().to_owned());
        if rule.is_none() && case.is_none() {
            return Err(node.error("an entry needs a `rule`, a `case`, or both"));
        }
        match node
            .get("reason")
            .and_then(|reason| reason.text().ok())
            .unwrap_or_default()
            .trim()
        {
            "" => Err(node.error("an entry needs a `reason`")),
            reason => Ok(Known {
                rule,
                case,
                reason: reason.to_owned(),
                place: format!("{}:{}", document.name, node.line),
            }),
        }
    };
    document.read(VERSION, &["known_failures"], |root| {
        root.require("known_failures")?
            .items()?
            .iter()
            .map(read_entry)
            .collect()
    })
}
