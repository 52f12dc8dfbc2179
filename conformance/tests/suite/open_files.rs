//! The limit on open files, as the runner needs it and as its programs inherit it.

use crate::common::{Ran, Scratch, TICKSPEC};

/// Starts a match under a limit. Each player prints the limit that it has, and exits.
fn start_match(ulimit: &str, players: usize) -> Ran {
    let script = format!(
        r#"ulimit {ulimit} && exec "$0" run --players {players} -- sh -c 'echo "limit $(ulimit -Sn)." >&2' {{peers}}"#
    );
    Ran::of(Scratch::new().command("sh").args(["-c", &script, TICKSPEC]))
}

#[test]
fn a_low_limit_is_raised_only_as_far_as_select_can_count() {
    start_match("-Sn 256", 15).gives(3, &["did not start", "limit 1024."]);
}

#[test]
fn a_higher_limit_is_left_as_it_is() {
    start_match("-Sn 1500", 2).gives(3, &["limit 1500."]);
}

#[test]
fn a_limit_that_cannot_be_raised_is_named_as_the_cause() {
    let ran = start_match("-n 256", 15).exits(3).says("ulimit -Hn");
    assert!(!ran.err.contains("interpreter"), "{}", ran.err);
}
