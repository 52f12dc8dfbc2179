//! Running the `tickspec` binary, each time in a scratch folder.

#![allow(dead_code, reason = "each test binary uses its own part")]

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const TICKSPEC: &str = env!("CARGO_BIN_EXE_tickspec");
pub const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

pub fn adapters() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("adapters")
}

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Runs tickspec in a folder of its own.
pub fn run(words: &str) -> Ran {
    Scratch::new().run(words)
}

/// The items of a JSON list.
#[track_caller]
pub fn items(list: &Value) -> std::slice::Iter<'_, Value> {
    list.as_array().unwrap().iter()
}

pub fn json(report: &tickspec::Report) -> Value {
    serde_json::from_str(&report.to_json()).unwrap()
}

pub fn failures(report: &tickspec::Report) -> Vec<Value> {
    items(&json(report)["failures"]).cloned().collect()
}

pub struct Scratch(tempfile::TempDir);

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Adds a line above the one that starts with `start`, at the same depth.
    pub fn insert_line(&self, name: &str, line: &str, start: &str) {
        let source = self.read(name);
        let below = source
            .lines()
            .find(|below| below.trim_start().starts_with(start))
            .unwrap_or_else(|| panic!("no line of {name} starts with `{start}`"));
        let indent = &below[..below.len() - below.trim_start().len()];
        let both = format!("{indent}{line}\n{below}");
        self.write(name, source.replacen(below, &both, 1));
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .env_remove("CLICOLOR_FORCE")
            .env_remove("TICKSPEC_TOKEN")
            .stdin(Stdio::null());
        command
    }

    /// Runs tickspec. `words` are split at spaces, and `SELF` stands for tickspec.
    pub fn run(&self, words: &str) -> Ran {
        self.run_with(words, &[] as &[&str])
    }

    pub fn run_with(&self, words: &str, more: &[impl AsRef<OsStr>]) -> Ran {
        let words = words
            .split_whitespace()
            .map(|word| if word == "SELF" { TICKSPEC } else { word });
        Ran::of(self.command(TICKSPEC).args(words).args(more))
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Self::from_output(output)
    }

    pub fn from_output(output: std::process::Output) -> Self {
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}{}", self.out, self.err);
        self
    }

    /// Asserts the exit code, and that the output holds each text.
    #[track_caller]
    pub fn gives(self, code: i32, texts: &[&str]) {
        texts
            .iter()
            .fold(self.exits(code), |ran, text| ran.says(text));
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let flat = format!("{} {}", self.out, self.err)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        assert!(
            flat.contains(text),
            "`{text}` is not in:\n{}{}",
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|_| panic!("no JSON in:\n{}{}", self.out, self.err))
    }

    /// The rule that heads each failure of a JSON report.
    #[track_caller]
    pub fn failures(&self) -> Vec<String> {
        items(&self.json()["failures"])
            .map(|failure| failure["rule"].as_str().unwrap().to_owned())
            .collect()
    }
}

/// Sends a signal, such as `-INT`, to a process that a test has started.
#[cfg(unix)]
pub fn signal(process: &std::process::Child, name: &str) {
    Ran::of(Command::new("kill").args([name, &process.id().to_string()])).exits(0);
}
