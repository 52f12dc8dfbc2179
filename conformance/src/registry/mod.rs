//! Every role, with its driver, and its known faults and legal variants.

#[cfg(feature = "cli")]
mod extras;

use crate::drive::Driver;
use crate::roles::authority::AuthorityRole;
use crate::roles::codec::CodecRole;
use crate::roles::frame_buffer::FrameBufferRole;
use crate::roles::lockstep_client::ClientRole;
use crate::roles::predictor::PredictorRole;
use crate::roles::replica::{ReplicaJudge, ReplicaRole};
use crate::roles::room::RoomRole;
use crate::roles::stack::{StackJudge, StackRole};

#[cfg(feature = "cli")]
pub use extras::{EXTRAS, GAME_DRIVERS, SERVER_DRIVERS, STORED_DRIVERS, instantiate};

pub const DRIVERS: &[Driver] = &[
    Driver::stepwise(&CodecRole),
    Driver::stepwise(&RoomRole),
    Driver::stepwise(&FrameBufferRole),
    Driver::stepwise(&ClientRole),
    Driver::stepwise(&AuthorityRole),
    Driver::stepwise(&PredictorRole),
    Driver::matches::<StackJudge>(&StackRole),
    Driver::matches::<ReplicaJudge>(&ReplicaRole),
];
