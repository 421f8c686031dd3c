//! A real repository, and what the signals make of it.

use std::fs;
use std::path::Path;
use std::process::Command;

use driveby_core::insight::{Action, Context, Developer, Evidence, Observation, Reader, decide};
use driveby_core::{CommitId, Timestamp};
use driveby_git::Repo;
use driveby_watch::signals::{BranchCache, NewCommits, OpenBranch, OpenBranches, those_that_hold};
use tempfile::TempDir;

pub(crate) const NOW: Timestamp = Timestamp(1_700_000_000);
/// In place of a file's text.
pub(crate) const DELETED: &str = "\0";

pub(crate) type Files<'a> = &'a [(&'a str, &'a str)];

pub(crate) struct Project {
    dir: TempDir,
    repo: Repo,
    start: CommitId,
}

fn git(dir: &Path, args: &[&str]) -> String {
    git_at(NOW, dir, args)
}

fn git_at(time: Timestamp, dir: &Path, args: &[&str]) -> String {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    let date = format!("{} +0000", time.0);
    git.env("GIT_AUTHOR_DATE", &date).env("GIT_COMMITTER_DATE", &date);
    git.current_dir(dir).args(["-c", "user.name=A", "-c", "user.email=a@example.com"]);
    let output = git.args(["-c", "maintenance.auto=false"]).args(args).output().unwrap();
    assert!(output.status.success(), "{args:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap().trim_end().into()
}

fn commit(dir: &Path, message: &str, files: Files<'_>) -> CommitId {
    for &(name, text) in files {
        let path = dir.join(name);
        if text == DELETED {
            fs::remove_file(path).unwrap();
        } else {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
    }
    git(dir, &["add", "--all", "--force"]);
    git(dir, &["commit", "--allow-empty", "-m", message]);
    git(dir, &["rev-parse", "HEAD"]).parse().unwrap()
}

impl Project {
    pub(crate) fn with(files: Files<'_>) -> Self {
        let dir = tempfile::tempdir().unwrap();
        git(dir.path(), &["init", "--template=", "-b", "main"]);
        let start = commit(dir.path(), "Start", files);
        Self { repo: Repo::discover(&dir).unwrap(), dir, start }
    }

    /// It has 100 commits, a release, and then one commit that wrote `files` so many days ago.
    pub(crate) fn established(days_ago: i64, files: Files<'_>) -> Self {
        let project = Self::with(&[]);
        project.pass(100);
        project.git(&["tag", "v1.0"]);
        project.commit("Write", files);
        let time = Timestamp(NOW.0 - days_ago * 24 * 3600);
        git_at(time, project.path(), &["commit", "--amend", "--no-edit"]);
        project.watched_from_here()
    }

    /// Adds so many commits that change nothing.
    pub(crate) fn pass(&self, commits: usize) {
        let commit = "commit refs/heads/main\ncommitter A <a@example.com> 1 +0000\ndata 0\n";
        let stream = self.path().join(".git/past");
        fs::write(&stream, format!("{commit}from main^0\n{}", commit.repeat(commits - 1))).unwrap();
        self.git(&["-c", "alias.past=!git fast-import --quiet <.git/past", "past"]);
    }

    /// A clone that is made with `option` and watched from its head.
    pub(crate) fn cloned(&self, option: &str) -> Self {
        self.git(&["config", "uploadpack.allowFilter", "true"]);
        let (dir, url) =
            (tempfile::tempdir().unwrap(), format!("file://{}", self.path().display()));
        git(dir.path(), &["clone", "--template=", option, &url, "."]);
        Self { repo: Repo::discover(&dir).unwrap(), dir, start: self.head() }
    }

    pub(crate) fn watched_from_here(self) -> Self {
        Self { start: self.head(), ..self }
    }

    pub(crate) fn path(&self) -> &Path {
        self.dir.path()
    }

    pub(crate) fn git(&self, args: &[&str]) -> String {
        git(self.path(), args)
    }

    pub(crate) fn commit(&self, message: &str, files: Files<'_>) -> CommitId {
        commit(self.path(), message, files)
    }

    pub(crate) fn branch(&self, name: &str, from: &str, files: Files<'_>) -> OpenBranch {
        self.git(&["switch", "-C", name, from]);
        let head = self.commit(&format!("Work on {name}"), files);
        self.git(&["switch", "main"]);
        OpenBranch { name: name.into(), head, pull: None }
    }

    /// The same branch, as somebody else's work.
    pub(crate) fn written_by(&self, email: &str, branch: OpenBranch) -> OpenBranch {
        self.rewritten(branch, 0, &["--no-edit", "--author", &format!("B <{email}>")])
    }

    /// The same branch, as if its last commit had been made earlier and with these arguments.
    pub(crate) fn rewritten(
        &self,
        branch: OpenBranch,
        minutes_ago: i64,
        with: &[&str],
    ) -> OpenBranch {
        self.git(&["switch", &branch.name]);
        let time = Timestamp(NOW.0 - 60 * minutes_ago);
        git_at(time, self.path(), &[&["commit", "--amend"], with].concat());
        let head = self.git(&["rev-parse", "HEAD"]).parse().unwrap();
        self.git(&["switch", "main"]);
        OpenBranch { head, ..branch }
    }

    /// Takes the contents of `REVISION:PATH` out of the clone.
    pub(crate) fn lose(&self, file: &str) {
        let blob = self.git(&["rev-parse", file]);
        let objects = self.path().join(".git/objects");
        fs::remove_file(objects.join(&blob[..2]).join(&blob[2..])).unwrap();
    }

    fn head(&self) -> CommitId {
        self.repo.resolve("main").unwrap().unwrap()
    }

    /// All since the first.
    pub(crate) fn commits(&self) -> NewCommits<'_> {
        NewCommits::read(&self.repo, &self.start, &self.head()).unwrap()
    }

    pub(crate) fn open(
        &self,
        heads: &[OpenBranch],
        now: Timestamp,
        cache: &mut BranchCache,
    ) -> OpenBranches<'_> {
        OpenBranches::read(&self.repo, &self.head(), heads, now, cache).unwrap()
    }

    pub(crate) fn holds(&self, observation: &Observation) -> bool {
        self.remainder_since(None, observation).is_some()
    }

    /// For one that held before the last commit.
    pub(crate) fn goes_on_holding(&self, observation: &Observation) -> bool {
        self.remainder(observation).is_some()
    }

    /// What the last commit has left of it.
    pub(crate) fn remainder(&self, observation: &Observation) -> Option<Observation> {
        self.remainder_since(self.repo.resolve("main~").unwrap().as_ref(), observation)
    }

    fn remainder_since(&self, since: Option<&CommitId>, seen: &Observation) -> Option<Observation> {
        those_that_hold(&self.repo, since, &self.head(), vec![seen.clone()]).unwrap().pop()
    }
}

/// Whether the policy, by its defaults, tells its first author.
pub(crate) fn notifies(seen: &Observation) -> bool {
    let author = Developer::from(seen.concerns.authors.first().map_or("a@example.com", |it| it));
    let decision = decide(seen, seen.evidence.len(), &Reader::fresh(&author, &Context::default()));
    decision.action == Action::Notify
}

/// Each `PATH:LINE` that a notification cites, sorted.
pub(crate) fn notified_lines(observations: &[Observation]) -> Vec<String> {
    let evidence = observations.iter().filter(|it| notifies(it)).flat_map(|it| it.evidence.iter());
    let lines = evidence.filter(|it| matches!(it, Evidence::Line { .. }));
    let mut lines: Vec<_> = lines.map(ToString::to_string).collect();
    lines.sort_unstable();
    lines
}
