//! Moving stored findings through their life cycle.

use std::time::{SystemTime, UNIX_EPOCH};

use driveby_core::{
    Actor, Event, EventKind, Finding, FindingId, Glance, RepoId, Repository, Source, Status, Step,
    Timestamp,
};
use driveby_store::{Store, Stored, Transaction};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Code, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Ruling {
    Release,
    Dismiss,
    Retry,
}

pub(crate) fn now() -> Timestamp {
    let seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    Timestamp(seconds.try_into().unwrap_or(i64::MAX))
}

pub(crate) fn event(by: &Actor, kind: EventKind, detail: impl Into<String>) -> Event {
    Event { at: now(), by: by.clone(), kind, detail: detail.into() }
}

/// A new finding of which only the noticing is known.
pub(crate) fn unexamined(id: FindingId, repo: RepoId, source: Source, noticed: &Event) -> Finding {
    Finding {
        id,
        repo,
        source,
        nominator: noticed.by.clone(),
        seconders: Vec::new(),
        claim: String::new(),
        location: None,
        inquiry: None,
        base: None,
        check: None,
        test: None,
        class: None,
        glance: Glance::Unasked,
        issue: None,
        noticed_at: noticed.at,
        admitted_at: None,
        fails_on: None,
        failed_attempts: 0,
        last_attempt: None,
        output: None,
        proof: None,
        status: Status::New,
    }
}

pub(crate) fn no_such_finding(id: FindingId) -> Error {
    Error::new(Code::NotFound, format!("there is no finding {id}"), "`driveby list` shows them")
}

pub(crate) fn finding(store: &Store, id: FindingId) -> Result<Stored<Finding>> {
    store.finding(id)?.ok_or_else(|| no_such_finding(id))
}

pub(crate) fn repository(store: &Store, id: RepoId) -> Result<Stored<Repository>> {
    store.repo(id)?.ok_or_else(|| Error::fault("its repository is gone"))
}

/// The finding that carries this one's work, which is itself unless it is a duplicate.
pub(crate) fn carrier(store: &Store, id: FindingId) -> Result<Stored<Finding>> {
    let mut found = finding(store, id)?;
    while let Status::Duplicate { of } = found.status {
        found = finding(store, of)?;
    }
    Ok(found)
}

/// Takes a step on the engine's own account.
pub(crate) fn advance(
    store: &Transaction<'_>,
    finding: &Stored<Finding>,
    step: Step,
) -> Result<Stored<Finding>> {
    advance_as(&Actor::engine(), store, finding, step)
}

pub(crate) fn advance_as(
    by: &Actor,
    store: &Transaction<'_>,
    finding: &Stored<Finding>,
    step: Step,
) -> Result<Stored<Finding>> {
    let is_superseded = matches!(step, Step::Supersede { .. });
    let (next, event) = finding.record.clone().after(step, by, now())?;
    let next = store.swap(finding, next, &event)?;
    crate::reverts::keep_record(store, &finding.status, &next, event.at)?;
    if is_superseded || matches!(event.kind, EventKind::Bounced | EventKind::Refused) {
        triage_duplicates_again(store, &next)?;
    }
    Ok(next)
}

/// The oldest duplicate takes over the work, unless it would bounce in just the same way.
fn triage_duplicates_again(store: &Transaction<'_>, carrier: &Finding) -> Result<()> {
    let mut heir: Option<Stored<Finding>> = None;
    for duplicate in store.duplicates_of(carrier)? {
        // Only an agent's guess tied it to the carrier, and to the other duplicates.
        if duplicate.inquiry.is_some() {
            advance(store, &advance(store, &duplicate, Step::Unlink)?, Step::Admit)?;
            continue;
        }
        if let Status::Bounced { why, advice } = carrier.status.clone()
            && duplicate.test == carrier.test
        {
            advance(
                store,
                &duplicate,
                Step::Bounce { why, advice, output: carrier.output.clone() },
            )?;
            continue;
        }
        let unlinked = advance(store, &duplicate, Step::Unlink)?;
        heir = Some(match heir {
            None => unlinked,
            Some(heir) => {
                advance(store, &unlinked, Step::Link(heir.id))?;
                advance(store, &heir, Step::Second(unlinked.nominator.clone()))?
            }
        });
    }
    Ok(())
}
