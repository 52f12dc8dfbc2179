//! One player or spectator: a session whose clock and socket belong to the runner.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Arc;
use std::time::{Duration, Instant};

use fortress_rollback::network::codec;
use fortress_rollback::{
    DisconnectBehavior, FortressError, FortressEvent, Message, NonBlockingSocket, P2PSession,
    PlayerHandle, PlayerType, ProtocolConfig, SessionBuilder, SessionState, SpectatorSession,
};
use serde::Deserialize;
use serde_json::{json, Value};

use crate::game::Game;
use crate::stdio::Result;

/// The library's default.
pub const TIMEOUT_MS: u64 = 2000;
/// The player who feeds the spectators.
const HOST: usize = 0;

#[derive(Deserialize)]
pub struct Setup {
    node: usize,
    players: usize,
    #[serde(default)]
    spectators: usize,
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

enum Session {
    Player(Box<P2PSession<Game>>),
    Spectator(Box<SpectatorSession<Game>>),
}

pub struct Peer {
    session: Session,
    socket: Socket,
    game: Game,
    now: Arc<AtomicU64>,
    seat: usize,
    /// Whether it plays on when another node has disconnected.
    survives: bool,
    disconnected: bool,
}

impl Peer {
    pub fn new(setup: &Setup, survives: bool) -> Result<Self> {
        let now = Arc::new(AtomicU64::new(0));
        let start = Instant::now();
        let elapsed = Arc::clone(&now);
        let mut builder = SessionBuilder::new()
            .with_num_players(setup.players)?
            .with_disconnect_timeout(Duration::from_millis(TIMEOUT_MS))
            .with_protocol_config(ProtocolConfig {
                clock: Some(Arc::new(move || {
                    start + Duration::from_millis(elapsed.load(Relaxed))
                })),
                protocol_rng_seed: Some(setup.seed),
                ..ProtocolConfig::default()
            });
        if survives {
            builder = builder.with_disconnect_behavior(DisconnectBehavior::ContinueWithout);
        }
        let socket = Socket::default();
        let session = if setup.node > setup.players {
            // At the default speed of 1, a spectator that has fallen behind never catches up.
            let session = builder
                .with_catchup_speed(8)?
                .start_spectator_session(HOST, socket.clone());
            Session::Spectator(
                session
                    .ok_or("the spectator's settings are refused")?
                    .into(),
            )
        } else {
            builder = builder.add_local_player(setup.node)?;
            for node in (0..setup.players).filter(|&node| node != setup.node) {
                builder = builder.add_remote_player(node, node)?;
            }
            if setup.node == HOST {
                for node in (setup.players + 1..).take(setup.spectators) {
                    builder =
                        builder.add_player(PlayerType::Spectator(node), PlayerHandle::new(node))?;
                }
            }
            Session::Player(builder.start_p2p_session(socket.clone())?.into())
        };
        Ok(Self {
            session,
            socket,
            game: Game::default(),
            now,
            seat: setup.node,
            survives,
            disconnected: false,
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
        let result = match &mut self.session {
            _ if self.disconnected => Ok(Value::Null),
            Session::Player(session) => {
                session.poll_remote_clients();
                self.disconnected = has_lost_a_node(session.events()) && !self.survives;
                play(session, &mut self.game, self.seat, step.input.unwrap_or(0))
            }
            Session::Spectator(session) => {
                let result = watch(session, &mut self.game);
                self.disconnected = has_lost_a_node(session.events());
                result
            }
        };
        let mut reply = match result {
            Ok(reply) if !self.disconnected => reply,
            Ok(_) => json!({ "state": "disconnected" }),
            // A damaged packet may make the library give up on the match, which is no crash.
            Err(error) if error.is::<FortressError>() => {
                eprintln!("{error}");
                self.disconnected = true;
                json!({ "state": "disconnected" })
            }
            Err(error) => return Err(error),
        };
        let mut send = Vec::new();
        for (to, message) in self.socket.outbox.take() {
            send.push(json!({ "to": to, "packet": hex::encode(codec::encode(&message)?) }));
        }
        reply["send"] = send.into();
        Ok(reply)
    }
}

fn has_lost_a_node(mut events: impl Iterator<Item = FortressEvent<Game>>) -> bool {
    events.any(|event| matches!(event, FortressEvent::Disconnected { .. }))
}

fn play(session: &mut P2PSession<Game>, game: &mut Game, seat: usize, token: u32) -> Result<Value> {
    if session.current_state() != SessionState::Running {
        // A session that gives up on the match goes back to synchronising.
        let has_played = session.current_frame().as_usize() > Some(0);
        return Ok(json!({ "state": if has_played { "disconnected" } else { "connecting" } }));
    }
    let before = session.current_frame();
    session.add_local_input(PlayerHandle::new(seat), token)?;
    game.run(session.advance_frame()?)?;
    // A session that is too far ahead stays on its frame.
    let took = session.current_frame() > before;
    // Round a leaver, the session may call a frame confirmed before it has rolled back to it. None
    // older than the prediction window can change.
    let settled = session
        .current_frame()
        .as_usize()
        .unwrap_or(0)
        .saturating_sub(session.max_prediction() + 1);
    let count = session
        .confirmed_frame()
        .as_usize()
        .map_or(0, |last| last + 1);
    let confirmed = game.confirm(count.min(settled));
    Ok(json!({ "state": "playing", "seat": seat, "took": took, "confirmed": confirmed }))
}

fn watch(session: &mut SpectatorSession<Game>, game: &mut Game) -> Result<Value> {
    let state = match session.advance_frame() {
        Err(FortressError::NotSynchronized) => "connecting",
        Err(FortressError::PredictionThreshold) => "playing",
        requests => {
            game.run(requests?)?;
            "playing"
        }
    };
    Ok(json!({ "state": state, "confirmed": game.confirm(usize::MAX) }))
}
