//! The forge.

use driveby_core::{CommitId, PullNumber};
use serde::Deserialize;
use serde_json::json;

use super::checks::PIPELINE;
use super::merge_requests::path_of;
use super::{Gitlab, PAGE, covers, post_json, wire};
use crate::http::{Method, escape};
use crate::{
    Account, BranchRules, CheckResult, Comment, CommitStatus, Forge, ForgeError, GitAccess, Head,
    Landing, NewPull, Obstacle, OpenPull, Post, Pull, RepoInfo, Result, Review, UnsignedCommit,
};

#[derive(Deserialize)]
struct Branch {
    commit: wire::Commit,
    protected: bool,
}

#[derive(Deserialize)]
struct ApprovalRule {
    rule_type: String,
    approvals_required: u32,
    #[serde(default)]
    applies_to_all_protected_branches: bool,
    #[serde(default)]
    protected_branches: Vec<Named>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

/// For what a lower tier has no route to, or only a Maintainer may read.
pub(super) fn if_offered<T: Default>(read: Result<T>) -> Result<T> {
    match read {
        Err(ForgeError::NotFound(_) | ForgeError::Forbidden(_)) => Ok(T::default()),
        read => read,
    }
}

impl Gitlab {
    fn branch(&self, name: &str) -> Result<Option<Branch>> {
        self.find(&format!("repository/branches/{}", escape(name)))
    }

    pub(super) fn push_rule(&self) -> Result<wire::PushRule> {
        if_offered(self.http.get(&self.at("push_rule")).map(Option::unwrap_or_default))
    }

    /// One person's approval can meet several rules at once.
    fn required_approvals(&self, name: &str, branch: &Branch) -> Result<u32> {
        let rules: Vec<ApprovalRule> =
            if_offered(self.http.list(&self.at(&format!("approval_rules?{PAGE}"))))?;
        let applies = |rule: &&ApprovalRule| match &rule.protected_branches[..] {
            // It binds only when a scan has found something.
            _ if rule.rule_type == "report_approver" => false,
            _ if rule.applies_to_all_protected_branches => branch.protected,
            named => named.is_empty() || named.iter().any(|it| covers(&it.name, name)),
        };
        Ok(rules.iter().filter(applies).map(|rule| rule.approvals_required).max().unwrap_or(0))
    }
}

impl Forge for Gitlab {
    fn repository(&self) -> Result<RepoInfo> {
        let project = self.settings()?;
        Ok(RepoInfo {
            is_public: project.visibility.as_deref() == Some("public"),
            can_push: self.is_writer(&self.me()?)?,
            has_issues: project.has_issues(),
            default_branch: project.default_branch.0,
        })
    }

    fn obstacles(&self, branch: &str, target: &str) -> Result<Vec<Obstacle>> {
        self.find_obstacles(branch, target)
    }

    fn git_access(&self, fork: Option<&str>) -> Result<GitAccess> {
        // An OAuth token needs this very name, and other tokens take any.
        Ok(GitAccess::basic(&self.address, fork, "oauth2", &self.http.token()?))
    }

    fn find_fork(&self) -> Result<Option<String>> {
        Ok(self.own_fork()?.map(|fork| fork.path_with_namespace))
    }

    fn create_fork(&self) -> Result<String> {
        self.fork()
    }

    fn branch_head(&self, branch: &str) -> Result<Option<CommitId>> {
        Ok(self.branch(branch)?.map(|branch| branch.commit.id))
    }

    fn rules(&self, name: &str) -> Result<BranchRules> {
        let Some(branch) = self.branch(name)? else { return Ok(BranchRules::default()) };
        let project = self.settings()?;
        Ok(BranchRules {
            required_checks: Vec::from_iter(project.requires_pipeline().then(|| PIPELINE.into())),
            required_approvals: self.required_approvals(name, &branch)?,
            requires_signed_commits: self.push_rule()?.reject_unsigned_commits == Some(true),
            has_merge_queue: project.has_trains(),
        })
    }

    fn signs_commits(&self) -> bool {
        false
    }

    fn sign(&self, _: &CommitId, _: &[UnsignedCommit]) -> Result<Vec<CommitId>> {
        Err(ForgeError::Rejected("GitLab signs no commit without moving a branch".into()))
    }

    fn pulls_from(&self, head: &Head, target: &str) -> Result<Vec<Pull>> {
        self.own_requests(head, target)
    }

    fn open_pulls(&self, target: &str) -> Result<Vec<OpenPull>> {
        self.open_into(target)
    }

    fn pull(&self, number: PullNumber) -> Result<Option<Pull>> {
        self.find(&path_of(number))?.map(super::merge_requests::as_pull).transpose()
    }

    fn open_pull(&self, pull: &NewPull) -> Result<Pull> {
        self.create_request(pull)
    }

    fn edit_pull(&self, number: PullNumber, post: &Post) -> Result<()> {
        self.change(Method::PUT, &path_of(number), &post_json(post))
    }

    fn close_pull(&self, number: PullNumber) -> Result<()> {
        self.change(Method::PUT, &path_of(number), &json!({"state_event": "close"}))
    }

    fn reviews(&self, number: PullNumber) -> Result<Vec<Review>> {
        self.standing_reviews(&path_of(number))
    }

    fn pull_comments(&self, number: PullNumber) -> Result<Vec<Comment>> {
        self.comments_on(&path_of(number))
    }

    fn comment_on_pull(&self, number: PullNumber, body: &str) -> Result<Comment> {
        self.add_note(&path_of(number), body)
    }

    fn checks(&self, commit: &CommitId) -> Result<Vec<CheckResult>> {
        self.results(commit)
    }

    fn set_status(&self, commit: &CommitId, status: &CommitStatus) -> Result<()> {
        self.post_status(commit, status)
    }

    fn land(&self, number: PullNumber, head: &CommitId) -> Result<Landing> {
        self.merge_or_enqueue(number, head)
    }

    fn is_enqueued(&self, number: PullNumber) -> Result<bool> {
        self.is_on_train(number)
    }

    fn dequeue(&self, number: PullNumber) -> Result<()> {
        if self.is_on_train(number)? { self.disarm(number) } else { Ok(()) }
    }
}
