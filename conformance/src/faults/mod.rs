//! Known faults and legal variants: implementations that prove the judges strict and fair.

pub mod authority;
pub mod codec;
pub mod frame_buffer;
pub mod lockstep_client;
pub mod predictor;
pub mod replica;
pub mod room;
pub mod stack;

use tickspec_reference::codec::MAX_DATAGRAM;
use tickspec_spec::Rule;

use crate::base::Random;
use crate::contract::Protocol;
use crate::subject::Subject;
use crate::wire::{Dialect, Schema, reencode, sort};

/// One way to differ from the reference.
pub struct Deviation {
    pub name: &'static str,
    pub about: &'static str,
    /// The rule that a fault breaks. A legal variant has none.
    pub breaks: Option<Rule>,
    /// Makes it a subject's implementation of its role.
    pub install: fn(&mut Subject),
}

/// Declares a role's `enum Kind` of deviations, and their table. The module supplies `install`.
macro_rules! deviations {
    (
        faults { $($fault:ident $fault_name:literal $rule:ident $fault_about:literal;)* }
        variants { $($variant:ident $name:literal $about:literal;)* }
    ) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub enum Kind { #[default] $($fault,)* $($variant,)* }

        pub const DEVIATIONS: &[$crate::faults::Deviation] = &[
            $($crate::faults::Deviation {
                name: $fault_name,
                about: $fault_about,
                breaks: Some(tickspec_spec::rules::$rule),
                install: |subject| install(subject, Kind::$fault),
            },)*
            $($crate::faults::Deviation {
                name: $name,
                about: $about,
                breaks: None,
                install: |subject| install(subject, Kind::$variant),
            },)*
        ];
    };
}

pub(crate) use deviations;

/// Replaces a role's implementation. The reference refuses a bad configuration on its behalf.
pub fn replace<P: Protocol>(
    subject: &mut Subject,
    make: impl Fn(&P::Setup) -> Box<P::Api> + Send + Sync + 'static,
) {
    subject.install::<P>(Box::new(move |setup| {
        P::reference(setup).map(|_| make(setup))
    }));
}

/// As [`replace`], for a match whose settings are its own, and so mean nothing to the reference.
pub fn install_own<P: Protocol>(
    subject: &mut Subject,
    make: impl Fn(&P::Setup) -> Box<P::Api> + Send + Sync + 'static,
) {
    subject.install::<P>(Box::new(move |setup| Ok(make(setup))));
}

/// The kind of a datagram, for deviations that stand in for another protobuf library.
#[derive(Clone, Copy, PartialEq)]
pub enum DatagramClass {
    Regular,
    Malformed,
    Ambiguous,
}

impl DatagramClass {
    pub fn of(datagram: &[u8], schema: Schema<'_>, members: &'static [u32]) -> Self {
        match sort(datagram, schema, &Dialect::new(members, 0)) {
            Ok(()) => Self::Regular,
            Err(irregularity) if irregularity.malformed => Self::Malformed,
            Err(_) => Self::Ambiguous,
        }
    }
}

/// The same packet as some other protobuf library might write it, if that still fits a datagram.
pub fn restyled(datagram: Vec<u8>, schema: Schema<'_>) -> Vec<u8> {
    let seed = datagram.iter().map(|&byte| u64::from(byte)).sum();
    Some(reencode(&datagram, schema, &mut Random::for_case(seed, "")))
        .filter(|other| other.len() <= MAX_DATAGRAM)
        .unwrap_or(datagram)
}
