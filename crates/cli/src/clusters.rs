//! `driveby clusters`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use driveby_core::{Channel, ClusterId, LineId};
use driveby_engine::Error;
use driveby_engine::commands::{ClusterFile, ListClusters, RuleOnCluster, ShowCluster};

use crate::session::Session;

const CLUSTERS_SHOWN: u32 = 30;
const CLUSTERS_IN_JSON: u32 = 1000;

#[derive(Debug, Args)]
pub(crate) struct ClustersArgs {
    /// Cluster JSON lines of {"id", "text"} and store nothing; at most 250,000 lines and 64 MiB
    #[arg(long, value_name = "FILE", conflicts_with_all = ["retro", "all", "limit", "skip"])]
    from: Option<PathBuf>,
    /// Those mined from transcripts, in place of gossip
    #[arg(long)]
    retro: bool,
    /// Every one, however many there are
    #[arg(long, conflicts_with = "limit")]
    all: bool,
    /// Only the best N [default: 30, or 1000 with --json]
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroU32>,
    /// Leave out the best N, for the next page
    #[arg(long, value_name = "N")]
    skip: Option<u32>,
    #[command(subcommand)]
    action: Option<ClusterAction>,
}

#[derive(Debug, Subcommand)]
enum ClusterAction {
    /// Show a cluster's lines, draft and history
    Show { id: ClusterId },
    /// Make two clusters one, for good
    Merge { from: ClusterId, into: ClusterId },
    /// Take lines out of their cluster, into a new one
    Split {
        #[arg(value_name = "LINE", required = true)]
        lines: Vec<LineId>,
    },
    /// Never promote or reopen a cluster; it goes on absorbing its like
    Mute { id: ClusterId },
    /// Take back a mute
    Unmute { id: ClusterId },
    /// Set what `known` tells agents to do meanwhile; "" removes it
    Workaround {
        id: ClusterId,
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Give a cluster a finding in this repository: a grumble, a draft or a regression
    Promote { id: ClusterId },
}

pub(crate) fn run(args: ClustersArgs, session: &Session<'_>) -> Result<bool, Error> {
    let ClustersArgs { from, retro, all, limit, skip, action } = args;
    let ruling = match (action, from) {
        (None, Some(file)) => return session.call(ClusterFile { file }),
        (None, None) => {
            let channel = if retro { Channel::Retro } else { Channel::Gossip };
            let usual = if session.terminal.is_json() { CLUSTERS_IN_JSON } else { CLUSTERS_SHOWN };
            let limit = if all { u32::MAX } else { limit.map_or(usual, NonZeroU32::get) };
            let list = ListClusters { channel, most: None, skip: skip.unwrap_or(0) as usize };
            return crate::pages::clusters(session, list, limit as usize);
        }
        (Some(_), Some(_)) => {
            let message = "--from stores nothing, so there is nothing to rule on";
            return Err(Error::new(driveby_engine::Code::Usage, message, "leave out --from"));
        }
        (Some(action), None) => match action {
            ClusterAction::Show { id } => return session.call(ShowCluster { id }),
            ClusterAction::Merge { from, into } => RuleOnCluster::Merge { from, into },
            ClusterAction::Split { lines } => RuleOnCluster::Split { lines },
            ClusterAction::Mute { id } => RuleOnCluster::Mute { id },
            ClusterAction::Unmute { id } => RuleOnCluster::Unmute { id },
            ClusterAction::Workaround { id, text } => {
                RuleOnCluster::Workaround { id, text: text.join(" ") }
            }
            ClusterAction::Promote { id } => RuleOnCluster::Promote { id },
        },
    };
    session.call(ruling)
}
