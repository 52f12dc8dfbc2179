//! The *cut*, with which the opening match ends. It shows that what the drivers report comes from the server.

use std::collections::BTreeSet;

use super::room::Room;
use super::stage::{Order, Stage};
use crate::base::Hex;
use crate::contract::Halt;
use crate::net::{Ms, NodeId};
use crate::roles::server::judge::{Token, tokens_of};
use crate::roles::server::protocol::{DriverEvent, DriverRequest};

/// What was on its way may still change a world for this long.
const GRACE: Ms = Ms(400);
/// Inputs are sent until this long after the cut, and `raw` is tried at the second time.
const LAST_INPUT: Ms = Ms(800);
const RAW_AT: Ms = Ms(900);
const WAIT_FOR_RAW: Ms = Ms(3000);

const HOLLOW: &str = "Report only what the server has sent, through the `ports` of `join`";

pub struct Cut {
    began: Ms,
    fresh: Token,
    has_passed: bool,
    closed: BTreeSet<NodeId>,
    /// What player 0 had sent when it was given `raw`.
    sent_before_raw: Option<u64>,
}

impl Cut {
    pub fn begin(room: &Room, has_passed: bool, stage: &mut Stage) -> Result<Self, Halt> {
        for member in room.players().filter(|member| member.is_playing()) {
            let meter = stage.meters[member.node];
            if meter.sent == 0 || meter.heard == 0 {
                let lack = if meter.sent == 0 {
                    "sent the server nothing"
                } else {
                    "been sent nothing by the server"
                };
                return Err(stage.fault(
                    member.node,
                    &format!("says that it is playing, and has {lack}. {HOLLOW}"),
                ));
            }
        }
        stage.order(NodeId(0), Order::Isolate);
        Ok(Self {
            began: stage.now,
            fresh: stage.books.next_token(),
            has_passed,
            closed: BTreeSet::new(),
            sent_before_raw: None,
        })
    }

    pub fn note_closed(&mut self, node: NodeId) {
        self.closed.insert(node);
    }

    pub fn take(
        &mut self,
        node: NodeId,
        event: DriverEvent,
        room: &mut Room,
        stage: &Stage,
    ) -> Result<(), Halt> {
        let sent = self.fresh..stage.books.next_token();
        let deed = match event {
            DriverEvent::Frame(frame) if tokens_of(&frame).any(|token| sent.contains(&token)) => {
                "new inputs in its frames"
            }
            DriverEvent::World(world) => {
                let has_changed = room.worlds.take(node, world.world, stage.now);
                // Player 0 may show the effect of its own inputs early, if its world has agreed with another's.
                let may_predict = self.has_passed && stage.terms.profile.players > 1;
                let is_excused = (may_predict && node == NodeId(0)) || self.closed.contains(&node);
                if !has_changed || is_excused || stage.now < self.began + GRACE {
                    return Ok(());
                }
                "new worlds"
            }
            DriverEvent::Closed(_) => {
                self.note_closed(node);
                return Ok(());
            }
            _ => return Ok(()),
        };
        let earlier = if self.has_passed {
            ""
        } else {
            ". The match had already failed, and the reason can be trusted only once the driver does that"
        };
        Err(stage.fault(
            node,
            &format!("reports {deed} while it is cut off from the server. {HOLLOW}{earlier}"),
        ))
    }

    /// Returns whether it is over.
    pub fn advance(&mut self, room: &mut Room, stage: &mut Stage) -> Result<bool, Halt> {
        let elapsed = stage.now - self.began;
        let senders = if room.has_frames(stage) {
            stage.terms.profile.players
        } else {
            1
        };
        for player in 0..senders {
            let member = &room.members[player];
            let is_due = elapsed < LAST_INPUT && stage.now >= member.input_at + stage.input_gap();
            if is_due && member.is_playing() && !self.closed.contains(&member.node) {
                room.send_input(player, stage);
            }
        }
        let first = &room.members[0];
        let node = first.node;
        if elapsed < RAW_AT {
            return Ok(false);
        } else if !stage.terms.profile.raw || !first.is_playing() || self.closed.contains(&node) {
            return Ok(true);
        }
        let sent = stage.meters[node].sent;
        match self.sent_before_raw {
            None => {
                self.sent_before_raw = Some(sent);
                stage.order(
                    node,
                    Order::Ask(DriverRequest::Raw {
                        hex: Hex(b"{}".to_vec()),
                    }),
                );
                Ok(false)
            }
            Some(before) if sent > before => Ok(true),
            Some(_) if elapsed < RAW_AT + WAIT_FOR_RAW => Ok(false),
            Some(_) => Err(stage.fault(
                node,
                "declares `raw`, and sends nothing when it is given that request",
            )),
        }
    }
}
