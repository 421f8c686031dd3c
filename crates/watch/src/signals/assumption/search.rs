//! Finding who still uses what was removed, and whether it is really gone.

use std::collections::BTreeMap;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use driveby_core::insight::{Confidence, Evidence, Severity};
use driveby_core::{Entry, FileMode, ReadError, RepoPath, Tree};
use driveby_git::{GitTree, Repo};

use super::definitions::{Kind, definitions};
use super::removal::Removal;
use super::{failure, harmless, harmless_config, name_use, path_use, reader};
use crate::signals::role::{Role, is_compiled, is_one_of, language};
use crate::signals::text::{Source, is_word_char};
use crate::signals::trail::CITED_BYTES;
use crate::signals::wording::clipped;

const MAX_LINE_BYTES: usize = 2000;
const MAX_USES: usize = 40;
const BEFORE_A_VARIABLE: &str = "const let var mut export local my >>>";
const BEFORE_A_METHOD: &str = "private protected public static async";
/// A sentence with one of these tells of the change itself.
const TELLS_OF_CHANGE: &str = "removed deprecated renamed replaced replaces formerly previously \
    obsolete legacy dropped versionchanged versionadded";

/// The files of one commit that mention any of some removals.
pub(super) struct Search<'a> {
    tree: &'a GitTree,
    removals: &'a [Removal],
    sources: Vec<Source>,
    /// For each removal: an index into the sources, and a range of that text.
    mentions: Vec<Vec<(usize, Range<usize>)>>,
}

#[derive(Clone, Debug)]
pub(super) struct Use {
    pub path: RepoPath,
    pub line: u32,
    pub text: String,
    pub role: Role,
    pub confidence: Confidence,
    pub severity: Severity,
    pub plainly_fails: bool,
}

impl Use {
    pub(super) fn evidence(&self, branch: Option<&str>) -> Evidence {
        let (path, text) = (self.path.clone(), clipped(&self.text, CITED_BYTES));
        Evidence::Line { path, line: self.line, text, branch: branch.map(Into::into) }
    }
}

impl<'a> Search<'a> {
    pub(super) fn everywhere(
        repo: &Repo,
        tree: &'a GitTree,
        removals: &'a [Removal],
    ) -> Result<Self, ReadError> {
        let spellings: Vec<_> = removals.iter().flat_map(spellings).collect();
        let needles: Vec<_> = spellings.iter().map(String::as_str).collect();
        let paths = repo.files_holding(tree.commit(), &needles)?;
        let paths =
            paths.iter().filter(|it| !matches!(Role::of(it), Role::Foreign | Role::History));
        Self::within(tree, removals, Source::read_all(tree, &Vec::from_iter(paths))?)
    }

    /// Paths are looked up in `tree`, wherever the sources are from.
    pub(super) fn within(
        tree: &'a GitTree,
        removals: &'a [Removal],
        sources: Vec<Source>,
    ) -> Result<Self, ReadError> {
        let (owners, needles): (Vec<_>, Vec<_>) = (removals.iter().enumerate())
            .flat_map(|(index, removal)| spellings(removal).into_iter().map(move |it| (index, it)))
            .unzip();
        let finder = AhoCorasick::new(needles).map_err(|error| ReadError(error.to_string()))?;
        let mut mentions = vec![Vec::new(); removals.len()];
        for (index, source) in sources.iter().enumerate() {
            for found in finder.find_overlapping_iter(&source.text) {
                mentions[owners[found.pattern().as_usize()]].push((index, found.range()));
            }
        }
        Ok(Self { tree, removals, sources, mentions })
    }

    /// Each mention that is a whole name: its file, its offset, its line, and its place in that.
    fn mentions(&self, index: usize) -> impl Iterator<Item = (&Source, usize, &str, Range<usize>)> {
        let removal = &self.removals[index];
        self.mentions[index].iter().filter_map(move |(source, at)| {
            let source = &self.sources[*source];
            let is_inside_word = source.text[..at.start].ends_with(is_word_char);
            if is_inside_word || matches!(source.role, Role::Foreign | Role::History) {
                return None;
            }
            let around = source.line_around(at.start);
            let (line, within) =
                (&source.text[around.clone()], at.start - around.start..at.end - around.start);
            let is_whole = line.len() <= MAX_LINE_BYTES
                && within.end <= line.len()
                && (removal.is_path() || name_use::is_whole(removal.kind, line, &within));
            is_whole.then_some((source, at.start, line, within))
        })
    }

