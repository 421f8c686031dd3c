//! Issues that move, and who last edited one.

use driveby_forge::{ForgeError, IssueFilter, IssueState, Marker, Resolution};

use super::site::{BOSS, Site, key};
use crate::post;

#[test]
fn an_issue_that_was_moved_or_deleted_is_gone_but_not_one_whose_repository_was_renamed() {
    let site = Site::as_bot();
    let [moved, deleted, kept] =
        ["a", "b", "c"].map(|title| site.github.open_issue(BOSS, title, "", &[]));
    site.github.transfer(moved);
    site.github.delete(deleted);
    let tracker = site.clients().tracker;
    let exists = |number| tracker.issue(&key(number)).unwrap().is_some();
    for name in ["app", "renamed"] {
        site.github.configure(|it| it.name = name.into());
        assert_eq!([moved, deleted, kept].map(exists), [false, false, true], "{name}");
        assert_eq!(tracker.issues(&IssueFilter::default()).unwrap().len(), 1);
    }
    let refusal = tracker.comment(&key(kept), "a");
    assert!(
        matches!(&refusal, Err(ForgeError::Rejected(why)) if why.contains("moved")),
        "{refusal:?}"
    );
}

#[test]
fn every_reason_for_closing_is_read() {
    let site = Site::as_bot();
    for (reason, resolution) in [
        ("completed", Some(Resolution::Done)),
        ("not_planned", Some(Resolution::NotPlanned)),
        ("duplicate", None),
    ] {
        let number = site.github.open_issue("ghost", "a", "", &[]);
        site.github.close(number, reason);
        let issue = site.clients().tracker.issue(&key(number)).unwrap().unwrap();
        assert_eq!((issue.state, issue.author), (IssueState::Closed(resolution), None));
    }
}

#[test]
fn the_last_editor_of_the_title_or_the_body_is_named() {
    let site = Site::as_bot();
    let number = site.github.open_issue(BOSS, "a", "a", &[]);
    let edited = || site.clients().tracker.history(&key(number)).unwrap().edited;
    assert_eq!(edited(), None);
    for (by, title, body) in
        [("eve", None, Some("b")), ("ann", Some("b"), None), ("boss[bot]", None, Some("c"))]
    {
        site.github.configure(|it| it.clock_skew += 10);
        site.github.edit(by, number, title, body);
        assert_eq!(edited().unwrap().0, Some(by.into()));
    }
}

#[test]
fn text_over_the_limit_is_cut_and_keeps_its_marker() {
    let (site, marker) = (Site::as_bot(), Marker::new("issue", ["a"]));
    let (tracker, long) = (site.clients().tracker, marker.after(&"é".repeat(70_000)));
    let issue = tracker.create_issue(&post(&"t".repeat(300), &long), &[]).unwrap();
    let comment = tracker.comment(&issue.link.key, &long).unwrap();
    assert!(marker.ends(&issue.body) && marker.ends(&comment.body));
}
