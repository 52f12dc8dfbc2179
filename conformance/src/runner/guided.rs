//! Plays the one case that a fuzzer's bytes choose.
//!
//! The first byte picks the role, and the second its engine and how many raw datagrams follow. Each
//! of those is a byte for its place, one for its receiver, one for its length, and its own bytes.
//! The rest make the choices of the role's model.

use std::sync::Arc;

use super::Options;
use super::budget::Budget;
use super::group::{FailedCases, Suspect};
use super::reproduce::{describe, reproduce};
use super::state::Run;
use crate::base::Random;
use crate::contract::{AnyRole, Case, CaseRequest, Engine, Entry, Hello, ORDINARY};
use crate::drive::Driver;
use crate::report::text::failure_text;
use crate::subject::{Session, Subject};

/// A case has at most so many steps, and so many more for each byte, so that short inputs are quick.
const FREE_STEPS: u64 = 16;
const STEPS_PER_BYTE: u64 = 2;

/// A raw datagram whose length is 255 takes the rest of the input, up to this.
const LONGEST_DATAGRAM: usize = 1500;

/// An error is the failure as a report shows it, or why the subject cannot be played.
pub fn play(drivers: &[Driver], subject: &Subject, bytes: &[u8]) -> Result<(), String> {
    let options = Options::default();
    let mut session =
        Session::open(subject, options.settings).map_err(|error| error.to_string())?;
    let hello = session.hello.clone();
    let own = Vec::from_iter(
        drivers
            .iter()
            .filter(|driver| hello.plays(driver.role.name())),
    );
    if own.is_empty() {
        return Err("the subject has no role".to_owned());
    }
    let (&choice, bytes) = bytes.split_first().unwrap_or((&0, &[]));
    let driver = own[usize::from(choice) % own.len()];
    driver
        .role
        .validate_hello(&hello)
        .map_err(|problem| format!("the subject {problem}"))?;
    let case = Arc::new(choose(driver.role, &hello, bytes));
    // A fuzzer soon finds choices that chance never makes, such as a packet too large to send.
    if driver.role.validate(&case).is_err() {
        return Ok(());
    }
    let outcome = driver.run(&mut session, std::slice::from_ref(&case));
    let Some(breach) = outcome.map_err(|error| error.to_string())?.breach else {
        return Ok(());
    };

    let suspect = Suspect::alone(case, breach);
    let mut run = Run::new(&options, None, vec![session]);
    let mut budget = Budget::new(options.shrink_time, driver.role, &run.sessions[0]);
    let reproduction = reproduce(driver, &suspect, &[], &mut budget, &run);
    let failure = describe(
        driver,
        &reproduction,
        &suspect,
        FailedCases::only(&suspect),
        &run,
    );
    run.report.failures.push(failure);
    run.report.reword(&hello);
    Err(failure_text(&run.report.failures[0]))
}

fn choose(role: &'static dyn AnyRole, hello: &Hello, bytes: &[u8]) -> Case {
    let (&choice, mut rest) = bytes.split_first().unwrap_or((&0, &[]));
    let mut datagrams = Vec::new();
    while datagrams.len() < usize::from(choice % 4)
        && hello.takes_bytes()
        && let [place, receiver, length, tail @ ..] = rest
    {
        let length = if *length == 255 {
            LONGEST_DATAGRAM
        } else {
            usize::from(*length)
        };
        let (datagram, after) = tail.split_at(length.min(tail.len()));
        datagrams.push((*place, *receiver, datagram));
        rest = after;
    }

    let can_damage = role.generators().iter().any(|own| own.0 == Engine::Fuzz);
    let engine = if can_damage && choice / 4 % 4 == 3 {
        Engine::Fuzz
    } else {
        Engine::Models
    };
    let request = CaseRequest::new(hello, ORDINARY + u64::from(choice / 16), None);
    let mut case = role
        .generate_from(engine, &mut Random::guided_by(rest), &request)
        .truncated(FREE_STEPS + STEPS_PER_BYTE * bytes.len() as u64);
    // No seed leads back to it.
    case.name = "guided".to_owned();
    for (place, receiver, datagram) in datagrams {
        let mut rng = Random::new(receiver.into());
        if let Some(step) = role.delivery(&case.config, datagram, hello, &mut rng) {
            let index = usize::from(place) % (case.entries.len() + 1);
            case.entries.insert(index, Entry::once(step));
        }
    }
    case
}
