//! Whether the user has asked this process to stop. Only the command line ever does.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use super::Error;

pub const INTERRUPTED: &str = "the run was interrupted";

/// It is set before any adapter is killed, so whoever sees such a death also sees this.
pub static INTERRUPT: AtomicBool = AtomicBool::new(false);

pub fn is_interrupted() -> bool {
    INTERRUPT.load(SeqCst)
}

pub fn refuse_if_interrupted() -> Result<(), Error> {
    if is_interrupted() {
        return Err(Error::Adapter(INTERRUPTED.to_owned()));
    }
    Ok(())
}
