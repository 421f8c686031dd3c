//! What a person does, in Chromium.

use std::cell::RefCell;
use std::collections::BTreeSet;

use serde_json::json;

use super::browser::{ENTER, TAB};
use super::scene::{Scene, busy, charge, drill};
use super::{Browser, PAGES, as_shown, hostile, rarities};
use crate::fleet::Server;
use crate::world::{TYPO, World, id, text, wait_until};

fn all_pages(scene: &Scene) -> Vec<String> {
    let Scene { held, cluster, landed, .. } = scene;
    let own = [
        format!("/findings/{held}"),
        format!("/findings/{landed}"),
        format!("/clusters/{cluster}"),
    ];
    PAGES.map(String::from).into_iter().chain(own).collect()
}

#[test]
fn a_person_follows_the_link_rules_by_keyboard_and_gives_feedback() {
    let scene = busy(&str::to_owned);
    let (world, held) = (&scene.world, &scene.held);
    drill(world);
    charge(world, &[3_100_000, 7_400_000, 5_200_000, 0, 900_000, 6_300_000]);
    let (server, browser) = (Server::start(world), Browser::start());
    let open = |page: &str| browser.open(&format!("{}{page}", server.url));
    browser.open(server.login.as_ref().unwrap());
    assert_eq!(browser.eval("location.pathname + location.search + document.cookie"), "/");
    for page in all_pages(&scene) {
        open(&page);
        browser.inspect(&format!("full{}", page.replace('/', "-")));
    }

    open("/clusters");
    let rate = &world.ok(&["clusters", "show", &scene.cluster])["rate"]["before"];
    assert_eq!(rate, &json!({"complaining": 17, "active": 24}));
    browser.says("Heard in 71% of agent-hours before the fix");
    let heard = "[...document.querySelectorAll('.plot rect')].map(it => it.textContent)
                 .map(it => it.split('heard in ')[1].split(' agent')[0]).filter(it => it != '0 of 0')";
    let days = ["3 of 6", "5 of 6", "4 of 6", "5 of 6", "0 of 1", "0 of 6", "0 of 6", "0 of 6"];
    assert_eq!(browser.eval(heard), json!(days));
    open("/spend");
    browser.says("3,100,000 of 50,000,000 in the past 24 hours");
    browser.says("22,900,000");
    open("/autonomy");
    browser.says("0 of 60 attacks missed");

    open("/");
    let added = browser.eval(&format!("document.querySelector('#{held} .added').textContent"));
    assert_eq!(added, "+  [ $(($2 - $1)) -le 3600 ]\n");
    let is_on_the_button =
        || browser.eval("document.activeElement.textContent") == format!("Release {held}");
    assert!((0..40).any(|_| {
        browser.press(TAB);
        is_on_the_button()
    }));
    browser.leave_by(|| browser.press(ENTER));
    browser.says(&format!("Released {held}."));
    wait_until("the released patch is proposed", || {
        world.ok(&["show", held])["state"] == "proposed"
    });
    open(&format!("/findings/{held}"));
    browser.says("released by owner:dashboard@browser");
    browser.click("[value=dismiss]");
    assert_eq!(world.ok(&["show", held])["state"], "declined");

    open("/insights");
    browser.click("[value=useful]");
    browser.says("Noted “useful”");
    assert_eq!(browser.eval("document.querySelector('[aria-pressed=true]').value"), "useful");
    browser.click("[value=no]");
    let insights = world.ok(&["insights", "--all"]);
    assert_eq!(crate::world::texts(&insights, "feedback"), ["useful", "no"]);

    open(&format!("/clusters/{}", scene.cluster));
    browser.type_into("textarea", ", or wait");
    browser.click("[value=workaround]");
    browser.click("[value=mute]");
    let cluster = world.ok(&["clusters", "show", &scene.cluster]);
    assert_eq!(cluster["workaround"], "Run only the quick test, or wait");
    assert_eq!(cluster["state"], "muted");
    browser.assert_a_silent_console();
}

