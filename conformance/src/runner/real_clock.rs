//! Finds out whether a match's nodes follow the real clock, where they should follow `now`.
//!
//! The same short match is played at full speed, and with real time passing between its ticks. Its
//! faults set retry timers going, so a node that reads the real clock acts differently.

use std::time::Duration;

use crate::base::Error;
use crate::contract::{Halt, MatchConfig};
use crate::drive::Match;
use crate::net::{Effect, Ms, NodeId, Span, Step};
use crate::roles::matches::{MatchJudge, MatchRole, ReplyOf};
use crate::roles::replica::{ReplicaJudge, ReplicaReply};
use crate::roles::stack::{NodeReply, StackJudge};
use crate::subject::Session;

const TICKS: u32 = 60;
/// The real time between two ticks of the slow match.
const SLOW_TICK: Duration = Duration::from_millis(20);
/// Once, in an outage, the slow match also waits for the timeout, if that is no longer than this.
const LONGEST_TIMEOUT: Ms = Ms(5000);
const TICK_OF_THE_WAIT: u32 = 40;
/// How many quick matches must agree before a difference is put down to the clock.
const QUICK_MATCHES: usize = 6;

pub enum Timekeeping {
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
    node: NodeId,
    aspects: Aspects,
}

/// Each value, with what a difference in it means.
type Aspects = [(String, &'static str); 3];

const PACKETS: &str = "sends another number of packets";

/// A role whose nodes can be compared between matches.
pub trait Comparable: MatchJudge {
    fn aspects(reply: &ReplyOf<Self>) -> Aspects;

    /// What the players do besides, since a game at rest shows nothing of its clock.
    fn inputs() -> Vec<Step> {
        Vec::new()
    }
}

impl Comparable for StackJudge {
    fn aspects(reply: &NodeReply) -> Aspects {
        [
            (format!("{:?}", reply.state), "is in another state"),
            (reply.send.len().to_string(), PACKETS),
            (reply.confirmed.len().to_string(), "confirms other frames"),
        ]
    }
}

impl Comparable for ReplicaJudge {
    fn aspects(reply: &ReplicaReply) -> Aspects {
        let mut places = Vec::from_iter(reply.entities.iter().map(|avatar| avatar.x));
        places.sort_by(f64::total_cmp);
        [
            (
                format!("{:?}", (reply.own.is_some(), reply.disconnected)),
                "is in another state",
            ),
            (reply.send.len().to_string(), PACKETS),
            (
                format!(
                    "{places:?} {:?}",
                    reply.world.as_ref().map(|world| world.len())
                ),
                "has the avatars elsewhere, or other entities",
            ),
        ]
    }

    fn inputs() -> Vec<Step> {
        vec![
            Step::new(Effect::Move {
                direction: 1,
                tap: None,
                turn: None,
            })
            .of(0)
            .during(0, TICKS),
        ]
    }
}

/// `wait` lets real time pass.
pub fn find<J: Comparable>(
    session: &mut Session<'_>,
    wait: &dyn Fn(Duration),
) -> Result<Timekeeping, Error> {
    let quick = play::<J>(session, &drop)?;
    let slow = play::<J>(session, wait)?;
    let Some((usual, other)) = quick
        .iter()
        .zip(&slow)
        .find(|(usual, other)| usual != other)
    else {
        return Ok(Timekeeping::Virtual);
    };
    for _ in 1..QUICK_MATCHES {
        let again = play::<J>(session, &drop)?;
        let mut early = quick
            .iter()
            .zip(&again)
            .take_while(|(deed, _)| deed.tick <= usual.tick);
        if early.any(|(deed, repeated)| deed != repeated) {
            return Ok(Timekeeping::Unsteady);
        }
    }
    let mut aspects = usual.aspects.iter().zip(&other.aspects);
    let what = aspects
        .find(|(one, other)| one != other)
        .map_or("gets another step", |(one, _)| one.1);
    let node = config::<J>(session).widest_roster().name(usual.node);
    Ok(Timekeeping::Real(format!(
        "{node} {what} at tick {}",
        usual.tick
    )))
}

fn config<J: Comparable>(session: &Session<'_>) -> MatchConfig {
    let players = J::Role::terms(&session.hello).max_players.min(2);
    session.hello.fix(MatchConfig {
        players,
        ..MatchConfig::default()
    })
}

fn play<J: Comparable>(
    session: &mut Session<'_>,
    wait: &dyn Fn(Duration),
) -> Result<Vec<Deed>, Error> {
    let timeout = J::Role::terms(&session.hello).timing.timeout;
    let long_wait = timeout
        .filter(|&timeout| timeout <= LONGEST_TIMEOUT)
        .unwrap_or_default();
    let outages = [(0, 1), (TICK_OF_THE_WAIT - 5, 12)];
    let steps = outages.map(|(first, ticks)| Span::lasting(first, ticks).dropped());
    let mut game = Match::<J>::new(
        session,
        config::<J>(session),
        [steps.into(), J::inputs()].concat(),
    );
    let mut deeds = Vec::new();
    let mut result = game.seat().and_then(|()| game.start());
    for tick in 0..TICKS {
        if result.is_err() {
            break;
        }
        let extra = if tick == TICK_OF_THE_WAIT {
            long_wait
        } else {
            Ms::ZERO
        };
        wait(SLOW_TICK + extra.into());
        result = game.watch_tick(|replies, _, _| {
            for &(node, ref reply) in replies {
                deeds.push(Deed {
                    tick,
                    node,
                    aspects: J::aspects(reply),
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
    use crate::roles::stack::{Node, NodeProtocol, NodeStep, reference};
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
    fn find_for(clock: fn(u64, u64, u64) -> u64) -> Timekeeping {
        let real = Arc::new(AtomicU64::new(0));
        let made = AtomicU64::new(0);
        let shared = real.clone();
        let subject = Subject::stack(reference::PROFILE, move |config| {
            let real = shared.clone();
            let number = made.fetch_add(1, Relaxed) / 3;
            let node = NodeProtocol::reference(config).unwrap();
            Clocked(
                node,
                Arc::new(move |now| clock(now, real.load(Relaxed), number)),
            )
        });
        let mut session = Session::open(&subject, Settings::default()).unwrap();
        let wait = |time: Duration| _ = real.fetch_add(time.as_millis() as u64, Relaxed);
        find::<StackJudge>(&mut session, &wait).unwrap()
    }

    #[test]
    fn only_a_node_that_reads_the_real_clock_is_said_to() {
        assert!(matches!(find_for(|now, _, _| now), Timekeeping::Virtual));
        assert!(matches!(find_for(|_, real, _| real), Timekeeping::Real(_)));
        assert!(matches!(
            find_for(|now, _, number| now * (1 + number)),
            Timekeeping::Unsteady
        ));
    }
}
