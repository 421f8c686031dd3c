//! A second repository, with hostile text in the fields that the busy scene leaves empty.

use driveby_core::{
    Actor, Breaker, Class, Demotion, Event, EventKind, Finding, FixedBy, IssueKey, IssueLink,
    Timestamp,
};
use driveby_store::Store;
use serde_json::{Value, json};

use super::hostile;
use super::scene::{PLUGIN, printing};
use crate::world::{Repo, TYPO, World, id, text};

/// On this page, an element that the selector finds must hold these words, made hostile.
pub(super) type Field = (String, &'static str, &'static str);

const FOR_THE_TRIAGER: &str = "the banner overlaps the total and the layout is broken";
const FOR_AN_OWNER: &str = "atlas tiles fail to load with error 500";
const UNDISTILLED: &str = "my editor froze again while it was indexing every vendored header \
                           under third party sources, so I had to restart it twice";

/// Without what a file or a branch cannot have in its name.
fn name(text: &str) -> String {
    hostile(text).replace(['/', ' '], "")
}

pub(super) fn add_to(world: &World) -> (Repo, Vec<Field>) {
    let repo = world.clone_to(&name("annex"), &[]);
    repo.git(&["remote", "remove", "origin"]);
    let gate = format!("auth/{}.sh", name("gate"));
    repo.commit_files(&[(&gate, "echo 1\n"), ("sum.sh", "echo 1\n"), ("a.md", TYPO)]);
    world.configure("");
    let drilled = repo.ok(&["drill", "--count", "1"]);
    world.configure(&config());

    for line in [FOR_THE_TRIAGER, FOR_AN_OWNER] {
        repo.three_say([line; 3]);
    }
    ["ada", "bo"].into_iter().for_each(|agent| repo.says(agent, &hostile(UNDISTILLED)));
    repo.run_once();
    // Their own words are plain: a release of words that look like an exploit stands in for triage.
    let [triaged, owned] = [FOR_THE_TRIAGER, FOR_AN_OWNER].map(|claim| {
        let draft = repo.list().into_iter().find(|it| it["claim"] == claim).unwrap();
        repo.ok(&["release", &id(&draft)])
    });
    let typo = repo.nominate("a.md:1", &["--check", "typo"]);
    let check = format!("grep -q 2 auth/gate* # {}", hostile("as in CI"));
    let sensitive = repo.nominate(&format!("{gate}:1"), &["--run", &check]);
    let refused = repo.nominate("sum.sh:1", &["--run", "grep -q 2 sum.sh"]);
    repo.run_once();

    for (branch, line) in [("left", "echo 3\n"), ("right", "echo 4\n")] {
        repo.git(&["switch", "-q", "-c", &name(branch), "main"]);
        repo.commit_files(&[(&gate, line)]);
    }
    repo.git(&["switch", "-q", "main"]);
    repo.ok(&["watch"]);
    store_what_comes_from_afar(world, &typo, &refused, drilled);
    repo.nominate("src/wait.sh:1", &["--run", "false"]);

    let page = |finding: &Value| format!("/findings/{}", id(finding));
    let fields = vec![
        (page(&triaged), ".reason", "Ask the designers"),
        (page(&triaged), ".timeline [data-is=triaged]", "Ask the designers"),
        ("/".into(), ".reason", "Ask the designers"),
        ("/findings".into(), ".rows .muted", "Ask the designers"),
        (page(&owned), ".facts", "for Mo"),
        (page(&owned), ".reason", "who owns maps"),
        (page(&sensitive), "dd code", "as in CI"),
        (page(&sensitive), ".proof .muted", "auth/gate"),
        (page(&sensitive), ".diff .file", "auth/gate"),
        (page(&refused), ".diff .added", "reversed"),
        (page(&refused), "dd", "javascript:hit=1"),
        (page(&typo), ".proof .yes", "with model"),
        (page(&typo), ".proof li:not(.yes)", "with model"),
        (page(&typo), "dd", "annex"),
        ("/".into(), "footer code", "annex"),
        ("/".into(), ".banner.bad", "annex"),
        ("/".into(), ".banner.warn", "Overloaded"),
        ("/".into(), ".picker option", "annex"),
        ("/clusters".into(), ".title", "restart it twice"),
        ("/insights?all=true".into(), ".grounds code", "left"),
        ("/insights?all=true".into(), ".grounds code", "auth/gate"),
        ("/autonomy".into(), "th", "annex"),
        ("/autonomy".into(), "dd", "Revert the typo"),
        ("/spend".into(), "th", "annex"),
    ];
    (repo, fields)
}

