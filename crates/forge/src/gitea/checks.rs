//! Commit statuses, which are all the checks that Gitea has.

use std::collections::BTreeMap;

use driveby_core::CommitId;
use serde::Deserialize;
use serde_json::json;

use super::{Gitea, PAGE};
use crate::http::{Method, Text, fit_line};
use crate::{CheckResult, CheckState, CommitStatus, Result};

const LONGEST_SUMMARY: usize = 255;

#[derive(Deserialize)]
struct Status {
    id: u64,
    context: String,
    status: String,
    description: Text,
    target_url: Option<String>,
}

impl Gitea {
    pub(super) fn newest_statuses(&self, commit: &CommitId) -> Result<Vec<CheckResult>> {
        // The usual order is by whole seconds, which can differ from one page to the next.
        let path = self.at(&format!("commits/{commit}/statuses?sort=leastindex&{PAGE}"));
        let mut statuses: Vec<Status> = self.http.list(&path)?;
        statuses.sort_by_key(|status| status.id);
        let newest: BTreeMap<_, _> =
            statuses.into_iter().map(|it| (it.context.clone(), it)).collect();
        let result = |Status { context, status, description, target_url, .. }| {
            let state = match status.as_str() {
                "success" => CheckState::Green,
                "warning" | "skipped" => CheckState::Excused,
                "failure" | "error" => CheckState::Red,
                _ => CheckState::Pending,
            };
            // Gitea's own CI posts a cancelled job as a failure, with these words.
            let was_cancelled = description.0.eq_ignore_ascii_case("has been cancelled");
            let url = target_url.filter(|url| !url.is_empty()).map(|url| self.absolute(url));
            CheckResult { name: context, state, summary: description.0, url, was_cancelled }
        };
        Ok(newest.into_values().map(result).collect())
    }

    pub(super) fn post_status(&self, commit: &CommitId, status: &CommitStatus) -> Result<()> {
        let status = json!({
            "context": status.name,
            "state": if status.is_green { "success" } else { "pending" },
            "description": fit_line(&status.summary, LONGEST_SUMMARY),
        });
        self.change(Method::POST, &format!("statuses/{commit}"), &status)
    }

    /// Gitea's own CI links from the root of the host.
    fn absolute(&self, url: String) -> String {
        let origin: Vec<_> = self.address.url.split('/').take(3).collect();
        if url.starts_with('/') { origin.join("/") + &url } else { url }
    }
}
