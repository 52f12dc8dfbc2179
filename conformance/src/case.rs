//! A case: a configuration and a list of steps.

use std::sync::Arc;

use serde_json::Value;
use tickspec_spec::Rule;

use crate::dice::Dice;
use crate::hello::Hello;
use crate::role::{Brief, Protocol, Role, Script};
use crate::runner::Engine;
use crate::text::to_json;

/// The most steps in a case, with repeats expanded.
pub const MAX_STEPS: u64 = 1_000_000;

/// A step, and how many times in a row it is taken. Copies share the step, so that a repeated
/// group costs little memory.
pub struct Entry<R: Role> {
    pub step: Arc<R::Step>,
    pub repeat: u32,
    pub expect: Option<Arc<R::Expect>>,
}

impl<R: Role> Entry<R> {
    pub fn new(step: R::Step, repeat: u32) -> Self {
        Self { step: Arc::new(step), repeat, expect: None }
    }
}

impl<R: Role> Clone for Entry<R> {
    fn clone(&self) -> Self {
        Self { step: self.step.clone(), repeat: self.repeat, expect: self.expect.clone() }
    }
}

pub struct Case<R: Role> {
    /// Unique within the role.
    pub name: String,
    pub purpose: String,
    pub rules: Vec<Rule>,
    /// Features that it needs besides those of its rules and steps.
    pub features: Vec<String>,
    pub config: R::Config,
    pub entries: Vec<Entry<R>>,
    /// The user's file that it came from.
    pub file: Option<String>,
}

pub fn generated_name(engine: Engine, index: u64) -> String {
    format!("{}/{index}", engine.name())
}

impl<R: Role> Case<R> {
    /// The case that an engine of the role makes from a seed.
    pub fn generated(engine: Engine, seed: u64, brief: &Brief<'_>) -> Self {
        let name = generated_name(engine, brief.index);
        let generator = R::GENERATORS.iter().find(|(own, _)| *own == engine);
        let generate = generator.expect("the role has this engine").1.make;
        let script = generate(&mut Dice::new(seed, &format!("{}/{name}", R::Wire::NAME)), brief);
        Self::new(name, script)
    }

    pub fn new(name: String, (config, entries): Script<R>) -> Self {
        Self {
            name,
            purpose: String::new(),
            rules: Vec::new(),
            features: Vec::new(),
            config,
            entries,
            file: None,
        }
    }

    /// This case with other steps.
    pub fn with(&self, script: Script<R>) -> Self {
        Self {
            purpose: self.purpose.clone(),
            rules: self.rules.clone(),
            features: self.features.clone(),
            file: self.file.clone(),
            ..Self::new(self.name.clone(), script)
        }
    }

    pub fn id(&self) -> String {
        format!("{}/{}", R::Wire::NAME, self.name)
    }

    /// The number of steps, with repeats expanded.
    pub fn len(&self) -> u64 {
        self.entries.iter().map(|entry| u64::from(entry.repeat)).sum()
    }

    /// This case up to and including step number `length`, counting from 1.
    pub fn truncated(&self, length: u64) -> Self {
        let mut left = length;
        let entries = self.entries.iter().map_while(|entry| {
            let repeat = left.min(entry.repeat.into());
            left -= repeat;
            (repeat > 0).then(|| Entry { repeat: repeat as u32, ..entry.clone() })
        });
        self.with((self.config.clone(), entries.collect()))
    }

    /// Step number `number`, counting from 1.
    pub fn step(&self, number: u64) -> Option<&R::Step> {
        let mut before = number.checked_sub(1)?;
        for entry in &self.entries {
            match before.checked_sub(entry.repeat.into()) {
                Some(left) => before = left,
                None => return Some(&entry.step),
            }
        }
        None
    }

    pub fn validate(&self) -> Result<(), String> {
        R::validate_config(&self.config)?;
        R::validate_entries(&self.entries)?;
        self.entries.iter().try_for_each(|entry| R::validate_step(&self.config, &entry.step))
    }

    /// Why an implementation cannot run this case.
    pub fn skip_reason(&self, hello: &Hello) -> Option<String> {
        let needs: Vec<_> =
            self.entries.iter().map(|entry| R::needs(&self.config, &entry.step)).collect();
        let mut features = (self.features.iter().map(String::as_str))
            .chain(self.rules.iter().filter_map(|rule| rule.feature()))
            .chain(needs.iter().filter_map(|needs| needs.feature));
        if let Some(feature) = features.find(|feature| !hello.has(feature)) {
            return Some(format!("needs the feature `{feature}`"));
        }
        if !hello.takes_bytes() && needs.iter().any(|needs| needs.bytes) {
            return Some("needs packets as bytes".to_owned());
        }
        if !hello.fixed.is_empty() {
            let (own, fixed) = (to_json(&self.config), to_json(&hello.fix(self.config.clone())));
            let differs = |key: &&String| own.get(key) != fixed.get(key);
            if let Some(key) = own.as_object().into_iter().flat_map(|map| map.keys()).find(differs)
            {
                return Some(format!(
                    "needs `{key}` other than {}",
                    fixed.get(key).unwrap_or(&Value::Null)
                ));
            }
        }
        R::unsupported(&self.config, &self.entries, hello)
    }
}

/// Collects the steps of a generated case.
pub struct Steps<R: Role>(pub Vec<Entry<R>>);

impl<R: Role> Steps<R> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn push(&mut self, step: R::Step) {
        self.repeat(step, 1);
    }

    pub fn repeat(&mut self, step: R::Step, count: u32) {
        self.append(Entry::new(step, count));
    }

    pub fn append(&mut self, entry: Entry<R>) {
        match self.0.last_mut() {
            Some(last) if last.step == entry.step => last.repeat += entry.repeat,
            _ if entry.repeat == 0 => {}
            _ => self.0.push(entry),
        }
    }
}
