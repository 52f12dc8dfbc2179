//! One room of a match: its members, what they are shown, and what is owed to them.

mod absence;
mod events;
mod inputs;
mod lobby;
mod stall;

use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::member::{Member, Part, Presence};
use super::stage::Stage;
use crate::contract::{Halt, Violation};
use crate::net::{Ms, NodeId, Parting};
use crate::roles::server::judge::{Ledger, Probe, Round, Sightings, Watch, Worlds, resting_on};
use absence::Absence;
use lobby::Lobby;
use stall::Stall;

/// If one player's inputs change nothing for this long in the opening match, they are taken to need the others'.
const LONGEST_SOLO: Ms = Ms(2000);

/// Which rules apply in a room.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// Only that the server lives.
    None,
    /// It may rightly wait for ever, but its frames must still be right.
    Frames,
    Full,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Lobby,
    /// Under its first probe.
    Starting,
    Playing,
    /// Under its last.
    Closing,
    Done,
}

pub struct Room {
    /// Its place among those of the match, and the number that its players ask for.
    index: usize,
    pub number: u64,
    /// Its players come first, in order.
    pub members: Vec<Member>,
    pub phase: Phase,
    pub trust: Trust,
    pub ledger: Ledger,
    pub worlds: Worlds,
    /// Kept only in the opening match.
    sightings: Sightings,
    lobby: Lobby,
    probe: Option<Probe>,
    absence: Option<Absence>,
    stall: Option<Stall>,
    /// How many have gone, or may seem to the server to have.
    leavers: usize,
    /// Whether the server may end the match, and whether it may turn a player away from the lobby.
    pub may_end: bool,
    pub may_refuse: bool,
    /// The players below this were waiting when the first to come went, and a lobby may close with its host.
    orphans: usize,
    /// When its players last flooded the server.
    flooded_at: Option<Ms>,
    /// Whether some player was playing before the last had joined.
    pub has_welcomed_early: bool,
    /// From the first `join` until everyone was playing.
    pub startup: Option<Ms>,
}

impl Room {
    pub fn new(index: usize, number: u64, stage: &mut Stage) -> Self {
        let name = |player| match index {
            0 => format!("player {player}"),
            _ => format!("player {player} of room {number}"),
        };
        let players = 0..stage.terms.profile.players;
        let course = &stage.course;
        // A client may give up on a bad network, a stranger may take a seat, and a room may not yet exist.
        let meets_strangers = course.has_strangers && (index > 0 || !course.has_clean_start);
        let may_refuse =
            meets_strangers || course.is_rushed || (index == 0 && course.is_start_harmed);
        Self {
            index,
            number,
            lobby: Lobby::new(players.clone()),
            members: players
                .map(|player| Member::start(name(player), player, Part::Player, stage))
                .collect(),
            phase: Phase::Lobby,
            trust: Trust::Full,
            ledger: Ledger::new(index),
            worlds: Worlds::new(stage.terms.profile.fields.clone()),
            sightings: Sightings::default(),
            probe: None,
            absence: None,
            stall: None,
            leavers: 0,
            may_end: false,
            may_refuse,
            orphans: 0,
            flooded_at: None,
            has_welcomed_early: false,
            startup: None,
        }
    }

    pub fn players(&self) -> impl Iterator<Item = &Member> {
        self.members
            .iter()
            .filter(|member| member.part == Part::Player)
    }

    pub fn has_started(&self) -> bool {
        self.phase >= Phase::Playing
    }

    pub fn is_deserted(&self) -> bool {
        self.players().all(Member::is_gone)
    }

    /// Whether some player is away, or is not reading.
    pub fn is_busy(&self) -> bool {
        self.absence.is_some() || self.stall.is_some()
    }

    pub fn has_frames(&self, stage: &Stage) -> bool {
        stage
            .terms
            .lessons
            .map_or(self.ledger.reports > 0, |lessons| lessons.has_frames)
    }

    pub fn has_worlds(&self, stage: &Stage) -> bool {
        stage
            .terms
            .lessons
            .map_or(!self.worlds.is_empty(), |lessons| lessons.has_worlds)
    }

    pub fn advance(&mut self, stage: &mut Stage) -> Result<(), Halt> {
        for member in &mut self.members {
            member.dismiss_if_due(stage);
            if member.presence == Presence::Launching
                && stage.now > member.since + stage.terms.launch
            {
                return Err(stage.fault(member.node, "does not say `hello`, as the first one did"));
            }
        }
        self.admit(stage)?;
        self.advance_absence(stage)?;
        self.advance_stall(stage);
        self.advance_probe(stage)?;
        self.send_inputs(stage);
        Ok(())
    }

    /// A player goes for good.
    pub fn depart(&mut self, player: usize, way: Parting, stage: &mut Stage) {
        stage.trouble(self.members[player].node, way.verb());
        self.members[player].go(way, stage);
        self.forget(player, stage);
        self.note_leaver(way, stage);
    }

    /// A member's connection is over.
    fn forget(&mut self, index: usize, stage: &mut Stage) {
        let node = self.members[index].node;
        self.ledger.seats.depart(node);
        self.ledger.line_up(node, None);
        stage.books.write_off(node);
    }

