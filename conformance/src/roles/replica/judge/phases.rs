//! The course of a case: its legs, its rests and its probes.

use std::collections::BTreeSet;

use super::ReplicaJudge;
use super::agreement::Rest;
use super::motion::recovery::{Comparison, blend, watched_ticks};
use super::motion::{HURRIED_HOLD, Lap, Leg, Probe, Race, Showing};
use crate::contract::{Judged, Responses, Tally};
use crate::net::{Effect, Ms, Network, NodeId, Step, Ticks};

#[derive(Default)]
pub enum Phase {
    /// The schedule's clock runs.
    #[default]
    Schedule,
    Rest(Rest),
    Probe(Probe),
    /// Nobody presses anything until then, and a probe follows.
    Lull(Ms),
    Hurry {
        player: NodeId,
        began: Ms,
    },
    Lap(Lap),
}

/// What the schedule has yet to ask of the judge, and the judge of the server.
#[derive(Default)]
pub struct Agenda {
    rests: BTreeSet<Ticks>,
    pub pushes: BTreeSet<(Ticks, NodeId)>,
    /// The ticks before which settings change.
    retunes: BTreeSet<Ticks>,
    /// Whether they do so in this tick, and whether the next probe is a first one.
    pub is_retuning: bool,
    is_calibrating: bool,
    pub race: Option<Race>,
    /// The players that vanish or have disconnected, until the server is told to remove them.
    pub vanishers: BTreeSet<NodeId>,
    /// How long the match is yet to linger, once it has recovered.
    linger: Option<Ms>,
    /// Whether that is what its next rest leads to.
    is_lingering: bool,
    /// Whether a rest follows that.
    owes_a_rest: bool,
    /// The last probe, if it was given up.
    given_up: Option<Probe>,
}

impl Agenda {
    pub fn new(has_clean_start: bool, network: &Network) -> Self {
        let mut agenda = Self {
            is_calibrating: has_clean_start,
            // The timeouts that an outage has started may fire long after it.
            linger: (!network.long_outages.is_empty()).then(|| network.absences.timeouts()),
            ..Self::default()
        };
        for step in &network.schedule().steps {
            match (&step.effect, step.node(), step.time.first()) {
                (Effect::Rest, _, Some(tick)) if tick > Ticks::ZERO => {
                    _ = agenda.rests.insert(tick)
                }
                (Effect::Set { .. }, _, Some(tick)) => _ = agenda.retunes.insert(tick),
                (Effect::Push, Some(player), Some(tick)) => {
                    _ = agenda.pushes.insert((tick, player))
                }
                (Effect::Vanish, Some(player), _) => _ = agenda.vanishers.insert(player),
                (Effect::Race, Some(player), _) => agenda.race = Some(Race::new(player)),
                (&Effect::Linger { time, .. }, ..) => agenda.linger = agenda.linger.max(Some(time)),
                _ => {}
            }
        }
        agenda
    }
}

