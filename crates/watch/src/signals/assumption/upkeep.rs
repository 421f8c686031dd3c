//! Whether a use mattered before the removal. A repository gathers scripts and snippets that nobody
//! runs, and many of them were broken already.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use driveby_core::{ReadError, RepoPath, Tree};
use driveby_git::Repo;

use super::definitions::Kind;
use super::removal::{Removal, name_stem};
use super::search::Use;
use super::statement::from_import;
use crate::signals::Change;
use crate::signals::landing::{follows_a_release, was_pushed_directly};
use crate::signals::past::{Past, is_lately};
use crate::signals::role::{
    Role, is_a_workflow, is_among_examples, is_looked_for, is_the_top_readme,
};
use crate::signals::text::{Source, is_word_char};

const OVERHAUL_FILES: usize = 100;
/// A larger commit is mostly one step of a reorganisation, whose author goes on to the rest.
const FINISHED_FILES: usize = 30;

/// Everybody knows that documents and branches have to follow it.
pub(super) fn is_an_overhaul(change: &Change) -> bool {
    change.files.len() > OVERHAUL_FILES
}

/// Judges the uses that one commit left behind.
pub(super) struct Upkeep<'a> {
    repo: &'a Repo,
    change: &'a Change,
    /// `None` in a young project, where all counts as in use.
    past: Option<Past<'a>>,
    is_a_draft: OnceCell<bool>,
    alive: BTreeMap<RepoPath, bool>,
}

impl<'a> Upkeep<'a> {
    pub(super) fn before(repo: &'a Repo, change: &'a Change) -> Result<Self, ReadError> {
        let past = Past::up_to(repo, &change.parent)?;
        Ok(Self { repo, change, past, is_a_draft: OnceCell::new(), alive: BTreeMap::new() })
    }

    pub(super) fn matters(&mut self, removal: &Removal, found: &Use) -> bool {
        let (repo, change) = (self.repo, self.change);
        let is_doc = found.role == Role::Doc;
        // Such a commit ends a feature, and what still names it is dead wood. One that rearranges
        // leaves users behind that are still meant to work.
        let only_takes_away = removal.successor.is_none()
            && change.files.iter().all(|it| it.after.is_none() || it.after == it.before);
        let is_a_draft = || *self.is_a_draft.get_or_init(|| are_documents_a_draft(repo, change));
        let is_kept_up = match &self.past {
            None => !(is_doc && is_an_overhaul(change)),
            _ if change.files.len() > FINISHED_FILES || !found.plainly_fails => false,
            _ if is_doc && is_a_draft() => false,
            _ if is_a_workflow(&found.path) || is_the_top_readme(&found.path) => true,
            _ if is_doc && is_announced(&change.commit.message) => false,
            _ if is_doc && removal.successor.is_some() => true,
            _ if only_takes_away => false,
            Some(past) => *(self.alive.entry(found.path.clone())).or_insert_with(|| {
                // What the clone lacks tells nothing against the file.
                was_changed_lately(repo, past, change, &found.path).unwrap_or(true)
                    && (found.role != Role::Script
                        || is_run(repo, change, &found.path).unwrap_or(true))
            }),
        };
        is_kept_up && !was_broken_before(repo, change, removal, found).unwrap_or(false)
    }
}

/// Whoever pushes step by step towards a release writes them when the code has come to rest.
fn are_documents_a_draft(repo: &Repo, Change { commit, .. }: &Change) -> bool {
    was_pushed_directly(&commit.parents, &commit.message)
        && !follows_a_release(repo, &commit.id).unwrap_or(true)
}

fn was_changed_lately(
    repo: &Repo,
    past: &Past<'_>,
    change: &Change,
    path: &RepoPath,
) -> Option<bool> {
    // The commit may have moved it.
    let touched = change.files.iter().find(|it| it.after.as_ref() == Some(path));
    let path = touched.and_then(|it| it.before.as_ref()).unwrap_or(path);
    Some(match past.changes_of(path)?.last() {
        Some(last) => is_lately(repo, last, &change.commit).ok()?,
        None => repo.tree(&change.parent).entry(path).ok()?.is_none(),
    })
}

/// A script that no other file names is one person's own, unless it is found by its name or place.
fn is_run(repo: &Repo, change: &Change, script: &RepoPath) -> Result<bool, ReadError> {
    if is_looked_for(script) || is_among_examples(script) {
        return Ok(true);
    }
    // A module is named without its extension.
    let name = script.file_name().trim_end_matches(".py");
    Ok(repo.files_holding(&change.commit.id, &[name])?.iter().any(|it| it != script))
}

/// Whoever declares a breaking change has the manual in mind.
fn is_announced(message: &str) -> bool {
    message.split_once(':').is_some_and(|(kind, _)| kind.ends_with('!'))
        || message.contains("BREAKING")
}

/// Whether what the line asks for was missing before `change` as well.
fn was_broken_before(
    repo: &Repo,
    change: &Change,
    removal: &Removal,
    found: &Use,
) -> Result<bool, ReadError> {
    let before = repo.tree(&change.parent);
    match removal.kind {
        Kind::Directory => match entry_within(&removal.from, &found.text) {
            Some(entry) => {
                let listed = before.list(Some(&removal.from))?;
                // A page or a module is often named without its extension.
                Ok(!listed.iter().any(|it| name_stem(&it.name) == name_stem(entry)))
            }
            None => Ok(false),
        },
        Kind::File => {
            let Some(name) = first_imported(&found.text) else { return Ok(false) };
            let module = Source::read(&before, &removal.from)?;
            Ok(module.is_some_and(|it| !it.text.contains("import *") && !has_in_code(&it, name)))
        }
        _ => Ok(false),
    }
}

/// The `logo.png` of `assets/logo.png`, unless it is a pattern.
fn entry_within<'a>(directory: &RepoPath, line: &'a str) -> Option<&'a str> {
    let (_, rest) = line.split_once(&format!("{}/", directory.file_name()))?;
    let end = rest.find(|c| !is_word_char(c) && !".-".contains(c)).unwrap_or(rest.len());
    let (entry, rest) = rest.split_at(end);
    (entry.contains(is_word_char) && !rest.starts_with(['*', '$', '{', '?', '['])).then_some(entry)
}

fn first_imported(line: &str) -> Option<&str> {
    let names = from_import(line)?.1.trim_start_matches([' ', '(']);
    names.split(|c| !is_word_char(c)).next().filter(|it| !it.is_empty())
}

fn has_in_code(source: &Source, name: &str) -> bool {
    source.text.match_indices(name).any(|(at, _)| !source.is_comment(at))
}
