//! What only GitLab's issues and notes have.

use driveby_core::Login;
use driveby_fakes::gitlab::Role;
use driveby_forge::{ForgeError, IssueFilter, IssueState, NewPull, quote};

use super::{OnGitlab, issue};
use crate::forge::branch;
use crate::harness::Person::{Bot, Reader, Stranger, Writer};
use crate::harness::{ForgeHarness, Harness, TrackerHarness};
use crate::images::{ImageHarness, png, shown};
use crate::post;

const ORDERS: &str =
    "/close\r\n/label ~urgent\n```\n/merge\n```\n\n>>>\n\n```\n>>>\n/confidential\n```";

fn titles(h: &OnGitlab, label: Option<&str>) -> Vec<String> {
    let filter = IssueFilter { label: label.map(String::from), ..IssueFilter::default() };
    h.tracker().issues(&filter).unwrap().into_iter().map(|issue| issue.title).collect()
}

#[test]
fn no_text_that_we_send_runs_a_quick_action_though_a_persons_does() {
    let h = OnGitlab::fresh();
    let (tracker, forge) = (h.tracker(), h.forge());
    h.push(Bot, &branch("fix"), "fix.txt", "fixed\n");
    let cut_inside_a_fence = format!("```\n{}```\n/close", "/close\n".repeat(40_000));
    for text in [ORDERS.into(), quote::block(ORDERS, ""), quote::inline(ORDERS), cut_inside_a_fence]
    {
        let post = post("/close", &text);
        let key = tracker.create_issue(&post, &[]).unwrap().link.key;
        tracker.edit_issue(&key, &post).unwrap();
        tracker.edit_comment(&key, &tracker.comment(&key, &text).unwrap().id, &text).unwrap();
        let new = NewPull { head: branch("fix"), target: "main".into(), post };
        let number = forge.open_pull(&new).unwrap().link.number;
        forge.edit_pull(number, &new.post).unwrap();
        forge.comment_on_pull(number, &text).unwrap();
    }
    assert_eq!(h.gitlab.quick_actions(), []);

    let key = h.file_issue(Writer, &post("Theirs", ORDERS));
    let run: Vec<_> = h.gitlab.quick_actions().into_iter().map(|action| action.name).collect();
    assert_eq!(run, ["close", "label", "confidential"]);
    h.gitlab.configure(|it| it.is_private = true);
    assert_eq!(tracker.issue(&key).unwrap().unwrap().state, IssueState::Closed(None));
}

#[test]
fn what_is_kept_from_the_public_is_not_read() {
    let h = OnGitlab::fresh();
    let open = h.file_issue(Reader, &post("Open", ""));
    h.file_issue(Reader, &post("Secret", "/confidential"));
    h.gitlab.comment_internally("Writer", issue(&open), "Between us.");
    assert_eq!(titles(&h, None), ["Open"]);
    assert_eq!(h.tracker().comments(&open).unwrap(), []);
    h.gitlab.configure(|it| it.is_private = true);
    assert_eq!(titles(&h, None), ["Open", "Secret"]);
}

#[test]
fn an_issue_made_confidential_is_neither_read_nor_gone() {
    let h = OnGitlab::fresh();
    let (tracker, key) = (h.tracker(), h.file_issue(Reader, &post("Secret", "")));
    assert_eq!(tracker.is_confidential(&key), Ok(false));
    h.gitlab.comment("Writer", issue(&key), "/confidential");
    assert_eq!(tracker.issue(&key), Err(ForgeError::Confidential(key.clone())));
    assert_eq!(tracker.is_confidential(&key), Ok(true));
    h.gitlab.configure(|it| it.is_private = true);
    assert_eq!(tracker.issue(&key).unwrap().unwrap().title, "Secret");
    assert_eq!(tracker.is_confidential(&key), Ok(false));
}

#[test]
fn a_moved_issue_is_gone_and_a_deleted_account_is_no_author() {
    let h = OnGitlab::fresh();
    let moved = h.file_issue(Reader, &post("Moved", ""));
    h.gitlab.move_away(issue(&moved));
    h.gitlab.open_issue("departed", "Orphan", "", &[]);
    assert_eq!(h.tracker().issue(&moved), Ok(None));
    let [orphan] = &h.tracker().issues(&IssueFilter::default()).unwrap()[..] else { panic!() };
    assert_eq!((orphan.title.as_str(), &orphan.author), ("Orphan", &None));
}

#[test]
fn a_label_is_found_in_all_its_spellings_and_under_a_reserved_name() {
    let h = OnGitlab::fresh();
    for label in ["Pool", "pool", "None", "other"] {
        h.gitlab.open_issue("Writer", label, "", &[label]);
    }
    assert_eq!(titles(&h, Some("POOL")), ["Pool", "pool"]);
    assert_eq!(titles(&h, Some("none")), ["None"]);
}

#[test]
fn taking_a_label_off_is_no_labelling() {
    let h = OnGitlab::fresh();
    let key = h.file_issue(Stranger, &post("Any", ""));
    h.label_issue(Reader, &key, "pool");
    h.gitlab.unlabel("Writer", issue(&key), "pool");
    let labelled = h.tracker().history(&key).unwrap().labelled;
    assert!(matches!(&labelled[..], [(_, Some(by), _)] if *by == h.login(Reader)));
}

#[test]
fn a_blocked_developer_is_no_writer() {
    let h = OnGitlab::fresh();
    h.gitlab.add_account("Keeper", Role::Maintainer);
    h.gitlab.block_account("Writer");
    let writes = |name: &str| h.tracker().is_writer(&Login::from(name)).unwrap();
    assert_eq!(["keeper", "writer"].map(writes), [true, false]);
}

#[test]
fn an_upload_is_fetched_by_any_of_its_addresses_but_not_as_another_projects() {
    let h = OnGitlab::fresh();
    let (url, upload) = (h.gitlab.url(), h.upload(&png("1")));
    let at = |home: &str| shown(&h, &[format!("{home}{}", upload.replace('é', "%C3%A9"))]).unwrap();
    for home in
        ["", "/-/project/1", &format!("{url}/-/project/1"), &format!("{url}/Acme/tools/app")]
    {
        assert_eq!(at(home), [png("1")], "{home}");
    }
    assert!(at(&format!("{url}/-/project/2")).is_empty() && at(&format!("{url}/a/b")).is_empty());
}
