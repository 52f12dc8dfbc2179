//! Admission is no role, so these transcripts stand in for its vectors. Each cites its rule.

use tickspec_reference::admission::{Admitted, Gate, Joiner, Refused, Ticket};
use tickspec_reference::codec::{decode_client, decode_server, encode_client, encode_server};
use tickspec_reference::proto::server_packet::Msg;
use tickspec_reference::proto::{Challenge, Join, Refusal, Welcome, client_packet};

const INPUT: &[u8] = &[0x0a, 0x00];

fn gate(token: &str) -> Gate<char> {
    Gate::new(
        Welcome {
            seats: 2,
            ..Welcome::default()
        },
        token.as_bytes(),
        [7; 16],
    )
}

fn send(gate: &mut Gate<char>, from: char, join: Join) -> Option<Msg> {
    match gate.receive(from, &encode_client(client_packet::Msg::Join(join))) {
        Admitted::Reply(reply) => decode_server(&reply),
        _ => None,
    }
}

fn cookie(gate: &mut Gate<char>, address: char) -> u64 {
    let Some(Msg::Challenge(Challenge { cookie })) = send(
        gate,
        address,
        Join {
            key: 1,
            ..Join::default()
        },
    ) else {
        panic!()
    };
    cookie
}

fn join(gate: &mut Gate<char>, from: char, key: u64, epoch: u32, token: &str) -> Option<Msg> {
    let cookie = cookie(gate, from);
    send(
        gate,
        from,
        Join {
            key,
            cookie,
            token: token.into(),
            epoch,
        },
    )
}

fn welcome(seat: u32) -> Option<Msg> {
    Some(Msg::Welcome(Welcome {
        seat,
        seats: 2,
        ..Welcome::default()
    }))
}

fn refusal(reason: u32) -> Option<Msg> {
    Some(Msg::Refusal(Refusal { reason }))
}

/// [admission.address.seat]
#[test]
fn a_datagram_counts_only_for_the_seat_at_its_address() {
    let mut gate = gate("");
    join(&mut gate, 'a', 1, 0, "");
    join(&mut gate, 'b', 2, 0, "");
    assert_eq!(
        ['a', 'b', 'c'].map(|from| gate.receive(from, INPUT)),
        [Admitted::Seat(0), Admitted::Seat(1), Admitted::Dropped]
    );
}

/// [admission.address.proof]
#[test]
fn an_unproven_address_gets_no_seat_and_no_more_bytes_than_it_sent() {
    let mut gate = gate("");
    let smallest = encode_client(client_packet::Msg::Join(Join {
        key: 1,
        ..Join::default()
    }));
    assert!(
        matches!(gate.receive('a', &smallest), Admitted::Reply(reply) if reply.len() <= smallest.len())
    );
    assert_eq!(gate.receive('a', &[0x22, 0x00]), Admitted::Dropped);

    let stolen = cookie(&mut gate, 'b');
    assert!(matches!(
        send(
            &mut gate,
            'a',
            Join {
                key: 1,
                cookie: stolen,
                ..Join::default()
            }
        ),
        Some(Msg::Challenge(_))
    ));
    assert_eq!(gate.address_of(0), None);
    assert_ne!(
        stolen,
        cookie(&mut Gate::new(Welcome::default(), b"", [8; 16]), 'b')
    );
}

/// [admission.join.token]
#[test]
fn only_the_right_token_is_admitted() {
    let mut gate = gate("open");
    for wrong in ["", "ope", "open ", "OPEN"] {
        assert_eq!(join(&mut gate, 'a', 1, 0, wrong), refusal(1));
    }
    assert_eq!(join(&mut gate, 'a', 1, 0, "open"), welcome(0));
}

/// [admission.join.rejoin]
#[test]
fn a_seat_follows_its_key_and_a_delayed_join_does_not_move_it_back() {
    let mut gate = gate("");
    assert_eq!(join(&mut gate, 'a', 1, 0, ""), welcome(0));
    assert_eq!(join(&mut gate, 'a', 1, 3, ""), welcome(0));
    assert_eq!(join(&mut gate, 'a', 1, 0, ""), welcome(0));
    assert_eq!(join(&mut gate, 'b', 1, 3, ""), None);
    assert_eq!(join(&mut gate, 'b', 1, 4, ""), welcome(0));
    assert_eq!(join(&mut gate, 'a', 1, 3, ""), None);
    assert_eq!(
        ['a', 'b'].map(|from| gate.receive(from, INPUT)),
        [Admitted::Dropped, Admitted::Seat(0)]
    );
}

/// [admission.join.seat]
#[test]
fn seats_fill_from_the_lowest_and_an_address_holds_one() {
    let mut gate = gate("");
    assert_eq!(join(&mut gate, 'a', 1, 0, ""), welcome(0));
    assert_eq!(
        (join(&mut gate, 'a', 2, 0, ""), gate.is_full()),
        (refusal(2), false)
    );
    assert_eq!(
        (join(&mut gate, 'b', 2, 0, ""), gate.is_full()),
        (welcome(1), true)
    );
    assert_eq!(join(&mut gate, 'c', 3, 0, ""), refusal(2));
    assert_eq!(join(&mut gate, 'a', 2, 9, ""), refusal(2));
}

/// [admission.client.retry]
#[test]
fn a_client_repeats_its_join_and_joins_again_after_a_silence() {
    let sent = |datagram: Option<Vec<u8>>| match decode_client(&datagram?)? {
        client_packet::Msg::Join(join) => Some((join.cookie, join.epoch)),
        _ => panic!(),
    };
    let mut joiner = Joiner::new(Ticket { key: 1, epoch: 0 }, b"");
    assert_eq!(
        [0, 199, 1].map(|ms| sent(joiner.tick(ms))),
        [Some((0, 0)), None, Some((0, 0))]
    );
    assert_eq!(
        sent(joiner.receive(&encode_server(Msg::Challenge(Challenge { cookie: 9 })))),
        Some((9, 0))
    );
    assert_eq!(joiner.receive(&encode_server(welcome(1).unwrap())), None);
    assert_eq!(joiner.outcome().unwrap().unwrap().seat, 1);
    assert_eq!(
        [999, 1].map(|ms| sent(joiner.tick(ms))),
        [None, Some((9, 1))]
    );
    joiner.receive(&encode_server(refusal(1).unwrap()));
    assert_eq!(
        (joiner.outcome(), joiner.successor().epoch),
        (Some(Err(Refused::Token)), 2)
    );
}
