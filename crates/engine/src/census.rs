//! The store's figures for a server's metrics. They name no repository.

use std::collections::BTreeMap;

use driveby_core::State;

use crate::ledger::now;
use crate::{Engine, Result};

#[derive(Clone, Debug)]
pub struct Census {
    /// It has every state.
    pub findings: BTreeMap<State, u64>,
    pub attempts_running: u64,
    /// What counts against the daily budget.
    pub tokens_last_day: u64,
    pub is_paused: bool,
}

impl Engine {
    pub fn census(&self) -> Result<Census> {
        let store = self.store()?;
        let mut findings = BTreeMap::from(State::ALL.map(|state| (state, 0)));
        for (_, state, count) in store.all_counts()? {
            *findings.entry(state).or_default() += u64::from(count);
        }
        let tokens_last_day = store.tokens_charged_in_all(now().a_day_before())?;
        Ok(Census {
            findings,
            attempts_running: store.running_attempts()?.len() as u64,
            tokens_last_day,
            is_paused: store.pause()?.is_some(),
        })
    }
}
