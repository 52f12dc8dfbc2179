//! The protobuf wire types of the tickspec specification, package `tickspec.v1`.

#[allow(
    missing_docs,
    reason = "generated; the specification defines every field"
)]
mod generated {
    include!("generated/types.rs");
}

#[cfg(feature = "serde")]
#[doc(hidden)]
pub mod json;
#[doc(hidden)]
#[allow(
    missing_docs,
    reason = "generated; the specification defines every field"
)]
pub mod schema;

pub use generated::*;

macro_rules! schema_files {
    ($($path:literal),*) => { &[$(($path, include_str!(concat!("../", $path)))),*] };
}

/// The `.proto` files, as import path and text.
pub const FILES: &[(&str, &str)] = schema_files![
    "tickspec/v1/packet.proto",
    "tickspec/v1/lockstep.proto",
    "tickspec/v1/arena.proto",
    "tickspec/v1/admission.proto"
];
