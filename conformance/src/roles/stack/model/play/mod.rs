//! Matches as people play them. Each case is a scene: one version of a theme.

mod attention;
mod comings;
mod network;

use super::{Model, entries, fewest_players};
use crate::base::Random;
use crate::contract::{CaseFormat, CaseRequest, Generator, MatchConfig, Script, StackProfile};
use crate::net::{Effect, MAX_SEATED, Ms, Span, Step};
use crate::roles::stack::StackRole;

#[derive(Clone, Copy, PartialEq)]
enum Theme {
    Keys,
    StalledHolder,
    Aftermath,
    HeavyLoss,
    OneWayLoss,
    Flakiness,
    Echoes,
    Settling,
    Idling,
    Taps,
    Pause,
    HostPause,
    Slowness,
    Departure,
    CrowdedDeparture,
    LateJoin,
    JoinQueue,
    HostGoes,
    Watching,
}

/// Each theme, with how many versions of it there are.
const THEMES: [(Theme, u64); 19] = [
    (Theme::Keys, 4),
    (Theme::StalledHolder, 5),
    (Theme::Aftermath, 6),
    (Theme::HeavyLoss, 3),
    (Theme::OneWayLoss, 2),
    (Theme::Flakiness, 3),
    (Theme::Echoes, 2),
    (Theme::Settling, 2),
    (Theme::Idling, 4),
    (Theme::Taps, 2),
    (Theme::Pause, 8),
    (Theme::HostPause, 3),
    (Theme::Slowness, 3),
    (Theme::Departure, 14),
    (Theme::CrowdedDeparture, 10),
    (Theme::LateJoin, 5),
    (Theme::JoinQueue, 10),
    (Theme::HostGoes, 4),
    (Theme::Watching, 5),
];

/// How many frames a match plays after recovery, where it plays on.
const LINGER_FRAMES: u32 = 400;

/// No scene waits for a timeout that is longer than this.
const LONGEST_TIMEOUT_MS: u32 = 30_000;

const CASES: u64 = {
    let mut cases = 0;
    let mut index = 0;
    while index < THEMES.len() {
        cases = cases + THEMES[index].1;
        index = index + 1;
    }
    cases
};

pub const GENERATOR: Generator<StackRole> = Generator::new(generate, CASES, 0);

struct Scene<'a> {
    model: Model<'a>,
    config: MatchConfig,
    case: &'a CaseRequest<'a>,
    /// Which version of its theme it is.
    version: u64,
}

/// The first cases have every theme once.
fn theme_of(index: u64) -> (Theme, u64) {
    let with_version = |version| {
        let themes = THEMES
            .into_iter()
            .filter(move |&(_, versions)| version < versions);
        themes.map(move |(theme, _)| (theme, version))
    };
    let mut all = (0..CASES).flat_map(with_version);
    all.nth((index % CASES) as usize)
        .expect("the themes have this many versions")
}

