//! Makes a failing case smaller while it still fails in the same way.
//!
//! It works on steps and on their JSON form, so it serves every role and every engine.

use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;

use super::symptom::Symptom;
use crate::base::fields;
use crate::contract::{Breach, Case, Entry, Erased, Situations};
use crate::drive::Driver;
use crate::subject::Session;
use crate::wire::smaller_datagrams;

/// Values are simplified only once a case is down to this many entries.
const FEW_ENTRIES: usize = 40;

/// A pass gives up after playing this many steps without cutting a hundredth off the case. That
/// happens to a bug that needs a long match.
const PATIENCE: u64 = 400_000;

/// What a JSON pointer points into.
#[derive(Clone, Copy)]
enum Part {
    Config,
    Step(usize),
}

pub struct Shrinker<'a> {
    driver: &'a Driver,
    best: Arc<Case>,
    /// How `best` fails.
    breach: Breach,
    /// No candidate's failing step may have all of one of these.
    avoid: Vec<Situations>,
    /// Its settings hold the deadline.
    session: Session<'a>,
    /// Steps played in this pass since the last real gain.
    idle_steps: u64,
    /// How many times `best` has been replaced.
    gains: u64,
}

impl<'a> Shrinker<'a> {
    pub fn new(
        driver: &'a Driver,
        case: &Case,
        breach: &Breach,
        avoid: Vec<Situations>,
        session: Session<'a>,
    ) -> Self {
        let entries = case.entries.iter().map(|entry| Entry {
            expect: None,
            ..entry.clone()
        });
        let best = Arc::new(case.with(entries.collect()));
        Self {
            driver,
            best,
            breach: breach.clone(),
            avoid,
            session,
            idle_steps: 0,
            gains: 0,
        }
    }

