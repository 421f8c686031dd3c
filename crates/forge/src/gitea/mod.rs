//! Gitea, and Forgejo, which speaks the same API.

mod checks;
mod history;
mod issues;
mod labels;
mod merge;
mod obstacles;
mod pulls;
mod repo;
mod reviews;
mod uploads;
mod wire;
mod writers;

use std::sync::OnceLock;
use std::time::Duration;

use driveby_core::{Address, Login};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::http::{
    Client, Dialect, Method, escape_path, fit_body, fit_line, sort_once_each, token_authoriser,
};
use crate::{Access, Account, Comment, ForgeError, Post, Result};

const DIALECT: Dialect = Dialect {
    token_scheme: "token ",
    headers: &[("accept", "application/json")],
    write_spacing: Duration::ZERO,
};
/// The most that a server gives unless it is set up otherwise.
const PAGE: &str = "limit=50";
const LONGEST_TITLE: usize = 255;
/// Gitea states no limit. This much is known to pass.
const LONGEST_BODY: usize = 200_000;

pub(crate) struct Gitea {
    http: Client,
    address: Address,
    me: OnceLock<Login>,
}

impl Gitea {
    pub(crate) fn new(address: &Address, access: &Access) -> Result<Self> {
        let (api, authoriser) =
            (format!("{}/api/v1", address.url), token_authoriser(&access.credential)?);
        let http = Client::new(&api, DIALECT, authoriser, &access.state_dir)?;
        Ok(Self { http, address: address.clone(), me: OnceLock::new() })
    }

    /// A path below the repository's own.
    fn at(&self, path: &str) -> String {
        format!("repos/{}/{path}", escape_path(&self.address.project)).trim_end_matches('/').into()
    }

    fn owner(&self) -> &str {
        self.address.project.split('/').next().unwrap_or_default()
    }

    fn settings(&self) -> Result<wire::Repo> {
        self.http.get(&self.at(""))
    }

    /// A repository that is out of reach also gives 404 for all that is in it, and is an error.
    fn find<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        match self.http.find(&self.at(path))? {
            None => self.settings().map(|_| None),
            found => Ok(found),
        }
    }

    fn change(&self, method: Method, path: &str, body: &Value) -> Result<()> {
        self.http.write(method, &self.at(path), body)?.ok().map(drop)
    }

    /// Issues and pull requests share their numbers and these routes.
    fn thread(&self, number: u64) -> Result<Vec<Comment>> {
        let comments = self.http.list(&self.at(&format!("issues/{number}/comments")));
        let mut comments: Vec<wire::Comment> = self.unless_deleted(number, comments)?;
        sort_once_each(&mut comments, |comment| comment.id);
        Ok(comments.into_iter().map(Comment::from).collect())
    }

    fn add_to_thread(&self, number: u64, body: &str) -> Result<Comment> {
        let path = self.at(&format!("issues/{number}/comments"));
        let sent = self.http.send::<wire::Comment>(Method::POST, &path, &comment_json(body));
        self.unless_deleted(number, sent).map(Comment::from)
    }

    /// Below an issue that does not exist, Gitea answers 500.
    fn unless_deleted<T>(&self, number: u64, outcome: Result<T>) -> Result<T> {
        let is_gone = || self.http.find::<Value>(&self.at(&format!("issues/{number}"))) == Ok(None);
        match outcome {
            Err(ForgeError::Unavailable(why)) if why.starts_with("HTTP 500") && is_gone() => {
                Err(ForgeError::NotFound(format!("issue #{number}")))
            }
            outcome => outcome,
        }
    }
}

impl Account for Gitea {
    fn me(&self) -> Result<Login> {
        if let Some(me) = self.me.get() {
            return Ok(me.clone());
        }
        let user: wire::User = self.http.get("user")?;
        Ok(self.me.get_or_init(|| user.login).clone())
    }

    fn is_writer(&self, login: &Login) -> Result<bool> {
        self.may_write(login)
    }
}

fn post_json(post: &Post) -> Value {
    json!({"title": fit_line(&post.title, LONGEST_TITLE), "body": fit_body(&post.body, LONGEST_BODY)})
}

fn comment_json(body: &str) -> Value {
    json!({"body": fit_body(body, LONGEST_BODY)})
}
