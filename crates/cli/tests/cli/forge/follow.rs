//! What people and CI do to a pull request, and what comes of it.

use driveby_testkit::{Fault, GiteaRepo, Who};
use serde_json::{Value, json};

use super::pulls::FAILING;
use super::{Hosted, REVIEWER, head, number};
use crate::world::{MENDED, TYPO, id, text, wait_until};

impl Hosted {
    fn request_changes(&self, who: Who, pull: &Value, body: &str, notes: Value) {
        let review = json!({"event": "REQUEST_CHANGES", "body": body, "comments": notes});
        self.gitea.api(who, "POST", &format!("pulls/{}/reviews", number(pull)), review);
    }

    fn close(&self, pull: &Value) {
        let path = format!("pulls/{}", number(pull));
        self.gitea.api(Who::Writer, "PATCH", &path, json!({"state": "closed"}));
    }

    /// Runs the engine, and gives the one open pull request once it shows its branch's head.
    fn run_and_reread(&self) -> Value {
        self.run_once();
        self.pull();
        let branch = format!("origin/{}", text(&self.only_pull()["head"]["ref"]));
        wait_until("Gitea catches up", || {
            head(&self.only_pull()) == self.git(&["rev-parse", &branch])
        });
        self.only_pull()
    }
}

#[test]
fn a_conflicting_pull_request_is_redone_in_place_and_proved_again() {
    let (hosted, finding) = Hosted::with_a_pull();
    let before = hosted.only_pull();
    hosted.advance(&[("a.md", "You will recieve a reply soon.\n")]);
    let after = hosted.run_and_reread();
    assert_eq!(number(&after), number(&before));
    assert_eq!(hosted.file_on(head(&after), "a.md"), "You will receive a reply soon.\n");
    assert_eq!(
        hosted.expect(&finding, "proposed")["proof"]["base"],
        hosted.git(&["rev-parse", "main"])
    );
    hosted.ok(&["verify", head(&after), "--rerun"]);
    assert_eq!(hosted.gitea.get(&format!("commits/{}/status", head(&after)))["total_count"], 2);
    hosted.merge(&after, "squash");
    hosted.run_once();
    hosted.expect(&finding, "landed");
}

#[test]
fn a_pull_request_that_a_person_pushed_to_is_never_rewritten_or_closed() {
    let (hosted, finding) = Hosted::with_a_pull();
    let theirs = hosted.push_to(&hosted.only_pull(), &[("b.md", "Mine.\n")]);
    hosted.advance(&[("a.md", "You will recieve a reply soon.\n")]);
    hosted.later("+30d").run_once();
    assert!(
        text(&hosted.expect(&finding, "proposed")["reason"]).contains("a person has changed it")
    );
    hosted.ok(&["dismiss", &id(&finding)]);
    hosted.run_once();
    assert_eq!(head(&hosted.only_pull()), theirs);
}

#[test]
fn a_commit_that_a_person_pushes_while_the_fix_is_redone_is_not_forced_away() {
    let hosted = Hosted::unconnected(&[("a.md", TYPO)]);
    let proxy = hosted.connect_through_a_proxy(0);
    hosted.sweep();
    let branch = hosted.only_pull()["head"]["ref"].clone();
    hosted.advance(&[("a.md", "You will recieve a reply soon.\n")]);
    let theirs = json!({"branch": branch, "content": "TWluZS4K"});
    let mut person =
        Some(GiteaRepo { gitea: hosted.gitea.gitea, project: hosted.gitea.project.clone() });
    proxy.script(move |request| {
        let person = person.take_if(|_| request.path.ends_with("service=git-receive-pack"))?;
        person.api(Who::Writer, "POST", "contents/mine.md", theirs.clone());
        None
    });
    hosted.run_once();
    let pull = hosted.run_and_reread();
    assert_eq!(hosted.file_on(head(&pull), "mine.md"), "Mine.\n");
    assert_eq!(hosted.pulls("all").len(), 1);
}

#[test]
fn a_fix_that_a_person_takes_out_before_merging_is_declined() {
    let hosted = Hosted::with(&[("a.md", TYPO), ("b.md", TYPO)]);
    hosted.sweep();
    let pull = hosted.only_pull();
    hosted.push_to(&pull, &[("b.md", TYPO)]);
    hosted.merge(&pull, "merge");
    hosted.sweep();
    assert_eq!(hosted.states(), ["landed", "declined"]);
    assert_eq!(hosted.pulls("all").len(), 1);
}

