//! What would stop our pull requests, as every forge reports it.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    /// Whether no pull request can be opened at all.
    pub fatal: bool,
    pub what: String,
    pub remedy: String,
}

pub(crate) fn fatal(what: impl Into<String>, remedy: impl Into<String>) -> Obstacle {
    Obstacle { fatal: true, what: what.into(), remedy: remedy.into() }
}

pub(crate) fn hindrance(what: impl Into<String>, remedy: impl Into<String>) -> Obstacle {
    Obstacle { fatal: false, ..fatal(what, remedy) }
}

pub(crate) fn those_that_hold<const N: usize>(
    all: [(bool, Obstacle); N],
) -> impl Iterator<Item = Obstacle> {
    all.into_iter().filter_map(|(holds, obstacle)| holds.then_some(obstacle))
}
