//! Copying a tree with its symlinks, hard links and times, over nothing that exists.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, linkat, symlinkat};

use super::{Dir, Kind, MAX_DEPTH, Meta, Timestamp};

/// Whether to copy the entry at a relative path.
pub(crate) type Selection<'a> = &'a dyn Fn(&Path, &Meta) -> bool;

pub(crate) struct Copier<'a> {
    destination: &'a Dir,
    select: Selection<'a>,
    /// No copy is dated later than this.
    latest: Timestamp,
    /// Where each source inode with several names was first copied to.
    copied: HashMap<u64, PathBuf>,
}

impl<'a> Copier<'a> {
    pub(crate) fn new(destination: &'a Dir, select: Selection<'a>, latest: Timestamp) -> Self {
        Self { destination, select, latest, copied: HashMap::new() }
    }

    pub(crate) fn copy_from(mut self, source: &Dir) -> io::Result<()> {
        self.copy_entries(source, self.destination, Path::new(""))
    }

    fn copy_entries(&mut self, from: &Dir, to: &Dir, dir_path: &Path) -> io::Result<()> {
        if dir_path.components().count() > MAX_DEPTH {
            return Err(io::Error::other("directories are nested too deep to copy"));
        }
        for name in &from.names()? {
            let path = dir_path.join(name);
            let Some(meta) = from.meta(name)?.filter(|meta| (self.select)(&path, meta)) else {
                continue;
            };
            match (meta.kind, to.meta(name)?.map(|existing| existing.kind)) {
                (Kind::Directory, None | Some(Kind::Directory)) => {
                    self.copy_entries(&from.force_enter(name)?, &to.make_and_enter(name)?, &path)?;
                }
                (Kind::File, None) => self.copy_file(from, to, name, path, &meta)?,
                (Kind::Symlink, None) => symlinkat(from.read_link(name)?, to, name)?,
                (Kind::Special, _) | (_, Some(_)) => continue,
            }
            to.set_modified(name, meta.modified.min(self.latest))?;
        }
        Ok(())
    }

    fn copy_file(
        &mut self,
        from: &Dir,
        to: &Dir,
        name: &OsStr,
        path: PathBuf,
        meta: &Meta,
    ) -> io::Result<()> {
        if let Some(first) = self.copied.get(&meta.inode) {
            // Every directory on the way to `first` was entered above, so none is a symlink.
            return Ok(linkat(self.destination, first, to, name, AtFlags::empty())?);
        }
        let mut copy = to.create_file(name, meta.permissions | 0o400)?;
        io::copy(&mut from.open_file(name)?, &mut copy)?;
        if meta.links > 1 {
            self.copied.insert(meta.inode, path);
        }
        Ok(())
    }
}
