//! The wait for agreement that ends a leg.

use tickspec_spec::rules::*;

use crate::base::{clip, count, units};
use crate::contract::{Actions, Judged, Tally, Violation, endure, fail, require};
use crate::net::{Ms, Network, NodeId};
use crate::roles::matches::prompt_recovery;
use crate::roles::replica::Avatar;
use crate::roles::replica::judge::ReplicaJudge;
use crate::roles::replica::judge::cast::ID_WIDTH;
use crate::roles::replica::judge::entities::Entities;

/// Agreement must last this long, and a round trip, since it may be a chance on the way elsewhere.
const LASTING: Ms = Ms(1000);
/// A server that has moved no avatar for so long is at rest.
const STILL: Ms = Ms(500);

pub struct Rest {
    began: Ms,
    streak: Option<Streak>,
    /// The longest time in which something was wrong and nothing changed, and what that was.
    freeze: Option<(Ms, String)>,
}

/// A time in which all has been well.
struct Streak {
    since: Ms,
    /// What the server had when it began.
    real: Entities,
}

impl Rest {
    pub fn new(now: Ms) -> Self {
        Self {
            began: now,
            streak: None,
            freeze: None,
        }
    }
}

impl ReplicaJudge {
    pub(super) fn has_agreed(
        &mut self,
        rest: &mut Rest,
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Judged<bool> {
        let is_quiet = now
            > self
                .calm
                .quiet_at
                .max(self.action_due_at)
                .max(network.absences.settled_at());
        let began = rest.began.max(network.absences.changed_at);
        let deadline = began + self.deadline;
        let frozen_since = began
            .max(self.world.last_sign_of_life())
            .max(self.changed_at);
        let is_world_overdue = now > deadline.min(frozen_since + self.longest_freeze);
        let is_world_agreed = self.world.is_agreed(&self.cast, rest.began, self.now);
        match self.judge_at_rest(rest, network) {
            Err(violation) if now > deadline => return Err(violation),
            Ok(()) if is_world_overdue && !is_world_agreed => {
                self.refusal = Some(
                    self.world
                        .judge_at_the_deadline(&self.cast, rest.began, now)?,
                );
                return Ok(false);
            }
            Ok(()) if is_quiet && is_world_agreed => {}
            verdict => {
                let frozen =
                    now.saturating_sub(rest.began.max(self.changed_at).max(self.calm.quiet_at));
                if let Err(violation) = verdict
                    && rest
                        .freeze
                        .as_ref()
                        .is_none_or(|(longest, _)| frozen > *longest)
                {
                    rest.freeze = Some((frozen, violation.actual));
                }
                rest.streak = None;
                return Ok(false);
            }
        }
        let streak = rest.streak.get_or_insert_with(|| Streak {
            since: now,
            real: self.cast.real().clone(),
        });
        if now < streak.since + LASTING + self.calm.longest_round_trip() {
            return Ok(false);
        }
        endure!(
            tally,
            self.world
                .judge_agreement(&self.cast, &self.calm, now, tally)
        );
        self.record.longest_rest_ms = self
            .record
            .longest_rest_ms
            .max((streak.since - rest.began).0);
        if !self.profile.avatars {
            return Ok(true);
        }
        tally.exercise(REPLICA_REST_AGREE);
        tally.exercise(REPLICA_REST_OWNED);
        if self.profile.actions == Some(Actions::ExactlyOnce)
            && self.cast.players().any(|(_, player)| player.taken > 0)
        {
            tally.exercise(REPLICA_ACTION_ALL);
        }
        endure!(tally, self.judge_promptness(rest, network, tally));
        Ok(true)
    }

    /// It is judged once they agree, so that a match that never does is told as that.
    fn judge_promptness(&self, rest: &Rest, network: &Network, tally: &mut Tally) -> Judged {
        // A handshake and a removal have timers of their own.
        let has_same_company = network.company_changed_at() < self.leg.began
            && !network.absences.is_anyone_lost()
            && self.cast.players().all(|(_, player)| player.is_settled);
        if self.profile.degrades || self.calm.is_steady() || !has_same_company {
            return Ok(());
        }
        let (frozen, mistake) = rest.freeze.clone().unwrap_or_default();
        let allowed = prompt_recovery(frozen, network) + self.calm.longest_round_trip() * 2;
        require!(
            tally,
            REPLICA_RECOVERY_PROMPT,
            frozen <= allowed,
            "some change within {allowed} ms of healthy network",
            "for {frozen} ms of healthy network nothing changes, while {mistake}"
        );
        Ok(())
    }

    /// What would be broken if this were the deadline.
    fn judge_at_rest(&self, rest: &Rest, network: &Network) -> Result<(), Violation> {
        if !self.profile.avatars {
            return match self
                .cast
                .players()
                .find(|(_, member)| member.disconnect.is_some())
            {
                Some((player, _)) => fail!(
                    REPLICA_WORLD_AGREE,
                    "the server's world on every screen, by the deadline",
                    "player {player} stays disconnected"
                ),
                None => Ok(()),
            };
        }
        // Otherwise a player who is only just behind an avatar that never stops would be blamed.
        let is_moving =
            self.now < self.moved_at + STILL && self.now > rest.began + self.deadline / 2;
        for (player, _) in self.cast.players() {
            if let Some(mistake) = self
                .mistaken_own(player)
                .or_else(|| self.mistaken_view(player))
            {
                let name = self.cast.name(player);
                let motion = if is_moving {
                    "with no input, the server still moves an avatar, and "
                } else {
                    ""
                };
                fail!(
                    REPLICA_REST_AGREE,
                    "the server's avatars on every screen, by the deadline",
                    "{motion}{name} {mistake}"
                );
            }
        }
        let mut owners = self
            .cast
            .real()
            .iter()
            .filter_map(|avatar| self.cast.owner(&avatar.id));
        if let Some(leaver) = owners.find(|&owner| network.attendance.is_gone(owner)) {
            fail!(
                REPLICA_REST_AGREE,
                "no avatar of a leaver, by the deadline",
                format!(
                    "the server still has the avatar of {}, who has left",
                    self.cast.name(leaver)
                )
            );
        }
        self.judge_owned(network)?;
        if rest
            .streak
            .as_ref()
            .is_some_and(|streak| !self.is_as_it_was(&streak.real))
        {
            fail!(
                REPLICA_REST_AGREE,
                "avatars at rest, by the deadline",
                "with no input, the server still moves an avatar"
            );
        }
        if self.profile.actions == Some(Actions::ExactlyOnce) {
            self.judge_actions_done()?;
        }
        Ok(())
    }

    fn judge_owned(&self, network: &Network) -> Judged {
        let is_owned = |avatar: &&Avatar| self.cast.movers().any(|(_, own)| own == avatar.id);
        let strays = Vec::from_iter(self.cast.real().iter().filter(|avatar| !is_owned(avatar)));
        let may_have_one = |&player: &NodeId| {
            !network.attendance.has_come(player)
                || (network.attendance.has_quit(player) && !self.profile.leaves)
        };
        if strays.len() <= self.cast.roster.all_players().filter(may_have_one).count() {
            return Ok(());
        }
        let last_owner = |avatar: &Avatar| {
            self.cast
                .roster
                .all_players()
                .find(|&player| self.cast[player].has_owned(&avatar.id))
        };
        let stray = strays
            .iter()
            .find(|avatar| last_owner(avatar).is_some())
            .unwrap_or(&strays[0]);
        let story = match last_owner(stray) {
            Some(player) if self.cast[player].is_present => {
                format!("which was player {player}'s before it rejoined")
            }
            Some(player) => format!("whose player {player} has disconnected"),
            None => "which no player calls its `own`".to_owned(),
        };
        fail!(
            REPLICA_REST_OWNED,
            "only avatars that players own, by the deadline",
            format!(
                "the server still has the avatar `{}`, {story}",
                clip(&stray.id, ID_WIDTH)
            )
        )
    }

    /// A server may repeat the last key of a player who has disconnected, so that avatar may be anywhere.
    fn is_close(&self, one: &Avatar, other: &Avatar) -> bool {
        (one.x - other.x).abs() <= self.profile.tolerance || self.cast.is_abandoned(&one.id)
    }

    fn is_as_it_was(&self, before: &Entities) -> bool {
        let real = self.cast.real();
        before.iter().len() == real.iter().len()
            && before
                .iter()
                .zip(real.iter())
                .all(|(old, new)| old.id == new.id && self.is_close(old, new))
    }

    fn mistaken_own(&self, player: NodeId) -> Option<String> {
        if self.cast[player].disconnect.is_some() {
            return Some("stays disconnected".to_owned());
        }
        let Some(own) = &self.cast[player].own else {
            return Some("has not said which avatar is its `own`".to_owned());
        };
        let flaw = if !self.cast.real().has(own) {
            "which the server does not have"
        } else if self
            .cast
            .movers()
            .any(|(other, id)| other < player && id == own)
        {
            "as another player does"
        } else {
            return None;
        };
        Some(format!("owns `{}`, {flaw}", clip(own, ID_WIDTH)))
    }

    fn mistaken_view(&self, player: NodeId) -> Option<String> {
        let view = &self.cast[player].shown;
        let name = |entity: &Avatar| self.cast.avatar_name(&entity.id, player);
        for real in self.cast.real().iter() {
            if self.world.hides(&real.id, player) {
                if view.has(&real.id) {
                    return Some(format!("shows {}, which is hidden from it", name(real)));
                }
                continue;
            }
            let Some(shown) = view.get(&real.id) else {
                return Some(format!("does not show {}", name(real)));
            };
            if !self.is_close(shown, real) {
                return Some(format!(
                    "shows {} at {}, but the server has it at {}",
                    name(real),
                    units(shown.x),
                    units(real.x)
                ));
            }
            if let (Some(shown), Some(done)) = (shown.actions, real.actions)
                && shown != done
            {
                return Some(format!(
                    "shows {} of {}, but the server counts {done}",
                    count(shown, "action"),
                    name(real)
                ));
            }
        }
        if let Some(ghost) = view.without(self.cast.real()).next() {
            return Some(format!(
                "shows {}, which the server does not have",
                name(ghost)
            ));
        }
        let visible = self
            .cast
            .real()
            .iter()
            .filter(|real| !self.world.hides(&real.id, player));
        (view.iter().len() > visible.count()).then(|| "shows an avatar twice".to_owned())
    }

    fn judge_actions_done(&self) -> Judged {
        for (player, member) in self
            .cast
            .players()
            .filter(|(_, member)| !member.is_returning)
        {
            let taken = member.taken - member.forgiven;
            let done = self.cast.actions_done(player);
            if done < taken {
                fail!(
                    REPLICA_ACTION_ALL,
                    "every action done, by the deadline",
                    format!(
                        "{} took {}, but the server did {done}",
                        self.cast.name(player),
                        count(taken, "action")
                    )
                );
            }
        }
        Ok(())
    }
}
