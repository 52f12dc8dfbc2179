//! Rooms with a known fault, and rooms that use a freedom of the spec.

use std::collections::BTreeMap;

use tickspec_proto::client_packet::Msg as ClientMsg;
use tickspec_proto::server_packet::Msg as ServerMsg;
use tickspec_proto::{Desync, FrameRequest, Frames, InputCmd, KickNotice, MatchEnd, StateHash};
use tickspec_reference::Outgoing;
use tickspec_reference::codec::{decode_client, encode_frame, encode_server};

use super::{DatagramClass, deviations, replace, restyled};
use crate::roles::room::{Room, RoomConfig, RoomRole};
use crate::subject::Subject;
use crate::wire::{CLIENT_ALL, CLIENT_PACKET, SERVER_PACKET};
use Kind::*;

deviations! {
    faults {
        TicksInLobby "room-ticks-in-lobby" ROOM_START_WAITING "publishes frames before the start";
        Restarts "room-restarts" ROOM_START_ONCE "a second start clears the history";
        StrictParser "room-strict-parser" ROOM_PACKET_ACCEPT "ignores any encoding but its own";
        GarbageIsZero "room-garbage-is-zero" ROOM_PACKET_DROP
            "takes a datagram that does not decode for an input of zero";
        DecodePanic "room-decode-panic" STDIO_REPLY_ALIVE "unwraps the result of decoding";
        ReorderPanic "room-reorder-panic" STDIO_REPLY_ALIVE
            "assumes that frame_index never goes back";
        FarIndex "room-far-future-index" STDIO_REPLY_ALIVE
            "grows a buffer to reach whatever frame_index it is sent";
        SilentSeat "room-silent-seat-overflow" STDIO_REPLY_ALIVE
            "a 64-slot ring overflows for a seat that has gone silent";
        IgnoresZero "room-ignores-zero-input" ROOM_INPUT_LATEST
            "takes an input of zero for no input";
        SignedInput "room-signed-input" ROOM_INPUT_LATEST "loses the top bit of an input";
        FirstInputWins "room-first-input-wins" ROOM_INPUT_LATEST
            "keeps the first input of each tick";
        SeatMask "room-eight-seats" ROOM_INPUT_SEAT "keeps only three bits of the seat number";
        LobbyInput "room-lobby-input" ROOM_INPUT_RUNNING "takes inputs before the start";
        DropsLateInput "room-drops-late-input" ROOM_INPUT_FRAME_INDEX
            "ignores an input whose frame_index is old";
        ClearsInput "room-clears-input" ROOM_INPUT_HELD "clears the inputs after each tick";
        InputExpires "room-input-expires" ROOM_INPUT_HELD "forgets an input after 1,000 ticks";
        SkipsIdleFrames "room-skips-idle-frames" ROOM_TICK_FRAME
            "appends no frame while every seat is idle";
        FrameWrap "room-16-bit-frames" ROOM_TICK_FRAME "frame numbers wrap at 65,536";
        SkipsLastSeat "room-skips-last-seat" ROOM_TAIL_EVERYONE
            "broadcasts to all seats but the last";
        ShortTail "room-short-tail" ROOM_TAIL_LENGTH "the tail is one frame short";
        ZeroTail "room-zero-tail" ROOM_TAIL_LENGTH "redundant_frames of 0 sends the whole history";
        AliasedFrame "room-aliased-frame" ROOM_HISTORY_IMMUTABLE
            "the newest frame shares memory with the pending inputs";
        RingHistory "room-ring-history" ROOM_HISTORY_IMMUTABLE
            "keeps its history in a ring of 1,024 frames";
        KickRewrites "room-kick-rewrites" ROOM_HISTORY_IMMUTABLE
            "a kick erases the seat from the last published frame";
        ExclusiveTo "room-exclusive-to" ROOM_REPAIR_ANSWER "takes `to` for one past the end";
        ToOverflow "room-to-overflows" ROOM_REPAIR_ANSWER "`to + 1` wraps at 4,294,967,295";
        ForgetsHistory "room-forgets-history" ROOM_REPAIR_ANSWER
            "cannot repair frames more than 256 old";
        FreesHistory "room-frees-history" ROOM_REPAIR_ANSWER
            "frees its history 600 ticks after the end";
        NoRepairAfterEnd "room-no-repair-after-end" ROOM_REPAIR_ANSWER "repairs only while running";
        RepairPastTo "room-repair-past-to" ROOM_REPAIR_RANGE
            "sends one frame more than was asked for";
        ChunkNumbers "room-chunk-numbers" ROOM_REPAIR_RANGE
            "every datagram of a repair claims the same first frame";
        SwapsRange "room-swaps-range" ROOM_REPAIR_NOTHING "answers a reversed range";
        BroadcastsRepair "room-broadcasts-repair" ROOM_REPAIR_PRIVATE
            "sends a repair to every seat";
        ZeroWords "room-writes-zero-words" ROOM_SEND_VALID "writes a word for an idle seat";
        Oversized "room-oversized-repair" ROOM_SEND_SIZE "puts a whole repair in one datagram";
        ForgetsHeader "room-forgets-header" ROOM_SEND_SIZE
            "leaves first_frame out of its sum of sizes";
        EchoesTail "room-echoes-tail" ROOM_SEND_UNASKED "answers every input with a tail";
        Unbudgeted "room-budget-per-request" ROOM_BUDGET_LIMIT
            "applies the budget to each request, not each tick";
        SavesBudget "room-saves-budget" ROOM_BUDGET_LIMIT "adds to the budget on each tick";
        SharedBudget "room-shared-budget" ROOM_BUDGET_FULL "all seats draw on one budget";
        NoRefillAfterEnd "room-no-refill-after-end" ROOM_BUDGET_REFILL
            "refills budgets only while running";
        KickKeepsInput "room-kick-keeps-input" ROOM_KICK_ZERO
            "a kick leaves the held input in place";
        KickedPlaysOn "room-kicked-plays-on" ROOM_KICK_IGNORE "takes inputs from a kicked seat";
        EndsInLobby "room-ends-in-lobby" ROOM_END_FINAL "`end` ends a match that has not started";
        EndsOnce "room-announces-end-once" ROOM_END_ANNOUNCE "sends MatchEnd on one tick only";
        EndCountsLast "room-end-names-last-frame" ROOM_END_ANNOUNCE
            "MatchEnd holds the last frame's number, not the count";
        KeepsAllHashes "room-keeps-all-hashes" ROOM_ARBITER_REPORT
            "takes hashes for frames of any age";
        FoldsHash "room-folds-hash" ROOM_ARBITER_DESYNC
            "keeps the two halves of a hash XORed together";
        KickClearsHashes "room-kick-clears-hashes" ROOM_ARBITER_MAJORITY
            "a kick erases the other seats' reports";
        TrustsFirstSeat "room-trusts-first-seat" ROOM_ARBITER_MAJORITY
            "takes the lowest seat's hash for the truth";
        SilentDesync "room-silent-desync" ROOM_ARBITER_DESYNC
            "says nothing when no hash has a majority";
    }
    variants {
        SingleFrames "room-one-frame-datagrams" "splits a repair into one datagram for each frame";
        Reversed "room-reversed-order" "serves seats, and the parts of a repair, last first";
        ShortPrefix "room-short-prefix" "has no budget, and answers with at most two frames";
        WholeRange "room-whole-range" "has no budget, and answers with the whole range";
        OddEncoding "room-odd-encoding" "pads numbers, reorders fields and adds unknown ones";
        ExtraMembers "room-extra-members" "sends a member of its own with every step";
        IgnoresKicked "room-ignores-kicked" "announces a kick, and then sends that seat nothing";
        ChattyEnd "room-chatty-end" "sends MatchEnd and a tail at once, and on every tick after";
        RepeatsNotices "room-repeats-notices" "repeats the arbiter's notices on every tick";
        ReadsAmbiguous "room-reads-ambiguous"
            "finds an input or a request in every ambiguous datagram";
        DropsAmbiguous "room-drops-ambiguous" "drops every ambiguous datagram";
    }
}

