//! `yarn.lock`, both the classic format and the later YAML. Either is one flat list of blocks.

use super::{
    Checksum, Ecosystem, InvalidLockfile, Package, Source, line_number, split_at_sign, uncommented,
};

pub(super) fn read(text: &str) -> Result<Vec<Package>, InvalidLockfile> {
    let mut packages: Vec<Package> = Vec::new();
    let (mut in_metadata, mut cache_key) = (false, "");
    for (index, line) in text.lines().map(uncommented).enumerate() {
        if matches!(line, "" | "---") || line.starts_with('#') || line.starts_with("   ") {
            continue;
        }
        let Some(field) = line.strip_prefix("  ") else {
            in_metadata = line.starts_with("__metadata");
            if !in_metadata {
                let cause = || InvalidLockfile(format!("line {} names no package", index + 1));
                packages.push(header(line, line_number(index)).ok_or_else(cause)?);
            }
            continue;
        };
        let (key, value) = field.split_once(' ').unwrap_or((field, ""));
        let (key, value) = (key.trim_matches(['"', ':']), value.trim().trim_matches('"'));
        match (key, packages.last_mut().filter(|_| !in_metadata)) {
            ("cacheKey", None) => cache_key = value,
            ("version", Some(package)) => package.version = value.into(),
            ("resolved", Some(package)) => package.source = Source::of_npm(value),
            ("integrity", Some(package)) => package.checksums = Checksum::of_integrity(value),
            ("resolution", Some(package)) => resolve(package, value),
            ("checksum", Some(package)) => {
                // It is of yarn's own archive, which changes with the cache key.
                let (key, digest) = value.split_once('/').unwrap_or((cache_key, value));
                package.checksums = vec![Checksum::new(&format!("yarn-{key}"), digest)];
            }
            _ => {}
        }
    }
    Ok(packages)
}

fn header(line: &str, number: u32) -> Option<Package> {
    let first = line.strip_suffix(':')?.split(", ").next()?.trim_matches('"');
    let (name, range) = split_at_sign(first).unwrap_or((first, ""));
    let name = range.strip_prefix("npm:").and_then(split_at_sign).map_or(name, |(name, _)| name);
    let is_local = range.starts_with("file:") || range.starts_with("link:");
    let source = if is_local { Source::Local } else { Source::Default };
    Some(Package { source, ..Package::new(Ecosystem::Npm, name, "", number) })
}

fn resolve(package: &mut Package, resolution: &str) {
    let Some((name, place)) = split_at_sign(resolution) else { return };
    package.name = name.into();
    package.source = match place.split_once("__archiveUrl=") {
        Some((_, url)) => {
            Source::registry(&percent_encoding::percent_decode_str(url).decode_utf8_lossy())
        }
        None if place.starts_with("npm:") => Source::Default,
        None if place.starts_with("patch:") => Source::Local,
        None => Source::of_npm(place),
    };
}
