//! Judges of traffic that is seen from outside, where datagrams may be lost.

pub mod capture;
pub mod client;
pub mod room;
