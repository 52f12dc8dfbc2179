//! Whether a node may disconnect, and whether it must.

use tickspec_spec::rules::*;

use super::players::Player;
use crate::contract::{Halt, Judged, Tally, Violation, fail};
use crate::net::Links;
use crate::roles::stack::StackJudge;

impl StackJudge {
    /// Judges the nodes that disconnect in one tick.
    pub(super) fn judge_disconnects(
        &mut self,
        nodes: &[usize],
        now: u64,
        links: &Links,
        tally: &mut Tally,
    ) -> Result<(), Halt> {
        let Some(&node) = nodes.first() else {
            return Ok(());
        };
        let players = 0..self.config.players;
        let remaining = players.filter(|&player| links.attendance.gone_at(player).is_none());
        let is_alone = remaining.count() == 1 && self.config.players > 1;
        if is_alone && node <= self.config.players {
            tally.exercise(STACK_LEAVE_SURVIVE);
            return Err(Halt::Over);
        }
        match self.disconnected(node, now, links) {
            Halt::Broken(violation, _) if is_alone => {
                self.early_disconnect.get_or_insert(violation);
                Ok(())
            }
            halt => Err(halt),
        }
    }

    fn disconnected(&self, node: usize, now: u64, links: &Links) -> Halt {
        let (name, silence) = (self.players.name(node), links.longest_silence(now));
        let connecting = links.attendance.connecting_since().map(|since| now - since);
        // A node that counts in ticks may round by one at either end.
        let passed = |timeout: Option<u32>, waited: u64| {
            let rounding = 2 * u64::from(self.profile.tick_ms);
            timeout
                .map(u64::from)
                .filter(|&timeout| waited + rounding >= timeout)
        };
        let own_limit = self
            .profile
            .connect_timeout_ms
            .filter(|_| links.attendance.is_connecting(node));
        let connect_timeout = self.profile.timing().connect_timeout_ms;
        let (deed, healthy_ms) = if let (None, Some(timeout)) =
            (own_limit, passed(self.profile.timeout_ms, silence))
        {
            ("times out", timeout / 2)
        } else if let Some(timeout) = connecting.and_then(|waited| passed(connect_timeout, waited))
        {
            ("gives up connecting", timeout - timeout / 4)
        } else {
            let quiet =
                format!("{name} disconnects, though no link has been silent for over {silence} ms");
            let (expected, actual) = match (own_limit, self.profile.timeout_ms) {
                (Some(limit), _) => (
                    format!("no disconnect before {limit} ms of connecting"),
                    format!(
                        "{name} gives up after {} ms",
                        now - links.attendance.since(node)
                    ),
                ),
                (_, Some(timeout)) => (
                    format!("no disconnect before {timeout} ms of silence"),
                    quiet,
                ),
                _ => (
                    "no disconnect, since no `timeout_ms` is declared".to_owned(),
                    quiet,
                ),
            };
            return Violation::new(STACK_LINK_TIMEOUT, &expected, &actual).into();
        };
        if links
            .last_trouble
            .is_some_and(|trouble| now < trouble + healthy_ms)
        {
            return Halt::Excused;
        }
        let actual =
            format!("{name} {deed}, with the network healthy for the last {healthy_ms} ms or more");
        let actual = match links.quietest(now) {
            Some((from, to, ms)) if ms >= healthy_ms => {
                let [from, to] = [from, to].map(|node| self.players.name(node));
                format!("{actual}; it has carried nothing from {from} to {to} for {ms} ms")
            }
            _ => actual,
        };
        let expected = "the match goes on once the network is healthy";
        Violation::new(STACK_RECOVERY_PROGRESS, expected, &actual).into()
    }

    /// Whether everyone who was playing has disconnected, or has shown that it plays on.
    pub(super) fn have_noticed(&self, now: u64, links: &Links, tally: &mut Tally) -> Judged<bool> {
        let timeout = u64::from(self.profile.timeout_ms.unwrap_or(0));
        let since = links
            .attendance
            .changed_at
            .max(links.last_trouble.unwrap_or(0));
        let connect_timeout = self.profile.connect_timeout_ms.map(u64::from);
        // Frames that were on their way, or in a buffer, show nothing.
        let is_frozen = |player: &Player| {
            (player.frames > 0 || connect_timeout.is_some())
                && player.advanced_at <= since + timeout
        };
        let present = self
            .players
            .present(links)
            .filter(|(_, player)| is_frozen(player));
        let frozen = present.min_by_key(|(_, player)| player.frames == 0);
        let Some((node, player)) = frozen else {
            tally.exercise(STACK_LEAVE_NOTICE);
            return Ok(true);
        };
        // The news may pass through one other node, and frames may be far apart.
        let hop = u64::from(links.longest_latency() + 2 * self.profile.tick_ms);
        let allowed = 2 * timeout
            + if player.frames == 0 {
                connect_timeout.unwrap_or(0)
            } else {
                0
            };
        if now > since + allowed + 2 * hop + self.players.longest_stall.1 {
            fail!(
                STACK_LEAVE_NOTICE,
                "every node disconnects or goes on confirming frames, within {allowed} ms",
                format!(
                    "{} stays in the match, and confirms no more frames",
                    self.players.name(node)
                )
            );
        }
        Ok(false)
    }
}
