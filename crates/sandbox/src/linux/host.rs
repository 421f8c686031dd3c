//! The caller's environment, of which only chosen parts reach a job.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fmt};

pub(super) struct Host {
    variables: BTreeMap<String, String>,
    pub home: Option<PathBuf>,
}

/// The variables may be secrets.
impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("home", &self.home).finish_non_exhaustive()
    }
}

impl Host {
    pub(super) fn current() -> Self {
        let variables = env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect();
        Self { variables, home: env::home_dir().filter(|home| home.is_absolute()) }
    }

    pub(super) fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The variable's value, if that is an absolute path to something.
    pub(super) fn path_in(&self, name: &str) -> Option<PathBuf> {
        self.variable(name).map(PathBuf::from).filter(|path| path.is_absolute() && path.exists())
    }

    pub(super) fn in_home(&self, relative: &str) -> Option<PathBuf> {
        self.home.as_ref().map(|home| home.join(relative)).filter(|path| path.exists())
    }

    /// Whether showing `path` would show the whole home directory.
    pub(super) fn holds_home(&self, path: &Path) -> bool {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let path = real(path);
        path.parent().is_none() || self.home.as_ref().is_some_and(|h| real(h).starts_with(&path))
    }

    /// `PATH` without its relative entries, which could point into a repository.
    pub(super) fn search_path(&self) -> impl Iterator<Item = PathBuf> {
        let path = self.variable("PATH").unwrap_or("/usr/local/bin:/usr/bin:/bin");
        env::split_paths(path).filter(|dir| dir.is_absolute())
    }

    pub(super) fn find_program(&self, name: &str) -> Option<PathBuf> {
        self.search_path().map(|dir| dir.join(name)).find(|path| path.is_file())
    }
}