#[derive(Clone, Default)]
struct Seat {
    pending: u32,
    budget: u32,
    kicked: bool,
    /// The number of frames when it last sent an input, and that input's `frame_index`.
    last_input: Option<(usize, u32)>,
}

#[derive(Default)]
struct Deviant {
    kind: Kind,
    config: RoomConfig,
    started: bool,
    /// How many ticks have passed since the end.
    ended: Option<u32>,
    seats: Vec<Seat>,
    history: Vec<Vec<u32>>,
    hashes: BTreeMap<u32, BTreeMap<usize, u64>>,
    notices: Vec<ServerMsg>,
    out: Vec<Outgoing>,
}

fn install(subject: &mut Subject, kind: Kind) {
    if kind == ExtraMembers {
        subject
            .hello
            .features
            .retain(|feature| feature != "arbiter");
    }
    if kind == WholeRange {
        subject
            .hello
            .features
            .retain(|feature| feature != "repair_budget");
    }
    if kind == ShortPrefix {
        subject
            .hello
            .features
            .retain(|feature| feature != "repair_budget");
    }
    replace::<RoomRole>(subject, move |config| new(config, kind));
}

pub fn new(config: &RoomConfig, kind: Kind) -> Box<dyn Room> {
    let seats = vec![
        Seat {
            budget: config.repair_budget,
            ..Seat::default()
        };
        config.seats
    ];
    Box::new(Deviant {
        kind,
        config: *config,
        seats,
        ..Deviant::default()
    })
}

