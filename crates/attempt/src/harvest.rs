//! Taking a fixer's patch out of its checkout, from outside and without git.

use std::collections::HashMap;
use std::io::ErrorKind;

use driveby_core::{FileChange, MAX_FILE_BYTES, Patch, RepoPath, Tree};
use driveby_sandbox::{Change, Mark, Workspace};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::Fault;

/// Build output counts here, since it is told from edits only afterwards.
const MAX_TOUCHED: usize = 500_000;
/// Far past what the gate accepts; this only bounds what is read into memory.
const MAX_PATCH_BYTES: u64 = 64 << 20;
/// What tools leave behind, even in a repository that does not ignore it.
const TOOL_DIRECTORIES: [&str; 7] = [
    "__pycache__",
    ".pytest_cache",
    ".ruff_cache",
    ".mypy_cache",
    ".venv",
    "node_modules",
    ".cache",
];

/// What changed since `mark` in a checkout of `base` with `test` on top, or why it is too much.
pub(crate) fn harvest(
    workspace: &Workspace,
    mark: &Mark,
    base: &dyn Tree,
    test: &Patch,
) -> Result<Result<Patch, String>, Fault> {
    let touched = match workspace.changes_since(mark, MAX_TOUCHED) {
        Err(error) if error.kind() == ErrorKind::QuotaExceeded => {
            return Ok(Err(error.to_string()));
        }
        touched => touched?,
    };
    let mut ignored = Ignored { base, by_directory: HashMap::new() };
    let (mut patch, mut bytes) = (Patch::default(), 0);
    for (path, change) in touched {
        let before = match test.changes.iter().find(|frozen| frozen.path == path) {
            Some(frozen) => frozen.after.clone(),
            None => base.read(&path)?,
        };
        if before.is_none() && ignored.covers(&path)? {
            continue;
        }
        let after = match change {
            Change::Deleted => None,
            Change::Written { size, .. } => {
                bytes += size;
                if bytes > MAX_PATCH_BYTES {
                    return Ok(Err(format!("it wrote more than {} MiB", MAX_PATCH_BYTES >> 20)));
                }
                Some(workspace.read(&path)?)
            }
        };
        if before != after {
            patch.changes.push(FileChange { path, before, after });
        }
    }
    Ok(Ok(patch))
}

/// The base's ignore rules. The fixer's own edits to them have no say.
struct Ignored<'a> {
    base: &'a dyn Tree,
    by_directory: HashMap<Option<RepoPath>, Gitignore>,
}

impl Ignored<'_> {
    fn covers(&mut self, path: &RepoPath) -> Result<bool, Fault> {
        if path.segments().any(|name| TOOL_DIRECTORIES.contains(&name)) {
            return Ok(true);
        }
        for dir in path.ancestors() {
            let below = path.below(dir.as_ref());
            if !self.by_directory.contains_key(&dir) {
                self.by_directory.insert(dir.clone(), self.rules_in(dir.as_ref())?);
            }
            let verdict = self.by_directory[&dir].matched_path_or_any_parents(below, false);
            if !verdict.is_none() {
                return Ok(verdict.is_ignore());
            }
        }
        Ok(false)
    }

    fn rules_in(&self, dir: Option<&RepoPath>) -> Result<Gitignore, Fault> {
        let read = |name| match RepoPath::within(dir, name) {
            Ok(path) => self.base.read(&path),
            Err(_) => Ok(None),
        };
        let mut rules = GitignoreBuilder::new(".");
        let mut text = read("Cargo.toml")?.map_or("", |_| "/target\n").to_owned();
        if let Some(file) = read(".gitignore")?.filter(|file| file.bytes.len() <= MAX_FILE_BYTES) {
            text.extend(file.text());
        }
        for line in text.lines() {
            // Git too passes over a pattern that it cannot read.
            let _ = rules.add_line(None, line);
        }
        Ok(rules.build().unwrap_or_else(|_| Gitignore::empty()))
    }
}
