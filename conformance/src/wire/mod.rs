//! Packets as the runner sees them: decoded messages, datagrams, and the odd ones in between.

mod dialect;
mod format;
mod invent;
mod layout;
mod mangle;
mod member;
mod message;
mod mutate;
mod packet;
#[cfg(feature = "wire")]
pub mod reflect;
mod reshape;
mod schema;
mod sort;
mod style;
pub mod translator;

pub use dialect::{CLIENT_ALL, CLIENT_CORE, Dialect, SERVER_ALL, SERVER_CORE};
pub use format::{Envelope, FieldMatch, Format, MemberMatch, Reflect};
pub use invent::Targets;
pub use layout::Layout;
pub use mangle::{mangle, mangle_bytes, odd_bytes, odd_number};
pub use member::{Content, Flat, Flatten, MEMBERS, Member};
pub use message::{ClientMessage, FrameList, Message, ServerMessage, validate_frame};
pub use mutate::{
    Field, FieldValue, Scope, encode, encode_padded, mutate, noise, parse, reencode, scalar,
    unknown_field, with_bad_frame,
};
pub use packet::{Reading, WirePacket};
pub use reshape::{reshape, smaller_datagrams, unseen_field};
pub use schema::{
    CLIENT_PACKET, FieldType, Kind, Label, MessageType, SERVER_PACKET, Schema, Side, client, server,
};
pub use sort::{Irregularity, Payload, Record, sort, walk};
pub use style::{STYLES, Style, styled};
