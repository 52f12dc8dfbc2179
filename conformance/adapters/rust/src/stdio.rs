//! The stdio loop: one JSON request to a line, and one reply to each.

use serde_json::{Value, json};
use std::io::{self, BufRead, BufReader, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Answers each request with the object that `handle` returns, until the input ends.
pub fn serve(mut handle: impl FnMut(&Value) -> Value) -> io::Result<()> {
    let mut input = BufReader::new(io::stdin());
    let mut replies = Vec::new();
    let mut line = String::new();
    while input.read_line(&mut line)? > 0 {
        let request: Value = serde_json::from_str(&line)?;
        line.clear();

        // stdio.reply.alive: a panic fails the case, and the run goes on.
        let mut reply = catch_unwind(AssertUnwindSafe(|| handle(&request))).unwrap_or_else(|e| {
            let text = e.downcast_ref::<String>().map(String::as_str);
            json!({ "error": text.or(e.downcast_ref().copied()).unwrap_or("panic") })
        });

        reply["id"] = request["id"].clone();
        writeln!(replies, "{reply}")?;

        // stdio.reply.line: flush when the next read might wait.
        if !input.buffer().contains(&b'\n') {
            // The netcode may print too. So replies go out whole, and after a newline that ends its line.
            let mut output = io::stdout().lock();
            output.write_all(b"\n")?;
            output.write_all(&replies)?;
            output.flush()?;
            replies.clear();
        }
    }
    Ok(())
}
