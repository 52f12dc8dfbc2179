//! What every test shares: the room behind tickspec's trait, and its packets as messages.

use skirmish::packet::{Turns, Up};
use skirmish::room::{Room, Sent};
use tickspec::{Message, Outgoing, RoomConfig, Subject};

pub struct Shim(pub Room);

impl Shim {
    pub fn new(config: &RoomConfig) -> Self {
        Self(Room::new(config.seats, config.redundant_frames as usize))
    }
}

impl tickspec::Room for Shim {
    fn start(&mut self) {
        self.0.is_running = true;
    }

    fn receive(&mut self, seat: usize, datagram: &[u8]) -> Vec<Outgoing> {
        outgoing(self.0.on_datagram(seat, datagram))
    }

    fn tick(&mut self) -> Vec<Outgoing> {
        outgoing(self.0.on_tick())
    }
}

pub fn outgoing(sent: Sent) -> Vec<Outgoing> {
    let sent = sent.into_iter();
    sent.map(|(seat, datagram)| Outgoing { seat, datagram })
        .collect()
}

pub fn subject<T: tickspec::Room + 'static>(make: fn(&RoomConfig) -> T) -> Subject {
    let encode = |message| match message {
        Message::InputCmd { input, .. } => Up::Keys(input).write(),
        Message::FrameRequest { from, to } => Up::Resend { from, to }.write(),
        other => unreachable!("{other:?} needs a feature that this room does not declare"),
    };
    let decode = |datagram: &[u8]| {
        let Turns { first, turns } = Turns::read(datagram).expect("the room sends valid packets");
        vec![Message::Frames {
            first_frame: first,
            frames: turns,
        }]
    };
    Subject::room(make).packets(encode, decode)
}
