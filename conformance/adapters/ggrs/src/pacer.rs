//! A fixed timestep, as in ggrs's example `ex_game_p2p.rs`. It holds no netcode.

/// The length of a game frame. It is the role's default `tick_ms`.
const FRAME_US: u64 = 16_000;

#[derive(Default)]
pub struct Pacer {
    last_ms: u64,
    /// The time that has passed and has not been played.
    owed_us: u64,
}

impl Pacer {
    /// Whether a game frame is due in this step.
    pub fn is_due(&mut self, now_ms: u64, is_ahead: bool) -> bool {
        self.owed_us += now_ms.saturating_sub(self.last_ms) * 1000;
        self.last_ms = now_ms;
        // A player who is ahead runs a tenth slower, so that the others catch up.
        let frame_us = if is_ahead {
            FRAME_US + FRAME_US / 10
        } else {
            FRAME_US
        };
        if self.owed_us < frame_us {
            return false;
        }
        // The example plays all that it owes at once. A step has only one token, which a second frame
        // would double, so a slow machine plays slowly and a longer debt is forgiven.
        self.owed_us = (self.owed_us - frame_us).min(FRAME_US);
        true
    }
}
