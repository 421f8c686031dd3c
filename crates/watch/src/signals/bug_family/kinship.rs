//! Whether a project keeps two files in step. Code that is alike by descent is often left to differ.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use driveby_core::{CommitId, ReadError, RepoPath};
use driveby_git::{AuthoredCommit, Repo};

use super::fix::telling_lines;
use crate::signals::past::{Past, is_lately};
use crate::signals::role::{is_on_the_side, is_one_of, is_shelved};
use crate::signals::text::{Source, is_word_char};

/// Of a hundred lines in the smaller file, so many are in the other too.
const TWINS_SHARE: usize = 70;
const COMMON_PARTS: &str = "src lib app core utils main index base model models";

/// Whether what `fix` did to `fixed` is likely to be wanted in one of `others`.
pub(super) fn is_wanted_in_any(
    repo: &Repo,
    fix: &AuthoredCommit,
    fixed: &Source,
    others: &[&Source],
) -> Result<bool, ReadError> {
    if is_shelved(&fixed.path) {
        return Ok(false);
    }
    let Some(parent) = fix.parents.first() else { return Ok(true) };
    let Some(past) = Past::up_to(repo, parent)? else { return Ok(true) };
    let own = LazyCell::new(|| past.changes_of(&fixed.path));
    for other in others {
        if is_on_the_side(&other.path)
            || names_only_its_place(fix.subject(), &fixed.path, &other.path)
        {
            continue;
        }
        let is_kept_in_step = match (own.as_ref(), past.changes_of(&other.path).as_deref()) {
            (_, Some([.., last])) if !is_lately(repo, last, fix)? => false,
            // They were written together, and have had no time to part.
            (Some(own), Some([only])) => {
                own.contains(only) && past.is_recent(only) && has_created(repo, only, other)?
            }
            (Some(own), Some(theirs)) => {
                theirs.iter().filter(|it| own.contains(it)).count() > 1 && are_twins(fixed, other)
            }
            // What the clone lacks tells nothing against it.
            _ => true,
        };
        if is_kept_in_step {
            return Ok(true);
        }
    }
    Ok(false)
}

/// And did not just move it.
fn has_created(repo: &Repo, commit: &CommitId, file: &Source) -> Result<bool, ReadError> {
    let Some(parent) = repo.resolve_quickly(&format!("{commit}^"))? else { return Ok(true) };
    let touched = repo.touched_files(&[(&parent, commit)])?.concat();
    Ok(touched.iter().any(|it| it.before.is_none() && it.after.as_ref() == Some(&file.path)))
}

fn are_twins(a: &Source, b: &Source) -> bool {
    let [a, b] = [a, b].map(telling_lines);
    100 * a.intersection(&b).count() >= TWINS_SHARE * a.len().min(b.len())
}

/// So that `MiniMax-M2` is `minimax_m2`.
fn run_together(name: &str) -> String {
    name.replace(['_', '-'], "").to_lowercase()
}

/// As "Fix the scaling of qwen" does, for `qwen/model.py` and `llama/model.py`.
fn names_only_its_place(subject: &str, fixed: &RepoPath, other: &RepoPath) -> bool {
    // `fix(state):` only says where the commit is.
    let aim = subject.split_once("): ").map_or(subject, |(_, aim)| aim);
    let parts = |path: &RepoPath| {
        let stems = path.segments().filter_map(|it| it.split('.').next());
        BTreeSet::from_iter(stems.map(run_together))
    };
    let (own, theirs) = (parts(fixed), parts(other));
    let mut words = aim
        .split(|c| !is_word_char(c) && c != '-')
        .flat_map(|it| it.split('-').chain([it]))
        .map(run_together);
    words.any(|it| own.contains(&it) && !theirs.contains(&it) && !is_one_of(&it, COMMON_PARTS))
}