impl ReplicaJudge {
    /// The phase of the tick at `now`, unless the case is over.
    pub(super) fn next_phase(
        &mut self,
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Judged<Option<Phase>> {
        self.agenda.is_retuning = false;
        let is_upset_anew =
            network.absences.has_begun && network.absences.changed_at >= self.leg.began;
        match std::mem::take(&mut self.phase) {
            // Somebody has rejoined or dropped out.
            Phase::Probe(_) | Phase::Lull(_) if is_upset_anew => {
                self.healed_at = now;
                Ok(Some(Phase::Rest(Rest::new(now))))
            }
            Phase::Schedule => self.after_schedule(now, network, tally),
            Phase::Rest(rest) => self.after_rest(rest, now, network, tally),
            Phase::Probe(probe) => self.after_probe(probe, now, network, tally),
            // A probe shows nothing of a world.
            Phase::Lull(until) if now >= until && std::mem::take(&mut self.agenda.owes_a_rest) => {
                Ok(Some(Phase::Rest(Rest::new(now))))
            }
            Phase::Lull(until) if now >= until => Ok(Some(self.probe(now))),
            Phase::Hurry { player, began } if now >= began + HURRIED_HOLD * 2 => {
                self.judge_speed(player, began + HURRIED_HOLD, tally)?;
                Ok(None)
            }
            Phase::Lap(lap) if lap.is_over(now) => {
                self.end_lap(lap, now);
                Ok(Some(Phase::Rest(Rest::new(now))))
            }
            phase @ (Phase::Hurry { .. } | Phase::Lull(_) | Phase::Lap(_)) => Ok(Some(phase)),
        }
    }

    fn after_schedule(
        &mut self,
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Judged<Option<Phase>> {
        let schedule = network.schedule();
        let is_rest_due = self.agenda.rests.remove(&schedule.next_tick)
            || self.agenda.retunes.contains(&schedule.next_tick);
        if schedule.outline.ticks == Ticks::ZERO && self.has_clean_start {
            // They have only just agreed.
            self.finale(now, network, tally)
        } else if is_rest_due || schedule.is_over() {
            self.healed_at = now;
            Ok(Some(Phase::Rest(Rest::new(now))))
        } else {
            Ok(Some(Phase::Schedule))
        }
    }

    fn after_rest(
        &mut self,
        mut rest: Rest,
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Judged<Option<Phase>> {
        if !self.has_agreed(&mut rest, now, network, tally)? {
            return Ok(Some(Phase::Rest(rest)));
        }
        self.judge_leg(tally)?;
        self.cast.settle();
        self.calm.forget_mishaps();
        self.leg = Leg::new(&self.cast, now);
        self.agenda.is_calibrating &= self.profile.avatars;
        if self.has_started && self.agenda.retunes.remove(&network.schedule().next_tick) {
            self.agenda.is_retuning = true;
            self.agenda.is_calibrating = true;
            Ok(Some(Phase::Rest(Rest::new(now))))
        } else if self.agenda.is_calibrating {
            Ok(Some(self.probe(now)))
        } else if self.has_started && network.schedule().is_over() {
            self.finale(now, network, tally)
        } else {
            Ok(Some(Phase::Schedule))
        }
    }

    fn after_probe(
        &mut self,
        mut probe: Probe,
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Judged<Option<Phase>> {
        match self.showing(&mut probe, tally)? {
            Showing::Whole => {}
            Showing::Unfinished => return Ok(Some(Phase::Probe(probe))),
            Showing::GivenUp => {
                self.agenda.given_up = Some(probe);
                return Ok(Some(Phase::Rest(Rest::new(now))));
            }
        }
        self.record.clock_slack = network.clock_slack(now);
        if std::mem::take(&mut self.agenda.is_calibrating) {
            let times = probe.responses.values().map(|response| response.time);
            self.calm.note_first_probe(times.max().unwrap_or_default());
            self.first_probe = Some(probe.responses);
        } else if self.has_recovered(&probe.responses, now, tally)? {
            if self.agenda.linger.is_none() || !self.record.responses.is_empty() {
                return Ok(None);
            }
            self.agenda.is_lingering = true;
        }
        Ok(Some(Phase::Rest(Rest::new(now))))
    }

    /// Whether the probes after the schedule have shown all that they will.
    fn has_recovered(&mut self, responses: &Responses, now: Ms, tally: &mut Tally) -> Judged<bool> {
        let Some(gauge) = &mut self.gauge else {
            return Ok(true);
        };
        let Some(calm) = &gauge.yardstick else {
            self.record.responses = self.first_probe.clone().unwrap_or_default();
            blend(&mut self.record.responses, responses, false);
            return Ok(true);
        };
        if gauge.probes == 0 {
            gauge.began = now;
            gauge.best.clear();
        }
        gauge.probes += 1;
        blend(&mut gauge.best, responses, true);
        let comparison = Comparison {
            roster: self.cast.roster,
            profile: &self.profile,
            best: &gauge.best,
            calm,
            clock_slack: self.record.clock_slack,
        };
        if comparison.is_good() {
            comparison.judge(tally)?;
        } else if now > gauge.began + self.deadline {
            self.record.responses = gauge.best.clone();
        } else {
            return Ok(false);
        }
        gauge.probes = 0;
        Ok(true)
    }

    fn probe(&mut self, now: Ms) -> Phase {
        self.leg.is_probe = true;
        let is_measured = !self.agenda.is_calibrating && self.gauge.is_some();
        let watched_ticks = if is_measured {
            watched_ticks(&self.profile)
        } else {
            0
        };
        Phase::Probe(Probe::new(
            &self.cast,
            &self.paths,
            self.agenda.given_up.take(),
            watched_ticks,
            now,
        ))
    }

    /// What follows the last leg's agreement.
    fn finale(&mut self, now: Ms, network: &Network, tally: &mut Tally) -> Judged<Option<Phase>> {
        let lap = self.next_lap(now, tally)?;
        Ok(lap
            .map(Phase::Lap)
            .or_else(|| self.last_phase(now, network)))
    }

    fn last_phase(&mut self, now: Ms, network: &Network) -> Option<Phase> {
        let steps = &network.schedule().steps;
        let mut hurried = steps
            .iter()
            .filter(|step| step.effect == Effect::Hurry)
            .filter_map(Step::node);
        if let Some(player) = hurried.find(|&player| self.cast[player].is_present)
            && self.calm.is_steady()
        {
            return Some(Phase::Hurry { player, began: now });
        }
        // With no avatars, there is no probe to wait for.
        if std::mem::take(&mut self.agenda.is_lingering) || !self.profile.avatars {
            self.agenda.owes_a_rest = self.world.is_declared;
            return self
                .agenda
                .linger
                .take()
                .map(|time| Phase::Lull(now + time));
        }
        if let Some(gauge) = &self.gauge {
            // Each probe begins at another point between two snapshots.
            return Some(Phase::Lull(now + self.tick * (gauge.probes + 1)));
        }
        let may_freeze = |step: &Step| step.effect == Effect::Push || step.changes_company();
        let needs_probe = !self.calm.is_steady()
            || self.first_probe.is_none()
            || self.agenda.linger.is_some()
            || steps.iter().any(may_freeze);
        needs_probe.then(|| self.probe(now))
    }
}
