//! A step as a file writes it, which `docs/vectors.md` describes. Stored files must stay readable, so
//! a name or a field is only ever added here.

use serde::{Deserialize, Serialize};
use tickspec_proto::json::wide;

use super::{Changes, Effect, Live, Parting, Span, Step, Target, Time};
use crate::base::{Hex, is_zero};
use crate::net::{Aim, Blow, Conditions, Harm, Ms, NodeId, Quarry, RecordedLink, Ticks, Way};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Written {
    Drop(Span),
    Delay(Span),
    Duplicate(Span),
    Corrupt(Span),
    Weather {
        on: Span,
        network: Conditions,
        #[serde(default, with = "wide")]
        seed: u64,
    },
    Trace {
        on: Span,
        times: RecordedLink,
    },
    Aim {
        on: Span,
        at: Quarry,
        percent: u32,
        harms: Vec<Blow>,
        #[serde(default, with = "wide")]
        seed: u64,
    },
    Latency {
        #[serde(skip_serializing_if = "Option::is_none")]
        from: Option<usize>,
        #[serde(skip_serializing_if = "Option::is_none")]
        to: Option<usize>,
        ms: u32,
    },
    Handshake {
        from: usize,
        to: usize,
        packet: u32,
    },
    Damage {
        on: Span,
        count: u32,
        #[serde(default, skip_serializing_if = "is_zero")]
        keep: usize,
        #[serde(default, with = "wide")]
        seed: u64,
    },
    Inject {
        from: usize,
        to: usize,
        tick: u32,
        packet: Hex,
    },
    Play {
        ticks: u32,
        #[serde(default, skip_serializing_if = "is_zero")]
        frames: u32,
    },
    Linger {
        #[serde(default, skip_serializing_if = "is_zero")]
        frames: u32,
        #[serde(default, skip_serializing_if = "is_zero")]
        ms: u32,
    },
    End {
        tick: u32,
    },
    Rest {
        tick: u32,
    },
    Join(Instant),
    Leave(Instant),
    Vanish(Instant),
    Resume(Cut),
    Restart(Cut),
    Pause(Spell),
    Slow {
        node: usize,
        percent: u32,
        first: u32,
        ticks: u32,
    },
    Hurry {
        node: usize,
    },
    Frames {
        node: usize,
        shortest_ms: u32,
        longest_ms: u32,
    },
    Drift {
        node: usize,
        ppm: i16,
    },
    Race {
        node: usize,
    },
    Set {
        name: String,
        value: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        node: Option<usize>,
        #[serde(skip_serializing_if = "Option::is_none")]
        tick: Option<u32>,
    },
    Spoil {
        node: usize,
        #[serde(skip_serializing_if = "Option::is_none")]
        tick: Option<u32>,
    },
    Hold {
        node: usize,
        first: u32,
        ticks: u32,
        #[serde(skip_serializing_if = "Option::is_none")]
        takes: Option<u32>,
    },
    Idle(Spell),
    Fidget(Spell),
    Move {
        node: usize,
        direction: i8,
        first: u32,
        ticks: u32,
        #[serde(skip_serializing_if = "Option::is_none")]
        tap: Option<u32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        turn: Option<u32>,
    },
    Act(Spell),
    Push(Instant),
    Change(Deed),
    Split {
        on: Span,
        bytes: usize,
    },
    Merge(Span),
    Close(Instant),
    Reset(Instant),
    Stall(Spell),
    Rejoin {
        node: usize,
        first: u32,
        ticks: u32,
        old: Parting,
    },
    Forge(Spell),
    Lobby {
        node: usize,
        way: Parting,
    },
    Pad {
        first: u32,
        ticks: u32,
    },
    Extra {
        tick: u32,
    },
    Room {
        first: u32,
        ticks: u32,
        way: Parting,
    },
    Stranger {
        tick: u32,
        says: Hex,
        way: Parting,
    },
    OneAddress {},
    Rush {},
}

/// One node, in one tick.
#[derive(Serialize, Deserialize)]
pub struct Instant {
    node: usize,
    tick: u32,
}

/// One node, for some ticks.
#[derive(Serialize, Deserialize)]
pub struct Spell {
    node: usize,
    first: u32,
    ticks: u32,
}