    /// Takes in what the server may do, now that it has lost a player in this way.
    fn note_leaver(&mut self, way: Parting, stage: &Stage) {
        let profile = &stage.terms.profile;
        self.leavers += 1;
        // A match that goes on without a leaver need not go on for the last player of many.
        let is_nearly_empty = self.leavers > 1 && profile.players < self.leavers + 2;
        self.may_end |= !profile.leaves || is_nearly_empty;
        let says_goodbye = way == Parting::Leave && stage.course.harm == Ms::ZERO;
        if profile.waits && profile.timeout_ms.is_none() && !stage.is_noticed(way) && !says_goodbye
        {
            self.trust = self.trust.min(Trust::Frames);
        }
    }

    /// Begins its last probe.
    pub fn close(&mut self, stage: &mut Stage) {
        let mut rounds = Vec::from_iter(self.has_frames(stage).then_some(Round::Tokens));
        if self.has_worlds(stage) {
            let mut movers = Vec::from_iter(self.probed().into_iter().map(Some));
            if !stage.inputs_act_alone {
                movers = vec![None];
                // The others' inputs would change the world for a player whom the server ignores.
                rounds.extend(self.sightings.are_telling().then_some(Round::Heard));
            }
            rounds.push(Round::Rest);
            rounds.extend(
                movers
                    .into_iter()
                    .flat_map(|mover| [Round::Move(mover), Round::Rest]),
            );
        }
        self.phase = Phase::Closing;
        self.begin_probe(rounds, stage);
    }

    fn probed(&self) -> Vec<NodeId> {
        let members = self
            .members
            .iter()
            .filter(|member| self.trust == Trust::Full && member.is_probed());
        members.map(|member| member.node).collect()
    }

    /// The least that shows it playing.
    fn round_of_play(&self, stage: &Stage) -> Round {
        if self.has_frames(stage) {
            Round::Tokens
        } else {
            Round::Move(None)
        }
    }

    fn watch<'a>(&'a self, players: &'a [NodeId], now: Ms) -> Watch<'a> {
        Watch {
            players,
            ledger: &self.ledger,
            worlds: &self.worlds,
            sightings: &self.sightings,
            now,
        }
    }

    fn begin_probe(&mut self, rounds: Vec<Round>, stage: &Stage) {
        self.probe = Some(Probe::new(rounds, self.watch(&[], stage.now), &stage.books));
    }

    fn advance_probe(&mut self, stage: &mut Stage) -> Result<(), Halt> {
        let Some(mut probe) = self.probe.take() else {
            return Ok(());
        };
        // The opening match is still finding out what kind of server this is.
        if stage.terms.lessons.is_none() {
            if self.phase == Phase::Starting && probe.round() != Some(self.round_of_play(stage)) {
                self.begin_probe(vec![self.round_of_play(stage)], stage);
                return Ok(());
            } else if matches!(probe.round(), Some(Round::Move(Some(_))))
                && stage.now > probe.since + LONGEST_SOLO
            {
                stage.inputs_act_alone = false;
                self.close(stage);
                return Ok(());
            }
        }
        let players = self.probed();
        let watch = self.watch(&players, stage.now);
        if probe.advance(watch, &mut stage.books) {
            self.pass_probe(stage);
            return Ok(());
        } else if stage.now > stage.deadline(probe.since, self.leavers > 0)
            && let Some(violation) =
                probe.violation(self.rule_of_a_stall(stage), watch, &stage.books)
        {
            return Err(self.with_declarations(violation, stage).into());
        }
        self.probe = Some(probe);
        Ok(())
    }

    fn pass_probe(&mut self, stage: &mut Stage) {
        if self.trust == Trust::Full {
            let tally = &mut stage.books.tally;
            tally.exercise(SERVER_MATCH_PROGRESS);
            tally.exercise(SERVER_PLAYERS_KEPT);
            if self.leavers > 0 {
                tally.exercise(SERVER_PLAYERS_SURVIVE);
            }
            if stage.has_intruders {
                tally.exercise(SERVER_ROOMS_ISOLATION);
            }
        }
        self.phase = match self.phase {
            Phase::Closing => Phase::Done,
            _ => Phase::Playing,
        };
    }

    fn rule_of_a_stall(&self, stage: &Stage) -> Rule {
        stage.rule_of_a_stall(self.leavers > 0 && self.stall.is_none())
    }

    fn with_declarations(&self, violation: Violation, stage: &Stage) -> Violation {
        let profile = &stage.terms.profile;
        let timeout = match profile.timeout_ms {
            Some(ms) => format!("the server's `timeout_ms` is {ms}"),
            None => "the server has no `timeout_ms`".to_owned(),
        };
        let declaration = match violation.rule {
            SERVER_PLAYERS_SURVIVE if profile.leaves => {
                format!("the match goes on after a player `leaves`, and {timeout}")
            }
            SERVER_PLAYERS_SURVIVE => timeout,
            SERVER_PLAYERS_KEPT if stage.course.harm > Ms::ZERO => timeout,
            SERVER_ROOMS_ISOLATION if self.stall.is_some() => {
                "no frame `waits` for a player".to_owned()
            }
            SERVER_ROOMS_ISOLATION if stage.course.has_other_rooms => {
                "there can be several `rooms`".to_owned()
            }
            _ if violation.detail.is_none() && stage.pads_until > Ms::ZERO => {
                format!("`max_input` is {}", profile.max_input)
            }
            _ => return violation,
        };
        resting_on(&declaration, violation)
    }
}
