//! GitHub, in the layout of an Enterprise Server, with one repository and its forks.

mod auth;
mod branches;
mod checks;
mod commits;
mod graph;
mod issues;
mod merging;
mod people;
mod pulls;
mod repos;
mod rest;
mod serve;
mod settings;
mod state;
mod uploads;

use std::path::PathBuf;
use std::sync::MutexGuard;

use crate::served::Served;

pub use auth::AppKeys;
pub use settings::{Protection, Role, Ruleset, Settings};
pub use state::{Comment, Item, Logged, PullPart, Status};

use auth::Grant;
use state::State;

/// Serves until it is dropped, and then fails the test if any exchange broke GitHub's schemas.
///
/// It starts with one commit on [`Self::DEFAULT_BRANCH`], [`Self::ADMIN`] and [`Self::BOT`].
pub struct FakeGithub {
    served: Served<State>,
}

impl FakeGithub {
    pub const PROJECT: &str = "acme/app";
    pub const DEFAULT_BRANCH: &str = "main";
    pub const ADMIN: &str = "boss";
    /// An account with write access.
    pub const BOT: &str = "bot";
    /// The author of what the App writes.
    pub const APP: &str = "driveby[bot]";

    pub fn start() -> Self {
        serve::load_schemas();
        let github = Self { served: Served::start(State::new()) };
        github.state().url = github.url();
        github.add_account(Self::ADMIN, Role::Admin);
        github.add_account(Self::BOT, Role::Write);
        github.commit(Self::ADMIN, Self::DEFAULT_BRANCH, "Begin", &[("README.md", "# app\n")]);
        github
    }

    /// Its home page.
    pub fn url(&self) -> String {
        self.served.url()
    }

    pub fn clone_url(&self) -> String {
        format!("{}/{}.git", self.url(), Self::PROJECT)
    }

    /// The bare repository. What is pushed straight to it is subject to no rule.
    pub fn git_dir(&self) -> PathBuf {
        self.state().origin.dir.clone()
    }

    /// Also changes the role of one that exists.
    pub fn add_account(&self, login: &str, role: Role) {
        self.state().accounts.insert(login.to_lowercase(), role);
    }

    /// A new classic token with the `repo` scope.
    pub fn token(&self, login: &str) -> String {
        self.token_with_scopes(login, "repo")
    }

    pub fn token_with_scopes(&self, login: &str, scopes: &str) -> String {
        self.state().issue_personal_token(login, scopes)
    }

    /// `permissions` are named as an App's are. It has `metadata` besides.
    pub fn fine_grained_token(&self, login: &str, permissions: &[&str]) -> String {
        let mut state = self.state();
        let token = format!("github_pat_{:082}", state.new_id());
        let permissions = permissions.iter().chain(&["metadata"]).map(|it| (*it).into()).collect();
        state.grants.insert(token.clone(), Grant::FineGrained { login: login.into(), permissions });
        token
    }

    /// With [`Settings::app_permissions`].
    pub fn install_app(&self) -> AppKeys {
        self.state().install_app()
    }

    /// Personal ones and the App's alike.
    pub fn revoke_tokens(&self) {
        self.state().grants.clear();
    }

    pub fn configure(&self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.state().settings);
    }

    /// The next API request meets a secondary rate limit, which lifts after `seconds`.
    pub fn limit_rate(&self, seconds: i64) {
        self.state().coming_limit = Some(seconds);
    }

    /// Those since the last call, git's among them.
    pub fn take_requests(&self) -> Vec<Logged> {
        std::mem::take(&mut self.state().log)
    }

    /// Those that are taken no longer fail the test.
    pub fn take_violations(&self) -> Vec<String> {
        self.served.take_violations()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.served.state()
    }
}
