//! Worlds with a known fault, and correct ones of other designs than the reference's. All play one game of crates,
//! with no avatars.

mod client;
mod game;
mod server;

use crate::contract::{Actions, Declared, ReplicaProfile, WithWorld, WorldProfile};
use crate::faults::{deviations, install_own};
use crate::net::Rejoins;
use crate::roles::replica::ReplicaProtocol;
use crate::subject::Subject;
use Kind::*;

deviations! {
    faults {
        SilentReturn "world-silent-return" REPLICA_WORLD_AGREE
            "sends nothing when the world is back at the baseline, though a player has had another";
        DeltaOnShown "world-delta-on-shown" REPLICA_WORLD_AGREE
            "applies a delta to what it shows, and not to the delta's baseline";
        BaselineRing "world-baseline-ring" REPLICA_WORLD_AGREE
            "reads a baseline from a ring of 32 that newer ones have overwritten";
        DirtyPool "world-dirty-pool" REPLICA_WORLD_AGREE
            "leaves the fields of an id's last entity on its next";
        EmptyUnsent "world-empty-entity-unsent" REPLICA_WORLD_AGREE
            "tells a joiner of no entity that has no fields";
        TakesStale "world-takes-stale" REPLICA_WORLD_AGREE
            "shows whichever snapshot came last";
        ByteIds "world-8-bit-ids" REPLICA_WORLD_AGREE
            "sends an id as one byte";
        HiddenStays "world-hidden-stays" REPLICA_WORLD_AGREE
            "stops updating an entity that is hidden, and never takes it away";
        GuessStays "world-guess-stays" REPLICA_WORLD_AGREE
            "keeps its guess when the server refuses the command";
        ZeroUnsent "world-zero-unsent" REPLICA_WORLD_SETTLE
            "leaves a value of 0 out of a delta, which only the next keyframe mends";
        LeaksSpawn "world-leaks-spawn" REPLICA_WORLD_HIDDEN
            "sends a new entity to everyone, and hides it only afterwards";
        UnknownPanic "world-unknown-entity-panic" STDIO_REPLY_ALIVE
            "panics on an update of an entity that it does not have";
        MergesRejoin "world-merges-rejoin" REPLICA_REJOIN_RECOVER
            "keeps the entities that went while it was away";
        EventTwice "world-event-twice" REPLICA_EVENT_ONCE
            "plays the events of a repeated packet again";
        EventWindow "world-event-window" REPLICA_EVENT_ALL
            "repeats only its last eight events";
        CommandTwice "world-command-twice" REPLICA_COMMAND_ONCE
            "lets an old packet set back its count of commands";
        CommandUnsent "world-command-unsent" REPLICA_COMMAND_ALL
            "gives up on a command after a second";
    }
    variants {
        Log "world-log"
            "sends each change once, as `reliable`";
        Acknowledged "world-acknowledged"
            "sends deltas against the last snapshot that a player has confirmed";
        Whole "world-whole"
            "sends the whole world until a player confirms it";
        Keyframes "world-keyframes"
            "sends each change once, and the whole world every 8 s";
    }
}

/// What a snapshot is relative to.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// The last that was sent, which arrives.
    Log,
    /// The last that was sent, which may not.
    Keyframes,
    Acknowledged,
    Whole,
}

impl Kind {
    fn style(self) -> Style {
        match self {
            Log | DirtyPool | EmptyUnsent | ByteIds | HiddenStays | LeaksSpawn | MergesRejoin => {
                Style::Log
            }
            Keyframes | ZeroUnsent | UnknownPanic => Style::Keyframes,
            Whole | TakesStale => Style::Whole,
            _ => Style::Acknowledged,
        }
    }
}

fn install(subject: &mut Subject, kind: Kind) {
    let profile = ReplicaProfile {
        avatars: false,
        tick_ms: game::TICK_MS,
        max_players: 3,
        leaves: true,
        rejoins: Rejoins::BOTH,
        max_datagram: Some(60_000),
        reuse: true,
        ..ReplicaProfile::DEFAULT
    };
    let world = WorldProfile {
        changes: game::CHANGES.map(String::from).into(),
        commands: vec!["build".to_owned()],
        settle_ms: Some(200),
        events: Some(if kind.style() == Style::Keyframes {
            Actions::AtMostOnce
        } else {
            Actions::ExactlyOnce
        }),
        delivery: Some(Actions::ExactlyOnce),
        ..WorldProfile::default()
    };
    subject.hello.replica = Some(Declared {
        more: WithWorld { world: Some(world) },
        ..profile.into()
    });
    install_own::<ReplicaProtocol>(subject, move |config| {
        if config.node == config.players {
            Box::new(server::Server::new(config.players, kind))
        } else {
            Box::new(client::Client::new(config, kind))
        }
    });
}
