use driveby_testkit::Who;

use super::Tested;
use crate::dashboard::Browser;
use crate::fleet::Server;
use crate::world::wait_until;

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
}
