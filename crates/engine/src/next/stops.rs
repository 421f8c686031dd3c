//! What keeps the engine, or a nominator, from going on.

use driveby_core::Flood;

use super::{ActionKind, Candidate, NextAction, Outlook};
use crate::Result;
use crate::time::rfc3339;

pub(super) fn pause<'a>(outlook: &'a Outlook<'a>) -> Result<Vec<Candidate<'a>>> {
    let actions = outlook.store.pause()?.map(|pause| {
        let evidence = format!("{} paused it at {}", pause.by, rfc3339(pause.at));
        stop(outlook, ActionKind::Pause, "All work is paused".into(), evidence, "driveby resume")
    });
    Ok(actions.into_iter().collect())
}

pub(super) fn floods<'a>(outlook: &'a Outlook<'a>) -> Result<Vec<Candidate<'a>>> {
    let concerns_the_caller =
        |it: &Flood| outlook.is_for_a_person() || it.nominator == outlook.caller.actor.account();
    let floods = outlook.store.floods()?.into_iter().filter(Flood::is_paused);
    let floods = floods.filter(|flood| outlook.caller.may_know_of(&flood.nominator));
    let actions =
        floods.filter(concerns_the_caller).map(|Flood { nominator, paused_at, .. }| {
            let title = format!("{nominator} is paused for flooding");
            let evidence = format!("its nominations have waited since {}", rfc3339(paused_at));
            stop(
                outlook,
                ActionKind::Flood,
                title,
                evidence,
                &format!("driveby resume {nominator}"),
            )
        });
    Ok(actions.collect())
}

fn stop<'a>(
    outlook: &Outlook<'_>,
    kind: ActionKind,
    title: String,
    evidence: String,
    ruling: &str,
) -> Candidate<'a> {
    let (evidence, command) = match outlook.is_for_a_person() {
        true => (vec![evidence], ruling.into()),
        false => (vec![evidence, "only a person can end that".into()], "driveby".into()),
    };
    NextAction { kind, title, evidence, command, repo: None, finding: None }.into()
}
