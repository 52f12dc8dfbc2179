//! The one generator of schedules, for every role of matches.
//!
//! A case turns on a random few of the [kinds](kinds) of step that the netcode takes, and crowds some of each
//! round one another in a [scene](scene). The engines differ only in which kinds they insist on.

mod absences;
mod changes;
mod comings;
mod couples;
mod duels;
mod inputs;
mod kinds;
mod machines;
mod marathon;
mod palette;
mod people;
mod plan;
mod real_time;
mod scene;
mod seating;
mod streams;
mod troubles;

use super::{MatchRole, Takes, draw, entries, excludes_absences};
use crate::base::Random;
use crate::contract::{
    CaseFormat, CaseRequest, DeclaredSettings, Entry, Generator, Hello, MatchConfig, Script,
    WorldProfile,
};
use crate::net::{Comeback, Effect, Span, Step, Timing};
use kinds::{KINDS, Kind, LIVE_KINDS, Layer, Medium, WORLD_KINDS};
use plan::Plan;
pub use real_time::{for_a_game, for_a_server};
use scene::Scene;
use seating::{Seating, seat};

/// Case 0 of `models` is the marathon, and so is one in so many of those that follow.
const CASES_PER_MARATHON: u64 = 500;
/// After it come so many matches for the wraps of 8-bit counters.
const LAPS: u64 = 4;
/// Past this many cases of `play`, some have twice as many steps.
const PLAIN_CASES: u64 = 1000;
/// One in so many cases of `world` has a kind of change at its limit.
const CASES_PER_WORLD_LIMIT: u64 = 7;
const CASES_PER_COUPLES: u64 = 6;
const COUPLES_PER_CASE: usize = 5 * couples::COUPLES_PER_LEG;
const CASES_PER_DUELS: u64 = 3;
const DUELS_PER_CASE: usize = 6;
/// Long enough for two actions.
const BRIEF_PLAY_MS: u32 = 400;
/// The user's own network holds for at least so long, and at most so long.
const OWN_NETWORK_MS: [u32; 2] = [4000, 60_000];

/// Long matches, and each kind of step at its limit.
pub const fn models<R: MatchRole>() -> Generator<R> {
    Generator::new(model::<R>, 1 + LAPS + kinds::EXTREMES, 1)
}

/// Every two kinds of trouble together.
pub const fn pairs<R: MatchRole>() -> Generator<R> {
    Generator::new(pair::<R>, kinds::TROUBLES * (kinds::TROUBLES - 1) / 2, 0)
}

/// Any kinds together.
pub const fn play<R: MatchRole>(cases: u64) -> Generator<R> {
    Generator::new(any::<R>, cases, 0)
}

/// Changes to a world, in legs that are calm and legs that are not.
pub const fn world<R: MatchRole>(cases: u64) -> Generator<R> {
    Generator::new(changing::<R>, cases, 0)
}

/// What the search knows of the netcode that it makes cases for.
#[derive(Clone, Copy)]
struct Netcode<'a> {
    hello: &'a Hello,
    timing: Timing,
    has_server: bool,
    comeback: Comeback,
    settings: &'a DeclaredSettings,
    takes: fn(&Effect) -> Takes,
    can_play: fn(&MatchConfig, &Step, &Hello) -> bool,
}

impl<'a> Netcode<'a> {
    fn of<R: MatchRole>(hello: &'a Hello) -> Self {
        let terms = R::terms(hello);
        Self {
            hello,
            timing: terms.timing,
            has_server: terms.has_server,
            comeback: terms.comeback,
            settings: hello.settings(R::NAME),
            takes: R::takes,
            can_play: |config, step, hello| {
                R::validate_step(config, step).is_ok()
                    && R::unsupported(config, &[Entry::new(step.clone(), 1)], hello).is_none()
            },
        }
    }

    fn takes(self, effect: &Effect) -> bool {
        match (self.takes)(effect) {
            Takes::Always => true,
            Takes::IfDeclared(_, is_declared) => is_declared(self.hello),
            Takes::Never => false,
        }
    }

