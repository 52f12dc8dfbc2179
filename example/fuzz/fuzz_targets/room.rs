//! The fuzzer's bytes choose the steps, and a broken rule is a crash.

#![no_main]

#[path = "../../tests/shim/mod.rs"]
mod shim;

use std::sync::LazyLock;

static SUBJECT: LazyLock<tickspec::Subject> = LazyLock::new(|| shim::subject(shim::Shim::new));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tickspec::fuzz(&SUBJECT, bytes));
