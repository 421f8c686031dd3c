//! The real binary against the fake GitHub, which holds every exchange to the published schemas.

use driveby_fakes::FakeGithub;
use driveby_fakes::github::Protection;
use serde_json::json;

use super::REVIEWER;
use crate::world::{Repo, TYPO, World, text};

const ADMIN: &str = FakeGithub::ADMIN;

pub(super) fn on_github(files: &[(&str, &str)]) -> (World, FakeGithub, Repo) {
    let (world, github) = (World::with(files), FakeGithub::start());
    world.git(&["push", "-qf", github.git_dir().to_str().unwrap(), "main"]);
    world.git(&["remote", "add", "origin", &github.clone_url()]);
    let repo = world.with_env("DRIVEBY_FORGE_TOKEN", github.token(FakeGithub::BOT));
    (world, github, repo)
}

fn head_of(github: &FakeGithub, repo: &Repo, finding: usize) -> String {
    github.branches()[text(&repo.list()[finding]["branch"])].clone()
}

#[test]
fn an_idle_cycle_makes_only_conditional_requests() {
    let (_world, github, repo) = on_github(&[("a.md", TYPO), ("b.md", TYPO)]);
    github.configure(|it| it.require_checks(&["ci"]));
    repo.ok(&["connect", "--kind", "github"]);
    let issue = github.open_issue(ADMIN, "A typo", "Location: a.md:1", &["Auto-Improve"]);
    github.open_issue(ADMIN, "It could be better", "Somehow.", &["auto-improve"]);
    repo.nominate("b.md:1", &[]);
    repo.run_once();
    let pull = github.pulls()[0].clone();
    assert!(pull.body.contains(&format!("Closes #{issue}")));
    github.comment(ADMIN, pull.number, "I will look later.");
    github.add_check_run(&head_of(&github, &repo, 1), "ci", None, "running");
    repo.run_once();

    github.take_requests();
    assert_eq!(repo.run_once()["findings"], json!([]));
    let requests = github.take_requests();
    assert!(requests.iter().any(|request| request.path.contains("/pulls/")));
    assert!(requests.iter().all(|it| it.is_conditional && it.status == 304), "{requests:#?}");

    github.merge(ADMIN, pull.number, "squash");
    repo.run_once();
    assert_eq!(repo.states(), ["queued", "landed"]);
}

#[test]
fn an_app_with_a_skewed_clock_has_github_sign_the_commits_that_were_proved() {
    let (world, github, _) = on_github(&[("a.md", TYPO), ("b.md", TYPO)]);
    let keys = github.install_app();
    github.configure(|it| {
        it.clock_skew = -3600;
        it.add_rule("main", "required_signatures", json!(null));
    });
    let app = format!("{{ id = {}, key_file = '{}' }}", keys.id, keys.pkcs1_file.display());
    world.configure(&format!("[forges.\"127.0.0.1\"]\nkind = 'github'\napp = {app}"));
    assert_eq!(world.ok(&["connect"])["account"], FakeGithub::APP);
    world.sweep();
    let head = head_of(&github, &world, 0);
    assert!(
        github.git(&["log", "-2", "--format=%an", &head]).lines().all(|it| it == FakeGithub::APP)
    );
    world.git(&["fetch", "-q", github.git_dir().to_str().unwrap(), &head]);
    world.ok(&["verify", &head, "--rerun"]);

    github.revoke_tokens();
    github.merge(ADMIN, github.pulls()[0].number, "merge");
    world.run_once();
    assert_eq!(world.states(), ["landed"; 2]);
}

