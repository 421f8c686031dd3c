//! Which commits and branches a watch reads.

use super::*;
use crate::world::{Running, TYPO, wait_until};

const INVARIANT: (&str, &str) = (
    ".driveby.toml",
    "[[watch.invariants]]\npaths = ['schema.md']\nrule = 'The client follows'\nchanges_with = ['client.py']\n",
);

fn signals(repo: &Repo) -> Vec<String> {
    texts(&repo.ok(&["insights", "--all"]), "signal").into_iter().map(Into::into).collect()
}

#[test]
fn a_first_watch_looks_back_only_a_little() {
    for (later_commits, expected) in [(2, 1), (20, 0)] {
        let world = World::with(&[INVARIANT, ("schema.md", "one\n")]);
        world.commit_files(&[("schema.md", "two\n")]);
        (0..later_commits)
            .for_each(|_| drop(world.git(&["commit", "--allow-empty", "-m", "More"])));
        assert_eq!(said(&world).len(), expected);
    }
}

#[test]
fn a_force_push_withdraws_what_it_undid_even_if_the_old_head_is_gone() {
    let world = World::with(&[INVARIANT, ("schema.md", "one\n")]);
    said(&world);
    world.commit_files(&[("schema.md", "two\n")]);
    assert_eq!(said(&world).len(), 1);
    world.commit_files(&[("other.py", "x\n")]);
    assert_eq!((said(&world).len(), signals(&world)), (0, vec!["broken-assumption".into()]));
    world.git(&["reset", "--hard", "HEAD~2"]);
    world.commit_files(&[("other.py", "y\n")]);
    world.git(&["reflog", "expire", "--expire=now", "--all"]);
    world.git(&["gc", "--quiet", "--prune=now"]);
    assert_eq!((said(&world).len(), signals(&world).len()), (0, 0));
}

#[test]
fn our_own_branches_and_commits_are_no_news() {
    let world = World::with(&[INVARIANT, ("schema.md", TYPO)]);
    world.configure("[style]\nbranch = 'bot/{id}'\n");
    let ours = text(&world.sweep()["findings"][0]["branch"]).to_owned();
    world.git(&["switch", "-q", "-c", "topic"]);
    world.commit_files(&[("schema.md", "Rewritten.\n")]);
    world.git(&["switch", "-q", "main"]);
    assert_eq!(said(&world), NONE);
    world.git(&["branch", "-D", "topic"]);
    world.git(&["merge", &ours]);
    assert_eq!(said(&world), NONE);
}

#[test]
fn a_conflict_is_for_those_whose_branch_it_is_and_no_other_clone_withdraws_it() {
    let world = watched("");
    let bob = as_developer(&world.clone_to("bob", &[]), "bob@example.com");
    world.git(&["remote", "add", "origin", &bob.git(&["remote", "get-url", "origin"])]);
    branch_off(&world, "left");
    branch_off(&world, "right");
    assert!(said(&world)[0].contains("app.py"));
    assert_eq!(said(&bob), NONE);
    assert_eq!([signals(&world), signals(&bob)], [["conflict"]; 2]);
    world.git(&["branch", "-D", "right"]);
    said(&world);
    assert_eq!(signals(&world), NONE);
}

#[test]
fn a_watch_with_nothing_new_starts_few_gits_and_writes_nothing() {
    let world = World::with(&[("app.py", "one\ntwo\nthree\n")]);
    branch_off(&world, "left");
    branch_off(&world, "right");
    assert_eq!(said(&world).len(), 1);
    let (trace, store) = (world.outside("trace"), world.home().join("store.db"));
    let before = std::fs::read(&store).unwrap();
    world.with_env("GIT_TRACE", &trace).plain(&["watch"]).exits(0).says("Nothing new.");
    let trace = std::fs::read_to_string(trace).unwrap();
    assert!((1..=5).contains(&trace.matches("built-in: git").count()), "{trace}");
    assert!(before == std::fs::read(&store).unwrap());
}

