//! Sends damaged messages. A server may drop each player at its first, so others take over.

use std::collections::VecDeque;

use super::member::Member;
use super::stage::{Order, Stage};
use crate::base::Hex;
use crate::net::{Effect, Ms, NodeId, Span, Step, Target};
use crate::roles::server::protocol::DriverRequest;

/// A sender's first so many messages come slowly, so that few are wasted if it is dropped.
const WARY_MESSAGES: u32 = 8;
const WARY_GAP: Ms = Ms(40);
const USUAL_GAP: Ms = Ms(6);
/// After so many the next player has its turn, since a server may ignore one without a word.
const TURN: u32 = 50;
/// A message may do its harm only in a later tick.
const AFTERMATH: Ms = Ms(600);

enum Message {
    Given(Vec<u8>),
    Drawn { seed: u64, number: u32, keep: usize },
}

#[derive(Default)]
pub struct Damage {
    /// Each with the player that is to send it, if that can.
    queue: VecDeque<(usize, Message)>,
    next_at: Ms,
    /// Who sent the last, and how many in a row.
    streak: (NodeId, u32),
    /// An `inject` for each that has been sent.
    pub sent: Vec<Step>,
}

impl Damage {
    pub fn add(&mut self, step: &Step) {
        let player = match step.target {
            Target::Links {
                from: Some(from), ..
            } => from.0,
            _ => 0,
        };
        match step.effect {
            Effect::Inject { ref packet } => self
                .queue
                .push_back((player, Message::Given(packet.0.clone()))),
            Effect::Damage { count, keep, seed } => {
                let drawn = |number| {
                    (
                        player + (number / TURN) as usize,
                        Message::Drawn { seed, number, keep },
                    )
                };
                self.queue.extend((0..count).map(drawn));
            }
            _ => {}
        }
    }

    pub fn is_pending(&self) -> bool {
        !self.queue.is_empty()
    }

    pub fn abandon(&mut self) {
        self.queue.clear();
    }

    /// Sends the next if it is due, through one of these, who are playing.
    pub fn send(&mut self, senders: &[&Member], stage: &mut Stage) {
        if stage.now < self.next_at {
            return;
        }
        // A player that has only just come has not yet sent an input to copy.
        if senders
            .iter()
            .any(|member| stage.now < member.since + stage.input_gap() * 2)
        {
            return;
        }
        let Some((player, message)) = self.queue.pop_front() else {
            return;
        };
        let players = stage.terms.profile.players;
        let sender = senders
            .iter()
            .find(|member| member.player == player % players)
            .unwrap_or(&senders[0]);
        let bytes = match message {
            Message::Given(bytes) => bytes,
            Message::Drawn { seed, number, keep } => {
                // A damaged login may be a sound one for another room, which is judged.
                sender
                    .samples
                    .damaged(seed, number, keep, !stage.course.has_other_rooms)
            }
        };
        let in_a_row = if self.streak.0 == sender.node {
            self.streak.1 + 1
        } else {
            1
        };
        self.streak = (sender.node, in_a_row);
        self.next_at = stage.now
            + if in_a_row <= WARY_MESSAGES {
                WARY_GAP
            } else {
                USUAL_GAP
            };
        stage.record.troubles += 1;
        stage.calm_from = stage.calm_from.max(stage.now + AFTERMATH);
        let first = self.sent.first().and_then(|step| step.time.first());
        let first = first.map_or(stage.time().unwrap_or_default().0 as u32, |tick| tick.0);
        let span = Span::lasting(first, 1).on(Some(sender.player), Some(players));
        self.sent.push(span.with(Effect::Inject {
            packet: Hex(bytes.clone()),
        }));
        stage.order(
            sender.node,
            Order::Ask(DriverRequest::Raw { hex: Hex(bytes) }),
        );
    }
}
