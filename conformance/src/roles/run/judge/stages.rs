//! The course of a match, as "Cases and deadlines" in the run chapter has it.

use tickspec_spec::rules::*;

use super::GameJudge;
use super::cut::{Cut, Finding};
use super::reach::Reach;
use super::recovery::Recovery;
use super::terms::seconds;
use crate::contract::{Judged, fail};
use crate::net::{Ends, Ms, NodeId};
use crate::roles::matches::Deadlines;

pub enum Stage {
    Starting,
    /// The faults, and the rounds after them.
    Playing(Recovery),
    /// The frames have recovered. Until this time, traffic and hashes may show that they mean something.
    Proving {
        until: Ms,
    },
    Cut(Cut),
}

impl GameJudge {
    /// Returns whether the match has shown enough.
    pub fn is_over(&mut self, now: Ms) -> Judged<bool> {
        match &mut self.stage {
            Stage::Starting => self.start(now)?,
            Stage::Playing(recovery) => {
                let is_done = recovery.is_done(&self.progress, now)?;
                let until = now + recovery.deadlines.longest_stall();
                if let Some(frame) = recovery.targets.as_ref().map(|targets| targets.frame)
                    && self.traffic.is_none()
                {
                    self.watch_healthy_play(frame, now);
                }
                if is_done {
                    self.stage = Stage::Proving { until };
                }
            }
            &mut Stage::Proving { until } => self.prove(now > until, now)?,
            Stage::Cut(cut) => {
                let finding = cut.look(&self.progress, now);
                return finding.map_or(Ok(false), |finding| self.conclude(finding).map(|()| true));
            }
        }
        Ok(false)
    }

    fn start(&mut self, now: Ms) -> Judged {
        let has_not_started = |&player: &NodeId| {
            self.progress[player].frame.is_none() || !self.progress[player].has_sent
        };
        let Some(player) = self.terms.roster().all_players().find(has_not_started) else {
            self.started_at = Some(now);
            let began = *self.schedule_began.get_or_insert(now);
            self.stage = Stage::Playing(Recovery::new(self.terms, self.course, began, now));
            return Ok(());
        };
        let deadlines = Deadlines {
            patience: self.terms.start,
            trouble: if self.course.has_clean_start {
                Ms::ZERO
            } else {
                self.course.end
            },
        };
        if now > deadlines.longest_stall() {
            let lack = if self.progress[player].has_sent {
                "prints no frame"
            } else {
                "sends no packet through the runner"
            };
            fail!(
                STACK_RECOVERY_PROGRESS,
                format!(
                    "every player starts within {}",
                    seconds(deadlines.longest_stall())
                ),
                "player {player} {lack}"
            );
        }
        Ok(())
    }

    /// The first round has begun, and `frame` is the highest so far.
    fn watch_healthy_play(&mut self, frame: u64, now: Ms) {
        self.traffic = Some(Reach::new(self.terms.roster()));
        self.hashes.stale_until = Some(frame);
        for node in &mut self.progress {
            node.healthy_since = Some(now);
        }
    }

    fn prove(&mut self, is_late: bool, now: Ms) -> Judged {
        let traffic_lack = self.traffic_lack();
        let hash_lack = self.hashes.lack();
        if !is_late && (traffic_lack.is_some() || hash_lack.is_some()) {
            return Ok(());
        }
        if let Some(lack) = traffic_lack {
            self.signs.is_offline = true;
            fail!(
                STACK_RECOVERY_PROGRESS,
                "packets flow both ways between the players, on a healthy network",
                lack
            );
        }
        self.signs.has_hashes = self.hashes.are_promised();
        self.signs.lack = hash_lack;
        self.stage = Stage::Cut(Cut::new(self.terms, now));
        Ok(())
    }

    fn traffic_lack(&self) -> Option<String> {
        let traffic = self.traffic.as_ref().expect("a round has begun");
        let players = || self.terms.roster().all_players();
        let Ends { from, to } = traffic.gap()?;
        Some(
            if let Some(player) = players().find(|&player| !traffic.leaves(player)) {
                format!("player {player} prints new frames, but sends no more packets")
            } else if let Some(player) = players().find(|&player| !traffic.enters(player)) {
                format!("player {player} prints new frames, but is sent no packets")
            } else {
                format!(
                    "the players print new frames, but nothing that player {from} sends can reach player {to}"
                )
            },
        )
    }

    fn conclude(&mut self, finding: Finding) -> Judged {
        match finding {
            Finding::Stopped => {}
            Finding::MayBeHost(player) => self.signs.host = Some(player),
            Finding::CountsWentOn => {
                let lack = "`inputs=` goes on rising while no player's packet arrives, so a player who is \
                    ignored would look the same; count only inputs that came over the network, and none that \
                    the game fills in or repeats";
                self.signs.lack = Some(lack.to_owned());
            }
            Finding::WentOn(who) => {
                self.signs.is_offline = true;
                fail!(
                    STACK_RECOVERY_PROGRESS,
                    "a player who hears from nobody has no new final frame",
                    who
                );
            }
        }
        for rule in [
            STACK_RECOVERY_PROGRESS,
            STACK_LINK_TIMEOUT,
            RUN_PROCESS_ALIVE,
        ] {
            self.tally.exercise(rule);
        }
        Ok(())
    }
}
