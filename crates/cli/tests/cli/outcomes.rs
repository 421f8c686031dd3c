//! What people do with a proposed branch, and what driveby makes of it.

use crate::world::{MENDED, TYPO, World, id, text};

const FILES: [&str; 3] = ["a.md", "b.md", "c.md"];

/// One branch that fixes a typo in each of the first `count` files, after which `main` moved on.
fn proposed(count: usize) -> (World, String) {
    let files: Vec<_> = FILES[..count].iter().map(|path| (*path, TYPO)).collect();
    let world = World::with(&files);
    world.sweep();
    world.commit_files(&[("other.txt", "Something else.\n")]);
    let branch = world.only_branch();
    (world, branch)
}

fn witnesses(world: &World) -> String {
    world.git(&["for-each-ref", "refs/driveby"])
}

#[test]
fn every_way_of_merging_lands_the_findings_whether_or_not_the_branch_is_kept() {
    let ways = [
        "git merge --no-edit $B",
        "git merge --squash $B && git commit --no-edit",
        "git merge --squash $B && git commit -m 'Tidy up'",
        "git rebase main $B && git switch main && git merge --ff-only $B",
        "git cherry-pick main..$B",
        "git merge --squash $B && git commit -m Tidy && git mv a.md z.md && git commit -m Move",
        "git mv a.md z.md && git commit -m Move && git merge --squash $B && git commit -m Tidy",
    ];
    for (way, (count, then)) in
        ways.iter().flat_map(|way| [(way, (1, "git branch -D $B")), (way, (2, "true"))])
    {
        let (world, branch) = proposed(count);
        let mut merge = world.with_env("B", &branch).command("sh");
        assert!(merge.args(["-c", &format!("{way} && {then}")]).output().unwrap().status.success());
        world.run_once();
        assert_eq!(world.states(), vec!["landed"; count], "{way} && {then}");
        assert_eq!(witnesses(&world), "");
    }
}

#[test]
fn picking_one_commit_lands_one_finding_and_deleting_the_branch_declines_the_rest() {
    let (world, branch) = proposed(3);
    world.git(&["cherry-pick", &format!("{branch}^")]);
    world.run_once();
    assert_eq!(world.states(), ["proposed", "landed", "proposed"]);
    world.git(&["branch", "-D", &branch]);
    world.sweep();
    assert_eq!(world.states(), ["declined", "landed", "declined"]);
    assert!(world.branches().is_empty() && witnesses(&world).is_empty());
}

#[test]
fn a_branch_that_was_only_renamed_is_not_declined() {
    let (world, branch) = proposed(1);
    world.git(&["branch", "-m", &branch, "typos"]);
    world.sweep();
    assert_eq!(world.states(), ["proposed"]);
    world.git(&["merge", "--no-edit", "typos"]);
    world.run_once();
    assert_eq!(world.states(), ["landed"]);
}

#[test]
fn a_branch_that_is_deleted_before_its_squash_is_committed_still_lands() {
    let (world, branch) = proposed(2);
    world.git(&["merge", "--squash", &branch]);
    world.git(&["branch", "-D", &branch]);
    world.run_once();
    world.git(&["commit", "--no-edit"]);
    world.sweep();
    assert_eq!(world.states(), ["landed"; 2]);
}

#[test]
fn a_file_that_the_clone_lacks_stops_the_work_only_if_the_fix_is_in_it() {
    for (lost, code) in [("film.bin", 0), ("a.md", 2)] {
        let (world, _) = proposed(1);
        let page = |ending: &str| format!("{TYPO}\n\n\n{ending}\n");
        world.commit_files(&[("a.md", &page("Draft.")), ("film.bin", "large")]);
        let blob = world.git(&["rev-parse", &format!("HEAD:{lost}")]);
        world.commit_files(&[("a.md", &page("Done.")), ("film.bin", "small")]);
        let objects = world.git(&["rev-parse", "--path-format=absolute", "--git-path", "objects"]);
        std::fs::remove_file(format!("{objects}/{}/{}", &blob[..2], &blob[2..])).unwrap();
        world.call(&["run", "--once"]).exits(code);
        assert_eq!(world.states(), ["proposed"]);
    }
}

#[test]
fn a_dismissed_finding_never_comes_back_until_a_person_retries_it() {
    let (world, _) = proposed(1);
    assert_eq!(world.ok(&["dismiss", "f1"])["state"], "declined");
    assert!(world.branches().is_empty());
    assert_eq!(world.ok(&["dismiss", "f1"])["state"], "declined");

    world.git(&["mv", "a.md", "z.md"]);
    world.commit("Rename");
    world.commit_files(&[("z.md", "# Title\n\nAll new words, yet we recieve them.\n")]);
    assert_eq!(world.by("ben").nominate("z.md:3", &[])["duplicate_of"], "f1");
    world.with_env("CLAUDECODE", "1").call(&["retry", "f1"]).fails(1, "needs-a-person");
    world.sweep();
    assert!(world.branches().is_empty());

    world.ok(&["retry", "f1"]);
    world.sweep();
    assert!(world.file_on(&world.only_branch(), "z.md").contains("we receive them"));
}

