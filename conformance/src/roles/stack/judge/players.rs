//! How far each player and spectator has come.

use std::ops::{Index, IndexMut};

use tickspec_spec::rules::*;

use crate::contract::{Judged, Play, Tally, fail, require};
use crate::net::{Links, Roster, Standing, node_name};
use crate::roles::stack::{NodeReply, NodeState, Tokens};

#[derive(Clone, Default)]
pub struct Player {
    /// Its seat. Once a node has gone, seats may move or pass on, so it keeps each that it has had.
    pub seats: Vec<i64>,
    pub state: NodeState,
    pub standing: Standing,
    /// Its first frame, and when it confirmed that.
    first: Option<(i64, u64)>,
    pub last_frame: Option<i64>,
    /// How many frames it has confirmed, and how many it had at its recovery.
    pub frames: u64,
    pub frames_at_recovery: u64,
    /// When it last confirmed a frame.
    pub advanced_at: u64,
    /// For each player, one more than the latest epoch of its tokens that this one has confirmed.
    pub freshness: Vec<u8>,
    /// When one of those last rose.
    pub freshened_at: u64,
    pub finished: bool,
}

/// Indexed by node. Of the server, only the standing is kept.
pub struct Players {
    roster: Roster,
    all: Vec<Player>,
    /// The longest wait for a frame, and the longest part of one that came after the last fault.
    pub longest_stall: (u64, u64),
    /// The first input that a player confirmed though no packet can have brought it.
    pub bypass: Option<String>,
}

impl Index<usize> for Players {
    type Output = Player;

    fn index(&self, node: usize) -> &Player {
        &self.all[node]
    }
}

impl IndexMut<usize> for Players {
    fn index_mut(&mut self, node: usize) -> &mut Player {
        &mut self.all[node]
    }
}

impl Players {
    pub fn new(roster: Roster) -> Self {
        let player = Player {
            freshness: vec![0; roster.players],
            ..Player::default()
        };
        Self {
            roster,
            all: vec![player; roster.bound()],
            longest_stall: (0, 0),
            bypass: None,
        }
    }

    pub fn name(&self, node: usize) -> String {
        node_name(node, self.roster.players)
    }

