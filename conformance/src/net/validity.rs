//! Which steps a match can have.

use super::{MAX_LATENESS_MS, MAX_SLOW_PERCENT, Roster, Step};

/// No step reaches past this tick, or asks for more frames or milliseconds than this.
const MAX_TICK: u32 = 1_000_000;

impl Step {
    pub fn validate(&self, roster: Roster) -> Result<(), String> {
        let asked = match *self {
            Self::Play { frames, .. } => frames,
            Self::Linger { frames, ms } => frames.max(ms),
            _ => 0,
        };
        if self.end() > MAX_TICK {
            return Err("a match has at most 1,000,000 ticks of faults".to_owned());
        } else if asked > MAX_TICK {
            return Err("`frames` and `ms` are at most 1,000,000".to_owned());
        }
        self.validate_nodes(roster)?;
        let problem = match (self, self.span().and_then(|span| span.ms)) {
            _ if self.stretch().is_some_and(|ticks| ticks.is_empty()) => {
                "`ticks` must be 1 or more"
            }
            (Self::Delay(_), None) => "a delay needs `ms`",
            (Self::Delay(_) | Self::Duplicate(_), Some(ms)) | (&Self::Latency { ms, .. }, _)
                if ms > MAX_LATENESS_MS =>
            {
                "`ms` is at most 1000"
            }
            (Self::Delay(_) | Self::Duplicate(_), _) => return Ok(()),
            (_, Some(_)) => "only `delay` and `duplicate` take `ms`",
            (
                Self::Damage {
                    count: 0 | 1001.., ..
                },
                _,
            ) => "`count` must be from 1 to 1000",
            (Self::Inject { from, to, .. }, _) if from == to => "`from` and `to` are the same node",
            (Self::Inject { packet, .. }, _) if packet.0.len() > 65_507 => {
                "a datagram has at most 65,507 bytes"
            }
            (Self::Weather { network, .. }, _) => return network.validate(),
            (Self::Slow { percent, .. }, _) if !(1..=MAX_SLOW_PERCENT).contains(percent) => {
                "`percent` must be from 1 to 75"
            }
            (
                Self::Hold {
                    takes: Some(0 | 1), ..
                },
                _,
            ) => "`takes` must be 2 or more",
            (
                Self::Move {
                    direction: ..=-2 | 0 | 2..,
                    ..
                },
                _,
            ) => "`direction` must be 1 or -1",
            (Self::Move { tap: Some(0), .. }, _) => "`tap` must be 1 or more",
            _ => return Ok(()),
        };
        Err(problem.to_owned())
    }

    fn validate_nodes(&self, roster: Roster) -> Result<(), String> {
        let (mut highest, players) = (0, roster.players);
        self.clone().renumber(|node| {
            highest = highest.max(node);
            node
        });
        match *self {
            _ if highest >= roster.bound() => Err(format!(
                "there is no node {highest}: the players are below {players}, and the server \
                 is {players}{}",
                match roster.spectators {
                    0 => String::new(),
                    _ => format!(", and the last spectator is {}", roster.bound() - 1),
                }
            )),
            Self::Hold { node, .. }
            | Self::Idle { node, .. }
            | Self::Move { node, .. }
            | Self::Act { node, .. }
                if node >= players =>
            {
                Err(format!("node {node} is no player, so it has no input"))
            }
            Self::Join { node, .. } if roster.is_host(node) => {
                Err("player 0 and the server are never late".to_owned())
            }
            _ => Ok(()),
        }
    }
}
