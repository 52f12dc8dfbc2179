//! Stacks with a known fault, and correct stacks that are unlike the reference.

mod chunks;
mod glue;
mod peer;
mod relay;
mod rollback;
mod sessions;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{deviations, install_own, replace};
use crate::contract::StackProfile;
use crate::net::Packet;
use crate::roles::matches::NodeConfig;
use crate::roles::stack::reference::PROFILE;
use crate::roles::stack::{Confirmed, Node, NodeProtocol, NodeReply, NodeStep};
use crate::subject::Subject;
use Kind::*;
use peer::{Peer, Style};

deviations! {
    faults {
        NoRetry "stack-no-retry" STACK_RECOVERY_PROGRESS
            "the client asks for each missing frame once";
        HandshakeOnce "stack-handshake-once" STACK_RECOVERY_PROGRESS
            "each packet of the handshake is sent once";
        TailLoss "stack-tail-loss-deadlock" STACK_RECOVERY_PROGRESS
            "a peer that has moved on never repeats its last turn";
        MutedSeat "stack-muted-seat" STACK_RECOVERY_PROGRESS
            "a player's inputs are ignored for good after it has been silent";
        LostEnd "stack-lost-end" STACK_END_FINISHED "the end of the match is announced once";
        RewrittenFrame "stack-rewritten-frame" STACK_FRAMES_AGREE
            "an input changes a frame that has been sent";
        SwappedSeats "stack-swapped-seats" STACK_INPUT_OFFERED
            "players take their node number for their seat";
        SkippedFrame "stack-skipped-frame" STACK_FRAMES_CONSECUTIVE
            "the client plays on past a missing frame";
        FrameWrap "stack-8-bit-frames" STACK_FRAMES_CONSECUTIVE "frame numbers wrap at 256";
        WideFrameWrap "stack-16-bit-frames" STACK_FRAMES_CONSECUTIVE "frame numbers wrap at 65,536";
        ClockWrap "stack-16-bit-clock" STACK_RECOVERY_PROGRESS
            "a repeat that is due just as a 16-bit clock wraps waits for that clock to come round";
        SluggishRepair "stack-sluggish-repair" STACK_RECOVERY_PROMPT
            "the client waits 10 s before it asks again";
        SlowMotion "stack-slow-motion" STACK_RECOVERY_PACE
            "a peer that has had to wait takes its turns more slowly for good";
        DelayRatchet "stack-input-delay-ratchet" STACK_RECOVERY_LAG
            "the input delay grows to cover the longest silence, and never shrinks";
        Restages "stack-restages-input" STACK_FRAMES_AGREE
            "a stalled peer puts a key that it has not taken in a turn that it has sent";
        BackwardsTimer "stack-pause-stops-repeats" STACK_RECOVERY_PROGRESS
            "a peer that is repeating its turn stops for good after a late step";
        RetriesRunOut "stack-retries-never-reset" STACK_RECOVERY_PROGRESS
            "a peer's count of stalls is never reset, and it stops repeating at the twentieth";
        NumbersApart "stack-numbers-apart" STACK_FRAMES_SHARED
            "each player counts its frames from a number of its own";
        EarlyTimeout "stack-early-timeout" STACK_LINK_TIMEOUT
            "a player gives up after a third of the timeout";
        Oversized "stack-oversized-catch-up" STACK_LINK_DATAGRAM
            "a whole catch-up goes in one datagram";
        ReorderPanic "stack-reorder-panic" STDIO_REPLY_ALIVE
            "the server assumes that a client's frame never goes back";
        EarlyGiveUp "stack-early-give-up" STACK_LINK_TIMEOUT
            "a connecting player gives up after the timeout of play, and not the one for connecting";
        SilentIdler "stack-silent-idler" STACK_RECOVERY_PROGRESS
            "a player who presses nothing sends nothing, and is timed out";
        SlowRepair "stack-slow-repair" STACK_BUDGET_RECOVERY
            "the client waits 5 s before it asks again, against a budget of 2 s";
        LateJoinerState "stack-late-joiner-state" STACK_STATE_AGREE
            "a late player is given the frames, but not the state from before them";
        LostRollback "stack-rollback-lost-at-limit" STACK_FRAMES_AGREE
            "a rollback that is due is forgotten when the prediction window is full";
        RightPredictionPanic "stack-right-prediction-panic" STDIO_REPLY_ALIVE
            "a peer panics when a prediction turns out right";
        DeparturePanic "stack-departure-panic" STDIO_REPLY_ALIVE
            "a departure rolls back to the present frame";
        UnsharedLastInputs "stack-unshared-last-inputs" STACK_LEAVE_SURVIVE
            "each survivor ends a leaver's inputs where it last heard them";
        LocalOrder "stack-local-order-differs" STACK_STATE_AGREE
            "a peer plays a field of its own input that the wire drops";
        LostSettings "stack-lost-settings" STACK_STATE_AGREE
            "the game's settings are sent once, and a peer that misses only them keeps its defaults";
        DeafSpectator "stack-spectator-never-times-out" STACK_LEAVE_NOTICE
            "only nodes with a local player check their timeouts";
        SpectatorRing "stack-spectator-ring" STDIO_REPLY_ALIVE
            "the host's ring of unacknowledged frames overflows when a spectator goes";
        EchoStorm "stack-echo-storm" STACK_LINK_TRAFFIC
            "a greeting that comes twice is answered, and so is each answer";
        StuckSlots "stack-stuck-slots" STACK_RECOVERY_PROGRESS
            "after a gap a peer frees no slot, and stalls once its 256 are full";
        Rebroadcast "stack-resimulation-rebroadcast" STACK_BUDGET_BYTES
            "the server sends the state of every tick that it plays again";
        StaleTick "stack-stale-tick-after-pause" STACK_RECOVERY_PROGRESS
            "a player counts its steps as ticks, so after a freeze its inputs are all too old";
        JoinQueue "stack-join-queue-stuck" STACK_LEAVE_SURVIVE
            "the queue for the map moves on only after a download succeeds";
        HopefulJoiner "stack-joiner-never-gives-up" STACK_LEAVE_NOTICE
            "a joiner whose server has vanished waits for the map for ever";
        SendLoop "stack-send-loop-spins" STDIO_REPLY_ALIVE
            "the send loop never ends when the list of missing chunks leaves no room for one";
        WaitsForEver "stack-waits-for-ever" STACK_LINK_NOTICE
            "the server waits for good for the input of a player who has timed out";
        PingsOn "stack-pings-after-disconnect" STACK_LINK_NOTICE
            "a player who has given up goes on pinging, and the server takes that for a sign of life";
        NearTimeout "stack-timeout-too-short" STACK_LINK_TIMEOUT
            "a player gives up after seven tenths of the timeout";
        HastyKick "stack-hasty-kick" STACK_LINK_TIMEOUT
            "the server drops a node at a quarter of the lag that it declares";
        LateClose "stack-late-close" STACK_REJOIN_RECOVER
            "the close of a player's old connection ends its new one";
        StaleNumbers "stack-stale-input-numbers" STACK_REJOIN_RECOVER
            "the server takes a rejoiner's inputs for copies of its old ones";
        StaleSave "stack-stale-save" STACK_REJOIN_RECOVER
            "a rejoiner is sent the state of the frame before";
        ShortWindow "stack-short-rejoin-window" STACK_REJOIN_RECOVER
            "a seat is kept for two thirds of the time that is declared";
        AbsencesAddUp "stack-absences-add-up" STACK_REJOIN_RECOVER
            "a player's second absence is counted on from its first";
        OldTimer "stack-old-timer-fires" STACK_REJOIN_RECOVER
            "the timer of an absence is not stopped when the player is back";
        SilentRefusal "stack-silent-refusal" STACK_REJOIN_REFUSED
            "a player who is too late is sent the frames, and its inputs are ignored";
        LosesBacklog "stack-loses-backlog" STACK_INPUT_EXACT
            "the server loses some of the inputs that come in a burst";
        DoublesInput "stack-doubles-input" STACK_INPUT_EXACT
            "the server plays a copy of the newest input, if it has no other";
        FalseDesync "stack-false-desync" STACK_DESYNC_FALSE
            "the hash in a late packet is compared with that of a newer frame";
        MissedDesync "stack-missed-desync" STACK_DESYNC_NOTICED
            "only the first player's hashes are compared";
        LocalSetting "stack-local-setting" STACK_STATE_AGREE
            "a graphics option changes the game's state";
        WindowLowered "stack-window-lowered" STDIO_REPLY_ALIVE
            "a player panics when its window is lowered below the inputs that are on their way";
        SharedClock "stack-shared-clock" STACK_RECOVERY_PROGRESS
            "the server drops inputs whose time is ahead of its own clock";
    }
    variants {
        ConnectTimeout "stack-connect-timeout" "a player tries to connect for five times the timeout";
        Rollback "stack-rollback"
            "peers predict and roll back, pass on a leaver's last inputs, and feed spectators";
        Relay "stack-resimulating-relay"
            "a server takes late inputs by playing again, and joiners queue for a map";
        Chunks "stack-chunks" "two peers send numbered chunks, with lists of the missing ones";
        RealTimeout "stack-real-timeout" "a player gives up after the whole timeout";
        OneBit "stack-one-bit-inputs" "carries one bit of input";
        StopAndWait "stack-stop-and-wait"
            "peers take turns, append inputs, count frames from 1,000 and reverse their seats";
        Degrades "stack-degrades" "the input delay grows for good after a silence, which it declares";
        SlowBackoff "stack-slow-backoff" "peers double their pause between repeats, up to 8 s";
        Reliable "stack-reliable" "peers send everything once, on a reliable channel";
        Sessions "stack-sessions" "frames wait for a player who is away, and whoever is far behind loads the state";
        PlaysOn "stack-plays-on" "frames do not wait for a player who is away, and it can only restart";
        Replays "stack-replays" "a player who resumes plays the match again from its first frame";
        KicksLaggards "stack-kicks-laggards" "the server drops a node that is further behind than its history";
    }
}

