//! The only place that calls git. It reads objects and writes objects and refs, and never lets a
//! repository's hooks run. Only [`Repo::advance`] and [`Repo::switch_files`] touch a user's working
//! tree or index.

mod account;
mod branch_use;
mod changelog;
mod checkout;
mod command;
mod commit;
mod default_branch;
mod difference;
mod direct;
mod history;
mod incoming;
mod mirror;
mod name_status;
mod objects;
mod remote;
mod renames;
mod repo;
mod serve;
mod signing;
mod survey;
mod transfer;
mod tree;
mod tree_object;
mod trial_merge;
mod work_tree;
mod write;

pub use changelog::{ChangeSet, ChangedPath};
pub use checkout::Snapshot;
pub use command::{GitError, version};
pub use commit::Commit;
pub use default_branch::{DefaultBranch, NoDefaultBranch, Refs};
pub use difference::Difference;
pub use history::LoggedCommit;
pub use remote::normalise as normalise_remote;
pub use repo::Repo;
pub use serve::{Offer, Upload};
pub use signing::SigningKey;
pub use survey::{AuthoredCommit, TouchedFile, Walk};
pub use transfer::{Pushed, Remote};
pub use tree::GitTree;
pub use trial_merge::{MergeBench, TrialMerge};
pub use write::{NewCommit, RefUpdate, Signature};