impl Room for Deviant {
    fn start(&mut self) {
        if self.kind == Restarts {
            self.history.clear();
        }
        self.started = true;
    }

    fn receive(&mut self, seat: usize, datagram: &[u8]) -> Vec<Outgoing> {
        let mut member = decode_client(datagram);
        match (
            self.kind,
            DatagramClass::of(datagram, CLIENT_PACKET, CLIENT_ALL),
        ) {
            (StrictParser, _) => {
                member = member.filter(|member| {
                    tickspec_reference::codec::encode_client(member.clone()) == datagram
                })
            }
            (GarbageIsZero, DatagramClass::Malformed) => {
                member = Some(ClientMsg::InputCmd(InputCmd::default()))
            }
            (DecodePanic, DatagramClass::Malformed) => {
                panic!("called `Result::unwrap()` on a `DecodeError`")
            }
            (DropsAmbiguous, DatagramClass::Ambiguous) => member = None,
            (ReadsAmbiguous, DatagramClass::Ambiguous) if datagram.len().is_multiple_of(2) => {
                member = Some(ClientMsg::InputCmd(InputCmd {
                    frame_index: 0,
                    input: datagram.len() as u32,
                }));
            }
            (ReadsAmbiguous, DatagramClass::Ambiguous) => {
                member = Some(ClientMsg::FrameRequest(FrameRequest { from: 1, to: 9 }))
            }
            _ => {}
        }
        match member {
            Some(ClientMsg::InputCmd(command)) => self.input(seat, command),
            Some(ClientMsg::FrameRequest(request)) => self.repair(seat, request),
            Some(ClientMsg::StateHash(report)) if self.kind != ExtraMembers => {
                self.vote(seat, report)
            }
            _ => {}
        }
        self.flush()
    }

    fn tick(&mut self) -> Vec<Outgoing> {
        if self.kind != NoRefillAfterEnd || self.ended.is_none() {
            for seat in self.seats.iter_mut() {
                seat.budget =
                    self.config
                        .repair_budget
                        .saturating_add(if self.kind == SavesBudget {
                            seat.budget
                        } else {
                            0
                        });
            }
        }
        if let Some(ticks) = self.ended {
            self.ended = Some(ticks + 1);
            if ticks < if self.kind == EndsOnce { 1 } else { 30 } || self.kind == ChattyEnd {
                self.announce_end();
            }
        } else if self.started || self.kind == TicksInLobby {
            self.publish();
        }
        if self.kind == RepeatsNotices {
            for notice in self.notices.clone() {
                self.broadcast(notice);
            }
        }
        self.flush()
    }

    fn kick(&mut self, seat: usize) -> Vec<Outgoing> {
        if self.kind == KickClearsHashes {
            self.hashes.clear();
        }
        self.remove(seat);
        match (self.kind, self.history.last_mut()) {
            (KickRewrites, Some(frame)) => frame[seat] = 0,
            (IgnoresKicked, _) => {
                self.broadcast(ServerMsg::KickNotice(KickNotice { seat: seat as u32 }))
            }
            _ => {}
        }
        self.flush()
    }

    fn end(&mut self) -> Vec<Outgoing> {
        if self.started || self.kind == EndsInLobby {
            self.ended.get_or_insert(0);
            if self.kind == ChattyEnd {
                self.announce_end();
            }
        }
        self.flush()
    }
}

