//! Real bare repositories, served by `git http-backend`.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{fs, thread};

use crate::http::{Request, Response};

const UPDATE_HOOK: &str = "#!/bin/sh\n[ -z \"$REFUSAL\" ] || { echo \"$REFUSAL\" >&2; exit 1; }\n";

#[derive(Clone)]
pub(crate) struct Bare {
    pub dir: PathBuf,
}

/// One path of a tree: its mode and object, or `None` to remove it.
pub(crate) type Entry = (String, Option<(String, String)>);

impl Bare {
    pub(crate) fn init(dir: PathBuf, default_branch: &str) -> Self {
        fs::create_dir_all(dir.join("hooks")).expect("a directory for the repository");
        let hook = dir.join("hooks/update");
        // Written by a child, since a file that this process has open cannot be run by another.
        let write = ["-c", "printf %s \"$1\" >\"$0\""];
        Command::new("sh").args(write).arg(&hook).arg(UPDATE_HOOK).status().expect("a shell");
        fs::set_permissions(hook, fs::Permissions::from_mode(0o755)).expect("a hook");
        let bare = Self { dir };
        bare.must(&["init", "--bare", "--template=", "--initial-branch", default_branch]);
        bare
    }

    /// A fork shares its objects with its parent, as on a forge.
    pub(crate) fn fork(&self, dir: PathBuf, default_branch: &str) -> Self {
        let fork = Self::init(dir, default_branch);
        fs::remove_dir_all(fork.dir.join("objects")).expect("a new repository has objects");
        symlink(self.dir.join("objects"), fork.dir.join("objects")).expect("a link");
        for (branch, commit) in self.branches() {
            fork.set_branch(&branch, &commit);
        }
        fork
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        git.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_DIR", &self.dir).current_dir(&self.dir);
        for setting in [
            "user.name=Forge",
            "user.email=noreply@example.invalid",
            "receive.autogc=false",
            "http.receivepack=true",
            "uploadpack.allowAnySHA1InWant=true",
        ] {
            git.args(["-c", setting]);
        }
        git.args(arguments);
        git
    }

    /// What git printed, trimmed, or `None` if it failed.
    pub(crate) fn run(&self, arguments: &[&str], input: &[u8]) -> Option<String> {
        text(self.command(arguments), input)
    }

    pub(crate) fn must(&self, arguments: &[&str]) -> String {
        self.run(arguments, b"").unwrap_or_else(|| panic!("git {arguments:?} failed"))
    }

    pub(crate) fn resolve(&self, name: &str, kind: &str) -> Option<String> {
        self.run(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{{kind}}}")], b"")
    }

    pub(crate) fn branches(&self) -> BTreeMap<String, String> {
        let list = self.must(&[
            "for-each-ref",
            "--format=%(refname:lstrip=2) %(objectname)",
            "refs/heads",
        ]);
        let pairs = list.lines().filter_map(|line| line.split_once(' '));
        pairs.map(|(name, commit)| (name.into(), commit.into())).collect()
    }

    pub(crate) fn set_branch(&self, branch: &str, commit: &str) {
        self.must(&["update-ref", &format!("refs/heads/{branch}"), commit]);
    }

    pub(crate) fn write_object(&self, kind: &str, bytes: &[u8]) -> Option<String> {
        self.run(&["hash-object", "-w", "--stdin", "-t", kind], bytes)
    }

    pub(crate) fn write_tree(&self, base: Option<&str>, entries: &[Entry]) -> Option<String> {
        let scratch = tempfile::tempdir_in(&self.dir).ok()?;
        let indexed = |arguments: &[&str], input: &str| {
            let mut git = self.command(arguments);
            git.env("GIT_INDEX_FILE", scratch.path().join("index"));
            text(git, input.as_bytes())
        };
        let line = |(path, object): &Entry| match object {
            Some((mode, id)) => format!("{mode} {id}\t{path}\0"),
            None => format!("0 {}\t{path}\0", "0".repeat(40)),
        };
        indexed(&["read-tree", base.unwrap_or("--empty")], "")?;
        let lines: String = entries.iter().map(line).collect();
        indexed(&["update-index", "-z", "--index-info"], &lines)?;
        indexed(&["write-tree"], "")
    }

