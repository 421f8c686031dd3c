//! The only directories that a job can write to, and their life cycle.

use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, Gid, Uid, chownat, fchown};
use rustix::process::geteuid;

use crate::files::{Descend, Dir, remove_tree, walk};
use crate::owner;

const PREFIX: &str = "workspace-";
pub(crate) const CHECKOUT: &str = "checkout";
pub(crate) const HOME: &str = "home";

/// A checkout and a home, both empty at first and removed on drop. It runs one job at a time.
#[derive(Debug)]
pub struct Workspace {
    pub(crate) root: PathBuf,
    checkout: PathBuf,
    /// Who jobs run as, if not the caller.
    pub(crate) owner: Option<u32>,
    /// Tells [`remove_leftovers`] that this workspace is in use.
    _lock: File,
}

impl Workspace {
    pub fn create(scratch_root: &Path) -> io::Result<Self> {
        Self::create_named(scratch_root, PREFIX)
    }

    /// One in the system's temporary directory, where those of killed processes are removed first.
    #[cfg(target_os = "linux")]
    pub(crate) fn for_trial() -> io::Result<Self> {
        const TRIAL_PREFIX: &str = "driveby-trial-";
        let shared = std::env::temp_dir();
        // One that stays is no reason to go without a sandbox.
        let _ = remove_unused(&shared, TRIAL_PREFIX);
        Self::create_named(&shared, TRIAL_PREFIX)
    }

    fn create_named(scratch_root: &Path, prefix: &str) -> io::Result<Self> {
        let owner = owner::choose()?;
        fs::DirBuilder::new().recursive(true).mode(0o700).create(scratch_root)?;
        let scratch_root = scratch_root.canonicalize()?;
        // Until its own lock is taken, a new workspace would look like a leftover.
        let creating = File::open(&scratch_root)?;
        creating.lock_shared()?;
        let private = fs::Permissions::from_mode(0o700);
        let root = tempfile::Builder::new()
            .prefix(prefix)
            .permissions(private)
            .tempdir_in(&scratch_root)?
            .keep();
        let lock = File::open(&root)?;
        lock.lock()?;
        creating.unlock()?;
        let workspace = Self { checkout: root.join(CHECKOUT), root, owner, _lock: lock };
        for name in [CHECKOUT, HOME] {
            fs::create_dir(workspace.root.join(name))?;
        }
        Ok(workspace)
    }

    /// Fill this before any job or cache has touched it. Afterwards it may hold symlinks to
    /// anywhere: use [`Workspace::read`], [`Workspace::write`] and [`Workspace::remove`] instead.
    pub fn checkout(&self) -> &Path {
        &self.checkout
    }

    pub(crate) fn open(&self, name: &str) -> io::Result<Dir> {
        Dir::open(&self.root)?.force_enter(OsStr::new(name))
    }

    /// Gives one of the workspace's directories to the user that jobs run as. What that user owns
    /// already is left alone, so that it does not look changed.
    pub(crate) fn hand_over(&self, name: &str) -> io::Result<()> {
        let dir = self.open(name)?;
        let Some(owner) = self.owner else { return Ok(()) };
        let (user, group) = (Some(Uid::from_raw(owner)), Some(Gid::from_raw(owner)));
        fchown(&dir, user, group)?;
        walk(&dir, |entry| {
            if entry.meta.owner != owner {
                chownat(entry.parent, entry.name, user, group, AtFlags::SYMLINK_NOFOLLOW)?;
            }
            Ok(Descend::Yes)
        })
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        // What cannot be removed now is found, and reported, by `remove_leftovers`.
        let _ = remove_tree(&self.root);
    }
}

/// Removes the workspaces that no live process holds, and says how many there were.
pub fn remove_leftovers(scratch_root: &Path) -> io::Result<usize> {
    remove_unused(scratch_root, PREFIX)
}

fn remove_unused(scratch_root: &Path, prefix: &str) -> io::Result<usize> {
    let creating = match File::open(scratch_root) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(0),
        opened => opened?,
    };
    creating.lock()?;
    let mut leftovers = Vec::new();
    for entry in fs::read_dir(scratch_root)? {
        let entry = entry?;
        // In a shared directory, anyone can make an entry of such a name.
        let ours = |meta: fs::Metadata| meta.is_dir() && meta.uid() == geteuid().as_raw();
        if !entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes())
            || !entry.metadata().is_ok_and(ours)
        {
            continue;
        }
        let lock = match File::open(entry.path()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            opened => opened?,
        };
        match lock.try_lock() {
            Ok(()) => leftovers.push((entry.path(), lock)),
            Err(TryLockError::WouldBlock) => {}
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
    creating.unlock()?;
    // One that cannot be removed must not shield the others.
    let removals: Vec<_> = leftovers.iter().map(|(path, _lock)| remove_tree(path)).collect();
    removals.into_iter().try_fold(0, |count, removal| removal.map(|()| count + 1))
}
