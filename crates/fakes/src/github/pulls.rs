//! Pull requests and their reviews.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::rest::{Answer, Call, Outcome, invalid, not_found};
use super::state::{Item, OWNER, PullPart, State, time, user};

impl State {
    /// An open pull request moves with its branch, and is closed when that is deleted.
    pub(super) fn follow_branches(&mut self) {
        let mut branches = BTreeMap::new();
        let mut moved = Vec::new();
        for (item, pull) in self.open_pulls() {
            let branches = branches.entry(&pull.head_owner).or_insert_with(|| {
                self.repository_of(&pull.head_owner).map(|it| it.branches()).unwrap_or_default()
            });
            let head = branches.get(&pull.branch);
            if head != Some(&pull.head) {
                moved.push((item.number, head.cloned()));
            }
        }
        for (number, head) in moved {
            let Some(head) = head else {
                self.set_closed(number, Some("completed"));
                continue;
            };
            self.origin.must(&["update-ref", &format!("refs/pull/{number}/head"), &head]);
            let pull = self.touch_pull(number);
            (pull.head, pull.enqueued_by) = (head, None);
        }
    }

    pub(super) fn open_pulls(&self) -> impl Iterator<Item = (&Item, &PullPart)> {
        let open = self.items.iter().filter(|item| item.closed_as.is_none());
        open.filter_map(|item| Some((item, item.pull.as_ref()?)))
    }

    pub(super) fn find_pull(&self, number: u64) -> Option<(&Item, &PullPart)> {
        let item = self.find_item(number).filter(|item| item.gone.is_none())?;
        Some((item, item.pull.as_ref()?))
    }

    pub(super) fn asked_pull(&self, call: &Call<'_>) -> Outcome<(&Item, &PullPart)> {
        self.find_pull(call.number("pull_number")).map_or_else(not_found, Ok)
    }

    /// `head` is `BRANCH` or `OWNER:BRANCH`.
    pub(super) fn add_pull(
        &mut self,
        by: &str,
        head: &str,
        target: &str,
        title: &str,
        body: &str,
    ) -> Outcome<u64> {
        let (owner, branch) = head.split_once(':').unwrap_or((OWNER, head));
        let (head_owner, branch) = (owner.to_lowercase(), branch.to_owned());
        let commit = self.repository_of(owner).and_then(|it| it.branches().remove(&branch));
        let (Some(commit), Some(base)) = (commit, self.origin.branches().remove(target)) else {
            return invalid("head or base is invalid");
        };
        let is_same = |it: &PullPart| {
            it.head_owner == head_owner && it.branch == branch && it.target == target
        };
        if self.open_pulls().any(|(_, pull)| is_same(pull)) {
            return invalid(&format!("A pull request already exists for {head_owner}:{branch}."));
        }
        if self.origin.run(&["merge-base", "--is-ancestor", &commit, &base], b"").is_some() {
            return invalid(&format!("No commits between {target} and {branch}"));
        }
        let number = self.add_item(by, title, body);
        let pull =
            PullPart { head_owner, branch, base, target: target.into(), ..PullPart::default() };
        self.touch(number).pull = Some(pull);
        self.follow_branches();
        Ok(number)
    }

    /// As it is listed. A single one has more.
    fn pull_json(&self, item: &Item, pull: &PullPart) -> Value {
        json!({
            "number": item.number,
            "node_id": node_id(item.number),
            "html_url": format!("{}/{}/pull/{}", self.url, self.project(), item.number),
            "state": item.state(),
            "title": item.title,
            "body": Some(&item.body).filter(|body| !body.is_empty()),
            "user": user(&item.author),
            "draft": false,
            "head": {"ref": pull.branch, "sha": pull.head, "repo": self.repository_json(&pull.head_owner)},
            "base": {"ref": pull.target, "sha": pull.base, "repo": self.repository_json(OWNER)},
            "updated_at": time(item.updated_at),
            "merged_at": pull.merge_commit.as_ref().map(|_| time(item.updated_at)),
        })
    }

    fn whole_pull(&self, status: u16, number: u64) -> Outcome {
        let Some((item, pull)) = self.find_pull(number) else { return not_found() };
        let mut whole = self.pull_json(item, pull);
        whole["merged"] = json!(pull.merge_commit.is_some());
        whole["merged_by"] = json!(pull.merged_by.as_deref().map(user));
        Answer::with_status(status, whole)
    }

    /// A `head` with no owner in it is ignored.
    pub(super) fn list_pulls(&mut self, call: &Call<'_>) -> Outcome {
        let head = call.option("head").and_then(|head| head.split_once(':'));
        let pulls = self.listed(call).into_iter().filter_map(|item| {
            let pull = item.pull.as_ref()?;
            let is_asked = call.option("base").is_none_or(|base| base == pull.target)
                && head.is_none_or(|(owner, branch)| {
                    owner.eq_ignore_ascii_case(&pull.head_owner) && branch == pull.branch
                });
            is_asked.then(|| self.pull_json(item, pull))
        });
        self.page(call, pulls.collect())
    }

    pub(super) fn get_pull(&mut self, call: &Call<'_>) -> Outcome {
        self.whole_pull(200, call.number("pull_number"))
    }

    pub(super) fn create_pull(&mut self, call: &Call<'_>) -> Outcome {
        call.title_and_body()?;
        let [head, base, title, body] =
            ["head", "base", "title", "body"].map(|key| call.text(key).unwrap_or_default());
        let number = self.add_pull(call.grant.login(), head, base, title, body)?;
        self.whole_pull(201, number)
    }

    pub(super) fn update_pull(&mut self, call: &Call<'_>) -> Outcome {
        let (item, pull) = self.asked_pull(call)?;
        self.check_may_edit(call, &item.author)?;
        if call.text("state") == Some("open") && pull.merge_commit.is_some() {
            return invalid("state cannot be changed. The pull request has been merged.");
        }
        let (number, (title, body)) = (item.number, call.title_and_body()?);
        self.edit(call.grant.login(), number, title, body);
        if let Some(state) = call.text("state") {
            self.set_closed(number, (state == "closed").then_some("completed"));
        }
        self.whole_pull(200, number)
    }

    pub(super) fn list_reviews(&mut self, call: &Call<'_>) -> Outcome {
        let reviews = self.asked_pull(call)?.1.reviews.iter().map(
            |it| json!({"id": it.id, "user": user(&it.author), "state": it.state, "body": it.body}),
        );
        self.page(call, reviews.collect())
    }

    pub(super) fn list_review_notes(&mut self, call: &Call<'_>) -> Outcome {
        let reviews = self.asked_pull(call)?.1.reviews.iter();
        self.page(call, reviews.flat_map(|review| review.notes.clone()).collect())
    }
}

pub(super) fn node_id(number: u64) -> String {
    format!("PR_{number}")
}
