//! How a run falls short of what it set out to test.

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Shortfalls {
    /// Each of these leaves nothing to trust, so the run is no pass.
    pub hollow: Vec<String>,
    /// Each of these only narrows a pass.
    pub limits: Vec<String>,
}

impl Shortfalls {
    pub fn hollow(&mut self, why: impl Into<String>) {
        push_new(&mut self.hollow, why.into());
    }

    pub fn limit(&mut self, why: impl Into<String>) {
        push_new(&mut self.limits, why.into());
    }

    pub fn append(&mut self, other: Self) {
        other.hollow.into_iter().for_each(|why| self.hollow(why));
        other.limits.into_iter().for_each(|why| self.limit(why));
    }
}

fn push_new(list: &mut Vec<String>, text: String) {
    if !list.contains(&text) {
        list.push(text);
    }
}
