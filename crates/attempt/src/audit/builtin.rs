//! The built-in checks run no code of the repository's, so their fixes are simply made again.

use std::collections::HashMap;

use driveby_core::{FindingId, Hold, Proof};

use super::{Flaw, Terms, require, untrue, words};
use crate::builtin::sight;
use crate::{Batch, BuiltinTask, Context, Report, Setback, batch};

pub(super) fn check(
    context: &Context<'_>,
    terms: &Terms<'_>,
    tasks: &[BuiltinTask],
    theirs: Report,
) -> Result<Report, Flaw> {
    let by_id: HashMap<_, _> = tasks.iter().map(|task| (task.task.finding, task)).collect();
    let tasks_of = |ids: Vec<FindingId>| -> Vec<BuiltinTask> {
        ids.iter().filter_map(|id| by_id.get(id).copied().cloned()).collect()
    };
    let mut report = Report::default();
    let seen = tasks_of(theirs.reproduced.iter().map(|it| it.finding).collect());
    let sightings = sight(&context.base, &seen, &mut Report::default())?;
    report.reproduced = sightings.iter().map(|sighting| sighting.reproduced()).collect();

    for batch in &theirs.batches {
        let members = tasks_of(batch.fixes.iter().map(|fix| fix.finding).collect());
        report.batches.push(made_again(context, terms, &members, batch)?);
    }

    let (on_its_word, ours_to_say): (Vec<_>, Vec<_>) =
        theirs.setbacks.into_iter().partition(|(_, setback)| comes_of_a_command(setback));
    report.setbacks = on_its_word;
    let stopped = tasks_of(ours_to_say.iter().map(|(id, _)| *id).collect());
    let mut ours: HashMap<_, _> =
        batch::fix(context, &stopped, 1, usize::MAX)?.setbacks.into_iter().collect();
    for (id, claimed) in ours_to_say {
        let none = || untrue(format!("nothing stands in the way of a fix for {id}"));
        let mut setback = ours.remove(&id).ok_or_else(none)?;
        if let Setback::Held { proof: Some(proof), .. } = &mut setback {
            let Setback::Held { proof: Some(claimed), .. } = claimed else {
                return Err(untrue(format!("the fix for {id} is sensitive, and has no proof")));
            };
            take_its_word(terms, proof, &claimed)?;
        }
        report.setbacks.push((id, setback));
    }
    Ok(report)
}

/// Of `verify`, `setup` or the reviewer, which only the worker has run.
fn comes_of_a_command(setback: &Setback) -> bool {
    matches!(
        setback,
        Setback::Failed { .. }
            | Setback::Struck { .. }
            | Setback::Held { hold: Hold::CannotRun { .. } | Hold::NoVerdict { .. }, .. }
    )
}

/// That puts each fix and the whole batch through the gate.
fn made_again(
    context: &Context<'_>,
    terms: &Terms<'_>,
    members: &[BuiltinTask],
    theirs: &Batch,
) -> Result<Batch, Flaw> {
    let made = batch::fix(context, members, members.len(), 1)?.batches.pop();
    let mut ours = made
        .filter(|ours| ours.fixes.len() == theirs.fixes.len())
        .ok_or_else(|| untrue("it has a batch that the checks and the gate do not allow"))?;
    for (fix, claimed) in ours.fixes.iter_mut().zip(&theirs.fixes) {
        let is_the_same = (fix.finding, &fix.patch, &fix.test)
            == (claimed.finding, &claimed.patch, &claimed.test);
        require(is_the_same, &format!("its patch for {} is not the check's fix", fix.finding))?;
        let said = theirs.verdict.min(claimed.proof.gate.verdict);
        let why = format!("it calls a patch {said} that the gate calls {}", ours.verdict);
        require(said >= ours.verdict, &why)?;
        take_its_word(terms, &mut fix.proof, &claimed.proof)?;
        fix.proof.review = words::review(terms, &claimed.proof)?;
    }
    Ok(ours)
}

fn take_its_word(terms: &Terms<'_>, ours: &mut Proof, theirs: &Proof) -> Result<(), Flaw> {
    let is_ordered = (&theirs.base, &theirs.patch_digest) == (&ours.base, &ours.patch_digest);
    require(is_ordered, "a proof is for another base or another patch")?;
    (ours.verify, ours.worker) = (words::verified(terms, theirs)?, Some(terms.worker.clone()));
    Ok(())
}
