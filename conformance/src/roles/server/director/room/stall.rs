//! A player stops reading, while the others give the server much to send it.

use super::{Room, Trust};
use crate::net::{Ms, Parting};
use crate::roles::server::director::stage::{Order, Stage};

/// Once each other player has been sent so much, no buffer of the system can hold what the slow one is owed.
const ENOUGH_BYTES: u64 = 1 << 20;

pub struct Stall {
    player: usize,
    until: Ms,
    /// What the others had been sent when it began.
    heard_before: u64,
    /// Otherwise the others are under a probe, or may rightly wait.
    is_flooding: bool,
}

impl Room {
    pub fn begin_stall(&mut self, player: usize, length: Ms, stage: &mut Stage) {
        let member = &mut self.members[player];
        member.is_stalled = true;
        member.may_be_dropped = true;
        stage.has_intruders = true;
        stage.trouble(member.node, "stops reading");
        stage.order(member.node, Order::Stall(true));
        stage.books.write_off(member.node);
        // The server may drop it, and it would not hear of that.
        self.may_end |= !stage.terms.profile.leaves;
        self.stall = Some(Stall {
            player,
            until: stage.now + length,
            heard_before: self.most_heard(stage),
            is_flooding: !stage.terms.profile.waits && self.trust == Trust::Full,
        });
    }

    pub(super) fn is_flooding(&self) -> bool {
        self.stall.as_ref().is_some_and(|stall| stall.is_flooding)
    }

    fn most_heard(&self, stage: &Stage) -> u64 {
        let readers = self.players().filter(|member| !member.is_stalled);
        readers
            .map(|member| stage.meters[member.node].heard)
            .max()
            .unwrap_or_default()
    }

    pub(super) fn advance_stall(&mut self, stage: &mut Stage) {
        let heard = self.most_heard(stage);
        let Some(stall) = &mut self.stall else {
            return;
        };
        if stall.is_flooding
            && (stage.now >= stall.until || heard >= stall.heard_before + ENOUGH_BYTES)
        {
            stall.is_flooding = false;
            stall.until = stage.now;
            // [server.rooms.isolation] It reads again only once the others have shown that they play on.
            self.begin_probe(vec![self.round_of_play(stage)], stage);
        } else if stage.now >= stall.until && self.probe.is_none() {
            let member = &mut self.members[stall.player];
            member.is_stalled = false;
            if member.is_gone() {
                stage.order(member.node, Order::Cut(Parting::Reset));
            } else {
                stage.order(member.node, Order::Stall(false));
            }
            stage.trouble(member.node, "reads again");
            self.stall = None;
        }
    }
}
