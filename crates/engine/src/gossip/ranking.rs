//! The order in which clusters are listed, from their tallies alone.

use std::collections::HashMap;

use driveby_cluster::turns;
use driveby_core::{Channel, ClusterId};
use driveby_store::{Marks, Standing, Store};

use crate::Result;

/// Beyond those that are wanted, in the hope that one look at the top is enough.
const SPARE: usize = 2000;

pub(super) struct Ranking<'a> {
    store: &'a Store,
    pub marks: HashMap<ClusterId, Marks>,
}

impl<'a> Ranking<'a> {
    pub(super) fn read(store: &'a Store) -> Result<Self> {
        Ok(Self { store, marks: store.marks()? })
    }

    /// Those that are muted or resolved ask for nothing, and come last.
    pub(super) fn best(
        &self,
        channel: Channel,
        most: usize,
        is_wanted: impl Fn(&Standing, Marks) -> bool,
    ) -> Result<Vec<ClusterId>> {
        let marks = |it: &Standing| self.marks.get(&it.cluster).copied().unwrap_or_default();
        let rest = |it: &Standing| (marks(it).muted, marks(it).resolved);
        let mut reach = most.saturating_mul(2).saturating_add(SPARE);
        loop {
            let mut top = self.store.standings(channel, reach)?;
            let is_all = top.len() < reach;
            top.retain(|it| is_wanted(it, marks(it)));
            top.sort_by_cached_key(rest);
            let turns = turns(top.iter().map(|it| it.token.as_deref()));
            let mut placed: Vec<_> =
                top.iter().zip(turns).map(|(it, turn)| ((rest(it), turn), it.cluster)).collect();
            placed.sort_by_key(|(place, _)| *place);
            placed.truncate(most);
            // Nothing further down could then come before one of these.
            let is_sure = placed.iter().all(|(place, _)| *place == <_>::default());
            if is_all || (is_sure && placed.len() == most) {
                return Ok(placed.into_iter().map(|(_, cluster)| cluster).collect());
            }
            reach = usize::MAX;
        }
    }
}
