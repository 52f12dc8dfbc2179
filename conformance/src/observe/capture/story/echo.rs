//! Whether a client's inputs show in the frames. A capture does not say which seat is the client's, so
//! that is taken to be the one whose word has followed its inputs most often.

use std::collections::VecDeque;

use tickspec_reference::codec::MAX_SEATS;

/// How many of the client's newest words a frame may hold, since it lags by a round trip.
const RECENT_WORDS: usize = 256;

/// The client's changes of input since a seat's word last followed one.
#[derive(Clone, Copy)]
pub struct Unheard {
    pub since: f64,
    pub until: f64,
    pub changes: u64,
}

/// One seat's place in the frames.
#[derive(Clone, Copy, Default)]
struct Column {
    word: u32,
    times_followed: u64,
    unheard: Option<Unheard>,
}

#[derive(Default)]
pub struct Echo {
    /// The newest comes first.
    recent: VecDeque<u32>,
    changed_at: f64,
    changes_since_frame: usize,
    columns: [Column; MAX_SEATS],
}

impl Echo {
    pub fn note_input(&mut self, word: u32, at: f64) {
        if self.recent.front() != Some(&word) {
            self.recent.push_front(word);
            self.recent.truncate(RECENT_WORDS);
            self.changed_at = at;
            self.changes_since_frame += 1;
        }
    }

    /// The newest frame, which has a word for each seat.
    pub fn note_frame(&mut self, frame: &[u32]) {
        let changes = std::mem::take(&mut self.changes_since_frame);
        for (column, &word) in self.columns.iter_mut().zip(frame) {
            // A tap that begins and ends between two frames rightly shows in none.
            let mut since_frame = self.recent.iter().take(changes + 1);
            let was_away = since_frame.all(|&own| own != word);
            if word != column.word && self.recent.contains(&word) {
                column.times_followed += 1;
                column.unheard = None;
            } else if was_away && !self.recent.is_empty() {
                column.note_unheard(self.changed_at);
            }
            column.word = word;
        }
    }

    pub fn unheard(&self) -> Option<Unheard> {
        let columns = self.columns.iter();
        columns.max_by_key(|column| column.times_followed)?.unheard
    }
}

impl Column {
    fn note_unheard(&mut self, changed_at: f64) {
        let unheard = self.unheard.get_or_insert(Unheard {
            since: changed_at,
            until: changed_at,
            changes: 1,
        });
        if changed_at > unheard.until {
            unheard.until = changed_at;
            unheard.changes += 1;
        }
    }
}
