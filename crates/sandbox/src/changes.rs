//! Reading and editing a checkout from outside, between jobs.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use driveby_core::{FileMode, FileVersion, RepoPath};
use rustix::fs::{AtFlags, symlinkat, unlinkat};

use crate::Workspace;
use crate::files::{Descend, Dir, Kind, Meta, walk};
use crate::workspace::CHECKOUT;

/// The state of a checkout at one moment.
#[derive(Debug)]
pub struct Mark(HashMap<PathBuf, Meta>);

impl Mark {
    pub(crate) fn kind_at(&self, path: &Path) -> Option<Kind> {
        self.0.get(path).map(|meta| meta.kind)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Gone, or now something that git cannot hold, such as a FIFO.
    Deleted,
    /// New or touched. The contents may be the same as before.
    Written { mode: FileMode, size: u64 },
}

impl Workspace {
    /// Notes the state of the checkout without reading any file. Call it after a cache is restored.
    pub fn mark(&self) -> io::Result<Mark> {
        self.hand_over(CHECKOUT)?;
        let entries = self.entries()?;
        // A write within the same tick of the clock would leave no trace.
        let newest = entries.values().map(|meta| meta.changed).max().unwrap_or_default();
        Dir::open(&self.root)?.wait_until_after(newest)?;
        Ok(Mark(entries))
    }

    /// The files and symlinks that differ from `mark`, sorted by path. Every `.git`, and any name
    /// that is not UTF-8, is left out.
    ///
    /// Fails with [`io::ErrorKind::QuotaExceeded`] on more than `limit` changes, or on directories
    /// nested absurdly deep.
    pub fn changes_since(&self, mark: &Mark, limit: usize) -> io::Result<Vec<(RepoPath, Change)>> {
        let now = self.entries()?;
        let written = now.iter().filter(|&(path, meta)| mark.0.get(path) != Some(meta)).filter_map(
            |(path, meta)| Some((path, Change::Written { mode: mode_of(meta)?, size: meta.size })),
        );
        let deleted = (mark.0.iter())
            .filter(|&(path, was)| {
                mode_of(was).is_some() && now.get(path).and_then(mode_of).is_none()
            })
            .map(|(path, _)| (path, Change::Deleted));
        let changes: BTreeMap<_, _> = written
            .chain(deleted)
            .filter_map(|(path, change)| Some((RepoPath::new(path.to_str()?).ok()?, change)))
            .collect();
        if changes.len() > limit {
            let message = format!("{} files changed, more than {limit}", changes.len());
            return Err(io::Error::new(io::ErrorKind::QuotaExceeded, message));
        }
        Ok(changes.into_iter().collect())
    }

    /// A whole file, or the target of a symlink. See its size in [`Change::Written`] first.
    pub fn read(&self, path: &RepoPath) -> io::Result<FileVersion> {
        let (dir, name) = self.parent_of(path, Dir::force_enter)?;
        let meta = dir.meta(name)?.ok_or(io::ErrorKind::NotFound)?;
        let mode = mode_of(&meta).ok_or_else(|| not_a_file(path))?;
        let mut bytes = Vec::new();
        if mode == FileMode::Symlink {
            bytes = dir.read_link(name)?.into_vec();
        } else {
            dir.open_file(name)?.read_to_end(&mut bytes)?;
        }
        Ok(FileVersion { mode, bytes })
    }

    /// Creates or replaces a file or symlink. Fails rather than pass through a symlink.
    pub fn write(&self, path: &RepoPath, file: &FileVersion) -> io::Result<()> {
        let (dir, name) = self.parent_of(path, Dir::make_and_enter)?;
        if dir.meta(name)?.is_some() {
            unlinkat(&dir, name, AtFlags::empty())?;
        }
        match file.mode {
            FileMode::Regular => dir.create_file(name, 0o644)?.write_all(&file.bytes),
            FileMode::Executable => dir.create_file(name, 0o755)?.write_all(&file.bytes),
            FileMode::Symlink => Ok(symlinkat(OsStr::from_bytes(&file.bytes), &dir, name)?),
            FileMode::Submodule => Err(not_a_file(path)),
        }
    }

    /// Removes a file or symlink. Fails rather than pass through a symlink.
    pub fn remove(&self, path: &RepoPath) -> io::Result<()> {
        let (dir, name) = self.parent_of(path, Dir::force_enter)?;
        Ok(unlinkat(&dir, name, AtFlags::empty())?)
    }

    fn parent_of<'a>(
        &self,
        path: &'a RepoPath,
        enter: fn(&Dir, &OsStr) -> io::Result<Dir>,
    ) -> io::Result<(Dir, &'a OsStr)> {
        let mut dir = self.open(CHECKOUT)?;
        for segment in path.parent().iter().flat_map(RepoPath::segments) {
            dir = enter(&dir, OsStr::new(segment))?;
        }
        Ok((dir, OsStr::new(path.file_name())))
    }

    fn entries(&self) -> io::Result<HashMap<PathBuf, Meta>> {
        let mut entries = HashMap::new();
        walk(&self.open(CHECKOUT)?, |entry| {
            if entry.name.eq_ignore_ascii_case(".git") {
                return Ok(Descend::No);
            }
            entries.insert(entry.path.to_owned(), entry.meta);
            Ok(Descend::Yes)
        })?;
        Ok(entries)
    }
}

fn mode_of(meta: &Meta) -> Option<FileMode> {
    match meta.kind {
        Kind::File if meta.permissions & 0o100 != 0 => Some(FileMode::Executable),
        Kind::File => Some(FileMode::Regular),
        Kind::Symlink => Some(FileMode::Symlink),
        Kind::Directory | Kind::Special => None,
    }
}

fn not_a_file(path: &RepoPath) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, format!("{path} is neither a file nor a symlink"))
}
