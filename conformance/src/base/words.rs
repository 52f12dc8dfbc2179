//! Splits a command that is given as one text into its words.

/// Double quotes group anywhere, and single quotes only around a whole word, so that an apostrophe
/// needs no care. A backslash is not special, so that Windows paths can be typed as they are.
pub fn words_of(command: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut rest = command.trim_start();
    while !rest.is_empty() {
        let (word, after) = single_quoted_word(rest).unwrap_or_else(|| plain_word(rest));
        words.push(word);
        rest = after.trim_start();
    }
    words
}

/// The first word and what follows it, if that word is in single quotes.
fn single_quoted_word(text: &str) -> Option<(String, &str)> {
    let inside = text.strip_prefix('\'')?;
    inside.match_indices('\'').find_map(|(end, _)| {
        let after = &inside[end + 1..];
        let ends_the_word = after.chars().next().is_none_or(char::is_whitespace);
        ends_the_word.then(|| (inside[..end].to_owned(), after))
    })
}

fn plain_word(text: &str) -> (String, &str) {
    let mut is_quoted = false;
    let end = text.find(|c: char| {
        is_quoted ^= c == '"';
        c.is_whitespace() && !is_quoted
    });
    let (word, after) = text.split_at(end.unwrap_or(text.len()));
    (word.replace('"', ""), after)
}

/// Windows PowerShell 5.1 does not pass a double quote on to a program.
pub fn with_single_quotes(command: &str) -> String {
    let words = words_of(command);
    let quoted = Vec::from_iter(words.iter().map(|word| {
        let is_bare = words_of(word) == [word.as_str()] && !word.starts_with('\'');
        if is_bare {
            word.clone()
        } else {
            format!("'{word}'")
        }
    }));
    let rewritten = quoted.join(" ");
    // Single quotes cannot hold an apostrophe that a space follows.
    if words_of(&rewritten) == words {
        rewritten
    } else {
        command.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn either_kind_of_quote_groups_words() {
        let expected = ["My Game/server.exe", "-port", "{port}"];
        assert_eq!(words_of(r#""My Game/server.exe" -port {port}"#), expected);
        assert_eq!(words_of(r#""My Game"/server.exe  -port {port} "#), expected);
        assert_eq!(words_of("'My Game/server.exe' -port '{port}'"), expected);
        assert_eq!(words_of(r#"a '' "" b"#), ["a", "", "", "b"]);
        assert_eq!(words_of(r#"'{"a": 1}' "'b'""#), [r#"{"a": 1}"#, "'b'"]);
    }

    #[test]
    fn an_apostrophe_is_part_of_its_word() {
        for words in [
            [r"C:\Users\O'Brien\game.exe", r"C:\Users\O'Brien\map"],
            ["--name='a'", "print('b')"],
            ["players'", "'tis"],
        ] {
            assert_eq!(words_of(&words.join(" ")), words);
        }
        let path = r"C:\Users\O'Brien\My Game\game.exe";
        assert_eq!(words_of(&format!("'{path}' -v")), [path, "-v"]);
        assert_eq!(words_of(&format!("\"{path}\" -v")), [path, "-v"]);
    }

    #[test]
    fn double_quotes_are_printed_as_single_ones_where_those_can_hold_the_word() {
        assert_eq!(
            with_single_quotes(r#""O'Brien's Game\a.exe" --map="b c" "{port}""#),
            r"'O'Brien's Game\a.exe' '--map=b c' {port}"
        );
        let kept = r#""Players' Game\a.exe" {port}"#;
        assert_eq!(with_single_quotes(kept), kept);
    }

    #[test]
    fn a_command_with_no_single_quote_is_printed_with_no_double_one() {
        let mut runner = proptest::test_runner::TestRunner::deterministic();
        let characters = prop::sample::select(vec!['a', 'é', ' ', '\t', '"', '\\']);
        let commands = prop::collection::vec(characters, 0..12).prop_map(String::from_iter);
        let result = runner.run(&commands, |command| {
            let printed = with_single_quotes(&command);
            prop_assert!(!printed.contains('"'));
            prop_assert_eq!(words_of(&printed), words_of(&command));
            Ok(())
        });
        result.unwrap();
    }
}
