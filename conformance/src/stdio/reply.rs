//! Reading an adapter's reply.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::normalise::normalise;
use crate::base::{clip, leading_number};
use crate::contract::{BreachKind, Protocol, Violation};

/// The most values in a reply. Each may take far more memory than its text does.
const MAX_VALUES: usize = 4_000_000;

/// The fields that any reply may have.
#[derive(Deserialize)]
struct Heading {
    id: Option<Value>,
    error: Option<Value>,
}

/// Why a line holds no reply to judge.
#[derive(Debug, PartialEq)]
pub enum NoReply {
    /// The adapter reported an exception in its place.
    Exception(String),
    /// It answers the request, but breaks [stdio.reply.line]. The next line can still be read.
    WrongShape(String),
    /// It answers no request, so it is no longer known which line answers which.
    Garbled(String),
}

impl NoReply {
    pub fn breach(&self) -> (Violation, BreachKind) {
        match self {
            Self::Exception(text) => (
                Violation::exception("an exception: ", text),
                BreachKind::Judged,
            ),
            Self::WrongShape(problem) => (Violation::bad_line(problem), BreachKind::Judged),
            Self::Garbled(problem) => (Violation::bad_line(problem), BreachKind::Garbled),
        }
    }
}

/// Splits `{"id":7,...` into 7 and what follows it.
pub fn leading_id(line: &[u8]) -> Option<(u64, &[u8])> {
    let (id, rest) = leading_number(line.strip_prefix(b"{\"id\":")?.trim_ascii())?;
    matches!(rest.first()?, b',' | b'}').then_some((id, rest))
}

/// As [`parse`], for the reply to a step.
pub fn parse_step<P: Protocol>(line: &[u8], id: u64) -> Result<P::Reply, NoReply> {
    refuse_huge(line)?;
    let quick = P::SHORTCUT.and_then(|shortcut| {
        leading_id(line)
            .filter(|&(found, _)| found == id)
            .and_then(|(_, rest)| (shortcut.read_reply)(rest))
    });
    quick.map_or_else(|| parse(line, id), Ok)
}

fn refuse_huge(line: &[u8]) -> Result<(), NoReply> {
    if line.len() > MAX_VALUES && memchr::memchr_iter(b',', line).count() >= MAX_VALUES {
        let problem = "the reply has over 4,000,000 values; send what the protocol does not ask for to stderr";
        return Err(NoReply::WrongShape(problem.to_owned()));
    }
    Ok(())
}

/// Parses the reply to request `id`.
pub fn parse<T: DeserializeOwned>(line: &[u8], id: u64) -> Result<T, NoReply> {
    static ERROR: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("\"error\""));
    refuse_huge(line)?;
    // Nearly every reply starts with its id and is no error, and then one pass is enough.
    if leading_id(line).is_some_and(|(found, _)| found == id)
        && ERROR.find(line).is_none()
        && let Ok(text) = str::from_utf8(line)
        && let Ok(reply) = serde_json::from_str(text)
    {
        return Ok(reply);
    }
    parse_slowly(&String::from_utf8_lossy(line), id)
}

fn parse_slowly<T: DeserializeOwned>(text: &str, id: u64) -> Result<T, NoReply> {
    let quoted = |problem: String| format!("{problem}; the line: {}", clip(text.trim_end(), 200));
    let plain = normalise(text).map_err(|error| {
        let hint = if text.contains('\0') {
            "write UTF-8, not UTF-16"
        } else if text.contains("NaN") || text.contains("Infinity") {
            "write a float that is not finite as a string, such as \"NaN\""
        } else if error.to_string().contains("recursion") {
            "it nests too deeply, and the fields of a world have at most 32 levels"
        } else if error.is_eof() {
            "write each reply on one line, without indentation"
        } else {
            "a line of stdout that starts with `{` must be one reply, so send logs to stderr"
        };
        NoReply::Garbled(quoted(format!(
            "the reply is not valid JSON ({error}); {hint}"
        )))
    })?;
    let wrong_shape = |problem: String| NoReply::WrongShape(quoted(problem));
    let heading: Heading = read_plain(&plain).map_err(wrong_shape)?;
    match &heading.id {
        Some(found) if *found == id => {}
        Some(found) => {
            let found = clip(&found.to_string(), 40);
            return Err(NoReply::Garbled(quoted(format!(
                "the reply has id {found}, not {id}; answer every request once, in order, \
                 with its own id as a number, and end each log with a newline"
            ))));
        }
        None => {
            return Err(NoReply::Garbled(quoted(
                "the reply has no `id`; if this line is a log, send it to stderr".to_owned(),
            )));
        }
    }
    if let Some(error) = heading.error {
        return Err(NoReply::Exception(
            error
                .as_str()
                .map_or_else(|| error.to_string(), str::to_owned),
        ));
    }
    let remark = if text.contains("null") {
        ", where a null counts as left out"
    } else {
        ""
    };
    read_plain(&plain).map_err(|problem| wrong_shape(problem + remark))
}

/// Reads JSON that has been normalised.
fn read_plain<T: DeserializeOwned>(json: &[u8]) -> Result<T, String> {
    let mut reader = serde_json::Deserializer::from_slice(json);
    serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let error = error.to_string();
        // The column is not one of the adapter's own line.
        let error = error
            .rsplit_once(" at line ")
            .map_or(&*error, |parts| parts.0);
        format!("the reply has the wrong shape at {}", clip(error, 250))
    })
}

/// Whether a log holds what would have been the reply to request `id`, had it started its own line.
pub fn holds_reply(log: &[u8], id: u64) -> bool {
    let is_reply = |start| {
        let mut values = serde_json::Deserializer::from_slice(&log[start..]).into_iter::<Stray>();
        // A request that the adapter has logged has an `op`.
        matches!(values.next(), Some(Ok(found)) if found.id == id && found.op.is_none())
    };
    memchr::memchr_iter(b'{', log)
        .take(MAX_BRACES)
        .any(is_reply)
}

/// How many of a log's braces are tried as the start of a reply.
const MAX_BRACES: usize = 4;

#[derive(Deserialize)]
struct Stray {
    id: u64,
    op: Option<serde::de::IgnoredAny>,
}
