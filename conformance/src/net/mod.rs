//! A bad network: the steps that make it so, its links, and the nodes of a simulated match.

mod absences;
mod aim;
mod attendance;
mod carrier;
mod clock;
mod conditions;
mod connections;
mod fate;
mod harm;
mod impairment;
mod links;
mod mercy;
mod network;
mod packet;
mod recorded_link;
mod recorder;
mod rejoins;
mod roster;
mod schedule;
mod silence;
mod step;
mod timing;
mod transit;
mod units;

pub use absences::{Absences, Disconnect, Separation, Turn};
pub use aim::{Aim, Blow, Quarry};
pub use attendance::{Attendance, Standing};
pub use carrier::{Carrier, Carriers};
pub use clock::{Gait, MAX_DRIFT_PPM};
pub use conditions::{Conditions, MAX_LATENESS_MS, Profile};
pub use fate::Fate;
#[cfg(test)]
pub use fate::Luck;
pub use harm::{Dangers, Harm};
pub use impairment::{Direction, Impairment, Traces};
pub use links::{Links, Outbound, Waits};
pub use network::{Cue, Network, Sending};
pub use packet::{Closed, Incoming, MAX_UDP_BYTES, Packet, Traffic};
pub use recorded_link::{Chances, Queue, Rates, RecordedLink, Stretch};
pub use recorder::{Recorder, Sent};
pub use rejoins::{Comeback, Rejoins, Way, time_to_rejoin};
pub use roster::{Ends, MAX_SEATED, Roster};
pub use schedule::{Schedule, validate_schedule};
pub use step::{
    Changes, Effect, Live, MAX_CHANGES_PER_STEP, MAX_SLOW_PERCENT, PICKS, Parting, Span, Step,
    Target, Telling, Time, TimeUnit, direction_name,
};
pub use timing::{Timing, drift_over};
#[cfg(test)]
pub use transit::Transit;
pub use units::{Ms, NodeId, Ticks};
