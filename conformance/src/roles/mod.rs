//! The roles. Each has a module, and a line in [`ROLES`].

pub mod authority;
pub mod codec;
pub mod frame_buffer;
pub mod lockstep_client;
pub mod predictor;
pub mod room;
pub mod stack;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::Value;
use tickspec_reference::arena::Position;
use tickspec_spec::Rule;

use crate::case::Case;
use crate::error::Error;
use crate::file::{Document, vector};
use crate::quirk::Quirk;
use crate::role::{Brief, Protocol, Role};
use crate::runner::{self, Engine, RoleRun, Run};
use crate::session::{Session, Settings};
use crate::stdio::adapter::{self, Instance};
use crate::subject::Subject;
use crate::text::{to_json, unknown};
use crate::verdict::Outcome;

pub const ROLES: &[&dyn AnyRole] = &[
    &codec::CodecRole,
    &room::RoomRole,
    &frame_buffer::FrameBufferRole,
    &lockstep_client::ClientRole,
    &authority::AuthorityRole,
    &predictor::PredictorRole,
    &stack::StackRole,
];

/// How far a computed position may be from the judge's, on each axis.
pub const TOLERANCE: f32 = 0.02;

/// How far a position that is only handed on, or is the end of a line, may be from it.
pub const ROUNDING: f32 = 0.001;

pub fn is_within(a: Position, b: Position, tolerance: f32) -> bool {
    (a.x - b.x).abs() <= tolerance && (a.y - b.y).abs() <= tolerance
}

pub fn is_close(a: Position, b: Position) -> bool {
    is_within(a, b, TOLERANCE)
}

/// How far a reported time may be from this one, in seconds. It lets a 32-bit float hold it.
pub fn time_tolerance(seconds: f64) -> f64 {
    1e-4 + seconds.abs() * 2e-7
}

/// Refuses a seat or player that the match lacks.
fn validate_seat(noun: &str, number: usize, count: usize) -> Result<(), String> {
    if number < count {
        Ok(())
    } else {
        Err(format!("there is no {noun} {number}: the match has {count}, counting from 0"))
    }
}

pub fn names() -> Vec<&'static str> {
    ROLES.iter().map(|role| role.name()).collect()
}

/// The role of this name, or a message with a suggestion.
pub fn find(name: &str) -> Result<&'static dyn AnyRole, String> {
    ROLES
        .iter()
        .copied()
        .find(|role| role.name() == name)
        .ok_or_else(|| unknown("role", name, &names()))
}

/// A golden vector, as `tickspec list` shows it.
#[allow(missing_docs)]
pub struct Listing {
    pub id: String,
    pub purpose: String,
    pub rules: Vec<Rule>,
    /// Runs it against the reference. It must pass, and exercise each rule that it cites.
    pub run: Box<dyn FnOnce() -> Result<(), String> + Send>,
}

fn run_vector<R: Role>(case: Case<R>) -> Result<(), String> {
    let (subject, rules) = (Subject::reference(), case.rules.clone());
    let outcome = Session::open(&subject, Settings { strict: true, ..Settings::default() })
        .and_then(|mut session| session.run(&[case.into()]));
    let Outcome { breach, tally, .. } = outcome.map_err(|error| error.to_string())?;
    // Only an adapter's lines can exercise this one.
    let idle = rules.iter().find(|&&rule| {
        tally.counts[rule.index()] == 0 && rule != tickspec_spec::rules::STDIO_REPLY_LINE
    });
    match (breach, idle) {
        (Some(breach), _) => Err(format!("at step {}: {:#?}", breach.length, breach.violation)),
        (_, Some(rule)) => Err(format!("it cites {rule}, but does not exercise it")),
        _ => Ok(()),
    }
}

