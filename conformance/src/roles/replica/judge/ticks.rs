//! The rules that each tick is judged by.

use std::collections::BTreeSet;

use tickspec_spec::rules::*;

use super::ReplicaJudge;
use crate::base::count;
use crate::contract::{Halt, Judged, MAX_BURST, SizeRules, Tally, Violation, fail, require};
use crate::net::Links;
use crate::roles::replica::{Avatar, ReplicaReply};

const SIZE_RULES: SizeRules = SizeRules {
    datagram: REPLICA_LINK_DATAGRAM,
    mtu: REPLICA_LINK_MTU,
};

/// What the server has done with one avatar in the whole case.
pub struct Path {
    pub start: f64,
    pub range: (f64, f64),
    pub is_pushed: bool,
    removed_at: Option<u64>,
    /// The players that have stopped showing it, knowing of its removal.
    hidden_by: BTreeSet<usize>,
}

impl ReplicaJudge {
    pub(super) fn judge_reply(
        &self,
        node: usize,
        reply: &ReplicaReply,
        tally: &mut Tally,
    ) -> Judged {
        let name = || self.cast.name(node);
        for Avatar { id, x, .. } in &reply.entities {
            require!(
                tally,
                REPLICA_VIEW_FINITE,
                x.is_finite(),
                "a finite `x`",
                format!("{} has {} at {x}", name(), self.cast.avatar_name(id, node))
            );
        }
        if reply.send.len() > MAX_BURST {
            fail!(
                REPLICA_LINK_DATAGRAM,
                "at most 5,000 packets in one step",
                format!("{} sends {} at once", name(), reply.send.len())
            );
        }
        for packet in reply.send.iter().filter(|packet| !packet.reliable) {
            SIZE_RULES.judge(packet.packet.len(), self.profile.max_datagram, name, tally)?;
        }
        Ok(())
    }

    pub(super) fn disconnected(&self, node: usize, now: u64, links: &Links) -> Halt {
        let (name, silence) = (self.cast.name(node), links.longest_silence(now));
        let Some(timeout) = self.profile.timeout_ms.map(u64::from) else {
            let expected = "no disconnect, since no `timeout_ms` is declared";
            return Violation::new(
                REPLICA_LINK_TIMEOUT,
                expected,
                &format!("{name} disconnects"),
            )
            .into();
        };
        // A node that counts in ticks may round by one at either end.
        let waited = links
            .attendance
            .connecting_since()
            .map_or(0, |since| now - since)
            .max(silence);
        let actual = if waited + 2 * self.tick_ms() < timeout {
            format!("{name} disconnects, though no link has been silent for over {silence} ms")
        } else if links
            .last_trouble
            .is_none_or(|trouble| now > trouble + timeout)
        {
            format!("{name} times out, with the network healthy for the last {timeout} ms")
        } else {
            return Halt::Excused;
        };
        let expected = format!("no disconnect unless the network silences a link for {timeout} ms");
        Violation::new(REPLICA_LINK_TIMEOUT, &expected, &actual).into()
    }

    /// Takes in the server's avatars.
    pub(super) fn follow_server(
        &mut self,
        avatars: &[Avatar],
        now: u64,
        tally: &mut Tally,
    ) -> Judged {
        for gone in self.cast[self.cast.server()]
            .shown
            .iter()
            .filter(|old| avatars.iter().all(|new| new.id != old.id))
        {
            self.paths
                .entry(gone.id.clone())
                .and_modify(|path| path.removed_at = Some(now));
        }
        for &Avatar { ref id, x, actions } in avatars {
            if let Some(path) = self.paths.get_mut(id) {
                (path.range, path.removed_at) = ((path.range.0.min(x), path.range.1.max(x)), None);
                path.hidden_by.clear();
            } else {
                let path = Path {
                    start: x,
                    range: (x, x),
                    is_pushed: false,
                    removed_at: None,
                    hidden_by: BTreeSet::new(),
                };
                self.paths.insert(id.clone(), path);
            }
            if let Some(done @ 1..) = actions.filter(|_| self.profile.actions.is_some()) {
                let taken = self
                    .cast
                    .owner(id)
                    .map_or(0, |owner| self.cast[owner].taken);
                require!(
                    tally,
                    REPLICA_ACTION_ONCE,
                    done <= taken,
                    "no more actions than were taken",
                    format!(
                        "{} took {}, but the server did {done}",
                        self.cast.avatar_name(id, self.cast.server()),
                        count(taken, "action")
                    )
                );
            }
        }
        Ok(())
    }

    /// Judges what a player shows, before it replaces what the player showed.
    pub(super) fn judge_ghosts(
        &mut self,
        player: usize,
        shown: &[Avatar],
        now: u64,
        links: &Links,
        tally: &mut Tally,
    ) -> Judged {
        for Avatar { id, .. } in &self.cast[player].shown {
            if let Some(path) = self.paths.get_mut(id)
                && path
                    .removed_at
                    .is_some_and(|at| links.newest_news[player] >= Some(at))
                && shown.iter().all(|avatar| avatar.id != *id)
                && now < self.calm.ordered_until
            {
                tally.exercise(REPLICA_ENTITY_GONE);
                path.hidden_by.insert(player);
            }
        }
        let is_hidden = |avatar: &&Avatar| {
            self.paths
                .get(&avatar.id)
                .is_some_and(|path| path.hidden_by.contains(&player))
        };
        if let Some(ghost) = shown
            .iter()
            .find(is_hidden)
            .filter(|_| now < self.calm.ordered_until)
        {
            fail!(
                REPLICA_ENTITY_GONE,
                "no avatar that has gone",
                format!(
                    "{} showed {} again after it had gone, {}{}",
                    self.cast.name(player),
                    self.cast.avatar_name(&ghost.id, player),
                    self.leg.when(now),
                    self.calm.cause(player, now.saturating_sub(500), now)
                )
            );
        }
        Ok(())
    }
}
