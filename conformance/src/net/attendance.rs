//! Who is in a match, as nodes come and go.

use super::{Effect, Ms, NodeId, Roster, Step, Ticks};

/// How far a node has come, by its own account.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Standing {
    #[default]
    Connecting,
    Connected,
    /// It says that it has disconnected, but may yet rejoin.
    Lapsed,
    /// It has disconnected for good.
    Quit,
}

/// Where a node is to go in both ways at once, the first of these counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Vanishes,
    SaysGoodbye,
}

/// A node's time in the match.
#[derive(Clone, Copy, Default)]
struct Stay {
    /// With no tick, it is there from the start.
    joins: Option<Ticks>,
    goes: Option<(Ticks, Exit)>,
    /// When it came, or last got its links back, and when it went.
    since: Option<Ms>,
    until: Option<Ms>,
    standing: Standing,
    has_connected: bool,
    /// Whether the schedule now keeps it from the others, so that its silence is no fault of theirs.
    is_separated: bool,
}

pub struct Attendance {
    pub roster: Roster,
    stays: Vec<Stay>,
    /// When a node last came or went.
    pub changed_at: Ms,
}

/// Of several steps that make a node join, or go, the earliest counts.
fn plan_stay(node: NodeId, steps: &[Step]) -> Stay {
    let earliest = |effect: Effect| {
        let own = steps
            .iter()
            .filter(|step| step.node() == Some(node) && step.effect == effect);
        own.filter_map(|step| step.time.first()).min()
    };
    let joins = earliest(Effect::Join);
    let leaves = earliest(Effect::Leave).map(|tick| (tick, Exit::SaysGoodbye));
    let vanishes = earliest(Effect::Vanish).map(|tick| (tick, Exit::Vanishes));
    Stay {
        joins,
        goes: leaves.into_iter().chain(vanishes).min(),
        since: joins.is_none().then_some(Ms::ZERO),
        ..Stay::default()
    }
}

impl Attendance {
    pub fn new(roster: Roster, steps: &[Step]) -> Self {
        let mut stays = roster.for_each(Stay::default());
        for node in roster.nodes() {
            stays[node] = plan_stay(node, steps);
        }
        Self {
            roster,
            stays,
            changed_at: Ms::ZERO,
        }
    }

    pub fn advance(&mut self, tick: Ticks, now: Ms) {
        for stay in &mut self.stays {
            if stay.joins == Some(tick) {
                stay.since = Some(now);
                self.changed_at = now;
            }
            if stay.goes.is_some_and(|(last, _)| last == tick) {
                stay.until = Some(now);
                self.changed_at = now;
            }
        }
    }

    pub fn note(&mut self, node: NodeId, standing: Standing) {
        let stay = &mut self.stays[node];
        stay.has_connected |= standing == Standing::Connected;
        if stay.standing != Standing::Quit {
            stay.standing = standing;
        }
    }

    pub fn separate(&mut self, node: NodeId) {
        self.stays[node].is_separated = true;
    }

    /// Its timeouts begin again.
    pub fn reunite(&mut self, node: NodeId, now: Ms) {
        self.stays[node].is_separated = false;
        self.stays[node].since = Some(now);
    }

    /// Whether a node has come, and has neither gone nor quit. It may be away.
    pub fn is_present(&self, node: NodeId) -> bool {
        self.is_here(node) && !self.has_quit(node)
    }

    /// Whether a node has come and has not gone, whatever it says of itself.
    pub fn is_here(&self, node: NodeId) -> bool {
        self.has_come(node) && !self.is_gone(node)
    }

    pub fn has_come(&self, node: NodeId) -> bool {
        self.stays[node].since.is_some()
    }

    pub fn has_connected(&self, node: NodeId) -> bool {
        self.stays[node].has_connected
    }

    pub fn has_quit(&self, node: NodeId) -> bool {
        self.stays[node].standing == Standing::Quit
    }

    pub fn present(&self) -> impl Iterator<Item = NodeId> {
        self.roster.nodes().filter(|&node| self.is_present(node))
    }

    /// Those that are present, and can reach each other.
    pub fn linked(&self) -> impl Iterator<Item = NodeId> {
        self.present()
            .filter(|&node| !self.stays[node].is_separated)
    }

    /// When a node that was present went in this way.
    fn went_at(&self, node: NodeId, way: Exit) -> Option<Ms> {
        let stay = &self.stays[node];
        let (_, exit) = stay.goes?;
        let was_present = stay.standing != Standing::Quit && stay.since? <= stay.until?;
        if was_present && exit == way {
            stay.until
        } else {
            None
        }
    }

    /// Whether this tick's step is a node's last, and tells it so.
    pub fn is_leaving(&self, node: NodeId, now: Ms) -> bool {
        self.went_at(node, Exit::SaysGoodbye) == Some(now)
    }

    pub fn vanished_at(&self, node: NodeId) -> Option<Ms> {
        self.went_at(node, Exit::Vanishes)
    }

    pub fn gone_at(&self, node: NodeId) -> Option<Ms> {
        self.stays[node].until
    }

    pub fn is_gone(&self, node: NodeId) -> bool {
        self.gone_at(node).is_some()
    }

    /// Whether the schedule ends a node's stay, now or later.
    pub fn is_to_go(&self, node: NodeId) -> bool {
        self.stays[node].goes.is_some()
    }

    /// Whether a node's stay begins after the match has.
    pub fn is_late(&self, node: NodeId) -> bool {
        self.stays[node].joins.is_some()
    }

    /// When a node came, which is when its timeouts begin.
    pub fn since(&self, node: NodeId) -> Ms {
        self.stays[node].since.unwrap_or_default()
    }

    pub fn is_connecting(&self, node: NodeId) -> bool {
        self.is_present(node)
            && !self.roster.is_server(node)
            && !self.stays[node].is_separated
            && self.stays[node].standing == Standing::Connecting
    }

    /// When the node came that has been connecting for longest.
    pub fn connecting_since(&self) -> Option<Ms> {
        let connecting = self.roster.nodes().filter(|&node| self.is_connecting(node));
        connecting.map(|node| self.since(node)).min()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter for each tick of player 1's: `.` absent, `+` present and `L` leaving.
    fn diary(steps: &[Step]) -> String {
        let roster = Roster {
            players: 2,
            has_server: false,
            spectators: 0,
        };
        let mut attendance = Attendance::new(roster, steps);
        let letter = |tick: u32| {
            let now = Ms::from(10 * tick);
            attendance.advance(Ticks(tick), now);
            match NodeId(1) {
                node if attendance.is_leaving(node, now) => 'L',
                node if attendance.is_present(node) => '+',
                _ => '.',
            }
        };
        (0..12).map(letter).collect()
    }

    #[test]
    fn a_node_is_present_from_when_it_joins_until_it_first_goes() {
        let at = |effect, tick| Step::new(effect).of(1).at(tick);
        assert_eq!(
            diary(&[at(Effect::Join, 2), at(Effect::Leave, 5)]),
            "..+++L......"
        );
        assert_eq!(
            diary(&[at(Effect::Join, 5), at(Effect::Leave, 2)]),
            "............"
        );
        assert_eq!(
            diary(&[at(Effect::Leave, 6), at(Effect::Vanish, 3)]),
            "+++........."
        );
    }
}
