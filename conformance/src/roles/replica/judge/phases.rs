//! The course of a case: its legs, its rests and its probes.

use std::collections::BTreeSet;

use super::ReplicaJudge;
use super::motion::{HURRIED_HOLD, Leg, Probe};
use super::world::Rest;
use crate::contract::{Judged, Tally};
use crate::net::{Effect, Ms, Network, NodeId, Step, Ticks};

#[derive(Default)]
pub enum Phase {
    /// The schedule's clock runs.
    #[default]
    Schedule,
    Rest(Rest),
    Probe(Probe),
    Hurry {
        player: NodeId,
        began: Ms,
    },
}

/// What the schedule has yet to ask of the judge, and the judge of the server.
#[derive(Default)]
pub struct Agenda {
    rests: BTreeSet<Ticks>,
    pub pushes: BTreeSet<(Ticks, NodeId)>,
    /// The players that have said goodbye in this tick.
    pub leavers: Vec<NodeId>,
    /// The players that vanish, until the server is told to remove them.
    pub vanishers: BTreeSet<NodeId>,
}

impl Agenda {
    pub fn new(steps: &[Step]) -> Self {
        let mut agenda = Self::default();
        for step in steps {
            let tick = step.time.first().unwrap_or_default();
            match (&step.effect, step.node()) {
                (Effect::Rest, _) if tick > Ticks::ZERO => agenda.rests.insert(tick),
                (Effect::Push, Some(player)) => agenda.pushes.insert((tick, player)),
                (Effect::Vanish, Some(player)) => agenda.vanishers.insert(player),
                _ => continue,
            };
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
        match std::mem::take(&mut self.phase) {
            Phase::Schedule => Ok(self.after_schedule(now, network)),
            Phase::Rest(rest) => self.after_rest(rest, now, network, tally),
            Phase::Probe(probe) => self.after_probe(probe, now, tally),
            Phase::Hurry { player, began } if now >= began + HURRIED_HOLD * 2 => {
                self.judge_speed(player, began + HURRIED_HOLD, tally)?;
                Ok(None)
            }
            hurry @ Phase::Hurry { .. } => Ok(Some(hurry)),
        }
    }

    fn after_schedule(&mut self, now: Ms, network: &Network) -> Option<Phase> {
        let schedule = network.schedule();
        let is_rest_due = self.agenda.rests.remove(&schedule.next_tick);
        if schedule.outline.ticks == Ticks::ZERO && self.has_clean_start {
            // They have only just agreed.
            self.finale(now, network)
        } else if is_rest_due || schedule.is_over() {
            Some(Phase::Rest(Rest::new(now)))
        } else {
            Some(Phase::Schedule)
        }
    }

    fn after_rest(
        &mut self,
        mut rest: Rest,
        now: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Judged<Option<Phase>> {
        if !self.has_agreed(&mut rest, now, tally)? {
            return Ok(Some(Phase::Rest(rest)));
        }
        self.judge_leg(tally)?;
        self.cast.settle();
        self.calm.forget_mishaps();
        self.leg = Leg::new(&self.cast, now);
        Ok(if !self.has_started && self.first_probe.is_none() {
            Some(self.probe(now))
        } else if self.has_started && network.schedule().is_over() {
            self.finale(now, network)
        } else {
            Some(Phase::Schedule)
        })
    }

    fn after_probe(
        &mut self,
        mut probe: Probe,
        now: Ms,
        tally: &mut Tally,
    ) -> Judged<Option<Phase>> {
        if !self.has_shown(&mut probe, tally)? {
            return Ok(Some(Phase::Probe(probe)));
        }
        if !self.has_started {
            self.calm.note_first_probe(probe.times.longest());
            self.first_probe = Some(probe.times);
        } else if self.has_recovered(&probe.times, now, tally)? {
            return Ok(None);
        }
        Ok(Some(Phase::Rest(Rest::new(now))))
    }

    fn probe(&mut self, now: Ms) -> Phase {
        self.leg.is_probe = true;
        Phase::Probe(Probe::new(&self.cast, &self.paths, now))
    }

    /// What follows the last leg's agreement.
    fn finale(&mut self, now: Ms, network: &Network) -> Option<Phase> {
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
        let may_freeze =
            |step: &Step| matches!(step.effect, Effect::Push | Effect::Join) || step.is_departure();
        let needs_probe =
            !self.calm.is_steady() || self.first_probe.is_none() || steps.iter().any(may_freeze);
        needs_probe.then(|| self.probe(now))
    }
}
