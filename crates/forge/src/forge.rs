//! Branches, pull requests and their checks.

use base64::prelude::{BASE64_STANDARD, Engine};
use driveby_core::{Address, CommitId, Login, Patch, PullLink, PullNumber, RepoPath};

use crate::http::escape_path;
use crate::{Account, Comment, Obstacle, Post, Result, Secret};

pub trait Forge: Account {
    fn repository(&self) -> Result<RepoInfo>;

    /// What the credential may not do, and the rules that would stop a pull request from `branch`
    /// into `target`. It writes nothing.
    fn obstacles(&self, branch: &str, target: &str) -> Result<Vec<Obstacle>>;

    /// For this repository, or for the fork with this `OWNER/NAME`.
    fn git_access(&self, fork: Option<&str>) -> Result<GitAccess>;

    /// `OWNER/NAME` of our own fork, if there is one.
    fn find_fork(&self) -> Result<Option<String>>;

    fn create_fork(&self) -> Result<String>;

    fn branch_head(&self, branch: &str) -> Result<Option<CommitId>>;

    fn rules(&self, branch: &str) -> Result<BranchRules>;

    /// Whether [`Forge::sign`] works with this credential.
    fn signs_commits(&self) -> bool;

    /// Has the forge write and sign a chain of commits on `base`, and moves no ref. Git can then
    /// fetch them by their ids.
    fn sign(&self, base: &CommitId, commits: &[UnsignedCommit]) -> Result<Vec<CommitId>>;

    /// Those that we opened from `head` into `target`, in any state, oldest first.
    fn pulls_from(&self, head: &Head, target: &str) -> Result<Vec<Pull>>;

    /// Everybody's, into `target`, oldest first. A head may lag behind a push for a moment.
    fn open_pulls(&self, target: &str) -> Result<Vec<OpenPull>>;

    /// `None` if it was deleted. A repository that is out of reach is an error.
    fn pull(&self, number: PullNumber) -> Result<Option<Pull>>;

    /// Gives the one that is open from this head already, if there is one.
    fn open_pull(&self, pull: &NewPull) -> Result<Pull>;

    fn edit_pull(&self, number: PullNumber, post: &Post) -> Result<()>;

    fn close_pull(&self, number: PullNumber) -> Result<()>;

    /// Those that are submitted and not dismissed, oldest first.
    fn reviews(&self, number: PullNumber) -> Result<Vec<Review>>;

    fn pull_comments(&self, number: PullNumber) -> Result<Vec<Comment>>;

    fn comment_on_pull(&self, number: PullNumber, body: &str) -> Result<Comment>;

    /// The newest result under each name, whether it is a status or a check run.
    fn checks(&self, commit: &CommitId) -> Result<Vec<CheckResult>>;

    fn set_status(&self, commit: &CommitId, status: &CommitStatus) -> Result<()>;

    /// Asks for exactly `head` to be merged or enqueued, under the branch's own protection. It
    /// never arms auto-merge.
    fn land(&self, number: PullNumber, head: &CommitId) -> Result<Landing>;

    fn is_enqueued(&self, number: PullNumber) -> Result<bool>;

    /// Does nothing if it is in no queue.
    fn dequeue(&self, number: PullNumber) -> Result<()>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RepoInfo {
    pub default_branch: String,
    /// Whether anyone at all may read it.
    pub is_public: bool,
    pub can_push: bool,
    pub has_issues: bool,
}

#[derive(Clone, Debug)]
pub struct GitAccess {
    /// Always on the forge's own address, and with no credential in it.
    pub url: String,
    /// The value of the `Authorization` header.
    pub authorization: Secret,
}

impl GitAccess {
    /// With `token` as the password of `user`.
    pub(crate) fn basic(address: &Address, fork: Option<&str>, user: &str, token: &Secret) -> Self {
        let project = escape_path(fork.unwrap_or(&address.project));
        let login = BASE64_STANDARD.encode(format!("{user}:{}", token.expose()));
        Self {
            url: format!("{}/{project}.git", address.url),
            authorization: Secret::new(format!("Basic {login}")),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BranchRules {
    /// The checks that the forge itself insists on. A name may be a glob.
    pub required_checks: Vec<String>,
    pub required_approvals: u32,
    /// `false` also where the credential cannot tell.
    pub requires_signed_commits: bool,
    pub has_merge_queue: bool,
}

#[derive(Clone, Debug)]
pub struct UnsignedCommit {
    pub message: String,
    pub patch: Patch,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    /// `OWNER/NAME`, if the branch is in a fork.
    pub fork: Option<String>,
    pub branch: String,
}

#[derive(Clone, Debug)]
pub struct NewPull {
    pub head: Head,
    pub target: String,
    pub post: Post,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pull {
    pub link: PullLink,
    pub state: PullState,
    pub head: CommitId,
    pub target: String,
    pub is_draft: bool,
    pub post: Post,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenPull {
    pub number: PullNumber,
    pub author: Option<Login>,
    pub branch: String,
    pub is_from_a_fork: bool,
    pub head: CommitId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PullState {
    Open,
    Closed,
    Merged { commit: Option<CommitId>, by: Option<Login> },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Review {
    pub id: String,
    pub author: Option<Login>,
    pub verdict: ReviewVerdict,
    pub body: String,
    /// Read only for a change request.
    pub notes: Vec<LineNote>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReviewVerdict {
    Approved,
    ChangesRequested,
    /// Also any kind that is unknown here.
    Commented,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineNote {
    pub path: RepoPath,
    pub line: Option<u32>,
    pub body: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckResult {
    pub name: String,
    pub state: CheckState,
    pub summary: String,
    /// Its page, as whoever posted it gave it.
    pub url: Option<String>,
    /// It is red because it was stopped, which says nothing of the commit.
    pub was_cancelled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckState {
    Green,
    /// Skipped, neutral or a warning. A forge accepts it, though it proves nothing.
    Excused,
    Red,
    /// Also any state that is unknown here.
    Pending,
    /// It will not start until a maintainer allows it.
    AwaitsApproval,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommitStatus {
    pub name: String,
    /// Otherwise it is pending: nothing that has failed is ever pushed.
    pub is_green: bool,
    pub summary: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Landing {
    Merged,
    Enqueued,
    /// In the forge's own words. The head may have moved, or a rule may be unmet.
    Refused(String),
}
