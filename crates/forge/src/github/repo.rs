//! The forge.

use driveby_core::{CommitId, PullNumber};
use serde::Deserialize;
use serde_json::json;

use super::{Github, PAGE, owner_and_name, post_json, wire};
use crate::http::{Method, escape, escape_path};
use crate::{
    Account, BranchRules, CheckResult, Comment, CommitStatus, Forge, ForgeError, GitAccess, Head,
    Landing, NewPull, Obstacle, OpenPull, Post, Pull, RepoInfo, Result, Review, UnsignedCommit,
};

#[derive(Deserialize)]
struct Ref {
    #[serde(rename = "ref")]
    name: String,
    object: wire::Object,
}

impl Forge for Github {
    fn repository(&self) -> Result<RepoInfo> {
        let repo = self.settings()?;
        Ok(RepoInfo {
            is_public: !repo.private,
            can_push: self.can_push(&repo)?,
            has_issues: repo.has_issues,
            default_branch: repo.default_branch,
        })
    }

    fn obstacles(&self, branch: &str, target: &str) -> Result<Vec<Obstacle>> {
        self.find_obstacles(branch, target)
    }

    fn git_access(&self, fork: Option<&str>) -> Result<GitAccess> {
        Ok(GitAccess::basic(&self.address, fork, "x-access-token", &self.http.token()?))
    }

    fn find_fork(&self) -> Result<Option<String>> {
        if self.app.is_some() {
            return Ok(None);
        }
        let (me, origin) = (self.me()?, self.settings()?);
        let name = owner_and_name(&origin.full_name).1;
        let namesake: Option<wire::Repo> =
            self.http.find(&format!("repos/{}/{}", escape(me.as_str()), escape(name)))?;
        let is_ours = |repo: &wire::Repo| {
            repo.owner.login == me
                && repo.parent.as_ref().is_some_and(|parent| parent.id == origin.id)
        };
        if let Some(fork) = namesake.filter(is_ours) {
            return Ok(Some(fork.full_name));
        }
        let forks: Vec<wire::RepoName> =
            self.http.list(&self.at(&format!("forks?sort=oldest&{PAGE}")))?;
        Ok(forks.into_iter().find(|fork| fork.owner.login == me).map(|fork| fork.full_name))
    }

    /// GitHub gives the one that exists, if any does. A new one may take minutes to accept a push.
    fn create_fork(&self) -> Result<String> {
        if self.app.is_some() {
            return Err(ForgeError::Rejected(
                "an App has no account to hold a fork; use a token, or set fork = false".into(),
            ));
        }
        let request = json!({"default_branch_only": true});
        let fork: wire::RepoName = self.http.send(Method::POST, &self.at("forks"), &request)?;
        Ok(fork.full_name)
    }

    /// By a list, so that even the absence of a branch has an ETag.
    fn branch_head(&self, branch: &str) -> Result<Option<CommitId>> {
        let reply = self
            .http
            .read(&self.at(&format!("git/matching-refs/heads/{}", escape_path(branch))))?;
        if reply.status == 409 && reply.message().contains("is empty") {
            return Ok(None);
        }
        let (refs, name): (Vec<Ref>, _) = (reply.json()?, format!("refs/heads/{branch}"));
        Ok(refs.into_iter().find(|it| it.name == name).map(|it| it.object.sha))
    }

    fn rules(&self, branch: &str) -> Result<BranchRules> {
        self.read_rules(branch)
    }

    fn signs_commits(&self) -> bool {
        self.app.is_some()
    }

    fn sign(&self, base: &CommitId, commits: &[UnsignedCommit]) -> Result<Vec<CommitId>> {
        self.write_signed(base, commits)
    }

    fn pulls_from(&self, head: &Head, target: &str) -> Result<Vec<Pull>> {
        self.pulls_by(&self.me()?, head, target)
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
        self.read_reviews(number.0)
    }

    fn pull_comments(&self, number: PullNumber) -> Result<Vec<Comment>> {
        self.thread(number.0)
    }

    fn comment_on_pull(&self, number: PullNumber, body: &str) -> Result<Comment> {
        self.add_to_thread(number.0, body)
    }

    fn checks(&self, commit: &CommitId) -> Result<Vec<CheckResult>> {
        self.read_checks(commit)
    }

    fn set_status(&self, commit: &CommitId, status: &CommitStatus) -> Result<()> {
        self.post_status(commit, status)
    }

    fn land(&self, number: PullNumber, head: &CommitId) -> Result<Landing> {
        self.merge_or_enqueue(number.0, head)
    }

    fn is_enqueued(&self, number: PullNumber) -> Result<bool> {
        Ok(self.queue_place(number.0)?.is_in_merge_queue)
    }

    fn dequeue(&self, number: PullNumber) -> Result<()> {
        self.leave_queue(number.0)
    }
}