#[test]
fn run_watches_the_clones_that_a_person_has_watched() {
    let world = World::with(&[INVARIANT, ("schema.md", "one\n"), ("app.py", "one\ntwo\nthree\n")]);
    world.configure("[watch]\nevery = 0\n");
    said(&world);
    world.ok(&["watch", "--stop"]);
    world.commit_files(&[("schema.md", "two\n")]);
    world.run_once();
    assert_eq!(signals(&world), NONE);
    said(&world);
    world.commit_files(&[("client.py", "two\n")]);
    world.run_once();
    assert_eq!(signals(&world), NONE);

    let _engine = Running::start(world.driveby(&["run"]));
    world.commit_files(&[("schema.md", "three\n")]);
    wait_until("the engine sees the commit", || signals(&world) == ["broken-assumption"]);
    assert_eq!(said(&world).len(), 1);
}

#[test]
fn a_person_learns_that_a_clone_is_not_watched_and_then_what_waits_there() {
    let world = World::with(&[("app.py", "one\ntwo\nthree\n")]);
    world.plain(&[]).exits(0).says("not watched; `driveby watch`");
    world.plain(&["doctor"]).says("run `driveby watch` here once");
    world.plain(&["watch"]).exits(0).says("From now on");
    world.plain(&["doctor"]).says("`driveby run` watches this clone");
    branch_off(&world, "left");
    branch_off(&world, "right");
    world.plain(&["run", "--once"]).exits(0).says("new insights in");
    assert!(!world.plain(&[]).says("will conflict in app.py").stdout.contains("not watched"));
    world.plain(&["next"]).says("app.py:1 on left");
    assert_eq!(said(&world).len(), 1);
    world.plain(&["watch"]).says("Nothing new. 1 insight stands");
}

#[test]
fn a_standing_engine_watches_while_an_attempt_is_in_flight() {
    let world = watched("every = 0");
    said(&world);
    world.ok(&["nominate", "app.py:1", "It is slow", "--run", "sleep 600"]);
    let _engine = Running::start(world.driveby(&["run"]));
    wait_until("the attempt starts", || world.list()[0]["state"] == "working");
    branch_off(&world, "left");
    branch_off(&world, "right");
    wait_until("the engine sees the branches", || signals(&world).contains(&"conflict".into()));
    assert_eq!(world.list()[0]["state"], "working");
}

#[test]
fn a_bug_that_an_open_branch_mends_is_logged_and_not_said() {
    let (risky, safe) = ("rules = yaml.load(text)\n", "rules = yaml.safe_load(text)\n");
    for (on_the_branch, expected) in [(safe, 0), ("rules = yaml.load(text)\nmore()\n", 1)] {
        let world = World::with(&[("a.py", risky), ("b.py", risky)]);
        world.git(&["switch", "-q", "-c", "topic"]);
        world.commit_files(&[("b.py", on_the_branch)]);
        world.git(&["switch", "-q", "main"]);
        world.write("a.py", safe);
        world.commit("Fix unsafe parsing");
        assert_eq!((said(&world).len(), signals(&world)), (expected, vec!["bug-family".into()]));
    }
}

#[test]
fn run_leaves_an_author_time_to_finish_and_a_person_who_asks_is_told_at_once() {
    let (now, long_ago) = (None, Some("2020-01-01T00:00:00Z"));
    for (config, committed, is_held) in
        [("", now, true), ("", long_ago, false), ("settle = 0", now, false)]
    {
        let world = World::with(&[INVARIANT, ("schema.md", "one\n")]);
        world.configure(&format!("[watch]\n{config}\n"));
        said(&world);
        let dated = committed.map(|date| world.with_env("GIT_COMMITTER_DATE", date));
        dated.as_ref().unwrap_or(&world).commit_files(&[("schema.md", "two\n")]);
        world.run_once();
        let action = if is_held { "silent" } else { "notify" };
        assert!(listed(&world, &["--all"])[0].starts_with(action), "{config} {committed:?}");
        assert_eq!(said(&world).len(), 1);
    }
}

#[test]
fn run_leaves_two_days_to_whoever_pushes_directly() {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    for (subject, hours_ago, action) in
        [("Move", 4, "silent"), ("Move (#7)", 4, "notify"), ("Move", 49, "notify")]
    {
        let world = World::with(&[("tools/a.py", "x = 1\n"), ("run.sh", "python tools/a.py\n")]);
        said(&world);
        world.git(&["mv", "tools/a.py", "tools/b.py"]);
        let date = format!("{} +0000", now - hours_ago * 3600);
        world.with_env("GIT_COMMITTER_DATE", &date).commit(subject);
        world.run_once();
        assert!(listed(&world, &["--all"])[0].starts_with(action), "{subject} {hours_ago}");
    }
}
