//! What other people and CI do, and what they can see. None of it is subject to permissions.

use std::collections::BTreeMap;

use super::state::{MergePart, ORIGIN};
use super::{FakeGitlab, Job, Pipeline, Thread, ThreadId};

impl FakeGitlab {
    /// Oldest first.
    pub fn issues(&self) -> Vec<Thread> {
        self.state().threads.iter().filter(|thread| thread.is_issue()).cloned().collect()
    }

    pub fn merge_requests(&self) -> Vec<Thread> {
        let mut state = self.state();
        state.follow_branches();
        state.merge_requests().cloned().collect()
    }

    pub fn thread(&self, id: ThreadId) -> Thread {
        let mut state = self.state();
        state.follow_branches();
        state.thread(id).clone()
    }

    pub fn labels(&self) -> Vec<String> {
        self.state().labels.clone()
    }

    /// Those of a commit or of a trial merge of it, oldest first.
    pub fn pipelines(&self, commit: &str) -> Vec<Pipeline> {
        self.state().pipelines.iter().filter(|it| it.source_sha == commit).cloned().collect()
    }

    pub fn branches(&self) -> BTreeMap<String, String> {
        self.state().origin().branches()
    }

    /// Runs git in the bare repository, and gives what it printed.
    pub fn git(&self, arguments: &[&str]) -> String {
        self.state().origin().must(arguments)
    }

    /// `branch` is `OWNER/NAME:BRANCH` for a fork. A new one starts from the default branch.
    pub fn commit(&self, by: &str, branch: &str, message: &str, files: &[(&str, &str)]) -> String {
        let state = self.state();
        let (project, branch) = branch.split_once(':').unwrap_or((Self::PROJECT, branch));
        let project = state.project_id(project).expect("a fork");
        let parent = state.tip(project, branch).or(state.tip(project, Self::DEFAULT_BRANCH));
        state.git(project).commit_files(by, branch, parent.as_deref(), message, files)
    }

    pub fn open_issue(&self, by: &str, title: &str, text: &str, labels: &[&str]) -> ThreadId {
        let mut state = self.state();
        let id = state.add_thread(by, title, text, None);
        labels.iter().for_each(|name| state.add_label(by, id, name));
        id
    }

    pub fn edit(&self, by: &str, id: ThreadId, title: Option<&str>, text: Option<&str>) {
        self.state().edit(by, id, title, text);
    }

    pub fn label(&self, by: &str, id: ThreadId, name: &str) {
        self.state().add_label(by, id, name);
    }

    pub fn unlabel(&self, by: &str, id: ThreadId, name: &str) {
        let mut state = self.state();
        state.touch(id).labels.retain(|label| label != name);
        state.add_label_event(by, id, "remove", name);
    }

    pub fn comment(&self, by: &str, id: ThreadId, body: &str) {
        self.state().add_note(by, id, body);
    }

    /// One that only members can read.
    pub fn comment_internally(&self, by: &str, id: ThreadId, body: &str) {
        self.state().add_note(by, id, body).expect("more than commands").is_internal = true;
    }

    /// Gives the path by which Markdown refers to it.
    pub fn upload(&self, file_name: &str, bytes: &[u8]) -> String {
        let mut state = self.state();
        let secret = format!("{:032x}", state.new_id());
        let path = format!("/uploads/{secret}/{file_name}");
        state.uploads.insert((secret, file_name.into()), bytes.into());
        path
    }

    pub fn close(&self, id: ThreadId) {
        self.state().set_open(id, false);
    }

    pub fn delete(&self, id: ThreadId) {
        self.state().threads.retain(|thread| thread.id != id);
    }

    /// To another project. What stays behind is closed.
    pub fn move_away(&self, id: ThreadId) {
        self.close(id);
        self.state().touch(id).is_moved = true;
    }

    /// Into the default branch.
    pub fn open_merge_request(&self, by: &str, branch: &str, title: &str, text: &str) -> ThreadId {
        let (branch, target) = (branch.into(), Self::DEFAULT_BRANCH.into());
        let merge = MergePart { source: ORIGIN, branch, target, ..MergePart::default() };
        let opened = self.state().add_request(by, title, text, merge);
        opened.unwrap_or_else(|(_, refusal)| panic!("{refusal}"))
    }

