//! The reviews of a pull request.

use driveby_core::PullNumber;
use serde::Deserialize;

use super::wire::{User, login};
use super::{Gitea, PAGE};
use crate::http::{Text, sort_once_each};
use crate::{LineNote, Result, Review, ReviewVerdict};

#[derive(Deserialize)]
struct Submission {
    id: u64,
    user: Option<User>,
    state: String,
    body: Text,
    dismissed: bool,
}

#[derive(Deserialize)]
struct Note {
    path: String,
    body: Text,
    /// The line in the new file, or 0 for a line that was removed.
    position: u32,
}

impl Gitea {
    pub(super) fn submitted_reviews(&self, PullNumber(number): PullNumber) -> Result<Vec<Review>> {
        let path = self.at(&format!("pulls/{number}/reviews"));
        let mut all: Vec<Submission> = self.http.list_by_page_number(&format!("{path}?{PAGE}"))?;
        all.retain(|it| {
            !it.dismissed && !matches!(it.state.as_str(), "PENDING" | "REQUEST_REVIEW")
        });
        sort_once_each(&mut all, |it| it.id);
        let read = |Submission { id, user, state, body, .. }| {
            let (verdict, notes) = match state.as_str() {
                "APPROVED" => (ReviewVerdict::Approved, Vec::new()),
                "REQUEST_CHANGES" => (
                    ReviewVerdict::ChangesRequested,
                    self.http.list(&format!("{path}/{id}/comments"))?,
                ),
                _ => (ReviewVerdict::Commented, Vec::new()),
            };
            let notes = notes.into_iter().filter_map(|Note { path, body, position }| {
                let line = (position > 0).then_some(position);
                Some(LineNote { path: path.parse().ok()?, line, body: body.0 })
            });
            let (id, author) = (id.to_string(), login(user));
            Ok(Review { id, author, verdict, body: body.0, notes: notes.collect() })
        };
        all.into_iter().map(read).collect()
    }
}
