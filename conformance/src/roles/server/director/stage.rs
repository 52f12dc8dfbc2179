//! What all the rooms of a match share: the clock, the books, and the orders for the real world.

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::terms::{Course, ServerTerms};
use crate::base::Error;
use crate::contract::{Halt, ServerRecord};
use crate::net::{Ms, NodeId, Parting};
use crate::roles::server::judge::Books;
use crate::roles::server::protocol::DriverRequest;

/// How long a trouble is given to show its effects, before the next or the last probe.
const AFTERMATH: Ms = Ms(300);
/// Inputs come somewhat slower than ticks, so that a server which takes one in each never falls behind.
const USUAL_INPUT_GAP: Ms = Ms(75);
const SHORTEST_INPUT_GAP: Ms = Ms(20);

/// A start that takes so many times as long as it did alone, and this much more, is of a swamped machine.
const SWAMPED_FACTOR: u64 = 4;
const SWAMPED_MARGIN: Ms = Ms(2000);

/// What is to be done for one client. Its *line* is its way to the server: a port for each of the server's,
/// and all that goes through those.
#[derive(Debug)]
pub enum Order {
    /// Start its driver, or end it.
    Start,
    Dismiss,
    /// Give it a new line, and tell it so.
    Join {
        room: u64,
        player: usize,
    },
    Rejoin,
    Ask(DriverRequest),
    /// Its newest line carries nothing more, and to the server it seems to have gone in this way.
    Cut(Parting),
    /// The server sees all its lines close that have been cut.
    CloseCutLines,
    /// Stop reading what the server sends it, or go on.
    Stall(bool),
    /// It has no driver. Connect to every port, and say this.
    Intrude(Vec<u8>),
    /// Nothing more is carried for anyone.
    Isolate,
    /// For the diagram.
    Note(String),
}

/// What has crossed a client's newest line.
#[derive(Clone, Copy, Default)]
pub struct Meter {
    /// Bytes to the server, and from it.
    pub sent: u64,
    pub heard: u64,
    pub first_at: Option<Ms>,
    pub last_at: Ms,
    pub first_by_wall: Option<Ms>,
}

pub struct Stage {
    pub terms: ServerTerms,
    pub course: Course,
    /// Deadlines go by the first, which leaves out what the runner has lost. The server's timers go by the wall.
    pub now: Ms,
    pub wall: Ms,
    pub books: Books,
    pub record: ServerRecord,
    pub orders: Vec<(NodeId, Order)>,
    /// By node.
    pub meters: Vec<Meter>,
    pub is_server_ready: bool,
    /// When the schedule's clock started.
    pub began: Option<Ms>,
    /// When the last trouble will have had its time.
    pub calm_from: Ms,
    pub pads_until: Ms,
    /// Whether there has been a stranger, a player too many, another room or a slow reader.
    pub has_intruders: bool,
    pub inputs_act_alone: bool,
    /// By the wall.
    pub slowest_hello: Ms,
}

impl Stage {
    pub fn new(terms: ServerTerms, course: Course) -> Self {
        Self {
            books: Books::new(terms.profile.clone()),
            inputs_act_alone: terms.lessons.is_none_or(|lessons| lessons.inputs_act_alone),
            terms,
            course,
            now: Ms::ZERO,
            wall: Ms::ZERO,
            record: ServerRecord::default(),
            orders: Vec::new(),
            meters: Vec::new(),
            is_server_ready: false,
            began: None,
            calm_from: Ms::ZERO,
            pads_until: Ms::ZERO,
            has_intruders: false,
            slowest_hello: Ms::ZERO,
        }
    }

    pub fn enlist(&mut self, name: String) -> NodeId {
        self.books.names.push(name);
        self.meters.push(Meter::default());
        NodeId(self.meters.len() - 1)
    }

    pub fn name(&self, node: NodeId) -> &str {
        &self.books.names[node]
    }

    pub fn order(&mut self, node: NodeId, order: Order) {
        if matches!(order, Order::Join { .. } | Order::Rejoin) {
            self.meters[node] = Meter::default();
        }
        self.orders.push((node, order));
    }

    /// Counts a trouble, and draws it.
    pub fn trouble(&mut self, node: NodeId, deed: &str) {
        self.record.troubles += 1;
        self.stir();
        self.order(node, Order::Note(deed.to_owned()));
    }

    /// Something has happened whose effects are yet to be seen.
    pub fn stir(&mut self) {
        self.calm_from = self
            .calm_from
            .max(self.now + AFTERMATH + self.course.round_trip);
    }

    /// On the schedule's clock.
    pub fn time(&self) -> Option<Ms> {
        self.began.map(|began| self.now - began)
    }

    /// For what a room began to wait for at this time. A server may need its timeout to notice that it has
    /// lost a player.
    pub fn deadline(&self, since: Ms, has_lost_a_player: bool) -> Ms {
        let healed = self.began.map(|began| began + self.course.healed);
        let timeout = self.terms.profile.timeout().filter(|_| has_lost_a_player);
        since.max(healed.unwrap_or_default())
            + self.terms.patience
            + self.course.harm * 2
            + timeout.unwrap_or_default()
    }

    /// Whether some driver took far longer to start than in the opening match, which had the machine to itself.
    pub fn was_machine_swamped(&self) -> bool {
        let usual = self.terms.lessons.map(|lessons| lessons.slowest_hello);
        usual.is_some_and(|usual| self.slowest_hello > usual * SWAMPED_FACTOR + SWAMPED_MARGIN)
    }

    pub fn input_gap(&self) -> Ms {
        let tick = self.terms.profile.tick();
        tick.map_or(USUAL_INPUT_GAP, |tick| SHORTEST_INPUT_GAP.max(tick * 3 / 2))
    }

    /// Whether the server is sure to learn at once that a player has gone in this way.
    pub fn is_noticed(&self, way: Parting) -> bool {
        let has_datagrams = self
            .terms
            .lessons
            .is_some_and(|lessons| lessons.carriers.has_datagrams);
        way != Parting::Vanish && !has_datagrams
    }

    /// The rule that a room breaks by standing still.
    pub fn rule_of_a_stall(&self, has_leavers: bool) -> Rule {
        if has_leavers {
            SERVER_PLAYERS_SURVIVE
        } else if self.has_intruders {
            SERVER_ROOMS_ISOLATION
        } else {
            SERVER_MATCH_PROGRESS
        }
    }

    /// The driver is to blame, and there is no verdict on the server.
    pub fn fault(&self, node: NodeId, problem: &str) -> Halt {
        Halt::Fatal(Error::Adapter(format!(
            "the driver of {} {problem}",
            self.name(node)
        )))
    }
}
