//! What has lately been mined from transcripts. An agent is shown only its own session's words.

use std::collections::BTreeMap;

use driveby_agent::retro::quoted;
use driveby_core::{RepoId, State, Timestamp};
use driveby_store::{RetroItem, Store};

use super::{ActionKind, Candidate, NextAction, Outlook};
use crate::Result;
use crate::ledger::{carrier, now};
use crate::retro::nominate_once;
use crate::time::DAY;

const SECONDS_AN_ITEM_IS_LISTED: i64 = 14 * DAY;
/// A call that fails at once still costs its agent a turn.
const SECONDS_OF_A_TURN: u64 = 10;

pub(super) fn items<'a>(outlook: &'a Outlook<'a>) -> Result<Vec<Candidate<'a>>> {
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    for item in outlook.store.retro_items_since(Timestamp(now().0 - SECONDS_AN_ITEM_IS_LISTED))? {
        let is_of_all = item.repo.is_none() && outlook.caller.sees_all();
        let is_in_view = is_of_all || identity(outlook, item.repo).is_some();
        if is_in_view && !item.is_mended && !is_in_other_hands(outlook.store, &item)? {
            alike.entry((item.repo, item.signature.clone())).or_default().push(item);
        }
    }
    Ok(alike.into_values().filter_map(|items| offer(outlook, items)).collect())
}

fn identity(outlook: &Outlook<'_>, repo: Option<RepoId>) -> Option<String> {
    outlook.repos.iter().find(|it| Some(it.id) == repo).map(|it| it.identity.clone())
}

/// Whether it is settled, or another source speaks for it.
fn is_in_other_hands(store: &Store, item: &RetroItem) -> Result<bool> {
    use State::{Declined, Held, Landed, Obsolete, Proposed};
    if let Some(id) = item.finding
        && matches!(carrier(store, id)?.state(), Held | Proposed | Landed | Declined | Obsolete)
    {
        return Ok(true);
    }
    let Some(cluster) = store.line(item.line)?.and_then(|it| it.cluster) else { return Ok(false) };
    Ok(store.cluster(cluster)?.is_some_and(|it| it.is_settled()))
}

fn offer<'a>(outlook: &'a Outlook<'a>, items: Vec<RetroItem>) -> Option<Candidate<'a>> {
    let count: u64 = items.iter().map(|it| u64::from(it.count)).sum();
    let seconds = items.iter().map(|it| it.seconds_lost).fold(0, u64::saturating_add);
    let mut evidence =
        vec![format!("times: {count}; sessions: {}; seconds lost: {seconds}", items.len())];
    let may_read = |it: &&RetroItem| outlook.is_for_a_person() || it.agent == outlook.caller.actor;
    let latest = items.last()?;
    let (title, command) = match items.iter().rfind(may_read) {
        Some(it) => {
            evidence.push(format!("first at {}:{}", it.transcript, it.line_in_transcript));
            (it.summary.clone(), format!("driveby retro {}", quoted(&it.transcript)))
        }
        None => {
            let title = format!("Other sessions met a {}", latest.kind);
            (title, "driveby clusters --retro".into())
        }
    };
    let finding = items.iter().find_map(|it| it.finding);
    let command = finding.map_or(command, |id| format!("driveby show {id}"));
    let repo = identity(outlook, latest.repo);
    let action = NextAction { kind: ActionKind::Retro, title, evidence, command, repo, finding };
    let nominate = move || {
        let mut made = items.iter().rev().map(|item| nominate_once(outlook.engine, &item.key));
        made.find_map(Result::transpose).transpose()
    };
    Some(Candidate {
        action,
        weight: seconds.saturating_add(count.saturating_mul(SECONDS_OF_A_TURN)),
        // A server acts on no stored path at a caller's word.
        nominator: if finding.is_none() && !outlook.caller.is_remote() {
            Some(Box::new(nominate))
        } else {
            None
        },
    })
}