    /// Returns the smallest case and how it fails, if the first still does.
    pub fn run(mut self, deadline: Instant) -> Option<(Arc<Case>, Breach)> {
        if !self.try_entries(self.best.entries.clone()) {
            return None;
        }
        if self.driver.role.is_match() {
            self.spell_out(deadline);
        }
        self.session.settings.deadline = Some(deadline);
        self.pass(Self::remove_steps);
        loop {
            let (gains, length) = (self.gains, self.best.len());
            self.pass(Self::remove_kinds);
            self.pass(Self::remove_steps);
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
        Some((self.best, self.breach))
    }

    fn pass(&mut self, shrink: fn(&mut Self)) {
        self.idle_steps = 0;
        shrink(self);
    }

    fn has_shrunk_from(&self, length: u64) -> bool {
        self.best.len() <= length - length / 100
    }

    fn out_of_time(&self) -> bool {
        self.idle_steps > PATIENCE
            || self
                .session
                .settings
                .deadline
                .is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// A judge has to guess which of several steps led to a wrong value. If the very same wrong
    /// value comes without the step that it blamed, then that step was innocent, and the rule
    /// changes. In a match, whose values move with every step, the same check is enough.
    fn fails_alike(&self, other: &Breach, has_fewer_steps: bool) -> bool {
        let (old, new) = (&self.breach.violation, &other.violation);
        let is_same_text = old.expected == new.expected && old.actual == new.actual;
        let is_same_value = has_fewer_steps && (is_same_text || self.driver.role.is_match());
        let symptom = Symptom::of(&self.breach);
        Symptom::of(other)
            == Symptom {
                rule: if is_same_value { new.rule } else { old.rule },
                ..symptom
            }
    }

    /// Keeps a candidate, cut off where it fails, if it fails in the same way.
    fn try_case(&mut self, config: Erased, entries: Vec<Entry>) -> bool {
        if self.out_of_time() {
            return false;
        }
        let (role, mut merged) = (self.driver.role, Vec::<Entry>::new());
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
        if role.validate(&case).is_err() || case.skip_reason(&self.session.hello).is_some() {
            return false;
        }
        let Ok(outcome) = self
            .driver
            .run(&mut self.session, std::slice::from_ref(&case))
        else {
            return false;
        };
        self.idle_steps += outcome.steps;
        let has_fewer_steps = case.len() < self.best.len();
        let Some(breach) = outcome
            .breach
            .filter(|breach| self.fails_alike(breach, has_fewer_steps))
        else {
            return false;
        };
        if !self.avoid.is_empty() {
            let situations = case.situations_at(breach.length, &self.session.hello);
            if self.avoid.iter().any(|known| known.is_subset(&situations)) {
                return false;
            }
        }
        let before = std::mem::replace(&mut self.best, Arc::new(case.truncated(breach.length)));
        if self.has_shrunk_from(before.len()) {
            self.idle_steps = 0;
        }
        self.breach = breach;
        self.gains += 1;
        true
    }

    fn try_entries(&mut self, entries: Vec<Entry>) -> bool {
        self.try_case(self.best.config.clone(), entries)
    }

    fn try_change(&mut self, index: usize, change: impl FnOnce(&mut Entry)) -> bool {
        let mut entries = self.best.entries.clone();
        entries.get_mut(index).map(change).is_some() && self.try_entries(entries)
    }

    /// From the last to the first, since later steps refer to what earlier ones did.
    fn each_entry(&mut self, shrink: fn(&mut Self, usize)) {
        for index in (0..self.best.entries.len()).rev() {
            if index < self.best.entries.len() && !self.out_of_time() {
                shrink(self, index);
            }
        }
    }

    /// Puts back each default setting that makes no difference, so that only those that matter
    /// stand out.
    fn restore_defaults(&mut self) {
        let defaults = self.driver.role.default_config().json();
        for (key, default) in fields(&defaults) {
            let mut config = self.best.config.json();
            if !["seats", "players"].contains(&key.as_str())
                && std::mem::replace(&mut config[key], default.clone()) != *default
                && let Ok(config) = self.driver.role.read_config(&config.into())
            {
                self.try_case(config, self.best.entries.clone());
            }
        }
    }

    /// Replaces steps that leave things to chance with what chance did. A third of the time goes to
    /// making less of them first. The replacing itself is done however late it is.
    fn spell_out(&mut self, deadline: Instant) {
        let now = Instant::now();
        self.session.settings.deadline = Some(now + deadline.saturating_duration_since(now) / 3);
        self.pass(Self::remove_steps);
        self.pass(|this| this.simplify(Part::Config, "/players"));
        self.pass(|this| this.each_entry(Self::simplify_step));
        (self.session.settings.deadline, self.idle_steps) = (None, 0);

        self.session.settings.record = true;
        let recorded = self
            .driver
            .run(&mut self.session, std::slice::from_ref(&self.best));
        self.session.settings.record = false;
        let steps = recorded
            .into_iter()
            .flat_map(|outcome| outcome.trace.explicit_steps);
        self.try_entries(
            steps
                .map(|step| Entry {
                    step,
                    repeat: 1,
                    expect: None,
                })
                .collect(),
        );
    }

    /// Removes all steps of one kind, or all but the first or last. A long match often needs all
    /// its ticks and none of the steps between them.
    fn remove_kinds(&mut self) {
        let (role, mut kinds) = (self.driver.role, Vec::new());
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
            while end > 0 && !self.out_of_time() {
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
        while refused + 1 < taken && !self.out_of_time() {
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

    fn simplify_step(&mut self, index: usize) {
        let simpler = |this: &Self| {
            this.best.entries.get(index).map_or(Vec::new(), |entry| {
                this.driver
                    .role
                    .simpler(&this.best.config, &entry.step, &this.session.hello)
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
        let (role, base, root) = (self.driver.role, self.best.clone(), self.value(part));
        let Some(value) = root.pointer(pointer).filter(|_| !self.out_of_time()) else {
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
                let mut accept = |bytes: &[u8]| replace(self, const_hex::encode(bytes).into());
                while let Some(smaller) = smaller_datagrams(&bytes)
                    .into_iter()
                    .find(|own| accept(own))
                {
                    bytes = smaller;
                }
                shorten(bytes, accept);
            }
            Value::Array(items) => {
                let left = shorten(items.clone(), |items| replace(self, items.into()));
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
}

/// Removes runs of items while `accept` takes the rest, and returns how many are left.
fn shorten<T: Clone>(mut items: Vec<T>, mut accept: impl FnMut(&[T]) -> bool) -> usize {
    let mut size = items.len();
    while size > 0 {
        let mut end = items.len();
        while end > 0 {
            let start = end.saturating_sub(size);
            let rest = [&items[..start], &items[end..]].concat();
            if accept(&rest) {
                items = rest;
            }
            end = start;
        }
        size /= 2;
    }
    items.len()
}
