//! `driveby pool`.

use std::num::NonZeroU32;

use clap::Subcommand;
use driveby_engine::Error;
use driveby_engine::commands::{Arm, Drain, Lock, PoolStatus, Unlock};

use crate::session::Session;

#[derive(Debug, Subcommand)]
pub(crate) enum PoolAction {
    /// Start a test session, or change the given settings of the one that is on
    Arm {
        /// Between two polls [default: 10m]
        #[arg(long, value_name = "TIME")]
        interval: Option<String>,
        /// How many agents may work at once [default: 3]
        #[arg(long, value_name = "N")]
        max_agents: Option<NonZeroU32>,
        /// Take the issues filed since this date or time, in UTC unless it has a zone [default: now]
        #[arg(long, value_name = "ISO|now")]
        since: Option<String>,
        /// The branch under test, which pull requests go against [default: the default branch]
        #[arg(long, value_name = "BRANCH")]
        base: Option<String>,
        /// Only this Linear team's issues; config.toml maps it to a repository
        #[arg(long, value_name = "KEY")]
        team: Option<String>,
        /// Only this Linear project's issues; config.toml maps it to a repository
        #[arg(long, value_name = "NAME")]
        project: Option<String>,
        /// Only issues with this label, or with any of several
        #[arg(long = "label", value_name = "NAME")]
        labels: Vec<String>,
        /// Lock this surface from the start; may be given several times
        #[arg(long = "surface", value_name = "NAME")]
        surfaces: Vec<String>,
        /// Post each report as a comment on this issue
        #[arg(long, value_name = "ISSUE")]
        report_to: Option<String>,
    },
    /// Show the session's settings, locks and findings
    Status,
    /// Stop polling, finish what is in flight, hold the rest, and report
    Drain,
    /// Keep agents and pull requests off a surface of .driveby.toml
    Lock {
        surface: String,
        /// Who is testing it [default: you]
        #[arg(long, value_name = "NAME")]
        by: Option<String>,
        /// How long, such as 30m [default: until it is unlocked]
        #[arg(long = "for", value_name = "TIME")]
        length: Option<String>,
    },
    /// Let the work on a surface go on
    Unlock {
        surface: String,
        /// Only this person's lock [default: everyone's]
        #[arg(long, value_name = "NAME")]
        by: Option<String>,
    },
}

pub(crate) fn run(action: Option<PoolAction>, session: &Session<'_>) -> Result<bool, Error> {
    match action.unwrap_or(PoolAction::Status) {
        PoolAction::Arm {
            interval,
            max_agents,
            since,
            base,
            team,
            project,
            labels,
            surfaces,
            report_to,
        } => session.call(Arm {
            interval,
            max_agents,
            since,
            base,
            team,
            project,
            labels,
            surfaces,
            report_to,
        }),
        PoolAction::Status => session.call(PoolStatus),
        PoolAction::Drain => session.call(Drain),
        PoolAction::Lock { surface, by, length } => session.call(Lock { surface, by, length }),
        PoolAction::Unlock { surface, by } => session.call(Unlock { surface, by }),
    }
}
