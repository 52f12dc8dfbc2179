//! The rules that bind any netcode's use of its network: sizes, bursts, budgets, timeouts and
//! deadlines. Each chapter has its own ids for them.

use std::collections::VecDeque;

use tickspec_spec::Rule;

use crate::contract::{Halt, Judged, Load, Tally, Terms, Violation, endure, fail};
use crate::net::{MAX_UDP_BYTES, Ms, Network, NodeId, Packet, Roster, Waits};

/// The most of a datagram that crosses a link of 1,500 bytes in one piece.
const UNFRAGMENTED_BYTES: usize = 1472;
/// A match in which a node sends more packets than this in a step cannot go on.
pub const MAX_BURST: usize = 5000;
/// A shrinker waits so many times less long.
const IMPATIENCE: u64 = 5;
/// Play that stands still on a healthy network goes on within this, and so many times the trouble,
/// since a transport may have backed off.
const PROMPT: Ms = Ms(3000);
const BACKOFF: u64 = 3;

/// The longest that play may stand still once the network has healed, if it is to recover promptly. It is
/// worked out only for a wait that may be too long.
pub fn prompt_recovery(waited: Ms, network: &Network) -> Ms {
    if waited <= PROMPT {
        return PROMPT;
    }
    PROMPT + network.schedule().recent_trouble(network.timing) * BACKOFF
}

/// What one chapter calls each rule.
#[derive(Clone, Copy)]
pub struct TransportRules {
    pub datagram: Rule,
    pub mtu: Rule,
    pub burst: Rule,
    pub burst_scope: BurstScope,
    pub budget: Rule,
    /// A node gives up before its timeout.
    pub hasty_timeout: Rule,
    /// A node times out, though the network has long been healthy.
    pub lasting_silence: Rule,
    /// Where the user declares the timeout.
    pub timeout_setting: &'static str,
}

/// Whose packets count as one burst.
#[derive(Clone, Copy, PartialEq)]
pub enum BurstScope {
    /// Where any node may have a backlog for each of 16 others.
    Link,
    Node,
}

/// How long a player is waited for. Longer trouble leaves more to catch up on.
#[derive(Clone, Copy)]
pub struct Deadlines {
    pub patience: Ms,
    pub trouble: Ms,
}

impl Deadlines {
    /// In a simulated match.
    pub fn after(trouble: Ms) -> Self {
        Self {
            patience: Ms(15_000),
            trouble,
        }
    }

    /// For the shrinker's tries, most of whose time would go to waiting.
    pub fn impatient(self) -> Self {
        Self {
            patience: self.patience / IMPATIENCE,
            trouble: self.trouble / IMPATIENCE,
        }
    }

    /// With no progress at all. A transport that doubles its wait may stay silent for as long again
    /// as the trouble lasted, and longer.
    pub fn longest_stall(self) -> Ms {
        self.patience + self.trouble * BACKOFF
    }

    /// A player may catch up only a twentieth faster than the match goes.
    pub fn catching_up(self) -> Ms {
        self.trouble * 20
    }

    /// For a world in which nothing changes at all, and so nobody is catching up.
    pub fn longest_freeze(self) -> Ms {
        self.patience + self.longest_stall()
    }

    pub fn longest_wait(self) -> Ms {
        self.patience * 2 + self.catching_up()
    }
}

/// What a link has carried in the last second.
#[derive(Clone, Default)]
struct Meter {
    steps: VecDeque<(Ms, u64)>,
    bytes: u64,
}

impl Meter {
    fn add(&mut self, now: Ms, bytes: u64) -> u64 {
        while let Some(&(at, old)) = self.steps.front()
            && at + Ms::SECOND <= now
        {
            self.bytes -= old;
            self.steps.pop_front();
        }
        self.steps.push_back((now, bytes));
        self.bytes += bytes;
        self.bytes
    }
}

pub struct Transport {
    rules: TransportRules,
    terms: Terms,
    roster: Roster,
    /// By sender, and then by receiver.
    meters: Vec<Vec<Meter>>,
    /// By receiver, what the step that was judged last has sent.
    pub last_step: Vec<Load>,
    /// The most packets in a step. It grows with a replica's world.
    pub most_packets: usize,
}

