//! The shape of a packet: tickspec's, or one from a user's `.proto`.

use tickspec_proto::schema::TYPES;
pub use tickspec_proto::schema::{FieldType, Kind, Label, MessageType, client, server};

use super::Layout;

/// Who sends a packet.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Side {
    Client,
    Server,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Client, Self::Server];

    pub fn name(self) -> &'static str {
        ["client", "server"][self as usize]
    }
}

/// One message type, among those that its fields may have.
#[derive(Clone, Copy)]
pub struct Schema<'a> {
    pub types: &'a [MessageType],
    pub index: usize,
    pub layout: Layout,
    /// Whether it is all that the receiver knows. tickspec's leaves numbers below 16 to members that
    /// an implementation adds.
    pub is_complete: bool,
}

pub const CLIENT_PACKET: Schema<'static> = Schema {
    types: TYPES,
    index: client::TYPE,
    layout: Layout::OWN,
    is_complete: false,
};
pub const SERVER_PACKET: Schema<'static> = CLIENT_PACKET.at(server::TYPE);

impl<'a> Schema<'a> {
    pub const fn at(self, index: usize) -> Self {
        Self { index, ..self }
    }

    pub fn name(self) -> &'a str {
        &self.types[self.index].name
    }

    pub fn fields(self) -> &'a [FieldType] {
        &self.types[self.index].fields
    }

    pub fn is_map_entry(self) -> bool {
        self.types[self.index].is_map_entry
    }

    pub fn field(self, number: u64) -> Option<&'a FieldType> {
        let fields = self.fields();
        let index = fields.binary_search_by_key(&number, |field| field.number);
        index.ok().map(|index| &fields[index])
    }

    /// The first number from this one on that no field has.
    pub fn unknown_from(self, mut number: u64) -> u64 {
        while self.field(number).is_some() {
            number += 1;
        }
        number
    }
}
