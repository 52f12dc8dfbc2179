//! The adapter's end of the protocol, for a subject that lives in this process.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::base::{catch_panic, write_json};
use crate::contract::Protocol;
use crate::stdio::{MAX_LINE, reply, request};
use crate::subject::Subject;

/// An implementation in the middle of a case, with its role's types hidden.
pub trait Instance {
    /// Answers a line in the runner's own layout. `None` means that it is something else.
    fn answer_compact(&mut self, after_id: &[u8], out: &mut Vec<u8>) -> Option<Result<(), String>>;

    fn answer(
        &mut self,
        op: &str,
        request: &Map<String, Value>,
        out: &mut Vec<u8>,
    ) -> Result<(), String>;
}

pub type Instantiated = Result<Box<dyn Instance>, String>;

struct Running<P: Protocol> {
    implementation: Box<P::Api>,
    scratch: String,
}

pub fn instantiate<P: Protocol>(subject: &Subject, config: Value) -> Instantiated {
    let setup = serde_json::from_value(config).map_err(|error| format!("bad config: {error}"))?;
    let implementation = catch_panic(|| subject.make::<P>(&setup))??;
    Ok(Box::new(Running::<P> {
        implementation,
        scratch: String::new(),
    }))
}

impl<P: Protocol> Running<P> {
    fn drive(&mut self, step: &P::Request, out: &mut Vec<u8>) -> Result<(), String> {
        catch_panic(|| P::drive(&mut self.implementation, step)).map(|reply| match P::SHORTCUT {
            Some(shortcut) => (shortcut.write_reply)(&reply, out),
            None => write_fields(&reply, out),
        })
    }
}

impl<P: Protocol> Instance for Running<P> {
    fn answer_compact(&mut self, after_id: &[u8], out: &mut Vec<u8>) -> Option<Result<(), String>> {
        let quick = P::SHORTCUT.and_then(|shortcut| (shortcut.read_request)(after_id));
        let step = quick.or_else(|| request::parse_compact(after_id, &mut self.scratch))?;
        Some(self.drive(&step, out))
    }

    fn answer(
        &mut self,
        op: &str,
        request: &Map<String, Value>,
        out: &mut Vec<u8>,
    ) -> Result<(), String> {
        self.drive(&request::parse_any(op, request)?, out)
    }
}

/// Writes the rest of a reply, after its id.
fn write_fields(reply: &impl Serialize, out: &mut Vec<u8>) {
    let start = out.len();
    write_json(reply, out);
    if out[start..] == *b"{}" {
        out.remove(start);
    } else {
        out[start] = b',';
    }
    out.push(b'\n');
}

/// Begins a case of the role with this name and configuration.
pub type Instantiate = fn(&Subject, &str, Value) -> Instantiated;

struct Adapter<'a> {
    instantiate: Instantiate,
    subject: &'a Subject,
    /// By the `node` of their requests, which most lack.
    instances: BTreeMap<Option<u64>, Box<dyn Instance>>,
}

impl Adapter<'_> {
    fn answer(&mut self, line: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        let start = out.len();
        let compact = reply::leading_id(line).and_then(|(id, rest)| {
            let (node, rest) = request::split_node(rest);
            let instance = self.instances.get_mut(&node)?;
            request::write_id(id, out);
            instance.answer_compact(rest, out)
        });
        let result = match compact {
            Some(result) => result,
            None => {
                out.truncate(start);
                let request: Map<String, Value> =
                    serde_json::from_slice(line).map_err(io::Error::other)?;
                let id = request
                    .get("id")
                    .and_then(Value::as_u64)
                    .ok_or(io::Error::other("a request has no `id`"))?;
                request::write_id(id, out);
                self.answer_any(&request, out)
            }
        };
        if let Err(error) = result {
            write_fields(&json!({"error": error}), out);
        }
        Ok(())
    }

    fn answer_any(
        &mut self,
        request: &Map<String, Value>,
        out: &mut Vec<u8>,
    ) -> Result<(), String> {
        let text = |key: &str| {
            request
                .get(key)
                .and_then(Value::as_str)
                .ok_or_else(|| format!("the request has no `{key}`"))
        };
        let node = request.get("node").and_then(Value::as_u64);
        match text("op")? {
            "hello" => write_fields(&self.subject.hello, out),
            "reset" => {
                self.instances.remove(&node);
                let config = request
                    .get("config")
                    .filter(|config| !config.is_null())
                    .cloned()
                    .unwrap_or(json!({}));
                let instance = (self.instantiate)(self.subject, text("role")?, config)?;
                self.instances.insert(node, instance);
                write_fields(&json!({}), out);
            }
            op => self
                .instances
                .get_mut(&node)
                .ok_or("no case has begun; send `reset` first")?
                .answer(op, request, out)?,
        }
        Ok(())
    }
}

/// Answers requests until the input ends. It flushes only when its input runs dry.
pub fn serve(
    subject: &Subject,
    instantiate: Instantiate,
    input: impl Read,
    mut output: impl Write,
) -> io::Result<()> {
    let mut adapter = Adapter {
        instantiate,
        subject,
        instances: BTreeMap::new(),
    };
    let mut input = BufReader::with_capacity(64 << 10, input);
    let (mut line, mut out) = (Vec::new(), Vec::new());
    for number in 1u64.. {
        line.clear();
        let ended = input
            .by_ref()
            .take(MAX_LINE as u64)
            .read_until(b'\n', &mut line)?
            == 0;
        let request = line
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&line)
            .trim_ascii();
        let answered = if request.is_empty() {
            Ok(())
        } else {
            adapter.answer(request, &mut out)
        };
        if answered.is_err()
            || out.len() >= 32 << 10
            || memchr::memchr(b'\n', input.buffer()).is_none()
        {
            output.write_all(&out)?;
            output.flush()?;
            out.clear();
        }
        answered.map_err(|error| {
            io::Error::new(
                io::ErrorKind::InvalidData,
                format!("line {number} of stdin is not a request: {error}"),
            )
        })?;
        if ended {
            break;
        }
    }
    Ok(())
}
