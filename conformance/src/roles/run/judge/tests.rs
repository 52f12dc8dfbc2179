use super::*;
use crate::contract::GameProfile;

const SERVER: usize = 2;
const TERMS: GameTerms = GameTerms {
    profile: GameProfile {
        restarts: false,
        players: 2,
        has_server: true,
        timeout_ms: Some(4000),
        max_datagram: Some(100),
    },
    patience: Ms(15_000),
    start: Ms(20_000),
    host: Host::None,
    tests_counts: false,
    is_strict: false,
};
const COURSE: Course = Course {
    has_restart: false,
    has_clean_start: true,
    trouble: Ms(2000),
    healed: Ms(2000),
    end: Ms(2000),
};

fn ends(from: usize, to: usize) -> Ends {
    Ends::new(NodeId(from), NodeId(to))
}

fn frame(number: u64, hash: &str) -> Frame {
    Frame {
        number,
        hash: (!hash.is_empty()).then(|| hash.to_owned()),
        inputs: Vec::new(),
    }
}

fn counted(number: u64, inputs: &[u64]) -> Option<Frame> {
    Some(Frame {
        inputs: inputs.to_vec(),
        ..frame(number, "")
    })
}

/// How a game behaves, beyond what it prints.
#[derive(Clone, Copy)]
struct Design {
    terms: GameTerms,
    /// Given the ends of a link, and the time.
    sends: fn(usize, usize, u64) -> bool,
    /// For each player, how long it goes on printing once the network is cut.
    coasts: [u64; 2],
}

const CORRECT: Design = Design {
    terms: TERMS,
    sends: |_, _, _| true,
    coasts: [0, 0],
};
const FOR_EVER: u64 = u64::MAX;

struct Ending {
    at: u64,
    broken: Option<String>,
    signs: Signs,
}

/// Every 100 ms, each player prints what `game` gives for that time.
fn play(design: Design, game: impl Fn(usize, u64) -> Option<Frame>) -> Ending {
    let mut judge = GameJudge::new(design.terms, COURSE);
    let mut cut_at = None;
    for now in (0..1_000_000).step_by(100) {
        for player in 0..2 {
            for (from, to) in [(player, SERVER), (SERVER, player)] {
                if (design.sends)(from, to, now)
                    && !judge.packet(ends(from, to), 1, Ms(now)).unwrap()
                {
                    cut_at.get_or_insert(now);
                }
            }
            let has_stopped = cut_at.is_some_and(|at| now - at >= design.coasts[player]);
            if !has_stopped && let Some(frame) = game(player, now) {
                judge
                    .frame(NodeId(player), 0, frame, Ms(now), Ms::ZERO)
                    .unwrap();
            }
        }
        let broken = match judge.is_over(Ms(now)) {
            Ok(false) => continue,
            Ok(true) => None,
            Err(violation) => {
                assert_eq!(violation.rule, STACK_RECOVERY_PROGRESS);
                Some(violation.actual)
            }
        };
        return Ending {
            at: now,
            broken,
            signs: judge.signs,
        };
    }
    panic!("the match never ends");
}

fn clock(_player: usize, now: u64) -> Option<Frame> {
    counted(now, &[])
}

#[test]
fn a_healthy_match_ends_after_two_rounds_and_the_cut_whatever_its_empty_seats() {
    let ending = play(CORRECT, |_, now| counted(now, &[now, 0, now, 0]));
    assert_eq!((ending.at, ending.broken), (4800, None));
}

#[test]
fn seats_that_are_still_at_zero_in_a_countdown_are_told_from_empty_ones_later() {
    let ending = play(CORRECT, |_, now| {
        let count = now.saturating_sub(6000);
        counted(now, &[count, 0, count, 0])
    });
    assert_eq!(ending.broken, None);
}

#[test]
fn a_stall_may_last_the_patience_and_three_times_the_trouble() {
    let stalls_until = |end| {
        play(CORRECT, move |player, now| {
            clock(player, now).filter(|_| player == 0 || !(500..end).contains(&now))
        })
    };
    assert_eq!(stalls_until(23_100).broken, None);
    let frozen = stalls_until(23_200);
    assert_eq!(frozen.at, 23_100);
    assert_eq!(frozen.broken.unwrap(), "player 1 never passes frame 400");
}

