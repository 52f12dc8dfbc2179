//! A stretch of a match in the making. Each step leaves *marks* where it begins and ends, and later
//! steps are put near those marks and on the same nodes, since a bug seldom needs one event alone.

use std::ops::Range;

use super::Netcode;
use super::palette::Palette;
use crate::base::Random;
use crate::contract::MatchConfig;
use crate::net::{Effect, Span, Step, Ticks};

/// Netcode that declares no timeout promises to survive any outage, and is given this one.
pub const OUTAGE_WITH_NO_TIMEOUT_MS: u32 = 32_000;
/// No step is drawn longer, whatever the timeout, so that a schedule stays within its own limit.
pub const LONGEST_STEP: u32 = 30_000;
/// A scene is drawn round this tick, so that steps can come before it, and is then moved to its place.
const ORIGIN: u32 = 2 * LONGEST_STEP;
/// In one scene. With more, one fault hides another.
const MOST_STEPS: usize = 22;
/// Nearly every step is shorter than this. One in so many is drawn from all that the timeout allows.
const USUAL_LENGTH_MS: u32 = 1500;
const STEPS_PER_LONG_ONE: u32 = 25;
/// The farthest that a step is put from a mark.
const WIDEST_GAP: u32 = 40;
/// A handshake takes about so many trips, one way each.
const HANDSHAKE_TRIPS: u32 = 5;
/// A quarter of the scenes wait for up to so long, to meet other phases of the netcode's timers.
const LONG_LEAD_MS: u32 = 2000;
const SHORT_LEAD: u32 = 12;

/// A moment at which something happens, and to whom.
#[derive(Clone, Copy)]
pub struct Mark {
    pub tick: u32,
    pub node: Option<usize>,
}

pub struct Scene<'a> {
    pub rng: &'a mut Random,
    pub(super) netcode: Netcode<'a>,
    pub config: MatchConfig,
    /// Those of the scenes that have ended, in their places.
    pub steps: Vec<Step>,
    /// Those of this one.
    pub drafts: Vec<Step>,
    marks: Vec<Mark>,
    /// While a kind is drawn at its limit: which of its cases this is.
    pub extreme: Option<usize>,
    /// Only the server's packets may be harmed.
    pub is_gentle: bool,
    /// Otherwise its network is to stay steady.
    pub may_harm: bool,
    pub palette: Palette,
    /// A kind at its limit may want nothing else in the scene.
    pub is_complete: bool,
    /// Whether no scene follows it.
    pub is_last: bool,
    /// Whether it begins with the match itself.
    is_handshake: bool,
    /// How many ticks pass before its first step.
    pub lead: u32,
    /// The way that the even players go. It changes with each leg, so that they stay on the track.
    pub direction: i8,
}

impl<'a> Scene<'a> {
    pub(super) fn new(netcode: Netcode<'a>, config: MatchConfig, rng: &'a mut Random) -> Self {
        Self {
            direction: rng.pick(&[1, -1]),
            palette: netcode
                .world()
                .map(|world| Palette::new(world, rng))
                .unwrap_or_default(),
            may_harm: true,
            rng,
            netcode,
            config,
            steps: Vec::new(),
            drafts: Vec::new(),
            marks: Vec::new(),
            extreme: None,
            is_gentle: false,
            is_complete: false,
            is_last: true,
            is_handshake: false,
            lead: 0,
        }
    }

    pub fn begin(&mut self, is_gentle: bool) {
        self.is_gentle = is_gentle;
        self.is_handshake = !self.config.clean_start && self.steps.is_empty();
        self.direction = -self.direction;
        self.marks.clear();
        if self.netcode.world().is_some() && self.rng.one_in(2) {
            self.palette.mix(self.rng);
        }
        let trips = if self.is_handshake {
            HANDSHAKE_TRIPS
        } else {
            0
        };
        for trip in 0..trips {
            self.mark(ORIGIN + trip * self.round_trip() / 2, None);
        }
        let longest = if self.rng.one_in(4) {
            self.ticks(LONG_LEAD_MS)
        } else {
            SHORT_LEAD
        };
        self.lead = self.rng.range(0..=longest);
    }

