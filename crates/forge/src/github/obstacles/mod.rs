//! What would stop our pull requests, found by reading alone.

mod by_rule;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::app::Installation;
use super::rules::{MergeMethods, ProtectedRef, Rule};
use super::{Github, wire};
use crate::http::{Reply, escape};
use crate::obstacle::{fatal, hindrance, those_that_hold};
use crate::{Forge, ForgeError, Obstacle, Result};

struct Permission {
    key: &'static str,
    /// As GitHub's settings pages name it.
    title: &'static str,
    level: &'static str,
    is_vital: bool,
    /// Completes "so it cannot …".
    needed_to: &'static str,
    /// A read that needs it, with `@` for the default branch.
    probe: &'static str,
}

#[rustfmt::skip]
const PERMISSIONS: [Permission; 6] = [
    Permission { key: "contents", title: "Contents", level: "write", is_vital: true,
        needed_to: "fetch, push or merge", probe: "branches/@" },
    Permission { key: "pull_requests", title: "Pull requests", level: "write", is_vital: true,
        needed_to: "open pull requests", probe: "pulls?per_page=1" },
    Permission { key: "issues", title: "Issues", level: "write", is_vital: false,
        needed_to: "take up or file issues", probe: "issues?per_page=1" },
    Permission { key: "statuses", title: "Commit statuses", level: "write", is_vital: false,
        needed_to: "post its verdicts", probe: "commits/@/status?per_page=1" },
    Permission { key: "checks", title: "Checks", level: "read", is_vital: false,
        needed_to: "see what CI says, or land anything", probe: "commits/@/check-runs?per_page=1" },
    Permission { key: "actions", title: "Actions", level: "read", is_vital: false,
        needed_to: "tell that CI awaits approval", probe: "actions/runs?per_page=1" },
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Target {
    #[serde(flatten)]
    methods: MergeMethods,
    #[serde(rename = "ref")]
    branch: Option<ProtectedRef>,
    merge_queue: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Ruleset {
    current_user_can_bypass: Option<String>,
}

impl Permission {
    fn lacked_by(&self, holder: &str, remedy: &str) -> Obstacle {
        let Self { title, level, needed_to, .. } = self;
        let what =
            format!("{holder} lacks the permission {title}: {level}, so it cannot {needed_to}");
        Obstacle { fatal: self.is_vital, what, remedy: remedy.into() }
    }
}

impl Github {
    pub(super) fn find_obstacles(&self, branch: &str, target: &str) -> Result<Vec<Obstacle>> {
        self.forget_denials();
        let installation = match self.app.as_ref().map(|app| app.renew()).transpose() {
            Err(ForgeError::Credential(why)) => {
                return Ok(vec![fatal(
                    why,
                    "check the App's id, its key and where it is installed",
                )]);
            }
            installation => installation?,
        };
        let (reply, project) = (self.http.read(&self.at(""))?, &self.address.project);
        if reply.is_absent() || reply.status == 403 {
            return Ok(vec![fatal(
                format!(
                    "{project} does not exist, or this token cannot see it: {}",
                    reply.message()
                ),
                "check the remote, the token's `repo` scope or its list of repositories, and that it \
                 is authorised for the organisation's single sign-on",
            )]);
        }
        let repo: wire::Repo = reply.json()?;
        let mut found = match &installation {
            Some(installation) => lacked_by_app(installation),
            None => self.lacked_by_token(&reply, &repo)?,
        };
        if reply.was_redirected {
            let what = format!("{project} has moved to {}", repo.full_name);
            found.push(fatal(what, "correct the remote and run `driveby connect` again"));
        }
        found.extend(in_settings(&repo, installation.is_some() || repo.permissions.push));
        match self.in_rules(branch, target) {
            Err(ForgeError::Forbidden(_)) if found.iter().any(|it| it.fatal) => {}
            in_rules => found.extend(in_rules?),
        }
        Ok(found)
    }

    /// A classic token lists its scopes. Of any other, only what it may not even read shows.
    fn lacked_by_token(&self, reply: &Reply, repo: &wire::Repo) -> Result<Vec<Obstacle>> {
        let is_classic =
            ["ghp_", "gho_"].contains(&self.http.token()?.expose().get(..4).unwrap_or_default());
        if let Some(scopes) =
            reply.header("x-oauth-scopes").filter(|it| is_classic || !it.is_empty())
        {
            let suffices =
                |scope: &str| scope == "repo" || (scope == "public_repo" && !repo.private);
            let lack = || fatal("the token lacks the scope `repo`", "make a token that has it");
            return Ok(Vec::from_iter(
                (!scopes.split(',').map(str::trim).any(suffices)).then(lack),
            ));
        }
        let mut found = Vec::new();
        for permission in &PERMISSIONS {
            let probe = permission.probe.replace('@', &escape(&repo.default_branch));
            if self.http.read(&self.at(&probe))?.status == 403 {
                let remedy = "add it to the token, or use a classic token or an App";
                found.push(permission.lacked_by("the token", remedy));
            }
        }
        Ok(found)
    }

    fn in_rules(&self, branch: &str, target: &str) -> Result<Vec<Obstacle>> {
        let fields = format!(
            "{} ref(qualifiedName: $ref) {{ {} }} mergeQueue(branch: $branch) {{ id }}",
            MergeMethods::FIELDS,
            ProtectedRef::FIELDS
        );
        let values = json!({"ref": format!("refs/heads/{target}"), "branch": target});
        let Target { methods, branch: protected, merge_queue } =
            self.ask("$ref: String!, $branch: String!", &fields, values)?;
        let Some(protected) = protected else {
            return Ok(vec![fatal(format!("there is no branch {target}"), "push it first")]);
        };
        let (classic, rules) =
            (protected.ref_update_rule.unwrap_or_default(), self.rulesets(target)?);
        let mut demands = self.rules(target)?;
        demands.has_merge_queue |= merge_queue.is_some();
        let mut found = Vec::new();
        for rule in self.rulesets(branch)? {
            if let Some(obstacle) = by_rule::on_our_branch(&rule, branch, self.signs_commits())
                && !self.may_bypass(&rule)?
            {
                found.push(obstacle);
            }
        }
        for obstacle in by_rule::on_target(target, &demands, &classic, &rules, self.signs_commits())
        {
            if found.iter().all(|earlier| earlier.what != obstacle.what) {
                found.push(obstacle);
            }
        }
        if !demands.has_merge_queue && methods.best(&classic, &rules).is_none() {
            let what =
                format!("the repository and the rules of {target} have no way to merge in common");
            found.push(hindrance(what, "allow squash merging in both"));
        }
        Ok(found)
    }

    /// Only a push is let through by this. A merge of ours bypasses nothing.
    fn may_bypass(&self, rule: &Rule) -> Result<bool> {
        let Some(id) = rule.ruleset_id else { return Ok(false) };
        let reply = self.http.read(&self.at(&format!("rulesets/{id}")))?;
        let bypass = reply.json::<Ruleset>().ok().and_then(|it| it.current_user_can_bypass);
        Ok(matches!(bypass.as_deref(), Some("always" | "exempt")))
    }
}

fn lacked_by_app(installation: &Installation) -> Vec<Obstacle> {
    let remedy = "grant it in the App's settings, and accept the change where the App is installed";
    let lacked = PERMISSIONS.iter().filter(|it| !installation.may(it.key, it.level));
    lacked.map(|permission| permission.lacked_by("the App", remedy)).collect()
}

fn in_settings(repo: &wire::Repo, has_role: bool) -> impl Iterator<Item = Obstacle> {
    let (project, switch_on) = (&repo.full_name, "switch them on in the repository's settings");
    let is_for_collaborators =
        repo.pull_request_creation_policy.as_deref() == Some("collaborators_only");
    let no_role = Obstacle {
        fatal: is_for_collaborators,
        what: format!(
            "the account has no write access to {project}, so it cannot push, label, post a status, \
             merge or tell who else may write"
        ),
        remedy: "add it as a collaborator with write access".into(),
    };
    those_that_hold([
        (repo.archived, fatal(format!("{project} is archived"), "unarchive it")),
        (
            repo.has_pull_requests == Some(false),
            fatal(format!("{project} has pull requests switched off"), switch_on),
        ),
        (!repo.has_issues, hindrance(format!("{project} has issues switched off"), switch_on)),
        (!has_role, no_role),
        (
            repo.web_commit_signoff_required,
            hindrance(format!("{project} expects commits to be signed off"), by_rule::SIGN_OFF),
        ),
    ])
}
