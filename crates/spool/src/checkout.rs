//! What a checkout's own files say about it. Starting git would take longer than all of a capture.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};

use crate::environment;

const MAX_SMALL_FILE_BYTES: u64 = 1 << 20;
const MAX_PACKED_REFS_BYTES: u64 = 256 << 20;
const MAX_SYMBOLIC_DEPTH: usize = 5;

pub(crate) struct Checkout {
    /// The one that holds HEAD.
    own_dir: PathBuf,
    /// The one that all worktrees share.
    pub common_dir: PathBuf,
    pub work_tree: Option<PathBuf>,
}

impl Checkout {
    pub(crate) fn around(dir: &Path) -> Option<Self> {
        let Some(named) = environment::path("GIT_DIR") else { return Self::above(dir) };
        let named = Self::open(&dir.join(named), None)?;
        let work_tree = match environment::path("GIT_WORK_TREE") {
            Some(root) => dir.join(root).canonicalize().ok(),
            None => Self::above(dir)
                .filter(|it| it.own_dir == named.own_dir)
                .and_then(|it| it.work_tree),
        };
        Some(Self { work_tree, ..named })
    }

    fn above(dir: &Path) -> Option<Self> {
        let ceilings = std::env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
        let ceilings: Vec<_> = std::env::split_paths(&ceilings).collect();
        let reach =
            dir.ancestors().take_while(|up| *up == dir || ceilings.iter().all(|it| it != up));
        reach.into_iter().find_map(|up| Self::at(up).or_else(|| Self::open(up, None)))
    }

    pub(crate) fn at(root: &Path) -> Option<Self> {
        Self::open(&root.join(".git"), Some(root.into()))
    }

    /// `path` is a git directory, or a file that names one.
    fn open(path: &Path, work_tree: Option<PathBuf>) -> Option<Self> {
        let own_dir = match read(path) {
            Some(link) => path.parent()?.join(link.strip_prefix("gitdir:")?.trim()),
            None => path.into(),
        };
        own_dir.join("HEAD").symlink_metadata().ok()?;
        let common_dir = own_dir.join(read(&own_dir.join("commondir")).unwrap_or_default());
        let (own_dir, common_dir) = (own_dir.canonicalize().ok()?, common_dir.canonicalize().ok()?);
        common_dir.join("objects").is_dir().then_some(Self { own_dir, common_dir, work_tree })
    }

    /// `None` before the first commit, and where refs are kept in a reftable.
    pub(crate) fn head(&self) -> Option<String> {
        let mut value = read(&self.own_dir.join("HEAD"))?;
        for _ in 0..MAX_SYMBOLIC_DEPTH {
            let Some(name) = value.strip_prefix("ref:").map(str::trim) else { break };
            if !name.starts_with("refs/") || name.contains("..") {
                return None;
            }
            let loose =
                [&self.own_dir, &self.common_dir].iter().find_map(|it| read(&it.join(name)));
            value = loose.or_else(|| self.packed(name))?;
        }
        is_commit_id(&value).then_some(value)
    }

    fn packed(&self, name: &str) -> Option<String> {
        let file = open(&self.common_dir.join("packed-refs"))?.take(MAX_PACKED_REFS_BYTES);
        BufReader::new(file).split(b'\n').map_while(Result::ok).find_map(|line| {
            let id = line.trim_ascii_end().strip_suffix(name.as_bytes())?.strip_suffix(b" ")?;
            String::from_utf8(id.into()).ok()
        })
    }

    /// The address of `origin`, or else of its first remote by name, without credentials. It must
    /// be the one that the clone is known by, or its records would pass for another's.
    pub(crate) fn remote(&self) -> Option<String> {
        let config = read(&self.common_dir.join("config"))?;
        remote_in(&config).map(without_credentials)
    }
}

/// The work trees of the clone whose common git directory is `git_dir`. Some may be gone.
pub fn work_trees(git_dir: &Path) -> Vec<PathBuf> {
    let config = read(&git_dir.join("config")).unwrap_or_default();
    let named = settings(&config, "core", "worktree").next().map(|(_, root)| git_dir.join(root));
    let main =
        named.or_else(|| Some(git_dir.parent().filter(|_| git_dir.ends_with(".git"))?.into()));
    let linked = git_dir.join("worktrees").read_dir().into_iter().flatten().filter_map(|entry| {
        let own_dir = entry.ok()?.path();
        Some(own_dir.join(read(&own_dir.join("gitdir"))?).parent()?.into())
    });
    main.into_iter().chain(linked).filter_map(|root: PathBuf| root.canonicalize().ok()).collect()
}

pub(crate) fn is_commit_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn without_credentials(url: &str) -> String {
    let url = url.split(['?', '#']).next().unwrap_or_default();
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    // A password may hold a slash, so only a local path keeps what stands before an `@`.
    let is_local = rest.starts_with(['/', '.']);
    format!("{scheme}{}", &rest[rest.rfind('@').filter(|_| !is_local).map_or(0, |at| at + 1)..])
}

fn remote_in(config: &str) -> Option<&str> {
    let remotes = settings(config, "remote", "url");
    remotes.min_by_key(|(name, _)| (*name != "origin", *name)).map(|(_, url)| url)
}

/// Each value of `key` in a git config, with its subsection. Includes are not followed.
fn settings<'a>(
    config: &'a str,
    section: &'a str,
    key: &'a str,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    let mut subsection = None;
    config.lines().map(str::trim).filter_map(move |line| {
        if let Some((header, _)) = line.strip_prefix('[').and_then(|it| it.split_once(']')) {
            let (name, rest) = header.split_once(' ').unwrap_or((header, ""));
            subsection = name.eq_ignore_ascii_case(section).then(|| rest.trim().trim_matches('"'));
            return None;
        }
        let (name, value) = line.split_once('=')?;
        let subsection = subsection.filter(|_| name.trim().eq_ignore_ascii_case(key))?;
        Some((subsection, value.trim().trim_matches('"')))
    })
}

/// Only a regular file, since a pipe in its place would never end.
fn open(path: &Path) -> Option<File> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty()).ok()?);
    file.metadata().ok()?.is_file().then_some(file)
}

fn read(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    open(path)?.take(MAX_SMALL_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_remote_is_origin_or_the_first_by_name_and_its_first_url_counts() {
        let others = "[remote \"up-old\"]\nurl = a\n[remote \"up\"]\nurl = b\nurl = c\n";
        assert_eq!(remote_in(others), Some("b"));
        assert_eq!(remote_in(&format!("{others}[remote \"origin\"]\nurl = d\n")), Some("d"));
        assert_eq!(remote_in("[core]\nurl = a\n"), None);
    }
}
