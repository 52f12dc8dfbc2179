//! The probe's stages, and what it sends in each round.

mod evidence;
mod send;
mod state;

pub use state::{Ask, BURST, BURSTS, CONTROL, EVIDENCE, Kind, OLD_FRAMES, Plan, RECENT, Stage};

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use tickspec_proto::FrameRequest;
use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use crate::base::Random;
use crate::contract::REPAIR_BUDGET;
use crate::observe::room::{Facts, RoomObserver};
use crate::wire::{CLIENT_CORE, ClientMessage, Dialect, Format, Layout, WirePacket};

impl Plan {
    pub fn new(facts: Facts, format: &Option<Arc<Format>>, seed: u64) -> Self {
        Self {
            watch: RoomObserver::new(facts, format),
            incoming: Dialect::new(CLIENT_CORE, 0).in_format(format),
            controls: 0,
            violation: None,
            recent: VecDeque::new(),
            rng: Random::for_case(seed, "probe"),
            stage: Stage::Listen,
            round: 0,
            stage_round: 0,
            evidence_round: 0,
            evidence: 0,
            bursts: 0,
            asker: 0,
            asks: Vec::new(),
            kinds: Vec::new(),
            words: HashMap::new(),
            unmatched_repairs: HashMap::new(),
            out: Vec::new(),
        }
    }

    pub fn is_done(&self) -> bool {
        self.stage == Stage::Done
    }

    /// Whether inputs, tails and repair have all been seen to work.
    pub fn has_the_basics(&self) -> bool {
        self.stage > Stage::Repair && self.watch.is_seated(self.asker)
    }

    /// Whether frames keep coming, and nothing that the probe sends has any effect.
    pub fn is_ignored(&self) -> bool {
        self.stage == Stage::Repair
            && self.round - self.stage_round > EVIDENCE
            && self
                .watch
                .sockets
                .iter()
                .all(|socket| socket.seat.is_none())
            && !self.watch.has_repaired
    }

    pub fn why_unchecked(&self, rule: Rule) -> Option<String> {
        let hidden = self
            .incoming
            .format
            .as_ref()
            .and_then(|format| format.hides(rule));
        hidden
            .filter(|_| rule.chapter() == "room")
            .or(self.why_unseen(rule).map(str::to_owned))
    }

