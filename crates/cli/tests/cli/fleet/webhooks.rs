//! Webhooks only hasten a poll.

use std::time::Instant;

use driveby_fakes::FakeGithub;
use driveby_testkit::Who;
use serde_json::json;

use super::ops::{metric, on_github};
use super::{Answer, Server};
use crate::forge::Hosted;
use crate::world::{TYPO, World, text, wait_until};

const SECRET: &str = "between-us-two";

fn as_gitlab(server: &Server, secret: &str, body: &str) -> Answer {
    server.send("POST", "/webhooks/gitlab", None, &[("X-Gitlab-Token", secret)], body.as_bytes())
}

fn wait_for_the_first_poll(server: &Server) {
    wait_until("it has gone round", || metric(server, "rounds_total") >= Some(2.0));
}

#[test]
fn a_merge_on_gitea_is_seen_long_before_the_next_poll() {
    let (hosted, finding) = Hosted::with_a_pull();
    hosted.configure("[timing]\npoll = '1h'\n");
    let server =
        Server::start_as(&hosted.world, &hosted.with_env("DRIVEBY_WEBHOOK_SECRET", SECRET));
    wait_for_the_first_poll(&server);
    for (content_type, secret) in [("json", SECRET), ("form", "another secret")] {
        let url = format!("{}/webhooks/gitea", server.url);
        let config = json!({"url": url, "content_type": content_type, "secret": secret});
        let events = ["push", "pull_request"];
        let hook = json!({"type": "gitea", "active": true, "events": events, "config": config});
        hosted.gitea.api(Who::Boss, "POST", "hooks", hook);
    }
    hosted.merge(&hosted.only_pull(), "merge");
    wait_until("it has landed", || hosted.show(&finding)["state"] == "landed");
    let refused = r#"http_requests_total{route="/webhooks/gitea",status="401"}"#;
    wait_until("the other hook is refused", || metric(&server, refused).is_some());
}

#[test]
fn a_burst_is_one_poll_and_what_it_says_is_not_believed() {
    let (world, github, repo) = on_github(&[("a.md", TYPO)]);
    let finding = repo.sweep()["findings"][0].clone();
    let server = Server::start_as(&world, &repo.with_env("DRIVEBY_WEBHOOK_SECRET", SECRET));
    wait_for_the_first_poll(&server);
    let (_, project) = text(&finding["repo"]).split_once('/').unwrap();
    let merged = json!({
        "project": {"path_with_namespace": project.to_uppercase()},
        "object_attributes": {"iid": 1, "state": "merged"},
    });
    let issue = github.open_issue(FakeGithub::ADMIN, "Vague", "Somehow.", &["auto-improve"]);
    github.take_requests();

    let began = Instant::now();
    for _ in 0..30 {
        as_gitlab(&server, SECRET, &merged.to_string()).ok();
    }
    let mut requests = Vec::new();
    wait_until("it has read the issue", || {
        requests.extend(github.take_requests());
        requests.iter().any(|it| it.path.contains(&format!("/issues/{issue}")))
    });
    let polls = requests.iter().filter(|it| it.path.to_lowercase().ends_with("main")).count();
    assert!((1..=1 + began.elapsed().as_secs() / 5).contains(&(polls as u64)), "{requests:#?}");
    repo.expect(&finding, "proposed");
}

#[test]
fn each_sender_is_off_until_it_has_a_secret() {
    let world = World::with(&[("a.md", TYPO)]);
    world.configure("[webhooks.GitLab]\nsecret_env = 'HOOK'\n");
    world.call(&["serve", "--listen", "0"]).fails(2, "bad-config").says("HOOK");

    world.configure(&format!("[webhooks.gitlab]\nsecret_command = 'echo {SECRET}'\n"));
    let server = Server::start(&world);
    for sender in ["github", "gitea", "linear"] {
        let answer = server.send("POST", &format!("/webhooks/{sender}"), None, &[], b"{}");
        answer.fails(404, "not-found").says("DRIVEBY_WEBHOOK_SECRET");
    }
    for wrong in ["", "between-us"] {
        as_gitlab(&server, wrong, "{}").fails(401, "unauthenticated");
    }
    for body in ["{}", "not JSON", r#"{"project": {"path_with_namespace": "no/such"}}"#] {
        assert_eq!(as_gitlab(&server, SECRET, body).ok(), json!({"heard": true}));
    }
    as_gitlab(&server, SECRET, &" ".repeat((1 << 20) + 1)).fails(413, "too-large");
}
