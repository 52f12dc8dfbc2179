//! Fills a room. Its members join one after another, since the first may have to make the room.

use std::collections::VecDeque;

use super::{Phase, Room, Trust};
use crate::contract::{Halt, Violation};
use crate::net::{Ms, Parting};
use crate::roles::server::director::member::{Member, Part, Presence};
use crate::roles::server::director::stage::{Order, Stage};
use crate::roles::server::judge::resting_on;

/// A login is taken to be over once its line has been quiet for this long, or has been in use for the second.
const QUIET: Ms = Ms(60);
const LONGEST_LOGIN: Ms = Ms(500);
/// The next player does not wait for longer than this on one that sends nothing.
const LONGEST_SILENCE: Ms = Ms(2000);
/// Lets a stranger connect before any player.
const STRANGERS_LEAD: Ms = Ms(150);
/// How long a player is waited for that the server need not let in.
const WAIT_FOR_THE_UNWANTED: Ms = Ms(1500);
/// With several matches at once, a start may take so many times as long as it did alone.
const SLOWEST_START: u64 = 3;

/// What a member is to do next.
enum Turn {
    Join(usize),
    Go(usize, Parting),
}

pub struct Lobby {
    queue: VecDeque<Turn>,
    entering: Option<usize>,
    opened_at: Option<Ms>,
    next_at: Ms,
    /// How many forerunners may still hold a seat.
    held_seats: usize,
}

impl Lobby {
    pub fn new(members: impl Iterator<Item = usize>) -> Self {
        Self {
            queue: members.map(Turn::Join).collect(),
            entering: None,
            opened_at: None,
            next_at: Ms::ZERO,
            held_seats: 0,
        }
    }
}

/// As far as can be told, of a member that has reported nothing.
fn end_of_login(member: &Member, stage: &Stage) -> Ms {
    let meter = stage.meters[member.node];
    let will_say = stage
        .terms
        .lessons
        .is_some_and(|lessons| lessons.welcomes_at_once);
    let Some(first) = meter.first_at.filter(|_| !will_say) else {
        return member.since + LONGEST_SILENCE;
    };
    // The opening match can afford to wait, and a forerunner must have been seated if it is to show anything.
    let is_careful = stage.terms.lessons.is_none() || member.part == Part::Forerunner;
    let quiet = if is_careful { LONGEST_LOGIN } else { QUIET };
    (meter.last_at + quiet).min(first + LONGEST_LOGIN) + stage.course.round_trip
}

impl Room {
    pub fn add_forerunner(&mut self, player: usize, way: Parting, stage: &mut Stage) {
        // It must not fill the room.
        let Some(last_but_one) = stage.terms.profile.players.checked_sub(2) else {
            return;
        };
        let follower = player.min(last_but_one);
        let index = self.members.len();
        self.lobby.queue.insert(follower, Turn::Go(index, way));
        self.lobby.queue.push_front(Turn::Join(index));
        self.orphans = follower;
        let name = format!("the earlier player {player}");
        self.members
            .push(Member::start(name, player, Part::Forerunner, stage));
    }

    pub fn add_extra(&mut self, stage: &mut Stage) {
        let player = self
            .members
            .iter()
            .map(|member| member.player + 1)
            .max()
            .unwrap_or_default();
        let member = Member::start("the extra player".to_owned(), player, Part::Extra, stage);
        stage.has_intruders = true;
        stage.trouble(member.node, "comes");
        self.lobby.queue.push_back(Turn::Join(self.members.len()));
        self.members.push(member);
    }

    /// Whether some member is yet to join, or to finish its login.
    pub fn is_filling(&self) -> bool {
        !self.lobby.queue.is_empty() || self.lobby.entering.is_some()
    }

