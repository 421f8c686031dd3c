//! The default branch and the open branches, as one watch finds them.

use std::path::PathBuf;

use driveby_core::insight::Developer;
use driveby_core::{CommitId, Connection, Repository};
use driveby_forge::OpenPull;
use driveby_git::{DefaultBranch, Repo};
use driveby_watch::signals::OpenBranch;

use super::Guest;
use crate::config::RepoConfig;
use crate::link::Link;
use crate::project::{LocalClone, Project};
use crate::{Engine, Error, Result, mirror};

const OUR_PREFIX: &str = "driveby/";

pub(super) struct Scene<'a> {
    /// In driveby's own clone once the repository is connected, and otherwise in the person's.
    pub project: Project,
    /// The git directory of the person's clone.
    pub clone: PathBuf,
    pub developer: Developer,
    /// Set if `clone` is a server's, and the developer is elsewhere.
    pub guest: Option<Guest>,
    /// Without a remote's name.
    pub default_name: String,
    pub local_branches: Vec<OpenBranch>,
    /// The remote's branches, or on a forge the pull requests.
    pub other_branches: Vec<OpenBranch>,
    pub pulls: Vec<OpenPull>,
    pub link: Option<Link<'a>>,
    /// What is missing from it. With any, a branch that is not listed may still be open.
    pub faults: Vec<Error>,
}

impl<'a> Scene<'a> {
    pub(super) fn of(engine: &'a Engine, repo: &Repository, clone: LocalClone) -> Result<Self> {
        let mut scene = match &repo.forge {
            Some(connection) => Self::on_forge(engine, repo, connection, &clone)?,
            None => Self::in_clone(Project::of(clone)?)?,
        };
        // The operator may have given our branches other names.
        let mut ours = Vec::new();
        for OpenBranch { name, .. } in scene.branches() {
            if !engine.store()?.proposals_on_branch(repo.id, &name)?.is_empty() {
                ours.push(name);
            }
        }
        scene.local_branches.retain(|branch| !ours.contains(&branch.name));
        scene.other_branches.retain(|branch| !ours.contains(&branch.name));
        scene.pulls.retain(|pull| !ours.contains(&as_branch(pull).name));
        Ok(scene)
    }

    /// The branches of a server's clone are no guest's own.
    pub(super) fn seen_by(mut self, guest: Option<Guest>) -> Self {
        if let Some(guest) = &guest {
            self.developer = guest.developer.clone();
            let local = std::mem::take(&mut self.local_branches);
            self.other_branches.extend(local.into_iter().filter(|_| self.link.is_none()));
        }
        Self { guest, ..self }
    }

    fn in_clone(project: Project) -> Result<Self> {
        let refs = &project.clone.refs;
        let default_name = refs.plain_name(&project.branch).to_owned();
        Ok(Self {
            clone: project.repo().git_dir().into(),
            developer: project.clone.developer(),
            guest: None,
            local_branches: others(refs.local_branches(), &default_name),
            other_branches: others(refs.remote_branches(), &default_name),
            pulls: Vec::new(),
            link: None,
            faults: Vec::new(),
            default_name,
            project,
        })
    }

    /// It fetches objects and moves no ref, since the engine may be at work in the same mirror.
    fn on_forge(
        engine: &'a Engine,
        repo: &Repository,
        connection: &Connection,
        clone: &LocalClone,
    ) -> Result<Self> {
        let link = Link::to(engine, &repo.identity, &connection.address)?;
        let (forge, name) = (link.forge(), link.forge().repository()?.default_branch);
        let (mirror, head) = match (Repo::open(&connection.mirror), forge.branch_head(&name)?) {
            (Some(mirror), Some(head)) => (LocalClone::of(mirror)?, head),
            _ => {
                let made = mirror::refresh(&link, &repo.identity, connection, Some(clone))?;
                (made.clone, made.branch.head)
            }
        };
        let lacks = |commit: &CommitId| {
            Ok::<_, Error>(mirror.repo.resolve_quickly(commit.as_str())?.is_none())
        };
        let fetch = |commit: &CommitId| -> Result<()> {
            if lacks(commit)? {
                mirror.repo.fetch_commit(mirror::remote(&forge.git_access(None)?), commit)?;
            }
            Ok(())
        };
        fetch(&head)?;
        let mut pulls = forge.open_pulls(&name)?;
        pulls.retain(|pull| !pull.branch.starts_with(OUR_PREFIX));
        let local_branches = others(clone.refs.local_branches(), &name);
        let mut faults = Vec::new();
        for pull in &pulls {
            let subject = format!("pull request {}", pull.number);
            faults.extend(fetch(&pull.head).err().map(|fault| fault.about(&subject)));
        }
        for OpenBranch { name, head, .. } in &local_branches {
            if lacks(head)? {
                let copied = mirror.repo.copy_commit(&clone.repo, head);
                faults.extend(copied.err().map(|fault| Error::from(fault).about(name)));
            }
        }
        let (tree, branch) = (mirror.repo.tree(&head), DefaultBranch { name: name.clone(), head });
        Ok(Self {
            project: Project { config: RepoConfig::read(&tree)?, clone: mirror, branch, tree },
            clone: clone.repo.git_dir().into(),
            developer: clone.developer(),
            guest: None,
            default_name: name,
            other_branches: pulls.iter().map(as_branch).collect(),
            local_branches,
            pulls,
            link: Some(link),
            faults,
        })
    }

    pub(super) fn branches(&self) -> Vec<OpenBranch> {
        [&self.local_branches[..], &self.other_branches].concat()
    }
}

/// Anyone may name a branch in a fork, and so make it pass for one of the repository's own.
pub(super) fn as_branch(pull: &OpenPull) -> OpenBranch {
    let in_fork = pull.is_from_a_fork.then(|| format!("pull/{}", pull.number.0));
    let name = in_fork.unwrap_or_else(|| pull.branch.clone());
    OpenBranch { name, head: pull.head.clone(), pull: Some(pull.number) }
}

/// Without the default branch and our own.
pub(super) fn others<'b>(
    branches: impl Iterator<Item = (&'b str, &'b CommitId)>,
    default: &str,
) -> Vec<OpenBranch> {
    let others = branches.filter(|(name, _)| *name != default && !name.starts_with(OUR_PREFIX));
    others
        .map(|(name, head)| OpenBranch { name: name.into(), head: head.clone(), pull: None })
        .collect()
}
