//! A repository with something for every page, made by the real binary with commands for agents.

use driveby_core::Timestamp;
use driveby_store::Store;
use serde_json::{Value, json};

use crate::world::{Repo, World, id, text, write};

const SLOW: &str = "the nix flake check is slow and took forty minutes";
/// How many days ago, and how many of six agents said so.
const COMPLAINERS: [(u32, usize); 4] = [(7, 3), (6, 5), (5, 4), (4, 5)];
const SESSION: &str = "# Whether a session that began at $1 is still good at $2.\n\
                       is_live() {\n  [ $(($2 - $1)) -gt 3600 ]\n}\n";
const REVIEWER: &str = r#"{"verdicts": [{"id": "1", "verdict": "GO", "reason": "as read"},
                                        {"id": "2", "verdict": "GO", "reason": "as read"}]}"#;
pub(super) const PLUGIN: &str = "watch.plugins.deploys.run = 'cat signals.json || echo []'";

pub(super) struct Scene {
    pub world: World,
    /// Its patch is sensitive.
    pub held: String,
    /// The one that has had a fix, and that fix.
    pub cluster: String,
    pub landed: String,
}

/// A shell command that prints `text`, whatever is in it.
pub(crate) fn printing(text: impl ToString) -> String {
    format!(
        "printf '{}'",
        String::from_iter(text.to_string().bytes().map(|it| format!("\\{it:03o}")))
    )
}

/// `dress` is given each text that a stranger could have written.
pub(super) fn busy(dress: &dyn Fn(&str) -> String) -> Scene {
    let output = printing(dress("a fresh session is said to have expired"));
    let test = format!(". ./auth/session.sh\nis_live 100 160 || {{ {output}; exit 1; }}\n");
    let world = World::with(&[
        ("auth/session.sh", &format!("{SESSION}# {}\n", dress("Times are in seconds."))),
        ("tests/session.sh", &test),
        ("src/wait.sh", "echo 40\n"),
        ("tests/quick.sh", "[ \"$(sh src/wait.sh)\" = 1 ]\n"),
    ]);
    world.git(&["remote", "add", "origin", "https://git.example/acme/shop.git"]);
    world.git(&["config", "user.email", &dress("alice@example.com")]);
    world.configure(&config(dress));
    let (cluster, landed) = fix_what_agents_complain_of(&world, dress);

    let guide = format!("Read [how to install](docs/setup.md) first. {}\n", dress("Then go on."));
    let readme = "# Shop\n\nYou will recieve a mail for each order.\nEach is sent seperately.\n";
    let guide_name = format!("{}.md", dress("CONTRIBUTING").replace('/', ""));
    world.commit_files(&[("README.md", readme), (&guide_name, &guide)]);
    world.sweep();
    let claim = dress("Sessions are live only after they have expired");
    let nomination = ["nominate", "auth/session.sh:3", &claim, "--run", "sh tests/session.sh"];
    let held = world.by("claude-code").ok(&nomination);
    world.run_once();
    world.expect(&held, "held");

    write(&world.home().join("signals.json"), signals(dress).to_string().as_bytes());
    world.ok(&["watch"]);
    Scene { world, held: id(&held), cluster, landed }
}

fn config(dress: &dyn Fn(&str) -> String) -> String {
    let of_a_day = |(day, (_, said)): (usize, (u32, usize))| {
        (1..=said).map(move |nth| format!("l{}", 6 * day + nth))
    };
    let slow_lines = (0..).zip(COMPLAINERS).flat_map(of_a_day);
    let distilled = json!({"groups": [{
        "lines": Vec::from_iter(slow_lines),
        "title": dress("The flake check takes most of an hour"),
        "symptom": dress("Agents wait for it before each commit"),
        "repo": "r1",
        "next_step": dress("Time its steps"),
    }]});
    let investigated = json!({
        "repro": dress("Run the quick test"),
        "root_cause": dress("It waits for forty minutes"),
        "proposed_fix": dress("Wait for one"),
        "location": {"path": "src/wait.sh", "line": 1},
        "check": {"command": "sh tests/quick.sh"},
        "verdict": "AUTO-FIX",
        "concern": null,
        "test_is_defect": false,
        "same_cause_as": null,
    });
    let triaged = json!({"verdict": "INVESTIGATE", "reason": "Several agents say so"});
    let fix = "if grep -q session.sh; then sed -i s/-gt/-le/ auth/session.sh; \
               else echo 'echo 1' > src/wait.sh; fi";
    let agents = [
        ("distiller", printing(distilled)),
        ("triager", printing(triaged)),
        ("investigator", printing(investigated)),
        ("fixer", format!("{fix}; {}", printing(dress("I have changed one line.")))),
        ("reviewer", reviewing()),
    ];
    let agents = agents.map(|(role, run)| format!("agents.{role}.command = '''{run} '''\n"));
    format!("{}clusters.model = 'off'\n{PLUGIN}\n", agents.concat())
}