    pub(super) fn admit(&mut self, stage: &mut Stage) -> Result<(), Halt> {
        let is_launching = self
            .members
            .iter()
            .any(|member| member.presence == Presence::Launching);
        if is_launching || !stage.is_server_ready {
            return Ok(());
        }
        if self.lobby.opened_at.is_none() && !stage.course.has_clean_start && self.index == 0 {
            stage.began = Some(stage.now);
            self.lobby.next_at = stage.now + STRANGERS_LEAD * stage.course.has_strangers.into();
        }
        let opened_at = *self.lobby.opened_at.get_or_insert(stage.now);
        while self.is_door_free(stage)
            && let Some(turn) = self.lobby.queue.pop_front()
        {
            let index = match turn {
                Turn::Join(index) => index,
                Turn::Go(index, way) => {
                    self.lose_forerunner(index, way, stage);
                    continue;
                }
            };
            let member = &mut self.members[index];
            if member.is_gone() {
                continue;
            }
            member.set_presence(Presence::Joining, stage.now);
            stage.order(
                member.node,
                Order::Join {
                    room: self.number,
                    player: member.player,
                },
            );
            self.lobby.entering = Some(index);
        }
        if self.phase == Phase::Lobby && self.lobby.queue.is_empty() && self.is_full(stage)? {
            self.startup = Some(stage.now - opened_at);
            self.start(stage);
        }
        Ok(())
    }

    fn is_door_free(&mut self, stage: &mut Stage) -> bool {
        if let Some(index) = self.lobby.entering {
            let member = &self.members[index];
            let has_logged_in =
                member.presence != Presence::Joining || stage.now >= end_of_login(member, stage);
            match member.part {
                Part::Player if stage.course.is_rushed => {}
                _ if !has_logged_in => return false,
                Part::Extra => stage.stir(),
                Part::Player | Part::Forerunner => {}
            }
            self.lobby.entering = None;
        }
        stage.now >= self.lobby.next_at
    }

    fn lose_forerunner(&mut self, index: usize, way: Parting, stage: &mut Stage) {
        let was_playing = self.members[index].is_playing();
        self.depart(index, way, stage);
        self.lobby.next_at = stage.calm_from;
        let profile = &stage.terms.profile;
        let is_kept_for_rejoin = profile.rejoins && way != Parting::Leave;
        let is_seat_free = profile.leaves && stage.is_noticed(way) && !is_kept_for_rejoin;
        if !is_seat_free {
            self.lobby.held_seats += 1;
        }
        // A match that has begun need not give a leaver's seat to another.
        self.may_refuse |= !is_seat_free || was_playing;
        if was_playing && !is_seat_free {
            // The last player may find the room full, and be given another that begins at once.
            self.trust = Trust::None;
        }
    }

    /// Whether all are playing that ever need be.
    fn is_full(&mut self, stage: &mut Stage) -> Result<bool, Halt> {
        let waiting = Vec::from_iter(
            self.players()
                .filter(|member| member.presence == Presence::Joining),
        );
        let Some(first) = waiting.first() else {
            return Ok(true);
        };
        let changed_at = self
            .players()
            .map(|member| member.since)
            .max()
            .unwrap_or_default();
        let has_others = self.players().any(Member::is_playing);
        let is_unwanted =
            self.trust != Trust::Full || (has_others && waiting.len() <= self.lobby.held_seats);
        if is_unwanted && stage.now > changed_at + WAIT_FOR_THE_UNWANTED {
            for player in Vec::from_iter(waiting.iter().map(|member| member.player)) {
                self.depart(player, Parting::Close, stage);
            }
            return Ok(true);
        }
        let has_answered = self
            .players()
            .any(|member| stage.meters[member.node].heard > 0);
        let allowance = match stage.terms.lessons {
            Some(lessons) => lessons.startup * SLOWEST_START,
            // There may be a countdown.
            None if has_answered => stage.terms.launch.saturating_sub(stage.terms.patience),
            None => Ms::ZERO,
        };
        if stage.now <= stage.deadline(changed_at, self.leavers > 0) + allowance {
            return Ok(false);
        }
        let waited = (stage.now - first.since).seconds();
        let actual = format!(
            "{} is not playing {waited:.1} s after it joined",
            stage.name(first.node)
        );
        let violation = Violation::new(
            self.rule_of_a_stall(stage),
            "that a full room starts",
            &actual,
        );
        let violation = resting_on(
            &format!("{} `players` fill a room", stage.terms.profile.players),
            violation,
        );
        Err(self.with_declarations(violation, stage).into())
    }

    fn start(&mut self, stage: &mut Stage) {
        let fresh = stage.books.next_token();
        for member in self.members.iter().filter(|member| member.is_watched()) {
            self.ledger.line_up(member.node, Some(fresh));
        }
        self.phase = Phase::Starting;
        self.begin_probe(vec![self.round_of_play(stage)], stage);
    }
}
