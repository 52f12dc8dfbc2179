//! Lockstep clients with a known fault, and clients that use a freedom of the spec.

use std::collections::BTreeMap;

use tickspec_proto::client_packet::Msg as ClientMsg;
use tickspec_proto::server_packet::Msg as ServerMsg;
use tickspec_proto::{FrameRequest, Frames, InputCmd, StateHash};
use tickspec_reference::codec::{decode_frame, decode_frames, decode_server, encode_client};

use super::{DatagramClass, deviations, replace, restyled};
use crate::roles::lockstep_client::{ClientRole, LockstepClient, LockstepClientConfig};
use crate::subject::Subject;
use crate::wire::{CLIENT_PACKET, SERVER_CORE, SERVER_PACKET};
use Kind::*;

deviations! {
    faults {
        SendsChanges "client-sends-only-changes" LOCKSTEP_CLIENT_INPUT_EVERY_TICK
            "sends an input only when it changes";
        NoEnvelope "client-no-envelope" LOCKSTEP_CLIENT_SEND_VALID
            "sends a request without its ClientPacket";
        KeepsGoodFrames "client-keeps-good-frames" LOCKSTEP_CLIENT_PACKET_DROP
            "stores the frames that precede a bad one";
        DecodePanic "client-decode-panic" STDIO_REPLY_ALIVE
            "unwraps the result of decoding a frame";
        SmallWindow "client-window-off-by-one" LOCKSTEP_CLIENT_WINDOW_STORE
            "drops the last frame of its window";
        FrameWrap "client-16-bit-frames" LOCKSTEP_CLIENT_FRAMES_ORDER
            "gives the game frame numbers that wrap at 65,536";
        Unbounded "client-unbounded-buffer" LOCKSTEP_CLIENT_WINDOW_BOUND
            "stores frames however far ahead they are";
        SkipsHole "client-skips-hole" LOCKSTEP_CLIENT_FRAMES_ORDER "plays on past a missing frame";
        Overwrites "client-overwrites" LOCKSTEP_CLIENT_FRAMES_CONTENT
            "lets a later copy replace a frame";
        IgnoresSingles "client-ignores-single-hole" LOCKSTEP_CLIENT_REPAIR_ASK
            "takes a range with from == to for empty";
        ShortRange "client-short-range" LOCKSTEP_CLIENT_REPAIR_ASK "asks for one frame too few";
        FirstHoleOnly "client-first-hole-only" LOCKSTEP_CLIENT_REPAIR_EVERY_GAP
            "asks only for its first hole";
        ShortScan "client-short-scan" LOCKSTEP_CLIENT_REPAIR_ASK
            "looks for missing frames only 4,096 ahead";
        NoLateJoin "client-no-late-join" LOCKSTEP_CLIENT_REPAIR_LATE_JOIN
            "learns nothing from a frame beyond its window";
        NoRetry "client-no-retry" LOCKSTEP_CLIENT_REPAIR_RETRY "asks for each frame once";
        StarvedRetry "client-starved-retry" LOCKSTEP_CLIENT_REPAIR_RETRY
            "restarts its retry timers whenever frames arrive";
        FloatClock "client-float-clock" LOCKSTEP_CLIENT_REPAIR_RETRY
            "keeps its clock in a 32-bit float, which small ticks no longer move";
        ZeroIsNever "client-zero-is-never" LOCKSTEP_CLIENT_REPAIR_PACE
            "takes a request made at time 0 for none";
        FewTimers "client-few-timers" LOCKSTEP_CLIENT_REPAIR_EVERY_GAP
            "tracks only its first 100 holes";
        GivesUp "client-gives-up" LOCKSTEP_CLIENT_REPAIR_RETRY "stops after eight tries";
        Storm "client-request-storm" LOCKSTEP_CLIENT_REPAIR_PACE
            "asks for every hole on every tick";
        StampsFirst "client-stamps-first-frame" LOCKSTEP_CLIENT_REPAIR_PACE
            "starts the retry timer of a range's first frame only";
        Greedy "client-asks-for-everything" LOCKSTEP_CLIENT_REPAIR_LIMIT
            "asks for all that it lacks at once";
        NeverSatisfied "client-never-satisfied" LOCKSTEP_CLIENT_REPAIR_NEEDED
            "repeats its last request after the answer has come";
        MissesLastFrames "client-misses-last-frames" LOCKSTEP_CLIENT_END_COUNT
            "notices a gap only when a later frame arrives";
        FinishesEarly "client-finishes-early" LOCKSTEP_CLIENT_END_FINISHED
            "is finished as soon as MatchEnd arrives";
        RoundedHash "client-rounded-hash" LOCKSTEP_CLIENT_HASH_REPORT
            "passes a hash through a double";
        DropsOldHash "client-drops-old-hash" LOCKSTEP_CLIENT_HASH_REPORT
            "sends no hash for a frame over 256 old";
        EarlyHash "client-early-hash" LOCKSTEP_CLIENT_HASH_CONSUMED
            "reports a hash for a frame that is not final";
    }
    variants {
        Patient "client-patient"
            "waits a whole retry_ms before it first asks, and nearly twice that to retry";
        Eager "client-eager"
            "asks as soon as a packet shows a hole, and retries after half of retry_ms";
        SmallRanges "client-small-ranges" "asks for one frame in each request";
        WideRanges "client-wide-ranges"
            "asks for held frames too, to join two holes, and sends a stale frame_index";
        Chatty "client-chatty"
            "sends inputs twice and after the end, repeats hashes, and sends members of its own";
        OddEncoding "client-odd-encoding" "pads numbers, reorders fields and adds unknown ones";
        ReadsAmbiguous "client-reads-ambiguous" "finds a frame in every ambiguous datagram";
    }
}