fn config() -> String {
    let held =
        json!({"verdict": "HOLD", "concern": "decision", "reason": hostile("Ask the designers")});
    let hidden = printing(format!("echo 2 # \u{202e} {}\n", hostile("reversed")));
    let fix =
        format!("if grep -q sum.sh; then {hidden} > sum.sh; else sed -i s/1/2/ auth/gate*; fi");
    let go = json!({"verdicts": [{"id": "1", "verdict": "GO", "reason": "as read"}]});
    let agents = [("triager", printing(held)), ("fixer", fix), ("reviewer", printing(go))];
    let agents = agents.map(|(role, run)| format!("agents.{role}.command = '''{run} '''\n"));
    let (maps, owner) = (json!(hostile("maps")), json!(hostile("Mo")));
    let workstream = format!("workstreams.{maps} = {{ owner = {owner}, words = ['atlas'] }}");
    format!("{}clusters.model = 'off'\n{PLUGIN}\n{workstream}\n", agents.concat())
}

fn just_now() -> Event {
    let at = Timestamp(std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64);
    Event { at, by: Actor::engine(), kind: EventKind::Filed, detail: String::new() }
}

fn store_of(world: &World) -> Store {
    Store::sqlite(&world.home().join("store.db")).unwrap()
}

/// As if the forge had given this address for the finding's pull request.
pub(crate) fn move_pull(world: &World, finding: &Value, url: &str) {
    let store = store_of(world);
    let repo = store.finding(id(finding).parse().unwrap()).unwrap().unwrap().record.repo;
    let old = store.open_proposals(repo).unwrap().remove(0);
    let mut new = old.record.clone();
    new.pull.as_mut().unwrap().link.as_mut().unwrap().url = url.into();
    store.write(|store| store.swap(&old, new.clone(), &just_now())).unwrap();
}

/// Changes a finding in the store, as no command would.
pub(crate) fn amend(world: &World, finding: &Value, change: impl FnOnce(&mut Finding)) {
    let store = store_of(world);
    let old = store.finding(id(finding).parse().unwrap()).unwrap().unwrap();
    let mut new = old.record.clone();
    change(&mut new);
    store.write(|store| store.swap(&old, new.clone(), &just_now())).unwrap();
}

/// What only a model's provider, a tracker, a revert on a forge or a failed drill would bring.
fn store_what_comes_from_afar(world: &World, fixed: &Value, filed: &Value, mut drilled: Value) {
    let store = store_of(world);
    let event @ Event { at, .. } = just_now();
    amend(world, fixed, |finding| {
        let proof = finding.proof.as_mut().unwrap();
        let review = proof.review.as_mut().unwrap();
        review.model = Some(hostile("model"));
        proof.fixed_by = FixedBy::Agent(review.clone());
    });
    let issue = IssueLink { key: IssueKey("7".into()), url: hostile("javascript:hit=1") };
    amend(world, filed, |finding| finding.issue = Some(issue));

    drilled["passed"] = false.into();
    let drills = json!({"last": {"at": at, "report": drilled}});
    store.write(|store| store.save_drills(text(&fixed["repo"]), &drills)).unwrap();
    let demotion = Demotion { class: Class::Typo, at, why: hostile("Revert the typo") };
    store.write(|store| store.demote(&demotion)).unwrap();
    let outage =
        Breaker { why: hostile("Overloaded"), until: Timestamp(at.0 + 86_400), outages: 1 };
    store.write(|store| store.save_breaker(Some(&outage), &event)).unwrap();
}