    fn why_unseen(&self, rule: Rule) -> Option<&'static str> {
        let facts = self.watch.facts;
        Some(match rule {
            _ if rule.chapter() != "room" && rule != STDIO_REPLY_ALIVE => {
                "the probe checks only rooms"
            }
            ROOM_TAIL_LENGTH if facts.redundant_frames.is_none() => {
                "it was seen to be steady, but its right value needs --redundant-frames"
            }
            ROOM_BUDGET_LIMIT | ROOM_BUDGET_FULL if facts.repair_budget.is_none() => {
                "it needs --repair-budget"
            }
            ROOM_INPUT_SEAT | ROOM_REPAIR_PRIVATE if self.seated().count() < 2 => {
                "it needs two seats"
            }
            _ if self.watch.tally.has(rule) => return None,
            ROOM_BUDGET_LIMIT => "the history stayed shorter than the budget",
            ROOM_START_WAITING | ROOM_START_ONCE | ROOM_INPUT_RUNNING | ROOM_BUDGET_REFILL => {
                "it cannot be seen without owning the clock"
            }
            _ if rule
                .feature()
                .is_some_and(|feature| feature != REPAIR_BUDGET) =>
            {
                "it cannot be seen without owning the clock"
            }
            _ if self.violation.is_some() => "the probe stopped at the failure",
            _ => "inconclusive in the time given",
        })
    }

    fn seated(&self) -> impl Iterator<Item = usize> {
        (0..self.watch.sockets.len()).filter(|&socket| self.watch.is_seated(socket))
    }

    fn every_seat_hears(&self) -> bool {
        self.seated()
            .all(|socket| self.watch.sockets[socket].tails > 0)
    }

    fn reset_evidence(&mut self) {
        self.evidence = 0;
        self.controls = 0;
        self.evidence_round = self.round + 1;
    }

    /// The datagrams of the next round, each with its socket.
    pub fn round(&mut self, sockets: usize) -> Vec<(usize, Vec<u8>)> {
        self.round += 1;
        while self.stage_is_over() {
            self.begin_next_stage();
        }
        let age = self.round - self.stage_round;
        for socket in 0..sockets {
            let is_asker = socket == self.asker;
            let own = &self.watch.sockets[socket];
            if self.stage > Stage::Listen
                && !is_asker
                && (own.tails == 0 || !self.watch.is_seated(socket))
            {
                self.request(
                    socket,
                    FrameRequest {
                        from: CONTROL,
                        to: CONTROL,
                    },
                    false,
                );
            }
            match self.stage {
                Stage::Listen
                    if self.watch.is_seated(socket)
                        && (8..16).contains(&(self.watch.published() % 20)) => {}
                Stage::Garbage | Stage::Ambiguous
                    if is_asker && age < 12 && !age.is_multiple_of(3) =>
                {
                    for _ in 0..6 {
                        self.garbage();
                    }
                    self.reset_evidence();
                }
                // Opaque frames do not show whether these are taken, but the room must survive them.
                Stage::Inputs if self.watch.is_opaque() => {
                    let kind =
                        self.rng
                            .pick(&[Kind::Plain, Kind::Stale, Kind::FarAhead, Kind::TopBit]);
                    self.input(socket, kind);
                }
                // With every seat idle, the frames must still go on.
                Stage::Zero if self.kinds.is_empty() => self.input(socket, Kind::Zero),
                _ => {
                    let odd = self
                        .kinds
                        .last()
                        .copied()
                        .filter(|_| is_asker && self.rng.one_in(2));
                    self.input(socket, odd.unwrap_or(Kind::Plain));
                }
            }
        }
        self.burst();
        self.requests();
        self.rng.shuffle(&mut self.out);
        for (socket, datagram) in &self.out {
            self.recent.push_back((
                *socket,
                WirePacket::<ClientMessage>::bytes(datagram.clone()).show(&self.incoming),
            ));
        }
        self.recent
            .drain(..self.recent.len().saturating_sub(RECENT));
        std::mem::take(&mut self.out)
    }

    /// Repeats the input of a socket that is seated, and whose frames are seen to go on.
    fn burst(&mut self) {
        let is_live =
            |socket: usize| self.watch.is_seated(socket) && self.watch.sockets[socket].tails > 1;
        let mut out = self.out.iter();
        let input = out.find(|&&(socket, _)| is_live(socket)).cloned();
        if let Some(input) = input
            && self.stage == Stage::Listen
            && self.bursts < BURSTS
        {
            self.watch.sockets[input.0].has_sent_burst = true;
            self.out.extend(vec![input; BURST]);
            self.bursts += 1;
        }
    }

    fn requests(&mut self) {
        let asks: Vec<_> = self
            .asks
            .iter()
            .map(|ask| (ask.request, ask.oddly_encoded))
            .collect();
        for (request, oddly) in asks {
            self.request(self.asker, request, oddly);
        }
        let far = self.watch.published() as u32 | 1 << 30;
        let mut others = Vec::new();
        match self.stage {
            Stage::Repair => others.extend([(16, 15), (far, far + 5), (u32::MAX, u32::MAX)]),
            // A sweep takes the whole budget, so it waits until the other requests have been answered.
            Stage::Sweep if self.asks.is_empty() => others.push((0, u32::MAX)),
            _ => {}
        }
        let needs_control =
            self.watch.is_opaque() && (!self.asks.is_empty() || self.stage == Stage::Ambiguous);
        if needs_control || (self.stage == Stage::Repair && !self.watch.is_seated(self.asker)) {
            others.push((CONTROL, CONTROL));
        }
        for (from, to) in others {
            self.request(self.asker, FrameRequest { from, to }, false);
        }
    }

    fn stage_is_over(&self) -> bool {
        let age = self.round - self.stage_round;
        let watch = &self.watch;
        let is_settled = self.asks.is_empty() && self.kinds.is_empty();
        match self.stage {
            Stage::Listen => {
                watch.published() >= OLD_FRAMES
                    && watch.tail_length.is_some()
                    && age >= 20
                    && (self.bursts == BURSTS || age >= 40)
            }
            Stage::Repair => is_settled && age >= 16 && self.watch.is_seated(self.asker),
            Stage::Inputs => is_settled && (!watch.is_opaque() || age >= 20),
            Stage::Garbage => is_settled && age >= 15,
            // The room must be seen to go on afterwards.
            Stage::Ambiguous => age >= 12 && self.evidence > 0,
            Stage::Zero => is_settled && self.round >= self.evidence_round + 16,
            // The history must come to more than one datagram, or a room that never splits would
            // pass.
            Stage::Sweep => {
                let bytes: usize = watch
                    .history
                    .values()
                    .map(|frame| match watch.dialect.layout() {
                        Layout::Opaque => 2 + frame.len(),
                        // Its text is longer than its bytes.
                        Layout::OpaqueMessage => 2 + frame.len() / 4,
                        _ => 4 + 4 * frame.iter().filter(|&&word| word != 0).count(),
                    })
                    .sum();

                is_settled
                    && age >= 8
                    && bytes > 1500
                    && (self.every_seat_hears() || age > 4 * EVIDENCE)
            }
            Stage::Done => false,
        }
    }

    fn begin_next_stage(&mut self) {
        let ask = |rule, from, to, frame: u32| Ask {
            rule,
            request: FrameRequest { from, to },
            frame: frame.into(),
            oddly_encoded: rule == ROOM_PACKET_ACCEPT,
        };
        let budget = self.watch.facts.repair_budget;
        let (passed, next): (&[Rule], _) = match self.stage {
            Stage::Listen => {
                let sockets = &self.watch.sockets;
                self.asker = (0..sockets.len())
                    .min_by_key(|&socket| {
                        (sockets[socket].tails == 0, sockets[socket].seat.is_none())
                    })
                    .unwrap_or(0);
                self.asks = vec![
                    ask(ROOM_REPAIR_ANSWER, 0, 0, 0),
                    ask(ROOM_REPAIR_ANSWER, 3, 3, 3),
                    ask(ROOM_REPAIR_ANSWER, 6, 8, 6),
                    ask(ROOM_PACKET_ACCEPT, 12, 13, 12),
                ];
                if self.bursts == BURSTS {
                    self.watch.tally.exercise(ROOM_SEND_UNASKED);
                }
                (&[ROOM_TICK_FRAME], Stage::Repair)
            }
            Stage::Repair => {
                self.kinds = vec![
                    Kind::OddlyEncoded,
                    Kind::FarAhead,
                    Kind::Stale,
                    Kind::TopBit,
                ];
                (&[ROOM_REPAIR_NOTHING, ROOM_REPAIR_PRIVATE], Stage::Inputs)
            }
            Stage::Inputs => {
                self.watch.sockets[self.asker].keeps_word = Some(ROOM_PACKET_DROP);
                self.asks.extend(
                    budget
                        .filter(|&budget| budget >= 4)
                        .map(|_| ask(ROOM_BUDGET_FULL, 6, 9, 9)),
                );
                (&[], Stage::Garbage)
            }
            Stage::Garbage => {
                self.kinds = vec![Kind::Zero];
                (&[ROOM_PACKET_DROP], Stage::Zero)
            }
            Stage::Zero => {
                self.asks = vec![ask(ROOM_REPAIR_ANSWER, 1, u32::MAX, 1)];
                (&[], Stage::Sweep)
            }
            Stage::Sweep => {
                self.watch.tally.counts[ROOM_BUDGET_LIMIT.index()] += u64::from(
                    budget.is_some_and(|budget| u64::from(budget) < self.watch.published()),
                );
                self.watch.tally.counts[ROOM_TAIL_EVERYONE.index()] +=
                    u64::from(self.every_seat_hears());
                // From here on, any frames may be an answer, and any word an input.
                self.watch.sockets[self.asker].is_tainted = true;

                (&[], Stage::Ambiguous)
            }
            Stage::Ambiguous | Stage::Done => (&[STDIO_REPLY_ALIVE], Stage::Done),
        };
        if self.watch.is_opaque() {
            self.kinds.clear();
        }
        for &rule in passed.iter() {
            self.watch.tally.exercise(rule);
        }
        self.stage = next;
        self.stage_round = self.round;
        self.reset_evidence();
    }
}

impl Kind {
    fn rule(self) -> Rule {
        match self {
            Kind::Stale | Kind::FarAhead => ROOM_INPUT_FRAME_INDEX,
            Kind::OddlyEncoded => ROOM_PACKET_ACCEPT,
            Kind::Plain | Kind::TopBit | Kind::Zero => ROOM_INPUT_LATEST,
        }
    }

    fn describe(self) -> &'static str {
        match self {
            Kind::Plain => "of any kind",
            Kind::TopBit => "with its top bit set",
            Kind::Stale => "with an old frame_index",
            Kind::FarAhead => "with a frame_index far ahead",
            Kind::OddlyEncoded => "in an unusual encoding",
            Kind::Zero => "of zero",
        }
    }
}
