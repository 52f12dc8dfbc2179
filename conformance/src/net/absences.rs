//! The players who are away: in an outage that outlasts the timeout, or with their connection cut. It
//! knows who is still in time, and so what each disconnect means.

use super::{Comeback, Ms, NodeId, Roster, Timing, Way, time_to_rejoin};

/// A refusal is waited for this long where there is no timeout to go by.
const USUAL_TIMEOUT: Ms = Ms(10_000);
/// One node must time out on a player, and another may have to time out before it hears of that.
const TIMEOUTS_TO_SETTLE: u64 = 2;

/// What the schedule does to a player in one tick. Where it does several, the later of these counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Separation {
    Outage,
    Cut(Way),
}

/// What the network must do for a player, as a tick begins.
#[derive(Clone, Copy, PartialEq)]
pub enum Turn {
    Separate(Separation),
    Heal,
    Rejoin(Way),
}

/// What it means that a node says it has disconnected.
#[derive(Clone, Copy, PartialEq)]
pub enum Disconnect {
    /// It is away, and may yet rejoin.
    Passing,
    /// Somebody has been away for too long, so it is final, and may be right.
    Allowed,
    /// No absence accounts for it.
    Unexplained,
}

/// It lasts from when a link fell silent until the player is back, through any further cuts.
#[derive(Clone, Copy)]
struct Absence {
    since: Ms,
    /// The earliest that a timeout can have begun to run.
    timers_since: Ms,
    separation: Option<Separation>,
    /// When the last separation ended.
    returned_at: Ms,
    /// How it last rejoined, or is about to.
    way: Option<Way>,
    /// It has been in an outage, and gets a new connection if it disconnects.
    may_rejoin: bool,
    /// It has had enough healthy network, in time.
    is_secure: bool,
    /// Since when it has been saying that it is disconnected.
    lapsed_at: Option<Ms>,
}

#[derive(Clone, Copy, Default)]
struct Whereabouts {
    absence: Option<Absence>,
    /// It has been away for so long that the others may give up on it. That is never taken back, since
    /// their timers may fire at any time.
    is_lost: bool,
    has_rejoined: bool,
    is_ever_away: bool,
}

pub struct Absences {
    timing: Timing,
    comeback: Comeback,
    round_trip: Ms,
    all: Vec<Whereabouts>,
    /// When a player was last kept from the others, came back, or dropped out.
    pub changed_at: Ms,
    pub has_begun: bool,
    is_expected: bool,
}

/// How long a player's links had been in trouble when it was separated.
#[derive(Clone, Copy)]
pub struct Prelude {
    pub silence: Ms,
    pub trouble: Ms,
}

impl Absences {
    pub fn new(roster: Roster, timing: Timing, comeback: Comeback, round_trip: Ms) -> Self {
        Self {
            timing,
            comeback,
            round_trip,
            all: roster.for_each(Whereabouts::default()),
            changed_at: Ms::ZERO,
            has_begun: false,
            is_expected: false,
        }
    }

    /// Notes that the schedule takes this player away at some time.
    pub fn expect(&mut self, player: NodeId) {
        self.all[player].is_ever_away = true;
        self.is_expected = true;
    }

    /// Follows what the schedule wants for a player who is in the match.
    pub fn advance(
        &mut self,
        player: NodeId,
        wanted: Option<Separation>,
        prelude: impl FnOnce() -> Prelude,
        now: Ms,
    ) -> Option<Turn> {
        let ways = self.comeback.rejoins;
        let whereabouts = &mut self.all[player];
        if wanted.is_some() && whereabouts.absence.is_none() {
            let Prelude { silence, trouble } = prelude();
            whereabouts.absence = Some(Absence {
                since: now - silence,
                // A timer may run from the sending of a packet whose acknowledgement is lost.
                timers_since: now.saturating_sub(silence.max(trouble) + self.round_trip),
                separation: None,
                returned_at: now,
                way: None,
                may_rejoin: false,
                is_secure: false,
                lapsed_at: None,
            });
            self.has_begun = true;
        }
        let absence = whereabouts.absence.as_mut()?;
        let turn = match (absence.separation, wanted) {
            // A cut is not over before its new connection has opened.
            (Some(Separation::Cut(way)), None | Some(Separation::Outage)) => Turn::Rejoin(way),
            (before, Some(separation)) if before < wanted => Turn::Separate(separation),
            (Some(_), Some(_)) => {
                self.changed_at = now;
                return None;
            }
            (Some(Separation::Outage), None) => Turn::Heal,
            (None, _) if absence.may_rejoin && absence.lapsed_at.is_some() => {
                Turn::Rejoin(ways.preferred()?)
            }
            (None, _) => return None,
        };
        absence.separation = None;
        absence.returned_at = now;
        absence.is_secure = false;
        match turn {
            Turn::Separate(separation) => {
                absence.separation = Some(separation);
                match separation {
                    Separation::Outage => absence.may_rejoin = !ways.is_neither(),
                    Separation::Cut(way) => absence.way = Some(way),
                }
            }
            Turn::Heal => {}
            Turn::Rejoin(way) => {
                absence.way = Some(way);
                absence.may_rejoin = false;
                absence.lapsed_at = None;
                whereabouts.has_rejoined = true;
            }
        }
        self.changed_at = now;
        Some(turn)
    }

