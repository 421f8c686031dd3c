//! A model reads what a commit overlooked, before that interrupts.

use driveby_testkit::{Reply as Says, ScriptedModel};

use super::*;
use crate::agents::with_model;
use crate::world::{Running, wait_until};

const RUN_IT: &str = "Set it up:\n\n```sh\nsh tools/setup.sh\n```\n";
const CLAUDE: &str = "agent = 'claude-code'\n";

fn verdict(word: &str) -> String {
    json!({"verdict": word, "reason": "Nobody sets it up\nby hand."}).to_string()
}

fn answering(answer: &str) -> ScriptedModel {
    let answer = answer.to_owned();
    ScriptedModel::start(move |_| Says::text(&answer))
}

fn in_order(config: &str) -> World {
    let world = World::with(&[("README.md", RUN_IT), ("tools/setup.sh", "echo ready\n")]);
    world.configure(config);
    world
}

/// Moves the script that the README runs.
fn overlook(repo: &Repo) {
    repo.git(&["mv", "tools/setup.sh", "tools/prepare.sh"]);
    repo.commit("Give the script a truer name");
}

fn with_an_oversight(config: &str) -> World {
    let world = in_order(config);
    overlook(&world);
    world
}

fn explained(repo: &Repo) -> Value {
    repo.ok(&["insights", "--explain", &id(&repo.ok(&["insights", "--all"])[0])])
}

#[test]
fn each_cli_gets_the_warning_with_its_history_and_is_asked_once() {
    for backend in ["claude-code", "codex"] {
        let world = with_an_oversight(&format!("agent = '{backend}'"));
        world.git(&["switch", "-q", "-c", "manual"]);
        world.commit_files(&[("README.md", "Nothing to set up.\n")]);
        world.git(&["switch", "-q", "main"]);
        let model = answering(&verdict("INTERRUPT"));
        let repo = with_model(&world, &model);
        assert_eq!((said(&repo).len(), said(&repo).len()), (1, 0));
        let [request] = &model.requests()[..] else { panic!("{backend} was not asked once") };
        for part in [
            "You are the sceptic",
            "| README.md:4: sh tools/setup.sh",
            "| Give the script a truer name",
            "| rename to tools/prepare.sh",
            "| manual: ",
        ] {
            assert!(request.text().contains(part), "{backend}: {part}");
        }
    }
}

#[test]
fn what_it_doubts_stays_silent_until_another_file_is_cited() {
    let world = with_an_oversight(CLAUDE);
    let model = answering(&verdict("QUIET"));
    let repo = with_model(&world, &model);
    assert_eq!(said(&repo), NONE);
    let shown = explained(&repo);
    assert_eq!(shown["action"], "silent");
    repo.plain(&["insights", "--explain", &id(&shown)]).says("Nobody sets it up by hand.");
    assert_eq!(explained(&repo.with_env("CLAUDECODE", "1"))["sceptic"], Value::Null);

    // The verdict holds where no sceptic can run, too.
    world.commit_files(&[("README.md", &format!("# Shop\n\n{RUN_IT}"))]);
    assert_eq!((said(&repo), said(&world), model.requests().len()), (vec![], vec![], 1));

    world.git(&["mv", "tools/prepare.sh", "tools/setup.sh"]);
    world.commit_files(&[("Makefile", "all:\n\tsh tools/setup.sh\n")]);
    said(&repo);
    world.git(&["mv", "tools/setup.sh", "tools/prepare.sh"]);
    world.commit("Rename it after all");
    assert_eq!(said(&with_model(&world, &answering(&verdict("INTERRUPT")))).len(), 1);
}

#[test]
fn it_reads_the_default_branch_and_can_change_nothing() {
    let look = "test -f tools/prepare.sh && ! test -e private && ! touch README.md 2>/dev/null";
    let command = format!("{look} && printf %s '{}'", verdict("INTERRUPT"));
    let world = with_an_oversight(&format!("[agents.sceptic]\ncommand = {}", json!(command)));
    world.write("private", "not committed\n");
    assert_eq!(said(&world).len(), 1);
}

#[test]
fn an_answer_that_does_not_count_is_a_fault_and_is_paid_for_once_a_day() {
    let world = with_an_oversight(CLAUDE);
    let model = answering("It seems fine to me.");
    let repo = with_model(&world, &model);
    repo.plain(&["watch"]).exits(1).says("gave no verdict");
    assert_eq!((said(&repo), model.requests().len()), (vec![], 1));
    assert!(text(&explained(&repo)["sceptic"]).contains("one JSON object"));

    world.configure(&saying(&verdict("INTERRUPT")));
    assert_eq!((said(&world).len(), said(&world.later("+25h")).len()), (0, 1));
}