    fn can_play(self, config: &MatchConfig, step: &Step) -> bool {
        (self.can_play)(config, step, self.hello)
    }

    fn has_legs(self) -> bool {
        self.takes(&Effect::Rest)
    }

    /// A replica's, if anything can be done to it.
    fn world(self) -> Option<&'a WorldProfile> {
        self.hello
            .world()
            .filter(|world| self.has_legs() && world.changes.len() + world.commands.len() > 0)
    }

    fn max_lag_ms(self) -> Option<u32> {
        self.hello
            .stack
            .as_ref()?
            .profile
            .max_lag_ms
            .filter(|_| !self.has_legs())
    }

    fn has(self, medium: Medium) -> bool {
        let carriers = self.hello.carriers.get();
        match medium {
            Medium::Any => true,
            Medium::Simulated => !self.hello.is_of_real_programs(),
            Medium::TimedOut => self.has(Medium::Simulated) && self.timing.timeout.is_some(),
            Medium::Impatient => self.max_lag_ms().is_some(),
            Medium::Tunable => !self.settings.is_empty(),
            Medium::Streams => carriers.is_some_and(|carriers| carriers.has_streams),
            Medium::Datagrams => carriers.is_none_or(|carriers| carriers.has_datagrams),
        }
    }

    fn kinds(self) -> impl Iterator<Item = &'static Kind> {
        let live = LIVE_KINDS
            .iter()
            .filter(move |_| self.hello.is_of_real_programs());
        let of_a_world = WORLD_KINDS.iter().filter(move |_| self.world().is_some());
        let all = KINDS.iter().chain(live).chain(of_a_world);
        all.filter(move |kind| {
            self.has(kind.medium) && kind.needs.is_none_or(|effect| self.takes(effect))
        })
    }

    /// Each kind, with each version of it at its limit.
    fn extremes(self) -> impl Iterator<Item = (&'static Kind, usize)> {
        self.kinds()
            .flat_map(|kind| (0..kind.extremes.len()).map(move |version| (kind, version)))
    }

    /// At least one.
    fn ticks(self, ms: u32) -> u32 {
        self.timing.ticks(ms.into()).0.max(1)
    }
}

fn any<R: MatchRole>(rng: &mut Random, case: &CaseRequest<'_>) -> Script<R> {
    let netcode = Netcode::of::<R>(case.hello);
    let is_dense = case.index >= PLAIN_CASES && rng.one_in(3);
    let mut plans = vec![Plan::any(netcode, is_dense, rng)];
    if netcode.has_legs() {
        // A start and a last probe cost more than a leg does, so most cases have several. Some rules bind only
        // until the first harm to a player's packets, so a gentle leg comes first.
        if !rng.one_in(4) {
            plans.insert(0, Plan::gentle(netcode, rng));
        }
        if rng.one_in(2) {
            plans.push(Plan::any(netcode, is_dense, rng));
        }
    }
    stage::<R>(&plans, rng, case)
}

