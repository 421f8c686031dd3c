//! `[linear]`, and which of Linear's teams and projects belong to which repository.

use driveby_forge::{Credential, ForgeError, LinearScope};
use serde::Deserialize;

use super::environment::token;
use super::repos::Repos;
use super::values::Script;
use crate::{Code, Error, Result};

const TOKEN_VARIABLE: &str = "DRIVEBY_LINEAR_TOKEN";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LinearTable {
    pub url: Option<String>,
    token_env: Option<String>,
    token_command: Option<Script>,
}

impl LinearTable {
    pub(crate) fn credential(&self) -> Result<Credential, ForgeError> {
        let name = self.token_env.as_deref().unwrap_or(TOKEN_VARIABLE);
        token("Linear", self.token_command.as_ref(), name)
    }
}

/// `linear` under `[repos."ID"]`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Names")]
pub(crate) struct Mapping(Names);

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { team = \"ENG\" }")]
struct Names {
    team: Option<String>,
    project: Option<String>,
}

impl TryFrom<Names> for Mapping {
    type Error = &'static str;

    fn try_from(Names { team, project }: Names) -> Result<Self, Self::Error> {
        let [team, project] = [team, project].map(|name| name.map(|it| it.trim().to_owned()));
        let mut given = team.iter().chain(&project).peekable();
        match given.peek().is_some() && given.all(|name| !name.is_empty()) {
            true => Ok(Self(Names { team, project })),
            false => Err("`linear` must name a `team`, a `project` or both"),
        }
    }
}

impl Repos {
    fn mappings(&self) -> impl Iterator<Item = (&str, &Names)> {
        self.all().filter_map(|(identity, table)| Some((identity, &table.linear.as_ref()?.0)))
    }

    pub(crate) fn on_linear(&self) -> impl Iterator<Item = &str> {
        self.mappings().map(|(identity, _)| identity)
    }

    pub(crate) fn any_uses_linear(&self) -> bool {
        self.mappings().next().is_some()
    }

    /// A repository that has a whole team leaves out the projects that others have.
    pub(crate) fn linear_scope(&self, identity: &str) -> Option<LinearScope> {
        let (_, own) = self.mappings().find(|(name, _)| name.eq_ignore_ascii_case(identity))?;
        let rivals = self.mappings().filter(|(_, other)| {
            own.project.is_none() && agree(&other.team, own.team.as_deref()) != Some(false)
        });
        let except_projects = rivals.filter_map(|(_, other)| other.project.clone()).collect();
        Some(LinearScope { team: own.team.clone(), project: own.project.clone(), except_projects })
    }

    /// The repository that has these issues, by its name under `[repos]`.
    pub(crate) fn mapped_from(&self, team: Option<&str>, project: Option<&str>) -> Result<&str> {
        let fitting = self.mappings().filter_map(|(identity, names)| {
            let by = [agree(&names.project, project), agree(&names.team, team)];
            let has_whole_team = project.is_none() && names.project.is_none();
            let fits = by.contains(&Some(true)) && !by.contains(&Some(false));
            fits.then_some(((by, has_whole_team), identity))
        });
        let fitting: Vec<_> = fitting.collect();
        let closest = fitting.iter().map(|(fit, _)| fit).max();
        let best = fitting.iter().filter(|(fit, _)| Some(fit) == closest);
        let [team, project] = [team, project].map(|name| name.map(String::from));
        let asked = LinearScope { team, project, except_projects: Vec::new() };
        match best.map(|(_, identity)| *identity).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            [] => Err(Error::new(
                Code::Usage,
                format!("no repository has the Linear {asked}"),
                "map it in config.toml: `linear = { team = \"KEY\" }` or `{ project = \"NAME\" }` \
                 under `[repos.\"HOST/OWNER/NAME\"]`",
            )),
            ref several => Err(Error::new(
                Code::Usage,
                format!("the Linear {asked} is shared by {}", several.join(" and ")),
                "name both the team and the project",
            )),
        }
    }
}

/// `None` unless both are given.
fn agree(mapped: &Option<String>, asked: Option<&str>) -> Option<bool> {
    Some(mapped.as_ref()?.to_lowercase() == asked?.trim().to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPOS: &str = r#"
        app.linear = { team = "ENG" }
        site.linear = { project = "Website" }
        ios.linear = { team = "MOB", project = "iOS" }
        android.linear = { team = "MOB", project = "Android" }
        plain.land = true
    "#;

    #[test]
    fn the_closest_mapping_names_the_repository() {
        let repos: Repos = toml::from_str(REPOS).unwrap();
        let mapped = |team, project| repos.mapped_from(team, project).map_err(|it| it.message);
        assert_eq!(mapped(Some("eng"), None), Ok("app"));
        assert_eq!(mapped(Some("ENG"), Some("Billing")), Ok("app"));
        assert_eq!(mapped(Some("ENG"), Some("website")), Ok("site"));
        assert_eq!(mapped(None, Some("IOS")), Ok("ios"));
        assert!(mapped(Some("MOB"), None).unwrap_err().contains("android and ios"));
        for (team, project) in [(Some("OPS"), Some("iOS")), (None, Some("Billing")), (None, None)] {
            assert!(mapped(team, project).unwrap_err().starts_with("no repository"));
        }
    }

    #[test]
    fn a_team_leaves_out_the_projects_of_other_repositories() {
        let repos: Repos = toml::from_str(REPOS).unwrap();
        assert_eq!(repos.linear_scope("APP").unwrap().except_projects, ["Website"]);
        assert!(repos.linear_scope("site").unwrap().except_projects.is_empty());
        assert_eq!(repos.linear_scope("plain"), None);
    }

    #[test]
    fn a_mapping_must_name_something() {
        for mapping in ["{}", "{ team = ' ' }", "{ taem = 'ENG' }", "'ENG'"] {
            assert!(toml::from_str::<Repos>(&format!("a.linear = {mapping}")).is_err());
        }
    }
}
