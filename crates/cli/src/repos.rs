//! `driveby repos`.

use clap::Subcommand;
use driveby_core::ForgeKind;
use driveby_engine::Error;
use driveby_engine::commands::{Enrol, FollowInstallation, ListRepos, RemoveRepo};

use crate::session::Session;

#[derive(Debug, Subcommand)]
pub(crate) enum ReposAction {
    /// List the repositories, with their queues and what they have spent
    List,
    /// Connect a repository by its URL; no clone is needed
    Add {
        url: String,
        /// github, gitlab, gitea or forgejo [default: recognised from the URL]
        #[arg(long, value_parser = crate::args::forge_kind)]
        kind: Option<ForgeKind>,
        /// URL is an account's page: enrol all that it gives the GitHub App, now and later
        #[arg(long, conflicts_with = "kind")]
        installation: bool,
    },
    /// Leave a repository alone from now on; its findings and pull requests stay
    Remove {
        /// A URL, HOST/OWNER/NAME, or an installation's HOST/OWNER/*
        repo: String,
    },
}

pub(crate) fn run(action: Option<ReposAction>, session: &Session<'_>) -> Result<bool, Error> {
    match action.unwrap_or(ReposAction::List) {
        ReposAction::List => session.call(ListRepos),
        ReposAction::Add { url, installation: true, .. } => {
            session.call(FollowInstallation { url })
        }
        ReposAction::Add { url, kind, .. } => session.call(Enrol { url, kind }),
        ReposAction::Remove { repo } => session.call(RemoveRepo { repo }),
    }
}
