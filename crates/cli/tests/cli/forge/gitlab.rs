//! The real binary against the fake GitLab.

use driveby_fakes::FakeGitlab;
use driveby_fakes::gitlab::{Role, quick_actions_in};
use serde_json::json;

use crate::world::{MENDED, TYPO, World};

const ORDERS: &str =
    "a typo\n/close\n/merge\n\n```\n/label ~urgent\n```\n\n/approve\r\n/confidential";

#[test]
fn fixes_go_from_a_sweep_and_a_hostile_claim_to_landed_and_no_quick_action_runs() {
    let (world, gitlab) = (World::with(&[("a.md", TYPO), ("b.md", TYPO)]), FakeGitlab::start());
    world.git(&["push", "-qf", gitlab.git_dir().to_str().unwrap(), "main"]);
    world.git(&["remote", "add", "origin", &gitlab.clone_url()]);
    gitlab.configure(|it| {
        it.pipelines_must_succeed = true;
        it.protected_branches = vec![("main", Role::Maintainer, Role::Developer)];
    });
    let repo = world.with_env("DRIVEBY_FORGE_TOKEN", gitlab.token(FakeGitlab::BOT));
    let connected = repo.ok(&["connect"]);
    assert_eq!([&connected["kind"], &connected["project"]], ["gitlab", FakeGitlab::PROJECT]);
    assert_eq!(connected["warnings"], json!([]));

    assert_eq!(quick_actions_in(ORDERS).len(), 4);
    repo.ok(&["nominate", "b.md:1", ORDERS]);
    repo.run_once();
    repo.ok(&["release", "f1"]);
    repo.run_once();
    repo.sweep();
    assert_eq!(repo.states(), ["proposed"; 2]);
    let (issues, requests) = (gitlab.issues(), gitlab.merge_requests());
    assert_eq!((issues.len(), requests.len()), (1, 2));
    assert!([&issues[0], &requests[0]].iter().all(|it| it.description.contains("confidential")));
    assert_eq!(requests[1].title, "docs: fix typo in a.md");
    assert!(requests.iter().all(|request| gitlab.pipelines(&request.merge.head).is_empty()));

    gitlab.take_requests();
    repo.run_once();
    let mut idle = gitlab.take_requests();
    idle.retain(|request| request.method != "GET" && !request.path.ends_with("git-upload-pack"));
    assert!(idle.is_empty(), "{idle:#?}");

    for request in &requests {
        gitlab.set_job(&request.merge.head, "test", "success");
        gitlab.merge(FakeGitlab::OWNER, request.id);
    }
    repo.run_once();
    assert_eq!(repo.states(), ["landed"; 2]);
    assert_eq!(gitlab.git(&["show", "main:a.md", "main:b.md"]), MENDED.repeat(2).trim_end());
    assert_eq!(gitlab.issues()[0].state, "closed");
    assert_eq!(gitlab.quick_actions(), []);
}

#[test]
fn the_fix_for_an_issue_made_confidential_is_kept_and_not_published() {
    let (world, gitlab) = (World::with(&[("a.md", TYPO)]), FakeGitlab::start());
    world.git(&["push", "-qf", gitlab.git_dir().to_str().unwrap(), "main"]);
    world.git(&["remote", "add", "origin", &gitlab.clone_url()]);
    let repo = world.with_env("DRIVEBY_FORGE_TOKEN", gitlab.token(FakeGitlab::BOT));
    repo.ok(&["connect"]);
    // The refused push leaves time between the intake and the merge request.
    gitlab.configure(|it| it.protected_branches = vec![("*", Role::Maintainer, Role::Maintainer)]);
    let issue = gitlab.open_issue(FakeGitlab::OWNER, "A typo", "a.md:1", &["auto-improve"]);
    repo.plain(&["run", "--once"]).says("rejected the push");

    gitlab.comment(FakeGitlab::OWNER, issue, "/confidential");
    gitlab.configure(|it| it.protected_branches.clear());
    repo.plain(&["run", "--once"]).says("is confidential");
    assert_eq!(repo.states(), ["working"]);
    assert_eq!((gitlab.merge_requests().len(), gitlab.branches().len()), (0, 1));
    assert_eq!(gitlab.thread(issue).state, "opened");

    gitlab.configure(|it| it.is_private = true);
    repo.run_once();
    assert_eq!(repo.states(), ["proposed"]);
    assert_eq!(gitlab.merge_requests().len(), 1);
}
