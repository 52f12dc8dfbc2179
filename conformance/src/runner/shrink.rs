//! Makes a failing case smaller while it still fails in the same way.
//!
//! It works on steps and on their JSON form, so it serves every role and every engine.

use std::sync::Arc;

use serde_json::Value;

use crate::base::fields;
use crate::contract::{AnyRole, Case, Entry, Erased, Hello};
use crate::wire::smaller_datagrams;

/// Values are simplified only once a case is down to this many entries.
const FEW_ENTRIES: usize = 40;

/// What a JSON pointer points into.
#[derive(Clone, Copy)]
enum Part {
    Config,
    Step(usize),
}

/// Tries the shrinker's candidates.
pub trait Trial {
    /// The candidate, perhaps cut short, if it fails as `best` does.
    fn fails(&mut self, candidate: Arc<Case>, best: &Case) -> Option<Arc<Case>>;
    /// Whether to give up the current pass.
    fn is_spent(&self) -> bool;
    /// A pass has begun, or has made a real gain.
    fn renew(&mut self) {}
}

pub struct Shrinker<T> {
    role: &'static dyn AnyRole,
    hello: Arc<Hello>,
    pub best: Arc<Case>,
    pub trial: T,
    /// How many times `best` has been replaced.
    gains: u64,
}

impl<T: Trial> Shrinker<T> {
    pub fn new(case: &Case, hello: Arc<Hello>, trial: T) -> Self {
        let entries = case.entries.iter().map(|entry| Entry {
            expect: None,
            ..entry.clone()
        });
        Self {
            role: case.role,
            hello,
            best: Arc::new(case.with(entries.collect())),
            trial,
            gains: 0,
        }
    }

    pub fn run(&mut self) {
        self.pass(Self::remove_steps);
        loop {
            let gains = self.gains;
            let length = self.best.len();
            self.pass(Self::remove_kinds);
            self.pass(Self::remove_steps);
            self.pass(Self::simplify_together);
            self.pass(|this| this.simplify(Part::Config, ""));
            self.pass(|this| this.each_entry(Self::shorten_repeat));
            if self.best.entries.len() <= FEW_ENTRIES {
                self.pass(|this| this.each_entry(Self::simplify_step));
            }
            if self.gains == gains || (length >= 1000 && !self.has_shrunk_from(length)) {
                break;
            }
        }
        self.pass(Self::restore_defaults);
    }

    pub fn remove_what_it_can(&mut self) {
        self.pass(Self::remove_steps);
    }

    /// Makes a match smaller while it still leaves things to chance.
    pub fn thin_out(&mut self) {
        self.pass(Self::simplify_together);
        self.pass(|this| this.simplify(Part::Config, "/players"));
        self.pass(|this| this.each_entry(Self::simplify_step));
    }

    fn pass(&mut self, shrink: fn(&mut Self)) {
        self.trial.renew();
        shrink(self);
    }

    fn has_shrunk_from(&self, length: u64) -> bool {
        self.best.len() <= length - length / 100
    }

    /// Keeps a candidate if it is valid, and fails in the same way.
    fn try_case(&mut self, config: Erased, entries: Vec<Entry>) -> bool {
        if self.trial.is_spent() {
            return false;
        }
        let (role, mut merged) = (self.role, Vec::<Entry>::new());
        for entry in entries {
            match merged.last_mut() {
                Some(last) if role.is_same_step(&last.step, &entry.step) => {
                    last.repeat += entry.repeat
                }
                _ => merged.push(entry),
            }
        }
        let case = Arc::new(Case {
            config,
            ..self.best.with(merged)
        });
        if role.validate(&case).is_err() || case.skip_reason(&self.hello).is_some() {
            return false;
        }
        let Some(smaller) = self.trial.fails(case, &self.best) else {
            return false;
        };
        let before = std::mem::replace(&mut self.best, smaller);
        if self.has_shrunk_from(before.len()) {
            self.trial.renew();
        }
        self.gains += 1;
        true
    }

