//! `driveby gate`: the gate alone, on any two commits. It needs no home, store or model.

use std::path::{Component, Path, PathBuf};

use driveby_core::{Class, CommitId, Judgement, Reason, RepoPath, Scope, Verdict};
use driveby_git::Repo;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::merge::judge_merge;
use crate::{Code, Error, Result};

/// Judges what merging `head` into `base` would change.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Judge {
    pub base: String,
    pub head: String,
    /// With none, any file may change.
    pub scope: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Judged {
    pub verdict: Verdict,
    pub class: Class,
    pub reasons: Vec<Reason>,
    pub base: CommitId,
    pub head: CommitId,
    /// Where `head` left `base`. With none, the two were compared as they are.
    pub merge_base: Option<CommitId>,
}

impl Judge {
    /// It takes no engine, so that it works on a machine with no home directory.
    pub fn in_directory(&self, dir: &Path) -> Result<Judged> {
        let repo = Repo::discover_to_read(dir)?;
        let (base, head) = (commit(&repo, &self.base)?, commit(&repo, &self.head)?);
        let scope = scope(&self.scope, dir, repo.work_tree().unwrap_or(dir))?;
        let (Judgement { verdict, class, reasons, .. }, merge_base) =
            judge_merge(&repo, &base, &head, &scope)?;
        Ok(Judged { verdict, class, reasons, base, head, merge_base })
    }
}

fn commit(repo: &Repo, revision: &str) -> Result<CommitId> {
    let revision = revision.trim();
    // Git fails outright on some revisions, such as `@{upstream}` where there is none.
    repo.resolve_quickly(revision).ok().flatten().ok_or_else(|| {
        let hint = match repo.is_shallow() {
            true => "this clone is shallow: fetch that commit first",
            false => "name a branch, tag or commit of this clone; fetch it first if need be",
        };
        Error::new(Code::NotFound, format!("there is no commit {revision:?}"), hint)
    })
}

/// Paths count from the caller's directory, as they do for git. They need not exist.
fn scope(typed: &[String], dir: &Path, root: &Path) -> Result<Scope> {
    let mut paths = Vec::new();
    let mut is_everything = typed.is_empty();
    for typed in typed {
        let full = dir.join(typed).components().fold(PathBuf::new(), |mut so_far, component| {
            match component {
                Component::ParentDir => drop(so_far.pop()),
                name => so_far.push(name),
            }
            so_far
        });
        let below = full.strip_prefix(root).ok().and_then(Path::to_str);
        match below.filter(|_| !typed.is_empty()).map(|below| (below, RepoPath::new(below))) {
            Some(("", _)) => is_everything = true,
            Some((_, Ok(path))) => paths.push(path),
            _ => {
                let message = format!("the scope {typed:?} is not a path in the repository");
                return Err(Error::new(Code::Usage, message, "name a file or directory in it"));
            }
        }
    }
    Ok(if is_everything { Scope::Anywhere } else { Scope::Paths(paths) })
}
