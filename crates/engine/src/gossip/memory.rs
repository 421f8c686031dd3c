//! The clusters as one process holds them, kept in step with the store that all processes share.

mod load;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use driveby_cluster::{Clustering, Embedder, Planner, Vector};
use driveby_core::{Actor, Channel, ClusterId, LineId};
use driveby_store::{HeardLine, Store, Transaction};

use super::changes::apply;
use crate::{Engine, Error, Result};

/// So many lines are embedded and stored at a time.
pub(super) const BATCH: u32 = 512;
/// Of a batch, for each token, however many have lines waiting.
const LEAST_SHARE: u32 = 4;
/// After hearing so many lines it is loaded afresh, which leaves out most of the old ones.
const HEARD_BETWEEN_LOADS: usize = 100_000;

/// A server's threads share one copy, which its loop keeps up to date.
static SERVED: Mutex<Option<Loaded>> = Mutex::new(None);

pub(super) struct Room {
    pub clustering: Clustering,
    pub planner: Planner,
}

struct Loaded {
    revision: i64,
    embedder: Arc<Embedder>,
    /// One for each of [`Channel::ALL`].
    rooms: Vec<Room>,
    heard: usize,
}

/// Loads nothing, the model included, until it is needed.
#[derive(Default)]
pub(crate) struct Memory(Mutex<Option<Loaded>>);

#[derive(Default)]
pub(super) struct Heard {
    pub lines: usize,
    /// The tokens that have more lines waiting.
    pub behind: Vec<String>,
}

impl Memory {
    /// Clusters the oldest lines that wait, with an equal share for each token.
    pub(super) fn hear(&self, engine: &Engine) -> Result<Heard> {
        let store = engine.store()?;
        let revision = store.clusters_revision()?;
        let (waiting, behind) = fair_batch(store)?;
        let Some(first) = waiting.first() else { return Ok(Heard::default()) };
        engine.step(&format!("clustering from line {}", first.id));
        let heard = Heard { lines: waiting.len(), behind };
        let vectors = self.vectors_of(engine, &waiting)?;

        let mut slot = self.slot(engine);
        let mut loaded = take_current(&mut slot, engine)?;
        // Another process may have been quicker, or have changed the model.
        if loaded.revision != revision
            || vectors.iter().any(|it| it.model() != loaded.embedder.id())
        {
            *slot = Some(loaded);
            return Ok(heard);
        }
        // All the thinking comes before the transaction, which keeps a server's intake waiting.
        let (mut last, mut changes, mut encoded) = (store.last_cluster()?, Vec::new(), Vec::new());
        for (HeardLine { id, line, .. }, vector) in waiting.iter().zip(vectors) {
            let Room { clustering, planner } = &mut loaded.rooms[line.channel as usize];
            encoded.push((*id, STANDARD.encode(vector.to_bytes())));
            clustering.reserve(last);
            let made = clustering.add(*id, &line.text, vector).map_err(Error::fault)?;
            last = clustering.last_cluster();
            planner.heard(*id, line.agent.clone());
            planner.follow(&made);
            changes.extend(made);
        }
        loaded.heard += waiting.len();
        let stored = loaded.write(store, |store, _| {
            store.save_vectors(&encoded)?;
            apply(store, &changes, &Actor::engine())
        })?;
        *slot = stored.map(|()| loaded);
        Ok(heard)
    }

    /// Only words that have not been heard before go through the model.
    fn vectors_of(&self, engine: &Engine, lines: &[HeardLine]) -> Result<Vec<Vector>> {
        let mut slot = self.slot(engine);
        let loaded = take_current(&mut slot, engine)?;
        let loaded = slot.insert(loaded);
        let recall = |it: &HeardLine| {
            loaded.rooms[it.line.channel as usize].clustering.vector_of(&it.line.text).cloned()
        };
        let (known, embedder) = (Vec::from_iter(lines.iter().map(recall)), loaded.embedder.clone());
        drop(slot);
        let unknown = lines.iter().zip(&known).filter(|(_, vector)| vector.is_none());
        let texts: HashSet<&str> = unknown.map(|(it, _)| it.line.text.as_str()).collect();
        let texts = Vec::from_iter(texts);
        let fresh = embedder.embed_all(&texts).map_err(Error::fault)?;
        let fresh: HashMap<_, _> = texts.into_iter().zip(fresh).collect();
        let vector = |(it, known): (&HeardLine, Option<Vector>)| {
            let fresh = || fresh.get(it.line.text.as_str()).cloned();
            known.or_else(fresh).ok_or_else(|| Error::fault("the model gave too few vectors"))
        };
        lines.iter().zip(known).map(vector).collect()
    }

