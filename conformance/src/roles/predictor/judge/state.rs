//! Compares what a predictor shows and sends with what the reference does.

use serde_json::json;
use tickspec_proto::{Commands, Snapshot};
use tickspec_reference::arena::PlayerInput;
use tickspec_reference::authority::MAX_PACKET_COMMANDS;
use tickspec_reference::predictor::MAX_UNACKNOWLEDGED;
use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::offsets::Event;
use super::{Blame, PredictorJudge, by_id};
use crate::base::{count, flow};
use crate::contract::{Judged, Tally, fail, require};
use crate::roles::predictor::{Placed, Reply, ShownUnit, View};
use crate::roles::shared::{is_close, time_tolerance};

/// Whether two views agree on their units, apart from where they are, on their resources, and on
/// the time.
fn agreement(one: &View, other: &View) -> [bool; 3] {
    let mut resources = other.resources.clone();
    resources.sort_by_key(|entry| entry.player);
    [
        one.units
            .iter()
            .map(facts)
            .eq(other.units.iter().map(facts)),
        one.resources == resources,
        (one.game_time - other.game_time).abs() <= time_tolerance(one.game_time),
    ]
}

fn facts(unit: &ShownUnit) -> (u64, (i64, i64), &str, i64) {
    (unit.id, unit.health, &unit.unit_type, unit.team_id)
}

impl PredictorJudge {
    /// Blames the right rule if a snapshot that had to be taken has changed nothing.
    pub(super) fn judge_taking(&self, reply: &Reply, before: &View, buffered: usize) -> Judged {
        let is_unchanged =
            agreement(before, &reply.view) == [true; 3] && reply.unacknowledged == buffered as i64;
        let due = agreement(before, &self.view)
            .into_iter()
            .filter(|&agrees| !agrees)
            .count()
            + usize::from(buffered != self.oracle.input_buffer().iter().len());
        let Some(snapshot) = self.taken.back().filter(|_| is_unchanged && due > 0) else {
            return Ok(());
        };
        let expected = format!(
            "the snapshot of tick {} is taken, since it is valid and new",
            snapshot.tick
        );
        let hides = |(other, _): &&(Snapshot, Rule)| {
            other.tick >= snapshot.tick || other.ack > snapshot.ack
        };
        match self.dropped.iter().rfind(hides) {
            Some((other, rule)) => fail!(
                *rule,
                expected,
                format!(
                    "nothing changes, as if the dropped one of tick {} and ack {} had counted",
                    other.tick, other.ack
                )
            ),
            // One thing that stays the same may be a fault of the view alone.
            None if due > 1 => fail!(
                PREDICTOR_SNAPSHOT_INVALID,
                expected,
                "nothing changes, as if it were dropped"
            ),
            None => Ok(()),
        }
    }

    fn judge_view(&self, actual: &View, tally: &mut Tally) -> Judged {
        let ids = |view: &View| view.units.iter().map(|unit| unit.id).collect::<Vec<u64>>();
        let (expected, listed) = (ids(&self.view), ids(actual));
        require!(
            tally,
            PREDICTOR_VIEW_UNITS,
            expected == listed,
            "units {expected:?}",
            "units {listed:?}"
        );
        let show = |unit: &ShownUnit| {
            let (id, health, unit_type, team_id) = facts(unit);
            format!(
                "unit {id} has {}",
                flow(&json!({"health": health, "unit_type": unit_type, "team_id": team_id}))
            )
        };
        let units = self.view.units.iter();
        if let Some((due, shown)) = units.zip(&actual.units).find(|(a, b)| facts(a) != facts(b)) {
            fail!(PREDICTOR_VIEW_UNITS, show(due), show(shown));
        }
        if !agreement(&self.view, actual)[1] {
            let show = |view: &View| format!("resources: {}", flow(&view.resources));
            fail!(PREDICTOR_VIEW_UNITS, show(&self.view), show(actual));
        }
        Ok(())
    }

