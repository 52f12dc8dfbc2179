//! A recorded link's file: Mahimahi's timestamps, or a table of times and rates.

mod cells;
mod table;
mod units;

use std::path::Path;
use std::sync::Arc;

use super::{decode_text, locate, read_limited};
use crate::base::Error;
use crate::net::{Chances, RecordedLink};
use table::Table;
pub use units::Units;

/// An hour of a link of 100 Mbit/s takes about this much.
const MAX_BYTES: u64 = 256 << 20;

/// A file that has been read, but whose numbers may still need their units.
#[derive(Clone)]
pub struct TraceFile {
    name: String,
    content: Content,
}

#[derive(Clone)]
enum Content {
    Chances(Chances),
    Table(Arc<Table>),
}

pub fn open(path: &Path) -> Result<TraceFile, Error> {
    parse(&path.display().to_string(), &read_limited(path, MAX_BYTES)?)
}

pub fn parse(name: &str, bytes: &[u8]) -> Result<TraceFile, Error> {
    let content = decode_text(bytes).and_then(|text| match Table::is_in(&text) {
        true => Table::parse(&text).map(Arc::new).map(Content::Table),
        false => Chances::parse(text.lines()).map(Content::Chances),
    });
    Ok(TraceFile {
        name: name.to_owned(),
        content: content.map_err(|error| locate(name, error))?,
    })
}

impl TraceFile {
    pub fn takes_units(&self) -> bool {
        matches!(self.content, Content::Table(_))
    }

    /// `given` are the units of `--trace-units`.
    pub fn link(&self, given: Option<Units>) -> Result<RecordedLink, Error> {
        match &self.content {
            Content::Chances(chances) => Ok(RecordedLink::Chances(chances.clone())),
            Content::Table(table) => table
                .rates(given)
                .map(RecordedLink::Rates)
                .map_err(|error| locate(&self.name, error)),
        }
    }
}
