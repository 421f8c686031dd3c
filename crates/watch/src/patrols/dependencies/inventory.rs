//! Every package that the repository's lockfiles pin.

use std::collections::BTreeMap;

use driveby_core::insight::Evidence;
use driveby_core::{Document, ReadError, RepoPath, Tree};
use driveby_gate::files::{Origin, origin};

use super::direct::Manifests;
use super::private::private_scopes;
use crate::lockfile::{Ecosystem, Format, Package, Source};

#[derive(Debug, Default)]
pub struct Inventory {
    pub(super) packages: BTreeMap<(Ecosystem, String), Vec<Pin>>,
    /// The lockfiles and registry settings that are not valid.
    pub(super) gaps: Vec<String>,
    /// These leave only `is_direct` in doubt.
    pub(super) manifest_gaps: Vec<String>,
}

#[derive(Debug)]
pub(super) struct Pin {
    pub version: String,
    pub evidence: Evidence,
    /// Only the name of such a one may leave this machine.
    pub is_public: bool,
    pub is_direct: bool,
}

impl Inventory {
    /// What comes from a registry. Vendored code and fixtures are left out.
    pub fn of(tree: &dyn Tree) -> Result<Self, ReadError> {
        let (files, mut inventory) = (tree.files()?, Self::default());
        let own: Vec<_> = files.iter().map(|file| &file.path).filter(|it| is_own(it)).collect();
        for (path, format) in own.iter().filter_map(|path| Some((*path, Format::of(path)?))) {
            let Some(file) = tree.read(path)?.filter(|it| it.mode.is_plain_file()) else {
                continue;
            };
            let packages = match format.read(&file.bytes) {
                Ok(packages) => packages,
                Err(invalid) => {
                    inventory.gaps.push(format!("{path}: {invalid}"));
                    continue;
                }
            };
            let text = Document::decode(&file.bytes).map(|it| it.text).unwrap_or_default();
            let gaps = &mut inventory.manifest_gaps;
            let mut manifests = Manifests { tree, files: &own, lockfile: path, gaps };
            let direct = manifests.direct(format, &text, &packages)?;
            let private = private_scopes(tree, path, format, &mut inventory.gaps)?;
            for (index, package) in packages.into_iter().enumerate() {
                let Package { ecosystem, name, version, line, source, .. } = package;
                if version.is_empty() || !matches!(source, Source::Default | Source::Registry(_)) {
                    continue;
                }
                let is_private = private.iter().any(|scope| name.starts_with(scope));
                let pin = Pin {
                    evidence: Evidence::line(path.clone(), line, &format!("{name} {version}")),
                    is_public: source == Source::Default && !is_private,
                    is_direct: direct.contains(&index),
                    version,
                };
                inventory.packages.entry((ecosystem, name)).or_default().push(pin);
            }
        }
        Ok(inventory)
    }
}

/// A lockfile counts as generated, so it is judged by where it is.
fn is_own(path: &RepoPath) -> bool {
    RepoPath::within(path.parent().as_ref(), "file").is_ok_and(|it| origin(&it) == Origin::Own)
}

/// Empty if there is no such text. A bare CR ends a line too, as it does for npm, pip and YAML.
pub(super) fn text_of(tree: &dyn Tree, path: &RepoPath) -> Result<String, ReadError> {
    let text = tree.read(path)?.and_then(|it| Some(Document::decode(&it.bytes)?.text.into_owned()));
    Ok(text.unwrap_or_default().replace("\r\n", "\n").replace('\r', "\n"))
}

/// As the lockfile readers write it.
pub(super) fn normal_name(ecosystem: Ecosystem, name: &str) -> String {
    match ecosystem {
        Ecosystem::Python => crate::lockfile::python_name(name.trim()),
        Ecosystem::Cargo | Ecosystem::Npm => name.trim().into(),
    }
}
