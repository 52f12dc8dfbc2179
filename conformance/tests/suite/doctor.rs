//! What `doctor` says of netcode whose players never all connect.

use crate::common::{PYTHON, Ran, Scratch};

/// Runs `doctor` on the Python rollback starter, in which a session starts only if `condition` holds.
fn with_sessions_that_need(condition: &str) -> Ran {
    let scratch = Scratch::new();
    scratch.run("new python --role rollback .").exits(0);
    for (file, old, new) in [
        ("peers.py", "= all(", format!("= {condition} and all(")),
        // With no delay, no frame is final before every player has begun.
        ("rollback.py", "[INPUT_DELAY, 0,", "[0,".to_owned()),
    ] {
        let source = scratch.read(file);
        assert_eq!(source.matches(old).count(), 1, "{old}");
        scratch.write(file, source.replace(old, &new));
    }
    scratch.run(&format!("doctor -- {PYTHON} adapter.py"))
}

#[test]
#[ignore = "needs Python 3"]
fn the_most_players_are_tried_and_the_clock_of_idle_nodes_is_not_vouched_for() {
    let ran = with_sessions_that_need("len(self._peers) < 3")
        .exits(1)
        .says("4 players")
        .says("that match had no network faults");
    assert!(!ran.out.contains("take their time from"), "{}", ran.out);
    assert!(!ran.out.contains("saved in"), "{}", ran.out);
}

#[test]
#[ignore = "needs Python 3"]
fn the_player_whom_the_others_wait_for_is_named() {
    with_sessions_that_need("self._seat != 1")
        .exits(1)
        .says("player 0 never confirms a frame, and player 1 never connects");
}
