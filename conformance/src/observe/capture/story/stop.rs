//! Whether a seat was still playing at the end of its story, and if not, why.

use super::pace::Stretch;
use super::tell::frames;
use super::{Story, Wait};
use crate::base::count;

/// A seat has stopped once it has waited for this many inputs and seconds.
const STOPPED_INPUTS: u64 = 20;
const STOPPED_SECONDS: f64 = 1.0;
/// It gets longer if it is still asking, or if the match may have ended with no notice.
const ASKING_SECONDS: f64 = 3.0;
const STARVED_SECONDS: f64 = 2.0;
/// A seat is ignored once so many changes of its input, over so many seconds, are in no frame.
const IGNORED_CHANGES: u64 = 10;
const IGNORED_SECONDS: f64 = 3.0;
/// Less than this many frames, or than a second of them, is too little play to judge.
const ENOUGH_FRAMES: u64 = 30;
/// A seat lags if it plays under this share of the frames, and is this many seconds behind.
const LAGGING_SHARE: f64 = 0.75;
const LAGGING_SECONDS: f64 = 2.0;
/// A room crawls if it makes frames at under this share of the rate that it began with.
const CRAWLING_SHARE: f64 = 0.25;

fn is_enough(stretch: &Stretch) -> bool {
    stretch.published() >= ENOUGH_FRAMES && stretch.seconds() >= STOPPED_SECONDS
}

impl Wait {
    fn has_lasted(self, seconds: f64) -> bool {
        self.seconds() >= seconds && self.inputs >= STOPPED_INPUTS
    }
}

impl Story {
    /// Whether the capture shows it playing for long enough to tell.
    pub fn has_played(&self) -> bool {
        let has_followed = if self.has_index {
            self.next - self.first_index >= ENOUGH_FRAMES
        } else {
            self.inputs >= STOPPED_INPUTS
        };
        has_followed && self.pace.whole().as_ref().is_some_and(is_enough)
    }

    /// Why it seems to have frozen, to follow its name.
    pub fn freeze(&self) -> Option<String> {
        self.stuck_at_a_frame()
            .or_else(|| self.asking_in_vain())
            .or_else(|| self.starved())
            .or_else(|| self.left_in_the_old_match())
            .or_else(|| self.silent_after_a_loss())
            .or_else(|| self.too_slow())
            .map(|why| format!("froze: {why}"))
            .or_else(|| self.progress_unseen())
            .or_else(|| self.ignored())
    }

    /// A capture cannot tell a player who has quit from one whose program hangs.
    pub fn departure(&self) -> Option<String> {
        let whole = self.pace.whole().filter(is_enough)?;
        if self.inputs == 0 {
            return Some(format!(
                "sent no input after {:.1} s, and was taken to have quit",
                whole.from.at
            ));
        }
        let silence = self.pace.silence().filter(is_enough)?;
        Some(format!(
            "sent no input after {:.1} s, and was taken to have quit",
            silence.from.at
        ))
    }

    fn stuck_at_a_frame(&self) -> Option<String> {
        let frame = self.next;
        let wait = self.wait?;
        let ask = self
            .covering(frame)
            .max_by(|a, b| a.last_at.total_cmp(&b.last_at));
        let is_asking = ask.is_some_and(|ask| wait.until - ask.last_at < STOPPED_SECONDS);
        if !wait.has_lasted(if is_asking {
            ASKING_SECONDS
        } else {
            STOPPED_SECONDS
        }) {
            return None;
        }
        let stopped = format!(
            "play stopped at frame {frame}, from {:.1} s to its last input at {:.1} s",
            wait.since, wait.until
        );
        match (ask, self.has_come(frame)) {
            // It may be a client that leaves `frame_index` at 0.
            (_, true) | (None, _) if self.next == 0 => None,
            (None, true) => Some(format!("{stopped}, though that frame came")),
            (None, false) => Some(format!(
                "{stopped}. That frame never came, and was never asked for: see lockstep_client.repair.ask"
            )),
            (Some(ask), _) => {
                let hint = match (is_asking, ask.times) {
                    (true, _) if ask.answered_at.is_some() => {
                        "The answers had no effect: see lockstep_client.window.store"
                    }
                    (true, _) => "See room.repair.answer",
                    (false, 1) => {
                        "The request was never repeated: see lockstep_client.repair.retry"
                    }
                    (false, _) => "Then the requests stopped: see lockstep_client.repair.retry",
                };
                Some(format!(
                    "{stopped}. Frame {frame} was {}. {hint}",
                    ask.tell()
                ))
            }
        }
    }

