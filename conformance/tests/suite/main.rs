//! The tests that need no harness of their own, in one program so that they are linked once.

#[path = "../common/mod.rs"]
mod common;

mod api;
mod audit;
mod audit_freezes;
mod capture_files;
mod captured;
mod circles;
mod citations;
mod classic_bugs;
mod cli;
mod doctor;
mod empty_pass;
mod exhaustive;
mod files;
mod findings;
mod fuzzing;
mod layers;
mod lifecycle;
mod match_reports;
mod matches;
#[cfg(unix)]
mod open_files;
mod oracle;
mod outputs;
mod own_room;
mod packages;
mod power;
mod proxy;
mod replica;
mod reports;
mod run;
mod run_evidence;
mod run_flags;
mod server;
mod server_faults;
mod server_input;
mod shards;
mod stored;
mod streams;
mod traces;
mod udp;
mod udp_wire;
mod wire;
mod wire_schemas;
mod world;

/// Checks that run in this process are faster with the allocator of the `tickspec` command.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