impl Transport {
    pub fn new(rules: TransportRules, terms: Terms, roster: Roster) -> Self {
        Self {
            rules,
            terms,
            roster,
            meters: roster.for_each(roster.for_each(Meter::default())),
            last_step: roster.for_each(Load::default()),
            most_packets: MAX_BURST,
        }
    }

    pub fn waive_budget(&mut self) {
        self.terms.max_bytes_per_second = None;
    }

    /// Of a packet that is not reliable. A declared limit takes the place of both of ours, since the
    /// game may have a layer that splits its packets.
    pub fn judge_size(&self, from: NodeId, size: usize, tally: &mut Tally) -> Judged {
        let TransportRules { datagram, mtu, .. } = self.rules;
        let actual = || format!("{} sends a packet of {size} bytes", self.roster.name(from));
        tally.exercise(mtu);
        if let Some(limit) = self.terms.max_datagram {
            tally.exercise(datagram);
            if size > limit {
                return Err(Violation {
                    extent: size as u64,
                    ..Violation::new(datagram, &format!("at most {limit} bytes"), &actual())
                });
            }
        } else if size > MAX_UDP_BYTES {
            fail!(
                datagram,
                "at most {MAX_UDP_BYTES} bytes, which is all that UDP carries",
                actual()
            );
        } else if size > UNFRAGMENTED_BYTES {
            let expected = format!("at most {UNFRAGMENTED_BYTES} bytes, or a declared limit");
            tally.broken(Violation {
                extent: size as u64,
                ..Violation::new(mtu, &expected, &actual())
            })?;
        }
        Ok(())
    }

    /// Judges what a node sends in one step.
    pub fn judge_step(
        &mut self,
        from: NodeId,
        packets: &[Packet],
        now: Ms,
        tally: &mut Tally,
    ) -> Judged {
        let roster = self.roster;
        if self.rules.burst_scope == BurstScope::Node && packets.len() > self.most_packets {
            fail!(
                self.rules.burst,
                format!("at most {} packets in one step", self.most_packets),
                format!("{} sends {} at once", roster.name(from), packets.len())
            );
        }
        self.last_step.fill(Load::default());
        for packet in packets {
            if !packet.reliable {
                endure!(tally, self.judge_size(from, packet.packet.len(), tally));
            }
            let to = NodeId(packet.to);
            if roster.has(to) && to != from {
                self.last_step[to].packets += 1;
                self.last_step[to].bytes += packet.packet.len() as u64;
            }
        }
        for to in roster.nodes() {
            let Load { packets, bytes } = self.last_step[to];
            let sends = || format!("{} sends {}", roster.name(from), roster.name(to));
            if packets > self.most_packets as u64 {
                fail!(
                    self.rules.burst,
                    "at most 5,000 packets on a link in one tick",
                    format!("{} {packets} packets at once", sends())
                );
            }
            if let (Some(budget), 1..) = (self.terms.max_bytes_per_second, bytes) {
                let bytes = self.meters[from][to].add(now, bytes);
                tally.exercise(self.rules.budget);
                if bytes > budget {
                    let expected = format!("at most {budget} bytes on a link in any second");
                    let actual = format!("{} {bytes} bytes within a second", sends());
                    tally.endure(Err(Violation {
                        extent: bytes,
                        ..Violation::new(self.rules.budget, &expected, &actual)
                    }))?;
                }
            }
        }
        Ok(())
    }

    /// A node gives up on the match. `deed` says how, such as "disconnects".
    pub fn judge_disconnect(&self, node: NodeId, deed: &str, waits: Waits) -> Halt {
        let timing = self.terms.timing;
        let has_passed = |limit: &Ms, waited: Ms| waited >= timing.earliest_expiry(*limit);
        let silence_limit = timing
            .timeout
            .filter(|limit| has_passed(limit, waits.longest_silence));
        let connect_limit = timing.connect_timeout.filter(|limit| {
            waits
                .any_connecting
                .is_some_and(|waited| has_passed(limit, waited))
        });
        // A node that has declared how long it tries to connect must try for that long.
        let is_bound_to_try = self.terms.has_connect_timeout && waits.own_connecting.is_some();
        // Faults stop at half of a timeout, and a packet is at most a quarter of one late.
        let (how, healthy) = match (silence_limit, connect_limit) {
            (Some(limit), _) if !is_bound_to_try => ("times out", limit / 2),
            (_, Some(limit)) => ("gives up connecting", limit - limit / 4),
            _ => return self.hasty(node, deed, waits).into(),
        };
        if waits.since_trouble.is_some_and(|since| since < healthy) {
            return Halt::Excused;
        }
        let name = |node| self.roster.name(node);
        let mut actual = format!(
            "{} {how}, with the network healthy for the last {healthy} ms or more",
            name(node)
        );
        if let Some((ends, silence)) = waits.quietest.filter(|&(_, silence)| silence >= healthy) {
            actual += &format!(
                "; it has carried nothing from {} to {} for {silence} ms",
                name(ends.from),
                name(ends.to)
            );
        }
        let expected = "the match goes on once the network is healthy";
        Violation::new(self.rules.lasting_silence, expected, &actual).into()
    }

