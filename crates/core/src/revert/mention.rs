//! What a commit's message says that it reverts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CommitId, PullNumber};

const VERBS: [&str; 12] = [
    "revert",
    "reverts",
    "reverted",
    "reverting",
    "undo",
    "undoes",
    "undid",
    "rollback",
    "backout",
    "roll back",
    "rolled back",
    "back out",
];

/// How a revert was recognised, from the surest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Sign {
    Commit,
    Marker,
    Pull,
    Subject,
    Content,
}

/// All that a message might call a landed fix.
#[derive(Clone, Debug)]
pub struct Names<'a> {
    pub commit: &'a CommitId,
    pub marker: &'a str,
    pub subject: &'a str,
    /// The merge or squash commit.
    pub merge: Option<&'a CommitId>,
    pub pull: Option<PullNumber>,
    /// `OWNER/NAME`.
    pub project: Option<&'a str>,
    pub is_in_a_batch: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Naming {
    pub sign: Sign,
    /// A subject recurs, and a batch's name fits its other fixes as well.
    pub fits_no_other: bool,
}

/// A message in lower case, with its white space evened out.
#[derive(Clone, Debug, Default)]
pub struct Mentions {
    /// The paragraphs that speak of undoing something.
    claims: Vec<String>,
    whole: String,
}

impl Mentions {
    pub fn of(message: &str) -> Self {
        let message = message.trim_start_matches('\u{feff}').to_lowercase();
        let lines: Vec<_> = message.lines().map(evened).collect();
        let paragraphs = lines.split(String::is_empty).map(|lines| lines.join(" "));
        let paragraphs: Vec<_> = paragraphs.filter(|it| !it.is_empty()).collect();
        if paragraphs.first().is_some_and(|subject| puts_back(subject)) {
            return Self::default();
        }
        // After these words git names the parent that a reverted merge goes back to.
        let claims = paragraphs.iter().filter_map(|it| it.split(", reversing changes").next());
        let claims = claims.filter(|it| speaks_of_undoing(it)).map(Into::into).collect();
        Self { claims, whole: paragraphs.join(" ") }
    }

    /// Whole or shortened.
    pub fn commit_ids(&self) -> impl Iterator<Item = &str> {
        let words = self.claims.iter().flat_map(|it| it.split(|c: char| !c.is_alphanumeric()));
        words.filter(|it| (7..=64).contains(&it.len()) && it.bytes().all(|b| b.is_ascii_hexdigit()))
    }

    /// `named` holds the messages of the commits that [`Mentions::commit_ids`] stand for. A rebased
    /// or squashed copy of a fix is known by the marker there.
    pub fn name(&self, fix: &Names<'_>, named: &[String]) -> Option<Naming> {
        let names = |id: &CommitId| self.commit_ids().any(|it| id.as_str().starts_with(it));
        let copy = named.iter().find(|message| message.contains(fix.marker));
        let is_alone_in = |message: &str| {
            let key = fix.marker.split(' ').next().unwrap_or_default();
            !fix.is_in_a_batch || message.to_lowercase().matches(&key.to_lowercase()).count() == 1
        };
        let (sign, fits_no_other) = if names(fix.commit) {
            (Sign::Commit, true)
        } else if let Some(copy) = copy {
            (Sign::Commit, is_alone_in(copy))
        } else if fix.merge.is_some_and(names) {
            (Sign::Commit, !fix.is_in_a_batch)
        } else if !self.claims.is_empty() && self.whole.contains(&fix.marker.to_lowercase()) {
            (Sign::Marker, is_alone_in(&self.whole))
        } else if fix.pull.is_some_and(|pull| self.names_pull(pull, fix.project)) {
            (Sign::Pull, !fix.is_in_a_batch)
        } else if self.quotes(&evened(&fix.subject.to_lowercase())) {
            (Sign::Subject, false)
        } else {
            return None;
        };
        Some(Naming { sign, fits_no_other })
    }

    fn quotes(&self, subject: &str) -> bool {
        let ends_there =
            |rest: &str| rest.is_empty() || rest.starts_with(['"', '\'', '`', ' ', ',']);
        let mut rests = self.claims.iter().flat_map(|claim| claim.split(subject).skip(1));
        !subject.is_empty() && rests.any(ends_there)
    }

    fn names_pull(&self, PullNumber(number): PullNumber, project: Option<&str>) -> bool {
        let project = project.map(str::to_lowercase);
        let is_ours = |before: &str| {
            let name = before.rsplit([' ', '(', '[', '"']).next().unwrap_or_default();
            !name.contains('/') || project.as_ref().is_none_or(|ours| name.ends_with(ours))
        };
        self.claims.iter().any(|claim| {
            let follows = |sign: &str| {
                let found = claim.match_indices(sign);
                let mut found = found.filter(|(at, _)| sign == "revert-" || is_ours(&claim[..*at]));
                found.any(|(at, _)| leading_number(&claim[at + sign.len()..]) == Some(number))
            };
            ["#", "!", "/pull/", "/pulls/", "revert-"].into_iter().any(follows)
        })
    }
}

fn evened(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn leading_number(text: &str) -> Option<u64> {
    text.split(|c: char| !c.is_alphanumeric()).next()?.parse().ok()
}

fn speaks_of_undoing(paragraph: &str) -> bool {
    let words =
        paragraph.split([' ', '(']).map(|it| it.trim_matches(|c: char| !c.is_alphanumeric()));
    let words = format!(" {} ", words.collect::<Vec<_>>().join(" "));
    VERBS.iter().any(|verb| words.contains(&format!(" {verb} ")))
        || paragraph.split("revert-").skip(1).any(|rest| leading_number(rest).is_some())
}

/// Whether the subject is that of a revert of a revert, at any depth.
fn puts_back(subject: &str) -> bool {
    let steps = subject.split('"').map_while(|word| match word.trim() {
        "revert" => Some(1),
        "reapply" => Some(2),
        _ => None,
    });
    let steps: usize = steps.sum();
    steps > 0 && steps.is_multiple_of(2)
}
