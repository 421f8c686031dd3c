//! Checks, rules, merge methods and the queue.

use driveby_fakes::FakeGithub;
use driveby_fakes::github::{Protection, Settings};
use driveby_forge::{BranchRules, CheckState, CommitStatus, ForgeError, Landing, PullState};
use serde_json::{Value, json};

use super::site::{BOSS, Site};

#[track_caller]
fn assert_refused(landing: Result<Landing, ForgeError>, words: &str) {
    assert!(matches!(&landing, Ok(Landing::Refused(why)) if why.contains(words)), "{landing:?}");
}

#[test]
fn checks_join_statuses_runs_and_workflows_that_await_approval() {
    let site = Site::as_app();
    let (github, forge, head) = (&site.github, site.clients().forge, site.main());
    github.configure(|it| it.largest_page = 2);
    for (name, conclusion) in [
        ("again", Some("cancelled")),
        ("again", Some("success")),
        ("both", Some("success")),
        ("running", None),
        ("skipped", Some("skipped")),
        ("slow", Some("timed_out")),
        ("stopped", Some("cancelled")),
    ] {
        github.add_check_run(head.as_str(), name, conclusion, "");
    }
    github.set_status(head.as_str(), "both", "error", "");
    github.hold_workflow(head.as_str(), "CI");
    let summary = "Proved 🎉 ".repeat(30);
    forge
        .set_status(&head, &CommitStatus { name: "gate".into(), is_green: true, summary })
        .unwrap();
    let checks = forge.checks(&head).unwrap();
    let states: Vec<_> = checks.iter().map(|it| (it.name.as_str(), it.state)).collect();
    let expected = [
        ("CI", CheckState::AwaitsApproval),
        ("again", CheckState::Green),
        ("both", CheckState::Red),
        ("gate", CheckState::Green),
        ("running", CheckState::Pending),
        ("skipped", CheckState::Excused),
        ("slow", CheckState::Red),
        ("stopped", CheckState::Red),
    ];
    assert_eq!(states, expected);
    let cancelled: Vec<_> = checks.iter().filter(|it| it.was_cancelled).collect();
    assert!(matches!(cancelled[..], [only] if only.name == "stopped" && only.url.is_some()));
    github.approve_workflows();
    assert_eq!(forge.checks(&head).unwrap(), checks[1..]);
}

#[test]
fn check_runs_that_cannot_be_read_are_not_taken_for_none() {
    let site = Site::as_app();
    site.github.configure(|it| it.app_permissions.retain(|name, _| *name != "checks"));
    assert!(matches!(site.clients().forge.checks(&site.main()), Err(ForgeError::Forbidden(_))));
}

#[test]
fn rules_join_classic_protection_and_rulesets() {
    for (login, required_approvals, requires_signed_commits) in
        [(FakeGithub::BOT, 1, false), (BOSS, 2, true)]
    {
        let site = Site::with_token(|github| github.token(login));
        site.github.configure(|it| {
            let checks = vec!["ci".into(), "lint".into()];
            it.protection = Some(Protection {
                checks,
                approvals: 2,
                signatures: true,
                ..Protection::default()
            });
            it.require_checks(&["build", "ci"]);
            it.add_rule("main", "pull_request", json!({"required_approving_review_count": 1}));
            it.add_rule("ma*", "merge_queue", json!({}));
        });
        let required_checks = ["build", "ci", "lint"].map(String::from).into();
        let expected = BranchRules {
            required_checks,
            required_approvals,
            requires_signed_commits,
            has_merge_queue: true,
        };
        assert_eq!(site.clients().forge.rules("main"), Ok(expected));
        assert_eq!(site.clients().forge.rules("release/1"), Ok(BranchRules::default()));
    }
}

#[test]
fn the_method_is_the_allowed_one_that_keeps_most() {
    type Configure = fn(&mut Settings);
    let cases: [(Configure, &str); 5] = [
        (|_| (), "merge"),
        (|it| it.add_rule("main", "required_linear_history", Value::Null), "rebase"),
        (
            |it| it.protection = Some(Protection { linear_history: true, ..Protection::default() }),
            "rebase",
        ),
        (|it| it.merge_methods = vec!["squash"], "squash"),
        (
            |it| it.add_rule("main", "pull_request", json!({"allowed_merge_methods": ["squash"]})),
            "squash",
        ),
    ];
    for (configure, method) in cases {
        let site = Site::as_app();
        site.github.configure(configure);
        let (forge, pull) = (site.clients().forge, site.propose("fix"));
        site.github.commit(BOSS, "main", "Meanwhile", &[("other", "text")]);
        assert_eq!(forge.land(pull.link.number, &pull.head), Ok(Landing::Merged));
        assert_eq!(site.github.item(1).pull.unwrap().merge_method.unwrap(), method);
        let merged =
            PullState::Merged { commit: Some(site.main()), by: Some(FakeGithub::APP.into()) };
        assert_eq!(forge.pull(pull.link.number).unwrap().unwrap().state, merged);
        assert_eq!(site.github.git(&["ls-tree", "--name-only", "main"]), "README.md\nfix\nother");
        assert!(
            site.github
                .git(&["log", "--format=%(trailers)", "main"])
                .contains("Driveby-Finding: f1")
        );
    }
}

#[test]
fn an_administrators_token_does_not_bypass_protection() {
    let site = Site::with_token(|github| github.token(BOSS));
    let protection = Protection { checks: vec!["ci".into()], ..Protection::default() };
    site.github.configure(|it| it.protection = Some(protection));
    let (forge, pull) = (site.clients().forge, site.propose("fix"));
    assert_refused(forge.land(pull.link.number, &pull.head), "rule");
    site.github.add_check_run(pull.head.as_str(), "ci", Some("success"), "");
    assert_eq!(forge.land(pull.link.number, &pull.head), Ok(Landing::Merged));
}

#[test]
fn a_queue_takes_one_exact_green_head_and_gives_it_back() {
    for site in [Site::as_bot(), Site::as_app()] {
        let github = &site.github;
        let protection =
            Protection { checks: vec!["ci".into()], merge_queue: true, ..Protection::default() };
        github.configure(|it| it.protection = Some(protection));
        let (forge, pull) = (site.clients().forge, site.propose("fix"));
        let (number, before) = (pull.link.number, site.main());
        assert_refused(forge.land(number, &pull.head), "\"ci\"");
        let head = github.commit(BOSS, "fix", "More", &[("more", "text")]).parse().unwrap();
        for commit in [&pull.head, &head] {
            github.set_status(commit.as_str(), "ci", "success", "");
        }
        assert_refused(forge.land(number, &pull.head), "moved");

        for _ in 0..2 {
            assert_eq!(
                (forge.land(number, &head), forge.is_enqueued(number)),
                (Ok(Landing::Enqueued), Ok(true))
            );
        }
        for _ in 0..2 {
            assert_eq!((forge.dequeue(number), forge.is_enqueued(number)), (Ok(()), Ok(false)));
        }
        github.run_queue();
        assert_eq!(site.main(), before);

        assert_eq!(forge.land(number, &head), Ok(Landing::Enqueued));
        github.run_queue();
        let merged = PullState::Merged { commit: Some(site.main()), by: forge.me().ok() };
        assert_eq!(forge.pull(number).unwrap().unwrap().state, merged);
    }
}
