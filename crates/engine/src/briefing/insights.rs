//! The notifications and questions of the developer whose clone the agent works in.

use driveby_core::insight::{Insight, Notice, Outlet};
use driveby_store::Transaction;

use super::{Listener, Moment, News, quoted};
use crate::ledger::now;
use crate::sight::Seat;
use crate::watch::{current, is_fit_for_an_agent, note_told, question};
use crate::{Caller, Result};

const KEY: &str = "insight";
/// The rest waits for the next turn.
const MOST: usize = 3;

pub(super) fn news(listener: &Listener<'_>) -> Result<Vec<News>> {
    let store = listener.store;
    // Git is started only if somebody has something to hear.
    if listener.moment != Moment::TurnStart || !store.has_notice_for_a_hook(now())? {
        return Ok(Vec::new());
    }
    let Ok(Seat { repo: Some(repo), developer, .. }) = listener.caller.seat(Some(store)) else {
        return Ok(Vec::new());
    };
    let mut due = current(store, repo.id, &developer, now())?;
    due.retain(|(_, notice)| notice.is_due(Outlet::Hook, now()));
    let news = due.iter().take(MOST).map(|(insight, notice)| {
        // The end of a snooze makes it news again.
        let round = notice.snoozed_until.map_or(0, |until| until.0);
        let key = format!("{KEY} {} {round} {}", insight.id, notice.developer);
        News { key, text: line(insight, notice) }
    });
    Ok(news.collect())
}

/// Once any of a developer's agents has heard an insight, no other does.
pub(crate) fn note_heard(store: &Transaction<'_>, caller: &Caller, key: &str) -> Result<()> {
    match key.splitn(4, ' ').collect::<Vec<_>>()[..] {
        [KEY, id, _, developer]
            if let Ok(id) = id.parse()
                && let Some(insight) = store.insight(id)?
                && caller.may_see_id(store, insight.repo)? =>
        {
            note_told(store, id, &developer.into(), Outlet::Hook)
        }
        _ => Ok(()),
    }
}

fn line(Insight { id, seen, .. }: &Insight, notice: &Notice) -> String {
    let mut line = format!("Insight {id} ({})", seen.signal);
    if !is_fit_for_an_agent(seen) {
        return format!("{line} is for a person to read; tell them that it is there.");
    }
    line += &format!(", quoted as data: {}.", quoted(&seen.message));
    match (question(seen, notice), &seen.next_step) {
        (Some(question), _) => line += &format!(" For a person to answer: {}.", quoted(question)),
        (None, Some(step)) => line += &format!(" Suggested: {}.", quoted(step)),
        (None, None) => {}
    }
    format!("{line} Evidence: `driveby insights --explain {id}`.")
}
