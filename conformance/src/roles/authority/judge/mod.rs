//! The judge of an authority. It takes the rules of the game from the reference's arena.

mod situations;

use std::collections::{BTreeMap, VecDeque};

use serde_json::json;
use tickspec_proto::{Command, Commands, Snapshot, Unit};
use tickspec_reference::arena::{self, Arena, PlayerInput};
use tickspec_reference::authority::{
    MAX_COMMANDS_PER_TICK, MAX_CREDIT, MAX_PACKET_COMMANDS, MAX_QUEUE,
};
use tickspec_reference::codec::MAX_DATAGRAM;
use tickspec_reference::predictor::is_valid_snapshot;
use tickspec_spec::Rule;
use tickspec_spec::rules::*;

use super::{AuthorityConfig, AuthorityRole, COMMANDS, Expect, Reply, SNAPSHOTS, Step, ToPlayer};
use crate::base::{flow, to_json};
use crate::contract::{Hello, Judge, Judged, Situations, Tally, Unmet, fail, require};
use crate::roles::shared::{Knowledge, TOLERANCE, is_close, is_within, meets};
use crate::wire::{ClientMessage, Reading, ServerMessage};

/// The tolerance covers the drift of 128 steps, so after this many the judge goes on from the
/// implementation's position. That may itself be out by the tolerance.
const STEPS_BETWEEN_RESYNCS: u32 = 120;

#[derive(Clone)]
struct Player {
    ack: u32,
    queue: VecDeque<Command>,
    credit: u32,
    /// The rule that decided what became of its last packet.
    queue_cause: Rule,
    /// The orders that the current tick applied, and whether it applied any command.
    orders: Vec<PlayerInput>,
    moved: bool,
    /// Whether it killed a unit in the current tick.
    killed: bool,
    knowledge: Knowledge,
}

/// A unit as it has moved since the last resync, and how many steps that is.
struct UnitCourse {
    unit: Unit,
    steps: u32,
    tolerance: f32,
}

impl UnitCourse {
    fn new(unit: Unit) -> Self {
        Self {
            unit,
            steps: 0,
            tolerance: TOLERANCE,
        }
    }
}

pub struct AuthorityJudge {
    arena: Arena,
    tracks: BTreeMap<u64, UnitCourse>,
    players: Vec<Player>,
    ticks: u32,
    /// The highest id that there had been before the current tick.
    last_old_id: u64,
    /// What the last step sent, with units and resources in order.
    snapshots: Vec<(usize, Snapshot)>,
}

impl Judge<AuthorityRole> for AuthorityJudge {
    fn new(config: &AuthorityConfig, _: &Hello) -> Self {
        let arena = Arena::new(config.players).expect("the configuration has been checked");
        let player = Player {
            ack: 0,
            queue: VecDeque::new(),
            credit: 0,
            queue_cause: AUTHORITY_SNAPSHOT_ACK,
            orders: Vec::new(),
            moved: false,
            killed: false,
            knowledge: Knowledge::Exact,
        };
        let units = arena.units().iter();
        let tracks = units
            .map(|&unit| (unit.id, UnitCourse::new(unit)))
            .collect();
        Self {
            arena,
            tracks,
            players: vec![player; config.players],
            ticks: 0,
            last_old_id: 0,
            snapshots: Vec::new(),
        }
    }

    fn judge(&mut self, step: &Step, reply: &Reply, tally: &mut Tally) -> Judged {
        self.decode(&reply.send, tally)?;
        let Step::Receive { player, packet } = step else {
            return self.tick(tally);
        };
        let player = &mut self.players[*player];
        match packet.read(&COMMANDS) {
            Reading::Regular(message) => {
                if let ClientMessage::Commands(commands) = &*message {
                    player.enqueue(commands);
                }
            }
            Reading::Dropped => player.queue_cause = AUTHORITY_PACKET_DROP,
            Reading::Ambiguous => player.knowledge = Knowledge::Lost,
        }
        tally.exercise(player.queue_cause);
        require!(
            tally,
            AUTHORITY_SNAPSHOT_EVERYONE,
            self.snapshots.is_empty(),
            "no snapshot until the tick",
            flow(&self.snapshots)
        );
        Ok(())
    }

    fn situations(&self, step: &Step) -> Situations {
        situations::of(self, step)
    }

