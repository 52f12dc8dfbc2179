//! A room's answers to requests, and its budget for them.

use tickspec_proto::FrameRequest;
use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::sent::{span, spans};
use super::{RoomJudge, Seat, State};
use crate::base::count;
use crate::contract::{Judged, Tally, Violation, fail, require};
use crate::wire::FrameList;

impl RoomJudge {
    /// The datagram may have been any input or any request.
    pub(super) fn ambiguous(&mut self, seat: usize, tally: &mut Tally) -> Judged {
        if self.state == State::Running && !self.seats[seat].kicked {
            self.seats[seat].pending = None;
        }
        let from = self
            .sent
            .frames_to(seat)
            .filter(|list| !list.frames.is_empty())
            .map(|list| list.first_frame)
            .min();
        let count = self.answer(seat, from.unwrap_or(0), u32::MAX, tally)?;
        self.spend(seat, count, tally)
    }

    pub(super) fn repair(
        &mut self,
        seat: usize,
        FrameRequest { from, to }: FrameRequest,
        unusual: Option<Rule>,
        tally: &mut Tally,
    ) -> Judged {
        let exist = u64::from(self.published())
            .min(u64::from(to) + 1)
            .saturating_sub(from.into()) as u32;
        if exist == 0 {
            return self.silence(ROOM_REPAIR_NOTHING, tally);
        }
        let count =
            self.answer(seat, from, to, tally)
                .map_err(|violation| match violation.rule {
                    ROOM_REPAIR_RANGE => Violation {
                        rule: unusual.unwrap_or(ROOM_REPAIR_RANGE),
                        ..violation
                    },
                    _ => violation,
                })?;
        let Seat {
            kicked,
            budget,
            refilled,
            ..
        } = self.seats[seat];
        if kicked {
            return Ok(());
        }
        let due = if self.has_budget {
            exist.min(budget)
        } else {
            1
        };
        let expected = || {
            if self.has_budget {
                format!(
                    "seat {seat} is sent {}, with {budget} left of its budget",
                    span(from.into(), u64::from(from + due))
                )
            } else {
                format!(
                    "seat {seat} is sent at least frame {from}{}",
                    if exist > 1 {
                        format!(", of {}", span(from.into(), u64::from(from + exist)))
                    } else {
                        String::new()
                    }
                )
            }
        };
        tally.exercise(ROOM_REPAIR_ANSWER);
        if self.has_budget {
            tally.exercise(ROOM_BUDGET_FULL);
            tally.counts[ROOM_BUDGET_REFILL.index()] += u64::from(refilled > 0);
        }
        if count < due {
            let mut seats = self.seats.iter();
            let anyone_spent = seats.any(|seat| seat.budget < self.config.repair_budget);
            let rule = match self.has_budget {
                // Without the refills, the budget would not have reached.
                true if u64::from(due) + refilled > budget.into() => ROOM_BUDGET_REFILL,
                true if count > 0 || anyone_spent => ROOM_BUDGET_FULL,
                _ => ROOM_REPAIR_ANSWER,
            };
            fail!(
                unusual.unwrap_or(rule),
                expected(),
                spans(self.sent.frames_to(seat))
            );
        }
        self.spend(seat, count, tally)
    }

    /// Judges all about an answer but its length, which it returns.
    fn answer(&self, seat: usize, from: u32, to: u32, tally: &mut Tally) -> Judged<u32> {
        if self.seats.len() > 1 {
            let stray = self.sent.frames().find(|&(other, _)| other != seat);
            let actual = || {
                stray
                    .map(|(other, list)| format!("seat {other} is sent {}", spans([list])))
                    .unwrap_or_default()
            };
            require!(
                tally,
                ROOM_REPAIR_PRIVATE,
                stray.is_none(),
                "only seat {seat} is answered",
                actual()
            );
        }
        let mut parts: Vec<&FrameList> = self
            .sent
            .frames_to(seat)
            .filter(|list| !list.frames.is_empty())
            .collect();
        parts.sort_by_key(|list| list.first_frame);
        let limit = u64::from(self.published()).min(u64::from(to) + 1);
        let mut next = u64::from(from);
        for part in &parts {
            let fits = u64::from(part.first_frame) == next && part.end() <= limit;
            require!(
                tally,
                ROOM_REPAIR_RANGE,
                fits,
                format!("a prefix of {}, each frame once", span(from.into(), limit)),
                spans(self.sent.frames_to(seat))
            );
            self.unchanged(seat, part, tally)?;
            next = part.end();
        }
        Ok((next - u64::from(from)) as u32)
    }

    fn spend(&mut self, seat: usize, frames: u32, tally: &mut Tally) -> Judged {
        if self.has_budget {
            let budget = self.seats[seat].budget;
            require!(
                tally,
                ROOM_BUDGET_LIMIT,
                frames <= budget,
                format!(
                    "at most the {} left in seat {seat}'s budget",
                    count(budget.into(), "frame")
                ),
                spans(self.sent.frames_to(seat))
            );
            self.seats[seat].budget -= frames;
        }
        Ok(())
    }
}
