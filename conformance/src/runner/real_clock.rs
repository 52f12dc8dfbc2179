//! Finds out whether a stack's nodes follow the real clock, where they should follow `now`.
//!
//! The same short match is played at full speed, and with real time passing between its ticks. Its
//! faults set retry timers going, so a node that reads the real clock acts differently.

use std::time::Duration;

use crate::base::Error;
use crate::contract::{Halt, MatchConfig, StackProfile};
use crate::drive::Match;
use crate::net::{Span, Step, node_name};
use crate::roles::stack::{NodeState, StackJudge};
use crate::subject::Session;

const TICKS: u32 = 60;
/// The real time between two ticks of the slow match.
const SLOW_TICK: Duration = Duration::from_millis(20);
/// Once, in an outage, the slow match also waits for the timeout, if that is no longer than this.
const LONGEST_TIMEOUT_MS: u32 = 5000;
const TICK_OF_THE_WAIT: u32 = 40;
/// How many quick matches must agree before a difference is put down to the clock.
const QUICK_MATCHES: usize = 6;

pub enum Clock {
    Virtual,
    /// With the first difference that real time made.
    Real(String),
    /// Even the quick matches differ.
    Unsteady,
}

/// What a node did in one tick, without the bytes, which may be random.
#[derive(PartialEq)]
struct Deed {
    tick: u32,
    node: usize,
    state: NodeState,
    packets: usize,
    frames: usize,
}

/// `wait` lets real time pass.
pub fn find(session: &mut Session<'_>, wait: &dyn Fn(Duration)) -> Result<Clock, Error> {
    let quick = play(session, &drop)?;
    let slow = play(session, wait)?;
    let Some((usual, other)) = quick
        .iter()
        .zip(&slow)
        .find(|(usual, other)| usual != other)
    else {
        return Ok(Clock::Virtual);
    };
    for _ in 1..QUICK_MATCHES {
        let again = play(session, &drop)?;
        let mut early = quick
            .iter()
            .zip(&again)
            .take_while(|(deed, _)| deed.tick <= usual.tick);
        if early.any(|(deed, repeated)| deed != repeated) {
            return Ok(Clock::Unsteady);
        }
    }
    let what = if usual.state != other.state {
        "is in another state"
    } else if usual.packets != other.packets {
        "sends another number of packets"
    } else {
        "confirms other frames"
    };
    let node = node_name(usual.node, config(session).players);
    Ok(Clock::Real(format!("{node} {what} at tick {}", usual.tick)))
}

fn config(session: &Session<'_>) -> MatchConfig {
    let players = StackProfile::of(&session.hello).max_players.min(2);
    session.hello.fix(MatchConfig {
        players,
        ..MatchConfig::default()
    })
}

fn play(session: &mut Session<'_>, wait: &dyn Fn(Duration)) -> Result<Vec<Deed>, Error> {
    let timeout = StackProfile::of(&session.hello).timeout_ms;
    let wait_ms = timeout.filter(|&ms| ms <= LONGEST_TIMEOUT_MS).unwrap_or(0);
    let outages = [(0, 1), (TICK_OF_THE_WAIT - 5, 12)];
    let steps = outages.map(|(first, ticks)| Step::Drop(Span::default().during(first, ticks)));
    let mut game = Match::<StackJudge>::new(session, config(session), steps.into());
    let mut deeds = Vec::new();
    let mut result = game.seat().and_then(|()| game.start());
    for tick in 0..TICKS {
        if result.is_err() {
            break;
        }
        let extra_ms = if tick == TICK_OF_THE_WAIT { wait_ms } else { 0 };
        wait(SLOW_TICK + Duration::from_millis(extra_ms.into()));
        result = game.tick(|replies, _, _| {
            for &(node, ref reply) in replies {
                let (packets, frames) = (reply.send.len(), reply.confirmed.len());
                deeds.push(Deed {
                    tick,
                    node,
                    state: reply.state,
                    packets,
                    frames,
                });
            }
        });
    }
    game.finish(false);
    match result {
        Err(Halt::Fatal(error)) => Err(error),
        _ => Ok(deeds),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

    use super::*;
    use crate::contract::Protocol;
    use crate::roles::stack::{Node, NodeProtocol, NodeReply, NodeStep, reference};
    use crate::subject::{Settings, Subject};

    /// The reference, on whatever clock it is given.
    struct Clocked(Box<dyn Node>, Arc<dyn Fn(u64) -> u64>);

    impl Node for Clocked {
        fn step(&mut self, step: &NodeStep) -> NodeReply {
            self.0.step(&NodeStep {
                now: self.1(step.now),
                ..step.clone()
            })
        }
    }

    /// `clock` turns `now`, the real time and the match's number into the time that a node uses.
    fn find_for(clock: fn(u64, u64, u64) -> u64) -> Clock {
        let (real, made) = (Arc::new(AtomicU64::new(0)), AtomicU64::new(0));
        let shared = real.clone();
        let subject = Subject::stack(reference::PROFILE, move |config| {
            let (real, number) = (shared.clone(), made.fetch_add(1, Relaxed) / 3);
            let node = NodeProtocol::reference(config).unwrap();
            Clocked(
                node,
                Arc::new(move |now| clock(now, real.load(Relaxed), number)),
            )
        });
        let mut session = Session::open(&subject, Settings::default()).unwrap();
        let wait = |time: Duration| _ = real.fetch_add(time.as_millis() as u64, Relaxed);
        find(&mut session, &wait).unwrap()
    }

    #[test]
    fn only_a_node_that_reads_the_real_clock_is_said_to() {
        assert!(matches!(find_for(|now, _, _| now), Clock::Virtual));
        assert!(matches!(find_for(|_, real, _| real), Clock::Real(_)));
        assert!(matches!(
            find_for(|now, _, number| now * (1 + number)),
            Clock::Unsteady
        ));
    }
}
