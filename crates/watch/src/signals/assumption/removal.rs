//! What one commit took away.

use std::collections::BTreeSet;

use driveby_core::{ReadError, RepoPath, Tree};
use driveby_git::Repo;
use serde::{Deserialize, Serialize};

use super::definitions::{Kind, definitions};
use super::derived;
use crate::signals::Change;
use crate::signals::role::{Role, is_one_of};
use crate::signals::text::{Source, hunks, is_word_char};

/// Of a sweeping change, only so much is followed up.
const MAX_FILES: usize = 300;
const MAX_REMOVALS: usize = 400;
const MANY_FLAGS: usize = 3;
/// A directory that holds nothing else is filled by a build or at run time.
const PLACEHOLDERS: &str = ".gitkeep .keep .gitignore index.html";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Removal {
    pub kind: Kind,
    pub name: String,
    /// The file that defined it, or the path itself.
    pub from: RepoPath,
    pub successor: Option<String>,
}

impl Removal {
    pub(super) fn is_path(&self) -> bool {
        matches!(self.kind, Kind::File | Kind::Directory)
    }

    /// Text that any mention of it has.
    pub(super) fn needle(&self) -> &str {
        match self.kind {
            Kind::File => self.module().unwrap_or(self.from.file_name()),
            Kind::Directory => self.from.file_name(),
            _ => &self.name,
        }
    }

    /// The name by which a removed file was imported, in languages where no compiler checks that.
    pub(super) fn module(&self) -> Option<&str> {
        let (stem, extension) = self.from.file_name().rsplit_once('.')?;
        let is_module = matches!(extension, "py" | "js" | "mjs" | "cjs" | "ts" | "tsx" | "rb");
        (self.kind == Kind::File && is_module && stem.len() > 2).then_some(stem)
    }

    pub(super) fn written(&self, name: &str) -> String {
        if self.kind == Kind::Flag { format!("--{name}") } else { name.into() }
    }
}

pub(super) fn removals(repo: &Repo, change: &Change) -> Result<Vec<Removal>, ReadError> {
    let (old_tree, new_tree) = (repo.tree(&change.parent), repo.tree(&change.commit.id));
    let mut removals = paths(change, &new_tree)?;
    let (mut defined, mut prefixes) = (BTreeSet::new(), BTreeSet::new());
    let mut written = Vec::new();
    let defines = |path: &RepoPath| matches!(Role::of(path), Role::Code | Role::Script);
    for file in change.files.iter().filter(|it| it.paths().any(defines)).take(MAX_FILES) {
        let read = |tree, path: &Option<RepoPath>| match path {
            Some(path) => Source::read(tree, path),
            None => Ok(None),
        };
        let (old, new) = (read(&old_tree, &file.before)?, read(&new_tree, &file.after)?);
        let [old_lines, new_lines] =
            [&old, &new].map(|it| it.as_ref().map(Source::lines).unwrap_or_default());
        let quoted = new_lines.iter().flat_map(|line| line.split(['"', '\'']));
        prefixes.extend(quoted.filter(|it| it.ends_with('_')).map(str::to_owned));
        let first = removals.len();
        for hunk in hunks(&old_lines, &new_lines) {
            // An attribute may lie above the line that changed.
            let around = |lines: &[&str], range: std::ops::Range<usize>| {
                definitions(&lines[range.start.saturating_sub(4)..lines.len().min(range.end + 3)])
            };
            let (before, after) = (around(&old_lines, hunk.old), around(&new_lines, hunk.new));
            defined.extend(after.iter().map(|(kind, name, _)| (*kind, name.clone())));
            let Some(old) = old.as_ref().filter(|it| matches!(it.role, Role::Code | Role::Script))
            else {
                continue;
            };
            let only_in = |one: &[(Kind, String, usize)], other: &[(Kind, String, usize)]| {
                let own =
                    one.iter().filter(|it| !other.iter().any(|o| (o.0, &o.1) == (it.0, &it.1)));
                own.map(|(kind, name, _)| (*kind, name.clone())).collect::<Vec<_>>()
            };
            // What was there before may have moved into its place, but is not its new name.
            let had = |name: &str| old.text.split(|c| !is_word_char(c)).any(|it| it == name);
            let (gone, came) = (only_in(&before, &after), only_in(&after, &before));
            for (kind, name) in gone.iter().filter(|(_, name)| !is_sample(old, name)) {
                let successor = match (&gone[..], &came[..]) {
                    ([_], [(same, successor)])
                        if same == kind && (*kind != Kind::Symbol || !had(successor)) =>
                    {
                        Some(successor.clone())
                    }
                    _ => None,
                };
                removals.push(Removal {
                    kind: *kind,
                    name: name.clone(),
                    from: old.path.clone(),
                    successor,
                });
            }
        }
        let is_a_flag = |it: &Removal| it.kind == Kind::Flag;
        // A program that stays and loses all of its many flags now has a library derive them.
        if new.is_some()
            && removals[first..].iter().filter(|it| is_a_flag(it)).count() >= MANY_FLAGS
            && definitions(&new_lines).iter().all(|it| it.0 != Kind::Flag)
        {
            let own = removals.split_off(first);
            removals.extend(own.into_iter().filter(|it| !is_a_flag(it)));
        }
        written.extend(new.filter(derived::has_a_maker));
    }
    removals.retain(|it| !written.iter().any(|source| derived::is_made_by(source, it)));
    // `getenv("APP_HOME")` became `setting("HOME")`, which adds `"APP_"`.
    let lost_its_prefix = |name: &str| {
        name.match_indices('_').map(|(at, _)| name.split_at(at + 1)).any(|(prefix, end)| {
            defined.contains(&(Kind::Variable, end.into())) && prefixes.contains(prefix)
        })
    };
    removals.retain(|it| it.kind != Kind::Variable || !lost_its_prefix(&it.name));
    // Inserting leaves out repeats as well.
    removals.retain(|removal| defined.insert((removal.kind, removal.name.clone())));
    removals.truncate(MAX_REMOVALS);
    Ok(removals)
}

