//! One clone, as of its default branch's head.

use std::path::Path;

use driveby_attempt::Spec;
use driveby_core::insight::Developer;
use driveby_core::{Actor, CommitId, EventKind, RepoId, Repository};
use driveby_git::{DefaultBranch, GitTree, Refs, Repo};
use driveby_sandbox::Job;
use driveby_store::{Store, Stored, Transaction};

use crate::config::{OperatorConfig, RepoConfig};
use crate::ledger::event;
use crate::{Code, Error, Result};

/// So many clones of one repository are remembered.
const CLONES_KEPT: usize = 8;

/// A clone and its refs. It may have no commit yet.
pub(crate) struct LocalClone {
    pub repo: Repo,
    pub refs: Refs,
}

impl LocalClone {
    pub(crate) fn around(dir: &Path) -> Result<Self> {
        Self::of(Repo::discover(dir)?)
    }

    /// `None` outside any repository.
    pub(crate) fn around_if_any(dir: &Path) -> Result<Option<Self>> {
        match Self::around(dir) {
            Err(Error { code: Code::NotARepository, .. }) => Ok(None),
            clone => clone.map(Some),
        }
    }

    pub(crate) fn of(repo: Repo) -> Result<Self> {
        Ok(Self { refs: repo.refs()?, repo })
    }

    fn local_identity(&self) -> String {
        self.repo.git_dir().to_string_lossy().into_owned()
    }

    pub(crate) fn identity(&self) -> String {
        self.repo.remote_identity(&self.refs).unwrap_or_else(|| self.local_identity())
    }

    /// A developer is the `user.email` of the clone that they work in.
    pub(crate) fn developer(&self) -> Developer {
        self.refs.user_email().unwrap_or("anonymous").into()
    }

    /// A repository that has gained a remote since it was stored is still found.
    pub(crate) fn stored(&self, store: &Store) -> Result<Option<Stored<Repository>>> {
        match store.repo_known_as(&self.identity())? {
            None => Ok(store.repo_known_as(&self.local_identity())?),
            known => Ok(known),
        }
    }

    pub(crate) fn default_branch(&self) -> Result<DefaultBranch> {
        Ok(self.repo.default_branch(&self.refs)??)
    }
}

pub(crate) struct Project {
    pub clone: LocalClone,
    pub branch: DefaultBranch,
    pub tree: GitTree,
    pub config: RepoConfig,
}

/// Whether a clone becomes the one in which the engine works.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Preference {
    /// A person has asked for work here.
    Always,
    /// Agents come and go in clones of their own, so theirs is used only if it knows more.
    IfAhead,
}

impl Project {
    pub(crate) fn of(clone: LocalClone) -> Result<Self> {
        let project = Self::unconfigured(clone)?;
        Ok(Self { config: RepoConfig::read(&project.tree)?, ..project })
    }

    /// Enough to enrol it and to read its files, even while its config is broken.
    pub(crate) fn unconfigured(clone: LocalClone) -> Result<Self> {
        let branch = clone.default_branch()?;
        let tree = clone.repo.tree(&branch.head);
        Ok(Self { config: RepoConfig::default(), clone, branch, tree })
    }

    pub(crate) fn repo(&self) -> &Repo {
        &self.clone.repo
    }

    pub(crate) fn head(&self) -> &CommitId {
        &self.branch.head
    }

    pub(crate) fn spec(&self, operator: &OperatorConfig) -> Spec {
        let rounds = self.limits(operator).rounds;
        Spec { rounds, ..spec(self.repo(), self.head(), &self.config, operator) }
    }

    pub(crate) fn limits(&self, operator: &OperatorConfig) -> driveby_core::Limits {
        self.config.limits_within(operator.limits_of(&self.clone.identity()))
    }

    pub(crate) fn enrol(&self, store: &Transaction<'_>, preference: Preference) -> Result<RepoId> {
        Ok(self.enrolled(store, preference)?.id)
    }

    pub(crate) fn enrolled(
        &self,
        store: &Transaction<'_>,
        preference: Preference,
    ) -> Result<Stored<Repository>> {
        let (identity, here) = (self.clone.identity(), self.repo().git_dir().to_owned());
        let noticed = event(&Actor::engine(), EventKind::Noticed, here.to_string_lossy());
        let Some(known) = self.clone.stored(store)? else {
            let new = |id| Repository {
                id: RepoId(id),
                identity,
                clones: vec![here],
                forge: None,
                pool: None,
                locks: Vec::new(),
            };
            return Ok(store.insert(new, &noticed)?);
        };
        let mut clones = known.clones.clone();
        let is_the_mirror = known.forge.as_ref().is_some_and(|it| it.mirror == here);
        if clones.first() != Some(&here) && !is_the_mirror {
            let first = preference == Preference::Always || !self.is_within(&known);
            clones.retain(|clone| *clone != here && Repo::open(clone).is_some());
            clones.insert(usize::from(!first).min(clones.len()), here);
            clones.truncate(CLONES_KEPT);
        }
        let updated = Repository { identity, clones, ..known.record.clone() };
        if updated == *known { Ok(known) } else { Ok(store.swap(&known, updated, &noticed)?) }
    }

    /// Whether the engine's clone has all of this one's default branch.
    fn is_within(&self, known: &Repository) -> bool {
        let has_our_head = |clone: LocalClone| -> Result<bool> {
            Ok(clone.repo.is_ancestor(self.head(), &clone.default_branch()?.head)?)
        };
        users_clone(known).and_then(has_our_head).unwrap_or(false)
    }
}

/// Where the engine works: in its own clone, once the repository is connected.
pub(crate) fn working_clone(known: &Repository) -> Result<LocalClone> {
    let Some(connection) = &known.forge else { return users_clone(known) };
    LocalClone::of(Repo::open(&connection.mirror).ok_or_else(|| {
        let message = format!("driveby's own clone of {} is gone", known.identity);
        Error::new(Code::NotARepository, message, "`driveby run --once` makes it again")
    })?)
}

pub(crate) fn users_clone(known: &Repository) -> Result<LocalClone> {
    let repo = known.clones.iter().find_map(|git_dir| Repo::open(git_dir)).ok_or_else(|| {
        let message = format!("no clone of {} is left on this machine", known.identity);
        Error::new(Code::NotARepository, message, "its findings wait; run `driveby run` in a clone")
    });
    LocalClone::of(repo?)
}

/// For running commands. One that is for a fixer comes from [`Project::spec`].
pub(crate) fn spec(
    repo: &Repo,
    base: &CommitId,
    config: &RepoConfig,
    operator: &OperatorConfig,
) -> Spec {
    let setup = config.setup.as_ref().map(|setup| operator.job(&setup.0, None));
    Spec {
        git_dir: repo.git_dir().into(),
        base: base.clone(),
        policy: config.policy(),
        tokens: 0,
        rounds: 1,
        setup: setup.map(|job| Job { hosts: operator.network.setup.clone(), ..job }),
        verify: config.verify.as_ref().map(|verify| operator.job(&verify.0, None)),
    }
}
