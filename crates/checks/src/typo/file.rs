//! Judges the misspellings of one file by what that file and the settings say.

use std::ops::Range;

use driveby_core::RepoPath;
use driveby_gate::files::{self, Origin};
use driveby_gate::prose::{self, Region, RegionKind, Unparsed};
use driveby_gate::{is_one_of, spelling};

use super::config::Rulings;
use super::excuse::Excuse;
use super::hit::{self, Hit, Seen};
use super::{context, word};

const LISTS_OF_PEOPLE: &str =
    "authors maintainers contributors credits thanks codeowners backers sponsors";

/// No text that people wrote as prose has more; word lists and other languages do.
const MAX_MISSPELLINGS: usize = 3000;
const MAX_IN_HEADINGS: usize = 200;

pub(super) struct Judged {
    pub(super) line: u32,
    pub(super) span: Range<usize>,
    pub(super) word: String,
    pub(super) outcome: Result<Fix, Excuse>,
}

pub(super) struct Fix {
    pub(super) with: String,
    pub(super) in_heading: bool,
}

/// `added` are further misspellings, sorted and in lower case.
pub(super) fn misspellings<'a>(text: &'a str, added: &[String]) -> Vec<Hit<'a>> {
    let is_added =
        |word: &str| !added.is_empty() && added.binary_search(&word.to_ascii_lowercase()).is_ok();
    let mut seen = Seen::new();
    hit::tokens(text).filter(|hit| seen.is_misspelt(hit.word) || is_added(hit.word)).collect()
}

pub(super) fn is_data(hits: &[Hit<'_>]) -> bool {
    hits.iter().filter(|hit| hit.is_whole()).count() > MAX_MISSPELLINGS
}

pub(super) fn excuse_by_path(path: &RepoPath) -> Option<Excuse> {
    match files::origin(path) {
        Origin::Own => {
            let stem = path.file_name().split('.').next()?;
            (is_one_of(stem, LISTS_OF_PEOPLE) && !prose::is_source_code(path))
                .then_some(Excuse::People)
        }
        Origin::Vendored => Some(Excuse::Vendored),
        Origin::Generated => Some(Excuse::Generated),
        Origin::Fixture => Some(Excuse::Fixture),
        Origin::Licence => Some(Excuse::Licence),
        Origin::Translation => Some(Excuse::Translation),
    }
}

/// The correction that stands after all the rules that need no parser.
pub(super) fn correction(hit: &Hit<'_>, rulings: &Rulings<'_>) -> Result<String, Excuse> {
    if let Some(source) = rulings.excluded_by.or_else(|| rulings.allowed_by(hit)) {
        return Err(Excuse::Configured(source.clone()));
    }
    let right = match rulings.correction(hit.word) {
        // The settings are the repository's text, so they may put in a word and nothing else.
        Some(own) if own.is_empty() || !own.chars().all(char::is_alphabetic) => {
            return Err(Excuse::NoCorrection);
        }
        Some(own) => spelling::in_case_of(hit.word, own).ok_or(Excuse::Name)?,
        None => word::correction(hit.word)?,
    };
    context::excuse(hit, &right).map_or(Ok(right), Err)
}

/// `hits` are ascending.
pub(super) fn judge(
    path: &RepoPath,
    text: &str,
    hits: &[Hit<'_>],
    rulings: &Rulings<'_>,
) -> Vec<Judged> {
    if hits.is_empty() {
        return Vec::new();
    }
    let regions = regions(path, text, hits);
    let outcome = |hit: &Hit<'_>| {
        let regions = regions.as_ref().map_err(Excuse::clone)?;
        let in_heading = match prose::kind_of(regions, &hit.span()) {
            Some(RegionKind::Prose) => false,
            Some(RegionKind::Heading) => true,
            Some(RegionKind::Literal) => return Err(Excuse::Literal),
            Some(RegionKind::Behaviour) => return Err(Excuse::Behaviour),
            Some(RegionKind::Documentation) if !hit.is_whole() => return Err(Excuse::PartOfName),
            Some(RegionKind::Documentation) => return Err(Excuse::Markup),
            None => return Err(Excuse::Code),
        };
        if !hit.is_whole() {
            return Err(Excuse::PartOfName);
        }
        let with = correction(hit, rulings)?;
        if in_heading && path.extension() == Some("rst") && context::outgrows_underline(hit, &with)
        {
            return Err(Excuse::Underline);
        }
        Ok(Fix { with, in_heading })
    };
    let (mut line, mut counted) = (1_u32, 0);
    let judged = |hit: &Hit<'_>| {
        let feeds = memchr::memchr_iter(b'\n', &text.as_bytes()[counted..hit.start]).count();
        line = line.saturating_add(u32::try_from(feeds).unwrap_or(u32::MAX));
        counted = hit.start;
        Judged { line, span: hit.span(), word: hit.word.to_owned(), outcome: outcome(hit) }
    };
    hits.iter().map(judged).collect()
}

fn regions(path: &RepoPath, text: &str, hits: &[Hit<'_>]) -> Result<Vec<Region>, Excuse> {
    if let Some(excuse) = excuse_by_path(path) {
        return Err(excuse);
    } else if files::is_generated(text) {
        return Err(Excuse::Generated);
    } else if is_data(hits) {
        return Err(Excuse::Data);
    }
    let regions = prose::parse(path, text).map_err(|unparsed| match unparsed {
        Unparsed::UnknownType => Excuse::UnknownType,
        Unparsed::Syntax { line } => Excuse::Syntax(line),
    })?;
    let in_heading =
        |hit: &&Hit<'_>| prose::kind_of(&regions, &hit.span()) == Some(RegionKind::Heading);
    if hits.iter().filter(in_heading).count() > MAX_IN_HEADINGS {
        return Err(Excuse::Data);
    }
    Ok(regions)
}