    fn meets(&self, _: &Step, _: &Reply, expect: &Expect) -> Result<(), Unmet> {
        let player = expect.player.unwrap_or(0);
        let Some((_, snapshot)) = self.snapshots.iter().find(|(to, _)| *to == player) else {
            return meets(expect, &json!({}));
        };
        let mut actual = to_json(snapshot);
        actual["player"] = player.into();
        actual["gold"] = snapshot.resources.iter().map(|entry| entry.gold).collect();
        for (index, unit) in snapshot.units.iter().enumerate() {
            actual["units"][index]["stopped"] = unit.target.is_none().into();
        }
        meets(expect, &actual)
    }
}

impl Player {
    fn enqueue(&mut self, Commands { first, commands }: &Commands) {
        if *first == 0 || commands.len() > MAX_PACKET_COMMANDS {
            self.queue_cause = AUTHORITY_PACKET_DROP;
            return;
        }
        let wanted = self.ack as usize + self.queue.len() + 1;
        let new = wanted
            .checked_sub(*first as usize)
            .and_then(|known| commands.get(known..))
            .unwrap_or_default();
        let room = MAX_QUEUE - self.queue.len();
        self.queue.extend(new.iter().take(room));
        self.queue_cause = if !new.is_empty() && self.queue.len() == MAX_QUEUE {
            AUTHORITY_QUEUE_BOUND
        } else {
            AUTHORITY_QUEUE_ORDER
        };
    }

    fn gave(&self, is_kind: fn(&PlayerInput) -> bool) -> bool {
        self.orders.iter().any(is_kind)
    }
}

fn is_attack(order: &PlayerInput) -> bool {
    matches!(order, PlayerInput::Attack { .. })
}

fn is_train(order: &PlayerInput) -> bool {
    matches!(order, PlayerInput::Train { .. })
}

impl AuthorityJudge {
    fn decode(&mut self, send: &[ToPlayer], tally: &mut Tally) -> Judged {
        self.snapshots.clear();
        for ToPlayer { player, packet } in send {
            let (size, players) = (packet.size().unwrap_or(0), self.players.len());
            let holds = size <= MAX_DATAGRAM && (0..players as i64).contains(player);
            require!(
                tally,
                AUTHORITY_SNAPSHOT_EVERYONE,
                holds,
                "at most 1200 bytes, for a player below {players}",
                "{size} bytes for player {player}"
            );
            match packet
                .decode(&SNAPSHOTS)
                .map(|message| message.map(std::borrow::Cow::into_owned))
            {
                Ok(Some(ServerMessage::Snapshot(mut snapshot))) => {
                    snapshot.units.sort_by_key(|unit| unit.id);
                    for unit in &mut snapshot.units {
                        unit.position = Some(unit.position.unwrap_or_default());
                    }
                    snapshot.resources.sort_by_key(|entry| entry.player);
                    self.snapshots.push((*player as usize, snapshot));
                }
                Ok(_) => {}
                Err(why) => fail!(
                    AUTHORITY_SNAPSHOT_EVERYONE,
                    "a valid ServerPacket",
                    format!("{why}, in {}", flow(packet))
                ),
            }
        }
        Ok(())
    }

    fn tick(&mut self, tally: &mut Tally) -> Judged {
        self.simulate(tally);
        let ticks = self.ticks;
        for (number, player) in self.players.iter().enumerate() {
            let sent: Vec<&Snapshot> = self
                .snapshots
                .iter()
                .filter(|(to, _)| *to == number)
                .map(|(_, snapshot)| snapshot)
                .collect();
            let holds = sent.len() == 1 && sent[0].tick == ticks;
            require!(
                tally,
                AUTHORITY_SNAPSHOT_EVERYONE,
                holds,
                "player {number} is sent one snapshot, of tick {ticks}",
                flow(&sent)
            );
            if !player.knowledge.is_lost() {
                judge_ack(number, player, sent[0], tally)?;
            }
        }
        if self.players.iter().any(|player| player.knowledge.is_lost()) {
            for (_, snapshot) in &self.snapshots {
                require!(
                    tally,
                    AUTHORITY_SNAPSHOT_STATE,
                    is_valid_snapshot(snapshot),
                    "a state that the arena can be in",
                    flow(snapshot)
                );
            }
            return Ok(());
        }
        self.snapshots
            .iter()
            .try_for_each(|(_, snapshot)| self.judge_state(snapshot, tally))?;
        for unit in &self.snapshots[0].1.units {
            if let Some(track) = self
                .tracks
                .get_mut(&unit.id)
                .filter(|track| track.steps >= STEPS_BETWEEN_RESYNCS)
            {
                (track.unit.position, track.steps, track.tolerance) =
                    (unit.position, 0, 2.0 * TOLERANCE);
            }
        }
        Ok(())
    }

