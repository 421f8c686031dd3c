//! A model reads a warning before it interrupts.

use std::sync::{Mutex, mpsc};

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
    let script = ("tools/setup.sh", "echo ready\n");
    let world = World::with(&[("README.md", RUN_IT), script, ("app.py", "one\n")]);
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
fn the_rules_alone_decide_after_three_runs_without_a_verdict() {
    let world = with_an_oversight(&saying("Hm."));
    for (offset, exit) in [("+0h", 1), ("+1h", 0), ("+25h", 1)] {
        world.later(offset).plain(&["watch"]).exits(exit).says("1 left for the sceptic");
    }
    world.later("+50h").plain(&["watch"]).exits(1).says("README.md still uses it");
    assert_eq!(said(&world.later("+75h")), NONE);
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

/// What a watch says, if `meanwhile` happens while the sceptic reads for it and then upholds.
fn watch_around(world: &World, meanwhile: impl FnOnce(&Repo)) -> Value {
    let (go_on, held) = mpsc::channel::<()>();
    let (has_asked, asked) = mpsc::channel();
    let held = Mutex::new(held);
    let model = ScriptedModel::start(move |_| {
        has_asked.send(()).unwrap();
        held.lock().unwrap().recv().unwrap_err();
        Says::text(verdict("INTERRUPT"))
    });
    let repo = with_model(world, &model);
    let reading = Running::start(repo.driveby(&["--json", "watch"]));
    wait_until("the model is asked", || asked.try_recv().is_ok());
    meanwhile(&repo);
    drop(go_on);
    let watched = reading.wait().exits(0).json();
    assert_eq!(model.requests().len(), 1);
    watched["insights"].clone()
}

#[test]
fn another_watch_neither_waits_for_a_reading_nor_repeats_it() {
    let world = with_an_oversight("");
    configure(&world, "[agents.sceptic]\nbackend = 'claude-code'\n");
    sees(&world, "alpha", &[]);
    let told = watch_around(&world, |repo| {
        sees(&world, "alpha", &[pressing("meanwhile")]);
        assert_eq!(said(repo), ["meanwhile"]);
    });
    assert!(text(&told[0]["message"]).contains("README.md"), "{told}");
}

#[test]
fn what_has_changed_during_a_reading_is_left_to_a_watch_that_knows_of_it() {
    let world = with_a_conflict(CLAUDE);
    let told = watch_around(&world, |repo| {
        commit_on(repo, "left", &[("app.py", "not pushed\ntwo\nthree\n")]);
        assert_eq!(said(repo), NONE);
    });
    assert_eq!((told, said(&world).len()), (json!([]), 1));
}

fn commit_on(repo: &Repo, branch: &str, files: &[(&str, &str)]) {
    repo.git(&["switch", "-q", branch]);
    repo.commit_files(files);
    repo.git(&["switch", "-q", "main"]);
}

fn with_a_conflict(config: &str) -> World {
    let world = World::with(&[("app.py", "one\ntwo\nthree\n")]);
    world.configure(config);
    ["left", "right"].into_iter().for_each(|name| branch_off(&world, name));
    world
}

#[test]
fn for_a_conflict_it_gets_the_commits_and_changes_of_both_branches() {
    let (world, model) = (with_a_conflict(CLAUDE), answering(&verdict("INTERRUPT")));
    assert_eq!(said(&with_model(&world, &model)), ["left and right will conflict in app.py"]);
    let asked = model.requests()[0].text();
    for name in ["left", "right"] {
        for part in [
            format!("| app.py:1 on {name}: {name}"),
            format!("Work on {name}"),
            format!("| +{name}"),
        ] {
            assert!(asked.contains(&part), "{part}");
        }
    }
}

#[test]
fn a_doubted_conflict_is_read_again_after_a_week_and_not_after_each_commit() {
    let world = with_a_conflict(&saying(&verdict("QUIET")));
    assert_eq!(said(&world), NONE);
    world.configure(&saying(&verdict("INTERRUPT")));
    for (offset, expected) in [("+1h", 0), ("+8d", 1)] {
        let later = world.later(offset);
        for name in ["left", "right"] {
            commit_on(&later, name, &[("app.py", &format!("{name} {offset}\ntwo\nthree\n"))]);
        }
        assert_eq!(said(&later).len(), expected, "{offset}");
    }
}

#[test]
fn for_a_use_on_a_branch_it_gets_the_removal_and_the_branchs_change_to_that_file() {
    for (word, expected) in [("INTERRUPT", 1), ("QUIET", 0)] {
        let world = World::with(&[("tools/setup.sh", "echo ready\n")]);
        world.configure(CLAUDE);
        world.git(&["switch", "-q", "-c", "topic"]);
        world.commit_files(&[("start.sh", "sh tools/setup.sh\n"), ("other.txt", "unrelated\n")]);
        world.git(&["switch", "-q", "main"]);
        overlook(&as_developer(&world, "bob@example.com"));
        let model = answering(&verdict(word));
        assert_eq!(said(&with_model(&world, &model)).len(), expected);
        let asked = model.requests()[0].text();
        for part in ["| rename to tools/prepare.sh", "| +sh tools/setup.sh", "| other.txt"] {
            assert!(asked.contains(part), "{part}");
        }
        assert!(!asked.contains("+unrelated"));
    }
}

#[test]
fn a_clone_that_lacks_the_branches_leaves_the_reading_to_one_that_has_them() {
    let world = World::with(&[("app.py", "one\ntwo\nthree\n")]);
    world.configure(&saying(&verdict("INTERRUPT")));
    let [with, without] = ["with", "without"].map(|name| world.clone_to(name, &[]));
    ["left", "right"].into_iter().for_each(|name| branch_off(&with, name));
    with.ok(&["pause"]);
    assert_eq!(said(&with), NONE);
    with.ok(&["resume"]);
    without.plain(&["watch"]).exits(0).says("1 left for the sceptic");
    assert_eq!(said(&with).len(), 1);
}

#[test]
fn a_conflict_that_spreads_to_another_file_is_read_again_after_a_day() {
    let world = with_a_conflict(&saying(&verdict("QUIET")));
    assert_eq!(said(&world), NONE);
    world.configure(&saying(&verdict("INTERRUPT")));
    for name in ["left", "right"] {
        commit_on(&world, name, &[("more.py", &format!("{name}\n"))]);
    }
    assert_eq!((said(&world).len(), said(&world.later("+25h")).len()), (0, 1));
}

#[test]
fn a_doubted_conflict_does_not_count_as_a_warning_of_that_file() {
    for is_given_up in [false, true] {
        let world = with_a_conflict(&saying(&verdict("QUIET")));
        assert_eq!(said(&world), NONE);
        if is_given_up {
            world.git(&["branch", "-D", "right"]);
            assert_eq!(said(&world), NONE);
        }
        world.configure(&saying(&verdict("INTERRUPT")));
        branch_off(&world, "third");
        assert_eq!(said(&world).len(), 1, "{is_given_up}");
    }
}