    /// Code that still names it is taken to know better: it may be imported, or made by a macro.
    pub(super) fn is_alive(&self, index: usize) -> Result<bool, ReadError> {
        let removal = &self.removals[index];
        if removal.is_path() {
            // What lies behind these is not known from the tree.
            for above in std::iter::successors(removal.from.parent(), RepoPath::parent) {
                if let Some(Entry::File(FileMode::Submodule | FileMode::Symlink)) =
                    self.tree.entry(&above)?
                {
                    return Ok(true);
                }
            }
            let is_there = self.tree.entry(&removal.from)?.is_some();
            return Ok(is_there || path_use::is_ignored(&removal.from, self.tree)?);
        }
        let mut code = self.mentions(index).filter(|(source, _, line, at)| {
            let before = &line[..at.start];
            let is_read = removal.kind == Kind::Variable
                && ["$", "{", "$env:", "{env:"].iter().any(|it| before.ends_with(it));
            match source.role {
                Role::Doc => false,
                // A field or a word of that name is not a flag.
                _ if removal.kind == Kind::Flag && !before.ends_with(['-', '"', '\'']) => {
                    let is_field = line[at.end..].starts_with(':');
                    is_field
                        && source.path.extension() == Some("rs")
                        && defines(removal, &source.lines())
                }
                Role::Code => true,
                Role::Test => {
                    removal.kind == Kind::Symbol
                        || removal.kind == Kind::Flag && defines(removal, &[line])
                }
                _ if is_compiled(&source.path) && removal.kind == Kind::Symbol => true,
                _ => is_read || before.ends_with("function ") || defines(removal, &[line]),
            }
        });
        Ok(code.any(|(source, offset, ..)| !source.is_comment(offset)))
    }

    pub(super) fn removal(&self, index: usize) -> &Removal {
        &self.removals[index]
    }

    /// How often a file has its text, even as part of another name.
    pub(super) fn count(&self, index: usize, path: &RepoPath) -> usize {
        let source = self.sources.iter().find(|it| it.path == *path);
        source.map_or(0, |it| it.text.matches(self.removals[index].needle()).count())
    }

    /// Whether a line that passes `counts` defines it.
    pub(super) fn is_defined(&self, index: usize, counts: impl Fn(&str) -> bool) -> bool {
        self.mentions(index).any(|(source, _, line, _)| {
            source.role.is_program() && counts(line) && defines(&self.removals[index], &[line])
        })
    }

    pub(super) fn uses(&self, index: usize) -> Result<Vec<Use>, ReadError> {
        let removal = &self.removals[index];
        let (mut uses, mut has_its_own) = (Vec::<Use>::new(), BTreeMap::new());
        for (source, offset, line, at) in self.mentions(index) {
            if uses.len() == MAX_USES {
                break;
            } else if line[at.clone()] != *removal.needle() {
                continue;
            }
            let confidence = match removal.is_path() {
                true => path_use::confidence(removal, source, (line, at), self.tree)?,
                false => name_use::confidence(removal, source, (line, at)),
            };
            let Some(confidence) = confidence else { continue };
            let is_comment = source.is_comment(offset);
            let is_prose = is_comment || source.role == Role::Doc;
            let is_other_language = source.role.is_program()
                && source.role != Role::Script
                && language(&source.path) != language(&removal.from);
            if is_prose && tells_of_change(removal, source, offset)
                || removal.kind == Kind::Symbol && is_other_language
            {
                continue;
            }
            let may_have_its_own = source.role == Role::Doc && !removal.is_path()
                || source.role.is_program() && removal.kind == Kind::Symbol;
            if may_have_its_own
                && *has_its_own.entry(&source.path).or_insert_with(|| self.binds(index, source))
            {
                continue;
            }
            let severity = match source.role {
                _ if is_comment || harmless::is_idle(removal, source, offset) => Severity::Low,
                _ if harmless_config::is_former_ci(&source.path, self.tree)? => Severity::Low,
                Role::Doc if reader::is_let_down(removal, source, offset, confidence) => {
                    Severity::Medium
                }
                Role::Doc => Severity::Low,
                _ => Severity::High,
            };
            let (path, number) = (source.path.clone(), source.line_number(offset));
            if uses.last().is_none_or(|last| (&last.path, last.line) != (&path, number)) {
                let (text, role) = (line.trim().into(), source.role);
                let plainly_fails =
                    severity > Severity::Low && failure::is_plain(removal, source, offset);
                uses.push(Use {
                    path,
                    line: number,
                    text,
                    role,
                    confidence,
                    severity,
                    plainly_fails,
                });
            }
        }
        Ok(uses)
    }

