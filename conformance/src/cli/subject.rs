//! The flags that name an adapter.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;

use super::parse_duration;
use super::paths::Paths;
use super::signals::handle_interrupts;
use super::verdict::Defendant;
use super::words::{for_printing, split_words, with_shell_hint};
use crate::base::{Error, bad_usage};
use crate::file::wire;
use crate::registry::DRIVERS;
use crate::subject::{Settings, Subject};
use crate::wire::Format;

#[derive(Args)]
pub struct WireArgs {
    /// A wire file, for packets in your own protobuf format. `tickspec new wire` drafts one
    #[arg(long, value_name = "FILE")]
    pub wire: Option<PathBuf>,
}

impl WireArgs {
    pub fn open(&self) -> Result<Option<Arc<Format>>, Error> {
        self.wire.as_deref().map(wire::open).transpose()
    }

    /// For a command that plays lockstep.
    pub fn open_lockstep(&self) -> Result<Option<Arc<Format>>, Error> {
        let format = self.open()?;
        format
            .as_ref()
            .map_or(Ok(()), |format| format.require_lockstep())?;
        Ok(format)
    }
}

/// Which implementation to run, and how.
#[derive(Args)]
#[command(next_help_heading = "Adapter")]
pub struct SubjectArgs {
    /// How long the adapter may take over one reply. This is not your game's timeout [default: 5]
    #[arg(long, value_name = "SECONDS", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// How long the reply to `hello` may take [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = parse_duration)]
    pub start_timeout: Option<Duration>,
    /// For a stack or a replica, the server's adapter if it is another program. Words are split at spaces,
    /// except inside quotes
    #[arg(long, value_name = "COMMAND", requires = "adapter")]
    server_adapter: Option<String>,
    #[command(flatten)]
    pub wire: WireArgs,
    /// The adapter's program and arguments. Without one, the reference is used
    #[arg(last = true, value_name = "ADAPTER")]
    pub adapter: Vec<OsString>,
}

impl SubjectArgs {
    pub fn subject(&self) -> Result<Subject, Error> {
        let mut subject = self.implementation()?;
        subject.hello.wire = self.wire.open()?;
        Ok(subject)
    }

    fn implementation(&self) -> Result<Subject, Error> {
        if self.adapter.is_empty() {
            // `-- $ADAPTER` with the variable unset must not pass as a check of the reference.
            if std::env::args_os()
                .next_back()
                .is_some_and(|word| word == "--")
            {
                return bad_usage!("no adapter follows `--`");
            }
            return Ok(Subject::reference());
        }
        handle_interrupts();
        let subject = Subject::adapter(&self.adapter);
        Ok(match &self.server_adapter {
            Some(command) => subject.server_adapter(split_words(command)),
            None => subject,
        })
    }

    /// Adds the files that the subject may read.
    pub fn paths(&self, paths: Paths) -> Paths {
        let server = self.server_adapter.as_deref().map(split_words);
        paths
            .reads("--wire", &self.wire.wire)
            .runs("--server-adapter", &server.unwrap_or_default())
            .runs("the adapter's command", &self.adapter)
    }

    pub fn with_shell_hint(&self, error: Error) -> Error {
        with_shell_hint(error, "--server-adapter", self.server_adapter.as_deref())
    }

    /// `paths` has the command's other files.
    pub fn defendant(&self, paths: Paths) -> Result<Defendant<'_>, Error> {
        Ok(Defendant {
            subject: self.subject()?,
            drivers: DRIVERS,
            settings: self.settings(),
            words: self.words(),
            paths: self.paths(paths),
            explain: Box::new(|error| self.with_shell_hint(error)),
        })
    }

    /// The first flag that is given and means something only to an adapter.
    pub fn adapter_flag(&self) -> Option<&'static str> {
        let flags = [
            ("--timeout", self.timeout.is_some()),
            ("--server-adapter", self.server_adapter.is_some()),
            ("--wire", self.wire.wire.is_some()),
        ];
        flags
            .into_iter()
            .find_map(|(flag, is_given)| is_given.then_some(flag))
    }

    pub fn settings(&self) -> Settings {
        let default = Settings::default();
        Settings {
            timeout: self.timeout.unwrap_or(default.timeout),
            start_timeout: self.start_timeout.unwrap_or(default.start_timeout),
            ..default
        }
    }

    /// The words that give the same subject to another command.
    pub fn words(&self) -> Vec<OsString> {
        let mut words: Vec<OsString> = Vec::new();
        for (flag, time) in [
            ("--timeout", self.timeout),
            ("--start-timeout", self.start_timeout),
        ] {
            if let Some(time) = time {
                words.extend([flag.into(), time.as_secs_f64().to_string().into()]);
            }
        }
        if let Some(file) = &self.wire.wire {
            words.extend(["--wire".into(), file.into()]);
        }
        if let Some(command) = &self.server_adapter {
            words.extend(["--server-adapter".into(), for_printing(command).into()]);
        }
        if !self.adapter.is_empty() {
            words.push("--".into());
            words.extend(self.adapter.iter().cloned());
        }
        words
    }
}
