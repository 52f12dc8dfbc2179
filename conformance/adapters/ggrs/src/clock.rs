//! ggrs reads the system clock itself. On Linux, a program's own `clock_gettime` takes the place of
//! the C library's, so every `Instant` and `SystemTime` in the process follows the runner.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

#[cfg(not(target_os = "linux"))]
compile_error!("this adapter replaces the system clock in a way that works only on Linux");

pub static NOW_MS: AtomicI64 = AtomicI64::new(0);

#[no_mangle]
extern "C" fn clock_gettime(_: libc::clockid_t, time: &mut libc::timespec) -> libc::c_int {
    let ms = NOW_MS.load(Relaxed);
    (time.tv_sec, time.tv_nsec) = (1_000_000 + ms / 1000, ms % 1000 * 1_000_000);
    0
}
