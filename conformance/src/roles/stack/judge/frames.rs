//! What must hold of every tick.

use foldhash::HashMap;
use tickspec_spec::rules::*;

use crate::base::clip;
use crate::contract::{Judged, Play, StackProfile, Tally, fail, require};
use crate::net::{Links, node_name};
use crate::roles::stack::{Confirmed, NodeReply, NodeState, Tokens};

#[derive(Clone, Default)]
pub struct Player {
    pub seat: Option<i64>,
    pub state: NodeState,
    /// Its first frame, and when it confirmed that.
    first: Option<(i64, u64)>,
    pub last_frame: Option<i64>,
    /// How many frames it has confirmed.
    pub frames: u64,
    /// When it last confirmed a frame.
    pub advanced_at: u64,
    /// For each player, one more than the latest epoch of its tokens that this one has confirmed.
    pub freshness: Vec<u8>,
    pub finished: bool,
}

pub struct Frames {
    profile: StackProfile,
    pub players: Vec<Player>,
    /// The first account of each frame that some player has yet to confirm, and who gave it.
    frames: HashMap<i64, (Vec<Vec<i64>>, usize)>,
    /// A token for each seat that was confirmed before anyone had claimed the seat.
    unclaimed: HashMap<i64, i64>,
    /// The longest wait for a frame, and the longest part of one that came after the last fault.
    longest_stall: (u64, u64),
    /// The first input that a player confirmed though no packet can have brought it.
    pub bypass: Option<String>,
}

/// Zeros and empty seats at the end say nothing.
fn normalised(mut inputs: Vec<Vec<i64>>) -> Vec<Vec<i64>> {
    for tokens in inputs.iter_mut() {
        tokens.retain(|&token| token != 0);
    }
    while inputs.pop_if(|tokens| tokens.is_empty()).is_some() {}
    inputs
}

impl Frames {
    pub fn new(profile: StackProfile, players: usize) -> Self {
        let player = Player {
            freshness: vec![0; players],
            ..Player::default()
        };
        Self {
            profile,
            players: vec![player; players],
            frames: HashMap::default(),
            unclaimed: HashMap::default(),
            longest_stall: (0, 0),
            bypass: None,
        }
    }

    fn name(&self, node: usize) -> String {
        node_name(node, self.players.len())
    }

    /// Judges a tick in which no node disconnected, and takes the confirmed frames out of its
    /// replies.
    pub fn judge(
        &mut self,
        replies: &mut [NodeReply],
        tokens: &mut Tokens,
        links: &Links,
        now: u64,
        tally: &mut Tally,
    ) -> Judged {
        for (player, reply) in self.players.iter_mut().zip(&*replies) {
            // Until a player plays, its seat may be a placeholder.
            let is_settled = reply.state == NodeState::Playing || !reply.confirmed.is_empty();
            player.seat = reply
                .seat
                .filter(|&seat| seat >= 0 && is_settled)
                .or(player.seat);
            (player.state, player.finished) = (reply.state, player.finished || reply.finished);
        }
        for (seat, token) in std::mem::take(&mut self.unclaimed) {
            self.offered(seat, token, tokens, tally)?;
        }
        for (node, reply) in replies.iter_mut().enumerate() {
            if let Some(limit) = self.profile.max_datagram {
                for size in reply
                    .send
                    .iter()
                    .filter(|packet| !packet.reliable)
                    .map(|packet| packet.packet.len())
                {
                    require!(
                        tally,
                        STACK_LINK_DATAGRAM,
                        size <= limit,
                        "at most {limit} bytes",
                        format!("{} sends a packet of {size} bytes", self.name(node))
                    );
                }
            }
            for confirmed in reply.confirmed.drain(..) {
                self.confirmed(node, confirmed, tokens, links, now, tally)?;
            }
        }
        Ok(())
    }

    /// Two players who have confirmed frames, but none with the same number.
    pub fn strangers(&self) -> Option<(usize, usize)> {
        let nodes = || (0..self.players.len()).filter(|&node| self.players[node].first.is_some());
        let behind = nodes().min_by_key(|&node| self.players[node].last_frame)?;
        let ahead = nodes().max_by_key(|&node| self.players[node].first)?;
        (self.players[behind].last_frame? < self.players[ahead].first?.0).then_some((behind, ahead))
    }

    pub fn shared(&self, tally: &mut Tally) -> Judged {
        let frames = |node: usize| {
            let Player {
                first, last_frame, ..
            } = self.players[node];
            format!(
                "frames {} to {}",
                first.unwrap_or_default().0,
                last_frame.unwrap_or_default()
            )
        };
        if self.players.len() > 1 {
            tally.exercise(STACK_FRAMES_SHARED);
        }
        match self.strangers() {
            None => Ok(()),
            Some((behind, ahead)) => fail!(
                STACK_FRAMES_SHARED,
                "some frame number that both players confirm",
                format!(
                    "player {behind} confirms {}, and player {ahead} {}, so nothing was compared",
                    frames(behind),
                    frames(ahead)
                )
            ),
        }
    }

    /// How well the match has been played until now.
    pub fn play(&mut self, tokens: &Tokens, links: &Links, now: u64) -> Play {
        let (delivered, taken) = tokens.delivered();
        let mut play = Play {
            delivered,
            taken,
            ..Play::default()
        };
        for node in 0..self.players.len() {
            let Player {
                first: Some((_, since)),
                finished,
                advanced_at,
                frames,
                ..
            } = self.players[node]
            else {
                continue;
            };
            let until = if finished { advanced_at } else { now };
            self.note_wait(advanced_at, until, links);
            (play.frames, play.ms) = (play.frames + frames - 1, play.ms + until - since);
        }
        (play.longest_stall_ms, play.longest_healthy_stall_ms) = self.longest_stall;
        play
    }

