//! Whether the probes after trouble go as well as a twin's.

use tickspec_spec::rules::*;

use crate::contract::{
    Judged, ReplicaProfile, Response, Responses, Sight, Tally, Violation, endure,
};
use crate::net::{Ms, Roster};

/// Once a move is shown, it is watched for so many ticks, or for a second if that is less.
const WATCHED_TICKS: u64 = 24;
/// It may stand still in one of so many of them, beyond what it does in the twin.
const TICKS_PER_STANDSTILL: u64 = 4;
/// A move may take a quarter longer than in the twin, and so many ticks more.
const OWN_EXTRA_TICKS: u64 = 4;
const REMOTE_EXTRA_TICKS: u64 = 6;
/// A shorter tick counts as this long there, since buffers are no shorter for it.
const SHORTEST_TICK: Ms = Ms(20);
/// In a replica that `degrades`, a move may take so many times as long, and so much more.
const DEGRADED_FACTOR: u64 = 2;
const DEGRADED_EXTRA: Ms = Ms(300);

pub fn watched_ticks(profile: &ReplicaProfile) -> u64 {
    WATCHED_TICKS.min(Ms::SECOND.0 / u64::from(profile.tick_ms))
}

/// The worst that a sight may be, given how it is in the twin.
fn limit(sight: Sight, calm: Response, profile: &ReplicaProfile) -> Response {
    if profile.degrades {
        return Response {
            time: calm.time * DEGRADED_FACTOR + DEGRADED_EXTRA,
            still_ticks: u64::MAX,
        };
    }
    let is_predicted = sight.node == sight.mover && profile.predict_ms.is_some();
    let extra_ticks = if is_predicted {
        OWN_EXTRA_TICKS
    } else {
        REMOTE_EXTRA_TICKS
    };
    Response {
        time: calm.time + calm.time / 4 + SHORTEST_TICK.max(profile.tick_ms.into()) * extra_ticks,
        still_ticks: calm.still_ticks + watched_ticks(profile).div_ceil(TICKS_PER_STANDSTILL),
    }
}

/// Takes each figure from whichever has it better, or worse.
pub fn blend(all: &mut Responses, more: &Responses, wants_better: bool) {
    for (&sight, new) in more {
        let old = all.entry(sight).or_insert(*new);
        if (new.time < old.time) == wants_better {
            old.time = new.time;
        }
        if (new.still_ticks < old.still_ticks) == wants_better {
            old.still_ticks = new.still_ticks;
        }
    }
}

/// A match's best responses beside its twin's.
pub struct Comparison<'a> {
    pub roster: Roster,
    pub profile: &'a ReplicaProfile,
    pub best: &'a Responses,
    pub calm: &'a Responses,
    /// What the players' own frames and clocks may add to each time.
    pub clock_slack: Ms,
}

/// One sight of a comparison.
struct Row {
    sight: Sight,
    best: Response,
    calm: Response,
    limit: Response,
}

impl Comparison<'_> {
    fn rows(&self) -> impl Iterator<Item = Row> {
        self.best.iter().filter_map(|(&sight, &best)| {
            let calm = *self.calm.get(&sight)?;
            let mut limit = limit(sight, calm, self.profile);
            limit.time += self.clock_slack;
            if self.clock_slack > Ms::ZERO {
                // Frames and ticks beat against each other, so how many ticks show a move is a matter of chance.
                limit.still_ticks = u64::MAX;
            }
            Some(Row {
                sight,
                best,
                calm,
                limit,
            })
        })
    }

    fn slowest(&self) -> Option<Row> {
        let slow = self.rows().filter(|row| row.best.time > row.limit.time);
        slow.max_by_key(|row| row.best.time - row.limit.time)
    }

    /// Nobody sees how the server moves an avatar.
    fn jerkiest(&self) -> Option<Row> {
        let drawn = self
            .rows()
            .filter(|row| self.roster.is_player(row.sight.node));
        let jerky = drawn.filter(|row| row.best.still_ticks > row.limit.still_ticks);
        jerky.max_by_key(|row| row.best.still_ticks)
    }

    pub fn is_good(&self) -> bool {
        self.slowest().is_none() && self.jerkiest().is_none()
    }

    pub fn judge(&self, tally: &mut Tally) -> Judged {
        tally.exercise(REPLICA_RECOVERY_LAG);
        endure!(
            tally,
            self.slowest().map_or(Ok(()), |row| Err(self.lag(&row)))
        );
        if !self.profile.degrades && self.clock_slack == Ms::ZERO {
            tally.exercise(REPLICA_RECOVERY_SMOOTH);
        }
        endure!(
            tally,
            self.jerkiest().map_or(Ok(()), |row| Err(self.jerks(&row)))
        );
        Ok(())
    }

    fn lag(&self, row: &Row) -> Violation {
        let actual = format!(
            "long after the trouble, {} takes {} ms to show a move of {}, against {} ms in a calm match",
            self.roster.name(row.sight.node),
            row.best.time,
            self.roster.name(row.sight.mover),
            row.calm.time
        );
        let expected = format!("a move within {} ms again", row.limit.time);
        Violation {
            extent: row.best.time.0,
            is_overdue: true,
            ..Violation::new(REPLICA_RECOVERY_LAG, &expected, &actual)
        }
    }

    fn jerks(&self, row: &Row) -> Violation {
        let actual = format!(
            "long after the trouble, {} draws a running {} no further on in {} of {} ticks, against {} in a calm match",
            self.roster.name(row.sight.node),
            self.roster.name(row.sight.mover),
            row.best.still_ticks,
            watched_ticks(self.profile),
            row.calm.still_ticks
        );
        let expected = format!("at most {} such ticks again", row.limit.still_ticks);
        Violation {
            extent: row.best.still_ticks,
            is_overdue: true,
            ..Violation::new(REPLICA_RECOVERY_SMOOTH, &expected, &actual)
        }
    }
}

/// The probes that end a match.
#[derive(Default)]
pub struct Gauge {
    /// A twin has none.
    pub yardstick: Option<Responses>,
    /// When the first of these probes ended, and how many there have been.
    pub began: Ms,
    pub probes: u64,
    pub best: Responses,
}
