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
