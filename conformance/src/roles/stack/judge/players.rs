//! How far each player and spectator has come.

use std::ops::{Index, IndexMut};

use tickspec_spec::rules::*;

use super::tokens::Tokens;
use crate::contract::{Depth, Judged, Play, Tally, fail, require};
use crate::net::{Ms, Network, NodeId, Roster, Standing, Turn, Way};
use crate::roles::stack::{Confirmed, NodeReply, NodeState};

/// A rejoiner that is this many frames behind is catching up. A smaller gap may be mere jitter.
const FAR_BEHIND: u64 = 100;
/// It has gained on the others once it has closed one part in so many of the gap.
const GAP_PARTS: u64 = 10;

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
    /// When the newest token that it has confirmed was offered, and how old that was by then.
    newest_offer_at: Ms,
    pub token_age: Ms,
    pub finished: bool,
    /// Whether it has been away, and has not yet used that to go back to an earlier frame.
    may_go_back: bool,
    /// Since it was last away: when it first confirmed a token of its own that was offered after its return.
    pub back_at: Option<Ms>,
    /// Since it rejoined: how many frames it was behind at first, or when it last gained on the others.
    gap: Option<u64>,
    pub predictions: Depth,
}

/// Indexed by node. Of the server, only the standing is kept.
pub struct Players {
    pub roster: Roster,
    all: Vec<Player>,
    /// The first node that went, or dropped out. From then on a wait may outlast the timeout.
    pub leaver: Option<NodeId>,
    /// They may once a node has gone, or has been away.
    pub may_seats_move: bool,
    /// When a rejoiner last gained on the others.
    pub gained_at: Ms,
    skipped: u64,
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
            may_seats_move: false,
            gained_at: Ms::ZERO,
            skipped: 0,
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
            self.leaver = self.roster.nodes().find(|&node| network.is_out(node));
        }
        self.may_seats_move = self.leaver.is_some() || network.absences.has_begun;
    }

    pub fn turn(&mut self, node: NodeId, turn: Turn, now: Ms, network: &Network) {
        let player = &mut self.all[node];
        player.back_at = None;
        // It may also reconnect unasked, after an outage.
        player.may_go_back = network.absences.takes_rejoins() && turn != Turn::Rejoin(Way::Restart);
        let Turn::Rejoin(way) = turn else { return };
        player.state = NodeState::Connecting;
        player.standing = Standing::Connecting;
        player.advanced_at = now;
        player.gap = None;
        if way == Way::Restart {
            player.first_frame = None;
            player.last_frame = None;
        }
    }

    /// `disconnect` is what a disconnect in the reply amounts to.
    pub fn note_state(&mut self, node: NodeId, reply: &NodeReply, disconnect: Option<Standing>) {
        let player = &mut self.all[node];
        // Until a player plays, its seat may be a placeholder.
        let is_settled = reply.state == NodeState::Playing || !reply.confirmed.is_empty();
        if let Some(seat @ 0..) = reply.seat
            && is_settled
        {
            player
                .seats
                .retain(|&other| self.may_seats_move && other != seat);
            player.seats.push(seat);
            // One that names a new seat in every step must not cost ever more.
            player
                .seats
                .drain(..player.seats.len().saturating_sub(self.roster.bound()));
        }
        if let Some(standing) = disconnect {
            player.standing = standing;
        } else if is_settled {
            player.standing = Standing::Connected;
        } else if player.standing == Standing::Lapsed {
            player.standing = Standing::Connecting;
        }
        if let Some(frames) = reply.predicted {
            player.predictions.note(frames);
        }
        player.state = reply.state;
        player.finished |= reply.finished;
    }

    /// Whether a player who has been away begins again at this frame.
    pub fn goes_back(&mut self, node: NodeId, frame: i64) -> bool {
        let player = &mut self.all[node];
        let goes_back = player.may_go_back && Some(frame) <= player.last_frame;
        if goes_back {
            player.may_go_back = false;
            player.gap = None;
            player.first_frame = None;
            player.last_frame = None;
        }
        goes_back
    }

    pub fn judge_order(&self, node: NodeId, confirmed: &Confirmed, tally: &mut Tally) -> Judged {
        let frame = confirmed.frame;
        let Some(last) = self.all[node].last_frame else {
            return Ok(());
        };
        let name = || self.roster.name(node);
        if confirmed.loaded {
            require!(
                tally,
                STACK_FRAMES_CONSECUTIVE,
                frame > last,
                "a frame after {last}",
                format!("{} loads frame {frame} after frame {last}", name())
            );
        } else {
            require!(
                tally,
                STACK_FRAMES_CONSECUTIVE,
                frame.checked_sub(last) == Some(1),
                format!("frame {}", last.saturating_add(1)),
                format!("{} confirms frame {frame} after frame {last}", name())
            );
        }
        Ok(())
    }

    pub fn confirm(&mut self, node: NodeId, confirmed: &Confirmed, now: Ms, network: &Network) {
        if self.roster.is_server(node) {
            return;
        }
        if let Some(last) = self.all[node].last_frame {
            self.note_wait(self.all[node].advanced_at, now, network);
            if confirmed.loaded {
                let skipped = confirmed.frame.abs_diff(last).saturating_sub(1);
                self.skipped = self.skipped.saturating_add(skipped);
            }
        }
        let player = &mut self.all[node];
        if player.frames == 0 {
            player.started_at = now;
        }
        player.first_frame.get_or_insert(confirmed.frame);
        player.last_frame = Some(confirmed.frame);
        player.advanced_at = now;
        player.frames += 1;
        if network.absences.has_rejoined(node) {
            self.note_gain(node, confirmed.frame, now);
        }
    }

    /// A rejoiner may play the whole match again, which takes the longer the older the match is.
    fn note_gain(&mut self, node: NodeId, frame: i64, now: Ms) {
        let last_frames = self.all.iter().filter_map(|player| player.last_frame);
        let gap = last_frames.max().unwrap_or(frame).abs_diff(frame);
        let before = self.all[node].gap.get_or_insert(gap);
        if *before >= FAR_BEHIND && gap <= *before - *before / GAP_PARTS {
            *before = gap;
            self.gained_at = now;
        }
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
                if offer.at > player.newest_offer_at {
                    player.newest_offer_at = offer.at;
                    player.token_age = player.advanced_at.saturating_sub(offer.at);
                }
                let returned_at = network.absences.returned_at(node);
                if owner == node && returned_at.is_some_and(|at| offer.first_at >= at) {
                    player.back_at.get_or_insert(player.advanced_at);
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
        play.skipped = self.skipped;
        play.longest_stall = self.longest_stall;
        play.longest_healthy_stall = self.longest_healthy_stall;
        play
    }

    fn note_wait(&mut self, since: Ms, until: Ms, network: &Network) {
        self.longest_stall = self.longest_stall.max(until - since);
        // The wait for a node that has gone is as long as the timeout, however good the netcode.
        if self.leaver.is_none() && !network.absences.has_begun {
            let healthy_since = since.max(network.links.last_trouble.unwrap_or_default());
            self.longest_healthy_stall = self
                .longest_healthy_stall
                .max(until.saturating_sub(healthy_since));
        }
    }
}
