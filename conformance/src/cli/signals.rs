//! Ctrl-C.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::stdio;

/// Adapters have process groups of their own, so Ctrl-C does not reach them by itself.
pub fn kill_adapters_on_interrupt() {
    on_interrupt(|| stdio::kill_all(130));
}

/// The first Ctrl-C sets this flag, and a second does not wait for what follows from that.
pub fn stop_on_interrupt() -> &'static AtomicBool {
    static STOP: AtomicBool = AtomicBool::new(false);
    on_interrupt(|| {
        if STOP.swap(true, Relaxed) {
            std::process::exit(130)
        }
    });
    &STOP
}

/// Calls `handler` on Ctrl-C, and on SIGTERM. SIGHUP is left alone, so that `nohup` works.
#[cfg(unix)]
fn on_interrupt(handler: fn()) {
    use signal_hook::consts::{SIGINT, SIGTERM};
    if let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) {
        std::thread::spawn(move || signals.forever().for_each(|_| handler()));
    }
}

#[cfg(windows)]
fn on_interrupt(handler: fn()) {
    ctrlc::set_handler(handler).ok();
}
