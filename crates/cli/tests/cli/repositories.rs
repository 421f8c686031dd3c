//! Repositories of every shape work, or say why not.

use crate::world::{MENDED, Repo, TYPO, World, text};

#[track_caller]
fn sweeps(repo: &Repo, default_branch: &str) {
    assert_eq!(repo.sweep()["branch"], default_branch);
    let branch = repo.only_branch();
    assert_eq!(repo.file_on(&branch, "a.md"), MENDED);
    let [parent, head] =
        [&format!("{branch}^"), default_branch].map(|r| repo.git(&["rev-parse", r]));
    assert_eq!(parent, head);
}

/// Its `verify` makes each fix need a checkout.
fn verified(options: &[&str]) -> World {
    let world = World::init(options);
    world.commit("Start");
    world.commit_files(&[("a.md", TYPO), (".driveby.toml", "verify = 'test -f a.md'\n")]);
    world
}

#[test]
fn an_empty_repository_and_a_plain_directory_say_why_not() {
    let world = World::init(&[]);
    world.write("a.md", TYPO);
    for args in [&["sweep"][..], &["nominate", "a.md:1", "typo"], &["checks"]] {
        world.call(args).fails(2, "no-default-branch").says("first commit");
        world.at(world.outside("user")).call(args).fails(2, "not-a-repository").says("-C DIR");
    }
    assert!(world.list().is_empty());
    world.run_once();
    world.ok(&[]);
}

#[test]
fn a_commit_with_no_files_has_nothing_to_find() {
    World::with(&[]).plain(&["sweep"]).exits(0).says("nothing found");
}

#[test]
fn shallow_partial_sparse_and_bare_clones_work() {
    for option in ["--depth=1", "--filter=blob:none", "--sparse", "--bare", "--no-checkout"] {
        let world = verified(&["-b", "main"]);
        world.git(&["config", "uploadpack.allowFilter", "true"]);
        let clone = world.clone_to("clone", &[option]);
        assert_eq!(clone.nominate("a.md:1", &[])["state"], "queued", "{option}");
        sweeps(&clone, "main");
        assert_eq!(clone.sweep()["shallow"], option == "--depth=1");
    }
}

#[test]
fn sha256_works_through_to_landing() {
    let world = verified(&["-b", "main", "--object-format=sha256"]);
    sweeps(&world, "main");
    world.git(&["merge", "--squash", &world.only_branch()]);
    world.commit("Tidy");
    world.run_once();
    assert_eq!(world.states(), ["landed"]);
}

#[test]
fn a_detached_head_works_on_the_default_branch_or_says_that_there_is_none() {
    let world = World::with(&[("a.md", TYPO)]);
    world.git(&["switch", "--detach"]);
    world.commit_files(&[("b.md", TYPO)]);
    sweeps(&world, "main");
    world.git(&["branch", "-D", "main"]);
    world.call(&["sweep"]).fails(2, "no-default-branch").says("git switch -c");
}

#[test]
fn a_default_branch_of_any_name_is_found_from_a_feature_branch_and_in_a_clone() {
    let world = World::init(&["-b", "réléase/2.x"]);
    world.commit_files(&[("a.md", TYPO)]);
    let clone = world.clone_to("clone", &[]);
    for repo in [&*world, &clone] {
        repo.git(&["switch", "-c", "a-feature"]);
        repo.commit_files(&[("b.md", TYPO)]);
        sweeps(repo, "réléase/2.x");
    }
}

#[test]
fn an_unclear_default_branch_is_asked_for_rather_than_guessed() {
    let world = World::init(&["-b", "one"]);
    world.git(&["config", "core.logAllRefUpdates", "false"]);
    world.commit_files(&[("a.md", TYPO)]);
    world.git(&["branch", "two"]);
    world.call(&["sweep"]).fails(2, "no-default-branch").says("driveby.defaultBranch");
    world.git(&["config", "driveby.defaultBranch", "three"]);
    world.call(&["sweep"]).fails(2, "no-default-branch").says("three");
    world.git(&["config", "driveby.defaultBranch", "two"]);
    sweeps(&world, "two");
}

#[test]
fn a_fetched_default_branch_counts_before_it_is_pulled() {
    let world = World::with(&[("a.md", MENDED)]);
    let clone = world.clone_to("clone", &[]);
    world.commit_files(&[("a.md", TYPO)]);
    clone.git(&["fetch"]);
    sweeps(&clone, "origin/main");
}

