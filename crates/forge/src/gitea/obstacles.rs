//! What would stop our pull requests, found by reading alone.

use globset::GlobBuilder;

use super::{Gitea, wire};
use crate::obstacle::{fatal, hindrance, those_that_hold};
use crate::{ForgeError, Obstacle, Result};

/// Each scope, and whether no pull request opens without it.
const SCOPES: [(&str, bool); 3] =
    [("write:repository", true), ("write:issue", false), ("read:user", true)];

impl Gitea {
    pub(super) fn find_obstacles(&self, branch: &str, target: &str) -> Result<Vec<Obstacle>> {
        let mut found = self.missing_scopes()?;
        let project = &self.address.project;
        let repo = match self.settings() {
            Err(ForgeError::Forbidden(_)) if !found.is_empty() => return Ok(found),
            Err(ForgeError::Forbidden(_) | ForgeError::NotFound(_)) => {
                let what = format!("{project} does not exist, or this token cannot see it");
                found.push(fatal(what, "check the remote, and add the account as a collaborator"));
                return Ok(found);
            }
            repo => repo?,
        };
        found.extend(in_settings(&repo, project));
        found.extend(self.on_our_branch(&repo, branch)?);
        found.extend(self.on_target(&repo, target)?);
        let teams = self.unverifiable_teams()?.join(", ");
        if !teams.is_empty() {
            found.push(hindrance(
                format!("the members of these teams cannot be told from readers: {teams}"),
                "give the token the scope read:organization, and its account a place in each team \
                 that writes, other than the owners",
            ));
        }
        Ok(found)
    }

    /// No route tells a token's scopes, but Gitea lists them when it refuses one that is beyond
    /// them. Failing that, only what the token may not even read shows.
    fn missing_scopes(&self) -> Result<Vec<Obstacle>> {
        let refusal = self.http.read("notifications/new")?.message();
        let held: Option<Vec<&str>> =
            refusal.split_once("token scope=").map(|(_, held)| held.split(',').collect());
        let routes = [self.at(""), self.at("labels?limit=1&page=1"), "user".into()];
        let mut missing = Vec::new();
        for ((scope, fatal), route) in SCOPES.into_iter().zip(routes) {
            let has_it = match &held {
                Some(held) => {
                    held.iter().any(|it| *it == scope || it.replace("write:", "read:") == scope)
                }
                None => !self
                    .http
                    .read(&route)
                    .map(|it| it.status == 403 && it.message().contains("scope"))?,
            };
            if !has_it {
                let remedy = "make a token with write:repository, write:issue and read:user";
                missing.push(Obstacle {
                    fatal,
                    ..hindrance(format!("the token lacks the scope {scope}"), remedy)
                });
            }
        }
        Ok(missing)
    }

    fn on_our_branch(&self, repo: &wire::Repo, name: &str) -> Result<Option<Obstacle>> {
        let remedy = "narrow the rule, or choose another branch template";
        let closed = || fatal(format!("a branch rule forbids pushing to {name}"), remedy);
        if !repo.permissions.admin {
            // A writer sees a rule only through a branch that it covers.
            let branch = self.branch(name)?.filter(|_| repo.permissions.push);
            return Ok(branch.filter(|it| it.protected && !it.user_can_push).map(|_| closed()));
        }
        let rules = self.protections()?;
        let by_name = rules.iter().find(|rule| rule.rule_name.eq_ignore_ascii_case(name));
        Ok(match by_name.or_else(|| rules.iter().find(|rule| covers(&rule.rule_name, name))) {
            Some(rule) if !rule.enable_push => Some(closed()),
            Some(rule) if !rule.enable_force_push => Some(hindrance(
                format!("a branch rule forbids rewriting {name}, so a fix cannot be redone"),
                remedy,
            )),
            _ => None,
        })
    }

    fn on_target(&self, repo: &wire::Repo, target: &str) -> Result<Vec<Obstacle>> {
        let Some(branch) = self.branch(target)? else {
            return Ok(vec![fatal(format!("there is no branch {target}"), "push it first")]);
        };
        let mut found = Vec::new();
        if repo.permissions.push && branch.protected && !branch.user_can_merge {
            found.push(hindrance(
                format!("the account may not merge into {target}"),
                "add it to the rule's merge allowlist, or leave merging to people",
            ));
        }
        if self.protection(&branch)?.block_on_outdated_branch {
            found.push(hindrance(
                format!("{target} takes no pull request that is behind it"),
                "lift that rule, or update such pull requests by hand",
            ));
        }
        Ok(found)
    }
}

fn covers(pattern: &str, branch: &str) -> bool {
    // Gitea's `**` crosses slashes wherever it stands, as a plain `*` does here without this option.
    let glob = match pattern.contains("**") {
        true => GlobBuilder::new(&pattern.replace("**", "*")).build(),
        false => GlobBuilder::new(pattern).literal_separator(true).build(),
    };
    glob.is_ok_and(|glob| glob.compile_matcher().is_match(branch))
}

fn in_settings(repo: &wire::Repo, project: &str) -> impl Iterator<Item = Obstacle> {
    let switch_on = "switch them on in the repository's settings";
    those_that_hold([
        (repo.archived, fatal(format!("{project} is archived"), "unarchive it")),
        (
            repo.mirror,
            fatal(format!("{project} is a mirror"), "connect the repository that it copies"),
        ),
        (
            !repo.has_pull_requests,
            fatal(format!("{project} has pull requests switched off"), switch_on),
        ),
        (
            !repo.has_own_issues(),
            hindrance(format!("{project} has issues switched off"), switch_on),
        ),
        (
            !repo.permissions.push,
            hindrance(
                format!(
                    "the account has no write access to {project}, so it cannot push, label, post a status or merge"
                ),
                "add it as a collaborator with write access",
            ),
        ),
        (
            repo.has_pull_requests && repo.styles.best().is_none(),
            hindrance(format!("{project} allows no way to merge"), "allow one in its settings"),
        ),
    ])
}
