//! The limit on open files, which counts pipes and sockets too.
//!
//! Every program that the runner starts inherits the limit. One that calls `select` breaks on a file
//! whose number is over 1023, so the limit is raised past that only when the runner cannot do with less.

/// Linux starts a program with this limit, and macOS with 256.
const USUAL_LIMIT: usize = 1024;
/// For what the runner has open besides its matches.
const SPARE: usize = 124;

pub fn allow_usual() {
    raise_limit(USUAL_LIMIT);
}

/// Makes room for so many files if the system lets it, and returns how many there is room for.
pub fn allow(files: usize) -> usize {
    let wanted = USUAL_LIMIT.max(files + SPARE);
    raise_limit(wanted).saturating_sub(SPARE)
}

/// How many matches may run at once, if each holds so many files.
pub fn matches_that_fit(files_per_match: usize) -> usize {
    allow(files_per_match) / files_per_match
}

/// Returns `wanted`, or the limit if that has to stay lower.
#[cfg(unix)]
fn raise_limit(wanted: usize) -> usize {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let soft_limit = current.unwrap_or(u64::MAX);
    let allowed = maximum.unwrap_or(u64::MAX).min(wanted as u64);
    let raised = Rlimit {
        current: Some(allowed),
        maximum,
    };
    if soft_limit >= allowed || setrlimit(Resource::Nofile, raised).is_ok() {
        allowed as usize
    } else {
        soft_limit as usize
    }
}

/// Windows has no such limit on handles.
#[cfg(not(unix))]
fn raise_limit(wanted: usize) -> usize {
    wanted
}
