//! Numbers for one player's frames, where the server gives them none. They are lined up with the others' at
//! the first fresh token, which every player sees first in the same frame.

use super::books::{Books, Token, tokens_of};
use crate::roles::server::protocol::Frame;

#[derive(Default)]
pub enum Lineup {
    /// Its frames cannot be placed.
    #[default]
    Lost,
    /// The frames from the first that has this token, or a later one.
    Seeking(Token, Vec<Frame>),
    /// With the number of its next frame.
    Found(i64),
}

impl Lineup {
    /// Returns the frame, if it now has its number.
    pub fn take(&mut self, frame: Frame) -> Option<(i64, Frame)> {
        match self {
            Self::Lost => {}
            Self::Seeking(fresh, frames) => {
                if !frames.is_empty() || tokens_of(&frame).any(|token| token >= *fresh) {
                    frames.push(frame);
                }
            }
            Self::Found(next) => {
                *next += 1;
                return Some((*next - 1, frame));
            }
        }
        None
    }

    /// Returns the frames that have waited, once another player's has shown their place. `free` is the
    /// number to begin with, if no other player's frames have numbers.
    pub fn settle(&mut self, free: Option<i64>, books: &mut Books) -> Option<Vec<(i64, Frame)>> {
        let Self::Seeking(fresh, frames) = self else {
            return None;
        };
        let token = tokens_of(frames.first()?).find(|token| token >= fresh)?;
        let first = books.offer(token).and_then(|offer| offer.frame).or(free)?;
        let numbered = Vec::from_iter((first..).zip(std::mem::take(frames)));
        *self = Self::Found(first + numbered.len() as i64);
        Some(numbered)
    }
}
