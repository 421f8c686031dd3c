//! The loop that goes on until it is stopped, under `run` and under `serve`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::bell::{Active, Urgency};
use crate::coordinator::{Coordinator, REST};
use crate::drill_schedule::DrillTurns;
use crate::storage::STANDING_LOCK;
use crate::view::Viewer;
use crate::watch::Schedule;
use crate::{Bell, Carrier, Engine, Error, Progress, Result, retention};

/// Between a standby's tries at the lead.
const STANDBY_PAUSE: Duration = Duration::from_secs(1);
/// However often the bell rings, rounds that move nothing begin no closer than this.
const SHORTEST_ROUND: Duration = Duration::from_millis(100);

/// Whether a `run` or a server is at work on this store.
pub(crate) fn is_running(engine: &Engine) -> Result<bool> {
    Ok(engine.bell().is_some_and(Bell::is_active) || engine.is_locked(STANDING_LOCK)?)
}

impl Engine {
    /// Stands by until it can lead, and then leads until its bell is stopped. After an error this
    /// engine is of no more use.
    pub fn coordinate(&self, carrier: Option<Arc<dyn Carrier>>) -> Result<()> {
        let coordinator = Coordinator::new(self)?;
        match carrier {
            Some(carrier) => stand(self, coordinator.with_carrier(carrier)),
            None => stand(self, coordinator),
        }
    }
}

pub(crate) fn stand(engine: &Engine, mut coordinator: Coordinator<'_>) -> Result<()> {
    let bell = engine.bell().cloned().unwrap_or_default();
    if !stand_by(engine, &mut coordinator, &bell)? {
        return Ok(());
    }
    let _presence = engine.lock_shared(STANDING_LOCK)?;
    // Requests read the clones as soon as it is active.
    engine.repos_to_serve()?;
    let active = bell.activate(coordinator.waker());
    engine.notice(match engine.bell() {
        Some(_) => "this coordinator is now the active one",
        None => "the engine is running; Ctrl-C stops it, at any moment",
    });
    coordinator.let_idle_repos_rest();
    let (calls, watching, drills, faults) = Default::default();
    let mut standing = Standing { engine, active, coordinator, calls, watching, drills, faults };
    while !bell.is_stopped_within(Duration::ZERO) {
        let began = Instant::now();
        if !standing.round()? {
            standing.rest(began);
        }
    }
    Ok(())
}

/// Says whether it has come to lead, rather than been stopped.
fn stand_by(engine: &Engine, coordinator: &mut Coordinator<'_>, bell: &Bell) -> Result<bool> {
    // A `run` takes turns with others of its kind, and leaves the work to a server.
    if !engine.is_served() {
        return engine.refuse_if_led().map(|()| true);
    }
    if coordinator.try_lead()? {
        return Ok(true);
    }
    engine.notice("another coordinator is active, so this one stands by");
    while !bell.is_stopped_within(STANDBY_PAUSE) {
        if coordinator.try_lead()? {
            return Ok(true);
        }
    }
    Ok(false)
}

struct Standing<'a> {
    engine: &'a Engine,
    /// Dropped before the coordinator, so it never looks active without the lead.
    active: Active<'a>,
    coordinator: Coordinator<'a>,
    /// The repositories that were rung for, and whose forge is still to be read.
    calls: BTreeMap<String, Urgency>,
    watching: Schedule,
    drills: DrillTurns,
    /// Those of the last round. One that lasts is reported once.
    faults: Vec<Error>,
}

impl Standing<'_> {
    /// Says whether anything moved. It fails only if the store is lost, and the lead with it.
    fn round(&mut self) -> Result<bool> {
        let engine = self.engine;
        self.calls.extend(self.active.begin_round());
        let stepped = self.step();
        if engine.has_lost_its_store() {
            return Err(stepped.err().unwrap_or_else(|| Error::fault("the database went away")));
        }
        self.active.end_round();
        let moved = stepped == Ok(true);
        let mut faults = self.coordinator.take_faults();
        faults.extend(stepped.err());
        faults.extend(self.watching.tend(engine).err());
        faults.extend(retention::expire_if_due(engine).err());
        faults.extend(crate::enrolment::follow_those_due(engine).err());
        let is_idle = !moved && !self.coordinator.is_at_work();
        faults.extend(self.drills.tend(engine, is_idle).err());
        for fault in faults.iter().filter(|fault| !self.faults.contains(fault)) {
            match engine.bell() {
                Some(_) => tracing::warn!(hint = fault.hint, "{fault}; it will be tried again"),
                None => engine.notice(&format!("{fault}; it will be tried again")),
            }
        }
        self.faults = faults;
        Ok(moved)
    }

    fn step(&mut self) -> Result<bool> {
        let store = self.engine.store()?;
        let start = store.end_of_log()?;
        self.coordinator.heed(&mut self.calls)?;
        let moved = self.coordinator.round(None);
        if store.end_of_log()? != start {
            let findings = store.findings_changed_after(start)?;
            if !findings.is_empty() {
                (self.engine.progress)(Progress::Moved(&Viewer::new(store)?.views(&findings)?));
            }
        }
        moved
    }

    fn rest(&mut self, round_began: Instant) {
        if !self.coordinator.is_at_work() {
            (self.engine.progress)(Progress::Idle);
        }
        // The round itself may have used up the wake of a ring that came during it.
        if !self.active.is_rung() {
            self.coordinator.wait(REST);
        }
        if self.active.is_rung() {
            std::thread::sleep(SHORTEST_ROUND.saturating_sub(round_began.elapsed()));
        }
    }
}