    /// `verdict` is `approved`, `requested_changes` or `reviewed`. A note is a path, a line and a
    /// text.
    pub fn review(
        &self,
        by: &str,
        id: ThreadId,
        verdict: &'static str,
        summary: &str,
        notes: &[(&str, u32, &str)],
    ) {
        let mut state = self.state();
        state.follow_branches();
        for &(path, line, body) in notes {
            let note = state.add_note(by, id, body).expect("more than commands");
            note.position = Some((path.into(), line));
        }
        state.add_note(by, id, summary);
        let merge = &mut state.touch(id).merge;
        merge.reviewers.insert(by.into(), verdict);
        let words = match verdict {
            "approved" => {
                merge.approvers.insert(by.into());
                "approved this merge request"
            }
            "requested_changes" => {
                merge.approvers.remove(by);
                "requested changes"
            }
            _ => "left review comments",
        };
        state.add_system_note(by, id, words);
    }

    /// Withdraws whatever `reviewer` has approved or requested.
    pub fn reset_review(&self, id: ThreadId, reviewer: &str) {
        let mut state = self.state();
        let merge = &mut state.touch(id).merge;
        merge.reviewers.insert(reviewer.into(), "unreviewed");
        merge.approvers.remove(reviewer);
    }

    /// Squashes if the project always does, and deletes the branch. Gives the target's new head.
    pub fn merge(&self, by: &str, id: ThreadId) -> String {
        let Thread { title, merge, .. } = self.thread(id);
        let mut state = self.state();
        let squashed_as = state.settings.always_squashes.then_some(title.as_str());
        let landed = state.merge(by, id, squashed_as);
        state.git(merge.source).must(&[
            "update-ref",
            "-d",
            &format!("refs/heads/{}", merge.branch),
        ]);
        landed
    }

    /// Merges all that are on the train.
    pub fn run_train(&self) {
        for Thread { id, merge, .. } in self.merge_requests() {
            if let (true, Some(by)) = (merge.is_on_train, merge.armed_by) {
                self.merge(&by, id);
                self.state().touch(id).merge.is_on_train = true;
            }
        }
    }

    /// A job in the newest pipeline that CI has for this commit, or in a new one for its branch.
    pub fn set_job(&self, commit: &str, name: &str, status: &str) {
        self.put_job(commit, Job { name: name.into(), status: status.into(), ..Job::default() });
    }

    /// One with `allow_failure`.
    pub fn set_optional_job(&self, commit: &str, name: &str, status: &str) {
        let (name, status) = (name.into(), status.into());
        self.put_job(commit, Job { name, status, may_fail: true, ..Job::default() });
    }

    fn put_job(&self, commit: &str, job: Job) {
        let mut state = self.state();
        let is_ci = |it: &Pipeline| it.source_sha == commit && it.source != "external";
        let place = state.pipelines.iter().rposition(is_ci).unwrap_or_else(|| {
            let mut projects = ORIGIN..=state.projects.len();
            let home = projects.find_map(|id| Some((id, state.branch_with(id, commit)?)));
            let (project, branch) = home.expect("a commit on a branch");
            state.add_pipeline(project, commit, branch, "push")
        });
        state.put_job(place, job);
    }

    /// A "merged results" pipeline, which runs on a trial merge. The head's next jobs go there.
    pub fn start_merged_results_pipeline(&self, id: ThreadId) {
        let MergePart { head, target, .. } = self.thread(id).merge;
        let mut state = self.state();
        let (git, tip) = (state.origin(), state.tip(ORIGIN, &target).expect("a target"));
        let tree = git.merged_tree(&tip, &head).expect("a merge request with no conflict");
        let trial = git.commit(Self::OWNER, &tree, &[&tip, &head], "Trial merge");
        let reference = format!("refs/merge-requests/{}/merge", id.iid());
        git.must(&["update-ref", &reference, &trial]);
        let place = state.add_pipeline(ORIGIN, &trial, reference, "merge_request_event");
        state.pipelines[place].source_sha = head;
    }
}
