//! Storing a spooled nomination once.

use driveby_core::{Actor, RepoId, Source};
use driveby_spool::{Nomination as Spooled, Record};
use driveby_store::{Store, Transaction};

use super::{origin, voice};
use crate::cited::Cited;
use crate::config::RepoConfig;
use crate::project::{Project, working_clone};
use crate::text::one_line;
use crate::{Engine, Result};

pub(super) enum Delivered {
    Now,
    Before,
    /// It cannot even be a bounced finding.
    Never {
        why: String,
    },
}

/// An error is the store's or the operator's, and leaves the record for the next time.
pub(super) fn deliver(
    engine: &Engine,
    record: &Record,
    spooled: &Spooled,
    repo: Option<RepoId>,
) -> Result<Delivered> {
    let (store, operator) = (engine.store()?, engine.config()?);
    if store.was_delivered(&record.id)? {
        return Ok(Delivered::Before);
    }
    let never = |cause: &str| {
        let origin = &record.origin;
        let by = Actor::new(&origin.agent, &origin.host, origin.session.as_deref());
        let why = format!("{by} nominated {}:{}, but {cause}", spooled.path, spooled.lines.start());
        Ok(Delivered::Never { why: one_line(&why) })
    };
    let Some(known) = repo.map(|id| store.repo(id)).transpose()?.flatten() else {
        return never("its repository is gone or cannot be used");
    };
    let clone = origin::checkout(&record.origin).map_or_else(|| working_clone(&known), Ok);
    let project = clone.and_then(Project::unconfigured);
    let source = Source::UntrustedNomination;
    let cited = project.and_then(|it| Ok((Cited::read(&it, spooled, source, None)?, it)));
    let (cited, mut project) = match cited {
        Ok(found) => found,
        Err(error) => return never(&error.message),
    };
    let configured = RepoConfig::read(&project.tree).map(|config| project.config = config);
    let triaged = configured.and_then(|()| cited.triage(&project));
    let entered = triaged.and_then(|mut triaged| {
        once(store, record, |store, nominator| {
            triaged.sighting.nominator = nominator;
            triaged.enter(store, &project, known.id, operator).map(drop)
        })
    });
    // If it was the store that failed, this fails too.
    entered.or_else(|error| {
        once(store, record, |store, nominator| {
            cited.bounce(store, &project, known.id, operator, &nominator, &error).map(drop)
        })
    })
}

fn once(
    store: &Store,
    record: &Record,
    enter: impl FnOnce(&Transaction<'_>, Actor) -> Result<()>,
) -> Result<Delivered> {
    store.write(|store| match store.is_first_delivery(&record.id)? {
        true => enter(store, voice::of(store, record)?).map(|()| Delivered::Now),
        false => Ok(Delivered::Before),
    })
}
