//! `spec/arena.md`, in doubles.

use proptest::prelude::*;
use proptest::sample::select;
use tickspec_reference::proto::{Attack, Command, Move, Position, Train, Unit, command::Order};

pub const TOLERANCE: f64 = 0.02;
pub const ROUNDING: f64 = 0.001;

// The table of kinds, by column.
pub const NAME: [&str; 2] = ["scout", "tank"];
pub const HEALTH: [u32; 2] = [30, 100];
const SPEED: [f64; 2] = [5.0, 2.0];
const DAMAGE: [u32; 2] = [10, 25];
const COST: [u32; 2] = [20, 50];

pub type Point = [f64; 2];

/// An absent position is the origin.
pub fn point(position: impl Into<Option<Position>>) -> Point {
    let Position { x, y } = position.into().unwrap_or_default();
    [x.into(), y.into()]
}

pub fn position([x, y]: Point) -> Position {
    let (x, y) = (x as f32, y as f32);
    Position { x, y }
}

pub fn is_valid(position: Option<Position>) -> bool {
    point(position).iter().all(|axis| axis.abs() <= 1024.0)
}

pub fn minus(a: Point, b: Point) -> Point {
    [a[0] - b[0], a[1] - b[1]]
}

pub fn length([x, y]: Point) -> f64 {
    x.hypot(y)
}

pub fn between(from: Point, to: Point, share: f64) -> Point {
    [0, 1].map(|axis| from[axis] * (1.0 - share) + to[axis] * share)
}

pub fn is_near(a: Point, b: Point, tolerance: f64) -> bool {
    minus(a, b).iter().all(|axis| axis.abs() <= tolerance)
}

#[track_caller]
pub fn assert_near(found: Point, due: Point, tolerance: f64, rule: &str) {
    assert!(
        is_near(found, due, tolerance),
        "{rule} {found:?} is not {due:?}"
    );
}

/// A unit whose position is `at`, and not `unit.position`.
#[derive(Clone, Debug)]
pub struct Body {
    pub unit: Unit,
    pub at: Point,
    pub steps: u32,
    pub tolerance: f64,
}

impl Body {
    pub fn new(unit: Unit) -> Self {
        Self {
            unit,
            at: point(unit.position),
            steps: 0,
            tolerance: TOLERANCE,
        }
    }

    pub fn obey(&mut self, command: Command) {
        match command.order {
            Some(Order::Move(Move { target })) if is_valid(target) => {
                self.unit.target = Some(target.unwrap_or_default());
            }
            Some(Order::Attack(_)) => self.unit.target = None,
            _ => {}
        }
        if let Some(target) = self.unit.target.map(point) {
            let share = SPEED[self.unit.kind as usize] / length(minus(target, self.at));
            self.at = between(self.at, target, share.min(1.0));
        }
        self.steps += 1;
    }
}

#[derive(Debug, Default)]
pub struct Arena {
    pub bodies: Vec<Body>,
    pub gold: Vec<u32>,
    created: u64,
}

impl Arena {
    pub fn new(players: usize) -> Self {
        let mut arena = Self::default();
        for player in 0..players as u32 {
            arena.gold.push(100);
            arena.create(player, 0);
        }
        arena
    }

    fn create(&mut self, owner: u32, kind: u32) {
        self.created += 1;
        self.bodies.push(Body::new(Unit {
            id: self.created,
            owner,
            team: owner % 2,
            kind,
            position: Some(position([100.0 * f64::from(owner), 0.0])),
            health: HEALTH[kind as usize],
            target: None,
        }));
    }

    pub fn earn(&mut self, player: usize, gold: u32) {
        self.gold[player] = (self.gold[player] + gold).min(1000);
    }

    pub fn apply(&mut self, player: usize, command: Command) {
        let owner = player as u32;
        let is_own = |body: &Body| body.unit.owner == owner;
        let army = self.bodies.iter().filter(|body| is_own(body));
        match command.order {
            Some(Order::Attack(Attack { entity_id })) => {
                let damage: u32 = army.map(|body| DAMAGE[body.unit.kind as usize]).sum();
                let is_victim =
                    |body: &Body| body.unit.id == entity_id && body.unit.team != owner % 2;
                match self.bodies.iter().position(is_victim) {
                    Some(index) if self.bodies[index].unit.health <= damage => {
                        self.bodies.remove(index);
                        self.earn(player, 10);
                    }
                    Some(index) => self.bodies[index].unit.health -= damage,
                    None => {}
                }
            }
            Some(Order::Train(Train { kind })) if kind < 2 && army.count() < 4 => {
                if let Some(left) = self.gold[player].checked_sub(COST[kind as usize]) {
                    self.gold[player] = left;
                    self.create(owner, kind);
                }
            }
            _ => {}
        }
        for body in self.bodies.iter_mut().filter(|body| is_own(body)) {
            body.obey(command);
        }
    }
}

/// Mostly valid positions: near the origin, far from it, and on the edge.
pub fn positions() -> impl Strategy<Value = Position> + Clone {
    let axis = (0..40usize, -1.0..1.0f32).prop_map(|(roll, share)| match roll {
        0..20 => 12.0 * share,
        20..33 => 1024.0 * share,
        _ => [
            0.0,
            0.0,
            1024.0,
            -1024.0,
            1024.001f32.copysign(share),
            f32::NAN,
            f32::INFINITY,
        ][roll - 33],
    });
    (axis.clone(), axis).prop_map(|(x, y)| Position { x, y })
}

pub fn orders() -> impl Strategy<Value = Order> {
    let targets = proptest::option::weighted(0.95, positions());
    prop_oneof![
        2 => targets.prop_map(|target| Order::Move(Move { target })),
        1 => (0..12u64).prop_map(|entity_id| Order::Attack(Attack { entity_id })),
        1 => select(&[0, 0, 1, 1, 2, 256][..]).prop_map(|kind| Order::Train(Train { kind })),
    ]
}