    pub(crate) fn commit(&self, by: &str, tree: &str, parents: &[&str], message: &str) -> String {
        let mut git = self.command(&["commit-tree", tree]);
        git.args(parents.iter().flat_map(|parent| ["-p", parent]));
        git.env("GIT_AUTHOR_NAME", by).env("GIT_AUTHOR_EMAIL", format!("{by}@example.invalid"));
        text(git, format!("{}\n", message.trim_end()).as_bytes()).expect("a commit")
    }

    /// Moves `branch` to a new commit on `parent` that writes `files`, each a path and a text.
    pub(crate) fn commit_files(
        &self,
        by: &str,
        branch: &str,
        parent: Option<&str>,
        message: &str,
        files: &[(&str, &str)],
    ) -> String {
        let entry = |(path, text): &(&str, &str)| {
            let blob = self.write_object("blob", text.as_bytes()).expect("a blob");
            ((*path).to_owned(), Some(("100644".to_owned(), blob)))
        };
        let entries: Vec<_> = files.iter().map(entry).collect();
        let tree = self.write_tree(parent, &entries).expect("a tree");
        let commit = self.commit(by, &tree, parent.as_slice(), message);
        self.set_branch(branch, &commit);
        commit
    }

    /// `None` if they conflict.
    pub(crate) fn merged_tree(&self, ours: &str, theirs: &str) -> Option<String> {
        self.run(&["merge-tree", "--write-tree", ours, theirs], b"")
    }

    /// `path` follows the repository's own. With a `refusal`, a push updates no ref.
    pub(crate) fn serve(&self, request: &Request, path: &str, refusal: Option<&str>) -> Response {
        let mut git = self.command(&["http-backend"]);
        git.env("GIT_PROJECT_ROOT", &self.dir).envs([
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("PATH_INFO", path),
            ("REQUEST_METHOD", &request.method),
            ("QUERY_STRING", request.raw_query()),
            ("CONTENT_LENGTH", &request.body.len().to_string()),
            ("CONTENT_TYPE", request.header("content-type").unwrap_or_default()),
            ("HTTP_CONTENT_ENCODING", request.header("content-encoding").unwrap_or_default()),
            ("GIT_PROTOCOL", request.header("git-protocol").unwrap_or_default()),
            ("REFUSAL", refusal.unwrap_or_default()),
        ]);
        let (_, output) = output(git, &request.body);
        let Some(end) = output.windows(4).position(|bytes| bytes == b"\r\n\r\n") else {
            return Response::empty(500);
        };
        let mut response = Response { body: output[end + 4..].into(), ..Response::empty(200) };
        let head = String::from_utf8_lossy(&output[..end]);
        for (name, value) in head.lines().filter_map(|line| line.split_once(": ")) {
            match name {
                "Status" => response.status = value[..3].parse().unwrap_or(500),
                "Content-Length" => {}
                _ => response = response.with(name, value),
            }
        }
        response
    }
}

/// The refs that a push would change, and for each whether it would be created.
pub(crate) fn pushed_refs(mut body: &[u8]) -> Vec<(String, bool)> {
    let length = |body: &[u8]| usize::from_str_radix(str::from_utf8(body.get(..4)?).ok()?, 16).ok();
    let mut refs = Vec::new();
    while let Some(line) = length(body).and_then(|length| body.get(4..length)) {
        let command = String::from_utf8_lossy(line);
        let words: Vec<&str> = command.trim_end().split([' ', '\0']).collect();
        if let [old, _, name, ..] = words[..] {
            refs.push((name.into(), old.bytes().all(|digit| digit == b'0')));
        }
        body = &body[4 + line.len()..];
    }
    refs
}

fn text(git: Command, input: &[u8]) -> Option<String> {
    let (succeeded, printed) = output(git, input);
    succeeded.then(|| String::from_utf8_lossy(&printed).trim().into())
}

fn output(mut git: Command, input: &[u8]) -> (bool, Vec<u8>) {
    git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = git.spawn().expect("git is installed");
    let mut stdin = child.stdin.take().expect("a pipe");
    let output = thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().expect("git ends")
    });
    (output.status.success(), output.stdout)
}
