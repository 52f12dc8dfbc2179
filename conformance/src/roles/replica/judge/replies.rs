//! The rules that are judged as each reply comes.

use tickspec_spec::rules::*;

use super::entities::{Entities, MAX_ENTITIES};
use super::phases::Phase;
use super::{ReplicaJudge, avatars};
use crate::contract::{Halt, Judged, Tally, Violation, endure};
use crate::net::{Disconnect, Ms, Network, NodeId, Standing};
use crate::roles::matches::MAX_BURST;
use crate::roles::replica::{Avatar, ReplicaReply};

/// A report blames a ghost on what the network did this shortly before.
const RECENT: Ms = Ms(500);

impl ReplicaJudge {
    pub(super) fn judge_reply(
        &mut self,
        node: NodeId,
        reply: &mut ReplicaReply,
        network: &Network,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        // A server may do as it likes with a cheat.
        let is_hurried = matches!(self.phase, Phase::Hurry { .. });
        if reply.entities.len() > MAX_ENTITIES {
            let problem =
                "`entities` lists over 64 avatars; all that is not a player's belongs in `world`";
            return Err(Violation::bad_line(problem).into());
        } else if reply.disconnected && is_hurried {
            tally.exercise(REPLICA_SPEED_LIMIT);
            return Err(Halt::Over);
        }
        self.cast[node].disconnect = None;
        if reply.disconnected {
            self.judge_disconnect(node, network, tally)?;
        }
        reply.entities.retain(|_| self.profile.avatars);
        let shown = Entities::new(std::mem::take(&mut reply.entities));
        if !is_hurried {
            self.judge_world(node, reply, &shown, network, tally)?;
            endure!(
                tally,
                avatars::judge_finite(node, &shown, &self.cast, tally)
            );
            self.transport
                .judge_step(node, &reply.send, self.now, tally)?;
            if node == self.cast.server() {
                self.follow_server(&shown, tally)?;
            } else if self.now < self.calm.ordered_until {
                endure!(tally, self.judge_ghosts(node, &shown, network, tally));
            }
        }
        if !self.is_only_measured || !self.has_started {
            self.leg.note(node, &shown, self.now);
        }
        if shown != self.cast[node].shown {
            self.changed_at = self.now;
            if node == self.cast.server() {
                self.moved_at = self.now;
            }
        }
        self.cast[node].shown = shown;
        Ok(())
    }

    fn judge_world(
        &mut self,
        node: NodeId,
        reply: &mut ReplicaReply,
        avatars: &Entities,
        network: &Network,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        if node != self.cast.server() {
            // A delay of one tick cannot be told from none.
            let delay = Some(self.calm.distance(node).down)
                .filter(|&delay| self.calm.is_steady() && delay > self.tick);
            endure!(tally, self.world.judge_shown_avatars(node, avatars));
            return self
                .world
                .take_player(node, reply, &self.cast, self.now, delay, tally);
        }
        let is_company_settled = network.company_changed_at() < self.leg.began;
        self.world
            .take_server(reply, &self.cast, self.now, is_company_settled, tally)?;
        self.transport.most_packets = MAX_BURST + self.world.extra_packets();
        for Avatar { id, .. } in avatars.iter() {
            self.world.note_avatar(id, self.paths.get(id).is_none());
            for player in self
                .cast
                .roster
                .all_players()
                .filter(|&player| self.world.hides(id, player))
            {
                self.leg.conceal(id, player);
            }
        }
        Ok(())
    }

    fn judge_disconnect(
        &mut self,
        node: NodeId,
        network: &Network,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        tally.exercise(REPLICA_LINK_TIMEOUT);
        match network.absences.disconnect_of(node, self.now) {
            Disconnect::Passing => self.cast[node].disconnect = Some(Standing::Lapsed),
            Disconnect::Allowed if node == self.cast.server() => self.has_server_given_up = true,
            Disconnect::Allowed => {
                self.cast[node].disconnect = Some(Standing::Quit);
                self.cast[node].quit_at = Some(self.now);
                self.agenda.vanishers.insert(node);
            }
            Disconnect::Unexplained => {
                let waits = network.waits_of(node, self.now);
                return Err(self.transport.judge_disconnect(node, "disconnects", waits));
            }
        }
        Ok(())
    }

    fn follow_server(&mut self, real: &Entities, tally: &mut Tally) -> Judged {
        self.removals
            .follow_server(self.cast.real(), real, self.now);
        self.paths.follow_server(real);
        if self.profile.actions.is_some() {
            endure!(tally, avatars::judge_actions_once(real, &self.cast, tally));
        }
        Ok(())
    }

    fn judge_ghosts(
        &mut self,
        player: NodeId,
        shown: &Entities,
        network: &Network,
        tally: &mut Tally,
    ) -> Judged {
        let news = network.newest_news[player];
        let verdict = self.removals.judge(player, shown, news, &self.cast, tally);
        verdict.map_err(|mut violation| {
            let cause = self
                .calm
                .cause(player, self.now.saturating_sub(RECENT), self.now);
            violation.actual += &format!(", {}{cause}", self.leg.when(self.now));
            violation
        })
    }
}
