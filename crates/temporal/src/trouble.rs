//! What can go wrong between us and Temporal.

use std::error::Error;

use temporalio_client::tonic::{Code, Status};

#[derive(Debug, thiserror::Error)]
pub enum Trouble {
    /// It may pass by itself.
    #[error("{0}")]
    Outage(String),
    /// The settings must change.
    #[error("{0}")]
    Refused(String),
}

impl Trouble {
    pub(crate) fn outage(error: &(dyn Error + 'static)) -> Self {
        Self::Outage(first_cause(error).to_string())
    }
}

impl From<Status> for Trouble {
    fn from(status: Status) -> Self {
        match status.code() {
            Code::Unauthenticated
            | Code::PermissionDenied
            | Code::NotFound
            | Code::InvalidArgument => Self::Refused(status.message().into()),
            _ => {
                status.source().map_or_else(|| Self::Outage(status.message().into()), Self::outage)
            }
        }
    }
}

/// The layers around it say only "transport error".
fn first_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    error.source().map_or(error, first_cause)
}
