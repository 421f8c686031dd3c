//! Code that was copied with its bug: most of a fix would apply to it line for line.

use driveby_core::insight::{Confidence, Evidence};
use driveby_git::AuthoredCommit;
use serde::{Deserialize, Serialize};

use super::fix::{Fix, Part};
use super::passage::{Likeness, Passage};
use super::{Family, weight};
use crate::signals::role::{Role, language};
use crate::signals::text::Source;
use crate::signals::wording::clipped;

/// A larger fix is a rewrite, which says little about the code that it left.
const MAX_FIX_LINES: usize = 40;
/// What stands in more places is a way of doing things, to which one place may be the exception.
const MAX_COPIES: usize = 3;
/// Shorter passages are often alike and still get other inputs, which is worth a look only if the bug is grave.
const CONVINCING_TOKENS: usize = 80;
const CONVINCING_IF_GRAVE: usize = 50;

#[derive(Serialize, Deserialize)]
pub(super) struct Memo {
    pub passage: Passage,
}

impl Memo {
    pub(super) fn suspects_in(&self, sources: &[Source]) -> Vec<Evidence> {
        sources.iter().flat_map(|source| cited(source, &self.passage.likes_in(source))).collect()
    }
}

fn cited(source: &Source, likes: &[Likeness]) -> Vec<Evidence> {
    let lines = source.lines();
    let cite = |like: &Likeness| {
        let number = u32::try_from(like.line + 1).ok()?;
        Some(Evidence::line(source.path.clone(), number, lines.get(like.line)?))
    };
    likes.iter().filter_map(cite).collect()
}

pub(super) fn needles(fix: &Fix) -> impl Iterator<Item = &str> {
    parts(fix).filter_map(|part| part.passage.needle())
}

fn parts(fix: &Fix) -> impl Iterator<Item = &Part> {
    fix.parts.iter().filter(|part| fix.size <= MAX_FIX_LINES && part.passage.size() > 0)
}

/// What of a fix applies to one file.
struct Copy<'a> {
    source: &'a Source,
    parts: Vec<(&'a Part, Vec<Likeness>)>,
}

impl<'a> Copy<'a> {
    fn of(fix: &'a Fix, source: &'a Source) -> Self {
        let like_code = parts(fix).filter(|it| language(&it.path) == language(&source.path));
        let parts = like_code.map(|part| {
            let mut likes = part.passage.likes_in(source);
            likes.retain(|it| {
                !weight::is_in_sight((&part.path, part.line), (&source.path, it.line + 1))
            });
            (part, likes)
        });
        Self { source, parts: parts.filter(|(_, likes)| !likes.is_empty()).collect() }
    }

    fn size(&self) -> usize {
        self.parts.iter().map(|(part, _)| part.passage.size()).sum()
    }

    /// The part that mends most, and where that would go.
    fn heart(&self) -> Option<&(&'a Part, Vec<Likeness>)> {
        self.parts.iter().max_by_key(|(part, _)| (part.passage.mends(), part.passage.size()))
    }

    fn is_convincing(&self, message: &str, fix: &Fix, whole: usize) -> bool {
        // What the fix found at hand in its own file may have no meaning in this one.
        let has_means = |Part { passage, .. }: &Part| {
            let mut needed = passage.written_names().filter(|it| !fix.new_names.contains(*it));
            needed.all(|name| self.source.text.contains(name))
        };
        let mut likes = self.parts.iter().flat_map(|(_, likes)| likes);
        let carries_over = |Part { passage, path, .. }: &Part| {
            weight::share_a_platform(path, &self.source.path)
                && !(passage.adds_a_literal()
                    && weight::is_about_its_file(message, path, &self.source.path))
        };
        let least = if weight::is_grave(message) { CONVINCING_IF_GRAVE } else { CONVINCING_TOKENS };
        // Two passages in a file that its author had open are mostly meant to differ.
        !fix.seen.contains_key(&self.source.path)
            && self.size() * 4 >= whole * 3
            && likes.any(|it| it.shared_tokens >= least)
            && self
                .parts
                .iter()
                .any(|(part, _)| part.passage.mends() && !part.passage.is_particular())
            && self.parts.iter().all(|(part, _)| carries_over(part) && has_means(part))
    }
}

pub(super) fn family(commit: &AuthoredCommit, fix: &Fix, sources: &[Source]) -> Option<Family> {
    let (short, message) = (commit.id.short(), &commit.message);
    let whole: usize = parts(fix).map(|part| part.passage.size()).sum();
    let own_code = sources.iter().filter(|it| matches!(it.role, Role::Code | Role::Script));
    let mut copies: Vec<_> = own_code.map(|source| Copy::of(fix, source)).collect();
    let places = |part: &Part| -> usize {
        let all = copies.iter().flat_map(|copy| &copy.parts);
        all.filter(|(it, _)| std::ptr::eq(*it, part)).map(|(_, likes)| likes.len()).sum()
    };
    if parts(fix).any(|part| places(part) > MAX_COPIES) {
        return None;
    }
    copies.retain(|copy| copy.size() > 0 && copy.size() * 2 >= whole);
    let is_convincing = copies.iter().any(|copy| copy.is_convincing(message, fix, whole));
    copies.retain(|copy| !is_convincing || copy.is_convincing(message, fix, whole));
    let (part, _) = copies.first()?.heart()?;
    let mut lines = Vec::new();
    for copy in &copies {
        lines.extend(cited(copy.source, &copy.heart()?.1));
    }
    Some(Family {
        key: format!("copy {}", part.passage.identity().short()),
        story: format!("{short} fixed {}:{}, and a copy of that code", part.path, part.line),
        confidence: if is_convincing { Confidence::Likely } else { Confidence::Possible },
        lines,
        diff: Evidence::Diff { path: part.path.clone(), diff: clipped(&part.diff, 1500) },
        memo: super::Memo::Copies(Memo { passage: part.passage.clone() }),
    })
}
