//! Holding what the investigator says to the base commit: its location, its test and its check.

use driveby_agent::{Cited, Diagnosis, EarlierCheck};
use driveby_core::{
    Check, Document, Evidence, FileChange, FileVersion, Location, Patch, RepoPath, Scope, Tree,
};
use driveby_gate::Gate;
use driveby_gate::files::is_test;
use driveby_sandbox::{INSIDE_CHECKOUT, Job};

use super::Investigator;
use crate::reading::{Reading, for_the_record};
use crate::{Fault, Setback, lab};

const DROPPED_PATHS_NAMED: usize = 10;

pub(super) struct Tried {
    pub location: Option<Location>,
    pub evidence: Evidence,
    /// Where another round could do better.
    pub feedback: Option<EarlierCheck>,
}

impl Investigator<'_> {
    /// `edits` is all that the investigator left in its checkout, or why that is too much.
    pub(super) fn try_out(
        &self,
        diagnosis: &Diagnosis,
        edits: Result<Patch, String>,
    ) -> Result<Tried, Fault> {
        let located = locate(&self.context.base, diagnosis.location.as_ref())?;
        let no_check = |why: String| Tried {
            location: located.clone().ok(),
            evidence: Evidence::NoCheck { why },
            feedback: None,
        };
        let (check, edits) = match (&diagnosis.check, edits) {
            (Ok(check), Ok(edits)) => (check, edits),
            (Err(why), _) => return Ok(no_check(why.clone())),
            (_, Err(why)) => return Ok(no_check(format!("its test is too large: {why}"))),
        };
        // A frozen file could not be fixed.
        let cited = located.as_ref().ok().map(|location| &location.path);
        let (changes, dropped): (Vec<_>, Vec<_>) = (edits.changes.into_iter())
            .partition(|change| adds_to_tests(change) && Some(&change.path) != cited);
        let test = Patch { changes };
        // As with a fixer, whoever the gate has refused is not told how to get past it.
        if let Some(refusal) = self.refusal_of(&test)? {
            return Ok(no_check(format!("its test cannot be used: {}", refusal.why())));
        }
        let amiss = |why: String, output: String| Tried {
            feedback: Some(EarlierCheck {
                root_cause: diagnosis.root_cause.clone(),
                check: check.to_string(),
                test_diff: test.to_diff(),
                why: format!("{why}{}", note_on(&dropped)),
                output,
            }),
            ..no_check(why)
        };
        let (location, job) = match (&located, self.job_for(check)) {
            (Ok(location), Some(job)) => (location, job),
            (Err(why), _) => return Ok(amiss(why.clone(), String::new())),
            (_, None) => {
                let why = format!("the repository has no check named {:?}", check.to_string());
                return Ok(amiss(why, String::new()));
            }
        };
        let job = lab::located(&job, &location.path, location.line);
        let doing = format!("{}: trying the investigator's check", self.task.finding);
        let run = self.lab.run(&doing, &job, &test)?;
        Ok(match run.reading {
            Reading::Passed => amiss("its check passes without a fix".into(), run.output),
            Reading::Invalid(invalid) => {
                let why = format!("its check failed for the wrong reason: {}", invalid.why);
                amiss(for_the_record(&why), run.output)
            }
            Reading::Failed => {
                let test = (!test.is_empty()).then_some(test);
                let evidence = Evidence::Failing { check: check.clone(), test, output: run.output };
                Tried { location: Some(location.clone()), evidence, feedback: None }
            }
        })
    }

    fn job_for(&self, check: &Check) -> Option<Job> {
        if let Check::FreeForm(command) = check {
            return Some(Job::new(command, self.task.timeout));
        }
        let mut named = self.task.checks.iter();
        named.find(|(name, _)| *name == check.to_string()).map(|(_, job)| job.clone())
    }

    fn refusal_of(&self, test: &Patch) -> Result<Option<Setback>, Fault> {
        if test.is_empty() {
            return Ok(None);
        }
        let gate = Gate::new(&self.context.base, &self.context.spec.policy);
        let judgement = gate.judge(test, &Scope::of(test))?;
        Ok(Setback::refusal(&judgement, test))
    }
}

