//! The Rust API.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Barrier, Mutex};
use std::time::Duration;

use tickspec::reference::frame_buffer::FrameBuffer as Reference;
use tickspec::reference::room;
use tickspec::{
    Check, Engine, Error, FrameBuffer, Node, NodeReply, NodeStep, StackProfile, Subject,
};

struct Fragile(Reference);

impl FrameBuffer for Fragile {
    fn add(&mut self, frame: u32, inputs: Vec<u32>, gaps: &mut Vec<(u32, u32)>) -> bool {
        assert!(
            self.0.buffered() < 2 || frame < 1000,
            "the ring is too small"
        );
        self.0.add(frame, inputs, gaps)
    }

    fn consume(&mut self, gaps: &mut Vec<(u32, u32)>) -> Option<(u32, Vec<u32>)> {
        self.0.consume(gaps)
    }

    fn next_frame(&self) -> u32 {
        self.0.next_frame()
    }

    fn buffered(&self) -> usize {
        self.0.buffered()
    }
}

fn fragile() -> Subject {
    Subject::frame_buffer(|| Fragile(Reference::default()))
}

#[test]
fn a_panic_becomes_a_shrunk_failure() {
    let panic = std::panic::catch_unwind(|| tickspec::assert_conforms(fragile())).unwrap_err();
    let report = panic.downcast_ref::<String>().unwrap();
    assert!(
        report.contains("3. add: {frame: 1000, inputs: [0]}")
            && report.contains("the ring is too small")
            && report.contains("api.rs"),
        "{report}"
    );
}

#[test]
fn a_saved_failure_replays() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(
        Check::new(fragile())
            .save_failures_in(folder.path())
            .run()
            .unwrap()
            .broken_rules(),
        ["stdio.reply.alive"]
    );
    let file = std::fs::read_dir(folder.path())
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    assert!(!Check::new(fragile()).replay(&file).unwrap().passed());
    assert!(
        Check::new(Subject::frame_buffer(Reference::default))
            .replay(&file)
            .unwrap()
            .passed()
    );
}

#[test]
fn fixed_settings_are_honoured() {
    let two_seats = || {
        Subject::room(|_| room::Room::new(room::Config::new(2)).unwrap())
            .features(["repair_budget", "kick"])
    };
    let check = |subject| {
        Check::new(subject)
            .engine(Engine::Models)
            .cases(30)
            .run()
            .unwrap()
            .passed()
    };
    assert!(!check(two_seats()));
    assert!(check(
        two_seats()
            .fixed("seats", 2)
            .fixed("redundant_frames", 3)
            .fixed("repair_budget", 256)
    ));
}

#[test]
fn an_adapter_is_one_call_and_a_run_with_no_verdict_is_an_error() {
    let adapter = Subject::adapter([env!("CARGO_BIN_EXE_tickspec"), "adapter"]);
    Check::new(adapter.clone()).role("codec").assert_passes();
    assert!(matches!(
        Check::new(adapter).role("nonsense").run(),
        Err(Error::Usage(_))
    ));
    assert!(
        std::panic::catch_unwind(|| tickspec::assert_adapter_conforms(["no-such-program"]))
            .is_err()
    );
}

/// Blocks for as long as the test holds the lock.
struct Stuck(&'static Mutex<()>, Reference);

impl FrameBuffer for Stuck {
    fn add(&mut self, frame: u32, inputs: Vec<u32>, gaps: &mut Vec<(u32, u32)>) -> bool {
        if self.1.buffered() == 2 {
            drop(self.0.lock());
        }
        self.1.add(frame, inputs, gaps)
    }

    fn consume(&mut self, gaps: &mut Vec<(u32, u32)>) -> Option<(u32, Vec<u32>)> {
        self.1.consume(gaps)
    }

    fn next_frame(&self) -> u32 {
        self.1.next_frame()
    }

    fn buffered(&self) -> usize {
        self.1.buffered()
    }
}

impl Node for Stuck {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        if step.now >= 100 && step.input.is_none() {
            drop(self.0.lock());
        }
        NodeReply::default()
    }
}

#[test]
fn a_hang_fails_with_its_case_and_step() {
    static GATE: Mutex<()> = Mutex::new(());
    let _shut = GATE.lock();
    let stuck = || Stuck(&GATE, Reference::default());
    let mut profile = StackProfile::default();
    (profile.server, profile.tick_ms) = (true, 20);
    let never_made = Subject::frame_buffer(|| GATE.lock().map(|_| Reference::default()).unwrap());
    for (subject, case, place) in [
        (
            Subject::frame_buffer(stuck),
            "frame_buffer/models/0",
            "it hung in step 3,",
        ),
        (
            never_made,
            "frame_buffer/models/9",
            "it hung while it was made,",
        ),
        (
            Subject::stack(profile, move |_| stuck()),
            "stack/models/9",
            "the server: it hung in tick 5 ",
        ),
    ] {
        let report = Check::new(subject)
            .case(case)
            .timeout(Duration::from_secs(1))
            .run()
            .unwrap();
        let text = report.to_string();
        assert_eq!(report.broken_rules(), ["stdio.reply.alive"]);
        assert!(text.contains(case) && text.contains(place), "{text}");
    }
}

/// The reference, but its first `add` anywhere waits until a second has been made.
struct SlowOnce(Reference);

impl FrameBuffer for SlowOnce {
    fn add(&mut self, frame: u32, inputs: Vec<u32>, gaps: &mut Vec<(u32, u32)>) -> bool {
        static ADDS: AtomicU32 = AtomicU32::new(0);
        static MEETING: Barrier = Barrier::new(2);
        if ADDS.fetch_add(1, Relaxed) < 2 {
            MEETING.wait();
        }
        self.0.add(frame, inputs, gaps)
    }

    fn consume(&mut self, gaps: &mut Vec<(u32, u32)>) -> Option<(u32, Vec<u32>)> {
        self.0.consume(gaps)
    }

    fn next_frame(&self) -> u32 {
        self.0.next_frame()
    }

    fn buffered(&self) -> usize {
        self.0.buffered()
    }
}

#[test]
fn a_step_that_is_slow_only_once_is_no_hang() {
    Check::new(Subject::frame_buffer(|| SlowOnce(Reference::default())))
        .case("frame_buffer/models/9")
        .timeout(Duration::from_secs(2))
        .assert_passes();
}
