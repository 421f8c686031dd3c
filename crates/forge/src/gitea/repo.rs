//! The forge.

use driveby_core::{CommitId, PullNumber};
use serde_json::json;

use super::{Gitea, PAGE, post_json, wire};
use crate::http::{Method, escape, escape_path};
use crate::{
    Account, BranchRules, CheckResult, Comment, CommitStatus, Forge, ForgeError, GitAccess, Head,
    Landing, NewPull, Obstacle, OpenPull, Post, Pull, RepoInfo, Result, Review, UnsignedCommit,
};

impl Gitea {
    pub(super) fn branch(&self, name: &str) -> Result<Option<wire::Branch>> {
        self.find(&format!("branches/{}", escape_path(name)))
    }

    /// Only an administrator is shown the whole rule.
    pub(super) fn protection(&self, branch: &wire::Branch) -> Result<wire::Protection> {
        match branch.effective_branch_protection_name.0.as_str() {
            "" => Ok(wire::Protection::default()),
            name => {
                let rule = self.protections()?.into_iter().find(|rule| rule.rule_name == name);
                Ok(rule.unwrap_or_default())
            }
        }
    }

    /// In the order in which Gitea tries them.
    pub(super) fn protections(&self) -> Result<Vec<wire::Protection>> {
        self.http.list(&self.at("branch_protections"))
    }

    fn name(&self) -> &str {
        self.address.project.rsplit('/').next().unwrap_or_default()
    }
}

impl Forge for Gitea {
    fn repository(&self) -> Result<RepoInfo> {
        let repo = self.settings()?;
        Ok(RepoInfo {
            is_public: !repo.private && repo.owner.visibility.as_deref() == Some("public"),
            can_push: repo.permissions.push,
            has_issues: repo.has_own_issues(),
            default_branch: repo.default_branch,
        })
    }

    fn obstacles(&self, branch: &str, target: &str) -> Result<Vec<Obstacle>> {
        self.find_obstacles(branch, target)
    }

    fn git_access(&self, fork: Option<&str>) -> Result<GitAccess> {
        Ok(GitAccess::basic(&self.address, fork, "driveby", &self.http.token()?))
    }

    fn find_fork(&self) -> Result<Option<String>> {
        let me = self.me()?;
        let is_ours = |repo: &wire::Repo| {
            let parent = repo.parent.as_ref().map(|parent| parent.full_name.as_str());
            repo.owner.login == me
                && parent.is_some_and(|parent| parent.eq_ignore_ascii_case(&self.address.project))
        };
        let namesake = format!("repos/{}/{}", escape(me.as_str()), escape(self.name()));
        let mut fork = self.http.find(&namesake)?.filter(is_ours);
        if fork.is_none() {
            let all: Vec<wire::Repo> =
                self.http.list_by_page_number(&self.at(&format!("forks?{PAGE}")))?;
            fork = all.into_iter().find(|repo| repo.owner.login == me);
        }
        Ok(fork.map(|repo| repo.full_name))
    }

    fn create_fork(&self) -> Result<String> {
        let fork =
            |name: &str| self.http.write(Method::POST, &self.at("forks"), &json!({"name": name}));
        let mut reply = fork(self.name())?;
        // Either there is a fork already, or another repository of ours has the name.
        if reply.status == 409 {
            if let Some(fork) = self.find_fork()? {
                return Ok(fork);
            }
            reply = fork(&self.address.project.replace('/', "-"))?;
        }
        reply.json().map(|repo: wire::Named| repo.full_name)
    }

    fn branch_head(&self, branch: &str) -> Result<Option<CommitId>> {
        Ok(self.branch(branch)?.map(|branch| branch.commit.id))
    }

    fn rules(&self, branch: &str) -> Result<BranchRules> {
        let Some(branch) = self.branch(branch)? else { return Ok(BranchRules::default()) };
        let requires_signed_commits = self.protection(&branch)?.require_signed_commits;
        // A rule keeps its list of checks while they are switched off.
        let checks = branch.status_check_contexts.filter(|_| branch.enable_status_check);
        Ok(BranchRules {
            required_checks: checks.unwrap_or_default(),
            required_approvals: branch.required_approvals,
            requires_signed_commits,
            has_merge_queue: false,
        })
    }

    fn signs_commits(&self) -> bool {
        false
    }

    fn sign(&self, _: &CommitId, _: &[UnsignedCommit]) -> Result<Vec<CommitId>> {
        Err(ForgeError::Rejected("Gitea signs no commit without moving a branch".into()))
    }

    fn pulls_from(&self, head: &Head, target: &str) -> Result<Vec<Pull>> {
        self.own_pulls(head, target)
    }

    fn open_pulls(&self, target: &str) -> Result<Vec<OpenPull>> {
        self.open_into(target)
    }

    fn pull(&self, number: PullNumber) -> Result<Option<Pull>> {
        self.read_pull(number.0)
    }

    fn open_pull(&self, pull: &NewPull) -> Result<Pull> {
        self.create_pull(pull)
    }

    fn edit_pull(&self, number: PullNumber, post: &Post) -> Result<()> {
        self.change(Method::PATCH, &format!("pulls/{}", number.0), &post_json(post))
    }

    fn close_pull(&self, number: PullNumber) -> Result<()> {
        self.change(Method::PATCH, &format!("pulls/{}", number.0), &json!({"state": "closed"}))
    }

    fn reviews(&self, number: PullNumber) -> Result<Vec<Review>> {
        self.submitted_reviews(number)
    }

    fn pull_comments(&self, number: PullNumber) -> Result<Vec<Comment>> {
        self.thread(number.0)
    }

    fn comment_on_pull(&self, number: PullNumber, body: &str) -> Result<Comment> {
        self.add_to_thread(number.0, body)
    }

    fn checks(&self, commit: &CommitId) -> Result<Vec<CheckResult>> {
        self.newest_statuses(commit)
    }

    fn set_status(&self, commit: &CommitId, status: &CommitStatus) -> Result<()> {
        self.post_status(commit, status)
    }

    fn land(&self, number: PullNumber, head: &CommitId) -> Result<Landing> {
        self.merge(number, head)
    }

    /// Gitea has no merge queue.
    fn is_enqueued(&self, _: PullNumber) -> Result<bool> {
        Ok(false)
    }

    fn dequeue(&self, _: PullNumber) -> Result<()> {
        Ok(())
    }
}
