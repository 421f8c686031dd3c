//! The caller's notifications, questions and drafts, unless a finding carries them.

use driveby_core::insight::{Insight, Notice};

use super::{ActionKind, Candidate, NextAction, Outlook};
use crate::Result;
use crate::ledger::now;
use crate::project::users_clone;
use crate::watch::{citations, current, is_fit_for_an_agent, question};

const MOST_CITED: usize = 3;

pub(super) fn insights<'a>(outlook: &'a Outlook<'a>) -> Result<Vec<Candidate<'a>>> {
    let mut candidates = Vec::new();
    for repo in &outlook.repos {
        if outlook.store.standing_insights(repo.id)?.is_empty() {
            continue;
        }
        let own = outlook.seat.as_ref().map(|seat| seat.developer.clone());
        let developer = own.or(outlook.caller.claimed_developer());
        let developer = developer.or_else(|| Some(users_clone(repo).ok()?.developer()));
        let Some(developer) = developer else { continue };
        for (insight, notice) in current(outlook.store, repo.id, &developer, now())? {
            let is_for_an_agent =
                question(&insight.seen, &notice).is_none() && is_fit_for_an_agent(&insight.seen);
            // A finding with no check goes to no fixer, so the work is still somebody's to do.
            let is_carried = insight.finding.is_some() && insight.seen.check.is_some();
            if !is_carried && (outlook.is_for_a_person() || is_for_an_agent) {
                candidates.push(action(&insight, &notice, &repo.identity).into());
            }
        }
    }
    Ok(candidates)
}

fn action(Insight { id, seen, .. }: &Insight, notice: &Notice, repo: &str) -> NextAction {
    let (step, command) = match question(seen, notice) {
        Some(question) => (Some(question), format!("driveby feedback {id} yes")),
        None => (seen.next_step.as_deref(), format!("driveby insights --explain {id}")),
    };
    let cited = citations(seen).take(MOST_CITED);
    NextAction {
        kind: ActionKind::Insight,
        title: format!("{} {id}: {}", seen.signal, seen.message),
        evidence: step.map(Into::into).into_iter().chain(cited).collect(),
        command,
        repo: Some(repo.into()),
        finding: None,
    }
}
