//! Branches that are all in each other's way interrupt once, and not once for each pair.

use std::collections::{BTreeMap, BTreeSet};

use driveby_core::insight::{Observation, Severity, Urgency};

use crate::signals::wording::list;

const MAX_CONCERNED: usize = 20;

/// By branch: the key under which its crowd was told, so that it is no news when a member leaves.
pub(super) type Keys = BTreeMap<String, String>;

/// One pair speaks for each crowd, and concerns all in it. The others stay as minor insights.
pub(super) fn gather(pairs: &mut [Observation], keys: &mut Keys) {
    for crowd in crowds(pairs) {
        let names: BTreeSet<_> =
            crowd.iter().flat_map(|&at| pairs[at].concerns.branches.clone()).collect();
        let holder = |key: &String| pairs.iter().position(|it| it.key == *key);
        let told = (names.iter().filter_map(|name| keys.get(name)))
            .find(|key| holder(key).is_none_or(|at| crowd.contains(&at)))
            .cloned();
        let speaker = told.as_ref().and_then(holder).unwrap_or(crowd[0]);
        let mut voice = pairs[speaker].clone();
        let others = names.iter().filter(|name| !voice.concerns.branches.contains(name));
        if names.len() > 2 {
            voice.message += &format!("; see also {}", list(others));
        }
        for &at in &crowd {
            let (all, pair) = (&mut voice.concerns, &mut pairs[at]);
            add_new(&mut all.authors, &pair.concerns.authors);
            add_new(&mut all.branches, &pair.concerns.branches);
            add_new(&mut all.pulls, &pair.concerns.pulls);
            pair.severity = Severity::Low;
        }
        voice.key = told.unwrap_or(voice.key);
        keys.extend(names.into_iter().map(|name| (name, voice.key.clone())));
        pairs[speaker] = voice;
    }
}

/// Indices of pressing pairs that are linked by a branch and a file.
fn crowds(pairs: &[Observation]) -> Vec<Vec<usize>> {
    let mut crowds: Vec<Vec<usize>> = Vec::new();
    for (at, pair) in pairs.iter().enumerate().filter(|(_, it)| it.urgency >= Urgency::Days) {
        let is_linked = |&other: &usize| {
            let (a, b) = (&pair.concerns, &pairs[other].concerns);
            a.branches.iter().any(|it| b.branches.contains(it))
                && a.paths.iter().any(|it| b.paths.contains(it))
        };
        let linked = crowds.extract_if(.., |crowd| crowd.iter().any(is_linked));
        let joined = linked.flatten().chain([at]).collect();
        crowds.push(joined);
    }
    crowds
}

fn add_new<T: Clone + PartialEq>(all: &mut Vec<T>, more: &[T]) {
    for item in more {
        if all.len() < MAX_CONCERNED && !all.contains(item) {
            all.push(item.clone());
        }
    }
}
