//! Taking records out: from the fallback places into the home, and from there to the caller.
//!
//! A record is removed only after it has been passed on, so it can be met twice. Its id tells.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::capture::fallbacks;
use crate::checkout::Checkout;
use crate::record::as_text;
use crate::tray::Tray;
use crate::{Body, Place, Record, Spool, is_inside_our_agent};

/// A hook must not keep its agent waiting, whatever a workspace holds.
const MOST_IN_PASSING: usize = 1000;
/// Keeps an untrusted record from taking the id of a trusted one.
pub(crate) const UNTRUSTED: &str = "-untrusted";
const CAPTURED_ID_BYTES: usize = 32;

/// A file that is no record. It is kept under another name, and not read again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SetAside {
    pub file: PathBuf,
    pub why: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Backlog {
    pub dir: PathBuf,
    pub waiting: usize,
    pub set_aside: usize,
}

/// Moves records from the workspace around `dir` and from the temp directory into the home, still
/// marked as untrusted, and counts them. What it cannot move is left for delivery to report.
pub fn collect(dir: &Path) -> usize {
    if is_inside_our_agent() {
        return 0;
    }
    let spool = Spool::from_environment();
    let adopt = |place| spool.adopt(&place, MOST_IN_PASSING, |_, _, _| {}).unwrap_or(0);
    fallbacks(dir).map(adopt).sum()
}

impl Spool {
    /// Moves all from the temp directory, the workspace around `around` and `work_trees` into the
    /// home. It fails only if the home cannot be written.
    pub fn gather(
        &self,
        around: Option<&Path>,
        work_trees: Vec<PathBuf>,
        mut report: impl FnMut(SetAside),
    ) -> io::Result<()> {
        let mut places = around.map_or_else(|| vec![Place::Temp], |dir| fallbacks(dir).collect());
        places.extend(work_trees.into_iter().map(Place::Workspace));
        for place in places {
            self.adopt(&place, usize::MAX, |tray, id, why| {
                tray.set_aside(id)
                    .into_iter()
                    .for_each(|file| report(SetAside { file, why: why.clone() }));
            })?;
        }
        Ok(())
    }

    fn adopt(
        &self,
        place: &Place,
        most: usize,
        mut reject: impl FnMut(&Tray, &str, String),
    ) -> io::Result<usize> {
        let Some(tray) = self.open(place) else { return Ok(0) };
        let ids: Vec<_> = tray.ids().take(most).filter(|id| tray.was_captured(id)).collect();
        if ids.is_empty() {
            return Ok(0);
        }
        let (home, witness) = (self.create(&Place::Home)?, Witness::of(place));
        let mut moved = 0;
        for id in ids {
            let Some(record) = read(&tray, &id)? else { continue };
            match record.and_then(|record| witness.correct(record)?.bounded()?.encode()) {
                Ok(bytes) => {
                    home.put(&format!("{id}{UNTRUSTED}"), &bytes)?;
                    tray.remove(&id);
                    moved += 1;
                }
                Err(why) => reject(&tray, &id, why),
            }
        }
        tray.tidy();
        Ok(moved)
    }

    /// What waits in the home. `None` if nothing does.
    pub fn inbox(&self) -> Option<Inbox> {
        let tray = self.open(&Place::Home)?;
        let mut ids: Vec<_> = tray.ids().collect();
        ids.sort_unstable();
        (!ids.is_empty()).then(|| {
            tray.tidy();
            Inbox { tray, ids: ids.into_iter() }
        })
    }

    /// Each spool that exists, of those that a capture in `dir` would try.
    pub fn backlog(&self, dir: &Path) -> Vec<Backlog> {
        let count = |place: Place| {
            let tray = self.open(&place)?;
            let waiting = tray.ids().filter(|id| place == Place::Home || tray.was_captured(id));
            let (waiting, set_aside) = (waiting.count(), tray.count_set_aside());
            Some(Backlog { dir: as_text(&tray.path), waiting, set_aside })
        };
        std::iter::once(Place::Home).chain(fallbacks(dir)).filter_map(count).collect()
    }
}

/// What is known of a fallback place's records, whatever they say of themselves.
struct Witness {
    place: Place,
    git_dir: Option<PathBuf>,
    remote: Option<String>,
}

impl Witness {
    fn of(place: &Place) -> Self {
        let checkout = match place {
            Place::Workspace(root) => Checkout::at(root),
            _ => None,
        };
        Self {
            place: place.as_recorded(),
            remote: checkout.as_ref().and_then(Checkout::remote),
            git_dir: checkout.map(|it| it.common_dir),
        }
    }

    fn correct(&self, mut record: Record) -> Result<Record, String> {
        if record.id.len() != CAPTURED_ID_BYTES {
            return Err("its name is not that of a record".into());
        }
        record.place = self.place.clone();
        if let Place::Workspace(root) = &self.place {
            record.origin.dir = root.clone();
            record.origin.git_dir = self.git_dir.clone();
            record.origin.remote = self.remote.clone();
        }
        Ok(record)
    }
}

/// The records that were in the home when it was opened, oldest first.
pub struct Inbox {
    tray: Tray,
    ids: std::vec::IntoIter<String>,
}

impl Inbox {
    /// The next `most` or fewer, redacted and bounded once more. It is empty only at the end.
    pub fn next_batch(
        &mut self,
        most: usize,
        mut report: impl FnMut(SetAside),
    ) -> io::Result<Vec<Record>> {
        let mut batch = Vec::new();
        while let Some(id) = self.ids.next() {
            match read(&self.tray, &id)?.map(|record| record?.bounded()) {
                Some(Ok(record)) => batch.push(record),
                Some(Err(why)) => self.set_aside(&id, why).into_iter().for_each(&mut report),
                None => {}
            }
            // A nomination can be large, and takes long to deliver.
            let is_heavy = |record: &Record| matches!(record.body, Body::Nomination(_));
            if batch.len() >= most || batch.last().is_some_and(is_heavy) {
                break;
            }
        }
        Ok(batch)
    }

    /// Call it once the record is safely stored.
    pub fn remove(&self, id: &str) {
        self.tray.remove(id);
    }

    /// `None` if another reader has taken it.
    pub fn set_aside(&self, id: &str, why: String) -> Option<SetAside> {
        Some(SetAside { file: self.tray.set_aside(id)?, why })
    }
}

/// The outer error is the machine's, and the inner one the record's.
fn read(tray: &Tray, id: &str) -> io::Result<Option<Result<Record, String>>> {
    match tray.read(id) {
        Ok(bytes) => Ok(bytes.map(|bytes| Record::decode(id, &bytes))),
        Err(cause) if cause.kind() == ErrorKind::InvalidData => {
            Ok(Some(Err("it is not a file that can be read".into())))
        }
        Err(cause) => Err(cause),
    }
}
