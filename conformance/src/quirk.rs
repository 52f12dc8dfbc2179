//! Known faults and legal variants: implementations that prove the judges strict and fair.

use tickspec_reference::codec::MAX_DATAGRAM;
use tickspec_spec::Rule;

use crate::dice::Dice;
use crate::wire::mutate::reencode;
use crate::wire::schema::{Dialect, Schema};
use crate::wire::sort::sort;

/// One way to differ from the reference.
#[derive(Debug)]
pub struct Quirk {
    pub name: &'static str,
    pub about: &'static str,
    /// The rule that a fault breaks. A legal variant has none.
    pub breaks: Option<Rule>,
    /// A feature that it does not declare.
    pub lacks: Option<&'static str>,
}

/// Declares a role's `enum Kind` of quirks, `KINDS` and the `QUIRKS` table, in one order.
macro_rules! quirks {
    (
        faults { $($fault:ident $fault_name:literal $rule:ident $fault_about:literal;)* }
        variants { $($variant:ident $name:literal $about:literal $(lacks $lacks:expr)?;)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        enum Kind { $($fault,)* $($variant,)* }

        const KINDS: &[Kind] = &[$(Kind::$fault,)* $(Kind::$variant,)*];

        pub const QUIRKS: &[$crate::quirk::Quirk] = &[
            $($crate::quirk::Quirk {
                name: $fault_name,
                about: $fault_about,
                breaks: Some(tickspec_spec::rules::$rule),
                lacks: None,
            },)*
            $($crate::quirk::Quirk {
                name: $name,
                about: $about,
                breaks: None,
                lacks: $crate::quirk::quirks!(@option $($lacks)?),
            },)*
        ];
    };
    (@option) => { None };
    (@option $value:expr) => { Some($value) };
}

pub(crate) use quirks;

/// The kind of a datagram, for quirks that stand in for another protobuf library.
#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Regular,
    Malformed,
    Ambiguous,
}

impl Sort {
    pub fn of(datagram: &[u8], schema: Schema, members: &'static [u32]) -> Self {
        match sort(datagram, schema, Dialect { members, seats: 0 }) {
            Ok(()) => Self::Regular,
            Err(irregularity) if irregularity.malformed => Self::Malformed,
            Err(_) => Self::Ambiguous,
        }
    }
}

/// The same packet as some other protobuf library might write it, if that still fits a datagram.
pub fn restyled(datagram: Vec<u8>, schema: Schema) -> Vec<u8> {
    let seed = datagram.iter().map(|&byte| u64::from(byte)).sum();
    Some(reencode(&datagram, schema, &mut Dice::new(seed, "")))
        .filter(|other| other.len() <= MAX_DATAGRAM)
        .unwrap_or(datagram)
}
