//! A case: a configuration and a list of steps.

use std::marker::PhantomData;

use serde_json::Value;
use tickspec_spec::Rule;

use super::{AnyRole, CaseFormat, Engine, Erased, Hello};
use crate::base::{Data, clip};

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

pub fn generated_name(engine: Engine, index: u64) -> String {
    format!("{}/{index}", engine.name())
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
}

/// Collects the steps of a generated case.
pub struct Steps<R>(pub Vec<Entry>, PhantomData<R>);

impl<R: CaseFormat> Steps<R> {
    pub fn new() -> Self {
        Self(Vec::new(), PhantomData)
    }

    pub fn push(&mut self, step: R::Step) {
        self.repeat(step, 1);
    }

    pub fn repeat(&mut self, step: R::Step, count: u32) {
        match self.0.last_mut() {
            Some(last) if *last.step.get::<R::Step>() == step => last.repeat += count,
            _ if count == 0 => {}
            _ => self.0.push(Entry::new(step, count)),
        }
    }
}
