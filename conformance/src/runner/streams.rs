//! The order of a role's cases: the vectors, the short default cases, the long ones, and then any
//! more that `--cases` or `--time` asks for.

use std::ops::Range;
use std::time::Instant;

use super::Options;
use crate::contract::{AnyRole, Engine, Hello};
use crate::drive::Order;

/// A timed run takes this many rounds over the short default cases.
const SHORT_ROUNDS: u64 = 4;

#[derive(Clone, Copy)]
pub enum Round {
    /// Every case.
    Whole,
    Timed {
        number: u64,
        deadline: Instant,
    },
}

struct Stream {
    engine: Engine,
    /// The numbers that have not been dealt.
    left: Range<u64>,
    /// The first round in which it deals, how many cases it deals in each, and how many it still
    /// may.
    first_round: u64,
    quota: u64,
    allowance: u64,
}

pub struct Streams {
    role: &'static dyn AnyRole,
    streams: Vec<Stream>,
    round: Round,
    is_stopped: bool,
}

impl Streams {
    /// Cases are generated only with a `hello` to suit.
    pub fn new(
        role: &'static dyn AnyRole,
        vectors: u64,
        generates: Option<&Hello>,
        options: &Options,
    ) -> Self {
        let mut streams = Vec::new();
        let mut add = |engine, left, first_round, quota| {
            streams.push(Stream {
                engine,
                left,
                first_round,
                quota,
                allowance: 0,
            });
        };
        add(Engine::Vectors, 0..vectors, 0, u64::MAX);
        for (engine, counts) in role.generators() {
            if generates.is_some_and(|hello| role.runs(engine, hello)) && options.runs(engine) {
                let all = options.case_count(counts.usual);
                let long = counts.long.min(all);
                let usual = counts.usual.min(all);
                if role.is_live() {
                    // Its case 0 is played before any is dealt. No other role waits for a turn, and
                    // the end of a round would leave workers idle.
                    add(engine, 1..usual, 0, u64::MAX);
                    add(engine, usual..all, SHORT_ROUNDS + 1, u64::MAX);
                    continue;
                }
                let quota = counts.usual.div_ceil(SHORT_ROUNDS);
                add(engine, long..usual, 0, quota);
                add(engine, 0..long, SHORT_ROUNDS, u64::MAX);
                add(engine, usual..all, SHORT_ROUNDS + 1, quota);
            }
        }
        streams.sort_by_key(|stream| stream.first_round);
        let mut streams = Self {
            role,
            streams,
            round: Round::Whole,
            is_stopped: false,
        };
        for index in 0..streams.streams.len() {
            streams.skip_unwanted(index, options);
        }
        streams
    }

    pub fn begin(&mut self, round: Round) {
        self.round = round;
        for stream in &mut self.streams {
            stream.allowance = match round {
                Round::Whole => u64::MAX,
                Round::Timed { number, .. } if number >= stream.first_round => stream.quota,
                Round::Timed { .. } => 0,
            };
        }
    }

    /// The next case of this round. However little time there is, the vectors and one case of each
    /// engine are dealt.
    pub fn deal(&mut self, options: &Options) -> Option<Order> {
        let may_deal = |stream: &Stream| match self.round {
            _ if self.is_stopped || stream.allowance == 0 || stream.left.is_empty() => false,
            Round::Timed { number, deadline } if stream.engine != Engine::Vectors => {
                Instant::now() < deadline || (number == 0 && stream.allowance == stream.quota)
            }
            _ => true,
        };
        let index = self.streams.iter().position(may_deal)?;
        let stream = &mut self.streams[index];
        stream.allowance -= 1;
        let order = (stream.engine, stream.left.next()?);
        self.skip_unwanted(index, options);
        Some(order)
    }

    /// Moves a stream on to a case that is selected and in this shard. Shards take turns, so they
    /// neither overlap nor leave a hole.
    fn skip_unwanted(&mut self, index: usize, options: &Options) {
        let Stream { engine, left, .. } = &mut self.streams[index];
        let (shard, shards) = options.shard;
        while !left.is_empty() {
            let selected = match engine {
                Engine::Vectors => Some(left.start),
                _ => options.next_selected(self.role, *engine, left.start),
            };
            let in_shard = selected.and_then(|number| {
                let wait = shard.checked_sub(number % shards);
                number.checked_add(wait.unwrap_or_else(|| shards - (number % shards - shard)))
            });
            if in_shard == Some(left.start) {
                return;
            }
            left.start = in_shard.unwrap_or(u64::MAX);
        }
    }

    /// Deals nothing more, though cases are left.
    pub fn stop(&mut self) {
        self.is_stopped = true;
    }

    /// Deals nothing beyond the default cases.
    pub fn drop_extras(&mut self) {
        self.streams
            .retain(|stream| stream.first_round <= SHORT_ROUNDS);
    }

    pub fn has_cases_of(&self, engine: Engine) -> bool {
        self.streams
            .iter()
            .any(|stream| stream.engine == engine && !stream.left.is_empty())
    }

    pub fn is_exhausted(&self) -> bool {
        self.is_stopped || self.streams.iter().all(|stream| stream.left.is_empty())
    }

    pub fn has_default_cases_left(&self) -> bool {
        self.streams
            .iter()
            .any(|stream| stream.first_round <= SHORT_ROUNDS && !stream.left.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::contract::Role;
    use crate::roles::room::RoomRole;

    fn dealt(options: &Options, rounds: impl IntoIterator<Item = Round>) -> Vec<Order> {
        let mut streams = Streams::new(&RoomRole, 3, Some(&Hello::default()), options);
        let mut orders = Vec::new();
        for round in rounds {
            streams.begin(round);
            orders.extend(std::iter::from_fn(|| streams.deal(options)));
        }
        orders
    }

    #[test]
    fn a_timed_run_plays_the_default_cases_before_any_other_and_the_long_ones_last() {
        let hour = Duration::from_secs(3600);
        let options = Options {
            time: Some(hour),
            ..Options::default()
        };
        let deadline = Instant::now() + hour;
        let timed = dealt(
            &options,
            (0..7).map(|number| Round::Timed { number, deadline }),
        );
        let mut default = dealt(&Options::default(), [Round::Whole]);
        let mut first = timed[..default.len()].to_vec();
        let long: Vec<Order> = RoomRole::GENERATORS
            .iter()
            .flat_map(|(engine, generator)| {
                (0..generator.counts.long).map(|index| (*engine, index))
            })
            .collect();
        assert!(long.len() >= 7 && first.ends_with(&long));
        first.sort();
        default.sort();
        assert!(first == default && timed.len() > default.len());
    }
}
