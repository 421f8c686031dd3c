//! Linear: one workspace, behind its GraphQL API.

mod filter;
mod people;
mod resolve;
mod schema;
mod serve;
mod state;

use std::sync::{LazyLock, MutexGuard};

use serde_json::{Value, json};

use crate::Upload;
use crate::served::Served;
use state::{State, the};

const STATES: [(&str, &str); 7] = [
    ("Inbox", "triage"),
    ("Someday", "backlog"),
    ("Next", "unstarted"),
    ("Done but for review", "started"),
    ("Shipped", "completed"),
    ("Dropped", "canceled"),
    ("Duplicate", "duplicate"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Member,
    Guest,
    Suspended,
    App,
}

#[derive(Clone, Copy, Debug)]
pub enum Trouble {
    /// A 502, after the request was acted on.
    LostReply,
    Outage,
    /// An error of this type, inside a 200.
    Error(&'static str),
    /// `budget` is `requests` or `complexity`.
    RateLimit {
        budget: &'static str,
        seconds: i64,
    },
}

/// Serves until it is dropped, and then fails the test if any exchange broke Linear's schema.
///
/// It starts with [`Self::TEAM`], and [`Self::BOT`] as a member.
pub struct FakeLinear {
    served: Served<State>,
}

impl FakeLinear {
    /// The key of the team "Engineering".
    pub const TEAM: &str = "ENG";
    pub const BOT: &str = "bot";

    pub fn start() -> Self {
        // On the test's own thread, so that it is the one to fail if the schema is missing.
        LazyLock::force(&serve::SCHEMA);
        let linear = Self { served: Served::start(State::default()) };
        linear.state().url = linear.url();
        linear.add_team(Self::TEAM, "Engineering");
        linear.add_user(Self::BOT, Role::Member);
        linear
    }

    pub fn url(&self) -> String {
        self.served.url()
    }

    pub fn add_user(&self, name: &str, role: Role) {
        let mut state = self.state();
        let user = json!({
            "id": state.new_id(), "displayName": name,
            "active": role != Role::Suspended, "guest": role == Role::Guest, "app": role == Role::App,
        });
        state.users.push(user);
    }

    /// It is taken only bare.
    pub fn api_key(&self, name: &str) -> String {
        self.grant(name, "", "lin_api_")
    }

    /// It is taken only as a bearer token.
    pub fn oauth_token(&self, name: &str) -> String {
        self.grant(name, "Bearer ", "lin_oauth_")
    }

    fn grant(&self, name: &str, scheme: &str, prefix: &str) -> String {
        let mut state = self.state();
        let token = format!("{prefix}{}", state.new_id().replace('-', ""));
        state.grants.insert(format!("{scheme}{token}"), name.into());
        token
    }

    pub fn add_team(&self, key: &str, name: &str) {
        let mut state = self.state();
        let team = json!({"id": state.new_id(), "key": key, "name": name});
        for (position, (name, kind)) in STATES.into_iter().enumerate() {
            let id = state.new_id();
            let made =
                json!({"id": id, "name": name, "type": kind, "position": position, "team": team});
            state.states.push(made);
        }
        state.teams.push(team);
    }

    /// As if it were deleted or made private. Its issues go with it.
    pub fn hide_team(&self, key: &str) {
        self.state().teams.retain(|team| team["key"] != key);
    }

    pub fn add_project(&self, name: &str, team_keys: &[&str]) {
        let mut state = self.state();
        let teams: Value = team_keys.iter().map(|key| the(&state.teams, "key", key)).collect();
        let project = json!({"id": state.new_id(), "name": name, "teams": teams});
        state.projects.push(project);
    }

    /// With no team, it is the workspace's.
    pub fn add_label(&self, name: &str, team_key: Option<&str>) {
        let mut state = self.state();
        let (id, team) = (state.new_id(), team_key.map(|key| the(&state.teams, "key", key)));
        state.add_label(id.into(), name, team.into());
    }

    /// Gives its address, which wants a credential.
    pub fn upload(&self, upload: Upload) -> String {
        let mut state = self.state();
        let path = format!("/uploads/{}", state.new_id());
        state.uploads.insert(path.clone(), upload);
        format!("{}{path}", state.url)
    }

    /// It meets the next request whose query has `words` in it, once earlier ones are over.
    pub fn cause(&self, words: &'static str, trouble: Trouble) {
        self.state().troubles.push_back((words, trouble));
    }

    pub fn advance_clock(&self, seconds: i64) {
        self.state().clock_skew += seconds * 1000;
    }

    /// The text of each since the last call.
    pub fn take_queries(&self) -> Vec<String> {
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