/// It says GO to one fix, or to the two typos.
fn reviewing() -> String {
    let two: Value = serde_json::from_str(REVIEWER).unwrap();
    let one = json!({"verdicts": [two["verdicts"][0]]});
    format!("if grep -q seperately; then {}; else {}; fi", printing(two), printing(one))
}

/// Six agents are at work for eight days. Half way, what most of them complain of is fixed.
fn fix_what_agents_complain_of(world: &World, dress: &dyn Fn(&str) -> String) -> (String, String) {
    let (clock, slow) = (world.later("+0"), dress(SLOW));
    // Early in a clock hour, so that each day's work falls within one.
    let shift = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() % 3600 + 3500;
    let days_ago =
        |days: u32| clock.with_env("FAKETIME", format!("-{}", u64::from(days) * 86_400 + shift));
    let work = |day: &Repo, complainers: usize| {
        for (nth, agent) in ["ada", "bo", "cy", "di", "ed", "flo"].into_iter().enumerate() {
            let other = ["docker pull hangs behind the proxy", "eslint prints 300 warnings"];
            day.says(agent, if nth < complainers { &slow } else { other[nth % 2] });
        }
    };
    for (days, complainers) in COMPLAINERS {
        work(&days_ago(days), complainers);
    }
    days_ago(4).run_once();
    let fix = world.list().remove(0);
    // Text that looks like an exploit holds it for a person.
    while world.show(&fix)["state"] == "held" {
        days_ago(4).ok(&["release", &id(&fix)]);
        days_ago(4).run_once();
    }
    world.git(&["merge", "--squash", text(&world.expect(&fix, "proposed")["branch"])]);
    world.commit("Wait less");
    days_ago(4).run_once();
    (1..=3).rev().for_each(|days| work(&days_ago(days), 0));
    let cluster = world.clusters().into_iter().find(|it| it["state"] == "resolved").unwrap();
    world.ok(&["clusters", "workaround", &id(&cluster), &dress("Run only the quick test")]);
    (id(&cluster), id(&fix))
}

fn signals(dress: &dyn Fn(&str) -> String) -> Value {
    let line = json!({"kind": "line", "path": "src/wait.sh", "line": 1, "text": dress("echo 1")});
    json!([{
        "key": "errors",
        "message": dress("Checkout errors have tripled since the last deploy"),
        "next_step": dress("Compare the time-outs of the two releases"),
        "urgency": "days",
        "evidence": [
            line,
            {"kind": "log", "excerpt": dress("payment gateway: timed out after 1 s")},
            {"kind": "ci", "url": dress("https://ci.example/runs/812").replace(' ', "/")},
            {"kind": "commit", "commit": "1f".repeat(20), "subject": dress("Wait less")},
            {"kind": "diff", "path": "src/wait.sh", "diff": dress("-echo 40\n+echo 1 # at once")},
        ],
    }, {
        "key": "flag",
        "message": dress("The flag `old-cart` has been off for 90 days"),
        "question": dress("Is it still needed?"),
        "next_step": "Remove it",
        "confidence": "possible",
        "urgency": "days",
        "evidence": [line],
    }])
}

/// With no agents, since the scene's reviewer says GO to anything.
pub(super) fn drill(world: &World) {
    let config = std::fs::read_to_string(world.home().join("config.toml")).unwrap();
    world.configure("");
    world.ok(&["drill"]);
    world.configure(&config);
}

/// Commands report no tokens, so these are charged by hand: so many on each of the past days.
pub(super) fn charge(world: &World, tokens_by_days_ago: &[u64]) {
    let store = Store::sqlite(&world.home().join("store.db")).unwrap();
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64;
    for (days, tokens) in (0..).zip(tokens_by_days_ago) {
        let at = Timestamp(now - days * 86_401);
        store.write(|store| store.begin_side_run(at, *tokens)).unwrap();
    }
}
