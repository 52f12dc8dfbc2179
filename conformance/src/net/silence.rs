//! How long each link has gone without delivering a packet.

use super::Attendance;

#[derive(Clone, Copy, Default)]
struct Heard {
    /// When the link first carried a packet, or last delivered one.
    at: Option<u64>,
    has_delivered: bool,
}

pub struct Silences {
    nodes: usize,
    links: Vec<Heard>,
    /// The longest silence that has ended.
    pub longest_ended: u64,
}

impl Silences {
    pub fn new(nodes: usize) -> Self {
        Self {
            nodes,
            links: vec![Heard::default(); nodes * nodes],
            longest_ended: 0,
        }
    }

    /// Notes that a packet sets out. Returns the link's silence, and whether it has ever delivered.
    pub fn carry(&mut self, from: usize, to: usize, now: u64) -> (u64, bool) {
        let link = &mut self.links[from * self.nodes + to];
        (now - *link.at.get_or_insert(now), link.has_delivered)
    }

    pub fn deliver(&mut self, from: usize, to: usize, now: u64) {
        let link = &mut self.links[from * self.nodes + to];
        let silence = now - link.at.replace(now).unwrap_or(now);
        link.has_delivered = true;
        self.longest_ended = self.longest_ended.max(silence);
    }

    fn of(&self, from: usize, to: usize, now: u64, attendance: &Attendance) -> u64 {
        let heard = |from: usize, to: usize| self.links[from * self.nodes + to];
        match (heard(from, to).at, heard(to, from).at) {
            (Some(at), _) => now - at,
            // A node may also time out on a peer that it writes to and has never heard from.
            (None, Some(_)) => now - attendance.since(from).max(attendance.since(to)),
            (None, None) => 0,
        }
    }

    /// The ends and the silence of each link between two nodes that are present.
    pub fn lasting(
        &self,
        now: u64,
        attendance: &Attendance,
    ) -> impl Iterator<Item = (usize, usize, u64)> {
        let ends = attendance
            .present()
            .flat_map(|from| attendance.present().map(move |to| (from, to)));
        ends.map(move |(from, to)| (from, to, self.of(from, to, now, attendance)))
    }

    /// The longest silence that lasts now on a link of this node.
    pub fn around(&self, node: usize, now: u64, attendance: &Attendance) -> u64 {
        let links = self
            .lasting(now, attendance)
            .filter(|&(from, to, _)| from == node || to == node);
        links.map(|link| link.2).max().unwrap_or(0)
    }
}
