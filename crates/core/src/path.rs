//! Paths inside a repository.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A relative, `/`-separated path that cannot leave the repository or enter its `.git`.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String", into = "String")]
pub struct RepoPath(String);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a path inside a repository")]
pub struct InvalidPath(pub String);

impl RepoPath {
    pub fn new(path: impl Into<String>) -> Result<Self, InvalidPath> {
        let path = path.into();
        let is_name = |part: &str| {
            !matches!(part, "" | "." | "..")
                && !part.eq_ignore_ascii_case(".git")
                && !part.contains('\0')
        };
        if path.split('/').all(is_name) { Ok(Self(path)) } else { Err(InvalidPath(path)) }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn segments(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split('/')
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    /// What follows the last dot of the file name, as written. `.gitignore` has none.
    pub fn extension(&self) -> Option<&str> {
        self.file_name().rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map(|(_, ext)| ext)
    }

    /// The directory that holds this path; `None` is the repository's root.
    pub fn parent(&self) -> Option<Self> {
        self.0.rsplit_once('/').map(|(dir, _)| Self(dir.to_owned()))
    }

    /// The directories above it, nearest first. The last is the root.
    pub fn ancestors(&self) -> impl Iterator<Item = Option<Self>> + use<> {
        std::iter::successors(self.parent(), Self::parent).map(Some).chain([None])
    }

    /// The part of it below `dir`, which is one of its [`RepoPath::ancestors`].
    pub fn below(&self, dir: Option<&Self>) -> &str {
        &self.0[dir.map_or(0, |dir| dir.0.len() + 1)..]
    }

    /// Where `reference`, which may hold `.` and `..`, leads from `dir`. `None` if that is the root
    /// or outside the repository.
    pub fn resolve(dir: Option<&Self>, reference: &str) -> Option<Self> {
        let mut segments: Vec<_> = dir.into_iter().flat_map(Self::segments).collect();
        for segment in reference.split('/') {
            match segment {
                "" | "." => {}
                ".." => _ = segments.pop()?,
                name => segments.push(name),
            }
        }
        Self::new(segments.join("/")).ok()
    }

    /// `name` below `dir`, where `None` is the repository's root.
    pub fn within(dir: Option<&Self>, name: &str) -> Result<Self, InvalidPath> {
        Self::new(dir.map_or_else(|| name.to_owned(), |dir| format!("{dir}/{name}")))
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::str::FromStr for RepoPath {
    type Err = InvalidPath;

    fn from_str(path: &str) -> Result<Self, InvalidPath> {
        Self::new(path)
    }
}

impl TryFrom<String> for RepoPath {
    type Error = InvalidPath;

    fn try_from(path: String) -> Result<Self, InvalidPath> {
        Self::new(path)
    }
}

impl From<RepoPath> for String {
    fn from(path: RepoPath) -> Self {
        path.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_cannot_leave_the_repository_or_enter_its_git_directory() {
        for path in ["", "/etc", "a/", "a//b", "../a", "a/./b", ".git/config", "a/.GIT/x", "a\0"] {
            assert!(RepoPath::new(path).is_err(), "{path:?}");
        }
        assert!(RepoPath::new(".github/über uns.md").is_ok());
    }

    #[test]
    fn a_path_is_seen_from_each_directory_above_it() {
        let path = RepoPath::new("a/b/c.md").unwrap();
        let seen: Vec<_> = path.ancestors().map(|dir| path.below(dir.as_ref())).collect();
        assert_eq!(seen, ["c.md", "b/c.md", "a/b/c.md"]);
    }

    #[test]
    fn a_reference_resolves_only_within_the_repository() {
        let dir = RepoPath::new("a/b").unwrap();
        let resolve = |reference| RepoPath::resolve(Some(&dir), reference).map(String::from);
        assert_eq!(resolve("./../c//d.md").as_deref(), Some("a/c/d.md"));
        assert_eq!(["../..", "../../../a", "../../.git/config"].map(resolve), [None, None, None]);
    }

    #[test]
    fn a_leading_dot_starts_no_extension() {
        assert_eq!(RepoPath::new("a.b/.gitignore").unwrap().extension(), None);
        assert_eq!(RepoPath::new("a/x.test.ts").unwrap().extension(), Some("ts"));
    }
}
