//! Replicas with a known fault, and correct ones of other designs. Nearly all play one small game,
//! which has inertia so that its inputs do not commute.

mod game;
mod player;
mod server;
mod sessions;
mod view;
pub mod world;

use super::{deviations, install_own, predictor, replace};
use crate::contract::{Actions, Declared, ReplicaProfile, WithWorld, WorldProfile};
use crate::roles::replica::{ReplicaProtocol, reference};
use crate::subject::Subject;
use Kind::*;
use game::{TICK_MS, TIMEOUT_MS};

deviations! {
    faults {
        SourceNoReplay "replica-no-replay" REPLICA_OWN_FORWARD
            "the reference predictor, which moves to the server's past position and replays nothing";
        NoPrediction "replica-no-prediction" REPLICA_OWN_PROMPT
            "waits for the server to move its avatar";
        ReconcilesStale "replica-reconciles-stale" REPLICA_OWN_FORWARD
            "corrects its avatar from a copy of an old snapshot";
        ShortHistory "replica-short-history" REPLICA_OWN_FORWARD
            "keeps commands for less than the round trip that it declares";
        AckTooHigh "replica-ack-too-high" REPLICA_OWN_REST
            "drops one command more than the server has applied";
        AckTooLow "replica-ack-too-low" REPLICA_OWN_FORWARD
            "replays the command that was acknowledged";
        ReversedReplay "replica-reversed-replay" REPLICA_OWN_FORWARD
            "replays its commands newest first";
        SlowPrediction "replica-slow-prediction" REPLICA_OWN_REST
            "predicts with less acceleration than the server has";
        PlaysByArrival "replica-plays-by-arrival" REPLICA_REMOTE_FORWARD
            "shows remote avatars from whichever snapshot came last";
        DropsOnlyCopies "replica-drops-only-copies" REPLICA_REMOTE_FORWARD
            "drops a snapshot that it has seen, but takes an old one";
        ClockFollowsStale "replica-clock-follows-stale" REPLICA_REMOTE_FORWARD
            "sets its playback clock by every snapshot, however old";
        FromOrigin "replica-from-origin" REPLICA_REMOTE_PATH
            "slides a new avatar in from zero";
        EndlessGuess "replica-endless-extrapolation" REPLICA_REMOTE_PATH
            "extrapolates for as long as an outage lasts";
        Steps "replica-no-interpolation" REPLICA_REMOTE_SMOOTH
            "shows each snapshot as it comes, though it declares `smooth`";
        ShortDelay "replica-short-delay" REPLICA_REMOTE_SMOOTH
            "plays back less than one snapshot behind";
        StaleRoster "replica-stale-roster" REPLICA_ENTITY_GONE
            "takes the list of avatars from a copy of an old snapshot";
        KeepsLeaver "replica-keeps-leaver" REPLICA_REST_AGREE
            "never removes an avatar";
        Rejoins "replica-leaver-rejoins" REPLICA_REST_AGREE
            "takes a leaver's late packet for a new player's";
        LostDelta "replica-lost-delta" REPLICA_REST_AGREE
            "sends what has changed since the last snapshot, and not since the last that arrived";
        NoBaseline "replica-no-baseline" REPLICA_REST_AGREE
            "tells a late joiner only of later changes";
        NoCorrection "replica-no-correction" REPLICA_REST_AGREE
            "never takes its own avatar from the server again";
        OneGreeting "replica-one-greeting" REPLICA_REST_AGREE
            "greets the server once";
        ReplayedShots "replica-replayed-shots" REPLICA_REST_AGREE
            "counts its action again in every replay";
        NoResend "replica-no-resend" REPLICA_RECOVERY_CONTROL
            "predicts nothing, and sends only its newest commands to a server that waits for all";
        ByteSequence "replica-8-bit-sequence" REPLICA_RECOVERY_CONTROL
            "numbers its commands with one byte";
        WordSequence "replica-16-bit-sequence" REPLICA_REST_AGREE
            "numbers its commands with two bytes";
        AckWrap "replica-16-bit-ack" REPLICA_OWN_FORWARD
            "drops the commands past the wrap of a 16-bit number, as if they had been acknowledged";
        CappedCredit "replica-capped-credit" REPLICA_RECOVERY_LAG
            "keeps credit for 4 s of commands, and never works off a longer backlog";
        CollapsedBuffer "replica-collapsed-buffer" REPLICA_RECOVERY_SMOOTH
            "plays back with no delay for good, once its buffer has run dry";
        RareKeyframes "replica-rare-keyframes" REPLICA_RECOVERY_PROMPT
            "sends only what has changed, and the whole world every 20 s";
        LongPausePanic "replica-long-pause-panic" STDIO_REPLY_ALIVE
            "panics when more snapshots arrive at once than its buffer holds";
        NoCatchUp "replica-no-catch-up" REPLICA_RECOVERY_LAG
            "applies one command in each tick, however many wait";
        StaysBehind "replica-stays-behind" REPLICA_RECOVERY_LAG
            "plays every snapshot at normal speed after an outage";
        DoubleShot "replica-double-shot" REPLICA_ACTION_ONCE
            "fires again for a copy of the newest command";
        LostShot "replica-lost-shot" REPLICA_ACTION_ALL
            "steps over a lost command, and the action in it";
        TrustsClock "replica-speed-hack" REPLICA_SPEED_LIMIT
            "applies commands as fast as they come, though it declares `max_speed`";
        ZeroInterval "replica-zero-interval" REPLICA_VIEW_FINITE
            "divides by the time between a snapshot and its copy";
        SendsBacklog "replica-sends-backlog" REPLICA_LINK_DATAGRAM
            "puts every unacknowledged command in one packet";
        OverBudget "replica-over-budget" REPLICA_BUDGET_BYTES
            "resends so many commands in an outage that it exceeds its `max_bytes_per_second`";
        HastyTimeout "replica-hasty-timeout" REPLICA_LINK_TIMEOUT
            "gives up after a quarter of the timeout that it declares";
        KicksIdle "replica-kicks-idle" REPLICA_LINK_TIMEOUT
            "takes 8 s with no input for a lost connection";
        LeaverPanic "replica-leaver-panic" STDIO_REPLY_ALIVE
            "panics on a packet from a player who has left";
        Zombie "replica-zombie" REPLICA_LINK_NOTICE
            "ignores a player who has timed out, and goes on sending it snapshots";
        KeepsTimedOut "replica-keeps-timed-out" REPLICA_REST_OWNED
            "keeps the avatar of a player whose seat has run out";
        SecondAvatar "replica-second-avatar" REPLICA_REST_OWNED
            "gives a rejoiner a new avatar, and leaves its old one standing";
        StaleSequence "replica-stale-sequence" REPLICA_REJOIN_RECOVER
            "takes a rejoiner's commands for copies of its old ones";
        StaleBaseline "replica-stale-baseline" REPLICA_REJOIN_RECOVER
            "tells a rejoiner only what has changed since its old connection";
        LateClose "replica-late-close" REPLICA_REJOIN_RECOVER
            "ends a player's new connection when its old one closes";
        Limbo "replica-limbo" REPLICA_REJOIN_REFUSED
            "sends snapshots to a player who is too late, and ignores its commands";
        PerFrame "replica-moves-per-frame" REPLICA_SPEED_EVEN
            "makes one command in each frame, however long that is";
        RetunePanic "replica-setting-panic" STDIO_REPLY_ALIVE
            "panics when a setting changes in play";
        RegainedJerky "replica-regained-jerky" REPLICA_RECOVERY_SMOOTH
            "no longer interpolates an avatar that has once been hidden";
    }
    variants {
        Plain "replica-inertia"
            "predicts and interpolates a game with inertia";
        Waits "replica-waits"
            "predicts nothing, and interpolates its own avatar too";
        Jumps "replica-jumps"
            "shows each snapshot as it comes";
        Extrapolates "replica-extrapolates"
            "extrapolates for 100 ms, within its declared slack";
        PredictsAll "replica-predicts-everyone"
            "extrapolates without limit, with infinite slack";
        Reliable "replica-reliable"
            "sends everything as `reliable`";
        Deltas "replica-deltas"
            "sends what has changed since the snapshot that a player has confirmed";
        HeldKeys "replica-held-keys"
            "repeats the newest command on the server's own clock";
        SkipsHoles "replica-skips-holes"
            "sends each command once, and steps over those that are lost";
        Sparse "replica-sparse"
            "sends four snapshots a second, and plays back 500 ms behind";
        Rounds "replica-rounds"
            "rounds the positions in its snapshots, within its tolerance";
        Glides "replica-glides"
            "smooths the corrections of its own avatar";
        InputDelay "replica-input-delay"
            "holds each input back for 60 ms";
        Unguarded "replica-unguarded"
            "moves each avatar by its client's clock, and declares no top speed";
        ReusesIds "replica-reuses-ids"
            "gives a joiner the id of a player who has left";
        Unordered "replica-unordered"
            "lists its avatars in another order in each tick, as a hash map may";
        Degrades "replica-degrades"
            "stays up to twice as far behind after an outage, which it declares";
        TimesOut "replica-times-out"
            "gives up after 2 s of silence";
        Sessions "replica-sessions"
            "keeps a rejoiner's avatar for 8 s, and has frames of any length";
        Respawns "replica-respawns"
            "gives a rejoiner a new avatar, elsewhere and with no actions";
        DropsSilent "replica-drops-silent"
            "removes a player after 2 s of silence, and says so";
        Interest "replica-interest"
            "sends each player only the avatars near it";
        Cloaks "replica-cloaks"
            "hides avatars and reveals them when it is told to";
    }
}