/// Whether only docstrings or Rust's tests have the name.
fn is_sample(source: &Source, name: &str) -> bool {
    let mut offsets = source.text.match_indices(name).map(|(offset, _)| offset);
    match source.path.extension() {
        Some("py") => source.text.contains("\"\"\"") && offsets.all(|at| source.is_comment(at)),
        _ => offsets.next().is_some_and(|at| source.is_in_test_module(at)),
    }
}

pub(super) fn name_stem(name: &str) -> Option<&str> {
    name.split('.').find(|it| !it.is_empty())
}

fn paths(change: &Change, after: &dyn Tree) -> Result<Vec<Removal>, ReadError> {
    let (mut files, mut directories) = (Vec::new(), Vec::new());
    let mut seen = BTreeSet::new();
    for file in change.files.iter().filter(|file| file.before != file.after) {
        let Some(path) = &file.before else { continue };
        let removal = |kind, path: &RepoPath, successor: Option<&str>| Removal {
            kind,
            name: path.to_string(),
            from: path.clone(),
            successor: successor.map(Into::into),
        };
        // A file that was converted to another format is too unlike itself for git.
        let stem = |path: &RepoPath| path.as_str().rsplit_once('.').map(|it| it.0.to_owned());
        let converted = || {
            let added = change.files.iter().take(MAX_FILES).filter(|it| it.before.is_none());
            added
                .flat_map(|it| &it.after)
                .find(|new| path.extension().is_some() && stem(new) == stem(path))
        };
        // Git also pairs files that have little but a licence in common.
        let is_alike = |new: &&RepoPath| {
            new.extension() == path.extension()
                || Role::of(new) == Role::of(path)
                || name_stem(new.file_name()) == name_stem(path.file_name())
        };
        let moved_to = file.after.as_ref().filter(is_alike).or_else(converted);
        let moved_to = moved_to.map(RepoPath::as_str);
        files.push(removal(Kind::File, path, moved_to));
        if moved_to.is_none() && is_one_of(path.file_name(), PLACEHOLDERS) {
            continue;
        }
        for directory in std::iter::successors(path.parent(), RepoPath::parent) {
            if seen.insert(directory.clone()) && after.entry(&directory)?.is_none() {
                let below = &path.as_str()[directory.as_str().len()..];
                let successor = moved_to.and_then(|moved| moved.strip_suffix(below));
                directories.push(removal(Kind::Directory, &directory, successor));
            }
        }
    }
    files.truncate(MAX_REMOVALS / 2);
    directories.truncate(MAX_REMOVALS / 8);
    files.extend(directories);
    Ok(files)
}
