//! A nomination that comes without a working copy. It goes through all that a direct one does, on
//! today's default branch.

use driveby_core::{
    Actor, CitedFile, CommitId, Entry, FindingId, Location, Patch, RepoId, RepoPath, Source,
    Status, Tree,
};
use driveby_spool::{FrozenTest, Nomination as Frozen};
use driveby_store::Transaction;

use crate::config::OperatorConfig;
use crate::intake::{Sighting, guard_against_flood};
use crate::place::{Misplaced, Place};
use crate::project::Project;
use crate::text::one_line;
use crate::triage::{Nomination, Triaged, asked, needs_a_command, test_patch};
use crate::{Code, Error, Result};

fn bad(message: String) -> Error {
    Error::new(Code::BadLocation, message, "nominate it again if it still stands")
}

fn repo_path(typed: &str) -> Result<RepoPath> {
    RepoPath::new(typed).map_err(|_| bad(format!("{typed:?} is not a path in the repository")))
}

/// The file as its nominator saw it on the default branch. It has the first of the cited lines.
pub(crate) struct Cited<'a> {
    nomination: &'a Frozen,
    source: Source,
    path: RepoPath,
    text: String,
    seen: Seen,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Seen {
    InItsCommit,
    /// The clone lacks the commit, and the nominator has sent the text.
    InTheirCopy,
    /// The clone lacks the commit, so the text is today's, and the lines may be others.
    Never,
}

impl<'a> Cited<'a> {
    pub(crate) fn read(
        project: &Project,
        nomination: &'a Frozen,
        source: Source,
        their_copy: Option<&str>,
    ) -> Result<Self> {
        let (path, line) = (repo_path(&nomination.path)?, *nomination.lines.start());
        let no_such_line = |path: &RepoPath| bad(format!("there is no such line: {path}:{line}"));
        let base = nomination.base.parse::<CommitId>().ok();
        let then = base.and_then(|it| CitedFile::find(&project.repo().tree(&it), &path).ok()?);
        let (path, text, seen) = match (then, their_copy) {
            (Some(file), _) => (file.path, file.text, Seen::InItsCommit),
            (None, Some(text)) => {
                (path, text.trim_start_matches('\u{feff}').into(), Seen::InTheirCopy)
            }
            (None, None) => {
                let today = CitedFile::find(&project.tree, &path)?;
                let today = today.ok_or_else(|| no_such_line(&path))?;
                (today.path, today.text, Seen::Never)
            }
        };
        if !(1..=text.lines().count()).contains(&(line as usize)) {
            return Err(no_such_line(&path));
        }
        Ok(Self { nomination, source, path, text, seen })
    }

    /// The nominator is filled in later, since only the store can say who it is taken to be.
    pub(crate) fn triage(&self, project: &Project) -> Result<Triaged> {
        let Frozen { lines, claim, check, run, test, .. } = self.nomination;
        if self.seen == Seen::Never {
            return Err(bad("the commit that it was made on is not in this clone".into()));
        }
        let today = CitedFile::find(&project.tree, &self.path)?;
        let place = Place::carried(&self.text, lines, today);
        let place = place.map_err(|why| self.misplaced(&why, &project.branch.name))?;
        let asked = asked(check.clone(), run.clone())?;
        let nomination = Nomination {
            source: self.source,
            nominator: Actor::engine(),
            claim,
            asked: asked.as_ref(),
            place: &place,
        };
        let mut triaged = nomination.triage(project)?;
        if let Some(test) = test {
            needs_a_command(triaged.sighting.check.as_ref())?;
            triaged.sighting.test = thaw(project, test)?;
        }
        Ok(triaged)
    }

    fn misplaced(&self, why: &Misplaced, branch: &str) -> Error {
        let (path, first) = (&self.path, self.nomination.lines.start());
        match why {
            Misplaced::NoSuchLine { line, count } => {
                bad(format!("{path} has no line {line}: it ends at line {count}"))
            }
            Misplaced::NotOnTheDefaultBranch if self.seen == Seen::InTheirCopy => Error::new(
                Code::FixItThere,
                format!("{path}:{first} is not on {branch}, only in your own work: fix it there"),
                "the server sees only what has been pushed",
            ),
            Misplaced::NotOnTheDefaultBranch => bad(format!("that line is no longer on {branch}")),
        }
    }

    /// Nobody waits for the error that a spooled nomination meets, so it is stored as a bounce.
    pub(crate) fn bounce(
        &self,
        store: &Transaction<'_>,
        project: &Project,
        repo: RepoId,
        operator: &OperatorConfig,
        nominator: &Actor,
        Error { message, hint, .. }: &Error,
    ) -> Result<FindingId> {
        let why = one_line(&format!("it was spooled, and on delivery: {message}"));
        let line = *self.nomination.lines.start();
        let sighting = Sighting {
            source: self.source,
            nominator: nominator.clone(),
            claim: one_line(&self.nomination.claim),
            location: Location::new(self.path.clone(), &self.text, line, None),
            check: None,
            class: None,
            test: None,
        };
        let bounced = Status::Bounced { why, advice: Some(one_line(hint)) };
        let id = sighting.store(store, repo, bounced)?.id;
        guard_against_flood(store, nominator, project, operator).map(|()| id)
    }
}

/// No working copy has shown that a file can stand at this path.
fn thaw(project: &Project, test: &FrozenTest) -> Result<Option<Patch>> {
    let path = repo_path(&test.path)?;
    let mut is_blocked = project.tree.entry(&path)?.is_some_and(|entry| match entry {
        Entry::File(mode) => !mode.is_plain_file(),
        _ => true,
    });
    for parent in std::iter::successors(path.parent(), RepoPath::parent) {
        is_blocked |= matches!(project.tree.entry(&parent)?, Some(Entry::File(_)));
    }
    if is_blocked {
        return Err(bad(format!("{path} cannot be a test file")));
    }
    test_patch(project, path, test.text.clone().into(), test.executable)
}
