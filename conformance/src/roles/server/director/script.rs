//! Takes the steps of a schedule that are not the network's, each once its time has come and it can be taken.

use super::damage::Damage;
use super::room::{Phase, Room, Trust};
use super::stage::{Order, Stage};
use crate::contract::Halt;
use crate::net::{Effect, Live, Ms, NodeId, Parting, Step};

/// The other rooms' numbers begin so far past the first's, where a damaged message is unlikely to name one.
const ROOM_DISTANCE: u64 = 100;
/// How many rooms are opened only to send the damaged messages that dropped players could not.
const MOST_SPARE_ROOMS: usize = 3;
/// How long a stranger stays, if it goes.
const STRANGERS_STAY: Ms = Ms(200);

/// Another room, and how it is to end.
struct Visit {
    room: usize,
    /// On the schedule's clock.
    until: Ms,
    way: Parting,
}

pub struct Script {
    /// The first is the one whose players the schedule names.
    pub rooms: Vec<Room>,
    pub damage: Damage,
    /// In the order of their times.
    waiting: Vec<Step>,
    visits: Vec<Visit>,
    strangers: Vec<(NodeId, Ms, Parting)>,
    /// The room that sends the damaged messages, and how many have been opened for that.
    damaged_room: usize,
    spare_rooms: usize,
    /// That of a room which the server knows to be over.
    free_number: Option<u64>,
}

fn time_of(step: &Step) -> Ms {
    step.time.first().unwrap_or_default().0.into()
}

impl Script {
    pub fn new(steps: &[Step], stage: &mut Stage) -> Self {
        let mut first = Room::new(0, stage.terms.first_room, stage);
        stage.enlist("the server".to_owned());
        let mut waiting = Vec::new();
        for step in steps {
            match (step.live(), step.node()) {
                (Some(&Live::Lobby { way }), Some(node)) => {
                    first.add_forerunner(node.0, way, stage)
                }
                (Some(Live::OneAddress | Live::Rush), _) => stage.record.troubles += 1,
                (Some(Live::Split { .. } | Live::Merge { .. }), _) => {}
                (live, _) if live.is_some() || step.is_departure() || step.is_fuzz() => {
                    waiting.push(step.clone())
                }
                _ => {}
            }
        }
        waiting.sort_by_key(time_of);
        Self {
            rooms: vec![first],
            damage: Damage::default(),
            waiting,
            visits: Vec::new(),
            strangers: Vec::new(),
            damaged_room: 0,
            spare_rooms: 0,
            free_number: None,
        }
    }

    /// Returns whether the match has passed.
    pub fn advance(&mut self, stage: &mut Stage) -> Result<bool, Halt> {
        for room in &mut self.rooms {
            room.advance(stage)?;
        }
        if self.rooms[0].has_started() {
            stage.began.get_or_insert(stage.now);
        }
        let Some(time) = stage.time() else {
            return Ok(false);
        };
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.retain(|step| time < time_of(step) || !self.take_step(step, stage));
        self.waiting = waiting;
        self.send_damage(stage);
        self.end_visits(time, stage);
        for (node, _, way) in self
            .strangers
            .extract_if(.., |&mut (_, until, _)| stage.now >= until)
            .collect::<Vec<_>>()
        {
            stage.order(node, Order::Cut(way));
            stage.stir();
        }

        let is_through = self.waiting.is_empty()
            && self.visits.is_empty()
            && self.strangers.is_empty()
            && !self.damage.is_pending();
        let first = &mut self.rooms[0];
        let lacks_frames = first.has_frames(stage) && first.ledger.len() < stage.course.frames;
        let end = if lacks_frames {
            stage.course.end * 3 / 2
        } else {
            stage.course.end
        };
        let is_calm = time >= end && stage.now >= stage.calm_from;
        if is_through
            && is_calm
            && first.phase == Phase::Playing
            && !first.is_busy()
            && !first.is_filling()
        {
            first.close(stage);
        }
        Ok(first.phase == Phase::Done)
    }

