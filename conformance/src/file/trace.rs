//! A recorded link's file.

use std::path::Path;

use super::{decode_text, locate, read_limited};
use crate::base::Error;
use crate::net::RecordedLink;

/// An hour of a link of 100 Mbit/s takes about this much.
const MAX_BYTES: u64 = 256 << 20;

pub fn open(path: &Path) -> Result<RecordedLink, Error> {
    parse(&path.display().to_string(), &read_limited(path, MAX_BYTES)?)
}

pub fn parse(name: &str, bytes: &[u8]) -> Result<RecordedLink, Error> {
    let link = decode_text(bytes).and_then(|text| RecordedLink::parse(text.lines()));
    link.map_err(|error| locate(name, error))
}