    pub(super) fn judge_state(
        &mut self,
        reply: &Reply,
        blame: Blame,
        event: Event,
        tally: &mut Tally,
    ) -> Judged {
        self.judge_commands(reply, blame, tally)?;
        self.judge_view(&reply.view, tally)?;

        let predicted = by_id(&reply.predicted);
        let due: Vec<Placed> = self
            .oracle
            .predicted_positions()
            .map(|(id, position)| Placed { id, position })
            .collect();
        let is_wrong = |&index: &usize| match (due.get(index), predicted.get(index)) {
            (Some(due), Some(actual)) => {
                due.id != actual.id || !is_close(due.position, actual.position)
            }
            _ => true,
        };
        let units = due.len().max(predicted.len());
        if let Some(index) = (0..units).find(is_wrong) {
            let show = |units: &[Placed]| match units.get(index) {
                Some(unit) => format!("unit {} is predicted at {}", unit.id, flow(&unit.position)),
                None => format!("`predicted` lists {}", count(units.len() as u64, "unit")),
            };
            let unreplayed = self.oracle.input_buffer().iter().len() as u64;
            if matches!(event, Event::Snapshot)
                && unreplayed > 0
                && predicted
                    .get(index)
                    .is_some_and(|unit| self.is_as_in_snapshot(unit))
            {
                fail!(
                    blame.prediction,
                    format!(
                        "{}, after replaying {}",
                        show(&due),
                        count(unreplayed, "command")
                    ),
                    format!(
                        "{}, where the snapshot has it, as if nothing were replayed",
                        show(&predicted)
                    )
                );
            }
            fail!(blame.prediction, show(&due), show(&predicted));
        } else if units > 0 {
            tally.exercise(blame.prediction);
        }
        self.offsets
            .judge(event, &predicted, &reply.view.units, tally)?;
        self.judge_remote(&reply.view, &predicted, tally)
    }

    fn is_as_in_snapshot(&self, placed: &Placed) -> bool {
        let back = self.taken.back().into_iter();
        let mut units = back.flat_map(|newest| &newest.units);
        units.any(|unit| {
            unit.id == placed.id && is_close(unit.position.unwrap_or_default(), placed.position)
        })
    }

    fn judge_commands(&mut self, reply: &Reply, blame: Blame, tally: &mut Tally) -> Judged {
        let must_send = self.oracle.take_datagram().is_some();
        let buffer = self.oracle.input_buffer();
        let (expected, actual) = (buffer.iter().len() as i64, reply.unacknowledged);
        let rule = if expected == MAX_UNACKNOWLEDGED as i64 && actual >= expected {
            PREDICTOR_COMMAND_BOUND
        } else {
            blame.buffer
        };
        require!(
            tally,
            rule,
            actual == expected,
            "unacknowledged: {expected}",
            "unacknowledged: {actual}"
        );

        let oldest: Vec<_> = buffer
            .iter()
            .take(MAX_PACKET_COMMANDS)
            .map(|(_, command)| command)
            .collect();
        let due = Commands {
            first: self.ack + 1,
            commands: oldest,
        };
        let Some(sent) = &self.sent else {
            require!(
                tally,
                PREDICTOR_COMMAND_SEND,
                !must_send,
                format!("commands: {}", flow(&due)),
                "nothing is sent"
            );
            return Ok(());
        };
        let same_span = sent.commands.len() == due.commands.len()
            && (sent.first == due.first || due.commands.is_empty());
        let span = |packet: &Commands| {
            format!(
                "{} from number {}",
                count(packet.commands.len() as u64, "command"),
                packet.first
            )
        };
        require!(
            tally,
            PREDICTOR_COMMAND_SEND,
            same_span,
            span(&due),
            span(sent)
        );
        tally.exercise(PREDICTOR_COMMAND_EACH_TICK);
        for (number, (&due, &sent)) in (due.first..).zip(due.commands.iter().zip(&sent.commands)) {
            if PlayerInput::from_command(due) != PlayerInput::from_command(sent) {
                let show = |command| format!("command {number} is {}", flow(&command));
                fail!(PREDICTOR_COMMAND_EACH_TICK, show(due), show(sent));
            }
        }
        Ok(())
    }
}
