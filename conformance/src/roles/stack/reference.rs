//! The reference admission, room and lockstep client, as the nodes of a stack.

use tickspec_proto::Welcome;
use tickspec_proto::client_packet::Msg;
use tickspec_reference::Outgoing;
use tickspec_reference::admission::{Admitted, Gate, Joiner, Ticket};
use tickspec_reference::codec::{MAX_DATAGRAM, decode_client};

use super::{Confirmed, Node, NodeReply, NodeState, NodeStep};
use crate::base::unknown;
use crate::contract::StackProfile;
use crate::net::{Incoming, Packet, Rejoins};
use crate::roles::lockstep_client::{LockstepClient, LockstepClientConfig};
use crate::roles::matches::NodeConfig;
use crate::roles::room::{Room, RoomConfig};

/// The server keeps the seat of a silent player for this long.
const REJOIN_MS: u32 = 30_000;

pub const PROFILE: StackProfile = StackProfile {
    server: true,
    tick_ms: 33,
    max_players: 16,
    timeout_ms: Some(20_000),
    max_datagram: Some(MAX_DATAGRAM),
    reuse: true,
    ends: true,
    idles: true,
    pauses: true,
    leaves: true,
    joins: true,
    spectators: 4,
    fuzz: true,
    rejoins: Rejoins::BOTH,
    rejoin_ms: Some(REJOIN_MS),
    frame_ms: Some([16, 66]),
    recovery_ms: Some(30_000),
    // A whole repair budget in every tick, for 16 seats.
    max_bytes_per_second: Some(1_000_000),
    ..StackProfile::DEFAULT
};

/// A player gives a hash for one frame in this many.
const HASH_EVERY: u32 = 8;

/// What `simulate` can tune.
const SETTINGS: [&str; 4] = ["redundancy", "repair_budget", "retry_ms", "window"];

/// A fault may stand in for the room or the client, and have no timeout.
pub fn new(
    config: &NodeConfig,
    make_room: impl Fn(&RoomConfig) -> Result<Box<dyn Room>, String>,
    make_client: impl Fn(&LockstepClientConfig) -> Result<Box<dyn LockstepClient>, String>,
    timeout_ms: Option<u32>,
) -> Result<Box<dyn Node>, String> {
    let mut settings = config.settings.keys();
    if let Some(name) = settings.find(|name| !SETTINGS.contains(&name.as_str())) {
        return Err(unknown("setting", name, &SETTINGS));
    }
    let setting = |name: &str, default: u32| {
        let value = config
            .settings
            .get(name)
            .map_or(Some(default), |value| value.as_u64()?.try_into().ok());
        value.ok_or_else(|| format!("`{name}` must be a whole number"))
    };
    // A spectator has a seat like any other, which the server kicks.
    let seats = config.players + config.spectators;
    let patience_ms = timeout_ms.map_or(u64::MAX, |_| REJOIN_MS.into());
    let timeout_ms = timeout_ms.map_or(u64::MAX, u64::from);
    if config.node == config.players {
        let default = RoomConfig::default();
        let room = RoomConfig {
            seats,
            redundant_frames: setting("redundancy", default.redundant_frames)?,
            repair_budget: setting("repair_budget", default.repair_budget)?,
        };
        let gate = Gate::new(
            Welcome {
                seats: seats as u32,
                ..Welcome::default()
            },
            &[],
            u128::from(config.seed).to_le_bytes(),
        );
        return Ok(Box::new(Server {
            gate,
            room: make_room(&room)?,
            players: config.players,
            on_time: seats - config.late.len().min(seats),
            heard_at: Vec::new(),
            patience_ms,
            started: false,
        }));
    }
    let default = LockstepClientConfig::default();
    let client = LockstepClientConfig {
        seats,
        window: setting("window", default.window)?,
        retry_ms: setting("retry_ms", default.retry_ms)?,
    };
    Ok(Box::new(Player {
        server: config.players,
        key: config.node as u64 + 1,
        has_restarted: config.rejoin,
        joiner: None,
        client: make_client(&client)?,
        timeout_ms,
        clock: None,
        heard_at: None,
        state: 0,
        asked_up_to: 0,
    }))
}

