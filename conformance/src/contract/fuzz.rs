//! The fuzz engine: a model's valid traffic, with damaged and odd datagrams mixed in.

use super::{CaseFormat, CaseRequest, Entry, Hello, Role, Script};
use crate::base::Random;
use crate::wire::{Dialect, Message, Reading, STYLES, WirePacket, mutate, styled};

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

/// The same step with its packet as a datagram, if it has a packet.
pub fn encoded<R: Receiver>(step: &R::Step) -> Option<R::Step> {
    let mut step = step.clone();
    let packet = R::packet_mut(&mut step)?;
    *packet = WirePacket::bytes(packet.datagram().into_owned());
    Some(step)
}

/// The same step with its packet as a message, if that is hex and regular.
pub fn decoded<R: Receiver>(step: &R::Step, dialect: Dialect) -> Option<R::Step> {
    let mut step = step.clone();
    let packet = R::packet_mut(&mut step)?;
    *packet = packet.decoded(dialect)?;
    Some(step)
}

/// The model's case numbers from here on are all of ordinary length.
const ORDINARY: u64 = 16;

pub fn fuzz<R: Receiver + Role>(rng: &mut Random, case: &CaseRequest<'_>) -> Script<R> {
    let model = R::GENERATORS[0].1.make;
    let (config, valid) = model(
        rng,
        &CaseRequest {
            index: ORDINARY + case.index,
            ..*case
        },
    );
    let dialect = R::dialect(&config, case.hello);
    // An ambiguous datagram leaves the judge less to go on, so many cases have none, or have them
    // late.
    let ambiguous_from = if rng.one_in(2) {
        valid.len()
    } else {
        rng.index(valid.len() + 1)
    };
    let rarity = rng.pick(&[1, 2, 2, 5]);
    let mut entries: Vec<Entry> = Vec::new();
    let mut earlier: Option<(R::Step, Vec<u8>)> = None;
    for (index, mut entry) in valid.into_iter().enumerate() {
        let mut damaged = R::Step::clone(entry.step.get());
        let Some(packet) = R::packet_mut(&mut damaged).filter(|_| rng.one_in(rarity)) else {
            entries.push(entry);
            continue;
        };
        let datagram = packet.datagram().into_owned();
        let other = earlier.as_ref().map_or(&datagram, |(_, datagram)| datagram);
        *packet = WirePacket::bytes(if rng.one_in(16) {
            rng.pick(R::STRAYS).to_vec()
        } else {
            mutate(&datagram, other, R::Incoming::SCHEMA, rng)
        });
        let usable = match packet.read(dialect) {
            // An implementation with its own wire format gets what the damage still decodes to.
            Reading::Regular(message) if !case.hello.takes_bytes() => {
                *packet = WirePacket::Message(message.into_owned());
                R::validate_step(&config, &damaged).is_ok()
            }
            Reading::Ambiguous => case.hello.takes_bytes() && index >= ambiguous_from,
            _ => case.hello.takes_bytes(),
        };
        let damaged = usable.then(|| Entry::new(damaged, 1));
        let late_duplicate = earlier
            .replace((R::Step::clone(entry.step.get()), datagram))
            .map(|(step, _)| Entry::new(step, 1));
        match rng.range(0..=7) {
            0..=3 => entries.extend(damaged),
            4 => entries.extend([Some(entry), damaged].into_iter().flatten()),
            5 => entries.extend([damaged, Some(entry), late_duplicate].into_iter().flatten()),
            6 => {
                entry.repeat += 1;
                entries.extend([Some(entry), damaged].into_iter().flatten());
            }
            _ => entries.insert(entries.len().saturating_sub(rng.small(4) as usize), entry),
        }
    }
    (config, entries)
}

/// In some cases, writes packets oddly and puts damaged copies before others. The case means what
/// it did, so each comes while the implementation is at the edges that the case has led it to.
pub fn roughen<R: Receiver>(
    (config, plain): Script<R>,
    hello: &Hello,
    rng: &mut Random,
) -> Script<R> {
    if !hello.takes_bytes() || !rng.one_in(3) {
        return (config, plain);
    }
    let (dialect, mut entries) = (R::dialect(&config, hello), Vec::new());
    for entry in plain {
        let mut step = R::Step::clone(entry.step.get());
        let Some(packet @ WirePacket::Message(_)) =
            R::packet_mut(&mut step).filter(|_| rng.one_in(8))
        else {
            entries.push(entry);
            continue;
        };
        let datagram = packet.datagram().into_owned();
        if rng.one_in(2) {
            let count = rng.small(3) as usize;
            let styles = rng.some_of(&STYLES, count);
            *packet = WirePacket::bytes(styled(&datagram, R::Incoming::SCHEMA, &styles, rng));
            entries.push(Entry::new(step, entry.repeat));
        } else {
            *packet = WirePacket::bytes(mutate(&datagram, &datagram, R::Incoming::SCHEMA, rng));
            if let Reading::Dropped = packet.read(dialect) {
                entries.push(Entry::new(step, 1));
            }
            entries.push(entry);
        }
    }
    (config, entries)
}
