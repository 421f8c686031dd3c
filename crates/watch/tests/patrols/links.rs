use std::cell::RefCell;
use std::time::Duration;

use driveby_core::MemoryTree;
use driveby_watch::patrols::{Answer, LinkRules, Method, Rota, Strikes, Web, external_links};

use super::NONE;

const RULES: LinkRules<'_> =
    LinkRules { cap: 100, per_host: 100, pause: Duration::ZERO, ignore: &[] };

/// Answers by the URL's last word, with no network.
#[derive(Default)]
struct Scripted {
    asked: RefCell<Vec<String>>,
    rota: RefCell<Rota<Strikes>>,
    status_of_all: Option<u16>,
}

impl Web for Scripted {
    fn ask(&self, method: Method, url: &str) -> Answer {
        self.asked.borrow_mut().push(url.into());
        match (self.status_of_all, url.rsplit('/').next().unwrap()) {
            (Some(status), _) => Answer::Status(status),
            (_, "nowhere") => Answer::NoSuchHost,
            (_, "slow") => Answer::Silence,
            (_, "up") => Answer::Redirect("../x/./410#part".into()),
            (_, "loop") => Answer::Redirect("loop".into()),
            (_, "headless") => Answer::Status(if method == Method::Head { 404 } else { 200 }),
            (_, word) => Answer::Status(word.parse().unwrap_or(200)),
        }
    }
}

impl Scripted {
    /// The URLs that are dead after one more run.
    fn run(&self, urls: &[impl AsRef<str>], rules: &LinkRules<'_>) -> Vec<String> {
        let page: String = urls.iter().map(|url| format!("[a]({})\r\n", url.as_ref())).collect();
        self.asked.borrow_mut().clear();
        let tree = MemoryTree::of(&[("a.md", &page), ("vendor/b.md", "[a](http://v.lan/404)")]);
        let dead = external_links(&tree, self, rules, &mut self.rota.borrow_mut()).unwrap();
        dead.iter().map(|it| it.message.split(' ').nth(3).unwrap().into()).collect()
    }
}

#[test]
fn only_a_missing_page_or_host_is_dead_and_only_the_second_time() {
    let words = "200 401 403 404 410 429 500 503 headless loop nowhere slow up";
    let urls: Vec<_> =
        words.split(' ').map(|word| format!("http://h{word}.lan/a/{word}")).collect();
    let mut web = Scripted::default();
    assert_eq!(web.run(&urls, &RULES), NONE);
    let dead = [3, 4, 10, 12].map(|index| urls[index].as_str());
    assert_eq!(web.run(&urls, &RULES), dead);
    assert!(web.asked.borrow().contains(&"http://hup.lan/x/410".into()));
    web.status_of_all = Some(503);
    assert_eq!(web.run(&urls, &RULES), dead);
    web.status_of_all = Some(200);
    assert_eq!(web.run(&urls, &RULES), NONE);
}

#[test]
fn a_machine_that_can_look_up_no_name_finds_nothing_dead() {
    let (web, urls) = (Scripted::default(), ["http://a.lan/nowhere", "http://127.0.0.1/200"]);
    assert!((0..3).all(|_| web.run(&urls, &RULES).is_empty()));
}

#[test]
fn links_take_turns_and_a_host_that_asks_for_less_gets_it() {
    let web = Scripted::default();
    let urls =
        ["a.lan/a", "a.lan/b", "a.lan/c", "b.lan/a", "c.lan/a"].map(|it| format!("http://{it}"));
    let mut asked = Vec::new();
    for _ in 0..4 {
        web.run(&urls, &LinkRules { cap: 2, per_host: 1, ..RULES });
        let now = web.asked.take();
        assert!(now.len() == 2 && now[0][..12] != now[1][..12], "{now:?}");
        asked.extend(now);
    }
    assert!(urls.iter().all(|url| asked.contains(url)), "{asked:?}");

    web.run(&["http://a.lan/1/429", "http://a.lan/2/429"], &RULES);
    assert_eq!(web.asked.borrow().len(), 1);
}

#[test]
fn examples_templates_and_credentials_are_never_sent() {
    let (web, ignore) = (Scripted::default(), ["Quiet.lan".into(), "http://a.lan/no".into()]);
    let urls = "http://www.example.com/ http://a.lan/{id} http://u:p@a.lan/ ftp://a.lan/ \
                http://x.quiet.lan/ http://a.lan/no/1 HTTP://A.lan/é?a&amp;b#top";
    web.run(&Vec::from_iter(urls.split_whitespace()), &LinkRules { ignore: &ignore, ..RULES });
    assert_eq!(web.asked.take(), ["http://a.lan/%C3%A9?a&b"]);
}

#[test]
fn an_address_counts_in_running_text_but_not_in_code_or_as_a_label() {
    let markdown = "See http://a.lan/bare_one_, (http://a.lan/round) or <http://a.lan/angled>.\r\n\r\n\
                    [http://a.lan/label](http://a.lan/target) `http://a.lan/code`\r\n\r\n\
                    http://a.lan/<name>/x http://a.lan/{id} http://a.lan/more... <code>http://a.lan/tag</code>\r\n\r\n\
                    ```\r\nhttp://a.lan/block\r\n```\r\n";
    let rst = "See http://a.lan/plain. And `it <http://a.lan/named>`_, ``http://a.lan/code``::\n\n  \
               http://a.lan/block\n\n:code:`http://a.lan/role`\n";
    let (web, tree) = (Scripted::default(), MemoryTree::of(&[("a.md", markdown), ("b.rst", rst)]));
    external_links(&tree, &web, &RULES, &mut Rota::default()).unwrap();
    let mut asked = web.asked.take();
    asked.sort();
    let expected = ["angled", "bare_one_", "named", "plain", "round", "target"];
    assert_eq!(asked, expected.map(|it| format!("http://a.lan/{it}")));
}
