//! All that the fake remembers.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::auth::Grant;
use super::{FakeGithub, Role, Settings};
use crate::git::Bare;

pub(super) const OWNER: &str = "acme";

pub(super) struct State {
    pub url: String,
    pub dir: TempDir,
    pub origin: Bare,
    /// By their owners.
    pub forks: BTreeMap<String, Bare>,
    pub settings: Settings,
    pub accounts: BTreeMap<String, Role>,
    pub grants: BTreeMap<String, Grant>,
    pub has_app: bool,
    /// Issues and pull requests share their numbers.
    pub items: Vec<Item>,
    pub labels: Vec<String>,
    pub statuses: Vec<Status>,
    pub check_runs: Vec<Value>,
    pub workflow_runs: Vec<Value>,
    pub signed: BTreeSet<String>,
    pub uploads: BTreeMap<String, crate::Upload>,
    pub coming_limit: Option<i64>,
    pub limited_until: Option<std::time::Instant>,
    pub log: Vec<Logged>,
    pub violations: Vec<String>,
    last_id: u64,
}

/// An issue or a pull request.
#[derive(Clone, Debug, Default)]
pub struct Item {
    pub number: u64,
    pub title: String,
    pub body: String,
    pub author: String,
    pub labels: Vec<String>,
    /// Why it was closed, in GitHub's words. `None` while it is open.
    pub closed_as: Option<String>,
    pub comments: Vec<Comment>,
    pub pull: Option<PullPart>,
    pub(super) created_at: i64,
    pub(super) updated_at: i64,
    pub(super) events: Vec<Value>,
    pub(super) body_edit: Option<(String, i64)>,
    pub(super) gone: Option<Gone>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Gone {
    Deleted,
    Transferred,
}

#[derive(Clone, Debug, Default)]
pub struct PullPart {
    /// The owner of the repository that holds its branch.
    pub head_owner: String,
    pub branch: String,
    pub head: String,
    pub target: String,
    pub enqueued_by: Option<String>,
    pub merge_commit: Option<String>,
    pub merged_by: Option<String>,
    pub merge_method: Option<String>,
    /// The head of the target when it was opened.
    pub(super) base: String,
    pub(super) reviews: Vec<Review>,
}

#[derive(Clone, Debug)]
pub(super) struct Review {
    pub id: u64,
    pub author: String,
    pub state: String,
    pub body: String,
    pub notes: Vec<Value>,
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub id: u64,
    pub author: String,
    pub body: String,
    pub(super) created_at: i64,
    pub(super) updated_at: i64,
}

#[derive(Clone, Debug)]
pub struct Status {
    pub commit: String,
    pub name: String,
    pub state: String,
    pub description: String,
}

#[derive(Clone, Debug)]
pub struct Logged {
    pub method: String,
    /// With its query.
    pub path: String,
    pub is_conditional: bool,
    pub status: u16,
}

impl State {
    pub(super) fn new() -> Self {
        let dir = tempfile::tempdir().expect("a temporary directory");
        Self {
            url: String::new(),
            origin: Bare::init(dir.path().join("origin.git"), FakeGithub::DEFAULT_BRANCH),
            dir,
            forks: BTreeMap::new(),
            settings: Settings::default(),
            accounts: BTreeMap::new(),
            grants: BTreeMap::new(),
            has_app: false,
            items: Vec::new(),
            labels: Vec::new(),
            statuses: Vec::new(),
            check_runs: Vec::new(),
            workflow_runs: Vec::new(),
            signed: BTreeSet::new(),
            uploads: BTreeMap::new(),
            coming_limit: None,
            limited_until: None,
            log: Vec::new(),
            violations: Vec::new(),
            last_id: 5_000_000_000,
        }
    }

    pub(super) fn now(&self) -> i64 {
        jiff::Timestamp::now().as_second() + self.settings.clock_skew
    }

    pub(super) fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub(super) fn project(&self) -> String {
        format!("{OWNER}/{}", self.settings.name)
    }

    pub(super) fn repository_of(&self, owner: &str) -> Option<&Bare> {
        let owner = owner.to_lowercase();
        if owner == OWNER { Some(&self.origin) } else { self.forks.get(&owner) }
    }

    pub(super) fn role(&self, login: &str) -> Role {
        self.accounts.get(&login.to_lowercase()).copied().unwrap_or(Role::Stranger)
    }

    pub(super) fn find_item(&self, number: u64) -> Option<&Item> {
        self.items.iter().find(|item| item.number == number)
    }

    /// For a change, so it moves the time of the last update.
    pub(super) fn touch(&mut self, number: u64) -> &mut Item {
        let now = self.now();
        let item = self.items.iter_mut().find(|item| item.number == number);
        let item = item.unwrap_or_else(|| panic!("there is no #{number}"));
        item.updated_at = now;
        item
    }

    pub(super) fn touch_pull(&mut self, number: u64) -> &mut PullPart {
        self.touch(number).pull.as_mut().unwrap_or_else(|| panic!("#{number} is an issue"))
    }
}

pub(super) fn user(login: &str) -> Value {
    json!({"login": login, "type": if login.ends_with("[bot]") { "Bot" } else { "User" }})
}

pub(super) fn timestamp(seconds: i64) -> jiff::Timestamp {
    jiff::Timestamp::from_second(seconds).expect("a time within range")
}

pub(super) fn time(seconds: i64) -> String {
    timestamp(seconds).to_string()
}
