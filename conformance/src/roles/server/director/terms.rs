//! What a server's match is judged by.

use std::ops::Range;

use crate::contract::{MatchConfig, ServerProfile};
use crate::net::{Carriers, Effect, Live, Ms, Schedule, Step, Target, Timing};

/// Inputs stop this long before the last trouble ends, at most, so that the last change to a world meets it.
const EARLY_REST: Ms = Ms(200);
const LONGEST_REST: Ms = Ms(1000);

/// What the opening match has shown.
#[derive(Clone, Copy, Default)]
pub struct Lessons {
    pub carriers: Carriers,
    pub has_frames: bool,
    pub has_worlds: bool,
    /// Whether each player's inputs change the world with no other's.
    pub inputs_act_alone: bool,
    /// Whether a player is playing as soon as it has joined, before its room is full.
    pub welcomes_at_once: bool,
    /// Whether the driver reports what it has `sent`.
    pub has_samples: bool,
    /// From the first `join` until everyone was playing.
    pub startup: Ms,
    /// The longest that a driver took to say `hello`.
    pub slowest_hello: Ms,
}

#[derive(Clone)]
pub struct ServerTerms {
    pub profile: ServerProfile,
    pub patience: Ms,
    /// For a program to start.
    pub launch: Ms,
    /// The opening match has none.
    pub lessons: Option<Lessons>,
    pub first_room: u64,
    /// Whether the server will have other matches after this one, so that the players must leave it.
    pub is_shared: bool,
}

/// What follows from a schedule as a whole. Times are from its start.
pub struct Course {
    pub has_clean_start: bool,
    pub round_trip: Ms,
    /// For how long the network misbehaves, and when it has healed.
    pub harm: Ms,
    pub healed: Ms,
    pub end: Ms,
    /// The first room goes on until it has so many, for up to half as long again.
    pub frames: u64,
    /// No inputs are sent meanwhile, to a server that sends only state.
    pub rest: Range<Ms>,
    pub is_rushed: bool,
    pub has_strangers: bool,
    pub has_other_rooms: bool,
    pub has_extra: bool,
    /// Whether any step acts before the match has started, and whether one of those harms packets.
    pub is_start_troubled: bool,
    pub is_start_harmed: bool,
}

impl Course {
    pub fn of(config: &MatchConfig, schedule: &Schedule, timing: Timing) -> Self {
        let steps = &schedule.steps;
        let has = |test: fn(&Live) -> bool| steps.iter().filter_map(Step::live).any(test);
        let end_of = |step: &Step| timing.time(step.time.end());
        let on_links = steps
            .iter()
            .filter(|step| matches!(step.target, Target::Links { .. }));
        let healed = on_links
            .map(|step| end_of(step) + step.harm().map(|harm| harm.lateness()).unwrap_or_default());
        let healed = healed.max().unwrap_or_default();
        let troubles = || steps.iter().filter(|step| !step.is_calm());
        let mut early = troubles()
            .filter(|step| !config.clean_start || step.time.first().is_none())
            .peekable();
        let rest = troubles().max_by_key(|step| end_of(step)).map(|last| {
            let length = end_of(last) - timing.time(last.time.first().unwrap_or_default());
            let longest = timing
                .timeout
                .map_or(LONGEST_REST, |timeout| LONGEST_REST.min(timeout / 4));
            end_of(last) - EARLY_REST.min(length / 2)..end_of(last) + longest
        });
        Self {
            has_clean_start: config.clean_start,
            round_trip: Ms::from(config.latency_ms) * 2,
            harm: schedule.trouble(timing),
            healed,
            end: healed.max(timing.time(schedule.outline.ticks)),
            frames: schedule.outline.frames,
            rest: rest.unwrap_or_default(),
            is_rushed: has(|live| *live == Live::Rush),
            has_strangers: has(|live| matches!(live, Live::Stranger { .. })),
            has_other_rooms: has(|live| matches!(live, Live::Room { .. })),
            has_extra: has(|live| *live == Live::Extra),
            is_start_troubled: early.peek().is_some(),
            is_start_harmed: early
                .any(|step| matches!(step.effect, Effect::Harm(_) | Effect::HandshakeDrop { .. })),
        }
    }
}
