//! The rules that bind any netcode once a player has been away. Each chapter has its own ids for them.

use tickspec_spec::Rule;

use super::MatchRole;
use crate::contract::{MatchConfig, Tally, Terms};
use crate::net::{Effect, Harm, Network, NodeId, Roster, Step, Target};

/// What one chapter calls each rule.
pub struct AbsenceRules {
    pub notice: Rule,
    pub recover: Rule,
    pub refused: Rule,
}

impl AbsenceRules {
    /// The rule that a breach of an ordinary one now amounts to, if any. `is_freeze` says that somebody
    /// neither plays nor gives up.
    pub fn at_stake(&self, is_freeze: bool, network: &Network) -> Option<Rule> {
        let absences = &network.absences;
        let is_rejoiner = |&player: &NodeId| {
            absences.has_rejoined(player) || (absences.takes_rejoins() && absences.is_away(player))
        };
        let mut rejoiners = network.roster().all_players().filter(is_rejoiner);
        if !absences.is_anyone_lost() {
            // Until somebody has a new connection, no rejoin can be at fault.
            let has_anyone_rejoined = network
                .roster()
                .all_players()
                .any(|player| absences.has_rejoined(player));
            let is_unnoticed =
                is_freeze && !has_anyone_rejoined && !network.long_outages.is_empty();
            rejoiners.next().map(|_| {
                if is_unnoticed {
                    self.notice
                } else {
                    self.recover
                }
            })
        } else if rejoiners.any(|player| absences.is_lost(player) && network.is_present(player)) {
            Some(self.refused)
        } else {
            is_freeze.then_some(self.notice)
        }
    }

    /// At the end of a match that has kept them.
    pub fn exercise(&self, network: &Network, tally: &mut Tally) {
        let absences = &network.absences;
        if absences.has_begun && !network.long_outages.is_empty() {
            tally.exercise(self.notice);
        }
        for player in network
            .roster()
            .all_players()
            .filter(|&player| absences.has_rejoined(player))
        {
            tally.exercise(if absences.is_lost(player) {
                self.refused
            } else {
                self.recover
            });
        }
    }

    /// What the netcode lacks for one of these rules to be checked.
    pub fn lack(&self, rule: Rule, terms: Terms) -> Option<&'static str> {
        if rule == self.notice && terms.timing.timeout.is_none() {
            Some("`timeout_ms` is not declared")
        } else if [self.recover, self.refused].contains(&rule)
            && terms.comeback.rejoins.is_neither()
        {
            Some("`rejoins` is not declared")
        } else if rule == self.refused && terms.comeback.window.is_none() {
            Some("`rejoin_ms` is not declared")
        } else {
            None
        }
    }
}

/// Whether a step gives a match a course that an absence would only confuse.
pub fn excludes_absences<R: MatchRole>(step: &Step, roster: Roster) -> bool {
    let is_of_a_host = R::MAY_PLAYER_0_HOST
        && step
            .node()
            .is_some_and(|node| roster.hosts().contains(&node));
    step.effect == Effect::End
        || step.is_timed_spoil()
        || step.is_fuzz()
        || (step.is_departure() && is_of_a_host)
}

/// The index of each `drop` that cuts one player off for longer than the timeout, with that player.
pub fn long_outages<R: MatchRole>(
    config: MatchConfig,
    steps: &[Step],
    terms: Terms,
) -> Vec<(usize, NodeId)> {
    let roster = config.roster(terms.has_server);
    if !config.clean_start
        || steps
            .iter()
            .any(|step| excludes_absences::<R>(step, roster))
    {
        return Vec::new();
    }
    let player_of = |step: &Step| {
        let ticks = step
            .time
            .stretch()
            .filter(|_| step.harm() == Some(&Harm::Drop))?;
        let is_long = terms.timing.time(ticks.end - ticks.start) > terms.timing.timeout?;
        cut_off_player(step.target, roster).filter(|_| is_long)
    };
    let outages = steps.iter().enumerate();
    outages
        .filter_map(|(index, step)| Some((index, player_of(step)?)))
        .collect()
}

/// The player who has no other links than these in one direction, unless it may be the host.
fn cut_off_player(links: Target, roster: Roster) -> Option<NodeId> {
    let Target::Links {
        from,
        to,
        nth: None,
    } = links
    else {
        return None;
    };
    let host = if roster.has_server {
        roster.server()
    } else {
        NodeId(0)
    };
    let is_only_partner = |node| node == host && (roster.has_server || roster.players == 2);
    let is_cut_off = |player: NodeId, other: Option<NodeId>| {
        roster.is_player(player) && player != host && other.is_none_or(is_only_partner)
    };
    let sender = from.filter(|&player| is_cut_off(player, to));
    sender.or(to.filter(|&player| is_cut_off(player, from)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::Span;

    #[test]
    fn a_player_is_cut_off_only_by_all_its_links_in_one_direction() {
        let player = |players, has_server, from, to| {
            let roster = Roster {
                players,
                has_server,
                spectators: 1,
            };
            cut_off_player(Span::default().on(from, to).dropped().target, roster)
                .map(|player| player.0)
        };
        assert_eq!(player(2, false, Some(0), Some(1)), Some(1));
        assert_eq!(player(3, false, Some(0), Some(1)), None);
        assert_eq!(player(3, false, None, Some(2)), Some(2));
        assert_eq!(player(3, false, Some(0), None), None);
        assert_eq!(player(2, true, Some(0), Some(2)), Some(0));
        assert_eq!(player(2, true, Some(2), None), None);
        assert_eq!(player(2, true, Some(3), None), None);
        assert_eq!(player(2, true, None, None), None);
    }
}