    /// Finds out who is no longer in time, and who has had the time that it needs.
    pub fn keep_time(
        &mut self,
        now: Ms,
        last_trouble: Option<Ms>,
        is_present: impl Fn(NodeId) -> bool,
    ) {
        let needed = time_to_rejoin(self.round_trip);
        for (player, whereabouts) in self.all.iter_mut().enumerate() {
            let Some(absence) = whereabouts
                .absence
                .as_mut()
                .filter(|absence| !absence.is_secure)
            else {
                continue;
            };
            if self.comeback.rejoins.is_neither() {
                let limit = self
                    .timing
                    .timeout
                    .map(|timeout| self.timing.earliest_expiry(timeout));
                whereabouts.is_lost |=
                    limit.is_some_and(|limit| now >= absence.timers_since + limit);
                continue;
            }
            let healthy_since = match absence.separation {
                None if is_present(NodeId(player)) => {
                    absence.returned_at.max(last_trouble.unwrap_or_default())
                }
                _ => now,
            };
            let is_overdue = |window: Ms| {
                healthy_since + needed > absence.since + self.timing.earliest_expiry(window)
            };
            whereabouts.is_lost |= self.comeback.window.is_some_and(is_overdue);
            absence.is_secure = now >= healthy_since + needed;
        }
    }

    /// Takes a player's own word, and its judge's.
    pub fn note(&mut self, player: NodeId, is_lapsed: bool, is_back: bool, now: Ms) {
        let whereabouts = &mut self.all[player];
        let Some(absence) = &mut whereabouts.absence else {
            return;
        };
        absence.lapsed_at = is_lapsed.then(|| absence.lapsed_at.unwrap_or(now));
        // After an outage, one end may have timed out without the other knowing yet.
        if absence.is_secure && !absence.may_rejoin && !is_lapsed && is_back {
            whereabouts.absence = None;
        }
    }

    pub fn disconnect_of(&self, node: NodeId, now: Ms) -> Disconnect {
        let Whereabouts {
            absence, is_lost, ..
        } = self.all[node];
        if let Some(absence) = absence {
            let patience =
                time_to_rejoin(self.round_trip) + self.timing.timeout.unwrap_or(USUAL_TIMEOUT);
            // One who is too late may be refused, so the whole deadline need not be waited for.
            let is_refused = is_lost
                && absence.separation.is_none()
                && absence.lapsed_at.is_some_and(|at| now > at + patience);
            if absence.may_rejoin || (absence.way == Some(Way::Resume) && !is_refused) {
                return Disconnect::Passing;
            }
        }
        if self.is_anyone_lost() {
            Disconnect::Allowed
        } else {
            Disconnect::Unexplained
        }
    }

    /// Whether a player's program is not running.
    pub fn is_down(&self, player: NodeId) -> bool {
        self.all[player].absence.is_some_and(|absence| {
            let has_given_up = absence.lapsed_at.is_some() && !self.comeback.rejoins.resume;
            absence.separation == Some(Separation::Cut(Way::Restart))
                || (has_given_up && !self.comeback.steps_after_disconnect)
        })
    }

    pub fn is_away(&self, node: NodeId) -> bool {
        self.all[node].absence.is_some()
    }

    /// Since when a player who is away has had its links again, if it has.
    pub fn returned_at(&self, node: NodeId) -> Option<Ms> {
        let absence = self.all[node].absence?;
        absence.separation.is_none().then_some(absence.returned_at)
    }

    pub fn is_ever_away(&self, node: NodeId) -> bool {
        self.all[node].is_ever_away
    }

    pub fn is_anyone_ever_away(&self) -> bool {
        self.is_expected
    }

    pub fn is_lost(&self, node: NodeId) -> bool {
        self.all[node].is_lost
    }

    pub fn is_anyone_lost(&self) -> bool {
        self.has_begun && self.all.iter().any(|whereabouts| whereabouts.is_lost)
    }

    pub fn has_rejoined(&self, node: NodeId) -> bool {
        self.all[node].has_rejoined
    }

    /// When the last player to come back has had the time that it is promised.
    pub fn settled_at(&self) -> Ms {
        if self.has_begun {
            self.changed_at + time_to_rejoin(self.round_trip)
        } else {
            Ms::ZERO
        }
    }

    pub fn takes_rejoins(&self) -> bool {
        !self.comeback.rejoins.is_neither()
    }

    /// The longest silence of a player in an outage, where that may end in a disconnect.
    pub fn longest_silence(&self, now: Ms) -> Ms {
        let absences = self
            .all
            .iter()
            .filter_map(|whereabouts| whereabouts.absence);
        let in_outage =
            absences.filter(|absence| absence.separation.is_some() && !self.takes_rejoins());
        in_outage
            .map(|absence| now - absence.since)
            .max()
            .unwrap_or_default()
    }

    /// How long it takes at most until every timeout on a silent player has fired.
    pub fn timeouts(&self) -> Ms {
        self.timing.timeout.unwrap_or_default() * TIMEOUTS_TO_SETTLE
    }

    /// How long the others may wait for a player who is away, or has gone.
    pub fn longest_wait(&self) -> Ms {
        self.timeouts() + self.comeback.window.unwrap_or_default()
    }
}
