//! The kinds of step that the search mixes. A new kind joins every engine and every role that takes it
//! by an entry here.

use super::scene::Scene;
use super::seating::Seating::{self, *};
use super::{
    absences, changes, comings, couples, duels, inputs, machines, people, streams, troubles,
};
use crate::net::{Effect, Live, Ms, Parting, Way};

/// Kinds are drawn layer by layer, in this order, so that the later can crowd round the earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    /// Where the nodes are, and who is there. These are drawn in any order.
    Company,
    /// These two are drawn in any order among each other.
    Input,
    Trouble,
    /// These cover all that has been drawn.
    Backdrop,
    Storm,
    Aim,
    Finale,
    /// These hold for the whole match.
    Machine,
}

/// What a match must be played on, for a kind to mean anything.
#[derive(Clone, Copy)]
pub enum Medium {
    Any,
    Simulated,
    /// A simulated one, of netcode that has a timeout, that drops who falls behind, or that has settings.
    TimedOut,
    Impatient,
    Tunable,
    Streams,
    /// A simulated network has them too.
    Datagrams,
}

#[derive(Clone, Copy)]
pub struct Kind {
    pub layer: Layer,
    /// Adds a step or a few.
    pub draw: fn(&mut Scene<'_>),
    /// The share of cases that have it, and the most times that one draws it.
    pub percent: u32,
    pub most: u32,
    /// What the netcode must take.
    pub needs: Option<&'static Effect>,
    pub medium: Medium,
    pub seating: Seating,
    /// Whether it may be part of a gentle leg, in which only the server's packets are harmed.
    pub is_gentle: bool,
    /// One for each default case that has it at its limit.
    pub extremes: &'static [Seating],
}

const fn kind(layer: Layer, draw: fn(&mut Scene<'_>), percent: u32, most: u32) -> Kind {
    Kind {
        layer,
        draw,
        percent,
        most,
        needs: None,
        medium: Medium::Any,
        seating: Any,
        is_gentle: true,
        extremes: &[],
    }
}

impl Kind {
    const fn needs(mut self, effect: &'static Effect) -> Self {
        self.needs = Some(effect);
        self
    }

    const fn on(mut self, medium: Medium) -> Self {
        self.medium = medium;
        self
    }

    const fn seating(mut self, seating: Seating) -> Self {
        self.seating = seating;
        self
    }

    const fn rough(mut self) -> Self {
        self.is_gentle = false;
        self
    }

    const fn extremes(mut self, cases: &'static [Seating]) -> Self {
        self.extremes = cases;
        self
    }
}

const HOLD: &Effect = &Effect::Hold { takes: None };
pub const MOVE: &Effect = &Effect::Move {
    direction: 1,
    tap: None,
    turn: None,
};
const LINGER: &Effect = &Effect::Linger {
    frames: 0,
    time: Ms::ZERO,
};
const RESUME: &Effect = &Effect::Rejoin {
    way: Way::Resume,
    closed: None,
};
const RESTART: &Effect = &Effect::Rejoin {
    way: Way::Restart,
    closed: None,
};
const DRIFT: &Effect = &Effect::Drift { ppm: 0 };
const REJOINS: &[Seating] = &[
    Playing, Playing, Playing, Playing, Playing, Company, Playing, Playing, Party, Party, Party,
    Party, Playing, Playing, Playing,
];

#[rustfmt::skip]
pub const KINDS: &[Kind] = &[
    kind(Layer::Company, troubles::distance, 15, 1),
    kind(Layer::Company, comings::join, 35, 2).needs(&Effect::Join).seating(Company).extremes(&[Party]),
    kind(Layer::Company, comings::go, 35, 2).needs(&Effect::Leave).on(Medium::Simulated).seating(Company).extremes(&[Party; 4]),
    kind(Layer::Company, comings::turn_back, 7, 1).needs(&Effect::Join).seating(Party),
    kind(Layer::Company, comings::lose_host, 6, 1).needs(&Effect::Vanish).on(Medium::Simulated).seating(Company).rough().extremes(&[Company; 2]),
    kind(Layer::Company, comings::end, 12, 1).needs(&Effect::End).seating(Playing),

    kind(Layer::Input, inputs::wait, 0, 1).on(Medium::Simulated).extremes(&[Playing]),
    kind(Layer::Input, inputs::hold, 30, 3).needs(HOLD).extremes(&[Playing]),
    kind(Layer::Input, inputs::idle, 30, 3).needs(&Effect::Idle).extremes(&[Playing; 2]),
    kind(Layer::Input, inputs::press, 80, 5).needs(MOVE),
    kind(Layer::Input, inputs::act, 50, 4).needs(&Effect::Act),
    kind(Layer::Input, inputs::push, 20, 2).needs(&Effect::Push).seating(Playing),
    kind(Layer::Input, inputs::hurry, 0, 1).needs(&Effect::Hurry).extremes(&[Playing]),

    kind(Layer::Trouble, troubles::outage, 60, 3).extremes(&[Playing, Playing, Crowd, Handshake]),
    kind(Layer::Trouble, troubles::crossfire, 15, 1).rough(),
    kind(Layer::Trouble, troubles::delay, 30, 2),
    kind(Layer::Trouble, troubles::copies, 30, 2).on(Medium::Datagrams).extremes(&[Playing, Handshake]),
    kind(Layer::Trouble, troubles::flapping, 5, 1).on(Medium::Datagrams).extremes(&[Playing; 2]),
    kind(Layer::Trouble, troubles::trickle, 4, 1).on(Medium::Datagrams).extremes(&[Playing; 2]),
    kind(Layer::Trouble, troubles::pause, 35, 2).needs(&Effect::Pause).rough().extremes(&[Playing; 2]),
    kind(Layer::Trouble, troubles::slow, 5, 1).needs(&Effect::Pause).rough().extremes(&[Playing]),

    kind(Layer::Backdrop, inputs::habits, 45, 1).needs(HOLD),
    kind(Layer::Backdrop, inputs::fidget, 20, 1).needs(&Effect::Fidget),
    kind(Layer::Backdrop, inputs::run, 45, 1).needs(MOVE),
    kind(Layer::Storm, troubles::storm, 25, 1),
    kind(Layer::Aim, troubles::aim, 100, 1),
    kind(Layer::Finale, inputs::linger, 5, 1).needs(LINGER).extremes(&[Handshake, Playing]),

    kind(Layer::Company, absences::cut_off, 6, 1).on(Medium::TimedOut).seating(Company).rough().extremes(&[Playing, Playing, Party, Party, Playing]),
    kind(Layer::Company, absences::resume, 20, 2).needs(RESUME).seating(Company).rough().extremes(REJOINS),
    kind(Layer::Company, absences::restart, 20, 2).needs(RESTART).seating(Company).rough().extremes(REJOINS),
    kind(Layer::Company, inputs::spoil, 4, 1).needs(&Effect::Spoil).seating(Playing).extremes(&[Playing, Party]),
    kind(Layer::Input, machines::change, 25, 3).on(Medium::Tunable).extremes(&[Playing; 3]),
    kind(Layer::Input, machines::try_the_limits, 0, 1).on(Medium::Tunable).extremes(&[Playing; 4]),
    kind(Layer::Input, troubles::near_the_lag_limit, 0, 1).on(Medium::Impatient).extremes(&[Playing]),
    kind(Layer::Input, machines::drift_apart, 0, 1).needs(DRIFT).extremes(&[Playing; 3]),
    kind(Layer::Input, machines::race, 0, 1).needs(&Effect::Race).extremes(&[Playing]),
    kind(Layer::Machine, machines::settings, 60, 1).on(Medium::Tunable),
    kind(Layer::Machine, inputs::spoil_at_the_end, 70, 1).needs(&Effect::Spoil),
    kind(Layer::Machine, machines::pace, 30, 1).needs(DRIFT),
];

/// Those for a replica with a world. They have an engine of their own, which also plays their limits.
#[rustfmt::skip]
pub const WORLD_KINDS: &[Kind] = &[
    kind(Layer::Input, changes::bunch, 70, 3),
    kind(Layer::Input, changes::run, 25, 1),
    kind(Layer::Input, changes::flood, 3, 1).extremes(&[Party; 16]),
    kind(Layer::Input, changes::churn, 0, 1).extremes(&[Playing; 6]),
    kind(Layer::Company, changes::quiet, 2, 1).seating(Party).extremes(&[Party; 4]),
    kind(Layer::Trouble, changes::reversal, 35, 3).rough().extremes(&[Playing; 12]),
    kind(Layer::Backdrop, changes::at_the_edges, 70, 1),
];
pub const BEFORE_DUELS: &Kind = &kind(Layer::Input, duels::first_leg, 100, 1);
pub const DUEL: &Kind = &kind(Layer::Input, duels::duel, 100, 1);
pub const RESTOCK: &Kind = &kind(Layer::Input, couples::restock, 100, 1);
pub const COUPLES: &Kind = &kind(Layer::Input, couples::couples, 100, 1);
pub const RUN_ON: &Kind = &kind(Layer::Input, machines::run_on, 100, 1);

/// Whatever takes this is a server, with people round it.
const CLOSE: &Effect = &Effect::Live(Live::Close);
const REJOIN: &Effect = &Effect::Live(Live::Rejoin {
    old: Parting::Close,
});
const ROOM: &Effect = &Effect::Live(Live::Room {
    way: Parting::Leave,
});
const DAMAGE: &Effect = &Effect::Damage {
    count: 1,
    keep: 0,
    seed: 0,
};

/// Those that only real programs meet.
#[rustfmt::skip]
pub const LIVE_KINDS: &[Kind] = &[
    kind(Layer::Company, people::stay_long, 0, 1).needs(CLOSE).extremes(&[Playing]),
    kind(Layer::Company, streams::stall, 6, 1).needs(CLOSE).on(Medium::Streams).seating(Playing).extremes(&[Playing]),
    kind(Layer::Company, people::rejoin, 40, 2).needs(REJOIN).seating(Playing).extremes(&[Playing; 7]),
    kind(Layer::Company, people::depart, 30, 2).needs(CLOSE).seating(Playing).extremes(&[Playing; 6]),
    kind(Layer::Company, people::room, 20, 2).needs(ROOM).seating(Playing).extremes(&[Playing; 3]),
    kind(Layer::Company, people::damage, 8, 1).needs(DAMAGE).seating(Playing).extremes(&[Playing; 7]),
    kind(Layer::Company, people::lobby, 6, 1).needs(CLOSE).extremes(&[Playing; 4]),
    kind(Layer::Company, people::stranger, 10, 2).needs(CLOSE).extremes(&[Handshake, Handshake, Playing, Playing]),
    kind(Layer::Company, people::extra, 10, 1).needs(CLOSE).seating(Playing).extremes(&[Playing]),
    kind(Layer::Company, people::forge, 8, 1).needs(&Effect::Live(Live::Forge)).seating(Playing).extremes(&[Playing]),
    kind(Layer::Company, people::one_address, 8, 1).needs(CLOSE).extremes(&[Playing]),
    kind(Layer::Company, people::rush, 10, 1).needs(CLOSE).extremes(&[Playing; 2]),
    kind(Layer::Company, troubles::first_packets, 10, 1).needs(CLOSE).on(Medium::Datagrams).extremes(&[Playing; 4]),

    kind(Layer::Trouble, streams::split, 35, 1).on(Medium::Streams).extremes(&[Playing, Handshake]),
    kind(Layer::Trouble, streams::merge, 25, 1).on(Medium::Streams).extremes(&[Playing]),
    kind(Layer::Trouble, people::pad, 20, 1).needs(&Effect::Live(Live::Pad)).extremes(&[Playing]),
    kind(Layer::Storm, troubles::disorder, 0, 1).on(Medium::Datagrams).extremes(&[Playing; 2]),
];

/// How many kinds of trouble a simulated match has.
pub const TROUBLES: u64 = {
    let mut troubles = 0;
    let mut index = 0;
    while index < KINDS.len() {
        troubles += matches!(KINDS[index].layer, Layer::Trouble) as u64;
        index += 1;
    }
    troubles
};

/// How many cases have a kind at its limit, for simulated netcode that takes every kind.
pub const EXTREMES: u64 = {
    let mut cases = 0;
    let mut index = 0;
    while index < KINDS.len() {
        cases += KINDS[index].extremes.len() as u64;
        index += 1;
    }
    cases
};
