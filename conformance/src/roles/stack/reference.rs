//! The reference admission, room and lockstep client, as the nodes of a stack.

use tickspec_proto::Welcome;
use tickspec_proto::client_packet::Msg;
use tickspec_reference::admission::{Admitted, Gate, Joiner, Ticket};
use tickspec_reference::codec::{MAX_DATAGRAM, decode_client};

use super::{Confirmed, Node, NodeConfig, NodeReply, NodeState, NodeStep};
use crate::base::unknown;
use crate::contract::StackProfile;
use crate::net::Packet;
use crate::roles::lockstep_client::{LockstepClient, LockstepClientConfig};
use crate::roles::room::{Room, RoomConfig};

pub const PROFILE: StackProfile = StackProfile {
    server: true,
    tick_ms: 33,
    input_bits: 32,
    max_players: 16,
    timeout_ms: None,
    max_datagram: Some(MAX_DATAGRAM),
    reuse: true,
    ends: true,
};

/// What `simulate` can tune.
const SETTINGS: [&str; 4] = ["redundancy", "repair_budget", "retry_ms", "window"];

/// A fault may stand in for the room or the client.
pub fn new(
    config: &NodeConfig,
    make_room: impl Fn(&RoomConfig) -> Result<Box<dyn Room>, String>,
    make_client: impl Fn(&LockstepClientConfig) -> Result<Box<dyn LockstepClient>, String>,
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
    let seats = config.players;
    if config.node == seats {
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
            started: false,
        }));
    }
    let default = LockstepClientConfig::default();
    let client = LockstepClientConfig {
        seats,
        window: setting("window", default.window)?,
        retry_ms: setting("retry_ms", default.retry_ms)?,
    };
    let joiner = Joiner::new(
        Ticket {
            key: config.node as u64 + 1,
            epoch: 0,
        },
        &[],
    );
    Ok(Box::new(Player {
        server: seats,
        joiner,
        client: make_client(&client)?,
        clock: 0,
        asked_up_to: 0,
    }))
}

fn to(node: usize) -> impl Fn(Vec<u8>) -> Packet {
    move |packet| Packet {
        to: node,
        packet,
        reliable: false,
    }
}

struct Server {
    gate: Gate<usize>,
    room: Box<dyn Room>,
    started: bool,
}

impl Node for Server {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        let (mut send, mut outgoing) = (Vec::new(), Vec::new());
        for incoming in &step.receive {
            match self.gate.receive(incoming.from, &incoming.packet) {
                Admitted::Seat(seat) => outgoing.extend(self.room.receive(seat, &incoming.packet)),
                Admitted::Reply(packet) => send.push(to(incoming.from)(packet)),
                Admitted::Dropped => {}
            }
        }
        if self.gate.is_full() && !std::mem::replace(&mut self.started, true) {
            self.room.start();
        }
        if step.end {
            outgoing.extend(self.room.end());
        }
        outgoing.extend(self.room.tick());
        send.extend(
            outgoing
                .into_iter()
                .filter_map(|sent| Some(to(*self.gate.address_of(sent.seat)?)(sent.datagram))),
        );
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

struct Player {
    server: usize,
    joiner: Joiner,
    client: Box<dyn LockstepClient>,
    clock: u64,
    /// One more than the highest frame that it has asked for.
    asked_up_to: u32,
}

impl Node for Player {
    fn step(&mut self, step: &NodeStep) -> NodeReply {
        let elapsed_ms =
            step.now
                .saturating_sub(std::mem::replace(&mut self.clock, step.now)) as u32;
        let mut send = Vec::from_iter(self.joiner.tick(elapsed_ms));
        for incoming in &step.receive {
            send.extend(self.joiner.receive(&incoming.packet));
            send.extend(self.client.receive(&incoming.packet));
        }
        let mut reply = NodeReply::default();
        if let Some(Ok(welcome)) = self.joiner.outcome() {
            let frames = std::iter::from_fn(|| self.client.consume());
            let tokens = |word: u32| {
                if word == 0 {
                    Vec::new()
                } else {
                    vec![word.into()]
                }
            };
            let confirmed = frames
                .map(|(frame, inputs)| Confirmed {
                    frame: frame.into(),
                    inputs: inputs.into_iter().map(tokens).collect(),
                })
                .collect();
            let sent = self.client.tick(elapsed_ms, step.input.unwrap_or(0));
            let missed = Some(sent.iter().map(|datagram| self.newly_asked(datagram)).sum());
            reply = NodeReply {
                state: NodeState::Playing,
                seat: Some(welcome.seat.into()),
                took: true,
                confirmed,
                finished: self.client.is_finished(),
                missed,
                ..reply
            };
            send.extend(sent);
        }
        NodeReply {
            send: send.into_iter().map(to(self.server)).collect(),
            ..reply
        }
    }
}

impl Player {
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
