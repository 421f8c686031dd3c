//! What governs a branch: classic protection, and any number of rulesets.

use serde::Deserialize;

use super::{Github, PAGE};
use crate::http::{escape, escape_path};
use crate::{BranchRules, Result};

#[derive(Deserialize)]
pub(super) struct Rule {
    #[serde(rename = "type")]
    pub kind: String,
    pub ruleset_id: Option<u64>,
    /// Each kind gives its own meaning to a name, so they are read only for the kinds that we know.
    #[serde(default)]
    pub parameters: serde_json::Value,
}

/// Classic protection, as GraphQL shows it to any writer.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct UpdateRule {
    pub required_approving_review_count: Option<u32>,
    pub requires_code_owner_reviews: bool,
    pub requires_linear_history: bool,
    pub requires_signatures: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ProtectedRef {
    pub ref_update_rule: Option<UpdateRule>,
}

/// The repository's own switches, in GraphQL.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct MergeMethods {
    merge_commit_allowed: bool,
    rebase_merge_allowed: bool,
    squash_merge_allowed: bool,
}

#[derive(Deserialize)]
struct Branch {
    #[serde(default)]
    protection: Protection,
}

/// A branch shows everyone the first two. The rest is for administrators.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Protection {
    enabled: bool,
    required_status_checks: Option<RequiredChecks>,
    required_pull_request_reviews: Option<RequiredReviews>,
    required_signatures: Option<Switch>,
}

#[derive(Deserialize)]
struct RequiredChecks {
    enforcement_level: Option<String>,
    contexts: Vec<String>,
}

#[derive(Deserialize)]
struct RequiredReviews {
    #[serde(default)]
    required_approving_review_count: u32,
}

#[derive(Deserialize)]
struct Switch {
    enabled: bool,
}

impl ProtectedRef {
    pub(super) const FIELDS: &str = "refUpdateRule { requiredApprovingReviewCount \
        requiresCodeOwnerReviews requiresLinearHistory requiresSignatures }";
}

impl MergeMethods {
    pub(super) const FIELDS: &str = "mergeCommitAllowed rebaseMergeAllowed squashMergeAllowed";

    /// The allowed method that keeps most of our commits.
    pub(super) fn best(&self, classic: &UpdateRule, rules: &[Rule]) -> Option<&'static str> {
        let is_linear = classic.requires_linear_history || has(rules, "required_linear_history");
        // GitHub cannot sign what it rebases.
        let is_signed = classic.requires_signatures || has(rules, "required_signatures");
        let rules_allow = |method: &str| {
            let limits =
                of_kind(rules, "pull_request").map(|it| &it.parameters["allowed_merge_methods"]);
            limits
                .filter_map(|it| it.as_array())
                .all(|allowed| allowed.iter().any(|it| it == method))
        };
        let methods = [
            ("merge", self.merge_commit_allowed && !is_linear),
            ("rebase", self.rebase_merge_allowed && !is_signed),
            ("squash", self.squash_merge_allowed),
        ];
        methods.into_iter().find(|(name, is_on)| *is_on && rules_allow(name)).map(|(name, _)| name)
    }
}

impl Github {
    /// The branch need not exist. A plan or a server that has no rulesets denies the question.
    pub(super) fn rulesets(&self, branch: &str) -> Result<Vec<Rule>> {
        let path = self.at(&format!("rules/branches/{}?{PAGE}", escape(branch)));
        Ok(self.unless_denied("rulesets", || self.http.list(&path))?.unwrap_or_default())
    }

    pub(super) fn read_rules(&self, branch: &str) -> Result<BranchRules> {
        let path = format!("branches/{}", escape_path(branch));
        let shown = self.find::<Branch>(&path)?.map(|it| it.protection).unwrap_or_default();
        let mut whole = Protection::default();
        if shown.enabled && self.is_administrator()? {
            let path = self.at(&format!("branches/{}/protection", escape(branch)));
            whole = self.unless_denied(&path, || self.http.get(&path))?.unwrap_or_default();
        }
        let rules = self.rulesets(branch)?;
        let classic = shown
            .required_status_checks
            .filter(|it| it.enforcement_level.as_deref() != Some("off"));
        let mut required_checks = classic.map(|it| it.contexts).unwrap_or_default();
        for rule in of_kind(&rules, "required_status_checks") {
            let checks = rule.parameters["required_status_checks"].as_array().into_iter().flatten();
            required_checks
                .extend(checks.filter_map(|it| it["context"].as_str().map(String::from)));
        }
        required_checks.sort();
        required_checks.dedup();
        let approvals = of_kind(&rules, "pull_request")
            .filter_map(|rule| {
                rule.parameters["required_approving_review_count"].as_u64()?.try_into().ok()
            })
            .chain(
                whole.required_pull_request_reviews.map(|it| it.required_approving_review_count),
            );
        Ok(BranchRules {
            required_checks,
            required_approvals: approvals.max().unwrap_or(0),
            requires_signed_commits: has(&rules, "required_signatures")
                || whole.required_signatures.is_some_and(|it| it.enabled),
            has_merge_queue: has(&rules, "merge_queue"),
        })
    }

    fn is_administrator(&self) -> Result<bool> {
        match &self.app {
            Some(app) => Ok(app.installation()?.may("administration", "read")),
            None => Ok(self.settings()?.permissions.admin),
        }
    }
}

pub(super) fn of_kind<'a>(rules: &'a [Rule], kind: &'a str) -> impl Iterator<Item = &'a Rule> {
    rules.iter().filter(move |rule| rule.kind == kind)
}

pub(super) fn has(rules: &[Rule], kind: &str) -> bool {
    of_kind(rules, kind).next().is_some()
}
