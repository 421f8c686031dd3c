//! Explains an edit, byte for byte, as corrected words and replaced link targets.

use std::ops::Range;

use super::edit::Edit;
use crate::links::{self, Link};
use crate::spelling;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SwapKind {
    Word,
    LinkTarget,
}

pub(super) struct Swap {
    pub kind: SwapKind,
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The swaps that turn one side into the other, with all between them equal. Otherwise, the
/// offset in the new text of the first change that is no such swap.
pub(super) fn explain(edit: &Edit<'_>) -> Result<Vec<Swap>, usize> {
    let (before, after) = (&*edit.before.text, &*edit.after.text);
    let (old_links, new_links) = (links::find(edit.path, before), links::find(edit.path, after));
    let mut swaps = Vec::new();
    let (mut old_done, mut new_done) = (0, 0);
    while before[old_done..] != after[new_done..] {
        let pairs = before[old_done..].bytes().zip(after[new_done..].bytes());
        let same = pairs.take_while(|(old, new)| old == new).count();
        let old_at = before.floor_char_boundary(old_done + same);
        let new_at = new_done + (old_at - old_done);
        let swap = link_swap(&old_links, old_at, &new_links, new_at)
            .or_else(|| word_swap(before, old_at, after, new_at))
            .filter(|swap| swap.old.start >= old_done && swap.new.start >= new_done)
            .filter(|swap| before[swap.old.clone()] != after[swap.new.clone()])
            .ok_or(new_at)?;
        (old_done, new_done) = (swap.old.end, swap.new.end);
        swaps.push(swap);
    }
    Ok(swaps)
}

fn link_swap(old: &[Link], old_at: usize, new: &[Link], new_at: usize) -> Option<Swap> {
    let around = |links: &[Link], at: usize| {
        let link = links.get(links.partition_point(|link| link.target.end < at))?;
        (link.target.start <= at).then(|| link.target.clone())
    };
    let (old, new) = (around(old, old_at)?, around(new, new_at)?);
    (old_at - old.start == new_at - new.start).then_some(Swap {
        kind: SwapKind::LinkTarget,
        old,
        new,
    })
}

fn word_swap(before: &str, old_at: usize, after: &str, new_at: usize) -> Option<Swap> {
    let lead = old_at - before[..old_at].trim_end_matches(char::is_alphabetic).len();
    let old_end = before.len() - before[old_at..].trim_start_matches(char::is_alphabetic).len();
    let (old, start) = (old_at - lead..old_end, new_at.checked_sub(lead)?);
    let word = &before[old.clone()];
    // A correction may be two words, or hold an apostrophe, so its length comes from the
    // dictionary.
    let mut candidates =
        spelling::corrections(word).into_iter().map(|right| start..start + right.len());
    let new = candidates.find(|new| {
        after.get(new.clone()).is_some_and(|right| spelling::is_known_correction(word, right))
            && !after[new.end..].starts_with(char::is_alphabetic)
    })?;
    Some(Swap { kind: SwapKind::Word, old, new })
}