/// A [`Role`] with its types hidden.
pub trait AnyRole: Sync {
    fn name(&self) -> &'static str;
    fn owns(&self, rule: Rule) -> bool;
    /// Each engine that generates cases, and how many it makes by default.
    fn generators(&self) -> Vec<(Engine, u64)>;
    /// The keys of its configuration.
    fn settings(&self) -> Vec<String>;
    fn quirks(&self) -> &'static [Quirk];
    fn vectors(&self) -> Result<Vec<Listing>, Error>;
    /// A case that is generated from seed 1, as a vector file.
    fn generated_file(&self, engine: Engine, brief: &Brief<'_>) -> String;
    fn validate(&self, document: &Document) -> Result<(), Error>;
    /// Reads a vector file, and gives it back as JSON.
    fn export(&self, document: &Document) -> Result<Value, Error>;
    /// Makes the reference, or one of [`Self::quirks`], a subject's implementation of the role.
    fn install(&self, subject: &mut Subject, quirk: Option<usize>);
    fn instantiate(&self, subject: &Subject, config: Value) -> Result<Box<dyn Instance>, String>;
    fn begin(&self, run: &Run<'_>) -> Result<Box<dyn RoleRun>, Error>;
    /// The schemas of its configuration, its steps and its reply.
    fn schemas(&self, generator: &mut SchemaGenerator) -> [Schema; 3];

    /// Whether the rule is its own, or one of the protocol.
    fn can_break(&self, rule: Rule) -> bool {
        self.owns(rule) || rule.chapter() == "stdio"
    }

    /// Whether this is the id of a generated case.
    fn generates(&self, case_id: &str) -> bool {
        let index = case_id.rsplit('/').next().and_then(|index| index.parse().ok());
        let mut engines = self.generators().into_iter();
        index.is_some_and(|index| {
            engines.any(|(engine, _)| {
                format!("{}/{}", self.name(), crate::case::generated_name(engine, index)) == case_id
            })
        })
    }
}

impl<R: Role> AnyRole for R {
    fn name(&self) -> &'static str {
        R::Wire::NAME
    }

    fn owns(&self, rule: Rule) -> bool {
        <R as Role>::owns(rule)
    }

    fn generators(&self) -> Vec<(Engine, u64)> {
        R::GENERATORS.iter().map(|(engine, generator)| (*engine, generator.cases)).collect()
    }

    fn settings(&self) -> Vec<String> {
        to_json(&R::Config::default())
            .as_object()
            .into_iter()
            .flat_map(|config| config.keys().cloned())
            .collect()
    }

    fn quirks(&self) -> &'static [Quirk] {
        R::Wire::QUIRKS
    }

    fn vectors(&self) -> Result<Vec<Listing>, Error> {
        let cases = runner::embedded_vectors::<R>()?.into_iter();
        Ok(cases
            .map(|case| Listing {
                id: case.id(),
                purpose: case.purpose.clone(),
                rules: case.rules.clone(),
                run: Box::new(|| run_vector(case)),
            })
            .collect())
    }

    fn generated_file(&self, engine: Engine, brief: &Brief<'_>) -> String {
        vector::write(&[&Case::<R>::generated(engine, 1, brief)])
    }

    fn validate(&self, document: &Document) -> Result<(), Error> {
        vector::read::<R>(document).map(drop)
    }

    fn export(&self, document: &Document) -> Result<Value, Error> {
        Ok(vector::to_value(&vector::read::<R>(document)?))
    }

    fn install(&self, subject: &mut Subject, quirk: Option<usize>) {
        R::Wire::introduce(&mut subject.hello, quirk);
        subject.install::<R::Wire>(Box::new(move |setup| {
            // The reference refuses a bad configuration on a quirk's behalf.
            let reference = R::Wire::reference(setup)?;
            Ok(quirk.map_or(reference, |quirk| R::Wire::quirky(setup, quirk)))
        }));
    }

    fn instantiate(&self, subject: &Subject, config: Value) -> Result<Box<dyn Instance>, String> {
        adapter::instantiate::<R::Wire>(subject, config)
    }

    fn begin(&self, run: &Run<'_>) -> Result<Box<dyn RoleRun>, Error> {
        runner::begin_role::<R>(run)
    }

    fn schemas(&self, generator: &mut SchemaGenerator) -> [Schema; 3] {
        [
            <R::Wire as Protocol>::Setup::json_schema(generator),
            <R::Wire as Protocol>::Request::json_schema(generator),
            <R::Wire as Protocol>::Reply::json_schema(generator),
        ]
    }
}
