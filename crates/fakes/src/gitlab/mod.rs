//! GitLab, with one project in a subgroup, and its forks.
//!
//! No package carries GitLab's OpenAPI file, so the fake always holds requests to its own table of
//! routes. Where `GITLAB_OPENAPI` names that file, as JSON, every exchange is held to it as well.

mod issues;
mod merge_requests;
mod merging;
mod people;
mod pipelines;
mod project;
mod published;
mod quick_actions;
mod routes;
mod serve;
mod state;

use std::sync::MutexGuard;

use crate::served::Served;

pub use pipelines::{Job, Pipeline};
pub use quick_actions::{QuickAction, quick_actions_in};
pub use state::{Logged, MergePart, Note, Role, Settings, Thread, ThreadId};

use state::{Account, State};

/// Serves until it is dropped, and then fails the test if any request was not one that GitLab has.
///
/// It starts with one commit on [`Self::DEFAULT_BRANCH`], [`Self::OWNER`] and [`Self::BOT`].
pub struct FakeGitlab {
    served: Served<State>,
}

impl FakeGitlab {
    pub const PROJECT: &str = "acme/tools/app";
    pub const DEFAULT_BRANCH: &str = "main";
    /// Owns the group, and is no member of the project itself.
    pub const OWNER: &str = "boss";
    /// A Developer.
    pub const BOT: &str = "bot";

    pub fn start() -> Self {
        published::load();
        let gitlab = Self { served: Served::start(State::new()) };
        gitlab.state().url = gitlab.url();
        gitlab.add_account(Self::OWNER, Role::Owner);
        gitlab.add_account(Self::BOT, Role::Developer);
        gitlab.commit(Self::OWNER, Self::DEFAULT_BRANCH, "Begin", &[("README.md", "# app\n")]);
        gitlab
    }

    /// Its home page.
    pub fn url(&self) -> String {
        self.served.url()
    }

    pub fn clone_url(&self) -> String {
        format!("{}/{}.git", self.url(), Self::PROJECT)
    }

    /// The bare repository. What is pushed straight to it is subject to no rule.
    pub fn git_dir(&self) -> std::path::PathBuf {
        self.state().origin().dir.clone()
    }

    /// Also changes the role of one that exists.
    pub fn add_account(&self, name: &str, role: Role) {
        let mut state = self.state();
        match state.accounts.iter_mut().find(|it| it.name == name) {
            Some(account) => account.role = role,
            None => state.accounts.push(Account { name: name.into(), role, is_blocked: false }),
        }
    }

    pub fn block_account(&self, name: &str) {
        let mut state = self.state();
        state.accounts.iter_mut().filter(|it| it.name == name).for_each(|it| it.is_blocked = true);
    }

    /// A new token with the scope `api`.
    pub fn token(&self, name: &str) -> String {
        self.token_with_scopes(name, &["api"])
    }

    pub fn token_with_scopes(&self, name: &str, scopes: &[&str]) -> String {
        let mut state = self.state();
        let token = format!("glpat-{:020}", state.new_id());
        let scopes = scopes.iter().map(ToString::to_string).collect();
        state.tokens.insert(token.clone(), (name.into(), scopes));
        token
    }

    pub fn configure(&self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.state().settings);
    }

    /// The next API request gets a 429, which asks for a wait of `seconds`.
    pub fn limit_rate(&self, seconds: u64) {
        self.state().coming_limit = Some(seconds);
    }

    /// All that have run, oldest first.
    pub fn quick_actions(&self) -> Vec<QuickAction> {
        self.state().quick_actions.clone()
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
