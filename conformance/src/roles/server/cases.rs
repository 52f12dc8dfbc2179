//! The schedule of each case: "Cases" in the server chapter.

use super::format::ServerRole;
use crate::base::Random;
use crate::contract::{CaseRequest, MatchConfig, Script, ServerProfile};
use crate::net::{Effect, Ms, Span, Step};
use crate::roles::matches::{draw, entries, search};

/// How long case 0 plays before its progress is judged.
const CALM_MS: u32 = 1000;
/// The network misbehaves for no longer than this, whatever the timeout.
const LONGEST_HARM: Ms = Ms(6000);
/// One case in so many has the user's own network from before the start.
const CASES_PER_HANDSHAKE: u64 = 3;

pub fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<ServerRole> {
    let profile = ServerProfile::of(case.hello);
    let mut config = MatchConfig {
        players: profile.players,
        server: Some(true),
        seed: (rng.u32() >> 1).into(),
        clean_start: true,
        ..MatchConfig::default()
    };
    let steps = match (case.index, case.impairment) {
        (0, _) => vec![Step::new(Effect::Play { frames: 0 }).before(CALM_MS)],
        (index, Some(impairment)) => {
            config.clean_start = !index.is_multiple_of(CASES_PER_HANDSHAKE);
            let during = Span::lasting(0, LONGEST_HARM.0 as u32);
            draw::own_network(
                impairment,
                during,
                config.widest_roster(),
                profile.terms().timing,
                rng,
            )
        }
        (index, None) => {
            // A transport that doubles its waits is then heard again before the timeout.
            let within_timeout = profile
                .timeout()
                .map_or(Ms::NEVER, |timeout| timeout * 2 / 5);
            let longest_harm = LONGEST_HARM.min(within_timeout);
            search::for_a_server::<ServerRole>(
                &mut config,
                index - 1,
                longest_harm,
                case.hello,
                rng,
            )
        }
    };
    (config, entries(steps))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::contract::{AnyRole, Engine, Hello};
    use crate::net::Carriers;

    /// The kinds of trouble in the default cases, each of which must be valid.
    fn troubles(profile: ServerProfile, is_foreign: bool) -> BTreeSet<&'static str> {
        let hello = Hello {
            server: Some(profile),
            is_foreign,
            ..Hello::default()
        };
        hello.carriers.get_or_init(|| Carriers {
            has_streams: true,
            has_datagrams: true,
        });
        let mut found = BTreeSet::new();
        for index in 0..200 {
            let case =
                ServerRole.generate(Engine::Models, 1, &CaseRequest::new(&hello, index, None));
            assert_eq!(
                (ServerRole.validate(&case), case.skip_reason(&hello)),
                (Ok(()), None),
                "{index}"
            );
            if index < ServerRole.generators()[0].1.usual {
                found.extend(case.situations_at(1, &hello));
            }
        }
        found
    }

    fn able(players: usize, timeout_ms: Option<u32>) -> ServerProfile {
        ServerProfile {
            players,
            timeout_ms,
            max_input: 9,
            rejoins: true,
            rooms: true,
            raw: true,
            forge: true,
            ..ServerProfile::default()
        }
    }

    #[test]
    fn every_case_is_valid_and_the_default_ones_have_every_kind_of_trouble() {
        for timeout_ms in [None, Some(100), Some(5000), Some(u32::MAX)] {
            troubles(able(1, timeout_ms), false);
            assert_eq!(troubles(able(16, timeout_ms), false).len(), 18);
            assert!(
                troubles(
                    ServerProfile {
                        players: 2,
                        ..ServerProfile::default()
                    },
                    false
                )
                .len()
                    < 18
            );
        }
    }

    #[test]
    fn somebody_elses_server_is_sent_nothing_damaged_forged_or_flooding() {
        let spared = &troubles(able(3, None), false) - &troubles(able(3, None), true);
        let due = [
            "a message is damaged",
            "a player stops reading",
            "a seat is forged",
            "a stranger connects",
        ];
        assert_eq!(spared, due.into());
    }
}
