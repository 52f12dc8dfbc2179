//! The JSON-lines loop of spec/stdio.md. It holds no netcode.

use std::error::Error;
use std::io::{self, BufRead, Write};

use serde::de::DeserializeOwned;
use serde_json::{json, Value};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Answers each request on stdin with the object that `handle` returns, until the input ends.
pub fn serve<R: DeserializeOwned>(mut handle: impl FnMut(R) -> Result<Value>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    for line in io::stdin().lock().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let mut reply = R::deserialize(&request)
            .map_err(Into::into)
            .and_then(&mut handle)
            .unwrap_or_else(|error| json!({ "error": error.to_string() })); // stdio.reply.alive
        reply["id"] = request["id"].clone();
        writeln!(stdout, "{reply}")?;
        stdout.flush()?; // stdio.reply.line
    }
    Ok(())
}
