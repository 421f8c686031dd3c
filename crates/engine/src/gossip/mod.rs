//! From one-line complaints to a finding, and from its fix back to them.

mod deliver;

pub(crate) use deliver::{VOICES_A_DAY, checkout, deliver, deliver_if_possible, untrusted_place};

mod changes;
mod distil;
mod draft;
mod eval;
mod eval_rule;
mod intake;
mod lens;
mod memory;
mod outcome;
mod promote;
mod ranking;
mod rate;
mod recall;
mod ruling;
mod tallies;
mod trend;
mod view;

use std::time::Duration;

pub(crate) use draft::{hold_for, is_a_draft};
use driveby_core::{Channel, LineId};
use driveby_store::{HeardLine, Store};
pub use eval::{ChannelFigures, EvalGate, GossipCost, SessionFigures};
pub use eval_rule::{EvalReason, EvalVerdict};
pub use intake::{Gossip, GossipActivity, GossipLine, GossipQueue, GossipRefused, GossipTaken};
pub(crate) use lens::Lens;
pub(crate) use memory::Memory;
use outcome::Checkouts;
pub(crate) use outcome::closed_as_done;
pub(crate) use promote::{awaiting_a_finding, give_a_finding};
pub use rate::{Rate, RateChange};
pub(crate) use recall::recall;
pub(crate) use ruling::{Bench, find, no_such_cluster};
pub(crate) use tallies::{forget_lines, forgettable_lines};
pub use trend::{Trend, TrendPoint};
pub use view::ClusterView;
pub(crate) use view::Gallery;

use crate::{Caller, Engine, Result};

/// In a store with more lines than this, a server's reads do not wait for the newest.
const LINES_OF_A_SMALL_STORE: i64 = 10_000;
const WAIT_FOR_THE_LOOP: Duration = Duration::from_secs(2);

/// What the coordinator keeps between rounds. It only saves work.
#[derive(Default)]
pub(crate) struct Grapevine {
    memory: Memory,
    checkouts: Checkouts,
    has_begun: bool,
    /// The token whose lines the distiller was last asked about.
    last_turn: Option<String>,
    /// Whether the user has been told that the distiller has to wait.
    is_wait_known: bool,
    /// A place in the log up to which no cluster could be given a finding.
    pub nothing_to_assign_at: i64,
}

impl Grapevine {
    /// A bounded share of all that there is to do. Says whether anything moved.
    pub(crate) fn step(&mut self, engine: &Engine) -> Result<bool> {
        let store = engine.store()?;
        if !self.has_begun {
            tallies::recount_if_the_cap_has_changed(engine)?;
            // So that a server's `known` finds it loaded.
            if engine.is_served() && store.last_cluster()?.0 > 0 {
                self.memory.read(engine, Channel::Gossip, |_, _| Ok(()))?;
            }
            self.has_begun = true;
        }
        let mut moved = deliver::deliver(engine, None)? > 0;
        moved |= crate::retro::mine_queued(engine)?;
        let heard = self.memory.hear(engine)?;
        let mut tokens = store.tokens_with_unconsidered_lines()?;
        // The distiller is better asked once a backlog is in its clusters.
        tokens.retain(|token| !heard.behind.contains(token));
        if !tokens.is_empty() && store.pause()?.is_none() {
            let wait = distil::wait(engine)?;
            match &wait {
                None => moved |= distil::step(engine, &self.memory, tokens, &mut self.last_turn)?,
                Some(_) if self.is_wait_known => {}
                Some(why) => engine.notice(&format!("new gossip waits for the distiller: {why}")),
            }
            self.is_wait_known = wait.is_some();
        }
        moved |= outcome::follow(engine, &mut self.checkouts)?;
        Ok(moved || heard.lines > 0)
    }
}

/// All that needs neither an agent nor a forge, for a command that is about to read the clusters.
/// In a server that is the loop's work.
pub(crate) fn catch_up(engine: &Engine, caller: &Caller) -> Result<Memory> {
    let memory = Memory::default();
    if let Some(bell) = engine.bell() {
        let store = engine.store()?;
        if store.last_line()?.0 < LINES_OF_A_SMALL_STORE && store.line_counts()?.1 > 0 {
            bell.ring_and_wait(None, WAIT_FOR_THE_LOOP);
        }
        return Ok(memory);
    }
    deliver_if_possible(engine, &caller.dir)?;
    // An agent's sandbox may let it read the home and no more.
    if engine.existing_store()?.is_some() && engine.home.try_writing().is_ok() {
        tallies::recount_if_the_cap_has_changed(engine)?;
        // A backlog that a standing engine is working through is not for a reader to wait for.
        let (_, waiting) = engine.store()?.line_counts()?;
        if waiting <= memory::BATCH.into() || !crate::standing::is_running(engine)? {
            while memory.hear(engine)?.lines > 0 {}
        }
        outcome::follow(engine, &mut Checkouts::default())?;
    }
    Ok(memory)
}

fn lines(store: &Store, ids: &[LineId]) -> Result<Vec<HeardLine>> {
    let mut lines = store.lines(ids)?;
    lines.sort_by_cached_key(|line| ids.iter().position(|id| *id == line.id));
    Ok(lines)
}
