//! The effects that only real programs can meet: those on a stream, and what the people of a server do.

use serde::{Deserialize, Serialize};

use crate::base::{Hex, clip, count};
use crate::net::harm::validate_lateness;
use crate::net::{MAX_UDP_BYTES, Ms};

/// How somebody goes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Parting {
    /// It says goodbye first.
    Leave,
    /// Its streams end in good order, as when a program quits.
    Close,
    /// Its streams are aborted, as when a program is killed.
    Reset,
    /// Nothing more comes from it, as when a cable is pulled.
    Vanish,
}

impl Parting {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Leave => "leaves",
            Self::Close => "closes its connection",
            Self::Reset => "resets its connection",
            Self::Vanish => "vanishes",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Live {
    // On links.
    /// Each write arrives in pieces, of which the first has so many bytes.
    Split {
        bytes: usize,
    },
    /// The writes of so long arrive as one.
    Merge {
        within: Ms,
    },

    // On a player.
    /// It goes for good, with no goodbye.
    Close,
    Reset,
    /// It reads nothing.
    Stall,
    /// It is away, having ended its old connection in this way, and then connects anew.
    Rejoin {
        old: Parting,
    },
    /// Its inputs name another's seat.
    Forge,
    /// It has come once before, and has gone in this way while the room was not yet full.
    Lobby {
        way: Parting,
    },

    // On the match.
    /// Inputs are as long as they may be.
    Pad,
    /// One player too many joins.
    Extra,
    /// Another room plays, and its players then go in this way.
    Room {
        way: Parting,
    },
    /// Somebody who is no player connects, says this, and goes in this way.
    Stranger {
        says: Hex,
        way: Parting,
    },
    /// Everyone has the same IP address.
    OneAddress,
    /// The players join at once, and not one after another.
    Rush,
}

impl Live {
    pub(super) fn validate(&self) -> Result<(), String> {
        let problem = match self {
            Self::Split { bytes: 0 } => "`bytes` must be 1 or more",
            Self::Merge { within } => return validate_lateness(*within),
            Self::Rejoin {
                old: Parting::Leave,
            } => "`old` is `close`, `reset` or `vanish`, since who says goodbye does not come back",
            Self::Stranger {
                way: Parting::Leave,
                ..
            } => "a stranger's `way` is `close`, `reset` or `vanish`",
            Self::Stranger { says, .. } if says.0.len() > MAX_UDP_BYTES => {
                "a stranger says at most 65,507 bytes"
            }
            _ => return Ok(()),
        };
        Err(problem.to_owned())
    }

    /// `target` is such as "player 1", or for links, "player 1's writes".
    pub(super) fn tell(&self, target: &str, when: &str) -> String {
        match self {
            Self::Split { bytes } => {
                let bytes = count(*bytes as u64, "byte");
                format!("split {target} after {bytes} at {when}")
            }
            Self::Merge { within } => format!("merge {target} of each {within} ms at {when}"),
            Self::Close => format!("{target} {} at {when}", Parting::Close.verb()),
            Self::Reset => format!("{target} {} at {when}", Parting::Reset.verb()),
            Self::Stall => format!("{target} stops reading at {when}"),
            Self::Rejoin {
                old: Parting::Vanish,
            } => {
                format!("{target} is away at {when}, and rejoins before its old connection closes")
            }
            Self::Rejoin { old } => {
                format!("{target} {}, is away at {when}, and rejoins", old.verb())
            }
            Self::Forge => format!("{target} claims another's seat at {when}"),
            Self::Lobby { way } => format!("{target} {} in the lobby, and comes again", way.verb()),
            Self::Pad => format!("inputs are as long as they may be at {when}"),
            Self::Extra => format!("an extra player joins at {when}"),
            Self::Room { way } => {
                format!(
                    "another room plays at {when}, and each there {}",
                    way.verb()
                )
            }
            Self::Stranger { says, way } => {
                let words = match says.0.len() {
                    0 => "nothing".to_owned(),
                    _ => format!("\"{}\"", clip(&says.to_string(), 200)),
                };
                let exit = match way {
                    Parting::Vanish => "stays",
                    way => way.verb(),
                };
                format!("a stranger connects at {when}, says {words}, and {exit}")
            }
            Self::OneAddress => "all players have one IP address".to_owned(),
            Self::Rush => "all players join at once".to_owned(),
        }
    }
}
