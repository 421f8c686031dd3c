//! Nothing outlives its job, or its caller.

use std::fs::{self, File};
use std::path::Path;

use driveby_sandbox::{Workspace, remove_leftovers};

use crate::caller;
use crate::support::{Bench, eventually, open_directory, plant};

tests![
    a_daemon_is_gone_when_the_run_returns,
    a_killed_caller_leaves_no_process_and_its_workspace_is_swept,
    any_tree_is_removed_without_following_links,
    the_trial_runs_once_and_sweeps_up_after_killed_ones,
];

/// The lock on `held` lasts exactly as long as the daemon.
const START_DAEMON: &str = "exec 5> held; flock 5; setsid sleep 200 &> /dev/null & exec 5>&-";

fn daemon_lives(checkout: &Path) -> bool {
    File::open(checkout.join("held")).unwrap().try_lock().is_err()
}

fn a_daemon_is_gone_when_the_run_returns() {
    let bench = Bench::new();
    bench.output(&format!("{START_DAEMON}; ! flock --nonblock held true"));
    assert!(!daemon_lives(bench.workspace.checkout()));
}

fn a_killed_caller_leaves_no_process_and_its_workspace_is_swept() {
    let scratch = tempfile::tempdir().unwrap();
    let command = format!("{START_DAEMON}; touch ready; sleep 200");
    let mut caller = caller::running(scratch.path(), &command).spawn().unwrap();
    let ready_checkout = || {
        let workspaces = fs::read_dir(scratch.path()).unwrap();
        workspaces.map(|w| w.unwrap().path().join("checkout")).find(|c| c.join("ready").exists())
    };
    eventually(|| ready_checkout().is_some());
    let checkout = ready_checkout().unwrap();
    assert!(daemon_lives(&checkout));
    assert_eq!(remove_leftovers(scratch.path()).unwrap(), 0);

    caller.kill().unwrap();
    caller.wait().unwrap();
    eventually(|| !daemon_lives(&checkout));
    let live = Workspace::create(scratch.path()).unwrap();
    plant(&scratch.path().join("unrelated"), "");
    assert_eq!(remove_leftovers(scratch.path()).unwrap(), 1);
    assert!(!checkout.exists() && live.checkout().exists());
    assert!(scratch.path().join("unrelated").exists());
}

fn any_tree_is_removed_without_following_links() {
    let outside = tempfile::tempdir().unwrap();
    plant(&outside.path().join("kept"), "");
    let bench = Bench::new();
    bench.output(&format!(
        "ln -s {} link; mkfifo fifo; mkdir -p a/b $(printf 'deep/%.0s' $(seq 3000))
         touch a/b/c; chmod 000 a/b/c a/b a ~ .",
        outside.path().display()
    ));
    drop(bench.workspace);
    assert_eq!(fs::read_dir(bench.scratch.path()).unwrap().count(), 0);
    assert!(outside.path().join("kept").exists());
}

fn the_trial_runs_once_and_sweeps_up_after_killed_ones() {
    let (temporary, scratch, tools) = (open_directory(), open_directory(), open_directory());
    plant(&temporary.path().join("driveby-trial-killed/checkout/file"), "");
    plant(&temporary.path().join("workspace-unrelated/file"), "");
    let path = std::env::var_os("PATH").unwrap();
    let bwrap = std::env::split_paths(&path).map(|dir| dir.join("bwrap")).find(|it| it.is_file());
    let bwrap = bwrap.unwrap();
    let starts = tools.path().join("starts");
    let counting =
        format!("#!/bin/sh\necho >> {}\nexec {} \"$@\"\n", starts.display(), bwrap.display());
    plant(&tools.path().join("bwrap"), &counting);

    let mut caller = caller::running(scratch.path(), "echo ran");
    caller.env("TMPDIR", temporary.path()).env("PATH", tools.path());
    assert_eq!(caller::output_of(&mut caller), "ran\n");
    assert_eq!(fs::read_to_string(starts).unwrap().lines().count(), 2, "one trial and one job");
    let left: Vec<_> = fs::read_dir(&temporary).unwrap().map(|e| e.unwrap().file_name()).collect();
    assert_eq!(left, ["workspace-unrelated"]);
}
