//! Visiting every entry of a tree that nothing is writing to.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use super::{Dir, Kind, Meta};

/// Each level holds a descriptor, so depth must stay well below the limit on open files.
pub(crate) const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Descend {
    Yes,
    No,
}

pub(crate) struct Visited<'a> {
    pub parent: &'a Dir,
    pub name: &'a OsStr,
    /// Relative to where the walk began.
    pub path: &'a Path,
    pub meta: Meta,
}

/// Visits parents before their children. Fails on a tree deeper than [`MAX_DEPTH`].
pub(crate) fn walk(
    root: &Dir,
    mut visit: impl FnMut(Visited<'_>) -> io::Result<Descend>,
) -> io::Result<()> {
    walk_below(root, &mut PathBuf::new(), 0, &mut visit)
}

fn walk_below(
    parent: &Dir,
    path: &mut PathBuf,
    depth: usize,
    visit: &mut impl FnMut(Visited<'_>) -> io::Result<Descend>,
) -> io::Result<()> {
    if depth > MAX_DEPTH {
        let message = format!("directories are nested more than {MAX_DEPTH} deep");
        return Err(io::Error::new(io::ErrorKind::QuotaExceeded, message));
    }
    for name in &parent.names()? {
        let Some(meta) = parent.meta(name)? else { continue };
        path.push(name);
        let descend = visit(Visited { parent, name, path, meta })?;
        if descend == Descend::Yes && meta.kind == Kind::Directory {
            walk_below(&parent.force_enter(name)?, path, depth + 1, visit)?;
        }
        path.pop();
    }
    Ok(())
}