fn generate(rng: &mut Random, case: &CaseRequest<'_>) -> Script<StackRole> {
    let profile = StackProfile::of(case.hello);
    let (theme, version) = theme_of(case.index);
    let config = MatchConfig {
        seed: rng.u32().into(),
        latency_ms: rng
            .pick(&[0, 0, 20, 50])
            .min(profile.timing().max_latency_ms()),
        clean_start: true,
        ..MatchConfig::default()
    };
    let tick = rng.range(5..=30);
    let model = Model {
        rng,
        profile,
        players: 0,
        steps: Vec::new(),
        tick,
    };
    let mut scene = Scene {
        model,
        config,
        case,
        version,
    };
    match theme {
        Theme::Keys => scene.keys(true),
        Theme::StalledHolder => scene.stalled_holder(),
        Theme::Aftermath => scene.aftermath(),
        Theme::HeavyLoss => scene.heavy_loss(),
        Theme::OneWayLoss => scene.one_way_loss(),
        Theme::Flakiness => scene.flakiness(),
        Theme::Echoes => scene.echoes(),
        Theme::Settling => scene.settling(),
        Theme::Idling if profile.idles => scene.idling(),
        Theme::Pause if profile.pauses => scene.pause(),
        Theme::Taps if profile.idles => scene.taps(),
        Theme::HostPause if profile.pauses => scene.host_pause(),
        Theme::Slowness if profile.pauses => scene.slowness(),
        Theme::Departure if profile.leaves => scene.departure(),
        Theme::CrowdedDeparture if profile.leaves => scene.crowded_departure(),
        Theme::LateJoin if profile.joins => scene.late_join(),
        Theme::JoinQueue if profile.joins => scene.join_queue(),
        Theme::HostGoes if profile.leaves => scene.host_goes(),
        Theme::Watching if profile.spectators > 0 => scene.watching(),
        _ => scene.keys(false),
    }
    let Scene {
        mut model, config, ..
    } = scene;
    // The user's own network stands in for every fault.
    if let Some(impairment) = case.impairment {
        let ticks = model.last_tick().max(profile.ticks(2000));
        model.steps.retain(|step| step.harm().is_none());
        model.tick = 0;
        model.own_network(impairment, ticks);
    }
    let config = case.hello.fix(config);
    // A stack that fixes its settings may leave a step with no place.
    model
        .steps
        .retain(|step| StackRole::validate_step(&config, step).is_ok());
    (config, entries(model.steps))
}

impl Scene<'_> {
    /// Seats as nearly this many players and spectators as the stack takes.
    fn seat(&mut self, players: usize, spectators: usize) {
        let profile = self.model.profile;
        self.config.players = players
            .max(fewest_players(self.case))
            .min(profile.max_players);
        self.config = self.case.hello.fix(self.config);
        let room = MAX_SEATED - self.config.players;
        self.config.spectators = spectators.min(profile.spectators).min(room);
        self.model.players = self.config.players;
    }

    /// The choice that belongs to this version of the theme.
    fn by_version<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.version as usize % choices.len()]
    }

    fn set_latency(&mut self, ms: u32) {
        self.config.latency_ms = ms.min(self.model.profile.timing().max_latency_ms());
    }

    /// Puts each player at its own distance from the rest.
    fn spread_out(&mut self) {
        for node in 1..self.model.players {
            let ms = self.model.rng.pick(&[30, 60, 100]) + 25 * (node as u32 % 4);
            let ms = ms.min(self.model.profile.timing().max_latency_ms());
            self.push(Step::new(Effect::Latency { delay: ms.into() }).on(Some(node), None));
            if self.model.rng.one_in(2) {
                self.push(Step::new(Effect::Latency { delay: ms.into() }).on(None, Some(node)));
            }
        }
    }

    fn push(&mut self, step: Step) {
        self.model.steps.push(step);
    }

    fn drop(&mut self, from: Option<usize>, to: Option<usize>, first: u32, ticks: u32) {
        self.push(
            Span::default()
                .on(from, to)
                .during(first, ticks.max(1))
                .dropped(),
        );
    }

    fn linger(&mut self) {
        self.push(Step::new(Effect::Linger {
            frames: LINGER_FRAMES,
            time: Ms::ZERO,
        }));
    }

    fn ticks(&self, ms: u32) -> u32 {
        self.model.profile.ticks(ms)
    }

    /// A little longer than the timeout.
    fn past_timeout(&self) -> u32 {
        let timeout = self
            .model
            .profile
            .timeout_ms
            .filter(|&ms| ms <= LONGEST_TIMEOUT_MS);
        self.ticks(timeout.unwrap_or(3000) * 5 / 4) + 8
    }

    /// Any player but player 0, if there is another.
    fn guest(&mut self) -> usize {
        (1 + self.model.rng.index(self.model.players.max(2) - 1)) % self.model.players
    }

    /// The server, or else player 0.
    fn host(&self) -> usize {
        if self.model.profile.server {
            self.model.players
        } else {
            0
        }
    }

    fn spectators(&self) -> std::ops::Range<usize> {
        self.model.players + 1..self.model.players + 1 + self.config.spectators
    }
}
