//! Matches that are long enough for counters and clocks to wrap, with faults as they do. An aim finds the
//! counters that a packet shows. For those that it hides, there is weather where a count of ticks or of
//! milliseconds would wrap.

use super::Netcode;
use super::inputs::{TURN_MS, all_busy};
use super::palette::each_in_turn;
use super::troubles::{any_aim, any_weather};
use crate::base::Random;
use crate::contract::MatchConfig;
use crate::net::{Aim, Blow, Effect, Harm, Quarry, Span, Step};

const WRAP_8: u32 = 1 << 8;
const WRAP_16: u32 = 1 << 16;
/// A marathon goes on for so many ticks after the wrap.
const RUN_OUT: u32 = 400;
/// It takes up to so many ticks for each frame.
const SLOWEST: u32 = 4;
/// A lap is long enough for an 8-bit counter that rises in every third tick.
const LAP: u32 = 3 * WRAP_8 + 50;
/// Weather lasts for so many ticks on each side of a wrap.
const NEAR_WRAP: u32 = 40;
/// The schedule's clock stands still for about so long in a rest, while the netcode's counters run on.
const REST_MS: u32 = 1400;
/// A straight run lasts so long before a wrap is due, and so long after. Together they fit the track.
const RUN_IN_MS: u32 = 2500;
const LONGEST_RUN_MS: u32 = 7500;
/// These leave every rule of motion binding, so long as few packets in a row are lost.
const GENTLE_BLOWS: [Blow; 5] = [
    Blow::Drop,
    Blow::Copy,
    Blow::LateCopy,
    Blow::LateCopy,
    Blow::LateCopy,
];
const CHANGES_EVERY_MS: u32 = 300;
const GENTLE_LOSS: f64 = 0.05;
const ROUGH_LOSS: f64 = 0.3;

struct Course<'a> {
    netcode: Netcode<'a>,
    config: &'a MatchConfig,
    /// Then only the server's packets are harmed, so that a jump at the wrap breaks a rule.
    is_gentle: bool,
    rng: &'a mut Random,
    steps: Vec<Step>,
}

impl Course<'_> {
    fn links(&self, first: u32, ticks: u32) -> Span {
        let span = Span::lasting(first, ticks);
        if !self.is_gentle {
            return span;
        }
        // Player 0 is spared, since a lost packet may hide the jump that it would have caused.
        span.on(Some(self.config.players), Some(self.config.players - 1))
    }

    fn aim_at_small_wraps(&mut self, ticks: u32) {
        let blows: &[Blow] = if self.is_gentle {
            &GENTLE_BLOWS
        } else {
            &Blow::ALL
        };
        let harm = any_aim(Quarry::Wraps8, blows, self.rng);
        self.steps.push(self.links(0, ticks).harmed_by(harm));
    }

    /// A 16-bit counter wraps only once, so nothing is left to chance: packets on every link meet each harm,
    /// and one player's meet an outage as well.
    fn aim_at_the_wrap(&mut self, ticks: u32) {
        let everywhere = self.links(0, ticks);
        let mut aim = |on: Span, blows: &[Blow]| {
            let aim = Aim {
                at: Quarry::Wraps16,
                percent: 90,
                blows: blows.to_vec(),
                seed: self.rng.u32().into(),
            };
            self.steps.push(on.harmed_by(Harm::Aimed(aim)));
        };
        if self.is_gentle {
            aim(everywhere, &GENTLE_BLOWS);
        } else {
            aim(
                everywhere,
                &[
                    Blow::Drop,
                    Blow::LateCopy,
                    Blow::ShortDelay,
                    Blow::LongDelay,
                ],
            );
            aim(everywhere.on(Some(0), None), &[Blow::Block]);
        }
    }

    fn weather(&mut self, first: u32, ticks: u32) {
        let mut network = any_weather(self.rng, self.is_gentle);
        network.loss = if self.is_gentle {
            GENTLE_LOSS
        } else {
            ROUGH_LOSS
        };
        network.burst = 0.0;
        network.duplicate = network.duplicate.max(0.2);
        let seed = self.rng.u32();
        self.steps
            .push(self.links(first, ticks).in_weather(network, seed));
    }

    fn weather_round(&mut self, tick: u32) {
        self.weather(tick.saturating_sub(NEAR_WRAP), 2 * NEAR_WRAP);
    }

    fn leg(&mut self, first: u32, end: u32, turn: Option<u32>, direction: i8) {
        if first > 0 {
            self.steps.push(Step::new(Effect::Rest).before(first));
        }
        self.steps
            .extend(all_busy(self.config, first..end, turn, direction));
        // A world changes now and then through a straight run, and so across the wrap.
        if let Some(world) = self.netcode.world().filter(|_| turn.is_none()) {
            let pause = self.netcode.ticks(CHANGES_EVERY_MS) as usize + world.changes.len();
            for tick in (first..end).step_by(pause) {
                self.steps.extend(each_in_turn(world, 1, tick, self.rng));
            }
        }
    }

    /// The players go to and fro, and at each wrap run straight, since a turn would excuse a jump back.
    fn run_through(&mut self, wraps: [u32; 2]) {
        let ticks = |ms| self.netcode.ticks(ms);
        let [rest, run_in, longest, turn] =
            [REST_MS, RUN_IN_MS, LONGEST_RUN_MS, TURN_MS].map(ticks);
        let mut reached = 0;
        let mut rests = 1;
        for (wrap, direction) in wraps.into_iter().zip([1, -1]) {
            let first = wrap.saturating_sub(rests * rest + run_in).max(reached + 1);
            self.leg(reached, first, Some(turn), direction);
            reached = first + longest;
            self.leg(first, reached, None, direction);
            self.weather(first, longest);
            rests += 2;
        }
    }
}