#[test]
fn a_closed_pull_request_is_declined_until_retry() {
    let (hosted, finding) = Hosted::with_a_pull();
    hosted.close(&hosted.only_pull());
    hosted.sweep();
    hosted.nominate("a.md:1", &[]);
    hosted.run_once();
    assert!(text(&hosted.expect(&finding, "declined")["reason"]).contains("was closed"));
    assert_eq!(hosted.pulls("all").len(), 1);
    hosted.ok(&["retry", &id(&finding)]);
    hosted.run_once();
    assert_eq!((hosted.pulls("open").len(), hosted.pulls("all").len()), (1, 2));
}

#[test]
fn a_no_holds_however_the_repositorys_name_is_capitalised() {
    let hosted = Hosted::unconnected(&[("a.md", TYPO)]);
    let (project, (_, name)) =
        (&hosted.gitea.project, hosted.gitea.project.split_once('/').unwrap());
    hosted.gitea.api(Who::Boss, "PATCH", "", json!({"name": name.to_uppercase()}));
    let proxy = hosted.connect_through_a_proxy(0);
    // So the pull request has to be recognised among those that the forge lists.
    proxy.script(|it| {
        (it.method == "POST" && it.path.ends_with("/pulls")).then_some(Fault::DropReply)
    });
    hosted.call(&["sweep"]).fails(2, "fault");
    proxy.calm();
    let pull = hosted.only_pull();
    assert_eq!(pull["base"]["repo"]["name"], name.to_uppercase());
    hosted.close(&pull);

    for spelling in [project.clone(), project.to_uppercase()] {
        hosted.git(&["remote", "set-url", "origin", &format!("{}/{spelling}.git", proxy.url())]);
        hosted.later("+1m").sweep();
        assert_eq!((hosted.states(), hosted.pulls("all").len()), (vec!["declined".into()], 1));
    }
}

#[test]
fn neither_a_new_title_nor_a_new_style_brings_a_pull_request_again() {
    let (hosted, _) = Hosted::with_a_pull();
    let pull = hosted.only_pull();
    let reworded = json!({"title": "Spelling", "body": "In my own words."});
    hosted.gitea.api(Who::Writer, "PATCH", &format!("pulls/{}", number(&pull)), reworded);
    hosted.configure("[style]\ncommit = '{Summary}'\nbranch = 'tidy/{id}'");
    hosted.sweep();
    assert_eq!((hosted.states(), hosted.pulls("all").len()), (vec!["proposed".into()], 1));

    hosted.close(&pull);
    hosted.configure("[style]\ntitle = 'chore({class}): {summary}'\nbranch = 'chore/{id}'");
    hosted.advance(&[("b.md", "More.\n")]);
    hosted.sweep();
    assert_eq!((hosted.states(), hosted.pulls("all").len()), (vec!["declined".into()], 1));
}

#[test]
fn dismissing_one_fix_redoes_the_rest_and_dismissing_the_last_closes_it() {
    let hosted = Hosted::with(&[("a.md", TYPO), ("b.md", TYPO)]);
    hosted.sweep();
    hosted.ok(&["dismiss", "f1"]);
    let pull = hosted.run_and_reread();
    assert_eq!(hosted.git(&["diff", "--name-only", "main", head(&pull)]), "b.md");
    assert_eq!(pull["title"], "docs: fix typo in b.md");
    hosted.ok(&["dismiss", "f2"]);
    hosted.run_once();
    assert_eq!((hosted.pulls("open").len(), hosted.comments(&pull).len()), (0, 1));
}

#[test]
fn a_fix_that_has_left_a_pull_request_has_no_say_in_its_review_status() {
    let hosted = Hosted::with(&[("a.md", TYPO), ("b.md", TYPO)]);
    let is_green = |pull: &Value| {
        hosted.gitea.get(&format!("commits/{}/status", head(pull)))["state"] == "success"
    };
    hosted.sweep();
    assert!(!is_green(&hosted.only_pull()));
    hosted.ok(&["dismiss", "f1"]);
    hosted.configure(REVIEWER);
    let pull = hosted.run_and_reread();
    assert!(hosted.ok(&["show", "f2"])["proof"]["review"].is_object());
    assert!(is_green(&pull));
}

#[test]
fn a_defect_that_someone_else_fixes_closes_its_pull_request() {
    let (hosted, finding) = Hosted::with_a_pull();
    hosted.advance(&[("a.md", "Expect a reply.\n")]);
    hosted.run_once();
    hosted.expect(&finding, "obsolete");
    assert_eq!(hosted.pulls("open").len(), 0);
}

