//! A rollback game on ggrs, with its own socket and clock, played by bots: `ggrs-game PEERS SEAT`.

use std::error::Error;
use std::net::SocketAddr;
use std::time::Duration;

use ggrs::{
    Config, GgrsEvent, GgrsRequest, PlayerType, PredictRepeatLast, SessionBuilder, SessionState,
    UdpNonBlockingSocket,
};

const TICK: Duration = Duration::from_millis(16);

#[derive(Clone, Default)]
struct State {
    hash: u64,
    /// For each seat, how many of its inputs have been applied.
    applied: Vec<u64>,
}

/// The state after each frame. The newest are predictions.
#[derive(Default)]
struct Game(Vec<State>);

impl Config for Game {
    type Input = u8;
    type InputPredictor = PredictRepeatLast;
    /// How many frames have been played.
    type State = usize;
    type Address = SocketAddr;
}

impl Game {
    fn run(&mut self, request: GgrsRequest<Self>) {
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                cell.save(frame, Some(self.0.len()), None)
            }
            GgrsRequest::LoadGameState { cell, .. } => {
                self.0.truncate(cell.load().expect("it was saved"))
            }
            GgrsRequest::AdvanceFrame { inputs } => {
                let mut state = self.0.last().cloned().unwrap_or_default();
                state.applied.resize(inputs.len(), 0);
                for (seat, (input, _)) in inputs.into_iter().enumerate() {
                    state.hash = (state.hash ^ u64::from(input)).wrapping_mul(0x100_0000_01b3);
                    state.applied[seat] += u64::from(input != 0);
                }
                self.0.push(state);
            }
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, peers, seat] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: ggrs-game PEERS SEAT".into());
    };
    let peers: Vec<SocketAddr> = peers.split(',').map(str::parse).collect::<Result<_, _>>()?;
    let seat: usize = seat.parse()?;
    let mut builder = SessionBuilder::<Game>::new().with_num_players(peers.len())?;
    for (other, &address) in peers.iter().enumerate() {
        let kind = if other == seat {
            PlayerType::Local
        } else {
            PlayerType::Remote(address)
        };
        builder = builder.add_player(kind, other)?;
    }
    let port = peers.get(seat).ok_or("SEAT is not among PEERS")?.port();
    let mut session = builder.start_p2p_session(UdpNonBlockingSocket::bind_to_port(port)?)?;

    let (mut game, mut printed) = (Game::default(), 0);
    loop {
        std::thread::sleep(TICK);
        session.poll_remote_clients();
        if session
            .events()
            .any(|event| matches!(event, GgrsEvent::Disconnected { .. }))
        {
            println!("tickspec disconnected");
            return Ok(());
        } else if session.current_state() != SessionState::Running {
            continue;
        }
        // The bot changes its mind every few frames, so that predictions miss.
        let input = (session.current_frame() as usize / (3 + seat) % 255 + 1) as u8;
        session.add_local_input(seat, input)?;
        session
            .advance_frame()?
            .into_iter()
            .for_each(|request| game.run(request));
        // Only a confirmed frame is final.
        while printed < game.0.len() && printed as i32 <= session.confirmed_frame() {
            let State { hash, applied } = &game.0[printed];
            let counts = Vec::from_iter(applied.iter().map(u64::to_string)).join(",");
            println!("tickspec frame={printed} hash={hash:x} inputs={counts}");
            printed += 10;
        }
    }
}
