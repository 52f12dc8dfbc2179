//! An adapter that misbehaves: a go-between that passes lines to and from `tickspec adapter`, and
//! spoils them.

use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::common::TICKSPEC;

pub fn hang() -> ! {
    loop {
        std::thread::park();
    }
}

pub fn be(how: &str, argument: &str) {
    let mut inner = Command::new(TICKSPEC)
        .arg("adapter")
        .args(argument.starts_with("--fault=").then_some(argument))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut to_inner = inner.stdin.take().unwrap();
    let mut from_inner = BufReader::new(inner.stdout.take().unwrap());
    let mut input = BufReader::new(std::io::stdin());
    let mut out = BufWriter::with_capacity(1 << 20, std::io::stdout());
    let (mut cases, mut ticks) = (0, 0);
    loop {
        let (mut line, mut answer) = (String::new(), String::new());
        if input.read_line(&mut line).unwrap() == 0 {
            break;
        }
        to_inner.write_all(line.as_bytes()).unwrap();
        from_inner.read_line(&mut answer).unwrap();
        let (request, mut reply): (Value, Value) = (
            serde_json::from_str(&line).unwrap(),
            serde_json::from_str(&answer).unwrap(),
        );
        let op = request["op"].as_str().unwrap();
        (cases, ticks) = if op == "reset" {
            (cases + 1, 0)
        } else {
            (cases, ticks + u32::from(op == "tick"))
        };
        let kicks = op == "kick";
        let mut text = None;
        match how {
            "hello" if op == "hello" => reply
                .as_object_mut()
                .unwrap()
                .extend(serde_json::from_str::<serde_json::Map<_, _>>(argument).unwrap()),
            "exits-at-once" => std::process::exit(7),
            "crashes" if kicks => {
                eprintln!("Segmentation fault in kick()");
                std::process::exit(9);
            }
            "crashes-in-reset" if op == "reset" => std::process::exit(9),
            "huge-health" if !reply["view"]["units"][0].is_null() => {
                reply["view"]["units"][0]["health"][0] = json!(u32::MAX)
            }
            "crashes-on-garbage" if request["packet"] == "0a0515090000" => std::process::exit(9),
            "raises" if kicks => {
                reply = json!({"id": reply["id"], "error": "KeyError: 3\r\n  in kick\n"})
            }
            "hangs" if kicks => hang(),
            "hangs-with-a-child" if op == "hello" => {
                // Both hold a connection to the test, which closes when they die.
                std::mem::forget(TcpStream::connect(argument).unwrap());
                let mut child = Command::new(std::env::current_exe().unwrap());
                let child = child
                    .args(["--be", "a-child", argument])
                    .stdout(Stdio::piped());
                // It writes once it has connected.
                let mut connected = child.spawn().unwrap().stdout.unwrap();
                connected.read_exact(&mut [0]).unwrap();
            }
            "hangs-with-a-child" => hang(),
            "exits-when-told" => {
                TcpStream::connect(argument)
                    .unwrap()
                    .read_exact(&mut [0])
                    .ok();
                std::process::exit(7);
            }
            "hangs-once" if kicks && std::fs::File::create_new(argument).is_ok() => hang(),
            "waits-in-kick" if kicks => {
                // The test now knows that every case before this one has been answered.
                out.flush().unwrap();
                let _held = TcpStream::connect(std::env::var("TEST_ADDRESS").unwrap()).unwrap();
                hang()
            }
            "crashes-at-length" if kicks => {
                eprintln!("ERROR: heap-buffer-overflow in kick()");
                (0..200).for_each(|line| eprintln!("legend {line}"));
                std::process::exit(9);
            }
            "pads" if op == "tick" => {
                let zeros = "0,".repeat(argument.parse().unwrap());
                text = Some(format!(
                    "{{\"debug\":[{zeros}0],{}",
                    &reply.to_string()[1..]
                ));
            }
            "null-x" if op == "step" && !reply["entities"][0].is_null() => {
                reply["entities"][0]["x"] = Value::Null
            }
            "glued" if kicks => text = Some(format!("Loading... {reply}")),
            "coloured" if kicks => text = Some(format!("\u{1b}[32mready\n\u{1b}[0m{reply}")),
            "logs-its-request-and-hangs" if kicks => {
                println!("got {request}");
                hang()
            }
            "utf16" => {
                let wide = format!("\u{feff}{reply}\n");
                out.write_all(&Vec::from_iter(
                    wide.encode_utf16().flat_map(u16::to_le_bytes),
                ))
                .unwrap();
                text = Some(String::new());
            }
            "logs-for-ever" if kicks => loop {
                println!("still working");
            },
            "floods-stderr" => eprintln!("{}", "noise ".repeat(2000)),
            "bad-json" if kicks => text = Some("{'id': 3}".to_owned()),
            "pretty" if kicks => text = Some(format!("{reply:#}")),
            "wrong-id" if kicks => reply["id"] = json!(0),
            "json-log" if kicks => text = Some(format!("{{\"level\":\"info\"}}\n{reply}")),
            "signed" if op == "tick" => {
                reply["send"] = json!([{"seat": 0, "packet": {"frames": {"frames": [[-1, 0]]}}}])
            }
            "bad-hex" if op == "tick" => reply["send"] = json!([{"seat": 0, "packet": "0x0g"}]),
            "endless-line" if kicks => loop {
                out.write_all(&[b'{'; 1 << 16]).unwrap();
            },
            "windows" => {
                // A byte-order mark, logs, CRLF, upper-case hex, null lists, floats, and the id
                // last.
                for sent in reply
                    .get_mut("send")
                    .and_then(Value::as_array_mut)
                    .into_iter()
                    .flatten()
                {
                    *sent = json!({"packet": sent["packet"].as_str().unwrap().to_uppercase(), "seat": sent["seat"].as_f64(), "extra": []});
                }
                let id = reply.as_object_mut().unwrap().shift_remove("id").unwrap();
                (reply["send"], reply["error"], reply["id"]) =
                    (reply["send"].clone(), Value::Null, id);
                text = Some(format!(
                    "{}{reply}\r\n\r\nLoaded {{plugin}}\r",
                    if op == "hello" { "\u{feff}" } else { "" }
                ));
            }
            "misspells" if op == "tick" => {
                reply =
                    json!({"id": reply["id"], "sends": [{"seat": 0, "packet": {"match_end": {}}}]})
            }
            "no-seat" if op == "step" => reply["seat"] = Value::Null,
            "keeps-state" if cases > 1 && ticks == 2 => reply["send"] = json!([]),
            "flaky" if ticks == 2 && std::fs::File::create_new(argument).is_ok() => {
                reply["send"] = json!([])
            }
            "markup" if op == "hello" => {
                reply["name"] = json!("<script>alert(1)</script>\u{1b}[2J\"&")
            }
            "markup" if kicks => {
                eprintln!("</pre><img src=x onerror=alert(2)>]]>\u{1b}[31m\u{0}");
                reply["error"] = json!("<b>bold</b>\u{7}");
            }
            _ => {}
        }
        writeln!(out, "{}", text.unwrap_or_else(|| reply.to_string())).unwrap();
        if how != "never-flushes" && input.buffer().is_empty() {
            out.flush().unwrap();
        }
    }
    drop(to_inner);
    inner.wait().unwrap();
}
