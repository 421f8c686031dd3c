//! Checking a commit, and those below it down to the base that it was signed for.

use driveby_core::{ChangedLines, CommitId, Digest, Limits};
use driveby_git::{Commit, GitError, Repo};

use super::trailers::{self, Unreadable};
use super::{CommitVerdict, Problem, ProblemKind, Statement, Trust};
use crate::{Code, Error, Result};

/// A full batch with a test for each fix, and as many again that do not belong there.
const MAX_COMMITS: usize = 4 * Limits::MAX_BATCH_SIZE as usize;

/// A commit, with what its message alone can tell.
struct Link {
    parents: Vec<CommitId>,
    verdict: CommitVerdict,
    /// Of its statement, where the signature holds.
    digest: Option<Digest>,
    message_is_signed: bool,
}

/// Oldest first, and never empty. The proposal is verified if no commit has a problem.
pub(crate) fn verify_proposal(
    repo: &Repo,
    tip: &CommitId,
    trust: &Trust,
) -> Result<Vec<CommitVerdict>> {
    let mut links = walk(repo, tip, trust)?;
    for index in 0..links.len() {
        if let Some(statement) = &links[index].verdict.statement {
            let below = links[..index].last();
            links[index].verdict.problem = links[index].compare(statement, below, repo, trust)?;
        }
    }
    Ok(links.into_iter().map(|link| link.verdict).collect())
}

fn walk(repo: &Repo, tip: &CommitId, trust: &Trust) -> Result<Vec<Link>> {
    let mut links = vec![Link::read(repo, tip, trust)?];
    while let Some(link) = links.last().filter(|_| links.len() < MAX_COMMITS)
        && let [parent] = &link.parents[..]
    {
        let signed = link.verdict.statement.as_ref().map(|statement| &statement.predicate);
        if repo.is_shallow() && repo.resolve(parent.as_str())?.is_none() {
            if signed.is_none() {
                break;
            }
            let message = format!("the clone is shallow, and lacks commit {}", parent.short());
            return Err(Error::new(Code::NotFound, message, "run `git fetch --unshallow`"));
        }
        if signed.is_some_and(|signed| signed.base == *parent) {
            break;
        }
        let below = Link::read(repo, parent, trust)?;
        // Where a statement cannot be read, its proposal is taken to begin with its signatures.
        let is_first = signed.is_none() && link.digest.is_some() && below.digest.is_none();
        if is_first || (!link.follows(&below) && trust.is_on_default_branch(repo, parent)?) {
            break;
        }
        links.push(below);
    }
    // Someone's ordinary branch needs no word on each of its commits.
    if links.iter().all(|link| link.has(ProblemKind::Unsigned)) {
        links.truncate(1);
    }
    links.reverse();
    Ok(links)
}

impl Link {
    fn read(repo: &Repo, id: &CommitId, trust: &Trust) -> Result<Self> {
        let Commit { parents, message, .. } = repo.commit(id)?;
        let verdict = CommitVerdict {
            commit: id.clone(),
            subject: message.lines().next().unwrap_or_default().into(),
            problem: None,
            signer: None,
            trusted_by: None,
            statement: None,
            envelope: None,
            rerun: None,
        };
        let mut link = Self { parents, verdict, digest: None, message_is_signed: false };
        link.verdict.problem = link.unseal(&message, trust).err();
        Ok(link)
    }

    /// The statement is not parsed until a trusted signature holds.
    fn unseal(&mut self, message: &str, trust: &Trust) -> Result<(), Problem> {
        let (seal, text) = trailers::split(message).map_err(|why| match why {
            Unreadable::Absent if self.parents.len() > 1 => {
                ProblemKind::Merge.because("it is a merge, and carries no statement itself")
            }
            Unreadable::Absent => ProblemKind::Unsigned.because("it carries no signed statement"),
            Unreadable::Squashed => ProblemKind::Squashed.because(
                "it looks like a squash: it quotes statements that were made for other commits",
            ),
            Unreadable::Damaged => {
                ProblemKind::StatementAltered.because("its statement is damaged")
            }
        })?;
        if !seal.is_intact() {
            let why = "its statement does not match the signature";
            return Err(ProblemKind::StatementAltered.because(why));
        }
        self.digest = Some(seal.digest());
        self.verdict.signer = Some(seal.signer);
        let source = trust.source_of(&seal.signer).ok_or_else(|| {
            ProblemKind::UntrustedKey.because(format!("its key is not trusted: {}", seal.signer))
        })?;
        self.verdict.trusted_by = Some(source.into());
        let statement = Statement::parse(&seal.payload).ok_or_else(|| {
            ProblemKind::UnknownFormat.because("its statement is of a kind that is not known here")
        })?;
        self.message_is_signed = statement.covers_message(&text);
        self.verdict.statement = Some(statement);
        self.verdict.envelope = Some(seal.envelope());
        Ok(())
    }

    fn has(&self, kind: ProblemKind) -> bool {
        self.verdict.problem.as_ref().is_some_and(|problem| problem.kind == kind)
    }

    fn follows(&self, below: &Self) -> bool {
        let statement = self.verdict.statement.as_ref();
        statement.is_some_and(|it| below.digest.is_some() && it.predicate.previous == below.digest)
    }

    /// How the commit differs from the one that `statement` was made for.
    fn compare(
        &self,
        statement: &Statement,
        below: Option<&Self>,
        repo: &Repo,
        trust: &Trust,
    ) -> Result<Option<Problem>> {
        let problem = |kind: ProblemKind, why: &str| Ok(Some(kind.because(why)));
        let signed = &statement.predicate;
        let [parent] = &self.parents[..] else {
            return problem(ProblemKind::Moved, "its statement is for a commit with one parent");
        };
        let patch = match repo.diff(parent, &self.verdict.commit) {
            Err(GitError::Unexpected(what)) => return problem(ProblemKind::PatchAltered, &what),
            patch => patch?,
        };
        let follows = below.filter(|below| self.follows(below));
        let is_in_place = match follows {
            Some(below) => below.verdict.problem.is_none(),
            None => signed.previous.is_none() && signed.base == *parent,
        };
        // On another parent the files differ as a whole, so only the changed lines can be compared.
        let is_same_change = match is_in_place {
            true => statement.covers_patch(&patch.digest()),
            false => ChangedLines::of(&patch).digest() == signed.lines,
        };
        if !is_same_change {
            return problem(ProblemKind::PatchAltered, "its patch is not the one that was signed");
        }
        if !self.message_is_signed {
            let why = "it changes the signed lines, but its message was edited, as a squash merge \
                       or a sign-off does";
            return problem(ProblemKind::MessageAltered, why);
        }
        if is_in_place {
            return Ok(None);
        }
        let is_rebased = match below {
            Some(below) => below.has(ProblemKind::Rebased),
            None => trust.is_on_default_branch(repo, parent)?,
        };
        if is_rebased {
            let why = format!(
                "it was rebased or cherry-picked: its changed lines and message are as signed, but \
                 the proof was made on {}",
                signed.base.short()
            );
            return problem(ProblemKind::Rebased, &why);
        }
        match follows {
            Some(_) => problem(ProblemKind::Moved, "the commit before it is not verified"),
            None => {
                let why = format!("it was not signed to follow {}", parent.short());
                problem(ProblemKind::Moved, &why)
            }
        }
    }
}