#[test]
fn a_player_who_never_starts_crawls_or_is_ignored_makes_no_progress() {
    let broken = |game: fn(usize, u64) -> Option<Frame>| play(CORRECT, game).broken.unwrap();
    assert_eq!(
        broken(|player, now| clock(player, now).filter(|_| player == 0)),
        "player 1 prints no frame"
    );
    assert_eq!(
        broken(|player, now| counted(now / [1, 100][player], &[])),
        "player 1 is still at frame 731"
    );
    assert_eq!(
        broken(|_, now| counted(now, &[now, 0])),
        "player 0 never passes input 0 of seat 1"
    );
    assert_eq!(
        broken(|_, now| counted(now, &[now, now.min(900), now, 0])),
        "player 0 never passes input 900 of seat 1"
    );
}

#[test]
fn packets_must_flow_both_ways_after_the_faults() {
    let verdict = |sends| {
        let ending = play(Design { sends, ..CORRECT }, clock);
        assert_eq!(ending.signs.is_offline, ending.broken.is_some());
        ending.broken
    };
    assert_eq!(
        verdict(|from, _, now| from != 1 || now < 2000).unwrap(),
        "player 1 prints new frames, but sends no more packets"
    );
    assert_eq!(
        verdict(|_, to, now| to != 0 || now < 2000).unwrap(),
        "player 0 prints new frames, but is sent no packets"
    );
    // A keep-alive every 10 s is enough.
    assert_eq!(
        verdict(|from, _, now| from == SERVER || now % 10_000 == 0),
        None
    );
}

#[test]
fn every_player_must_stop_when_the_network_is_cut() {
    let verdict = |coasts| play(Design { coasts, ..CORRECT }, clock).broken;
    assert_eq!(verdict([0, 14_000]), None);
    assert_eq!(
        verdict([0, FOR_EVER]).unwrap(),
        "player 1 still prints new frames 15.1 s after the network was cut, so its frames do not depend on the others"
    );
    // The gaps of one that prints seldom are no stop.
    let design = Design {
        coasts: [FOR_EVER; 2],
        ..CORRECT
    };
    let seldom = |player, now| clock(player, now).filter(|_| now % 900 == 0);
    assert!(play(design, seldom).signs.is_offline);
}

#[test]
fn one_player_may_be_the_host_if_the_others_depend_on_it() {
    let ending = |host, coasts| {
        let terms = GameTerms { host, ..TERMS };
        play(
            Design {
                terms,
                coasts,
                ..CORRECT
            },
            clock,
        )
    };
    assert_eq!(
        ending(Host::Unknown, [0, FOR_EVER]).signs.host,
        Some(NodeId(1))
    );
    assert_eq!(ending(Host::Unknown, [0, 2000]).signs.host, None);
    assert!(ending(Host::Unknown, [FOR_EVER; 2]).signs.is_offline);
    assert_eq!(ending(Host::Player(NodeId(1)), [0, FOR_EVER]).broken, None);
    assert!(
        ending(Host::Player(NodeId(1)), [FOR_EVER; 2])
            .signs
            .is_offline
    );
}

#[test]
fn counts_must_stop_when_no_input_arrives_but_for_a_hosts_and_a_bots() {
    // The cut comes before 5 s.
    let is_trusted = |host, rising: [bool; 3]| {
        let terms = GameTerms {
            host,
            tests_counts: true,
            ..TERMS
        };
        let design = Design {
            terms,
            coasts: [FOR_EVER; 2],
            ..CORRECT
        };
        let counts = |now: u64| rising.map(|rises| if rises { now } else { now.min(5000) });
        let ending = play(design, |_, now| counted(now, &counts(now)));
        assert_eq!(ending.broken, None);
        ending.signs.lack.is_none()
    };
    assert!(is_trusted(Host::None, [false, false, true]));
    assert!(!is_trusted(Host::None, [false, true, true]));
    assert!(is_trusted(Host::Player(NodeId(0)), [true, false, true]));
    assert!(!is_trusted(Host::Player(NodeId(0)), [true; 3]));
}

