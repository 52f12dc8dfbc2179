//! A client's requests: that each is needed and paced, and that none is overdue.

use tickspec_proto::FrameRequest;
use tickspec_reference::lockstep_client::{MAX_REQUESTED_FRAMES, MAX_REQUESTS};
use tickspec_spec::rules::*;

use super::{ClientJudge, Slot};
use crate::contract::{Judged, Tally, fail, require};

fn length(request: &FrameRequest) -> u64 {
    (u64::from(request.to) + 1).saturating_sub(request.from.into())
}

fn ranges(requests: &[FrameRequest]) -> String {
    let ranges: Vec<String> = requests
        .iter()
        .map(|request| format!("{}..={}", request.from, request.to))
        .collect();
    if ranges.is_empty() {
        "no request".to_owned()
    } else {
        format!("requests for {}", ranges.join(", "))
    }
}

impl ClientJudge {
    /// Judges what was asked for in this step.
    pub(super) fn requests(&mut self, tally: &mut Tally) -> Judged {
        let actual = || ranges(&self.sent.requests);
        for request in &self.sent.requests {
            require!(
                tally,
                LOCKSTEP_CLIENT_REPAIR_NEEDED,
                request.from <= request.to,
                "from <= to",
                actual()
            );
            self.round.push(*request);
            self.last_request = self.step;
            let within = self.round.len() <= MAX_REQUESTS
                && self.round.iter().map(length).sum::<u64>() <= MAX_REQUESTED_FRAMES as u64;
            require!(
                tally,
                LOCKSTEP_CLIENT_REPAIR_LIMIT,
                within,
                "at most 4 requests and 256 frames in a round",
                ranges(&self.round)
            );
            if self.knowledge.is_lost() {
                continue;
            }
            let mut missing = 0;
            for frame in u64::from(request.from).max(self.next)..=request.to.into() {
                let Some(Slot::Missing { since, asked_in }) =
                    self.slots.get_mut((frame - self.next) as usize)
                else {
                    continue;
                };
                if asked_in.is_some() {
                    let waited = self.clock - *since;
                    let least = u64::from(self.config.retry_ms / 2);
                    require!(
                        tally,
                        LOCKSTEP_CLIENT_REPAIR_PACE,
                        waited >= least,
                        "frame {frame} is not asked for again within {least} ms",
                        "it is asked for again after {waited} ms"
                    );
                }
                (*since, *asked_in) = (self.clock, Some(self.step));
                missing += 1;
            }
            // A client that took in what it should have ignored asks for what seems to precede it.
            let is_beyond = u64::from(request.from) >= self.horizon
                && self.ignored != LOCKSTEP_CLIENT_FRAMES_ORDER;
            let rule = if missing == 0 && is_beyond {
                self.ignored
            } else {
                LOCKSTEP_CLIENT_REPAIR_NEEDED
            };
            require!(
                tally,
                rule,
                missing > 0,
                format!("every request covers a missing frame; {}", self.missing()),
                actual()
            );
            require!(
                tally,
                LOCKSTEP_CLIENT_REPAIR_EXACT,
                missing == length(request),
                format!("only missing frames; {}", self.missing()),
                actual()
            );
        }
        Ok(())
    }

    fn missing(&self) -> String {
        let missing: Vec<u64> = (self.next..)
            .zip(&self.slots)
            .filter(|(_, slot)| matches!(slot, Slot::Missing { .. }))
            .map(|(frame, _)| frame)
            .collect();
        let runs: Vec<String> = missing
            .chunk_by(|a, b| a + 1 == *b)
            .take(6)
            .map(|run| format!("{}..={}", run[0], run[run.len() - 1]))
            .collect();
        if runs.is_empty() {
            "none is missing".to_owned()
        } else {
            format!("missing are {}", runs.join(", "))
        }
    }

    pub(super) fn is_overdue(&self, since: u64) -> bool {
        self.clock - since >= 2 * u64::from(self.config.retry_ms)
    }

    /// At the end of a tick, no frame is overdue unless the round is full for it.
    pub(super) fn progress(&self, tally: &mut Tally) -> Judged {
        if self.knowledge.is_lost() {
            return Ok(());
        }
        tally.exercise(LOCKSTEP_CLIENT_REPAIR_NEEDED);
        let mut holes = 0;
        let mut previous = None;
        for (frame, slot) in (self.next..).zip(&self.slots) {
            let &Slot::Missing { since, asked_in } = slot else {
                previous = None;
                continue;
            };
            // Neighbours in the same state share a verdict, and the lowest stands for them.
            let (asked, is_beyond) = (asked_in.is_some(), frame >= self.stored_horizon);
            holes += usize::from(previous.is_none());
            if previous.replace((since, asked, is_beyond)) == Some((since, asked, is_beyond)) {
                continue;
            }
            let first_ask = match (is_beyond, self.frame_count) {
                (true, Some(_)) => LOCKSTEP_CLIENT_END_COUNT,
                (true, None) => LOCKSTEP_CLIENT_REPAIR_LATE_JOIN,
                _ if holes == 1 => LOCKSTEP_CLIENT_REPAIR_ASK,
                _ => LOCKSTEP_CLIENT_REPAIR_EVERY_GAP,
            };
            tally.exercise(first_ask);
            if asked && since < self.clock {
                tally.exercise(LOCKSTEP_CLIENT_REPAIR_PACE);
            }
            tally.counts[LOCKSTEP_CLIENT_REPAIR_RETRY.index()] += u64::from(asked);
            let earlier = self.round.len() - self.sent.requests.len();
            let counts = |&(index, request): &(usize, &FrameRequest)| {
                index < earlier || u64::from(request.from) < frame
            };
            let lower = || {
                let round = self.round.iter().enumerate();
                round.filter(counts).map(|(_, request)| request)
            };
            if self.is_overdue(since)
                && lower().count() < MAX_REQUESTS
                && lower().map(length).sum::<u64>() < MAX_REQUESTED_FRAMES as u64
            {
                let (rule, event) = if asked {
                    (LOCKSTEP_CLIENT_REPAIR_RETRY, "was last asked for")
                } else {
                    (first_ask, "became missing")
                };
                fail!(
                    rule,
                    format!(
                        "a request for frame {frame}, which {event} {} ms ago",
                        self.clock - since
                    ),
                    self.silence_on(frame, asked_in)
                );
            }
        }
        Ok(())
    }

    /// What has been asked for in place of a frame that is overdue.
    fn silence_on(&self, frame: u64, asked_in: Option<u64>) -> String {
        let since = asked_in
            .map(|step| format!(" since step {step}"))
            .unwrap_or_default();
        if self.last_request == asked_in.unwrap_or(0) {
            format!("no request{since}")
        } else if self.sent.requests.is_empty() {
            format!("no request for frame {frame}{since}")
        } else {
            format!(
                "no request for frame {frame}{since}; this step has only {}",
                ranges(&self.sent.requests)
            )
        }
    }
}
