//! Whether each seat holds only its own player's tokens.

use foldhash::HashMap;
use tickspec_spec::rules::*;

use super::players::Players;
use crate::contract::{Judged, Tally, require};
use crate::roles::stack::Tokens;

#[derive(Default)]
pub struct Seats {
    /// A token for each seat that was confirmed before anyone had claimed the seat.
    unclaimed: HashMap<i64, i64>,
}

impl Seats {
    pub fn judge_unclaimed(
        &mut self,
        players: &Players,
        tokens: &Tokens,
        tally: &mut Tally,
    ) -> Judged {
        for (seat, token) in std::mem::take(&mut self.unclaimed) {
            self.judge(seat, token, players, tokens, tally)?;
        }
        Ok(())
    }

    pub fn judge(
        &mut self,
        seat: i64,
        token: i64,
        players: &Players,
        tokens: &Tokens,
        tally: &mut Tally,
    ) -> Judged {
        let all = || 0..players.seated().len();
        let was_offered = |player: usize| tokens.offered_to(player, token).is_some();
        let holders = || all().filter(|&player| players[player].seats.contains(&seat));
        let may_be_seatless =
            || all().any(|player| players[player].seats.is_empty() && was_offered(player));
        let is_claimed = holders().next().is_some();
        if !is_claimed && may_be_seatless() {
            self.unclaimed.insert(seat, token);
            return Ok(());
        }
        let holds = if players.has_anyone_gone {
            holders().any(was_offered) || may_be_seatless()
        } else {
            is_claimed && holders().all(was_offered)
        };
        let expected = || match holders().find(|&holder| !was_offered(holder)) {
            Some(holder) => format!(
                "seat {seat} holds only tokens that were offered to player {holder}, \
                 which says that it has that seat"
            ),
            None => format!("seat {seat} is empty, since no player says that it has that seat"),
        };
        let actual = || {
            let owner = all().find(|&player| was_offered(player)).map_or(
                "no one; if fewer bits get through, declare `input_bits`".to_owned(),
                |owner| players.name(owner),
            );
            format!("seat {seat} is confirmed with the token {token}, which was offered to {owner}")
        };
        require!(tally, STACK_INPUT_OFFERED, holds, expected(), actual());
        Ok(())
    }
}
