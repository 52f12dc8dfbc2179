//! What happened to one seat: the frames that came, its requests, and how far it played.

use std::collections::BTreeMap;
use std::ops::Range;

use tickspec_proto::FrameRequest;
use tickspec_reference::lockstep_client::MAX_REQUESTED_FRAMES;

use crate::base::count;
use crate::wire::FrameList;

/// How many runs of frames, and how many requests, are remembered, and how many are told.
const REMEMBERED: usize = 4096;
const TOLD: usize = 12;
/// A seat has stopped once it has waited for this many seconds and inputs, or for `TRYING` seconds if
/// it is still asking.
const WAITED: (f64, u64) = (1.0, 20);
const TRYING: f64 = 3.0;

/// The requests that begin at one frame.
struct Ask {
    to: u64,
    times: u64,
    first_at: f64,
    last_at: f64,
    /// When that frame first came after the last of them.
    answered_at: Option<f64>,
}

/// The seat wants a frame that is known to exist.
#[derive(Clone, Copy)]
struct Wait {
    since: f64,
    until: f64,
    inputs: u64,
}

pub enum Stop {
    /// It waits for a frame that it lacks, to the end of the capture.
    Frozen(String),
    /// The capture does not show why, or whether, it has stopped.
    Unclear(String),
}

#[derive(Default)]
pub struct Story {
    /// The start and the end of each run of frames that came.
    came: BTreeMap<u64, u64>,
    /// How many frames are known to exist.
    horizon: u64,
    asks: BTreeMap<u64, Ask>,
    pub(super) requests: u64,
    pub(super) inputs: u64,
    /// The highest `frame_index` of its inputs, and whether that has ever risen.
    next: u64,
    has_moved: bool,
    wait: Option<Wait>,
    /// The longest wait that ended, and its frame.
    longest_wait: Option<(u64, Wait)>,
}

impl Wait {
    fn seconds(self) -> f64 {
        self.until - self.since
    }
}

impl Story {
    pub(super) fn plays(&mut self, next: u64, at: f64) {
        if let Some(wait) = &mut self.wait {
            (wait.until, wait.inputs) = (at, wait.inputs + 1);
        }
        if next > self.next {
            let longest = self.longest_wait.map_or(0.0, |(_, wait)| wait.seconds());
            if let Some(wait) = self.wait.take().filter(|wait| wait.seconds() > longest) {
                self.longest_wait = Some((self.next, wait));
            }
            (self.next, self.has_moved) = (next, self.inputs > 0);
        }
        if self.next < self.horizon {
            self.wait.get_or_insert(Wait {
                since: at,
                until: at,
                inputs: 0,
            });
        }
        self.inputs += 1;
    }

    pub(super) fn asks(&mut self, FrameRequest { from, to }: FrameRequest, at: f64) {
        self.requests += 1;
        let new = Ask {
            to: from.into(),
            times: 0,
            first_at: at,
            last_at: at,
            answered_at: None,
        };
        let ask = self.asks.entry(from.into()).or_insert(new);
        (ask.to, ask.times) = (ask.to.max(to.into()), ask.times + 1);
        (ask.last_at, ask.answered_at) = (at, None);
        if self.asks.len() > REMEMBERED {
            self.asks.pop_first();
        }
    }

    pub(super) fn ends(&mut self, frames: u64) {
        self.horizon = frames;
    }

    pub(super) fn is_sent(&mut self, list: &FrameList, at: f64) {
        let (mut start, mut end) = (u64::from(list.first_frame), list.end());
        self.horizon = self.horizon.max(end);
        for (_, ask) in self.asks.range_mut(start..end) {
            ask.answered_at.get_or_insert(at);
        }
        while let Some((&first, &last)) = self
            .came
            .range(..=end)
            .next_back()
            .filter(|&(_, &last)| last >= start)
        {
            self.came.remove(&first);
            (start, end) = (start.min(first), end.max(last));
        }
        self.came.insert(start, end);
        if self.came.len() > REMEMBERED {
            self.came.pop_first();
        }
    }

    /// The requests that cover a frame, the nearest first.
    fn covering(&self, frame: u64) -> impl Iterator<Item = &Ask> {
        let near = self
            .asks
            .range(frame.saturating_sub(MAX_REQUESTED_FRAMES as u64)..=frame)
            .rev();
        near.map(|(_, ask)| ask).filter(move |ask| ask.to >= frame)
    }

    pub(super) fn has_asked_for(&self, list: &FrameList) -> bool {
        self.covering(list.first_frame.into())
            .any(|ask| ask.to + 1 >= list.end())
    }

    fn has_come(&self, frame: u64) -> bool {
        self.came
            .range(..=frame)
            .next_back()
            .is_some_and(|(_, &end)| frame < end)
    }

