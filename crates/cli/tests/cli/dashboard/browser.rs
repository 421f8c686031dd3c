//! A real Chromium, through as much of WebDriver as these tests need.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::as_shown;
use crate::world::{text, wait_until};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                     --disable-background-networking --disable-component-update --no-proxy-server \
                     --disable-dev-shm-usage --hide-scrollbars";
pub(crate) const TAB: &str = "\u{e004}";
pub(crate) const ENTER: &str = "\u{e007}";

const AXE: &str = "const done = arguments[0];
    axe.run({preload: false}).then(({violations, passes}) => done({
        passes: passes.length,
        violations: violations.map(it => [it.id, it.impact, it.nodes.map(node => node.html)])}))";

pub(crate) struct Browser {
    driver: Child,
    session: String,
    _home: TempDir,
}

impl Browser {
    pub(crate) fn start() -> Self {
        let home = TempDir::new().unwrap();
        let mut driver = Command::new("chromedriver");
        driver.arg("--port=0").env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        driver.env("HOME", home.path()).env("TMPDIR", home.path());
        let driver = driver.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut driver = driver.spawn().expect("no chromedriver: `scripts/test` installs it");
        let mut said = BufReader::new(driver.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let port = said.find_map(|line| Some(line.split_once("successfully on port ")?.1.into()));
        let port: String = port.expect("chromedriver has not started");
        let session = format!("http://127.0.0.1:{}/session", port.trim_end_matches('.'));
        let mut browser = Self { driver, session, _home: home };
        // Its own sandbox does not start as root.
        let as_root = rustix::process::geteuid().is_root().then_some("--no-sandbox");
        let flags = Vec::from_iter(FLAGS.split_whitespace().chain(as_root));
        let wanted = json!({
            "goog:chromeOptions": {"args": flags},
            "goog:loggingPrefs": {"browser": "ALL"},
            "timeouts": {"script": 120_000},
        });
        let begun = browser.post("", json!({"capabilities": {"alwaysMatch": wanted}}));
        browser.session += &format!("/{}", text(&begun["sessionId"]));
        browser.become_a(Screen::Desktop);
        browser
    }

    fn agent() -> ureq::Agent {
        ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent()
    }

    fn try_post(&self, path: &str, body: Value) -> Result<Value, Value> {
        let request = Self::agent().post(format!("{}{path}", self.session));
        let mut answer = request.send(body.to_string()).unwrap();
        let said = answer.body_mut().with_config().read_to_vec().unwrap();
        let value = serde_json::from_slice::<Value>(&said).unwrap()["value"].take();
        if answer.status() == 200 { Ok(value) } else { Err(value) }
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        self.try_post(path, body).unwrap()
    }

    fn devtools(&self, command: &str, params: Value) -> Value {
        self.post("/goog/cdp/execute", json!({"cmd": command, "params": params}))
    }

    pub(crate) fn open(&self, url: &str) {
        self.post("/url", json!({"url": url}));
    }

    /// The value of an expression on the page.
    #[track_caller]
    pub(crate) fn eval(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    /// All of it, folded or not.
    pub(crate) fn text(&self) -> String {
        text(&self.eval("document.body.textContent")).into()
    }

    #[track_caller]
    pub(crate) fn says(&self, words: &str) {
        assert!(self.text().contains(words), "{words:?} is not in:\n{}", self.text());
    }

    /// No script has run on the page, and no text has become markup or a link that would run one.
    #[track_caller]
    pub(crate) fn assert_nothing_foreign(&self) {
        let foreign = "img:not([src^='/assets/']), script:not([src]), [onerror], [style], \
                       a:not([href^='/'], [href^='#'], [href^=http])";
        let found = format!("[typeof hit, document.querySelectorAll({foreign:?}).length]");
        assert_eq!(self.eval(&found), json!(["undefined", 0]), "{}", self.eval("location.href"));
    }

    /// An element that `selector` finds holds the hostile form of `words`, as text.
    #[track_caller]
    pub(crate) fn shows_hostile(&self, selector: &str, words: &str) {
        self.assert_nothing_foreign();
        let all = format!("[...document.querySelectorAll({selector:?})].map(it => it.textContent)");
        let (all, shown) = (self.eval(&all), as_shown(words));
        let is_there = all.as_array().unwrap().iter().any(|it| text(it).contains(&shown));
        assert!(is_there, "{shown} is in no `{selector}` on {}: {all}", self.eval("location.href"));
    }

    #[track_caller]
    fn element(&self, selector: &str) -> String {
        let found = self.post("/element", json!({"using": "css selector", "value": selector}));
        format!("/element/{}", text(found.as_object().unwrap().values().next().unwrap()))
    }

    #[track_caller]
    pub(crate) fn type_into(&self, selector: &str, keys: &str) {
        self.post(&format!("{}/value", self.element(selector)), json!({"text": keys}));
    }

    /// For what leads to another page.
    #[track_caller]
    pub(crate) fn click(&self, selector: &str) {
        let click = format!("{}/click", self.element(selector));
        self.leave_by(|| drop(self.post(&click, json!({}))));
    }

    pub(crate) fn press(&self, key: &str) {
        let stroke = ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key}));
        self.post("/actions", json!({"actions": [{"type": "key", "id": "k", "actions": stroke}]}));
    }

    pub(crate) fn leave_by(&self, act: impl FnOnce()) {
        self.eval("window.isLeft = true");
        act();
        let script = "return !window.isLeft && document.readyState == 'complete'";
        wait_until("the next page is there", || {
            self.try_post("/execute/sync", json!({"script": script, "args": []})) == Ok(true.into())
        });
    }

    fn become_a(&self, screen: Screen) {
        let (width, height, scheme) = match screen {
            Screen::Desktop => (1100, 760, "light"),
            Screen::DarkPhone => (360, 740, "dark"),
        };
        let size =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", size);
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        self.devtools("Emulation.setEmulatedMedia", json!({"features": features}));
    }

    /// On each screen the page must fit and have no axe finding, and the console must be silent.
    /// With DRIVEBY_SCREENSHOTS, its pictures go into that directory.
    #[track_caller]
    pub(crate) fn inspect(&self, name: &str) {
        let axe = "../../target/tools/web/node_modules/axe-core/axe.min.js";
        let axe = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(axe));
        let axe = axe.expect("no axe-core: run `scripts/check-web target/tools`");
        self.devtools("Runtime.evaluate", json!({"expression": axe}));
        for screen in [Screen::DarkPhone, Screen::Desktop] {
            self.become_a(screen);
            if let Some(dir) = std::env::var_os("DRIVEBY_SCREENSHOTS") {
                self.save_picture(&Path::new(&dir).join(format!("{name}-{screen:?}.png")));
            }
            let found = self.post("/execute/async", json!({"script": AXE, "args": []}));
            assert!(found["passes"].as_u64() > Some(5), "axe has not run: {found}");
            assert_eq!(found["violations"], json!([]), "{name} on {screen:?}");
            let overflow = self.eval("document.documentElement.scrollWidth - innerWidth");
            assert_eq!(overflow, 0, "{name} is wider than {screen:?}");
        }
        self.assert_a_silent_console();
    }

    #[track_caller]
    pub(crate) fn assert_a_silent_console(&self) {
        assert_eq!(self.post("/se/log", json!({"type": "browser"})), json!([]));
    }

    fn save_picture(&self, file: &Path) {
        let [width, height] = ["innerWidth", "document.documentElement.scrollHeight"];
        let (width, height) = (self.eval(width), self.eval(height));
        let clip = json!({"x": 0, "y": 0, "width": width, "height": height, "scale": 1});
        let whole = json!({"captureBeyondViewport": true, "clip": clip});
        let picture = self.devtools("Page.captureScreenshot", whole);
        crate::world::write(file, &BASE64_STANDARD.decode(text(&picture["data"])).unwrap());
    }
}

#[derive(Clone, Copy, Debug)]
enum Screen {
    Desktop,
    DarkPhone,
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = Self::agent().delete(&self.session).call();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