    /// Returns whether it is done with.
    fn take_step(&mut self, step: &Step, stage: &mut Stage) -> bool {
        let length = Ms::from(step.time.end().0) - time_of(step);
        match step.effect {
            Effect::Live(Live::Stranger { ref says, way }) => {
                let node = stage.enlist("a stranger".to_owned());
                stage.has_intruders = true;
                stage.trouble(node, "connects");
                stage.order(node, Order::Intrude(says.0.clone()));
                self.strangers.extend((way != Parting::Vanish).then_some((
                    node,
                    stage.now + STRANGERS_STAY,
                    way,
                )));
            }
            _ if !self.rooms[0].has_started() => return false,
            Effect::Live(Live::Room { way }) => return self.begin_visit(step, way, stage),
            Effect::Live(Live::Extra) => self.rooms[0].add_extra(stage),
            Effect::Live(Live::Pad) => {
                stage.record.troubles += 1;
                stage.pads_until = stage.pads_until.max(stage.now + length);
            }
            Effect::Damage { .. } | Effect::Inject { .. } => self.damage.add(step),
            _ => return self.take_players_step(step, length, stage),
        }
        true
    }

    fn take_players_step(&mut self, step: &Step, length: Ms, stage: &mut Stage) -> bool {
        let room = &mut self.rooms[0];
        let player = step.node().unwrap_or_default().0;
        let member = &room.members[player];
        if member.is_gone() {
            return true;
        } else if !member.is_playing() || member.is_stalled {
            return false;
        }
        match (step.live(), step.parting()) {
            (_, Some(way)) => room.depart(player, way, stage),
            (Some(Live::Forge), _) => room.begin_forging(player, length, stage),
            _ if room.is_busy() => return false,
            (Some(&Live::Rejoin { old }), _) => room.begin_absence(player, old, length, stage),
            _ => room.begin_stall(player, length, stage),
        }
        true
    }

    /// Rooms are filled one at a time, since a server may seat players in the order in which they come.
    fn is_any_room_starting(&self) -> bool {
        !self.rooms.iter().all(Room::has_started)
    }

    fn open_room(&mut self, number: Option<u64>, stage: &mut Stage) -> &mut Room {
        let index = self.rooms.len();
        let number = number.unwrap_or(stage.terms.first_room + ROOM_DISTANCE + index as u64);
        let room = Room::new(index, number, stage);
        stage.has_intruders = true;
        stage.trouble(room.members[0].node, "opens another room");
        self.rooms.push(room);
        &mut self.rooms[index]
    }

    fn begin_visit(&mut self, step: &Step, way: Parting, stage: &mut Stage) -> bool {
        let follows_another = self.visits.iter().any(|visit| visit.until <= time_of(step));
        if follows_another || self.is_any_room_starting() {
            return false;
        }
        // Every other room takes a number that has been used, in case the server has kept something under it.
        let number = self.free_number.filter(|_| self.rooms.len() % 2 == 1);
        if number.is_some() && stage.now < stage.calm_from {
            return false;
        }
        self.free_number = None;
        self.visits.push(Visit {
            room: self.rooms.len(),
            until: step.time.end().0.into(),
            way,
        });
        self.open_room(number, stage).may_refuse |= number.is_some();
        true
    }

    fn end_visits(&mut self, time: Ms, stage: &mut Stage) {
        let is_damage_over = !self.damage.is_pending()
            && (self.damage.sent.is_empty() || stage.now >= stage.calm_from);
        self.visits.retain(|visit| {
            let room = &mut self.rooms[visit.room];
            if room.phase == Phase::Playing && time >= visit.until && is_damage_over {
                room.close(stage);
            }
            if room.phase != Phase::Done {
                return true;
            }
            for player in 0..stage.terms.profile.players {
                if !room.members[player].is_gone() {
                    room.depart(player, visit.way, stage);
                }
            }
            // Where players may rejoin, a newcomer with a leaver's number may be taken for it.
            if visit.way == Parting::Leave
                && stage.is_noticed(visit.way)
                && !stage.terms.profile.rejoins
            {
                self.free_number = Some(room.number);
            }
            false
        });
    }

    fn send_damage(&mut self, stage: &mut Stage) {
        if !self.damage.is_pending() || self.is_any_room_starting() {
            return;
        }
        let room = &mut self.rooms[self.damaged_room];
        // A damaged message may be a sound one that means anything.
        room.trust = Trust::None;
        let senders = Vec::from_iter(room.players().filter(|member| member.is_playing()));
        if !senders.is_empty() {
            self.damage.send(&senders, stage);
        } else if stage.terms.profile.rooms && self.spare_rooms < MOST_SPARE_ROOMS {
            self.spare_rooms += 1;
            self.damaged_room = self.rooms.len();
            self.open_room(None, stage).trust = Trust::None;
        } else {
            self.damage.abandon();
        }
    }
}
