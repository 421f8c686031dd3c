//! Keeping each cluster's stored tally true to its lines.

use std::collections::{BTreeSet, HashMap, HashSet};

use driveby_cluster::{Mention, SpreadCap, Tally};
use driveby_core::{ClusterId, LineId, Timestamp};
use driveby_store::{Figures, HeardLine, Standing, Store, Tallied, Transaction};

use super::rate::WINDOW;
use crate::{Engine, Result};

const RECOUNTED_AT_ONCE: usize = 200;

/// The cap that is in force: that of the config, as of the last [`recount_if_the_cap_has_changed`].
pub(super) fn spread_cap(store: &Store) -> Result<SpreadCap> {
    Ok(store.spread_cap()?.try_into().unwrap_or_default())
}

/// The tallies of some clusters, while their lines are being moved.
pub(super) struct Books<'a> {
    store: &'a Transaction<'a>,
    cap: SpreadCap,
    clusters: Vec<ClusterId>,
    /// Each with its first line.
    tallies: HashMap<ClusterId, (LineId, Tally)>,
    to_recount: BTreeSet<ClusterId>,
    lost_their_first: BTreeSet<ClusterId>,
}

fn mention(heard: &HeardLine) -> Mention<'_> {
    Mention { line: heard.id, agent: &heard.line.agent, at: heard.line.at }
}

impl<'a> Books<'a> {
    pub(super) fn open(
        store: &'a Transaction<'a>,
        clusters: impl IntoIterator<Item = ClusterId>,
    ) -> Result<Self> {
        let clusters = Vec::from_iter(BTreeSet::from_iter(clusters));
        let (cap, tallies) = (spread_cap(store)?, store.tallies(&clusters)?);
        let (to_recount, lost_their_first) = Default::default();
        Ok(Self { store, cap, clusters, tallies, to_recount, lost_their_first })
    }

    fn tally_of(&mut self, cluster: ClusterId, line: LineId) -> &mut Tally {
        let (first, tally) = self.tallies.entry(cluster).or_insert((line, Tally::default()));
        *first = line.min(*first);
        tally
    }

    /// Before any line is taken out.
    pub(super) fn merge(&mut self, from: ClusterId, into: ClusterId) {
        if let Some((first, gone)) = self.tallies.remove(&from) {
            let cap = self.cap;
            self.tally_of(into, first).absorb(gone, cap);
        }
    }

    pub(super) fn put_in(&mut self, heard: &HeardLine, cluster: ClusterId) {
        let cap = self.cap;
        self.tally_of(cluster, heard.id).hear(mention(heard), cap);
    }

    pub(super) fn take_out(&mut self, heard: &HeardLine) {
        let Some(cluster) = heard.cluster else { return };
        let Some((first, tally)) = self.tallies.get_mut(&cluster) else { return };
        if !tally.forget(mention(heard)) {
            self.to_recount.insert(cluster);
        } else if *first == heard.id {
            self.lost_their_first.insert(cluster);
        }
    }

    /// Once the store has the lines where they now belong.
    pub(super) fn close(mut self) -> Result<()> {
        let (store, cap) = (self.store, self.cap);
        for cluster in &self.lost_their_first {
            if let Some((first, _)) = self.tallies.get_mut(cluster) {
                *first = store.lowest_line_of(*cluster)?;
            }
        }
        let to_recount = Vec::from_iter(std::mem::take(&mut self.to_recount));
        self.tallies.retain(|cluster, _| to_recount.binary_search(cluster).is_err());
        for (cluster, line, agent, at) in store.mentions(&to_recount)? {
            self.tally_of(cluster, line).hear(Mention { line, agent: &agent, at }, cap);
        }
        let firsts: Vec<_> = self.tallies.values().map(|(first, _)| *first).collect();
        let tallied = store.lines(&firsts)?.into_iter().filter_map(|first| {
            let cluster = first.cluster?;
            let (first_line, sum) = self.tallies.remove(&cluster)?;
            let token = sum.only_token().map(Into::into);
            let (lines, agents, last) = (sum.lines(), sum.agents(), sum.last());
            Some(Tallied {
                channel: first.line.channel,
                standing: Standing { cluster, recurs: sum.recurs(), token, repo: first.line.repo },
                figures: Figures { lines, agents, last, heat: sum.heat(cap).0, first_line },
                sum,
            })
        });
        Ok(store.replace_tallies(&self.clusters, &tallied.collect::<Vec<_>>())?)
    }
}

