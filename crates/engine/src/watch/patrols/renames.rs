//! A linter's result is known by its file. When that is renamed, it must not be said again.

use std::collections::{HashMap, HashSet};

use driveby_core::insight::{Observation, Signal};
use driveby_core::{Location, current_path};
use driveby_spool::redact;

use super::{Round, Standing};
use crate::Result;

impl Round<'_> {
    /// Gives each standing result the key under which it is seen in its file's new place.
    pub(super) fn follow_renames(
        &self,
        seen: &[Observation],
        standing: &mut Standing,
    ) -> Result<()> {
        let results = Vec::from_iter(seen.iter().filter(|it| it.signal == Signal::Lint));
        let current = HashSet::<_>::from_iter(results.iter().map(|it| redact(&it.key)));
        let mut lost = HashMap::<_, Vec<_>>::new();
        for insight in standing.iter_mut().filter(|it| it.seen.signal == Signal::Lint) {
            if let Some(at) = &insight.seen.location
                && !current.contains(&insight.seen.key)
                && let Some(path) = current_path(&self.scene.project.tree, &at.path)?
            {
                lost.entry((path, gist(&insight.seen, at))).or_default().push(insight);
            }
        }
        if lost.is_empty() {
            return Ok(());
        }
        for now in results {
            let Some(at) = &now.location else { continue };
            if let Some(alike) = lost.get_mut(&(at.path.clone(), gist(now, at)))
                && self.store.insight_for(self.repo.id, now)?.is_none()
                && let Some(insight) = alike.pop()
            {
                insight.seen.key = redact(&now.key);
                self.store.write(|store| match store.insight(insight.id)? {
                    Some(mut stored) => {
                        stored.seen.key.clone_from(&insight.seen.key);
                        store.rekey_insight(&stored)
                    }
                    None => Ok(()),
                })?;
            }
        }
        Ok(())
    }
}

/// Messages count things, and cite other lines.
fn gist(seen: &Observation, at: &Location) -> [String; 2] {
    [redact(&seen.message).replace(|c: char| c.is_ascii_digit(), ""), redact(at.cited_line())]
}
