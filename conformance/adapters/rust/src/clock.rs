//! A clock for each node, for netcode that reads the system's own.
//!
//! On 64-bit Linux, every `Instant` and `SystemTime` in the process follows the running node's
//! `now`, so your netcode needs no change. On Windows and macOS nothing is replaced. There, give
//! your netcode its time from `now`, or check it under WSL or in a Linux container.
//!
//! Time stands still within a step, so a loop or a timed wait for it to pass may never end.

use crate::role::{Make, Role, number};
use serde_json::Value;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static NOW_MS: AtomicU64 = AtomicU64::new(0);

/// Makes a node that sets the clock at the start of each step.
pub fn clocked(make: Make, config: &Value) -> Box<dyn Role> {
    Box::new(Clocked {
        make,
        config: config.clone(),
        node: None,
    })
}

struct Clocked {
    make: Make,
    config: Value,
    node: Option<Box<dyn Role>>,
}

impl Role for Clocked {
    fn step(&mut self, op: &str, request: &Value) -> Value {
        NOW_MS.store(number(&request["now"]), Relaxed);
        // `now` may start anywhere, so a node that was made at `reset` would see its clock jump.
        let node = self.node.get_or_insert_with(|| (self.make)(&self.config));
        node.step(op, request)
    }
}

/// A program's own symbol takes the place of the C library's. To keep the system's clock, delete this.
///
/// # Safety
///
/// `out` must be valid to write to.
#[cfg(target_os = "linux")]
#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: libc::clockid_t, out: *mut libc::timespec) -> i32 {
    // No clock starts at 0, since netcode may subtract from the time.
    let start_seconds = match clock {
        libc::CLOCK_REALTIME | libc::CLOCK_REALTIME_COARSE => 2_000_000_000,
        _ => 1_000_000,
    };
    let ms = NOW_MS.load(Relaxed);
    // SAFETY: the caller promises it.
    unsafe {
        (*out).tv_sec = (start_seconds + ms / 1000) as _;
        (*out).tv_nsec = (ms % 1000 * 1_000_000) as _;
    }
    0
}
