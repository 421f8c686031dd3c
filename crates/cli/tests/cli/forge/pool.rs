//! Test sessions on a real Gitea, with commands for agents.

mod admission;
mod dashboard;
mod hosts;
mod rulings;
mod session;
mod trouble;

use std::ops::Deref;

use driveby_testkit::{ChaosProxy, Who};
use serde_json::{Value, json};

use super::{Hosted, REVIEWER};
use crate::world::{PAUSE, text};

/// Each agent takes its cue from the first `widget-NAME` in its prompt, which is the story's own.
/// A widget is a script that should print 2.
const AGENTS: &str = r##"
[agents.triager]
command = '''prompt=$(cat); case "$prompt" in
  *ancient*) echo '{"verdict":"DUP","duplicate_of":"#1","reason":"the same"}'; exit;;
  *"twin of f"*) of=$(echo "$prompt" | grep -o 'twin of f[0-9]*' | head -1 | cut -c9-)
    if [ $(echo "$prompt" | sed 's/twin of f[0-9]*//' | grep -cw $of) -gt 0 ]; then
      echo "{\"verdict\":\"DUP\",\"duplicate_of\":\"$of\",\"reason\":\"the same\"}"; exit; fi;;
esac
echo '{"verdict":"AUTO-FIX","test_is_defect":false,"reason":"small"}' '''
[agents.investigator]
command = '''name=$(grep -o 'widget-[a-z]*' | head -1 | cut -c8-)
[ $name = slow ] && { PAUSE; }
check="{\"command\":\"sh tests/check.sh $name\"}"; [ $name = eyes ] && check=null
echo "{\"repro\":\"Run it, @boss. Fixes #1\",\"root_cause\":\"It says one\",\"proposed_fix\":\"Say two\",
\"location\":{\"path\":\"$(ls */$name.sh)\",\"line\":1},\"check\":$check,\"verdict\":\"AUTO-FIX\",
\"concern\":null,\"test_is_defect\":false,\"same_cause_as\":null}" '''
[agents.fixer]
command = '''sed -i s/1/2/ */$(grep -o 'check.sh [a-z]*' | head -1 | cut -c10-).sh'''
"##;

const WIDGET: &str = "echo 1\n";
const FILES: [(&str, &str); 9] = [
    (
        ".driveby.toml",
        "[surfaces]\ncart = ['src/cart.sh']\n[workstreams.maps]\nowner = 'Mo'\nwords = ['atlas']\n",
    ),
    ("tests/check.sh", "[ \"$(sh */$1.sh)\" = 2 ] || { echo private-output; exit 1; }\n"),
    ("src/sum.sh", WIDGET),
    ("src/cart.sh", WIDGET),
    ("src/eyes.sh", WIDGET),
    ("src/slow.sh", WIDGET),
    ("src/list.sh", WIDGET),
    ("auth/gate.sh", WIDGET),
    ("a.md", crate::world::TYPO),
];

/// A connected repository whose every request passes a proxy.
struct Tested {
    hosted: Hosted,
    proxy: ChaosProxy,
}

impl Deref for Tested {
    type Target = Hosted;

    fn deref(&self) -> &Hosted {
        &self.hosted
    }
}

impl Tested {
    fn new(config: &str) -> Self {
        let hosted = Hosted::unconnected(&FILES);
        let proxy = ChaosProxy::start(hosted.gitea.gitea.url(), 1);
        let remote = format!("{}/{}.git", proxy.url(), hosted.gitea.project);
        hosted.git(&["remote", "set-url", "origin", &remote]);
        hosted.configure(&format!("{config}\n{}{REVIEWER}", AGENTS.replace("PAUSE", PAUSE)));
        hosted.call(&["pool", "arm"]).fails(2, "usage").says("driveby connect");
        hosted.ok(&["connect"]);
        Self { hosted, proxy }
    }

    /// Gives its number.
    fn file(&self, who: Who, title: &str, body: &str) -> u64 {
        super::number(&self.gitea.api(who, "POST", "issues", json!({"title": title, "body": body})))
    }

    fn report(&self, who: Who, widget: &str, more: &str) -> u64 {
        let body = format!("Running it prints one where two is expected. {more}");
        self.file(who, &format!("The widget-{widget} total is off"), &body)
    }

    fn edit(&self, who: Who, issue: u64, change: Value) {
        self.gitea.api(who, "PATCH", &format!("issues/{issue}"), change);
    }

    fn say(&self, who: Who, issue: u64, body: &str) -> Value {
        self.gitea.api(who, "POST", &format!("issues/{issue}/comments"), json!({"body": body}))
    }

    fn label(&self, issue: u64, name: &str) {
        if self.gitea.list("labels").iter().all(|label| label["name"] != name) {
            self.gitea.api(Who::Boss, "POST", "labels", json!({"name": name, "color": "#00aa00"}));
        }
        let path = format!("issues/{issue}/labels");
        self.gitea.api(Who::Writer, "POST", &path, json!({"labels": [name]}));
    }

    fn ours(&self, issue: u64) -> Vec<String> {
        let mut comments = self.comments(&json!({"number": issue}));
        comments.retain(|body| body.contains("<!-- driveby:"));
        comments
    }

    /// The issue must have exactly one comment of ours, with all these words in it.
    #[track_caller]
    fn status_says(&self, issue: u64, all: &[&str]) -> String {
        let [status] = &self.ours(issue)[..] else { panic!("{:#?}", self.ours(issue)) };
        all.iter()
            .for_each(|words| assert!(status.contains(words), "{words:?} is not in:\n{status}"));
        status.clone()
    }

    /// Of the newest finding that came from this issue.
    fn state_of(&self, issue: u64) -> Option<String> {
        let is_its = |it: &Value| {
            it["issue"].as_str().is_some_and(|url| url.ends_with(&format!("/{issue}")))
        };
        self.list().into_iter().rfind(is_its).map(|finding| text(&finding["state"]).into())
    }

    #[track_caller]
    fn expect_states(&self, expected: &[(u64, &str)]) {
        for (issue, state) in expected {
            let found = self.state_of(*issue).unwrap_or("ignored".into());
            assert_eq!(found, *state, "issue {issue}: {:#?}", self.list());
        }
    }
}

/// The forge's times count whole seconds.
fn next_second() {
    std::thread::sleep(std::time::Duration::from_millis(1100));
}
