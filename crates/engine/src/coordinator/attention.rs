//! Which repositories a standing loop looks at sooner than their time.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Coordinator;
use crate::Result;
use crate::bell::Urgency;

/// Webhooks have a forge read no more often than this.
const SHORTEST_GAP: Duration = Duration::from_secs(5);

impl Coordinator<'_> {
    /// Has the next round read the forges that were rung for. Leaves in `calls` those that have only
    /// just been read, and forgets names that are nobody's.
    pub(crate) fn heed(&mut self, calls: &mut BTreeMap<String, Urgency>) -> Result<()> {
        if calls.is_empty() {
            return Ok(());
        }
        let mut later = BTreeMap::new();
        for repo in self.store.enrolled_repos()? {
            let Some(connection) = &repo.forge else { continue };
            let names = [&repo.identity, &connection.address.project].map(|it| it.to_lowercase());
            let is_fresh = self.polled.get(&repo.id).is_some_and(|at| at.elapsed() < SHORTEST_GAP);
            match names.iter().filter_map(|name| calls.get(name)).max() {
                None => {}
                Some(Urgency::Soon) if is_fresh => {
                    later.insert(repo.identity.to_lowercase(), Urgency::Soon);
                }
                Some(_) => _ = self.polled.remove(&repo.id),
            }
        }
        *calls = later;
        Ok(())
    }
}
