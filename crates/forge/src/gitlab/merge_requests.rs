//! Finding and opening merge requests.

use driveby_core::PullNumber;

use super::wire::{MergeRequest, Project};
use super::{Gitlab, PAGE, post_json};
use crate::http::{Method, escape, sort_once_each};
use crate::{Account, ForgeError, Head, NewPull, OpenPull, Pull, Result};

pub(super) fn path_of(PullNumber(iid): PullNumber) -> String {
    format!("merge_requests/{iid}")
}

pub(super) fn as_pull(request: MergeRequest) -> Result<Pull> {
    let iid = request.iid;
    request
        .into_pull()
        .ok_or_else(|| ForgeError::NotFound(format!("head for merge request !{iid}")))
}

impl Gitlab {
    pub(super) fn own_requests(&self, head: &Head, target: &str) -> Result<Vec<Pull>> {
        let me = self.me()?;
        let is_ours = |it: &MergeRequest| it.author.as_ref().is_some_and(|it| it.username == me);
        let ours = self.listed(head, target)?.into_iter().filter(is_ours);
        Ok(ours.filter_map(MergeRequest::into_pull).collect())
    }

    pub(super) fn open_into(&self, target: &str) -> Result<Vec<OpenPull>> {
        let query = format!("target_branch={}&state=opened&sort=asc&{PAGE}", escape(target));
        let mut listed: Vec<MergeRequest> =
            self.http.list(&self.at(&format!("merge_requests?{query}")))?;
        sort_once_each(&mut listed, |it| it.iid);
        let open = listed.into_iter().filter_map(|it| {
            Some(OpenPull {
                number: PullNumber(it.iid),
                author: it.author.map(|author| author.username),
                is_from_a_fork: it.source_project_id != Some(it.target_project_id),
                branch: it.source_branch,
                head: it.sha?,
            })
        });
        Ok(open.collect())
    }

    /// It is asked of the project that has the branch.
    pub(super) fn create_request(&self, new: &NewPull) -> Result<Pull> {
        let mut body = post_json(&new.post);
        body["source_branch"] = new.head.branch.as_str().into();
        body["target_branch"] = new.target.as_str().into();
        if new.head.fork.is_some() {
            body["target_project_id"] = self.settings()?.id.into();
        }
        let source = escape(new.head.fork.as_ref().unwrap_or(&self.address.project));
        let path = format!("projects/{source}/merge_requests");
        let reply = self.http.write(Method::POST, &path, &body)?;
        as_pull(match reply.status {
            409 => {
                let mut listed = self.listed(&new.head, &new.target)?.into_iter();
                listed.find(MergeRequest::is_open).ok_or_else(|| reply.error())?
            }
            _ => reply.json()?,
        })
    }

    /// Oldest first.
    fn listed(&self, Head { fork, branch }: &Head, target: &str) -> Result<Vec<MergeRequest>> {
        let route = format!("source_branch={}&target_branch={}", escape(branch), escape(target));
        let mut listed: Vec<MergeRequest> = self
            .http
            .list(&self.at(&format!("merge_requests?{route}&state=all&sort=asc&{PAGE}")))?;
        let fork_id = match fork {
            Some(fork) => match self.http.find::<Project>(&format!("projects/{}", escape(fork)))? {
                Some(fork) => Some(fork.id),
                None => return Ok(Vec::new()),
            },
            None => None,
        };
        listed.retain(|it| {
            it.source_project_id == fork_id.or(Some(it.target_project_id))
                && it.source_branch == *branch
                && it.target_branch == target
        });
        sort_once_each(&mut listed, |it| it.iid);
        Ok(listed)
    }
}
