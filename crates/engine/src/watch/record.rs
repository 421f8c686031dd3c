//! Storing what a source sees, and withdrawing what it no longer does.

use std::collections::BTreeSet;

use driveby_core::insight::{Insight, Notice, Observation, Reaction, Witness};
use driveby_git::Repo;
use driveby_spool::redact;
use driveby_store::{Store, Transaction};

use super::Round;
use crate::Result;

/// A signal, a patrol or a plug-in.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub name: &'a str,
    pub reach: Reach,
}

/// What a source sees all of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// It does not withdraw what another clone saw, as long as that one is there.
    Clone,
    Repository,
}

impl Round<'_> {
    /// `seen` is all that the source sees now: what it saw before and is not among it is withdrawn.
    /// A failed read is noted as a fault, withdraws nothing, and gives `false`.
    pub(super) fn take_in(
        &mut self,
        source: Source<'_>,
        seen: Result<Vec<Observation>>,
    ) -> Result<bool> {
        let Some(seen) = self.survive(source.name, seen) else { return Ok(false) };
        let witness = Witness { source: source.name.into(), clone: self.scene.clone.clone() };
        let store = self.store;
        store.write(|store| {
            let mut keys = BTreeSet::new();
            for seen in seen.into_iter().filter_map(|it| cleaned(it, &self.scene.default_name)) {
                if keys.insert((seen.signal.clone(), seen.key.clone())) {
                    self.keep(store, seen, &witness)?;
                }
            }
            for insight in self.witnessed(store, source)? {
                if !keys.contains(&(insight.seen.signal.clone(), insight.seen.key.clone())) {
                    self.withdraw(store, insight)?;
                }
            }
            Ok(true)
        })
    }

    /// For a source that was turned off. What it saw is withdrawn, but nobody has acted on that.
    pub(super) fn stand_down(&mut self, source: Source<'_>) -> Result<()> {
        let store = self.store;
        store.write(|store| {
            for insight in self.witnessed(store, source)? {
                let withdrawn_at = Some(self.now);
                store.save_insight(&Insight { withdrawn_at, is_unwatched: true, ..insight })?;
                self.watched.withdrawn += 1;
            }
            Ok(())
        })
    }

    /// The standing insights that this source may withdraw.
    pub(super) fn witnessed(&self, store: &Store, source: Source<'_>) -> Result<Vec<Insight>> {
        let mut insights = store.standing_insights(self.repo.id)?;
        insights.retain(|Insight { witness, .. }| {
            witness.source == source.name
                && (source.reach == Reach::Repository
                    || witness.clone == self.scene.clone
                    || Repo::open(&witness.clone).is_none())
        });
        Ok(insights)
    }

    fn keep(&mut self, store: &Transaction<'_>, seen: Observation, by: &Witness) -> Result<()> {
        let mut known = store.insight_for(self.repo.id, &seen)?;
        if let Some(mended) = known.take_if(|it| it.is_a_relapse(&seen, self.now)) {
            store.supersede_insight(mended.id)?;
        }
        if let Some(back) = known.as_ref().filter(|it| it.withdrawn_at.is_some()) {
            let notices = store.notices_of(back.id)?.into_iter();
            for notice in notices.filter(|it| it.reaction() == Some(Reaction::ActedOn)) {
                store.save_notice(&Notice { reaction: None, ..notice })?;
            }
        }
        let insight = match known.clone() {
            Some(known) => Insight {
                // Its earlier finding may have ended with it. If not, the intake finds that again.
                finding: known.finding.filter(|_| known.withdrawn_at.is_none()),
                withdrawn_at: None,
                is_unwatched: false,
                // That it has become critical is news to the webhook too.
                posted: known.posted
                    && (known.seen.is_critical_advisory() || !seen.is_critical_advisory()),
                witness: by.clone(),
                seen,
                ..known
            },
            None => Insight {
                id: store.next_insight()?,
                repo: self.repo.id,
                witness: by.clone(),
                noticed_at: self.now,
                first_evidence: seen.evidence.len(),
                withdrawn_at: None,
                is_unwatched: false,
                finding: None,
                posted: false,
                opinion: None,
                seen,
            },
        };
        if known.as_ref() != Some(&insight) {
            store.save_insight(&insight)?;
        }
        self.watched.noticed += u32::from(known.is_none_or(|it| it.withdrawn_at.is_some()));
        Ok(())
    }

    fn withdraw(&mut self, store: &Transaction<'_>, insight: Insight) -> Result<()> {
        let insight = Insight { withdrawn_at: Some(self.now), ..insight };
        store.save_insight(&insight)?;
        for mut notice in store.notices_of(insight.id)? {
            if let Some(reaction) = notice.inferred(&insight, self.now) {
                notice.reaction = Some((reaction, self.now));
                store.save_notice(&notice)?;
            }
        }
        self.watched.withdrawn += 1;
        Ok(())
    }
}

/// Whatever its source, no secret is stored. The default branch is nobody's own.
fn cleaned(mut seen: Observation, default_branch: &str) -> Option<Observation> {
    let texts = [&mut seen.key, &mut seen.message].into_iter();
    for text in texts.chain(&mut seen.next_step).chain(&mut seen.question) {
        *text = redact(text);
    }
    seen.concerns.branches.retain(|branch| branch != default_branch);
    Some(Observation { evidence: seen.evidence.rewritten(redact).ok()?, ..seen })
}
