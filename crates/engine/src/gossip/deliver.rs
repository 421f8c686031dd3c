//! From the spools into the store.
//!
//! A record's id is stored in one transaction with its effect, and its file is removed only after
//! that. So a crash or a second deliverer may meet it again, and then passes it over.

mod nomination;
mod origin;
mod voice;

use std::path::Path;

use driveby_core::{Channel, Line, RepoId, Timestamp};
use driveby_spool::{Body, Record, SetAside, Spool, work_trees};
use driveby_store::Transaction;

use self::nomination::Delivered;
use self::origin::Repos;
pub(crate) use self::origin::checkout;
pub(crate) use self::voice::{VOICES_A_DAY, untrusted_place};
use crate::{Engine, Error, Result};

/// Few enough that other writers to the store do not wait long.
const BATCH: usize = 5000;
/// Each costs several runs of git, and a workspace can hold any number. The rest wait their turn.
const NOMINATIONS_AT_ONCE: usize = 200;

/// Takes in what is spooled in the home, the temp directory, the workspace around `around` and the
/// work trees of known clones. Counts the records that this call stored.
pub(crate) fn deliver(engine: &Engine, around: Option<&Path>) -> Result<usize> {
    let spool = Spool::from_environment();
    let failed = |cause| Error::fault(format!("cannot take in what is spooled: {cause}"));
    let report = |SetAside { file, why }| {
        engine.notice(&format!("A spooled record was set aside as {}: {why}", file.display()));
    };
    let known = engine.existing_store()?.map(|store| store.repos()).transpose()?;
    let clones = known.iter().flatten().flat_map(|repo| &repo.clones);
    spool.gather(around, clones.flat_map(|it| work_trees(it)).collect(), report).map_err(failed)?;
    let Some(mut inbox) = spool.inbox() else { return Ok(0) };
    // Without git, every checkout would look as if it were gone.
    driveby_git::version()?;

    let store = engine.store()?;
    let mut repos = Repos::new(store);
    let (mut stored, mut nominations) = (0, 0);
    loop {
        let batch = inbox.next_batch(BATCH, report).map_err(failed)?;
        if batch.is_empty() {
            return Ok(stored);
        }
        let mut plain = Vec::new();
        for record in &batch {
            match &record.body {
                Body::Gossip(_) => plain.push((record, repos.of(record)?)),
                Body::Activity | Body::SessionEnd { .. } => plain.push((record, None)),
                Body::Nomination(_) => {}
            }
        }
        stored += store.write(|store| keep(store, &plain))?;
        plain.iter().for_each(|(record, _)| inbox.remove(&record.id));

        for record in &batch {
            let Body::Nomination(asked) = &record.body else { continue };
            nominations += 1;
            if nominations > NOMINATIONS_AT_ONCE {
                continue;
            }
            match nomination::deliver(engine, record, asked, repos.of(record)?)? {
                Delivered::Now => stored += 1,
                Delivered::Before => {}
                Delivered::Never { why } => {
                    inbox.set_aside(&record.id, why).into_iter().for_each(report)
                }
            }
            inbox.remove(&record.id);
        }
    }
}

/// For commands that only read, which must still answer where the home cannot be written.
pub(crate) fn deliver_if_possible(engine: &Engine, around: &Path) -> Result<()> {
    // In a server that is the loop's work, and no caller has a directory.
    if engine.is_served() {
        return Ok(());
    }
    engine.existing_store()?;
    if let Err(error) = deliver(engine, Some(around)) {
        engine.notice(&format!("What is spooled is not shown: {error}"));
    }
    Ok(())
}

/// Counts those that had not been stored before, and are not so old that their like has expired.
fn keep(store: &Transaction<'_>, records: &[(&Record, Option<RepoId>)]) -> Result<usize> {
    let names = records.iter().map(|(it, _)| (it.id.as_str(), Some(Timestamp(it.at))));
    let mut firsts = store.first_deliveries(names)?;
    let (count, mut lines, mut active) = (firsts.len(), Vec::new(), Vec::new());
    for &(record, repo) in records.iter().filter(|(it, _)| firsts.remove(&it.id)) {
        let (agent, at) = (voice::of(store, record)?, Timestamp(record.at));
        match &record.body {
            Body::Gossip(text) => {
                let commit = record.origin.commit.as_ref().and_then(|id| id.parse().ok());
                let text = text.clone();
                lines.push(Line { channel: Channel::Gossip, text, agent, at, repo, commit });
            }
            Body::SessionEnd { transcript } => {
                store.queue_retro(&agent, transcript, &record.origin.dir, at)?;
            }
            Body::Activity | Body::Nomination(_) => active.push((agent, at)),
        }
    }
    store.add_lines(&lines.iter().collect::<Vec<_>>())?;
    let active = active.iter().map(|(agent, at)| (agent, *at));
    // No spooled record has a token, so there is nothing to cap.
    store.note_activities(active.chain(lines.iter().map(|it| (&it.agent, it.at))), usize::MAX)?;
    Ok(count)
}
