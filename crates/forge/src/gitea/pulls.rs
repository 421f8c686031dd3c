//! Finding and opening pull requests.

use driveby_core::{CommitId, PullNumber};
use serde::Deserialize;

use super::wire::{self, login};
use super::{Gitea, PAGE, post_json};
use crate::http::{Method, escape, escape_path, sort_once_each};
use crate::{Account, ForgeError, Head, NewPull, OpenPull, Pull, Result};

/// What may follow a pull request's number in a path.
const SUB_ROUTES: [&str; 6] =
    ["commits", "files", "merge", "requested_reviewers", "reviews", "update"];

#[derive(Deserialize)]
#[serde(untagged)]
enum Refs {
    Many(Vec<Ref>),
    One(Ref),
}

#[derive(Deserialize)]
struct Ref {
    #[serde(rename = "ref")]
    name: String,
    object: Object,
}

#[derive(Deserialize)]
struct Object {
    sha: CommitId,
}

impl Gitea {
    pub(super) fn read_pull(&self, number: u64) -> Result<Option<Pull>> {
        match self.http.find(&self.at(&format!("pulls/{number}")))? {
            Some(pull) => self.settle_head(pull).map(Some),
            None if self.settings()?.has_pull_requests => Ok(None),
            None => Err(ForgeError::NotFound(format!("pull requests in {}", self.address.project))),
        }
    }

    /// Gitea gives the branch's present tip as the head, even long after a merge.
    fn settle_head(&self, pull: wire::Pull) -> Result<Pull> {
        let tip = pull.head.sha.0.parse().ok();
        let head = match tip {
            Some(tip) if pull.is_open() => Some(tip),
            tip => {
                let name = format!("refs/pull/{}/head", pull.number);
                let kept = match self.http.find(&self.at(&format!("git/{name}")))? {
                    Some(Refs::One(only)) => Some(only),
                    Some(Refs::Many(all)) => all.into_iter().find(|it| it.name == name),
                    None => None,
                };
                kept.map(|it| it.object.sha).or(tip)
            }
        };
        let missing = || ForgeError::NotFound(format!("head for pull request #{}", pull.number));
        let head = head.ok_or_else(missing)?;
        Ok(pull.with_head(head))
    }

    pub(super) fn own_pulls(&self, head: &Head, target: &str) -> Result<Vec<Pull>> {
        let me = self.me()?;
        let mut listed =
            self.listed(head, target, &format!("all&poster={}", escape(me.as_str())))?;
        listed.retain(|pull| pull.user.as_ref().is_some_and(|user| user.login == me));
        self.reread(&listed)
    }

    pub(super) fn open_into(&self, target: &str) -> Result<Vec<OpenPull>> {
        let path = format!("pulls?state=open&base_branch={}&{PAGE}", escape(target));
        let pulls: Vec<Option<wire::Pull>> = self.http.list(&self.at(&path))?;
        let pulls = pulls.into_iter().flatten().filter(|pull| pull.base.label == target);
        let open = pulls.filter_map(|wire::Pull { number, user, base, head, .. }| {
            Some(OpenPull {
                number: PullNumber(number),
                author: login(user),
                is_from_a_fork: head.repo_id != base.repo_id,
                branch: head.label,
                head: head.sha.0.parse().ok()?,
            })
        });
        let mut open: Vec<_> = open.collect();
        sort_once_each(&mut open, |pull| pull.number);
        Ok(open)
    }

    pub(super) fn create_pull(&self, new: &NewPull) -> Result<Pull> {
        let Head { fork, branch } = &new.head;
        let owner = fork.as_ref().and_then(|fork| fork.split('/').next());
        let mut body = post_json(&new.post);
        body["head"] = owner.map_or(branch.clone(), |owner| format!("{owner}:{branch}")).into();
        body["base"] = new.target.as_str().into();
        let reply = self.http.write(Method::POST, &self.at("pulls"), &body)?;
        match reply.status {
            409 => {
                let open = self.reread(&self.listed(&new.head, &new.target, "open")?)?;
                open.into_iter().next().ok_or_else(|| reply.error())
            }
            404 => Err(ForgeError::NotFound(format!(
                "branch {branch} or {}, or takes no pull requests",
                new.target
            ))),
            _ => self.settle_head(reply.json()?),
        }
    }

    /// Gitea cannot filter by head.
    fn listed(&self, head: &Head, target: &str, state: &str) -> Result<Vec<wire::Pull>> {
        if self.has_certainly_none(head, target)? {
            return Ok(Vec::new());
        }
        let path = format!("pulls?state={state}&base_branch={}&{PAGE}", escape(target));
        let pulls: Vec<Option<wire::Pull>> = self.http.list(&self.at(&path))?;
        let is_from_head = |wire::Pull { head: from, base, .. }: &wire::Pull| {
            let is_same_repo = head.fork.as_ref().map_or(from.repo_id == base.repo_id, |fork| {
                from.repo.as_ref().is_some_and(|repo| repo.full_name.eq_ignore_ascii_case(fork))
            });
            is_same_repo && from.label == head.branch && base.label == target
        };
        let mut pulls: Vec<_> = pulls.into_iter().flatten().filter(is_from_head).collect();
        sort_once_each(&mut pulls, |pull| pull.number);
        Ok(pulls)
    }

    /// Spares the list, which is slow. This route gives one pull request of several, and is only
    /// reached by names that no other route takes.
    fn has_certainly_none(&self, Head { fork, branch }: &Head, target: &str) -> Result<bool> {
        let is_plain = target.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let is_taken = SUB_ROUTES.iter().any(|route| branch.split('/').next() == Some(route));
        if fork.is_some() || !is_plain || is_taken {
            return Ok(false);
        }
        let reply = self.http.read(&self.at(&format!("pulls/{target}/{}", escape_path(branch))))?;
        // An older server lacks the route, and says so in plain text.
        let is_answer = reply.header("content-type").is_some_and(|kind| kind.contains("json"));
        Ok(reply.status == 404 && is_answer && self.settings()?.has_pull_requests)
    }

    /// In a list, a head lags behind a push.
    fn reread(&self, listed: &[wire::Pull]) -> Result<Vec<Pull>> {
        listed.iter().filter_map(|pull| self.read_pull(pull.number).transpose()).collect()
    }
}
