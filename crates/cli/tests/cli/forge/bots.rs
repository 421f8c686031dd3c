//! Other bots get no answer, so no exchange with one can run away.

use driveby_fakes::gitlab::Role;
use driveby_fakes::{FakeGithub, FakeGitlab};

use super::github::on_github;
use crate::world::{TYPO, World};

const OBJECTION: &str = "@bot please leave a.md alone";

#[test]
fn an_app_is_neither_obeyed_nor_answered_nor_taken_for_a_person() {
    let (_world, github, repo) = on_github(&[("a.md", TYPO)]);
    repo.ok(&["connect", "--kind", "github"]);
    let issue = github.open_issue(FakeGithub::ADMIN, "A typo", "a.md:1", &["auto-improve"]);
    repo.run_once();
    let pull = github.pulls()[0].number;
    github.comment("helper[bot]", issue, "/driveby dismiss");
    github.comment("helper[bot]", pull, OBJECTION);
    github.review("helper[bot]", pull, "CHANGES_REQUESTED", OBJECTION, &[]);

    github.take_requests();
    repo.later("+10d").run_once();
    let requests = github.take_requests();
    assert!(requests.iter().all(|it| it.method == "GET"), "{requests:#?}");
    assert_eq!(repo.states(), ["proposed"]);
    repo.later("+15d").run_once();
    assert_eq!(repo.states(), ["declined"], "nobody has attended to it");
}

#[test]
fn an_access_token_that_may_push_is_a_bot_all_the_same() {
    let (world, gitlab) = (World::with(&[("a.md", TYPO)]), FakeGitlab::start());
    world.git(&["push", "-qf", gitlab.git_dir().to_str().unwrap(), "main"]);
    world.git(&["remote", "add", "origin", &gitlab.clone_url()]);
    let repo = world.with_env("DRIVEBY_FORGE_TOKEN", gitlab.token(FakeGitlab::BOT));
    repo.ok(&["connect"]);
    repo.sweep();
    let (request, token) = (gitlab.merge_requests()[0].id, "project_7_bot_4f2a9c");
    gitlab.add_account(token, Role::Developer);
    gitlab.review(token, request, "requested_changes", OBJECTION, &[]);

    repo.later("+10d").run_once();
    assert_eq!(repo.states(), ["proposed"]);
    assert!(gitlab.thread(request).notes.iter().all(|note| note.author == token));
    repo.later("+15d").run_once();
    assert_eq!(repo.states(), ["declined"], "nobody has attended to it");
}
