//! From one-line complaints to a finding, and from its fix back to them.

mod deliver;

pub(crate) use deliver::{deliver, deliver_if_possible};

mod distil;
mod draft;
mod eval;
mod eval_rule;
mod intake;
mod memory;
mod outcome;
mod promote;
mod rate;
mod recall;
mod ruling;
mod view;

use std::collections::HashSet;

pub(crate) use draft::{hold_for, is_a_draft};
use driveby_cluster::AGENTS_TO_RECUR;
use driveby_core::LineId;
use driveby_store::{HeardLine, Store};
pub use eval::{ChannelFigures, EvalGate, GossipCost, SessionFigures};
pub use eval_rule::{EvalReason, EvalVerdict};
pub use intake::{Gossip, GossipActivity, GossipLine, GossipQueue, GossipRefused, GossipTaken};
pub(crate) use memory::Memory;
use outcome::Checkouts;
pub(crate) use outcome::closed_as_done;
pub(crate) use promote::{awaiting_a_finding, give_a_finding};
pub use rate::{Rate, RateChange};
pub(crate) use recall::recall;
pub(crate) use ruling::{Bench, find, no_such_cluster};
pub use view::ClusterView;
pub(crate) use view::{Gallery, standings};

use crate::{Caller, Engine, Result};

/// What the coordinator keeps between rounds. It only saves work.
#[derive(Default)]
pub(crate) struct Grapevine {
    memory: Memory,
    checkouts: Checkouts,
    /// The revision of the clusters and the end of the log, when outcomes were last followed.
    followed: Option<(i64, i64)>,
    /// Whether the user has been told that the distiller has to wait.
    is_wait_known: bool,
}

impl Grapevine {
    /// A bounded share of all that there is to do. Says whether anything moved.
    pub(crate) fn step(&mut self, engine: &Engine) -> Result<bool> {
        let store = engine.store()?;
        let mut moved = deliver::deliver(engine, None)? > 0;
        moved |= crate::retro::mine_queued(engine)?;
        let heard = self.memory.hear(engine)?;
        // The distiller is better asked once a backlog is in its clusters.
        if heard < memory::BATCH as usize && store.pause()?.is_none() {
            let wait = distil::wait(engine)?;
            match &wait {
                None => moved |= distil::step(engine, &mut self.memory)?,
                Some(_) if self.is_wait_known => {}
                Some(why) => engine.notice(&format!("new gossip waits for the distiller: {why}")),
            }
            self.is_wait_known = wait.is_some();
        }
        let state = Some((store.clusters_revision()?, store.end_of_log()?));
        if self.followed != state {
            moved |= outcome::follow(engine, &mut self.checkouts)?;
            self.followed = state;
        }
        Ok(moved || heard > 0)
    }
}

/// All that needs neither an agent nor a forge, for a command that is about to read the clusters.
pub(crate) fn catch_up(engine: &Engine, caller: &Caller) -> Result<Memory> {
    let mut memory = Memory::default();
    deliver_if_possible(engine, &caller.dir)?;
    // An agent's sandbox may let it read the home and no more.
    if engine.existing_store()?.is_some() && engine.home.try_writing().is_ok() {
        while memory.hear(engine)? > 0 {}
        outcome::follow(engine, &mut Checkouts::default())?;
    }
    Ok(memory)
}

fn recurs(lines: &[HeardLine]) -> bool {
    lines.iter().map(|it| &it.line.agent).collect::<HashSet<_>>().len() >= AGENTS_TO_RECUR
}

fn lines(store: &Store, ids: &[LineId]) -> Result<Vec<HeardLine>> {
    Ok(ids.iter().filter_map(|id| store.line(*id).transpose()).collect::<Result<_, _>>()?)
}