    /// The players and spectators who are in the match now.
    pub fn present<'a>(&'a self, links: &'a Links) -> impl Iterator<Item = (usize, &'a Player)> {
        let nodes = links
            .attendance
            .present()
            .filter(|&node| !self.roster.is_server(node));
        nodes.map(|node| (node, &self.all[node]))
    }

    /// The players alone, whether or not they are in the match.
    pub fn seated(&self) -> &[Player] {
        &self.all[..self.roster.players]
    }

    pub fn note_state(&mut self, node: usize, reply: &NodeReply, links: &Links) {
        let player = &mut self.all[node];
        // Until a player plays, its seat may be a placeholder.
        let is_settled = reply.state == NodeState::Playing || !reply.confirmed.is_empty();
        if let Some(seat) = reply.seat.filter(|&seat| seat >= 0 && is_settled) {
            player
                .seats
                .retain(|&other| links.attendance.has_anyone_gone() && other != seat);
            player.seats.push(seat);
            player
                .seats
                .drain(..player.seats.len().saturating_sub(self.roster.bound()));
        }
        if reply.state == NodeState::Disconnected {
            player.standing = Standing::Quit;
        } else if is_settled {
            player.standing = Standing::Connected;
        }
        (player.state, player.finished) = (reply.state, player.finished || reply.finished);
    }

    pub fn confirm(
        &mut self,
        node: usize,
        frame: i64,
        now: u64,
        links: &Links,
        tally: &mut Tally,
    ) -> Judged {
        if self.roster.is_server(node) {
            return Ok(());
        }
        if let Some(last) = self.all[node].last_frame {
            require!(
                tally,
                STACK_FRAMES_CONSECUTIVE,
                frame.checked_sub(last) == Some(1),
                format!("frame {}", last.saturating_add(1)),
                format!(
                    "{} confirms frame {frame} after frame {last}",
                    self.name(node)
                )
            );
            self.note_wait(self.all[node].advanced_at, now, links);
        }
        let player = &mut self.all[node];
        player.first.get_or_insert((frame, now));
        (player.last_frame, player.advanced_at) = (Some(frame), now);
        player.frames += 1;
        Ok(())
    }

    /// Follows a token that a node confirms back to each player whose it may be.
    pub fn trace(
        &mut self,
        node: usize,
        seat: i64,
        token: i64,
        tokens: &mut Tokens,
        links: &Links,
    ) {
        if self.roster.is_server(node) {
            return;
        }
        let (mut may_have_come, mut stranger) = (false, None);
        for owner in 0..self.roster.players {
            let seats = &self.all[owner].seats;
            if (seats.is_empty() || seats.contains(&seat))
                && let Some(offer) = tokens.shown(owner, token)
            {
                let player = &mut self.all[node];
                if player.freshness[owner] <= offer.epoch {
                    player.freshness[owner] = offer.epoch + 1;
                    player.freshened_at = player.advanced_at;
                }
                may_have_come |= owner == node || links.newest_news[node] >= Some(offer.first_at);
                stranger = Some(owner);
            }
        }
        if let Some(owner) = stranger
            && !may_have_come
            && self.bypass.is_none()
        {
            self.bypass = Some(format!(
                "{} confirms an input of player {owner} before any packet can have brought it",
                self.name(node)
            ));
        }
    }

    /// The last frame that everyone has confirmed who still may.
    pub fn settled(&self, links: &Links) -> Option<i64> {
        let stays = |&node: &usize| !self.roster.is_server(node) && !links.attendance.goes(node);
        let nodes = self.roster.nodes().filter(stays);
        nodes.map(|node| self.all[node].last_frame).min().flatten()
    }

    /// Two who have confirmed frames, but none with the same number.
    pub fn strangers(&self, links: &Links) -> Option<(usize, usize)> {
        let started = || {
            self.present(links)
                .filter(|(_, player)| player.first.is_some())
        };
        let (behind, slow) = started().min_by_key(|(_, player)| player.last_frame)?;
        let (ahead, fast) = started().max_by_key(|(_, player)| player.first)?;
        (slow.last_frame? < fast.first?.0).then_some((behind, ahead))
    }

    pub fn judge_shared(&self, links: &Links, tally: &mut Tally) -> Judged {
        if self.present(links).count() > 1 {
            tally.exercise(STACK_FRAMES_SHARED);
        }
        let Some((behind, ahead)) = self.strangers(links) else {
            return Ok(());
        };
        let frames = |node: usize| {
            let first = self.all[node].first.unwrap_or_default().0;
            format!(
                "frames {first} to {}",
                self.all[node].last_frame.unwrap_or_default()
            )
        };
        fail!(
            STACK_FRAMES_SHARED,
            "some frame number that both players confirm",
            format!(
                "{} confirms {}, and {} {}, so nothing was compared",
                self.name(behind),
                frames(behind),
                self.name(ahead),
                frames(ahead)
            )
        )
    }

    pub fn are_seatless(&self) -> bool {
        self.seated()
            .iter()
            .all(|player| player.seats.is_empty() && player.frames > 0)
    }

    /// How well the match has been played until now.
    pub fn play(&mut self, tokens: &Tokens, links: &Links, now: u64) -> Play {
        let (delivered, taken) = tokens.delivered();
        let mut play = Play {
            delivered,
            taken,
            ..Play::default()
        };
        for node in 0..self.roster.players {
            let Player {
                first,
                finished,
                advanced_at,
                frames,
                ..
            } = self.all[node];
            let Some((_, since)) = first else { continue };
            let is_done = finished || links.attendance.has_anyone_gone();
            let until = if is_done { advanced_at } else { now };
            self.note_wait(advanced_at, until, links);
            (play.frames, play.ms) = (play.frames + frames - 1, play.ms + until - since);
        }
        (play.longest_stall_ms, play.longest_healthy_stall_ms) = self.longest_stall;
        play
    }

    fn note_wait(&mut self, since: u64, until: u64, links: &Links) {
        let healthy = until.saturating_sub(since.max(links.last_trouble.unwrap_or(0)));
        // The wait for a node that has gone is as long as the timeout, however good the netcode.
        let healthy = if links.attendance.has_anyone_gone() {
            0
        } else {
            healthy
        };
        self.longest_stall = (
            self.longest_stall.0.max(until - since),
            self.longest_stall.1.max(healthy),
        );
    }
}