/// One player's connection, for some ticks.
#[derive(Serialize, Deserialize)]
pub struct Cut {
    node: usize,
    first: u32,
    ticks: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    closed: Option<u32>,
}

/// Changes to a world: the server's, or with `node`, that player's commands.
#[derive(Serialize, Deserialize)]
pub struct Deed {
    #[serde(skip_serializing_if = "Option::is_none")]
    node: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    what: Option<String>,
    pick: u32,
    tick: u32,
    #[serde(default = "one", skip_serializing_if = "is_one")]
    ticks: u32,
    #[serde(default = "one", skip_serializing_if = "is_one")]
    count: u32,
    #[serde(default, skip_serializing_if = "is_zero")]
    stride: u32,
}

fn one() -> u32 {
    1
}

fn is_one(number: &u32) -> bool {
    *number == 1
}

impl Cut {
    fn with(self, way: Way) -> Step {
        let closed = self.closed.map(Ticks);
        Step::new(Effect::Rejoin { way, closed })
            .of(self.node)
            .during(self.first, self.ticks)
    }
}

impl Instant {
    fn with(self, effect: Effect) -> Step {
        Step::new(effect).of(self.node).at(self.tick)
    }
}

impl Spell {
    fn with(self, effect: Effect) -> Step {
        Step::new(effect)
            .of(self.node)
            .during(self.first, self.ticks)
    }
}

impl Span {
    /// For an effect that has no lateness.
    fn without_ms(self) -> Result<Self, &'static str> {
        match self.ms {
            Some(_) => Err("only `delay`, `duplicate` and `merge` take `ms`"),
            None => Ok(self),
        }
    }
}

fn at_or_always(tick: Option<u32>) -> Time {
    tick.map_or(Time::Always, |tick| Time::At(Ticks(tick)))
}

