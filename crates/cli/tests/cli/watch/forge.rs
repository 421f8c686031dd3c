use driveby_testkit::Who;
use serde_json::json;

use super::*;
use crate::forge::Hosted;

#[test]
fn a_pull_request_that_will_conflict_gets_one_comment_and_no_word_of_a_private_branch() {
    let hosted = Hosted::unconnected(&[("app.py", "one\ntwo\nthree\n")]);
    let pulls = ["left", "right"].map(|name| {
        branch_off(&as_developer(&hosted, "bob@example.com"), name);
        hosted.push(name);
        hosted.git(&["branch", "-D", name]);
        let pull = json!({"head": name, "base": "main", "title": name});
        hosted.gitea.api(Who::Writer, "POST", "pulls", pull)
    });
    let comments = || pulls.iter().flat_map(|pull| hosted.comments(pull)).collect::<Vec<_>>();
    said(&hosted);
    hosted.ok(&["connect"]);
    branch_off(&hosted, "private");
    hosted.plain(&["run", "--dry-run"]).exits(0).says("comment on pull request");
    assert_eq!(comments(), NONE);

    let told = said(&hosted);
    assert!(!told.is_empty() && told.iter().all(|it| it.contains("private")), "{told:?}");
    said(&hosted);
    let [comment] = comments().try_into().unwrap();
    assert!(comment.contains("app.py") && !comment.contains("private"), "{comment}");

    std::fs::remove_dir_all(hosted.world.home()).unwrap();
    hosted.ok(&["connect"]);
    said(&hosted);
    assert_eq!(comments(), [comment]);
}

#[test]
fn a_default_branch_that_turns_red_is_said_once_and_withdrawn_when_green() {
    let hosted = Hosted::with(&[("app.py", "one\n")]);
    let head = || hosted.git(&["rev-parse", "HEAD"]);
    let advance = |state: Option<&str>| {
        hosted.advance(&[("app.py", &head())]);
        state.inspect(|state| hosted.gitea.post_status(&head(), "tests", state));
        head()[..9].to_owned()
    };
    let green = advance(Some("success"));
    assert_eq!(said(&hosted), NONE);
    advance(None);
    let stopped =
        json!({"context": "tests", "state": "failure", "description": "Has been cancelled"});
    hosted.gitea.api(Who::Boss, "POST", &format!("statuses/{}", head()), stopped);
    assert_eq!(said(&hosted), NONE);
    let red = advance(Some("failure"));
    let [message] = said(&hosted).try_into().unwrap();
    assert!(message.contains(&format!("{green}..{red}")), "{message}");
    let link = text(&hosted.ok(&["insights"])[0]["evidence"][0]["url"]).to_owned();
    assert!(link.starts_with("http://") && link.ends_with(&format!("/runs/{}", head())), "{link}");
    advance(Some("failure"));
    advance(Some("pending"));
    assert_eq!((said(&hosted).len(), listed(&hosted, &[]).len()), (0, 1));
    hosted.with_env("DRIVEBY_FORGE_TOKEN", "wrong").call(&["watch"]).exits(2);
    assert_eq!(listed(&hosted, &[]).len(), 1);
    hosted.gitea.post_status(&head(), "tests", "success");
    assert_eq!((said(&hosted).len(), listed(&hosted, &[]).len()), (0, 0));
}

#[test]
fn run_waits_an_hour_after_a_direct_push_that_turned_red_and_not_after_a_pull_request() {
    for (subject, is_held) in [("Go faster", true), ("Go faster (#12)", false)] {
        let hosted = Hosted::with(&[("app.py", "one\n")]);
        let post =
            |state| hosted.gitea.post_status(&hosted.git(&["rev-parse", "HEAD"]), "tests", state);
        post("success");
        said(&hosted);
        hosted.write("app.py", "two\n");
        hosted.commit(subject);
        hosted.push("main");
        post("failure");
        hosted.run_once();
        assert_eq!(listed(&hosted, &[]).is_empty(), is_held, "{subject}");
        hosted.later("+61m").run_once();
        assert_eq!(listed(&hosted, &[]).len(), 1, "{subject}");
    }
}
