//! Turning a finding into work for an attempt. Scope is fixed here, before any fixer starts.

use std::collections::BTreeMap;

use driveby_attempt::{Approved, BuiltinTask, CommandTask, Task};
use driveby_checks::command::files_named_by;
use driveby_core::{
    Check, Class, Finding, Globs, Patch, Proof, RepoId, Scope, Verdict, current_path,
};
use driveby_store::Store;

use crate::Result;
use crate::config::OperatorConfig;
use crate::owners::CodeOwners;
use crate::project::Project;

pub(crate) enum Plan {
    Builtin(Box<BuiltinTask>),
    Command(Box<CommandTask>),
    /// A story that has yet to get a check.
    Inquiry,
    /// It has no check that can run, for this reason.
    Impossible(String),
}

pub(crate) fn plan(
    finding: &Finding,
    project: &Project,
    operator: &OperatorConfig,
) -> Result<Plan> {
    let Some((check, location)) = finding.check.as_ref().zip(finding.location.as_ref()) else {
        return Ok(finding
            .inquiry
            .as_ref()
            .map_or(Plan::Impossible("it has no check".into()), |_| Plan::Inquiry));
    };
    let task = Task {
        finding: finding.id,
        location: location.clone(),
        has_failed: finding.fails_on.is_some(),
        approved: finding
            .status
            .approved_patch()
            .zip(finding.proof.as_ref())
            .map(|(patch, proof)| approved(patch.clone(), proof)),
    };
    let ((check, fix), expected, globs, inputs) = match check {
        Check::Builtin(check) => {
            return Ok(Plan::Builtin(Box::new(BuiltinTask { task, check: *check, group: 0 })));
        }
        Check::FreeForm(run) => {
            ((operator.job(run, None), None), Class::Code, Globs::default(), Globs::default())
        }
        Check::Named(name) => match project.config.check(name) {
            Ok(named) => {
                (named.jobs(name, operator), named.class, named.scope.clone(), named.inputs.clone())
            }
            Err(gone) => return Ok(Plan::Impossible(gone.message)),
        },
    };
    let mut frozen = files_named_by(&check.command);
    frozen.extend(finding.test.iter().flat_map(|test| test.paths().cloned()));
    let defective_test = match expected.blames_a_test()
        || finding.investigation().is_some_and(|it| it.test_is_defect)
    {
        true => current_path(&project.tree, &location.path)?,
        false => None,
    };
    let scope = Scope::Check { globs, inputs, frozen, defective_test };
    let diagnosis = finding
        .investigation()
        .map(|it| format!("\nCause: {}\nProposed fix: {}", it.root_cause, it.proposed_fix));
    let (claim, test) =
        (finding.claim.clone() + &diagnosis.unwrap_or_default(), finding.test.clone());
    let name = match &finding.check {
        Some(Check::Named(name)) => Some(name.clone()),
        _ => None,
    };
    Ok(Plan::Command(Box::new(CommandTask {
        task,
        claim,
        name,
        check,
        fix,
        expected,
        scope,
        test,
    })))
}

/// A sensitive patch is kept for later only once a person has released it.
pub(crate) fn approved(patch: Patch, proof: &Proof) -> Approved {
    Approved {
        patch,
        fixed_by: proof.fixed_by.clone(),
        is_released: proof.gate.verdict == Verdict::Sensitive,
    }
}

/// A batch that spans owners would wait for the slowest of them, and show each the others' files.
pub(crate) fn group_by_owners(
    store: &Store,
    repo: RepoId,
    project: &Project,
    tasks: &mut [BuiltinTask],
) -> Result<()> {
    let forge = store.repo(repo)?.and_then(|repo| Some(repo.forge.as_ref()?.address.kind));
    let owners = CodeOwners::read(&project.tree, forge)?;
    let mut groups = BTreeMap::new();
    for BuiltinTask { task, group, .. } in tasks {
        let path = current_path(&project.tree, &task.location.path)?;
        let unused = groups.len();
        *group = *groups.entry(path.map(|path| owners.of(&path))).or_insert(unused);
    }
    Ok(())
}
