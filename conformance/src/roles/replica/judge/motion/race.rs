//! Whether an avatar goes as far at one frame rate as at another.

use tickspec_spec::rules::*;

use crate::base::units;
use crate::contract::{Judged, Tally, require};
use crate::net::{Gait, Ms, NodeId};
use crate::roles::replica::judge::ReplicaJudge;

/// A player has each frame rate for so long before it holds its direction, and then holds it for so long.
const RUN_UP: Ms = Ms(500);
const HOLD: Ms = Ms(2400);
/// An avatar that the server has not moved for so long at the end of a hold has met a wall.
const STOPPED: Ms = Ms(600);
/// The two distances may differ by this share, besides what a few frames do.
const ALLOWANCE: f64 = 0.1;

/// Two laps, with a rest after each. The first has the longest frames, and the second the shortest.
pub struct Race {
    player: NodeId,
    direction: i8,
    /// Where the server had the avatar before each lap.
    starts: Vec<f64>,
}

#[derive(Clone, Copy)]
pub struct Lap {
    player: NodeId,
    direction: i8,
    frame: Ms,
    began: Ms,
}

impl Race {
    pub fn new(player: NodeId) -> Self {
        Self {
            player,
            direction: 0,
            starts: Vec::new(),
        }
    }
}

impl Lap {
    pub fn gait(self, node: NodeId) -> Gait {
        if node == self.player {
            Gait::Frames(self.frame)
        } else {
            Gait::Usual
        }
    }

    pub fn direction(self, node: NodeId, now: Ms) -> i8 {
        if node == self.player && now >= self.began + RUN_UP {
            self.direction
        } else {
            0
        }
    }

    pub fn is_over(self, now: Ms) -> bool {
        now >= self.began + RUN_UP + HOLD
    }
}

impl ReplicaJudge {
    /// The next lap, if there is a race and it has one left.
    pub(in crate::roles::replica::judge) fn next_lap(
        &mut self,
        now: Ms,
        tally: &mut Tally,
    ) -> Judged<Option<Lap>> {
        let (Some(mut race), Some([shortest, longest])) =
            (self.agenda.race.take(), self.profile.timing().frames)
        else {
            return Ok(None);
        };
        let player = race.player;
        let own = self.cast.movers().find(|&(mover, _)| mover == player);
        let avatar = own.and_then(|(_, id)| self.cast.real().get(id));
        let Some(avatar) = avatar.filter(|_| self.calm.is_steady() && shortest < longest) else {
            return Ok(None);
        };
        let frame = match race.starts[..] {
            [] => {
                race.direction = self.paths.homeward(player, &avatar.id, self.cast.real());
                longest
            }
            [_] => shortest,
            [first, second, ..] => {
                let distances = [(avatar.x - second).abs(), (second - first).abs()];
                return self
                    .judge_race(player, [shortest, longest], distances, tally)
                    .map(|()| None);
            }
        };
        race.starts.push(avatar.x);
        let direction = race.direction;
        self.agenda.race = Some(race);
        Ok(Some(Lap {
            player,
            direction,
            frame,
            began: now,
        }))
    }

    /// Calls the race off if the avatar has met a wall, which would hide how far it goes.
    pub(in crate::roles::replica::judge) fn end_lap(&mut self, lap: Lap, now: Ms) {
        let own = self.cast[lap.player].own.as_deref();
        let track = own.and_then(|id| self.leg.track(self.cast.server(), id));
        let lately = now.saturating_sub(STOPPED + lap.frame)..now;
        if track.is_none_or(|track| track.changes(lately) == 0) {
            self.agenda.race = None;
        }
    }

    fn judge_race(
        &self,
        player: NodeId,
        [shortest, longest]: [Ms; 2],
        [quick, slow]: [f64; 2],
        tally: &mut Tally,
    ) -> Judged {
        let rounding = (longest.max(self.tick) * 2).seconds() / HOLD.seconds();
        let allowed = quick.max(slow) * (ALLOWANCE + rounding) + 2.0 * self.profile.tolerance;
        require!(
            tally,
            REPLICA_SPEED_EVEN,
            (quick - slow).abs() <= allowed,
            format!(
                "the same distance at any frame rate, within {} units",
                units(allowed)
            ),
            format!(
                "in a hold of {} s, the server moves player {player} by {} units with frames of {shortest} ms, and by {} with frames of {longest} ms",
                HOLD.seconds(),
                units(quick),
                units(slow)
            )
        );
        Ok(())
    }
}
