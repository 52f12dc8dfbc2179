//! The flags that describe a network.

use clap::Args;

use super::paths::Paths;
use super::traces::TraceArgs;
use crate::base::{Error, bad_usage};
use crate::net::{Conditions, Impairment, NodeId, Profile};

/// Each flag overrides the profile, and holds for each direction.
#[derive(Args, Clone)]
#[command(next_help_heading = "Network")]
pub struct ConditionArgs {
    /// A typical network, which the other flags adjust
    #[arg(long, value_enum)]
    profile: Option<Profile>,
    /// The delay each way
    #[arg(long, value_name = "MS", value_parser = parse_ms::<0, 1000>)]
    delay: Option<u32>,
    /// Up to this much more delay, at random
    #[arg(long, value_name = "MS", value_parser = parse_ms::<0, 1000>)]
    jitter: Option<u32>,
    /// The chance that a packet is lost, such as 0.1 or 10%
    #[arg(long, value_name = "P", value_parser = parse_chance)]
    loss: Option<f64>,
    /// The chance that a packet begins a burst of loss
    #[arg(long, value_name = "P", value_parser = parse_chance)]
    burst: Option<f64>,
    /// The mean number of packets in a burst [default: 5]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    burst_length: Option<u32>,
    /// The chance that a packet arrives twice
    #[arg(long, value_name = "P", value_parser = parse_chance)]
    duplicate: Option<f64>,
    /// The chance that a packet is held back by 20 ms to 1 s
    #[arg(long, value_name = "P", value_parser = parse_chance)]
    reorder: Option<f64>,
    /// The chance that one bit of a packet is flipped
    #[arg(long, value_name = "P", value_parser = parse_chance)]
    corrupt: Option<f64>,
    /// Lose everything for this long, once in every --blackout-every
    #[arg(long, value_name = "MS", value_parser = parse_ms::<0, { u32::MAX }>)]
    blackout: Option<u32>,
    /// How often there is a blackout [default: 5000]
    #[arg(long, value_name = "MS", value_parser = parse_ms::<1, { u32::MAX }>)]
    blackout_every: Option<u32>,
    #[command(flatten)]
    traces: TraceArgs,
}

/// Conditions, and the links of a match that they hold on.
#[derive(Args, Clone)]
#[command(next_help_heading = "Network")]
pub struct NetworkArgs {
    #[command(flatten)]
    pub conditions: ConditionArgs,
    /// Apply this network only to the packets from this node. Players count from 0, and the server comes last
    #[arg(long, value_name = "NODE")]
    from: Option<usize>,
    /// Apply this network only to the packets to this node, which is a number as for --from
    #[arg(long, value_name = "NODE")]
    to: Option<usize>,
}

impl NetworkArgs {
    pub fn refuse_idle_flags(&self) -> Result<(), Error> {
        self.conditions
            .refuse_idle_flags(self.from.map(NodeId), self.to.map(NodeId))
    }

    pub fn impairment(&self) -> Result<Option<Impairment>, Error> {
        self.conditions
            .impairment(self.from.map(NodeId), self.to.map(NodeId))
    }
}

pub fn parse_chance(text: &str) -> Result<f64, String> {
    let (number, whole) = text
        .strip_suffix('%')
        .map_or((text, 1.0), |number| (number, 100.0));
    let chance = number
        .trim()
        .parse::<f64>()
        .ok()
        .map(|number| number / whole);
    chance
        .filter(|chance| (0.0..=1.0).contains(chance))
        .ok_or_else(|| "expected a chance from 0 to 1, such as 0.1 or 10%".to_owned())
}

fn parse_ms<const LEAST: u32, const MOST: u32>(text: &str) -> Result<u32, String> {
    let number = text
        .trim_end_matches("ms")
        .parse()
        .ok()
        .filter(|ms| (LEAST..=MOST).contains(ms));
    number.ok_or_else(|| format!("expected whole milliseconds from {LEAST} to {MOST}"))
}

