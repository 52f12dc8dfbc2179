//! A lockstep client. Start `tickspec serve --seats 1 --frames 150`, then run
//! `cargo run --example lockstep [ADDRESS]`.

use std::time::Duration;

use tickspec_reference::codec::InputWord;
use tickspec_reference::udp::{JoinOptions, LockstepSession};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let address = std::env::args()
        .nth(1)
        .unwrap_or("127.0.0.1:5000".to_owned());
    let mut session = LockstepSession::join(address, &JoinOptions::default())?;
    let tick_ms = (session.welcome().tick_us / 1000).max(1);
    println!(
        "seat {} of {}",
        session.welcome().seat,
        session.welcome().seats
    );

    // The whole game: a hash of every input so far. Every client computes the same one.
    let (mut state, mut frames, mut angle) = (0u64, 0, 0u8);
    while !session.is_finished() {
        std::thread::sleep(Duration::from_millis(tick_ms.into()));
        angle = angle.wrapping_add(1);
        let input = InputWord {
            buttons: 1,
            angle,
            strength: 255,
            aim: 0,
        }
        .pack();
        for (frame, inputs) in session.tick(tick_ms, input)? {
            state = inputs.iter().fold(state, |state, &word| {
                state.wrapping_mul(31).wrapping_add(word.into())
            });
            frames = frame + 1;
            if frame % 30 == 0 {
                session.report_hash(frame, state)?;
                println!("frame {frame}: {inputs:08x?}");
            }
        }
    }
    println!("the match ended after {frames} frames, in state {state:016x}");
    Ok(())
}
