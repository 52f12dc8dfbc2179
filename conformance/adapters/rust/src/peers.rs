//! A small peer-to-peer rollback library, and a tiny game to play on it.
//!
//! Each peer simulates a frame without waiting for the others' inputs, and guesses that they are
//! unchanged. When a guess proves wrong, it loads the state from before that frame and simulates
//! again. Times are in milliseconds.
//!
//! There is one kind of datagram, which goes to every peer in every update. It is a list of
//! little-endian 32-bit words:
//!
//! ```text
//! ack       how many of the receiver's inputs the sender has
//! checked   how many frames the sender has simulated with no guess
//! checksum  of its state after those frames
//! first     the frame of the first input
//! input...  the sender's inputs that the receiver has not acknowledged
//! ```
//!
//! The match ends for everyone when a peer falls silent. A session trusts its peers and the UDP
//! checksum, and keeps every input in memory.

use std::collections::BTreeMap;

pub const FRAME_MS: u64 = 16;
pub const TIMEOUT_MS: u64 = 2000;
/// How many frames a session may simulate on guesses.
pub const MAX_PREDICTION: usize = 8;
pub const MAX_INPUT_DELAY: usize = 6;
const HEADER_WORDS: usize = 4;
/// Each of two peers can get only so far ahead of what it has heard from the other.
pub const MAX_DATAGRAM: usize = 4 * (HEADER_WORDS + 2 * (MAX_PREDICTION + MAX_INPUT_DELAY + 1));

