//! Types and pure rules. Nothing here does I/O or reads a clock.

mod actor;
mod agent;
mod autonomy;
mod budget;
mod check;
mod commit;
mod concern;
mod digest;
mod document;
mod event;
mod finding;
mod gossip;
mod hidden;
mod id;
mod inquiry;
pub mod insight;
mod issue;
mod landing;
mod limits;
mod location;
mod lock;
mod metrics;
mod patch;
mod path;
mod pem;
mod pool;
mod pull;
mod records;
mod remote;
pub mod revert;
mod scope;
mod shell;
mod story;
mod time;
mod token;
mod transition;
mod tree;
mod unattended;
mod verdict;
mod workstream;

pub use actor::Actor;
pub use agent::{AgentRun, FixedBy, Role, Tokens};
pub use autonomy::{
    Demotion, Drilled, Lack, MERGES_NEEDED, Mode, Modes, Reception, Sample, is_spot_check_due,
    lacks, seasoned_by,
};
pub use budget::{Breaker, Budget};
pub use check::{Builtin, Check, CheckRun, Proof, Verified};
pub use commit::{CommitId, InvalidCommitId};
pub use concern::Concern;
pub use digest::Digest;
pub use document::{Document, Encoding};
pub use event::{Event, EventKind};
pub use finding::{Finding, Glance, Hold, Source, State, Status, defect_key};
pub use gossip::{
    Channel, Cluster, ClusterState, Draft, Judge, Line, Promotion, Regression, Remedy, Resolution,
    Unvetted,
};
pub use hidden::{is_hidden, needlessly_hidden};
pub use id::{
    AttemptId, ClusterId, FilingId, FindingId, IncomingId, InsightId, InvalidId, LineId,
    ProposalId, RepoId,
};
pub use inquiry::{Cause, Inquiry};
pub use issue::{
    Doubt, Filed, Filing, Heard, IncomingIssue, Look, Offer, Pooled, Reading, Stage, StatusComment,
    Topic,
};
pub use landing::{ChangedLines, conflict};
pub use limits::{Limits, Usage};
pub use location::{CitedFile, Likeness, Location, current_path, map_lines};
pub use lock::SurfaceLock;
pub use metrics::{Attention, RevertRate, Spread};
pub use patch::{FileChange, FileMode, FileVersion, Outline, Patch};
pub use path::{InvalidPath, RepoPath};
pub use pem::{InvalidPem, Pem};
pub use pool::{Bulletin, Cutoff, Phase, Pool};
pub use pull::{Closing, Merge, Occasion, PullRecord};
pub use records::{
    Attempt, AttemptStatus, Connection, Flood, Member, Pause, Proposal, ProposalStatus, Repository,
};
pub use remote::{
    Address, ForgeKind, IssueKey, IssueLink, Login, PullLink, PullNumber, is_loopback,
};
pub use scope::{GatePolicy, Globs, InvalidGlob, Scope};
pub use shell::shell_word;
pub use story::{
    Candidate, Evidence, Image, Investigation, MediaType, Story, Triage, TriageVerdict,
};
pub use time::Timestamp;
pub use token::{Grant, InvalidTokenName, TokenName, TokenRole, is_within};
pub use transition::{Disallowed, Step};
pub use tree::{DirEntry, Entry, MAX_FILE_BYTES, MemoryTree, ReadError, Tree, TreeFile, Visitor};
pub use unattended::may_land_unattended;
pub use verdict::{Class, Judgement, Reason, Verdict};
pub use workstream::Workstream;
