//! What a room sends as time passes: tails, and the end of the match.

use tickspec_reference::codec::MAX_SEATS;
use tickspec_reference::room::END_TICKS;
use tickspec_spec::rules::*;

use super::sent::{span, spans};
use super::{RoomJudge, State};
use crate::base::{count, flow};
use crate::contract::{Judged, Tally, fail, require};
use crate::wire::{FrameList, ServerMessage};

impl RoomJudge {
    pub(super) fn end(&mut self, tally: &mut Tally) -> Judged {
        match self.state {
            State::Waiting => {
                self.must_do_nothing(ROOM_END_FINAL);
                return self.silence(ROOM_END_FINAL, tally);
            }
            State::Running => self.state = State::Ended(0),
            State::Ended(_) => {}
        }
        self.state_cause = ROOM_END_FINAL;
        self.tails_after_end(tally)
    }

    pub(super) fn tick(&mut self, tally: &mut Tally) -> Judged {
        for seat in &mut self.seats {
            seat.refilled += u64::from(self.config.repair_budget - seat.budget);
            seat.budget = self.config.repair_budget;
        }
        match self.state {
            State::Waiting => {
                self.state_cause = if self.state_cause == ROOM_END_FINAL {
                    ROOM_END_FINAL
                } else {
                    ROOM_START_WAITING
                };
                self.silence(ROOM_START_WAITING, tally)
            }
            State::Running => self.publish(tally),
            State::Ended(ticks) => {
                self.state = State::Ended(ticks + 1);
                self.tails_after_end(tally)?;
                let frame_count = self.published();
                let wanted = ServerMessage::MatchEnd(tickspec_proto::MatchEnd { frame_count });
                if ticks < END_TICKS {
                    for seat in self.judged_seats() {
                        let actual = || flow(&self.sent.to(seat).collect::<Vec<_>>());
                        let expected = || {
                            format!(
                                "seat {seat} is sent {} on tick {} after the end",
                                flow(&wanted),
                                ticks + 1
                            )
                        };
                        require!(
                            tally,
                            ROOM_END_ANNOUNCE,
                            self.sent.has(seat, &wanted),
                            expected(),
                            actual()
                        );
                    }
                }
                Ok(())
            }
        }
    }

    fn publish(&mut self, tally: &mut Tally) -> Judged {
        let end = u64::from(self.published()) + 1;
        let first = end.saturating_sub(self.config.redundant_frames.max(1).into());
        let state_cause = std::mem::replace(&mut self.state_cause, ROOM_TICK_FRAME);
        let layout = self.outgoing.layout();
        let mut newest: Option<&FrameList> = None;
        for seat in self.judged_seats() {
            let expected = || format!("seat {seat} is sent one tail, of {}", span(first, end));
            let mut tails = self.sent.frames_to(seat);
            let (Some(tail), None) = (tails.next(), tails.next()) else {
                let nobody_got_any =
                    self.sent.frames().next().is_none() && state_cause != ROOM_TICK_FRAME;
                fail!(
                    if nobody_got_any {
                        state_cause
                    } else {
                        ROOM_TAIL_EVERYONE
                    },
                    expected(),
                    spans(self.sent.frames_to(seat))
                );
            };
            tally.exercise(ROOM_TAIL_EVERYONE);
            if newest.is_some_and(|judged| std::ptr::eq(judged, tail)) {
                continue;
            }
            // A tail that starts in the right place and stops short is too short, not misnumbered.
            let is_cut_short = u64::from(tail.first_frame) == first
                && tail.end() < end
                && state_cause == ROOM_TICK_FRAME;
            tally.exercise(ROOM_TICK_FRAME);
            if tail.end() != end && !is_cut_short {
                fail!(state_cause, expected(), spans([tail]));
            }
            require!(
                tally,
                ROOM_TAIL_LENGTH,
                tail.frames.len() as u64 == end - first,
                expected(),
                spans([tail])
            );
            let frame = &tail.frames[tail.frames.len() - 1];
            match newest.and_then(|judged| judged.frames.last()) {
                Some(other) => {
                    let number = end - 1;
                    require!(
                        tally,
                        ROOM_HISTORY_IMMUTABLE,
                        frame == other,
                        format!("frame {number} is {} for every seat", layout.show(other)),
                        format!("seat {seat} is sent {}", layout.show(frame))
                    );
                }
                None if layout.is_opaque() => {}
                None => self.inputs(frame, end - 1, tally)?,
            }
            self.unchanged(seat, tail, tally)?;
            newest = Some(tail);
        }
        let idle = [0; MAX_SEATS];
        let frame = newest
            .and_then(|tail| tail.frames.last())
            .map_or(&idle[..self.seats.len()], Vec::as_slice);
        self.history.extend(frame);
        self.bounds.push(self.history.len());
        for (index, seat) in self.seats.iter_mut().enumerate() {
            (seat.pending, seat.sent) = (frame.get(index).copied(), None);
            seat.cause = if seat.kicked {
                ROOM_KICK_IGNORE
            } else {
                ROOM_INPUT_HELD
            };
        }
        for rule in self.at_stake.drain(..) {
            tally.exercise(rule);
        }
        Ok(())
    }

