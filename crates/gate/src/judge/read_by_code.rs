//! Files whose text a program embeds or reads, so that their wording is behaviour.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use driveby_core::{FileMode, ReadError, RepoPath, Tree};

use super::facts::{ancestry, link_target};
use crate::files::{directories, has_extension, is_prose_file};
use crate::prose;
use crate::words::is_one_of;

const CODE_EXTENSIONS: &str = "rs py js ts go java c h cc cpp hpp tsx jsx mjs cjs mts cts rb php \
    cs kt scala swift ex exs lua pl zig dart vue svelte astro sh bash zsh ps1";
const SHELL_EXTENSIONS: &str = "sh bash zsh ps1";
/// Their recipes name a file without quotes, as a shell does.
const BUILD_FILES: &str = "Makefile GNUmakefile Makefile.am Makefile.in justfile CMakeLists.txt";
const SHELL_READERS: &str = "cat source < eval Get-Content xxd READ STRINGS configure_file";
/// These read a README only to describe a package.
const PACKAGING_FILES: &str = "setup.py conanfile.py";
/// These take a path from the file that they stand in, and copy the text into the program.
const EMBEDS: &str =
    "include_str! include_bytes! include_dir! go:embed #embed @embedFile ?raw #[folder";
const READS: &str = "open( Open( read_text read_bytes read_to_string fs::read( readFile ReadFile \
    readString readAll ReadAll readText ReadText File.read IO.read file_get_contents getResource \
    get_data( ifstream Bun.file ParseFiles testfile( DocFileSuite";
const LISTINGS: &str = "readdir read_dir( ReadDir( listdir( iterdir( os.walk( WalkDir";
const DOCUMENT_ENDINGS: &str = ".md .mdx .rst .txt .markdown";
const MAX_LINE_BYTES: usize = 400;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    /// A file, or a directory with all below it.
    Exact(RepoPath),
    /// The end of a path whose start is computed.
    Ending(String),
    /// The documents below a directory of this name, or for no name, in the root.
    DocumentsIn(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    Embed,
    Read,
    Listing,
    Document,
    Docstring,
}

struct Needles {
    signs: Vec<(Sign, &'static str)>,
    searcher: AhoCorasick,
}

impl Needles {
    fn new() -> Result<Self, ReadError> {
        let lists = [
            (Sign::Embed, EMBEDS),
            (Sign::Listing, LISTINGS),
            (Sign::Read, READS),
            (Sign::Document, DOCUMENT_ENDINGS),
            (Sign::Docstring, ".__doc__"),
        ];
        let signs: Vec<_> = lists
            .into_iter()
            .flat_map(|(sign, list)| list.split(' ').map(move |text| (sign, text)))
            .collect();
        let mut builder = AhoCorasick::builder();
        // A DFA is slow to build, and idle beside the vector search that so few needles get.
        builder.kind(Some(AhoCorasickKind::ContiguousNFA));
        let searcher =
            builder.match_kind(MatchKind::LeftmostFirst).build(signs.iter().map(|(_, text)| text));
        Ok(Self { searcher: searcher.map_err(|error| ReadError(error.to_string()))?, signs })
    }
}

/// What is read, and by which file.
pub(super) struct ReadByCode(BTreeMap<Target, RepoPath>);

impl ReadByCode {
    pub(super) fn gather(tree: &dyn Tree) -> Result<Self, ReadError> {
        let needles = Needles::new()?;
        let files = tree.files()?;
        let is_code = |path: &&RepoPath| {
            (has_extension(path, CODE_EXTENSIONS) || is_build_file(path))
                && !is_one_of(path.file_name(), PACKAGING_FILES)
        };
        let code: Vec<_> = files.iter().map(|file| &file.path).filter(is_code).collect();
        let found = Mutex::new(Vec::new());
        tree.read_each(&code, &|reader, bytes| {
            let targets = targets(reader, bytes, &needles).into_iter();
            let mut found = found.lock().unwrap_or_else(PoisonError::into_inner);
            found.extend(targets.map(|target| (target, reader.clone())));
        })?;
        let mut found = found.into_inner().unwrap_or_else(PoisonError::into_inner);
        found.sort();
        let mut facts = Self(found.into_iter().collect());
        for link in files.iter().filter(|file| file.mode == FileMode::Symlink) {
            if let Some(reader) = facts.reader_of(&link.path).cloned()
                && let Some(target) = link_target(tree, &link.path)?
            {
                facts.0.insert(Target::Exact(target), reader);
            }
        }
        Ok(facts)
    }

