//! `export --corpus`.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::subject::SubjectArgs;
use super::{CommandResult, print, write_new};
use crate::base::{Error, Random, bad_adapter, count, printable, stable_hash};
use crate::contract::{CaseRequest, Engine, Hello, Receiver};
use crate::drive::{Driver, find_driver};
use crate::net::Sent;
use crate::registry::DRIVERS;
use crate::roles::lockstep_client::ClientRole;
use crate::roles::room::RoomRole;
use crate::subject::{Session, Settings};
use crate::wire::Side;

/// How many cases the datagrams come from.
const CASES: u64 = 12;
/// A fuzzer wants variety: of datagrams with the same length and first bytes, only so many are kept.
const MAX_ALIKE: u32 = 2;
const MAX_FILES: usize = 2000;

#[derive(Args)]
pub struct CorpusArgs {
    /// Write datagrams to this folder, one to a file, to seed another fuzzer. They come from a
    /// stack's or a replica's adapter, from --wire, or else from tickspec's own format
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Only the datagrams that this side sends
    #[arg(long, value_enum)]
    from: Option<Side>,
    #[command(flatten)]
    subject: SubjectArgs,
}

pub fn export(arguments: &CorpusArgs) -> CommandResult {
    let subject = arguments.subject.subject()?;
    let settings = Settings {
        record: true,
        ..arguments.subject.settings()
    };
    let mut session = Session::open(&subject, settings)?;
    let hello = session.hello.clone();
    let mut datagrams = Vec::new();
    let mut matches = DRIVERS
        .iter()
        .filter(|driver| driver.role.is_match() && !session.in_process());
    if let Some(driver) = matches.find(|driver| hello.plays(driver.role.name())) {
        datagrams.extend(of_matches(driver, &mut session)?);
    } else if hello
        .wire
        .as_ref()
        .is_none_or(|format| format.require_lockstep().is_ok())
    {
        datagrams.extend(of_models::<RoomRole>("room", &hello).map(|own| (Side::Client, own)));
        datagrams.extend(
            of_models::<ClientRole>("lockstep_client", &hello).map(|own| (Side::Server, own)),
        );
    }
    let mut alike = HashMap::new();
    datagrams.retain(|(side, datagram)| {
        let seen = alike
            .entry((
                *side as usize,
                datagram.len() / 4,
                datagram[..datagram.len().min(3)].to_vec(),
            ))
            .or_insert(0);
        *seen += 1;
        *seen <= MAX_ALIKE
    });
    datagrams.truncate(MAX_FILES);
    if let Some(format) = &hello.wire {
        let mut rng = Random::new(1);
        for side in Side::BOTH {
            let count = 4 * format.envelopes[side as usize].targets.count();
            datagrams.extend(
                (0..count.min(MAX_FILES))
                    .map(|target| (side, format.invent(side, target, &mut rng))),
            );
        }
    }
    datagrams.retain(|(side, datagram)| {
        !datagram.is_empty() && arguments.from.is_none_or(|from| from == *side)
    });
    let named = |(side, datagram): (Side, Vec<u8>)| {
        (
            format!(
                "{}-{:016x}",
                side.name(),
                stable_hash(&const_hex::encode(&datagram))
            ),
            datagram,
        )
    };
    let files = Vec::from_iter(BTreeMap::from_iter(datagrams.into_iter().map(named)));
    if files.is_empty() {
        return bad_adapter!("there is no datagram to write, since none was sent");
    }
    let folder = arguments.corpus.clone().unwrap_or_default();
    write_new(&folder, &files)?;
    let (files, folder) = (
        count(files.len() as u64, "datagram"),
        printable(&folder.display().to_string()),
    );
    print(&format!("wrote {files} to {folder}\n")).map(|()| true)
}

/// A rule that a match breaks is for `check` to report.
fn of_matches(driver: &Driver, session: &mut Session<'_>) -> Result<Vec<(Side, Vec<u8>)>, Error> {
    let hello = session.hello.clone();
    if let Err(problem) = driver.role.validate_hello(&hello) {
        return Err(Error::Adapter(format!("the adapter {problem}")));
    }
    let mut datagrams = Vec::new();
    for index in 20..20 + CASES {
        let case = driver
            .role
            .generate(Engine::Models, 1, &CaseRequest::new(&hello, index, None));
        let server = case.config.json()["players"]
            .as_u64()
            .map(|node| node as usize);
        for Sent { span, bytes } in driver.run(session, &[Arc::new(case)])?.trace.packets {
            datagrams.push((
                if span.from == server {
                    Side::Server
                } else {
                    Side::Client
                },
                bytes,
            ));
        }
    }
    Ok(datagrams)
}

fn of_models<R: Receiver>(role: &str, hello: &Hello) -> impl Iterator<Item = Vec<u8>> {
    let role = find_driver(DRIVERS, role).expect("the role exists").role;
    let mut datagrams = Vec::new();
    for index in 20..20 + CASES {
        let case = role.generate(Engine::Models, 1, &CaseRequest::new(hello, index, None));
        let dialect = R::dialect(case.config.get(), hello);
        for entry in &case.entries {
            let mut step = entry.step.get::<R::Step>().clone();
            datagrams.extend(
                R::packet_mut(&mut step).map(|packet| packet.datagram_in(&dialect).into_owned()),
            );
        }
    }
    datagrams.into_iter()
}
