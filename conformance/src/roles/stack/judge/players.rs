//! How far each player and spectator has come.

use std::ops::{Index, IndexMut};

use tickspec_spec::rules::*;

use super::tokens::Tokens;
use crate::contract::{Judged, Play, Tally, fail, require};
use crate::net::{Ms, Network, NodeId, Roster, Standing};
use crate::roles::stack::{NodeReply, NodeState};

#[derive(Clone, Default)]
pub struct Player {
    /// Its seat. Once a node has gone, seats may move or pass on, so it keeps each that it has had.
    pub seats: Vec<i64>,
    pub state: NodeState,
    pub standing: Standing,
    /// Its first frame, and when it confirmed that.
    first_frame: Option<i64>,
    started_at: Ms,
    pub last_frame: Option<i64>,
    /// How many frames it has confirmed, and how many it had at its recovery.
    pub frames: u64,
    pub frames_at_recovery: u64,
    /// When it last confirmed a frame.
    pub advanced_at: Ms,
    /// For each player, one more than the latest epoch of its tokens that this one has confirmed.
    pub freshness: Vec<u32>,
    /// When one of those last rose.
    pub freshened_at: Ms,
    pub finished: bool,
}

/// Indexed by node. Of the server, only the standing is kept.
pub struct Players {
    pub roster: Roster,
    all: Vec<Player>,
    /// The first node that went. From then on seats may move, and a wait may outlast the timeout.
    pub leaver: Option<NodeId>,
    /// The longest wait for a frame, and the longest part of one that came after the last fault.
    longest_stall: Ms,
    pub longest_healthy_stall: Ms,
    /// The first input that a player confirmed though no packet can have brought it.
    pub bypass: Option<String>,
}

impl Index<NodeId> for Players {
    type Output = Player;

    fn index(&self, node: NodeId) -> &Player {
        &self.all[node]
    }
}

