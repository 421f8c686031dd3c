//! Measuring a workspace while a job writes to it.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io;
use std::path::Path;

use crate::Fault;
use crate::files::{Dir, Kind, MAX_DEPTH};

/// Charged for even an empty file, so that inodes are limited too.
const BLOCK: u64 = 4096;
/// With less than this free, a failing command says nothing about the code.
const RESERVE: u64 = 16 << 20;

type Enter = fn(&Dir, &OsStr) -> io::Result<Dir>;

pub(super) struct DiskMeter<'a> {
    root: &'a Path,
    limit: u64,
    free_at_start: Option<u64>,
}

#[derive(Default)]
struct Tally {
    bytes: u64,
    linked: HashSet<u64>,
    incomplete: bool,
}

impl<'a> DiskMeter<'a> {
    pub(super) fn start(root: &'a Path, limit: u64) -> Self {
        Self { root, limit, free_at_start: free_bytes(root) }
    }

    /// While the job runs, opening up a directory that it has locked would disturb it.
    pub(super) fn is_over_limit_so_far(&self) -> Result<bool, Fault> {
        self.is_over_limit(Dir::enter)
    }

    pub(super) fn is_over_limit_at_end(&self) -> Result<bool, Fault> {
        self.is_over_limit(Dir::force_enter)
    }

    fn is_over_limit(&self, enter: Enter) -> Result<bool, Fault> {
        let mut tally = Tally::default();
        tally.add(&Dir::open(self.root)?, enter, 0)?;
        let free = free_bytes(self.root);
        // A job that keeps something out of sight is charged all that the disk has lost.
        let lost = (self.free_at_start.zip(free).filter(|_| tally.incomplete))
            .map_or(0, |(before, now)| before.saturating_sub(now));
        match free {
            _ if tally.bytes.max(lost) > self.limit => Ok(true),
            Some(..RESERVE) => Err(Fault::DiskFull),
            _ => Ok(false),
        }
    }
}

impl Tally {
    fn add(&mut self, dir: &Dir, enter: Enter, depth: usize) -> io::Result<()> {
        for name in &dir.names()? {
            let Some(meta) = dir.meta(name)? else { continue };
            let seen = meta.kind == Kind::File && meta.links > 1 && !self.linked.insert(meta.inode);
            // Length, not blocks: a sparse file takes all of it once copied to the cache.
            self.bytes = self.bytes.saturating_add(if seen { BLOCK } else { meta.size.max(BLOCK) });
            if meta.kind != Kind::Directory {
                continue;
            }
            self.incomplete |= depth >= MAX_DEPTH
                || (enter(dir, name).and_then(|child| self.add(&child, enter, depth + 1)))
                    .is_err_and(|error| error.kind() != io::ErrorKind::NotFound);
        }
        Ok(())
    }
}

fn free_bytes(path: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(path).ok().filter(|disk| disk.f_blocks > 0)?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}
