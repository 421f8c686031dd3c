//! Replies kept on disk, so that even a new process can ask only whether they changed.
//!
//! An entry that cannot be read or written costs one whole reply, and is no error.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use driveby_core::Digest;
use serde::{Deserialize, Serialize};

use super::Reply;
use crate::Secret;
use crate::state_dir::save_json;

const KEPT_HEADERS: [&str; 3] = ["etag", "link", "x-oauth-scopes"];
const KEPT_UNUSED: Duration = Duration::from_secs(7 * 24 * 3600);
const KEPT_BYTES: u64 = 128 << 20;
const BETWEEN_PRUNINGS: Duration = Duration::from_secs(3600);

pub(super) struct Slot {
    dir: PathBuf,
    file: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    headers: BTreeMap<String, String>,
    body: String,
}

impl Entry {
    pub(super) fn etag(&self) -> Option<&str> {
        self.headers.get("etag").map(String::as_str)
    }
}

impl Slot {
    pub(super) fn of(state_dir: &Path, url: &str, identity: &Secret) -> Self {
        let dir = state_dir.join("replies");
        let key = Digest::of_parts([url.as_bytes(), identity.expose().as_bytes()]);
        Self { file: dir.join(key.as_str()), dir }
    }

    pub(super) fn load(&self) -> Option<Entry> {
        serde_json::from_slice(&fs::read(&self.file).ok()?).ok()
    }

    /// Fills in a 304 from `held`, or keeps a new reply.
    pub(super) fn settle(&self, reply: &mut Reply, held: Option<Entry>) {
        match (reply.status, held) {
            (304, Some(Entry { mut headers, body })) => {
                headers.append(&mut reply.headers);
                (reply.status, reply.headers, reply.body) = (200, headers, body);
                reply.is_from_cache = true;
                let _ =
                    File::open(&self.file).and_then(|file| file.set_modified(SystemTime::now()));
            }
            (200, _) if reply.header("etag").is_some() => {
                let _ = self.save(reply).and_then(|()| self.prune_if_due());
            }
            _ => {}
        }
    }

    fn save(&self, reply: &Reply) -> io::Result<()> {
        let mut headers = reply.headers.clone();
        headers.retain(|name, _| KEPT_HEADERS.contains(&name.as_str()));
        save_json(&self.file, &Entry { headers, body: reply.body.clone() })
    }

    fn prune_if_due(&self) -> io::Result<()> {
        let stamp = self.dir.with_extension("pruned");
        let pruned = fs::metadata(&stamp).and_then(|stamp| stamp.modified()).ok();
        if pruned.and_then(|time| time.elapsed().ok()).is_some_and(|ago| ago < BETWEEN_PRUNINGS) {
            return Ok(());
        }
        File::create(stamp)?.set_modified(SystemTime::now())?;
        prune(&self.dir, KEPT_BYTES)
    }
}

/// Keeps what was used most recently.
fn prune(dir: &Path, mut room: u64) -> io::Result<()> {
    let described = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), entry.path()))
    };
    let mut entries: Vec<_> = fs::read_dir(dir)?.flatten().filter_map(described).collect();
    entries.sort_by_key(|(used, ..)| Reverse(*used));
    for (used, size, path) in entries {
        if size > room || used.elapsed().is_ok_and(|ago| ago > KEPT_UNUSED) {
            let _ = fs::remove_file(path);
        } else {
            room -= size;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn pruning_takes_what_is_long_unused_and_then_the_oldest() {
        let dir = tempfile::tempdir().unwrap();
        for days in [0, 1, 2, 30] {
            let mut file = File::create(dir.path().join(days.to_string())).unwrap();
            file.write_all(b"ten bytes.").unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(days * 24 * 3600)).unwrap();
        }
        let left = || ["0", "1", "2", "30"].map(|name| dir.path().join(name).exists());
        prune(dir.path(), 100).unwrap();
        assert_eq!(left(), [true, true, true, false]);
        prune(dir.path(), 25).unwrap();
        assert_eq!(left(), [true, true, false, false]);
    }
}
