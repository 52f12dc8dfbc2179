//! What one step of a room sent, decoded.

use tickspec_reference::codec::MAX_DATAGRAM;
use tickspec_spec::rules::{ROOM_SEND_SIZE, ROOM_SEND_VALID};

use super::Seat;
use crate::base::flow;
use crate::contract::{Judged, Tally, fail, require};
use crate::roles::room::{Reply, ToSeat};
use crate::wire::{Dialect, FrameList, ServerMessage};

/// What went to the seats that are judged.
#[derive(Default)]
pub struct Sent {
    /// A broadcast is decoded once.
    messages: Vec<ServerMessage>,
    /// A seat, and an index into `messages`. They are sorted by seat, and then in the order sent.
    routes: Vec<(usize, usize)>,
}

fn frames(message: &ServerMessage) -> Option<&FrameList> {
    if let ServerMessage::Frames(list) = message {
        Some(list)
    } else {
        None
    }
}

impl Sent {
    /// Replaces the last step's packets with this one's.
    pub fn decode(
        &mut self,
        reply: &Reply,
        seats: &[Seat],
        dialect: &Dialect,
        takes_bytes: bool,
        tally: &mut Tally,
    ) -> Judged {
        self.messages.clear();
        self.routes.clear();
        let (mut last_decoded, mut first) = (None, 0);
        for ToSeat { seat, packet } in &reply.send {
            let count = seats.len();
            require!(
                tally,
                ROOM_SEND_VALID,
                (0..count as i64).contains(seat),
                "packets for seats below {count}",
                "one for seat {seat}"
            );
            if seats[*seat as usize].kicked {
                continue;
            }
            if takes_bytes && let Some(size) = packet.size() {
                require!(
                    tally,
                    ROOM_SEND_SIZE,
                    size <= MAX_DATAGRAM,
                    "at most 1200 bytes",
                    "{size} bytes to seat {seat}"
                );
            }
            if last_decoded != Some(packet) {
                first = self.messages.len();
                if let Err(why) = packet.decode_each(dialect, |message| self.messages.push(message))
                {
                    fail!(
                        ROOM_SEND_VALID,
                        "a valid ServerPacket",
                        format!("{why}, in {}", flow(packet))
                    );
                }
                last_decoded = Some(packet);
            }
            self.routes
                .extend((first..self.messages.len()).map(|index| (*seat as usize, index)));
        }
        self.routes.sort_unstable();
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &ServerMessage)> {
        self.routes
            .iter()
            .map(|&(seat, index)| (seat, &self.messages[index]))
    }

    pub fn to(&self, seat: usize) -> impl Iterator<Item = &ServerMessage> {
        let routes = &self.routes[self.routes.partition_point(|route| route.0 < seat)..];
        routes
            .iter()
            .take_while(move |route| route.0 == seat)
            .map(|route| &self.messages[route.1])
    }

    pub fn frames(&self) -> impl Iterator<Item = (usize, &FrameList)> {
        self.iter()
            .filter_map(|(seat, message)| Some((seat, frames(message)?)))
    }

    pub fn frames_to(&self, seat: usize) -> impl Iterator<Item = &FrameList> {
        self.to(seat).filter_map(frames)
    }

    pub fn has(&self, seat: usize, wanted: &ServerMessage) -> bool {
        self.to(seat).any(|message| message == wanted)
    }
}

/// "frames 2..=4".
pub fn span(first: u64, end: u64) -> String {
    match end.saturating_sub(first) {
        0 => "no frames".to_owned(),
        1 => format!("frame {first}"),
        _ => format!("frames {first}..={}", end - 1),
    }
}

pub fn spans<'a>(lists: impl IntoIterator<Item = &'a FrameList>) -> String {
    let spans: Vec<String> = lists
        .into_iter()
        .map(|list| span(list.first_frame.into(), list.end()))
        .collect();
    if spans.is_empty() {
        "nothing".to_owned()
    } else {
        spans.join(", then ")
    }
}
