//! One player or spectator: a session whose clock and socket belong to the runner.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ggrs::{
    DesyncDetection, Frame, GgrsError, GgrsEvent, Message, NonBlockingSocket, P2PSession,
    PlayerType, SessionBuilder, SessionState, SpectatorSession,
};
use serde::Deserialize;
use serde_json::{json, Value};

use crate::clock::NOW_MS;
use crate::game::{widen, Game};
use crate::pacer::Pacer;
use crate::stdio::Result;

/// The library's default.
pub const TIMEOUT_MS: u64 = 2000;
/// The player who feeds the spectators.
const HOST: usize = 0;
/// The frames between two checksums, as in the library's example.
const CHECKSUM_INTERVAL: u32 = 100;

#[derive(Deserialize)]
pub struct Setup {
    node: usize,
    players: usize,
    #[serde(default)]
    spectators: usize,
    #[serde(default)]
    settings: Settings,
}

/// All of a node's settings in a `reset`, and those that change in a `step`.
#[derive(Default, Deserialize)]
struct Settings {
    /// In frames.
    input_delay: Option<usize>,
    saving: Option<String>,
}

impl Settings {
    fn is_sparse(&self) -> bool {
        self.saving.as_deref() == Some("sparse")
    }
}

#[derive(Deserialize)]
pub struct Step {
    now: u64,
    receive: Vec<Arrival>,
    #[serde(default)]
    input: u32,
    #[serde(default)]
    settings: Settings,
    #[serde(default)]
    spoil: bool,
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
    Player(Box<Player>),
    Spectator(Box<SpectatorSession<Game>>),
}

pub struct Node {
    session: Session,
    socket: Socket,
    game: Game,
    /// The `now` of its first step. The session is built before that is known, so its time counts from there.
    first_now: Option<u64>,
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
            builder = builder
                .with_input_delay(setup.settings.input_delay.unwrap_or(0))
                .with_sparse_saving_mode(setup.settings.is_sparse())
                .with_desync_detection_mode(DesyncDetection::On {
                    interval: CHECKSUM_INTERVAL,
                });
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
            let player = Player {
                session: builder.start_p2p_session(socket.clone())?,
                seat: setup.node,
                pacer: Pacer::default(),
                fed_frame: None,
            };
            Session::Player(player.into())
        };
        Ok(Self {
            session,
            socket,
            game: Game::default(),
            first_now: None,
            survives,
        })
    }

    pub fn step(&mut self, step: Step) -> Result<Value> {
        let first_now = *self.first_now.get_or_insert(step.now);
        let now = step.now.saturating_sub(first_now);
        NOW_MS.store(now.try_into()?, Relaxed);
        self.game.is_spoiled |= step.spoil;
        for Arrival { from, packet } in step.receive {
            // Like the library's own UDP socket, drop what does not decode.
            if let Ok(message) = bincode::deserialize(&packet) {
                self.socket.inbox.borrow_mut().push((from, message));
            }
        }
        let mut reply = match &mut self.session {
            Session::Player(player) => {
                if let Some(delay) = step.settings.input_delay {
                    player.session.set_input_delay(player.seat, delay)?;
                }
                player.session.poll_remote_clients();
                let news = News::of(player.session.events());
                let mut reply = if news.has_lost_a_node && !self.survives {
                    json!({ "state": "disconnected" })
                } else {
                    player.play(&mut self.game, now, step.input)?
                };
                reply["desync"] = news.has_desynced.into();
                reply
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

/// What a session's events say.
#[derive(Default)]
struct News {
    has_lost_a_node: bool,
    has_desynced: bool,
}

impl News {
    fn of(events: impl Iterator<Item = GgrsEvent<Game>>) -> Self {
        let mut news = Self::default();
        for event in events {
            match event {
                GgrsEvent::Disconnected { .. } => news.has_lost_a_node = true,
                GgrsEvent::DesyncDetected { .. } => news.has_desynced = true,
                _ => {}
            }
        }
        news
    }
}

struct Player {
    session: P2PSession<Game>,
    seat: usize,
    pacer: Pacer,
    /// The last frame for which the session has an input.
    fed_frame: Option<Frame>,
}

impl Player {
    fn play(&mut self, game: &mut Game, now: u64, token: u32) -> Result<Value> {
        let session = &mut self.session;
        let is_due = self.pacer.is_due(now, session.frames_ahead() > 0);
        if session.current_state() != SessionState::Running {
            return Ok(json!({ "state": "connecting" }));
        }
        let mut reply = json!({ "state": "playing", "seat": self.seat });
        // Only `advance_frame` rolls back, so without it nothing that has arrived is final yet.
        if !is_due {
            return Ok(reply);
        }
        // A session that is too far ahead stays on its frame. It keeps the first input that it was given
        // for that frame, and drops the later ones.
        let frame = Some(session.current_frame());
        reply["took"] = (frame != self.fed_frame).into();
        self.fed_frame = frame;
        session.add_local_input(self.seat, widen(token))?;
        game.run(session.advance_frame()?)?;
        let count = (session.confirmed_frame() + 1) as usize;
        reply["confirmed"] = game.confirm(count).into();
        reply["predicted"] = game.frames_past(count).into();
        Ok(reply)
    }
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
    let state = if News::of(session.events()).has_lost_a_node {
        "disconnected"
    } else {
        state
    };
    Ok(json!({ "state": state, "confirmed": game.confirm(usize::MAX) }))
}
