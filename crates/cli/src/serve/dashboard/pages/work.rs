//! What needs a person, and what the engine is doing.

use askama::Template;
use driveby_core::{FixedBy, State, Verified};
use driveby_engine::commands::boards::{Inbox, ShowInbox};
use driveby_engine::commands::{List, Overview, PoolStatus, PoolView, Ruling, Status};
use driveby_engine::{Command, FindingView};

use super::Answer;
use crate::serve::dashboard::frame::{Frame, Section};
use crate::serve::dashboard::visit::Visit;
use crate::serve::dashboard::words;

const MOST_WAITING: usize = 30;

#[derive(Template)]
#[template(path = "inbox.html")]
struct InboxPage {
    frame: Frame,
    overview: Overview,
    inbox: Inbox,
}

pub(in crate::serve::dashboard) async fn inbox(visit: Visit) -> Answer {
    let page = visit.show(Section::Inbox, |engine, caller, frame| {
        let overview = Status.execute(engine, caller)?;
        Ok(InboxPage { frame, overview, inbox: ShowInbox.execute(engine, caller)? })
    });
    page.await
}

#[derive(Template)]
#[template(path = "queue.html")]
struct QueuePage {
    frame: Frame,
    overview: Overview,
    waiting: Vec<FindingView>,
    pools: Vec<PoolView>,
}

pub(in crate::serve::dashboard) async fn queue(visit: Visit) -> Answer {
    let page = visit.show(Section::Queue, |engine, caller, frame| {
        let overview = Status.execute(engine, caller)?;
        let states = vec![State::Queued, State::New];
        let waiting = List { states, limit: Some(MOST_WAITING), ..List::default() };
        let pool_of = |repo: &String| PoolStatus.execute(engine, &caller.in_repo(Some(repo)));
        let pools = overview.pools.keys().map(pool_of).collect::<Result<_, _>>()?;
        Ok(QueuePage { frame, waiting: waiting.execute(engine, caller)?, pools, overview })
    });
    page.await
}

fn count(overview: &Overview, states: &[State]) -> usize {
    states.iter().filter_map(|state| overview.counts.get(state)).sum::<u32>() as usize
}

impl InboxPage {
    fn held(&self) -> usize {
        count(&self.overview, &[State::Held])
    }

    fn proposed(&self) -> usize {
        count(&self.overview, &[State::Proposed])
    }

    fn under_way(&self) -> usize {
        count(&self.overview, &[State::New, State::Queued, State::Working])
    }

    fn landed(&self) -> usize {
        count(&self.overview, &[State::Landed])
    }

    fn is_clear(&self) -> bool {
        let Inbox { held, proposals } = &self.inbox;
        held.is_empty() && proposals.is_empty() && self.overview.clusters.is_empty()
    }
}

impl QueuePage {
    fn working(&self) -> usize {
        count(&self.overview, &[State::Working])
    }

    fn queued(&self) -> usize {
        count(&self.overview, &[State::New, State::Queued])
    }
}
