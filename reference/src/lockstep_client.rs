//! The lockstep client: inputs out, frames in, and repair with retry.

use std::collections::BTreeMap;

use tickspec_proto::client_packet::Msg as ClientMsg;
use tickspec_proto::server_packet::Msg as ServerMsg;
use tickspec_proto::{FrameRequest, Frames, InputCmd, StateHash};

use crate::ConfigError;
use crate::codec::{self, Frame, MAX_SEATS};
use crate::config::within;
use crate::frame_buffer::FrameBuffer;

/// The most requests that one tick sends.
pub const MAX_REQUESTS: usize = 4;
/// The most frames that one tick asks for.
pub const MAX_REQUESTED_FRAMES: usize = 256;

/// A client's settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Config {
    /// 1 to 16.
    pub seats: usize,
    /// How far ahead frames are stored: 1 to 65,536.
    pub window: u32,
    /// How long to wait before asking again: 2 to 60,000.
    pub retry_ms: u32,
}

impl Config {
    /// The default settings for this many seats.
    pub fn new(seats: usize) -> Self {
        Self {
            seats,
            window: 4096,
            retry_ms: 200,
        }
    }
}

/// Sends a player's input, and gives the game every frame in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LockstepClient {
    config: Config,
    buffer: FrameBuffer,
    /// How many frames are known to exist.
    horizon: u64,
    frame_count: Option<u32>,
    /// For each frame asked for lately, the milliseconds until it may be asked for again.
    waits: BTreeMap<u32, u32>,
}

impl LockstepClient {
    /// Makes a client that has seen nothing. It can join a match at any point.
    pub fn new(config: Config) -> Result<Self, ConfigError> {
        within("seats", config.seats, 1..=MAX_SEATS)?;
        within("window", config.window, 1..=65_536)?;
        within("retry_ms", config.retry_ms, 2..=60_000)?;
        Ok(Self {
            config,
            buffer: FrameBuffer::default(),
            horizon: 0,
            frame_count: None,
            waits: BTreeMap::new(),
        })
    }

    /// Advances the clock, and returns the datagrams to send: the input, then any requests.
    pub fn tick(&mut self, elapsed_ms: u32, input: u32) -> Vec<Vec<u8>> {
        let mut members = Vec::new();
        // [lockstep_client.input.every_tick] [lockstep_client.input.frame_index]
        if self.frame_count.is_none() {
            members.push(ClientMsg::InputCmd(InputCmd {
                frame_index: self.next_frame(),
                input,
            }));
        }
        members.extend(
            self.requests(elapsed_ms)
                .into_iter()
                .map(ClientMsg::FrameRequest),
        );
        // [lockstep_client.send.valid]
        members.into_iter().map(codec::encode_client).collect()
    }

    /// Takes a datagram from the room.
    pub fn receive(&mut self, datagram: &[u8]) {
        match codec::decode_server(datagram) {
            Some(ServerMsg::Frames(packet)) => self.store(&packet),
            Some(ServerMsg::MatchEnd(end)) => self.learn_end(end.frame_count),
            // [lockstep_client.packet.drop]
            _ => {}
        }
    }

    fn store(&mut self, packet: &Frames) {
        for (number, inputs) in codec::decode_frames(packet, self.config.seats).unwrap_or_default()
        {
            // [lockstep_client.repair.late_join]
            if self.frame_count.is_none() {
                self.horizon = self.horizon.max(u64::from(number) + 1);
            }
            // [lockstep_client.window.store] [lockstep_client.window.bound]
            if u64::from(number) < self.wanted_end() {
                // [lockstep_client.frames.content] Tails repeat frames, so refusals are routine.
                self.buffer.add_frame(number, inputs).ok();
            }
        }
    }

    /// One past the last frame that is both in the window and below the horizon.
    fn wanted_end(&self) -> u64 {
        self.horizon
            .min(u64::from(self.next_frame()) + u64::from(self.config.window))
    }

    /// Gives the game the next frame and its number, if it is ready.
    pub fn consume(&mut self) -> Option<(u32, Frame)> {
        // [lockstep_client.frames.order]
        self.buffer
            .try_consume_next()
            .map(|consumed| (consumed.frame, consumed.inputs))
    }

    fn requests(&mut self, elapsed_ms: u32) -> Vec<FrameRequest> {
        // [lockstep_client.repair.retry]
        self.waits.retain(|_, wait| {
            *wait = wait.saturating_sub(elapsed_ms);
            *wait > 0
        });
        // [lockstep_client.repair.ask] [lockstep_client.repair.every_gap]
        // [lockstep_client.repair.needed] [lockstep_client.repair.exact]
        // [lockstep_client.repair.pace] [lockstep_client.repair.limit]
        let due = (u64::from(self.next_frame())..self.wanted_end())
            .map(|frame| frame as u32)
            .filter(|frame| !self.waits.contains_key(frame) && !self.buffer.holds(*frame))
            .take(MAX_REQUESTED_FRAMES);
        let mut requests: Vec<FrameRequest> = Vec::new();
        for frame in due {
            let is_full = requests.len() == MAX_REQUESTS;
            match requests.last_mut() {
                Some(request) if request.to + 1 == frame => request.to = frame,
                _ if is_full => break,
                _ => requests.push(FrameRequest {
                    from: frame,
                    to: frame,
                }),
            }
        }

        for frame in requests
            .iter()
            .flat_map(|request| request.from..=request.to)
        {
            self.waits.insert(frame, self.config.retry_ms);
        }
        requests
    }

    fn learn_end(&mut self, frame_count: u32) {
        // [lockstep_client.end.count]
        if self.frame_count.is_none() && frame_count >= self.next_frame() {
            self.frame_count = Some(frame_count);
            self.horizon = frame_count.into();
            self.buffer.discard_from(frame_count);
        }
    }

    /// Whether the match has ended, and the game has been given all of it.
    pub fn is_finished(&self) -> bool {
        // [lockstep_client.end.finished]
        self.frame_count == Some(self.next_frame())
    }

    /// Returns the datagram that reports the game's hash after `frame`, if that has been consumed.
    pub fn report_hash(&self, frame: u32, hash: u64) -> Option<Vec<u8>> {
        // [lockstep_client.hash.report] [lockstep_client.hash.consumed]
        (frame < self.next_frame())
            .then(|| codec::encode_client(ClientMsg::StateHash(StateHash { frame, hash })))
    }

    /// The number of the next frame to consume.
    pub fn next_frame(&self) -> u32 {
        self.buffer.next_frame()
    }
}