fn changing<R: MatchRole>(rng: &mut Random, case: &CaseRequest<'_>) -> Script<R> {
    let netcode = Netcode::of::<R>(case.hello);
    if netcode.world().is_none() {
        return any::<R>(rng, case);
    } else if case.index % CASES_PER_COUPLES == 2 {
        let legs = [
            kinds::RESTOCK,
            kinds::COUPLES,
            kinds::COUPLES,
            kinds::COUPLES,
            kinds::RESTOCK,
            kinds::COUPLES,
            kinds::COUPLES,
        ];
        return stage::<R>(&legs.map(Plan::only), rng, case);
    } else if case.index % CASES_PER_WORLD_LIMIT == CASES_PER_WORLD_LIMIT - 1 {
        let mut limits = Vec::from_iter(
            WORLD_KINDS
                .iter()
                .flat_map(|kind| (0..kind.extremes.len()).map(move |version| (kind, version))),
        );
        limits.sort_by_key(|&(_, version)| version);
        let (kind, version) = limits[(case.index / CASES_PER_WORLD_LIMIT) as usize % limits.len()];
        return stage::<R>(&[Plan::at_limit(kind, version, netcode, rng)], rng, case);
    }
    if case.index % CASES_PER_DUELS == 1 {
        let legs = [kinds::BEFORE_DUELS]
            .into_iter()
            .chain([kinds::DUEL; DUELS_PER_CASE]);
        return stage::<R>(&Vec::from_iter(legs.map(Plan::only)), rng, case);
    }
    // A later change may mend what an earlier one has broken, so there are many short legs. `settle_ms` binds only
    // until the first harm, so the calm ones come first.
    let calm_legs = rng.pick(&[0, 0, 1, 2, 4]);
    let mut plans = Vec::from_iter((0..calm_legs).map(|_| Plan::calm(netcode, rng)));
    // An avatar that has been hidden and revealed must move as well as before.
    if calm_legs > 1 && netcode.takes(kinds::MOVE) && rng.one_in(2) {
        plans.push(Plan::only(kinds::RUN_ON));
    }
    for _ in 0..rng.range(u32::from(calm_legs < 2)..=3 - calm_legs / 2) {
        plans.push(Plan::any(netcode, case.index >= PLAIN_CASES, rng));
    }
    stage::<R>(&plans, rng, case)
}