#[test]
fn an_ignored_pull_request_is_closed_and_makes_room_but_attention_keeps_it() {
    let hosted = Hosted::with(&[("a.md", TYPO), ("b.md", TYPO)]);
    hosted.configure("[limits]\nbatch_size = 1\nopen_proposals = 1");
    hosted.sweep();
    let first = hosted.only_pull();
    let path = format!("issues/{}/comments", number(&first));
    hosted.gitea.api(Who::Writer, "POST", &path, json!({"body": "I will look next week."}));
    hosted.later("+10d").run_once();
    hosted.later("+20d").run_once();
    assert_eq!(hosted.states(), ["proposed", "queued"]);
    hosted.later("+25d").run_once();
    assert_eq!(hosted.states(), ["declined", "proposed"]);
    assert!(hosted.comments(&first)[1].contains("14 days"));
    assert_ne!(number(&hosted.only_pull()), number(&first));
}

#[test]
fn a_writers_request_and_red_ci_get_two_revisions_between_them() {
    let hosted = Hosted::with(&FAILING);
    let fixer = "word=$(grep -Eo 'please say [a-z]+|ci failed: [a-z]*' | tail -n 1 | tr -d :); \
                 echo \"echo 42 # $word\" > answer.sh";
    hosted.configure(&format!("[agents.fixer]\ncommand = '''{fixer}'''\n{REVIEWER}"));
    let finding = hosted.nominate_the_answer();
    let first = hosted.run_and_reread();
    let answer = |pull: &Value| hosted.file_on(head(pull), "answer.sh");

    hosted.request_changes(Who::Reader, &first, "please say nothing", json!([]));
    assert_eq!(head(&hosted.run_and_reread()), head(&first));
    hosted.request_changes(Who::Writer, &first, "please say why", json!([]));
    let second = hosted.run_and_reread();
    assert_eq!(
        (number(&second), answer(&second)),
        (number(&first), "echo 42 # please say why\n".into())
    );
    hosted.ok(&["verify", head(&second), "--rerun"]);

    hosted.gitea.post_status(head(&second), "ci", "failure");
    let third = hosted.run_and_reread();
    assert!(answer(&third).contains("ci failed"), "{}", answer(&third));
    hosted.request_changes(Who::Boss, &third, "please say more", json!([]));
    hosted.run_once();
    assert_eq!(head(&hosted.run_and_reread()), head(&third));
    let comments = hosted.comments(&third);
    assert!(comments.len() == 1 && comments[0].contains("its 2 revisions"), "{comments:?}");
    hosted.expect(&finding, "proposed");
}

#[test]
fn a_revision_that_the_gate_stops_is_not_pushed() {
    let hosted = Hosted::with(&FAILING);
    let fixer = "grep -q 'drop the test' && echo true > tests/answer.sh; echo echo 42 > answer.sh";
    hosted.configure(&format!("[agents.fixer]\ncommand = '''{fixer}'''\n{REVIEWER}"));
    hosted.nominate_the_answer();
    let pull = hosted.run_and_reread();
    hosted.request_changes(Who::Writer, &pull, "just drop the test", json!([]));
    hosted.run_once();
    assert_eq!(head(&hosted.run_and_reread()), head(&pull));
    let comments = hosted.comments(&pull);
    assert!(comments.len() == 1 && comments[0].contains("the gate refused"), "{comments:?}");
}

#[test]
fn a_request_on_the_line_of_a_built_in_fix_leaves_that_fix_out() {
    let hosted = Hosted::with(&[("a.md", TYPO), ("b.md", TYPO)]);
    hosted.sweep();
    let notes = json!([{"path": "b.md", "new_position": 1, "body": "This one is a quotation."}]);
    hosted.request_changes(Who::Writer, &hosted.only_pull(), "Nearly.", notes);
    let pull = hosted.run_and_reread();
    assert_eq!(["a.md", "b.md"].map(|path| hosted.file_on(head(&pull), path)), [MENDED, TYPO]);
    assert_eq!(hosted.states(), ["proposed", "declined"]);
}

