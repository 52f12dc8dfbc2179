//! Printing a command that the platform's usual shell reads back as the same words.

use std::ffi::{OsStr, OsString};

use super::{hide_secrets, is_unsafe};

/// For PowerShell on Windows, and any POSIX shell elsewhere. Secrets are masked.
pub fn command_line(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let masked = |word: &OsStr| -> OsString {
        word.to_str()
            .map_or_else(|| word.into(), |text| hide_secrets(text).into())
    };
    let words = Vec::from_iter(words.into_iter().map(|word| masked(word.as_ref())));
    let words: Vec<&OsStr> = words.iter().map(AsRef::as_ref).collect();
    if cfg!(windows) {
        for_powershell(&words)
    } else {
        for_posix(&words)
    }
}

fn is_bare(word: &str, more: &str) -> bool {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "_-./:+".contains(c) || more.contains(c);
    !word.is_empty() && word.chars().all(is_safe)
}

fn for_posix(words: &[&OsStr]) -> String {
    let mut quoted = Vec::new();
    for word in words {
        // With `=` in it, the first word would set a variable.
        let more = if quoted.is_empty() { "" } else { "=" };
        quoted.push(match word.to_str() {
            Some(word) if is_bare(word, more) => word.to_owned(),
            Some(word) if !word.contains(is_unsafe) => single_quoted(word),
            _ => through_printf(word.as_encoded_bytes()),
        });
    }
    quoted.join(" ")
}

fn single_quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// Not every `sh` has `$'...'`.
fn through_printf(word: &[u8]) -> String {
    let kept = word
        .iter()
        .rposition(|&byte| byte != b'\n')
        .map_or(0, |last| last + 1);
    let mut format = String::new();
    for &byte in &word[..kept] {
        match byte {
            b'\n' => format += r"\n",
            b'\t' => format += r"\t",
            b' '..=b'~' if !b"\\%'-!\"".contains(&byte) => format.push(byte.into()),
            _ => format += &format!("\\{byte:03o}"),
        }
    }
    // A substitution drops the newlines at its end, so those are written out.
    format!("\"$(printf '{format}'){}\"", "\n".repeat(word.len() - kept))
}

fn for_powershell(words: &[&OsStr]) -> String {
    let quoted: Vec<String> = words
        .iter()
        .map(|word| powershell_word(&word.to_string_lossy()))
        .collect();
    let line = quoted.join(" ");
    // A quoted program is only a string, until it is called.
    if line.starts_with(['\'', '"']) {
        format!("& {line}")
    } else {
        line
    }
}

fn powershell_word(word: &str) -> String {
    // PowerShell splits `-a.b` and `-a:b` in two.
    let would_split = word.starts_with('-') && word.contains(['.', ':']);
    if is_bare(word, "=\\") && !would_split {
        return word.to_owned();
    }
    // cmd.exe knows only double quotes, so those are used wherever the two shells read them alike.
    let is_special = |c: char| "\"$`%\u{201c}\u{201d}\u{201e}".contains(c) || is_unsafe(c);
    if !word.contains(is_special) && !word.ends_with('\\') {
        return format!("\"{word}\"");
    }
    let needs_escapes = word.contains(is_unsafe);
    let mut quoted = String::new();
    for c in word.chars() {
        match c {
            '\n' => quoted += "`n",
            '\t' => quoted += "`t",
            c if is_unsafe(c) => quoted += &format!("$([char]{})", u32::from(c)),
            '"' | '$' | '`' | '\u{201c}'..='\u{201e}' if needs_escapes => quoted.extend(['`', c]),
            '\'' | '\u{2018}'..='\u{201b}' if !needs_escapes => quoted.extend([c, c]),
            c => quoted.push(c),
        }
    }
    if needs_escapes {
        format!("\"{quoted}\"")
    } else {
        format!("'{quoted}'")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    const WORDS: [&str; 13] = [
        "'My Game/server.exe' -port {port}",
        "\u{201c}a\u{201d} @(b) #c",
        "a b; $(rm) 'x' \"y\" `z`",
        "one\ntwo\tthree",
        "-n %s \\n 'q' \"$HOME\" `id`!\r",
        "ends\n\n",
        "\u{1b}[2J\u{202e}é",
        "it\u{2019}s",
        "-a.b",
        "a,b",
        r"C:\game\a.py",
        "--",
        "",
    ];

    /// A shell is told to print each word with a NUL after it.
    #[cfg(unix)]
    fn assert_read_back(shell: &mut std::process::Command, line: &str) {
        assert!(!line.contains(|c| is_unsafe(c) && c != '\n'), "{line}");
        let output = shell.arg(line).output().unwrap();
        let expected: String = WORDS.iter().map(|word| format!("{word}\0")).collect();
        assert_eq!(String::from_utf8_lossy(&output.stdout), expected, "{line}");
    }

    #[cfg(unix)]
    fn after(program: &[&'static str]) -> Vec<&'static OsStr> {
        let program = program.iter().copied();
        program.chain(WORDS).map(OsStr::new).collect()
    }

    #[cfg(unix)]
    #[test]
    fn sh_reads_back_every_word() {
        let line = for_posix(&after(&["printf", r"%s\0"]));
        assert_read_back(std::process::Command::new("sh").arg("-c"), &line);
    }

    #[cfg(unix)]
    #[test]
    #[ignore = "needs PowerShell"]
    fn powershell_reads_back_every_word_and_calls_a_quoted_program() {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink("/usr/bin/printf", folder.path().join("my printf")).unwrap();
        let line = for_powershell(&after(&["./my printf", r"%s\0"]));
        assert_read_back(powershell().current_dir(&folder), &line);
    }

    #[cfg(unix)]
    #[test]
    #[ignore = "needs PowerShell"]
    fn powershell_passes_single_quotes_on_as_version_5_does() {
        let server = "'O'Brien's Game/server.exe' -port {port}";
        let line = for_powershell(&["printf", "[%s]", server].map(OsStr::new));
        let script = format!("$PSNativeCommandArgumentPassing = 'Legacy'; {line}");
        let printed = powershell().arg(script).output().unwrap().stdout;
        assert_eq!(String::from_utf8_lossy(&printed), format!("[{server}]"));
    }

    #[cfg(unix)]
    fn powershell() -> std::process::Command {
        let mut shell = std::process::Command::new("pwsh");
        shell
            .env("POWERSHELL_TELEMETRY_OPTOUT", "1")
            .env("POWERSHELL_UPDATECHECK", "Off")
            .args(["-NoProfile", "-Command"]);
        shell
    }

    #[test]
    fn powershell_is_told_to_call_a_quoted_program() {
        let words = [
            r"C:\Program Files\t.exe",
            r"C:\a.py",
            "'My Game/a.exe' {port}",
            "it's $env:X",
            "a\n$b",
        ]
        .map(OsStr::new);
        assert_eq!(
            for_powershell(&words),
            r#"& "C:\Program Files\t.exe" C:\a.py "'My Game/a.exe' {port}" 'it''s $env:X' "a`n`$b""#
        );
    }
}