impl IndexMut<NodeId> for Players {
    fn index_mut(&mut self, node: NodeId) -> &mut Player {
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
            all: roster.for_each(player),
            leaver: None,
            longest_stall: Ms::ZERO,
            longest_healthy_stall: Ms::ZERO,
            bypass: None,
        }
    }

    /// The players and spectators who are in the match now.
    pub fn present<'a>(
        &'a self,
        network: &'a Network,
    ) -> impl Iterator<Item = (NodeId, &'a Player)> {
        let nodes = network
            .attendance
            .present()
            .filter(|&node| !self.roster.is_server(node));
        nodes.map(|node| (node, &self.all[node]))
    }

    /// The players alone, whether or not they are in the match.
    pub fn seated(&self) -> &[Player] {
        &self.all[..self.roster.players]
    }

    pub fn note_leavers(&mut self, network: &Network) {
        if self.leaver.is_none() {
            self.leaver = self
                .roster
                .nodes()
                .find(|&node| network.attendance.is_gone(node));
        }
    }

    pub fn note_state(&mut self, node: NodeId, reply: &NodeReply) {
        let player = &mut self.all[node];
        // Until a player plays, its seat may be a placeholder.
        let is_settled = reply.state == NodeState::Playing || !reply.confirmed.is_empty();
        if let Some(seat @ 0..) = reply.seat
            && is_settled
        {
            player
                .seats
                .retain(|&other| self.leaver.is_some() && other != seat);
            player.seats.push(seat);
            // One that names a new seat in every step must not cost ever more.
            player
                .seats
                .drain(..player.seats.len().saturating_sub(self.roster.bound()));
        }
        if reply.state == NodeState::Disconnected {
            player.standing = Standing::Quit;
        } else if is_settled {
            player.standing = Standing::Connected;
        }
        player.state = reply.state;
        player.finished |= reply.finished;
    }

    pub fn confirm(
        &mut self,
        node: NodeId,
        frame: i64,
        now: Ms,
        network: &Network,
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
                    self.roster.name(node)
                )
            );
            self.note_wait(self.all[node].advanced_at, now, network);
        }
        let player = &mut self.all[node];
        if player.first_frame.is_none() {
            player.first_frame = Some(frame);
            player.started_at = now;
        }
        player.last_frame = Some(frame);
        player.advanced_at = now;
        player.frames += 1;
        Ok(())
    }

    /// Follows a token that a node confirms back to each player whose it may be.
    pub fn trace(
        &mut self,
        node: NodeId,
        seat: i64,
        token: i64,
        tokens: &mut Tokens,
        network: &Network,
    ) {
        if self.roster.is_server(node) {
            return;
        }
        let mut may_have_come = false;
        let mut stranger = None;
        for owner in self.roster.all_players() {
            let seats = &self.all[owner].seats;
            if (seats.is_empty() || seats.contains(&seat))
                && let Some(offer) = tokens.shown(owner, token)
            {
                let player = &mut self.all[node];
                if player.freshness[owner] <= offer.epoch {
                    player.freshness[owner] = offer.epoch + 1;
                    player.freshened_at = player.advanced_at;
                }
                may_have_come |= owner == node || network.newest_news[node] >= Some(offer.first_at);
                stranger = Some(owner);
            }
        }
        if let Some(owner) = stranger
            && !may_have_come
            && self.bypass.is_none()
        {
            self.bypass = Some(format!(
                "{} confirms an input of player {owner} before any packet can have brought it",
                self.roster.name(node)
            ));
        }
    }

    /// The last frame that everyone has confirmed who still may.
    pub fn settled(&self, network: &Network) -> Option<i64> {
        let stays =
            |&node: &NodeId| !self.roster.is_server(node) && !network.attendance.is_to_go(node);
        let nodes = self.roster.nodes().filter(stays);
        nodes.map(|node| self.all[node].last_frame).min().flatten()
    }

    /// Two who have confirmed frames, but none with the same number: the one behind, and then the
    /// one ahead.
    pub fn strangers(&self, network: &Network) -> Option<[NodeId; 2]> {
        let started = || {
            self.present(network)
                .filter(|(_, player)| player.first_frame.is_some())
        };
        let (behind, slow) = started().min_by_key(|(_, player)| player.last_frame)?;
        let (ahead, fast) =
            started().max_by_key(|(_, player)| (player.first_frame, player.started_at))?;
        (slow.last_frame < fast.first_frame).then_some([behind, ahead])
    }

    pub fn judge_shared(&self, network: &Network, tally: &mut Tally) -> Judged {
        if self.present(network).count() > 1 {
            tally.exercise(STACK_FRAMES_SHARED);
        }
        let Some([behind, ahead]) = self.strangers(network) else {
            return Ok(());
        };
        let frames = |node: NodeId| {
            let first = self.all[node].first_frame.unwrap_or_default();
            let last = self.all[node].last_frame.unwrap_or_default();
            format!("frames {first} to {last}")
        };
        fail!(
            STACK_FRAMES_SHARED,
            "some frame number that both players confirm",
            format!(
                "{} confirms {}, and {} {}, so nothing was compared",
                self.roster.name(behind),
                frames(behind),
                self.roster.name(ahead),
                frames(ahead)
            )
        )
    }

    /// Whether every player and spectator had confirmed a frame by then.
    pub fn had_all_started(&self, time: Ms) -> bool {
        let mut nodes = self
            .roster
            .nodes()
            .filter(|&node| !self.roster.is_server(node));
        nodes.all(|node| self.all[node].first_frame.is_some() && self.all[node].started_at <= time)
    }

    pub fn are_seatless(&self) -> bool {
        self.seated()
            .iter()
            .all(|player| player.seats.is_empty() && player.frames > 0)
    }

    /// How well the match has been played until now.
    pub fn play(&mut self, tokens: &Tokens, network: &Network, now: Ms) -> Play {
        let mut play = tokens.delivered();
        for node in self.roster.all_players() {
            let player = &self.all[node];
            if player.frames == 0 {
                continue;
            }
            let is_done = player.finished || self.leaver.is_some();
            let until = if is_done { player.advanced_at } else { now };
            play.frames += player.frames - 1;
            play.time += until - player.started_at;
            self.note_wait(player.advanced_at, until, network);
        }
        play.longest_stall = self.longest_stall;
        play.longest_healthy_stall = self.longest_healthy_stall;
        play
    }

    fn note_wait(&mut self, since: Ms, until: Ms, network: &Network) {
        self.longest_stall = self.longest_stall.max(until - since);
        // The wait for a node that has gone is as long as the timeout, however good the netcode.
        if self.leaver.is_none() {
            let healthy_since = since.max(network.links.last_trouble.unwrap_or_default());
            self.longest_healthy_stall = self
                .longest_healthy_stall
                .max(until.saturating_sub(healthy_since));
        }
    }
}
