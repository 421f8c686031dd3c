//! The real binary against a real Gitea.

mod afternoon;
mod bots;
mod chaos;
mod connect;
mod follow;
mod github;
mod gitlab;
mod gossip;
mod issues;
mod landing;
mod linear;
mod pool;
mod pulls;

use std::ops::Deref;

use driveby_testkit::{ChaosProxy, Gitea, GiteaRepo, Who};
use serde_json::{Value, json};

use crate::world::{Repo, TYPO, World, text, wait_until};

/// A reviewer that says GO to a batch of one.
pub(crate) const REVIEWER: &str = r#"
[agents.reviewer]
command = '''echo '{"verdicts": [{"id": "1", "verdict": "GO", "reason": "as read"}]}' '''
"#;

/// A world whose `origin` is on Gitea. Derefs to its clone, with the bot's token at hand.
pub(crate) struct Hosted {
    pub world: World,
    pub gitea: GiteaRepo,
    operator: Repo,
}

impl Deref for Hosted {
    type Target = Repo;

    fn deref(&self) -> &Repo {
        &self.operator
    }
}

impl Hosted {
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let hosted = Self::unconnected(files);
        hosted.ok(&["connect"]);
        hosted
    }

    pub(crate) fn unconnected(files: &[(&str, &str)]) -> Self {
        let (world, gitea) = (World::with(files), Gitea::shared().empty_repo());
        world.git(&["remote", "add", "origin", &gitea.url()]);
        let operator = world.with_env("DRIVEBY_FORGE_TOKEN", gitea.gitea.token(Who::Bot));
        let hosted = Self { world, gitea, operator };
        hosted.push("main");
        wait_until("Gitea knows the branch", || {
            hosted.gitea.try_api(Who::Bot, "GET", "branches/main", Value::Null).0 == 200
        });
        hosted
    }

    pub(crate) fn connect_through_a_proxy(&self, seed: u64) -> ChaosProxy {
        let proxy = ChaosProxy::start(self.gitea.gitea.url(), seed);
        let url = format!("{}/{}.git", proxy.url(), self.gitea.project);
        self.git(&["remote", "set-url", "origin", &url]);
        self.ok(&["connect"]);
        proxy
    }

    /// One pull request, for the typo in `a.md`, and its finding.
    pub(crate) fn with_a_pull() -> (Self, Value) {
        let hosted = Self::with(&[("a.md", TYPO)]);
        let finding = hosted.sweep()["findings"][0].clone();
        (hosted, finding)
    }

    pub(crate) fn configure(&self, toml: &str) {
        self.world.configure(toml);
    }

    /// The table of `config.toml` that is about this repository.
    pub(crate) fn table(&self) -> String {
        format!("[repos.\"127.0.0.1/{}\"]\n", self.gitea.project)
    }

    /// As the repository's owner.
    pub(crate) fn push(&self, refspec: &str) {
        self.git(&["push", "-q", &self.gitea.url_as(Who::Boss), refspec]);
    }

    /// Brings the clone's `main` and remote branches up to date.
    pub(crate) fn pull(&self) {
        self.git(&["pull", "-q", "--ff-only", "origin", "main"]);
        self.git(&["fetch", "-q", "--prune", "origin"]);
    }

    /// Commits to `main` on Gitea, as its owner.
    pub(crate) fn advance(&self, files: &[(&str, &str)]) {
        self.pull();
        self.commit_files(files);
        self.push("main");
    }

    /// A person's commit on a pull request's branch. Gives its id once the pull request shows it.
    pub(crate) fn push_to(&self, pull: &Value, files: &[(&str, &str)]) -> String {
        let branch = text(&pull["head"]["ref"]);
        self.pull();
        self.git(&["switch", "-q", "--detach", &format!("origin/{branch}")]);
        self.commit_files(files);
        let commit = self.git(&["rev-parse", "HEAD"]);
        self.push(&format!("HEAD:refs/heads/{branch}"));
        self.git(&["switch", "-q", "main"]);
        wait_until("the pull request shows the push", || head(&self.reread(pull)) == commit);
        commit
    }

    /// `state` is `open`, `closed` or `all`. Oldest first.
    pub(crate) fn pulls(&self, state: &str) -> Vec<Value> {
        oldest_first(self.gitea.list(&format!("pulls?state={state}")))
    }

    pub(crate) fn issues(&self, state: &str) -> Vec<Value> {
        oldest_first(self.gitea.list(&format!("issues?type=issues&state={state}")))
    }

    #[track_caller]
    pub(crate) fn only_pull(&self) -> Value {
        let pulls = self.pulls("open");
        assert_eq!(pulls.len(), 1, "{:#?}", self.list());
        pulls[0].clone()
    }

    pub(crate) fn reread(&self, pull: &Value) -> Value {
        self.gitea.get(&format!("pulls/{}", number(pull)))
    }

    /// The bodies of the comments on an issue or a pull request.
    pub(crate) fn comments(&self, thread: &Value) -> Vec<String> {
        let comments = self.gitea.list(&format!("issues/{}/comments", number(thread)));
        comments.iter().map(|comment| text(&comment["body"]).into()).collect()
    }

    /// Files an issue, which the owner then labels `auto-improve`.
    pub(crate) fn file_labelled(&self, who: Who, title: &str, body: &str) -> Value {
        let issue = self.gitea.api(who, "POST", "issues", json!({"title": title, "body": body}));
        if self.gitea.list("labels").iter().all(|label| label["name"] != "auto-improve") {
            self.gitea.api(
                Who::Boss,
                "POST",
                "labels",
                json!({"name": "auto-improve", "color": "#00aa00"}),
            );
        }
        let path = format!("issues/{}/labels", number(&issue));
        self.gitea.api(Who::Boss, "POST", &path, json!({"labels": ["auto-improve"]}));
        issue
    }

    pub(crate) fn merge(&self, pull: &Value, style: &str) {
        self.gitea.merge(Who::Writer, number(pull), style);
    }
}

fn oldest_first(mut threads: Vec<Value>) -> Vec<Value> {
    threads.sort_by_key(number);
    threads
}

pub(crate) fn number(thread: &Value) -> u64 {
    thread["number"].as_u64().unwrap()
}

pub(crate) fn head(pull: &Value) -> &str {
    text(&pull["head"]["sha"])
}
