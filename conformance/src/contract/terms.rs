//! What every kind of match declares alike. Each role's profile is a flat, public list of fields, and
//! gives these from its own.

use crate::net::{Comeback, Ms, Timing};

const MAX_TICK: Ms = Ms(1000);
/// Packets are lost only for half of the timeout, so a shorter one would leave none to lose.
const MIN_TIMEOUT_TICKS: u64 = 5;
/// A rejoiner is given over a second of this.
const MIN_REJOIN_WINDOW: Ms = Ms(2000);

#[derive(Clone, Copy)]
pub struct Terms {
    pub timing: Timing,
    /// Otherwise the connect timeout is only taken to be the same as the other.
    pub has_connect_timeout: bool,
    pub has_server: bool,
    pub max_players: usize,
    pub max_spectators: usize,
    pub max_datagram: Option<usize>,
    pub max_bytes_per_second: Option<u64>,
    /// Whether a process can serve another match.
    pub reuse: bool,
    /// Whether a process can be every node of one.
    pub many_nodes: bool,
    /// Whether a default check also gives its nodes damaged packets.
    pub fuzz: bool,
    pub comeback: Comeback,
}

/// Something that is tested only if it is declared.
pub struct Ability {
    pub field: &'static str,
    /// A value, in JSON, that would declare it.
    pub example: &'static str,
    pub is_declared: bool,
}

impl Ability {
    pub fn new(field: &'static str, example: &'static str, is_declared: bool) -> Self {
        Self {
            field,
            example,
            is_declared,
        }
    }

    pub fn flag(field: &'static str, is_declared: bool) -> Self {
        Self::new(field, "true", is_declared)
    }
}

impl Terms {
    pub fn of_real_programs(timing: Timing, players: usize, has_server: bool) -> Self {
        Self {
            timing,
            has_connect_timeout: false,
            has_server,
            max_players: players,
            max_spectators: 0,
            max_datagram: None,
            max_bytes_per_second: None,
            reuse: false,
            many_nodes: false,
            fuzz: false,
            comeback: Comeback::default(),
        }
    }

    /// `role` is the object of `hello` that they come from.
    pub fn validate(&self, role: &str) -> Result<(), String> {
        let Timing {
            tick,
            timeout,
            connect_timeout,
            ..
        } = self.timing;
        if tick == Ms::ZERO || tick > MAX_TICK {
            return Err(format!("`{role}.tick_ms` must be from 1 to {MAX_TICK}"));
        } else if self.max_players == 0 {
            return Err(format!("`{role}.max_players` must be 1 or more"));
        }
        let zeroes = [
            ("timeout_ms", timeout == Some(Ms::ZERO)),
            ("max_datagram", self.max_datagram == Some(0)),
            ("max_bytes_per_second", self.max_bytes_per_second == Some(0)),
        ];
        if let Some((field, _)) = zeroes.into_iter().find(|&(_, is_zero)| is_zero) {
            return Err(format!(
                "`{role}.{field}` cannot be 0; leave it out for no limit"
            ));
        }
        for (field, limit) in [
            ("timeout_ms", timeout),
            ("connect_timeout_ms", connect_timeout),
        ] {
            if let Some(limit) = limit.filter(|&limit| limit < tick * MIN_TIMEOUT_TICKS) {
                return Err(format!(
                    "`{role}.{field}` is {limit}, which is under {MIN_TIMEOUT_TICKS} ticks of {tick} ms and leaves no \
                     room to lose packets; both are in milliseconds, not seconds or ticks"
                ));
            }
        }
        self.validate_frames(role)?;
        self.validate_comeback(role)
    }

    fn validate_frames(&self, role: &str) -> Result<(), String> {
        let Some([shortest, longest]) = self.timing.frames else {
            return Ok(());
        };
        if shortest == Ms::ZERO || shortest > longest || longest > MAX_TICK {
            return Err(format!(
                "`{role}.frame_ms` must be the shortest frame and then the longest, from 1 to {MAX_TICK}"
            ));
        }
        let limits = [
            ("timeout_ms", self.timing.timeout),
            ("connect_timeout_ms", self.timing.connect_timeout),
        ];
        for (field, limit) in limits {
            if let Some(limit) = limit.filter(|&limit| limit < longest * MIN_TIMEOUT_TICKS) {
                return Err(format!(
                    "`{role}.{field}` is {limit}, which is under {MIN_TIMEOUT_TICKS} of the longest frames of \
                     `{role}.frame_ms` and leaves no room to lose packets"
                ));
            }
        }
        Ok(())
    }

    fn validate_comeback(&self, role: &str) -> Result<(), String> {
        match self.comeback.window {
            Some(_) if self.comeback.rejoins.is_neither() => Err(format!(
                "`{role}.rejoin_ms` needs `{role}.rejoins`, which says how a player comes back"
            )),
            Some(window) if window < MIN_REJOIN_WINDOW => Err(format!(
                "`{role}.rejoin_ms` is {window}, so no player of `{role}.rejoins` could be in time; it is in \
                 milliseconds, and at least {MIN_REJOIN_WINDOW}"
            )),
            _ => Ok(()),
        }
    }
}
