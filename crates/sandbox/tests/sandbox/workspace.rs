//! Taking a job's result from outside.

use std::fs;
use std::io::ErrorKind;

use driveby_core::{FileMode, FileVersion};
use driveby_sandbox::Change;

use crate::support::{Bench, path, plant};

tests![
    only_what_a_job_touched_is_a_change,
    a_symlink_is_never_followed,
    too_many_changes_are_an_error,
];

fn written(mode: FileMode, size: u64) -> Change {
    Change::Written { mode, size }
}

fn only_what_a_job_touched_is_a_change() {
    let names = ["same", "dir/edited", "dir/gone", "mode", "piped"];
    let bench = Bench::holding(&names.map(|name| (name, "old")));
    let mark = bench.workspace.mark().unwrap();
    bench.output(
        "cat same; printf new > dir/edited; touch -r same dir/edited; rm dir/gone piped
         chmod -x mode; mkfifo piped; mkdir -p .git/hooks locked/.GIT
         touch .git/hooks/pre-commit locked/.GIT/x $'\\xff'
         printf x > locked/file; chmod 000 locked/file locked",
    );
    let expected = [
        (path("dir/edited"), written(FileMode::Executable, 3)),
        (path("dir/gone"), Change::Deleted),
        (path("locked/file"), written(FileMode::Regular, 1)),
        (path("mode"), written(FileMode::Regular, 3)),
        (path("piped"), Change::Deleted),
    ];
    assert_eq!(bench.workspace.changes_since(&mark, 10).unwrap(), expected);
    assert_eq!(bench.workspace.read(&path("locked/file")).unwrap().bytes, b"x");
    assert_eq!(bench.workspace.read(&path("piped")).unwrap_err().kind(), ErrorKind::InvalidInput);
}

fn a_symlink_is_never_followed() {
    let outside = tempfile::tempdir().unwrap();
    let secret = outside.path().join("file");
    plant(&secret, "planted-secret");
    let bench = Bench::holding(&[("dir/file", "")]);
    let workspace = &bench.workspace;
    bench.output(&format!(
        "rm -r dir; ln -s {0} dir; ln -s {0}/file link",
        outside.path().display()
    ));

    let link = workspace.read(&path("link")).unwrap();
    assert_eq!(
        (link.mode, &link.bytes[..]),
        (FileMode::Symlink, secret.to_str().unwrap().as_bytes())
    );
    let file = FileVersion { mode: FileMode::Regular, bytes: b"new".into() };
    assert!(workspace.read(&path("dir/file")).is_err());
    assert!(workspace.write(&path("dir/file"), &file).is_err());
    assert!(workspace.remove(&path("dir/file")).is_err());
    workspace.write(&path("link"), &file).unwrap();
    workspace.write(&path("fresh/file"), &file).unwrap();
    workspace.remove(&path("dir")).unwrap();
    assert_eq!(bench.output("ls; cat link fresh/file; touch fresh/more"), "fresh\nlink\nnewnew");
    assert_eq!(fs::read_to_string(secret).unwrap(), "planted-secret");
}

fn too_many_changes_are_an_error() {
    let bench = Bench::new();
    let mark = bench.workspace.mark().unwrap();
    bench.output("touch a b c");
    assert_eq!(bench.workspace.changes_since(&mark, 3).unwrap().len(), 3);
    let error = bench.workspace.changes_since(&mark, 2).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::QuotaExceeded);
}
