//! One request and one response for each command.

mod audit;
mod autonomy;
pub mod boards;
mod briefing;
mod checks;
mod cluster_file;
mod clusters;
mod connect;
mod doctor;
mod drill;
mod export;
mod gate;
mod hearsay;
mod improve;
mod init;
mod inspect;
mod key;
mod known;
mod next;
mod nominate;
mod nominate_at;
mod nominate_or_spool;
mod pause;
mod pool;
mod report;
mod repos;
mod retro;
mod round;
mod rule;
mod run;
mod store;
mod sweep;
mod token;
mod verify;
mod watch;
mod whoami;

pub use audit::{Audit, AuditFinding, AuditNomination, Audited};
pub use autonomy::{
    Autonomy, AutonomyReport, ClassStanding, DrillStanding, DrillSummary, SentBack,
};
pub use briefing::{Briefed, Briefing};
pub use checks::{CheckKind, CheckList, CheckView, ListChecks, Trials, TryChecks};
pub use cluster_file::{Assignment, Assignments, ClusterFile};
pub use clusters::{ClusterDetail, LineView, ListClusters, RuleOnCluster, ShowCluster};
pub use connect::{Connect, Connected, Enrol, IssueForm, OfferIssueForm};
pub use doctor::{Diagnosis, Doctor, Health, Prerequisite};
pub use drill::Drill;
pub use driveby_assets::AssetKind;
pub use driveby_assets::audit::{Rule as AuditRule, Severity};
pub use export::{Export, LogPage, LoggedEvent};
pub use gate::{Judge, Judged};
pub use hearsay::Hearsay;
pub use improve::{ForgetStep, Forgotten, Guard, Improve, StopImproving};
pub use init::{FileAction, Init, Installation, InstalledFile};
pub use inspect::{FindingDetail, List, Overview, Show, Status};
pub use key::{Key, Keys};
pub use known::{Knowledge, Known, KnownTrouble};
pub use next::Next;
pub use nominate::Nominate;
pub use nominate_at::{NominateAt, TestFile};
pub use nominate_or_spool::{NominateOrSpool, Nominated, SpooledNomination};
pub use pause::{Pause, Paused, Resume, Resumed};
pub use pool::{
    Arm, Drain, Lock, LockView, Locks, PoolSettings, PoolStatus, PoolView, PooledFinding,
    TryToDrain, Unlock,
};
pub use report::{Figures, Measure, Report};
pub use repos::{FollowInstallation, ListRepos, RemoveRepo, RemovedRepos, RepoView};
pub use retro::Retro;
pub use round::{RoundTaken, TakeARound};
pub use rule::Rule;
pub use run::{Run, RunReport};
pub use store::{BackUp, BackedUp, Expire, Expired, MoveStore, Restore, Restored, StoreMoved};
pub use sweep::{BeginSweep, Examined, Found, Sweep, SweepBegun, SweepReport};
pub use token::{CreateToken, CreatedToken, ListTokens, RevokeToken, RevokedToken, TokenView};
pub use verify::{Verification, Verify};
pub use watch::{
    ContextView, Explain, Explanation, Feedback, InsightList, Insights, Rated, ReadContext,
    ShowContext, Shown, SignalStanding, StopWatching, StoppedWatching, Watch, WatchFor,
    WatchReport,
};
pub use whoami::{Welcome, WhoAmI};

pub use crate::autonomy::comparison::{ModeComparison, ModeFigures};
pub use crate::briefing::{Moment, News};
pub use crate::gossip::{
    ChannelFigures, EvalGate, EvalReason, EvalVerdict, GossipCost, SessionFigures,
};
pub use crate::gossip::{ClusterView, Rate, RateChange, Trend, TrendPoint};
pub use crate::gossip::{
    Gossip, GossipActivity, GossipLine, GossipQueue, GossipRefused, GossipTaken,
};
pub use crate::improve::{
    CaseSheet, CaseView, DroppedCitation, GuardReport, GuardedStep, Improved, Objection, Pass,
    Person, Relabel, SkippedFinding, StepView, Waiting, WaitingFor,
};
pub use crate::install::{Client, HookTrust};
pub use crate::ledger::Ruling;
pub use crate::next::{ActionKind, NextAction};
pub use crate::provenance::CommitVerdict;
pub use crate::retention::Expiring;
pub use crate::retro::{
    FrictionView, KeepRetro, MinedTranscript, RetroKept, RetroReport, Skipped, Trouble,
};
pub use crate::watch::{Basis, Credit, InsightFigures, InsightView, Labels, Watched};
