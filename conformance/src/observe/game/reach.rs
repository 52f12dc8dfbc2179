//! Which nodes are joined to which, directly or through others.

/// For each node, a bit for each node that it is joined to.
#[derive(Clone)]
pub struct Reach(Vec<u32>);

impl Reach {
    pub fn new(nodes: usize) -> Self {
        assert!(nodes <= u32::BITS as usize);
        Self(vec![0; nodes])
    }

    /// In one direction.
    pub fn join(&mut self, from: usize, to: usize) {
        let gained = self.0[to] | 1 << to;
        for (node, reached) in self.0.iter_mut().enumerate() {
            if node == from || *reached & 1 << from != 0 {
                *reached |= gained;
            }
        }
    }

    pub fn leaves(&self, node: usize) -> bool {
        self.0[node] != 0
    }

    pub fn enters(&self, node: usize) -> bool {
        self.0.iter().any(|reached| reached & 1 << node != 0)
    }

    /// Two players of whom the first does not reach the second. A lone player must reach itself.
    pub fn gap(&self, players: usize) -> Option<(usize, usize)> {
        let mut pairs = (0..players).flat_map(|from| (0..players).map(move |to| (from, to)));
        pairs.find(|&(from, to)| (from != to || players == 1) && self.0[from] & 1 << to == 0)
    }
}
