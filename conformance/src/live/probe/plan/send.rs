//! The probe's datagrams, each noted so that its effect can be recognised.

use tickspec_proto::{FrameRequest, InputCmd};

use super::{Kind, Plan, Stage};
use crate::wire::{ClientMessage, Reading, Side, WirePacket, mutate, reencode};

impl Plan {
    fn send(&mut self, socket: usize, message: &ClientMessage, oddly: bool) {
        let fitted = self
            .incoming
            .format
            .as_ref()
            .and_then(|format| format.carried(message).pop());
        let mut datagram = self.incoming.encode(fitted.as_ref().unwrap_or(message));
        if oddly {
            let odd = reencode(&datagram, self.incoming.schema(Side::Client), &mut self.rng);
            // In a user's schema, it may have come to set a field of theirs.
            if let Reading::Regular(_) =
                WirePacket::<ClientMessage>::bytes(odd.clone()).read(&self.incoming)
            {
                datagram = odd;
            }
        }
        self.out.push((socket, datagram));
    }

    pub(super) fn request(&mut self, socket: usize, request: FrameRequest, oddly: bool) {
        let requests = &mut self.watch.sockets[socket].requests;
        if !requests.contains(&request) {
            requests.push(request);
        }
        self.send(socket, &ClientMessage::FrameRequest(request), oddly);
    }

    pub(super) fn input(&mut self, socket: usize, kind: Kind) {
        // Each byte is used, and no word is sent twice.
        let word = 0x5000_0000 | self.round << 8 | 0xa0 | socket as u32;
        let input = match kind {
            Kind::Zero => 0,
            Kind::TopBit => word | 1 << 31,
            _ => word,
        };
        let published = self.watch.published() as u32;
        let frame_index = match kind {
            Kind::Stale => 0,
            Kind::FarAhead => published | self.rng.pick(&[1 << 15, 1 << 31]),
            _ => published,
        };
        if kind == Kind::Zero {
            self.watch.sockets[socket].keeps_word = None;
        } else {
            self.watch.senders.insert(input, socket);
            self.words.insert(input, (self.round, kind));
        }
        self.send(
            socket,
            &ClientMessage::InputCmd(InputCmd { frame_index, input }),
            kind == Kind::OddlyEncoded,
        );
    }

    /// A damaged input that every library drops, or in the last stage, one that some may read.
    pub(super) fn garbage(&mut self) {
        let valid = self.incoming.encode(&ClientMessage::InputCmd(InputCmd {
            frame_index: 7,
            input: 0x0bad_0bad,
        }));
        // The room may read an ambiguous one as a member of its own, such as one to leave.
        let takes_ambiguous =
            self.stage == Stage::Ambiguous && !self.incoming.has_extras(Side::Client);
        let tags = if self.incoming.format.is_some() {
            &valid[..1]
        } else {
            &[0x0a, 0x12]
        };
        loop {
            let packet = WirePacket::<ClientMessage>::bytes(mutate(
                &valid,
                &valid,
                self.incoming.schema(Side::Client),
                &mut self.rng,
            ));
            // A field that may be a member could mean "leave" to a server with its own admission.
            let datagram = packet.datagram().into_owned();
            let is_ours =
                datagram.first().is_none_or(|tag| tags.contains(tag)) && datagram.len() <= 1200;
            match (packet.read(&self.incoming), takes_ambiguous) {
                (Reading::Dropped, _) | (Reading::Ambiguous, true) if is_ours => {
                    return self.out.push((self.asker, datagram));
                }
                _ => {}
            }
        }
    }
}
