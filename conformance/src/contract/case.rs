//! A case: a role, a configuration and a list of steps.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use serde_json::Value;
use tickspec_spec::Rule;

use super::{CaseCounts, CaseRequest, Engine, Erased, Hello, Pairs, Situations};
use crate::base::{Data, FileError, Random, Tree, clip};
use crate::net::Impairment;
use crate::wire::Format;

/// The most steps in a case, with repeats expanded.
pub const MAX_STEPS: u64 = 1_000_000;

/// A step, and how many times in a row it is taken. Copies share the step, so that a repeated
/// group costs little memory.
#[derive(Clone)]
pub struct Entry {
    pub step: Erased,
    pub repeat: u32,
    pub expect: Option<Erased>,
}

impl Entry {
    pub fn once(step: Erased) -> Self {
        Self {
            step,
            repeat: 1,
            expect: None,
        }
    }

    pub fn new(step: impl Data, repeat: u32) -> Self {
        Self {
            step: Erased::new(step),
            repeat,
            expect: None,
        }
    }
}

#[derive(Clone)]
pub struct Case {
    pub role: &'static dyn AnyRole,
    /// Unique within the role.
    pub name: String,
    pub purpose: String,
    pub rules: Vec<Rule>,
    /// Features that it needs besides those of its rules and steps.
    pub features: Vec<String>,
    /// The name of the user's wire format that its hex is in.
    pub wire: Option<String>,
    pub config: Erased,
    pub entries: Vec<Entry>,
    /// The user's file that it came from.
    pub file: Option<String>,
}

impl Case {
    pub fn new(
        role: &'static dyn AnyRole,
        name: String,
        config: Erased,
        entries: Vec<Entry>,
    ) -> Self {
        Self {
            role,
            name,
            purpose: String::new(),
            rules: Vec::new(),
            features: Vec::new(),
            wire: None,
            config,
            entries,
            file: None,
        }
    }

    /// This case with other steps.
    pub fn with(&self, entries: Vec<Entry>) -> Self {
        Self {
            purpose: self.purpose.clone(),
            rules: self.rules.clone(),
            features: self.features.clone(),
            wire: self.wire.clone(),
            file: self.file.clone(),
            ..Self::new(self.role, self.name.clone(), self.config.clone(), entries)
        }
    }

    pub fn id(&self) -> String {
        format!("{}/{}", self.role.name(), self.name)
    }

    /// The number of steps, with repeats expanded.
    pub fn len(&self) -> u64 {
        let entries = self.entries.iter();
        entries.map(|entry| u64::from(entry.repeat)).sum()
    }

    /// This case up to and including step number `length`, counting from 1.
    pub fn truncated(&self, length: u64) -> Self {
        let mut left = length;
        let entries = self.entries.iter().map_while(|entry| {
            let repeat = left.min(entry.repeat.into());
            left -= repeat;
            (repeat > 0).then(|| Entry {
                repeat: repeat as u32,
                ..entry.clone()
            })
        });
        self.with(entries.collect())
    }

    /// Step number `number`, counting from 1.
    pub fn step(&self, number: u64) -> Option<&Erased> {
        let mut before = number.checked_sub(1)?;
        for entry in &self.entries {
            match before.checked_sub(entry.repeat.into()) {
                Some(left) => before = left,
                None => return Some(&entry.step),
            }
        }
        None
    }

    pub fn has_hex(&self) -> bool {
        let mut entries = self.entries.iter();
        entries.any(|entry| self.role.needs(&self.config, &entry.step).hex)
    }

    fn why_not_in_format(&self, hello: &Hello) -> Option<String> {
        let format = hello.wire.as_ref().filter(|_| self.role.is_lockstep());
        if self.wire.as_deref() != format.map(|format| format.name()) && self.has_hex() {
            return Some(match &self.wire {
                Some(name) => format!("needs --wire, with the wire file of `{}`", clip(name, 80)),
                None => "written in the hex of tickspec's own format".to_owned(),
            });
        }
        let format = format?;
        let is_carried = self
            .entries
            .iter()
            .all(|entry| self.role.is_carried(&entry.step, format));
        let hidden = self.rules.first().and_then(|&rule| format.hides(rule));
        hidden
            .or((!is_carried).then(|| "needs a packet that the wire format cannot hold".to_owned()))
    }

    /// Why an implementation cannot take one of its steps.
    pub fn step_reason(&self, hello: &Hello) -> Option<String> {
        let needs: Vec<_> = self
            .entries
            .iter()
            .map(|entry| self.role.needs(&self.config, &entry.step))
            .collect();
        let mut features = (self.features.iter().map(String::as_str))
            .chain(self.rules.iter().filter_map(|rule| rule.feature()))
            .chain(needs.iter().filter_map(|needs| needs.feature));
        if let Some(feature) = features.find(|feature| !hello.has(feature)) {
            return Some(format!("needs the feature `{feature}`"));
        }
        if !hello.takes_bytes() && needs.iter().any(|needs| needs.bytes) {
            return Some("needs packets as bytes".to_owned());
        }
        self.why_not_in_format(hello)
    }

