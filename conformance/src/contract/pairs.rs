//! The pairs engine. Most bugs that ordinary play misses need two edges at once, such as an event
//! while a buffer is full. So each role lists its edges, and its cases go through every two of
//! them.

use crate::base::Random;

/// How many cases it takes to bring every two of this many edges together.
pub const fn case_count(edges: usize) -> u64 {
    (edges * (edges - 1) / 2) as u64
}

/// The edges of one case.
pub struct Edges<E>(Vec<E>);

impl<E: Copy + PartialEq> Edges<E> {
    /// The two that belong to a case's number, and one more by chance, in any order.
    pub fn draw(all: &[E], index: u64, rng: &mut Random) -> Self {
        // Going by the distance between the two, the first few cases have every edge once.
        let mut pairs = (1..all.len())
            .flat_map(|apart| (apart..all.len()).map(move |second| (second - apart, second)));
        let (first, second) = pairs
            .nth((index % case_count(all.len())) as usize)
            .unwrap_or_default();
        let mut edges = vec![all[first], all[second]];
        let third = rng.pick(all);
        if !edges.contains(&third) {
            edges.push(third);
        }
        rng.shuffle(&mut edges);
        Self(edges)
    }

    pub fn has(&self, edge: E) -> bool {
        self.0.contains(&edge)
    }

    pub fn iter(&self) -> impl Iterator<Item = E> {
        self.0.iter().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_cases_have_every_two_edges() {
        let all = [0, 1, 2, 3, 4, 5, 6];
        let cases: Vec<_> = (0..case_count(7))
            .map(|index| Edges::draw(&all, index, &mut Random::for_case(index, "")))
            .collect();
        for (first, second) in all
            .iter()
            .flat_map(|&first| all.map(|second| (first, second)))
        {
            assert!(
                cases
                    .iter()
                    .any(|edges| edges.has(first) && edges.has(second))
            );
        }
    }
}
