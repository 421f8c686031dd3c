//! Direct dependencies that have a newer release, or whose own was withdrawn.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use driveby_core::insight::{Concerns, Confidence, Observation, Severity, Signal, Urgency};

use super::inventory::Pin;
use super::record::{Name, osv_name};
use super::registry::releases;
use super::version::Version;
use super::{Inventory, Registries, Releases};
use crate::lockfile::Ecosystem;
use crate::patrols::{PatrolError, Rota, Seen, quoted};

/// Asks about `cap` packages, and remembers the rest from earlier runs.
pub fn freshness(
    inventory: &Inventory,
    registries: &Registries,
    cap: usize,
    rota: &mut Rota<Releases>,
) -> Seen {
    let mut direct = BTreeMap::new();
    for (name, pins) in &inventory.packages {
        let pins: Vec<_> = pins.iter().filter(|pin| pin.is_direct && pin.is_public).collect();
        if !pins.is_empty() {
            direct.insert(format!("{} {}", osv_name(name.0), name.1), (name, pins));
        }
    }
    let mut gaps = [&inventory.gaps[..], &inventory.manifest_gaps].concat();
    let (mut apis, mut asked) = (BTreeMap::new(), 0);
    for key in rota.queue(direct.keys().cloned(), cap, |_| false) {
        let (name, pins) = &direct[&key];
        let api = apis.entry(name.0).or_insert_with(|| registries.api(name.0));
        let Some(client) = api.as_ref().ok().filter(|_| asked < cap) else { continue };
        asked += 1;
        let locked: Vec<_> = pins.iter().map(|pin| pin.version.as_str()).collect();
        let known = rota.take_turn(&key);
        match releases(client, name, &locked) {
            Ok(releases) => *known = releases,
            // A registry that fails is left alone for the rest of the run.
            Err(fault) => *api = Err(fault),
        }
    }
    gaps.extend(apis.into_values().filter_map(Result::err).map(|PatrolError(gap)| gap));
    let observed =
        direct.iter().filter_map(|(key, (name, pins))| observe(key, name, pins, rota.get(key)?));
    let mut observations: Vec<_> = observed.collect();
    observations.sort_by_key(|seen| Reverse(seen.severity));
    Seen { observations, gaps }
}

fn observe(key: &str, name: &Name, pins: &[&Pin], releases: &Releases) -> Option<Observation> {
    let (ecosystem, package) = name;
    let version = |text: &str| Version::parse(*ecosystem, text);
    let latest = releases.latest.as_deref().and_then(|text| Some((version(text)?, text)));
    let is_withdrawn = |pin: &Pin| releases.withdrawn.contains(&pin.version);
    let is_behind = |pin: &Pin| {
        version(&pin.version).zip(latest.as_ref()).is_some_and(|(own, (latest, _))| own < *latest)
    };
    let pins: Vec<_> = pins.iter().filter(|pin| is_withdrawn(pin) || is_behind(pin)).collect();
    let worst = pins.iter().min_by_key(|pin| (!is_withdrawn(pin), version(&pin.version)))?;
    let own = &worst.version;
    // A new release is no news, but a withdrawal is.
    let (key, severity, message) = match &latest {
        Some((latest, text)) if !is_withdrawn(worst) => {
            let is_compatible = version(own)?.series() == latest.series();
            let severity = if is_compatible { Severity::Info } else { Severity::Low };
            (key.to_owned(), severity, format!("{package} is at {own}, and {text} is out"))
        }
        _ => {
            let how = if *ecosystem == Ecosystem::Npm { "deprecated" } else { "yanked" };
            (format!("{key} {own}"), Severity::Medium, format!("{package} {own} has been {how}"))
        }
    };
    let next_step = match latest {
        Some((_, text)) => format!("Move {package} to {text}"),
        None => format!("Replace {package}"),
    };
    let evidence = pins.iter().map(|pin| pin.evidence.clone());
    Some(Observation {
        next_step: Some(quoted(&next_step)),
        severity,
        confidence: Confidence::Certain,
        urgency: if severity == Severity::Medium { Urgency::Weeks } else { Urgency::Someday },
        concerns: Concerns { dependencies: vec![package.clone()], ..Concerns::default() },
        ..Observation::new(Signal::OutdatedDependency, key, quoted(&message), evidence).ok()?
    })
}
