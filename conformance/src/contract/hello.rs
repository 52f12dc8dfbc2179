//! What an implementation says about itself.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    Declared, DeclaredSettings, GameProfile, ReplicaProfile, ServerProfile, StackProfile,
    WithWorld, WorldProfile,
};
use crate::base::{Data, to_json};
use crate::net::Carriers;
use crate::wire::Format;
use crate::wire::translator::Translator;

/// The version of the stdio protocol.
pub const PROTOCOL: u64 = 1;

pub const REPAIR_BUDGET: &str = "repair_budget";
pub const KICK: &str = "kick";
pub const END: &str = "end";
pub const ARBITER: &str = "arbiter";
pub const FEATURES: [&str; 4] = [REPAIR_BUDGET, KICK, END, ARBITER];

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum PacketForm {
    #[default]
    Bytes,
    Messages,
}

/// The reply to `hello`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Hello {
    pub protocol: u64,
    pub name: String,
    pub roles: Vec<String>,
    pub packets: PacketForm,
    pub features: Vec<String>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub fixed: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack: Option<Declared<StackProfile>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replica: Option<Declared<ReplicaProfile, WithWorld>>,
    /// No part of the reply: the user gives it.
    #[serde(skip)]
    pub wire: Option<Arc<Format>>,
    /// Nor is this, which only Rust code has.
    #[serde(skip)]
    pub translator: Option<Arc<Translator>>,
    /// Nor is this, which only a game's real programs have.
    #[serde(skip)]
    pub game: Option<GameProfile>,
    /// Nor is this, which is a driver's own `hello`.
    #[serde(skip)]
    pub server: Option<ServerProfile>,
    /// Whether that server may be somebody else's, and so is to be spared all that could hurt it.
    #[serde(skip)]
    pub is_foreign: bool,
    /// What real programs talk over, which their opening match shows. Copies share it.
    #[serde(skip)]
    pub carriers: Arc<OnceLock<Carriers>>,
}

impl StackProfile {
    pub(crate) fn of(hello: &Hello) -> Self {
        hello
            .stack
            .as_ref()
            .map(|declared| declared.profile)
            .unwrap_or_default()
    }
}

impl ReplicaProfile {
    pub(crate) fn of(hello: &Hello) -> Self {
        hello
            .replica
            .as_ref()
            .map(|declared| declared.profile)
            .unwrap_or_default()
    }
}

impl GameProfile {
    pub fn of(hello: &Hello) -> Self {
        hello.game.unwrap_or_default()
    }
}

impl ServerProfile {
    pub fn of(hello: &Hello) -> Self {
        hello.server.clone().unwrap_or_default()
    }
}

impl Hello {
    pub fn is_of_real_programs(&self) -> bool {
        self.game.is_some() || self.server.is_some()
    }

    pub fn plays(&self, role: &str) -> bool {
        self.roles.iter().any(|name| name == role)
    }

    pub fn has(&self, feature: &str) -> bool {
        self.features.iter().any(|name| name == feature)
    }

    /// Each ability of a match role, named as in `stack.pauses`, and whether it is declared.
    pub fn abilities(&self) -> Vec<(String, bool)> {
        let roles = [
            ("stack", StackProfile::of(self).abilities()),
            (
                "replica",
                ReplicaProfile::of(self).abilities(self.world().is_some()),
            ),
        ];
        let mut named = Vec::new();
        for (role, abilities) in roles {
            for ability in abilities {
                let name = format!("{role}.{}", ability.field);
                named.push((name, ability.is_declared && self.plays(role)));
            }
        }
        named
    }

    /// The settings that a role of whole matches lets a check vary.
    pub fn settings(&self, role: &str) -> &DeclaredSettings {
        static NONE: DeclaredSettings = DeclaredSettings::new();
        match (role, &self.stack, &self.replica) {
            ("stack", Some(stack), _) => &stack.settings,
            ("replica", _, Some(replica)) => &replica.settings,
            _ => &NONE,
        }
    }

    /// A replica's, if it has one.
    pub fn world(&self) -> Option<&WorldProfile> {
        self.replica.as_ref()?.more.world.as_ref()
    }

    pub fn takes_bytes(&self) -> bool {
        self.packets == PacketForm::Bytes
    }

    /// Takes the user's wire format, and withdraws each feature that it has no members for.
    pub fn use_wire(&mut self, format: &Arc<Format>) {
        let has_notices =
            !self.plays("room") || (format.has("kick_notice") && format.has("desync"));
        self.features.retain(|feature| match feature.as_str() {
            END => format.has("match_end"),
            ARBITER => format.has("state_hash") && has_notices,
            _ => true,
        });
        self.wire = Some(format.clone());
    }

    /// Makes a role of whole matches get damaged packets, as if it had declared `fuzz`.
    pub fn declare_fuzz(&mut self, role: &str) {
        match (role, &mut self.stack, &mut self.replica) {
            ("stack", Some(stack), _) => stack.profile.fuzz = true,
            ("replica", _, Some(replica)) => replica.profile.fuzz = true,
            _ => {}
        }
    }

    pub fn is_all_free(&self) -> bool {
        self.fixed.is_empty() && self.wire.is_none()
    }

    /// Overwrites the settings that the implementation cannot vary.
    pub fn try_fix<C: Data>(&self, config: &C) -> Result<C, String> {
        let mut value = to_json(config);
        for (key, setting) in value.as_object_mut().into_iter().flatten() {
            if let Some(fixed) = self.fixed.get(key) {
                *setting = fixed.clone();
            }
            let most = self
                .wire
                .as_ref()
                .map(|format| format.layout.max_seats() as u64);
            if key == "seats" && most.is_some() && setting.as_u64() > most {
                if self.fixed.contains_key(key) {
                    return Err("`seats` is more than the wire file's mask can name".to_owned());
                }
                *setting = most.into();
            }
        }
        serde_json::from_value(value).map_err(|error| error.to_string())
    }

    /// As [`Self::try_fix`], which the runner has tried before it makes any case.
    pub fn fix<C: Data>(&self, config: C) -> C {
        if self.is_all_free() {
            config
        } else {
            self.try_fix(&config).unwrap_or(config)
        }
    }
}
