//! A repository's refs and remotes, and which branch is its default.

use std::collections::BTreeMap;

use driveby_core::CommitId;

use crate::{GitError, Repo, remote};

const USUAL_NAMES: [&str; 4] = ["main", "master", "trunk", "develop"];

/// Branches, remotes and driveby's own refs, as they were at one moment.
#[derive(Clone, Debug, Default)]
pub struct Refs {
    tips: BTreeMap<String, CommitId>,
    /// Symbolic refs, such as `refs/remotes/origin/HEAD`.
    aliases: BTreeMap<String, String>,
    config: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DefaultBranch {
    /// As a person would name it: `main`, or `origin/main` when that is ahead.
    pub name: String,
    pub head: CommitId,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoDefaultBranch {
    #[error("the repository has no branch with a commit on it")]
    NoBranches,
    #[error("driveby.defaultBranch names {0:?}, but there is no such branch")]
    Misconfigured(String),
    #[error("it is unclear which of {} is the default branch", .0.join(", "))]
    Ambiguous(Vec<String>),
}

impl Refs {
    pub fn tip(&self, full_name: &str) -> Option<&CommitId> {
        self.tips.get(full_name)
    }

    pub fn user_email(&self) -> Option<&str> {
        self.config.get("user.email").map(|email| email.trim()).filter(|email| !email.is_empty())
    }

    pub fn local_branches(&self) -> impl Iterator<Item = (&str, &CommitId)> {
        self.tips.iter().filter_map(|(name, tip)| Some((name.strip_prefix("refs/heads/")?, tip)))
    }

    /// Those of the repository's own remote, without its name.
    pub fn remote_branches(&self) -> impl Iterator<Item = (&str, &CommitId)> {
        let prefix = self.remote_prefix();
        let tips = self.tips.iter().filter(|(name, _)| !self.aliases.contains_key(*name));
        tips.filter_map(move |(name, tip)| Some((name.strip_prefix(&prefix)?, tip)))
    }

    /// `main`, for `origin/main` too.
    pub fn plain_name<'a>(&self, branch: &'a DefaultBranch) -> &'a str {
        let prefix = self.remote_prefix();
        branch.name.strip_prefix(prefix.trim_start_matches("refs/remotes/")).unwrap_or(&branch.name)
    }

    /// Whether `branch` was taken for the default only because it is the first or the only one.
    pub fn is_a_guess(&self, branch: &DefaultBranch) -> bool {
        let (prefix, name) = (self.remote_prefix(), self.plain_name(branch));
        let is_configured = ["driveby.defaultbranch", "init.defaultbranch"]
            .iter()
            .any(|key| self.config.get(*key).is_some_and(|configured| configured == name));
        let is_remote_head = self.aliases.get(&format!("{prefix}HEAD")) == Some(&(prefix + name));
        !(is_configured || is_remote_head || USUAL_NAMES.contains(&name))
    }

    /// As it is configured, so it may hold a password.
    pub fn remote_url(&self) -> Option<&str> {
        self.remote().map(|(_, url)| url)
    }

    /// `origin`, or else the first remote by name. The spool must choose the same one.
    fn remote(&self) -> Option<(&str, &str)> {
        let remotes = self.config.iter().filter_map(|(key, url)| {
            Some((key.strip_prefix("remote.")?.strip_suffix(".url")?, url.as_str()))
        });
        remotes.min_by_key(|(name, _)| (*name != "origin", *name))
    }

    fn remote_prefix(&self) -> String {
        format!("refs/remotes/{}/", self.remote().map_or("origin", |(name, _)| name))
    }

