//! A snapshot client. Start `tickspec serve --authority --seats 1`, then run
//! `cargo run --example predict [ADDRESS]`.

use std::time::{Duration, Instant};

use tickspec_reference::{Client, PlayerInput, Position};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut client = match std::env::args().nth(1) {
        Some(address) => Client::new(address)?,
        None => Client::new("127.0.0.1:5000")?,
    };

    let input = PlayerInput::Move {
        target: Position { x: 100.0, y: 200.0 },
    };
    client.predict_input(input);

    let mut last_frame = Instant::now();
    for frame in 0..1800 {
        std::thread::sleep(Duration::from_millis(16));
        let delta_time = std::mem::replace(&mut last_frame, Instant::now())
            .elapsed()
            .as_secs_f32();
        client.update(delta_time)?;

        let snapshot = client.get_frontend_snapshot();
        let has_arrived = snapshot
            .units
            .iter()
            .any(|unit| unit.position == (100.0, 200.0));
        for unit in snapshot
            .units
            .iter()
            .filter(|_| frame % 30 == 0 || has_arrived)
        {
            println!(
                "{:5.2} s: {} {} is at {:.1?}",
                snapshot.game_time, unit.unit_type, unit.id, unit.position
            );
        }
        if has_arrived {
            return Ok(());
        }
    }
    Err("the unit did not arrive; is the server waiting for more players?".into())
}
