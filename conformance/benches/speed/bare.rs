//! JSON-lines loops with no game and no judge: the speed of the pipe.

use std::io::{BufRead, BufReader, BufWriter, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde::Deserialize;

pub const PYTHON_LOOP: &str = r#"
import json, sys
partial = b""
while chunk := sys.stdin.buffer.read1(65536):
    *lines, partial = (partial + chunk).split(b"\n")
    for line in lines:
        sys.stdout.buffer.write(json.dumps({"id": json.loads(line)["id"]}).encode() + b"\n")
    sys.stdout.buffer.flush()
"#;

#[derive(Deserialize)]
struct Line {
    id: u64,
}

fn id_of(line: &str) -> u64 {
    serde_json::from_str::<Line>(line).unwrap().id
}

/// The adapter's end. It flushes only when its input runs dry.
pub fn answer() {
    let mut input = BufReader::with_capacity(1 << 16, std::io::stdin());
    let mut out = BufWriter::with_capacity(1 << 16, std::io::stdout());
    let mut line = String::new();
    while input.read_line(&mut line).unwrap() > 0 {
        writeln!(out, r#"{{"id":{}}}"#, id_of(&line)).unwrap();
        line.clear();
        if input.buffer().is_empty() {
            out.flush().unwrap();
        }
    }
}

/// The runner's end. Returns steps a second.
pub fn rate(adapter: &mut Command, steps: u64, write_ahead: bool) -> f64 {
    let mut child = adapter
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut out = BufWriter::with_capacity(1 << 16, child.stdin.take().unwrap());
    let mut input = BufReader::with_capacity(1 << 16, child.stdout.take().unwrap());
    let mut send = |ids: std::ops::Range<u64>| {
        for id in ids {
            writeln!(
                out,
                r#"{{"id":{id},"op":"receive","seat":0,"packet":"0a051507000000"}}"#
            )
            .unwrap();
        }
        out.flush().unwrap();
    };
    let mut line = String::new();
    let mut expect = |id: u64| {
        line.clear();
        input.read_line(&mut line).unwrap();
        assert_eq!(id_of(&line), id);
    };
    // The first exchange waits for the program to start.
    send(0..1);
    expect(0);
    let began = Instant::now();
    if write_ahead {
        std::thread::scope(|scope| {
            scope.spawn(|| send(0..steps));
            (0..steps).for_each(expect);
        });
    } else {
        for id in 0..steps {
            send(id..id + 1);
            expect(id);
        }
    }
    let rate = steps as f64 / began.elapsed().as_secs_f64();
    drop(out);
    child.wait().unwrap();
    rate
}