#[test]
fn a_linked_worktree_shares_its_findings_and_may_go_away() {
    let world = World::with(&[("a.md", TYPO)]);
    world.git(&["worktree", "add", "-b", "feature", "../linked"]);
    let first = world.at("../linked").nominate("a.md:1", &[]);
    assert_eq!(world.nominate("a.md:1", &[])["duplicate_of"], first["id"]);
    world.git(&["worktree", "remove", "../linked"]);
    world.at(world.outside("user")).run_once();
    assert_eq!(world.file_on(&world.only_branch(), "a.md"), MENDED);
}

#[test]
fn two_clones_are_one_repository_and_the_work_outlives_either() {
    let world = World::with(&[("a.md", TYPO)]);
    let (one, two) = (world.clone_to("one", &[]), world.clone_to("two", &[]));
    let first = one.nominate("a.md:1", &[]);
    assert_eq!(two.nominate("a.md:1", &[])["duplicate_of"], first["id"]);
    one.run_once();
    two.sweep();
    assert_eq!((one.branches().len(), two.branches().len()), (1, 0));
    two.plain(&[]).exits(0).says(one.dir.to_str().unwrap());

    std::fs::remove_dir_all(&one.dir).unwrap();
    two.run_once();
    assert_eq!(two.file_on(&two.only_branch(), "a.md"), MENDED);
}

#[test]
fn a_landing_is_seen_from_another_clone_while_the_first_is_stale() {
    let world = World::with(&[("a.md", TYPO)]);
    let (one, two) = (world.clone_to("one", &[]), world.clone_to("two", &[]));
    one.sweep();
    world.git(&["pull", one.dir.to_str().unwrap(), &one.only_branch()]);
    two.git(&["pull"]);
    two.run_once();
    assert_eq!(two.states(), ["landed"]);

    // Neither being behind nor having diverged is a revert.
    one.sweep();
    one.commit_files(&[("b.md", MENDED)]);
    one.git(&["fetch"]);
    one.sweep();
    assert_eq!(one.states(), ["landed"]);
}

#[test]
fn a_repository_keeps_its_findings_when_it_gains_a_remote_whose_password_is_never_shown() {
    let world = World::with(&[("a.md", TYPO)]);
    let first = world.nominate("a.md:1", &[]);
    world.git(&["remote", "add", "origin", "https://bot:hunter2@forge.invalid/Team/App.git"]);
    let again = world.nominate("a.md:1", &[]);
    assert_eq!(again["duplicate_of"], first["id"]);
    assert_eq!(again["repo"], "forge.invalid/team/app");
}

#[test]
fn a_repository_made_anew_in_the_same_place_is_swept_afresh() {
    let world = World::with(&[("a.md", TYPO)]);
    world.sweep();
    std::fs::remove_dir_all(world.dir.join(".git")).unwrap();
    world.git(&["init", "-b", "main"]);
    world.commit("Another start");
    sweeps(&world, "main");
}

#[test]
fn a_rewritten_default_branch_gets_a_branch_that_merges() {
    let world = World::with(&[("a.md", TYPO)]);
    world.sweep();
    world.git(&["commit", "--amend", "-m", "Another history"]);
    sweeps(&world, "main");
}

#[test]
fn one_broken_repository_does_not_stop_another() {
    let world = World::with(&[("a.md", TYPO)]);
    let other = world.clone_to("other", &[]);
    world.nominate("a.md:1", &[]);
    other.nominate("a.md:1", &[]);
    world.commit_files(&[(".driveby.toml", "verfy = 'true'\n")]);
    let error = other.call(&["run", "--once"]).fails(2, "bad-config").json();
    assert!(text(&error["error"]["message"]).contains(world.dir.to_str().unwrap()));
    assert_eq!((world.states(), other.states()), (vec!["queued".into()], vec!["proposed".into()]));
    assert_eq!(other.ok(&["list", "--all"]).as_array().unwrap().len(), 2);
}

#[test]
fn gits_variables_and_chatter_in_the_callers_shell_change_nothing() {
    let world = verified(&["-b", "main"]);
    let other = world.clone_to("other", &[]);
    let in_a_hook = world
        .with_env("GIT_DIR", other.dir.join(".git"))
        .with_env("GIT_INDEX_FILE", other.dir.join(".git/index"))
        .with_env("GIT_TRACE", "1");
    in_a_hook.sweep();
    assert_eq!((world.branches().len(), other.branches().len()), (1, 0));
    assert_eq!(other.git(&["status", "--porcelain"]), "");
}
