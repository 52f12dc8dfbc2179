//! What netcode says of a player whose connection has ended.

use serde::{Deserialize, Serialize};

use super::Ms;

/// How a player comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Way {
    Resume,
    Restart,
}

/// The ways in which a player can rejoin a match. Start from the default, which is neither.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(from = "Vec<Way>", into = "Vec<Way>")]
#[non_exhaustive]
pub struct Rejoins {
    /// Its program runs on, and gets a new connection.
    pub resume: bool,
    /// Its program starts again, with no memory.
    pub restart: bool,
}

impl Rejoins {
    pub(crate) const NEITHER: Self = Self {
        resume: false,
        restart: false,
    };
    pub(crate) const BOTH: Self = Self {
        resume: true,
        restart: true,
    };

    pub(crate) fn has(self, way: Way) -> bool {
        match way {
            Way::Resume => self.resume,
            Way::Restart => self.restart,
        }
    }

    /// The way that a player takes when the schedule names none.
    pub(crate) fn preferred(self) -> Option<Way> {
        Vec::from(self).first().copied()
    }

    pub(crate) fn is_neither(&self) -> bool {
        *self == Self::NEITHER
    }
}

impl From<Vec<Way>> for Rejoins {
    fn from(ways: Vec<Way>) -> Self {
        Self {
            resume: ways.contains(&Way::Resume),
            restart: ways.contains(&Way::Restart),
        }
    }
}

impl From<Rejoins> for Vec<Way> {
    fn from(rejoins: Rejoins) -> Self {
        let ways = [Way::Resume, Way::Restart].into_iter();
        ways.filter(|&way| rejoins.has(way)).collect()
    }
}

#[derive(Clone, Copy, Default)]
pub struct Comeback {
    pub rejoins: Rejoins,
    /// How long a player may be away. With none, there is no limit.
    pub window: Option<Ms>,
    pub steps_after_disconnect: bool,
}

impl Comeback {
    pub fn new(rejoins: Rejoins, rejoin_ms: Option<u32>, steps_after_disconnect: bool) -> Self {
        Self {
            rejoins,
            window: rejoin_ms.map(Ms::from),
            steps_after_disconnect,
        }
    }
}

/// A rejoiner is in time if it has had this much healthy network before its window ends.
pub fn time_to_rejoin(round_trip: Ms) -> Ms {
    Ms::SECOND + round_trip * 4
}
