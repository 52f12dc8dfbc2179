//! The fuzz engine: a model's valid traffic, with damaged and odd datagrams mixed in.

use super::{CaseRequest, Entry, Hello, Receiver, Role, Script, with_packet};
use crate::base::Random;
use crate::wire::{Format, Message, Reading, STYLES, Side, WirePacket, mutate, styled};

/// Datagrams that are made from a user's schema. Successive cases aim at each of its fields in turn,
/// and a larger schema has more in each.
pub fn invented(format: &Format, side: Side, case: u64, rng: &mut Random) -> Vec<Vec<u8>> {
    let count = format.envelopes[side as usize]
        .targets
        .count()
        .clamp(160, 1000);
    let first = (case % (1 << 20)) as usize * count;
    (first..first + count)
        .map(|target| format.invent(side, target, rng))
        .collect()
}

/// Puts datagrams anywhere among valid steps, each in the place of a packet of one of those.
fn scatter<R: Receiver>(datagrams: Vec<Vec<u8>>, entries: &mut Vec<Entry>, rng: &mut Random) {
    let has_packet = |step: &R::Step| R::packet_mut(&mut step.clone()).is_some();
    let steps = entries
        .iter()
        .map(|entry| entry.step.get::<R::Step>().clone());
    let models: Vec<R::Step> = steps.filter(has_packet).collect();
    for datagram in datagrams {
        let model = models.get(rng.index(models.len().max(1)));
        if let Some(step) =
            model.and_then(|model| with_packet::<R>(model, WirePacket::bytes(datagram)))
        {
            entries.insert(rng.index(entries.len() + 1), Entry::new(step, 1));
        }
    }
}

/// The model's case numbers from here on are all of ordinary length.
pub const ORDINARY: u64 = 16;

pub fn fuzz<R: Receiver + Role>(rng: &mut Random, case: &CaseRequest<'_>) -> Script<R> {
    let model = R::GENERATORS[0].1.make;
    let (config, mut valid) = model(
        rng,
        &CaseRequest {
            index: ORDINARY + case.index,
            ..*case
        },
    );
    let dialect = R::dialect(&config, case.hello);
    if let Some(format) = dialect.format.as_ref().filter(|_| case.index % 2 == 1) {
        scatter::<R>(
            invented(format, R::Incoming::SIDE, case.index / 2, rng),
            &mut valid,
            rng,
        );
        return (config, valid);
    }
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
        let datagram = packet.datagram_in(&dialect).into_owned();
        let other = earlier.as_ref().map_or(&datagram, |(_, datagram)| datagram);
        *packet = WirePacket::bytes(if rng.one_in(16) {
            rng.pick(R::STRAYS).to_vec()
        } else {
            mutate(&datagram, other, dialect.schema(R::Incoming::SIDE), rng)
        });
        let usable = match packet.read(&dialect) {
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
        let datagram = packet.datagram_in(&dialect).into_owned();
        if rng.one_in(2) {
            let count = rng.small(3) as usize;
            let styles = rng.some_of(&STYLES, count);
            *packet = WirePacket::bytes(styled(
                &datagram,
                dialect.schema(R::Incoming::SIDE),
                &styles,
                rng,
            ));
            let is_in_doubt = matches!(packet.read(&dialect), Reading::Ambiguous);
            entries.push(if is_in_doubt {
                entry
            } else {
                Entry::new(step, entry.repeat)
            });
        } else {
            *packet = WirePacket::bytes(mutate(
                &datagram,
                &datagram,
                dialect.schema(R::Incoming::SIDE),
                rng,
            ));
            if let Reading::Dropped = packet.read(&dialect) {
                entries.push(Entry::new(step, 1));
            }
            entries.push(entry);
        }
    }
    (config, entries)
}
