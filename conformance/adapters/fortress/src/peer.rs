//! One player: a `P2PSession` whose clock and socket belong to the runner.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Arc;
use std::time::{Duration, Instant};

use fortress_rollback::network::codec;
use fortress_rollback::{
    Config, FortressEvent, FortressRequest, Message, NonBlockingSocket, P2PSession, PlayerHandle,
    ProtocolConfig, SessionBuilder, SessionState,
};
use serde::Deserialize;
use serde_json::{json, Value};

use crate::stdio::Result;

/// The library's default.
pub const TIMEOUT_MS: u64 = 2000;

#[derive(Deserialize)]
pub struct Setup {
    node: usize,
    players: usize,
    seed: u64,
}

#[derive(Deserialize)]
pub struct Step {
    now: u64,
    receive: Option<Vec<Arrival>>,
    input: Option<u32>,
}

#[derive(Deserialize)]
struct Arrival {
    from: usize,
    #[serde(with = "hex")]
    packet: Vec<u8>,
}

/// A game that records its inputs, and whose state is a hash of them.
struct Game;

impl Config for Game {
    type Input = u32;
    /// How many frames have been played, and the state.
    type State = (usize, u64);
    type Address = usize;
}

/// Messages, each with the node at the other end.
type Queue = Rc<RefCell<Vec<(usize, Message)>>>;

#[derive(Clone, Default)]
struct Socket {
    inbox: Queue,
    outbox: Queue,
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, to: &usize) {
        self.outbox.borrow_mut().push((*to, message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        self.inbox.take()
    }
}

pub struct Peer {
    session: P2PSession<Game>,
    socket: Socket,
    now: Arc<AtomicU64>,
    seat: usize,
    disconnected: bool,
    state: u64,
    /// For each frame, the inputs that it last ran on and the state after it. The newest are
    /// predictions.
    played: Vec<(Vec<u32>, u64)>,
    /// How many frames the runner has been told are final.
    reported: usize,
}

impl Peer {
    pub fn new(setup: &Setup) -> Result<Self> {
        let now = Arc::new(AtomicU64::new(0));
        let (start, elapsed) = (Instant::now(), Arc::clone(&now));
        let mut builder = SessionBuilder::new()
            .with_num_players(setup.players)?
            .with_disconnect_timeout(Duration::from_millis(TIMEOUT_MS))
            .with_protocol_config(ProtocolConfig {
                clock: Some(Arc::new(move || {
                    start + Duration::from_millis(elapsed.load(Relaxed))
                })),
                protocol_rng_seed: Some(setup.seed),
                ..ProtocolConfig::default()
            })
            .add_local_player(setup.node)?;
        for node in (0..setup.players).filter(|&node| node != setup.node) {
            builder = builder.add_remote_player(node, node)?;
        }
        let socket = Socket::default();
        Ok(Self {
            session: builder.start_p2p_session(socket.clone())?,
            socket,
            now,
            seat: setup.node,
            disconnected: false,
            state: 0,
            played: Vec::new(),
            reported: 0,
        })
    }

    pub fn step(&mut self, step: Step) -> Result<Value> {
        self.now.store(step.now, Relaxed);
        for Arrival { from, packet } in step.receive.unwrap_or_default() {
            // Like the library's own UDP socket, drop what does not decode.
            if let Ok((message, _)) = codec::decode_message(&packet) {
                self.socket.inbox.borrow_mut().push((from, message));
            }
        }
        self.session.poll_remote_clients();
        self.disconnected |= self
            .session
            .events()
            .any(|event| matches!(event, FortressEvent::Disconnected { .. }));

        let mut reply = if self.disconnected {
            json!({ "state": "disconnected" })
        } else if self.session.current_state() == SessionState::Running {
            match self.advance(step.input.unwrap_or(0)) {
                Ok(took) => {
                    let confirmed = self.newly_confirmed();
                    json!({ "state": "playing", "seat": self.seat, "took": took, "confirmed": confirmed })
                }
                // A damaged packet may make the library give up on the match, which is no crash.
                Err(error) if error.is::<fortress_rollback::FortressError>() => {
                    eprintln!("{error}");
                    self.disconnected = true;
                    json!({ "state": "disconnected" })
                }
                Err(error) => return Err(error),
            }
        } else {
            json!({ "state": "connecting" })
        };
        let mut send = Vec::new();
        for (to, message) in self.socket.outbox.take() {
            send.push(json!({ "to": to, "packet": hex::encode(codec::encode(&message)?) }));
        }
        reply["send"] = send.into();
        Ok(reply)
    }

    /// Runs the game. Returns false if the session is too far ahead to move on from `input`.
    fn advance(&mut self, input: u32) -> Result<bool> {
        let before = self.session.current_frame();
        self.session
            .add_local_input(PlayerHandle::new(self.seat), input)?;
        for request in self.session.advance_frame()? {
            match request {
                FortressRequest::SaveGameState { cell, frame } => {
                    cell.save(frame, Some((self.played.len(), self.state)), None);
                }
                FortressRequest::LoadGameState { cell, .. } => {
                    let (frames, state) = cell.load().ok_or("a rollback to an unsaved frame")?;
                    self.played.truncate(frames);
                    self.state = state;
                }
                FortressRequest::AdvanceFrame { inputs } => {
                    let words: Vec<u32> = inputs.iter().map(|&(input, _)| input).collect();
                    for &word in &words {
                        self.state = (self.state ^ u64::from(word)).wrapping_mul(0x100_0000_01b3);
                    }
                    self.played.push((words, self.state));
                }
            }
        }
        Ok(self.session.current_frame() > before)
    }

    /// Reports what the game played, and not the session's own record of the inputs, so that a
    /// missed rollback breaks `stack.frames.agree`.
    fn newly_confirmed(&mut self) -> Vec<Value> {
        let count = self
            .session
            .confirmed_frame()
            .as_usize()
            .map_or(0, |last| last + 1);
        let mut frames = Vec::new();
        for frame in self.reported..count.min(self.played.len()) {
            let (words, state) = &self.played[frame];
            let inputs: Vec<[u32; 1]> = words.iter().map(|&word| [word]).collect();
            frames.push(json!({ "frame": frame, "inputs": inputs, "hash": state }));
        }
        self.reported += frames.len();
        frames
    }
}