fn to(node: usize) -> impl Fn(Vec<u8>) -> Packet {
    move |packet| Packet::new(node, packet)
}

/// A new connection is a new address, as a new port would be.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Address {
    node: usize,
    connection: u32,
}

impl Address {
    fn of(incoming: &Incoming) -> Self {
        Self {
            node: incoming.from,
            connection: incoming.connection,
        }
    }

    fn packet(self, datagram: Vec<u8>) -> Packet {
        let mut packet = Packet::new(self.node, datagram);
        // Only the newest is open, so a first connection need not be named.
        packet.connection = Some(self.connection).filter(|&number| number > 0);
        packet
    }
}

struct Server {
    gate: Gate<Address>,
    room: Box<dyn Room>,
    players: usize,
    /// How many seats must be held for the match to start.
    on_time: usize,
    /// For each seat that is held, when it was last heard. `None` once it has timed out.
    heard_at: Vec<Option<u64>>,
    patience_ms: u64,
    started: bool,
}

impl Server {
    /// Kicks each spectator as it comes, and each seat that has fallen silent.
    fn tend_seats(&mut self, step: &NodeStep) {
        while let Some(address) = self.gate.address_of(self.heard_at.len()) {
            if address.node > self.players {
                self.room.kick(self.heard_at.len());
            }
            self.heard_at.push(Some(step.now));
        }
        for (seat, heard_at) in self.heard_at.iter_mut().enumerate() {
            let Some(at) = heard_at else { continue };
            let address = self.gate.address_of(seat);
            // Once the match has ended, a player that has it all sends nothing.
            if step.end
                || step
                    .receive
                    .iter()
                    .any(|incoming| Some(&Address::of(incoming)) == address)
            {
                *at = step.now;
            } else if step.now.saturating_sub(*at) >= self.patience_ms {
                // [stack.leave.survive]
                self.room.kick(seat);
                *heard_at = None;
            }
        }
    }

    fn has_given_up_on(&self, node: usize) -> bool {
        let mut lost = (0..self.heard_at.len()).filter(|&seat| self.heard_at[seat].is_none());
        lost.any(|seat| {
            self.gate
                .address_of(seat)
                .is_some_and(|address| address.node == node)
        })
    }
}

impl Node for Server {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        let mut send = Vec::new();
        let mut outgoing = Vec::new();
        for incoming in &step.receive {
            // [stack.rejoin.refused] [stack.link.notice] With no answer, it times out.
            if self.has_given_up_on(incoming.from) {
                continue;
            }
            let address = Address::of(incoming);
            // [stack.rejoin.recover] The gate moves a seat to its player's new address.
            match self.gate.receive(address, &incoming.packet) {
                Admitted::Seat(seat) => outgoing.extend(self.room.receive(seat, &incoming.packet)),
                Admitted::Reply(packet) => {
                    send.push(address.packet(packet).with_label("answer to a join"))
                }
                Admitted::Dropped => {}
            }
        }
        self.tend_seats(step);
        if self.heard_at.len() >= self.on_time && !std::mem::replace(&mut self.started, true) {
            self.room.start();
        }
        if step.end {
            outgoing.extend(self.room.end());
        }
        outgoing.extend(self.room.tick());
        for Outgoing { seat, datagram } in outgoing {
            if let (Some(address), Some(Some(_))) =
                (self.gate.address_of(seat), self.heard_at.get(seat))
            {
                send.push(address.packet(datagram));
            }
        }
        NodeReply {
            state: if self.started {
                NodeState::Playing
            } else {
                NodeState::Connecting
            },
            send,
            ..NodeReply::default()
        }
    }
}

