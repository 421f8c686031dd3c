//! Revisions and rechecks run a repository's code, so they go to real workers too.

use driveby_testkit::{Temporal, Who};
use serde_json::json;

use super::Server;
use super::work_process::{Kit, TOOK, WorkProcess};
use crate::forge::{Hosted, REVIEWER, head, number};
use crate::world::{MENDED, TYPO, id, wait_until};

const CHECK: &str = "[checks.value]\nrun = 'grep -q 42 \"$DRIVEBY_PATH\"'\n";
const FIXER: &str = "echo \"42 # $(grep -Eo 'please say [a-z]+' | tail -n 1)\" > value.py";

#[test]
fn a_worker_fixes_revises_and_rechecks_with_agents_that_the_coordinator_only_names() {
    let files = [(".driveby.toml", CHECK), ("value.py", "41\n"), ("old.md", TYPO)];
    let (hosted, temporal) = (Hosted::with(&files), Temporal::start());
    let shared = format!(
        "[timing]\npoll = 1\n[temporal]\naddress = '{}'\n[agents.fixer]\n",
        temporal.address()
    );
    hosted.configure(&format!("{shared}command = 'false'\n[agents.reviewer]\ncommand = 'false'"));
    let finding = hosted.nominate("value.py:1", &["--check", "value"]);
    hosted.ok(&["release", &id(&finding)]);
    let mut server = Server::start_as(&hosted.world, &hosted);
    let (url, token) = (server.url.clone(), server.token("shed", "worker", &[]));
    let kit = Kit { url, token, config: format!("{shared}command = '''{FIXER}'''\n{REVIEWER}") };
    let worker = WorkProcess::start(&hosted.world, &kit, &[]);
    wait_until("a pull request is opened", || hosted.pulls("open").len() == 1);

    let first = hosted.only_pull();
    let review = json!({"event": "REQUEST_CHANGES", "body": "please say why"});
    hosted.gitea.api(Who::Writer, "POST", &format!("pulls/{}/reviews", number(&first)), review);
    wait_until("it is revised", || head(&hosted.reread(&first)) != head(&first));
    hosted.pull();
    assert_eq!(hosted.file_on(head(&hosted.reread(&first)), "value.py"), "42 # please say why\n");

    hosted.advance(&[("value.py", "42 # by hand\n")]);
    wait_until("it is obsolete", || hosted.show(&finding)["state"] == "obsolete");
    wait_until("the pull request is closed", || hosted.pulls("open").is_empty());
    assert_eq!(worker.attempts(TOOK).len(), 3, "{}", worker.log());

    // The worker follows the rename through the history that it has fetched.
    server.kill();
    hosted.ok(&["release", &id(&hosted.nominate("old.md:1", &["--check", "typo"]))]);
    hosted.git(&["mv", "old.md", "new.md"]);
    hosted.advance(&[]);
    server.restart();
    wait_until("the typo's pull request is opened", || hosted.pulls("open").len() == 1);
    hosted.pull();
    assert_eq!(hosted.file_on(head(&hosted.only_pull()), "new.md"), MENDED);
}
