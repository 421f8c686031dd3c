//! Asking the reviewer about proven fixes. It can only make an outcome stricter.

use driveby_agent::ReviewItem;
use driveby_core::{AgentRun, Hold, Patch};

use crate::lab::Lab;
use crate::reading::for_the_record;
use crate::{Context, Fault, Fix, Setback};

/// For one fix: the reviewer who said GO, if there is a reviewer, or what stops the fix.
pub(crate) type Ruling = Result<Option<AgentRun>, Setback>;

/// One ruling for each fix, from one session. `check` must hold none of the nominator's words.
pub(crate) fn review(
    context: &Context<'_>,
    check: &str,
    fixes: &[Fix],
) -> Result<Vec<Ruling>, Fault> {
    let for_all = |ruling: Ruling| Ok(vec![ruling; fixes.len()]);
    let reviewer = match context.host.reviewer.agent() {
        Ok(Some(reviewer)) if !fixes.is_empty() => reviewer,
        Ok(_) => return for_all(Ok(None)),
        Err(unready) => return for_all(Err(unready)),
    };
    let lab = match Lab::without_dependencies(context) {
        Ok(lab) => lab,
        Err(blocked) => return for_all(Err(blocked.hold())),
    };
    let patches: Vec<Patch> = fixes.iter().map(|fix| fix.test.clone().then(&fix.patch)).collect();
    let item = |(number, patch): (usize, &Patch)| ReviewItem {
        id: number.to_string(),
        check: check.into(),
        diff: patch.to_diff(),
    };
    let items: Vec<_> = (1..).zip(&patches).map(item).collect();

    (context.host.progress)("reviewing");
    let workspace = lab.workspace(&patches.iter().fold(Patch::default(), Patch::then))?;
    let tokens = context.meter.left_of(context.spec.tokens);
    let session = reviewer.review(lab.sandbox(), &workspace, &items, tokens)?;
    let (answer, run) = context.meter.record("reviewer", session)?;
    let verdicts = answer.and_then(|verdicts| verdicts.map_err(|none| none.0));

    let ruling = |(item, fix): (&ReviewItem, &Fix)| {
        let verdict = verdicts.as_ref().map(|all| all.iter().find(|verdict| verdict.id == item.id));
        match verdict {
            Ok(Some(verdict)) if verdict.go => Ok(Some(run.clone())),
            Ok(Some(verdict)) => Err(Setback::Struck {
                why: format!("the reviewer said NO-GO: {}", for_the_record(&verdict.reason)),
                diff: fix.proof.diff.clone(),
            }),
            missing => {
                let why = missing.err().map_or("it left this fix out", String::as_str);
                let hold = Hold::NoVerdict { why: format!("the reviewer gave no verdict: {why}") };
                Err(Setback::Held { hold, output: None, proof: Some(Box::new(fix.proof.clone())) })
            }
        }
    };
    Ok(items.iter().zip(fixes).map(ruling).collect())
}