    pub(super) fn reader_of(&self, path: &RepoPath) -> Option<&RepoPath> {
        let text = path.as_str();
        let starts = std::iter::once(0).chain(text.match_indices('/').map(|(at, _)| at + 1));
        let endings = starts.map(|start| Target::Ending(text[start..].to_owned()));
        let root = (!text.contains('/')).then_some("");
        let dirs = directories(path).chain(root).filter(|_| is_prose_file(path));
        let dirs = dirs.map(|dir| Target::DocumentsIn(dir.to_owned()));
        let mut targets = ancestry(path).map(Target::Exact).chain(endings).chain(dirs);
        targets.find_map(|target| self.0.get(&target).filter(|reader| *reader != path))
    }
}

fn targets(reader: &RepoPath, bytes: &[u8], needles: &Needles) -> Vec<Target> {
    let hits = needles.searcher.find_iter(bytes);
    let hits: Vec<_> =
        hits.map(|hit| (needles.signs[hit.pattern().as_usize()], hit.start())).collect();
    let reads_files = hits.iter().any(|((sign, _), _)| *sign == Sign::Read);
    let is_shell = has_extension(reader, SHELL_EXTENSIONS) || is_build_file(reader);
    let mut documented = BTreeSet::new();
    let mut targets = Vec::new();
    for ((sign, needle), at) in hits {
        let line = statement_at(bytes, at);
        let line = line.trim_start();
        let is_comment = ["//", "# ", "* ", "/*"].iter().any(|start| line.starts_with(start));
        let names: Vec<_> = match sign {
            Sign::Embed => {
                targets.extend(embedded(reader, line, needle));
                continue;
            }
            _ if is_comment || EMBEDS.split(' ').any(|embed| line.contains(embed)) => continue,
            _ if is_shell => {
                let words = line.split([' ', '\t', '@', '(', ')', '"', '\'', '`', ';', '\r']);
                let inputs = words.skip_while(|w| !is_one_of(w, SHELL_READERS));
                inputs
                    .take_while(|word| !word.starts_with('>'))
                    .filter(|word| is_document(word))
                    .collect()
            }
            Sign::Listing => {
                let dir = quoted(line).last().and_then(|name| name.rsplit('/').find(is_fixed));
                targets.extend(dir.map(|dir| Target::DocumentsIn(dir.to_owned())));
                continue;
            }
            Sign::Docstring => {
                let before = &bytes[at.saturating_sub(MAX_LINE_BYTES)..at];
                let owner = before.rsplit(|&b| !(b.is_ascii_alphanumeric() || b"_.".contains(&b)));
                documented.extend(owner.take(1).filter_map(|name| str::from_utf8(name).ok()));
                continue;
            }
            Sign::Read => quoted(line).collect(),
            // A path is often spelt in one file and opened in another, but much code that names a
            // README only means to point at it.
            Sign::Document => {
                let is_read =
                    |name: &str| reads_files || line.contains("import ") || !is_common(name);
                quoted(line).filter(|name| is_document(name) && is_read(name)).collect()
            }
        };
        targets.extend(names.into_iter().flat_map(|name| named(reader, name, line)));
    }
    if !documented.is_empty() {
        targets.extend(modules_behind(&documented, &String::from_utf8_lossy(bytes)));
    }
    targets
}

fn is_build_file(path: &RepoPath) -> bool {
    is_one_of(path.file_name(), BUILD_FILES) || has_extension(path, "mk cmake")
}

/// The Python modules that dotted `names` may come from, by the imports in `source`.
fn modules_behind(names: &BTreeSet<&str>, source: &str) -> Vec<Target> {
    let parts: BTreeSet<_> = names.iter().flat_map(|name| name.split('.')).collect();
    let mut modules = BTreeSet::new();
    for line in source.lines().map(str::trim_start) {
        if line.starts_with("import ") || line.starts_with("from ") && line.contains(" import ") {
            let words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
            let words = words.filter(|word| !word.is_empty());
            if words.clone().any(|word| parts.contains(word)) {
                modules.extend(words.chain(parts.iter().copied()));
            }
        }
    }
    let files = modules.iter().flat_map(|m| [format!("{m}.py"), format!("{m}/__init__.py")]);
    files.map(Target::Ending).collect()
}

/// The line around `at`, and the next one if this leaves a call open.
fn statement_at(bytes: &[u8], at: usize) -> String {
    let window = &bytes[..bytes.len().min(at + MAX_LINE_BYTES)];
    let earliest = at.saturating_sub(MAX_LINE_BYTES);
    let start =
        memchr::memrchr(b'\n', &window[earliest..at]).map_or(earliest, |n| earliest + n + 1);
    let mut ends = memchr::memchr_iter(b'\n', &window[at..]).map(|n| at + n);
    let end = ends.find(|&end| !window[..end].trim_ascii_end().ends_with(b"("));
    let end = end.unwrap_or(window.len());
    let is_open =
        window[start..end].trim_ascii_end().ends_with(b",") && window[start..end].contains(&b'\n');
    let end = if is_open { ends.next().unwrap_or(window.len()) } else { end };
    String::from_utf8_lossy(&window[start..end]).into_owned()
}

/// What stands between two quotes and could be a path. Pairing the quotes would take a lexer.
fn quoted(line: &str) -> impl Iterator<Item = &str> {
    const QUOTES: [char; 3] = ['"', '\'', '`'];
    let pieces = line.split_inclusive(QUOTES).skip(1).filter_map(|p| p.strip_suffix(QUOTES));
    pieces
        .filter(|name| name.trim() == *name && !name.contains([',', '(']) && !name.contains("://"))
}

fn is_document(name: &str) -> bool {
    DOCUMENT_ENDINGS.split(' ').any(|ending| name.ends_with(ending))
}

fn embedded(reader: &RepoPath, line: &str, embed: &str) -> Vec<Target> {
    let dir = reader.parent();
    let names: Vec<_> = match line.strip_prefix("//go:embed") {
        Some(patterns) => patterns.split_whitespace().map(|p| p.trim_matches(['"', '`'])).collect(),
        None => quoted(line).map(|name| name.trim_end_matches(embed)).collect(),
    };
    let mut targets = Vec::new();
    for name in names.into_iter().filter(|name| !name.is_empty()) {
        let name = name.trim_start_matches("all:");
        let fixed =
            name.split_once('*').map(|(start, _)| start.rsplit_once('/').map_or("", |s| s.0));
        let name = fixed.unwrap_or(name).trim_start_matches("$CARGO_MANIFEST_DIR");
        if fixed == Some("") && dir.is_none() {
            targets.push(Target::DocumentsIn(String::new()));
        } else if name.starts_with('/') || embed == "#[folder" {
            targets.extend(from_any_ancestor(reader, name));
        } else {
            targets.extend(RepoPath::resolve(dir.as_ref(), name).map(Target::Exact));
        }
    }
    targets
}

fn from_any_ancestor(reader: &RepoPath, name: &str) -> Vec<Target> {
    let dirs = reader.ancestors();
    dirs.filter_map(|dir| RepoPath::resolve(dir.as_ref(), name)).map(Target::Exact).collect()
}

/// What a name that is opened at run time may stand for.
fn named(reader: &RepoPath, name: &str, line: &str) -> Vec<Target> {
    let mut fixed: Vec<_> = name.rsplit('/').take_while(is_fixed).collect();
    fixed.reverse();
    // Other strings on the line are the directories that the name is joined to.
    let joined = || {
        quoted(line)
            .filter(|other| *other != name)
            .filter_map(|other| other.rsplit('/').find(is_fixed))
    };
    match fixed[..] {
        [] | [".md" | ".rst" | ".txt"] if is_document(name) => {
            let dirs = name.rsplit('/').skip(1).find(is_fixed).into_iter().chain(joined());
            dirs.map(|dir| Target::DocumentsIn(dir.to_owned())).collect()
        }
        [] => Vec::new(),
        // Many directories have a file of such a name.
        [file] if is_common(file) => {
            let below = joined().map(|dir| Target::Ending(format!("{dir}/{file}")));
            below.chain(from_any_ancestor(reader, file)).collect()
        }
        _ if RepoPath::new(fixed.join("/"))
            .is_ok_and(|p| is_prose_file(&p) || prose::is_known_type(&p)) =>
        {
            vec![Target::Ending(fixed.join("/"))]
        }
        _ => Vec::new(),
    }
}

/// Whether a segment is a name as it stands, with no wildcard or interpolation.
fn is_fixed(segment: &&str) -> bool {
    !segment.contains(['*', '{', '}', '$', '%']) && !segment.trim_matches('.').is_empty()
}

fn is_common(file: &str) -> bool {
    let stem = file.split('.').next().unwrap_or(file);
    is_one_of(stem, "readme index changelog __init__ mod lib main")
}
