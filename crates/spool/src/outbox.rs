//! Where a client's records wait for the server, and the lock that its one sender holds.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::collect::UNTRUSTED;
use crate::tray::Tray;
use crate::{Place, Record, Spool};

const LOCK: &str = "sender.lock";

/// The home or, for when that cannot be written, a stand-in for it in the temp directory.
#[derive(Clone, Debug)]
pub struct Outbox {
    pub spool: Spool,
    pub dir: PathBuf,
    is_the_home: bool,
}

impl Spool {
    fn stand_in(&self) -> PathBuf {
        self.temp.join(format!("driveby-outbox-{}", rustix::process::geteuid().as_raw()))
    }

    fn outbox(&self, dir: PathBuf) -> Outbox {
        let is_the_home = self.home.as_ref() == Some(&dir);
        Outbox { spool: Self::new(Some(dir.clone()), self.temp.clone()), dir, is_the_home }
    }

    /// Those that may hold records.
    pub fn outboxes(&self) -> Vec<Outbox> {
        let is_ours = |dir: &PathBuf| Tray::open(dir).and_then(Tray::private).is_ok();
        let dirs = self.home.clone().into_iter().chain(Some(self.stand_in()).filter(is_ours));
        dirs.map(|dir| self.outbox(dir)).collect()
    }

    /// The first that can be written, with the file that its sender locks.
    pub fn writable_outbox(&self) -> Option<(Outbox, File)> {
        let open = |dir: &Path| File::options().create(true).append(true).open(dir.join(LOCK)).ok();
        let home = self.home.clone().filter(|_| self.create(&Place::Home).is_ok());
        let (lock, dir) = home.and_then(|dir| Some((open(&dir)?, dir))).or_else(|| {
            let dir = Tray::create(&self.stand_in()).and_then(Tray::private).ok()?.path;
            Some((open(&dir)?, dir))
        })?;
        Some((self.outbox(dir), lock))
    }
}

impl Outbox {
    /// Whatever a record in the stand-in says of itself, anything could have put it there.
    pub fn vouch_for(&self, record: Record) -> Record {
        match record.place {
            Place::Home if !self.is_the_home => Record { place: Place::Temp, ..record },
            _ => record,
        }
    }
}

impl Record {
    /// The id that it was given, before it was taken out of an untrusted place.
    pub fn first_id(&self) -> &str {
        self.id.trim_end_matches(UNTRUSTED)
    }
}
