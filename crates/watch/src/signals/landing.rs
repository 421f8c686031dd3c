//! Whether a commit is finished work. A pull request is offered as that, and a release is meant for
//! others. A push to the default branch is often one step of many.

use driveby_core::{CommitId, ReadError};
use driveby_git::Repo;

/// How forges and review tools begin a line of what they land.
const REVIEW_MARKS: [&str; 7] = [
    "Reviewed-on:",
    "Reviewed-by:",
    "Reviewed By:",
    "Pull Request resolved:",
    "See merge request ",
    "Merged PR ",
    "PiperOrigin-RevId:",
];

pub(super) fn was_pushed_directly(parents: &[CommitId], message: &str) -> bool {
    let subject = message.lines().next().unwrap_or_default().trim_end();
    let reference = subject.strip_suffix(')').and_then(|it| it.rsplit_once('('));
    let number = reference.and_then(|(_, it)| it.strip_prefix(['#', '!']));
    parents.len() == 1
        && number.is_none_or(|it| it.parse::<u64>().is_err())
        && !message.lines().any(|line| REVIEW_MARKS.iter().any(|it| line.starts_with(it)))
}

/// Whether the last tag before it is more than a preview, or may be.
pub(super) fn follows_a_release(repo: &Repo, commit: &CommitId) -> Result<bool, ReadError> {
    Ok(match repo.last_tag(commit)? {
        Some(tag) => !is_a_preview(&tag),
        None => repo.may_lack_tags()?,
    })
}

/// Such as `v3.0.0a8` or `2.0-beta.1`. A release candidate is meant to be finished.
fn is_a_preview(tag: &str) -> bool {
    let version = tag.trim_start_matches(|c: char| !c.is_ascii_digit()).to_ascii_lowercase();
    version.split(|c: char| !c.is_alphabetic()).any(|it| matches!(it, "a" | "b" | "alpha" | "beta"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_merge_or_what_a_forge_has_marked_was_not_pushed_directly() {
        let parent: CommitId = "1".repeat(40).parse().unwrap();
        let parents = [parent.clone(), parent];
        for (count, message, expected) in [
            (1, "Move the rules", true),
            (1, "Move the rules, as #12 asks", true),
            (1, "Move the rules (#twelve)", true),
            (1, "Move the rules\n\nAs agreed (#12)", true),
            (1, "Move the rules (#12)\r\n\r\nWhy", false),
            (1, "Move the rules (!12)", false),
            (1, "Move the rules\n\nReviewed-on: https://git.example/a/b/pulls/1", false),
            (2, "Merge branch 'rules'", false),
        ] {
            assert_eq!(was_pushed_directly(&parents[..count], message), expected, "{message}");
        }
    }

    #[test]
    fn alphas_and_betas_are_previews() {
        let tags = ["v3.0.0a8", "2.0-Beta.1", "v1.0", "v1.0rc1", "a-shop@1.5", "release"];
        assert_eq!(tags.map(is_a_preview), [true, true, false, false, false, false]);
    }
}
