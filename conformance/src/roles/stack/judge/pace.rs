//! Whether a match that has recovered plays as well as its twin.

use tickspec_spec::rules::*;

use super::players::Players;
use crate::contract::{Judged, Pace, Tally, Violation, endure, require};
use crate::net::{Ms, Network, NodeId, Roster};

/// A pace is measured over at least so long.
const WINDOW: Ms = Ms::SECOND;
/// After trouble a match keeps this share of its frame rate.
const LEAST_SHARE: f64 = 0.75;
/// Beyond this steady delay it keeps less. Peers whose window is too short for the round trip stall by
/// turns, and how often depends on how their steps happen to interlock.
const NEAR: Ms = Ms(20);
const LEAST_SHARE_WHEN_FAR: f64 = 0.4;
/// And an input may take so many times as long as it did, and so much more, since a buffer may rightly
/// stay deeper.
const LAG_FACTOR: u64 = 2;
const EXTRA_LAG: Ms = Ms(500);
/// Or so many ticks more. In plain lockstep, a player who has got a whole window ahead stays there.
const EXTRA_LAG_TICKS: u64 = 32;

/// Measures in *rounds*, each of which begins with a new epoch of tokens.
#[derive(Default)]
pub struct Gauge {
    /// A twin has none.
    pub yardstick: Option<Pace>,
    /// When the first of these rounds began, and how many frames each player had when the last did.
    began: Ms,
    frames_before: Vec<u64>,
    best: Option<Pace>,
    /// What the match's record is to say.
    pub finding: Option<Pace>,
}

fn most_lag(calm: Pace) -> Ms {
    calm.lag * LAG_FACTOR + EXTRA_LAG.max(calm.tick * EXTRA_LAG_TICKS)
}

fn least_frame_rate(calm: Pace) -> f64 {
    let share = if calm.latency <= NEAR {
        LEAST_SHARE
    } else {
        LEAST_SHARE_WHEN_FAR
    };
    share * calm.frames_per_second
}

fn is_quick(pace: Pace, calm: Pace) -> bool {
    pace.frames_per_second >= least_frame_rate(calm)
}

/// Each figure from whichever has it better, or worse.
fn blend(mut pace: Pace, other: Pace, wants_better: bool) -> Pace {
    if (other.frames_per_second > pace.frames_per_second) == wants_better {
        pace.frames_per_second = other.frames_per_second;
        pace.slowest = other.slowest;
    }
    if (other.lag < pace.lag) == wants_better {
        pace.lag = other.lag;
        pace.latest = other.latest;
    }
    pace
}

pub enum Reading {
    TooSoon,
    NeedsAnotherRound,
    Done,
}

impl Gauge {
    pub fn new(yardstick: Option<Pace>) -> Self {
        Self {
            yardstick,
            ..Self::default()
        }
    }

    pub fn begin(&mut self, players: &Players, now: Ms) {
        self.began = now;
        self.best = None;
        self.begin_round(players);
    }

    fn begin_round(&mut self, players: &Players) {
        self.frames_before = players
            .seated()
            .iter()
            .map(|player| player.frames)
            .collect();
    }

    /// Every player has confirmed the tokens of the round, which has lasted since then.
    pub fn read(
        &mut self,
        players: &Players,
        since: Ms,
        now: Ms,
        deadline: Ms,
        network: &Network,
        tally: &mut Tally,
    ) -> Reading {
        if now - since < WINDOW {
            return Reading::TooSoon;
        }
        // Spectators may lag on purpose.
        let present = players
            .roster
            .all_players()
            .filter(|&player| network.is_present(player));
        let frames = |player: NodeId| players[player].frames - self.frames_before[player];
        let slowest = present
            .clone()
            .min_by_key(|&player| frames(player))
            .unwrap_or_default();
        let latest = present
            .max_by_key(|&player| players[player].freshened_at)
            .unwrap_or_default();
        // A twin's clocks do not drift.
        let slack = self
            .yardstick
            .map_or(Ms::ZERO, |_| network.clock_slack(now));
        let pace = Pace {
            frames_per_second: frames(slowest) as f64 / (now - since).seconds(),
            slowest,
            lag: players[latest].freshened_at.saturating_sub(since + slack),
            latest,
            tick: network.timing.tick,
            latency: network.links.longest_latency(),
        };
        let Some(calm) = self.yardstick else {
            self.finding = Some(blend(pace, self.finding.unwrap_or(pace), false));
            return Reading::Done;
        };
        let best = blend(pace, self.best.unwrap_or(pace), true);
        self.best = Some(best);
        if is_quick(best, calm) && best.lag <= most_lag(calm) {
            tally.exercise(STACK_RECOVERY_PACE);
            tally.exercise(STACK_RECOVERY_LAG);
        } else if now - self.began.max(players.gained_at) > deadline {
            self.finding = Some(best);
        } else {
            self.begin_round(players);
            return Reading::NeedsAnotherRound;
        }
        Reading::Done
    }
}

/// `calm` is of a twin that has played for as long, since some netcode slows down with no trouble at all.
pub fn judge(roster: Roster, best: Pace, calm: Pace, tally: &mut Tally) -> Judged {
    let overdue = |violation| Violation {
        is_overdue: true,
        ..violation
    };
    endure!(
        tally,
        judge_frame_rate(roster, best, calm, tally).map_err(overdue)
    );
    endure!(tally, judge_lag(roster, best, calm, tally).map_err(overdue));
    Ok(())
}

fn judge_frame_rate(roster: Roster, best: Pace, calm: Pace, tally: &mut Tally) -> Judged {
    require!(
        tally,
        STACK_RECOVERY_PACE,
        is_quick(best, calm),
        format!(
            "at least {:.1} frames a second again",
            least_frame_rate(calm)
        ),
        format!(
            "long after the trouble, {} confirms at most {:.1} frames a second, against {:.1} in a calm match",
            roster.name(best.slowest),
            best.frames_per_second,
            calm.frames_per_second
        )
    );
    Ok(())
}

fn judge_lag(roster: Roster, best: Pace, calm: Pace, tally: &mut Tally) -> Judged {
    require!(
        tally,
        STACK_RECOVERY_LAG,
        best.lag <= most_lag(calm),
        format!("fresh inputs within {} ms again", most_lag(calm)),
        format!(
            "long after the trouble, {} takes {} ms to confirm fresh inputs, against {} ms in a calm match",
            roster.name(best.latest),
            best.lag,
            calm.lag
        )
    );
    Ok(())
}