const TIMEOUT_MS: u32 = 2000;
const CONNECT_TIMEOUT_MS: u32 = 5 * TIMEOUT_MS;

/// The reference's profile, with nothing declared that a stack of version 0.1.0 could not.
pub const PLAIN: StackProfile = StackProfile {
    server: true,
    tick_ms: PROFILE.tick_ms,
    max_players: PROFILE.max_players,
    max_datagram: PROFILE.max_datagram,
    reuse: true,
    ends: true,
    ..StackProfile::DEFAULT
};

type Make = fn(&NodeConfig, Kind) -> Box<dyn Node>;

fn install(subject: &mut Subject, kind: Kind) {
    let (profile, make): (StackProfile, Make) = match kind {
        WaitsForEver | PingsOn | NearTimeout | HastyKick | LateClose | StaleNumbers | StaleSave
        | ShortWindow | AbsencesAddUp | OldTimer | SilentRefusal | LosesBacklog | DoublesInput
        | FalseDesync | MissedDesync | LocalSetting | WindowLowered | SharedClock | Sessions
        | PlaysOn | Replays | KicksLaggards => {
            subject.hello.stack = Some(sessions::declared(kind));
            return install_own::<NodeProtocol>(subject, move |config| sessions::new(config, kind));
        }
        TailLoss | StopAndWait | SlowBackoff | Reliable | ClockWrap | SlowMotion | Restages
        | BackwardsTimer | RetriesRunOut => {
            let profile = StackProfile {
                input_bits: 8,
                max_players: 4,
                pauses: kind == BackwardsTimer,
                reuse: true,
                ..StackProfile::DEFAULT
            };
            (profile, turn_taker)
        }
        Rollback | LostRollback | RightPredictionPanic | DeparturePanic | UnsharedLastInputs
        | LocalOrder | LostSettings | DeafSpectator | SpectatorRing | EchoStorm | StuckSlots
        | SilentIdler => (rollback::PROFILE, rollback::new),
        Relay | Rebroadcast | StaleTick | JoinQueue | LateJoinerState | HopefulJoiner => {
            (relay::PROFILE, relay::new)
        }
        Chunks | SendLoop => (chunks::PROFILE, chunks::new),
        _ => (glue::profile(kind), glue::new),
    };
    subject.hello.stack = Some(profile.into());
    replace::<NodeProtocol>(subject, move |config| make(config, kind));
}