    pub fn end(&mut self) {
        let rest = self
            .steps
            .iter()
            .map(|step| step.time.end().0)
            .max()
            .unwrap_or(0);
        if rest > 0 {
            self.steps.push(Step::new(Effect::Rest).before(rest));
        }
        let start = self.extent().start;
        let lead = if self.is_handshake { 0 } else { self.lead };
        for mut step in self.drafts.drain(..) {
            if let Some(first) = step.time.first_mut() {
                *first = Ticks(first.0 - start + rest + lead);
            }
            self.steps.push(step);
        }
    }

    /// Adds a step, if the netcode can be given it. It leaves no mark.
    pub fn lay(&mut self, step: Step) -> bool {
        let mut at_start = step.clone();
        if let Some(first) = at_start.time.first_mut() {
            *first = Ticks::ZERO;
        }
        // Changes hide nothing, and many bugs need dozens.
        let others = self.drafts.iter().filter(|draft| draft.changes().is_none());
        let has_room = step.changes().is_some() || others.count() < MOST_STEPS;
        let fits = has_room && self.netcode.can_play(&self.config, &at_start);
        self.drafts.extend(fits.then_some(step));
        fits
    }

    /// Adds a step, with its marks.
    pub fn add(&mut self, step: Step) -> bool {
        let nodes = Vec::from_iter(step.target.nodes().into_iter().map(|node| node.0));
        // Of a link to the server, it is the player who is concerned.
        let node = nodes
            .iter()
            .copied()
            .min_by_key(|&node| node == self.config.players);
        let time = step.time;
        if !self.lay(step) {
            return false;
        }
        if let Some(first) = time.first() {
            self.mark(first.0, node);
        }
        if let Some(ticks) = time
            .stretch()
            .filter(|ticks| ticks.end.0 - ticks.start.0 > 1)
        {
            self.mark(ticks.end.0, node);
            if ticks.end.0 - ticks.start.0 > 2 * self.round_trip() {
                let within = self.rng.range(ticks.start.0..=ticks.end.0);
                self.mark(within, node);
            }
        }
        true
    }

    pub fn mark(&mut self, tick: u32, node: Option<usize>) {
        self.marks.push(Mark { tick, node });
    }

    /// What is drawn from now on crowds round a moment so many ticks after all that has been.
    pub fn start_afresh(&mut self, ticks: u32) {
        let tick = self.extent().end + ticks;
        self.marks.clear();
        self.mark(tick, None);
        self.lay(Step::new(Effect::Play { frames: 0 }).before(tick));
    }

    pub fn has(&self, effect: &Effect, node: usize) -> Option<&Step> {
        self.all()
            .find(|step| step.effect == *effect && step.node().is_some_and(|own| own.0 == node))
    }

    pub fn all(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().chain(&self.drafts)
    }

    /// From its first step or mark to its last.
    pub fn extent(&self) -> Range<u32> {
        let timed = self
            .drafts
            .iter()
            .filter_map(|step| Some([step.time.first()?.0, step.time.end().0]));
        let ticks = Vec::from_iter(
            timed
                .flatten()
                .chain(self.marks.iter().map(|mark| mark.tick)),
        );
        let start = ticks.iter().copied().min().unwrap_or(ORIGIN);
        start..ticks.into_iter().max().unwrap_or(ORIGIN)
    }

    /// So many ticks earlier, but not before the match.
    pub fn before(&self, tick: u32, ticks: u32) -> u32 {
        tick.saturating_sub(ticks)
            .max(if self.is_handshake { ORIGIN } else { 0 })
    }

    pub fn ticks(&self, ms: u32) -> u32 {
        self.netcode.ticks(ms).min(LONGEST_STEP)
    }

    pub fn round_trip(&self) -> u32 {
        2 * self.ticks(self.config.latency_ms)
    }

    /// A moment near a mark.
    pub fn moment(&mut self) -> Mark {
        if self.marks.is_empty() {
            return Mark {
                tick: ORIGIN,
                node: None,
            };
        }
        let mark = self.rng.pick(&self.marks);
        let trip = self.round_trip();
        let widest = self.rng.pick(&[0, 1, 1, trip, trip, 4 * trip, WIDEST_GAP]);
        let gap = self.rng.range(widest.min(1)..=widest);
        // What an event sets off comes after it.
        let tick = if self.rng.one_in(3) {
            self.before(mark.tick, gap)
        } else {
            mark.tick + gap
        };
        let node = mark.node.filter(|_| !self.rng.one_in(3));
        Mark { tick, node }
    }

