//! Roles that take packets, and what is done to the packet in a step of theirs.

use super::{CaseFormat, Hello};
use crate::base::step_text;
use crate::wire::{Dialect, Format, Message, WirePacket};

/// A role that takes packets.
pub trait Receiver: CaseFormat {
    type Incoming: Message;

    fn packet_mut(step: &mut Self::Step) -> Option<&mut WirePacket<Self::Incoming>>;

    /// What an implementation makes of incoming packets.
    fn dialect(config: &Self::Config, hello: &Hello) -> Dialect;

    /// Valid datagrams of members that the model does not send.
    const STRAYS: &'static [&'static [u8]] = &[
        &[],
        &[0x1a, 0x02, 0x08, 0x01],
        &[0x22, 0x00],
        &[0x7a, 0x02, 0x08, 0x01],
    ];
}

/// The bytes that an implementation gets for a packet.
pub fn datagram_for<M: Message>(
    packet: &WirePacket<M>,
    dialect: &Dialect,
    hello: &Hello,
) -> Vec<u8> {
    let own = hello.translator.as_ref().and_then(|own| own.write(packet));
    own.unwrap_or_else(|| packet.datagram_in(dialect).into_owned())
}

/// The same step with its packet as a datagram, if it has a packet.
pub fn encoded<R: Receiver>(config: &R::Config, step: &R::Step, hello: &Hello) -> Option<R::Step> {
    let mut step = step.clone();
    let packet = R::packet_mut(&mut step)?;
    *packet = WirePacket::bytes(datagram_for(packet, &R::dialect(config, hello), hello));
    Some(step)
}

/// The same step with its packet as a message, if that is hex and regular.
pub fn decoded<R: Receiver>(step: &R::Step, dialect: &Dialect) -> Option<R::Step> {
    let mut step = step.clone();
    let packet = R::packet_mut(&mut step)?;
    *packet = packet.decoded(dialect)?;
    Some(step)
}

/// [`CaseFormat::carried`] for a step with a message.
pub fn carried<R: Receiver>(step: &R::Step, format: &Format) -> Option<Vec<R::Step>> {
    let mut step = step.clone();
    let WirePacket::Message(message) = R::packet_mut(&mut step)? else {
        return None;
    };
    let parts = format.carried(message).into_iter().map(WirePacket::Message);
    Some(
        parts
            .filter_map(|packet| with_packet::<R>(&step, packet))
            .collect(),
    )
}

pub fn with_packet<R: Receiver>(
    step: &R::Step,
    packet: WirePacket<R::Incoming>,
) -> Option<R::Step> {
    let mut step = step.clone();
    *R::packet_mut(&mut step)? = packet;
    Some(step)
}

/// [`CaseFormat::show`] for a role whose steps may have a `packet`.
pub fn shown<R: Receiver>(config: &R::Config, step: &R::Step, hello: &Hello) -> String {
    let (text, mut step) = (step_text(step), step.clone());
    let Some(packet) = R::packet_mut(&mut step).filter(|_| hello.wire.is_some()) else {
        return text;
    };
    let theirs = packet.show(&R::dialect(config, hello));
    match packet {
        WirePacket::Message(message) => text.replace(&step_text(message), &theirs),
        WirePacket::Bytes(_) if theirs.starts_with("hex \"") => text,
        WirePacket::Bytes(_) => format!("{text}, which is {theirs}"),
    }
}