    /// Why an implementation cannot run this case.
    pub fn skip_reason(&self, hello: &Hello) -> Option<String> {
        if let Some(reason) = self.step_reason(hello) {
            return Some(reason);
        }
        if !hello.is_all_free() {
            let own = self.config.json();
            let fixed = self.role.fixed_config(&self.config, hello).json();
            let differs = |key: &&String| own.get(key) != fixed.get(key);
            let as_object = own.as_object().into_iter();
            if let Some(key) = as_object.flat_map(|map| map.keys()).find(differs) {
                return Some(format!(
                    "needs `{key}` other than {}",
                    fixed.get(key).unwrap_or(&Value::Null)
                ));
            }
        }
        self.role.unsupported(self, hello)
    }

    /// The situations of step number `length`, counting from 1, that may be a bug's cause.
    pub fn situations_at(&self, length: u64, hello: &Hello) -> Situations {
        let mut found = self.role.situations(self, length..=length, hello);
        let mut situations = found.pop_first().unwrap_or_default();
        situations.retain(|situation| self.role.is_cause(situation));
        situations
    }

    pub fn pairs(&self, hello: &Hello) -> Pairs {
        let mut pairs = Pairs::new();
        for situations in self.role.situations(self, 1..=u64::MAX, hello) {
            for (index, &first) in situations.iter().enumerate() {
                pairs.extend(
                    situations
                        .iter()
                        .skip(index + 1)
                        .map(|&second| (first, second)),
                );
            }
        }
        pairs
    }
}

/// What a step asks of an implementation beyond the core of its role.
#[derive(Default)]
pub struct Needs {
    pub feature: Option<&'static str>,
    pub bytes: bool,
    /// Whether it has bytes that mean something else in another wire format.
    pub hex: bool,
}

impl Needs {
    pub fn new(feature: Option<&'static str>, bytes: bool) -> Self {
        Self {
            feature,
            bytes,
            hex: false,
        }
    }

    pub fn with_hex(self, hex: bool) -> Self {
        Self { hex, ..self }
    }
}

/// The role of a case, with its types hidden, so that the runner is compiled once. `Role` and
/// `CaseFormat` describe the methods. Each `read` refuses what is not valid.
pub trait AnyRole: Sync {
    fn name(&self) -> &'static str;
    fn owns(&self, rule: Rule) -> bool;
    fn is_match(&self) -> bool;
    fn is_live(&self) -> bool;
    fn is_lockstep(&self) -> bool;
    fn has_server(&self, hello: &Hello) -> bool;
    fn runs(&self, engine: Engine, hello: &Hello) -> bool;
    fn show(&self, config: &Erased, step: &Erased, hello: &Hello) -> String;
    /// Whether the format can carry the step as it is.
    fn is_carried(&self, step: &Erased, format: &Format) -> bool;
    fn generators(&self) -> Vec<(Engine, CaseCounts)>;
    fn generate(&'static self, engine: Engine, seed: u64, case: &CaseRequest<'_>) -> Case;
    fn generate_from(
        &'static self,
        engine: Engine,
        rng: &mut Random,
        case: &CaseRequest<'_>,
    ) -> Case;
    fn delivery(
        &self,
        config: &Erased,
        datagram: &[u8],
        hello: &Hello,
        rng: &mut Random,
    ) -> Option<Erased>;
    fn situations(
        &self,
        case: &Case,
        steps: RangeInclusive<u64>,
        hello: &Hello,
    ) -> BTreeSet<Situations>;
    fn is_cause(&self, situation: &str) -> bool;
    fn default_config(&self) -> Erased;
    fn fixed_config(&self, config: &Erased, hello: &Hello) -> Erased;
    fn read_config(&self, tree: &Tree) -> Result<Erased, FileError>;
    fn read_step(&self, config: &Erased, tree: &Tree) -> Result<Erased, FileError>;
    fn read_expect(&self, config: &Erased, tree: &Tree) -> Result<Erased, FileError>;
    fn validate(&self, case: &Case) -> Result<(), String>;
    /// Refuses a `hello` that says too little, or fixes what cannot be.
    fn validate_hello(&self, hello: &Hello) -> Result<(), String>;
    fn validate_impairment(&self, impairment: &Impairment, hello: &Hello) -> Result<(), String>;
    fn needs(&self, config: &Erased, step: &Erased) -> Needs;
    fn unsupported(&self, case: &Case, hello: &Hello) -> Option<String>;
    fn untested(&self, hello: &Hello) -> Option<String>;
    fn lacks_for(&self, rule: Rule, hello: &Hello) -> Option<&'static str>;
    fn is_mooting(&self, lack: &str) -> bool;
    fn is_same_step(&self, one: &Erased, other: &Erased) -> bool;
    fn is_same_kind(&self, one: &Erased, other: &Erased) -> bool;
    fn fit(&self, before: &Erased, config: &Erased, step: &Erased) -> Erased;
    fn simpler(&self, config: &Erased, step: &Erased, hello: &Hello) -> Vec<Erased>;
    fn simpler_together(&self, entries: &[Entry], hello: &Hello) -> Vec<Vec<Entry>>;

    /// Whether the rule is its own, or one of the protocol.
    fn can_break(&self, rule: Rule) -> bool {
        self.owns(rule) || (rule.chapter() == "stdio" && !self.is_live())
    }

    /// The name of a generated case, up to its number. Real programs have only one engine.
    fn name_prefix(&self, engine: Engine) -> String {
        if self.is_live() {
            String::new()
        } else {
            format!("{}/", engine.name())
        }
    }

    /// The same of its id.
    fn id_prefix(&self, engine: Engine) -> String {
        format!("{}/{}", self.name(), self.name_prefix(engine))
    }
}
