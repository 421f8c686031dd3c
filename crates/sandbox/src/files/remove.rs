//! Removing a tree of any depth and with any permissions.

use std::ffi::OsStr;
use std::io;
use std::path::Path;

use rustix::fs::{AtFlags, renameat, unlinkat};

use super::{Dir, Kind, MAX_DEPTH};

/// Succeeds if there is nothing at `path`.
pub(crate) fn remove_tree(path: &Path) -> io::Result<()> {
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
        return Err(io::ErrorKind::InvalidInput.into());
    };
    let parent = Dir::open(parent)?;
    match parent.meta(name)? {
        None => Ok(()),
        Some(meta) if meta.kind == Kind::Directory => {
            let top = parent.force_enter(name)?;
            while !top.names()?.is_empty() {
                empty(&top, &top, 0)?;
            }
            Ok(unlinkat(&parent, name, AtFlags::REMOVEDIR)?)
        }
        Some(_) => Ok(unlinkat(&parent, name, AtFlags::empty())?),
    }
}

/// What lies too deep is moved up into `top`, for the next round.
fn empty(dir: &Dir, top: &Dir, depth: usize) -> io::Result<()> {
    for name in &dir.names()? {
        let Some(meta) = dir.meta(name)? else { continue };
        if meta.kind != Kind::Directory {
            unlinkat(dir, name, AtFlags::empty())?;
            continue;
        }
        let child = dir.force_enter(name)?;
        if depth < MAX_DEPTH {
            empty(&child, top, depth + 1)?;
            unlinkat(dir, name, AtFlags::REMOVEDIR)?;
        } else {
            renameat(dir, name, top, OsStr::new(&format!("deep-{}", meta.inode)))?;
        }
    }
    Ok(())
}