    /// The first of so many ticks that begin at a moment, end at it, or cover it.
    pub fn start_for(&mut self, moment: Mark, ticks: u32) -> u32 {
        let within = self.rng.range(0..=ticks);
        let earlier = self.rng.pick(&[0, 0, ticks, within]);
        self.before(
            moment.tick,
            if self.extreme.is_some() { 0 } else { earlier },
        )
    }

    /// So many ticks near a moment. One time in four they are instead just enough to enclose an earlier
    /// step, so that all of that happens unseen.
    pub fn stretch(&mut self, moment: Mark, ticks: u32) -> Range<u32> {
        let timed = self.drafts.iter().filter(|step| !step.is_trouble());
        let events = Vec::from_iter(
            timed.filter_map(|step| Some([step.time.first()?.0, step.time.end().0])),
        );
        if events.is_empty() || self.extreme.is_some() || !self.rng.one_in(4) {
            let first = self.start_for(moment, ticks);
            return first..first + ticks;
        }
        let [first, end] = self.rng.pick(&events);
        let trip = self.round_trip();
        let earlier = self.rng.range(0..=trip + 2);
        let later = self.between(trip, 2 * trip + WIDEST_GAP);
        self.before(first, earlier)..end + later
    }

    /// Each order of magnitude is as likely as the next.
    pub fn between(&mut self, shortest: u32, longest: u32) -> u32 {
        let ratio = f64::from(longest.max(shortest) + 1) / f64::from(shortest);
        ((f64::from(shortest) * ratio.powf(self.rng.f64())) as u32)
            .min(longest)
            .max(1)
    }

    /// The length of a step whose limit is this.
    pub fn length(&mut self, limit: u32) -> u32 {
        let usual = self.ticks(USUAL_LENGTH_MS).min(limit);
        if self.extreme.is_some() {
            limit
        } else if self.rng.one_in(STEPS_PER_LONG_ONE) {
            self.between(usual, limit)
        } else {
            self.between(1, usual)
        }
    }

    /// A little over what the timeout allows, since the network then lets through just enough.
    pub fn longest_outage(&self) -> u32 {
        let mut timing = self.netcode.timing;
        if self.is_handshake {
            timing.timeout = timing.connect_timeout;
        }
        self.ticks(super::longest_outage_ms(timing).saturating_add(1))
    }

    /// The moment's node if that is a player, and otherwise any.
    pub fn player(&mut self, moment: Mark) -> usize {
        let any = self.rng.index(self.config.players);
        moment
            .node
            .filter(|&node| node < self.config.players)
            .unwrap_or(any)
    }

    /// The moment's node, or any player or spectator.
    pub fn guest(&mut self, moment: Mark) -> usize {
        let place = self.rng.index(self.config.players + self.config.spectators);
        let any = place + usize::from(place >= self.config.players);
        moment
            .node
            .filter(|&node| node != self.config.players)
            .unwrap_or(any)
    }

    /// The server, or else player 0.
    pub fn host(&self) -> usize {
        if self.netcode.has_server {
            self.config.players
        } else {
            0
        }
    }

    /// Two nodes that talk, of which the first is the moment's, if it has one.
    pub fn partners(&mut self, moment: Mark) -> [usize; 2] {
        let node = self.guest(moment);
        let players = self.config.players;
        if self.netcode.has_server || node >= players {
            return [node, self.host()];
        }
        [
            node,
            (node + 1 + self.rng.index(players.max(2) - 1)) % players,
        ]
    }

    /// One link, all those to a node or from it, or every one.
    pub fn links(&mut self, moment: Mark) -> Span {
        let [node, partner] = self.partners(moment).map(Some);
        let choices: &[[Option<usize>; 2]] = if self.is_gentle {
            &[[partner, node], [partner, node], [partner, None]]
        } else {
            &[
                [node, partner],
                [node, partner],
                [node, None],
                [partner, node],
                [partner, node],
                [None, node],
                [partner, None],
                [None, partner],
                [None, None],
            ]
        };
        let [from, to] = self.rng.pick(choices);
        Span::default().on(from, to)
    }

    /// Some links near a mark, for so many ticks.
    pub fn span(&mut self, ticks: u32) -> Span {
        let moment = self.moment();
        let ticks = self.stretch(moment, ticks);
        self.links(moment).during(ticks.start, ticks.len() as u32)
    }
}
