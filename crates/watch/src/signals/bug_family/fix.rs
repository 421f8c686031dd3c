//! Which commits are fixes, and which lines each replaced.

use std::collections::{BTreeMap, BTreeSet};

use driveby_core::{ReadError, RepoPath, Tree};
use driveby_git::Repo;

use super::guard;
use super::passage::Passage;
use super::pattern::Pattern;
use super::tokens::{is_name, likeness, tokens};
use crate::signals::Change;
use crate::signals::role::{Role, is_one_of};
use crate::signals::text::{Source, hunks, is_word_char};

const FIXING: &str = "fix fixes fixed fixing bugfix hotfix bug crash crashes panic leak race \
    deadlock overflow regression security vulnerability cve injection unsafe incorrect prevent \
    avoid correct correctly";
/// A fix of one of these changes nothing that a user would meet.
const COSMETIC: &str = "typo typos spelling grammar wording doc docs docstring docstrings comment \
    comments readme lint lints linter linting clippy flake8 mypy pyright typing annotation \
    annotations style formatting fmt rustfmt gofmt whitespace warning warnings refactor rename \
    cleanup chore revert bump release perf nit nits naming hint hints tests eslint ruff prettier \
    typecheck";
const FOR_THE_BUILD: [&str; 6] =
    ["auto fixes", "fix build", "build error", "build fail", "fix ci", "type check"];
const MAX_FILES: usize = 12;
const MAX_CHANGED_LINES: usize = 200;
const MAX_HUNK_LINES: usize = 12;
const LEAST_BUNDLED_LINES: usize = 10;
const LEAST_LIKENESS: f64 = 0.5;

#[derive(Default)]
pub(super) struct Fix {
    pub edits: Vec<Edit>,
    pub parts: Vec<Part>,
    /// Lines of code, outside tests, that it added or removed.
    pub size: usize,
    /// By file, the lines that it wrote and those right around them, as tokens.
    pub seen: BTreeMap<RepoPath, BTreeSet<Vec<Vec<String>>>>,
    /// Names that the files which it changed did not have before.
    pub new_names: BTreeSet<String>,
    /// The files as they were.
    originals: Vec<Source>,
}