    /// Judges a new frame.
    fn inputs(&self, frame: &[u32], number: u64, tally: &mut Tally) -> Judged {
        if self
            .seats
            .iter()
            .any(|seat| seat.cause == ROOM_INPUT_HELD && seat.pending != Some(0))
        {
            tally.exercise(ROOM_INPUT_HELD);
        }
        let wrong = || {
            (0..frame.len()).filter(|&seat| {
                self.seats[seat]
                    .pending
                    .is_some_and(|pending| pending != frame[seat])
            })
        };
        let Some(first_wrong) = wrong().next() else {
            return Ok(());
        };
        let is_anothers = |seat: usize| {
            let seats = self.seats.iter().enumerate();
            let others = seats.filter(|&(other, _)| other != seat);
            frame[seat] != 0
                && self.seats[seat].sent != Some(frame[seat])
                && others
                    .clone()
                    .any(|(_, other)| other.sent == Some(frame[seat]))
        };
        let rule = if wrong().any(is_anothers) {
            ROOM_INPUT_SEAT
        } else {
            self.seats[first_wrong].cause
        };
        let expected: Vec<u32> = self
            .seats
            .iter()
            .zip(frame)
            .map(|(seat, &word)| seat.pending.unwrap_or(word))
            .collect();
        fail!(
            rule,
            "frame {number} is {expected:?}",
            "frame {number} is {frame:?}"
        )
    }

    /// Those of these frames that were published before this step are as they were.
    pub(super) fn unchanged(&self, seat: usize, list: &FrameList, tally: &mut Tally) -> Judged {
        let published = self.published().into();
        for (number, frame) in list
            .numbered()
            .take_while(|&(number, _)| number < published)
        {
            let original = self.frame(number);
            require!(
                tally,
                ROOM_HISTORY_IMMUTABLE,
                frame == original,
                format!(
                    "frame {number} is still {}",
                    self.outgoing.layout().show(original)
                ),
                format!(
                    "seat {seat} is sent it as {}",
                    self.outgoing.layout().show(frame)
                )
            );
        }
        Ok(())
    }

    fn tails_after_end(&mut self, tally: &mut Tally) -> Judged {
        let published = u64::from(self.published());
        tally.exercise(ROOM_END_FINAL);
        self.at_stake.retain(|&rule| rule == ROOM_START_ONCE);
        for rule in self.at_stake.drain(..) {
            tally.exercise(rule);
        }
        for (seat, tail) in self.sent.frames() {
            let expected = || format!("the match has ended with {}", count(published, "frame"));
            if tail.end() != published {
                fail!(
                    self.state_cause,
                    expected(),
                    format!("seat {seat} is sent a tail of {}", spans([tail]))
                );
            }
            self.unchanged(seat, tail, tally)?;
        }
        Ok(())
    }

    /// Judges any `MatchEnd` that was sent.
    pub(super) fn match_end(&self) -> Judged {
        for (seat, message) in self.sent.iter() {
            let ServerMessage::MatchEnd(end) = message else {
                continue;
            };
            let actual = || format!("seat {seat} is sent {}", flow(message));
            match self.state {
                State::Ended(_) if end.frame_count == self.published() => {}
                State::Ended(_) => fail!(
                    ROOM_END_ANNOUNCE,
                    format!("a frame_count of {}", self.published()),
                    actual()
                ),
                _ if self.state_cause == ROOM_END_FINAL => {
                    fail!(
                        ROOM_END_FINAL,
                        "`end` has no effect on a waiting room",
                        actual()
                    )
                }
                _ => {
                    fail!(
                        ROOM_SEND_UNASKED,
                        "no MatchEnd, since the match has not ended",
                        actual()
                    )
                }
            }
        }
        Ok(())
    }
}
