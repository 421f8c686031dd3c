//! Which misspellings the repository's code uses as names. Prose that has one may be naming it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use aho_corasick::{AhoCorasick, MatchKind};
use driveby_core::{Document, ReadError, RepoPath, Tree};
use driveby_gate::files::{self, Origin};
use driveby_gate::{is_one_of, prose};

use super::hit::{Hit, words};
use super::locked;

const OTHER_CODE: &str = "cs kt kts swift scala php lua pl pm ex exs erl hs ml dart zig nim jl r \
    m mm groovy vue svelte sql proto graphql tf";
const SETTINGS: &str = "toml yaml yml";
const DECLARATIONS: &str = "fn def let var const func function class struct enum type val fun mod";

/// Each word, in lower case, with the first file that uses it as a name.
pub(super) type Uses = BTreeMap<String, RepoPath>;

pub(super) fn may_hold_names(path: &RepoPath) -> bool {
    prose::is_source_code(path)
        || is_settings(path)
        || path.extension().is_some_and(|ext| is_one_of(ext, OTHER_CODE))
}

fn is_settings(path: &RepoPath) -> bool {
    path.file_name() == "package.json" || path.extension().is_some_and(|e| is_one_of(e, SETTINGS))
}

pub(super) fn find(
    tree: &dyn Tree,
    wanted: &BTreeSet<String>,
    paths: &[&RepoPath],
) -> Result<Uses, ReadError> {
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest);
    let searcher = builder.build(wanted).map_err(|error| ReadError(error.to_string()))?;
    let uses = Mutex::new(Uses::new());
    tree.read_each(paths, &|path, bytes| {
        if !searcher.is_match(bytes) || files::origin(path) != Origin::Own {
            return;
        }
        let Some(Document { text, .. }) = Document::decode(bytes) else { return };
        let is_news = |hit: &Hit<'_>| {
            locked(&uses).get(&hit.word.to_ascii_lowercase()).is_none_or(|first| path < first)
        };
        let hits = searcher.find_iter(&*text).map(|found| Hit {
            text: &text,
            start: found.start(),
            word: &text[found.range()],
        });
        for name in names(path, &text, hits.filter(Hit::is_whole).filter(is_news).collect()) {
            let mut uses = locked(&uses);
            let first = uses.entry(name).or_insert_with(|| path.clone());
            *first = path.min(first).clone();
        }
    })?;
    Ok(std::mem::take(&mut locked(&uses)))
}

/// Parsing is slow, so it settles only what the line itself leaves in doubt.
fn names(path: &RepoPath, text: &str, mut hits: Vec<Hit<'_>>) -> BTreeSet<String> {
    let lower = |hit: &Hit<'_>| hit.word.to_ascii_lowercase();
    if is_settings(path) {
        let lists_misspellings = path.file_name().contains("typos") || text.contains(".typos");
        return hits.iter().filter(|hit| !lists_misspellings && is_key(hit)).map(lower).collect();
    }
    hits.retain(may_be_code);
    if hits.is_empty() || files::is_generated(text) {
        return BTreeSet::new();
    }
    let mut names: BTreeSet<_> = hits.iter().filter(|h| is_evidently_code(h)).map(lower).collect();
    hits.retain(|hit| !names.contains(&lower(hit)));
    if !hits.is_empty()
        && let Ok(regions) = prose::parse(path, text)
    {
        let is_code = |hit: &&Hit<'_>| prose::kind_of(&regions, &hit.span()).is_none();
        names.extend(hits.iter().filter(is_code).map(lower));
    }
    names
}

fn is_key(hit: &Hit<'_>) -> bool {
    hit.before().trim_matches([' ', '"']).is_empty()
        && hit.after().trim_start_matches([' ', '"']).starts_with([':', '='])
}

fn may_be_code(hit: &Hit<'_>) -> bool {
    let before = hit.before();
    let in_comment = ["//", "/*", "# ", "-- "].iter().any(|opener| before.contains(opener))
        || before.trim_start().starts_with("* ");
    let in_string = before.matches('"').count() % 2 == 1 || before.ends_with('\'');
    !in_comment && !in_string
}

fn is_evidently_code(hit: &Hit<'_>) -> bool {
    let (before, after) = (hit.before(), hit.after());
    let is_member = before.strip_suffix('.').is_some_and(|owner| {
        owner.ends_with(|c: char| c.is_alphanumeric() || matches!(c, ')' | ']' | '?'))
    });
    let is_declared = words(before).count() <= 3
        && before.strip_suffix(' ').and_then(|rest| rest.rsplit([' ', '\t']).next()).is_some_and(
            |keyword| {
                is_one_of(keyword, DECLARATIONS)
                    && after.trim_start().starts_with(['=', ':', '{', '<', ';'])
            },
        );
    let is_called = after.starts_with('(') && !after.starts_with("(s)");
    !before.contains(['\'', '`']) && (is_member || is_declared || is_called)
}
