use driveby_core::IssueKey;
use driveby_testkit::Who;
use serde_json::json;

use super::Tested;
use crate::dashboard::{Browser, amend, hostile, move_pull, printing};
use crate::fleet::Server;
use crate::world::{id, wait_until};

#[test]
fn the_dashboard_follows_a_session_and_links_to_its_pull_request() {
    let pool = Tested::new("");
    pool.ok(&["pool", "arm", "--interval", "1s"]);
    pool.ok(&["pool", "lock", "cart"]);
    let (server, browser) = (Server::start_as(&pool.world, &pool), Browser::start());
    browser.open(&format!("{}&back=/queue", server.login.as_ref().unwrap()));
    browser.says("cart is locked");
    let title = "The widget-sum total is <b>off</b>";
    let issue = pool.file(Who::Writer, title, "It prints one where <i>two</i> is expected.");
    wait_until("the pool shows its fix", || browser.text().contains("proposed"));
    browser.says(title);
    browser.inspect("pool");

    browser.click("#live .title a");
    browser.says("where <i>two</i> is");
    browser.says(&format!("/issues/{issue}"));
    browser.click("nav a");
    let pull = browser.eval("document.querySelector('a.button').href");
    assert_eq!(pull, pool.list()[0]["pull"]);
    browser.inspect("pull");

    pool.ok(&["pause"]);
    move_pull(&pool.world, &pool.list()[0], &hostile("https://forge.example/8"));
    browser.click("nav a");
    browser.shows_hostile("h3 a", "https://forge.example/8");
    browser.open(&format!("{}/findings/{}", server.url, id(&pool.list()[0])));
    browser.shows_hostile("dd a", "https://forge.example/8");
}

#[test]
fn hostile_text_in_a_session_stays_text() {
    let pool = Tested::new("");
    let (surface, base) = (hostile("till"), hostile("rc").replace(' ', ""));
    let config = format!("[surfaces]\n{} = ['src/cart.sh']\n", json!(surface));
    pool.commit_files(&[(".driveby.toml", &config)]);
    pool.push("main");
    pool.push(&format!("main:refs/heads/{base}"));
    pool.ok(&["pool", "arm", "--base", &base]);
    pool.ok(&["pool", "lock", &surface, "--by", &hostile("Mo")]);
    let issue = pool.file(Who::Writer, &hostile("The total is off"), &hostile("It prints one"));
    pool.say(Who::Writer, issue, &hostile("So it does for me"));
    let held = json!({"verdict": "HOLD", "concern": "decision", "reason": hostile("Ask Mo")});
    pool.configure(&format!("agents.triager.command = '''{} '''", printing(held)));
    pool.report(Who::Writer, "list", "");
    pool.run_once();

    let (server, browser) = (Server::start_as(&pool.world, &pool), Browser::start());
    browser.open(&format!("{}&back=/queue", server.login.as_ref().unwrap()));
    browser.shows_hostile(".facts code", "rc");
    browser.shows_hostile(".reason code", "till");
    browser.shows_hostile(".reason", "locked by Mo");
    browser.shows_hostile("#live .title", "The total is off");
    browser.shows_hostile("#live .facts", "Ask Mo");
    browser.open(&format!("{}/findings/{}", server.url, id(&pool.list()[0])));
    browser.shows_hostile("blockquote", "It prints one");
    browser.shows_hostile("blockquote", "So it does for me");

    // Gitea numbers its issues, but another tracker names them as it likes.
    pool.ok(&["pause"]);
    let key = IssueKey(hostile("ENG-7"));
    amend(&pool.world, &pool.list()[0], |it| it.issue.as_mut().unwrap().key = key);
    browser.open(&format!("{}/queue", server.url));
    browser.shows_hostile("#live .facts", "ENG-7");
    browser.assert_a_silent_console();
}