    fn simulate(&mut self, tally: &mut Tally) {
        self.ticks += 1;
        self.last_old_id = self.tracks.last_key_value().map_or(0, |(&id, _)| id);
        for (number, player) in (0..).zip(&mut self.players) {
            player.credit = MAX_CREDIT.min(player.credit + 1);
            let count = player
                .queue
                .len()
                .min(player.credit.min(MAX_COMMANDS_PER_TICK) as usize);
            (player.credit, player.ack, player.moved) = (
                player.credit - count as u32,
                player.ack + count as u32,
                count > 0,
            );
            player.orders.clear();
            player.killed = false;
            for command in player.queue.drain(..count) {
                let alive = self.arena.units().len();
                self.arena.apply(number, command);
                player.killed |= self.arena.units().len() < alive;
                let units = self.arena.units().iter();
                for unit in units.filter(|unit| unit.owner == number) {
                    let moved = |track: &mut UnitCourse| {
                        arena::steer(&mut track.unit, command);
                        track.steps += 1;
                    };
                    self.tracks
                        .entry(unit.id)
                        .and_modify(moved)
                        .or_insert(UnitCourse::new(*unit));
                }
                player.orders.extend(PlayerInput::from_command(command));
            }
            let rules = [
                (AUTHORITY_CREDIT_EARN, player.moved),
                (AUTHORITY_CREDIT_LIMIT, !player.queue.is_empty()),
                (AUTHORITY_COMMAND_OWNER, player.moved),
                (ARENA_MOVE_STEP, player.moved),
                (
                    ARENA_MOVE_TARGET,
                    player.gave(|order| matches!(order, PlayerInput::Move { .. })),
                ),
                (ARENA_ATTACK_DAMAGE, player.gave(is_attack)),
                (ARENA_ATTACK_DEATH, player.killed),
                (ARENA_TRAIN_UNIT, player.gave(is_train)),
            ];
            for (rule, _) in rules
                .into_iter()
                .filter(|&(_, arose)| arose && !player.knowledge.is_lost())
            {
                tally.exercise(rule);
            }
        }
        self.arena.pay_income();
    }

    fn judge_state(&self, snapshot: &Snapshot, tally: &mut Tally) -> Judged {
        let anyone = |is_kind| self.players.iter().any(|player| player.gave(is_kind));
        let ids = |units: &[Unit]| units.iter().map(|unit| unit.id).collect::<Vec<u64>>();
        let (expected, actual) = (ids(self.arena.units()), ids(&snapshot.units));
        let is_new = |id: &&u64| **id > self.last_old_id;
        let has_other_new_units = expected
            .iter()
            .filter(is_new)
            .ne(actual.iter().filter(is_new));
        let rule = match (anyone(is_train), anyone(is_attack)) {
            (true, _) if has_other_new_units => ARENA_TRAIN_UNIT,
            _ if self.players.iter().any(|player| player.killed) => ARENA_ATTACK_DEATH,
            (_, true) => ARENA_ATTACK_DAMAGE,
            _ => AUTHORITY_SNAPSHOT_STATE,
        };
        require!(
            tally,
            rule,
            expected == actual,
            "units {expected:?}",
            "units {actual:?}"
        );
        tally.exercise(AUTHORITY_SNAPSHOT_STATE);
        for (unit, actual) in self.arena.units().iter().zip(&snapshot.units) {
            let expected = Unit {
                position: self.tracks[&unit.id].unit.position,
                ..*unit
            };
            if let Some(rule) = self.fault_in(&expected, actual, anyone(is_attack)) {
                fail!(rule, flow(&expected), flow(actual));
            }
        }
        self.judge_gold(snapshot, tally)
    }

