//! Which locked packages the repository itself asks for.

use std::collections::{BTreeMap, BTreeSet};

use driveby_core::{ReadError, RepoPath, Tree};
use serde_json::Value;

use super::inventory::{normal_name, text_of};
use super::version::Version;
use crate::lockfile::{Ecosystem, Format, Package};
use crate::patrols::json::{entries, from_toml, items};

/// Those beside a lockfile and below it.
pub(super) struct Manifests<'a> {
    pub tree: &'a dyn Tree,
    pub files: &'a [&'a RepoPath],
    pub lockfile: &'a RepoPath,
    /// For the lockfile's own manifest, if that is not valid. One below it may be a template.
    pub gaps: &'a mut Vec<String>,
}

impl Manifests<'_> {
    /// Indices into `packages`. Where it is unclear which of a name's versions is meant, the newest.
    pub(super) fn direct(
        &mut self,
        format: Format,
        lockfile: &str,
        packages: &[Package],
    ) -> Result<BTreeSet<usize>, ReadError> {
        let asked: BTreeSet<String> = match format {
            Format::Cargo => cargo(&from_toml(lockfile).unwrap_or_default()),
            Format::Requirements => requirements(lockfile, packages),
            Format::Npm | Format::Yarn | Format::Pnpm => self.read("package.json", npm)?,
            Format::Poetry | Format::Uv => self.read("pyproject.toml", pyproject)?,
            Format::Pipenv => self.read("Pipfile", pipfile)?,
        };
        let mut newest = BTreeMap::new();
        for (index, Package { ecosystem, name, version, .. }) in packages.iter().enumerate() {
            let exact = format!("{name} {version}");
            if let Some(asked) = asked.get(&exact).or(asked.get(name)) {
                let this = (Version::parse(*ecosystem, version), index);
                let best = newest.entry(asked).or_insert(this.clone());
                *best = this.max(best.clone());
            }
        }
        Ok(newest.into_values().map(|(_, index)| index).collect())
    }

    fn read(
        &mut self,
        name: &str,
        parse: fn(&str) -> Option<Vec<String>>,
    ) -> Result<BTreeSet<String>, ReadError> {
        let dir = self.lockfile.parent().map(|dir| format!("{dir}/")).unwrap_or_default();
        let mut names = BTreeSet::new();
        for path in self.files.iter().filter(|it| it.file_name() == name) {
            let Some(below) = path.as_str().strip_prefix(&dir) else { continue };
            match parse(&text_of(self.tree, path)?) {
                Some(asked) => names.extend(asked),
                None if below == name => {
                    self.gaps.push(format!("{path}: it is not a valid manifest"));
                }
                None => {}
            }
        }
        Ok(names)
    }
}

/// `NAME`, or `NAME VERSION` where there are several.
fn cargo(lockfile: &Value) -> BTreeSet<String> {
    let members = items(&lockfile["package"]).filter(|package| package["source"].is_null());
    let asked = members.flat_map(|member| items(&member["dependencies"])).filter_map(Value::as_str);
    asked.map(|it| it.split(" (").next().unwrap_or(it).into()).collect()
}

fn npm(manifest: &str) -> Option<Vec<String>> {
    let manifest: Value = serde_json::from_str(manifest).ok()?;
    let kinds = ["dependencies", "devDependencies", "optionalDependencies"];
    let name = |(name, range): (&String, &Value)| {
        let alias = range.as_str().and_then(|it| it.strip_prefix("npm:")?.rsplit_once('@'));
        alias.map_or(name.clone(), |(published, _)| published.into())
    };
    Some(kinds.iter().flat_map(|kind| entries(&manifest[kind])).map(name).collect())
}

fn pyproject(manifest: &str) -> Option<Vec<String>> {
    let manifest = from_toml(manifest)?;
    let (project, tool) = (&manifest["project"], &manifest["tool"]);
    let groups =
        entries(&project["optional-dependencies"]).chain(entries(&manifest["dependency-groups"]));
    let lists = groups
        .map(|(_, list)| list)
        .chain([&project["dependencies"], &tool["uv"]["dev-dependencies"]]);
    let poetry = &tool["poetry"];
    let tables = entries(&poetry["group"]).map(|(_, group)| &group["dependencies"]);
    let tables = tables.chain([&poetry["dependencies"], &poetry["dev-dependencies"]]);
    let keys = tables.flat_map(entries).map(|(name, _)| name.as_str());
    Some(lists.flat_map(items).filter_map(Value::as_str).chain(keys).map(python_name).collect())
}

fn pipfile(manifest: &str) -> Option<Vec<String>> {
    let manifest = from_toml(manifest)?;
    // Any other table is a category of packages.
    let is_a_setting = |name: &str| ["source", "requires", "scripts", "pipenv"].contains(&name);
    let categories = entries(&manifest).filter(|(name, _)| !is_a_setting(name));
    let asked = categories.flat_map(|(_, packages)| entries(packages));
    Some(asked.map(|(name, _)| python_name(name)).collect())
}

fn python_name(requirement: &str) -> String {
    let mut words = requirement.trim().split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
    normal_name(Ecosystem::Python, words.next().unwrap_or_default())
}

/// All but those that a compiled file says are only there `via` other packages.
fn requirements(text: &str, packages: &[Package]) -> BTreeSet<String> {
    let lines: Vec<_> = text.lines().collect();
    let is_direct = |package: &&Package| {
        let mut rest = lines.iter().skip(package.line as usize - 1);
        let first = rest.next();
        let own = first.into_iter().chain(rest.take_while(|line| line.starts_with([' ', '\t'])));
        let comments: String = own.filter_map(|line| Some(line.split_once('#')?.1)).collect();
        let via = comments.split_once("via ").map(|(_, via)| via);
        via.is_none_or(|via| via.contains("-r ") || via.contains('('))
    };
    packages.iter().filter(is_direct).map(|package| package.name.clone()).collect()
}
