//! Loading the clustering: all of a small store, and a bounded part of a large one.

use std::collections::BTreeSet;
use std::sync::Arc;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use driveby_cluster::{AGENTS_TO_RECUR, Clustering, Embedder, Planner, StoredLine, Tally, Vector};
use driveby_core::{Actor, Channel, ClusterId, LineId};
use driveby_store::{HeardLine, Store};

use super::{BATCH, Loaded, Room};
use crate::gossip::changes::apply;
use crate::gossip::ranking::Ranking;
use crate::gossip::tallies::{cited_lines, spread_cap};
use crate::{Engine, Error, Result};

/// The newest lines are all held. Beyond them, a few stand for each cluster, the best first.
const NEWEST: u32 = 50_000;
const MOST_LINES: usize = 150_000;

pub(super) fn load(engine: &Engine, also: &[LineId]) -> Result<Loaded> {
    match try_to_load(engine.store()?, engine.embedder()?, also)? {
        Some(loaded) => Ok(loaded),
        None => embed_afresh(engine, also),
    }
}

/// The lines that stand for these clusters: each one's first, and enough agents' to tell if it recurs.
pub(super) fn anchors(store: &Store, clusters: &[ClusterId]) -> Result<Vec<LineId>> {
    let tallies = store.tallies::<Tally>(clusters)?.into_values();
    Ok(tallies
        .flat_map(|(first, it)| [vec![first], it.witnesses(AGENTS_TO_RECUR)].concat())
        .collect())
}

/// Oldest first.
fn lines_to_hold(store: &Store, also: &[LineId]) -> Result<Vec<LineId>> {
    let mut lines = BTreeSet::from_iter(store.newest_clustered_lines(NEWEST)?);
    if lines.len() == NEWEST as usize {
        lines.extend(cited_lines(store)?);
        lines.extend(also);
        let ranking = Ranking::read(store)?;
        // Retro has far fewer clusters, and gossip would leave it no room.
        for channel in [Channel::Retro, Channel::Gossip] {
            for clusters in ranking.best(channel, MOST_LINES, |_, _| true)?.chunks(BATCH as usize) {
                if lines.len() < MOST_LINES {
                    lines.extend(anchors(store, clusters)?);
                }
            }
        }
    }
    Ok(lines.into_iter().collect())
}

/// `None` for one that is missing, damaged or of another model.
fn vector_for(embedder: &Embedder, base64: &str) -> Option<Vector> {
    let vector = Vector::from_bytes(&STANDARD.decode(base64).ok()?).ok()?;
    (vector.model() == embedder.id()).then_some(vector)
}

/// `None` if some line has no vector that is of use. It takes no lock: if another process writes
/// meanwhile, the revision that was read first is out of date, and nothing is stored from this.
fn try_to_load(store: &Store, embedder: Arc<Embedder>, also: &[LineId]) -> Result<Option<Loaded>> {
    let (revision, cap) = (store.clusters_revision()?, spread_cap(store)?);
    let mut parts = Channel::ALL.map(|_| (Vec::new(), Planner::new(cap)));
    for batch in lines_to_hold(store, also)?.chunks(BATCH as usize) {
        for (HeardLine { id, line, cluster, pinned, shown }, base64) in
            store.embedded_lines(batch)?
        {
            let (Some(vector), Some(cluster)) = (vector_for(&embedder, &base64), cluster) else {
                return Ok(None);
            };
            let (lines, planner) = &mut parts[line.channel as usize];
            planner.heard(id, line.agent);
            if shown {
                planner.shown(id);
            }
            lines.push(StoredLine { id, text: line.text, vector, cluster, pinned });
        }
    }
    for cluster in store.clusters()?.iter().filter(|cluster| cluster.is_settled()) {
        parts[cluster.channel as usize].1.settle(cluster.id);
    }
    let rooms = parts.into_iter().map(|(lines, planner)| {
        let clustering = Clustering::restore(embedder.id(), lines, None).map_err(Error::fault)?;
        Ok(Room { clustering, planner })
    });
    Ok(Some(Loaded { revision, rooms: rooms.collect::<Result<_>>()?, embedder, heard: 0 }))
}

/// After a change of model. Ids and rulings stay, and an interruption costs only the last batch.
fn embed_afresh(engine: &Engine, also: &[LineId]) -> Result<Loaded> {
    // It may be this process that is behind the times, and must not undo another's change.
    let (store, embedder) = (engine.store()?, engine.newest_embedder()?);
    let (lines, mut has_changed) = (lines_to_hold(store, also)?, false);
    for batch in lines.chunks(BATCH as usize) {
        let mut stale = store.embedded_lines(batch)?;
        stale.retain(|(_, base64)| vector_for(&embedder, base64).is_none());
        let Some((last, _)) = stale.last() else { continue };
        has_changed = true;
        engine.step(&format!("embedding afresh for another model, up to line {}", last.id));
        let texts: Vec<_> = stale.iter().map(|(heard, _)| &heard.line.text).collect();
        let vectors = embedder.embed_all(&texts).map_err(Error::fault)?;
        let encoded = vectors.iter().map(|vector| STANDARD.encode(vector.to_bytes()));
        let vectors: Vec<_> = stale.iter().map(|(heard, _)| heard.id).zip(encoded).collect();
        store.write(|store| {
            store.save_vectors(&vectors)?;
            store.revise_clusters(store.last_cluster()?)
        })?;
    }
    let lost_the_race = || Error::fault("another driveby is embedding with another model");
    // Words alone would tear apart what a model has rightly joined. So would a look at only some lines.
    let is_worth_a_review =
        has_changed && !embedder.id().is_lexical() && lines.len() < NEWEST as usize;
    loop {
        let mut loaded = try_to_load(store, embedder.clone(), also)?.ok_or_else(lost_the_race)?;
        if !is_worth_a_review || loaded.write(store, review)?.is_some() {
            return Ok(loaded);
        }
    }
}

fn review(store: &driveby_store::Transaction<'_>, rooms: &mut [Room]) -> Result<()> {
    let mut last = store.last_cluster()?;
    for Room { clustering, planner } in rooms {
        clustering.reserve(last);
        let changes = clustering.review();
        last = clustering.last_cluster();
        planner.follow(&changes);
        apply(store, &changes, &Actor::engine())?;
    }
    Ok(())
}
