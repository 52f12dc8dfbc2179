//! What the roles of whole matches have in common: `stack`, `replica` and `run`.

mod absences;
pub mod draw;
mod format;
mod judge;
mod node;
pub mod search;
mod simpler;
pub mod situations;
mod transport;

pub use absences::{AbsenceRules, excludes_absences, long_outages};
pub use format::{MatchRole, Takes, entries, played_steps, steps_of};
pub use judge::{Answer, MatchJudge, Next, ReplyOf, RequestOf};
pub use node::{NodeConfig, Tuning};
pub use transport::{BurstScope, Deadlines, MAX_BURST, Transport, TransportRules, prompt_recovery};