    pub fn try_entries(&mut self, entries: Vec<Entry>) -> bool {
        self.try_case(self.best.config.clone(), entries)
    }

    fn try_change(&mut self, index: usize, change: impl FnOnce(&mut Entry)) -> bool {
        let mut entries = self.best.entries.clone();
        entries.get_mut(index).map(change).is_some() && self.try_entries(entries)
    }

    /// From the last to the first, since later steps refer to what earlier ones did.
    fn each_entry(&mut self, shrink: fn(&mut Self, usize)) {
        for index in (0..self.best.entries.len()).rev() {
            if index < self.best.entries.len() && !self.trial.is_spent() {
                shrink(self, index);
            }
        }
    }

    /// Puts back each default setting that makes no difference, so that only those that matter
    /// stand out.
    fn restore_defaults(&mut self) {
        let defaults = self.role.default_config().json();
        for (key, default) in fields(&defaults) {
            let mut config = self.best.config.json();
            if !["seats", "players"].contains(&key.as_str())
                && std::mem::replace(&mut config[key], default.clone()) != *default
                && let Ok(config) = self.role.read_config(&config.into())
            {
                self.try_case(config, self.best.entries.clone());
            }
        }
    }

    /// Removes all steps of one kind, or all but the first or last. A long match often needs all
    /// its ticks and none of the steps between them.
    fn remove_kinds(&mut self) {
        let (role, mut kinds) = (self.role, Vec::new());
        for entry in &self.best.entries {
            if !kinds
                .iter()
                .any(|kind| role.is_same_kind(kind, &entry.step))
            {
                kinds.push(entry.step.clone());
            }
        }
        for kind in kinds {
            let is_of_kind = |entry: &Entry| role.is_same_kind(&kind, &entry.step);
            for (first, last) in [(0, 0), (0, 1), (1, 1), (4, 4)] {
                let total = self
                    .best
                    .entries
                    .iter()
                    .filter(|entry| is_of_kind(entry))
                    .count();
                let mut seen = 0;
                let mut entries = self.best.entries.clone();
                entries.retain(|entry| {
                    let is_kind = is_of_kind(entry);
                    seen += usize::from(is_kind);
                    !is_kind || seen <= first || seen + last > total
                });
                if total <= first + last + 1 || self.try_entries(entries) {
                    break;
                }
            }
        }
    }

    /// Removes runs of entries, halving their length down to one.
    fn remove_steps(&mut self) {
        let mut size = self.best.entries.len();
        while size > 0 {
            let mut end = self.best.entries.len();
            while end > 0 && !self.trial.is_spent() {
                let start = end.saturating_sub(size);
                let mut entries = self.best.entries.clone();
                entries.drain(start..end);
                self.try_entries(entries);
                end = start.min(self.best.entries.len());
            }
            size /= 2;
        }
    }

    /// Looks for the least number that `accept` takes, given that it takes `start`.
    fn search(&mut self, start: u64, accept: &mut dyn FnMut(&mut Self, u64) -> bool) {
        if (0..start.min(2)).any(|small| accept(self, small)) || start <= 2 {
            return;
        }
        // If one less does not do, the number matters as it is, and a search would only waste time.
        let Some(mut taken) = [start / 2, start - 1]
            .into_iter()
            .find(|&less| accept(self, less))
        else {
            return;
        };
        let mut refused = 1;
        while refused + 1 < taken && !self.trial.is_spent() {
            let middle = refused + (taken - refused) / 2;
            if accept(self, middle) {
                taken = middle;
            } else {
                refused = middle;
            }
        }
    }

    /// Tries a change to the case as it was when the search began, since a gain may merge entries.
    fn try_from(
        &mut self,
        base: &Case,
        change: impl FnOnce(&mut Erased, &mut Vec<Entry>) -> Option<()>,
    ) -> bool {
        let (mut config, mut entries) = (base.config.clone(), base.entries.clone());
        change(&mut config, &mut entries).is_some() && self.try_case(config, entries)
    }

