//! What other people and CI do, and what they can see. None of it is subject to permissions.

use std::collections::BTreeMap;

use serde_json::json;

use super::state::{Gone, Review, user};
use super::{FakeGithub, Item, Status};

impl FakeGithub {
    /// Oldest first, without those that are gone.
    pub fn issues(&self) -> Vec<Item> {
        self.items().into_iter().filter(|item| item.pull.is_none()).collect()
    }

    pub fn pulls(&self) -> Vec<Item> {
        self.items().into_iter().filter(|item| item.pull.is_some()).collect()
    }

    pub fn item(&self, number: u64) -> Item {
        let found = self.items().into_iter().find(|item| item.number == number);
        found.unwrap_or_else(|| panic!("there is no #{number}"))
    }

    fn items(&self) -> Vec<Item> {
        let mut state = self.state();
        state.follow_branches();
        state.items.iter().filter(|item| item.gone.is_none()).cloned().collect()
    }

    pub fn labels(&self) -> Vec<String> {
        self.state().labels.clone()
    }

    /// All that were ever set, oldest first.
    pub fn statuses(&self) -> Vec<Status> {
        self.state().statuses.clone()
    }

    pub fn branches(&self) -> BTreeMap<String, String> {
        self.state().origin.branches()
    }

    /// Runs git in the bare repository, and gives what it printed.
    pub fn git(&self, arguments: &[&str]) -> String {
        self.state().origin.must(arguments)
    }

    /// `branch` is `OWNER:BRANCH` for a fork. A new one starts from the default branch.
    pub fn commit(&self, by: &str, branch: &str, message: &str, files: &[(&str, &str)]) -> String {
        let state = self.state();
        let (git, branch) = match branch.split_once(':') {
            Some((owner, branch)) => (state.repository_of(owner).expect("a fork"), branch),
            None => (&state.origin, branch),
        };
        let branches = git.branches();
        let parent =
            branches.get(branch).or(branches.get(Self::DEFAULT_BRANCH)).map(String::as_str);
        git.commit_files(by, branch, parent, message, files)
    }

    pub fn open_issue(&self, by: &str, title: &str, body: &str, labels: &[&str]) -> u64 {
        let mut state = self.state();
        let number = state.add_item(by, title, body);
        labels.iter().for_each(|name| state.add_label(by, number, name));
        number
    }

    pub fn edit(&self, by: &str, number: u64, title: Option<&str>, body: Option<&str>) {
        self.state().edit(by, number, title, body);
    }

    pub fn label(&self, by: &str, number: u64, name: &str) {
        self.state().add_label(by, number, name);
    }

    pub fn unlabel(&self, by: &str, number: u64, name: &str) {
        let mut state = self.state();
        state.touch(number).labels.retain(|label| !label.eq_ignore_ascii_case(name));
        state.add_event(by, number, json!({"event": "unlabeled", "label": {"name": name}}));
    }

    pub fn comment(&self, by: &str, number: u64, body: &str) {
        self.state().add_comment(by, number, body);
    }

    /// `reason` is `completed`, `not_planned` or `duplicate`.
    pub fn close(&self, number: u64, reason: &str) {
        self.state().set_closed(number, Some(reason));
    }

    pub fn reopen(&self, number: u64) {
        self.state().set_closed(number, None);
    }

    pub fn delete(&self, number: u64) {
        self.state().touch(number).gone = Some(Gone::Deleted);
    }

    /// To another repository, which everyone may read.
    pub fn transfer(&self, number: u64) {
        self.state().touch(number).gone = Some(Gone::Transferred);
    }

    /// Into the default branch.
    pub fn open_pull(&self, by: &str, branch: &str, title: &str, body: &str) -> u64 {
        let opened = self.state().add_pull(by, branch, Self::DEFAULT_BRANCH, title, body);
        opened.unwrap_or_else(|refusal| panic!("{}", refusal.body))
    }

    /// `verdict` is as GitHub reports it, such as `APPROVED`. A note is a path, a line and a text.
    pub fn review(
        &self,
        by: &str,
        number: u64,
        verdict: &str,
        body: &str,
        notes: &[(&str, u32, &str)],
    ) -> u64 {
        let mut state = self.state();
        let id = state.new_id();
        let notes = notes.iter().map(|(path, line, body)| {
            json!({"pull_request_review_id": id, "user": user(by), "path": path, "line": line, "body": body})
        });
        let (author, body) = (by.into(), body.into());
        let review = Review { id, author, state: verdict.into(), body, notes: notes.collect() };
        state.touch_pull(number).reviews.push(review);
        id
    }

    pub fn dismiss_review(&self, number: u64, id: u64) {
        for review in self.state().touch_pull(number).reviews.iter_mut().filter(|it| it.id == id) {
            review.state = "DISMISSED".into();
        }
    }

    /// `method` is `merge`, `rebase` or `squash`. It gives the new head of the target.
    pub fn merge(&self, by: &str, number: u64, method: &str) -> String {
        let mut state = self.state();
        state.follow_branches();
        state.merge(by, number, method, None).expect("a pull request with no conflict")
    }

    /// Merges all that are in the queue, and drops those that conflict.
    pub fn run_queue(&self) {
        let mut state = self.state();
        state.follow_branches();
        let queued: Vec<(u64, String)> = (state.open_pulls())
            .filter_map(|(item, pull)| Some((item.number, pull.enqueued_by.clone()?)))
            .collect();
        for (number, by) in queued {
            state.touch_pull(number).enqueued_by = None;
            state.merge(&by, number, "merge", None);
        }
    }

    /// `state` is `success`, `failure`, `error` or `pending`.
    pub fn set_status(&self, commit: &str, name: &str, state: &str, description: &str) {
        let [commit, name, state, description] =
            [commit, name, state, description].map(String::from);
        self.state().statuses.push(Status { commit, name, state, description });
    }

    /// With no `conclusion` it is in progress.
    pub fn add_check_run(&self, commit: &str, name: &str, conclusion: Option<&str>, title: &str) {
        let mut state = self.state();
        let id = state.new_id();
        let run = json!({
            "id": id,
            "html_url": format!("{}/{}/runs/{id}", state.url, state.project()),
            "head_sha": commit,
            "name": name,
            "status": if conclusion.is_some() { "completed" } else { "in_progress" },
            "conclusion": conclusion,
            "output": {"title": title},
        });
        state.check_runs.push(run);
    }

    /// A run that awaits approval has no check runs yet.
    pub fn hold_workflow(&self, commit: &str, name: &str) {
        let (status, conclusion) = ("completed", "action_required");
        let run =
            json!({"head_sha": commit, "name": name, "status": status, "conclusion": conclusion});
        self.state().workflow_runs.push(run);
    }

    pub fn approve_workflows(&self) {
        for run in &mut self.state().workflow_runs {
            (run["status"], run["conclusion"]) = (json!("queued"), json!(null));
        }
    }
}