impl Fix {
    /// Whether what it wrote is still there. A fix that was soon redone is no model for others.
    pub(super) fn stands_in(&self, tree: &dyn Tree) -> Result<bool, ReadError> {
        for part in &self.parts {
            let Some(file) = Source::read(tree, &part.path)? else { return Ok(false) };
            let code = Vec::from_iter(file.text.lines().flat_map(tokens)).concat();
            let mut written = part.diff.lines().filter_map(|it| it.strip_prefix('+'));
            if !written.all(|line| code.contains(&tokens(line).concat())) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn original(&self, path: &RepoPath) -> Option<&Source> {
        self.originals.iter().find(|it| it.path == *path)
    }

    /// Whether a much larger file holds most of a fixed one. The next build mends that.
    pub(super) fn is_bundled_in(&self, other: &Source) -> bool {
        let mut smaller = self.originals.iter().filter(|it| it.text.len() * 2 < other.text.len());
        smaller.any(|original| {
            let (own, all) = (telling_lines(original), telling_lines(other));
            own.len() >= LEAST_BUNDLED_LINES && own.intersection(&all).count() * 2 > own.len()
        })
    }
}

pub(super) fn telling_lines(source: &Source) -> BTreeSet<&str> {
    source.text.lines().map(str::trim).filter(|line| line.len() > 12).collect()
}

/// One stretch of lines that it changed.
pub(super) struct Part {
    pub passage: Passage,
    pub path: RepoPath,
    /// Where it stands since, from 1.
    pub line: usize,
    pub diff: String,
}

pub(super) struct Edit {
    pub pattern: Pattern,
    pub path: RepoPath,
    /// Where it stands since, from 1.
    pub line: usize,
    pub before: String,
    pub after: String,
    /// The code above and below it.
    pub neighbours: Vec<Vec<String>>,
    /// How often the commit made it.
    pub times: usize,
}

pub(super) fn is_fix(subject: &str) -> bool {
    let says = |list| subject.split(|c: char| !is_word_char(c)).any(|word| is_one_of(word, list));
    let lower = subject.to_lowercase();
    says(FIXING) && !says(COSMETIC) && !FOR_THE_BUILD.iter().any(|it| lower.contains(it))
}

/// Whether a line's code is fixed in the same way wherever it stands.
pub(super) fn is_fixable(role: Role) -> bool {
    matches!(role, Role::Code | Role::Script | Role::Example)
}

/// A line with the one above and the one below, by which it is known again after it has moved.
pub(super) fn setting(lines: &[Vec<String>], at: usize) -> Vec<Vec<String>> {
    lines[at.saturating_sub(1)..lines.len().min(at + 2)].into()
}

pub(super) fn neighbours(lines: &[Vec<String>], at: usize) -> Vec<Vec<String>> {
    let is_code = |line: &&Vec<String>| line.len() >= 3;
    let above = lines[..at].iter().rev().take(4).filter(is_code).take(2);
    above.chain(lines[at + 1..].iter().take(4).filter(is_code).take(2)).cloned().collect()
}

/// As by a formatter that ran along with the fix.
fn is_only_laid_out(old: &[&str], new: &[&str]) -> bool {
    let [old, new] = [old, new].map(|lines| lines.concat().replace([' ', '\t', ',', ';'], ""));
    old == new
}

pub(super) fn read(repo: &Repo, change: &Change) -> Result<Option<Fix>, ReadError> {
    let files = change.files.iter().filter_map(|file| file.after.as_ref().map(|it| (file, it)));
    let files: Vec<_> = files.filter(|(_, path)| is_fixable(Role::of(path))).collect();
    if change.commit.parents.len() > 1
        || !is_fix(change.commit.subject())
        || files.len() > MAX_FILES
    {
        return Ok(None);
    }
    let (old_tree, new_tree) = (repo.tree(&change.parent), repo.tree(&change.commit.id));
    let mut fix = Fix::default();
    let mut written = BTreeSet::new();
    let mut replaced = Vec::new();
    for (file, path) in files {
        let Some(new) = Source::read(&new_tree, path)?.filter(|it| is_fixable(it.role)) else {
            continue;
        };
        let old =
            file.before.as_ref().map(|path| Source::read(&old_tree, path)).transpose()?.flatten();
        let (old_text, new_text) =
            (old.as_ref().map(Source::lines).unwrap_or_default(), new.lines());
        let [old_code, new_code] = [&old_text, &new_text]
            .map(|lines| Vec::from_iter(lines.iter().map(|line| tokens(line))));
        let old_names: BTreeSet<_> = old_code.iter().flatten().collect();
        for hunk in hunks(&old_code, &new_code) {
            if is_only_laid_out(&old_text[hunk.old.clone()], &new_text[hunk.new.clone()]) {
                continue;
            }
            let (gone, came) = (&old_code[hunk.old.clone()], &new_code[hunk.new.clone()]);
            fix.size += gone.iter().chain(came).filter(|line| line.len() > 1).count();
            if fix.size > MAX_CHANGED_LINES {
                return Ok(None);
            }
            written.extend(came.iter().cloned());
            let names = came.iter().flatten().filter(|it| is_name(it) && !old_names.contains(it));
            fix.new_names.extend(names.cloned());
            let around = hunk.new.start.saturating_sub(3)..new_code.len().min(hunk.new.end + 3);
            fix.seen
                .entry(path.clone())
                .or_default()
                .extend(around.map(|at| setting(&new_code, at)));
            let is_a_test = new.is_in_test_module(new.offset_of(hunk.new.start));
            let passage = Passage::of(&old_code, &new_code, &hunk).filter(|_| !is_a_test);
            fix.parts.extend(passage.map(|passage| {
                let gone = old_text[hunk.old.clone()].iter().map(|it| format!("-{it}\n"));
                let came = new_text[hunk.new.clone()].iter().map(|it| format!("+{it}\n"));
                let (path, line) = (path.clone(), hunk.new.start + 1);
                Part { passage, path, line, diff: gone.chain(came).collect() }
            }));
            if gone.len().max(came.len()) > MAX_HUNK_LINES {
                continue;
            }
            for at in hunk.old {
                let alike = hunk.new.clone().map(|to| (likeness(&old_code[at], &new_code[to]), to));
                let best = alike.max_by(|a, b| a.0.total_cmp(&b.0));
                let Some((_, to)) = best.filter(|(likeness, _)| *likeness >= LEAST_LIKENESS) else {
                    continue;
                };
                let Some(mut pattern) = Pattern::of(&old_code[at], &new_code[to]) else { continue };
                // If a test did not save the line that was fixed, it saves no other.
                pattern.yields_to_a_guard &= !guard::covers(&old_code, at);
                let (before, after) = (old_text[at].trim().into(), new_text[to].trim().into());
                let neighbours = neighbours(&old_code, at);
                let (path, line) = (path.clone(), to + 1);
                let edit = Edit { pattern, path, line, before, after, neighbours, times: 1 };
                replaced.push((old_code[at].clone(), edit));
            }
        }
        fix.originals.extend(old);
    }
    // A line that the fix wrote again elsewhere was moved, not found to be wrong.
    for (_, edit) in replaced.into_iter().filter(|(old, _)| !written.contains(old)) {
        match fix.edits.iter_mut().find(|it| it.pattern.identity() == edit.pattern.identity()) {
            Some(known) => known.times += 1,
            None => fix.edits.push(edit),
        }
    }
    Ok((fix.edits.len() + fix.parts.len() > 0).then_some(fix))
}