    /// Local and remote branch names, without our own.
    fn branch_names(&self) -> Vec<&str> {
        let remote = self.remote_prefix();
        let mut names: Vec<&str> = (self.tips.keys())
            .filter_map(|name| name.strip_prefix("refs/heads/").or(name.strip_prefix(&remote)))
            .filter(|name| *name != "HEAD" && !name.starts_with("driveby/"))
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

impl Repo {
    pub fn refs(&self) -> Result<Refs, GitError> {
        let keys = r"^(remote\..*\.url|init\.defaultbranch|driveby\.defaultbranch|user\.email)$";
        let config = self.git("config").args(["-z", "--get-regexp", keys]);
        let list = self.git("for-each-ref").args(["--format=%(objectname) %(refname) %(symref)"]);
        let list = list.args(["refs/heads", "refs/remotes", "refs/driveby"]);
        let (config, list) = std::thread::scope(|scope| {
            let config = scope.spawn(|| config.answer());
            let list = list.text();
            (config.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), list)
        });

        let mut refs = Refs::default();
        for setting in String::from_utf8_lossy(&config?.unwrap_or_default()).split('\0') {
            let Some((key, value)) = setting.split_once('\n') else { continue };
            // Git fetches from the first of a remote's URLs. Of any other key, the last value wins.
            if !key.starts_with("remote.") || !refs.config.contains_key(key) {
                refs.config.insert(key.into(), value.into());
            }
        }
        for line in list?.lines() {
            let [id, name, ref target @ ..] = line.split(' ').collect::<Vec<_>>()[..] else {
                return Err(GitError::Unexpected(line.into()));
            };
            refs.tips.insert(name.into(), id.parse()?);
            if let Some(target) = target.first().filter(|target| !target.is_empty()) {
                refs.aliases.insert(name.into(), (*target).into());
            }
        }
        Ok(refs)
    }

    /// The normalised address of the repository's remote, if it has one.
    pub fn remote_identity(&self, refs: &Refs) -> Option<String> {
        let clone = self.git_dir().parent().unwrap_or(self.git_dir());
        refs.remote().map(|(_, url)| remote::normalise(url, clone))
    }

    /// The default branch at its newest: the remote's copy if it has all that the local one has.
    pub fn default_branch(
        &self,
        refs: &Refs,
    ) -> Result<Result<DefaultBranch, NoDefaultBranch>, GitError> {
        let name = match self.default_branch_name(refs) {
            Ok(name) => name,
            Err(why) => return Ok(Err(why)),
        };
        let tracking = refs.remote_prefix() + name;
        let remote = |head: &CommitId| DefaultBranch {
            name: tracking.trim_start_matches("refs/remotes/").into(),
            head: head.clone(),
        };
        Ok(match (refs.tip(&format!("refs/heads/{name}")), refs.tip(&tracking)) {
            (Some(ours), Some(theirs)) if ours != theirs && self.is_ancestor(ours, theirs)? => {
                Ok(remote(theirs))
            }
            (Some(ours), _) => Ok(DefaultBranch { name: name.into(), head: ours.clone() }),
            (None, Some(theirs)) => Ok(remote(theirs)),
            (None, None) => Err(NoDefaultBranch::Misconfigured(name.into())),
        })
    }

    fn default_branch_name<'a>(&self, refs: &'a Refs) -> Result<&'a str, NoDefaultBranch> {
        if let Some(configured) = refs.config.get("driveby.defaultbranch") {
            return Ok(configured);
        }
        let names = refs.branch_names();
        let prefix = refs.remote_prefix();
        let remote_head = refs.aliases.get(&format!("{prefix}HEAD"));
        let hinted = (remote_head.and_then(|target| target.strip_prefix(&prefix)).into_iter())
            .chain(refs.config.get("init.defaultbranch").map(String::as_str))
            .chain(USUAL_NAMES[..2].iter().copied())
            .find(|hint| names.contains(hint));
        let first = || names.iter().copied().find(|name| self.was_first_branch(name));
        let usual = || USUAL_NAMES.into_iter().find(|name| names.contains(name));
        hinted.or_else(first).or_else(usual).map_or_else(
            || match names[..] {
                [] => Err(NoDefaultBranch::NoBranches),
                [only] => Ok(only),
                _ => Err(NoDefaultBranch::Ambiguous(
                    names.iter().take(5).map(|name| (*name).to_owned()).collect(),
                )),
            },
            Ok,
        )
    }

    /// Whether the branch's reflog begins with the clone or with the first commit.
    fn was_first_branch(&self, name: &str) -> bool {
        let log = std::fs::read(self.git_dir().join("logs/refs/heads").join(name));
        let log = String::from_utf8_lossy(&log.unwrap_or_default()).into_owned();
        let first = log.lines().next().and_then(|line| line.split_once('\t'));
        first
            .is_some_and(|(_, why)| why.starts_with("commit (initial)") || why.starts_with("clone"))
    }
}
