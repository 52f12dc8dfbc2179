//! What the size of a world costs.

use std::collections::BTreeMap;
use std::time::Instant;

use serde_json::{Value, json};
use tickspec::{
    Check, Packet, Replica, ReplicaProfile, ReplicaReply, ReplicaStep, Subject, WorldProfile,
};

use crate::{medians, peak_memory, this_program};

const SIZES: [&str; 2] = ["400", "4000"];

/// The worst case is a node that reports its whole world in every step.
const ALWAYS: &str = "in every step";
const ON_CHANGE: &str = "when it changes";

struct Node {
    reports_always: bool,
    has_reported: bool,
    players: Option<usize>,
    world: BTreeMap<String, Value>,
}

impl Replica for Node {
    fn step(&mut self, step: &ReplicaStep) -> ReplicaReply {
        let mut reply = ReplicaReply::default();
        let picks = step
            .changes
            .iter()
            .map(|change| change.pick.to_le_bytes().to_vec());
        for packet in picks.chain(step.receive.iter().map(|incoming| incoming.packet.clone())) {
            let pick = u32::from_le_bytes(packet[..].try_into().unwrap());
            self.world.insert(
                (pick as usize % self.world.len()).to_string(),
                json!({"hp": pick}),
            );
            let players = 0..self.players.unwrap_or(0);
            reply
                .send
                .extend(players.map(|to| Packet::new(to, packet.clone()).reliable(true)));
        }
        let has_changed = !step.changes.is_empty() || !step.receive.is_empty();
        if self.reports_always || has_changed || !self.has_reported {
            reply.world = Some(self.world.clone());
            self.has_reported = true;
        }
        reply
    }
}

/// Prints the seconds and the peak kilobytes of a few cases, in a process that has done nothing else.
pub fn measure(entities: usize, when: &str) {
    let reports_always = when == ALWAYS;
    let mut profile = ReplicaProfile::default();
    profile.avatars = false;
    profile.tick_ms = 50;
    let mut world = WorldProfile::default();
    world.changes = vec!["hurt".to_owned()];
    let subject = Subject::replica(profile, move |config| Node {
        reports_always,
        has_reported: false,
        players: (config.node == config.players).then_some(config.players),
        world: (0..entities)
            .map(|id| (id.to_string(), json!({"hp": 100})))
            .collect(),
    });
    let began = Instant::now();
    Check::new(subject.world(world))
        .case("replica/world/each-change")
        .case("replica/world/1")
        .jobs(1)
        .assert_passes();
    let kilobytes = peak_memory().unwrap_or(0);
    println!("[{}, {kilobytes}]", began.elapsed().as_secs_f64());
}

pub fn compare() {
    for when in [ON_CHANGE, ALWAYS] {
        let [time, memory] = medians(5, || {
            let [small, large] = SIZES.map(|size| {
                let output = this_program()
                    .args(["--world", size, when])
                    .output()
                    .unwrap();
                serde_json::from_slice::<[f64; 2]>(&output.stdout).unwrap()
            });
            [large[0] / small[0], large[1] / small[1]]
        });
        row!(
            format!("Ten times the entities, reported {when}"),
            "{time:.1} times the time, and {memory:.1} times the memory"
        );
    }
}
