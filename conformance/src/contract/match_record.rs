//! What really happened in matches, beside what their schedules asked for.

use std::fmt;

use serde::Serialize;
use tickspec_spec::Rule;
use tickspec_spec::rules::{REPLICA_SPEED_LIMIT, STACK_STATE_AGREE};

use super::stack_record::StackFigures;
use super::{GameRecord, ReplicaRecord, ServerRecord, Shortfalls, StackRecord};
use crate::base::{clip, count, is_zero};
use crate::net::{Step, Ticks, Traffic};

/// An outage of fewer ticks than this is one that the simplest redundancy hides.
const SHORT_OUTAGE: Ticks = Ticks(10);
/// Nodes have hardly paused if they missed under one in so many of the steps that they were meant to.
const PAUSES_PER_MISSED_STEP: u64 = 10;

const SPARED: &str =
    "all its network faults were held back, since they might have caused a timeout";

/// One match, or the sum of several.
#[derive(Clone, Debug, Default)]
pub struct MatchRecord {
    pub traffic: Traffic,
    /// A fuzzed match has none.
    pub own: Option<RoleRecord>,
    /// Matches that were fuzzed. They count in nothing else but `traffic.damaged`.
    pub fuzzed: u64,
    /// Matches whose schedule had a fault.
    pub with_faults: u64,
    /// Of those, the ones in which every fault was held back so as not to cause a timeout, the ones
    /// that a node left after a real timeout, and the ones in which a fault struck and the match
    /// went on.
    pub spared: u64,
    pub excused: u64,
    pub survived: u64,
    /// The most ticks in a row that the timeout lets a link lose.
    pub longest_outage: Option<Ticks>,
    /// A node showed an input that no packet can have brought it.
    pub bypass: Option<String>,
    /// Where every match was fuzzed: why one with no faults does not start.
    pub failed_start: Option<String>,
}

/// What only one role keeps.
#[derive(Clone, Debug)]
pub enum RoleRecord {
    Stack(StackRecord),
    Replica(ReplicaRecord),
    Game(GameRecord),
    Server(ServerRecord),
}

#[derive(Serialize)]
pub struct Figures {
    #[serde(flatten)]
    own: RoleFigures,
    packets: u64,
    packets_lost: u64,
    #[serde(skip_serializing_if = "is_zero")]
    damaged_datagrams: u64,
}

#[derive(Serialize)]
#[serde(untagged)]
enum RoleFigures {
    Stack(StackFigures),
    Replica {
        #[serde(flatten)]
        record: Box<ReplicaRecord>,
        slack: Vec<String>,
    },
    Live {
        #[serde(skip_serializing_if = "Option::is_none")]
        frames_per_second: Option<f64>,
    },
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        if self.damaged_datagrams > 0 {
            let is_live = matches!(self.own, RoleFigures::Live { .. });
            parts.push(count(
                self.damaged_datagrams,
                if is_live {
                    "damaged message"
                } else {
                    "damaged datagram"
                },
            ));
        }
        if self.damaged_datagrams == 0 || self.packets > 0 {
            match &self.own {
                RoleFigures::Stack(figures) => parts.extend(figures.tell()),
                RoleFigures::Replica { record, slack } => {
                    parts.push(format!(
                        "longest wait for agreement {} ms, in {}",
                        record.longest_rest_ms,
                        clip(&record.longest_rest_case, 100)
                    ));
                    parts.extend(slack.iter().cloned());
                }
                RoleFigures::Live { frames_per_second } => {
                    parts.extend(frames_per_second.map(|rate| format!("{rate} frames a second")));
                }
            }
            parts.push(format!(
                "{} of {} lost",
                self.packets_lost,
                count(self.packets, "packet")
            ));
        }
        f.write_str(&parts.join("; "))
    }
}

impl MatchRecord {
    /// What the network did in one match. `is_excused` says that it ended in a timeout of the
    /// network's making.
    pub fn of_network(traffic: Traffic, steps: &[Step], is_excused: bool) -> Self {
        Self {
            traffic,
            with_faults: steps.iter().any(Step::is_fault).into(),
            spared: (traffic.targeted > 0 && traffic.harmed == 0).into(),
            excused: is_excused.into(),
            survived: (traffic.harmed > 0 && !is_excused).into(),
            ..Self::default()
        }
    }

