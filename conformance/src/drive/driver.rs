//! A role, paired with the way that its cases are played.

use std::sync::Arc;

use super::{Job, JobList, JobSource, matches, stepwise};
use crate::base::{Error, unknown};
use crate::contract::{AnyRole, Case, Engine, FEATURES, Outcome, Protocol, Stepwise};
use crate::roles::matches::MatchJudge;
use crate::subject::{Session, Settings, Subject};

#[derive(Clone, Copy)]
pub struct Driver {
    pub role: &'static dyn AnyRole,
    /// Runs jobs until the source has no more.
    pub play: fn(&mut Session<'_>, &mut dyn JobSource) -> Result<(), Error>,
    /// Makes the reference a subject's implementation of the role.
    pub install_reference: fn(&mut Subject),
}

impl Driver {
    pub const fn stepwise<R: Stepwise>(role: &'static R) -> Self {
        Self {
            role,
            play: stepwise::play::<R>,
            install_reference: |subject| subject.install::<R>(Box::new(R::reference)),
        }
    }

    pub const fn matches<J: MatchJudge>(role: &'static dyn AnyRole) -> Self {
        Self {
            role,
            play: matches::play::<J>,
            install_reference: |subject| {
                J::declare_reference(&mut subject.hello);
                subject.install::<J::Wire>(Box::new(J::Wire::reference));
            },
        }
    }

    /// Runs cases in order, and returns the outcome of the last.
    pub fn run(&self, session: &mut Session<'_>, cases: &[Arc<Case>]) -> Result<Outcome, Error> {
        let job = |case: &Arc<Case>| Job {
            case: case.clone(),
            order: (Engine::Vectors, 0),
            is_cut: false,
        };
        let mut list = JobList::new(cases.iter().map(job));
        (self.play)(session, &mut list)?;
        let last = list.finished.pop();
        Ok(last.map(|(_, outcome)| outcome).unwrap_or_default())
    }

    /// Runs a case against the reference, with every feature.
    pub fn run_reference(&self, case: &Arc<Case>, settings: Settings) -> Outcome {
        let mut subject = Subject::named("");
        subject.hello.features = FEATURES.map(str::to_owned).into();
        (self.install_reference)(&mut subject);
        Session::open(&subject, settings)
            .and_then(|mut session| self.run(&mut session, std::slice::from_ref(case)))
            .expect("no process is started")
    }
}

/// The driver of the role with this name, or a message with a suggestion.
pub fn find_driver<'a>(drivers: &'a [Driver], name: &str) -> Result<&'a Driver, String> {
    let found = drivers.iter().find(|driver| driver.role.name() == name);
    found.ok_or_else(|| unknown("role", name, &role_names(drivers)))
}

pub fn role_names(drivers: &[Driver]) -> Vec<&'static str> {
    drivers.iter().map(|driver| driver.role.name()).collect()
}
