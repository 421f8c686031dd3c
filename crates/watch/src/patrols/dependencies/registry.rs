//! What the public registries have released.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::api::{Api, segment};
use super::record::{Name, osv_name};
use super::version::Version;
use crate::lockfile::Ecosystem;
use crate::patrols::{PatrolError, Report};

const NPM_ABBREVIATED: &str = "application/vnd.npm.install-v1+json, application/json;q=0.8";

/// Base URLs.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Registries {
    /// A sparse index.
    pub cargo: String,
    pub npm: String,
    pub pypi: String,
}

impl Default for Registries {
    fn default() -> Self {
        Self {
            cargo: "https://index.crates.io".into(),
            npm: "https://registry.npmjs.org".into(),
            pypi: "https://pypi.org".into(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Releases {
    /// Neither a pre-release nor withdrawn.
    pub(super) latest: Option<String>,
    /// Of the versions that were asked about, those that are yanked or deprecated.
    pub(super) withdrawn: Vec<String>,
}

/// A version, and whether it is withdrawn.
type Release = (String, bool);

impl Registries {
    pub(super) fn api(&self, ecosystem: Ecosystem) -> Result<Api, PatrolError> {
        let base = match ecosystem {
            Ecosystem::Cargo => &self.cargo,
            Ecosystem::Npm => &self.npm,
            Ecosystem::Python => &self.pypi,
        };
        Api::at(base, format!("the {} registry", osv_name(ecosystem)))
    }
}

/// Empty for a package that the registry does not know.
pub(super) fn releases(api: &Api, name: &Name, locked: &[&str]) -> Result<Releases, PatrolError> {
    let (ecosystem, package) = (name.0, segment(&name.1));
    if package.starts_with('.') {
        return Ok(Releases::default());
    }
    let answer = match ecosystem {
        Ecosystem::Cargo => api.get(&index_path(&package.to_lowercase()), "*/*")?,
        Ecosystem::Npm => api.get(&package, NPM_ABBREVIATED)?,
        Ecosystem::Python => api.get(&format!("pypi/{package}/json"), "application/json")?,
    };
    let Some(answer) = answer else { return Ok(Releases::default()) };
    let (all, ceiling) = parse(ecosystem, &answer)?;
    let version = |text: &str| Version::parse(ecosystem, text);
    let ceiling = ceiling.as_deref().and_then(version);
    let usable = all.iter().filter(|(_, is_withdrawn)| !is_withdrawn);
    let usable = usable.filter_map(|(text, _)| Some((version(text)?, text))).filter(|(it, _)| {
        !it.is_prerelease() && ceiling.as_ref().is_none_or(|ceiling| it <= ceiling)
    });
    let is_withdrawn = |locked: &&&str| {
        all.iter()
            .any(|(text, it)| *it && version(text).is_some_and(|it| Some(it) == version(locked)))
    };
    Ok(Releases {
        latest: usable.max().map(|(_, text)| text.clone()),
        withdrawn: locked.iter().filter(is_withdrawn).map(|it| (*it).into()).collect(),
    })
}

/// `name` is ASCII.
fn index_path(name: &str) -> String {
    match name.len() {
        length @ ..=2 => format!("{length}/{name}"),
        3 => format!("3/{}/{name}", &name[..1]),
        _ => format!("{}/{}/{name}", &name[..2], &name[2..4]),
    }
}

/// Every release, and the one that the publisher calls the latest.
fn parse(
    ecosystem: Ecosystem,
    answer: &Report,
) -> Result<(Vec<Release>, Option<String>), PatrolError> {
    let text = answer.text()?;
    let values: Result<Vec<Value>, _> =
        serde_json::Deserializer::from_str(&text).into_iter().collect();
    let values = values.map_err(|cause| answer.invalid(format!("is not JSON: {cause}")))?;
    let whole = values.first().unwrap_or(&Value::Null);
    let entries = |key: &str| whole[key].as_object().into_iter().flatten();
    let text_of = |value: &Value| value.as_str().map(String::from);
    Ok(match ecosystem {
        Ecosystem::Cargo => {
            let release = |it: &Value| Some((text_of(&it["vers"])?, it["yanked"] == true));
            (values.iter().filter_map(release).collect(), None)
        }
        Ecosystem::Npm => {
            let is_deprecated =
                |it: &Value| it == true || it.as_str().is_some_and(|it| !it.is_empty());
            let all = entries("versions")
                .map(|(it, about)| (it.clone(), is_deprecated(&about["deprecated"])));
            (all.collect(), text_of(&whole["dist-tags"]["latest"]))
        }
        Ecosystem::Python => {
            let all = entries("releases").filter_map(|(version, files)| {
                let files = files.as_array().filter(|files| !files.is_empty())?;
                Some((version.clone(), files.iter().all(|file| file["yanked"] == true)))
            });
            // The list of releases is deprecated, and may go.
            let newest =
                text_of(&whole["info"]["version"]).map(|it| (it, whole["info"]["yanked"] == true));
            (all.chain(newest).collect(), None)
        }
    })
}
