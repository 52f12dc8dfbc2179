//! A command that is given as the value of one flag.

use std::ffi::OsString;

use crate::base::{Error, with_single_quotes, words_of};

pub fn split_words(command: &str) -> Vec<OsString> {
    words_of(command).into_iter().map(OsString::from).collect()
}

/// The same command, as a printed command line should give it.
pub fn for_printing(command: &str) -> String {
    if cfg!(windows) {
        with_single_quotes(command)
    } else {
        command.to_owned()
    }
}

/// Adds a hint to a failure to start, if the flag's command was written for a shell.
pub fn with_shell_hint(error: Error, flag: &str, command: Option<&str>) -> Error {
    match error {
        Error::Adapter(problem) if command.is_some_and(is_for_a_shell) => Error::Adapter(format!(
            "{problem}\n{flag} is run with no shell, and quotes only group its words. For `cd`, \
             `&&`, `>` or `NAME=value`, put the command in a script"
        )),
        other => other,
    }
}

fn is_for_a_shell(command: &str) -> bool {
    let words = split_words(command);
    let mut words = words.iter().filter_map(|word| word.to_str());
    let program = words.next().unwrap_or_default();
    let is_syntax = |word: &str| {
        word.starts_with(['\'', '&', '|', '<', '>', '$', '~'])
            || word.starts_with("2>")
            || word.ends_with(';')
    };
    program == "cd" || program.contains('=') || is_syntax(program) || words.any(is_syntax)
}
