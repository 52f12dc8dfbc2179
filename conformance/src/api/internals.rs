//! What the project's own tests, fuzz targets and benchmark need. None of it is supported API.

use std::sync::Arc;
use std::time::Duration;

use prost::Message;
use serde_json::Value;
use tickspec_proto::{ClientPacket, ServerPacket};
use tickspec_spec::Rule;
use tickspec_spec::rules::{
    STACK_DESYNC_FALSE, STACK_DESYNC_NOTICED, STACK_INPUT_EXACT, STDIO_REPLY_LINE,
};

use super::Check;
use crate::base::{Error, Random, flow, is_unsafe, to_json, with_single_quotes, words_of};
use crate::contract::{
    AnyRole, Case, CaseRequest, Engine, Hello, Outcome, Protocol, ReplicaProfile, StackProfile,
    Stepwise,
};
use crate::drive::{Driver, Judging, find_driver, write_step};
use crate::file::{Document, known, trace, vector};
use crate::live::{Template, audit};
use crate::net::{Ms, Queue, RecordedLink};
use crate::registry::{DRIVERS, EXTRAS, STORED_DRIVERS};
use crate::roles::authority::AuthorityRole;
use crate::roles::codec::CodecRole;
use crate::roles::frame_buffer::FrameBufferRole;
use crate::roles::lockstep_client::ClientRole;
use crate::roles::matches::NodeConfig;
use crate::roles::predictor::PredictorRole;
use crate::roles::replica::{Replica, ReplicaProtocol, ReplicaReply};
use crate::roles::room::RoomRole;
use crate::roles::run::RunRole;
use crate::roles::run::line::{self, Printed};
use crate::roles::server::protocol::DriverEvent;
use crate::roles::stack::{Node, NodeProtocol, NodeReply};
use crate::runner::merge;
use crate::stdio::{reply, request};
use crate::subject::{Session, Settings, Subject};
use crate::wire::{CLIENT_PACKET, Dialect, SERVER_PACKET, Side, mangle, smaller_datagrams, sort};

#[allow(missing_docs)]
pub struct GoldenVector {
    pub id: String,
    pub purpose: String,
    pub rules: Vec<Rule>,
    /// Runs it against the reference. It must pass, and exercise each rule that it cites.
    pub run: Box<dyn FnOnce() -> Result<(), String> + Send>,
}

/// Every golden vector.
pub fn vectors() -> Vec<GoldenVector> {
    let mut vectors = Vec::new();
    for driver in DRIVERS {
        for case in vector::golden(driver.role).unwrap_or_else(|error| panic!("{error}")) {
            let id = case.id();
            let purpose = case.purpose.clone();
            let rules = case.rules.clone();
            let run = Box::new(|| run_vector(driver, case.into()));
            vectors.push(GoldenVector {
                id,
                purpose,
                rules,
                run,
            });
        }
    }
    vectors
}

fn run_vector(driver: &Driver, case: Arc<Case>) -> Result<(), String> {
    let settings = Settings {
        strict: true,
        ..Settings::default()
    };
    // The reference promises neither exact inputs nor to detect desyncs.
    let is_of_a_promise = [STACK_INPUT_EXACT, STACK_DESYNC_FALSE, STACK_DESYNC_NOTICED]
        .iter()
        .any(|rule| case.rules.contains(rule));
    let Outcome { breach, tally, .. } = if is_of_a_promise {
        let subject = deviant("stack-sessions").ok_or("the variant is missing")?;
        let outcome = Session::open(&subject, settings)
            .and_then(|mut session| driver.run(&mut session, std::slice::from_ref(&case)));
        outcome.map_err(|error| error.to_string())?
    } else {
        driver.run_reference(&case, settings)
    };
    // Only an adapter's lines can exercise this one.
    let is_idle = |rule: &&Rule| !tally.has(**rule) && **rule != STDIO_REPLY_LINE;
    match (breach, case.rules.iter().find(is_idle)) {
        (Some(breach), _) => Err(format!(
            "at step {}: {:#?}",
            breach.length, breach.violation
        )),
        (_, Some(rule)) => Err(format!("it cites {rule}, but does not exercise it")),
        _ => Ok(()),
    }
}

/// A check that shrinks each failure for two seconds, for tests that run hundreds.
pub fn shrinking_briefly(mut check: Check) -> Check {
    check.options.shrink_time = Duration::from_secs(2);
    check
}