impl TryFrom<Written> for Step {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        let live = |live| Step::new(Effect::Live(live));
        Ok(match written {
            Written::Drop(span) => span.without_ms()?.dropped(),
            Written::Delay(span) => span.delayed(span.ms.ok_or("a delay needs `ms`")?),
            Written::Duplicate(span) => span.harmed_by(Harm::Duplicate {
                after: span.ms.map(Ms::from),
            }),
            Written::Corrupt(span) => span.without_ms()?.harmed_by(Harm::Corrupt),
            Written::Weather { on, network, seed } => {
                on.without_ms()?.harmed_by(Harm::Weather { network, seed })
            }
            Written::Trace { on, times } => on.without_ms()?.harmed_by(Harm::Trace { times }),
            Written::Aim {
                on,
                at,
                percent,
                harms,
                seed,
            } => {
                let aim = Aim {
                    at,
                    percent,
                    blows: harms,
                    seed,
                };
                on.without_ms()?.harmed_by(Harm::Aimed(aim))
            }
            Written::Latency { from, to, ms } => {
                Step::new(Effect::Latency { delay: ms.into() }).on(from, to)
            }
            Written::Handshake { from, to, packet } => {
                Step::new(Effect::HandshakeDrop { packet }).on(Some(from), Some(to))
            }
            Written::Damage {
                on,
                count,
                keep,
                seed,
            } => on.without_ms()?.with(Effect::Damage { count, keep, seed }),
            Written::Inject {
                from,
                to,
                tick,
                packet,
            } => Span::lasting(tick, 1)
                .on(Some(from), Some(to))
                .with(Effect::Inject { packet }),
            Written::Play { ticks, frames } => Step::new(Effect::Play { frames }).before(ticks),
            Written::Linger { frames, ms } => Step::new(Effect::Linger {
                frames,
                time: ms.into(),
            }),
            Written::End { tick } => Step::new(Effect::End).before(tick),
            Written::Rest { tick } => Step::new(Effect::Rest).before(tick),
            Written::Join(instant) => instant.with(Effect::Join),
            Written::Leave(instant) => instant.with(Effect::Leave),
            Written::Vanish(instant) => instant.with(Effect::Vanish),
            Written::Resume(cut) => cut.with(Way::Resume),
            Written::Restart(cut) => cut.with(Way::Restart),
            Written::Frames {
                node,
                shortest_ms,
                longest_ms,
            } => {
                let shortest = shortest_ms.into();
                let longest = longest_ms.into();
                Step::new(Effect::Frames { shortest, longest }).of(node)
            }
            Written::Drift { node, ppm } => Step::new(Effect::Drift { ppm }).of(node),
            Written::Race { node } => Step::new(Effect::Race).of(node),
            Written::Set {
                name,
                value,
                node,
                tick,
            } => Step {
                target: node.map_or(Target::Match, |node| Target::Node(NodeId(node))),
                time: at_or_always(tick),
                effect: Effect::Set { name, value },
            },
            Written::Spoil { node, tick } => Step {
                time: at_or_always(tick),
                ..Step::new(Effect::Spoil).of(node)
            },
            Written::Pause(spell) => spell.with(Effect::Pause),
            Written::Slow {
                node,
                percent,
                first,
                ticks,
            } => Spell { node, first, ticks }.with(Effect::Slow { percent }),
            Written::Hurry { node } => Step::new(Effect::Hurry).of(node),
            Written::Hold {
                node,
                first,
                ticks,
                takes,
            } => Spell { node, first, ticks }.with(Effect::Hold { takes }),
            Written::Idle(spell) => spell.with(Effect::Idle),
            Written::Fidget(spell) => spell.with(Effect::Fidget),
            Written::Move {
                node,
                direction,
                first,
                ticks,
                tap,
                turn,
            } => {
                let tap = tap.map(Ticks);
                let turn = turn.map(Ticks);
                Spell { node, first, ticks }.with(Effect::Move {
                    direction,
                    tap,
                    turn,
                })
            }
            Written::Act(spell) => spell.with(Effect::Act),
            Written::Push(instant) => instant.with(Effect::Push),
            Written::Change(Deed {
                node,
                what,
                pick,
                tick,
                ticks,
                count,
                stride,
            }) => Step {
                target: node.map_or(Target::Match, |node| Target::Node(NodeId(node))),
                ..Step::new(Effect::Change(Changes {
                    what,
                    pick,
                    count,
                    stride,
                }))
                .during(tick, ticks)
            },
            Written::Split { on, bytes } => {
                on.without_ms()?.with(Effect::Live(Live::Split { bytes }))
            }
            Written::Merge(span) => {
                let within = span.ms.ok_or("a merge needs `ms`")?.into();
                span.with(Effect::Live(Live::Merge { within }))
            }
            Written::Close(instant) => instant.with(Effect::Live(Live::Close)),
            Written::Reset(instant) => instant.with(Effect::Live(Live::Reset)),
            Written::Stall(spell) => spell.with(Effect::Live(Live::Stall)),
            Written::Rejoin {
                node,
                first,
                ticks,
                old,
            } => live(Live::Rejoin { old }).of(node).during(first, ticks),
            Written::Forge(spell) => spell.with(Effect::Live(Live::Forge)),
            Written::Lobby { node, way } => live(Live::Lobby { way }).of(node),
            Written::Pad { first, ticks } => live(Live::Pad).during(first, ticks),
            Written::Extra { tick } => live(Live::Extra).at(tick),
            Written::Room { first, ticks, way } => live(Live::Room { way }).during(first, ticks),
            Written::Stranger { tick, says, way } => live(Live::Stranger { says, way }).at(tick),
            Written::OneAddress {} => live(Live::OneAddress),
            Written::Rush {} => live(Live::Rush),
        })
    }
}

