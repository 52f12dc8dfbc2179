//! What it costs to declare rejoining, settings, frames and the promises.

use crate::{PYTHON, TICKSPEC, baseline, medians};

/// Runs the Python adapter with the fields that are its arguments taken out of `hello`.
const WITHOUT: &str = "
import sys
sys.path.insert(0, sys.argv.pop(1))
import adapter, replica, stack
while len(sys.argv) > 1:
    field = sys.argv.pop()
    stack.HELLO.pop(field, None)
    replica.HELLO.pop(field, None)
adapter.main()
";
const FIELDS: [&str; 5] = ["rejoins", "rejoin_ms", "settings", "frame_ms", "inputs"];

pub fn compare() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/adapters/python");
    for role in ["stack", "replica"] {
        let time = |left_out: &[&str]| {
            let adapter = [&[PYTHON, "-B", "-c", WITHOUT, folder], left_out].concat();
            baseline::cost(TICKSPEC, &format!("check --role {role}"), &adapter, 0)[1]
        };
        let [ratio] = medians(3, || [time(&[]) / time(&FIELDS)]);
        row!(
            format!("The Python {role} with its whole life cycle declared"),
            "{ratio:.2} times the processor time without"
        );
    }
}
