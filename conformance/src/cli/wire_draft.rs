//! `new wire`.

use std::path::{Path, PathBuf};

use super::{CommandResult, print, write_new};
use crate::base::{bad_usage, printable};

/// Writes the draft beside the first of `protos`.
pub fn wire_file(protos: &[PathBuf]) -> CommandResult {
    let draft = crate::file::wire::draft(protos)?;
    let path = protos[0].with_extension("wire.yaml");
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let shown = printable(&path.display().to_string());
    if std::fs::read(&path).is_ok_and(|found| found != draft.as_bytes()) {
        return bad_usage!(
            "{shown} exists, and nothing is overwritten; edit it, or rename it to get a new draft"
        );
    }
    write_new(path.parent().unwrap_or(Path::new("")), &[(name, &draft)])?;
    print(&format!(
        "{draft}\n# This was written to {shown}. Check each guess, and then give it to --wire.\n\
         # It fits only lockstep over UDP, with one message in each datagram and the spec's meanings. For a server\n\
         # with TCP, WebSocket, KCP or a header before the message, use `tickspec run --driver`.\n"
    ))
    .map(|()| true)
}
