//! Findings that wait for the caller. A claim is shown only to whoever made it.

use driveby_core::{Finding, Hold, ProposalStatus, Repository, Source, State, Status, Timestamp};
use driveby_store::Page;

use super::{ActionKind, Candidate, NextAction, Outlook};
use crate::ledger::now;
use crate::time::{DAY, rfc3339};
use crate::{ProposalView, Result};

/// Nobody closes a bounce, so it has to fade.
const SECONDS_A_BOUNCE_IS_LISTED: i64 = 7 * DAY;
/// The newest.
const HELD_CONSIDERED: usize = 1000;

pub(super) fn bounces<'a>(outlook: &'a Outlook<'a>) -> Result<Vec<Candidate<'a>>> {
    let mut candidates = Vec::new();
    let since = Timestamp(now().0 - SECONDS_A_BOUNCE_IS_LISTED);
    let findings = outlook.store.nominated_since(&outlook.caller.actor, since)?;
    for repo in &outlook.repos {
        let mut own: Vec<_> = findings.iter().map(|it| &it.record).collect();
        own.retain(|it| it.repo == repo.id && it.source.is_nomination());
        for (index, finding) in own.iter().enumerate().rev() {
            let Status::Bounced { why, advice } = &finding.status else { continue };
            let is_made_again = own[index + 1..].iter().any(|it| place(it) == place(finding));
            if is_made_again {
                continue;
            }
            let advice = advice.as_deref().unwrap_or("nominate it again with a check that fails");
            let title = format!("Your nomination {} bounced", name(finding));
            let evidence = [&finding.claim, why, advice].map(driveby_spool::redact).into();
            candidates.push(about(finding, repo, ActionKind::Bounce, title, evidence).into());
        }
    }
    Ok(candidates)
}

pub(super) fn held<'a>(outlook: &'a Outlook<'a>) -> Result<Vec<Candidate<'a>>> {
    let mut candidates = Vec::new();
    let repos = outlook.repos.iter().filter(|_| outlook.is_for_a_person());
    let ids: Vec<_> = repos.clone().map(|repo| repo.id).collect();
    let page = Page { repos: &ids, states: &[State::Held], before: None, most: HELD_CONSIDERED };
    let held = outlook.store.page_of_findings(page)?;
    for repo in repos {
        for finding in held.iter().rev().filter(|it| it.repo == repo.id) {
            let Status::Held { hold } = &finding.status else { continue };
            // Its cluster is listed, with better evidence.
            if finding.source == Source::Gossip {
                continue;
            }
            let title = format!("Decide on {}", name(finding));
            let nominators = finding.nominators().count();
            let since = rfc3339(finding.noticed_at);
            let evidence =
                vec![why(hold).into(), format!("nominators: {nominators}; noticed at {since}")];
            let action = about(finding, repo, ActionKind::Held, title, evidence);
            candidates.push(Candidate { weight: nominators as u64, ..action.into() });
        }
    }
    Ok(candidates)
}

/// A hold's own reason may quote a story or an agent.
fn why(hold: &Hold) -> &'static str {
    match hold {
        Hold::CannotRun { .. } => "its check cannot run until something is set up",
        Hold::NoFix { .. } => "the defect is real, and driveby has no fix for it",
        Hold::Sensitive { releasable: true, .. } => "its proven patch needs your approval",
        Hold::Sensitive { .. } => "its patch is of a kind that is never released",
        Hold::ForAPerson { .. } => "a person must judge it before a fixer may start",
        Hold::OutOfAttempts { .. } => "every attempt at a fix has failed",
        Hold::NoVerdict { .. } => "the reviewer gave no verdict on its fix",
    }
}

pub(super) fn proposals<'a>(outlook: &'a Outlook<'a>) -> Result<Vec<Candidate<'a>>> {
    let mut candidates = Vec::new();
    for repo in outlook.repos.iter().filter(|_| outlook.is_for_a_person()) {
        let proposals = outlook.store.open_proposals(repo.id)?;
        for proposal in proposals.iter().filter(|it| it.status == ProposalStatus::Open) {
            let ProposalView { branch, pull, class, reviewed, findings, git_dir, .. } =
                ProposalView::of(proposal, outlook.store)?;
            let Some(&first) = findings.first() else { continue };
            let ids: Vec<_> = findings.iter().take(10).map(ToString::to_string).collect();
            let more = if findings.len() > ids.len() { " and more" } else { "" };
            let review = if reviewed { "the reviewer said GO" } else { "no model has reviewed it" };
            let mut evidence =
                vec![format!("a proven {class} fix for {}{more}", ids.join(", ")), review.into()];
            let command = match pull {
                Some(_) => format!("driveby show {first}"),
                None => {
                    evidence.push(format!("the branch is in {git_dir}"));
                    format!("git merge {branch}")
                }
            };
            let action = NextAction {
                kind: ActionKind::Proposal,
                title: format!("Review and merge {}", pull.unwrap_or(branch)),
                evidence,
                command,
                repo: Some(repo.identity.clone()),
                finding: Some(first),
            };
            candidates.push(Candidate { weight: findings.len() as u64, ..action.into() });
        }
    }
    Ok(candidates)
}

fn place(finding: &Finding) -> Option<String> {
    finding.location.as_ref().map(|it| format!("{}:{}", it.path, it.line))
}

fn name(finding: &Finding) -> String {
    let id = finding.id;
    place(finding).map_or_else(|| id.to_string(), |place| format!("{id} ({place})"))
}

fn about(
    finding: &Finding,
    repo: &Repository,
    kind: ActionKind,
    title: String,
    evidence: Vec<String>,
) -> NextAction {
    let (command, repo) = (format!("driveby show {}", finding.id), Some(repo.identity.clone()));
    NextAction { kind, title, evidence, command, repo, finding: Some(finding.id) }
}
