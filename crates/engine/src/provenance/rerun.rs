//! Repeating the checks of a proposal whose every commit is verified.

use driveby_attempt::{Repeat, RepeatedCheck, Rerun, TrialResult};
use driveby_git::Repo;

use super::{CommitVerdict, Evidence, Problem, ProblemKind, PublishedCheck, Trust};
use crate::config::{OperatorConfig, REPO_CONFIG};
use crate::project::spec;
use crate::{Code, Engine, Error, Result};

pub(crate) fn rerun(
    engine: &Engine,
    repo: &Repo,
    trust: &Trust,
    commits: &mut [CommitVerdict],
) -> Result<()> {
    let operator = engine.config()?;
    let Some(first) = commits.first().and_then(|commit| commit.statement.as_ref()) else {
        return Ok(());
    };
    let spec = spec(repo, &first.predicate.base, &trust.config, operator);
    let (mut repeats, mut repeated, mut parent) = (Vec::new(), Vec::new(), spec.base.clone());
    let last = commits.len() - 1;
    for (index, commit) in commits.iter_mut().enumerate() {
        let before = std::mem::replace(&mut parent, commit.commit.clone());
        let Some(signed) = commit.statement.as_ref().map(|it| &it.predicate) else { continue };
        match signed.fix.as_ref().map(|fix| check_of(fix, trust, operator)) {
            Some(Ok(check)) => {
                let (path, line) = (signed.nomination.path.clone(), signed.nomination.line);
                repeats.push(Repeat { check, path, line, before, after: parent.clone() });
                repeated.push(commit);
            }
            Some(Err(why)) => commit.problem = Some(ProblemKind::CannotRerun.because(why)),
            None if index == last => {
                let why = "it is a regression test, and the commit with its fix does not follow";
                commit.problem = Some(ProblemKind::CannotRerun.because(why));
            }
            None => {}
        }
    }
    let reruns = engine.with_host(|host| Ok(driveby_attempt::rerun(&spec, &repeats, host)?))?;
    let reruns = reruns.map_err(|(why, remedy)| Error::new(Code::Fault, why, remedy))?;
    for (commit, rerun) in repeated.into_iter().zip(reruns) {
        commit.problem = disagreement(&rerun);
        commit.rerun = Some(rerun);
    }
    Ok(())
}

fn check_of(
    fix: &Evidence,
    trust: &Trust,
    operator: &OperatorConfig,
) -> Result<RepeatedCheck, String> {
    match &fix.check {
        PublishedCheck::BuiltIn { name, text } => {
            Ok(RepeatedCheck::Builtin { check: *name, text: text.clone() })
        }
        PublishedCheck::Named { name } => (trust.config.check(name))
            .map(|check| RepeatedCheck::Command(check.jobs(name, operator).0))
            .map_err(|_| format!("{REPO_CONFIG} on the default branch has no check `{name}`")),
        PublishedCheck::FreeForm { command, exact: true } => {
            Ok(RepeatedCheck::Command(operator.job(command, None)))
        }
        PublishedCheck::FreeForm { exact: false, .. } => {
            Err("its command held a credential or a local path, which was not published".into())
        }
    }
}

fn disagreement(Rerun { before, after }: &Rerun) -> Option<Problem> {
    if let Some(stuck) = [before, after].iter().find(|run| run.result == TrialResult::CannotRun) {
        let why = stuck.reason.as_deref().unwrap_or_default();
        return Some(ProblemKind::CannotRerun.because(format!("the check cannot run: {why}")));
    }
    let why = match (before.result, after.result) {
        (TrialResult::Passed, _) => "the check passes without the patch",
        (_, TrialResult::Failed) => "the check fails with the patch",
        _ => return None,
    };
    Some(ProblemKind::RerunDiffers.because(why))
}