/// A check that only finds failures.
pub fn never_shrinking(mut check: Check) -> Check {
    check.options.shrink_time = Duration::ZERO;
    check
}

/// A check that starts no more cases once one has failed.
pub fn failing_fast(mut check: Check) -> Check {
    check.options.fail_fast = true;
    check
}

/// A check with this list of known failures.
pub fn with_known(mut check: Check, list: &str) -> Check {
    let known = Document::parse("known.yaml", list.as_bytes()).and_then(|list| known::read(&list));
    check.options.known = known.unwrap_or_else(|error| panic!("{error}"));
    check
}

/// A subject without its other roles.
pub fn only(mut subject: Subject, role: &str) -> Subject {
    subject.hello.roles = vec![role.to_owned()];
    subject
}

/// The reference with one role replaced by the known fault or legal variant of this name.
pub fn deviant(name: &str) -> Option<Subject> {
    let mut deviations = EXTRAS.iter().flat_map(|role| role.deviations());
    let mut subject = Subject::reference();
    (deviations.find(|deviation| deviation.name == name)?.install)(&mut subject);
    subject.hello.name = name.to_owned();
    Some(subject)
}

/// A vector file's cases as `export` writes them.
pub(crate) fn exported(document: &Document) -> Result<Value, Error> {
    let driver = vector::role_of(document, |name| find_driver(&STORED_DRIVERS, name))?;
    Ok(vector::to_value(&vector::read(driver.role, document)?))
}

/// Reads any bytes as a vector file and as a known-failures file. What is accepted must be read
/// back the same from the JSON that `export` writes.
pub fn parse_file(bytes: &[u8]) {
    let export =
        |bytes: &[u8]| Document::parse("file", bytes).and_then(|document| exported(&document));
    if let Ok(document) = Document::parse("file", bytes) {
        assert!(
            known::read(&document).is_err() || vector::role_of(&document, |_| Ok(())).is_err(),
            "a file is of two kinds"
        );
    }
    if let Some(first) = export(bytes)
        .ok()
        .filter(|cases| cases.to_string().len() < 1 << 20)
    {
        let text = flow(&first);
        assert_eq!(
            export(text.as_bytes()).map(|second| flow(&second)),
            Ok(text)
        );
    }
}

/// Reads any line as the reply of each role. What is accepted must be read back the same, and must
/// get a verdict from the role's judge.
pub fn parse_reply(line: &[u8]) {
    fn judge<R: Stepwise>(role: &'static R, line: &[u8]) {
        let Ok(reply) = reply::parse_step::<R>(line, 1) else {
            return;
        };
        let general = reply::parse::<R::Reply>(line, 1).expect("serde reads what a shortcut does");
        assert_eq!(flow(&general), flow(&reply));
        let mut written = to_json(&reply);
        written["id"] = 1.into();
        let again = reply::parse::<R::Reply>(written.to_string().as_bytes(), 1)
            .expect("our own reply parses");
        assert_eq!(flow(&again), flow(&reply));

        // The reference answers the first steps of a case, and the line the next.
        let subject = Subject::reference();
        let seed = line.len() as u64;
        let case = Arc::new(generated(role, &subject.hello, seed % 8, 20));
        let mut reference = R::reference(case.config.get()).expect("a generated case is valid");
        let mut judging = Judging::<R>::new(
            case,
            &subject.hello,
            Settings {
                record: true,
                ..Settings::default()
            },
        );
        for _ in 0..seed / 8 % 16 {
            judging
                .step()
                .map(|step| R::drive(&mut reference, step))
                .inspect(|reply| judging.take(reply));
        }
        judging.take(&reply);
    }
    reply::parse::<Hello>(line, 1).ok();
    reply::parse::<NodeReply>(line, 1).ok();
    reply::parse::<ReplicaReply>(line, 1).ok();
    judge(&CodecRole, line);
    judge(&RoomRole, line);
    judge(&FrameBufferRole, line);
    judge(&ClientRole, line);
    judge(&AuthorityRole, line);
    judge(&PredictorRole, line);
}

fn generated(role: &'static dyn AnyRole, hello: &Hello, seed: u64, index: u64) -> Case {
    role.generate(Engine::Models, seed, &CaseRequest::new(hello, index, None))
}

