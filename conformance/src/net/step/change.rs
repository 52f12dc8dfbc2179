//! What a replica's server is told to do to its world, or a player to command.

use crate::base::clip;
use crate::net::Ticks;

/// A pick is below this, which every language's integers hold.
pub const PICKS: u32 = 1 << 31;
/// The most changes that a node is given in one step. Any more wait for its next.
pub const MAX_CHANGES_PER_STEP: u32 = 300;

/// So many changes in each tick of its step.
#[derive(Clone, Debug, PartialEq)]
pub struct Changes {
    /// With none, each name that is declared comes in turn.
    pub what: Option<String>,
    pub pick: u32,
    pub count: u32,
    /// How much greater each pick is than the last.
    pub stride: u32,
}

impl Changes {
    pub fn one(what: Option<String>, pick: u32) -> Self {
        Self {
            what,
            pick,
            count: 1,
            stride: 0,
        }
    }

    /// The name and the pick of each that is due so many ticks into its step.
    pub fn due<'a>(
        &'a self,
        elapsed: Ticks,
        declared: &'a [String],
    ) -> impl Iterator<Item = (&'a str, u32)> {
        let first = u64::from(elapsed.0) * u64::from(self.count);
        (first..first + u64::from(self.count)).filter_map(move |number| {
            let in_turn = || declared.get(number.checked_rem(declared.len() as u64)? as usize);
            let what = self.what.as_ref().or_else(in_turn)?;
            let pick = (u64::from(self.pick) + number * u64::from(self.stride)) % u64::from(PICKS);
            Some((what.as_str(), pick as u32))
        })
    }

    pub fn validate(&self) -> Result<(), String> {
        if self.pick >= PICKS || self.stride >= PICKS {
            Err("`pick` and `stride` are below 2^31".to_owned())
        } else if !(1..=MAX_CHANGES_PER_STEP).contains(&self.count) {
            Err(format!("`count` must be from 1 to {MAX_CHANGES_PER_STEP}"))
        } else {
            Ok(())
        }
    }

    /// Such as "`hurt` 417", or "`spawn` 0, 1 and so on (300 a tick)".
    pub fn tell(&self, is_one_tick: bool) -> String {
        let mut text = match &self.what {
            Some(what) => format!("`{}` {}", clip(what, 60), self.pick),
            None => format!("each kind in turn with {}", self.pick),
        };
        if self.stride > 0 && (self.count > 1 || !is_one_tick) {
            text += &format!(", {} and so on", self.pick + self.stride);
        }
        if self.count > 1 {
            text += &format!(" ({} a tick)", self.count);
        }
        text
    }
}
