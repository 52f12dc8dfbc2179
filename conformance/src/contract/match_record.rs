//! What really happened in matches, beside what their schedules asked for.

use std::fmt;

use serde::Serialize;
use tickspec_spec::Rule;
use tickspec_spec::rules::{REPLICA_SPEED_LIMIT, STACK_STATE_AGREE};

use super::{HashEvidence, ReplicaRecord, Shortfalls};
use crate::base::{count, is_zero};
use crate::net::{Load, Traffic};

/// An outage of fewer ticks than this is one that the simplest redundancy hides.
const SHORT_OUTAGE: u32 = 10;

/// One match, or the sum of several.
#[derive(Clone, Debug, Default)]
pub struct MatchRecord {
    pub traffic: Traffic,
    pub play: Play,
    /// In place of `play`, for a replica.
    pub replica: Option<ReplicaRecord>,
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
    /// The most ticks in a row that the stack's timeout lets a link lose.
    pub longest_outage: Option<u32>,
    /// Whether there were so few tokens that players or moments shared them.
    pub has_shared_tokens: bool,
    pub is_seatless: bool,
    /// A player confirmed an input that no packet can have brought it.
    pub bypass: Option<String>,
    pub hashes: HashEvidence,
    /// Where every match was fuzzed: why one with no faults does not start.
    pub failed_start: Option<String>,
    /// What each link carried once the match had settled, if it lasted that long.
    pub loads: Vec<Load>,
}

/// Sums over the players.
#[derive(Clone, Copy, Debug, Default)]
pub struct Play {
    pub frames: u64,
    /// From a player's first frame on.
    pub ms: u64,
    /// Inputs that reached a frame, and those that were taken no later than the last of them.
    pub delivered: u64,
    pub taken: u64,
    pub longest_stall_ms: u64,
    /// The longest part of a stall that came after the network's last fault.
    pub longest_healthy_stall_ms: u64,
}

/// How well a stack played. No rule demands any of it, so a reader must be shown.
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
    Stack {
        frames_per_second: f64,
        inputs_delivered: f64,
        longest_stall_ms: u64,
        longest_healthy_stall_ms: u64,
    },
    Replica {
        #[serde(flatten)]
        record: ReplicaRecord,
        slack: Vec<String>,
    },
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.damaged_datagrams > 0 {
            f.write_str(&count(self.damaged_datagrams, "damaged datagram"))?;
            if self.packets == 0 {
                return Ok(());
            }
            f.write_str("; ")?;
        }
        match &self.own {
            RoleFigures::Stack {
                frames_per_second,
                inputs_delivered,
                longest_stall_ms,
                longest_healthy_stall_ms,
            } => write!(
                f,
                "{frames_per_second:.1} frames a second; {:.1}% of inputs delivered; longest stall \
                 {longest_stall_ms} ms, or {longest_healthy_stall_ms} ms on a healthy network; ",
                100.0 * inputs_delivered,
            )?,
            RoleFigures::Replica { record, slack } => {
                write!(
                    f,
                    "longest wait for agreement {} ms; ",
                    record.longest_rest_ms
                )?;
                slack.iter().try_for_each(|slack| write!(f, "{slack}; "))?;
            }
        }
        write!(
            f,
            "{} of {} lost",
            self.packets_lost,
            count(self.packets, "packet")
        )
    }
}

impl MatchRecord {
    /// Of one match that was given so many damaged datagrams.
    pub fn fuzzed(damaged: u64) -> Self {
        let mut record = Self {
            fuzzed: 1,
            ..Self::default()
        };
        record.traffic.damaged = damaged;
        record
    }

    pub fn add(&mut self, other: &Self) {
        self.traffic.sent += other.traffic.sent;
        self.traffic.reliable += other.traffic.reliable;
        self.traffic.targeted += other.traffic.targeted;
        self.traffic.harmed += other.traffic.harmed;
        self.traffic.lost += other.traffic.lost;
        self.traffic.damaged += other.traffic.damaged;
        self.fuzzed += other.fuzzed;
        self.traffic.steps_targeted += other.traffic.steps_targeted;
        self.traffic.steps_missed += other.traffic.steps_missed;
        let (play, more) = (&mut self.play, other.play);
        play.frames += more.frames;
        play.ms += more.ms;
        play.delivered += more.delivered;
        play.taken += more.taken;
        play.longest_stall_ms = play.longest_stall_ms.max(more.longest_stall_ms);
        play.longest_healthy_stall_ms = play
            .longest_healthy_stall_ms
            .max(more.longest_healthy_stall_ms);
        if let Some(replica) = &other.replica {
            self.replica.get_or_insert_default().add(replica);
        }
        self.with_faults += other.with_faults;
        self.spared += other.spared;
        self.excused += other.excused;
        self.survived += other.survived;
        self.longest_outage = self.longest_outage.or(other.longest_outage);
        self.has_shared_tokens |= other.has_shared_tokens;
        self.is_seatless |= other.is_seatless;
        self.hashes.add(&other.hashes);
        // The least, so that the order in which matches end makes no difference.
        self.bypass = [&self.bypass, &other.bypass]
            .into_iter()
            .flatten()
            .min()
            .cloned();
    }

