//! Storing what a clustering has decided, in few statements, with the tallies that follow from it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem::swap;

use driveby_cluster::Change;
use driveby_core::{Actor, Channel, Cluster, ClusterId, EventKind, LineId, State, Step};
use driveby_store::{Store, Transaction};

use super::tallies::Books;
use crate::ledger::{advance, event, finding};
use crate::{Error, Result};

/// Such a finding can be dropped with no work lost.
const WAITING: [State; 3] = [State::New, State::Queued, State::Held];

pub(super) fn apply(store: &Transaction<'_>, changes: &[Change], by: &Actor) -> Result<()> {
    let (mut places, mut pins, mut merges) = (HashMap::new(), BTreeMap::<_, Vec<_>>::new(), vec![]);
    for change in changes {
        match *change {
            Change::Placed { line, cluster } => drop(places.insert(line, cluster)),
            Change::Pinned { line, by } => pins.entry(by).or_default().push(line),
            Change::Merged { from, into } => {
                places.values_mut().filter(|it| **it == from).for_each(|it| *it = into);
                merges.push((from, into));
                merge(store, from, into, by)?;
            }
        }
    }
    // A pin only ever rises, so the highest judge is the last.
    pins.into_iter().try_for_each(|(by, lines)| store.pin_lines(&lines, by))?;

    let moving = store.lines(&places.keys().copied().collect::<Vec<_>>())?;
    let sources = moving.iter().filter_map(|heard| heard.cluster);
    let merged = merges.iter().flat_map(|&(from, into)| [from, into]);
    let mut books = Books::open(store, sources.chain(merged).chain(places.values().copied()))?;
    merges.into_iter().for_each(|(from, into)| books.merge(from, into));
    let (mut arrivals, mut voices) = (BTreeMap::<_, Vec<LineId>>::new(), HashSet::new());
    let mut news = Vec::new();
    for heard in &moving {
        let Some(&cluster) = places.get(&heard.id).filter(|it| heard.cluster != Some(**it)) else {
            continue;
        };
        books.take_out(heard);
        books.put_in(heard, cluster);
        arrivals.entry(cluster).or_default().push(heard.id);
        // A repetition would get the same answer from the distiller.
        if heard.cluster.is_none() && voices.insert((cluster, &heard.line.agent)) {
            news.push((heard.id, &heard.line.agent));
        }
    }
    arrivals.into_iter().try_for_each(|(cluster, lines)| store.place_lines(&lines, cluster))?;
    store.queue_for_the_distiller(&news)?;
    books.close()
}

fn merge(store: &Transaction<'_>, from: ClusterId, into: ClusterId, by: &Actor) -> Result<()> {
    let gone = store.cluster(from)?;
    store.merge_clusters(from, into)?;
    let Some(mut gone) = gone.map(|it| it.record) else { return Ok(()) };
    let mut heir = record_of(store, into, gone.channel)?;
    let state = |it: &Cluster| it.finding().map(|id| Ok::<_, Error>(finding(store, id)?.state()));
    let is_further_on = match (state(&gone).transpose()?, state(&heir).transpose()?) {
        (Some(State::Working | State::Proposed), Some(other)) => WAITING.contains(&other),
        (own, other) => own.is_some() && other.is_none(),
    };
    if is_further_on {
        swap(&mut heir.promotion, &mut gone.promotion);
        swap(&mut heir.resolutions, &mut gone.resolutions);
    }
    if let Some(spare) = gone.finding() {
        let spare = finding(store, spare)?;
        // Work that is under way is left to finish.
        if WAITING.contains(&spare.state()) {
            let why = format!("its cluster was merged into {into}");
            advance(store, &spare, Step::Supersede { why })?;
        }
    }
    heir.absorb(gone);
    Ok(store.save_cluster(heir, &event(by, EventKind::Merged, format!("with {from}")))?)
}

/// A blank one, for a cluster that nothing has been said of.
pub(super) fn record_of(store: &Store, id: ClusterId, channel: Channel) -> Result<Cluster> {
    Ok(store.cluster(id)?.map_or_else(|| Cluster::new(id, channel), |it| it.record))
}
