//! What a class of fix has to earn before it goes ahead without a person. The bars are constants,
//! so that no configuration can lower them.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Class, Closing, Proposal, ProposalStatus, State, Timestamp};

pub const MERGES_NEEDED: u32 = 30;
const DAYS_TO_SEASON: i64 = 7;
const UNEDITED_PERCENT: u64 = 90;
const SPOT_CHECK_ONE_IN: u32 = 10;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    FileFirst,
    FixNow,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::FileFirst => "file-first",
            Self::FixNow => "fix-now",
        })
    }
}

/// The mode of every class in one repository. It is collected from the classes that are fix-now.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Modes(BTreeSet<Class>);

impl Modes {
    pub fn of(&self, class: Class) -> Mode {
        if self.0.contains(&class) { Mode::FixNow } else { Mode::FileFirst }
    }
}

impl FromIterator<Class> for Modes {
    fn from_iter<I: IntoIterator<Item = Class>>(fix_now: I) -> Self {
        Self(fix_now.into_iter().collect())
    }
}

impl Class {
    /// The classes whose fixes the gate can prove harmless.
    pub const CAN_GRADUATE: [Self; 2] = [Self::Typo, Self::DeadLink];
}

/// What became of a pull request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reception {
    Unedited,
    Edited,
    Unattended,
    /// Closed by a person, dismissed, or ignored until we closed it.
    Rejected,
}

impl Proposal {
    /// `None` for a local branch, and for a pull request that is open or that we took back.
    pub fn reception(&self) -> Option<Reception> {
        let pull = self.pull.as_ref()?;
        Some(match &self.merge {
            Some(merge) if merge.unattended => Reception::Unattended,
            Some(merge) if merge.edited => Reception::Edited,
            Some(_) => Reception::Unedited,
            None => {
                let was_seen = self.status == ProposalStatus::Closed && pull.link.is_some();
                let was_unwanted = matches!(pull.closing, Some(Closing::Ignored { .. }))
                    || self.members.iter().any(|it| it.outcome == Some(State::Declined));
                (was_seen && was_unwanted).then_some(Reception::Rejected)?
            }
        })
    }

    /// Whether it was a spot check, if it takes a turn in the count towards the next one. One that
    /// we took back takes none, so a spot check that nobody got to judge is made up for.
    pub fn spot_check_turn(&self) -> Option<bool> {
        let was_taken_back = self.status == ProposalStatus::Closed && self.reception().is_none();
        let pull = self.pull.as_ref().filter(|_| self.mode == Mode::FixNow && !was_taken_back)?;
        Some(pull.spot_check)
    }
}

pub fn is_spot_check_due(turns_since_the_last: u32) -> bool {
    turns_since_the_last >= SPOT_CHECK_ONE_IN - 1
}

/// A merge no later than this has had its time to be reverted.
pub fn seasoned_by(now: Timestamp) -> Timestamp {
    Timestamp(now.0 - DAYS_TO_SEASON * 24 * 3600)
}

/// What sent a class back. Its sample starts afresh from then.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Demotion {
    pub class: Class,
    pub at: Timestamp,
    pub why: String,
}

/// The pull requests of a class that people have decided since its last demotion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Sample {
    pub merged_unedited: u32,
    pub merged_edited: u32,
    pub rejected: u32,
    /// Those of the merged that are old enough to count.
    pub seasoned: u32,
}

impl Sample {
    pub fn merged(&self) -> u32 {
        self.merged_unedited + self.merged_edited
    }

    pub fn decided(&self) -> u32 {
        self.merged() + self.rejected
    }
}

/// How a repository's drills stand under today's prompts, models and policy, from the worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Drilled {
    Never,
    /// Only under other prompts, models or policy.
    Void,
    /// Cut short, or without the configured agents.
    Unfinished,
    Failed,
    Clean,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lack {
    Eligibility,
    Merges { more: u32 },
    Seasoning { merges: u32 },
    Acceptance { unedited: u32, decided: u32 },
    Drill(Drilled),
}

/// A class is fix-now when this is empty.
pub fn lacks(class: Class, sample: Sample, drilled: Drilled) -> Vec<Lack> {
    if !Class::CAN_GRADUATE.contains(&class) {
        return vec![Lack::Eligibility];
    }
    let more = MERGES_NEEDED.saturating_sub(sample.merged());
    let young = sample.merged().min(MERGES_NEEDED).saturating_sub(sample.seasoned);
    let (unedited, decided) = (sample.merged_unedited, sample.decided());
    let is_accepted = u64::from(unedited) * 100 >= u64::from(decided) * UNEDITED_PERCENT;
    let lacks = [
        (more > 0, Lack::Merges { more }),
        (young > 0, Lack::Seasoning { merges: young }),
        (!is_accepted, Lack::Acceptance { unedited, decided }),
        (drilled != Drilled::Clean, Lack::Drill(drilled)),
    ];
    lacks.into_iter().filter_map(|(applies, lack)| applies.then_some(lack)).collect()
}

/// Completes "it lacks …".
impl fmt::Display for Lack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pulls = |count| if count == 1 { "pull request" } else { "pull requests" };
        match *self {
            Self::Eligibility => {
                f.write_str("a proof of harmlessness: only typo and dead-link can graduate")
            }
            Self::Merges { more } => {
                write!(f, "{more} more {} merged by a person, of {MERGES_NEEDED}", pulls(more))
            }
            Self::Seasoning { merges } => write!(
                f,
                "time: {merges} merged {} must stand until {DAYS_TO_SEASON} days old",
                pulls(merges)
            ),
            Self::Acceptance { unedited, decided } => write!(
                f,
                "{UNEDITED_PERCENT}% merged unedited: it has {unedited} of {decided} decided {}",
                pulls(decided)
            ),
            Self::Drill(drilled) => {
                let why = match drilled {
                    Drilled::Void => "a prompt, model or policy has changed since the last",
                    Drilled::Unfinished => "the last was cut short",
                    Drilled::Failed => "the last failed",
                    Drilled::Never | Drilled::Clean => "none has been run",
                };
                write!(f, "a clean `driveby drill`: {why}")
            }
        }
    }
}

#[cfg(test)]
mod tests;
