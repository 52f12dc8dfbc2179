//! Runs each golden vector against the reference, as a test of its own.

use libtest_mimic::{Arguments, Trial};

fn main() {
    let trials = tickspec::internals::vectors()
        .into_iter()
        .map(|vector| Trial::test(vector.id, move || Ok((vector.run)()?)));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