/// A stack with other declarations.
pub fn with_stack(mut subject: Subject, change: impl FnOnce(&mut StackProfile)) -> Subject {
    change(&mut subject.hello.stack.get_or_insert_default().profile);
    subject
}

/// A replica with other declarations.
pub fn with_replica(mut subject: Subject, change: impl FnOnce(&mut ReplicaProfile)) -> Subject {
    change(&mut subject.hello.replica.get_or_insert_default().profile);
    subject
}

/// A stack's declarations, and what makes its nodes, so that a test can wrap them.
pub fn stack_parts(subject: Subject) -> (StackProfile, impl Fn(&NodeConfig) -> Box<dyn Node>) {
    let profile = StackProfile::of(&subject.hello);
    let make =
        move |config: &NodeConfig| subject.make::<NodeProtocol>(config).expect("it is a stack");
    (profile, make)
}

/// A replica's declarations, and what makes its nodes, so that a test can wrap them.
pub fn replica_parts(
    subject: Subject,
) -> (ReplicaProfile, impl Fn(&NodeConfig) -> Box<dyn Replica>) {
    let profile = ReplicaProfile::of(&subject.hello);
    let make = move |config: &NodeConfig| {
        subject
            .make::<ReplicaProtocol>(config)
            .expect("it is a replica")
    };
    (profile, make)
}

/// Merges any bytes as a shard's report. What is accepted gets a report that is safe to print.
pub fn parse_report(bytes: &[u8]) {
    let stored = merge::StoredReport::parse("report", bytes);
    if let Ok(report) = stored.and_then(|stored| merge::merge(&STORED_DRIVERS, &[stored], &[])) {
        let text = report.to_string();
        assert!(!text.contains(|c| c != '\n' && is_unsafe(c)), "{text}");
    }
}

/// Panics unless a trace is refused, or else survives being saved and keeps packets in order.
pub fn parse_trace(bytes: &[u8]) {
    let Ok(file) = trace::parse("trace", bytes) else {
        return;
    };
    let given = "s:kbit/s".parse().expect("these are units");
    let Ok(link) = file.link(None).or_else(|_| file.link(Some(given))) else {
        return;
    };
    for link in [link.excerpt(link.length_ms() / 2, 100), link] {
        assert_eq!(
            RecordedLink::try_from(String::from(link.clone())).as_ref(),
            Ok(&link)
        );
        let mut queue = Queue::default();
        let mut last_arrival = Ms::ZERO;
        for (now, length) in (0..50).map(|turn| (Ms(turn * turn * 7), turn as usize * 97)) {
            let fate = queue.fate(&link, now, length);
            let arrival = now + fate.delay;
            assert!(fate.lost || arrival >= std::mem::replace(&mut last_arrival, arrival));
        }
    }
}

/// Reads a wire file, its schema and a datagram, which a NUL parts from each other. If the files are
/// accepted, the sorting of that datagram and of invented ones must agree with the library's decoder.
pub fn parse_wire(bytes: &[u8]) {
    let mut parts = bytes.splitn(3, |&byte| byte == 0);
    let folder = std::env::temp_dir().join(format!("tickspec-wire-{}", std::process::id()));
    std::fs::create_dir_all(&folder).expect("the temporary folder can be written");
    for (name, contents) in ["wire.yaml", "a.proto"].into_iter().zip(&mut parts) {
        std::fs::write(folder.join(name), contents).expect("the temporary folder can be written");
    }
    let opened = crate::file::wire::open(&folder.join("wire.yaml")).ok();
    crate::file::wire::draft(&[folder.join("a.proto")]).ok();
    std::fs::remove_dir_all(folder).ok();
    let (Some(format), given) = (&opened, parts.next().unwrap_or_default()) else {
        return;
    };
    let dialect = Dialect::EVERYTHING.in_format(&opened);
    let mut rng = Random::new(bytes.len() as u64);
    for side in Side::BOTH {
        let mut datagrams = vec![given.to_vec(), mangle(given, bytes, 0, &mut rng)];
        datagrams.extend((0..40).map(|target| format.invent(side, target, &mut rng)));
        for datagram in datagrams {
            let decodes = format.reflect.value(side, &datagram).is_ok();
            match sort(&datagram, format.schema(side), &dialect) {
                Ok(()) => assert!(decodes, "{datagram:x?} is regular, but rejected"),
                Err(found) => assert!(!(found.malformed && decodes), "{datagram:x?}: {found:?}"),
            }
            assert!(
                smaller_datagrams(&datagram)
                    .iter()
                    .all(|own| own.len() < datagram.len())
            );
        }
    }
}

