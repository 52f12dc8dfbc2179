//! Why a run gave no verdict.

/// Why a run gave no verdict.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Bad usage or a bad input file, or nothing was selected. The exit code is 2.
    #[error("{0}")]
    Usage(String),
    /// The adapter did not start, or broke the stdio protocol. The exit code is 3.
    #[error("{0}")]
    Adapter(String),
}

/// An `Err` of each kind, with a formatted message.
macro_rules! bad_usage {
    ($($words:tt)*) => { Err($crate::base::Error::Usage(format!($($words)*))) };
}

macro_rules! bad_adapter {
    ($($words:tt)*) => { Err($crate::base::Error::Adapter(format!($($words)*))) };
}

pub(crate) use {bad_adapter, bad_usage};

/// What to do, if the error says that this process may open no more files.
pub fn out_of_files_hint(error: &std::io::Error) -> Option<&'static str> {
    /// It has this number on every Unix, and no `ErrorKind`.
    const EMFILE: i32 = 24;
    let is_out_of_files = cfg!(unix) && error.raw_os_error() == Some(EMFILE);
    is_out_of_files.then_some("raise the hard limit that `ulimit -Hn` shows, or try fewer --jobs")
}