impl Deviant {
    fn is_running(&self) -> bool {
        self.started && self.ended.is_none()
    }

    fn remove(&mut self, seat: usize) {
        self.seats[seat].kicked = true;
        if self.kind != KickKeepsInput {
            self.seats[seat].pending = 0;
        }
    }

    fn input(&mut self, index: usize, InputCmd { frame_index, input }: InputCmd) {
        let (kind, frames, running) = (self.kind, self.history.len(), self.is_running());
        let seat = &mut self.seats[if kind == SeatMask { index & 7 } else { index }];
        let previous = seat.last_input.replace((frames, frame_index));
        assert!(
            kind != ReorderPanic || previous.is_none_or(|(_, before)| before <= frame_index),
            "attempt to subtract with overflow"
        );
        assert!(
            kind != FarIndex || (frame_index as usize) < frames + 20_000,
            "memory allocation failed"
        );
        let ignored = match kind {
            IgnoresZero => input == 0,
            FirstInputWins => previous.is_some_and(|(when, _)| when == frames),
            DropsLateInput => frame_index as usize + 8 < frames,
            _ => false,
        };
        if (running || kind == LobbyInput) && (!seat.kicked || kind == KickedPlaysOn) && !ignored {
            seat.pending = if kind == SignedInput {
                input & 0x7fff_ffff
            } else {
                input
            };
        }
        let pending = seat.pending;
        match (kind, self.history.last_mut()) {
            (AliasedFrame, Some(frame)) => frame[index] = pending,
            (EchoesTail, Some(_)) => self.send(index, self.tail()),
            _ => {}
        }
    }

    fn publish(&mut self) {
        let frames = self.history.len();
        for seat in &mut self.seats {
            let silence = seat
                .last_input
                .map_or(0, |(when, _)| frames.saturating_sub(when));
            assert!(
                self.kind != SilentSeat || silence < 64,
                "the send ring is full"
            );
            if (self.kind == ClearsInput && silence > 0)
                || (self.kind == InputExpires && silence > 1000)
            {
                seat.pending = 0;
            }
        }
        let frame: Vec<u32> = self.seats.iter().map(|seat| seat.pending).collect();
        if self.kind != SkipsIdleFrames || frames == 0 || frame.iter().any(|&word| word != 0) {
            self.history.push(frame);
        }
        self.broadcast(self.tail());
    }

    fn frame(&self, mut number: usize) -> Vec<u8> {
        while self.kind == RingHistory && number + 1024 < self.history.len() {
            number += 1024;
        }
        match &self.history[number][..] {
            [0, rest @ ..] if self.kind == ZeroWords && rest.iter().all(|&word| word == 0) => {
                vec![1, 0, 0, 0, 0, 0]
            }
            frame => encode_frame(frame),
        }
    }

    fn tail(&self) -> ServerMsg {
        let length = match (self.kind, self.config.redundant_frames as usize) {
            (ZeroTail, 0) => 16,
            (ShortTail, length) => length.saturating_sub(1),
            (_, length) => length,
        };
        let first = self.history.len().saturating_sub(length.max(1));
        let first_frame = if self.kind == FrameWrap {
            first as u16 as u32
        } else {
            first as u32
        };
        ServerMsg::Frames(Frames {
            first_frame,
            frames: (first..self.history.len())
                .map(|number| self.frame(number))
                .collect(),
        })
    }

