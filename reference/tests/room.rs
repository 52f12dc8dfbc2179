//! What the room does that no vector can see.

use tickspec_reference::codec::{decode_server, encode_client};
use tickspec_reference::proto::{InputCmd, MatchEnd, client_packet, server_packet};
use tickspec_reference::room::{Config, MAX_FRAMES, Room, State};

fn running_room() -> Room {
    let mut room = Room::new(Config::new(1)).unwrap();
    room.start();
    room
}

fn input(frame_index: u32) -> Vec<u8> {
    encode_client(client_packet::Msg::InputCmd(InputCmd {
        frame_index,
        input: 1,
    }))
}

#[test]
fn latency_is_the_lag_of_frame_index_and_ignores_the_future() {
    let mut room = running_room();
    assert_eq!(room.latency(0).unwrap().mean(), None);
    (0..10).for_each(|_| drop(room.tick()));
    for frame_index in [10, 4, 7, 11, u32::MAX] {
        room.receive(0, &input(frame_index));
    }
    let latency = room.latency(0).unwrap();
    assert_eq!((latency.mean(), latency.worst()), (Some(3.0), 6));
}

#[test]
fn a_seat_that_the_match_lacks_is_ignored() {
    let (mut room, untouched) = (running_room(), running_room());
    assert_eq!(room.receive(1, &input(0)), []);
    room.kick(usize::MAX);
    assert_eq!((room.latency(1), &room), (None, &untouched));
}

#[test]
fn a_match_ends_itself_at_its_greatest_length() {
    let mut room = running_room();
    (0..MAX_FRAMES).for_each(|_| drop(room.tick()));
    assert_eq!(room.state(), State::Running);
    let sent = decode_server(&room.tick()[0].datagram);
    assert_eq!(
        sent,
        Some(server_packet::Msg::MatchEnd(MatchEnd {
            frame_count: 1_048_576
        }))
    );
    assert_eq!(room.frame_count(), MAX_FRAMES);
}

#[test]
fn a_bad_setting_is_named() {
    assert_eq!(
        Room::new(Config::new(17)).unwrap_err().to_string(),
        "`seats` is 17, but must be from 1 to 16"
    );
}

#[test]
fn taking_the_latencies_starts_them_afresh() {
    let mut room = running_room();
    (0..4).for_each(|_| drop(room.tick()));
    room.receive(0, &input(1));
    assert_eq!(room.take_latencies()[0].worst(), 3);
    assert_eq!(room.latency(0).unwrap().mean(), None);
}

#[test]
fn a_setting_out_of_range_is_named() {
    assert!(Room::new(Config::new(16)).is_ok());
    assert_eq!(Room::new(Config::new(17)).unwrap_err().setting, "seats");
}