#[derive(Default)]
struct Deviant {
    kind: Kind,
    config: LockstepClientConfig,
    clock: u64,
    next: u64,
    horizon: u64,
    end: Option<u64>,
    held: BTreeMap<u64, Vec<u32>>,
    /// When each frame may next be asked for, and how often it has been.
    timers: BTreeMap<u64, (u64, u32)>,
    /// The requests since the last tick, and the last one before that.
    round: Vec<FrameRequest>,
    last_request: Option<FrameRequest>,
    last_input: Option<u32>,
    last_hash: Option<StateHash>,
}

fn install(subject: &mut Subject, kind: Kind) {
    replace::<ClientRole>(subject, move |config| new(config, kind));
}

pub fn new(config: &LockstepClientConfig, kind: Kind) -> Box<dyn LockstepClient> {
    Box::new(Deviant {
        kind,
        config: *config,
        ..Deviant::default()
    })
}

impl LockstepClient for Deviant {
    fn tick(&mut self, elapsed_ms: u32, input: u32) -> Vec<Vec<u8>> {
        if self.kind == Patient {
            // Frames that went missing since the last tick have waited since then.
            for frame in self.missing() {
                self.timers
                    .entry(frame)
                    .or_insert((self.clock + u64::from(self.config.retry_ms), 0));
            }
        }
        self.clock = match self.kind {
            FloatClock => (self.clock as f32 + elapsed_ms as f32) as u64,
            _ => self.clock + u64::from(elapsed_ms),
        };
        let is_repeat = self.last_input.replace(input) == Some(input);
        let copies = match self.kind {
            Chatty => 2,
            SendsChanges if is_repeat => 0,
            _ => usize::from(self.end.is_none()),
        };
        let command = InputCmd {
            frame_index: if self.kind == WideRanges {
                0
            } else {
                self.next as u32
            },
            input,
        };
        let mut sent = self.ask();
        sent.extend((0..copies).map(|_| self.encode(ClientMsg::InputCmd(command))));
        if self.kind == Chatty {
            sent.extend(
                self.last_hash
                    .map(|hash| encode_client(ClientMsg::StateHash(hash))),
            );
            sent.push(vec![0x7a, 0x01, 0xff]);
        }
        self.round.clear();
        sent
    }

    fn receive(&mut self, datagram: &[u8]) -> Vec<Vec<u8>> {
        match decode_server(datagram) {
            _ if self.kind == ReadsAmbiguous
                && DatagramClass::of(datagram, SERVER_PACKET, SERVER_CORE)
                    == DatagramClass::Ambiguous =>
            {
                self.store(&Frames {
                    first_frame: self.next as u32,
                    frames: vec![vec![0, 0]],
                });
            }
            Some(ServerMsg::Frames(packet)) => self.store(&packet),
            Some(ServerMsg::MatchEnd(end))
                if self.end.is_none() && u64::from(end.frame_count) >= self.next =>
            {
                let end = *self.end.insert(end.frame_count.into());
                self.horizon = if self.kind == MissesLastFrames {
                    self.horizon.min(end)
                } else {
                    end
                };
                self.held.split_off(&end);
            }
            _ => {}
        }
        if self.kind == Eager {
            self.ask()
        } else {
            Vec::new()
        }
    }

    fn consume(&mut self) -> Option<(u32, Vec<u32>)> {
        let frame = if self.kind == SkipsHole {
            *self.held.keys().next()?
        } else {
            self.next
        };
        let inputs = self.held.remove(&frame)?;
        self.next = frame + 1;
        Some((
            if self.kind == FrameWrap {
                u32::from(frame as u16)
            } else {
                frame as u32
            },
            inputs,
        ))
    }

    fn is_finished(&self) -> bool {
        self.end
            .is_some_and(|end| end == self.next || self.kind == FinishesEarly)
    }

    fn report_hash(&mut self, frame: u32, hash: u64) -> Vec<Vec<u8>> {
        if u64::from(frame) >= self.next && self.kind != EarlyHash {
            return Vec::new();
        }
        if self.kind == DropsOldHash && u64::from(frame) + 256 < self.next {
            return Vec::new();
        }
        let hash = if self.kind == RoundedHash {
            hash as f64 as u64
        } else {
            hash
        };
        self.last_hash = Some(StateHash { frame, hash });
        vec![self.encode(ClientMsg::StateHash(StateHash { frame, hash }))]
    }
}