impl ConditionArgs {
    /// The flags that `--sweep` can vary.
    pub const SETTINGS: [&str; 9] = [
        "delay",
        "jitter",
        "loss",
        "burst",
        "burst-length",
        "duplicate",
        "reorder",
        "corrupt",
        "blackout",
    ];

    /// Overrides one of [`Self::SETTINGS`], and returns whether `name` is one.
    pub fn set(&mut self, name: &str, value: f64) -> bool {
        match name {
            "delay" => self.delay = Some(value as u32),
            "jitter" => self.jitter = Some(value as u32),
            "loss" => self.loss = Some(value),
            "burst" => self.burst = Some(value),
            "burst-length" => self.burst_length = Some(value as u32),
            "duplicate" => self.duplicate = Some(value),
            "reorder" => self.reorder = Some(value),
            "corrupt" => self.corrupt = Some(value),
            "blackout" => self.blackout = Some(value as u32),
            _ => return false,
        }
        true
    }

    /// Refuses a flag that only adjusts another, which is not given.
    pub fn refuse_idle_flags(&self, from: Option<NodeId>, to: Option<NodeId>) -> Result<(), Error> {
        let conditions = self.conditions();
        let harms = self.traces.has_file()
            || Conditions {
                burst_length: 0,
                ..conditions
            } != Conditions::default();
        let flags = [
            (
                "--burst-length",
                self.burst_length.is_some() && conditions.burst == 0.0 && self.burst.is_none(),
                "--burst",
            ),
            (
                "--blackout-every",
                self.blackout_every.is_some() && self.blackout.is_none(),
                "--blackout",
            ),
            (
                "--trace-units",
                self.traces.has_idle_units(),
                "a trace of times and rates",
            ),
            (
                "--from",
                from.is_some() && !harms,
                "a network fault, such as --loss",
            ),
            (
                "--to",
                to.is_some() && !harms,
                "a network fault, such as --loss",
            ),
        ];
        match flags.into_iter().find(|&(_, is_idle, _)| is_idle) {
            Some((flag, _, needs)) => {
                bad_usage!("{flag} does nothing without {needs}")
            }
            None => Ok(()),
        }
    }

    pub fn trace_name(&self) -> Option<String> {
        self.traces.name()
    }

    pub fn paths(&self) -> Paths {
        self.traces.paths()
    }

    /// `None` if no flag asks for anything.
    pub fn impairment(
        &self,
        from: Option<NodeId>,
        to: Option<NodeId>,
    ) -> Result<Option<Impairment>, Error> {
        let conditions = self.conditions();
        let is_named = self.profile.is_some() || self.traces.has_file();
        let impairment = Impairment {
            conditions,
            traces: self.traces.links()?,
            from,
            to,
        };
        Ok((is_named || conditions != Conditions::default()).then_some(impairment))
    }

    fn conditions(&self) -> Conditions {
        let base = self.profile.unwrap_or(Profile::Perfect).conditions();
        let usual_burst = if base.burst_length == 0 && self.burst.is_some() {
            5
        } else {
            base.burst_length
        };
        Conditions {
            delay_ms: self.delay.unwrap_or(base.delay_ms),
            jitter_ms: self.jitter.unwrap_or(base.jitter_ms),
            loss: self.loss.unwrap_or(base.loss),
            burst: self.burst.unwrap_or(base.burst),
            burst_length: self.burst_length.unwrap_or(usual_burst),
            duplicate: self.duplicate.unwrap_or(base.duplicate),
            reorder: self.reorder.unwrap_or(base.reorder),
            corrupt: self.corrupt.unwrap_or(0.0),
            blackout_ms: self.blackout.unwrap_or(0),
            blackout_every_ms: self
                .blackout
                .map_or(0, |_| self.blackout_every.unwrap_or(5000)),
        }
    }
}
