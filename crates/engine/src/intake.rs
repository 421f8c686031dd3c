//! Taking findings in, and recognising those that are known.

mod throttle;

use std::collections::HashMap;

use driveby_core::{
    Actor, Check, CitedFile, Class, Digest, EventKind, Finding, FindingId, Glance, Likeness,
    Location, Patch, RepoId, RepoPath, Source, State, Status, current_path, defect_key,
};
use driveby_store::{Store, Stored, Transaction};

pub(crate) use self::throttle::{admit, guard_against_flood, paused_nominators};
use crate::Result;
use crate::ledger::{advance, event, finding, unexamined};
use crate::project::Project;

/// A defect that someone has just seen on the default branch.
pub(crate) struct Sighting {
    pub source: Source,
    pub nominator: Actor,
    pub claim: String,
    pub location: Location,
    pub check: Option<Check>,
    pub class: Option<Class>,
    pub test: Option<Patch>,
}

impl Sighting {
    pub(crate) fn store(
        self,
        store: &Transaction<'_>,
        repo: RepoId,
        status: Status,
    ) -> Result<Stored<Finding>> {
        let glance = if self.source.is_nomination() { Glance::Unasked } else { Glance::Given };
        self.store_with(glance, store, repo, status)
    }

    pub(crate) fn store_with(
        self,
        glance: Glance,
        store: &Transaction<'_>,
        repo: RepoId,
        status: Status,
    ) -> Result<Stored<Finding>> {
        let Self { source, nominator, claim, location, check, class, test } = self;
        let noticed = event(&nominator, EventKind::Noticed, status.reason().unwrap_or_default());
        let new = |id| Finding {
            claim,
            location: Some(location),
            check,
            test,
            class,
            glance,
            status,
            ..unexamined(FindingId(id), repo, source, &noticed)
        };
        Ok(store.insert(new, &noticed)?)
    }
}

/// The stored findings of one repository, placed on today's default branch as they are asked for.
pub(crate) struct Known<'a> {
    store: &'a Store,
    project: &'a Project,
    repo: RepoId,
    source: Source,
    by_file: HashMap<Digest, HashMap<RepoPath, Vec<Finding>>>,
    by_line: HashMap<(Digest, RepoPath), HashMap<u32, FindingId>>,
}

impl<'a> Known<'a> {
    pub(crate) fn new(
        store: &'a Store,
        project: &'a Project,
        repo: RepoId,
        source: Source,
    ) -> Self {
        Self { store, project, repo, source, by_file: HashMap::new(), by_line: HashMap::new() }
    }

    /// The finding that already stands for `text` on this line.
    pub(crate) fn carrier(
        &mut self,
        check: Option<&Check>,
        file: &CitedFile,
        line: u32,
        text: &str,
    ) -> Result<Option<Stored<Finding>>> {
        let place = (defect_key(check, text), file.path.clone());
        if !self.by_line.contains_key(&place) {
            let source = self.source;
            let findings = self.take_findings(&place.0, &file.path)?;
            let lines = findings.iter().filter_map(|known| {
                Some((
                    known.location.as_ref()?.find_in(&file.text, claims(known, source)?)?,
                    known.id,
                ))
            });
            self.by_line.insert(place.clone(), lines.collect());
        }
        self.by_line[&place].get(&line).map(|id| finding(self.store, *id)).transpose()
    }

    fn take_findings(&mut self, key: &Digest, path: &RepoPath) -> Result<Vec<Finding>> {
        if !self.by_file.contains_key(key) {
            let mut by_file = HashMap::<_, Vec<_>>::new();
            for Stored { record, .. } in self.store.findings_of_defect(self.repo, key)? {
                if claims(&record, self.source).is_some()
                    && record.base.is_none()
                    && let Some(location) = &record.location
                    && let Some(path) = current_path(&self.project.tree, &location.path)?
                {
                    by_file.entry(path).or_default().push(record);
                }
            }
            self.by_file.insert(key.clone(), by_file);
        }
        Ok(self.by_file.get_mut(key).and_then(|files| files.remove(path)).unwrap_or_default())
    }
}

/// How alike a line must be for `known` to stand for a new sighting from `source`, if it can.
fn claims(known: &Finding, source: Source) -> Option<Likeness> {
    match known.state() {
        State::Bounced | State::Obsolete | State::Duplicate => None,
        // A nominator may have better words or a better test. A patrol would only repeat itself.
        State::Refused => (source == Source::Patrol).then_some(Likeness::Similar),
        // What a person has said no to stays out, even if its line is rewritten.
        State::Declined | State::Reverted => Some(Likeness::SameText),
        // A command's cited line may well outlive its fix, so only running it can tell.
        State::Landed => {
            matches!(known.check, Some(Check::Builtin(_))).then_some(Likeness::Certain)
        }
        _ => Some(Likeness::Similar),
    }
}

/// A defect that stands again after its fix landed has been put back by a revert or a reset.
pub(crate) fn note_if_reverted(
    store: &Transaction<'_>,
    project: &Project,
    carrier: Stored<Finding>,
) -> Result<Stored<Finding>> {
    let Status::Landed { proposal, .. } = carrier.status else { return Ok(carrier) };
    let Some(landing) = store.landing(proposal, carrier.id)? else { return Ok(carrier) };
    match crate::reverts::explain_return(project, &landing)? {
        Some(revert) => advance(store, &carrier, revert),
        None => Ok(carrier),
    }
}
