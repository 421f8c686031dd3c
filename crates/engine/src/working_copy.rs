//! From what a caller typed, in their own worktree, to lines of the default branch.

use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use driveby_core::{CitedFile, Document, Entry, FileMode, MAX_FILE_BYTES, RepoPath, Tree};

use crate::citation::{Citation, names_no_line, readings};
use crate::place::{Misplaced, Place};
use crate::project::Project;
use crate::{Code, Error, Result};

fn bad(message: String, hint: &str) -> Error {
    Error::new(Code::BadLocation, message, hint)
}

pub(crate) fn locate(project: &Project, dir: &Path, typed: &str) -> Result<Place> {
    let mut first_error = None;
    for citation in readings(typed) {
        match find_file(project, dir, citation.path) {
            Ok(path) => return place(project, &path, &citation),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or_else(|| names_no_line(typed)))
}

/// A path that exists in the caller's worktree or on the default branch. It is tried from the
/// caller's directory and then from the repository's root.
pub(crate) fn find_file(project: &Project, dir: &Path, typed: &str) -> Result<RepoPath> {
    let root = project.repo().work_tree().unwrap_or(dir);
    let root = root.canonicalize().map_err(|cause| Error::io("find", root, &cause))?;
    let mut is_inside = false;
    for from in [dir, &root] {
        let full = resolve(&from.join(typed));
        let below = full.strip_prefix(&root).ok().and_then(Path::to_str);
        match below.and_then(|below| RepoPath::new(below).ok()) {
            Some(path) if full.exists() || project.tree.entry(&path)?.is_some() => return Ok(path),
            Some(_) => is_inside = true,
            None if is_inside => {}
            None => {
                let message =
                    format!("{typed} is outside the files of the repository at {}", root.display());
                return Err(bad(message, "for a file of another repository, pass -C DIR"));
            }
        }
    }
    let hint = "give a path from the current directory or from the repository's root";
    Err(bad(format!("there is no file {typed}"), hint))
}

/// Follows symlinks as far as the path exists, and reads the rest as it is written.
fn resolve(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut so_far, component| {
        match component {
            Component::ParentDir => drop(so_far.pop()),
            Component::CurDir => {}
            name => so_far.push(name),
        }
        so_far.canonicalize().unwrap_or(so_far)
    })
}

/// The caller's own copy of a file, if they have one.
pub(crate) fn read_working_copy(
    work_tree: Option<&Path>,
    path: &RepoPath,
) -> Result<Option<Vec<u8>>> {
    let Some(full) = work_tree.map(|root| root.join(path.as_str())).filter(|full| full.exists())
    else {
        return Ok(None);
    };
    if !full.is_file() {
        return Err(bad(format!("{path} is not a file"), "name one file in it"));
    }
    let mut bytes = Vec::new();
    let read = File::open(&full)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|cause| Error::io("read", &full, &cause))?;
    if bytes.len() > MAX_FILE_BYTES {
        let message = format!("{path} is larger than {} MiB", MAX_FILE_BYTES >> 20);
        return Err(Error::new(
            Code::TooLarge,
            message,
            "driveby does not edit files of that size",
        ));
    }
    Ok(Some(bytes))
}

fn place(project: &Project, path: &RepoPath, citation: &Citation<'_>) -> Result<Place> {
    let not_text =
        || bad(format!("{path} is not a text file"), "cite the source that it comes from");
    let ours = read_working_copy(project.repo().work_tree(), path)?;
    let theirs = on_default_branch(project, path)?;
    let text = match (&ours, &theirs) {
        (Some(bytes), _) => Document::decode(bytes).ok_or_else(not_text)?.text,
        (None, Some(file)) => file.text.clone().into(),
        (None, None) => return Err(not_text()),
    };
    Place::carried(&text, &citation.lines, theirs).map_err(|misplaced| match misplaced {
        Misplaced::NoSuchLine { line, count } => {
            let message = format!("{path} has no line {line}: it ends at line {count}");
            bad(message, "lines count from 1, in your own copy of the file")
        }
        Misplaced::NotOnTheDefaultBranch => {
            let (first, branch) = (citation.lines.start(), &project.branch.name);
            let message =
                format!("{path}:{first} is not on {branch}, only in your own work: fix it there");
            Error::new(Code::FixItThere, message, "nothing was stored")
        }
    })
}

/// The file may have been renamed on either side since the caller's branch began.
fn on_default_branch(project: &Project, path: &RepoPath) -> Result<Option<CitedFile>> {
    if project.tree.entry(path)?.is_some() {
        return Ok(CitedFile::find(&project.tree, path)?);
    }
    for parent in std::iter::successors(path.parent(), RepoPath::parent) {
        if project.tree.entry(&parent)? == Some(Entry::File(FileMode::Submodule)) {
            let message = format!("{path} belongs to the submodule {parent}");
            return Err(bad(message, "nominate it from inside the submodule"));
        }
    }
    let renamed = project.repo().name_in(project.head(), path)?;
    Ok(CitedFile::find(&project.tree, renamed.as_ref().unwrap_or(path))?)
}