    pub(super) fn read<T>(
        &self,
        engine: &Engine,
        channel: Channel,
        work: impl FnOnce(&Room, &Embedder) -> Result<T>,
    ) -> Result<T> {
        let mut slot = self.slot(engine);
        let loaded = take_current(&mut slot, engine)?;
        let loaded = slot.insert(loaded);
        work(&loaded.rooms[channel as usize], &loaded.embedder)
    }

    /// Of a large store only a part is held. This sees to it that a ruling finds what it names.
    pub(super) fn bring_in(
        &self,
        engine: &Engine,
        clusters: &[ClusterId],
        lines: &[LineId],
    ) -> Result<()> {
        let wanted = [load::anchors(engine.store()?, clusters)?, lines.to_vec()].concat();
        let mut slot = self.slot(engine);
        let loaded = take_current(&mut slot, engine)?;
        let is_held = |line| loaded.rooms.iter().any(|it| it.clustering.cluster_of(line).is_some());
        if wanted.iter().copied().all(is_held) {
            *slot = Some(loaded);
        } else {
            drop(loaded);
            *slot = Some(load::load(engine, &wanted)?);
        }
        Ok(())
    }

    /// `work` must store each change that it makes to the room.
    pub(super) fn change<T>(
        &self,
        engine: &Engine,
        channel: Channel,
        work: impl FnOnce(&Transaction<'_>, &mut Room) -> Result<T>,
    ) -> Result<T> {
        let (mut slot, mut work) = (self.slot(engine), Some(work));
        loop {
            let mut loaded = take_current(&mut slot, engine)?;
            let done = loaded.write(engine.store()?, |store, rooms| {
                work.take().map(|work| work(store, &mut rooms[channel as usize])).transpose()
            })?;
            if let Some(value) = done.flatten() {
                *slot = Some(loaded);
                return Ok(value);
            }
        }
    }

    fn slot(&self, engine: &Engine) -> MutexGuard<'_, Option<Loaded>> {
        let slot = if engine.is_served() { &SERVED } else { &self.0 };
        slot.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

/// The store can roll back and the rooms cannot, so they are put back only when all has gone well.
fn take_current(slot: &mut Option<Loaded>, engine: &Engine) -> Result<Loaded> {
    let revision = engine.store()?.clusters_revision()?;
    let held = slot.take().filter(|it| it.revision == revision && it.heard < HEARD_BETWEEN_LOADS);
    held.map_or_else(|| load::load(engine, &[]), Ok)
}

impl Loaded {
    /// `None`, with nothing done, if the store has moved on.
    fn write<T>(
        &mut self,
        store: &Store,
        work: impl FnOnce(&Transaction<'_>, &mut [Room]) -> Result<T>,
    ) -> Result<Option<T>> {
        store.write(|store| {
            if store.clusters_revision()? != self.revision {
                return Ok(None);
            }
            let before = store.last_cluster()?;
            self.rooms.iter_mut().for_each(|room| room.clustering.reserve(before));
            let value = work(store, &mut self.rooms)?;
            let last = self.rooms.iter().map(|room| room.clustering.last_cluster()).max();
            self.revision = store.revise_clusters(last.unwrap_or(before))?;
            Ok(Some(value))
        })
    }
}

/// With the tokens that filled their share. What the others leave of theirs goes to those.
fn fair_batch(store: &Store) -> Result<(Vec<HeardLine>, Vec<String>)> {
    let (mut batch, mut tokens) = (Vec::new(), store.tokens_with_unclustered_lines()?);
    loop {
        let room = BATCH.saturating_sub(batch.len() as u32);
        let share = (room / tokens.len().max(1) as u32).max(LEAST_SHARE);
        let (asked, mut behind, mut full_shares) = (tokens.len(), Vec::new(), Vec::new());
        for token in tokens {
            let lines = store.unclustered_lines(&token, share)?;
            if lines.len() < share as usize {
                batch.extend(lines);
            } else {
                full_shares.extend(lines);
                behind.push(token);
            }
        }
        if behind.len() == asked {
            batch.extend(full_shares);
            batch.sort_by_key(|heard| heard.id);
            return Ok((batch, behind));
        }
        tokens = behind;
    }
}
