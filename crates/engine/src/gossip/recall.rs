//! Finding the stored clusters that a text is about.

use driveby_core::{Channel, ClusterId};

use super::memory::{Memory, Room};
use crate::{Engine, Error, Result};

/// A question is seldom worded as a complaint, so it need not be near enough to join a cluster that
/// has something to tell.
const NEAR_ENOUGH: f32 = 0.5;
const MOST: usize = 3;
const CONSIDERED: usize = 20;

/// The cluster that the text would join, then near ones that have an issue or a workaround.
pub(crate) fn recall(engine: &Engine, memory: &Memory, text: &str) -> Result<Vec<ClusterId>> {
    let store = engine.store()?;
    if store.last_cluster()? == ClusterId(0) {
        return Ok(Vec::new());
    }
    let mut found = Vec::new();
    for channel in Channel::ALL {
        let (home, near) = memory.read(engine, channel, |Room { clustering, .. }, embedder| {
            let vector = embedder.embed(text).map_err(Error::fault)?;
            let home = clustering.recognise(text, &vector).map_err(Error::fault)?;
            Ok((
                home,
                clustering.nearest_clusters(text, &vector, CONSIDERED).map_err(Error::fault)?,
            ))
        })?;
        found.extend(home.filter(|_| channel == Channel::Gossip));
        for near in near.iter().filter(|it| it.similarity >= NEAR_ENOUGH && !it.has_rival_names) {
            let record = store.cluster(near.cluster)?;
            if !found.contains(&near.cluster)
                && record.is_some_and(|it| it.promotion.is_some() || it.workaround.is_some())
            {
                found.push(near.cluster);
            }
        }
    }
    found.truncate(MOST);
    Ok(found)
}
