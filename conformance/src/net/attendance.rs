//! Who is in a match, as nodes come and go.

use super::{Effect, Ms, NodeId, Roster, Step, Ticks};

/// How far a node has come, by its own account.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Standing {
    #[default]
    Connecting,
    Connected,
    /// It has disconnected, and gets no more steps.
    Quit,
}

/// Where a node is to go in both ways at once, the first of these counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Vanishes,
    SaysGoodbye,
}

/// One unbroken time of a node's in the match, with one instance of it.
#[derive(Clone, Copy, Default)]
struct Stay {
    /// With no tick, it is there from the start.
    joins: Option<Ticks>,
    goes: Option<(Ticks, Exit)>,
    /// The times at which it did come, and go.
    since: Option<Ms>,
    until: Option<Ms>,
    standing: Standing,
}

pub struct Attendance {
    pub roster: Roster,
    /// For each node, its stay that began last, or else its first.
    current: Vec<Stay>,
    /// For each node, the stays that follow that one, latest first.
    later: Vec<Vec<Stay>>,
    /// For each node, whether it is past its first stay.
    has_returned: Vec<bool>,
    /// When a node last came or went.
    pub changed_at: Ms,
}

/// A node's stays, in order. Of several steps that make it join, or go, the earliest counts.
fn plan_stays(node: NodeId, steps: &[Step]) -> Vec<Stay> {
    let own = |effect: Effect| {
        let steps = steps
            .iter()
            .filter(move |step| step.node() == Some(node) && step.effect == effect);
        steps.map(|step| step.time)
    };
    let earliest = |effect| own(effect).filter_map(|time| time.first()).min();
    let leaves = earliest(Effect::Leave).map(|tick| (tick, Exit::SaysGoodbye));
    let vanishes = earliest(Effect::Vanish).map(|tick| (tick, Exit::Vanishes));
    let mut stay = Stay {
        joins: earliest(Effect::Join),
        goes: leaves.into_iter().chain(vanishes).min(),
        ..Stay::default()
    };
    let mut absences = Vec::from_iter(own(Effect::Restart).filter_map(|time| time.stretch()));
    absences.sort_by_key(|ticks| ticks.start);
    let mut stays = Vec::new();
    for absence in absences {
        let is_within_stay = stay.joins <= Some(absence.start)
            && stay.goes.is_none_or(|(last, _)| absence.end <= last);
        if is_within_stay {
            stays.push(Stay {
                goes: Some((absence.start, Exit::Vanishes)),
                ..stay
            });
            stay.joins = Some(absence.end);
        }
    }
    stays.push(stay);
    stays
}

impl Attendance {
    pub fn new(roster: Roster, steps: &[Step]) -> Self {
        let mut current = roster.for_each(Stay::default());
        let mut later = roster.for_each(Vec::new());
        for node in roster.nodes() {
            let mut stays = plan_stays(node, steps);
            current[node] = stays.remove(0);
            if current[node].joins.is_none() {
                current[node].since = Some(Ms::ZERO);
            }
            stays.reverse();
            later[node] = stays;
        }
        Self {
            roster,
            current,
            later,
            has_returned: roster.for_each(false),
            changed_at: Ms::ZERO,
        }
    }

    pub fn advance(&mut self, tick: Ticks, now: Ms) {
        for node in self.roster.nodes() {
            if let Some(next) = self.later[node].pop_if(|stay| stay.joins == Some(tick)) {
                self.current[node] = next;
                self.has_returned[node] = true;
            }
            let stay = &mut self.current[node];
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
        self.current[node].standing = standing;
    }

    /// Whether a node has come, and has neither gone nor quit.
    pub fn is_present(&self, node: NodeId) -> bool {
        let stay = &self.current[node];
        stay.since.is_some() && stay.until.is_none() && stay.standing != Standing::Quit
    }

    pub fn present(&self) -> impl Iterator<Item = NodeId> {
        self.roster.nodes().filter(|&node| self.is_present(node))
    }

    /// Whether a node comes back in this tick, and so must be made anew.
    pub fn is_returning(&self, node: NodeId, now: Ms) -> bool {
        self.has_returned[node] && self.current[node].since == Some(now)
    }

    /// When a node that was present went in this way.
    fn went_at(&self, node: NodeId, way: Exit) -> Option<Ms> {
        let stay = &self.current[node];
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

    /// When a node went, unless it has come back since.
    pub fn gone_at(&self, node: NodeId) -> Option<Ms> {
        self.current[node].until
    }

    pub fn is_gone(&self, node: NodeId) -> bool {
        self.gone_at(node).is_some()
    }

    /// Whether the schedule ends a node's stay, now or later.
    pub fn is_to_go(&self, node: NodeId) -> bool {
        self.current[node].goes.is_some()
    }

    /// Whether a node's stay begins after the match has.
    pub fn is_late(&self, node: NodeId) -> bool {
        self.current[node].joins.is_some()
    }

    /// When a node came, which is when its timeouts begin.
    pub fn since(&self, node: NodeId) -> Ms {
        self.current[node].since.unwrap_or_default()
    }

    pub fn is_connecting(&self, node: NodeId) -> bool {
        self.is_present(node)
            && !self.roster.is_server(node)
            && self.current[node].standing == Standing::Connecting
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

    /// A letter for each tick of player 1's: `.` absent, `+` present, `R` returning and `L` leaving.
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
                node if attendance.is_returning(node, now) => 'R',
                node if attendance.is_present(node) => '+',
                _ => '.',
            }
        };
        (0..12).map(letter).collect()
    }

    #[test]
    fn a_node_has_a_stay_between_each_two_absences() {
        let at = |effect, tick| Step::new(effect).of(1).at(tick);
        let restart = |first, ticks| Step::new(Effect::Restart).of(1).during(first, ticks);
        assert_eq!(
            diary(&[at(Effect::Join, 2), at(Effect::Leave, 5)]),
            "..+++L......"
        );
        assert_eq!(
            diary(&[at(Effect::Join, 5), at(Effect::Leave, 2)]),
            "............"
        );
        let twice = [restart(7, 1), restart(2, 3), at(Effect::Vanish, 10)];
        assert_eq!(diary(&twice), "++...R+.R+..");
        // Nobody comes back after going for good, and absences do not overlap.
        assert_eq!(
            diary(&[at(Effect::Leave, 3), restart(6, 1)]),
            "+++L........"
        );
        assert_eq!(diary(&[restart(2, 4), restart(3, 5)]), "++....R+++++");
    }
}