    /// The frames that never came, and that it has not played either.
    fn holes(&self) -> impl Iterator<Item = Range<u64>> {
        let starts = self.came.keys().skip(1).chain([&self.horizon]);
        let holes = self
            .came
            .values()
            .zip(starts)
            .map(|(&from, &to)| from.max(self.next)..to);
        holes.filter(|hole| !hole.is_empty())
    }

    pub fn stop(&self) -> Option<Stop> {
        let (frame, wait) = (self.next, self.wait?);
        let ask = self
            .covering(frame)
            .max_by(|a, b| a.last_at.total_cmp(&b.last_at));
        let is_trying = ask.is_some_and(|ask| wait.until - ask.last_at < WAITED.0);
        if wait.seconds() < if is_trying { TRYING } else { WAITED.0 } || wait.inputs < WAITED.1 {
            return None;
        }
        let stopped = format!(
            "play stopped at frame {frame}, from {:.1} s to its last input at {:.1} s",
            wait.since, wait.until
        );
        match (ask, self.has_come(frame)) {
            // Some clients leave `frame_index` at 0.
            (_, true) | (None, _) if !self.has_moved => self.unanswered(),
            (None, true) => Some(Stop::Unclear(format!("{stopped}, though that frame came"))),
            (None, false) => Some(Stop::Frozen(format!(
                "{stopped}. That frame never came, and was never asked for: see lockstep_client.repair.ask"
            ))),
            (Some(ask), _) => {
                let hint = match (is_trying, ask.times) {
                    (true, _) if ask.answered_at.is_some() => {
                        "The answers had no effect: see lockstep_client.window.store"
                    }
                    (true, _) => "See room.repair.answer",
                    (false, 1) => {
                        "The request was never repeated: see lockstep_client.repair.retry"
                    }
                    (false, _) => "Then the requests stopped: see lockstep_client.repair.retry",
                };
                Some(Stop::Frozen(format!(
                    "{stopped}. Frame {frame} was {}. {hint}",
                    ask.tell()
                )))
            }
        }
    }

    fn unanswered(&self) -> Option<Stop> {
        let (frame, ask) = self
            .asks
            .iter()
            .find(|&(&frame, _)| !self.has_come(frame))?;
        Some(Stop::Unclear(format!(
            "its inputs do not say how far it played. Frame {frame} was {}",
            ask.tell()
        )))
    }

    /// A sentence for the whole, and then one for each thing that happened.
    pub fn tell(&self) -> Vec<String> {
        let played = match self.has_moved {
            true => format!("it played {}", count(self.next, "frame")),
            false => "its inputs show no progress".to_owned(),
        };
        let mut lines = vec![format!(
            "{played} of the {} that are known, and sent {}",
            self.horizon,
            count(self.requests, "request")
        )];
        if let Some((frame, wait)) = self
            .longest_wait
            .filter(|(_, wait)| wait.seconds() >= WAITED.0 / 2.0)
        {
            lines.push(format!(
                "its longest wait that ended was {:.1} s, for frame {frame}, from {:.1} s",
                wait.seconds(),
                wait.since
            ));
        }
        let holes = Vec::from_iter(self.holes().take(TOLD).map(frames));
        if !holes.is_empty() {
            let more = if self.holes().nth(TOLD).is_some() {
                ", and more"
            } else {
                ""
            };
            lines.push(format!("never came: {}{more}", holes.join(", ")));
        }
        // Those that it has not played past explain a freeze, so they come first.
        let (open, past): (Vec<_>, Vec<_>) =
            self.asks.iter().partition(|(_, ask)| ask.to >= self.next);
        for (&from, ask) in open.into_iter().chain(past).take(TOLD) {
            lines.push(match ask.answered_at {
                None if ask.to < self.next => format!(
                    "{}: {}; the capture lacks the answer",
                    frames(from..ask.to + 1),
                    ask.asked()
                ),
                _ => format!("{}: {}", frames(from..ask.to + 1), ask.tell()),
            });
        }
        if self.asks.len() > TOLD {
            lines.push(format!(
                "and {}",
                count((self.asks.len() - TOLD) as u64, "more request")
            ));
        }
        lines
    }
}

impl Ask {
    fn asked(&self) -> String {
        match self.times {
            1 => format!("asked for once, at {:.1} s", self.first_at),
            times => format!(
                "asked for {times} times, from {:.1} s to {:.1} s",
                self.first_at, self.last_at
            ),
        }
    }

    fn tell(&self) -> String {
        match self.answered_at {
            Some(at) => format!("{}, and sent at {at:.1} s", self.asked()),
            None => format!("{}, and never came", self.asked()),
        }
    }
}

fn frames(range: Range<u64>) -> String {
    match range.end - range.start {
        1 => format!("frame {}", range.start),
        _ => format!("frames {} to {}", range.start, range.end - 1),
    }
}
