//! The GitHub adapter, against the fake.

mod app;
mod idle;
mod issues;
mod landing;
mod obstacles;
mod site;

use driveby_core::{CommitId, IssueKey, Login, PullNumber};
use driveby_fakes::github::Role;
use driveby_fakes::{FakeGithub, Upload};
use driveby_forge::{CheckState, Clients, Forge, Head, LineNote, Post, ReviewVerdict, Tracker};
use serde_json::json;
use tempfile::TempDir;

use crate::harness::{ForgeHarness, Harness, Person, TrackerHarness};
use crate::images::ImageHarness;
use site::Site;

mod with_a_token {
    use super::OnGithub;
    tracker_contract!(OnGithub<false>);
    forge_contract!(OnGithub<false>);
    images_contract!(OnGithub<false>);
}

mod as_an_app {
    use super::OnGithub;
    tracker_contract!(OnGithub<true>);
    forge_contract!(OnGithub<true>);
    images_contract!(OnGithub<true>);
}

struct OnGithub<const IS_APP: bool> {
    github: FakeGithub,
    clients: Clients,
    _state: TempDir,
}

impl<const IS_APP: bool> OnGithub<IS_APP> {
    fn name(person: Person) -> &'static str {
        match person {
            Person::Bot if IS_APP => FakeGithub::APP,
            Person::Bot => FakeGithub::BOT,
            Person::Owner => FakeGithub::ADMIN,
            Person::Writer => "Writer",
            Person::Reader => "Reader",
            Person::Stranger => "Stranger",
        }
    }
}

fn number(key: &IssueKey) -> u64 {
    key.0.parse().unwrap()
}

impl<const IS_APP: bool> Harness for OnGithub<IS_APP> {
    const PAGE: usize = 100;

    fn fresh() -> Self {
        let site = if IS_APP { Site::as_app() } else { Site::as_bot() };
        let clients = site.clients();
        let Site { github, state, .. } = site;
        github.add_account(Self::name(Person::Writer), Role::Maintain);
        github.add_account(Self::name(Person::Reader), Role::Triage);
        github.add_account(Self::name(Person::Stranger), Role::Stranger);
        Self { github, clients, _state: state }
    }

    fn login(&self, person: Person) -> Login {
        Self::name(person).into()
    }

    fn delete_repository(&self) {
        self.github.configure(|it| it.is_deleted = true);
    }
}

impl<const IS_APP: bool> TrackerHarness for OnGithub<IS_APP> {
    fn tracker(&self) -> &dyn Tracker {
        &*self.clients.tracker
    }

    fn tick(&self) {
        self.github.configure(|it| it.clock_skew += 1);
    }

    fn file_issue(&self, by: Person, post: &Post) -> IssueKey {
        IssueKey(self.github.open_issue(Self::name(by), &post.title, &post.body, &[]).to_string())
    }

    fn label_issue(&self, by: Person, key: &IssueKey, label: &str) {
        self.github.label(Self::name(by), number(key), label);
    }

    fn edit_issue(&self, by: Person, key: &IssueKey, post: &Post) {
        self.github.edit(Self::name(by), number(key), Some(&post.title), Some(&post.body));
    }

    fn comment_on_issue(&self, by: Person, key: &IssueKey, body: &str) {
        self.github.comment(Self::name(by), number(key), body);
    }

    fn close_issue(&self, _: Person, key: &IssueKey) {
        self.github.close(number(key), "completed");
    }

    fn delete_issue(&self, key: &IssueKey) {
        self.github.delete(number(key));
    }

    fn labels(&self) -> Vec<String> {
        self.github.labels()
    }
}

impl<const IS_APP: bool> ImageHarness for OnGithub<IS_APP> {
    fn upload(&self, bytes: &[u8]) -> String {
        self.github.configure(|it| it.is_private = true);
        self.github.upload(Upload::File(bytes.into()))
    }
}

impl<const IS_APP: bool> ForgeHarness for OnGithub<IS_APP> {
    const CAN_FORK: bool = !IS_APP;

    fn forge(&self) -> &dyn Forge {
        &*self.clients.forge
    }

    fn push(&self, by: Person, head: &Head, path: &str, text: &str) -> CommitId {
        let owner = head.fork.as_deref().unwrap_or(FakeGithub::PROJECT).split('/').next().unwrap();
        let (branch, message) = (format!("{owner}:{}", head.branch), format!("Add {path}"));
        self.github.commit(Self::name(by), &branch, &message, &[(path, text)]).parse().unwrap()
    }

    fn open_pull(&self, by: Person, branch: &str) -> PullNumber {
        PullNumber(self.github.open_pull(Self::name(by), branch, branch, ""))
    }

    fn review(
        &self,
        by: Person,
        number: PullNumber,
        verdict: ReviewVerdict,
        body: &str,
        notes: &[LineNote],
    ) {
        let verdict = match verdict {
            ReviewVerdict::Approved => "APPROVED",
            ReviewVerdict::ChangesRequested => "CHANGES_REQUESTED",
            ReviewVerdict::Commented => "COMMENTED",
        };
        let notes: Vec<_> =
            notes.iter().map(|it| (it.path.as_str(), it.line.unwrap(), it.body.as_str())).collect();
        self.github.review(Self::name(by), number.0, verdict, body, &notes);
    }

    fn dismiss_review(&self, number: PullNumber, id: &str) {
        self.github.dismiss_review(number.0, id.parse().unwrap());
    }

    fn comment_on_pull(&self, by: Person, number: PullNumber, body: &str) {
        self.github.comment(Self::name(by), number.0, body);
    }

    fn post_check(&self, commit: &CommitId, name: &str, state: CheckState) {
        let conclusion = match state {
            CheckState::Green => Some("success"),
            CheckState::Excused => Some("skipped"),
            CheckState::Red => Some("failure"),
            CheckState::Pending | CheckState::AwaitsApproval => None,
        };
        self.github.add_check_run(commit.as_str(), name, conclusion, "");
    }

    fn protect(&self, branch: &str, required_checks: &[&str], required_approvals: u32) {
        let checks: Vec<_> = required_checks.iter().map(|name| json!({"context": name})).collect();
        self.github.configure(|it| {
            it.add_rule(
                branch,
                "required_status_checks",
                json!({"required_status_checks": checks}),
            );
            it.add_rule(
                branch,
                "pull_request",
                json!({"required_approving_review_count": required_approvals}),
            );
        });
    }

    fn merge(&self, by: Person, number: PullNumber) {
        self.github.merge(Self::name(by), number.0, "merge");
        self.github.git(&["branch", "-D", &self.github.item(number.0).pull.unwrap().branch]);
    }

    fn close_pull(&self, _: Person, number: PullNumber) {
        self.github.close(number.0, "completed");
    }
}
