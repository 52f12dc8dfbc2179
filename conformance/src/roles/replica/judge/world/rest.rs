//! The rules of a world that wait for its players to agree with the server.

use tickspec_spec::rules::*;

use super::WorldJudge;
use crate::contract::{Actions, Judged, Tally, Violation, fail, name_text};
use crate::net::{Ms, NodeId};
use crate::roles::replica::judge::calm::Calm;
use crate::roles::replica::judge::cast::Cast;

/// `settle_ms` binds for so many changes and commands. More may fill whatever a server sends in a tick.
const SETTLED_CHANGES: usize = 64;
/// An entity that the server has left alone for so long is at rest. A world may raise events for ever, so a rest
/// waits only for those of its first so long.
const STILL: Ms = Ms(5000);

impl WorldJudge {
    /// Whether all is well in the tick at `now` of a rest that `began` then.
    pub fn is_agreed(&self, cast: &Cast, began: Ms, now: Ms) -> bool {
        let agrees = |(player, _)| self.has_joined(player) && self.viewers[player].wrong.is_empty();
        let is_paid = || {
            self.missed_event(cast, began)
                .or(self.lost_command(cast, began))
                .is_none()
        };
        !self.is_declared || (self.stirred_at < now && cast.players().all(agrees) && is_paid())
    }

    fn missed_event(&self, cast: &Cast, began: Ms) -> Option<(NodeId, &String)> {
        cast.players().find_map(|(player, _)| {
            let (id, _) = self
                .events
                .debts(player)
                .find(|(_, debt)| debt.made_at < began + STILL)?;
            Some((player, id))
        })
    }

    fn lost_command(&self, cast: &Cast, began: Ms) -> Option<(NodeId, &String)> {
        let mut debts = self.commands.debts(cast.server());
        let (id, debt) =
            debts.find(|(_, debt)| cast[debt.maker].is_present && debt.made_at < began + STILL)?;
        Some((debt.maker, id))
    }

    /// There is no agreement at the deadline. If no rule is broken, the server itself is not at rest, and this says how.
    pub fn judge_at_the_deadline(&mut self, cast: &Cast, began: Ms, now: Ms) -> Judged<String> {
        let expected = "the server's world on every screen, by the deadline";
        if let Some((player, _)) = cast.players().find(|&(player, _)| !self.has_joined(player)) {
            fail!(
                REPLICA_WORLD_AGREE,
                expected,
                "player {player} has not reported a `world`"
            );
        }
        let is_still = |id: &&String| {
            self.truth
                .history(id)
                .is_none_or(|history| history.changed_at + STILL < now)
        };
        let mistake = cast.players().find_map(|(player, _)| {
            Some((
                player,
                self.viewers[player].wrong.iter().find(is_still)?.clone(),
            ))
        });
        if let Some((player, id)) = mistake {
            let violation = Violation::new(
                REPLICA_WORLD_AGREE,
                expected,
                &self.tell_mistake(player, &id),
            );
            return Err(self.about(violation, player, &id));
        }
        if let Some((player, id)) = self.missed_event(cast, began) {
            fail!(
                REPLICA_EVENT_ALL,
                "every event played, by the deadline",
                format!("player {player} never plays the event `{}`", name_text(id))
            );
        }
        if let Some((player, id)) = self.lost_command(cast, began) {
            fail!(
                REPLICA_COMMAND_ALL,
                "every command handled, by the deadline",
                format!(
                    "the server never handles player {player}'s command `{}`",
                    name_text(id)
                )
            );
        }
        let (_, deed) = self.truth.last_change.clone().unwrap_or_default();
        Ok(format!(
            "the server's world does not come to rest: {:.0} s after the last change, {deed}. Leave out each field that changes by itself, or stop it",
            (now - began).seconds()
        ))
    }

    pub fn judge_agreement(
        &mut self,
        cast: &Cast,
        calm: &Calm,
        now: Ms,
        tally: &mut Tally,
    ) -> Judged {
        self.agreed_at = now;
        for (player, _) in cast.players() {
            self.viewers[player].was_away = false;
        }
        let has_secrets = cast
            .players()
            .any(|(player, _)| !self.truth.secrets[player].is_empty());
        let is_kept = |promise, ids| promise == Some(Actions::ExactlyOnce) && ids > 0;
        let rules = [
            (REPLICA_WORLD_AGREE, self.is_declared),
            (
                REPLICA_WORLD_SETTLE,
                self.settle_time(calm).is_some() && self.orders.given > 0,
            ),
            (
                REPLICA_WORLD_HIDDEN,
                has_secrets && !self.orders.has_unseen_states,
            ),
            (
                REPLICA_EVENT_ALL,
                is_kept(self.profile.events, self.events.ids()),
            ),
            (
                REPLICA_COMMAND_ALL,
                is_kept(self.profile.delivery, self.commands.ids()),
            ),
        ];
        for (rule, _) in rules.into_iter().filter(|&(_, was_judged)| was_judged) {
            tally.exercise(rule);
        }
        let Some((violation, table)) = self.unsettled.take() else {
            return Ok(());
        };
        self.old_table = table;
        Err(violation)
    }

    /// How soon a player must agree, while that binds.
    fn settle_time(&self, calm: &Calm) -> Option<Ms> {
        let binds = calm.is_steady() && self.orders.given <= SETTLED_CHANGES;
        Some(Ms::from(self.profile.settle_ms.filter(|_| binds)?) + calm.longest_round_trip() * 2)
    }

    /// `disturbed_at` is when somebody last came or went, or a leg began.
    pub fn watch_settling(&mut self, cast: &Cast, calm: &Calm, disturbed_at: Ms, now: Ms) {
        let Some(allowed) = self.settle_time(calm).filter(|_| self.unsettled.is_none()) else {
            return;
        };
        let waited = now.saturating_sub(self.stirred_at.max(disturbed_at));
        let mut overdue = cast.players().filter(|&(player, _)| {
            self.has_joined(player) && waited > allowed + calm.clock_slack(player, now)
        });
        let Some((player, id)) = overdue
            .find_map(|(player, _)| Some((player, self.viewers[player].wrong.first()?.clone())))
        else {
            return;
        };
        let expected = format!("agreement within {allowed} ms, on a steady network");
        let actual = format!(
            "{waited} ms after the last change, {}",
            self.tell_mistake(player, &id)
        );
        let violation = self.about(
            Violation::new(REPLICA_WORLD_SETTLE, &expected, &actual),
            player,
            &id,
        );
        self.unsettled = Some((violation, self.table()));
    }
}
