//! Makes every role an [`AnyRole`].

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use tickspec_spec::Rule;

use super::{
    AnyRole, Case, CaseCounts, CaseFormat, CaseRequest, Engine, Entry, Erased, Hello, Named, Needs,
    Role, Situations,
};
use crate::base::{Data, FileError, Hex, Random, Tree, clip};
use crate::net::Impairment;
use crate::wire::Format;

fn read_valid<T: Data>(
    tree: &Tree,
    validate: impl Fn(&T) -> Result<(), String>,
) -> Result<Erased, FileError> {
    let data = tree.read()?;
    validate(&data).map_err(|message| tree.error(message))?;
    Ok(Erased::new(data))
}

impl<R: Role> AnyRole for R {
    fn name(&self) -> &'static str {
        R::Wire::ROLE
    }

    fn owns(&self, rule: Rule) -> bool {
        <R as Role>::owns(rule)
    }

    fn is_match(&self) -> bool {
        R::IS_MATCH
    }

    fn is_live(&self) -> bool {
        R::IS_LIVE
    }

    fn has_server(&self, hello: &Hello) -> bool {
        <R as CaseFormat>::has_server(hello)
    }

    fn is_lockstep(&self) -> bool {
        R::IS_LOCKSTEP
    }

    fn runs(&self, engine: Engine, hello: &Hello) -> bool {
        <R as CaseFormat>::runs(engine, hello)
    }

    fn show(&self, config: &Erased, step: &Erased, hello: &Hello) -> String {
        <R as CaseFormat>::show(config.get(), step.get(), hello)
    }

    fn is_carried(&self, step: &Erased, format: &Format) -> bool {
        R::carried(step.get(), format).is_none_or(|steps| steps == std::slice::from_ref(step.get()))
    }

    fn generators(&self) -> Vec<(Engine, CaseCounts)> {
        let all = R::GENERATORS.iter();
        all.map(|(engine, own)| (*engine, own.counts)).collect()
    }

    fn generate(&'static self, engine: Engine, seed: u64, case: &CaseRequest<'_>) -> Case {
        let id = format!("{}{}", self.id_prefix(engine), case.index);
        self.generate_from(engine, &mut Random::for_case(seed, &id), case)
    }

    fn delivery(
        &self,
        config: &Erased,
        datagram: &[u8],
        hello: &Hello,
        rng: &mut Random,
    ) -> Option<Erased> {
        <R as CaseFormat>::delivery(config.get(), Hex(datagram.to_vec()), hello, rng)
            .map(Erased::new)
    }

    fn generate_from(
        &'static self,
        engine: Engine,
        rng: &mut Random,
        case: &CaseRequest<'_>,
    ) -> Case {
        let name = format!("{}{}", self.name_prefix(engine), case.index);
        let generator = R::GENERATORS.iter().find(|(own, _)| *own == engine);
        let make = generator.expect("the role has this engine").1.make;
        let (config, entries) = make(rng, case);
        let mut made = Case::new(self, name, Erased::new(config), entries);
        if let Some(format) = case.hello.wire.as_ref().filter(|_| R::IS_LOCKSTEP) {
            made.wire = Some(format.name().to_owned());
            for entry in std::mem::take(&mut made.entries) {
                match R::carried(entry.step.get(), format) {
                    None => made.entries.push(entry),
                    Some(steps) => made
                        .entries
                        .extend(steps.into_iter().map(|step| Entry::new(step, entry.repeat))),
                }
            }
        }
        made
    }

    fn situations(
        &self,
        case: &Case,
        steps: RangeInclusive<u64>,
        hello: &Hello,
    ) -> BTreeSet<Situations> {
        R::SITUATIONS(case, steps, hello)
    }

    fn is_cause(&self, situation: &str) -> bool {
        R::CAUSES.is_none_or(|causes| causes.contains(&situation))
    }

    fn default_config(&self) -> Erased {
        Erased::new(R::Config::default())
    }

    fn fixed_config(&self, config: &Erased, hello: &Hello) -> Erased {
        Erased::new(hello.fix(config.get::<R::Config>().clone()))
    }

    fn read_config(&self, tree: &Tree) -> Result<Erased, FileError> {
        read_valid(tree, R::validate_config)
    }

    fn read_step(&self, config: &Erased, tree: &Tree) -> Result<Erased, FileError> {
        read_valid(tree, |step| R::validate_step(config.get(), step))
    }

    fn read_expect(&self, config: &Erased, tree: &Tree) -> Result<Erased, FileError> {
        read_valid(tree, |expect| R::validate_expect(config.get(), expect))
    }

    fn validate(&self, case: &Case) -> Result<(), String> {
        R::validate_config(case.config.get())?;
        for entry in &case.entries {
            R::validate_step(case.config.get(), entry.step.get())?;
        }
        R::validate_entries(&case.entries)
    }

    fn validate_hello(&self, hello: &Hello) -> Result<(), String> {
        let refusal =
            |problem: String| format!("cannot play `{}`: {}", R::Wire::ROLE, clip(&problem, 300));
        <R as CaseFormat>::validate_hello(hello).map_err(refusal)?;
        let fixed = hello.try_fix(&R::Config::default()).and_then(|mut config| {
            R::settle(&mut config, hello);
            R::validate_config(&config)
        });
        fixed.map_err(|problem| refusal(format!("in its `fixed`, {problem}")))
    }

    fn validate_impairment(&self, impairment: &Impairment, hello: &Hello) -> Result<(), String> {
        <R as CaseFormat>::validate_impairment(impairment, hello)
    }

    fn needs(&self, config: &Erased, step: &Erased) -> Needs {
        <R as CaseFormat>::needs(config.get(), step.get())
    }

    fn unsupported(&self, case: &Case, hello: &Hello) -> Option<String> {
        <R as CaseFormat>::unsupported(case.config.get(), &case.entries, hello)
    }

    fn untested(&self, hello: &Hello) -> Option<String> {
        <R as CaseFormat>::untested(hello)
    }

    fn lacks_for(&self, rule: Rule, hello: &Hello) -> Option<&'static str> {
        <R as CaseFormat>::lacks_for(rule, hello)
    }

    fn is_mooting(&self, lack: &str) -> bool {
        <R as CaseFormat>::is_mooting(lack)
    }

    fn is_same_step(&self, one: &Erased, other: &Erased) -> bool {
        one.get::<R::Step>() == other.get::<R::Step>()
    }

    fn is_same_kind(&self, one: &Erased, other: &Erased) -> bool {
        <R as CaseFormat>::is_same_kind(one.get(), other.get())
    }

    fn fit(&self, before: &Erased, config: &Erased, step: &Erased) -> Erased {
        let mut step = step.get::<R::Step>().clone();
        <R as CaseFormat>::fit(before.get(), config.get(), &mut step);
        Erased::new(step)
    }

    fn simpler(&self, config: &Erased, step: &Erased, hello: &Hello) -> Vec<Erased> {
        let steps = <R as CaseFormat>::simpler(config.get(), step.get(), hello);
        steps.into_iter().map(Erased::new).collect()
    }

    fn simpler_together(&self, entries: &[Entry], hello: &Hello) -> Vec<Vec<Entry>> {
        <R as CaseFormat>::simpler_together(entries, hello)
    }
}
