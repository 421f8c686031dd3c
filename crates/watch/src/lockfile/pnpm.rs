//! `pnpm-lock.yaml`, versions 5 to 9. pnpm writes one regular layout, which is read by lines: a
//! YAML parser would lose their numbers, and expand aliases without bound.

use super::{
    Checksum, Ecosystem, InvalidLockfile, Package, Source, line_number, split_at_sign, uncommented,
};

/// From this version on, the file no longer says which packages need a build.
const SILENT_ON_BUILDS: u32 = 7;

pub(super) fn read(text: &str) -> Result<Vec<Package>, InvalidLockfile> {
    let version =
        text.lines().map(uncommented).find_map(|line| line.strip_prefix("lockfileVersion:"));
    let major = version.and_then(|it| unquoted(it).split('.').next()?.parse::<u32>().ok());
    let major = major.ok_or(InvalidLockfile("it states no lockfileVersion".into()))?;
    let mut packages: Vec<Package> = Vec::new();
    let (mut in_packages, mut field) = (false, "");
    for (index, line) in text.lines().map(uncommented).enumerate() {
        let content = line.trim();
        if content.is_empty() || content.starts_with('#') {
            continue;
        }
        match (line.len() - line.trim_start().len(), packages.last_mut()) {
            (0, _) if content.starts_with("<<<<<<<") => {
                return Err(InvalidLockfile(format!("line {} is a conflict marker", index + 1)));
            }
            (0, _) => in_packages = content == "packages:",
            _ if !in_packages => {}
            (2, _) => {
                let key = unquoted(content.trim_end_matches(" {}").trim_end_matches(':'));
                let (name, version) = identity(key, major);
                packages.push(Package {
                    has_install_script: (major < SILENT_ON_BUILDS).then_some(false),
                    ..Package::new(Ecosystem::Npm, name, version, line_number(index))
                });
            }
            (4, Some(package)) => {
                let (key, value) = content.split_once(':').unwrap_or((content, ""));
                field = key;
                match key {
                    "name" => package.name = unquoted(value).into(),
                    "version" => package.version = unquoted(value).into(),
                    "requiresBuild" => package.has_install_script = Some(unquoted(value) == "true"),
                    "optional" | "dev" => package.is_auxiliary |= unquoted(value) == "true",
                    "resolution" => resolve(package, value),
                    _ => {}
                }
            }
            (_, Some(package)) if field == "resolution" => resolve(package, content),
            _ => {}
        }
    }
    Ok(packages)
}

/// From `/name/1.0.0_peer@2`, `/name@1.0.0(peer@2)` or `name@1.0.0`.
fn identity(key: &str, major: u32) -> (&str, &str) {
    let key = key.trim_start_matches('/').split('(').next().unwrap_or_default();
    let parts = if major < 6 { key.rsplit_once('/') } else { split_at_sign(key) };
    let (name, version) = parts.unwrap_or((key, ""));
    (name, if version.contains(':') { "" } else { version.split('_').next().unwrap_or_default() })
}

fn resolve(package: &mut Package, fields: &str) {
    // A formatter may spread them over lines, each ending in a comma.
    let fields = fields.trim().trim_matches(['{', '}', ',']).split(", ");
    for (key, value) in fields.filter_map(|field| field.split_once(": ")) {
        match (key.trim(), unquoted(value)) {
            ("integrity", value) => package.checksums = Checksum::of_integrity(value),
            ("tarball", value) => package.source = Source::of_npm(value),
            ("repo", value) => package.source = Source::git(value),
            ("directory", _) => package.source = Source::Local,
            _ => {}
        }
    }
}

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['"', '\''])
}
