//! The server of the crates.

use std::collections::{BTreeMap, BTreeSet};

use super::Kind::{self, *};
use super::Style;
use super::game::{Crate, Crates, Game, Report, Snapshot, world_of};
use crate::base::to_json;
use crate::net::{Incoming, Packet};
use crate::roles::replica::{Hidden, Replica, ReplicaReply, ReplicaStep};

const SNAPSHOT_TICKS: u32 = 2;
const KEYFRAME_TICKS: u32 = 160;
const RING: u32 = 32;
const EVENT_WINDOW: u32 = 8;

#[derive(Default)]
struct Link {
    connection: u32,
    /// What each snapshot from the acknowledged one on is to leave its player with.
    sent: BTreeMap<u32, Crates>,
    acknowledged: u32,
    /// The last event that its player has, or is taken to have.
    last_event: u32,
    done: u32,
    refused: Vec<u32>,
    is_owed_an_answer: bool,
}

pub struct Server {
    kind: Kind,
    players: usize,
    tick: u32,
    game: Game,
    links: BTreeMap<usize, Link>,
    gone: BTreeSet<usize>,
    /// The crates as the last snapshots had them.
    older: Crates,
    has_reported: bool,
}

impl Server {
    pub fn new(players: usize, kind: Kind) -> Self {
        Self {
            kind,
            players,
            tick: 0,
            game: Game::default(),
            links: BTreeMap::new(),
            gone: BTreeSet::new(),
            older: Crates::new(),
            has_reported: false,
        }
    }

    fn receive(&mut self, incoming: &Incoming, reply: &mut ReplicaReply) {
        let Ok(report) = serde_json::from_slice::<Report>(&incoming.packet) else {
            return;
        };
        let fresh = || Link {
            connection: incoming.connection,
            last_event: self.game.events,
            ..Link::default()
        };
        let link = self.links.entry(incoming.from).or_insert_with(fresh);
        if incoming.connection > link.connection {
            *link = fresh();
        }
        link.acknowledged = link.acknowledged.max(report.newest);
        link.last_event = link.last_event.max(report.last_event);
        link.is_owed_an_answer |= !report.commands.is_empty();
        if let (CommandTwice, Some(&(last, _))) = (self.kind, report.commands.last()) {
            link.done = link.done.min(last);
        }
        for (number, pick) in report.commands {
            if number > link.done {
                link.done = number;
                reply.commands.push(format!("{}-{number}", incoming.from));
                // Some builds are not allowed.
                if pick % 4 == 3 || self.game.spawn(pick).is_none() {
                    link.refused = vec![number];
                }
            }
        }
    }

    fn view_of(&self, player: usize, link: &Link) -> Crates {
        let mut view = Crates::new();
        for (&id, fields) in &self.game.crates {
            let is_new = !self.older.contains_key(&id);
            let last_sent = link
                .sent
                .last_key_value()
                .and_then(|(_, view)| view.get(&id));
            let is_hidden = self.game.hidden.contains(&(id, player));
            let shown = match self.kind {
                HiddenStays if is_hidden => last_sent,
                LeaksSpawn if is_new => Some(fields),
                EmptyUnsent
                    if fields.is_empty()
                        && self.older.get(&id) == Some(fields)
                        && last_sent.is_none() =>
                {
                    None
                }
                _ => Some(fields).filter(|_| !is_hidden),
            };
            view.extend(shown.map(|fields| {
                (
                    if self.kind == ByteIds { id % 256 } else { id },
                    fields.clone(),
                )
            }));
        }
        view
    }
}

fn delta(view: &Crates, old: &Crates, kind: Kind) -> Snapshot {
    let mut snapshot = Snapshot::default();
    snapshot
        .removed
        .extend(old.keys().filter(|id| !view.contains_key(id)));
    for (&id, fields) in view
        .iter()
        .filter(|&(id, fields)| old.get(id) != Some(fields))
    {
        match old
            .get(&id)
            .filter(|before| before.keys().all(|name| fields.contains_key(name)))
        {
            Some(before) => {
                let mut news: Crate = fields.clone();
                news.retain(|name, value| {
                    before.get(name) != Some(value) && (kind != ZeroUnsent || *value > 0)
                });
                snapshot.updated.insert(id, news);
            }
            None => _ = snapshot.replaced.insert(id, fields.clone()),
        }
    }
    snapshot
}

