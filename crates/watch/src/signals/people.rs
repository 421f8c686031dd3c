//! Who is behind a commit. One person signs with several addresses, and an agent with none of theirs.

use std::collections::BTreeSet;

use driveby_git::AuthoredCommit;
use serde::{Deserialize, Serialize};

use super::role::is_one_of;

/// A shorter name is shared by chance.
const LEAST_NAME_LETTERS: usize = 6;
/// What comes before the `@` in the addresses that coding agents sign with.
const AGENTS: &str = "noreply no-reply codex copilot cursoragent openhands";

/// The addresses, names and forge logins of some people. Bots and agents leave none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct People(BTreeSet<String>);

impl People {
    pub(super) fn author_of(commit: &AuthoredCommit) -> Self {
        Self(marks(&commit.author_name, &commit.author_email))
    }

    /// With those whom they credit as co-authors.
    pub(super) fn behind(commits: &[AuthoredCommit]) -> Self {
        let credited = commits.iter().flat_map(|it| it.message.lines()).filter_map(|line| {
            let (label, person) = line.split_once(':')?;
            let (name, email) = person.trim().strip_suffix('>')?.split_once('<')?;
            label.eq_ignore_ascii_case("co-authored-by").then(|| marks(name, email))
        });
        Self(commits.iter().map(|it| Self::author_of(it).0).chain(credited).flatten().collect())
    }

    pub(super) fn are_unknown(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn overlap(&self, other: &Self) -> bool {
        !self.0.is_disjoint(&other.0)
    }

    pub(super) fn marks(&self) -> impl Iterator<Item = &String> {
        self.0.iter()
    }
}

/// It works unasked, and rebases its own branches.
pub(super) fn is_a_bot(email: &str) -> bool {
    email.contains("[bot]") || email.contains("+copilot@")
}

fn marks(name: &str, email: &str) -> BTreeSet<String> {
    let email = email.to_lowercase();
    let (mailbox, host) = email.split_once('@').unwrap_or_default();
    if is_a_bot(&email) || is_one_of(mailbox, AGENTS) {
        return BTreeSet::new();
    }
    // A forge makes up `123+login@users.noreply…` for those who hide their address.
    let login = mailbox.rsplit('+').next().filter(|_| host.starts_with("users.noreply."));
    let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let names = [name].into_iter().chain(login).map(letters);
    names.filter(|it| it.len() >= LEAST_NAME_LETTERS).chain([email.clone()]).collect()
}
