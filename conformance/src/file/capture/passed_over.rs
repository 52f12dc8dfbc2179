//! The packets of a capture that gave no datagram, counted by the reason.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use etherparse::IpNumber;

use crate::base::count;

/// How many reasons are counted one by one, and how many are named in a list.
const MAX_REASONS: usize = 1024;
const NAMED_REASONS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Link(i32),
    EtherType(u16),
    PppProtocol(u16),
    /// They were not captured whole, or make no sense.
    Headers,
    UdpLength,
    /// A pcapng block of a kind that is not known, which may or may not be a packet.
    Block,
    Arp,
    /// What switches, and the ends of a PPP link, say to each other.
    LinkControl,
    IpProtocol(u8),
    LaterFragment,
    Copy,
}

impl Reason {
    /// Says what was left out, if it may have been a part of the match.
    fn as_unread(self, times: u64) -> Option<String> {
        let packets = count(times, "packet");
        let inner_layer = |layer: String| {
            format!(
                "{layer} is not read, which left out {packets}; if the game is inside it, capture on the game's own machine"
            )
        };
        Some(match self {
            Self::Link(link) => format!(
                "link type {link} is not read, which left out {packets}; capture on Ethernet, loopback, Linux's `any` or raw IP"
            ),
            Self::EtherType(number) => inner_layer(format!("EtherType {number:#06x}")),
            Self::PppProtocol(number) => inner_layer(format!("PPP protocol {number:#06x}")),
            Self::Headers => format!(
                "headers that are cut short or damaged left out {packets}; capture with no snapshot length, as `tcpdump -s 0` does"
            ),
            Self::UdpLength => format!("an impossible UDP length left out {packets}"),
            Self::Block => format!(
                "{} of an unknown kind went unread",
                count(times, "pcapng block")
            ),
            _ => return None,
        })
    }

    /// Says what was left out, if it can add nothing to the datagrams that were read.
    fn as_unrelated(self, times: u64) -> Option<String> {
        let packets = count(times, "packet");
        Some(match self {
            Self::Arp => format!("{packets} of ARP"),
            Self::LinkControl => format!("{packets} of the link's own protocols"),
            Self::IpProtocol(number) => match IpNumber(number).keyword_str() {
                Some(name) => format!("{packets} of {name}"),
                None => format!("{packets} of IP protocol {number}"),
            },
            Self::LaterFragment => count(times, "later IP fragment"),
            Self::Copy => format!("{packets} that another interface had already shown"),
            _ => return None,
        })
    }
}

#[derive(Default)]
pub struct PassedOver {
    times: BTreeMap<Reason, u64>,
    /// The packets whose reasons came after the first [`MAX_REASONS`].
    others: u64,
}

impl PassedOver {
    pub fn add(&mut self, reason: Reason) {
        if self.times.len() < MAX_REASONS || self.times.contains_key(&reason) {
            *self.times.entry(reason).or_default() += 1;
        } else {
            self.others += 1;
        }
    }

    /// A line for each kind of packet that could not be read.
    pub fn unread(&self) -> Vec<String> {
        self.commonest(Reason::as_unread, self.others)
    }

    /// One line for the packets that were understood, and are no datagram to judge.
    pub fn unrelated(&self) -> Option<String> {
        let kinds = self.commonest(Reason::as_unrelated, 0);
        (!kinds.is_empty()).then(|| format!("passed over: {}", kinds.join(", ")))
    }

    fn commonest(&self, tell: fn(Reason, u64) -> Option<String>, mut unnamed: u64) -> Vec<String> {
        let mut counts = Vec::from_iter(&self.times);
        counts.sort_by_key(|&(_, &times)| Reverse(times));
        let mut lines = Vec::new();
        for (&reason, &times) in counts {
            match tell(reason, times) {
                Some(line) if lines.len() < NAMED_REASONS => lines.push(line),
                Some(_) => unnamed += times,
                None => {}
            }
        }
        if unnamed > 0 {
            lines.push(format!("{} of other kinds", count(unnamed, "packet")));
        }
        lines
    }
}
