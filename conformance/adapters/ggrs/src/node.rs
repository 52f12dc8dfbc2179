//! One player or spectator: a session whose clock and socket belong to the runner.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ggrs::{
    GgrsError, GgrsEvent, Message, NonBlockingSocket, P2PSession, PlayerType, SessionBuilder,
    SessionState, SpectatorSession,
};
use serde::Deserialize;
use serde_json::{json, Value};

use crate::clock::NOW_MS;
use crate::game::{widen, Game};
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
}

#[derive(Deserialize)]
pub struct Step {
    now: i64,
    receive: Vec<Arrival>,
    #[serde(default)]
    input: u32,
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

pub struct Node {
    seat: usize,
    session: Session,
    socket: Socket,
    game: Game,
    /// Whether it plays on when another node has disconnected.
    survives: bool,
}

impl Node {
    pub fn new(setup: &Setup, survives: bool) -> Result<Self> {
        NOW_MS.store(0, Relaxed);
        let socket = Socket::default();
        let mut builder = SessionBuilder::new()
            .with_num_players(setup.players)?
            .with_disconnect_timeout(Duration::from_millis(TIMEOUT_MS));
        let session = if setup.node > setup.players {
            // At the default speed of 1, a spectator that has fallen behind never catches up.
            let builder = builder.with_catchup_speed(8)?;
            Session::Spectator(builder.start_spectator_session(HOST, socket.clone()).into())
        } else {
            for node in 0..setup.players {
                let is_local = node == setup.node;
                let kind = if is_local {
                    PlayerType::Local
                } else {
                    PlayerType::Remote(node)
                };
                builder = builder.add_player(kind, node)?;
            }
            if setup.node == HOST {
                for node in (setup.players + 1..).take(setup.spectators) {
                    builder = builder.add_player(PlayerType::Spectator(node), node)?;
                }
            }
            Session::Player(builder.start_p2p_session(socket.clone())?.into())
        };
        Ok(Self {
            seat: setup.node,
            session,
            socket,
            game: Game::default(),
            survives,
        })
    }

    pub fn step(&mut self, step: Step) -> Result<Value> {
        NOW_MS.store(step.now, Relaxed);
        for Arrival { from, packet } in step.receive {
            // Like the library's own UDP socket, drop what does not decode.
            if let Ok(message) = bincode::deserialize(&packet) {
                self.socket.inbox.borrow_mut().push((from, message));
            }
        }
        let mut reply = match &mut self.session {
            Session::Player(session) => {
                session.poll_remote_clients();
                if has_lost_a_node(session.events()) && !self.survives {
                    json!({ "state": "disconnected" })
                } else {
                    play(session, &mut self.game, self.seat, step.input)?
                }
            }
            Session::Spectator(session) => watch(session, &mut self.game)?,
        };
        let mut send = Vec::new();
        for (to, message) in self.socket.outbox.take() {
            send.push(json!({ "to": to, "packet": hex::encode(bincode::serialize(&message)?) }));
        }
        reply["send"] = send.into();
        Ok(reply)
    }
}

fn has_lost_a_node(mut events: impl Iterator<Item = GgrsEvent<Game>>) -> bool {
    events.any(|event| matches!(event, GgrsEvent::Disconnected { .. }))
}

fn play(session: &mut P2PSession<Game>, game: &mut Game, seat: usize, token: u32) -> Result<Value> {
    if session.current_state() != SessionState::Running {
        return Ok(json!({ "state": "connecting" }));
    }
    let before = session.current_frame();
    session.add_local_input(seat, widen(token))?;
    game.run(session.advance_frame()?)?;
    // A session that is too far ahead stays on its frame.
    let took = session.current_frame() > before;
    let confirmed = game.confirm((session.confirmed_frame() + 1) as usize);
    Ok(json!({ "state": "playing", "seat": seat, "took": took, "confirmed": confirmed }))
}

fn watch(session: &mut SpectatorSession<Game>, game: &mut Game) -> Result<Value> {
    let state = match session.advance_frame() {
        Err(GgrsError::NotSynchronized) => "connecting",
        Err(GgrsError::PredictionThreshold) => "playing",
        requests => {
            game.run(requests?)?;
            "playing"
        }
    };
    let state = if has_lost_a_node(session.events()) {
        "disconnected"
    } else {
        state
    };
    Ok(json!({ "state": state, "confirmed": game.confirm(usize::MAX) }))
}
