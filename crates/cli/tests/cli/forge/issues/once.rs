//! Nothing is filed twice, and what cannot be read is not taken for absent.

use driveby_testkit::{Fault, Who};

use super::Tracked;
use crate::world::{Running, texts};

#[test]
fn engines_that_start_together_file_one_issue_and_trust_no_search() {
    let repo = Tracked::new("");
    repo.nominate("a.md:1", &[]);
    for engine in [(); 3].map(|()| Running::start(repo.driveby(&["run", "--once"]))) {
        engine.wait().exits(0);
    }
    assert_eq!(repo.issues("all").len(), 1);
    let paths: Vec<_> = repo.proxy.take_exchanges().into_iter().map(|it| it.path).collect();
    assert!(paths.iter().any(|path| path.contains("/issues?")), "{paths:#?}");
    let is_a_search = |path: &String| ["/search", "?q=", "&q="].iter().any(|it| path.contains(it));
    assert!(!paths.iter().any(is_a_search), "{paths:#?}");
}

#[test]
fn while_issues_cannot_be_listed_none_is_filed_closed_or_given_up() {
    let repo = Tracked::new("");
    repo.open(Who::Writer, "b.md:1");
    repo.run_once();
    repo.nominate("a.md:1", &[]);
    repo.lose_the_reply_to("POST", "/issues");
    repo.call(&["run", "--once"]);
    assert_eq!(repo.issues("all").len(), 2);

    // The second is only the search for the issue whose reply was lost.
    for listing in ["/issues?", "created_by="] {
        repo.proxy.take_exchanges();
        repo.proxy.script(move |it| it.path.contains(listing).then_some(Fault::BadGatewayBefore));
        repo.later("+1m").call(&["run", "--once"]).exits(2);
        let exchanges = repo.proxy.take_exchanges();
        let about_issues = || exchanges.iter().filter(|it| it.path.contains("/issues"));
        assert!(about_issues().any(|it| it.fault.is_some()), "{exchanges:#?}");
        assert!(about_issues().all(|it| it.method == "GET"), "{exchanges:#?}");
        assert_eq!(repo.states(), ["proposed", "queued"]);
    }

    repo.proxy.calm();
    repo.later("+1m").run_once();
    let issues = repo.issues("all").into();
    assert_eq!(texts(&issues, "state"), ["open"; 2]);
    assert_eq!(repo.list()[1]["issue"], issues[1]["html_url"]);
}