fn install(subject: &mut Subject, kind: Kind) {
    if let Zombie | KeepsTimedOut | SecondAvatar | StaleSequence | StaleBaseline | LateClose
    | Limbo | PerFrame | RetunePanic | Sessions | Respawns | DropsSilent = kind
    {
        subject.hello.replica = Some(sessions::declared(kind, profile(kind)));
        return install_own::<ReplicaProtocol>(subject, move |config| sessions::new(config, kind));
    }
    let mut declared: Declared<_, WithWorld> = profile(kind).into();
    declared.more.world = matches!(kind, Cloaks | RegainedJerky).then(|| WorldProfile {
        changes: vec!["cloak".to_owned(), "uncloak".to_owned()],
        ..WorldProfile::default()
    });
    subject.hello.replica = Some(declared);
    replace::<ReplicaProtocol>(subject, move |config| match kind {
        SourceNoReplay => reference::new(config, |config| {
            Ok(predictor::new(config, predictor::Kind::NoReplay))
        })
        .expect("the reference has accepted the configuration"),
        _ if config.node == config.players => Box::new(server::Server::new(kind)),
        _ => Box::new(player::Player::new(config, kind)),
    });
}

fn profile(kind: Kind) -> ReplicaProfile {
    let mut profile = ReplicaProfile {
        tick_ms: TICK_MS,
        max_players: 3,
        predict_ms: Some(500),
        coast_ms: 160,
        smooth: true,
        actions: Some(Actions::ExactlyOnce),
        max_speed: Some(100.0),
        pushes: true,
        leaves: true,
        max_datagram: Some(600),
        reuse: true,
        ..ReplicaProfile::DEFAULT
    };
    match kind {
        SourceNoReplay => profile = reference::PROFILE,
        Waits => profile.predict_ms = None,
        NoResend => {
            profile.predict_ms = None;
            profile.actions = None;
        }
        Jumps | PlaysByArrival | DropsOnlyCopies => profile.smooth = false,
        Extrapolates | EndlessGuess => profile.remote_slack = 10.0,
        PredictsAll => profile.remote_slack = f64::INFINITY,
        HeldKeys | SkipsHoles => profile.actions = Some(Actions::AtMostOnce),
        Rounds => profile.tolerance = 0.1,
        InputDelay => profile.coast_ms += 60,
        OverBudget => profile.max_bytes_per_second = Some(8000),
        Degrades => profile.degrades = true,
        Unguarded => profile.max_speed = None,
        TimesOut | HastyTimeout | KicksIdle => profile.timeout_ms = Some(TIMEOUT_MS),
        _ => {}
    }
    profile
}
