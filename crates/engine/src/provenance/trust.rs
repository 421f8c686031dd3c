//! Whose signatures count, and whose config a rerun follows. Never the commit's own.

use driveby_core::CommitId;
use driveby_git::{DefaultBranch, Repo};

use super::{Keyring, PublicKey};
use crate::config::{REPO_CONFIG, RepoConfig};
use crate::project::LocalClone;
use crate::{Engine, Result};

pub(crate) struct Trust {
    /// Each with where it is listed.
    keys: Vec<(PublicKey, String)>,
    pub default_branch: Option<DefaultBranch>,
    pub config: RepoConfig,
}

impl Trust {
    pub(crate) fn for_commit(engine: &Engine, clone: &LocalClone, tip: &CommitId) -> Result<Self> {
        let default_branch = match clone.repo.default_branch(&clone.refs)? {
            // In a clone of one branch, the best guess at the default is the branch under test.
            Ok(guess)
                if clone.refs.is_a_guess(&guess) && clone.repo.is_ancestor(tip, &guess.head)? =>
            {
                None
            }
            found => found.ok(),
        };
        let mut keys = Vec::new();
        let mut add = |listed: &[PublicKey], place: &str| {
            keys.extend(listed.iter().map(|key| (*key, place.to_owned())));
        };
        add(&Keyring::of(&engine.home).public_keys()?, "your driveby home");
        add(&engine.config()?.trusted_keys, "your config.toml");
        let mut config = RepoConfig::default();
        if let Some(branch) = &default_branch {
            config = RepoConfig::read(&clone.repo.tree(&branch.head))?;
            add(&config.trusted_keys, &format!("{REPO_CONFIG} on {}", branch.name));
        }
        Ok(Self { keys, default_branch, config })
    }

    pub(crate) fn add(&mut self, keys: impl IntoIterator<Item = PublicKey>, place: &str) {
        self.keys.extend(keys.into_iter().map(|key| (key, place.to_owned())));
    }

    pub(super) fn source_of(&self, key: &PublicKey) -> Option<&str> {
        self.keys.iter().find(|(trusted, _)| trusted == key).map(|(_, place)| place.as_str())
    }

    pub(crate) fn is_on_default_branch(&self, repo: &Repo, commit: &CommitId) -> Result<bool> {
        let Some(branch) = &self.default_branch else { return Ok(false) };
        Ok(repo.is_ancestor(commit, &branch.head)?)
    }
}