#[test]
fn every_players_hash_must_be_compared_after_the_faults() {
    let lack = |game: fn(usize, u64) -> Option<Frame>| {
        let ending = play(CORRECT, game);
        assert_eq!((ending.broken, ending.signs.has_hashes), (None, true));
        ending.signs.lack.unwrap_or_default()
    };
    fn hashed_if(now: u64, is_hashed: bool) -> Option<Frame> {
        Some(frame(
            now,
            &if is_hashed {
                now.to_string()
            } else {
                String::new()
            },
        ))
    }
    assert_eq!(lack(|_, now| hashed_if(now, true)), "");
    assert_eq!(lack(|_, now| hashed_if(now, now % 10_000 == 0)), "");
    assert_eq!(
        lack(|player, now| hashed_if(now, player == 0)),
        "player 1 prints no hash, though another does"
    );
    let uncompared =
        "the hashes of player 0 were not compared with those of player 1 after the network faults";
    assert!(lack(|_, now| hashed_if(now, now < 2000)).starts_with(uncompared));
    assert!(
        lack(|player, now| hashed_if(now, now == 0 || now / 100 % 2 == player as u64))
            .starts_with(uncompared)
    );
    assert!(lack(|_, now| Some(frame(now, &now.min(2000).to_string()))).contains("never changed"));
}

#[test]
fn frames_never_fall_on_a_stream_and_hashes_agree_until_someone_may_have_left() {
    let rule = |lines: &[(usize, usize, u64, &str)], silence| {
        let mut judge = GameJudge::new(TERMS, COURSE);
        let mut lines = lines.iter();
        let verdict = lines.try_for_each(|&(node, stream, number, hash)| {
            judge.frame(
                NodeId(node),
                stream,
                frame(number, hash),
                Ms::ZERO,
                Ms(silence),
            )
        });
        verdict.err().map(|violation| violation.rule)
    };
    let two_streams = [
        (0, 0, 5, "a"),
        (0, 0, 9, "b"),
        (0, 2, 5, "a"),
        (1, 0, 9, "b"),
    ];
    assert_eq!(rule(&two_streams, 0), None);
    let on_a_timer = [(0, 0, 5, ""), (0, 0, 5, "a"), (0, 0, 5, "a"), (0, 0, 5, "")];
    assert_eq!(rule(&on_a_timer, 0), None);
    let changed = [(0, 0, 5, "a"), (0, 0, 5, ""), (0, 0, 5, "b")];
    assert_eq!(rule(&changed, 0), Some(RUN_FRAMES_RISE));
    assert_eq!(
        rule(&[(0, 0, 5, "a"), (0, 0, 4, "")], 0),
        Some(RUN_FRAMES_RISE)
    );
    let differing = [(0, 0, 5, "a"), (2, 0, 5, "A")];
    assert_eq!(rule(&differing, 2999), Some(STACK_STATE_AGREE));
    assert_eq!(rule(&differing, 3000), Some(STACK_RECOVERY_PROGRESS));
}

#[test]
fn leaving_and_sizes_are_judged_by_what_was_declared() {
    let mut judge = GameJudge::new(TERMS, COURSE);
    assert!(judge.packet(ends(0, 2), 100, Ms::ZERO).is_ok());
    let too_long = judge.packet(ends(0, 2), 101, Ms::ZERO);
    assert_eq!(too_long.unwrap_err().rule, STACK_LINK_DATAGRAM);

    let after = |silence| Waits {
        longest_silence: Ms(silence),
        since_trouble: Some(Ms(1999)),
        ..Waits::default()
    };
    let rule = |verdict| match verdict {
        Err(Halt::Broken(violation, _)) => Some(violation.rule),
        _ => None,
    };
    let node = NodeId(0);
    assert_eq!(
        rule(judge.disconnects(node, Ms::ZERO, after(3997))),
        Some(STACK_LINK_TIMEOUT)
    );
    assert_eq!(
        rule(judge.exits(node, "1", Ms::ZERO, after(3997))),
        Some(RUN_PROCESS_ALIVE)
    );
    assert_eq!(
        rule(judge.exits(node, "1", Ms::ZERO, after(4000))),
        Some(STACK_RECOVERY_PROGRESS)
    );
    // Only trouble that has lasted for over half of the timeout can have caused one.
    let mut judge = GameJudge::new(
        TERMS,
        Course {
            trouble: Ms(2001),
            ..COURSE
        },
    );
    assert!(matches!(
        judge.disconnects(node, Ms::ZERO, after(4000)),
        Err(Halt::Excused)
    ));
}
