//! An issue and its replies as a story, redacted and bounded.

use driveby_core::{Inquiry, Story};
use driveby_forge::{Comment, Issue, Marker};

use super::admission::is_a_tester;
use crate::Result;
use crate::issues::{Desk, normalised};
use crate::ledger::now;
use crate::text::abridged;

const TITLE_CHARS: usize = 300;
const TEXT_CHARS: usize = 16_000;
const MOST_REPLIES: usize = 20;
const MOST_LABELS: usize = 100;

/// `vouched_by` is the label that let the issue in, if it needed one.
pub(super) fn inquiry<'c>(
    desk: &Desk<'_>,
    issue: &Issue,
    remarks: impl Iterator<Item = &'c Comment>,
    vouched_by: Option<&str>,
) -> Result<Inquiry> {
    let (mut replies, mut vouched_at) = (Vec::new(), None);
    for remark in remarks.filter(|it| !it.body.trim().is_empty()) {
        let counts = match vouched_by {
            _ if is_a_tester(desk, remark.author.as_ref())? => true,
            // A writer's label covers a stranger's replies as it does their edits: the earlier ones.
            Some(label) if remark.author == issue.author => {
                if vouched_at.is_none() {
                    vouched_at = Some(desk.vouched_at(issue, label)?);
                }
                vouched_at.flatten().is_some_and(|at| remark.updated_at < at)
            }
            _ => false,
        };
        let words = counts.then(|| reply(remark)).filter(|it| !replies.contains(it));
        replies.extend(words);
    }
    replies.drain(..replies.len().saturating_sub(MOST_REPLIES));
    let mut body = issue.body.trim_end();
    if Marker::any_ends(body) {
        body = body.rsplit_once('\n').map_or("", |(words, _)| words);
    }
    let story = Story {
        title: bounded(&issue.title, TITLE_CHARS),
        body: bounded(body, TEXT_CHARS),
        replies,
    };
    let labels = issue.labels.iter().take(MOST_LABELS).map(|it| bounded(it, TITLE_CHARS));
    Ok(Inquiry::new(story, labels.collect()))
}

/// The story as it is now. The replies of `kept` stay in it whatever has become of them, so that
/// a stranger cannot have it triaged again by editing or deleting one.
pub(super) fn retold<'c>(
    desk: &Desk<'_>,
    issue: &Issue,
    remarks: impl Iterator<Item = &'c Comment>,
    vouched_by: Option<&str>,
    kept: Option<&Story>,
) -> Result<Inquiry> {
    let Some(kept) = kept else { return inquiry(desk, issue, remarks, vouched_by) };
    // Nor by bringing up one for which there was no room.
    let vouched_by = vouched_by.filter(|_| kept.replies.len() < MOST_REPLIES);
    let mut told = inquiry(desk, issue, remarks, vouched_by)?;
    told.story.replies.retain(|it| !kept.replies.contains(it));
    told.story.replies.splice(..0, kept.replies.iter().cloned());
    Ok(told)
}

pub(super) fn reply(remark: &Comment) -> String {
    bounded(&remark.body, TEXT_CHARS)
}

pub(crate) fn is_a_reply_in(story: &Story, comment: &Comment) -> bool {
    story.replies.contains(&reply(comment))
}

fn bounded(text: &str, most: usize) -> String {
    abridged(&normalised(text), most)
}

/// People label issues all the time, so a label is news only if some rule reads it.
pub(super) fn differs(desk: &Desk<'_>, old: &Inquiry, new: &Inquiry) -> Result<bool> {
    if old.story != new.story {
        return Ok(true);
    }
    let (repo, operator) = (&desk.project.config, desk.engine.config()?);
    let workstreams =
        repo.workstreams.active_at(now()).chain(operator.workstreams.active_at(now()));
    let mut read = workstreams.flat_map(|it| it.labels).chain(repo.surfaces.keys().cloned());
    let concern = |it: &Inquiry| driveby_agent::concern_in(&it.story, &it.labels).map(|(it, _)| it);
    Ok(old.labels != new.labels
        && (concern(old) != concern(new)
            || read.any(|it| old.has_label(&it) != new.has_label(&it))))
}

#[cfg(test)]
mod tests {
    use driveby_core::Timestamp;
    use driveby_forge::CommentId;

    use super::*;

    #[test]
    fn a_secret_is_taken_out_before_the_text_is_cut() {
        let text = format!("\u{feff} key ghp_{}\r\nand more words", "aB3x".repeat(9));
        let cut = bounded(&text, 20);
        assert!(cut.starts_with("key ") && cut.ends_with('…') && !cut.contains("aB3x"), "{cut}");
        assert_eq!(cut.chars().count(), 20);
    }

    #[test]
    fn a_comment_is_known_in_its_story_whatever_its_line_ends_and_length() {
        let comment = |body: &str| Comment {
            id: CommentId("1".into()),
            author: None,
            body: body.into(),
            created_at: Timestamp(0),
            updated_at: Timestamp(0),
        };
        for body in ["It looks so:\r\n\r\n![](a.png)", &"word ".repeat(TEXT_CHARS)] {
            let story = Story { replies: vec![reply(&comment(body))], ..Story::default() };
            assert!(is_a_reply_in(&story, &comment(body)));
            assert!(!is_a_reply_in(&story, &comment("Other words")));
        }
    }
}
