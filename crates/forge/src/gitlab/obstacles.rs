//! What would stop our merge requests, found by reading alone.

use regex::Regex;
use serde::Deserialize;

use super::repo::if_offered;
use super::wire::{Project, PushRule};
use super::{DEVELOPER, Gitlab, PAGE, covers};
use crate::obstacle::{fatal, hindrance, those_that_hold};
use crate::quote::inline;
use crate::{Account, Forge, ForgeError, Obstacle, Result};

#[derive(Deserialize)]
struct Token {
    scopes: Vec<String>,
}

#[derive(Deserialize)]
struct Protection {
    name: String,
    allow_force_push: bool,
    push_access_levels: Vec<Allowance>,
    merge_access_levels: Vec<Allowance>,
}

#[derive(Deserialize)]
struct Allowance {
    /// 0 is no one.
    access_level: Option<u32>,
    user_id: Option<u64>,
    group_id: Option<u64>,
    deploy_key_id: Option<u64>,
}

impl Allowance {
    /// One for a person or a group gets the benefit of the doubt.
    fn admits(&self, level: u32) -> bool {
        self.user_id.or(self.group_id).is_some()
            || self.deploy_key_id.is_none()
                && self.access_level.is_some_and(|least| (1..=level).contains(&least))
    }
}

impl Gitlab {
    pub(super) fn find_obstacles(&self, branch: &str, target: &str) -> Result<Vec<Obstacle>> {
        let (mut found, name) = (Vec::from_iter(self.missing_scope()?), &self.address.project);
        let project = match self.settings() {
            Err(ForgeError::Forbidden(_)) if !found.is_empty() => return Ok(found),
            Err(ForgeError::Forbidden(_) | ForgeError::NotFound(_)) => {
                let what = format!("{name} does not exist, or this token cannot see it");
                found.push(fatal(what, "check the remote, and make the account a Developer there"));
                return Ok(found);
            }
            project => project?,
        };
        let level = self.access_level(&self.me()?)?;
        found.extend(in_settings(&project, name, level));
        if self.branch_head(target)?.is_none() {
            found.push(fatal(format!("there is no branch {target}"), "push it first"));
        }
        if level >= DEVELOPER {
            let path = self.at(&format!("protected_branches?{PAGE}"));
            found.extend(in_protections(
                &if_offered(self.http.list(&path))?,
                level,
                branch,
                target,
            ));
        }
        found.extend(in_push_rule(&self.push_rule()?, branch));
        Ok(found)
    }

    /// Only an access token tells its scopes, and a fine-grained one has none to speak of.
    fn missing_scope(&self) -> Result<Option<Obstacle>> {
        let token = self.http.read("personal_access_tokens/self").and_then(|it| it.json::<Token>());
        let is_enough = |scope: &String| matches!(scope.as_str(), "api" | "granular");
        match token {
            Ok(token) if !token.scopes.iter().any(is_enough) => {
                Ok(Some(fatal("the token lacks the scope api", "make one that has it")))
            }
            Err(error @ (ForgeError::Unavailable(_) | ForgeError::RateLimited { .. })) => {
                Err(error)
            }
            _ => Ok(None),
        }
    }
}

fn in_settings(project: &Project, name: &str, level: u32) -> impl Iterator<Item = Obstacle> {
    let switch_on = "switch them on in the project's settings";
    let role =
        format!("the account is no Developer in {name}, so it cannot push, post a status or merge");
    those_that_hold([
        (project.archived == Some(true), fatal(format!("{name} is archived"), "unarchive it")),
        (
            project.merge_requests_access_level.as_deref() == Some("disabled"),
            fatal(format!("{name} has merge requests switched off"), switch_on),
        ),
        (!project.has_issues(), hindrance(format!("{name} has issues switched off"), switch_on)),
        (level < DEVELOPER, hindrance(role, "give it the role Developer or a higher one")),
        (
            matches!(project.merge_method.as_deref(), Some("ff" | "rebase_merge"))
                && !project.has_trains(),
            hindrance(
                format!("{name} takes no merge request that is behind its target"),
                "allow merge commits, or rebase such merge requests by hand",
            ),
        ),
    ])
}

/// Where several rules cover a branch, the laxest counts.
fn in_protections(
    all: &[Protection],
    level: u32,
    branch: &str,
    target: &str,
) -> impl Iterator<Item = Obstacle> {
    let forbids = |name: &str, allows: &dyn Fn(&Protection) -> bool| {
        let mut rules = all.iter().filter(|rule| covers(&rule.name, name)).peekable();
        rules.peek().is_some() && !rules.any(allows)
    };
    let admit = |allowances: &[Allowance]| allowances.iter().any(|it| it.admits(level));
    let is_closed = forbids(branch, &|rule| admit(&rule.push_access_levels));
    let remedy = "narrow the rule, or choose another branch template";
    those_that_hold([
        (is_closed, fatal(format!("a branch rule forbids pushing to {branch}"), remedy)),
        (
            !is_closed && forbids(branch, &|rule| rule.allow_force_push),
            hindrance(
                format!("a branch rule forbids rewriting {branch}, so a fix cannot be redone"),
                remedy,
            ),
        ),
        (
            forbids(target, &|it| admit(&it.merge_access_levels) || admit(&it.push_access_levels)),
            hindrance(
                format!("the account may not merge into {target}"),
                "allow its role to merge in the branch's rule, or leave merging to people",
            ),
        ),
    ])
}

fn in_push_rule(rule: &PushRule, branch: &str) -> Vec<Obstacle> {
    let set = |pattern: &Option<String>| pattern.clone().filter(|pattern| !pattern.is_empty());
    let mut found = Vec::new();
    if let Some(pattern) = set(&rule.branch_name_regex)
        && Regex::new(&pattern).is_ok_and(|pattern| !pattern.is_match(branch))
    {
        let what = format!("a push rule wants branches to match {}", inline(&pattern));
        found.push(fatal(what, "choose a branch template that does"));
    }
    let (template, identity) =
        ("see that the commit template suits it", "give commits the account's name and email");
    for (pattern, demand, remedy) in [
        (&rule.commit_message_regex, "commit messages to match", template),
        (&rule.commit_message_negative_regex, "no commit message to match", template),
        (&rule.author_email_regex, "each author's email to match", identity),
    ] {
        let what = |pattern: String| format!("a push rule wants {demand} {}", inline(&pattern));
        found.extend(set(pattern).map(|pattern| hindrance(what(pattern), remedy)));
    }
    let by_members =
        [rule.commit_committer_check, rule.commit_committer_name_check, rule.member_check];
    found.extend(those_that_hold([
        (
            rule.reject_non_dco_commits == Some(true),
            hindrance("a push rule wants commits to be signed off", "switch sign-off on"),
        ),
        (
            by_members.contains(&Some(true)),
            hindrance("a push rule wants commits to be by a known account", identity),
        ),
    ]));
    found
}
