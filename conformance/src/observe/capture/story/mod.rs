//! What happened to one seat in one match: the frames that came, its requests, and how far it played.

mod echo;
mod pace;
mod stop;
mod tell;

use std::collections::BTreeMap;
use std::ops::Range;

use tickspec_proto::FrameRequest;
use tickspec_reference::lockstep_client::MAX_REQUESTED_FRAMES;

use crate::wire::FrameList;
use echo::Echo;
use pace::{Mark, Pace};

/// A match is live for this many seconds after its newest frame came.
const LIVE_SECONDS: f64 = 1.0;

/// The requests that begin at one frame.
struct Ask {
    to: u64,
    times: u64,
    first_at: f64,
    last_at: f64,
    /// When that frame first came after the last of them.
    answered_at: Option<f64>,
}

/// A run of inputs in which the seat gets no further.
#[derive(Clone, Copy)]
struct Wait {
    since: f64,
    until: f64,
    inputs: u64,
}

#[derive(Default)]
pub struct Story {
    /// How many runs of frames, and how many requests, are remembered.
    capacity: usize,
    /// Whether the game's inputs have a `frame_index`.
    has_index: bool,
    /// The start and the end of each run of frames that came.
    came: BTreeMap<u64, u64>,
    /// How many frames are known to exist.
    horizon: u64,
    has_ended: bool,
    asks: BTreeMap<u64, Ask>,
    pub(super) requests: u64,
    pub(super) inputs: u64,
    /// The `frame_index` of its first input, and the highest.
    first_index: u64,
    next: u64,
    /// How far it had played in the match before. It may send that until it hears of this one.
    old_index: Option<u64>,
    /// For as long as it has.
    in_old_match: Option<Wait>,
    /// For a frame that is known to exist.
    wait: Option<Wait>,
    /// For a frame that is not.
    starving: Option<Wait>,
    /// The longest wait that ended, and its frame.
    longest_wait: Option<(u64, Wait)>,
    pace: Pace,
    pub(super) echo: Echo,
}

impl Wait {
    fn seconds(self) -> f64 {
        self.until - self.since
    }

    /// Begins a wait with an input, or adds one to it.
    fn extend(wait: &mut Option<Self>, at: f64) {
        let wait = wait.get_or_insert(Self {
            since: at,
            until: at,
            inputs: 0,
        });
        wait.until = at;
        wait.inputs += 1;
    }
}

impl Story {
    pub fn new(capacity: usize, has_index: bool) -> Self {
        Self {
            capacity,
            has_index,
            ..Self::default()
        }
    }

    /// The same seat's story in the next match.
    pub fn sequel(&self) -> Self {
        Self {
            old_index: (self.next > 0).then_some(self.next),
            ..Self::new(self.capacity, self.has_index)
        }
    }

    fn has_moved(&self) -> bool {
        self.next > self.first_index
    }

    /// If a client that has changed its address could have this story first and then `later`, how
    /// many frames it played between them. Any other client begins at frame 0, or with the capture.
    pub fn frames_until(&self, later: &Self) -> Option<u64> {
        let is_after = later.pace.first_input?.at > self.pace.last_input?.at - LIVE_SECONDS;
        let gap = later.first_index.checked_sub(self.next)?;
        let is_near = gap <= MAX_REQUESTED_FRAMES as u64;
        (self.has_moved() && later.has_moved() && is_after && is_near).then_some(gap)
    }

    /// The seat sends an input with this `frame_index`.
    pub fn plays(&mut self, index: u64, at: f64) {
        if self
            .old_index
            .is_some_and(|old| index >= old && index > self.horizon)
        {
            return Wait::extend(&mut self.in_old_match, at);
        }
        self.old_index = None;
        let is_live = self
            .pace
            .last_news
            .is_some_and(|news| at - news.at < LIVE_SECONDS);
        if index < self.next && !is_live {
            // It is in the lobby of the next match.
            return;
        }
        if self.inputs == 0 {
            self.first_index = index;
        }
        self.inputs += 1;
        if index > self.next {
            self.end_wait(at);
            self.next = index;
        }
        if self.has_index && self.next < self.horizon {
            Wait::extend(&mut self.wait, at);
        } else if !self.has_ended {
            Wait::extend(&mut self.starving, at);
        }
        self.pace.note_input(Mark {
            at,
            played: self.next,
            published: self.horizon,
        });
    }

    fn end_wait(&mut self, at: f64) {
        self.starving = None;
        let longest = self.longest_wait.map_or(0.0, |(_, wait)| wait.seconds());
        if let Some(wait) = self.wait.take().map(|wait| Wait { until: at, ..wait })
            && wait.seconds() > longest
        {
            self.longest_wait = Some((self.next, wait));
        }
    }

    pub fn asks(&mut self, FrameRequest { from, to }: FrameRequest, at: f64) {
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
        if self.asks.len() > self.capacity {
            self.asks.pop_first();
        }
    }

    pub fn ends(&mut self, frames: u64) {
        self.horizon = frames;
        self.has_ended = true;
    }

    pub fn is_sent(&mut self, list: &FrameList, at: f64) {
        let (mut start, mut end) = (u64::from(list.first_frame), list.end());
        if end > self.horizon {
            self.horizon = end;
            self.starving = None;
            self.pace.note_news(Mark {
                at,
                played: self.next,
                published: end,
            });
        }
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
        if self.came.len() > self.capacity {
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

    pub fn has_asked_for(&self, list: &FrameList) -> bool {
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
}
