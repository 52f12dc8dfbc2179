//! The flags that name recorded links.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};

use super::paths::Paths;
use crate::base::{Error, clip};
use crate::file::trace::{self, TraceFile, Units};
use crate::net::Traces;

#[derive(Args, Clone)]
pub struct TraceArgs {
    /// Replay a recorded link in both directions. Each line has a millisecond timestamp, as in
    /// Mahimahi's format, or a time and a rate
    #[arg(long, value_name = "FILE", value_parser = opener())]
    trace: Option<Opened>,
    /// Replay one for the packets that go to the server. With no server, for those of every player but 0
    #[arg(long, value_name = "FILE", value_parser = opener(), conflicts_with = "trace")]
    trace_up: Option<Opened>,
    /// Replay one for the packets that the server sends. With no server, for those of player 0
    #[arg(long, value_name = "FILE", value_parser = opener(), conflicts_with = "trace")]
    trace_down: Option<Opened>,
    /// The units of a trace's times and rates, such as s:Mbit/s, unless its header has them
    #[arg(long, value_name = "TIME:RATE")]
    trace_units: Option<Units>,
}

#[derive(Clone)]
struct Opened {
    path: PathBuf,
    file: TraceFile,
}

fn opener() -> impl TypedValueParser<Value = Opened> {
    PathBufValueParser::new().try_map(|path| trace::open(&path).map(|file| Opened { path, file }))
}

impl TraceArgs {
    /// Each file, after its flag.
    fn files(&self) -> impl Iterator<Item = (&'static str, &Opened)> {
        let flags = [
            ("--trace", &self.trace),
            ("--trace-up", &self.trace_up),
            ("--trace-down", &self.trace_down),
        ];
        flags
            .into_iter()
            .filter_map(|(flag, opened)| Some((flag, opened.as_ref()?)))
    }

    pub fn has_file(&self) -> bool {
        self.files().next().is_some()
    }

    pub fn has_idle_units(&self) -> bool {
        self.trace_units.is_some() && !self.files().any(|(_, opened)| opened.file.takes_units())
    }

    /// Such as `link.txt`, or `a.txt up and b.txt down`.
    pub fn name(&self) -> Option<String> {
        let name = |(flag, opened): (&str, &Opened)| {
            let path = clip(&opened.path.display().to_string(), 200);
            match flag.strip_prefix("--trace-") {
                Some(direction) => format!("{path} {direction}"),
                None => path,
            }
        };
        let names = Vec::from_iter(self.files().map(name));
        self.has_file().then(|| names.join(" and "))
    }

    pub fn paths(&self) -> Paths {
        self.files()
            .fold(Paths::default(), |paths, (flag, opened)| {
                paths.reads(flag, [&opened.path])
            })
    }

    pub fn links(&self) -> Result<Traces, Error> {
        let link = |opened: &Opened| opened.file.link(self.trace_units);
        Ok(Traces {
            both: self.trace.as_ref().map(link).transpose()?,
            up: self.trace_up.as_ref().map(link).transpose()?,
            down: self.trace_down.as_ref().map(link).transpose()?,
        })
    }
}
