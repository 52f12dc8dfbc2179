//! The rules on what the players of a room are shown.

mod books;
mod fields;
mod leaks;
mod ledger;
mod lineup;
mod probe;
mod seats;
mod sightings;
mod worlds;

pub use books::{Books, Offer, Token, resting_on, tokens_of};
pub use ledger::Ledger;
pub use probe::{Probe, Round, Watch};
pub use sightings::Sightings;
pub use worlds::Worlds;
