use super::*;
use crate::forge::Hosted;
use crate::world::World;

#[test]
fn merged_squashed_and_stale_branches_are_reported_and_left_alone() {
    let world = World::with(&[("base", "0\n")]);
    let names = ["merged", "squashed", "rewritten", "open", "release/1", "driveby/x", "current"];
    for name in names {
        world.git(&["switch", "-qc", name, "main"]);
        world.commit_files(&[(&format!("f/{name}"), "1\n")]);
        world.commit_files(&[(&format!("f/{name}"), "2\n")]);
    }
    world.git(&["switch", "-q", "main"]);
    world.git(&["merge", "--no-ff", "--no-edit", "merged", "release/1", "driveby/x", "current"]);
    for name in ["squashed", "rewritten"] {
        world.git(&["merge", "--squash", name]);
        world.commit("Squash");
    }
    world.commit_files(&[("f/rewritten", "3\n")]);
    world.git(&["branch", "fresh"]);
    world.git(&["switch", "-q", "current"]);
    let refs = world.git(&["for-each-ref"]);

    force(&world, "branches");
    assert_eq!(
        standing(&world, "merged-branch"),
        [
            "The changes of the branch rewritten have reached main in other commits",
            "The changes of the branch squashed have reached main in other commits",
            "main has every commit of the branch merged",
        ]
    );
    assert_eq!(standing(&world, "stale-branch"), NONE);
    world.later("+100d").ok(&["watch"]);
    assert_eq!(
        standing(&world, "stale-branch"),
        ["The branch open is not merged, and has had no commit for 100 days"]
    );
    assert_eq!(world.git(&["for-each-ref"]), refs);
    world.git(&["branch", "-D", "merged"]);
    force(&world, "branches");
    assert_eq!(standing(&world, "merged-branch").len(), 2);
}

#[test]
fn a_forges_branches_are_patrolled_unless_they_have_changed_since_the_last_fetch() {
    let hosted = Hosted::with(&[("base", "0\n")]);
    let names = ["merged", "deleted", "moved"];
    hosted.advance(&[("base", "1\n")]);
    for name in names {
        hosted.push(&format!("main:refs/heads/{name}"));
    }
    hosted.advance(&[("base", "2\n")]);
    hosted.pull();
    hosted.push(":deleted");
    hosted.git(&["switch", "-q", "--detach"]);
    hosted.commit_files(&[("more", "")]);
    hosted.push("HEAD:moved");
    hosted.git(&["switch", "-q", "main"]);
    force(&hosted, "branches");
    assert_eq!(standing(&hosted, "merged-branch"), ["main has every commit of the branch merged"]);
}

#[test]
fn a_branch_whose_contents_the_clone_lacks_does_not_stop_the_patrol() {
    let world = World::with(&[("base", "0\n")]);
    world.git(&["switch", "-qc", "partial"]);
    world.commit_files(&[("base", "theirs\n")]);
    world.git(&["switch", "-q", "main"]);
    world.commit_files(&[("base", "1\n")]);
    world.git(&["branch", "merged"]);
    world.commit_files(&[("base", "ours\n")]);
    let blob = world.git(&["rev-parse", "partial:base"]);
    let objects = world.git(&["rev-parse", "--path-format=absolute", "--git-path", "objects"]);
    std::fs::remove_file(format!("{objects}/{}/{}", &blob[..2], &blob[2..])).unwrap();
    force(&world, "branches");
    assert_eq!(standing(&world, "merged-branch"), ["main has every commit of the branch merged"]);
}
