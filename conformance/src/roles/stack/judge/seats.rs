//! Whether each seat holds only its own player's tokens.

use std::collections::BTreeMap;

use foldhash::HashMap;
use tickspec_spec::rules::*;

use super::players::Players;
use super::tokens::Tokens;
use crate::contract::{Judged, Tally, require};
use crate::net::{Network, NodeId};

#[derive(Default)]
pub struct Seats {
    /// A token for each seat that was confirmed before anyone had claimed the seat.
    unclaimed: HashMap<i64, i64>,
    /// Once a node has gone or has been away, a player may be moved to a seat before it hears of that. For each such
    /// seat and player, a token that it has yet to account for.
    moves: BTreeMap<(i64, NodeId), i64>,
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

    /// At the end of a match, everyone who remains must have owned to each seat that had its tokens.
    pub fn judge_moves(&self, players: &Players, network: &Network, tally: &mut Tally) -> Judged {
        for (&(seat, owner), token) in &self.moves {
            require!(
                tally,
                STACK_INPUT_OFFERED,
                players[owner].seats.contains(&seat) || !network.is_present(owner),
                "seat {seat} holds only tokens of a player who says that it has that seat",
                "seat {seat} is confirmed with the token {token}, which was offered to player {owner}"
            );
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
        let all = || players.roster.all_players();
        let was_offered = |player: NodeId| tokens.offered_to(player, token).is_some();
        let holders = || all().filter(|&player| players[player].seats.contains(&seat));
        let may_be_seatless =
            || all().any(|player| players[player].seats.is_empty() && was_offered(player));
        let is_claimed = holders().next().is_some();
        if !is_claimed && may_be_seatless() {
            self.unclaimed.insert(seat, token);
            return Ok(());
        }
        if players.may_seats_move
            && let Some(owner) = all().find(|&player| was_offered(player))
        {
            // With few input bits, a token may be several players'.
            if !holders().any(was_offered) && !may_be_seatless() && !tokens.are_shared() {
                self.moves.insert((seat, owner), token);
            }
            return Ok(());
        }
        let holds = is_claimed && holders().all(was_offered);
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
                |owner| players.roster.name(owner),
            );
            format!("seat {seat} is confirmed with the token {token}, which was offered to {owner}")
        };
        require!(tally, STACK_INPUT_OFFERED, holds, expected(), actual());
        Ok(())
    }
}