    /// Whether the file, or a sample in it, gives that name to something of its own.
    fn binds(&self, index: usize, file: &Source) -> bool {
        self.mentions(index).filter(|(source, ..)| source.path == file.path).any(
            |(_, _, line, at)| {
                let after = line[at.end..].trim_start();
                let (before, removal) = (line[..at.start].trim(), &self.removals[index]);
                let is_declared =
                    before.split_whitespace().all(|it| is_one_of(it, BEFORE_A_VARIABLE));
                let is_assigned = is_declared
                    && (after.starts_with(":=")
                        || after.starts_with('=') && !after[1..].starts_with(['=', '>']));
                let is_a_parameter = line[at.end..].starts_with(": ")
                    && (before.ends_with(['(', ',']) || before.is_empty() && after.ends_with(','));
                let is_imported = before == "import" && after.starts_with("from ");
                let is_a_method = after.starts_with('(')
                    && after.ends_with('{')
                    && before.split_whitespace().all(|it| is_one_of(it, BEFORE_A_METHOD))
                    && !after.contains("=>")
                    && !after.contains("function");
                (is_assigned || is_a_parameter || is_imported || is_a_method)
                    && removal.kind == Kind::Symbol
                    || removal.kind != Kind::Variable && defines(removal, &[line.trim_start()])
            },
        )
    }
}

/// A flag may live on as a field.
pub(super) fn spellings(removal: &Removal) -> Vec<String> {
    let needle = removal.needle();
    let field =
        (removal.kind == Kind::Flag && needle.contains('-')).then(|| needle.replace('-', "_"));
    [needle.to_owned()].into_iter().chain(field).collect()
}

fn defines(removal: &Removal, lines: &[&str]) -> bool {
    definitions(lines).iter().any(|(kind, name, _)| *kind == removal.kind && *name == removal.name)
}

/// Whether the line is indented under a directive such as `.. versionadded::`.
fn is_in_version_note(source: &Source, offset: usize) -> bool {
    let depth = |line: &str| line.len() - line.trim_start().len();
    let line = source.line_around(offset);
    let own = depth(&source.text[line.clone()]);
    let mut above = source.text[..line.start].lines().rev().take(40);
    let opening = above.find(|it| !it.trim().is_empty() && depth(it) < own).unwrap_or_default();
    [".. version", ".. deprecated"].iter().any(|it| opening.trim_start().starts_with(it))
}

fn tells_of_change(removal: &Removal, source: &Source, offset: usize) -> bool {
    let line = source.line_around(offset);
    // From the start of its paragraph, if that is near.
    let above = source.text[..line.start].split_inclusive('\n').rev();
    let above = above.take_while(|it| !it.trim().is_empty()).take(2);
    let is_item = source.text[line.clone()].trim_start().starts_with(['-', '*', '|']);
    let start = line.start - if is_item { 0 } else { above.map(str::len).sum() };
    let (with_previous, line) = (&source.text[start..line.end], &source.text[line]);
    let words = || with_previous.split(|c: char| !is_word_char(c) && c != '-');
    let is_successor = |new: &String| {
        !removal.name.contains(new.as_str())
            && !new.contains(&removal.name)
            && line.contains(new.as_str())
    };
    words().any(|word| is_one_of(word, TELLS_OF_CHANGE))
        || is_in_version_note(source, offset)
        || ["no longer", "used to be"].iter().any(|phrase| with_previous.contains(phrase))
        || removal.successor.as_ref().is_some_and(is_successor)
}
