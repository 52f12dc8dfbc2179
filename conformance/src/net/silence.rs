//! How long each link has gone without delivering a packet.

use foldhash::HashMap;

use super::{Attendance, Ends, Ms, NodeId};

/// Of a link that has carried a packet.
#[derive(Clone, Copy)]
pub struct Heard {
    /// When it first carried one, or last delivered one.
    pub at: Ms,
    pub has_delivered: bool,
}

#[derive(Default)]
pub struct Silences {
    links: HashMap<Ends, Heard>,
    /// The longest silence that has ended.
    longest_ended: Ms,
}

impl Silences {
    /// Notes that a packet sets out.
    pub fn carry(&mut self, ends: Ends, now: Ms) -> Heard {
        *self.links.entry(ends).or_insert(Heard {
            at: now,
            has_delivered: false,
        })
    }

    pub fn deliver(&mut self, ends: Ends, now: Ms) {
        if let Some(heard) = self.links.get_mut(&ends) {
            self.longest_ended = self.longest_ended.max(now - heard.at);
            heard.at = now;
            heard.has_delivered = true;
        }
    }

    pub fn forget(&mut self, ends: Ends) {
        self.links.remove(&ends);
    }

    pub fn forget_node(&mut self, node: NodeId) {
        self.links
            .retain(|ends, _| ends.from != node && ends.to != node);
    }

    pub fn of(&self, ends: Ends, now: Ms, attendance: &Attendance) -> Ms {
        if let Some(heard) = self.links.get(&ends) {
            now - heard.at
        } else if self.links.contains_key(&ends.back()) {
            // A node may also time out on a peer that it writes to and has never heard from.
            now - attendance.since(ends.from).max(attendance.since(ends.to))
        } else {
            Ms::ZERO
        }
    }

    /// Of the links between nodes that are present, the one that is now the longest silent.
    pub fn quietest(&self, now: Ms, attendance: &Attendance) -> Option<(Ends, Ms)> {
        let links = attendance
            .linked()
            .flat_map(|from| attendance.linked().map(move |to| Ends::new(from, to)));
        let silences = links.map(|ends| (ends, self.of(ends, now, attendance)));
        silences.max_by_key(|&(_, silence)| silence)
    }

    /// The longest that has ended, or that lasts between nodes that are present.
    pub fn longest(&self, now: Ms, attendance: &Attendance) -> Ms {
        let lasting = self.quietest(now, attendance).map(|(_, silence)| silence);
        self.longest_ended.max(lasting.unwrap_or_default())
    }

    /// The longest that lasts now on a link of this node.
    pub fn around(&self, node: NodeId, now: Ms, attendance: &Attendance) -> Ms {
        let links = attendance
            .linked()
            .flat_map(|other| [Ends::new(node, other), Ends::new(other, node)]);
        links
            .map(|ends| self.of(ends, now, attendance))
            .max()
            .unwrap_or_default()
    }
}