impl Link {
    fn snapshot(
        &mut self,
        view: Crates,
        events: u32,
        is_keyframe: bool,
        kind: Kind,
    ) -> Option<Snapshot> {
        let style = kind.style();
        let last = self.sent.last_key_value().map_or(0, |(&number, _)| number);
        let sends_once = matches!(style, Style::Log | Style::Keyframes);
        let has_changed = self.sent.get(&last) != Some(&view);
        let is_settled = match kind {
            SilentReturn => self.sent.get(&self.acknowledged) == Some(&view),
            _ => !has_changed && (sends_once || self.acknowledged == last),
        };
        let is_keyframe = style == Style::Keyframes && (is_keyframe || self.acknowledged == 0);
        if is_settled
            && !is_keyframe
            && !std::mem::take(&mut self.is_owed_an_answer)
            && self.last_event == events
        {
            return None;
        }
        let number = last + u32::from(has_changed || sends_once);
        let baseline = match style {
            _ if is_keyframe => 0,
            Style::Log | Style::Keyframes => last,
            Style::Acknowledged => self.acknowledged,
            Style::Whole => 0,
        };
        let overwritten = if kind == BaselineRing {
            (last - baseline) / RING * RING
        } else {
            0
        };
        let changes = delta(
            &view,
            self.sent
                .get(&(baseline + overwritten))
                .unwrap_or(&Crates::new()),
            kind,
        );
        let first_event = match kind {
            EventWindow => self.last_event.max(events.saturating_sub(EVENT_WINDOW)),
            _ => self.last_event,
        };
        if sends_once {
            self.last_event = events;
        }
        self.sent.insert(number, view);
        self.sent.retain(|&old, _| {
            old >= if sends_once {
                number
            } else {
                self.acknowledged
            }
        });
        Some(Snapshot {
            number,
            baseline,
            events: (first_event + 1..=events).collect(),
            done: self.done,
            refused: self.refused.clone(),
            ..changes
        })
    }
}

impl Replica for Server {
    fn step(&mut self, step: &ReplicaStep) -> ReplicaReply {
        let mut reply = ReplicaReply::default();
        let events_before = self.game.events;
        self.tick += 1;
        self.gone.extend(&step.leave);
        for change in &step.changes {
            self.game.carry_out(change, self.players);
        }
        for incoming in &step.receive {
            if !self.gone.contains(&incoming.from) {
                self.receive(incoming, &mut reply);
            }
        }
        self.links.retain(|player, _| !self.gone.contains(player));
        if self.tick.is_multiple_of(SNAPSHOT_TICKS) {
            let views = Vec::from_iter(
                self.links
                    .iter()
                    .map(|(&player, link)| self.view_of(player, link)),
            );
            for ((&player, link), view) in self.links.iter_mut().zip(views) {
                let snapshot = link.snapshot(
                    view,
                    self.game.events,
                    self.tick.is_multiple_of(KEYFRAME_TICKS),
                    self.kind,
                );
                let packet = |snapshot| {
                    Packet::new(player, to_json(&snapshot).to_string())
                        .to_connection(link.connection)
                };
                reply
                    .send
                    .extend(snapshot.map(|snapshot| {
                        packet(snapshot).reliable(self.kind.style() == Style::Log)
                    }));
            }
            self.older.clone_from(&self.game.crates);
        }
        reply.events = (events_before + 1..=self.game.events)
            .map(|event| event.to_string())
            .collect();
        if !std::mem::replace(&mut self.has_reported, true)
            || !step.changes.is_empty()
            || !reply.commands.is_empty()
        {
            let mut hidden = Hidden::new();
            for &(id, player) in &self.game.hidden {
                hidden.entry(player).or_default().push(id.to_string());
            }
            reply.world = Some(world_of(&self.game.crates));
            reply.hidden = Some(hidden);
        }
        reply
    }
}