#[test]
fn a_fix_is_enqueued_and_a_pause_takes_it_out_again() {
    let paths: Vec<_> = (0..30).map(|index| format!("doc{index}.md")).collect();
    let (world, github, repo) =
        on_github(&paths.iter().map(|it| (it.as_str(), TYPO)).collect::<Vec<_>>());
    let config = "[limits]\nbatch_size = 1\nopen_proposals = 30\n[repos.\"127.0.0.1/acme/app\"]\nland = true";
    world.configure(config);
    repo.ok(&["connect", "--kind", "github"]);
    repo.sweep();
    github.pulls().iter().for_each(|pull| drop(github.merge(ADMIN, pull.number, "squash")));
    github.commit(ADMIN, "main", "Add a page", &[("new.md", TYPO)]);
    let protection = Protection { checks: vec!["ci".into()], merge_queue: true, ..<_>::default() };
    github.configure(|it| it.protection = Some(protection));
    repo.run_once();
    world.configure(&format!("{config}{REVIEWER}"));
    repo.ok(&["drill"]);

    let repo = repo.later("+8d");
    repo.sweep();
    let reason = || repo.list()[30]["reason"].clone();
    github.add_check_run(&head_of(&github, &repo, 30), "ci", Some("success"), "passed");
    repo.run_once();
    assert_eq!(reason(), "it is in the merge queue");
    assert_eq!(repo.ok(&["pause"])["dequeued"], json!([repo.list()[30]["pull"]]));
    repo.run_once();
    github.run_queue();
    assert_eq!(github.pulls()[30].closed_as, None);

    repo.ok(&["resume"]);
    repo.run_once();
    github.run_queue();
    repo.run_once();
    assert_eq!(repo.states(), ["landed"; 31]);
}

#[test]
fn at_a_rate_limit_no_process_asks_again_until_it_has_lifted() {
    let (_world, github, repo) = on_github(&[("a.md", TYPO)]);
    repo.ok(&["connect", "--kind", "github"]);
    repo.sweep();
    github.limit_rate(1800);
    github.take_requests();
    for command in [&["run", "--once"][..], &["sweep"], &["run", "--once"]] {
        repo.call(command).exits(2).says("rate limit");
    }
    let statuses: Vec<_> = github.take_requests().iter().map(|it| it.status).collect();
    assert_eq!(statuses, [403]);

    github.limit_rate(0);
    github.merge(ADMIN, github.pulls()[0].number, "squash");
    repo.later("+31m").run_once();
    assert_eq!(repo.states(), ["landed"]);
}

#[test]
fn our_comment_is_found_on_a_later_page_even_by_a_new_store_and_edited_in_place() {
    let (world, github, repo) = on_github(&[("a.md", TYPO)]);
    github.configure(|it| it.largest_page = 2);
    let issue = github.open_issue(ADMIN, "It could be better", "Somehow.", &["auto-improve"]);
    (0..5).for_each(|_| github.comment(ADMIN, issue, "Any news?"));
    repo.ok(&["connect", "--kind", "github"]);
    repo.run_once();
    let ours = || {
        let comments = github.item(issue).comments.into_iter();
        comments.filter(|it| it.author == FakeGithub::BOT).map(|it| it.body).collect::<Vec<_>>()
    };
    assert!(matches!(&ours()[..], [only] if only.contains("names no file")), "{:#?}", ours());

    let forgetful = repo.with_env("DRIVEBY_HOME", world.outside("another"));
    forgetful.ok(&["connect", "--kind", "github"]);
    github.take_requests();
    forgetful.run_once();
    let requests = github.take_requests();
    let mut about_issues = requests.iter().filter(|it| it.path.contains("/issues"));
    assert!(about_issues.all(|it| it.method == "GET"), "{requests:#?}");

    github.edit(ADMIN, issue, None, Some("Location: a.md:1"));
    forgetful.run_once();
    assert!(matches!(&ours()[..], [only] if only.contains("proposed fix")), "{:#?}", ours());
}

#[test]
fn workflows_that_await_approval_are_named_as_the_cause_once() {
    let (_world, github, repo) = on_github(&[("a.md", TYPO)]);
    github.configure(|it| it.require_checks(&["ci"]));
    repo.ok(&["connect", "--kind", "github"]);
    repo.sweep();
    github.hold_workflow(&head_of(&github, &repo, 0), "CI");
    repo.later("+1h").run_once();
    repo.later("+2h").run_once();
    let comments = &github.pulls()[0].comments;
    assert!(matches!(&comments[..], [only] if only.body.contains("approve")), "{comments:#?}");
}
