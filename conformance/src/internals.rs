//! What the project's own tests, fuzz targets and benchmark need. None of it is supported API.

use std::sync::Arc;

use prost::Message;
use tickspec_proto::{ClientPacket, ServerPacket};

use crate::case::{Case, Entry};
use crate::file::{Document, known, vector};
use crate::fuzz::Receiver;
use crate::hello::Hello;
use crate::role::{Brief, Protocol, Role};
pub use crate::roles::Listing;
use crate::roles::ROLES;
use crate::roles::authority::AuthorityRole;
use crate::roles::lockstep_client::ClientRole;
use crate::roles::predictor::PredictorRole;
use crate::roles::room::RoomRole;
use crate::session::{Session, Settings};
use crate::stdio::{reply, request};
use crate::stepwise::Stepwise;
use crate::subject::Subject;
use crate::wire::packet::Packet;
use crate::{Engine, wire};

/// Every golden vector.
pub fn vectors() -> Vec<Listing> {
    ROLES.iter().flat_map(|role| role.vectors().unwrap_or_else(|error| panic!("{error}"))).collect()
}

/// The reference with one role replaced by the known fault or legal variant of this name.
pub fn quirky(name: &str) -> Option<Subject> {
    Subject::quirky(name)
}

/// Runs the command line.
pub fn main() -> std::process::ExitCode {
    crate::cli::main()
}

/// Reads any bytes as a vector file and as a known-failures file. What is accepted must be read back
/// the same from the JSON that `export` writes.
pub fn parse_file(bytes: &[u8]) {
    let export = |bytes: &[u8]| {
        Document::parse("file", bytes)
            .and_then(|document| vector::role_of(&document)?.export(&document))
    };
    if let Ok(document) = Document::parse("file", bytes) {
        assert!(
            known::read(&document).is_err() || vector::role_of(&document).is_err(),
            "a file is of two kinds"
        );
    }
    if let Some(first) = export(bytes).ok().filter(|cases| cases.to_string().len() < 1 << 20) {
        let text = crate::text::flow(&first);
        assert_eq!(export(text.as_bytes()).map(|second| crate::text::flow(&second)), Ok(text));
    }
}

/// Reads any line as the reply of each role. What is accepted must be read back the same, and must
/// get a verdict from the role's judge.
pub fn parse_reply(line: &[u8]) {
    fn judge<R: Stepwise>(line: &[u8]) {
        let Ok(reply) = reply::parse_step::<R>(line, 1) else { return };
        let general = reply::parse::<R::Reply>(line, 1).expect("serde reads what a shortcut does");
        assert_eq!(crate::text::flow(&general), crate::text::flow(&reply));
        let mut written = crate::text::to_json(&reply);
        written["id"] = 1.into();
        let again = reply::parse::<R::Reply>(written.to_string().as_bytes(), 1)
            .expect("our own reply parses");
        assert_eq!(crate::text::flow(&again), crate::text::flow(&reply));

        // The reference answers the first steps of a case, and the line the next.
        let (subject, seed) = (Subject::reference(), line.len() as u64);
        let case = Arc::new(generated::<R>(&subject.hello, seed % 8, 20));
        let mut reference = R::reference(&case.config).expect("a generated case is valid");
        let mut trial = crate::stepwise::Trial::new(
            case,
            &subject.hello,
            Settings { record: true, ..Settings::default() },
        );
        for _ in 0..seed / 8 % 16 {
            trial
                .step()
                .map(|step| R::drive(&mut reference, step))
                .inspect(|reply| trial.take(reply));
        }
        trial.take(&reply);
    }
    reply::parse::<Hello>(line, 1).ok();
    reply::parse::<crate::NodeReply>(line, 1).ok();
    judge::<crate::roles::codec::CodecRole>(line);
    judge::<RoomRole>(line);
    judge::<crate::roles::frame_buffer::FrameBufferRole>(line);
    judge::<ClientRole>(line);
    judge::<AuthorityRole>(line);
    judge::<PredictorRole>(line);
}

