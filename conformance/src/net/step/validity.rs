//! Which steps any match can have.

use super::{Effect, Step};
use crate::net::harm::validate_lateness;
use crate::net::{MAX_DRIFT_PPM, MAX_UDP_BYTES, Ms, Roster, Ticks};

/// The largest share of its steps that a slow node misses.
pub const MAX_SLOW_PERCENT: u32 = 75;

/// No step reaches past this tick, or asks for more frames or milliseconds than this.
const MAX_LENGTH: u32 = 1_000_000;
const MAX_DAMAGED_PER_STEP: u32 = 1000;

fn demand(holds: bool, problem: &str) -> Result<(), String> {
    if holds {
        Ok(())
    } else {
        Err(problem.to_owned())
    }
}

fn validate_length(length: u64) -> Result<(), String> {
    demand(
        length <= MAX_LENGTH.into(),
        "`frames` and `ms` are at most 1,000,000",
    )
}

impl Step {
    pub fn validate(&self, roster: Roster) -> Result<(), String> {
        demand(
            self.time.end() <= Ticks(MAX_LENGTH),
            "a match has at most 1,000,000 ticks of faults",
        )?;
        self.refuse_strangers(roster)?;
        let is_empty = self.time.stretch().is_some_and(|ticks| ticks.is_empty());
        demand(!is_empty, "`ticks` must be 1 or more")?;
        match self.effect {
            Effect::Harm(ref harm) => harm.validate(),
            Effect::Latency { delay } => validate_lateness(delay),
            Effect::HandshakeDrop { .. } => self.refuse_loop(),
            Effect::Damage { count, .. } => demand(
                (1..=MAX_DAMAGED_PER_STEP).contains(&count),
                "`count` must be from 1 to 1000",
            ),
            Effect::Inject { ref packet } => {
                self.refuse_loop()?;
                demand(
                    packet.0.len() <= MAX_UDP_BYTES,
                    "a datagram has at most 65,507 bytes",
                )
            }
            Effect::Play { frames } => validate_length(frames.into()),
            Effect::Linger { frames, time } => validate_length(time.0.max(frames.into())),
            Effect::Join => {
                let is_host = self
                    .node()
                    .is_some_and(|node| roster.hosts().contains(&node));
                demand(!is_host, "player 0 and the server are never late")
            }
            Effect::Slow { percent } => demand(
                (1..=MAX_SLOW_PERCENT).contains(&percent),
                "`percent` must be from 1 to 75",
            ),
            Effect::Hold { takes } => {
                self.refuse_unless_player(roster)?;
                demand(
                    takes.is_none_or(|takes| takes >= 2),
                    "`takes` must be 2 or more",
                )
            }
            Effect::Move {
                direction,
                tap,
                turn,
            } => {
                self.refuse_unless_player(roster)?;
                demand(matches!(direction, 1 | -1), "`direction` must be 1 or -1")?;
                demand(tap != Some(Ticks::ZERO), "`tap` must be 1 or more")?;
                demand(turn != Some(Ticks::ZERO), "`turn` must be 1 or more")
            }
            Effect::Idle | Effect::Fidget | Effect::Act | Effect::Race | Effect::Spoil => {
                self.refuse_unless_player(roster)
            }
            Effect::Rejoin { closed, .. } => {
                self.refuse_unless_player(roster)?;
                demand(
                    closed <= Some(Ticks(MAX_LENGTH)),
                    "`closed` is at most 1,000,000",
                )
            }
            Effect::Frames { shortest, longest } => {
                self.refuse_unless_player(roster)?;
                demand(
                    Ms::ZERO < shortest && shortest <= longest,
                    "`shortest_ms` must be from 1 to `longest_ms`",
                )
            }
            Effect::Drift { ppm } => {
                self.refuse_unless_player(roster)?;
                demand(
                    (-MAX_DRIFT_PPM..=MAX_DRIFT_PPM).contains(&ppm),
                    "`ppm` must be from -5000 to 5000",
                )
            }
            Effect::Change(ref changes) => {
                self.refuse_unless_player(roster)?;
                changes.validate()
            }
            Effect::Live(ref live) => live.validate(),
            Effect::End
            | Effect::Rest
            | Effect::Leave
            | Effect::Vanish
            | Effect::Set { .. }
            | Effect::Pause
            | Effect::Hurry
            | Effect::Push => Ok(()),
        }
    }

    fn refuse_strangers(&self, roster: Roster) -> Result<(), String> {
        let highest = self.target.nodes().into_iter().max().unwrap_or_default();
        if highest.0 < roster.bound() {
            return Ok(());
        }
        let players = roster.players;
        let mut problem = format!(
            "there is no node {highest}: the players are below {players}, and the server is {players}"
        );
        if roster.spectators > 0 {
            problem += &format!(", and the last spectator is {}", roster.bound() - 1);
        }
        Err(problem)
    }

    fn refuse_loop(&self) -> Result<(), String> {
        let ends = self.target.nodes();
        demand(
            ends.first() != ends.last(),
            "`from` and `to` are the same node",
        )
    }

    fn refuse_unless_player(&self, roster: Roster) -> Result<(), String> {
        match self.node() {
            Some(node) if !roster.is_player(node) => Err(format!(
                "node {node} is no player, and this step is for one"
            )),
            _ => Ok(()),
        }
    }
}
