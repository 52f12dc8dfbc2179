//! What each node is asked in a step.

use super::ReplicaJudge;
use super::motion::HURRIED_HOLD;
use super::phases::Phase;
use crate::net::{Cue, Effect, Ends, Ms, Network, NodeId};
use crate::roles::replica::ReplicaStep;

const ACTION_PERIOD: Ms = Ms(250);
/// The longest that the server is left to wait for a player who has vanished.
const LONGEST_ABSENCE: Ms = Ms(3000);

impl ReplicaJudge {
    pub(super) fn ask_player(
        &mut self,
        player: NodeId,
        cue: Cue,
        now: Ms,
        network: &Network,
    ) -> Option<ReplicaStep> {
        // A leaver is removed by the server, and is told nothing.
        if cue.leave {
            return None;
        }
        let mut direction = match self.phase {
            Phase::Schedule => self.follow_schedule(player, network),
            Phase::Probe(ref probe) => probe.directions[player],
            Phase::Lap(lap) => lap.direction(player, now),
            Phase::Hurry {
                player: hurried,
                began,
            } if hurried == player => {
                if now < began + HURRIED_HOLD {
                    1
                } else {
                    -1
                }
            }
            Phase::Rest(_) | Phase::Lull(_) | Phase::Hurry { .. } => 0,
        };
        let member = &mut self.cast[player];
        if member.own.is_none() || !network.is_present(player) {
            direction = 0;
            member.is_offered = false;
        } else if direction != 0 {
            self.leg.inputs[player].hold(direction, cue.frame);
        }
        // An input may change the world too, and a player may predict that.
        if direction != 0 || member.is_offered {
            self.world.stir(now);
        }
        Some(ReplicaStep {
            now: cue.now.0,
            receive: cue.receive,
            direction: self.profile.avatars.then_some(direction),
            action: member.is_offered,
            rejoin: cue.rejoin,
            settings: cue.settings,
            closed: cue.closed,
            ..ReplicaStep::default()
        })
    }

    /// Offers any action that is due, and returns the direction held.
    fn follow_schedule(&mut self, player: NodeId, network: &Network) -> i8 {
        let mut held = 0;
        for (effect, elapsed) in network.schedule().effects_on(player) {
            match *effect {
                // A tap is pressed for its length, and then released for as long.
                Effect::Move {
                    direction,
                    tap,
                    turn,
                } if tap.is_none_or(|tap| (elapsed.0 / tap.0).is_multiple_of(2)) => {
                    let is_returning =
                        turn.is_some_and(|turn| !(elapsed.0 / turn.0).is_multiple_of(2));
                    held = if is_returning { -direction } else { direction };
                }
                Effect::Act => {
                    let period = network.timing.ticks(ACTION_PERIOD);
                    self.cast[player].is_offered |= elapsed.0.is_multiple_of(period.0);
                }
                _ => {}
            }
        }
        held
    }

    pub(super) fn ask_server(&mut self, cue: Cue, now: Ms, network: &Network) -> ReplicaStep {
        let players = self.cast.roster.all_players();
        let mut leave =
            Vec::from_iter(players.filter(|&player| network.attendance.is_leaving(player, now)));
        leave.extend(self.given_up(now, network));
        let numbers = |players: Vec<NodeId>| players.into_iter().map(|player| player.0).collect();
        ReplicaStep {
            now: cue.now.0,
            receive: cue.receive,
            push: numbers(self.pushed(network)),
            leave: numbers(leave),
            settings: cue.settings,
            closed: cue.closed,
            ..ReplicaStep::default()
        }
    }

    /// The players whose avatars are to be pushed in this tick.
    fn pushed(&mut self, network: &Network) -> Vec<NodeId> {
        let mut pushed = Vec::new();
        while let Some(&(tick, player)) = self.agenda.pushes.first()
            && Some(tick) <= network.schedule().tick
        {
            self.agenda.pushes.pop_first();
            // The server may have no avatar of a player who is away.
            if network.is_present(player)
                && !network.absences.is_away(player)
                && let Some(id) = &self.cast[player].own
                && let Some(path) = self.paths.get_mut(id)
            {
                path.is_pushed = true;
                self.leg.inputs[player].is_pushed = true;
                pushed.push(player);
            }
        }
        pushed
    }

    /// The players whom the server is now to remove. Of one who has vanished, it is told well before its
    /// timeout. Of one who has disconnected, it is told only if it has shown no timeout of its own.
    fn given_up(&mut self, now: Ms, network: &Network) -> Vec<NodeId> {
        let patience = network
            .timing
            .timeout
            .map_or(LONGEST_ABSENCE, |timeout| LONGEST_ABSENCE.min(timeout / 2));
        let has_own_timeout = self.has_server_given_up || network.absences.takes_rejoins();
        let is_overdue = |&player: &NodeId| {
            if let Some(at) = self.cast[player].quit_at {
                return self.profile.leaves
                    && !has_own_timeout
                    && now - at >= network.absences.timeouts();
            }
            network.attendance.vanished_at(player).is_some_and(|at| {
                let silence = network.links.silence(
                    Ends::new(player, self.cast.server()),
                    now,
                    &network.attendance,
                );
                silence.max(now - at) >= patience
            })
        };
        let mut overdue = Vec::from_iter(self.agenda.vanishers.iter().copied().filter(is_overdue));
        self.agenda
            .vanishers
            .retain(|player| !overdue.contains(player));
        // The server may have given up on it unasked.
        overdue.retain(|&player| {
            self.cast[player]
                .own
                .as_ref()
                .is_none_or(|id| self.cast.real().has(id))
        });
        overdue
    }
}
