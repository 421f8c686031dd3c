//! Real merges, made in a scratch repository that borrows the user's objects and nothing else.
//! It has no config, so no hook, filter or merge driver can run, and what a merge writes goes
//! away with it.

use std::fs;

use driveby_core::{CommitId, RepoPath, Tree};
use tempfile::TempDir;

use crate::command::{Git, lossy_line};
use crate::{GitError, Repo, Signature};

/// From here on git merges many pairs in one run, with no working tree.
const BATCH_VERSION: (u32, u32) = (2, 39);
/// Git frees little between the merges of one run.
const PAIRS_PER_RUN: usize = 400;
const MAX_THREADS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TrialMerge {
    /// With the id of the merged tree.
    Clean(String),
    Conflicted(Vec<RepoPath>),
}

/// A pair that cannot be merged, such as for want of a file, does not stop the others.
type Outcomes = Vec<Result<TrialMerge, GitError>>;

#[derive(Debug)]
pub struct MergeBench {
    dir: TempDir,
    merges_in_batches: bool,
}

impl Repo {
    /// Merges follow the top `.gitattributes` of `rules_from`, as far as git has them built in.
    pub fn merge_bench(&self, rules_from: &CommitId) -> Result<MergeBench, GitError> {
        let merges_in_batches = crate::version()? >= BATCH_VERSION;
        let bench = MergeBench { dir: self.lend_objects(rules_from)?, merges_in_batches };
        let own = bench.dir.path().join(".git");
        let attributes = RepoPath::new(".gitattributes").ok();
        let attributes = attributes.map(|path| self.tree(rules_from).read(&path)).transpose();
        if let Some(file) = attributes.map_err(|error| GitError::Unexpected(error.0))?.flatten() {
            fs::create_dir_all(own.join("info"))?;
            fs::write(own.join("info/attributes"), file.bytes)?;
        }
        Ok(bench)
    }
}

