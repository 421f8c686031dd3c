//! Merging, directly or through the queue.

use std::collections::BTreeMap;

use serde_json::json;

use super::Role;
use super::rest::{Answer, Call, Outcome, refuse};
use super::state::{Item, PullPart, State};

impl State {
    pub(super) fn tip(&self, branch: &str) -> String {
        self.origin.must(&["rev-parse", "--verify", &format!("refs/heads/{branch}")])
    }

    /// Why it may not be merged: its `MergeStateStatus`, and a message.
    pub(super) fn hindrance(
        &self,
        item: &Item,
        pull: &PullPart,
        with_classic: bool,
    ) -> Option<(&'static str, String)> {
        let blocked = |why: &str| Some(("BLOCKED", why.to_owned()));
        let demands = self.settings.demands(&pull.target, with_classic);
        if item.closed_as.is_some() {
            return Some(("UNKNOWN", "Pull Request is not mergeable".into()));
        }
        if self.origin.merged_tree(&self.tip(&pull.target), &pull.head).is_none() {
            return Some(("DIRTY", "Pull Request has merge conflicts".into()));
        }
        if let Some(name) = demands.checks.iter().find(|name| !self.has_passed(&pull.head, name)) {
            return blocked(&format!("Required status check \"{name}\" is expected."));
        }
        let verdicts: BTreeMap<&str, &str> = (pull.reviews.iter())
            .filter(|review| self.role(&review.author) >= Role::Write)
            .filter(|review| !["COMMENTED", "PENDING"].contains(&review.state.as_str()))
            .map(|review| (review.author.as_str(), review.state.as_str()))
            .collect();
        let count = |state: &str| verdicts.values().filter(|it| **it == state).count();
        if count("APPROVED") < demands.approvals
            || demands.approvals > 0 && count("CHANGES_REQUESTED") > 0
        {
            return blocked("An approving review is required by reviewers with write access.");
        }
        if demands.signatures && !self.commits_of(pull).iter().all(|it| self.signed.contains(it)) {
            return blocked("Commits must have verified signatures.");
        }
        None
    }

    fn commits_of(&self, pull: &PullPart) -> Vec<String> {
        let range = format!("{}..{}", self.tip(&pull.target), pull.head);
        let list = self.origin.must(&["rev-list", "--reverse", "--no-merges", &range]);
        list.lines().map(String::from).collect()
    }

    pub(super) fn list_pull_commits(&mut self, call: &Call<'_>) -> Outcome {
        let commits = self.commits_of(self.asked_pull(call)?.1).into_iter().map(|commit| {
            let message = self.origin.must(&["show", "-s", "--format=%B", &commit]);
            json!({"sha": commit, "commit": {"message": message}})
        });
        self.page(call, commits.collect())
    }

    fn allows_method(&self, branch: &str, method: &str) -> bool {
        let demands = self.settings.demands(branch, true);
        let mut limits = (self.settings.binding(branch, "pull_request").into_iter())
            .filter_map(|rule| rule["allowed_merge_methods"].as_array());
        self.settings.merge_methods.contains(&method)
            && limits.all(|allowed| allowed.contains(&json!(method)))
            && !(method == "merge" && demands.linear_history)
            && !(method == "rebase" && demands.signatures)
    }

    pub(super) fn merge_pull(&mut self, call: &Call<'_>) -> Outcome {
        let (item, pull) = self.asked_pull(call)?;
        let (by, method) = (call.grant.login(), call.text("merge_method").unwrap_or("merge"));
        let with_classic = self.role(by) != Role::Admin;
        if call.text("sha").is_some_and(|expected| expected != pull.head) {
            return refuse(409, "Head branch was modified. Review and try the merge again.");
        }
        if let Some((_, why)) = self.hindrance(item, pull, with_classic) {
            return refuse(405, &why);
        }
        if self.settings.demands(&pull.target, with_classic).merge_queue {
            return refuse(405, "Changes must be made through the merge queue");
        }
        if !self.allows_method(&pull.target, method) {
            return refuse(405, &format!("The {method} method is not allowed on this repository."));
        }
        match self.merge(by, item.number, method, call.text("commit_message")) {
            Some(commit) => Answer::ok(json!({"sha": commit, "merged": true, "message": "Merged"})),
            None => refuse(405, "This branch can't be rebased"),
        }
    }

    /// Under no rule. `None` if it conflicts.
    pub(super) fn merge(
        &mut self,
        by: &str,
        number: u64,
        method: &str,
        squashed_as: Option<&str>,
    ) -> Option<String> {
        let (item, pull) = self.find_pull(number)?;
        let (git, tip, commits) = (&self.origin, self.tip(&pull.target), self.commits_of(pull));
        let field = |commit: &str, format: &str| git.must(&["show", "-s", format, commit]);
        let tree = git.merged_tree(&tip, &pull.head)?;
        let merged = match method {
            "merge" => {
                let from = format!("{}/{}", pull.head_owner, pull.branch);
                let message = format!("Merge pull request #{number} from {from}\n\n{}", item.title);
                git.commit(by, &tree, &[&tip, &pull.head], &message)
            }
            "squash" => {
                let list = commits.iter().map(|it| format!("* {}\n\n", field(it, "--format=%B")));
                let body = squashed_as.map_or_else(|| list.collect(), String::from);
                let message = format!("{} (#{number})\n\n{body}", item.title);
                git.commit(&item.author, &tree, &[&tip], &message)
            }
            _ => commits.iter().try_fold(tip.clone(), |onto, commit| {
                // A stand-in on the commit's own parent makes that parent the base of the merge.
                let (onto_tree, parent) = (format!("{onto}^{{tree}}"), format!("{commit}^"));
                let tree =
                    git.merged_tree(&git.commit(by, &onto_tree, &[&parent], "onto"), commit)?;
                Some(git.commit(
                    &field(commit, "--format=%an"),
                    &tree,
                    &[&onto],
                    &field(commit, "--format=%B"),
                ))
            })?,
        };
        git.must(&["update-ref", &format!("refs/heads/{}", pull.target), &merged, &tip]);
        for closed in closed_by(&item.body).into_iter().chain([number]) {
            if self.find_item(closed).is_some_and(|it| it.closed_as.is_none()) {
                self.set_closed(closed, Some("completed"));
            }
        }
        let pull = self.touch_pull(number);
        pull.merge_commit = Some(merged.clone());
        (pull.merged_by, pull.merge_method) = (Some(by.into()), Some(method.into()));
        Some(merged)
    }
}

/// The issues that a text names after a closing keyword.
fn closed_by(text: &str) -> Vec<u64> {
    const KEYWORDS: [&str; 9] =
        ["close", "closes", "closed", "fix", "fixes", "fixed", "resolve", "resolves", "resolved"];
    let text = text.to_lowercase();
    let words: Vec<&str> = text.split_whitespace().collect();
    (words.windows(2).filter(|pair| KEYWORDS.contains(&pair[0].trim_end_matches(':'))))
        .filter_map(|pair| pair[1].strip_prefix('#')?.trim_end_matches(['.', ',']).parse().ok())
        .collect()
}
