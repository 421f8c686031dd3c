//! What an agent's job gets beyond a check's.

use std::fs;

use driveby_sandbox::{End, Extras, Limit, Limits, Settings};

use crate::models::Rig;
use crate::support::{Bench, open_directory, plant};

tests![
    standard_output_comes_back_whole_and_apart,
    standard_output_has_the_output_limit,
    masked_paths_look_empty_and_are_no_change,
    a_symlink_is_masked_without_being_followed,
    home_files_replace_what_was_there_for_one_job,
    a_program_is_mounted_for_one_job_and_the_checkout_can_be_read_only,
];

#[track_caller]
fn output(rig: &Rig, command: &str, extras: &Extras) -> String {
    let ran = rig.run(&rig.broker(), command, extras);
    assert_eq!(ran.finished.end, End::Exited(0), "{command}\n{}", ran.finished.output);
    ran.stdout
}

fn masking(paths: &[&str]) -> Extras {
    Extras { masked: paths.iter().map(|&path| path.into()).collect(), ..Extras::default() }
}

fn standard_output_comes_back_whole_and_apart() {
    let rig = Rig::polite();
    let prompt = "a line\n".repeat(200_000);
    let extras = Extras { stdin: prompt.clone().into(), ..Extras::default() };
    let ran = rig.run(&rig.broker(), "echo warning > /dev/stderr; cat > /dev/stdout", &extras);
    assert_eq!(ran.finished.output, "warning\n");
    assert!(ran.stdout == prompt);
}

fn standard_output_has_the_output_limit() {
    let limits = Limits { output_bytes: 1000, ..Limits::default() };
    let rig =
        Rig { bench: Bench::with(Settings { limits, ..Settings::default() }), ..Rig::polite() };
    let ran = rig.run(&rig.broker(), "yes", &Extras::default());
    assert_eq!((ran.finished.end, ran.stdout.len()), (End::OverLimit(Limit::Output), 1000));
}

fn masked_paths_look_empty_and_are_no_change() {
    let bench =
        Bench::holding(&[(".agents/skills/a", "x"), ("d/AGENTS.md", "x"), ("d/kept", "kept")]);
    let rig = Rig { bench, ..Rig::polite() };
    let mark = rig.bench.workspace.mark().unwrap();
    let extras = masking(&[".agents", "d/AGENTS.md", ".codex", "d/kept/below"]);
    assert_eq!(output(&rig, "ls -A .agents; cat d/*; test ! -e .codex", &extras), "kept");
    assert_eq!(rig.bench.workspace.changes_since(&mark, 10).unwrap(), []);
    assert_eq!(rig.bench.output("cat .agents/skills/a d/AGENTS.md"), "xx");
}

fn a_symlink_is_masked_without_being_followed() {
    let rig = Rig { bench: Bench::holding(&[("real/skills/a", "x")]), ..Rig::polite() };
    rig.bench.output("ln -s real .agents; ln -s real .codex");
    let extras = masking(&[".agents", ".codex/skills"]);
    assert_eq!(output(&rig, "ls -A; cat real/skills/a", &extras), "real\nx");
    assert_eq!(rig.bench.output("readlink .agents .codex"), "real\nreal\n");
}

fn home_files_replace_what_was_there_for_one_job() {
    let rig = Rig::polite();
    let outside = open_directory();
    let outside_path = outside.path().display();
    rig.bench.output(&format!("cd; mkdir .a; touch .a/planted; ln -s {outside_path} .b"));
    let files = [".a/one", ".a/deep/two", ".b/three"].map(|path| (path.into(), b"x".into()));
    let extras = Extras { files: files.into(), ..Extras::default() };
    let listing = "cd; find . ! -type d | sort";
    let seen = output(&rig, &format!("touch ~/.a/new; {listing}"), &extras);
    assert_eq!(seen, "./.a/deep/two\n./.a/new\n./.a/one\n./.b/three\n");
    assert_eq!(rig.bench.output(listing), "./.a/planted\n./.b\n");
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
}

fn a_program_is_mounted_for_one_job_and_the_checkout_can_be_read_only() {
    let rig = Rig { bench: Bench::holding(&[(".agents/a", "x")]), ..Rig::polite() };
    let private = tempfile::tempdir().unwrap();
    fs::set_permissions(&private, std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();
    plant(&private.path().join("cli/agent"), "#!/bin/sh\necho ran\n");
    let program = private.path().join("cli/agent").canonicalize().unwrap();
    let mounts = vec![program.parent().unwrap().into()];
    let extras = Extras { mounts, read_only_checkout: true, ..masking(&[".agents"]) };
    let command = format!("{} && ls -A .agents && ! touch new", program.display());
    assert_eq!(output(&rig, &command, &extras), "ran\n");
    rig.bench.output(&format!("test ! -e {} && touch new", program.display()));
}
