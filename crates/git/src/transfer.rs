//! Fetching and pushing. The credential travels in git's environment, never in a URL or argument.

use driveby_core::CommitId;

use crate::command::Git;
use crate::serve::OFFERED_REF;
use crate::{GitError, Repo};

const FETCH: [&str; 5] = [
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--no-auto-maintenance",
];
/// A transfer that stands still for so long is given up.
const STALLED_SECONDS: &str = "120";

#[derive(Clone, Copy)]
pub struct Remote<'a> {
    pub url: &'a str,
    /// The value of the `Authorization` header.
    pub authorization: &'a str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pushed {
    Done,
    /// The branch was not where it was expected, so it was left as it is.
    Moved(Option<CommitId>),
    /// By a rule of the remote's, in these words.
    Rejected(String),
}

impl Remote<'_> {
    fn is_on_this_machine(self) -> bool {
        let authority = self.url.split('/').nth(2).unwrap_or_default();
        let host = authority.rsplit_once(':').filter(|_| !authority.ends_with(']'));
        driveby_core::is_loopback(host.map_or(authority, |(host, _)| host))
    }

    /// The user's own config is left out, since it could send the push elsewhere or as them.
    fn run(self, git: Git, args: &[&str]) -> Result<String, GitError> {
        let header = format!("Authorization: {}", self.authorization);
        let certificates = std::env::var("SSL_CERT_FILE").ok().filter(|file| !file.is_empty());
        let mut settings = vec![
            ("http.extraHeader", header.as_str()),
            ("http.followRedirects", "false"),
            ("http.lowSpeedLimit", "1"),
            ("http.lowSpeedTime", STALLED_SECONDS),
            ("credential.helper", ""),
        ];
        settings.extend(certificates.as_deref().map(|file| ("http.sslCAInfo", file)));
        settings.extend(self.is_on_this_machine().then_some(("http.proxy", "")));
        let git = git.without_user_config().config(&settings).envs([
            ("GIT_ALLOW_PROTOCOL", "http:https"),
            ("GIT_ASKPASS", ""),
            ("GIT_TRACE_REDACT", "1"),
            ("GIT_TRACE2_CONFIG_PARAMS", ""),
            ("GIT_TRACE2_ENV_VARS", ""),
        ]);
        let secret = self.authorization.rsplit(' ').next().unwrap_or(self.authorization);
        git.args(args).with_whole_input(b"")?.text().map_err(|error| match error {
            GitError::Failed { command, stderr } => {
                GitError::Failed { command, stderr: stderr.replace(secret, "[redacted]") }
            }
            other => other,
        })
    }
}

impl Repo {
    /// Moves our branch of that name to where the remote has it.
    pub fn fetch_branch(&self, remote: Remote<'_>, branch: &str) -> Result<(), GitError> {
        let refspec = format!("+refs/heads/{branch}:refs/heads/{branch}");
        let args = ["--update-head-ok", "--", remote.url, &refspec];
        remote.run(self.git("fetch").args(FETCH), &args).map(drop)
    }

    /// Takes the commit of an [`Offer`](crate::Offer), with as much history as its clone has. It is
    /// for a mirror only.
    pub fn fetch_offer(&self, remote: Remote<'_>) -> Result<(), GitError> {
        self.tidy(OFFERED_REF.trim_start_matches("refs/heads/"))?;
        let refspec = format!("+{OFFERED_REF}:{OFFERED_REF}");
        let args = ["--update-shallow", "--update-head-ok", "--", remote.url, &refspec];
        remote.run(self.git("fetch").args(FETCH), &args).map(drop)
    }

    /// Moves no ref.
    pub fn fetch_commit(&self, remote: Remote<'_>, commit: &CommitId) -> Result<(), GitError> {
        remote.run(self.git("fetch").args(FETCH), &["--", remote.url, commit.as_str()]).map(drop)
    }

    /// Copies a commit and its history from another clone on this machine, and moves no ref.
    pub fn copy_commit(&self, from: &Self, commit: &CommitId) -> Result<(), GitError> {
        let git =
            self.git("fetch").envs([("GIT_ALLOW_PROTOCOL", "file"), ("GIT_PROTOCOL", "version=2")]);
        let git = git.args(FETCH).args(["--"]).args([from.git_dir()]).args([commit.as_str()]);
        git.with_whole_input(b"")?.bytes().map(drop)
    }

    pub fn remote_tip(
        &self,
        remote: Remote<'_>,
        branch: &str,
    ) -> Result<Option<CommitId>, GitError> {
        let name = format!("refs/heads/{branch}");
        let listing = remote.run(self.git("ls-remote"), &["--", remote.url, &name])?;
        let mut tips = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(tips.find(|(_, listed)| *listed == name).map(|(id, _)| id.parse()).transpose()?)
    }

    /// Moves the remote's branch from exactly `expected` to `to`. `None` is no such branch.
    pub fn push(
        &self,
        remote: Remote<'_>,
        branch: &str,
        expected: Option<&CommitId>,
        to: Option<&CommitId>,
    ) -> Result<Pushed, GitError> {
        let [old, new] = [expected, to].map(|id| id.map_or("", CommitId::as_str));
        let lease = format!("--force-with-lease=refs/heads/{branch}:{old}");
        let refspec = format!("{new}:refs/heads/{branch}");
        let args = ["--quiet", "--no-verify", &lease, "--", remote.url, &refspec];
        let Err(failure) = remote.run(self.git("push"), &args) else { return Ok(Pushed::Done) };
        // The reply may have been lost after the branch moved.
        match self.remote_tip(remote, branch) {
            Ok(tip) if tip.as_ref() == to => Ok(Pushed::Done),
            Ok(tip) if tip.as_ref() != expected => Ok(Pushed::Moved(tip)),
            _ => match failure {
                GitError::Failed { stderr, .. } if stderr.contains("[remote rejected]") => {
                    Ok(Pushed::Rejected(stderr))
                }
                failure => Err(failure),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loopback_remote_is_known_with_or_without_a_port() {
        let is_local = |url| Remote { url, authorization: "" }.is_on_this_machine();
        for url in [
            "http://localhost/a/b",
            "http://127.0.0.1:3000/a/b",
            "http://[::1]/a/b",
            "http://[::1]:3000/a/b",
        ] {
            assert!(is_local(url), "{url}");
        }
        assert!(!is_local("https://example.com:8443/a/b"));
    }
}