#[test]
fn checks_that_never_start_are_reported_once_with_the_likely_cause() {
    let (hosted, finding) = Hosted::with_a_pull();
    let pull = hosted.only_pull();
    hosted.later("+1h").run_once();
    hosted.gitea.protect("main", &["ci"]);
    hosted.run_once();
    assert_eq!(hosted.comments(&pull).len(), 0);
    let in_actions = hosted.later("+1h").with_env("GITHUB_ACTIONS", "true");
    in_actions.plain(&["run", "--once"]).exits(0).says("workflow's own token");
    in_actions.run_once();
    let comments = hosted.comments(&pull);
    assert!(comments.len() == 1 && comments[0].contains("`ci`"), "{comments:?}");
    assert!(text(&hosted.show(&finding)["reason"]).contains("have not started"));
}

#[test]
fn losing_drivebys_own_clone_loses_no_pull_request() {
    let (hosted, finding) = Hosted::with_a_pull();
    std::fs::remove_dir_all(hosted.world.home().join("mirrors")).unwrap();
    hosted.merge(&hosted.run_and_reread(), "squash");
    hosted.run_once();
    hosted.expect(&finding, "landed");
    assert_eq!(hosted.pulls("all").len(), 1);
}

#[test]
fn a_merge_in_the_middle_of_a_poll_is_a_landing_and_no_revert() {
    let hosted = Hosted::unconnected(&[("a.md", TYPO)]);
    let proxy = hosted.connect_through_a_proxy(0);
    let (gitea, project) = (hosted.gitea.gitea, hosted.gitea.project.clone());
    hosted.sweep();
    let mut merger = Some(GiteaRepo { gitea, project });
    proxy.script(move |request| {
        merger.take_if(|_| request.path.ends_with("/pulls/1"))?.merge(Who::Writer, 1, "squash");
        None
    });
    hosted.run_once();
    assert_eq!(hosted.states(), ["landed"]);
}

#[test]
fn a_redo_that_fails_is_tried_once_and_never_during_a_pause() {
    let (hosted, finding) = Hosted::with_a_pull();
    let attempts = || hosted.show(&finding)["events"].to_string().matches("\"started\"").count();
    hosted.advance(&[
        ("a.md", "You will recieve a reply soon.\n"),
        (".driveby.toml", "protected = ['a.md']"),
    ]);
    hosted.ok(&["pause"]);
    hosted.sweep();
    hosted.ok(&["resume"]);
    hosted.plain(&["run", "--dry-run"]).exits(0).says("close pull request #1");
    assert_eq!((hosted.pulls("open").len(), attempts()), (1, 1));
    hosted.run_once();
    assert!(text(&hosted.expect(&finding, "held")["reason"]).contains("sensitive"));
    assert_eq!(hosted.pulls("open").len(), 0);
}

#[test]
fn where_a_branch_may_not_be_rewritten_a_new_pull_request_takes_over() {
    let (hosted, finding) = Hosted::with_a_pull();
    hosted.gitea.protect("driveby/*", &[]);
    hosted.advance(&[("a.md", "You will recieve a reply soon.\n")]);
    hosted.run_once();
    assert_eq!(hosted.expect(&finding, "proposed")["pull"], hosted.only_pull()["html_url"]);
    assert_eq!(hosted.pulls("all").len(), 2);
}

#[test]
fn a_reopened_pull_request_can_land_and_one_merged_elsewhere_has_not() {
    let hosted = Hosted::with(&[("a.md", TYPO), ("b.md", TYPO)]);
    hosted.configure("[limits]\nbatch_size = 1");
    hosted.push("main:refs/heads/release");
    hosted.sweep();
    let pulls = hosted.pulls("open");
    let edit = |pull, change| {
        hosted.gitea.api(Who::Writer, "PATCH", &format!("pulls/{}", number(pull)), change)
    };
    hosted.close(&pulls[0]);
    edit(&pulls[1], json!({"base": "release"}));
    hosted.merge(&pulls[1], "merge");
    hosted.run_once();
    assert_eq!(hosted.states(), ["declined", "obsolete"]);
    edit(&pulls[0], json!({"state": "open"}));
    hosted.merge(&pulls[0], "squash");
    hosted.run_once();
    assert_eq!(hosted.states(), ["landed", "obsolete"]);
}

#[test]
fn a_closed_issue_is_heard_of_before_anything_is_pushed() {
    let hosted = Hosted::with(&[("a.md", TYPO)]);
    hosted.nominate("a.md:1", &[]);
    hosted.run_once();
    hosted.gitea.api(Who::Writer, "PATCH", "issues/1", json!({"state": "closed"}));
    hosted.sweep();
    assert_eq!((hosted.states(), hosted.pulls("all").len()), (vec!["declined".into()], 0));
}
