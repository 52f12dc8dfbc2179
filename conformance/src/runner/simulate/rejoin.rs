//! How long a player takes to play again, once it has a new connection.

use super::{Scenario, percentile};
use crate::base::Error;
use crate::contract::MatchConfig;
use crate::drive::Match;
use crate::net::{Effect, Ms, NodeId, Step, Ticks};
use crate::roles::matches::{MatchJudge, MatchRole};
use crate::subject::Session;

/// One lost packet may double the time, so the median of so many matches is taken.
const MATCHES: u64 = 5;
/// Each is so old when its last player is cut, and that player is away for so long.
const AGE: Ms = Ms(5000);
const ABSENCE: Ms = Ms(500);
const LONGEST_WAIT: Ms = Ms(60_000);

/// In milliseconds. There is none if the netcode does not rejoin, or mostly fails to on this network.
pub fn median_time<J: MatchJudge>(
    session: &mut Session<'_>,
    scenario: &Scenario,
) -> Result<Option<u64>, Error> {
    let terms = J::Role::terms(&session.hello);
    let player = NodeId(scenario.players - 1);
    let Some(way) = terms
        .comeback
        .rejoins
        .preferred()
        .filter(|_| terms.has_server || player.0 > 0)
    else {
        return Ok(None);
    };
    let [age, absence, longest] =
        [AGE, ABSENCE, LONGEST_WAIT].map(|time| terms.timing.ticks(time).0);
    let closed = Some(Ticks::ZERO);
    let roster = scenario.config().roster(terms.has_server);
    let mut times = Vec::new();
    for seed in (0..MATCHES).map(|number| scenario.seed.wrapping_add(number)) {
        let mut steps = scenario
            .impairment
            .steps(roster, 0, age + absence + longest, seed);
        steps.push(
            Step::new(Effect::Rejoin { way, closed })
                .of(player.0)
                .during(age, absence),
        );
        let config = MatchConfig {
            seed,
            ..scenario.config()
        };
        let mut game = Match::<J>::new(session, config, steps);
        let mut time = Ms::NEVER;
        if scenario.start(&mut game)?.is_none() {
            let returned_at = game.now() + terms.timing.time(Ticks(age + absence));
            while game.now() < returned_at + LONGEST_WAIT && game.watch_tick(|_, _, _| {}).is_ok() {
                if game.now() > returned_at && game.is_back(player) {
                    time = game.now() - returned_at;
                    break;
                }
            }
        }
        game.finish(false);
        times.push(time.0);
    }
    times.sort_unstable();
    Ok(percentile(&times, 50).filter(|&time| time != Ms::NEVER.0))
}
