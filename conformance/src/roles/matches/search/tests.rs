use super::*;
use crate::contract::{AnyRole, Case, Engine, ReplicaProfile, StackProfile};
use crate::roles::matches::steps_of;
use crate::roles::replica::{self, ReplicaRole};
use crate::roles::stack::{self, StackRole};

fn default_cases(role: &'static dyn AnyRole, hello: &Hello) -> Vec<Case> {
    let mut cases = Vec::new();
    for (engine, counts) in role.generators() {
        let request = |index| CaseRequest::new(hello, index, None);
        let indices = (0..counts.usual)
            .chain([500, 501, 1234])
            .filter(|_| engine != Engine::Sweep);
        cases.extend(indices.map(|index| role.generate(engine, 1, &request(index))));
    }
    cases
}

fn hello(stack: StackProfile, replica: ReplicaProfile) -> Hello {
    Hello {
        stack: Some(stack.into()),
        replica: Some(replica.into()),
        ..Hello::default()
    }
}

const ROLES: [&dyn AnyRole; 2] = [&StackRole, &ReplicaRole];

#[test]
fn every_case_is_valid_for_the_least_and_greatest_declarations() {
    for tick_ms in [1, 16, 333, 1000] {
        for (max_players, fixed, timeout_ms) in [
            (1, None, Some(5 * tick_ms)),
            (99, None, Some(600_000)),
            (2, Some(3), Some(2000.max(5 * tick_ms))),
            (4, None, None),
        ] {
            let stack = StackProfile {
                tick_ms,
                max_players,
                timeout_ms,
                leaves: timeout_ms.is_some(),
                ..stack::reference::PROFILE
            };
            let replica = ReplicaProfile {
                tick_ms,
                max_players,
                timeout_ms,
                predict_ms: Some(4 * tick_ms),
                ..replica::reference::PROFILE
            };
            let mut hello = hello(stack, replica);
            hello
                .fixed
                .extend(fixed.map(|players| ("players".to_owned(), players.into())));
            for role in ROLES {
                for case in default_cases(role, &hello) {
                    let problems = (role.validate(&case), case.skip_reason(&hello));
                    assert_eq!(problems, (Ok(()), None), "{} of {stack:?}", case.id());
                }
            }
        }
    }
}

#[test]
fn outages_and_pauses_last_as_long_as_the_timeout_allows_and_30_s_with_none() {
    for (timeout_ms, least_ms) in [(None, 30_000), (Some(2000), 1000), (Some(120_000), 60_000)] {
        let stack = StackProfile {
            timeout_ms,
            pauses: true,
            ..StackProfile::DEFAULT
        };
        let replica = ReplicaProfile {
            timeout_ms,
            ..ReplicaProfile::DEFAULT
        };
        for role in ROLES {
            let cases = default_cases(role, &hello(stack, replica));
            for effect in [Effect::Pause, Span::default().dropped().effect] {
                let steps = cases.iter().flat_map(|case| steps_of(&case.entries));
                let stretches = steps
                    .filter(|step| step.effect == effect)
                    .filter_map(|step| step.time.stretch());
                let longest = stretches.map(|ticks| (ticks.end - ticks.start).0).max();
                assert!(
                    longest.unwrap() * 16 >= least_ms,
                    "{effect:?} of {}",
                    role.name()
                );
            }
        }
    }
}
