//! The part of the room's judge that follows state hashes.

use std::collections::{BTreeMap, BTreeSet};

use tickspec_proto::{Desync, KickNotice, StateHash};
use tickspec_spec::Rule;
use tickspec_spec::rules::{ROOM_ARBITER_DESYNC, ROOM_ARBITER_MAJORITY, ROOM_ARBITER_REPORT};

use super::Seat;
use super::sent::Sent;
use crate::base::flow;
use crate::contract::{Judged, Tally, fail};
use crate::roles::room::Reply;
use crate::roles::shared::Knowledge;
use crate::wire::{Dialect, ServerMessage};

const OPEN_FRAMES: u32 = 256;

#[derive(Default)]
pub struct Votes {
    /// By frame, then by seat.
    hashes: BTreeMap<(u32, usize), u64>,
    desyncs: BTreeSet<u32>,
    /// The frames of reports that had to be ignored, and whether this step's report is for one. A
    /// wrong verdict on such a frame is blamed on that.
    ignored: BTreeSet<u32>,
    is_suspect: bool,
    knowledge: Knowledge,
    /// The notices that this step must send.
    pub due: Vec<ServerMessage>,
}

impl Votes {
    pub fn begin_step(&mut self) {
        self.due.clear();
        self.is_suspect = false;
    }

    /// Takes a report. `published` is `None` unless the room is running.
    pub fn report(
        &mut self,
        seat: usize,
        StateHash { frame, hash }: StateHash,
        published: Option<u32>,
        seats: &mut [Seat],
        tally: &mut Tally,
    ) {
        if self.knowledge.is_lost() {
            return;
        }
        tally.exercise(ROOM_ARBITER_REPORT);
        let is_open = published
            .is_some_and(|published| frame < published && published - frame <= OPEN_FRAMES);
        if !is_open || seats[seat].kicked || self.hashes.contains_key(&(frame, seat)) {
            self.ignored.insert(frame);
            self.is_suspect = true;
            return;
        }
        self.is_suspect = self.ignored.contains(&frame);
        self.hashes.insert((frame, seat), hash);
        tally.exercise(ROOM_ARBITER_MAJORITY);
        tally.exercise(ROOM_ARBITER_DESYNC);
        let voters = seats.iter().filter(|seat| !seat.kicked).count();
        let reports = self
            .hashes
            .range((frame, 0)..=(frame, usize::MAX))
            .map(|(&(_, seat), &hash)| (seat, hash));
        let votes: Vec<(usize, u64)> = reports.filter(|&(seat, _)| !seats[seat].kicked).collect();
        let support = |hash: u64| votes.iter().filter(|vote| vote.1 == hash).count();
        if let Some(&(_, winner)) = votes.iter().find(|vote| 2 * support(vote.1) > voters) {
            for &(seat, _) in votes.iter().filter(|vote| vote.1 != winner) {
                seats[seat].kick();
                self.due
                    .push(ServerMessage::KickNotice(KickNotice { seat: seat as u32 }));
            }
        } else if votes.len() == voters {
            self.desyncs.insert(frame);
            self.due.push(ServerMessage::Desync(Desync { frame }));
        }
    }

    pub fn lose_track(&mut self) {
        self.knowledge = Knowledge::Lost;
    }

    /// Once the votes are unknown, takes the room's word for who is kicked.
    pub fn follow_notices(&self, reply: &Reply, dialect: &Dialect, seats: &mut [Seat]) {
        if self.knowledge.is_lost() {
            for sent in reply.send.iter() {
                if let Ok(Some(message)) = sent.packet.decode(dialect)
                    && let ServerMessage::KickNotice(notice) = *message
                    && let Some(seat) = seats.get_mut(notice.seat as usize)
                {
                    seat.kick();
                }
            }
        }
    }

    pub fn judge(&self, sent: &Sent, seats: &[Seat]) -> Judged {
        let blame = |notice: &ServerMessage| -> Rule {
            match notice {
                _ if self.is_suspect => ROOM_ARBITER_REPORT,
                ServerMessage::Desync(_) => ROOM_ARBITER_DESYNC,
                _ => ROOM_ARBITER_MAJORITY,
            }
        };
        let actual = || {
            flow(
                &sent
                    .iter()
                    .map(|(seat, message)| serde_json::json!({"seat": seat, "packet": message}))
                    .collect::<Vec<_>>(),
            )
        };
        for notice in &self.due {
            if let Some(seat) =
                (0..seats.len()).find(|&seat| !seats[seat].kicked && !sent.has(seat, notice))
            {
                fail!(
                    blame(notice),
                    format!("seat {seat} is sent {}", flow(notice)),
                    actual()
                );
            }
        }
        if !self.knowledge.is_lost() {
            for (_, notice) in sent.iter() {
                let is_founded = match notice {
                    ServerMessage::KickNotice(notice) => seats
                        .get(notice.seat as usize)
                        .is_some_and(|seat| seat.kicked),
                    ServerMessage::Desync(desync) => self.desyncs.contains(&desync.frame),
                    _ => true,
                };
                if !is_founded {
                    fail!(blame(notice), format!("no {}", flow(notice)), actual());
                }
            }
        }
        Ok(())
    }
}
