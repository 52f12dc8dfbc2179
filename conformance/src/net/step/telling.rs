//! A schedule's steps in words.

use super::{Effect, Step, Target, Time};
use crate::base::{clip, count};
use crate::net::{Ms, Roster, Ticks, Way};

/// What a schedule's ticks are to the reader.
#[derive(Clone, Copy, PartialEq)]
pub enum TimeUnit {
    Tick,
    Millisecond,
}

/// What a reader must know of a match, to be told its steps.
#[derive(Clone, Copy)]
pub struct Telling {
    pub unit: TimeUnit,
    /// Whether every packet that was to be lost was reliable, and so only held up.
    pub is_reliable: bool,
}

pub fn direction_name(direction: i8) -> &'static str {
    if direction > 0 { "right" } else { "left" }
}

impl Time {
    fn tell(self, unit: TimeUnit) -> String {
        let first = self.first().unwrap_or_default();
        let end = self.end();
        match unit {
            TimeUnit::Millisecond if self.stretch().is_none() => format!("{first} ms"),
            TimeUnit::Millisecond => format!("{first} to {end} ms"),
            TimeUnit::Tick if end - first > Ticks(1) => {
                format!("ticks {first} to {}", end - Ticks(1))
            }
            TimeUnit::Tick => format!("tick {first}"),
        }
    }
}

impl Target {
    /// Such as "player 1", or "the server's packets to player 1".
    fn tell(self, roster: Roster) -> String {
        match self {
            Self::Match => "the match".to_owned(),
            Self::Node(node) => roster.name(node),
            Self::Links { nth: None, .. } => self.tell_packets(roster, "packets"),
            Self::Links { nth: Some(nth), .. } => {
                self.tell_packets(roster, &format!("packet {}", u64::from(nth) + 1))
            }
        }
    }

    fn tell_packets(self, roster: Roster, noun: &str) -> String {
        let Self::Links { from, to, .. } = self else {
            return noun.to_owned();
        };
        let whose = from.map_or("everyone".to_owned(), |node| roster.name(node));
        match to {
            Some(node) => format!("{whose}'s {noun} to {}", roster.name(node)),
            None => format!("{whose}'s {noun}"),
        }
    }
}

