//! Starting an adapter, and asking what it is.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::pipes::Silence;
use super::reply::{self, NoReply};
use super::{Fields, Process};
use crate::base::{Error, clip, normalised_map};
use crate::contract::{Hello, PROTOCOL};

/// After this long, a person who is waiting is told what for.
const PATIENCE: Duration = Duration::from_secs(5);

/// An error that ends the run, with the adapter's last words.
fn adapter_error(problem: &str, process: Process) -> Error {
    let lines = process.kill().into_iter();
    let logs: String = lines.map(|line| format!("\n  | {line}")).collect();
    let heading = if logs.is_empty() {
        ""
    } else {
        "\nits last log lines:"
    };
    Error::Adapter(format!("{problem}{heading}{logs}"))
}

/// Any batch file starts, since `cmd` does, so it is looked for first: by its path, or on `PATH`.
fn find_batch_file(program: &OsString) -> Option<PathBuf> {
    let folders = if Path::new(program).components().count() > 1 {
        vec![PathBuf::new()]
    } else {
        std::env::split_paths(&std::env::var_os("PATH")?).collect()
    };
    let files = folders.iter().flat_map(|folder| {
        [".cmd", ".bat"].map(|extension| {
            let mut name = program.clone();
            name.push(extension);
            folder.join(name)
        })
    });
    files.into_iter().find(|file| file.is_file())
}

/// Windows itself tries only `.exe`, but `npx`, `npm` and `gradlew` are batch files there.
fn spawn(program: &OsString, arguments: &[OsString]) -> io::Result<Process> {
    let spawned = Process::spawn(program, arguments);
    if cfg!(windows)
        && spawned.is_err()
        && let Some(file) = find_batch_file(program)
    {
        return Process::spawn(file.as_os_str(), arguments);
    }
    spawned
}

/// Starts an adapter and sends `hello`. Several can be started before any is waited for.
pub fn start(command: &[OsString]) -> Result<Process, Error> {
    let (program, arguments) = command
        .split_first()
        .ok_or(Error::Usage("the adapter command is empty".to_owned()))?;
    let mut process = spawn(program, arguments).map_err(|error| {
        let name = program.to_string_lossy();
        let hint = match error.kind() {
            ErrorKind::NotFound if name.contains(' ') => {
                "; no shell is used, so give the program and its arguments as separate words"
            }
            ErrorKind::NotFound => "; check the path, or that the program is installed and on PATH",
            _ => "; a script needs its interpreter first, as in `python3 adapter.py`",
        };
        Error::Adapter(format!(
            "cannot start the adapter {}: {error}{hint}",
            clip(&name, 300)
        ))
    })?;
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
            if silence == Silence::TimedOut && process.read_reply(Duration::from_secs(1)).is_ok() {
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
