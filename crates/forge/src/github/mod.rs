//! GitHub: github.com, a tenant of ghe.com, or an Enterprise Server.

mod app;
mod checks;
mod denials;
mod graphql;
mod issues;
mod land;
mod obstacles;
mod pulls;
mod repo;
mod rules;
mod sign;
mod uploads;
mod wire;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use driveby_core::{Address, Login};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::http::{
    Authoriser, Client, Dialect, Method, Origin, escape, escape_path, fit_body, fit_line,
    sort_once_each, token_authoriser,
};
use crate::{Access, Account, Comment, Credential, ForgeError, Post, Result};

use app::App;
pub use app::{InstalledRepo, installed_repos};

const DIALECT: Dialect = Dialect {
    token_scheme: "Bearer ",
    // Every supported Enterprise Server has this version. Nothing is read that the next one drops.
    headers: &[("accept", "application/vnd.github+json"), ("x-github-api-version", "2022-11-28")],
    write_spacing: Duration::from_secs(1),
};
const PAGE: &str = "per_page=100";
const LONGEST_TITLE: usize = 256;
const LONGEST_BODY: usize = 65_536;

pub(crate) struct Github {
    http: Client,
    graphql_url: String,
    address: Address,
    app: Option<Arc<App>>,
    state_dir: PathBuf,
    me: OnceLock<Login>,
}

impl Github {
    pub(crate) fn new(address: &Address, access: &Access) -> Result<Self> {
        let (api, graphql_url) = endpoints(&address.url);
        let state_dir = access.state_dir.clone();
        let app = match &access.credential {
            Credential::App { id, key_file } => {
                Some(Arc::new(App::new(&api, &address.project, id, key_file, &state_dir)?))
            }
            Credential::Token(_) | Credential::Command(_) => None,
        };
        let authoriser: Arc<dyn Authoriser> = match &app {
            Some(app) => app.clone(),
            None => token_authoriser(&access.credential)?,
        };
        let http = Client::new(&api, DIALECT, authoriser, &state_dir)?;
        Ok(Self {
            http,
            graphql_url,
            address: address.clone(),
            app,
            state_dir,
            me: OnceLock::new(),
        })
    }

    /// A path below the repository's own.
    fn at(&self, path: &str) -> String {
        format!("repos/{}/{path}", escape_path(&self.address.project)).trim_end_matches('/').into()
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

    /// In the order of `key`, and each once, though it came on two pages.
    fn list_by<T: DeserializeOwned>(&self, path: &str, key: fn(&T) -> u64) -> Result<Vec<T>> {
        let mut all: Vec<T> = self.http.list(&self.at(path))?;
        sort_once_each(&mut all, key);
        Ok(all)
    }

    fn change(&self, method: Method, path: &str, body: &Value) -> Result<()> {
        self.http.write(method, &self.at(path), body)?.ok().map(drop)
    }

    /// An App has permissions in place of a role, and GitHub reports that it may do nothing.
    fn can_push(&self, repo: &wire::Repo) -> Result<bool> {
        match &self.app {
            Some(app) => Ok(app.installation()?.may("contents", "write")),
            None => Ok(repo.permissions.push),
        }
    }

    /// Issues and pull requests share their numbers and these routes.
    fn thread(&self, number: u64) -> Result<Vec<Comment>> {
        let path = format!("issues/{number}/comments?{PAGE}");
        let comments = self.list_by(&path, |comment: &wire::Comment| comment.id)?;
        Ok(comments.into_iter().map(Comment::from).collect())
    }

    fn add_to_thread(&self, number: u64, body: &str) -> Result<Comment> {
        let path = self.at(&format!("issues/{number}/comments"));
        self.http.send::<wire::Comment>(Method::POST, &path, &comment_json(body)).map(Comment::from)
    }
}

impl Account for Github {
    fn me(&self) -> Result<Login> {
        if let Some(me) = self.me.get() {
            return Ok(me.clone());
        }
        let me = match &self.app {
            Some(app) => wire::bot_login(&app.installation()?.slug),
            None => match self.http.get::<wire::User>("user") {
                Err(ForgeError::Forbidden(why)) if why.contains("by integration") => {
                    return Err(ForgeError::Credential(
                        "the token is a workflow's or an App's, and names no account; give a \
                         personal token, or the App's id and key"
                            .into(),
                    ));
                }
                user => user?.login,
            },
        };
        Ok(self.me.get_or_init(|| me).clone())
    }

    fn is_writer(&self, login: &Login) -> Result<bool> {
        // No App is a collaborator, and another App's permissions cannot be read.
        if login.as_str().ends_with("[bot]") {
            return Ok(*login == self.me()? && self.can_push(&self.settings()?)?);
        }
        let path = format!("collaborators/{}/permission", escape(login.as_str()));
        let found: Option<wire::Collaborator> = self.find(&path)?;
        Ok(found.is_some_and(|it| ["admin", "maintain", "write"].contains(&it.permission.as_str())))
    }
}

/// Those of REST and of GraphQL.
fn endpoints(home_page: &str) -> (String, String) {
    let origin = Origin::split(home_page).map(|(origin, _)| origin);
    match origin.as_ref().map(Origin::host) {
        Some(host) if host == "github.com" || host.ends_with(".ghe.com") => {
            (format!("https://api.{host}"), format!("https://api.{host}/graphql"))
        }
        _ => (format!("{home_page}/api/v3"), format!("{home_page}/api/graphql")),
    }
}

fn owner_and_name(project: &str) -> (&str, &str) {
    project.split_once('/').unwrap_or((project, ""))
}

fn post_json(post: &Post) -> Value {
    json!({"title": fit_line(&post.title, LONGEST_TITLE), "body": fit_body(&post.body, LONGEST_BODY)})
}

fn comment_json(body: &str) -> Value {
    json!({"body": fit_body(body, LONGEST_BODY)})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_host_has_its_api_in_its_own_place() {
        for (home_page, rest, graphql) in [
            ("https://GitHub.com", "https://api.github.com", "https://api.github.com/graphql"),
            ("https://a.ghe.com", "https://api.a.ghe.com", "https://api.a.ghe.com/graphql"),
            (
                "https://a.test:8443",
                "https://a.test:8443/api/v3",
                "https://a.test:8443/api/graphql",
            ),
            ("https://aghe.com", "https://aghe.com/api/v3", "https://aghe.com/api/graphql"),
        ] {
            assert_eq!(endpoints(home_page), (rest.into(), graphql.into()));
        }
    }
}
