//! Connecting, the token, and what holds writes back.

use std::fs;

use driveby_testkit::{ChaosProxy, Who};
use serde_json::{Value, json};

use super::Hosted;
use crate::world::{TYPO, World, text, texts};

#[test]
fn nothing_reaches_the_forge_before_connect_and_local_branches_then_become_pull_requests() {
    let hosted = Hosted::unconnected(&[("a.md", TYPO)]);
    let proxy = ChaosProxy::start(hosted.gitea.gitea.url(), 0);
    let url = format!("{}/{}.git", proxy.url(), hosted.gitea.project);
    hosted.git(&["remote", "set-url", "origin", &url]);
    hosted.sweep();
    hosted.ok(&["doctor"]);
    assert_eq!((hosted.branches().len(), proxy.exchanges().len()), (1, 0));

    let connected = hosted.ok(&["connect"]);
    assert_eq!([&connected["kind"], &connected["account"]], ["gitea", "bot"]);
    assert!(
        proxy.exchanges().iter().all(|it| it.method == "GET" || it.path.ends_with("upload-pack"))
    );
    assert_eq!(hosted.ok(&["connect"]), connected);
    hosted.run_once();
    assert_eq!(hosted.branches(), [""; 0]);
    assert_eq!(hosted.list()[0]["pull"], hosted.only_pull()["html_url"]);
}

#[test]
fn connect_says_what_is_wrong_and_stores_nothing() {
    World::with(&[("a.md", TYPO)]).call(&["connect"]).fails(2, "usage").says("no remote");
    let hosted = Hosted::unconnected(&[("a.md", TYPO)]);
    let with_token = |token: &str| hosted.with_env("DRIVEBY_FORGE_TOKEN", token).call(&["connect"]);
    with_token("").fails(2, "no-access").says("DRIVEBY_FORGE_TOKEN");
    let reply = with_token("not-a-real-token").fails(2, "no-access");
    assert!(!reply.stdout.contains("not-a-real-token"));
    with_token(hosted.gitea.gitea.token(Who::Reader)).fails(2, "no-access").says("write");
    hosted.with_env("CLAUDECODE", "1").call(&["connect"]).fails(1, "needs-a-person");
    hosted.sweep();
    assert_eq!((hosted.branches().len(), hosted.pulls("all").len()), (1, 0));
}

#[test]
fn certificates_that_cannot_be_read_are_bad_config_and_no_outage() {
    let hosted = Hosted::unconnected(&[("a.md", TYPO)]);
    let url = format!("{}/{}.git", hosted.gitea.gitea.url(), hosted.gitea.project);
    hosted.git(&["remote", "set-url", "origin", &url.replace("http:", "https:")]);
    for command in [&["connect"][..], &["connect", "--kind", "gitea"]] {
        let reply = hosted.with_env("SSL_CERT_FILE", "missing.pem").call(command);
        reply.fails(2, "bad-config").says("SSL_CERT_FILE names missing.pem");
    }
}

#[test]
fn a_token_from_a_command_is_in_no_argument_file_or_output() {
    let hosted = Hosted::unconnected(&[("a.md", TYPO)]);
    let (token, world) = (hosted.gitea.gitea.token(Who::Bot), &hosted.world);
    world.install("forge-token", &format!("echo {token}"));
    let git = world.command("sh").args(["-c", "command -v git"]).output().unwrap().stdout;
    let (git, log) = (String::from_utf8(git).unwrap(), world.outside("arguments"));
    world.install("git", &format!("echo \"$@\" >> {}; exec {} \"$@\"", log.display(), git.trim()));
    hosted.configure("[forges.\"127.0.0.1\"]\ntoken_command = 'forge-token'");
    for args in [["connect"], ["sweep"], ["doctor"]] {
        let reply = world.with_env("GIT_TRACE_CURL", "1").plain(&args).exits(0);
        assert!(!(reply.stdout + &reply.stderr).contains(token));
    }
    hosted.only_pull();
    let arguments = fs::read_to_string(log).unwrap();
    assert!(arguments.contains("push") && !arguments.contains(token));
    let mut search = world.command("grep");
    search.args(["-rlF", token]).args([world.home(), world.dir.clone()]);
    assert_eq!(String::from_utf8(search.output().unwrap().stdout).unwrap(), "");
}

#[test]
fn doctor_names_missing_permissions_and_rules_in_the_way() {
    let hosted = Hosted::with(&[("a.md", TYPO)]);
    hosted.configure(&format!("{}land = true", hosted.table()));
    hosted.plain(&["doctor"]).exits(0).says("requires no check").says("without a reviewer");
    let narrow = hosted.gitea.gitea.token_with(Who::Bot, &["write:repository", "read:user"]);
    hosted.with_env("DRIVEBY_FORGE_TOKEN", narrow).plain(&["doctor"]).says("write:issue");
    hosted.gitea.protect_with(json!({"rule_name": "driveby/*", "enable_push": false}));
    let report = hosted.sweep_that_fails();
    assert!(report.contains("driveby/typo-") && report.contains("protected"), "{report}");
}

impl Hosted {
    fn sweep_that_fails(&self) -> String {
        text(&self.call(&["sweep"]).fails(2, "no-access").json()["error"]["message"]).into()
    }
}

#[test]
fn a_dry_run_prints_each_write_and_makes_none() {
    let hosted = Hosted::with(&[("a.md", TYPO), ("b.md", "See [it](a.MD).\n")]);
    let typo = hosted.nominate("a.md:1", &[]);
    hosted.ok(&["release", text(&typo["id"])]);
    hosted.nominate("b.md:1", &[]);
    let reply = hosted.plain(&["run", "--dry-run"]).exits(0);
    reply
        .says("issue")
        .says("push ")
        .says("statuses")
        .says("open the pull request \"docs: fix typo in a.md\"");
    assert_eq!(
        [hosted.pulls("all"), hosted.issues("all"), hosted.gitea.list("labels")],
        [[], [], []] as [[Value; 0]; 3]
    );
    assert_eq!(texts(&hosted.gitea.get("branches"), "name"), ["main"]);
    hosted.run_once();
    assert_eq!((hosted.pulls("all").len(), hosted.issues("all").len()), (1, 1));
}

#[test]
fn a_pause_stops_every_write_until_a_person_resumes() {
    let hosted = Hosted::with(&[("a.md", TYPO)]);
    let agent = hosted.with_env("CLAUDECODE", "1");
    agent.ok(&["pause"]);
    assert_eq!(hosted.sweep()["paused"], true);
    hosted.plain(&["run", "--once"]).exits(0).says("driveby resume");
    hosted.plain(&[]).says("paused by");
    assert_eq!((hosted.pulls("all").len(), hosted.states()), (0, vec!["queued".into()]));
    agent.call(&["resume"]).fails(1, "needs-a-person");
    hosted.ok(&["resume"]);
    hosted.run_once();
    hosted.only_pull();
}
