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

/// A game that only records its inputs, so a saved state is the number of frames played.
struct Game;

impl Config for Game {
    type Input = u32;
    type State = usize;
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
    /// The inputs that the game ran on, by frame and then by seat. The newest are predictions.
    played: Vec<Vec<u32>>,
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
            let took = self.advance(step.input.unwrap_or(0))?;
            let confirmed = self.newly_confirmed();
            json!({ "state": "playing", "seat": self.seat, "took": took, "confirmed": confirmed })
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
                    cell.save(frame, Some(self.played.len()), None);
                }
                FortressRequest::LoadGameState { cell, .. } => {
                    self.played
                        .truncate(cell.load().ok_or("a rollback to an unsaved frame")?);
                }
                FortressRequest::AdvanceFrame { inputs } => {
                    self.played
                        .push(inputs.iter().map(|&(input, _)| input).collect());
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
        for (frame, words) in self
            .played
            .iter()
            .enumerate()
            .take(count)
            .skip(self.reported)
        {
            let inputs: Vec<_> = words
                .iter()
                .map(|&word| if word == 0 { vec![] } else { vec![word] })
                .collect();
            frames.push(json!({ "frame": frame, "inputs": inputs }));
        }
        self.reported += frames.len();
        frames
    }
}