    fn hasty(&self, node: NodeId, deed: &str, waits: Waits) -> Violation {
        let name = self.roster.name(node);
        let mut actual = format!(
            "{name} {deed}, though no link has been silent for over {} ms",
            waits.longest_silence
        );
        let timing = self.terms.timing;
        let expected = match (waits.own_connecting, timing.connect_timeout, timing.timeout) {
            (Some(waited), Some(limit), _) if self.terms.has_connect_timeout => {
                actual = format!("{name} gives up after {waited} ms");
                format!("no disconnect before {limit} ms of connecting")
            }
            (_, _, Some(timeout)) => format!("no disconnect before {timeout} ms of silence"),
            (_, _, None) => format!(
                "no disconnect, since no {} is declared",
                self.rules.timeout_setting
            ),
        };
        Violation::new(self.rules.hasty_timeout, &expected, &actual)
    }
}

#[cfg(test)]
mod tests {
    use tickspec_spec::rules::*;

    use super::*;
    use crate::contract::{MatchConfig, StackProfile};
    use crate::roles::stack::TRANSPORT_RULES;

    fn transport(profile: StackProfile) -> Transport {
        Transport::new(
            TRANSPORT_RULES,
            profile.terms(),
            MatchConfig::default().roster(false),
        )
    }

    /// The rule that is broken, and the size that is warned of.
    fn verdict(sizes: &[usize], max_datagram: Option<usize>) -> (Option<Rule>, Option<u64>) {
        let transport = transport(StackProfile {
            max_datagram,
            ..StackProfile::DEFAULT
        });
        let mut tally = Tally::new(false);
        let mut judge = |&size| transport.judge_size(NodeId(0), size, &mut tally).err();
        let broken = sizes.iter().find_map(&mut judge);
        let warned = tally.warnings.first().map(|warning| warning.extent);
        (broken.map(|violation| violation.rule), warned)
    }

    #[test]
    fn with_no_limit_declared_those_of_real_links_hold() {
        assert_eq!(verdict(&[1472], None), (None, None));
        assert_eq!(verdict(&[1473], None), (None, Some(1473)));
        assert_eq!(verdict(&[2000, 65_507, 3000], None), (None, Some(65_507)));
        assert_eq!(verdict(&[65_508], None), (Some(STACK_LINK_DATAGRAM), None));
    }

    #[test]
    fn a_declared_limit_is_the_only_one() {
        assert_eq!(verdict(&[70_000], Some(70_000)), (None, None));
        assert_eq!(verdict(&[9], Some(8)), (Some(STACK_LINK_DATAGRAM), None));
    }

    #[test]
    fn a_timeout_is_excused_by_trouble_within_the_last_half_of_it() {
        let transport = transport(StackProfile {
            timeout_ms: Some(2000),
            ..StackProfile::DEFAULT
        });
        let broken = |silence, since_trouble: Option<u64>| {
            let waits = Waits {
                longest_silence: Ms(silence),
                since_trouble: since_trouble.map(Ms),
                ..Waits::default()
            };
            match transport.judge_disconnect(NodeId(0), "disconnects", waits) {
                Halt::Broken(violation, _) => Some(violation.rule),
                _ => None,
            }
        };
        assert_eq!(broken(1967, Some(0)), Some(STACK_LINK_TIMEOUT));
        assert_eq!(broken(1968, Some(999)), None);
        assert_eq!(broken(1968, Some(1000)), Some(STACK_RECOVERY_PROGRESS));
        assert_eq!(broken(1968, None), Some(STACK_RECOVERY_PROGRESS));
    }
}
