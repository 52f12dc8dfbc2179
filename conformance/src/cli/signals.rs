//! Ctrl-C. The first lets a command report what it has found, and a second ends it at once.

use std::path::PathBuf;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Once, OnceLock};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::base::{Error, INTERRUPT};
use crate::stdio;

pub const INTERRUPTED_EXIT_CODE: u8 = 130;

/// Programs such as `timeout` send one request twice: to the process, and to its group.
const SAME_REQUEST: Duration = Duration::from_millis(250);

/// A temporary folder that even a second Ctrl-C must not leave behind.
static SCRATCH_FOLDER: OnceLock<PathBuf> = OnceLock::new();

pub fn scratch_folder() -> Result<TempDir, Error> {
    let folder = tempfile::Builder::new().prefix("tickspec-").tempdir();
    let folder =
        folder.map_err(|error| Error::Usage(format!("cannot make a temporary folder: {error}")))?;
    SCRATCH_FOLDER.get_or_init(|| folder.path().to_owned());
    Ok(folder)
}

/// From now on the command itself must look whether it is interrupted.
pub fn handle_interrupts() {
    static HANDLED: Once = Once::new();
    HANDLED.call_once(|| on_interrupt(interrupt));
}

fn interrupt() {
    static FIRST: OnceLock<Instant> = OnceLock::new();
    let since_first = FIRST.get_or_init(Instant::now).elapsed();
    INTERRUPT.store(true, SeqCst);
    // Adapters have process groups of their own, so Ctrl-C does not reach them by itself.
    stdio::kill_all();
    if since_first > SAME_REQUEST {
        if let Some(folder) = SCRATCH_FOLDER.get() {
            std::fs::remove_dir_all(folder).ok();
        }
        std::process::exit(INTERRUPTED_EXIT_CODE.into());
    }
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
