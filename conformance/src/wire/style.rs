//! Writes a whole datagram in unusual ways that leave its meaning alone.

use tickspec_reference::codec::MAX_DATAGRAM;

use super::{Field, FieldValue, Kind, Schema, Scope, encode, parse, scalar, unknown_field};
use crate::base::Random;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Fields in any order, with the others between the items of a list.
    Shuffled,
    Padded,
    /// Every scalar is written, and follows a value that it overrides.
    Overridden,
    ManyUnknown,
    /// Unknown fields whose numbers are known ones, to a reader that cuts off their top.
    Aliased,
    /// An unknown field makes it as long as a datagram may be, or nearly.
    Filled,
}

pub const STYLES: [Style; 6] = [
    Style::Shuffled,
    Style::Padded,
    Style::Overridden,
    Style::ManyUnknown,
    Style::Aliased,
    Style::Filled,
];

/// A style that would make the datagram too long is left out.
pub fn styled(datagram: &[u8], schema: Schema<'_>, styles: &[Style], rng: &mut Random) -> Vec<u8> {
    let mut fields = parse(datagram, schema);
    for &style in styles.iter().filter(|&&style| style != Style::Filled) {
        let mut changed = fields.clone();
        apply(&mut changed, Scope::top(schema), style, rng);
        if encode(&changed).len() <= MAX_DATAGRAM {
            fields = changed;
        }
    }
    let room = MAX_DATAGRAM.saturating_sub(encode(&fields).len() + 4 + rng.pick(&[0, 0, 0, 1]));
    if styles.contains(&Style::Filled) && room > 0 {
        let filler = Field {
            width: 2,
            ..Field::new(
                schema.unknown_from(16),
                None,
                FieldValue::Bytes(vec![0x0a; room]),
            )
        };
        fields.insert(rng.index(fields.len() + 1), filler);
    }
    encode(&fields)
}

fn apply(fields: &mut Vec<Field>, scope: Scope<'_>, style: Style, rng: &mut Random) {
    let odds = 1 + fields.len() as u32 / 4;
    for field in fields.iter_mut() {
        if let (FieldValue::Message(inner), Some(Kind::Message(index))) =
            (&mut field.value, field.kind)
            && rng.one_in(odds)
        {
            apply(inner, scope.inside(index), style, rng);
        }
    }
    let known = scope.schema.fields().iter().filter(|_| !scope.is_top);
    let known = known.map(|field| (field.number, field.kind));
    match style {
        Style::Shuffled if !scope.is_top => {
            let mut numbers: Vec<u64> = fields.iter().map(|field| field.number).collect();
            rng.shuffle(&mut numbers);
            let mut rest = std::mem::take(fields);
            for number in numbers {
                let first = rest.iter().position(|field| field.number == number);
                fields.extend(first.map(|first| rest.remove(first)));
            }
        }
        Style::Padded => {
            for field in fields {
                field.width = rng.pick(&[2, 3, 4, 5, 5]);
            }
        }
        Style::Overridden => {
            for (number, kind) in known {
                if fields.iter().all(|field| field.number != number) {
                    // Only a written zero can have a sign.
                    let zero = if matches!(kind, Kind::Float) && rng.one_in(2) {
                        1 << 31
                    } else {
                        0
                    };
                    fields.extend(
                        scalar(kind, zero).map(|zero| Field::new(number, Some(kind), zero)),
                    );
                }
                let earlier =
                    scalar(kind, rng.word()).map(|value| Field::new(number, Some(kind), value));
                fields.splice(..0, earlier);
            }
        }
        Style::ManyUnknown => {
            let count = rng.pick(&[2, 5, 20, 70, 140]);
            for _ in 0..count {
                let mut field = unknown_field(scope, rng);
                if count > 5 {
                    field.value = FieldValue::Varint(1);
                }
                fields.insert(rng.index(fields.len() + 1), field);
            }
        }
        Style::Aliased => {
            let above = 1 << rng.pick(&[4, 5, 8, 13, 16, 24, 28]);
            let members = fields
                .iter()
                .filter(|field| scope.is_top && field.kind.is_some());
            let mut aliases: Vec<Field> = members
                .map(|member| {
                    Field::new(member.number + above, None, FieldValue::Bytes(Vec::new()))
                })
                .collect();
            for (number, kind) in known {
                let value = scalar(kind, rng.word() | 1).unwrap_or(FieldValue::Bytes(vec![0, 0]));
                aliases.push(Field::new(number + above, None, value));
            }
            fields.extend(aliases);
        }
        Style::Shuffled | Style::Filled => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::*;

    #[test]
    fn any_mix_of_styles_is_regular_and_means_the_same() {
        let mut longest = 0;
        for seed in 0..2000 {
            let mut rng = Random::for_case(seed, "");
            let frames = (0..rng.small(40)).map(|_| rng.frame(3)).collect();
            let message = ServerMessage::Frames(FrameList::new(rng.word() >> 1, frames));
            let styles = rng.some_of(&STYLES, seed as usize % 7);
            let datagram = styled(&message.encode(), SERVER_PACKET, &styles, &mut rng);
            longest = longest.max(datagram.len());
            let packet = WirePacket::<ServerMessage>::bytes(datagram);
            let reading = packet.read(&Dialect::new(SERVER_CORE, 3));
            assert!(
                matches!(reading, Reading::Regular(read) if *read == message),
                "{seed}"
            );
        }
        assert_eq!(longest, MAX_DATAGRAM);
    }
}
