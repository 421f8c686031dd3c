//! What the command line's tests do not reach, against real git.

// Clippy exempts test functions but not their helpers.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use driveby_core::{
    CommitId, FileChange, FileMode, FileVersion, MAX_FILE_BYTES, Patch, RepoPath, Tree,
};
use driveby_git::{NewCommit, RefUpdate, Repo, Signature};
use tempfile::TempDir;

const BOT: Signature<'_> = Signature { name: "bot", email: "bot@example.com", unix_seconds: 1 };

fn git(dir: &Path, args: &[&str]) -> String {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    git.current_dir(dir).args(["-c", "user.name=A", "-c", "user.email=a@example.com"]);
    let output = git.args(args).output().unwrap();
    assert!(output.status.success(), "{args:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap().trim_end().into()
}

fn commit(dir: &Path) -> CommitId {
    git(dir, &["add", "-A"]);
    git(dir, &["commit", "--allow-empty", "-m", "Change"]);
    git(dir, &["rev-parse", "HEAD"]).parse().unwrap()
}

fn repo_with(files: &[(&str, &str)]) -> (TempDir, Repo, CommitId) {
    let dir = tempfile::tempdir().unwrap();
    git(dir.path(), &["init", "-b", "main"]);
    for (name, contents) in files {
        fs::create_dir_all(dir.path().join(name).parent().unwrap()).unwrap();
        fs::write(dir.path().join(name), contents).unwrap();
    }
    let (head, repo) = (commit(dir.path()), Repo::discover(&dir).unwrap());
    (dir, repo, head)
}

fn path(text: &str) -> RepoPath {
    text.parse().unwrap()
}

fn change(name: &str, before: Option<&str>, after: Option<&str>) -> FileChange {
    let file = |text: &str| FileVersion { mode: FileMode::Regular, bytes: text.into() };
    FileChange { path: path(name), before: before.map(file), after: after.map(file) }
}

#[test]
fn a_written_commit_holds_exactly_its_patch_whatever_the_text_and_moves_no_ref() {
    let (dir, repo, base) = repo_with(&[("dir/only", "old"), ("file", "old")]);
    let commands = "\ndone\nreset refs/heads/main\nD file\ndata 0\n";
    let changes = vec![
        change("\"odd\" \\ name é", None, Some(commands)),
        change("dir", None, Some("a file now")),
        change("dir/only", Some("old"), None),
        change("file", Some("old"), None),
        change("file/below", None, Some("\0\r\n")),
    ];
    let patch = Patch { changes };
    let by = Signature { name: "bot\ncommitter x <y>", ..BOT };
    let refs = git(dir.path(), &["for-each-ref"]);
    let write = || repo.write_commits(&base, by, &[NewCommit { message: commands, patch: &patch }]);
    let written = write().unwrap();

    assert_eq!(repo.diff(&base, &written[0]).unwrap(), patch);
    assert_eq!(repo.commit(&written[0]).unwrap().message.trim(), commands.trim());
    assert_eq!(write().unwrap(), written);
    assert_eq!(git(dir.path(), &["for-each-ref"]), refs);
    git(dir.path(), &["fsck", "--strict"]);
}

#[test]
fn refs_change_all_together_and_only_from_the_expected_commit() {
    let (dir, repo, old) = repo_with(&[]);
    let new = commit(dir.path());
    let create = |name| RefUpdate::Create { name, at: &old };
    let delete = |expected| RefUpdate::Delete { name: "refs/heads/main", expected };
    for refused in [create("refs/heads/main"), delete(&old)] {
        assert!(repo.update_refs(BOT, &[create("refs/heads/ours"), refused]).is_err());
        assert_eq!(repo.resolve("ours").unwrap(), None);
        assert_eq!(repo.resolve("main").unwrap().as_ref(), Some(&new));
    }
    repo.update_refs(BOT, &[create("refs/heads/ours"), delete(&new)]).unwrap();
    assert_eq!((repo.resolve("ours").unwrap(), repo.resolve("main").unwrap()), (Some(old), None));
}

#[test]
fn a_checkout_has_each_blob_unconverted_and_no_history_or_remote() {
    let (dir, repo, old) = repo_with(&[("removed", "an old secret")]);
    fs::remove_file(dir.path().join("removed")).unwrap();
    fs::write(dir.path().join(".gitattributes"), "* text eol=crlf ident export-ignore\n").unwrap();
    fs::write(dir.path().join("a"), "$Id$\n").unwrap();
    std::os::unix::fs::symlink("a", dir.path().join("link")).unwrap();
    git(dir.path(), &["remote", "add", "origin", "https://bot:secret@forge.invalid/a"]);
    let (head, to) = (commit(dir.path()), tempfile::tempdir().unwrap());

    let patch = Patch { changes: vec![change("added", None, Some("new\n"))] };
    let packed = tempfile::tempdir().unwrap();
    repo.snapshot(&head, packed.path()).unwrap().check_out(&patch, to.path()).unwrap();
    drop(packed);
    let read = |name| fs::read_to_string(to.path().join(name)).unwrap();
    assert_eq!([read("link"), read("added")], ["$Id$\n", "new\n"]);
    assert_eq!(git(to.path(), &["status", "--porcelain"]) + &git(to.path(), &["remote"]), "");
    assert_eq!(Repo::discover(&to).unwrap().resolve(old.as_str()).unwrap(), None);
}

#[test]
fn a_directory_has_moved_only_if_all_its_files_went_to_one_place() {
    let (dir, repo, _) = repo_with(&[("a/1", "one"), ("a/2", "two"), ("b/3", "3"), ("b/4", "4")]);
    for [from, to] in [["a", "whole"], ["b/3", "3"], ["b", "part"]] {
        git(dir.path(), &["mv", from, to]);
    }
    let head = commit(dir.path());
    // After many paths that never were, the history is read in another way.
    for absent in [0, 20] {
        let tree = repo.tree(&head);
        for number in 0..absent {
            assert_eq!(tree.renamed_to(&path(&format!("never/{number}"))).unwrap(), None);
        }
        let moved = ["a", "b", "b/3", "never"].map(|name| tree.renamed_to(&path(name)).unwrap());
        assert_eq!(moved, [Some(path("whole")), None, Some(path("3")), None]);
    }
}

#[test]
fn reading_many_files_passes_over_one_that_is_too_large_and_stays_in_step() {
    let names: Vec<_> = (0..250).map(|n| format!("{n:03}")).collect();
    let large = "x".repeat(MAX_FILE_BYTES + 1);
    let mut files: Vec<_> = names.iter().map(|name| (&**name, &**name)).collect();
    files[100].1 = &large;
    let (_dir, repo, head) = repo_with(&files);
    let (paths, seen): (Vec<_>, _) = (names.iter().map(|name| path(name)).collect(), Mutex::new(0));
    let visit = |path: &RepoPath, bytes: &[u8]| {
        assert_eq!(path.as_str().as_bytes(), bytes);
        *seen.lock().unwrap() += 1;
    };
    repo.tree(&head).read_each(&paths.iter().collect::<Vec<_>>(), &visit).unwrap();
    assert_eq!(seen.into_inner().unwrap(), 249);
}

#[test]
fn a_missing_object_is_an_error_and_not_a_missing_file() {
    let (dir, repo, head) = repo_with(&[("a", "text")]);
    let blob = git(dir.path(), &["rev-parse", "HEAD:a"]);
    fs::remove_file(repo.git_dir().join("objects").join(&blob[..2]).join(&blob[2..])).unwrap();
    assert!(repo.tree(&head).read(&path("a")).unwrap_err().to_string().contains("damaged"));
}

#[test]
fn a_replace_ref_cannot_change_what_is_read() {
    let (dir, repo, head) = repo_with(&[("a", "real"), ("b", "planted")]);
    git(dir.path(), &["replace", "HEAD:a", "HEAD:b"]);
    assert_eq!(repo.tree(&head).read(&path("a")).unwrap().unwrap().bytes, b"real");
}

#[test]
fn an_unfinished_merge_in_a_linked_worktree_is_seen() {
    let (dir, repo, _) = repo_with(&[]);
    git(dir.path(), &["branch", "theirs"]);
    let tip = commit(dir.path());
    let linked = tempfile::tempdir().unwrap();
    git(dir.path(), &["worktree", "add", linked.path().to_str().unwrap(), "theirs"]);
    assert!(!repo.is_being_merged("refs/heads/main", &[&tip]));
    git(linked.path(), &["merge", "--no-ff", "--no-commit", "main"]);
    assert!(repo.is_being_merged("refs/heads/main", &[&tip]));
}

#[test]
fn the_remote_is_origin_or_the_first_by_name_and_a_mirror_does_not_replace_it() {
    let (dir, repo, _) = repo_with(&[]);
    let identity_after = |args: &[&str]| {
        git(dir.path(), args);
        repo.remote_identity(&repo.refs().unwrap()).unwrap()
    };
    git(dir.path(), &["remote", "add", "up-old", "https://forge.invalid/old"]);
    assert_eq!(
        identity_after(&["remote", "add", "up", "https://forge.invalid/up"]),
        "forge.invalid/up"
    );
    assert_eq!(
        identity_after(&["remote", "add", "origin", "https://forge.invalid/a"]),
        "forge.invalid/a"
    );
    let mirror = ["remote", "set-url", "--add", "origin", "https://mirror.invalid/a"];
    assert_eq!(identity_after(&mirror), "forge.invalid/a");
}

#[test]
fn an_exact_rename_is_followed_past_contents_that_the_clone_lacks() {
    let (dir, repo, first) = repo_with(&[("old.md", "page\n"), ("film.bin", "large\n")]);
    git(dir.path(), &["mv", "old.md", "new.md"]);
    git(dir.path(), &["rm", "film.bin"]);
    fs::write(dir.path().join("clip.bin"), "larger\n").unwrap();
    let (head, blob) = (commit(dir.path()), git(dir.path(), &["rev-parse", "HEAD~:film.bin"]));
    fs::remove_file(dir.path().join(".git/objects").join(&blob[..2]).join(&blob[2..])).unwrap();

    assert_eq!(repo.tree(&head).renamed_to(&path("old.md")).unwrap(), Some(path("new.md")));
    assert_eq!(repo.name_in(&first, &path("new.md")).unwrap(), Some(path("old.md")));
    let changes = repo.changelog(&first, &head, 9).unwrap().remove(0).changes;
    assert!(changes.iter().any(|it| (it.from.as_str(), it.to.as_str()) == ("old.md", "new.md")));
}

#[test]
fn an_export_has_all_files_but_those_that_the_clone_lacks() {
    let (dir, repo, head) = repo_with(&[("a/film.bin", "large\n"), ("b/page.md", "page\n")]);
    let blob = git(dir.path(), &["rev-parse", "HEAD:a/film.bin"]);
    fs::remove_file(dir.path().join(".git/objects").join(&blob[..2]).join(&blob[2..])).unwrap();
    let to = tempfile::tempdir().unwrap();
    repo.export(&head, to.path()).unwrap();
    assert_eq!(fs::read_to_string(to.path().join("b/page.md")).unwrap(), "page\n");
    assert!(!to.path().join("a/film.bin").exists() && !to.path().join(".git").exists());
}
