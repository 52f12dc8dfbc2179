//! The wait for agreement that ends a leg.

use tickspec_spec::rules::*;

use super::ReplicaJudge;
use super::cast::{Member, units};
use crate::base::{clip, count};
use crate::contract::{Actions, Judged, Tally, Violation};
use crate::roles::replica::Avatar;

const AGREEMENT_MS: u64 = 1000;

pub struct Rest {
    began: u64,
    /// Since when all has been well, and where the server had the avatars then.
    streak: Option<(u64, Vec<Avatar>)>,
}

impl Rest {
    pub fn new(now: u64) -> Self {
        Self {
            began: now,
            streak: None,
        }
    }
}

impl ReplicaJudge {
    pub(super) fn has_agreed(
        &mut self,
        rest: &mut Rest,
        now: u64,
        tally: &mut Tally,
    ) -> Judged<bool> {
        let server = &self.cast[self.cast.server()].shown;
        let is_still = |before: &Vec<Avatar>| {
            let is_same =
                |(old, new): (&Avatar, &Avatar)| old.id == new.id && self.is_close(old.x, new.x);
            before.len() == server.len() && before.iter().zip(server).all(is_same)
        };
        let has_moved = rest
            .streak
            .as_ref()
            .is_some_and(|streak| !is_still(&streak.1));
        let is_late = now > rest.began + self.deadline_ms;
        let problem = if let Some(actual) = self.disagreement() {
            Some(Violation::new(
                REPLICA_REST_AGREE,
                "the server's avatars on every screen, by the deadline",
                &actual,
            ))
        } else if let Some(leaver) = self.remains() {
            let actual = format!(
                "the server still has the avatar of {}, who has left",
                self.cast.name(leaver)
            );
            Some(Violation::new(
                REPLICA_REST_AGREE,
                "no avatar of a leaver, by the deadline",
                &actual,
            ))
        } else if has_moved {
            Some(Violation::new(
                REPLICA_REST_AGREE,
                "avatars at rest, by the deadline",
                "with no input, the server still moves an avatar",
            ))
        } else {
            let expected = "every action done, by the deadline";
            self.lost_action()
                .map(|actual| Violation::new(REPLICA_ACTION_ALL, expected, &actual))
        };
        match problem {
            Some(violation) if is_late => return Err(violation),
            None if now > self.calm.quiet_at && now > self.acted_at => {}
            _ => {
                rest.streak = None;
                return Ok(false);
            }
        }
        let since = rest.streak.get_or_insert_with(|| (now, server.clone())).0;
        if now < since + AGREEMENT_MS + 2 * self.calm.one_way {
            return Ok(false);
        }
        tally.exercise(REPLICA_REST_AGREE);
        if self.profile.actions == Some(Actions::ExactlyOnce)
            && self.cast.players().any(|(_, player)| player.taken > 0)
        {
            tally.exercise(REPLICA_ACTION_ALL);
        }
        self.record.longest_rest_ms = self.record.longest_rest_ms.max(since - rest.began);
        Ok(true)
    }

    fn is_close(&self, one: f64, other: f64) -> bool {
        (one - other).abs() <= self.profile.tolerance
    }

    fn disagreement(&self) -> Option<String> {
        let mut players = self.cast.players();
        players.find_map(|(player, member)| {
            Some(format!(
                "{} {}",
                self.cast.name(player),
                self.mistake(player, member)?
            ))
        })
    }

    fn mistake(&self, player: usize, member: &Member) -> Option<String> {
        let (server, name) = (&self.cast[self.cast.server()], |id: &str| {
            self.cast.avatar_name(id, player)
        });
        let Some(own) = &member.own else {
            return Some("has not said which avatar is its `own`".to_owned());
        };
        if server.find(own).is_none() {
            return Some(format!(
                "owns `{}`, which the server does not have",
                clip(own, 40)
            ));
        } else if self
            .cast
            .movers()
            .any(|(other, id)| other < player && id == own)
        {
            return Some(format!("owns `{}`, as another player does", clip(own, 40)));
        }
        for real in &server.shown {
            let Some(shown) = member.find(&real.id) else {
                return Some(format!("does not show {}", name(&real.id)));
            };
            if !self.is_close(shown.x, real.x) {
                let (shown, there) = (units(shown.x), units(real.x));
                return Some(format!(
                    "shows {} at rest at {shown}, but the server has it at {there}",
                    name(&real.id)
                ));
            }
            if let Some((shown, done)) = shown
                .actions
                .zip(real.actions)
                .filter(|(shown, done)| shown != done)
            {
                return Some(format!(
                    "shows {} of {}, but the server counts {done}",
                    count(shown, "action"),
                    name(&real.id)
                ));
            }
        }
        match member
            .shown
            .iter()
            .find(|shown| server.find(&shown.id).is_none())
        {
            Some(ghost) => Some(format!(
                "shows {}, which the server does not have",
                name(&ghost.id)
            )),
            None => (member.shown.len() > server.shown.len())
                .then(|| "shows an avatar twice".to_owned()),
        }
    }

    /// A player who has left, and whose avatar has not.
    fn remains(&self) -> Option<usize> {
        let avatars = self.cast[self.cast.server()].shown.iter();
        avatars
            .filter_map(|avatar| self.cast.owner(&avatar.id))
            .find(|&owner| !self.cast[owner].is_present)
    }

    fn lost_action(&self) -> Option<String> {
        let mut movers = self
            .cast
            .movers()
            .filter(|_| self.profile.actions == Some(Actions::ExactlyOnce));
        movers.find_map(|(player, id)| {
            let (taken, done) = (
                self.cast[player].taken,
                self.cast[self.cast.server()].find(id)?.actions.unwrap_or(0),
            );
            (done < taken).then(|| {
                format!(
                    "{} took {}, but the server did {done}",
                    self.cast.name(player),
                    count(taken, "action")
                )
            })
        })
    }
}