impl Step {
    /// Such as "drop the server's packets to player 1 at ticks 3 to 5".
    pub fn tell(&self, roster: Roster, Telling { unit, is_reliable }: Telling) -> String {
        let ticks = count(self.time.end().0.into(), "tick");
        let target = self.target.tell(roster);
        let when = self.time.tell(unit);
        let packets = |noun: &str| self.target.tell_packets(roster, noun);
        match self.effect {
            Effect::Harm(ref harm) => harm.tell(&format!("{target} at {when}"), is_reliable),
            Effect::Latency { delay } => format!("{target} take {delay} ms"),
            Effect::HandshakeDrop { packet } => {
                format!("drop {}", packets(&format!("packet {packet}")))
            }
            Effect::Damage { .. } => {
                format!("send damaged copies of {} at {when}", packets("packets"))
            }
            Effect::Inject { ref packet } => {
                let ends = self.target.nodes();
                format!(
                    "give {} the {} \"{}\", as from {}, at {when}",
                    roster.name(ends[1]),
                    // A driver frames it as its transport demands.
                    if unit == TimeUnit::Tick {
                        "datagram"
                    } else {
                        "message"
                    },
                    clip(&packet.to_string(), 200),
                    roster.name(ends[0])
                )
            }
            Effect::Play { .. } if unit == TimeUnit::Millisecond => {
                format!("play for {} ms", self.time.end())
            }
            Effect::Play { frames: 0 } => format!("play for {ticks}"),
            Effect::Play { frames } => {
                format!("play for {ticks} and {}", count(frames.into(), "frame"))
            }
            Effect::Linger { frames: 0, time } => format!("play on for {time} ms after recovery"),
            Effect::Linger {
                frames,
                time: Ms::ZERO,
            } => format!(
                "play on for {} after recovery",
                count(frames.into(), "frame")
            ),
            Effect::Linger { frames, time } => {
                format!(
                    "play on for {time} ms and {} after recovery",
                    count(frames.into(), "frame")
                )
            }
            Effect::End => format!("end the match at {when}"),
            Effect::Rest => format!("come to rest before {when}"),
            Effect::Join => format!("{target} joins at {when}"),
            Effect::Leave => format!("{target} leaves at {when}"),
            Effect::Vanish => format!("{target} vanishes at {when}"),
            Effect::Rejoin { way, closed } => {
                let deed = match way {
                    Way::Resume => format!("{target} loses its connection at {when}, and resumes"),
                    Way::Restart => format!("{target} is killed at {when}, and starts again"),
                };
                match closed {
                    None => deed,
                    Some(Ticks::ZERO) => format!("{deed} (the close is seen at once)"),
                    Some(after) => format!(
                        "{deed} (the close is seen after {})",
                        count(after.0.into(), "tick")
                    ),
                }
            }
            Effect::Frames { shortest, longest } if shortest == longest => {
                format!("{target} has frames of {shortest} ms")
            }
            Effect::Frames { shortest, longest } => {
                format!("{target} has frames of {shortest} to {longest} ms")
            }
            Effect::Drift { ppm } => {
                let percent = f64::from(ppm.unsigned_abs()) / 10_000.0;
                format!(
                    "{target}'s clock runs {percent}% {}",
                    if ppm < 0 { "slow" } else { "fast" }
                )
            }
            Effect::Race => format!("{target} runs at two frame rates"),
            Effect::Set {
                ref name,
                ref value,
            } => {
                let setting = format!("`{}` to {}", clip(name, 60), clip(value, 60));
                match (self.target, self.time) {
                    (Target::Match, Time::Always) => format!("set {setting}"),
                    (Target::Match, _) => format!("change {setting} at {when}"),
                    (_, Time::Always) => format!("set {target}'s {setting}"),
                    _ => format!("change {target}'s {setting} at {when}"),
                }
            }
            Effect::Spoil if self.time == Time::Always => {
                format!("{target} spoils its state at the end")
            }
            Effect::Spoil => format!("{target} spoils its state at {when}"),
            Effect::Pause => format!("{target} pauses at {when}"),
            Effect::Slow { percent } => format!("{target} misses {percent}% of {when}"),
            Effect::Hurry => format!("{target} doubles its clock"),
            Effect::Hold { takes: None } => format!("{target} holds its input at {when}"),
            Effect::Hold { takes: Some(takes) } => {
                format!("{target} holds each input for {takes} takes at {when}")
            }
            Effect::Idle => format!("{target} presses nothing at {when}"),
            Effect::Fidget => format!("{target} keeps changing its keys at {when}"),
            Effect::Move {
                direction,
                tap,
                turn,
            } => {
                let verb = if tap.is_some() { "taps" } else { "holds" };
                let turns = turn
                    .map(|turn| format!(", turning after every {}", count(turn.0.into(), "tick")));
                format!(
                    "{target} {verb} {} at {when}{}",
                    direction_name(direction),
                    turns.unwrap_or_default()
                )
            }
            Effect::Change(ref changes) => {
                let deed = changes.tell(
                    self.time
                        .stretch()
                        .is_some_and(|ticks| ticks.end - ticks.start == Ticks(1)),
                );
                match self.target {
                    Target::Match => format!("the server does {deed} at {when}"),
                    _ => format!("{target} does {deed} at {when}"),
                }
            }
            Effect::Act => format!("{target} acts at {when}"),
            Effect::Push => format!("push {target} at {when}"),
            Effect::Live(ref live) => match self.target {
                Target::Links { .. } => live.tell(&packets("writes"), &when),
                Target::Match | Target::Node(_) => live.tell(&target, &when),
            },
        }
    }
}
