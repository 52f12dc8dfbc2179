//! The steps of a match's schedule: what its network does, and what its people do. A step is an
//! effect, on a target, at a time.

mod change;
mod live;
mod span;
mod syntax;
mod telling;
mod validity;

use std::mem::discriminant;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Ends, Harm, Ms, NodeId, Ticks, Way};
use crate::base::Hex;
pub use change::{Changes, MAX_CHANGES_PER_STEP, PICKS};
pub use live::{Live, Parting};
pub use span::Span;
pub use telling::{Telling, TimeUnit, direction_name};
pub use validity::MAX_SLOW_PERCENT;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "syntax::Written", into = "syntax::Written")]
pub struct Step {
    pub target: Target,
    pub time: Time,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Match,
    Node(NodeId),
    Links {
        /// Every node, if absent.
        from: Option<NodeId>,
        to: Option<NodeId>,
        /// Only this one of the packets that a link carries in a tick, from 0.
        nth: Option<u32>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Time {
    /// The schedule's clock has no part in it.
    Always,
    During {
        first: Ticks,
        length: Ticks,
    },
    /// Once, as this tick begins.
    At(Ticks),
    /// Once, when the tick before this one is over.
    Before(Ticks),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    // On links.
    Harm(Harm),
    /// No fault: the links have at least this steady delay.
    Latency {
        delay: Ms,
    },
    /// Loses the link's packet with this number, from 0, unless the handshake has suffered enough.
    HandshakeDrop {
        packet: u32,
    },
    /// Before its packets, a node gets `count` damaged ones in each step. Their first `keep` bytes
    /// are mostly left alone. The time is of arrivals, and `nth` picks one of the `count`.
    Damage {
        count: u32,
        keep: usize,
        seed: u64,
    },
    /// Before its packets, a node gets this one.
    Inject {
        packet: Hex,
    },

    // On the match.
    /// No fault: the match only goes on until then, and until every player has confirmed `frames`
    /// frames.
    Play {
        frames: u32,
    },
    /// After recovery the match goes on for this long, and for this many frames.
    Linger {
        frames: u32,
        time: Ms,
    },
    /// Tells the server to end the match.
    End,
    /// A leg ends. The schedule's clock stops until the players agree.
    Rest,

    // On a node's presence and its clock.
    /// It gets no step before this.
    Join,
    /// It is told that this step is its last.
    Leave,
    /// It gets no more steps.
    Vanish,
    /// Its connection is cut, and afterwards it gets another. The other ends are told so many ticks
    /// after the cut, or never.
    Rejoin {
        way: Way,
        closed: Option<Ticks>,
    },
    /// It gets no steps.
    Pause,
    /// It misses this share of its steps, evenly.
    Slow {
        percent: u32,
    },
    /// At the end, its clock and its steps run at double rate.
    Hurry,
    /// Each of its frames has a length from the one to the other.
    Frames {
        shortest: Ms,
        longest: Ms,
    },
    /// Its clock gains so many millionths.
    Drift {
        ppm: i16,
    },
    /// At the end, it holds a direction for as long at its shortest frames, and at its longest.
    Race,

    // On a node, or on all.
    /// A setting has this value, from the start or from then on.
    Set {
        name: String,
        /// As text, since a file does not say what type a scalar has. The declared values do.
        value: String,
    },

    /// On the match, the server is told to change its world. On a player, that player is given commands.
    Change(Changes),

    // On a player's inputs, or its avatar.
    /// It is offered each token until it has taken it `takes` times, or else throughout.
    Hold {
        takes: Option<u32>,
    },
    /// It presses nothing.
    Idle,
    /// It is offered a new token in each step, whether or not it has taken the last.
    Fidget,
    /// It holds a direction, or with `tap`, presses and releases it for that long each. With `turn`,
    /// it goes the other way after each such time.
    Move {
        direction: i8,
        tap: Option<Ticks>,
        turn: Option<Ticks>,
    },
    /// It is offered an action in the first tick, and four times a second from then on.
    Act,
    /// The server is told to move its avatar.
    Push,
    /// It is told to change its game's state: at a tick, or else once all else has been judged.
    Spoil,

    Live(Live),
}

impl From<Parting> for Effect {
    fn from(way: Parting) -> Self {
        match way {
            Parting::Leave => Self::Leave,
            Parting::Close => Self::Live(Live::Close),
            Parting::Reset => Self::Live(Live::Reset),
            Parting::Vanish => Self::Vanish,
        }
    }
}

/// Files and generators have plain numbers, so these take them.
impl Step {
    /// On the whole match, and always, until it is told otherwise.
    pub fn new(effect: Effect) -> Self {
        Self {
            target: Target::Match,
            time: Time::Always,
            effect,
        }
    }

    pub fn of(self, node: usize) -> Self {
        let target = Target::Node(NodeId(node));
        Self { target, ..self }
    }

    pub fn on(self, from: Option<usize>, to: Option<usize>) -> Self {
        let target = Target::Links {
            from: from.map(NodeId),
            to: to.map(NodeId),
            nth: None,
        };
        Self { target, ..self }
    }

    pub fn during(self, first: u32, ticks: u32) -> Self {
        let time = Time::During {
            first: Ticks(first),
            length: Ticks(ticks),
        };
        Self { time, ..self }
    }

    pub fn at(self, tick: u32) -> Self {
        let time = Time::At(Ticks(tick));
        Self { time, ..self }
    }

    pub fn before(self, tick: u32) -> Self {
        let time = Time::Before(Ticks(tick));
        Self { time, ..self }
    }
}

impl Step {
    pub fn node(&self) -> Option<NodeId> {
        match self.target {
            Target::Node(node) => Some(node),
            Target::Match | Target::Links { .. } => None,
        }
    }

    pub fn harm(&self) -> Option<&Harm> {
        match &self.effect {
            Effect::Harm(harm) => Some(harm),
            _ => None,
        }
    }

    pub fn changes(&self) -> Option<&Changes> {
        match &self.effect {
            Effect::Change(changes) => Some(changes),
            _ => None,
        }
    }

    pub fn live(&self) -> Option<&Live> {
        match &self.effect {
            Effect::Live(live) => Some(live),
            _ => None,
        }
    }

    /// How a node goes for good, if that is what it does.
    pub fn parting(&self) -> Option<Parting> {
        match self.effect {
            Effect::Leave => Some(Parting::Leave),
            Effect::Vanish => Some(Parting::Vanish),
            Effect::Live(Live::Close) => Some(Parting::Close),
            Effect::Live(Live::Reset) => Some(Parting::Reset),
            _ => None,
        }
    }

    /// Whether a match with only such steps is still a calm one.
    pub fn is_calm(&self) -> bool {
        matches!(self.effect, Effect::Play { .. } | Effect::Latency { .. })
            || self.harm().is_some_and(Harm::is_harmless)
    }

    /// Whether it is meant to harm packets.
    pub fn is_fault(&self) -> bool {
        let is_other_fault = matches!(
            self.effect,
            Effect::HandshakeDrop { .. } | Effect::Damage { .. }
        );
        is_other_fault || self.harm().is_some_and(|harm| !harm.is_harmless())
    }

    pub fn is_trouble(&self) -> bool {
        self.harm().is_some() || self.misses_steps() || self.is_rejoin()
    }

    /// Whether nothing but the report of a desync is judged from some tick on.
    pub fn is_timed_spoil(&self) -> bool {
        self.effect == Effect::Spoil && self.time != Time::Always
    }

    pub fn is_rejoin(&self) -> bool {
        matches!(self.effect, Effect::Rejoin { .. })
    }

    /// The tick until which it keeps its match going. An aim at wraps only waits for as long as the match lasts.
    pub fn reach(&self) -> Ticks {
        match self.effect {
            Effect::Harm(ref harm) if harm.is_sparse() => Ticks::ZERO,
            Effect::Rejoin {
                closed: Some(after),
                ..
            } => {
                let told = self.time.first().unwrap_or_default() + after + Ticks(1);
                self.time.end().max(told)
            }
            _ => self.time.end(),
        }
    }

    pub fn is_fuzz(&self) -> bool {
        matches!(self.effect, Effect::Damage { .. } | Effect::Inject { .. })
    }

    pub fn misses_steps(&self) -> bool {
        matches!(self.effect, Effect::Pause | Effect::Slow { .. })
    }

    pub fn is_departure(&self) -> bool {
        self.parting().is_some()
    }

    pub fn changes_company(&self) -> bool {
        self.is_departure() || self.effect == Effect::Join
    }

    pub fn is_same_kind(&self, other: &Self) -> bool {
        discriminant(&self.effect) == discriminant(&other.effect)
            && self.harm().map(discriminant) == other.harm().map(discriminant)
            && self.live().map(discriminant) == other.live().map(discriminant)
            && self.changes().map(|own| &own.what) == other.changes().map(|own| &own.what)
    }
}

impl Target {
    /// Whether a link's `nth` packet of a tick is one of those.
    pub fn covers(self, ends: Ends, nth: u32) -> bool {
        match self {
            Self::Links {
                from,
                to,
                nth: only,
            } => {
                from.is_none_or(|node| node == ends.from)
                    && to.is_none_or(|node| node == ends.to)
                    && only.is_none_or(|only| only == nth)
            }
            Self::Match | Self::Node(_) => false,
        }
    }

    /// The nodes that it names.
    pub fn nodes(mut self) -> Vec<NodeId> {
        self.nodes_mut().map(|node| *node).collect()
    }

    pub fn nodes_mut(&mut self) -> impl Iterator<Item = &mut NodeId> {
        let nodes = match self {
            Self::Match => [None, None],
            Self::Node(node) => [Some(node), None],
            Self::Links { from, to, .. } => [from.as_mut(), to.as_mut()],
        };
        nodes.into_iter().flatten()
    }
}

impl Time {
    /// The ticks in which it holds, if it lasts.
    pub fn stretch(self) -> Option<Range<Ticks>> {
        match self {
            Self::During { first, length } => Some(first..first + length),
            Self::Always | Self::At(_) | Self::Before(_) => None,
        }
    }

    /// The tick that it names first.
    pub fn first(mut self) -> Option<Ticks> {
        self.first_mut().copied()
    }

    pub fn first_mut(&mut self) -> Option<&mut Ticks> {
        match self {
            Self::Always => None,
            Self::During { first, .. } | Self::At(first) | Self::Before(first) => Some(first),
        }
    }

    /// The first tick on which it has no more to do.
    pub fn end(self) -> Ticks {
        match self {
            Self::Always => Ticks::ZERO,
            Self::During { first, length } => first + length,
            Self::At(tick) => tick + Ticks(1),
            Self::Before(tick) => tick,
        }
    }
}