/// A player, or a spectator, which is given no input.
struct Player {
    server: usize,
    key: u64,
    has_restarted: bool,
    /// It is made in the first step.
    joiner: Option<Joiner>,
    client: Box<dyn LockstepClient>,
    timeout_ms: u64,
    /// The time of its last step, and of the server's last packet. Both begin at its first step.
    clock: Option<u64>,
    heard_at: Option<u64>,
    /// The game, which is a hash of every input so far.
    state: u64,
    /// One more than the highest frame that it has asked for.
    asked_up_to: u32,
}

impl Node for Player {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        let before = self.clock.replace(step.now).unwrap_or(step.now);
        let elapsed_ms = step.now.saturating_sub(before) as u32;
        if !step.receive.is_empty() || step.rejoin {
            self.heard_at = Some(step.now);
        }
        let mut reply = NodeReply::default();
        // [stack.link.timeout] [stack.leave.notice]
        if step
            .now
            .saturating_sub(*self.heard_at.get_or_insert(step.now))
            >= self.timeout_ms
        {
            reply.state = NodeState::Disconnected;
            return reply;
        }
        let mut joiner = self.take_joiner(step);
        let mut joins = Vec::from_iter(joiner.tick(elapsed_ms));
        for incoming in &step.receive {
            joins.extend(joiner.receive(&incoming.packet));
            joins.extend(self.client.receive(&incoming.packet));
        }
        let joins = joins.into_iter().map(to(self.server));
        reply.send.extend(joins.map(|join| join.with_label("join")));
        if let Some(Ok(welcome)) = self.joiner.insert(joiner).outcome() {
            self.play(&mut reply);
            // A leaver lets go of its keys, so that its seat need not wait for the timeout.
            let input = if step.leave {
                0
            } else {
                step.input.unwrap_or(0)
            };
            let sent = self.client.tick(elapsed_ms, input);
            reply.state = NodeState::Playing;
            reply.seat = Some(welcome.seat.into());
            reply.took = true;
            reply.finished = self.client.is_finished();
            reply.missed = Some(sent.iter().map(|datagram| self.newly_asked(datagram)).sum());
            reply.send.extend(sent.into_iter().map(to(self.server)));
        }
        reply
    }
}

impl Player {
    /// [stack.rejoin.recover] A rejoiner shows its key again, with a higher epoch than ever before. One that
    /// has restarted has forgotten its last, but that rose far more slowly than its clock.
    fn take_joiner(&mut self, step: &NodeStep) -> Joiner {
        let ticket = match self.joiner.take() {
            Some(joiner) if !step.rejoin => return joiner,
            Some(joiner) => joiner.successor(),
            None => Ticket {
                key: self.key,
                epoch: if self.has_restarted {
                    step.now as u32
                } else {
                    0
                },
            },
        };
        Joiner::new(ticket, &[])
    }

    /// Plays every frame that is ready.
    fn play(&mut self, reply: &mut NodeReply) {
        while let Some((frame, words)) = self.client.consume() {
            let mut inputs = Vec::new();
            for word in words {
                self.state = (self.state ^ u64::from(word)).wrapping_mul(0x100_0000_01b3);
                inputs.push(if word == 0 {
                    Vec::new()
                } else {
                    vec![word.into()]
                });
            }
            let mut confirmed = Confirmed::new(frame.into(), inputs);
            // [stack.state.agree]
            if frame.is_multiple_of(HASH_EVERY) {
                confirmed = confirmed.with_hash(self.state);
            }
            reply.confirmed.push(confirmed);
        }
    }

    fn newly_asked(&mut self, datagram: &[u8]) -> u32 {
        let Some(Msg::FrameRequest(request)) = decode_client(datagram) else {
            return 0;
        };
        let start = request.from.max(self.asked_up_to);
        let end = request.to.saturating_add(1);
        self.asked_up_to = self.asked_up_to.max(end);
        end.saturating_sub(start)
    }
}