    /// Leaves a match out of the count of those with faults. One packet is too slight a fault to
    /// show that a stack recovers.
    pub fn discount(&mut self) {
        (self.with_faults, self.spared, self.survived) = (0, 0, 0);
    }

    pub fn figures(&self) -> Figures {
        let ratio = |part: u64, whole: u64| (1e4 * part as f64 / whole.max(1) as f64).round() / 1e4;
        Figures {
            own: match self.replica {
                Some(record) => RoleFigures::Replica {
                    record,
                    slack: record.slack(),
                },
                None => RoleFigures::Stack {
                    frames_per_second: ratio(1000 * self.play.frames, self.play.ms),
                    inputs_delivered: ratio(self.play.delivered, self.play.taken),
                    longest_stall_ms: self.play.longest_stall_ms,
                    longest_healthy_stall_ms: self.play.longest_healthy_stall_ms,
                },
            },
            packets: self.traffic.sent,
            packets_lost: self.traffic.lost,
            damaged_datagrams: self.traffic.damaged,
        }
    }

    /// Why no fault of the network can have mattered to the stack.
    pub fn why_untouchable(&self) -> Option<String> {
        if self.traffic.sent == 0 {
            return Some("no node sent a packet to another".to_owned());
        }
        let bypass = self.bypass.as_ref()?;
        Some(format!(
            "{bypass}, so its inputs do not travel by `send` and `receive`"
        ))
    }

    /// Whether it is of fuzzed matches alone, in which nothing but a crash is judged.
    pub fn is_all_fuzzed(&self) -> bool {
        self.fuzzed > 0 && self.traffic.sent == 0 && self.play.frames == 0
    }

    /// The rules that were judged but that no bug could have broken, each with the reason.
    pub fn toothless_rules(&self) -> Vec<(Rule, String)> {
        let hash = self.hashes.flaw().map(str::to_owned);
        let speed = self.replica.and_then(|replica| replica.loose_speed_limit());
        [(STACK_STATE_AGREE, hash), (REPLICA_SPEED_LIMIT, speed)]
            .into_iter()
            .filter_map(|(rule, why)| Some((rule, why?)))
            .collect()
    }

    /// In a replay, a fault that hits no packet may only mean that the bug has been mended.
    pub fn weigh(&self, is_check: bool, found: &mut Shortfalls) {
        let Traffic {
            sent,
            reliable,
            harmed,
            lost,
            ..
        } = self.traffic;
        if self.fuzzed > 0 && self.traffic.damaged == 0 {
            found.hollow("no node was given a damaged datagram, since none was sent a packet");
        }
        if let Some(why) = &self.failed_start {
            found.hollow(format!("no match starts, even with no faults: {why}"));
        }
        if self.is_all_fuzzed() {
            return;
        }
        if let Some(why) = self.why_untouchable() {
            // Where the matches ended early, a failure says why.
            if self.play.frames > 0 || self.replica.is_some() {
                found.hollow(why);
            }
        } else if self.spared > self.with_faults / 2 {
            found.hollow(
                "its links are silent for so much of `timeout_ms` that most faults were held back",
            );
        } else if self.excused > self.survived {
            found.hollow(
                "most matches with a fault ended in a timeout, so recovery was hardly judged",
            );
        } else if self.with_faults > 0 && harmed == 0 && is_check {
            found.hollow("no fault touched a packet");
        } else if reliable == sent {
            found.limit("no packet could be lost, since all were sent as `reliable`");
        } else if lost == 0 && is_check {
            found.limit("no packet was lost");
        } else if reliable > sent / 2 {
            found.limit(format!(
                "{}% of the packets were `reliable`, and could not be lost",
                100 * reliable / sent
            ));
        }
        if self.excused > 0 {
            found.limit(format!(
                "recovery was not judged after a timeout in {}",
                count(self.excused, "case")
            ));
        }
        if let Some(ticks) = self.longest_outage.filter(|&ticks| ticks < SHORT_OUTAGE) {
            found.limit(format!(
                "its `timeout_ms` let no outage last over {}",
                count(ticks.into(), "tick")
            ));
        }
        if self.traffic.steps_missed < self.traffic.steps_targeted.div_ceil(10) {
            found.limit(
                "its links are silent for so much of `timeout_ms` that its nodes hardly paused",
            );
        }
        if let Some(replica) = &self.replica {
            replica.weigh(found);
        }
        for (_, why) in self.toothless_rules() {
            found.limit(why);
        }
        if self.is_seatless {
            found.limit("no player replied with its `seat`, so nothing checked whose input is in which seat");
        }
        if self.has_shared_tokens {
            found.limit(
                "its `input_bits` are too few to tell every player's fresh inputs from others",
            );
        }
    }
}