fn pair<R: MatchRole>(rng: &mut Random, case: &CaseRequest<'_>) -> Script<R> {
    let netcode = Netcode::of::<R>(case.hello);
    let troubles = Vec::from_iter(netcode.kinds().filter(|kind| kind.layer == Layer::Trouble));
    let pairs =
        (0..troubles.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    let pairs = Vec::from_iter(pairs);
    let pair = pairs[(case.index % pairs.len() as u64) as usize].map(|index| troubles[index]);
    stage::<R>(&[Plan::with(&pair, netcode, rng)], rng, case)
}

fn model<R: MatchRole>(rng: &mut Random, case: &CaseRequest<'_>) -> Script<R> {
    let netcode = Netcode::of::<R>(case.hello);
    let number = case.index % CASES_PER_MARATHON;
    // A fuzzer's bytes are for short matches.
    if rng.is_guided() {
        return any::<R>(rng, case);
    } else if number <= LAPS {
        let config = seat::<R>(Seating::Marathon, rng, case);
        let steps = match number {
            0 => marathon::whole(netcode, &config, case.index == 0, rng),
            _ => marathon::lap(netcode, &config, number % 2 == 1, rng),
        };
        return finish::<R>(config, steps, rng, case);
    }
    let place = (number - LAPS - 1) % kinds::EXTREMES;
    match netcode.extremes().nth(place as usize) {
        Some((kind, version)) => {
            stage::<R>(&[Plan::at_limit(kind, version, netcode, rng)], rng, case)
        }
        None => any::<R>(rng, case),
    }
}

/// Each plan is a leg, if there are several.
fn stage<R: MatchRole>(plans: &[Plan], rng: &mut Random, case: &CaseRequest<'_>) -> Script<R> {
    let seating = plans
        .iter()
        .map(|plan| plan.seating)
        .max()
        .unwrap_or_default();
    let config = seat::<R>(seating, rng, case);
    let mut scene = Scene::new(Netcode::of::<R>(case.hello), config, rng);
    scene.palette.next_couple =
        (case.index / CASES_PER_COUPLES % u64::from(u16::MAX)) as usize * COUPLES_PER_CASE;
    for (index, plan) in plans.iter().enumerate() {
        scene.is_last = index + 1 == plans.len();
        plan.perform(&mut scene);
    }
    let netcode = Netcode::of::<R>(case.hello);
    let mut steps = scene.steps;
    if netcode.has_legs() && steps.iter().any(Step::is_rejoin) && !rng.one_in(3) {
        absences::surround_with_play(&config, &mut steps, netcode.ticks(BRIEF_PLAY_MS));
    }
    // A world that has frozen agrees for as long as nothing changes, and then everything may be sent afresh. So
    // most cases that upset it end with a leg in which a little does.
    let is_upset = steps
        .iter()
        .any(|step| step.is_trouble() || step.changes_company());
    if let Some(world) = netcode.world().filter(|_| is_upset && !rng.one_in(4)) {
        let end = steps.iter().map(|step| step.reach().0).max().unwrap_or(0);
        steps.push(Step::new(Effect::Rest).before(end));
        steps.extend(palette::each_in_turn(world, config.players, end, rng));
    }
    finish::<R>(config, steps, rng, case)
}

fn finish<R: MatchRole>(
    config: MatchConfig,
    mut steps: Vec<Step>,
    rng: &mut Random,
    case: &CaseRequest<'_>,
) -> Script<R> {
    let netcode = Netcode::of::<R>(case.hello);
    if let Some(impairment) = case.impairment {
        let [shortest, longest] = OWN_NETWORK_MS.map(|ms| netcode.ticks(ms));
        let end = steps
            .iter()
            .map(|step| step.reach().0)
            .fold(shortest, u32::max);
        let during = Span::lasting(end.saturating_sub(longest), end.min(longest));
        let roster = config.roster(netcode.has_server);
        steps.retain(|step| step.harm().is_none());
        steps.extend(draw::own_network(
            impairment,
            during,
            roster,
            netcode.timing,
            rng,
        ));
    }
    steps.retain(|step| netcode.can_play(&config, step));
    // Some steps cannot share a case. The rarer is kept.
    if steps.iter().any(|step| step.is_timed_spoil()) {
        steps.retain(|step| !step.is_departure() && step.effect != Effect::End);
    }
    if steps
        .iter()
        .any(|step| excludes_absences::<R>(step, config.widest_roster()))
    {
        steps.retain(|step| !step.is_rejoin());
    }
    absences::silence_the_deaf::<R>(config, &mut steps, case.hello);
    (config, entries(steps))
}

/// The longest outage that netcode must survive, in milliseconds.
pub fn longest_outage_ms(timing: Timing) -> u32 {
    timing
        .timeout
        .map_or(scene::OUTAGE_WITH_NO_TIMEOUT_MS, |timeout| {
            (timeout / 2).0 as u32
        })
}

/// A short match in which the nodes also get damaged packets. Damage may end a match for its nodes, so
/// it starts afresh often, and at every stage.
pub const fn fuzz<R: MatchRole>(cases: u64) -> Generator<R> {
    Generator::new(damaged::<R>, cases, 0)
}

fn damaged<R: MatchRole>(rng: &mut Random, case: &CaseRequest<'_>) -> Script<R> {
    let netcode = Netcode::of::<R>(case.hello);
    // Where there are legs, a clean start takes longer than the rest of the case.
    let is_clean = if netcode.has_legs() {
        rng.one_in(9)
    } else {
        !rng.one_in(4)
    };
    let seating = if is_clean {
        Seating::Playing
    } else {
        Seating::Handshake
    };
    let mut config = seat::<R>(seating, rng, case);
    config.latency_ms = 0;
    config = case.hello.fix(config);
    let first = if netcode.has_legs() || is_clean {
        rng.pick(&[0, 3, 10, 25, 25])
    } else {
        0
    };
    let damage = draw::damage(case.index, first, rng);
    // Every kind of packet is sent meanwhile.
    let mut steps = inputs::all_busy(
        &config,
        0..damage.time.end().0,
        Some(netcode.ticks(inputs::TURN_MS)),
        1,
    );
    if let Some(world) = netcode.world() {
        for tick in (0..damage.time.end().0).step_by(world.changes.len() + 1) {
            steps.extend(palette::each_in_turn(world, config.players, tick, rng));
        }
    }
    steps.push(damage);
    steps.retain(|step| netcode.can_play(&config, step));
    (config, entries(steps))
}

#[cfg(test)]
mod tests;
