//! driveby's own clone of a connected repository. Fetches and pushes happen there, so the user's
//! clone needs no credential and its config has no say in where one goes.

use driveby_core::Connection;
use driveby_forge::GitAccess;
use driveby_git::{DefaultBranch, Remote, Repo};

use crate::link::Link;
use crate::project::{LocalClone, Project};
use crate::{Code, Error, Result};

pub(crate) fn remote(access: &GitAccess) -> Remote<'_> {
    Remote { url: &access.url, authorization: access.authorization.expose() }
}

/// The mirror at the forge's default branch. It is made if it is missing, from `seed` as far as that
/// goes, and nothing is fetched unless the branch has moved.
pub(crate) fn refresh(
    link: &Link<'_>,
    identity: &str,
    connection: &Connection,
    seed: Option<&LocalClone>,
) -> Result<Project> {
    let forge = link.forge();
    let branch = forge.repository()?.default_branch;
    let head = forge.branch_head(&branch)?.ok_or_else(|| {
        let message = format!("{} has no branch {branch}", connection.address.project);
        Error::new(Code::NoDefaultBranch, message, "push a first commit to it")
    })?;
    let format = head.object_format();
    let mirror = LocalClone::of(Repo::mirror(&connection.mirror, identity, format)?)?;
    let known = mirror.default_branch().ok().filter(|known| known.name == branch);
    if known.as_ref().is_some_and(|known| known.head == head) {
        return Project::of(mirror);
    }
    let LocalClone { repo, .. } = mirror;
    repo.tidy(&branch)?;
    if known.is_none() {
        if let Some(seed) = seed.filter(|seed| !seed.repo.is_shallow())
            && let Ok(theirs) = seed.default_branch()
            && repo.copy_commit(&seed.repo, &theirs.head).is_ok()
        {
            // Git asks only for what no ref has.
            repo.force_ref("refs/driveby/seed", &theirs.head)?;
        }
        repo.name_default_branch(&branch)?;
    }
    repo.fetch_branch(remote(&forge.git_access(None)?), &branch)?;
    Project::of(LocalClone::of(repo)?)
}

/// The mirror at any branch of the forge's, under the default branch's config. `None` if there is
/// no such branch.
pub(crate) fn at_branch(link: &Link<'_>, default: &Project, name: &str) -> Result<Option<Project>> {
    let (repo, full_name) = (default.repo(), format!("refs/heads/{name}"));
    let Some(head) = link.forge().branch_head(name)? else { return Ok(None) };
    if repo.resolve(&full_name)?.as_ref() != Some(&head) {
        repo.tidy(name)?;
        repo.fetch_branch(remote(&link.forge().git_access(None)?), name)?;
    }
    let Some(head) = repo.resolve(&full_name)? else { return Ok(None) };
    let project = Project::of(LocalClone::of(repo.clone())?)?;
    Ok(Some(Project {
        tree: repo.tree(&head),
        branch: DefaultBranch { name: name.into(), head },
        ..project
    }))
}