impl From<Step> for Written {
    fn from(step: Step) -> Self {
        // Each kind uses only those of these that its step has.
        let node = step.node().unwrap_or_default().0;
        let first = step.time.first().unwrap_or_default().0;
        let ticks = step.time.end().0 - first;
        let instant = Instant { node, tick: first };
        let spell = Spell { node, first, ticks };
        let mut on = Span::lasting(first, ticks);
        if let Target::Links { from, to, nth } = step.target {
            on = on.on(from.map(|node| node.0), to.map(|node| node.0));
            on.nth = nth;
        }
        let from = on.from.unwrap_or_default();
        let to = on.to.unwrap_or_default();
        let plain = |time: Ms| time.0 as u32;
        match step.effect {
            Effect::Harm(Harm::Drop) => Self::Drop(on),
            Effect::Harm(Harm::Delay { by }) => Self::Delay(Span {
                ms: Some(plain(by)),
                ..on
            }),
            Effect::Harm(Harm::Duplicate { after }) => Self::Duplicate(Span {
                ms: after.map(plain),
                ..on
            }),
            Effect::Harm(Harm::Corrupt) => Self::Corrupt(on),
            Effect::Harm(Harm::Weather { network, seed }) => Self::Weather { on, network, seed },
            Effect::Harm(Harm::Trace { times }) => Self::Trace { on, times },
            Effect::Harm(Harm::Aimed(aim)) => Self::Aim {
                on,
                at: aim.at,
                percent: aim.percent,
                harms: aim.blows,
                seed: aim.seed,
            },
            Effect::Latency { delay } => Self::Latency {
                from: on.from,
                to: on.to,
                ms: plain(delay),
            },
            Effect::HandshakeDrop { packet } => Self::Handshake { from, to, packet },
            Effect::Damage { count, keep, seed } => Self::Damage {
                on,
                count,
                keep,
                seed,
            },
            Effect::Inject { packet } => Self::Inject {
                from,
                to,
                tick: first,
                packet,
            },
            Effect::Play { frames } => Self::Play {
                ticks: first,
                frames,
            },
            Effect::Linger { frames, time } => Self::Linger {
                frames,
                ms: plain(time),
            },
            Effect::End => Self::End { tick: first },
            Effect::Rest => Self::Rest { tick: first },
            Effect::Join => Self::Join(instant),
            Effect::Leave => Self::Leave(instant),
            Effect::Vanish => Self::Vanish(instant),
            Effect::Rejoin { way, closed } => {
                let closed = closed.map(|after| after.0);
                let cut = Cut {
                    node,
                    first,
                    ticks,
                    closed,
                };
                match way {
                    Way::Resume => Self::Resume(cut),
                    Way::Restart => Self::Restart(cut),
                }
            }
            Effect::Frames { shortest, longest } => Self::Frames {
                node,
                shortest_ms: plain(shortest),
                longest_ms: plain(longest),
            },
            Effect::Drift { ppm } => Self::Drift { node, ppm },
            Effect::Race => Self::Race { node },
            Effect::Set { name, value } => Self::Set {
                name,
                value,
                node: (step.target != Target::Match).then_some(node),
                tick: step.time.first().map(|tick| tick.0),
            },
            Effect::Spoil => Self::Spoil {
                node,
                tick: step.time.first().map(|tick| tick.0),
            },
            Effect::Pause => Self::Pause(spell),
            Effect::Slow { percent } => Self::Slow {
                node,
                percent,
                first,
                ticks,
            },
            Effect::Hurry => Self::Hurry { node },
            Effect::Hold { takes } => Self::Hold {
                node,
                first,
                ticks,
                takes,
            },
            Effect::Idle => Self::Idle(spell),
            Effect::Fidget => Self::Fidget(spell),
            Effect::Move {
                direction,
                tap,
                turn,
            } => Self::Move {
                node,
                direction,
                first,
                ticks,
                tap: tap.map(|tap| tap.0),
                turn: turn.map(|turn| turn.0),
            },
            Effect::Act => Self::Act(spell),
            Effect::Push => Self::Push(instant),
            Effect::Change(Changes {
                what,
                pick,
                count,
                stride,
            }) => Self::Change(Deed {
                node: (step.target != Target::Match).then_some(node),
                what,
                pick,
                tick: first,
                ticks,
                count,
                stride,
            }),
            Effect::Live(live) => match live {
                Live::Split { bytes } => Self::Split { on, bytes },
                Live::Merge { within } => Self::Merge(Span {
                    ms: Some(plain(within)),
                    ..on
                }),
                Live::Close => Self::Close(instant),
                Live::Reset => Self::Reset(instant),
                Live::Stall => Self::Stall(spell),
                Live::Rejoin { old } => Self::Rejoin {
                    node,
                    first,
                    ticks,
                    old,
                },
                Live::Forge => Self::Forge(spell),
                Live::Lobby { way } => Self::Lobby { node, way },
                Live::Pad => Self::Pad { first, ticks },
                Live::Extra => Self::Extra { tick: first },
                Live::Room { way } => Self::Room { first, ticks, way },
                Live::Stranger { says, way } => Self::Stranger {
                    tick: first,
                    says,
                    way,
                },
                Live::OneAddress => Self::OneAddress {},
                Live::Rush => Self::Rush {},
            },
        }
    }
}
