//! Datagrams: the forms that a packet arrives in, and reading what a machine sends.

use proptest::prelude::*;
use prost::Message;

#[derive(Clone, Copy, Debug)]
pub enum Form {
    Plain,
    UnknownField,
    Cut,
    BadWireType,
}

impl Form {
    /// Regular forms are acted on: [codec.packet.decode] [room.packet.accept]. The others have no
    /// effect: [codec.packet.reject] [room.packet.drop] [lockstep_client.packet.drop]
    /// [authority.packet.drop].
    pub fn is_regular(self) -> bool {
        matches!(self, Form::Plain | Form::UnknownField)
    }

    /// Every form but the plain one ends with a record of field 16, which no packet has.
    pub fn write(self, packet: &impl Message) -> Vec<u8> {
        let ending: &[u8] = match self {
            Form::Plain => &[],
            Form::UnknownField => &[0x80, 0x01, 7],
            Form::Cut => &[0x80, 0x01],
            Form::BadWireType => &[0x87, 0x01, 7],
        };
        [&packet.encode_to_vec(), ending].concat()
    }
}

pub fn forms() -> impl Strategy<Value = Form> {
    (0..30).prop_map(|roll| match roll {
        27 => Form::UnknownField,
        28 => Form::Cut,
        29 => Form::BadWireType,
        _ => Form::Plain,
    })
}

/// [codec.packet.encode]
pub fn read<P: Message + Default>(datagram: &[u8], rule: &str) -> P {
    assert!(datagram.len() <= 1200, "{rule} {} bytes", datagram.len());
    P::decode(datagram).expect(rule)
}