    fn shorten_repeat(&mut self, index: usize) {
        let base = self.best.clone();
        self.search(
            u64::from(base.entries[index].repeat - 1),
            &mut |this, extra| {
                this.try_from(&base, |_, entries| {
                    entries
                        .get_mut(index)
                        .map(|entry| entry.repeat = extra as u32 + 1)
                })
            },
        );
    }

    fn simplify_together(&mut self) {
        let simpler = |this: &Self| this.role.simpler_together(&this.best.entries, &this.hello);
        while simpler(self)
            .into_iter()
            .any(|entries| self.try_entries(entries))
        {}
    }

    fn simplify_step(&mut self, index: usize) {
        let simpler = |this: &Self| {
            this.best.entries.get(index).map_or(Vec::new(), |entry| {
                this.role
                    .simpler(&this.best.config, &entry.step, &this.hello)
            })
        };
        while simpler(self)
            .into_iter()
            .any(|step| self.try_change(index, |entry| entry.step = step))
        {}
        self.simplify(Part::Step(index), "");
    }

    fn value(&self, part: Part) -> Value {
        match part {
            Part::Config => self.best.config.json(),
            Part::Step(index) => self
                .best
                .entries
                .get(index)
                .map_or(Value::Null, |entry| entry.step.json()),
        }
    }

    /// Makes the value at a JSON pointer, and all within it, smaller.
    fn simplify(&mut self, part: Part, pointer: &str) {
        let (role, base, root) = (self.role, self.best.clone(), self.value(part));
        let Some(value) = root.pointer(pointer).filter(|_| !self.trial.is_spent()) else {
            return;
        };
        let replace = |this: &mut Self, new: Value| {
            let mut root = root.clone();
            this.try_from(&base, |config, entries| {
                *root.pointer_mut(pointer)? = new;
                match part {
                    Part::Step(index) => {
                        entries[index].step = role.read_step(config, &root.into()).ok()?
                    }
                    Part::Config => {
                        *config = role.read_config(&root.into()).ok()?;
                        for entry in entries {
                            entry.step = role.fit(&base.config, config, &entry.step);
                        }
                    }
                }
                Some(())
            })
        };
        match value {
            Value::Number(number) => match (number.as_u64(), number.as_f64()) {
                (Some(whole), _) => {
                    self.search(whole, &mut |this, whole| replace(this, whole.into()))
                }
                (_, Some(float)) => drop(
                    [0.0, float.trunc()]
                        .into_iter()
                        .any(|plain| plain != float && replace(self, plain.into())),
                ),
                _ => {}
            },
            Value::String(hex) if pointer.ends_with("/packet") || pointer.ends_with("/bytes") => {
                let mut bytes = const_hex::decode(hex).unwrap_or_default();
                let accept =
                    |this: &mut Self, bytes: &[u8]| replace(this, const_hex::encode(bytes).into());
                while let Some(smaller) = smaller_datagrams(&bytes)
                    .into_iter()
                    .find(|own| accept(self, own))
                {
                    bytes = smaller;
                }
                self.shorten(bytes, accept);
            }
            Value::Array(items) => {
                let left = self.shorten(items.clone(), |this, items| replace(this, items.into()));
                for index in 0..left.min(FEW_ENTRIES) {
                    self.simplify(part, &format!("{pointer}/{index}"));
                }
            }
            Value::Object(map) => {
                for key in map.keys() {
                    self.simplify(part, &format!("{pointer}/{key}"));
                }
            }
            _ => {}
        }
    }

    /// Removes runs of items while `accept` takes the rest, and returns how many are left.
    fn shorten<I: Clone>(
        &mut self,
        mut items: Vec<I>,
        accept: impl Fn(&mut Self, &[I]) -> bool,
    ) -> usize {
        let mut size = items.len();
        while size > 0 {
            let mut end = items.len();
            while end > 0 && !self.trial.is_spent() {
                let start = end.saturating_sub(size);
                let rest = [&items[..start], &items[end..]].concat();
                if accept(self, &rest) {
                    items = rest;
                }
                end = start;
            }
            size /= 2;
        }
        items.len()
    }
}