/// An interruption leaves the old cap on record, so the next call starts over.
pub(super) fn recount_if_the_cap_has_changed(engine: &Engine) -> Result<()> {
    let (store, cap) = (engine.store()?, engine.config()?.clusters.sessions_per_token);
    if store.spread_cap()? == cap.get() as i64 {
        return Ok(());
    }
    let all: Vec<_> = (1..=store.last_cluster()?.0).map(ClusterId).collect();
    for clusters in all.chunks(RECOUNTED_AT_ONCE) {
        engine.step(&format!("counting the agents of each cluster afresh, from {}", clusters[0]));
        store.write(|store| {
            let to_recount = clusters.iter().copied().collect();
            Books { cap, to_recount, ..Books::open(store, clusters.iter().copied())? }.close()
        })?;
    }
    store.write(|store| {
        store.save_spread_cap(cap.get())?;
        Ok(store.revise_clusters(store.last_cluster()?).map(drop)?)
    })
}

/// Removes up to `most` clustered lines that were said before `before`, and says how many. A cluster
/// that has a record keeps its [`lasting_lines`].
pub(crate) fn forget_lines(engine: &Engine, before: Timestamp, most: u32) -> Result<usize> {
    let store = engine.store()?;
    let mut old = old_lines(store, before, most)?;
    if old.is_empty() {
        return Ok(0);
    }
    store.write(|store| {
        let spared = lasting_lines(store)?;
        old.retain(|line| !spared.contains(line));
        let lines = store.lines(&old)?;
        let mut books = Books::open(store, lines.iter().filter_map(|heard| heard.cluster))?;
        lines.iter().for_each(|heard| books.take_out(heard));
        store.remove_lines(&old)?;
        books.close()?;
        store.revise_clusters(store.last_cluster()?)?;
        Ok(lines.len())
    })
}

/// How many [`forget_lines`] would remove in the end.
pub(crate) fn forgettable_lines(store: &Store, before: Timestamp) -> Result<u64> {
    Ok(store.count_lines_said_before(before, &Vec::from_iter(lasting_lines(store)?))?)
}

/// The first `most` that [`forget_lines`] would remove.
fn old_lines(store: &Store, before: Timestamp, most: u32) -> Result<Vec<LineId>> {
    let (mut old, mut after, spared) = (Vec::new(), LineId(0), lasting_lines(store)?);
    while old.len() < most as usize
        && let batch = store.lines_said_before(before, after, most)?
        && let Some(&last) = batch.last()
    {
        after = last;
        old.extend(batch.into_iter().filter(|line| !spared.contains(line)));
    }
    old.truncate(most as usize);
    Ok(old)
}

/// Those that are cited, that showed a regression, or from which a fix's effect is measured.
fn lasting_lines(store: &Store) -> Result<HashSet<LineId>> {
    let mut lasting = cited_lines(store)?;
    for cluster in store.clusters()?.iter().filter(|it| !it.resolutions.is_empty()) {
        let fixes = &cluster.resolutions;
        lasting.extend(fixes.iter().filter_map(|fix| fix.regression.as_ref()?.line));
        let is_near = |at: Timestamp| fixes.iter().any(|fix| (at.0 - fix.at.0).abs() <= WINDOW);
        let mentions = store.mentions(&[cluster.id])?.into_iter();
        lasting.extend(mentions.filter(|(.., at)| is_near(*at)).map(|(_, line, ..)| line));
    }
    Ok(lasting)
}

/// The first line and the evidence of each cluster that has a record.
pub(super) fn cited_lines(store: &Store) -> Result<HashSet<LineId>> {
    let records = store.clusters()?;
    let ids: Vec<_> = records.iter().map(|it| it.id).collect();
    let firsts = store.figures(&ids)?.into_values().map(|it| it.first_line);
    let promotions = records.into_iter().filter_map(|it| it.record.promotion);
    Ok(firsts.chain(promotions.flat_map(|it| it.draft.evidence)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tally_of_format_1_reads_whole() {
        driveby_testkit::Backup::of_format_1().reads_whole::<Tally>("tallies", "body");
    }
}
