//! Locks that hold across machines, for a store that they share.

use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::connection::Connection;
use crate::session::Session;
use crate::{Store, StoreError};

/// Held for each round by whichever process takes it.
pub const TURN_LOCK: &str = "coordinator";
/// Held besides by a coordinator that will never pass its turn on.
const LEAD_LOCK: &str = "lead";

/// The named locks of a store on PostgreSQL. A holder may take its own lock again.
pub struct Locks<'a>(&'a Store, &'a Arc<Session>);

/// It ends when it is dropped, or with the connection.
pub struct Held {
    session: Arc<Session>,
    release: String,
}

impl Drop for Held {
    fn drop(&mut self) {
        let _ = self.session.batch(&self.release);
    }
}

impl Session {
    pub(crate) fn lock_key(&self, name: &str) -> i64 {
        let digest = Sha256::digest(format!("driveby {name}"));
        let high = u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]) >> 1;
        i64::from(high) << 32 | i64::from(self.schema)
    }
}

impl Locks<'_> {
    /// `None` while another connection has it.
    pub fn try_take(&self, name: &str) -> Result<Option<Held>, StoreError> {
        let key = self.1.lock_key(name);
        let is_taken = self.0.number("SELECT pg_try_advisory_lock($1)", &[key.into()])? == 1;
        Ok(is_taken.then(|| self.held(key, "")))
    }

    pub fn take(&self, name: &str) -> Result<Held, StoreError> {
        self.wait_for(name, "")
    }

    /// Any number may share it.
    pub fn share(&self, name: &str) -> Result<Held, StoreError> {
        self.wait_for(name, "_shared")
    }

    /// By anyone, this connection included.
    pub fn is_held(&self, name: &str) -> Result<bool, StoreError> {
        let sql = "SELECT count(*) FROM pg_locks
                   WHERE locktype = 'advisory' AND granted AND objsubid = 1
                     AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
                     AND (classid::bigint << 32 | objid::bigint) = $1";
        Ok(self.0.number(sql, &[self.1.lock_key(name).into()])? > 0)
    }

    fn wait_for(&self, name: &str, mode: &str) -> Result<Held, StoreError> {
        let key = self.1.lock_key(name);
        self.1
            .batch(&format!("SET LOCAL lock_timeout = 0; SELECT pg_advisory_lock{mode}({key})"))?;
        Ok(self.held(key, mode))
    }

    fn held(&self, key: i64, mode: &str) -> Held {
        Held { session: self.1.clone(), release: format!("SELECT pg_advisory_unlock{mode}({key})") }
    }
}

impl Store {
    /// `None` on SQLite, where locks on files serve.
    pub fn locks(&self) -> Option<Locks<'_>> {
        match &self.connection {
            Connection::Sqlite(_) => None,
            Connection::Postgres(session) => Some(Locks(self, session)),
        }
    }

    /// Makes this the one coordinator, unless there is another. The lock is on the connection that
    /// writes, so one that has lost it cannot write. On SQLite it is always true.
    pub fn try_lead(&self) -> Result<bool, StoreError> {
        let Some(locks) = self.locks() else { return Ok(true) };
        let Some(turn) = locks.try_take(TURN_LOCK)? else { return Ok(false) };
        self.lead.replace(Some([locks.take(LEAD_LOCK)?, turn]));
        Ok(true)
    }

    pub fn give_up_lead(&self) {
        self.lead.take();
    }

    pub fn is_led_by_another(&self) -> Result<bool, StoreError> {
        let locks = self.locks().filter(|_| self.lead.borrow().is_none());
        locks.map_or(Ok(false), |locks| locks.is_held(LEAD_LOCK))
    }

    /// Whether a query has found the connection gone. Then all later ones fail too.
    pub fn is_lost(&self) -> bool {
        matches!(&self.connection, Connection::Postgres(session) if session.is_lost())
    }
}
