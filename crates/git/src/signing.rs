//! Signing commits with an SSH or OpenPGP key, as forges check them.

use std::io::Write;
use std::path::Path;

use driveby_core::CommitId;

use crate::{GitError, Repo, Signature};

#[derive(Clone, Copy, Debug)]
pub enum SigningKey<'a> {
    Ssh(&'a Path),
    /// A key id that gpg knows.
    OpenPgp(&'a str),
}

impl Repo {
    /// The same trees and messages as a chain of signed commits on `base`. It moves no ref.
    pub fn sign_commits(
        &self,
        base: &CommitId,
        commits: &[CommitId],
        by: Signature<'_>,
        key: SigningKey<'_>,
    ) -> Result<Vec<CommitId>, GitError> {
        let (format, key) = match key {
            SigningKey::Ssh(file) => ("ssh", file.to_string_lossy()),
            SigningKey::OpenPgp(id) => ("openpgp", id.into()),
        };
        let date = format!("{} +0000", by.unix_seconds);
        let mut signed: Vec<CommitId> = Vec::new();
        for commit in commits {
            let git = self.git("commit-tree").without_user_config();
            let git = git.config(&[("gpg.format", format)]).author(by).committer(by);
            let git = git.envs([("GIT_AUTHOR_DATE", &*date), ("GIT_COMMITTER_DATE", &date)]);
            let (sign, tree) = (format!("--gpg-sign={key}"), format!("{commit}^{{tree}}"));
            let git = git.args([&sign, "-p", signed.last().unwrap_or(base).as_str(), &tree]);
            signed.push(
                git.with_whole_input(self.commit(commit)?.message.as_bytes())?.text()?.parse()?,
            );
        }
        Ok(signed)
    }

    /// `commit` made again on `parent` as the person's own `git commit` would sign it, or `None`
    /// if their config does not ask for that. It moves no ref.
    pub fn sign_as_configured(
        &self,
        parent: &CommitId,
        commit: &CommitId,
    ) -> Result<Option<CommitId>, GitError> {
        let wanted = self.git("config").args(["--type=bool", "commit.gpgsign"]).answer()?;
        if wanted.is_none_or(|wanted| wanted.trim_ascii() != b"true") {
            return Ok(None);
        }
        let mut message = tempfile::NamedTempFile::new()?;
        message.write_all(self.commit(commit)?.message.as_bytes())?;
        // It stays in our process group and keeps our input, where a passphrase is asked for.
        let git = self.git("commit-tree").stdin(std::process::Stdio::inherit());
        let git = git.args(["--gpg-sign", "-p", parent.as_str(), "-F"]).args([message.path()]);
        Ok(Some(git.args([format!("{commit}^{{tree}}")]).text()?.parse()?))
    }
}
