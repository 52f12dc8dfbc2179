//! Ctrl-C.

use crate::stdio;

/// Adapters have process groups of their own, so Ctrl-C does not reach them by itself.
pub fn kill_adapters_on_interrupt() {
    on_interrupt(|| stdio::kill_all(130));
}

/// Calls `handler` on Ctrl-C, and on SIGTERM. SIGHUP is left alone, so that `nohup` works.
#[cfg(unix)]
pub fn on_interrupt(handler: fn()) {
    use signal_hook::consts::{SIGINT, SIGTERM};
    if let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) {
        std::thread::spawn(move || signals.forever().for_each(|_| handler()));
    }
}

#[cfg(windows)]
pub fn on_interrupt(handler: fn()) {
    ctrlc::set_handler(handler).ok();
}
