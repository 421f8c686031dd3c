//! Long lists. Each asks for one item more than it shows, to be able to say that there is more.

use std::num::NonZeroU32;

use driveby_engine::commands::{List, ListClusters};
use driveby_engine::{Error, FindingView, Progress};

use crate::session::Session;

pub(crate) fn findings(
    session: &Session<'_>,
    list: List,
    limit: NonZeroU32,
) -> Result<bool, Error> {
    let limit = limit.get() as usize;
    let list = List { limit: Some(limit + 1), ..list };
    let mut page = session.engine.dispatch(list, &session.caller)?;
    let oldest = |page: &[FindingView]| page.iter().map(|it| it.id).min();
    let spare = oldest(&page).filter(|_| page.len() > limit);
    page.retain(|finding| Some(finding.id) != spare);
    let is_yes = session.terminal.print(&page);
    if let Some(id) = spare.and(oldest(&page)) {
        let more = format!("These are the newest {limit}; add `--before {id}` for older ones.");
        session.terminal.progress(Progress::Notice(&more));
    }
    Ok(is_yes)
}

pub(crate) fn clusters(
    session: &Session<'_>,
    list: ListClusters,
    limit: usize,
) -> Result<bool, Error> {
    let skip = list.skip;
    let list = ListClusters { most: Some(limit + 1), ..list };
    let mut page = session.engine.dispatch(list, &session.caller)?;
    let has_more = page.len() > limit;
    page.truncate(limit);
    let is_yes = session.terminal.print(&page);
    if has_more {
        let more =
            format!("There are more; add `--skip {}` for the next, or `--all`.", skip + limit);
        session.terminal.progress(Progress::Notice(&more));
    }
    Ok(is_yes)
}
