//! Issues in both directions: labelled ones become findings, and findings that wait for a glance
//! become issues. With nothing to do, a look at the tracker is one listing.

mod command;
mod desk;
mod filing;
mod form;
mod glance;
mod hearing;
mod incoming;
mod locate;
mod markdown;
mod mention;
mod promoted;
mod request;
mod ruling;
mod standing;
mod status;
mod story_words;
mod vouch;
mod wait;
mod words;

pub(crate) use desk::{Desk, Sight};
use driveby_core::RepoId;
use driveby_forge::IssueFilter;
pub(crate) use form::ISSUE_FORM;
pub(crate) use glance::{awaits_a_glance, release, waits_for_a_release};
pub(crate) use hearing::Hearing;
pub(crate) use incoming::{Incoming, save, text_of};
pub(crate) use markdown::normalised;
pub(crate) use standing::Standing;
pub(crate) use story_words::gist;
pub(crate) use wait::{Wait, Waits};
pub(crate) use words::inline;

use crate::link::Link;
use crate::project::Project;
use crate::{Engine, Result};

pub(crate) const LABEL: &str = "auto-improve";

/// `project` is at the forge's default branch.
pub(crate) fn sync(engine: &Engine, link: &Link, repo: RepoId, project: &Project) -> Result<()> {
    let mut desk = Desk::new(engine, link, repo, project)?;
    desk.list(&IssueFilter { label: Some(LABEL.into()), open_only: true, ..<_>::default() })?;
    let incoming = desk.follow_incoming();
    desk.follow_filings().and(desk.tell_of_regressions()).and(incoming)
}