fn turn_taker(config: &NodeConfig, kind: Kind) -> Box<dyn Node> {
    let style = Style {
        reliable: kind == Reliable,
        max_backoff_ms: if kind == SlowBackoff { 8000 } else { 100 },
        serves_laggards: kind != TailLoss,
    };
    Box::new(Peer::new(config, style, kind))
}

/// Sends a message of a netcode whose wire format is JSON.
fn send(reply: &mut NodeReply, to: usize, message: &impl Serialize) {
    let packet = serde_json::to_vec(message).expect("a message is plain data");
    reply.send.push(Packet::new(to, packet));
}

/// The messages that have arrived, each with its sender.
fn received<M: DeserializeOwned>(step: &NodeStep) -> impl Iterator<Item = (usize, M)> {
    let arrivals = step.receive.iter();
    arrivals
        .filter_map(|arrival| Some((arrival.from, serde_json::from_slice(&arrival.packet).ok()?)))
}

/// A game whose state is a hash of all its inputs.
fn play(state: u64, words: &[u32]) -> u64 {
    words.iter().fold(state, |state, &word| {
        (state ^ u64::from(word)).wrapping_mul(0x100_0000_01b3)
    })
}

fn confirm(reply: &mut NodeReply, frame: usize, words: &[u32], state: u64) {
    let inputs = words.iter().map(|&word| vec![word.into()]).collect();
    reply
        .confirmed
        .push(Confirmed::new(frame as i64, inputs).with_hash(state));
}
