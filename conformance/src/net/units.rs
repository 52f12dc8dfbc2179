//! The numbers of a match, each with a type of its own so that none is taken for another. Files,
//! the stdio protocol and the public API have them as plain numbers.

use std::fmt;
use std::ops::{Add, AddAssign, Div, Index, IndexMut, Mul, Sub};
use std::time::Duration;

/// A node's number in its match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub usize);

/// A number of a schedule's ticks, or the tick that comes after so many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticks(pub u32);

/// A number of milliseconds, or the time that comes after so many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ms(pub u64);

macro_rules! arithmetic {
    ($unit:ident, $number:ty) => {
        impl $unit {
            pub const ZERO: Self = Self(0);

            pub fn saturating_sub(self, other: Self) -> Self {
                Self(self.0.saturating_sub(other.0))
            }
        }

        /// It stops at the largest number, since a user's file may hold any.
        impl Add for $unit {
            type Output = Self;

            fn add(self, other: Self) -> Self {
                Self(self.0.saturating_add(other.0))
            }
        }

        impl AddAssign for $unit {
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }

        impl Sub for $unit {
            type Output = Self;

            fn sub(self, other: Self) -> Self {
                Self(self.0 - other.0)
            }
        }

        impl Mul<$number> for $unit {
            type Output = Self;

            fn mul(self, factor: $number) -> Self {
                Self(self.0.saturating_mul(factor))
            }
        }

        impl Div<$number> for $unit {
            type Output = Self;

            fn div(self, divisor: $number) -> Self {
                Self(self.0 / divisor)
            }
        }

        /// The bare number.
        impl fmt::Display for $unit {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

arithmetic!(Ticks, u32);
arithmetic!(Ms, u64);

impl Ms {
    pub const SECOND: Self = Self(1000);
    pub const NEVER: Self = Self(u64::MAX);

    pub fn seconds(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    pub fn whole_seconds(self) -> u64 {
        self.0 / 1000
    }
}

impl From<u32> for Ms {
    fn from(ms: u32) -> Self {
        Self(ms.into())
    }
}

impl From<Duration> for Ms {
    fn from(time: Duration) -> Self {
        Self(time.as_millis() as u64)
    }
}

impl From<Ms> for Duration {
    fn from(ms: Ms) -> Self {
        Self::from_millis(ms.0)
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T> Index<NodeId> for Vec<T> {
    type Output = T;

    fn index(&self, node: NodeId) -> &T {
        &self[node.0]
    }
}

impl<T> IndexMut<NodeId> for Vec<T> {
    fn index_mut(&mut self, node: NodeId) -> &mut T {
        &mut self[node.0]
    }
}
