//! How fast frames have come to a seat, and how fast it has played them.

/// The pace at the start is measured over this many seconds, and that at the end over the next, or
/// up to twice that.
const OPENING_SECONDS: f64 = 2.0;
const CLOSING_SECONDS: f64 = 4.0;

/// How far the seat and its room had come at one time.
#[derive(Clone, Copy)]
pub struct Mark {
    pub at: f64,
    pub played: u64,
    pub published: u64,
}

/// The time between two marks.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub from: Mark,
    pub to: Mark,
}

#[derive(Default)]
pub struct Pace {
    /// When the first frame came, and the newest.
    pub first_news: Option<Mark>,
    pub last_news: Option<Mark>,
    pub opening: Option<Stretch>,
    pub first_input: Option<Mark>,
    pub last_input: Option<Mark>,
    /// Two inputs, the second of which is the start of the next closing stretch.
    older_input: Option<Mark>,
    newer_input: Option<Mark>,
}

impl Stretch {
    pub fn seconds(self) -> f64 {
        self.to.at - self.from.at
    }

    pub fn played(self) -> u64 {
        self.to.played.saturating_sub(self.from.played)
    }

    pub fn published(self) -> u64 {
        self.to.published.saturating_sub(self.from.published)
    }

    pub fn published_per_second(self) -> f64 {
        self.published() as f64 / self.seconds()
    }
}

impl Pace {
    pub fn note_news(&mut self, mark: Mark) {
        let first = *self.first_news.get_or_insert(mark);
        if mark.at - first.at >= OPENING_SECONDS {
            self.opening.get_or_insert(Stretch {
                from: first,
                to: mark,
            });
        }
        self.last_news = Some(mark);
    }

    pub fn note_input(&mut self, mark: Mark) {
        self.first_input.get_or_insert(mark);
        self.last_input = Some(mark);
        let is_due = self
            .newer_input
            .is_none_or(|newer| mark.at - newer.at >= CLOSING_SECONDS);
        // A wait in the lobby is no part of the match.
        if is_due && self.first_news.is_some() {
            self.older_input = self.newer_input.replace(mark);
        }
    }

    /// From the first frame that came to the newest.
    pub fn whole(&self) -> Option<Stretch> {
        Some(Stretch {
            from: self.first_news?,
            to: self.last_news?,
        })
    }

    /// The seconds before its last input.
    pub fn closing(&self) -> Option<Stretch> {
        Some(Stretch {
            from: self.older_input?,
            to: self.last_input?,
        })
    }

    /// From its last input to the newest frame.
    pub fn silence(&self) -> Option<Stretch> {
        Some(Stretch {
            from: self.last_input?,
            to: self.last_news?,
        })
    }
}
