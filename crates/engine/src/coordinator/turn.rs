//! Being the one coordinator of a store: for a turn, or as a server is, for good.

use std::time::Duration;

use driveby_store::{Store, TURN_LOCK};

use super::Coordinator;
use crate::storage::Lock;
use crate::{Code, Engine, Error, Result};

const ASK_AGAIN: Duration = Duration::from_millis(100);

/// Proof that this process is the one coordinator of the store.
pub(super) struct Turn {
    _lock: Lock,
}

/// While it lasts, every turn is this coordinator's.
pub(super) struct Lead<'a>(&'a Store);

impl Drop for Lead<'_> {
    fn drop(&mut self) {
        self.0.give_up_lead();
    }
}

impl Coordinator<'_> {
    /// On PostgreSQL, keeps every other coordinator out for as long as this one lives. On SQLite
    /// it is always true, and processes go on taking turns.
    pub(crate) fn try_lead(&mut self) -> Result<bool> {
        let leads = self.store.try_lead()?;
        if leads && self.lead.is_none() {
            self.lead = Some(Lead(self.store));
        }
        Ok(leads)
    }

    /// `None` while another process has the turn.
    pub(super) fn try_turn(&mut self) -> Result<Option<Turn>> {
        self.engine.try_lock(TURN_LOCK)?.map(|_lock| self.recover(Turn { _lock })).transpose()
    }

    pub(super) fn turn(&mut self) -> Result<Turn> {
        if let Some(turn) = self.try_turn()? {
            return Ok(turn);
        }
        self.engine.refuse_if_led()?;
        self.engine.step("waiting for another driveby to finish its step");
        if self.store.locks().is_none() {
            return self.recover(Turn { _lock: self.engine.lock(TURN_LOCK)? });
        }
        // A server may take the lead meanwhile, and then the wait would never end.
        loop {
            std::thread::sleep(ASK_AGAIN);
            match self.try_turn()? {
                Some(turn) => return Ok(turn),
                None => self.engine.refuse_if_led()?,
            }
        }
    }
}

impl Engine {
    pub(crate) fn refuse_if_led(&self) -> Result<()> {
        if !self.store()?.is_led_by_another()? {
            return Ok(());
        }
        let hint = "it does this work itself; set DRIVEBY_URL and DRIVEBY_TOKEN to talk to it";
        Err(Error::new(Code::WrongState, "a server is the coordinator of this store", hint))
    }
}
