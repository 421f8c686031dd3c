//! Each page reads with the engine's commands, and hands their answers to its template.

mod clusters;
mod findings;
mod insights;
mod track_record;
mod work;

pub(super) use clusters::{cluster, clusters};
pub(super) use findings::{finding, findings};
pub(super) use insights::insights;
pub(super) use track_record::{autonomy, spend};
pub(super) use work::{inbox, queue};

type Answer = Result<axum::response::Response, super::frame::Trouble>;