impl MergeBench {
    /// One outcome for each pair, in order.
    pub fn merge(&self, pairs: &[(&CommitId, &CommitId)]) -> Result<Outcomes, GitError> {
        if !self.merges_in_batches {
            return Ok(pairs
                .iter()
                .map(|(ours, theirs)| self.in_working_tree(ours, theirs))
                .collect());
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        let mut outcomes = Vec::new();
        for round in pairs.chunks(PAIRS_PER_RUN * cores) {
            let runs = std::thread::scope(|scope| {
                let runs = round.chunks(PAIRS_PER_RUN).map(|run| scope.spawn(|| self.batch(run)));
                let runs: Vec<_> = runs.collect();
                (runs.into_iter())
                    .map(|run| run.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                    .collect::<Result<Vec<_>, _>>()
            })?;
            outcomes.extend(runs.into_iter().flatten());
        }
        Ok(outcomes)
    }

    fn batch(&self, pairs: &[(&CommitId, &CommitId)]) -> Result<Outcomes, GitError> {
        let mut outcomes = Vec::new();
        while outcomes.len() < pairs.len() {
            outcomes.extend(self.up_to_a_fault(&pairs[outcomes.len()..])?);
        }
        Ok(outcomes)
    }

    fn up_to_a_fault(&self, pairs: &[(&CommitId, &CommitId)]) -> Result<Outcomes, GitError> {
        let input: String =
            pairs.iter().map(|(ours, theirs)| format!("{ours} {theirs}\n")).collect();
        let git = self.git("merge-tree").args(["--stdin", "--name-only", "--no-messages", "-z"]);
        let git = git.args(["--allow-unrelated-histories"]);
        let (output, fault) = git.with_whole_input(input.as_bytes())?.bytes_so_far()?;
        // For each pair: 1 if it is clean, the tree, the conflicted files, and an empty field.
        // A git that was killed may have stopped in the middle of that.
        let whole = output.windows(2).rposition(|it| it == [0, 0]).map_or(0, |at| at + 2);
        let mut fields = output[..whole].split(|&byte| byte == 0);
        let mut next = || {
            let (status, tree) = (fields.next()?, fields.next()?);
            let files = paths(fields.by_ref().take_while(|field| !field.is_empty()));
            match status {
                b"1" => Some(TrialMerge::Clean(lossy_line(tree))),
                b"0" => Some(TrialMerge::Conflicted(files)),
                _ => None,
            }
        };
        let mut outcomes: Outcomes = pairs.iter().map_while(|_| next().map(Ok)).collect();
        if outcomes.len() < pairs.len() {
            let missing = || GitError::Unexpected("a merge is missing from merge-tree".into());
            outcomes.push(Err(fault.unwrap_or_else(missing)));
        }
        Ok(outcomes)
    }

    fn in_working_tree(&self, ours: &CommitId, theirs: &CommitId) -> Result<TrialMerge, GitError> {
        self.git("reset").args(["--quiet", "--hard", ours.as_str()]).bytes()?;
        self.git("clean").args(["-ffdxq"]).bytes()?;
        let merge = self.git("merge").args(["--no-commit", "--no-ff", "--quiet"]);
        let merge = merge.args(["--allow-unrelated-histories", theirs.as_str()]);
        if merge.answer()?.is_some() {
            return Ok(TrialMerge::Clean(self.git("write-tree").text()?));
        }
        // It also exits so if it could not begin.
        if !self.dir.path().join(".git/MERGE_HEAD").exists() {
            return Err(GitError::Unexpected(format!("git did not merge {theirs}")));
        }
        let stages = self.git("ls-files").args(["--unmerged", "-z"]).bytes()?;
        let stages = stages.split(|&byte| byte == 0);
        let names = stages.filter_map(|stage| stage.splitn(2, |&byte| byte == b'\t').nth(1));
        Ok(TrialMerge::Conflicted(paths(names)))
    }

    fn git(&self, command: &'static str) -> Git {
        let git = Git::new(self.dir.path(), command).without_user_config();
        git.author(Signature::THROWAWAY).committer(Signature::THROWAWAY).config(&[
            // Nothing here outlives the merge, and no link is made that could be followed.
            ("core.looseCompression", "0"),
            ("core.symlinks", "false"),
            ("core.attributesFile", "/dev/null"),
        ])
    }
}

/// Git moves a file that is in a directory's way to `NAME~SIDE`, which nobody would recognise.
fn paths<'a>(names: impl Iterator<Item = &'a [u8]>) -> Vec<RepoPath> {
    let path = |name: &[u8]| {
        let name = String::from_utf8_lossy(name);
        match name.rsplit_once('~') {
            Some((file, side)) if side == "HEAD" || side.parse::<CommitId>().is_ok() => {
                file.parse()
            }
            _ => name.parse(),
        }
        .ok()
    };
    let mut paths: Vec<RepoPath> = names.filter_map(path).collect();
    paths.sort_unstable();
    paths.dedup();
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_that_fails_stops_no_other_and_an_older_git_comes_to_the_same_outcomes() {
        let dir = tempfile::tempdir().unwrap();
        let source = MergeBench { dir, merges_in_batches: false };
        source.git("init").bytes().unwrap();
        let commit = |from: Option<&CommitId>, name: &str, text: &str| -> CommitId {
            if let Some(from) = from {
                source.git("reset").args(["--hard", from.as_str()]).bytes().unwrap();
            }
            fs::write(source.dir.path().join(name), text).unwrap();
            source.git("add").args(["-A"]).bytes().unwrap();
            source.git("commit").args(["-m", "Change"]).bytes().unwrap();
            source.git("rev-parse").args(["HEAD"]).text().unwrap().parse().unwrap()
        };
        let base = commit(None, "a b", "0\n");
        let [one, two, apart] = [("a b", "1\n"), ("a b", "2\n"), ("c", "3\n")]
            .map(|(name, text)| commit(Some(&base), name, text));
        let absent = "1".repeat(base.as_str().len()).parse().unwrap();
        let pairs = [(&one, &two), (&one, &absent), (&one, &apart), (&two, &one), (&base, &one)];
        let merged = |bench: &MergeBench| {
            Vec::from_iter(bench.merge(&pairs).unwrap().into_iter().map(Result::ok))
        };

        let bench = Repo::discover(source.dir.path()).unwrap().merge_bench(&base).unwrap();
        let outcomes = merged(&bench);
        assert_eq!(
            outcomes[..2],
            [Some(TrialMerge::Conflicted(vec!["a b".parse().unwrap()])), None]
        );
        assert!(matches!(outcomes[2], Some(TrialMerge::Clean(_))));
        assert_eq!(merged(&MergeBench { merges_in_batches: false, ..bench }), outcomes);
    }
}
