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