#[test]
fn dismissing_one_member_remakes_the_batch_without_it() {
    let (world, old) = proposed(3);
    world.ok(&["dismiss", "f2"]);
    world.sweep();
    assert_eq!(world.states(), ["proposed", "declined", "proposed"]);
    let new = world.only_branch();
    assert_ne!(new, old);
    assert_eq!(FILES.map(|path| world.file_on(&new, path)), [MENDED, TYPO, MENDED]);
}

#[test]
fn a_defect_that_someone_else_fixed_is_obsolete_and_its_branch_goes() {
    let (world, _) = proposed(1);
    world.commit_files(&[("a.md", "You will get a reply.\n"), ("new.md", TYPO)]);
    let queued = world.nominate("new.md:1", &[]);
    world.git(&["rm", "new.md"]);
    world.commit("Remove");
    world.run_once();
    assert_eq!(world.states(), ["obsolete"; 2]);
    assert!(world.branches().is_empty() && witnesses(&world).is_empty());
    world.call(&["dismiss", &id(&queued)]).fails(1, "wrong-state");

    world.commit_files(&[("a.md", TYPO)]);
    world.sweep();
    assert_eq!(world.states(), ["obsolete", "obsolete", "proposed"]);
}

#[test]
fn the_same_fix_made_in_passing_is_someone_elses() {
    let (world, _) = proposed(1);
    world.commit_files(&[("a.md", MENDED), ("feature.txt", "A feature.\n")]);
    world.run_once();
    assert_eq!(world.states(), ["obsolete"]);
}

const EDITED: &str = "You will recieve a reply soon.\n";

#[test]
fn a_branch_that_no_longer_merges_is_made_again() {
    let (world, old) = proposed(2);
    world.commit_files(&[("a.md", EDITED)]);
    world.run_once();
    assert_ne!(world.only_branch(), old);
    world.git(&["merge", "--no-edit", &world.only_branch()]);
    assert_eq!(world.read("a.md"), "You will receive a reply soon.\n");
    world.run_once();
    assert_eq!(world.states(), ["landed"; 2]);
}

#[test]
fn a_reverted_fix_is_never_proposed_again() {
    for seen_landing in [true, false] {
        let (world, branch) = proposed(1);
        world.git(&["merge", "--no-edit", &branch]);
        if seen_landing {
            world.run_once();
        }
        world.git(&["revert", "--no-edit", &branch]);
        world.git(&["branch", "-d", &branch]);
        world.sweep();
        assert_eq!(world.nominate("a.md:1", &[])["duplicate_of"], "f1");
        world.run_once();
        assert_eq!(world.states(), ["reverted", "duplicate"]);
        assert!(world.branches().is_empty());
    }
}

#[test]
fn a_merge_that_is_undone_by_a_reset_is_reverted_too() {
    let (world, branch) = proposed(1);
    world.git(&["merge", "--no-edit", &branch]);
    world.run_once();
    world.git(&["reset", "--hard", "HEAD^"]);
    world.sweep();
    assert_eq!(world.states(), ["reverted"]);
}

#[test]
fn a_persons_commits_on_our_branch_are_never_lost() {
    let (world, branch) = proposed(3);
    world.git(&["switch", &branch]);
    world.commit_files(&[("mine.txt", "My own work.\n")]);
    let tip = world.git(&["rev-parse", "HEAD"]);
    world.git(&["switch", "main"]);
    let still_there = |after: &str| {
        world.sweep();
        assert_eq!(world.git(&["rev-parse", &branch]), tip, "after {after}");
    };
    world.commit_files(&[("a.md", EDITED)]);
    still_there("a conflict");
    world.ok(&["dismiss", "f2"]);
    still_there("a dismissal");
    world.commit_files(&[("a.md", "Gone.\n"), ("c.md", "Gone too.\n")]);
    still_there("the rest became obsolete");
    assert_eq!(world.states(), ["obsolete", "declined", "obsolete"]);
}

#[test]
fn a_branch_stays_while_a_person_is_on_it_or_is_resolving_its_conflict() {
    for (begin, end) in [
        (&["switch"][..], &["switch", "main"][..]),
        (&["rebase", "main"], &["rebase", "--quit"]),
        (&["merge"], &["merge", "--abort"]),
    ] {
        let (world, branch) = proposed(1);
        world.commit_files(&[("a.md", EDITED)]);
        world.command("git").args(begin).arg(&branch).output().unwrap();
        world.run_once();
        assert_eq!(world.only_branch(), branch, "during {begin:?}");
        world.git(end);
        world.run_once();
        assert_ne!(world.only_branch(), branch, "after {end:?}");
    }
}

#[test]
fn a_branch_named_driveby_is_reported_and_the_fix_is_kept_for_later() {
    let world = World::with(&[("a.md", TYPO)]);
    world.git(&["branch", "driveby"]);
    let refused = world.call(&["sweep"]).fails(2, "fault").json();
    assert!(text(&refused["error"]["hint"]).contains("branch named `driveby`"));
    world.git(&["branch", "-D", "driveby"]);
    world.run_once();
    assert_eq!(world.file_on(&world.only_branch(), "a.md"), MENDED);
}
