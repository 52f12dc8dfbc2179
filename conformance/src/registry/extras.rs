//! What only the command line needs of a role.

use std::sync::LazyLock;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::Value;

use super::DRIVERS;
use crate::base::unknown;
use crate::contract::Protocol;
use crate::drive::adapter::{self, Instantiated};
use crate::drive::{Driver, role_names};
use crate::faults::{self, Deviation};
use crate::roles::authority::AuthorityRole;
use crate::roles::codec::CodecRole;
use crate::roles::frame_buffer::FrameBufferRole;
use crate::roles::lockstep_client::ClientRole;
use crate::roles::predictor::PredictorRole;
use crate::roles::replica::ReplicaProtocol;
use crate::roles::room::RoomRole;
use crate::roles::run::RunRole;
use crate::roles::server::ServerRole;
use crate::roles::stack::NodeProtocol;
use crate::subject::Subject;

/// Real programs have only one role, and no adapter has either of these.
pub const GAME_DRIVERS: &[Driver] = &[Driver {
    role: &RunRole,
    play: crate::live::run::play,
    install_reference: |_| {},
}];

pub const SERVER_DRIVERS: &[Driver] = &[Driver {
    role: &ServerRole,
    play: crate::live::server::play,
    install_reference: |_| {},
}];

/// Every role that a stored file or report may name.
pub static STORED_DRIVERS: LazyLock<Vec<Driver>> =
    LazyLock::new(|| [DRIVERS, GAME_DRIVERS, SERVER_DRIVERS].concat());

pub struct RoleExtras {
    pub name: &'static str,
    tables: &'static [&'static [Deviation]],
    instantiate: fn(&Subject, Value) -> Instantiated,
    /// The schemas of its configuration, its steps and its reply.
    pub schemas: [fn(&mut SchemaGenerator) -> Schema; 3],
}

impl RoleExtras {
    pub fn deviations(&self) -> impl Iterator<Item = &'static Deviation> + use<> {
        self.tables.iter().copied().flatten()
    }
}

const fn extras<P>(tables: &'static [&'static [Deviation]]) -> RoleExtras
where
    P: Protocol<Setup: JsonSchema, Request: JsonSchema, Reply: JsonSchema>,
{
    RoleExtras {
        name: P::NAME,
        tables,
        instantiate: adapter::instantiate::<P>,
        schemas: [
            P::Setup::json_schema,
            P::Request::json_schema,
            P::Reply::json_schema,
        ],
    }
}

pub const EXTRAS: &[RoleExtras] = &[
    extras::<CodecRole>(&[faults::codec::DEVIATIONS]),
    extras::<RoomRole>(&[faults::room::DEVIATIONS]),
    extras::<FrameBufferRole>(&[faults::frame_buffer::DEVIATIONS]),
    extras::<ClientRole>(&[faults::lockstep_client::DEVIATIONS]),
    extras::<AuthorityRole>(&[faults::authority::DEVIATIONS]),
    extras::<PredictorRole>(&[faults::predictor::DEVIATIONS]),
    extras::<NodeProtocol>(&[faults::stack::DEVIATIONS]),
    extras::<ReplicaProtocol>(&[
        faults::replica::DEVIATIONS,
        faults::replica::world::DEVIATIONS,
    ]),
];

/// Begins a case, for `tickspec adapter`.
pub fn instantiate(subject: &Subject, role: &str, config: Value) -> Instantiated {
    let extras = EXTRAS.iter().find(|extras| extras.name == role);
    let extras = extras.ok_or_else(|| unknown("role", role, &role_names(DRIVERS)))?;
    (extras.instantiate)(subject, config)
}