    fn judge_gold(&self, snapshot: &Snapshot, tally: &mut Tally) -> Judged {
        let listed = snapshot.resources.iter().map(|entry| entry.player);
        let players = self.players.len();
        require!(
            tally,
            AUTHORITY_SNAPSHOT_STATE,
            listed.eq(0..players as u32),
            "the gold of each of the {players} players",
            flow(&snapshot.resources)
        );
        tally.exercise(AUTHORITY_TICK_INCOME);
        let players = self.players.iter();
        for ((player, &due), entry) in players.zip(self.arena.gold()).zip(&snapshot.resources) {
            if entry.gold == due {
                continue;
            }
            // Nothing but income is worth one gold, and a bounty is worth ten.
            let is_bounty = entry.gold.abs_diff(due) == 10 && player.gave(is_attack);
            let rule = match entry.gold.abs_diff(due) {
                1 => AUTHORITY_TICK_INCOME,
                _ if player.gave(is_train) && !is_bounty => ARENA_TRAIN_UNIT,
                _ if player.killed || is_bounty || entry.gold == due + 10 => ARENA_ATTACK_DEATH,
                _ => AUTHORITY_TICK_INCOME,
            };
            let has = |gold: u32| format!("player {} has {gold} gold", entry.player);
            fail!(rule, has(due), has(entry.gold));
        }
        Ok(())
    }

    /// The rule that a unit breaks, if it is not as expected.
    fn fault_in(&self, expected: &Unit, actual: &Unit, any_attack: bool) -> Option<Rule> {
        let owner = &self.players[expected.owner as usize];
        let track = &self.tracks[&expected.id];
        let is_new = owner.gave(is_train) && track.steps < MAX_COMMANDS_PER_TICK;
        let same_target = expected
            .target
            .zip(actual.target)
            .map_or(expected.target == actual.target, |(a, b)| is_close(a, b));
        let same_place = is_within(
            expected.position.unwrap_or_default(),
            actual.position.unwrap_or_default(),
            track.tolerance,
        );
        let same_health = expected.health == actual.health;
        let same_identity = (expected.owner, expected.team, expected.kind)
            == (actual.owner, actual.team, actual.kind);
        Some(match () {
            _ if same_identity && same_health && same_target && same_place => return None,
            _ if !same_health && any_attack => ARENA_ATTACK_DAMAGE,
            _ if is_new && owner.orders.len() == 1 => ARENA_TRAIN_UNIT,
            _ if !same_identity
                || !same_health
                || (same_place
                    && actual.target.is_none()
                    && expected.position != expected.target) =>
            {
                AUTHORITY_SNAPSHOT_STATE
            }
            _ if !owner.moved => AUTHORITY_COMMAND_OWNER,
            _ if !same_target && owner.orders.last().is_some_and(is_attack) => ARENA_ATTACK_DAMAGE,
            _ if !(same_target || same_place && expected.position == expected.target) => {
                ARENA_MOVE_TARGET
            }
            _ => ARENA_MOVE_STEP,
        })
    }
}

fn judge_ack(number: usize, player: &Player, snapshot: &Snapshot, tally: &mut Tally) -> Judged {
    let (ack, queued) = (player.ack, player.queue.len() as u32);
    let received = ack + queued;
    let rule = match snapshot.ack.checked_add(snapshot.queued) {
        _ if (snapshot.ack, snapshot.queued) == (ack, queued) => AUTHORITY_SNAPSHOT_ACK,
        // A count that has wrapped.
        _ if snapshot.queued == queued && snapshot.ack % 256 == ack % 256 => AUTHORITY_SNAPSHOT_ACK,
        Some(total) if total == received && snapshot.ack > ack => AUTHORITY_CREDIT_LIMIT,
        Some(total) if total == received => AUTHORITY_CREDIT_EARN,
        _ if queued > 0
            && (snapshot.ack == received || (snapshot.ack, snapshot.queued) == (ack, 0)) =>
        {
            AUTHORITY_SNAPSHOT_ACK
        }
        _ => player.queue_cause,
    };
    let actual = || format!("ack: {}, queued: {}", snapshot.ack, snapshot.queued);
    require!(
        tally,
        rule,
        (snapshot.ack, snapshot.queued) == (ack, queued),
        "player {number} is sent ack: {ack}, queued: {queued}",
        actual()
    );
    Ok(())
}
