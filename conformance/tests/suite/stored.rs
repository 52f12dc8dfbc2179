//! Files that a release has saved must keep their meaning. Nothing in `stored/`, and no number here,
//! is ever regenerated.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::common::{Scratch, TICKSPEC};
use tickspec::{Check, Node, NodeReply, NodeStep, Packet, StackProfile, Subject};

pub fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/stored/{name}.yaml"))
}

#[test]
fn each_saved_failure_breaks_its_rule_and_passes_once_the_bug_is_fixed() {
    for (name, fault, rule) in [
        ("codec", "codec-skips-bad-frames", "codec.packet.frames"),
        ("room", "room-garbage-is-zero", "room.packet.drop"),
        (
            "frame_buffer",
            "buffer-unordered-keys",
            "frame_buffer.gap.report",
        ),
        (
            "lockstep_client",
            "client-starved-retry",
            "lockstep_client.repair.retry",
        ),
        ("authority", "authority-undead", "arena.attack.death"),
        (
            "predictor",
            "predictor-nan-passes",
            "predictor.snapshot.invalid",
        ),
        ("stack", "stack-no-retry", "stack.recovery.progress"),
        ("weather", "stack-no-retry", "stack.recovery.progress"),
    ] {
        let faulty = Check::new(tickspec::internals::deviant(fault).unwrap());
        assert_eq!(faulty.replay(stored(name)).unwrap().broken_rules(), [rule]);
        let report = Check::new(Subject::reference())
            .replay(stored(name))
            .unwrap();
        assert!(report.passed(), "{report}");
    }
}

#[test]
fn a_crash_in_reset_was_saved_with_no_steps_and_still_runs() {
    let file = stored("reset");
    Scratch::new()
        .run_with(
            "replay",
            &[file.to_str().unwrap(), "--", TICKSPEC, "adapter"],
        )
        .exits(0);
}

/// Sends its clock to the next node, and writes down all that it is given for 10 s.
struct Diarist {
    next: usize,
    diary: Arc<Mutex<Vec<u8>>>,
}

impl Node for Diarist {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        let mut reply = NodeReply::default();
        if step.now < 10_000 {
            let mut diary = self.diary.lock().unwrap();
            diary.extend(step.input.unwrap_or(0).to_le_bytes());
            diary.extend(step.receive.iter().flat_map(|incoming| &incoming.packet));
        }
        let packet = step.now.to_le_bytes().to_vec();
        reply.send.push(Packet::new(self.next, packet));
        reply.took = true;
        reply
    }
}

#[test]
fn a_saved_seed_gives_the_same_tokens_and_the_same_fate_to_every_packet() {
    let digest = |name| {
        let diary = Arc::new(Mutex::new(Vec::new()));
        let (shared, mut profile) = (diary.clone(), StackProfile::default());
        profile.max_players = 16;
        let subject = Subject::stack(profile, move |config| {
            if config.node == 0 {
                shared.lock().unwrap().clear();
            }
            Diarist {
                next: (config.node + 1) % config.players,
                diary: shared.clone(),
            }
        });
        // The faults must not wait for a start that this stack never makes.
        let text = std::fs::read_to_string(stored(name)).unwrap();
        let scratch = Scratch::new();
        scratch.write(
            "case.yaml",
            text.replace("clean_start: true", "clean_start: false"),
        );
        Check::new(subject)
            .replay(scratch.path("case.yaml"))
            .unwrap();
        let diary = diary.lock().unwrap();
        diary.iter().fold(0u64, |sum, &byte| {
            sum.wrapping_mul(31).wrapping_add(byte.into())
        })
    };
    assert_eq!(
        [digest("weather"), digest("corrupt")],
        [12910004797795932746, 12052478071276109754]
    );
}