    fn note_wait(&mut self, since: u64, until: u64, links: &Links) {
        let healthy = until.saturating_sub(since.max(links.last_trouble.unwrap_or(0)));
        self.longest_stall = (
            self.longest_stall.0.max(until - since),
            self.longest_stall.1.max(healthy),
        );
    }

    /// Follows a token that a player confirms back to each player whose it may be.
    fn trace(&mut self, node: usize, seat: i64, token: i64, tokens: &mut Tokens, links: &Links) {
        let (mut may_have_come, mut stranger) = (false, None);
        for owner in 0..self.players.len() {
            if self.players[owner].seat.is_none_or(|own| own == seat)
                && let Some(offer) = tokens.shown(owner, token)
            {
                let freshness = &mut self.players[node].freshness[owner];
                *freshness = (*freshness).max(offer.epoch + 1);
                may_have_come |= owner == node || links.newest_news[node] >= Some(offer.first_at);
                stranger = Some(owner);
            }
        }
        if let Some(owner) = stranger
            && !may_have_come
            && self.bypass.is_none()
        {
            self.bypass = Some(format!(
                "player {node} confirms an input of player {owner} before any packet can \
                 have brought it"
            ));
        }
    }

    fn confirmed(
        &mut self,
        node: usize,
        Confirmed { frame, inputs }: Confirmed,
        tokens: &mut Tokens,
        links: &Links,
        now: u64,
        tally: &mut Tally,
    ) -> Judged {
        let inputs = normalised(inputs);
        if let Some(last) = self.players.get(node).and_then(|player| player.last_frame) {
            let actual = || format!("player {node} confirms frame {frame} after frame {last}");
            require!(
                tally,
                STACK_FRAMES_CONSECUTIVE,
                frame.checked_sub(last) == Some(1),
                format!("frame {}", last.saturating_add(1)),
                actual()
            );
        }
        if let Some((first, witness)) = self.frames.get(&frame) {
            let actual = || {
                let tokens_of = |inputs: &[Vec<i64>], seat: usize| {
                    inputs.get(seat).cloned().unwrap_or_default()
                };
                let seats = 0..inputs.len().max(first.len());
                let seat = seats
                    .into_iter()
                    .find(|&seat| tokens_of(&inputs, seat) != tokens_of(first, seat))
                    .unwrap_or(0);
                let show =
                    |inputs: &[Vec<i64>]| clip(&format!("{:?}", tokens_of(inputs, seat)), 200);
                format!(
                    "in frame {frame}, {} has {} for seat {seat}, but {} has {}",
                    self.name(node),
                    show(&inputs),
                    self.name(*witness),
                    show(first)
                )
            };
            require!(
                tally,
                STACK_FRAMES_AGREE,
                inputs == *first,
                "the same inputs everywhere",
                actual()
            );
        }
        for (seat, token) in (0..)
            .zip(&inputs)
            .flat_map(|(seat, list)| list.iter().map(move |&token| (seat, token)))
        {
            self.offered(seat, token, tokens, tally)?;
            if node < tokens.players() {
                self.trace(node, seat, token, tokens, links);
            }
        }
        if let Some(player) = self.players.get_mut(node) {
            let waited_since = player.last_frame.map(|_| player.advanced_at);
            player.first.get_or_insert((frame, now));
            (player.last_frame, player.advanced_at) = (Some(frame), now);
            player.frames += 1;
            self.note_wait(waited_since.unwrap_or(now), now, links);
        }
        self.frames.entry(frame).or_insert((inputs, node));
        // A server that reports frames may be a little behind the players.
        let players = self.players.iter();
        let settled = players.map(|player| player.last_frame).min().flatten();
        settled.inspect(|frame| drop(self.frames.remove(&frame.saturating_sub(1024))));
        Ok(())
    }

    fn offered(&mut self, seat: i64, token: i64, tokens: &Tokens, tally: &mut Tally) -> Judged {
        let was_offered = |player: &usize| tokens.offered_to(*player, token).is_some();
        let with_seat = |seat: Option<i64>| {
            (0..self.players.len())
                .filter(|&player| self.players[player].seat == seat)
                .collect::<Vec<_>>()
        };
        let is_plain = (0..self.players.len())
            .filter(|&player| self.players[player].seat == Some(seat))
            .map(|player| was_offered(&player))
            .eq([true]);
        if is_plain {
            tally.exercise(STACK_INPUT_OFFERED);
            return Ok(());
        }
        let holders = with_seat(Some(seat));
        let holds = if holders.is_empty() {
            with_seat(None).iter().any(was_offered)
        } else {
            holders.iter().all(was_offered)
        };
        let expected = || match holders.iter().find(|holder| !was_offered(holder)) {
            Some(holder) => format!(
                "seat {seat} holds only tokens that were offered to player {holder}, \
                 which says that it has that seat"
            ),
            None => format!("seat {seat} is empty, since no player says that it has that seat"),
        };
        let actual = || {
            let owner = (0..self.players.len()).find(was_offered).map_or(
                "no one; if fewer bits get through, declare `input_bits`".to_owned(),
                |owner| self.name(owner),
            );
            format!("seat {seat} is confirmed with the token {token}, which was offered to {owner}")
        };
        if holds && holders.is_empty() {
            self.unclaimed.insert(seat, token);
        } else {
            require!(tally, STACK_INPUT_OFFERED, holds, expected(), actual());
        }
        Ok(())
    }
}
