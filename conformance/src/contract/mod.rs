//! What the roles and the runner know of each other: cases, judges and verdicts.

mod any_role;
mod case;
mod fuzz;
mod hello;
mod judge;
mod match_judge;
mod match_record;
mod outcome;
mod pairs;
mod profile;
mod protocol;
mod receiver;
mod replica_profile;
mod replica_record;
mod role;
mod situation;
mod trace;
mod verdict;

pub use any_role::*;
pub use case::*;
pub use fuzz::*;
pub use hello::*;
pub use judge::*;
pub use match_judge::*;
pub use match_record::*;
pub use outcome::*;
pub use pairs::*;
pub use profile::*;
pub use protocol::*;
pub use receiver::*;
pub use replica_profile::*;
pub use replica_record::*;
pub use role::*;
pub use situation::*;
pub use trace::*;
pub use verdict::*;