/// The inner error says why it is no line of `base`.
pub(crate) fn locate(
    base: &dyn Tree,
    cited: Option<&Cited>,
) -> Result<Result<Location, String>, Fault> {
    let Some(Cited { path, line }) = cited else { return Ok(Err("it gave no location".into())) };
    let inside = path.strip_prefix(INSIDE_CHECKOUT).and_then(|rest| rest.strip_prefix('/'));
    let no_file = || Ok(Err(format!("its location {path:?} is no text file of the base commit")));
    let Ok(path) = RepoPath::new(inside.unwrap_or(path).trim_start_matches("./")) else {
        return no_file();
    };
    let file = base.read(&path)?.filter(FileVersion::is_examinable);
    let Some(text) = file.and_then(|file| file.text()) else { return no_file() };
    Ok(match (1..=text.lines().count()).contains(&(*line as usize)) {
        true => Ok(Location::new(path, &text, *line, None)),
        false => Err(format!("its location is not there: {path} has no line {line}")),
    })
}

/// A new test file, or one that keeps all of its lines.
pub(crate) fn adds_to_tests(change: &FileChange) -> bool {
    let Some(after) = change.after.as_ref().filter(|it| it.mode.is_plain_file()) else {
        return false;
    };
    let Some(now) = Document::decode(&after.bytes) else { return false };
    let keeps = |then: Document<'_>| {
        let mut lines = now.text.lines();
        then.text.lines().all(|old| lines.any(|line| line == old))
    };
    is_test(&change.path)
        && change.before.as_ref().is_none_or(|before| {
            before.mode == after.mode && Document::decode(&before.bytes).is_some_and(keeps)
        })
}

fn note_on(dropped: &[FileChange]) -> String {
    if dropped.is_empty() {
        return String::new();
    }
    let paths = dropped.iter().take(DROPPED_PATHS_NAMED).map(|change| change.path.as_str());
    let paths = paths.collect::<Vec<_>>().join(", ");
    format!("\nThese edits were dropped, since only additions to other tests are kept: {paths}")
}

#[cfg(test)]
mod tests {
    use driveby_core::{FileMode, FileVersion, MemoryTree};

    use super::*;

    #[test]
    fn only_new_tests_and_added_lines_are_kept() {
        let kept = |path: &str, before: Option<&str>, after: Option<&str>| {
            let file = |text: &str| FileVersion { mode: FileMode::Regular, bytes: text.into() };
            let (before, after) = (before.map(file), after.map(file));
            adds_to_tests(&FileChange { path: path.parse().unwrap(), before, after })
        };
        assert!(kept("tests/new.py", None, Some("a\n")));
        assert!(kept("a_test.go", Some("a\r\nb"), Some("x\r\na\r\ny\r\nb\r\nz\r\n")));
        assert!(!kept("a_test.go", Some("a\nb\n"), Some("a\nc\n")));
        assert!(!kept("a_test.go", Some("a\nb\n"), Some("b\na\n")));
        assert!(!kept("a_test.go", Some("a\n"), None));
        assert!(!kept("src/new.py", None, Some("a\n")));
    }

    #[test]
    fn a_location_is_a_line_of_a_text_file_of_the_base() {
        let base = MemoryTree::of(&[("src/a.py", "one\ntwo\n"), ("logo", "\0\0\x01")]);
        let text = |path: &str, line| {
            let found = locate(&base, Some(&Cited { path: path.into(), line })).unwrap();
            found.ok().map(|location| location.text)
        };
        for path in ["src/a.py", "./src/a.py", "/driveby/checkout/src/a.py"] {
            assert_eq!(text(path, 2).as_deref(), Some("two"));
        }
        for (path, line) in
            [("src/a.py", 0), ("src/a.py", 3), ("src", 1), ("logo", 1), ("../src/a.py", 1)]
        {
            assert_eq!(text(path, line), None, "{path}:{line}");
        }
    }
}
