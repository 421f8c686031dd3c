//! Which headings are linked to, and so cannot be reworded without breaking something.
//!
//! Renderers make anchors in different ways, so headings and links are compared by their letters
//! alone. That errs towards "linked", which is the safe side.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use driveby_core::{Document, ReadError, RepoPath, Tree};

use super::destination::decode;
use super::{Format, anchors, markdown, rst};

const BINARY_EXTENSIONS: &[&str] = &[
    "gif", "gz", "ico", "jar", "jpeg", "jpg", "mp4", "pdf", "png", "ttf", "wasm", "webp", "woff",
    "woff2", "zip",
];
const MAX_FRAGMENT_BYTES: usize = 400;

#[derive(Debug, Default)]
pub struct LinkedAnchors {
    /// The letters of each fragment, with the documents that it is sought in.
    sought_in: HashMap<String, HashSet<Page>>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Page {
    /// A document with this stem, in any directory.
    Named(String),
    /// A directory, a route or a home page may show any document.
    Any,
}

/// The links to the headings of `files`, from anywhere in the tree, found in one pass over it.
pub fn linked_anchors(tree: &dyn Tree, files: &[&RepoPath]) -> Result<LinkedAnchors, ReadError> {
    if files.is_empty() {
        return Ok(LinkedAnchors::default());
    }
    let stems: HashSet<_> = files.iter().map(|path| stem(path.file_name())).collect();
    let everything = tree.files()?;
    let is_text =
        |path: &&RepoPath| !path.extension().is_some_and(|e| BINARY_EXTENSIONS.contains(&e));
    let paths: Vec<_> = everything.iter().map(|file| &file.path).filter(is_text).collect();

    let linked = Mutex::new(LinkedAnchors::default());
    tree.read_each(&paths, &|path, bytes| {
        let Some(document) = Document::decode(bytes) else { return };
        let mut found = references(path, &document.text);
        found.retain(|(_, page)| !matches!(page, Page::Named(stem) if !stems.contains(stem)));
        let mut linked = linked.lock().unwrap_or_else(PoisonError::into_inner);
        for (letters, page) in found {
            linked.sought_in.entry(letters).or_default().insert(page);
        }
    })?;
    Ok(linked.into_inner().unwrap_or_else(PoisonError::into_inner))
}

impl LinkedAnchors {
    /// Whether the byte at `offset` of `text` is in a heading that something links to.
    pub fn covers(&self, path: &RepoPath, text: &str, offset: usize) -> bool {
        let Some(title) = title_at(path, text, offset) else { return false };
        let mut names = vec![letters(&title)];
        names.extend(anchors::explicit_id(&title).map(|(rest, _)| letters(rest)));

        let page = Page::Named(stem(path.file_name()));
        let mut pages = names.iter().filter_map(|name| self.sought_in.get(name));
        pages.any(|pages| pages.contains(&Page::Any) || pages.contains(&page))
            || rst::implicit_references(text).any(|reference| names.contains(&letters(reference)))
    }
}

fn title_at(path: &RepoPath, text: &str, offset: usize) -> Option<String> {
    if Format::of(path) == Some(Format::Markdown) {
        let mut headings = markdown::outline(text).headings.into_iter();
        return headings
            .find(|heading| heading.span.contains(&offset))
            .map(|heading| heading.title);
    }
    let start = text
        .as_bytes()
        .get(..offset)?
        .iter()
        .rposition(|&byte| byte == b'\n')
        .map_or(0, |at| at + 1);
    let mut lines = text[start..].lines();
    let line = lines.next()?.trim();
    let in_comment = line.trim_start_matches(['/', '!', '*', ' ']);
    // Outside a comment's own marker, a leading `#` more likely starts a comment than a heading.
    let is_marked = in_comment.starts_with('#') && (in_comment != line || line.starts_with("##"));
    (is_marked || lines.next().is_some_and(rst::is_underline)).then(|| line.to_owned())
}

fn references(path: &RepoPath, text: &str) -> Vec<(String, Page)> {
    let mut found: Vec<_> = memchr::memchr_iter(b'#', text.as_bytes())
        .filter_map(|at| {
            Some((page_before(path, &text[..at])?, fragment(&text[..at], &text[at + 1..])))
        })
        .map(|(page, fragment)| (letters(&decode(fragment)), page))
        .collect();
    if memchr::memmem::find(text.as_bytes(), b"ref").is_some() && text.contains('`') {
        found.extend(rst::section_references(text).map(|name| (letters(name), Page::Any)));
    }
    found.retain(|(letters, _)| !letters.is_empty());
    found
}

/// The page that the text before a `#` names; `None` where no link can stand.
fn page_before(path: &RepoPath, before: &str) -> Option<Page> {
    if before.is_empty() || before.ends_with(['\n', '#']) {
        return None;
    }
    let spaced = before.trim_end_matches([' ', '\t']);
    if spaced.len() < before.len() && !spaced.ends_with([':', '(']) {
        return None;
    }
    let is_in_name = |c: char| c.is_alphanumeric() || "-_.%?=&".contains(c);
    let (rest, name) = before.split_at(before.trim_end_matches(is_in_name).len());
    let name = decode(name.split('?').next().unwrap_or(name));
    let document = RepoPath::new(&*name).ok().filter(|name| Format::of(name).is_some());
    Some(match document {
        Some(name) => Page::Named(stem(name.as_str())),
        // Source files pull documents into their own comments, and link to their headings.
        None if name.is_empty() && !rest.ends_with('/') && Format::of(path).is_some() => {
            Page::Named(stem(path.file_name()))
        }
        None => Page::Any,
    })
}

fn fragment<'a>(before: &str, after: &'a str) -> &'a str {
    let after = &after[..after.floor_char_boundary(MAX_FRAGMENT_BYTES)];
    let recent = &before[before.ceil_char_boundary(before.len().saturating_sub(80))..];
    let is_wiki_link =
        recent.rsplit_once("[[").is_some_and(|(_, page)| !page.contains([']', '\n']));
    let ends = |c: char| match c {
        _ if is_wiki_link => "]|#\n".contains(c),
        _ => c.is_whitespace() || "\"'`#()[]<>{}|\\,;?&".contains(c),
    };
    let fragment = &after[..after.find(ends).unwrap_or(after.len())];
    ["user-content-", "hdr-"]
        .iter()
        .find_map(|prefix| fragment.strip_prefix(prefix))
        .unwrap_or(fragment)
}

/// The last word of a name without its extension, as a link may write spaces in several ways.
fn stem(name: &str) -> String {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or(stem).to_lowercase()
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect()
}
