//! Issues on a real Gitea: those that people label, and those that driveby files.

mod filed;
mod labelled;
mod once;

use std::ops::Deref;
use std::time::Duration;

use driveby_testkit::{ChaosProxy, Exchange, Fault, Who};
use serde_json::{Value, json};

use super::Hosted;
use crate::world::{TYPO, text};

const LABEL: &str = "Auto-Improve";
const FILES: [(&str, &str); 4] =
    [("a.md", TYPO), ("b.md", TYPO), ("c.md", TYPO), ("sum.py", "x = 1\ny = 2\n")];

/// A connected repository whose every request passes a proxy.
struct Tracked {
    hosted: Hosted,
    proxy: ChaosProxy,
    label: Value,
}

impl Deref for Tracked {
    type Target = Hosted;

    fn deref(&self) -> &Hosted {
        &self.hosted
    }
}

impl Tracked {
    fn new(config: &str) -> Self {
        let hosted = Hosted::unconnected(&FILES);
        let proxy = ChaosProxy::start(hosted.gitea.gitea.url(), 1);
        let label = json!({"name": LABEL, "color": "#00aa00"});
        let label = hosted.gitea.api(Who::Boss, "POST", "labels", label)["id"].clone();
        let tracked = Self { hosted, proxy, label };
        tracked.git(&["remote", "set-url", "origin", &format!("{}.git", tracked.home_page())]);
        tracked.configure(config);
        tracked.ok(&["connect"]);
        tracked
    }

    fn home_page(&self) -> String {
        format!("{}/{}", self.proxy.url(), self.gitea.project)
    }

    /// Gives its number. A reader's label is dropped by the forge.
    fn open(&self, who: Who, body: &str) -> u64 {
        let issue = json!({"title": "This is wrong", "body": body, "labels": [self.label]});
        self.gitea.api(who, "POST", "issues", issue)["number"].as_u64().unwrap()
    }

    fn edit(&self, who: Who, number: u64, change: Value) {
        self.gitea.api(who, "PATCH", &format!("issues/{number}"), change);
    }

    fn label(&self, number: u64) {
        let labels = json!({"labels": [self.label]});
        self.gitea.api(Who::Writer, "POST", &format!("issues/{number}/labels"), labels);
    }

    fn unlabel(&self, number: u64) {
        let path = format!("issues/{number}/labels/{}", self.label);
        self.gitea.api(Who::Writer, "DELETE", &path, Value::Null);
    }

    /// The issue must have exactly one comment, with these words in it.
    #[track_caller]
    fn status_says(&self, number: u64, words: &str) {
        let comments = self.gitea.list(&format!("issues/{number}/comments"));
        assert_eq!(comments.len(), 1, "{comments:#?}");
        let body = text(&comments[0]["body"]);
        assert!(body.contains(words), "{words:?} is not in:\n{body}");
    }

    fn merge_the_fix_of(&self, id: &str) {
        let shown = self.ok(&["show", id]);
        let number = text(&shown["pull"]).rsplit('/').next().unwrap().parse().unwrap();
        self.gitea.merge(Who::Writer, number, "merge");
    }

    /// Gives the requests that a run with nothing to do makes about issues.
    #[track_caller]
    fn is_idle(&self) -> Vec<String> {
        self.proxy.take_exchanges();
        self.run_once();
        let exchanges = self.proxy.take_exchanges();
        let is_idle = |it: &Exchange| it.method == "GET" && !it.path.contains("timeline");
        assert!(exchanges.iter().all(is_idle), "{exchanges:#?}");
        exchanges.into_iter().map(|it| it.path).filter(|path| path.contains("/issues")).collect()
    }

    /// The forge acts on the next such request, and its reply is lost.
    fn lose_the_reply_to(&self, method: &'static str, path_end: &'static str) {
        let mut fault = Some(Fault::DropReply);
        self.proxy.script(move |it| {
            fault.take_if(|_| it.method == method && it.path.ends_with(path_end))
        });
    }
}

/// The forge's times count whole seconds.
fn next_second() {
    std::thread::sleep(Duration::from_millis(1100));
}
