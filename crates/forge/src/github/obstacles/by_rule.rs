//! What each of GitHub's rules means for us.

use regex::Regex;
use serde_json::Value;

use crate::github::rules::{Rule, UpdateRule, has, of_kind};
use crate::obstacle::{fatal, hindrance};
use crate::{BranchRules, Obstacle};

pub(super) const SIGN_OFF: &str = "set style.sign_off = true";
const EXEMPT: &str = "leave driveby's branches out of the ruleset, or let its account bypass it";
const PERSON: &str = "a person must see to this for each pull request";

pub(super) fn on_our_branch(rule: &Rule, branch: &str, can_sign: bool) -> Option<Obstacle> {
    let parameters = &rule.parameters;
    match rule.kind.as_str() {
        "creation" => Some(fatal(format!("a ruleset forbids creating {branch}"), EXEMPT)),
        "branch_name_pattern" => {
            let what = format!("a branch's name must {}", demand(parameters));
            let remedy = "choose a style.branch that fits";
            match satisfies(branch, parameters) {
                Some(true) => None,
                Some(false) => Some(fatal(format!("{what}, which rules out {branch}"), remedy)),
                None => Some(hindrance(what, remedy)),
            }
        }
        "required_status_checks" | "workflows"
            if parameters["do_not_enforce_on_create"] != true =>
        {
            Some(fatal(format!("a ruleset wants checks to pass before {branch} is pushed"), EXEMPT))
        }
        "update" | "non_fast_forward" | "pull_request" | "required_status_checks" | "workflows" => {
            Some(hindrance(
                format!("a ruleset forbids rewriting {branch}, so a fix cannot be redone"),
                EXEMPT,
            ))
        }
        "required_signatures" => unsigned(branch, can_sign),
        _ => on_commits(rule),
    }
}

pub(super) fn on_target(
    target: &str,
    demands: &BranchRules,
    classic: &UpdateRule,
    rules: &[Rule],
    can_sign: bool,
) -> Vec<Obstacle> {
    let any = |kind, switch: &str| of_kind(rules, kind).any(|rule| rule.parameters[switch] == true);
    let approvals =
        demands.required_approvals.max(classic.required_approving_review_count.unwrap_or(0));
    let requires_ours = demands.required_checks.iter().any(|name| name.starts_with("driveby/"));
    let conditions = [
        (
            approvals > 0,
            format!("needs approval from {approvals} of its writers, so nothing lands unattended"),
            PERSON,
        ),
        (
            classic.requires_code_owner_reviews || any("pull_request", "require_code_owner_review"),
            "needs a code owner's approval for files that have one".into(),
            PERSON,
        ),
        (has(rules, "update"), "may be changed only by those who bypass its rules".into(), PERSON),
        (has(rules, "required_deployments"), "needs a deployment before each merge".into(), PERSON),
        (
            !demands.has_merge_queue
                && any("required_status_checks", "strict_required_status_checks_policy"),
            "takes no pull request that is behind it".into(),
            "use a merge queue, or update such pull requests by hand",
        ),
        (
            demands.has_merge_queue && requires_ours,
            "requires driveby's own statuses, which the commits of its merge queue never get"
                .into(),
            "take them off the required checks",
        ),
    ];
    let needs_signatures = demands.requires_signed_commits || classic.requires_signatures;
    (conditions.into_iter().filter(|(holds, ..)| *holds))
        .map(|(_, what, remedy)| hindrance(format!("{target} {what}"), remedy))
        .chain(unsigned(target, can_sign).filter(|_| needs_signatures))
        .chain(rules.iter().filter_map(on_commits))
        .collect()
}

fn unsigned(branch: &str, can_sign: bool) -> Option<Obstacle> {
    let what = format!("{branch} takes only signed commits, and GitHub signs none for a token");
    (!can_sign).then(|| hindrance(what, "connect as a GitHub App, or give driveby a signing key"))
}

fn on_commits(rule: &Rule) -> Option<Obstacle> {
    let parameters = &rule.parameters;
    let must =
        |subject: &str, remedy| hindrance(format!("{subject} must {}", demand(parameters)), remedy);
    let barred = |key: &str| {
        let what = format!("a ruleset bars changes to {}", parameters[key]);
        hindrance(what, "keep driveby away from those files")
    };
    let asks_for_sign_off =
        parameters["pattern"].to_string().to_lowercase().contains("signed-off-by");
    Some(match rule.kind.as_str() {
        "commit_message_pattern" if asks_for_sign_off => must("a commit's message", SIGN_OFF),
        "commit_message_pattern" => must("a commit's message", "see that style.commit fits"),
        "commit_author_email_pattern" => {
            must("an author's address", "see that bot.email, or the App's own, fits")
        }
        "committer_email_pattern" => {
            must("a committer's address", "see that bot.email, or the App's own, fits")
        }
        "file_path_restriction" => barred("restricted_file_paths"),
        "file_extension_restriction" => barred("restricted_file_extensions"),
        _ => return None,
    })
}

/// Completes "must …".
fn demand(parameters: &Value) -> String {
    let verb = match parameters["operator"].as_str() {
        Some("starts_with") => "start with",
        Some("ends_with") => "end with",
        Some("contains") => "contain",
        _ => "match",
    };
    let not = if parameters["negate"] == true { "not " } else { "" };
    format!("{not}{verb} `{}`", parameters["pattern"].as_str().unwrap_or_default())
}

/// `None` where the pattern is not understood here.
fn satisfies(text: &str, parameters: &Value) -> Option<bool> {
    let pattern = parameters["pattern"].as_str()?;
    let matches = match parameters["operator"].as_str()? {
        "starts_with" => text.starts_with(pattern),
        "ends_with" => text.ends_with(pattern),
        "contains" => text.contains(pattern),
        "regex" => Regex::new(pattern).ok()?.is_match(text),
        _ => return None,
    };
    Some(matches != (parameters["negate"] == true))
}