#[test]
fn it_waits_for_the_budget_and_through_a_pause() {
    let world = with_an_oversight(&format!("{CLAUDE}[budget]\nrepo_per_day = 0\n"));
    let model = answering(&verdict("INTERRUPT"));
    let repo = with_model(&world, &model);
    repo.plain(&["watch"]).exits(1).says("waits for its budget");
    world.configure(CLAUDE);
    repo.ok(&["pause"]);
    assert_eq!((said(&repo), model.requests().len()), (vec![], 0));
    repo.ok(&["resume"]);
    assert_eq!(said(&repo).len(), 1);
}

#[test]
fn the_rules_alone_decide_where_it_cannot_run_or_has_no_say() {
    assert_eq!(said(&with_an_oversight(CLAUDE)).len(), 1, "it has no key");

    let model = answering(&verdict("QUIET"));
    let off = with_an_oversight(&format!("{CLAUDE}[agents.sceptic]\nbackend = 'none'\n"));
    assert_eq!(said(&with_model(&off, &model)).len(), 1);

    let invariant = "[[watch.invariants]]\npaths = ['schema.md']\nrule = 'The client follows'\n\
                     changes_with = ['client.py']\n";
    let declared = World::with(&[(".driveby.toml", invariant), ("schema.md", "one\n")]);
    declared.configure(CLAUDE);
    declared.commit_files(&[("schema.md", "two\n")]);
    assert_eq!((said(&with_model(&declared, &model)).len(), model.requests().len()), (1, 0));
}

/// A sceptic that needs no model.
fn saying(answer: &str) -> String {
    format!("[agents.sceptic]\ncommand = {}\n", json!(format!("printf %s '{answer}'")))
}

#[test]
fn it_is_asked_no_more_after_three_runs_without_a_verdict() {
    let world = with_an_oversight(&saying("Hm."));
    for (offset, exit) in [("+0h", 1), ("+25h", 1), ("+50h", 1), ("+75h", 0)] {
        world.later(offset).plain(&["watch"]).exits(exit).says("1 left for the sceptic");
    }
}

#[test]
fn a_doubt_lapses_after_a_week_only_if_a_branch_was_mending_it() {
    for (is_in_hand, expected) in [(true, 1), (false, 0)] {
        let world = with_an_oversight(&saying(&verdict("QUIET")));
        world.git(&["switch", "-q", "-c", "manual"]);
        world.commit_files(&[(if is_in_hand { "README.md" } else { "NOTES" }, "Nothing.\n")]);
        world.git(&["switch", "-q", "main"]);
        assert_eq!(said(&world), NONE);
        world.configure(&saying(&verdict("INTERRUPT")));
        assert_eq!(said(&world.later("+6d")), NONE);
        assert_eq!(said(&world.later("+8d")).len(), expected);
    }
}

#[test]
fn a_lesser_warning_does_not_take_the_budget_while_it_reads() {
    for (word, expected) in [("INTERRUPT", "README.md"), ("QUIET", "lesser")] {
        let world = with_an_oversight("");
        configure(&world, &format!("daily_budget = 1\n{}", saying(&verdict(word))));
        sees(&world, "alpha", &[pressing("lesser")]);
        let [told] = said(&world).try_into().unwrap();
        assert!(told.contains(expected), "{told}");
    }
}

#[test]
fn a_key_that_the_commit_removed_is_not_shown_wherever_the_diff_is_cut() {
    let body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n";
    let [begin, end] = ["BEGIN", "END"].map(|it| format!("-----{it} PRIVATE KEY-----\n"));
    let keys = format!("{begin}{}{end}", body.repeat(25)).repeat(12);
    let world =
        World::with(&[("README.md", RUN_IT), ("tools/setup.sh", "true\n"), ("a.pem", &keys)]);
    world.configure(CLAUDE);
    world.git(&["mv", "tools/setup.sh", "tools/prepare.sh"]);
    world.git(&["rm", "a.pem"]);
    world.commit("Tidy");
    let model = answering(&verdict("INTERRUPT"));
    assert_eq!(said(&with_model(&world, &model)).len(), 1);
    let asked = model.requests()[0].text();
    assert!(asked.contains("a.pem") && !asked.contains(&body[..20]));
}

#[test]
fn a_shell_without_the_key_leaves_the_reading_to_a_running_engine() {
    let (world, model) = (in_order(CLAUDE), answering(&verdict("QUIET")));
    said(&world);
    overlook(&world);
    let _engine = Running::start(with_model(&world, &model).driveby(&["run"]));
    wait_until("the engine sees the commit", || listed(&world, &["--all"]).len() == 1);
    assert_eq!(said(&world), NONE);
}

#[test]
fn a_clone_that_lacks_the_commit_leaves_the_reading_to_one_that_has_it() {
    let world = in_order(&saying(&verdict("INTERRUPT")));
    let [ahead, behind] = ["ahead", "behind"].map(|name| world.clone_to(name, &[]));
    overlook(&ahead);
    ahead.ok(&["pause"]);
    assert_eq!(said(&ahead), NONE);
    ahead.ok(&["resume"]);
    behind.plain(&["watch"]).exits(0).says("1 left for the sceptic");
    assert_eq!(said(&ahead).len(), 1);
}
