//! What `run` has from the runner: choosing cases, known failures, shards, the network flags, `replay`
//! and the shrinker.

use crate::common::items;
use crate::run::{PEERS, STAR, faulty, game, play, side_by_side, words};
use crate::stored::stored;

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn a_schedule_that_a_release_has_saved_breaks_its_rule_and_passes_once_the_bug_is_fixed() {
    let (broken, (_, rule, ..)) = faulty("welcomes-once");
    side_by_side(&[(broken, 1), (game(&[]), 0)], |(scratch, code)| {
        scratch.write("saved.yaml", std::fs::read(stored("run")).unwrap());
        let flags = "replay saved.yaml --times 2 --timeout-ms 6000 --patience 5 --format json";
        let ran = scratch.run_with(flags, &words(STAR)).exits(*code);
        assert_eq!(ran.failures(), [rule][..*code as usize]);
    });
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn a_failure_is_shrunk_to_one_step_and_saved_beside_the_whole_case() {
    let (scratch, (_, rule, form, ..)) = faulty("welcomes-once");
    let flags = "--case run/3 --patience 6 --shrink-time 10m --format json";
    let report = play(&scratch, form, flags).exits(1).json();
    let failure = &report["failures"][0];
    assert_eq!(
        (&failure["rule"], &failure["steps"]),
        (&rule.into(), &1.into())
    );
    let saved = scratch.read(failure["repro"].as_str().unwrap());
    assert!(
        saved.contains("role: run") && saved.contains("- handshake: {from: 2,"),
        "{saved}"
    );
    assert_eq!(
        std::fs::read_dir(scratch.path("tickspec-failures"))
            .unwrap()
            .count(),
        2
    );
    assert!(failure["replay"].as_str().unwrap().contains(" replay "));
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn a_known_failure_does_not_stop_the_search_and_goes_stale_once_it_is_mended() {
    let (broken, (_, rule, form, ..)) = faulty("catches-up-in-one-packet");
    let known = format!("version: 1\nknown_failures: [{{rule: {rule}, reason: later}}]");
    let runs = [
        (broken, "--cases 4", 0, "known to fail"),
        (game(&[]), "", 1, "now passes, so remove this entry"),
    ];
    side_by_side(&runs, |(scratch, cases, code, text)| {
        scratch.write("known.yaml", &known);
        play(
            scratch,
            form,
            &format!("{cases} --known-failures known.yaml"),
        )
        .gives(*code, &[text]);
    });
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn shards_play_each_case_once_and_are_merged() {
    let scratch = game(&[]);
    side_by_side(&[1, 2], |part| {
        play(
            &scratch,
            PEERS,
            &format!("--cases 4 --shard {part}/2 --report {part}.json"),
        )
        .gives(0, &["2 passed"]);
    });
    scratch
        .run("merge 1.json 2.json --require stack.state.agree")
        .gives(0, &["4 passed"]);
    scratch
        .run("merge 1.json")
        .gives(3, &["shard 2/2 has none"]);
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn the_users_network_takes_the_place_of_every_fault() {
    let flags = "--cases 4 --delay 30 --duplicate 50% --format json";
    let report = play(&game(&[]), STAR, flags).exits(0).json();
    assert_eq!(report["roles"][0]["play"]["packets_lost"], 0);
    assert!(items(&report["limits"]).any(|limit| limit == "no packet was lost"));
    // Case 3 has it from the first packet on.
    let (scratch, (_, rule, form, ..)) = faulty("welcomes-once");
    let flags = "--case run/3 --loss 100% --from 2 --patience 3 --format json";
    assert_eq!(play(&scratch, form, flags).exits(1).failures(), [rule]);
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn a_timed_run_says_when_the_time_ran_out() {
    play(&game(&[]), PEERS, "--time 0.1 --jobs 1").gives(0, &["2 passed", "the time ran out"]);
}

#[test]
#[ignore = "needs Python 3, and plays in real time"]
fn a_player_is_killed_and_started_again_and_must_get_back_in() {
    let rejoins = game(&[
        // The server forgets what a player had when it says hello, and gives it its own inputs back.
        (
            "if self.seat is None and sender not in self.neighbours:",
            "if self.seat is None:",
        ),
        (" if s != packet[\"hello\"]]", "]"),
        (
            "if self.seat is not None and len(",
            "has = [each.has.get(self.seat, 1e9) for each in self.neighbours.values()]\n        \
             if self.seat is not None and max(has) <= len(",
        ),
    ]);
    side_by_side(&[(rejoins, 0), (game(&[]), 1)], |(scratch, code)| {
        let ran = play(
            scratch,
            STAR,
            "--restarts --case run/4 --patience 4 --shrink-time 0",
        )
        .exits(*code);
        assert!(
            *code == 0 || ran.out.contains("player 1 is killed"),
            "{}",
            ran.out
        );
    });
}