    /// Of one match that was given so many damaged datagrams.
    pub fn fuzzed(damaged: u64) -> Self {
        let mut record = Self {
            fuzzed: 1,
            ..Self::default()
        };
        record.traffic.damaged = damaged;
        record
    }

    /// Why one match shows nothing, though it was played.
    pub fn skip_reason(&self) -> Option<&'static str> {
        (self.spared > 0).then_some(SPARED)
    }

    /// Whether the network did less than the schedule asked, for the timeout's sake.
    pub fn was_cut_short(&self) -> bool {
        self.traffic.softened > 0 || self.traffic.steps_missed < self.traffic.steps_targeted
    }

    pub fn add(&mut self, other: &Self) {
        self.traffic.add(other.traffic);
        match (&mut self.own, &other.own) {
            (Some(RoleRecord::Stack(sum)), Some(RoleRecord::Stack(more))) => sum.add(more),
            (Some(RoleRecord::Replica(sum)), Some(RoleRecord::Replica(more))) => sum.add(more),
            (Some(RoleRecord::Game(sum)), Some(RoleRecord::Game(more))) => sum.add(more),
            (Some(RoleRecord::Server(sum)), Some(RoleRecord::Server(more))) => sum.add(more),
            (Some(_), _) => {}
            (sum @ None, first) => sum.clone_from(first),
        }
        self.fuzzed += other.fuzzed;
        self.with_faults += other.with_faults;
        self.spared += other.spared;
        self.excused += other.excused;
        self.survived += other.survived;
        self.longest_outage = self.longest_outage.or(other.longest_outage);
        // The least, so that the order in which matches end makes no difference.
        self.bypass = self.bypass.iter().chain(&other.bypass).min().cloned();
    }

    /// Notes which case this match is, for a figure that names one.
    pub fn name(&mut self, case: &str) {
        if let Some(RoleRecord::Replica(record)) = &mut self.own {
            record.longest_rest_case = case.to_owned();
        }
    }

    /// Leaves a match out of the count of those with faults. One packet is too slight a fault to
    /// show that a stack recovers.
    pub fn discount(&mut self) {
        self.with_faults = 0;
        self.spared = 0;
        self.survived = 0;
    }

    pub fn figures(&self) -> Figures {
        let own = match &self.own {
            Some(RoleRecord::Stack(record)) => RoleFigures::Stack(record.figures()),
            None => RoleFigures::Stack(StackRecord::default().figures()),
            Some(RoleRecord::Replica(record)) => RoleFigures::Replica {
                record: Box::new(record.clone()),
                slack: record.slack(),
            },
            Some(RoleRecord::Game(_)) => RoleFigures::Live {
                frames_per_second: None,
            },
            Some(RoleRecord::Server(record)) => RoleFigures::Live {
                frames_per_second: record.frames_per_second(),
            },
        };
        Figures {
            own,
            packets: self.traffic.sent,
            packets_lost: self.traffic.lost,
            damaged_datagrams: self.traffic.damaged,
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let (mut notes, voids) = match &self.own {
            Some(RoleRecord::Game(record)) => {
                (Vec::from_iter(record.notes.iter().cloned()), record.voids)
            }
            Some(RoleRecord::Server(record)) => (Vec::new(), record.voids),
            _ => return Vec::new(),
        };
        if voids > 0 {
            let cases = count(voids, "case");
            notes.push(format!(
                "the runner was held up, so {cases} came to nothing and had to be run again"
            ));
        }
        notes
    }

    /// Whether any step of the schedule has had an effect.
    pub fn has_met_trouble(&self) -> bool {
        self.traffic.harmed + self.traffic.cuts > 0
            || matches!(&self.own, Some(RoleRecord::Server(record)) if record.troubles > 0)
    }

    /// Why no fault of the network can have mattered to the netcode.
    pub fn why_untouchable(&self) -> Option<String> {
        if self.traffic.sent == 0 {
            return Some("no node sent a packet to another".to_owned());
        }
        let bypass = self.bypass.as_ref()?;
        Some(format!(
            "{bypass}, so its inputs do not travel by `send` and `receive`"
        ))
    }

    /// Otherwise its matches all ended early, and a failure says why.
    fn has_played(&self) -> bool {
        match &self.own {
            Some(RoleRecord::Stack(record)) => record.play.frames > 0,
            Some(RoleRecord::Replica(_)) => true,
            Some(RoleRecord::Game(record)) => record.has_passed_a_match(),
            Some(RoleRecord::Server(record)) => record.passed > 0,
            None => false,
        }
    }

    /// Whether it is of fuzzed matches alone, in which nothing but a crash is judged.
    pub fn is_all_fuzzed(&self) -> bool {
        self.fuzzed > 0 && self.own.is_none()
    }

    /// A rule that was judged but that no bug could have broken, with the reason.
    pub fn toothless_rule(&self) -> Option<(Rule, String)> {
        match self.own.as_ref()? {
            RoleRecord::Stack(record) => {
                Some((STACK_STATE_AGREE, record.hashes.flaw()?.to_owned()))
            }
            RoleRecord::Replica(record) => Some((REPLICA_SPEED_LIMIT, record.loose_speed_limit()?)),
            RoleRecord::Game(_) | RoleRecord::Server(_) => None,
        }
    }

    /// In a replay, a fault that hits no packet may only mean that the bug has been mended.
    pub fn weigh(&self, is_check: bool, found: &mut Shortfalls) {
        if self.fuzzed > 0 && self.traffic.damaged == 0 {
            found.hollow("no node was given a damaged datagram, since none was sent a packet");
        }
        if let Some(why) = &self.failed_start {
            found.hollow(format!(
                "no match starts, even with no network faults: {why}"
            ));
        }
        let Some(own) = &self.own else { return };
        match self.why_untouchable() {
            Some(why) if self.has_played() => found.hollow(why),
            Some(_) => {}
            None => self.weigh_harm(is_check, found),
        }
        self.weigh_timeout(found);
        match own {
            RoleRecord::Stack(record) => record.weigh(found),
            RoleRecord::Replica(record) => record.weigh(is_check, found),
            RoleRecord::Game(record) => record.weigh(found),
            RoleRecord::Server(record) => record.weigh(found),
        }
    }

    /// Whether the network was as bad as it was meant to be.
    fn weigh_harm(&self, is_check: bool, found: &mut Shortfalls) {
        let Traffic {
            sent,
            reliable,
            lost,
            ..
        } = self.traffic;
        let is_live = matches!(self.own, Some(RoleRecord::Game(_) | RoleRecord::Server(_)));
        if self.spared > self.with_faults / 2 {
            found.hollow(
                "its links are silent for so much of `timeout_ms` that most network faults were held back",
            );
        } else if self.excused > self.survived {
            found.hollow(
                "most matches with a network fault ended in a timeout, so recovery was hardly judged",
            );
        } else if self.with_faults > 0 && !self.has_met_trouble() && is_check {
            found.hollow("no network fault touched a packet");
        } else if is_live && is_check && !self.has_met_trouble() {
            found.limit("no network fault was tried");
        } else if is_live && reliable > 0 {
            // That TCP loses nothing is no gap in the test.
        } else if reliable == sent && self.traffic.cuts > 0 {
            found.limit("no packet could be lost unless its connection was cut, since all were sent as `reliable`");
        } else if reliable == sent {
            found.limit("no packet could be lost, since all were sent as `reliable`");
        } else if lost == 0 && is_check {
            found.limit("no packet was lost");
        } else if reliable > sent / 2 {
            let share = 100 * reliable / sent;
            found.limit(format!(
                "{share}% of the packets were `reliable`, and could not be lost"
            ));
        }
    }

    /// What the netcode's timeout has kept from being tested.
    fn weigh_timeout(&self, found: &mut Shortfalls) {
        if self.excused > 0 {
            let cases = count(self.excused, "case");
            found.limit(format!(
                "recovery was not judged after a timeout in {cases}"
            ));
        }
        if let Some(ticks) = self.longest_outage.filter(|&ticks| ticks < SHORT_OUTAGE) {
            let ticks = count(ticks.0.into(), "tick");
            found.limit(format!("its `timeout_ms` let no outage last over {ticks}"));
        }
        if self.traffic.steps_missed < self.traffic.steps_targeted.div_ceil(PAUSES_PER_MISSED_STEP)
        {
            found.limit(
                "its links are silent for so much of `timeout_ms` that its nodes hardly paused",
            );
        }
    }
}
