//! A command that is given as the value of one flag.

use std::ffi::OsString;

use crate::base::Error;

/// A backslash is not special, so that Windows paths can be typed as they are.
pub fn split_words(command: &str) -> Vec<OsString> {
    let mut quoted = false;
    let words = command.split(|c: char| {
        quoted ^= c == '"';
        c.is_whitespace() && !quoted
    });
    words
        .filter(|word| !word.is_empty())
        .map(|word| word.replace('"', "").into())
        .collect()
}

/// Adds a hint to a failure to start, if the flag's command was written for a shell.
pub fn with_shell_hint(error: Error, flag: &str, command: Option<&str>) -> Error {
    match error {
        Error::Adapter(problem) if command.is_some_and(is_for_a_shell) => Error::Adapter(format!(
            "{problem}\n{flag} is run with no shell, and only double quotes group its words. For `cd`, \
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