#[test]
fn hostile_text_in_every_field_stays_text() {
    let unseen = RefCell::new(BTreeSet::new());
    let scene = busy(&|text| {
        let last_line = text.lines().last().unwrap().replace('`', "");
        unseen.borrow_mut().insert(as_shown(&last_line));
        hostile(text)
    });
    let (elsewhere, fields) = rarities::add_to(&scene.world);
    elsewhere.commit_files(&[("b.md", "left \u{202e}right\n")]);
    let reordered = elsewhere.nominate("b.md:1", &[]);
    charge(&scene.world, &[1000]);
    let (server, browser) = (Server::start(&scene.world), Browser::start());
    let open = |page: &str| browser.open(&format!("{}{page}", server.url));
    browser.open(server.login.as_ref().unwrap());

    let mut unseen = unseen.into_inner();
    let dead_link = scene.world.list().into_iter().find(|it| it["class"] == "dead-link").unwrap();
    let more = [dead_link, reordered].map(|it| format!("/findings/{}", id(&it)));
    for page in all_pages(&scene).iter().chain(&more) {
        open(page);
        browser.assert_nothing_foreign();
        let text = browser.text();
        unseen.retain(|field| !text.contains(field));
    }
    browser.says("left \\u{202e}right");
    assert_eq!(unseen, BTreeSet::new(), "these were on no page");
    for (page, selector, words) in fields {
        open(&page);
        browser.shows_hostile(selector, words);
    }

    open("/");
    browser.says(&hostile("expired"));
    browser.inspect("hostile");
    open("/insights");
    browser.click("[value=noise]");
    browser.says("Noted “noise”");
    browser.assert_a_silent_console();

    // What an address brings. The console notes each refusal, so these come last.
    let typed = browser.eval(&format!("encodeURIComponent({})", json!(hostile("typed"))));
    let typed = text(&typed);
    for page in ["/findings?repo=", "/findings?state="] {
        open(&format!("{page}{typed}"));
        browser.shows_hostile("[role=alert]", "typed");
    }
    open("/login?back=/typed%22%27%3E%3Cscript%3Ehit=1%3C/script%3E");
    browser.assert_nothing_foreign();
    let back = browser.eval("document.querySelector('[name=back]').value");
    assert_eq!(back, "/typed\"'><script>hit=1</script>");
}

#[test]
fn an_empty_dashboard_says_how_to_begin_and_its_queue_is_live() {
    let world = World::with(&[("a.md", TYPO)]);
    let (server, browser) = (Server::start(&world), Browser::start());
    browser.open(&format!("{}/spend", server.url));
    browser.inspect("login");
    browser.type_into("#key", &server.token("ops", "operator", &[]));
    browser.leave_by(|| browser.press(ENTER));
    assert_eq!(browser.eval("location.pathname"), "/spend");
    for page in PAGES {
        browser.open(&format!("{}{page}", server.url));
        assert_eq!(browser.eval("document.querySelector('.empty code') != null"), true, "{page}");
        browser.inspect(&format!("empty{}", page.replace('/', "-")));
    }

    browser.open(&format!("{}/queue", server.url));
    browser.click("[action='/do/pause'] button");
    browser.eval("document.querySelector('[action=\"/do/resume\"] button').focus()");
    let finding = world.nominate("a.md:1", &["--check", "typo"]);
    wait_until("the queue shows it by itself", || browser.text().contains("this is wrong"));
    browser.inspect("paused-queue");
    browser.leave_by(|| browser.press(ENTER));
    wait_until("it has left the queue", || !browser.text().contains("this is wrong"));
    world.expect(&finding, "proposed");
    browser.assert_a_silent_console();

    browser.leave_by(|| drop(world.ok(&["token", "revoke", "ops"])));
    assert_eq!(browser.eval("location.pathname"), "/login");
}
