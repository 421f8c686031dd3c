//! How much of what a patrol saw is taken in.

use std::collections::{HashMap, HashSet};

use driveby_core::insight::{Observation, Signal};
use driveby_core::{CitedFile, Source, State};
use driveby_spool::redact;
use driveby_watch::patrols::Seen;

use super::{Round, Standing};
use crate::Result;
use crate::intake::Known;

/// Nothing is added while so many caps' worth stand that are as grave, and are no findings.
const CAPS_STANDING: usize = 10;

impl Round<'_> {
    /// What stands and still holds, and up to `cap` that are new. What is already a finding, or was
    /// turned down as one, is not new. A critical advisory and the guard's news are never left out.
    pub(super) fn within_cap(
        &self,
        seen: Seen,
        standing: &Standing,
        cap: usize,
    ) -> Result<Vec<Observation>> {
        let identity = |it: &Observation| (it.signal.clone(), redact(&it.key));
        let earlier: HashMap<_, _> = standing.iter().map(|it| (identity(&it.seen), it)).collect();
        let current: HashSet<_> = seen.observations.iter().map(identity).collect();
        let waiting =
            earlier.iter().filter(|(key, it)| it.finding.is_none() && current.contains(*key));
        let mut waiting = Vec::from_iter(waiting.map(|(_, it)| it.seen.severity));
        let mut room = cap;
        let mut known = Known::new(self.store, &self.scene.project, self.repo.id, Source::Patrol);
        let (mut taken, mut file) = (Vec::new(), None);
        for seen in seen.observations {
            let is_new = !earlier.contains_key(&identity(&seen));
            let is_exempt = seen.is_critical_advisory() || seen.signal == Signal::Guard;
            let is_crowded_out = || {
                let as_grave = waiting.iter().filter(|severity| **severity >= seen.severity);
                as_grave.count() >= cap.saturating_mul(CAPS_STANDING)
            };
            if is_exempt {
                taken.push(seen);
                continue;
            } else if is_new && (room == 0 || is_crowded_out()) {
                continue;
            }
            match self.state_as_a_finding(&seen, &mut known, &mut file)? {
                Some(State::Declined | State::Reverted | State::Refused) => continue,
                Some(_) if is_new => continue,
                _ => room -= usize::from(is_new),
            }
            waiting.extend(is_new.then_some(seen.severity));
            taken.push(seen);
        }
        if !seen.gaps.is_empty() {
            let unseen = earlier.iter().filter(|(key, _)| !current.contains(*key));
            taken.extend(unseen.map(|(_, insight)| insight.seen.clone()));
        }
        Ok(taken)
    }

    /// `file` is the one that was read last.
    fn state_as_a_finding(
        &self,
        seen: &Observation,
        known: &mut Known<'_>,
        file: &mut Option<CitedFile>,
    ) -> Result<Option<State>> {
        let Some(at) = &seen.location else { return Ok(None) };
        if file.as_ref().is_none_or(|file| file.path != at.path) {
            *file = CitedFile::find(&self.scene.project.tree, &at.path)?;
        }
        let Some(file) = file else { return Ok(None) };
        Ok(known.carrier(seen.check.as_ref(), file, at.line, &at.text)?.map(|it| it.state()))
    }
}
