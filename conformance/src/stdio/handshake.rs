//! Starting an adapter, and asking what it is.

use std::ffi::OsString;
use std::io::Write;
use std::time::Duration;

use super::pipes::Silence;
use super::reply::{self, NoReply};
use super::{Fields, Process, launch};
use crate::base::{Error, clip, hide_secrets, normalised_map, quoted_lines};
use crate::contract::{Hello, PROTOCOL};

/// After this long, a person who is waiting is told what for.
const PATIENCE: Duration = Duration::from_secs(5);

/// An error that ends the run, with the adapter's last words.
fn adapter_error(problem: &str, process: Process) -> Error {
    let logs = quoted_lines(&process.kill());
    let heading = if logs.is_empty() {
        ""
    } else {
        "\nits last log lines:"
    };
    let problem = hide_secrets(problem);
    Error::Adapter(format!("{problem}{heading}{logs}"))
}

/// Starts an adapter and sends `hello`. Several can be started before any is waited for.
pub fn start(command: &[OsString]) -> Result<Process, Error> {
    let mut process = launch("the adapter", command, Process::spawn)?;
    process.write(format!("{{\"id\":0,\"op\":\"hello\",\"protocol\":{PROTOCOL}}}\n").as_bytes());
    process.next_id = 1;
    Ok(process)
}

/// The reply to `hello`, and the field names that it really used.
type Greeting = (Hello, Fields);

pub fn await_hello(mut process: Process, timeout: Duration) -> Result<(Process, Greeting), Error> {
    match read_hello(&mut process, timeout) {
        Ok(hello) => Ok((process, hello)),
        Err(problem) => Err(adapter_error(
            &format!("the adapter did not answer `hello`: {problem}"),
            process,
        )),
    }
}

fn parse_hello(line: &[u8]) -> Result<Greeting, String> {
    let mut hello = reply::parse::<Hello>(line, 0).map_err(|problem| match problem {
        NoReply::Exception(error) => format!("it reported an error: {}", clip(&error, 300)),
        NoReply::WrongShape(problem) | NoReply::Garbled(problem) => problem,
    })?;
    let mut fields = Fields::default();
    fields.read(line);
    hello.name = hide_secrets(&hello.name);
    hello.fixed = normalised_map(hello.fixed);
    Ok((hello, fields))
}

fn read_hello(process: &mut Process, timeout: Duration) -> Result<Greeting, String> {
    let mut answer = process.read_reply(timeout.min(PATIENCE)).map(parse_hello);
    if matches!(answer, Err(Silence::TimedOut)) && timeout > PATIENCE {
        let seconds = timeout.as_secs();
        writeln!(
            std::io::stderr(),
            "waiting up to {seconds} s for the reply to `hello`; does the adapter flush stdout?"
        )
        .ok();
        answer = process.read_reply(timeout - PATIENCE).map(parse_hello);
    }
    let (hello, fields) = match answer {
        Ok(parsed) => parsed?,
        Err(silence) => {
            let problem = process.explain(silence, timeout);
            process.close_input();
            if silence == Silence::TimedOut && process.read_reply(PATIENCE).is_ok() {
                return Err("its reply came only when its input was closed, so it does not flush stdout after each \
                            reply, or it reads all of stdin first"
                    .to_owned());
            }
            return Err(problem);
        }
    };
    match hello.protocol {
        PROTOCOL if hello.roles.is_empty() => Err("its reply lists no `roles`".to_owned()),
        PROTOCOL => Ok((hello, fields)),
        0 => Err(format!("its reply lacks `\"protocol\":{PROTOCOL}`")),
        other => Err(format!(
            "it speaks protocol {other}, and this runner speaks {PROTOCOL}"
        )),
    }
}
