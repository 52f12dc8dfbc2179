//! The Rust API.

use tickspec::reference::frame_buffer::FrameBuffer as Reference;
use tickspec::reference::room;
use tickspec::{Check, Engine, Error, FrameBuffer, Subject};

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
