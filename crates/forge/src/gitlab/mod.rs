//! GitLab, hosted or self-managed. What only a paid tier has is taken to be absent elsewhere.

mod checks;
mod forks;
mod issues;
mod land;
mod merge_requests;
mod obstacles;
mod quick_actions;
mod repo;
mod reviews;
mod uploads;
mod wire;

use std::sync::OnceLock;
use std::time::Duration;

use driveby_core::{Address, Login};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::http::{
    Client, Dialect, Method, escape, fit_body, fit_line, sort_once_each, token_authoriser,
};
use crate::{Access, Account, Comment, Post, Result};

const DIALECT: Dialect = Dialect {
    // Unlike `PRIVATE-TOKEN`, this also carries the OAuth token that `glab` holds.
    token_scheme: "Bearer ",
    headers: &[("accept", "application/json")],
    // gitlab.com takes 60 notes a minute.
    write_spacing: Duration::from_secs(1),
};
const PAGE: &str = "per_page=100";
const LONGEST_TITLE: usize = 255;
/// Within GitLab's mebibyte, whatever the characters are.
const LONGEST_BODY: usize = 200_000;
/// The least access level that may push.
const DEVELOPER: u32 = 30;

pub(crate) struct Gitlab {
    http: Client,
    address: Address,
    me: OnceLock<Login>,
}

impl Gitlab {
    pub(crate) fn new(address: &Address, access: &Access) -> Result<Self> {
        let (api, authoriser) =
            (format!("{}/api/v4", address.url), token_authoriser(&access.credential)?);
        let http = Client::new(&api, DIALECT, authoriser, &access.state_dir)?;
        Ok(Self { http, address: address.clone(), me: OnceLock::new() })
    }

    /// A path below the project's own.
    fn at(&self, path: &str) -> String {
        format!("projects/{}/{path}", escape(&self.address.project)).trim_end_matches('/').into()
    }

    fn settings(&self) -> Result<wire::Project> {
        self.http.get(&self.at(""))
    }

    /// A project that is out of reach also gives 404 for all that is in it, and is an error.
    fn find<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        match self.http.find(&self.at(path))? {
            None => self.settings().map(|_| None),
            found => Ok(found),
        }
    }

    fn change(&self, method: Method, path: &str, body: &Value) -> Result<()> {
        self.http.write(method, &self.at(path), body)?.ok().map(drop)
    }

    /// In the project itself, in any group above it, or in one that it is shared with.
    fn access_level(&self, login: &Login) -> Result<u32> {
        let users: Vec<wire::User> =
            self.http.get(&format!("users?username={}", escape(login.as_str())))?;
        let Some(user) = users.iter().find(|user| user.username == *login) else {
            return self.settings().map(|_| 0);
        };
        let member = self.find::<wire::Member>(&format!("members/all/{}", user.id))?;
        Ok(member.filter(wire::Member::is_active).map_or(0, |member| member.access_level))
    }

    /// Oldest first. `thread` is the path of an issue or a merge request. Internal notes are left
    /// out, since what we read may be quoted where anyone can see it.
    fn notes(&self, thread: &str) -> Result<Vec<wire::Note>> {
        let mut notes: Vec<wire::Note> =
            self.http.list(&self.at(&format!("{thread}/notes?sort=asc&{PAGE}")))?;
        notes.retain(|note| !note.internal);
        sort_once_each(&mut notes, |note| note.id);
        Ok(notes)
    }

    fn comments_on(&self, thread: &str) -> Result<Vec<Comment>> {
        Ok(self.notes(thread)?.into_iter().filter(|it| !it.system).map(Comment::from).collect())
    }

    fn add_note(&self, thread: &str, body: &str) -> Result<Comment> {
        let path = self.at(&format!("{thread}/notes"));
        self.http.send::<wire::Note>(Method::POST, &path, &note_json(body)).map(Comment::from)
    }
}

impl Account for Gitlab {
    fn me(&self) -> Result<Login> {
        if let Some(me) = self.me.get() {
            return Ok(me.clone());
        }
        let user: wire::User = self.http.get("user")?;
        Ok(self.me.get_or_init(|| user.username).clone())
    }

    fn is_writer(&self, login: &Login) -> Result<bool> {
        Ok(self.access_level(login)? >= DEVELOPER)
    }
}

/// Every description and note goes through here. Cutting comes first, since it can end a fence.
fn sendable(body: &str) -> String {
    quick_actions::defused(&fit_body(body, LONGEST_BODY))
}

fn post_json(post: &Post) -> Value {
    json!({"title": fit_line(&post.title, LONGEST_TITLE), "description": sendable(&post.body)})
}

fn note_json(body: &str) -> Value {
    json!({"body": sendable(body)})
}

/// For a rule on branches, where only `*` is special.
fn covers(pattern: &str, branch: &str) -> bool {
    let parts: Vec<_> = pattern.split('*').map(regex::escape).collect();
    regex::Regex::new(&format!("^{}$", parts.join(".*"))).is_ok_and(|it| it.is_match(branch))
}