    /// A client asks only for what it cannot go on without, whatever its inputs say.
    fn asking_in_vain(&self) -> Option<String> {
        let last_input = self.pace.last_input?;
        let mut asks = self.asks.iter();
        let (frame, ask) = asks.find(|(_, ask)| {
            ask.last_at - ask.first_at >= ASKING_SECONDS
                && last_input.at - ask.last_at < STOPPED_SECONDS
        })?;
        // The answer may have come in the last moments.
        let is_answered = ask.answered_at.is_some() && self.next > *frame;
        (!is_answered).then(|| format!("frame {frame} was {}. See room.repair.answer", ask.tell()))
    }

    fn starved(&self) -> Option<String> {
        let wait = self
            .starving
            .filter(|wait| wait.has_lasted(STARVED_SECONDS) && !self.has_ended)?;
        let what = match self.horizon {
            0 => "it was never sent a frame".to_owned(),
            known => format!(
                "it was sent no frame after frame {}, and no `match_end`",
                known - 1
            ),
        };
        Some(format!(
            "{what}, though it sent inputs from {:.1} s to {:.1} s. The room or the link to it has stopped: see room.tail.everyone",
            wait.since, wait.until
        ))
    }

    fn left_in_the_old_match(&self) -> Option<String> {
        let frame = self.old_index?;
        let wait = self.in_old_match?;
        wait.has_lasted(ASKING_SECONDS).then(|| {
            format!(
                "the frames began again, but from {:.1} s to {:.1} s it stayed at frame {frame} of the match before",
                wait.since, wait.until
            )
        })
    }

    fn ignored(&self) -> Option<String> {
        let unheard = self.echo.unheard()?;
        let is_long = unheard.until - unheard.since >= IGNORED_SECONDS;
        (is_long && unheard.changes >= IGNORED_CHANGES).then(|| {
            format!(
                "had no effect on the match: from {:.1} s to {:.1} s its input changed {} times, and no frame shows it. \
                 The room ignores it, or the link from it has stopped: see room.input.latest",
                unheard.since, unheard.until, unheard.changes
            )
        })
    }

    fn silent_after_a_loss(&self) -> Option<String> {
        let silence = self.pace.silence().filter(is_enough)?;
        // What is lost after it has gone is no cause of its going.
        let hole = self
            .holes()
            .next()
            .filter(|hole| self.has_moved() && hole.start <= silence.from.published)?;
        Some(format!(
            "it sent nothing after {:.1} s, and {} never came: see lockstep_client.input.every_tick",
            silence.from.at,
            frames(hole)
        ))
    }

    fn too_slow(&self) -> Option<String> {
        let closing = self.pace.closing()?;
        let usual_rate = self.pace.opening?.published_per_second();
        let behind = closing.to.published.saturating_sub(closing.to.played);
        let span = format!("from {:.1} s to {:.1} s", closing.from.at, closing.to.at);
        let published = count(closing.published(), "frame");
        let falls_behind = (closing.played() as f64) < LAGGING_SHARE * closing.published() as f64;
        if self.has_moved() && falls_behind && behind as f64 >= LAGGING_SECONDS * usual_rate {
            let played = closing.played();
            Some(format!(
                "{span} it played {played} of {published}, and ended {behind} behind"
            ))
        } else if !self.has_ended && closing.published_per_second() < CRAWLING_SHARE * usual_rate {
            Some(format!(
                "{span} it was sent only {published}, in a match that began at {usual_rate:.0} a second"
            ))
        } else {
            None
        }
    }

    /// It was sent a match, and nothing shows that it played.
    fn progress_unseen(&self) -> Option<String> {
        self.pace.whole().filter(is_enough)?;
        let old_hole = self
            .holes()
            .next()
            .filter(|hole| hole.end + ENOUGH_FRAMES < self.horizon);
        let lack = match old_hole {
            _ if self.inputs == 0 && self.has_come(0) => {
                return Some(
                    "may have frozen: the capture has its match from frame 0, and no input of its"
                        .to_owned(),
                );
            }
            _ if self.has_moved() || self.inputs < STOPPED_INPUTS => return None,
            Some(hole) => match self.covering(hole.start).next() {
                Some(ask) => format!(". Frame {} was {}", hole.start, ask.tell()),
                None => format!(", and {} never came", frames(hole)),
            },
            None if self.has_index => ": see lockstep_client.input.frame_index".to_owned(),
            // Every frame came, and that is all that such a game's packets can show.
            None => return None,
        };
        Some(format!(
            "may have frozen: its inputs do not say how far it played{lack}"
        ))
    }
}
