//! The arguments of `insights` and `feedback`.

use driveby_core::InsightId;
use driveby_core::insight::Reaction;
use driveby_engine::Error;
use driveby_engine::commands::{Explain, Insights, Shown};

use crate::session::Session;

#[derive(Debug, clap::Args)]
#[group(multiple = false)]
pub(crate) struct Listing {
    /// Also the silent, the snoozed and the dismissed
    #[arg(long)]
    all: bool,
    /// Also the withdrawn and the discarded
    #[arg(long)]
    history: bool,
    /// Show one with its scores, and the reason for what was done with it
    #[arg(long, value_name = "ID")]
    explain: Option<InsightId>,
}

pub(crate) fn list(listing: Listing, session: &Session<'_>) -> Result<bool, Error> {
    let shown = match listing {
        Listing { explain: Some(id), .. } => return session.call(Explain { id }),
        Listing { history: true, .. } => Shown::History,
        Listing { all: true, .. } => Shown::All,
        Listing { .. } => Shown::Current,
    };
    session.call(Insights { shown })
}

pub(crate) fn verdict(name: &str) -> Result<Reaction, String> {
    let named = Reaction::SAID.into_iter().find(|it| it.name().eq_ignore_ascii_case(name.trim()));
    named.ok_or_else(|| "say useful, noise or later, or answer a question with yes or no".into())
}
