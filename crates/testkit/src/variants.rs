//! Which variants of its enums a type's records hold, and which they lack.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;

/// By all the variants of an enum, those that were met.
#[derive(Default)]
pub struct Variants(BTreeMap<Vec<String>, BTreeSet<String>>);

impl Variants {
    /// Each word is spoilt in turn. If it was a variant, serde's error lists the others.
    pub(crate) fn learn<T: DeserializeOwned>(&mut self, record: &str) {
        let parts: Vec<_> = record.split('"').collect();
        for (index, word) in parts.iter().enumerate() {
            let spoilt = [&parts[..index], &["?"], &parts[index + 1..]].concat().join("\"");
            if let Some(all) = expected::<T>(&spoilt) {
                self.0.entry(all).or_default().insert((*word).into());
            }
        }
    }

    /// Of every enum that was met.
    pub fn missing(&self) -> Vec<String> {
        let all = self.0.iter().flat_map(|(all, met)| all.iter().filter(|it| !met.contains(*it)));
        all.cloned().collect()
    }

    #[track_caller]
    pub fn has_every<Enum: DeserializeOwned>(&self) -> &Self {
        let mut missing = expected::<Enum>(r#""?""#).expect("an enum with no tag field");
        let met = self.0.get(&missing);
        missing.retain(|variant| met.is_none_or(|met| !met.contains(variant)));
        assert!(missing.is_empty(), "no record has {missing:?}; see docs/store.md");
        self
    }
}

fn expected<T: DeserializeOwned>(spoilt: &str) -> Option<Vec<String>> {
    let error = serde_json::from_str::<T>(spoilt).err()?.to_string();
    let list = error.strip_prefix("unknown variant `?`")?;
    Some(list.split('`').skip(1).step_by(2).map(String::from).collect())
}
