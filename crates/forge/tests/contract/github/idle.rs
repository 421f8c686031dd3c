//! What an idle engine costs, and what happens at a rate limit.

use driveby_core::PullNumber;
use driveby_fakes::FakeGithub;
use driveby_fakes::github::{Logged, Protection};
use driveby_forge::{ForgeError, IssueFilter};

use super::site::{BOSS, Site, key};
use crate::post;

fn populate(site: &Site) {
    let github = &site.github;
    github.configure(|it| {
        it.largest_page = 2;
        it.require_checks(&["build"]);
        it.protection = Some(Protection { checks: vec!["ci".into()], ..Protection::default() });
    });
    let pull = site.propose("driveby/fix");
    github.review(BOSS, 1, "CHANGES_REQUESTED", "No", &[("a", 1, "here")]);
    github.set_status(pull.head.as_str(), "ci", "pending", "");
    github.add_check_run(pull.head.as_str(), "build", None, "");
    for _ in 0..3 {
        let number = github.open_issue(BOSS, "Typo", "", &["Auto-Improve"]);
        github.comment(BOSS, number, "Yes");
        github.comment(BOSS, 1, "Hm");
    }
}

/// The requests of one cycle in a new process.
fn cycle(site: &Site) -> Vec<Logged> {
    site.github.take_requests();
    let (clients, number) = (site.clients(), PullNumber(1));
    let (forge, tracker) = (clients.forge, clients.tracker);
    forge.me().unwrap();
    forge.repository().unwrap();
    forge.git_access(None).unwrap();
    assert_eq!(forge.branch_head("main"), Ok(Some(site.main())));
    assert_eq!(forge.branch_head("driveby"), Ok(None));
    let filter = IssueFilter {
        label: Some("auto-improve".into()),
        open_only: true,
        ..IssueFilter::default()
    };
    assert_eq!(tracker.issues(&filter).unwrap().len(), 3);
    tracker.issue(&key(2)).unwrap().unwrap();
    assert_eq!(tracker.comments(&key(2)).unwrap().len(), 1);
    let pull = forge.pull(number).unwrap().unwrap();
    assert_eq!(forge.reviews(number).unwrap()[0].notes.len(), 1);
    assert_eq!(forge.pull_comments(number).unwrap().len(), 3);
    assert_eq!(forge.checks(&pull.head).unwrap().len(), 2);
    assert!(forge.rules("main").unwrap().required_checks.contains(&"ci".into()));
    assert!(forge.is_writer(&BOSS.into()).unwrap());
    site.github.take_requests()
}

#[track_caller]
fn assert_free(requests: &[Logged]) {
    let costly: Vec<_> =
        requests.iter().filter(|it| it.method != "GET" || it.status != 304).collect();
    assert!(costly.is_empty() && requests.len() > 12, "{costly:#?}");
}

#[test]
fn an_idle_cycle_makes_only_conditional_reads() {
    for site in [Site::as_bot(), Site::as_app(), Site::with_token(|github| github.token(BOSS))] {
        populate(&site);
        cycle(&site);
        assert_free(&cycle(&site));
    }
}

#[test]
fn what_is_denied_is_not_asked_for_in_every_cycle() {
    let permissions = ["contents", "issues", "pull_requests", "statuses", "checks"];
    let site = Site::with_token(|github| github.fine_grained_token(BOSS, &permissions));
    populate(&site);
    site.github.configure(|it| it.plan_has_rules = false);
    assert_eq!(cycle(&site).iter().filter(|it| it.status == 403).count(), 3);
    assert_free(&cycle(&site));
}

#[test]
fn reads_stay_conditional_under_a_new_token() {
    let site = Site::as_app();
    populate(&site);
    cycle(&site);
    site.github.revoke_tokens();
    let mut others = cycle(&site);
    others.retain(|it| !it.is_conditional);
    assert!(matches!(&others[..], [only] if only.path.ends_with("access_tokens")), "{others:#?}");
    assert_free(&cycle(&site));
}

#[test]
fn a_short_secondary_limit_is_waited_out_and_the_write_made_once() {
    let site = Site::as_bot();
    site.github.limit_rate(1);
    site.clients().tracker.create_issue(&post("a", "b"), &[]).unwrap();
    let statuses: Vec<u16> = site.github.take_requests().iter().map(|it| it.status).collect();
    assert_eq!(statuses, [403, 201]);
    assert_eq!(site.github.issues()[0].author, FakeGithub::BOT);
}

#[test]
fn a_long_limit_silences_every_process() {
    type Setup = fn(&Site) -> Option<ForgeError>;
    let secondary: Setup = |site| {
        site.github.limit_rate(1800);
        site.clients().forge.repository().err()
    };
    let primary: Setup = |site| {
        site.github.configure(|it| (it.quota, it.clock_skew) = (0, -5 * 3600));
        site.clients().forge.repository().err()
    };
    let in_graphql: Setup = |site| {
        site.github.configure(|it| it.quota = 0);
        site.clients().forge.is_enqueued(PullNumber(1)).err()
    };
    for meet in [secondary, primary, in_graphql] {
        let site = Site::as_bot();
        for error in [meet(&site), site.clients().tracker.issue(&key(1)).err()] {
            assert!(
                matches!(error, Some(ForgeError::RateLimited { seconds: 1700..1900 })),
                "{error:?}"
            );
        }
        assert_eq!(site.github.take_requests().len(), 1);
    }
}
