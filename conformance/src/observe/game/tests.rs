use super::*;

const TERMS: Terms = Terms {
    roster: Roster {
        players: 2,
        has_server: true,
        spectators: 0,
    },
    timeout_ms: Some(4000),
    max_datagram: Some(100),
    patience: 15_000,
    start: 20_000,
};
const COURSE: Course = Course {
    trouble: 2000,
    healed: 2000,
    end: 2000,
};

fn frame(number: u64, hash: &str) -> Frame {
    Frame {
        number,
        hash: Some(hash.to_owned()),
        inputs: Vec::new(),
    }
}

/// Every 100 ms, each player prints the frame and the counts that `game` gives for that time.
/// Returns when the match ended, and how.
fn play(game: impl Fn(usize, u64) -> Option<(u64, Vec<u64>)>) -> (u64, Option<String>) {
    let mut judge = GameJudge::new(TERMS, COURSE);
    for now in (0..1_000_000).step_by(100) {
        for player in 0..2 {
            judge.packet(player, 2, 1).unwrap();
            if let Some((number, inputs)) = game(player, now) {
                judge
                    .frame(
                        player,
                        0,
                        Frame {
                            number,
                            hash: None,
                            inputs,
                        },
                        now,
                        0,
                    )
                    .unwrap();
            }
        }
        match judge.is_over(now) {
            Ok(false) => {}
            Ok(true) => return (now, None),
            Err(violation) => {
                assert_eq!(violation.rule, STACK_RECOVERY_PROGRESS);
                return (now, Some(violation.actual));
            }
        }
    }
    panic!("the match never ends");
}

#[test]
fn a_healthy_match_ends_after_two_rounds_whatever_its_empty_seats() {
    assert_eq!(
        play(|_, now| Some((now, vec![now, 0, now, 0]))),
        (4200, None)
    );
}

#[test]
fn a_stall_may_last_the_patience_and_three_times_the_trouble() {
    let stalls_until = |end| {
        play(move |player, now| (player == 0 || !(500..end).contains(&now)).then(|| (now, vec![])))
    };
    assert_eq!(stalls_until(23_100).1, None);
    assert_eq!(
        stalls_until(23_200),
        (23_100, Some("player 1 never passes frame 400".to_owned()))
    );
}

#[test]
fn a_player_who_never_starts_crawls_or_is_ignored_makes_no_progress() {
    let actual = |(_, actual): (u64, Option<String>)| actual.unwrap();
    assert_eq!(
        actual(play(|player, now| (player == 0).then(|| (now, vec![])))),
        "player 1 prints no frame"
    );
    assert_eq!(
        actual(play(|player, now| Some((now / [1, 100][player], vec![])))),
        "player 1 is still at frame 731"
    );
    assert_eq!(
        actual(play(|_, now| Some((now, vec![now, 0])))),
        "player 0 never passes input 0 of seat 1"
    );
}

#[test]
fn frames_rise_on_each_stream_and_hashes_agree_until_someone_may_have_left() {
    let rule = |lines: &[(usize, usize, u64, &str)], silence| {
        let mut judge = GameJudge::new(TERMS, COURSE);
        let mut lines = lines.iter();
        let verdict = lines.try_for_each(|&(node, stream, number, hash)| {
            judge.frame(node, stream, frame(number, hash), 0, silence)
        });
        verdict.err().map(|violation| violation.rule)
    };
    assert_eq!(
        rule(
            &[
                (0, 0, 5, "a"),
                (0, 0, 9, "b"),
                (0, 2, 5, "a"),
                (1, 0, 9, "b")
            ],
            0
        ),
        None
    );
    assert_eq!(
        rule(&[(0, 0, 5, "a"), (0, 0, 5, "a")], 0),
        Some(RUN_FRAMES_RISE)
    );
    assert_eq!(
        rule(&[(0, 0, 5, "a"), (2, 0, 5, "A")], 2999),
        Some(STACK_FRAMES_AGREE)
    );
    assert_eq!(
        rule(&[(0, 0, 5, "a"), (2, 0, 5, "A")], 3000),
        Some(STACK_RECOVERY_PROGRESS)
    );
}

#[test]
fn leaving_and_sizes_are_judged_by_what_was_declared() {
    let mut judge = GameJudge::new(TERMS, COURSE);
    assert_eq!(judge.disconnects(0, 3999).rule, STACK_LINK_TIMEOUT);
    assert_eq!(judge.exits(0, "1", 3999).rule, RUN_PROCESS_ALIVE);
    assert_eq!(judge.exits(0, "1", 4000).rule, STACK_RECOVERY_PROGRESS);
    assert!(judge.packet(0, 2, 100).is_ok());
    assert_eq!(
        judge.packet(0, 2, 101).unwrap_err().rule,
        STACK_LINK_DATAGRAM
    );
}
