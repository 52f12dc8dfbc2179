//! The rules on events and commands that are judged as each is reported.

use tickspec_spec::rules::*;

use super::WorldJudge;
use super::one_shots::Debt;
use crate::contract::{Actions, Halt, Judged, Tally, endure, name_text, require};
use crate::net::{Ms, NodeId};
use crate::roles::replica::ReplicaReply;
use crate::roles::replica::judge::cast::Cast;

const MAX_ONE_SHOTS: usize = 1_000_000;

impl WorldJudge {
    pub(super) fn take_server_one_shots(
        &mut self,
        reply: &mut ReplicaReply,
        cast: &Cast,
        now: Ms,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        self.raise_events(std::mem::take(&mut reply.events), cast, now);
        if self.profile.delivery.is_some() {
            for id in &reply.commands {
                endure!(tally, self.judge_command(id, cast.server(), now, tally));
            }
        }
        self.refuse_too_many_one_shots()
    }

    pub(super) fn take_player_one_shots(
        &mut self,
        player: NodeId,
        reply: &mut ReplicaReply,
        cast: &Cast,
        now: Ms,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        if self.profile.events.is_some() {
            for id in &reply.events {
                endure!(tally, self.judge_event(id, player, now, tally));
            }
        }
        if let Some(promise) = self.profile.delivery {
            let is_owed = promise == Actions::ExactlyOnce && !self.viewers[player].was_away;
            for id in std::mem::take(&mut reply.commands) {
                let debt = Debt {
                    maker: player,
                    made_at: now,
                };
                self.commands
                    .make(id, debt, is_owed.then_some(cast.server()).as_slice());
            }
        }
        self.refuse_too_many_one_shots()
    }

    fn refuse_too_many_one_shots(&self) -> Result<(), Halt> {
        if self.events.ids() + self.commands.ids() > MAX_ONE_SHOTS {
            return Err(Halt::Unjudgeable("there are over 1,000,000 events and commands. List each only in the step that makes it".to_owned()));
        }
        Ok(())
    }

    fn raise_events(&mut self, events: Vec<String>, cast: &Cast, now: Ms) {
        let Some(promise) = self.profile.events.filter(|_| !events.is_empty()) else {
            return;
        };
        let is_owed = |&player: &NodeId| {
            let viewer = &self.viewers[player];
            promise == Actions::ExactlyOnce
                && viewer.joined_at.is_some_and(|at| at < now)
                && !viewer.was_away
        };
        let debtors = Vec::from_iter(cast.players().map(|(player, _)| player).filter(is_owed));
        for id in events {
            self.events.make(
                id,
                Debt {
                    maker: cast.server(),
                    made_at: now,
                },
                &debtors,
            );
        }
    }

    fn judge_event(&mut self, id: &str, player: NodeId, now: Ms, tally: &mut Tally) -> Judged {
        self.progressed_at = now;
        let verdict = self.events.take(player, id, now);
        let flaw = if verdict == Err(0) {
            ", which the server has not raised"
        } else {
            " again"
        };
        require!(
            tally,
            REPLICA_EVENT_ONCE,
            verdict.is_ok(),
            "only events that were raised, and each once",
            format!("player {player} plays the event `{}`{flaw}", name_text(id))
        );
        Ok(())
    }

    fn judge_command(&mut self, id: &str, server: NodeId, now: Ms, tally: &mut Tally) -> Judged {
        self.progressed_at = now;
        let verdict = self.commands.take(server, id, now);
        let flaw = if verdict == Err(0) {
            ", which no player has given"
        } else {
            " again"
        };
        require!(
            tally,
            REPLICA_COMMAND_ONCE,
            verdict.is_ok(),
            "only commands that were given, and each once",
            format!("the server handles the command `{}`{flaw}", name_text(id))
        );
        Ok(())
    }
}
