//! tickspec's own code behind a user's wire format, for `serve` and `adapter`.

use tickspec_proto::client_packet::Msg as ClientMsg;
use tickspec_proto::server_packet::Msg as ServerMsg;
use tickspec_reference::Outgoing;
use tickspec_reference::codec::{self, InputWord};

use super::codec::Codec;
use super::lockstep_client::LockstepClient;
use super::room::Room;
use crate::wire::{ClientMessage, Dialect, Message, ServerMessage};

pub struct Translated<T: ?Sized> {
    pub own: Box<T>,
    pub dialect: Dialect,
}

impl<T: ?Sized> Translated<T> {
    fn for_seats(&self, sent: Vec<Outgoing>) -> Vec<Outgoing> {
        let parts = |Outgoing { seat, datagram }| {
            let parts = self.dialect.translated::<ServerMessage>(&datagram);
            parts
                .into_iter()
                .map(move |datagram| Outgoing { seat, datagram })
        };
        sent.into_iter().flat_map(parts).collect()
    }

    fn for_room(&self, sent: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        sent.iter()
            .flat_map(|datagram| self.dialect.translated::<ClientMessage>(datagram))
            .collect()
    }

    fn encoded<M: Message>(&self, own: &[u8]) -> Vec<u8> {
        self.dialect.translated::<M>(own).pop().unwrap_or_default()
    }
}

impl Room for Translated<dyn Room> {
    fn start(&mut self) {
        self.own.start();
    }

    fn receive(&mut self, seat: usize, datagram: &[u8]) -> Vec<Outgoing> {
        let members = self.dialect.to_own::<ClientMessage>(datagram);
        let sent = members
            .iter()
            .flat_map(|member| self.own.receive(seat, member))
            .collect();
        self.for_seats(sent)
    }

    fn tick(&mut self) -> Vec<Outgoing> {
        let sent = self.own.tick();
        self.for_seats(sent)
    }

    fn kick(&mut self, seat: usize) -> Vec<Outgoing> {
        let sent = self.own.kick(seat);
        self.for_seats(sent)
    }

    fn end(&mut self) -> Vec<Outgoing> {
        let sent = self.own.end();
        self.for_seats(sent)
    }
}

impl LockstepClient for Translated<dyn LockstepClient> {
    fn tick(&mut self, elapsed_ms: u32, input: u32) -> Vec<Vec<u8>> {
        let sent = self.own.tick(elapsed_ms, input);
        self.for_room(sent)
    }

    fn receive(&mut self, datagram: &[u8]) -> Vec<Vec<u8>> {
        let members = self.dialect.to_own::<ServerMessage>(datagram);
        let sent = members
            .iter()
            .flat_map(|member| self.own.receive(member))
            .collect();
        self.for_room(sent)
    }

    fn consume(&mut self) -> Option<(u32, Vec<u32>)> {
        self.own.consume()
    }

    fn is_finished(&self) -> bool {
        self.own.is_finished()
    }

    fn report_hash(&mut self, frame: u32, hash: u64) -> Vec<Vec<u8>> {
        let sent = self.own.report_hash(frame, hash);
        self.for_room(sent)
    }
}

impl Codec for Translated<dyn Codec> {
    fn pack_word(&self, fields: InputWord) -> u32 {
        self.own.pack_word(fields)
    }

    fn unpack_word(&self, word: u32) -> InputWord {
        self.own.unpack_word(word)
    }

    fn encode_frame(&self, inputs: &[u32]) -> Vec<u8> {
        let own = self.own.encode_frame(inputs);
        codec::decode_frame(&own, inputs.len())
            .map_or(own, |inputs| self.dialect.layout().encode(&inputs))
    }

    fn decode_frame(&self, bytes: &[u8]) -> Option<Vec<u32>> {
        let inputs = self
            .dialect
            .layout()
            .decode(bytes, self.dialect.seats)
            .ok()?;
        self.own.decode_frame(&codec::encode_frame(&inputs))
    }

    fn encode_client(&self, member: ClientMsg) -> Vec<u8> {
        self.encoded::<ClientMessage>(&self.own.encode_client(member))
    }

    fn decode_client(&self, datagram: &[u8]) -> Option<ClientMsg> {
        self.own
            .decode_client(&self.dialect.to_own::<ClientMessage>(datagram).pop()?)
    }

    fn encode_server(&self, member: ServerMsg) -> Vec<u8> {
        self.encoded::<ServerMessage>(&self.own.encode_server(member))
    }

    fn decode_server(&self, datagram: &[u8]) -> Option<ServerMsg> {
        self.own
            .decode_server(&self.dialect.to_own::<ServerMessage>(datagram).pop()?)
    }
}