fn generated<R: Role>(hello: &Hello, seed: u64, index: u64) -> Case<R> {
    Case::generated(Engine::Models, seed, &Brief { hello, index, weather: None })
}

/// A hash of the cases with these numbers that a role's models and fuzzer make from seed 1.
pub fn digest(role: &str, indices: std::ops::Range<u64>) -> u64 {
    let role = crate::roles::find(role).expect("the role exists");
    let (hello, mut text) = (Subject::reference().hello, String::new());
    for index in indices {
        for (engine, _) in role.generators() {
            if matches!(engine, Engine::Models | Engine::Fuzz) {
                text +=
                    &role.generated_file(engine, &Brief { hello: &hello, index, weather: None });
            }
        }
    }
    crate::random::stable_hash(&text)
}

/// Puts datagrams in place of some packets of a generated case, and panics unless the role's judge
/// passes the reference on it. The first byte picks the case. Then come pairs of bytes, which say how
/// many packets to leave alone and how long a datagram follows.
pub fn judge_stream(role: &str, bytes: &[u8]) {
    fn run<R: Receiver>(bytes: &[u8]) {
        let subject = Subject::reference();
        let Some((&seed, mut rest)) = bytes.split_first() else { return };
        let mut case = generated::<R>(&subject.hello, seed.into(), 20);
        let mut packets = case
            .entries
            .iter_mut()
            .filter_map(|Entry { step, .. }| R::packet_mut(Arc::make_mut(step)));
        while let [skip, length, tail @ ..] = rest
            && let Some(packet) = packets.nth(usize::from(skip % 4))
        {
            let datagram;
            (datagram, rest) = tail.split_at(tail.len().min((*length).into()));
            *packet = Packet::bytes(datagram.to_vec());
        }
        let case = Arc::new(case);
        let outcome = Session::open(&subject, Settings::default())
            .and_then(|mut session| session.run(std::slice::from_ref(&case)));
        if let Some(breach) = outcome.expect("nothing is started").breach {
            panic!("{:?}\n{}", breach.violation, vector::write(&[&case.truncated(breach.length)]));
        }
    }
    match role {
        RoomRole::NAME => run::<RoomRole>(bytes),
        ClientRole::NAME => run::<ClientRole>(bytes),
        AuthorityRole::NAME => run::<AuthorityRole>(bytes),
        PredictorRole::NAME => run::<PredictorRole>(bytes),
        _ => panic!("{role} takes no packets"),
    }
}

/// Panics if prost rejects a datagram that is sorted as regular, or accepts one sorted as malformed.
pub fn compare_sorting(datagram: &[u8], from_client: bool) {
    let (schema, decodes) = match from_client {
        true => (wire::schema::CLIENT_PACKET, ClientPacket::decode(datagram).is_ok()),
        false => (wire::schema::SERVER_PACKET, ServerPacket::decode(datagram).is_ok()),
    };
    match wire::sort::sort(datagram, schema, wire::schema::Dialect::EVERYTHING) {
        Ok(()) => assert!(decodes, "a regular datagram is rejected"),
        Err(irregularity) => assert!(!(irregularity.malformed && decodes), "{irregularity:?}"),
    }
}

/// The lines that `check --role room --engine models --cases N` sends to an adapter with every feature.
pub fn room_requests(cases: u64) -> Vec<u8> {
    let (hello, mut out, mut id) = (Subject::reference().hello, Vec::new(), 0);
    let mut begin = |out: &mut Vec<u8>| {
        id += 1;
        request::write_id(id, out);
    };
    for case in (0..cases).map(|index| generated::<RoomRole>(&hello, 1, index)) {
        begin(&mut out);
        request::write_reset(RoomRole::NAME, &case.config, &mut out);
        for entry in
            case.entries.iter().flat_map(|entry| std::iter::repeat_n(entry, entry.repeat as usize))
        {
            begin(&mut out);
            crate::stdio::write_step::<RoomRole>(&entry.step, true, &mut out);
        }
    }
    out
}
