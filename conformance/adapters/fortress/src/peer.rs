//! One player or spectator: a session whose clock and socket belong to the runner.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Arc;
use std::time::{Duration, Instant};

use fortress_rollback::network::codec;
use fortress_rollback::{
    DisconnectBehavior, FortressError, FortressEvent, Frame, InvalidRequestKind, Message,
    NonBlockingSocket, P2PSession, PlayerHandle, PlayerType, ProtocolConfig, SaveMode,
    SessionBuilder, SessionState, SpectatorSession,
};
use serde::Deserialize;
use serde_json::{json, Value};

use crate::game::Game;
use crate::pacer::Pacer;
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
    receive: Option<Vec<Arrival>>,
    input: Option<u32>,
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

pub struct Peer {
    session: Session,
    socket: Socket,
    game: Game,
    /// The `now` of its first step. The session is built before that is known, so its time counts from there.
    first_now: Option<u64>,
    now: Arc<AtomicU64>,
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
            let save_mode = if setup.settings.is_sparse() {
                SaveMode::Sparse
            } else {
                SaveMode::EveryFrame
            };
            // Desync detection is on by default.
            builder = builder
                .with_input_delay(setup.settings.input_delay.unwrap_or(0))?
                .with_save_mode(save_mode)
                .add_local_player(setup.node)?;
            for node in (0..setup.players).filter(|&node| node != setup.node) {
                builder = builder.add_remote_player(node, node)?;
            }
            if setup.node == HOST {
                for node in (setup.players + 1..).take(setup.spectators) {
                    builder =
                        builder.add_player(PlayerType::Spectator(node), PlayerHandle::new(node))?;
                }
            }
            let player = Player {
                session: builder.start_p2p_session(socket.clone())?,
                seat: PlayerHandle::new(setup.node),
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
            now,
            survives,
            disconnected: false,
        })
    }

    pub fn step(&mut self, step: Step) -> Result<Value> {
        let first_now = *self.first_now.get_or_insert(step.now);
        let now = step.now.saturating_sub(first_now);
        self.now.store(now, Relaxed);
        self.game.is_spoiled |= step.spoil;
        for Arrival { from, packet } in step.receive.unwrap_or_default() {
            // Like the library's own UDP socket, drop what does not decode.
            if let Ok((message, _)) = codec::decode_message(&packet) {
                self.socket.inbox.borrow_mut().push((from, message));
            }
        }
        let mut has_desynced = false;
        let result = match &mut self.session {
            _ if self.disconnected => Ok(Value::Null),
            Session::Player(player) => {
                if let Some(delay) = step.settings.input_delay {
                    player.set_input_delay(delay)?;
                }
                player.session.poll_remote_clients();
                let news = News::of(player.session.events());
                self.disconnected = news.has_lost_a_node && !self.survives;
                has_desynced = news.has_desynced;
                player.play(&mut self.game, now, step.input.unwrap_or(0))
            }
            Session::Spectator(session) => {
                let result = watch(session, &mut self.game);
                self.disconnected = News::of(session.events()).has_lost_a_node;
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
        reply["desync"] = has_desynced.into();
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
    fn of(events: impl Iterator<Item = FortressEvent<Game>>) -> Self {
        let mut news = Self::default();
        for event in events {
            match event {
                FortressEvent::Disconnected { .. } => news.has_lost_a_node = true,
                FortressEvent::DesyncDetected { .. } => news.has_desynced = true,
                _ => {}
            }
        }
        news
    }
}

struct Player {
    session: P2PSession<Game>,
    seat: PlayerHandle,
    pacer: Pacer,
    /// The last frame for which the session has an input.
    fed_frame: Option<Frame>,
}

impl Player {
    fn set_input_delay(&mut self, delay: usize) -> Result<()> {
        match self.session.set_input_delay(self.seat, delay) {
            // The library documents both refusals, and keeps the delay that it had.
            Err(FortressError::InvalidRequestStructured {
                kind:
                    InvalidRequestKind::InputDelayDecreaseUnsupported { .. }
                    | InvalidRequestKind::InputDelayMidSessionPendingOutputFull { .. },
            }) => Ok(()),
            result => Ok(result?),
        }
    }

    fn play(&mut self, game: &mut Game, now: u64, token: u32) -> Result<Value> {
        let session = &mut self.session;
        let is_due = self.pacer.is_due(now, session.frames_ahead() > 0);
        if session.current_state() != SessionState::Running {
            // A session that gives up on the match goes back to synchronising.
            let has_played = session.current_frame().as_usize() > Some(0);
            return Ok(json!({ "state": if has_played { "disconnected" } else { "connecting" } }));
        }
        let mut reply = json!({ "state": "playing", "seat": self.seat.as_usize() });
        // Only `advance_frame` rolls back, so without it nothing that has arrived is final yet.
        if !is_due {
            return Ok(reply);
        }
        // A session that is too far ahead stays on its frame. It keeps the first input that it was given
        // for that frame, and drops the later ones.
        let frame = Some(session.current_frame());
        reply["took"] = (frame != self.fed_frame).into();
        self.fed_frame = frame;
        session.add_local_input(self.seat, token)?;
        game.run(session.advance_frame()?)?;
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
        reply["confirmed"] = game.confirm(count.min(settled)).into();
        reply["predicted"] = game.frames_past(count).into();
        Ok(reply)
    }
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