fn pack(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn unpack(bytes: &[u8]) -> Vec<u32> {
    let (words, _) = bytes.as_chunks();
    words.iter().copied().map(u32::from_le_bytes).collect()
}

/// FNV-1a.
pub fn checksum(state: &[u8]) -> u32 {
    state.iter().fold(0x811c_9dc5, |hash, &byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

/// What a session asks of a game.
pub trait Simulation {
    fn save(&self) -> Vec<u8>;
    fn load(&mut self, state: &[u8]);
    fn advance(&mut self, frame: usize, inputs: &[u32]);
}

/// Stands for your game.
pub struct Game {
    positions: Vec<u32>,
    pub wind: u32,
}

impl Game {
    pub fn new(players: usize) -> Self {
        let positions = vec![0; players];
        Self { positions, wind: 1 }
    }
}

impl Simulation for Game {
    fn save(&self) -> Vec<u8> {
        pack(&self.positions)
    }

    fn load(&mut self, state: &[u8]) {
        self.positions = unpack(state);
    }

    fn advance(&mut self, _frame: usize, inputs: &[u32]) {
        for (position, buttons) in self.positions.iter_mut().zip(inputs) {
            let push = buttons.wrapping_add(self.wind);
            *position = position.wrapping_mul(31).wrapping_add(push);
        }
    }
}

#[derive(Default)]
struct Peer {
    /// How many of our inputs it has.
    acked: usize,
    /// How many frames it thinks that it is ahead of us.
    lead: i64,
    heard_at: Option<u64>,
}

/// One player's end of a match. Every player must give the same `input_delay`.
pub struct Session<G> {
    pub game: G,
    /// The next to simulate.
    pub frame: usize,
    /// Whether every peer has been heard from.
    pub running: bool,
    pub timed_out: bool,
    pub desynced: bool,

    seat: usize,
    input_delay: usize,
    peers: BTreeMap<usize, Peer>,
    /// The real inputs, by seat and then by frame. The first few frames have none.
    inputs: Vec<Vec<u32>>,
    /// The state before each frame that may yet be rolled back.
    states: BTreeMap<usize, Vec<u8>>,
    /// The inputs that each of those was simulated with.
    used: BTreeMap<usize, Vec<u32>>,
    /// How many frames are known to be right.
    checked: usize,
    /// By that count.
    checksums: Vec<u32>,
    started_at: Option<u64>,
    next_frame_at: u64,
}

impl<G: Simulation> Session<G> {
    pub fn new(game: G, seat: usize, players: usize, input_delay: usize) -> Self {
        assert!(
            input_delay <= MAX_INPUT_DELAY,
            "input_delay must be at most {MAX_INPUT_DELAY}"
        );
        let others = (0..players).filter(|&other| other != seat);
        let new_peer = || Peer {
            acked: input_delay,
            ..Peer::default()
        };
        let state = game.save();
        Self {
            game,
            frame: 0,
            running: false,
            timed_out: false,
            desynced: false,
            seat,
            input_delay,
            peers: others.map(|other| (other, new_peer())).collect(),
            inputs: vec![vec![0; input_delay]; players],
            checksums: vec![checksum(&state)],
            states: BTreeMap::from([(0, state)]),
            used: BTreeMap::new(),
            checked: 0,
            started_at: None,
            next_frame_at: 0,
        }
    }

    /// Only the first call in each frame counts, since its input may have been sent.
    pub fn add_local_input(&mut self, buttons: u32) {
        let mine = &mut self.inputs[self.seat];
        if mine.len() == self.frame + self.input_delay {
            mine.push(buttons);
        }
    }

    pub fn receive(&mut self, now: u64, sender: usize, datagram: &[u8]) {
        let Some(peer) = self.peers.get_mut(&sender) else {
            return;
        };
        let [ack, checked, checksum, first, ref inputs @ ..] = unpack(datagram)[..] else {
            return;
        };
        peer.heard_at = Some(now);
        peer.acked = peer.acked.max(ack as usize);
        let theirs = &mut self.inputs[sender];
        let already_had = theirs.len().checked_sub(first as usize);
        if let Some(new) = already_had.and_then(|count| inputs.get(count..)) {
            theirs.extend(new);
            peer.lead = theirs.len() as i64 - i64::from(ack);
        }
        if let Some(&mine) = self.checksums.get(checked as usize) {
            self.desynced |= checksum != mine;
        }
    }

    /// Simulates at most one new frame. Returns the datagrams to send, by seat.
    pub fn update(&mut self, now: u64) -> Vec<(usize, Vec<u8>)> {
        self.watch_peers(now);
        if self.timed_out {
            return Vec::new();
        }
        self.correct_guesses();
        if self.may_advance(now) {
            self.simulate(self.frame);
            self.frame += 1;
            // Time sync: a peer that is ahead has all the rollbacks, so it slows down.
            let slowdown = if self.is_ahead() { FRAME_MS / 4 } else { 0 };
            let start = self.next_frame_at.max(now.saturating_sub(FRAME_MS));
            self.next_frame_at = start + FRAME_MS + slowdown;
        }
        let seats = self.peers.keys();
        seats.map(|&seat| (seat, self.datagram(seat))).collect()
    }

    fn watch_peers(&mut self, now: u64) {
        let started_at = *self.started_at.get_or_insert(now);
        self.running = self.peers.values().all(|peer| peer.heard_at.is_some());
        for peer in self.peers.values() {
            let silent_since = peer.heard_at.unwrap_or(started_at);
            self.timed_out |= now - silent_since >= TIMEOUT_MS;
        }
    }

    fn correct_guesses(&mut self) {
        let is_wrong = |frame: &usize| self.used[frame] != self.inputs_for(*frame);
        if let Some(first_wrong) = (self.checked..self.frame).find(is_wrong) {
            self.roll_back(first_wrong);
        }
        let known = self.inputs.iter().map(Vec::len).fold(self.frame, Ord::min);
        while self.checked < known {
            self.states.remove(&self.checked);
            self.used.remove(&self.checked);
            self.checked += 1;
            self.checksums.push(checksum(&self.states[&self.checked]));
        }
    }

    fn roll_back(&mut self, first_wrong: usize) {
        self.game.load(&self.states[&first_wrong]);
        for frame in first_wrong..self.frame {
            self.simulate(frame);
        }
    }

    fn may_advance(&self, now: u64) -> bool {
        let has_input = self.inputs[self.seat].len() > self.frame + self.input_delay;
        let may_guess = self.frame - self.checked < MAX_PREDICTION;
        self.running && has_input && may_guess && now >= self.next_frame_at
    }

    /// Each seat's real input, or else a guess: the last that it gave.
    fn inputs_for(&self, frame: usize) -> Vec<u32> {
        let choose = |inputs: &Vec<u32>| *inputs.get(frame).or(inputs.last()).unwrap_or(&0);
        self.inputs.iter().map(choose).collect()
    }

    fn simulate(&mut self, frame: usize) {
        let inputs = self.inputs_for(frame);
        self.game.advance(frame, &inputs);
        self.used.insert(frame, inputs);
        self.states.insert(frame + 1, self.game.save());
    }

    /// Latency adds to the lead that each end sees, so half their difference is the true lead.
    fn is_ahead(&self) -> bool {
        self.peers.iter().any(|(&seat, peer)| {
            let lead = self.inputs[self.seat].len() as i64 - self.inputs[seat].len() as i64;
            lead - peer.lead > 2
        })
    }

    fn datagram(&self, seat: usize) -> Vec<u8> {
        let first = self.peers[&seat].acked; // Resend every input that has not been acknowledged.
        let ack = self.inputs[seat].len() as u32;
        let checksum = self.checksums[self.checked];
        let mut words = vec![ack, self.checked as u32, checksum, first as u32];
        words.extend(self.inputs[self.seat].iter().skip(first));
        pack(&words)
    }
}
