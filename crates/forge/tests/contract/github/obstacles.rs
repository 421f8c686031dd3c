//! What `doctor` is told.

use driveby_fakes::FakeGithub;
use driveby_fakes::github::{Protection, Role};
use serde_json::{Value, json};

use super::site::Site;

/// Each is whether it is fatal, and some of its words.
#[track_caller]
fn assert_obstacles(site: &Site, expected: &[(bool, &str)]) {
    let found = site.clients().forge.obstacles("driveby/docs-1", "main").unwrap();
    let matches = found.iter().zip(expected).all(|(it, (fatal, words))| {
        it.fatal == *fatal && format!("{} {}", it.what, it.remedy).contains(words)
    });
    assert!(matches && found.len() == expected.len(), "{found:#?}");
}

#[test]
fn a_token_is_told_what_it_lacks() {
    let site =
        Site::with_token(|github| github.token_with_scopes(FakeGithub::BOT, "read:org, gist"));
    assert_obstacles(&site, &[(true, "scope `repo`")]);
    site.github.configure(|it| it.is_private = true);
    assert_obstacles(&site, &[(true, "cannot see it")]);

    let permissions = ["contents", "issues", "statuses", "actions"];
    let site = Site::with_token(|github| github.fine_grained_token(FakeGithub::BOT, &permissions));
    assert_obstacles(&site, &[(true, "Pull requests: write"), (false, "Checks: read")]);

    let site = Site::as_bot();
    site.github.add_account(FakeGithub::BOT, Role::Triage);
    assert_obstacles(&site, &[(false, "no write access")]);
}

#[test]
fn an_app_is_told_what_it_lacks_until_it_is_granted() {
    let site = Site::as_app();
    site.github
        .configure(|it| it.app_permissions.extend([("contents", "read"), ("issues", "read")]));
    assert_obstacles(&site, &[(true, "Contents: write"), (false, "Issues: write")]);
    site.github
        .configure(|it| it.app_permissions.extend([("contents", "write"), ("issues", "write")]));
    assert_obstacles(&site, &[]);
}

#[test]
fn rules_on_our_branch_count_unless_they_are_met_or_bypassed() {
    let site = Site::as_bot();
    site.github.configure(|it| {
        it.add_rule("*", "branch_name_pattern", json!({"operator": "regex", "pattern": "-\\d+$"}));
        it.add_rule("release/*", "creation", Value::Null);
    });
    assert_obstacles(&site, &[]);
    site.github.configure(|it| {
        let banned = json!({"operator": "starts_with", "pattern": "driveby/", "negate": true});
        it.add_rule("*", "branch_name_pattern", banned);
        it.add_rule("*", "creation", Value::Null);
        it.add_rule("*", "non_fast_forward", Value::Null);
    });
    assert_obstacles(
        &site,
        &[(true, "not start with `driveby/`"), (true, "creating"), (false, "rewriting")],
    );
    site.github
        .configure(|it| it.rulesets.iter_mut().for_each(|set| set.everyone_may_bypass = true));
    assert_obstacles(&site, &[]);
}

#[test]
fn rules_on_the_target_are_named_even_to_one_who_is_no_administrator() {
    for (site, unsigned) in [(Site::as_bot(), Some((false, "only signed"))), (Site::as_app(), None)]
    {
        site.github.configure(|it| {
            let checks = vec!["driveby/gate".into()];
            it.protection = Some(Protection {
                checks,
                approvals: 2,
                signatures: true,
                merge_queue: true,
                linear_history: false,
            });
            let trailer = json!({"operator": "contains", "pattern": "Signed-off-by:"});
            it.add_rule("*", "commit_message_pattern", trailer);
        });
        let expected =
            [(false, "style.sign_off"), (false, "approval from 2"), (false, "merge queue")];
        assert_obstacles(&site, &Vec::from_iter(expected.into_iter().chain(unsigned)));
    }
}

#[test]
fn settings_that_stand_in_the_way_are_named() {
    let site = Site::as_bot();
    site.github.configure(|it| {
        (it.is_archived, it.has_issues, it.requires_sign_off) = (true, false, true);
        (it.name, it.merge_methods) = ("renamed".into(), vec!["merge"]);
        it.add_rule("main", "required_linear_history", Value::Null);
    });
    let expected = [
        (true, "moved to acme/renamed"),
        (true, "archived"),
        (false, "issues switched off"),
        (false, "signed off"),
        (false, "no way to merge"),
    ];
    assert_obstacles(&site, &expected);
}
