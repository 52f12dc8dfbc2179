//! The record of a leg. It is judged at its end, when it is known what the server did.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::track::Track;
use crate::contract::Plot;
use crate::net::{Ms, NodeId, direction_name};
use crate::roles::replica::judge::cast::Cast;
use crate::roles::replica::judge::entities::Entities;

/// An unbroken time in which a direction was held.
#[derive(Clone, Copy, Default)]
pub struct Hold {
    pub start: Ms,
    pub end: Ms,
}

impl Hold {
    pub fn length(self) -> Ms {
        self.end - self.start
    }
}

/// What one player did.
#[derive(Clone, Default)]
pub struct Inputs {
    pub direction: i8,
    pub has_turned: bool,
    pub is_pushed: bool,
    /// In all.
    pub held: Ms,
    pub last: Hold,
    pub longest: Hold,
}

impl Inputs {
    /// Notes that it holds a direction for one frame.
    pub fn hold(&mut self, direction: i8, frame: Range<Ms>) {
        self.has_turned |= self.direction == -direction;
        self.direction = direction;
        // A clock that drifts may put two frames a millisecond apart.
        let is_unbroken = self.held > Ms::ZERO && frame.start <= self.last.end + Ms(1);
        if !is_unbroken {
            self.last = Hold {
                start: frame.start,
                end: frame.start,
            };
        }
        self.held += frame.end.saturating_sub(self.last.end);
        self.last.end = self.last.end.max(frame.end);
        if self.last.length() > self.longest.length() {
            self.longest = self.last;
        }
    }

    /// What it was doing at a time, such as "holding right" or "80 ms after it stopped holding right".
    pub fn tell_at(&self, time: Ms) -> String {
        match time.saturating_sub(self.last.end) {
            Ms::ZERO => self.tell(),
            since => format!("{since} ms after it stopped {}", self.tell()),
        }
    }

    /// Such as "holding right".
    pub fn tell(&self) -> String {
        let verb = if self.longest.length() == self.held {
            "holding"
        } else {
            "tapping"
        };
        format!("{verb} {}", direction_name(self.direction))
    }
}

pub struct Leg {
    pub began: Ms,
    pub is_probe: bool,
    /// By player.
    pub inputs: Vec<Inputs>,
    /// By node, and then by avatar.
    pub tracks: Vec<BTreeMap<String, Track>>,
    /// By player, the avatars that have been hidden from it.
    concealed: Vec<BTreeSet<String>>,
}

impl Leg {
    /// Each track begins where its node last had the avatar.
    pub fn new(cast: &Cast, now: Ms) -> Self {
        let mut leg = Self {
            began: now,
            is_probe: false,
            inputs: cast.roster.for_each(Inputs::default()),
            tracks: cast.roster.for_each(BTreeMap::new()),
            concealed: cast.roster.for_each(BTreeSet::new()),
        };
        for (node, member) in cast.nodes() {
            leg.note(node, &member.shown, now.saturating_sub(Ms(1)));
        }
        leg
    }

    pub fn note(&mut self, node: NodeId, shown: &Entities, now: Ms) {
        let tracks = &mut self.tracks[node];
        // A place that is not finite has broken its own rule.
        for avatar in shown.iter().filter(|avatar| avatar.x.is_finite()) {
            // Nearly always it is there, and its id need not be copied.
            match tracks.get_mut(&avatar.id) {
                Some(track) => track.note(now, avatar.x),
                None => tracks
                    .entry(avatar.id.clone())
                    .or_default()
                    .note(now, avatar.x),
            }
        }
    }

    pub fn conceal(&mut self, id: &str, player: NodeId) {
        if !self.is_concealed(id, player) {
            self.concealed[player].insert(id.to_owned());
        }
    }

    /// Then the rules of motion skip that player's view of it.
    pub fn is_concealed(&self, id: &str, player: NodeId) -> bool {
        self.concealed[player].contains(id)
    }

    pub fn track(&self, node: NodeId, id: &str) -> Option<&Track> {
        self.tracks[node].get(id)
    }

    /// Such as "1.40 s into the leg".
    pub fn when(&self, time: Ms) -> String {
        let seconds = time.saturating_sub(self.began).seconds();
        format!(
            "{seconds:.2} s into {}",
            if self.is_probe {
                "a test move, in which the runner has every player hold a direction"
            } else {
                "the leg"
            }
        )
    }

    /// For each player's avatar, where the server had it and where each player drew it.
    pub fn plots(&self, cast: &Cast, now: Ms, tick: Ms) -> Vec<Plot> {
        let plot = |player: NodeId| {
            let id = cast[player].own.as_deref()?;
            let nodes = [cast.server()].into_iter().chain(cast.roster.all_players());
            let line = |node| {
                Some((
                    cast.name(node),
                    self.track(node, id)?.line(self.began, now, tick),
                ))
            };
            Some(Plot {
                title: format!("The avatar of player {player}"),
                lines: nodes.filter_map(line).collect(),
            })
        };
        cast.roster.all_players().filter_map(plot).collect()
    }
}