/// Passes the wraps of 16-bit counters and clocks.
pub(super) fn whole(
    netcode: Netcode<'_>,
    config: &MatchConfig,
    is_first: bool,
    rng: &mut Random,
) -> Vec<Step> {
    let mut course = Course {
        netcode,
        config,
        is_gentle: netcode.has_legs() && (is_first || rng.one_in(2)),
        rng,
        steps: Vec::new(),
    };
    let length = WRAP_16 + RUN_OUT;
    let clock_wrap = netcode.ticks(WRAP_16);
    // Where there are frames, a match that makes them slowly is played for longer.
    course.aim_at_the_wrap(if netcode.has_legs() {
        length
    } else {
        SLOWEST * length
    });
    if netcode.has_legs() {
        course.run_through([clock_wrap, WRAP_16]);
        return course.steps;
    }
    for wrap in [clock_wrap, WRAP_16 / 2, WRAP_16] {
        course.weather_round(wrap);
    }
    // The clock wraps again and again, so it also meets an outage and a pause.
    let absence = netcode
        .timing
        .longest_outage()
        .map_or(NEAR_WRAP, |ticks| ticks.0.min(NEAR_WRAP));
    let round = |wraps: u32| netcode.ticks(wraps * WRAP_16).saturating_sub(absence / 2);
    let later = [
        Span::lasting(round(2), absence).dropped(),
        Step::new(Effect::Pause).of(1).during(round(3), absence),
    ];
    course
        .steps
        .extend(later.into_iter().filter(|step| step.time.end().0 < length));
    course
        .steps
        .push(Step::new(Effect::Play { frames: length }).before(length));
    course.steps
}

/// Passes the wraps of 8-bit counters.
pub(super) fn lap(
    netcode: Netcode<'_>,
    config: &MatchConfig,
    is_gentle: bool,
    rng: &mut Random,
) -> Vec<Step> {
    let mut course = Course {
        netcode,
        config,
        is_gentle: netcode.has_legs() && is_gentle,
        rng,
        steps: Vec::new(),
    };
    course.aim_at_small_wraps(LAP);
    if !netcode.has_legs() {
        course.weather_round(2 * WRAP_8);
        course
            .steps
            .push(Step::new(Effect::Play { frames: 0 }).before(LAP));
        return course.steps;
    }
    // A player who has only just come is not judged, so the first leg is short. The legs differ in
    // length from case to case, so that no wrap always falls in a rest.
    let longest = netcode.ticks(LONGEST_RUN_MS);
    let mut first = 1;
    for direction in [1, -1, 1, -1] {
        let end = LAP.min(first + course.rng.range(longest * 2 / 3..=longest).max(1));
        if first < end {
            course.leg(first, end, None, direction);
        }
        first = end;
    }
    course.steps
}
