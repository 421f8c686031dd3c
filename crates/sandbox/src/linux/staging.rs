//! Arranging a workspace for an agent's job, and putting it back afterwards.
//!
//! Earlier jobs may have left symlinks anywhere, so every path is entered one name at a time, and
//! nothing is mounted on a path that holds one.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use driveby_core::RepoPath;
use rustix::fs::{RenameFlags, renameat, renameat_with};

use super::launch::RunDirectory;
use super::protocol::inside;
use super::view::Mount;
use crate::files::{Dir, Kind, remove_tree};
use crate::workspace::{CHECKOUT, HOME};
use crate::{Extras, Workspace};

pub(super) struct Staging {
    /// By path inside.
    pub masks: BTreeMap<PathBuf, Mount>,
    /// Top-level entries of the home that exist for this job only.
    placed: BTreeSet<PathBuf>,
    /// Where each entry of `store` came from, by its number there.
    set_aside: Vec<(Dir, OsString)>,
    store: Dir,
}

impl Staging {
    pub(super) fn arrange(
        workspace: &Workspace,
        run: &RunDirectory,
        extras: &Extras,
    ) -> io::Result<Self> {
        let (masks, placed, set_aside) = Default::default();
        let mut staging = Self { masks, placed, set_aside, store: Dir::open(run.path())? };
        for (path, bytes) in &extras.files {
            staging.place(workspace, &relative(path)?, bytes)?;
        }
        for path in &extras.masked {
            staging.mask(workspace, &relative(path)?)?;
        }
        Ok(staging)
    }

    fn place(&mut self, workspace: &Workspace, path: &RepoPath, bytes: &[u8]) -> io::Result<()> {
        let top = OsStr::new(path.segments().next().unwrap_or_default());
        let on_host = workspace.root.join(HOME).join(top);
        if !self.placed.contains(&on_host) {
            self.move_aside(workspace.open(HOME)?, top)?;
            self.placed.insert(on_host);
        }
        let mut dir = workspace.open(HOME)?;
        for segment in path.parent().iter().flat_map(RepoPath::segments) {
            dir = dir.make_and_enter(OsStr::new(segment))?;
        }
        dir.create_file(OsStr::new(path.file_name()), 0o644)?.write_all(bytes)
    }

    fn mask(&mut self, workspace: &Workspace, path: &RepoPath) -> io::Result<()> {
        let whole = Path::new(inside::CHECKOUT).join(path.as_str());
        let mut dir = workspace.open(CHECKOUT)?;
        let mut names = path.segments().map(OsStr::new).peekable();
        while let Some(name) = names.next() {
            let blank = match (dir.meta(name)?.map(|meta| meta.kind), names.peek()) {
                (Some(Kind::Symlink | Kind::Special), _) => return self.move_aside(dir, name),
                (None, _) | (Some(Kind::File), Some(_)) => return Ok(()),
                (Some(Kind::Directory), Some(_)) => {
                    dir = dir.force_enter(name)?;
                    continue;
                }
                (Some(Kind::Directory), None) => Mount::EmptyDirectory,
                (Some(Kind::File), None) => Mount::Text(String::new()),
            };
            self.masks.insert(whole.clone(), blank);
        }
        Ok(())
    }

    fn move_aside(&mut self, dir: Dir, name: &OsStr) -> io::Result<()> {
        let Some(meta) = dir.meta(name)? else { return Ok(()) };
        if meta.kind == Kind::Directory {
            // Moving a directory takes the right to write to it.
            dir.force_enter(name)?;
        }
        renameat(&dir, name, &self.store, stored_name(self.set_aside.len()))?;
        self.set_aside.push((dir, name.into()));
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // What cannot be put back is missing or replaced, which in the checkout shows as a change.
        for path in &self.placed {
            let _ = remove_tree(path);
        }
        for (index, (dir, name)) in self.set_aside.iter().enumerate() {
            let _ =
                renameat_with(&self.store, stored_name(index), dir, name, RenameFlags::NOREPLACE);
        }
    }
}

fn stored_name(index: usize) -> String {
    format!("aside-{index}")
}

fn relative(path: &str) -> io::Result<RepoPath> {
    RepoPath::new(path).map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))
}