    fn repair(&mut self, seat: usize, FrameRequest { from, to }: FrameRequest) {
        let (from, to) = if self.kind == SwapsRange {
            (from.min(to), from.max(to))
        } else {
            (from, to)
        };
        let (from, published) = (from as usize, self.history.len());
        let end = match self.kind {
            ExclusiveTo => to as usize,
            ToOverflow => to.wrapping_add(1) as usize,
            RepairPastTo if from <= to as usize => to as usize + 2,
            FreesHistory if self.ended > Some(600) => 0,
            ForgetsHistory if from + 256 < published => 0,
            NoRepairAfterEnd if !self.is_running() => 0,
            _ => to as usize + 1,
        };
        let budget = &mut self.seats[if self.kind == SharedBudget { 0 } else { seat }].budget;
        let allowed = match self.kind {
            ShortPrefix => 2,
            WholeRange => usize::MAX,
            _ => *budget as usize,
        };
        let count = end.min(published).saturating_sub(from).min(allowed);
        *budget = budget.saturating_sub(if self.kind == Unbudgeted {
            0
        } else {
            count as u32
        });
        let room = match self.kind {
            SingleFrames => 0,
            Oversized => usize::MAX,
            ForgetsHeader => 1197,
            OddEncoding => 500,
            _ => 1191,
        };
        let mut numbers = (from..from + count).peekable();
        while let Some(first) = numbers.next() {
            let mut frames = vec![self.frame(first)];
            let mut size = 2 + frames[0].len();
            while let Some(number) =
                numbers.next_if(|&number| size + 2 + self.frame(number).len() <= room)
            {
                frames.push(self.frame(number));
                size += 2 + frames[frames.len() - 1].len();
            }
            let packet = ServerMsg::Frames(Frames {
                first_frame: if self.kind == ChunkNumbers {
                    from
                } else {
                    first
                } as u32,
                frames,
            });
            if self.kind == BroadcastsRepair {
                self.broadcast(packet)
            } else {
                self.send(seat, packet)
            }
        }
    }

    fn announce_end(&mut self) {
        let frame_count =
            (self.history.len() as u32).saturating_sub(u32::from(self.kind == EndCountsLast));
        self.broadcast(ServerMsg::MatchEnd(MatchEnd { frame_count }));
        if self.kind == ChattyEnd {
            self.broadcast(self.tail());
        }
    }

    fn vote(&mut self, seat: usize, StateHash { frame, hash }: StateHash) {
        let age = self.history.len().saturating_sub(frame as usize);
        let is_open = age > 0 && (age <= 256 || self.kind == KeepsAllHashes);
        if !is_open
            || !self.is_running()
            || self.seats[seat].kicked
            || self.hashes.entry(frame).or_default().contains_key(&seat)
        {
            return;
        }
        let hash = if self.kind == FoldsHash {
            (hash ^ hash >> 32) & 0xffff_ffff
        } else {
            hash
        };
        self.hashes.entry(frame).or_default().insert(seat, hash);
        let votes: Vec<(usize, u64)> = self.hashes[&frame]
            .clone()
            .into_iter()
            .filter(|&(seat, _)| !self.seats[seat].kicked)
            .collect();
        let voters = self.seats.iter().filter(|seat| !seat.kicked).count();
        let majority = votes
            .iter()
            .find(|(_, hash)| 2 * votes.iter().filter(|vote| vote.1 == *hash).count() > voters);
        let mut notices = Vec::new();
        if let Some(&(_, truth)) = majority.map(|winner| {
            if self.kind == TrustsFirstSeat {
                &votes[0]
            } else {
                winner
            }
        }) {
            for &(seat, _) in votes.iter().filter(|vote| vote.1 != truth) {
                self.remove(seat);
                notices.push(ServerMsg::KickNotice(KickNotice { seat: seat as u32 }));
            }
        } else if votes.len() == voters && self.kind != SilentDesync {
            notices.push(ServerMsg::Desync(Desync { frame }));
        }
        for notice in notices.iter() {
            self.broadcast(notice.clone());
        }
        self.notices.extend(notices);
    }

    fn send(&mut self, seat: usize, member: ServerMsg) {
        let datagram = encode_server(member);
        if self.kind != IgnoresKicked || !self.seats[seat].kicked {
            self.out.push(Outgoing {
                seat,
                datagram: if self.kind == OddEncoding {
                    restyled(datagram, SERVER_PACKET)
                } else {
                    datagram
                },
            });
        }
    }

    fn broadcast(&mut self, member: ServerMsg) {
        let seats = if self.kind == SkipsLastSeat {
            (self.seats.len() - 1).max(1)
        } else {
            self.seats.len()
        };
        for seat in 0..seats {
            self.send(seat, member.clone());
        }
    }

    fn flush(&mut self) -> Vec<Outgoing> {
        match self.kind {
            Reversed => self.out.reverse(),
            // Member 3, with a body that is not the arbiter's message.
            ExtraMembers => self.out.insert(
                0,
                Outgoing {
                    seat: 0,
                    datagram: vec![0x1a, 0x02, 0xff, 0xff],
                },
            ),
            _ => {}
        }
        std::mem::take(&mut self.out)
    }
}
