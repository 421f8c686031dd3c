//! A repository on the fake, for the tests of what only GitHub does.

use driveby_core::{Address, CommitId, ForgeKind, IssueKey};
use driveby_fakes::FakeGithub;
use driveby_forge::{Access, Clients, Credential, Head, NewPull, Pull, Secret};
use tempfile::TempDir;

use crate::post;

pub(super) const BOSS: &str = FakeGithub::ADMIN;

pub(super) struct Site {
    pub github: FakeGithub,
    pub credential: Credential,
    pub state: TempDir,
}

impl Site {
    pub(super) fn with(credential: impl FnOnce(&FakeGithub) -> Credential) -> Self {
        let github = FakeGithub::start();
        Self { credential: credential(&github), github, state: tempfile::tempdir().unwrap() }
    }

    pub(super) fn with_token(token: impl FnOnce(&FakeGithub) -> String) -> Self {
        Self::with(|github| Credential::Token(Secret::new(token(github))))
    }

    pub(super) fn as_bot() -> Self {
        Self::with_token(|github| github.token(FakeGithub::BOT))
    }

    pub(super) fn as_app() -> Self {
        Self::with(|github| {
            let keys = github.install_app();
            Credential::App { id: keys.id, key_file: keys.pkcs1_file }
        })
    }

    /// Each call is like a new process, which has only the state directory.
    pub(super) fn clients(&self) -> Clients {
        let project = FakeGithub::PROJECT.into();
        let address = Address { kind: ForgeKind::Github, url: self.github.url(), project };
        let state_dir = self.state.path().into();
        Clients::of(&address, &Access { credential: self.credential.clone(), state_dir }).unwrap()
    }

    pub(super) fn main(&self) -> CommitId {
        self.github.branches()["main"].parse().unwrap()
    }

    /// Our pull request, of one commit.
    pub(super) fn propose(&self, branch: &str) -> Pull {
        self.github.commit("driveby", branch, "Fix\n\nDriveby-Finding: f1", &[(branch, "fixed\n")]);
        self.open(branch)
    }

    pub(super) fn open(&self, branch: &str) -> Pull {
        let head = Head { fork: None, branch: branch.into() };
        self.clients()
            .forge
            .open_pull(&NewPull { head, target: "main".into(), post: post("Fix", "") })
            .unwrap()
    }
}

pub(super) fn key(number: u64) -> IssueKey {
    IssueKey(number.to_string())
}
