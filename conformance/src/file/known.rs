//! The known-failures file, which `docs/ci.md` describes.

use tickspec_spec::Rule;
use tickspec_spec::rules::STDIO_REPLY_ALIVE;

use super::{Document, read_rule};
use crate::base::{Error, FileError, Tree};
use crate::contract::Violation;

const VERSION: u32 = 1;

/// A failure that the user has accepted for now.
#[derive(Clone, Debug)]
pub struct Known {
    /// At least one of these two is given.
    pub rule: Option<Rule>,
    pub case: Option<String>,
    /// Text that the account of what happened must have.
    pub message: Option<String>,
    pub reason: String,
    /// Its file and line.
    pub place: String,
}

impl Known {
    pub fn covers(&self, case_id: &str, violation: &Violation) -> bool {
        let accounts = || {
            [violation.actual.as_str()]
                .into_iter()
                .chain(violation.message())
        };
        self.rule.is_none_or(|known| known == violation.rule)
            && self
                .message
                .as_ref()
                .is_none_or(|known| accounts().any(|text| text.contains(known)))
            && self.case.as_ref().is_none_or(|known| known == case_id)
    }
}

pub fn read(document: &Document) -> Result<Vec<Known>, Error> {
    let read_entry = |node: &Tree| -> Result<Known, FileError> {
        node.check_keys(&["rule", "case", "message", "reason"])?;
        let text = |key| {
            node.get(key)
                .map(|text| Ok(text.text()?.trim().to_owned()))
                .transpose()
        };
        let case = text("case")?;
        let message = text("message")?;
        let mut rule = node.get("rule").map(read_rule).transpose()?;
        if message.as_deref() == Some("") {
            return Err(node.error("an empty `message` would accept every one"));
        } else if message.is_some() {
            rule.get_or_insert(STDIO_REPLY_ALIVE);
        } else if rule.is_none() && case.is_none() {
            return Err(node.error("an entry needs a `rule`, a `case` or a `message`"));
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
                message,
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
