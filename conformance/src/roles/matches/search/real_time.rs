//! Schedules for programs that keep their own time. A tick of their steps is a millisecond.

use super::plan::Plan;
use super::scene::Scene;
use super::seating::Seating;
use super::{MatchRole, Netcode};
use crate::base::Random;
use crate::contract::{Hello, MatchConfig};
use crate::net::{Ms, Step, Ticks, Time};

/// The steps are drawn as if the programs had ticks of this length.
const TICK_MS: u32 = 16;
/// Of a server's cases that may have trouble before their start, one in so many does.
const CASES_PER_HANDSHAKE: u32 = 3;

fn netcode_of<R: MatchRole>(hello: &Hello) -> Netcode<'_> {
    let mut netcode = Netcode::of::<R>(hello);
    netcode.timing.tick = TICK_MS.into();
    netcode
}

pub fn for_a_game<R: MatchRole>(config: MatchConfig, hello: &Hello, rng: &mut Random) -> Vec<Step> {
    let netcode = netcode_of::<R>(hello);
    let plan = Plan::any(netcode, false, rng);
    in_milliseconds(
        draw(&plan, netcode, config, rng),
        netcode.timing.longest_outage(),
    )
}

/// The first cases each have one kind alone, at its limit. The rest have any kinds together.
pub fn for_a_server<R: MatchRole>(
    config: &mut MatchConfig,
    number: u64,
    longest_harm: Ms,
    hello: &Hello,
    rng: &mut Random,
) -> Vec<Step> {
    let netcode = netcode_of::<R>(hello);
    let extremes = netcode
        .extremes()
        .map(|(kind, version)| Plan::at_limit(kind, version, netcode, &mut Random::new(0)));
    // A version may need more players, or an ability, and then has no steps.
    let mut extremes =
        extremes.filter(|plan| !draw(plan, netcode, *config, &mut Random::new(0)).is_empty());
    let plan = extremes
        .nth(number as usize)
        .unwrap_or_else(|| Plan::any(netcode, false, rng));
    config.clean_start = match plan.seating {
        Seating::Handshake => false,
        Seating::Any => !rng.one_in(CASES_PER_HANDSHAKE),
        _ => true,
    };
    in_milliseconds(
        draw(&plan, netcode, *config, rng),
        Some(netcode.timing.ticks(longest_harm)),
    )
}

fn draw(plan: &Plan, netcode: Netcode<'_>, config: MatchConfig, rng: &mut Random) -> Vec<Step> {
    let mut scene = Scene::new(netcode, config, rng);
    plan.perform(&mut scene);
    scene.steps
}

/// All harm ends within `longest_harm` of the first, since a transport that backs off, as ENet does, takes
/// losses in a row for one long outage.
fn in_milliseconds(mut steps: Vec<Step>, longest_harm: Option<Ticks>) -> Vec<Step> {
    let harms = steps.iter().filter(|step| step.harm().is_some());
    let start = harms.filter_map(|step| step.time.first()).min();
    let last = start
        .zip(longest_harm)
        .map(|(start, longest)| start + longest);
    for step in &mut steps {
        let last = last.filter(|_| step.harm().is_some());
        if let Time::During { first, length } = &mut step.time {
            *length =
                last.map_or(*length, |last| last.saturating_sub(*first).min(*length)) * TICK_MS;
        }
        if let Some(first) = step.time.first_mut() {
            *first = *first * TICK_MS;
        }
    }
    steps.retain(|step| step.time.stretch().is_none_or(|ticks| !ticks.is_empty()));
    steps
}