/// Audits any bytes. A broken rule must be among those that the report says it judges.
pub fn parse_capture(bytes: &[u8]) {
    let request = audit::Request {
        name: "capture".to_owned(),
        server: None,
        facts: Default::default(),
        format: None,
    };
    if let Ok(report) = audit::audit(&request, || Ok(bytes)) {
        assert!(
            report
                .failures
                .iter()
                .all(|failure| report.concerned.contains(&failure.violation.rule))
        );
        assert!(report.to_string().contains("in the room at"));
    }
}

/// Panics unless a schedule of `tickspec run` is refused, or else survives being saved.
pub fn parse_schedule(bytes: &[u8]) {
    let saved = |bytes: &[u8]| {
        let mut cases = vector::read(&RunRole, &Document::parse("file", bytes)?)?;
        cases[0].purpose.clear();
        Ok::<_, Error>(vector::write(&[&cases[0]]))
    };
    if let Ok(text) = saved(bytes) {
        assert_eq!(saved(text.as_bytes()), Ok(text));
    }
}

/// Reads any text as a line that a game prints, and as a word of its command.
pub fn parse_printed(text: &str) {
    if let Ok(Some(Printed::Frame(frame))) = line::parse(text) {
        let hash = frame.hash.iter().map(|hash| format!(" hash={hash}"));
        let counts = Vec::from_iter(frame.inputs.iter().map(u64::to_string)).join(",");
        let inputs = (!counts.is_empty()).then(|| format!(" inputs={counts}"));
        let again = format!(
            "tickspec frame={}{}",
            frame.number,
            String::from_iter(hash.chain(inputs))
        );
        assert_eq!(line::parse(&again), Ok(Some(Printed::Frame(frame))));
    }
    if let Ok(word) = Template::parse(text.as_ref())
        && !text.contains("{{")
    {
        assert_eq!(word.fill(|name| format!("{{{name}}}").into()), text);
    }
}

/// Reads any text as a line of a driver's. An event must be read back the same.
pub fn parse_driver_line(text: &str) {
    if let Ok(Some(event)) = DriverEvent::parse(text) {
        let written = to_json(&event).to_string();
        let again = DriverEvent::parse(&written).expect("our own line parses");
        // A fraction may lose its last digit on each trip through text.
        assert!(
            written.contains(['.', '-', '+']) || again == Some(event),
            "{written}"
        );
    }
}

/// Panics if the command that is printed for Windows has other words than the one that was given.
pub fn parse_command(text: &str) {
    assert_eq!(words_of(&with_single_quotes(text)), words_of(text));
}

/// Panics if prost rejects a datagram that is sorted as regular, or accepts one sorted as
/// malformed.
pub fn compare_sorting(datagram: &[u8], from_client: bool) {
    let (schema, decodes) = if from_client {
        (CLIENT_PACKET, ClientPacket::decode(datagram).is_ok())
    } else {
        (SERVER_PACKET, ServerPacket::decode(datagram).is_ok())
    };
    match sort(datagram, schema, &Dialect::EVERYTHING) {
        Ok(()) => assert!(decodes, "a regular datagram is rejected"),
        Err(irregularity) => assert!(!(irregularity.malformed && decodes), "{irregularity:?}"),
    }
}

/// The lines that `check --role room --engine models --cases N` sends to an adapter with every
/// feature.
pub fn room_requests(cases: u64) -> Vec<u8> {
    let hello = Subject::reference().hello;
    let mut out = Vec::new();
    let mut id = 0;
    let mut begin = |out: &mut Vec<u8>| {
        id += 1;
        request::write_id(id, out);
    };
    for case in (0..cases).map(|index| generated(&RoomRole, &hello, 1, index)) {
        begin(&mut out);
        request::write_reset(RoomRole::NAME, &case.config.json(), &mut out);
        for entry in case
            .entries
            .iter()
            .flat_map(|entry| std::iter::repeat_n(entry, entry.repeat as usize))
        {
            begin(&mut out);
            write_step::<RoomRole>(&case, &entry.step, &hello, &mut out);
        }
    }
    out
}
