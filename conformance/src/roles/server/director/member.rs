//! One client of a room.

use std::collections::VecDeque;

use super::samples::Samples;
use super::stage::{Order, Stage};
use crate::net::{Ms, NodeId, Parting};
use crate::roles::server::judge::Token;
use crate::roles::server::protocol::DriverRequest;

/// A driver that has gone is left running for this long, to say its goodbye.
const FAREWELL: Ms = Ms(500);

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Player,
    /// It comes before all others, and goes from the lobby before the player with its number comes.
    Forerunner,
    /// One player too many.
    Extra,
}

#[derive(Clone, PartialEq)]
pub enum Presence {
    Launching,
    /// Its driver has said `hello`.
    Ready,
    Joining,
    Playing,
    /// Its line is cut, and it is to rejoin.
    Away,
    Returning,
    /// It has tried to rejoin, and was given this reason.
    Refused(String),
    Gone,
}

pub struct Member {
    pub node: NodeId,
    /// Its number in the room.
    pub player: usize,
    pub part: Part,
    pub presence: Presence,
    pub since: Ms,
    /// By the wall.
    pub launched_at: Ms,
    /// When it last reported a frame or a world.
    pub reported_at: Option<Ms>,
    /// Whether its driver has said `closed` since it last connected, and so may exit.
    pub has_closed: bool,
    pub has_rejoined: bool,
    pub is_stalled: bool,
    /// Whether it has given the server cause to drop it.
    pub may_be_dropped: bool,
    /// Once it has forged a seat, nothing more is owed to it.
    pub forges_until: Option<Ms>,
    pub input_at: Ms,
    pub last_tokens: VecDeque<Token>,
    pub samples: Samples,
    is_dismissed: bool,
}

impl Member {
    pub fn start(name: String, player: usize, part: Part, stage: &mut Stage) -> Self {
        let node = stage.enlist(name);
        stage.order(node, Order::Start);
        Self {
            node,
            player,
            part,
            presence: Presence::Launching,
            since: stage.now,
            launched_at: stage.wall,
            reported_at: None,
            has_closed: false,
            has_rejoined: false,
            is_stalled: false,
            may_be_dropped: false,
            forges_until: None,
            input_at: Ms::ZERO,
            last_tokens: VecDeque::new(),
            samples: Samples::default(),
            is_dismissed: false,
        }
    }

    pub fn set_presence(&mut self, presence: Presence, now: Ms) {
        self.presence = presence;
        self.since = now;
    }

    pub fn is_playing(&self) -> bool {
        self.presence == Presence::Playing
    }

    pub fn is_gone(&self) -> bool {
        self.presence == Presence::Gone
    }

    /// Whether what it is shown must be right.
    pub fn is_watched(&self) -> bool {
        self.part == Part::Player && !self.is_gone() && self.forges_until.is_none()
    }

    /// Whether a probe waits for it.
    pub fn is_probed(&self) -> bool {
        self.is_watched() && self.is_playing() && !self.is_stalled
    }

    pub fn go(&mut self, way: Parting, stage: &mut Stage) {
        let order = match way {
            Parting::Leave => Order::Ask(DriverRequest::Leave),
            way => Order::Cut(way),
        };
        stage.order(self.node, order);
        self.set_presence(Presence::Gone, stage.now);
    }

    pub fn dismiss_if_due(&mut self, stage: &mut Stage) {
        if self.is_gone()
            && !self.is_dismissed
            && !self.is_stalled
            && stage.now >= self.since + FAREWELL
        {
            self.is_dismissed = true;
            stage.order(self.node, Order::Dismiss);
        }
    }
}
