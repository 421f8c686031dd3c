//! Which findings wait for a glance, how they are batched, and a person's way to end the wait.

use driveby_core::{
    Actor, Check, Class, EventKind, Filing, Finding, FindingId, Glance, Limits, Mode, Stage, State,
    Status, Step,
};
use driveby_store::{Store, Stored, Transaction};

use crate::autonomy::Modes;
use crate::ledger::{advance_as, event, finding};
use crate::{Code, Error, Result};

/// For a queued finding of a connected repository.
pub(crate) fn awaits_a_glance(finding: &Finding, modes: &Modes) -> bool {
    match finding.glance {
        Glance::Given => false,
        // Its issue has promised a wait, whatever the class has earned since.
        Glance::Asked => true,
        Glance::Unasked => finding.class.is_none_or(|class| modes.of(class) == Mode::FileFirst),
    }
}

/// At most `room` batches, for the oldest findings.
pub(super) fn batches<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
    limits: Limits,
    room: usize,
) -> Vec<(Class, Vec<&'a Finding>)> {
    let is_builtin = |finding: &Finding| matches!(finding.check, Some(Check::Builtin(_)));
    let mut batches: Vec<(Class, Vec<&Finding>)> = Vec::new();
    for finding in findings {
        let class = finding.class.unwrap_or(Class::Code);
        let fitting = batches.iter().position(|(of, members)| {
            let has_room = members.len() < limits.batch_size as usize;
            *of == class && has_room && is_builtin(finding) && is_builtin(members[0])
        });
        match fitting {
            Some(at) => batches[at].1.push(finding),
            None if batches.len() < room => batches.push((class, vec![finding])),
            None => {}
        }
    }
    batches
}

fn needs_a_glance(store: &Store, finding: &Finding) -> Result<bool> {
    Ok(finding.glance != Glance::Given && is_connected(store, finding)?)
}

fn is_connected(store: &Store, finding: &Finding) -> Result<bool> {
    Ok(store.repo(finding.repo)?.is_some_and(|repo| repo.forge.is_some()))
}

/// Whether a release would file this opinion, or end this wait for a glance.
pub(crate) fn waits_for_a_release(store: &Store, finding: &Finding) -> Result<bool> {
    let waits = match finding.state() {
        State::Opinion => finding.issue.is_none(),
        state => state == State::Queued,
    };
    Ok(waits && needs_a_glance(store, finding)?)
}

/// `driveby release`. Whatever it lets go needs no glance either.
pub(crate) fn release(
    by: &Actor,
    store: &Transaction<'_>,
    target: &Stored<Finding>,
) -> Result<Stored<Finding>> {
    let needs_a_glance = needs_a_glance(store, target)?;
    let clear = |finding: &Stored<Finding>| {
        advance_as(by, store, finding, Step::Clear { why: "a person released it".into() })
    };
    let released = match target.status {
        Status::Opinion { .. } if !is_connected(store, target)? => {
            let message = format!(
                "{} is an opinion, which `release` files as an issue, but no forge is connected \
                 (`driveby connect` does that)",
                target.id
            );
            return Err(Error::new(Code::WrongState, message, "run `driveby connect` first"));
        }
        Status::Opinion { .. } => target.clone(),
        Status::Queued { .. } if needs_a_glance => target.clone(),
        _ => advance_as(by, store, target, Step::Release)?,
    };
    if !needs_a_glance {
        return Ok(released);
    }
    let mut filings = store.unfinished_filings(target.repo)?.into_iter();
    let Some(filing) = filings.find(|it| holds_back(it, target.id)) else {
        return clear(&released);
    };
    // Someone may have closed a filed issue, so it is read first, which is the engine's job.
    let stage = match filing.filed {
        Some(_) => Stage::Released { by: by.clone() },
        None => {
            waiting_members(store, &filing)?.iter().try_for_each(|it| clear(it).map(drop))?;
            Stage::Cleared
        }
    };
    let noted = event(by, EventKind::Released, target.id.to_string());
    store.swap(&filing, Filing { stage, ..filing.record.clone() }, &noted)?;
    finding(store, target.id)
}

pub(super) fn holds_back(filing: &Filing, id: FindingId) -> bool {
    filing.holds_back_its_members() && filing.members.contains(&id)
}

pub(super) fn waiting_members(store: &Store, filing: &Filing) -> Result<Vec<Stored<Finding>>> {
    let mut members = members(store, filing)?;
    members.retain(|it| it.glance != Glance::Given && it.state().is_unfinished());
    Ok(members)
}

pub(super) fn members(store: &Store, filing: &Filing) -> Result<Vec<Stored<Finding>>> {
    filing.members.iter().map(|id| finding(store, *id)).collect()
}

/// A second of a nominator who is paused for flooding does not count.
pub(super) fn is_opinion_to_file(finding: &Finding, paused: &[Actor]) -> bool {
    let backers = finding.nominators().filter(|actor| !paused.contains(&actor.account())).count();
    finding.state() == State::Opinion
        && finding.issue.is_none()
        && (finding.glance == Glance::Given || backers > 1)
}