impl Deviant {
    fn encode(&self, member: ClientMsg) -> Vec<u8> {
        match (
            self.kind,
            matches!(member, ClientMsg::FrameRequest(_)),
            encode_client(member),
        ) {
            (NoEnvelope, true, datagram) => datagram[2..].to_vec(),
            (OddEncoding, _, datagram) => restyled(datagram, CLIENT_PACKET),
            (.., datagram) => datagram,
        }
    }

    fn window_end(&self) -> u64 {
        self.next + u64::from(self.config.window)
    }

    fn store(&mut self, packet: &Frames) {
        let seats = self.config.seats;
        let frames = match (self.kind, decode_frames(packet, seats)) {
            (KeepsGoodFrames, Err(_)) => (packet.first_frame..=u32::MAX)
                .zip(
                    packet
                        .frames
                        .iter()
                        .map_while(|bytes| decode_frame(bytes, seats).ok()),
                )
                .collect(),
            (DecodePanic, frames) => frames.expect("a frame decodes"),
            (_, frames) => frames.unwrap_or_default(),
        };
        for (number, inputs) in frames {
            let number = u64::from(number);
            let fits = self.kind == Unbounded
                || number + u64::from(self.kind == SmallWindow) < self.window_end();
            if self.end.is_none() && (fits || self.kind != NoLateJoin) {
                self.horizon = self.horizon.max(number + 1);
            }
            let is_wanted = number >= self.next && self.end.is_none_or(|end| number < end);
            if fits && is_wanted && (self.kind == Overwrites || !self.held.contains_key(&number)) {
                self.held.insert(number, inputs);
            }
        }
        if self.kind == StarvedRetry {
            for timer in self.timers.values_mut() {
                timer.0 = self.clock + u64::from(self.config.retry_ms);
            }
        }
    }

    fn missing(&self) -> Vec<u64> {
        let reach = if self.kind == ShortScan {
            4096
        } else {
            u32::MAX
        };
        let end = self
            .horizon
            .min(self.window_end())
            .min(self.next + u64::from(reach));
        let mut held = self.held.keys().peekable();
        let is_missing = |frame: &u64| held.next_if_eq(&frame).is_none();
        (self.next..end).filter(is_missing).collect()
    }

    fn ask(&mut self) -> Vec<Vec<u8>> {
        let mut missing = self.missing();
        let holes = match self.kind {
            FirstHoleOnly => 1,
            FewTimers => 100,
            _ => usize::MAX,
        };
        missing.truncate(
            missing
                .chunk_by(|a, b| a + 1 == *b)
                .take(holes)
                .map(<[u64]>::len)
                .sum(),
        );
        let tries = match self.kind {
            NoRetry => 1,
            GivesUp => 8,
            _ => u32::MAX,
        };
        let nothing_missing = missing.is_empty();
        missing.retain(|frame| {
            self.timers
                .get(frame)
                .is_none_or(|&(due, count)| due <= self.clock && count < tries)
        });
        let joins = |a: &u64, b: &u64| match self.kind {
            SmallRanges => false,
            WideRanges => (a + 1..*b).all(|between| self.held.contains_key(&between)) && b - a < 4,
            _ => a + 1 == *b,
        };
        let mut requests: Vec<FrameRequest> = self
            .last_request
            .filter(|_| self.kind == NeverSatisfied && nothing_missing)
            .into_iter()
            .collect();
        for run in missing.chunk_by(joins) {
            let asked: u32 = self
                .round
                .iter()
                .chain(&requests)
                .map(|request| request.to - request.from + 1)
                .sum();
            let (from, to) = (run[0] as u32, run[run.len() - 1] as u32);
            match self.kind {
                Greedy => requests.push(FrameRequest { from, to }),
                _ if self.round.len() + requests.len() == 4 || asked == 256 => break,
                IgnoresSingles | ShortRange if from == to => {}
                _ => requests.push(FrameRequest {
                    from,
                    to: (to - u32::from(self.kind == ShortRange)).min(from + 255 - asked),
                }),
            }
        }
        let retry_ms = u64::from(self.config.retry_ms);
        let wait = match self.kind {
            Storm => 0,
            ZeroIsNever if self.clock == 0 => 0,
            Eager => retry_ms / 2,
            Patient => 2 * retry_ms - 1,
            _ => retry_ms,
        };
        for request in &requests {
            for frame in request.from..=if self.kind == StampsFirst {
                request.from
            } else {
                request.to
            } {
                let timer = self.timers.entry(frame.into()).or_default();
                *timer = (self.clock + wait, timer.1 + 1);
            }
        }
        self.last_request = requests.last().copied().or(self.last_request);
        self.round.extend(&requests);
        requests
            .into_iter()
            .map(|request| self.encode(ClientMsg::FrameRequest(request)))
            .collect()
    }
}
