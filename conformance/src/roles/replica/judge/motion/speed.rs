//! Whether a player whose clock runs at double rate outruns the others.

use tickspec_spec::rules::*;

use crate::base::units;
use crate::contract::{Judged, SPEED_ALLOWANCE, Tally, require};
use crate::net::{Ms, NodeId};
use crate::roles::replica::judge::ReplicaJudge;

/// How long a hurried player holds each direction. The first spends any credit that it had saved.
pub const HURRIED_HOLD: Ms = Ms(10_000);
/// A hurried avatar that stands still for so long has stopped.
const STOPPED: Ms = Ms(1000);

impl ReplicaJudge {
    /// Judges the second hold, which is to the left.
    pub(in crate::roles::replica::judge) fn judge_speed(
        &mut self,
        player: NodeId,
        turned_at: Ms,
        tally: &mut Tally,
    ) -> Judged {
        let (Some(id), Some(speed)) = (&self.cast[player].own, self.profile.max_speed) else {
            return Ok(());
        };
        let Some(track) = self.leg.track(self.cast.server(), id) else {
            return Ok(());
        };
        self.record.hurried_speed = track.travel(Ms::SECOND);
        let extent = track.extent(turned_at);
        let covered = extent.high - extent.low;
        let honest = speed * HURRIED_HOLD.seconds();
        let is_within = covered <= SPEED_ALLOWANCE * honest;
        let last = track.last();
        let has_stopped = last.x < extent.high && last.at + STOPPED < turned_at + HURRIED_HOLD;
        // At the end of a short track, a cheat has gone no further than an honest player.
        if is_within && has_stopped && self.cast.real().has(id) {
            self.record.has_met_wall = true;
            return Ok(());
        }
        require!(
            tally,
            REPLICA_SPEED_LIMIT,
            is_within,
            format!("at most {} units in 10 s", units(SPEED_ALLOWANCE * honest)),
            format!(
                "with its clock at double rate, {} covered {} units in 10 s, which is {:.2} times `max_speed`",
                self.cast.name(player),
                units(covered),
                covered / honest
            )
        );
        Ok(())
    }
}
