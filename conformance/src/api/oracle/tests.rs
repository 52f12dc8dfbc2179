//! The public steps and judge against the runner's own, for every known fault and legal variant.

use std::sync::Arc;

use super::strategy::generate;
use super::*;
use crate::api::internals::deviant;
use crate::base::catch_panic;
use crate::contract::{AnyRole, Protocol};
use crate::drive::find_driver;
use crate::registry::{DRIVERS, EXTRAS};
use crate::subject::{Session, Settings};

type Api<S> =
    <<S as sealed::Bridge<<S as Step>::Config, <S as Step>::Reply>>::Role as Protocol>::Api;

fn gives_the_runners_verdicts<S: Step>(run: fn(&S, &mut Api<S>) -> S::Reply) {
    let driver = find_driver(DRIVERS, S::ROLE.name()).unwrap();
    let extras = EXTRAS
        .iter()
        .find(|own| own.name == S::ROLE.name())
        .unwrap();
    let mut verdicts = Vec::new();
    for (seed, deviation) in (0..).step_by(4).zip(extras.deviations()) {
        let subject = deviant(deviation.name).unwrap();
        let mut session = Session::open(&subject, Settings::default()).unwrap();
        for seed in seed..seed + 4 {
            let own = Arc::new(generate(S::ROLE, &session.hello, seed).truncated(500));
            let breach = driver
                .run(&mut session, std::slice::from_ref(&own))
                .unwrap()
                .breach;

            let case = Case::<S>::of(&own, &session.hello);
            let mut code = subject.make::<S::Role>(own.config.get()).unwrap();
            let mut judge = Judge::new(&subject, &case.config);
            let verdict = (1..).zip(&case.steps).find_map(|(number, step)| {
                match catch_panic(|| run(step, &mut code)) {
                    Ok(reply) => Some((judge.judge(step, &reply).err()?.rule(), number)),
                    Err(_) => Some(("stdio.reply.alive", number)),
                }
            });
            let expected = breach.map(|breach| (breach.violation.rule.id(), breach.length));
            assert_eq!(verdict, expected, "{}, seed {seed}", deviation.name);
            verdicts.push(verdict);
        }
    }
    assert!(verdicts.contains(&None) && verdicts.iter().flatten().count() > 10);
}

#[test]
fn each_public_judge_gives_the_runners_verdicts() {
    gives_the_runners_verdicts::<CodecStep>(|step, codec| step.run(&*codec.0));
    gives_the_runners_verdicts(RoomStep::run);
    gives_the_runners_verdicts(FrameBufferStep::run);
    gives_the_runners_verdicts(LockstepClientStep::run);
    gives_the_runners_verdicts(AuthorityStep::run);
    gives_the_runners_verdicts(PredictorStep::run);
}
