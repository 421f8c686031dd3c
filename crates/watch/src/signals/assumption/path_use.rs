//! Whether a piece of text names a path that is gone.

use std::ops::Range;

use driveby_core::insight::Confidence;
use driveby_core::{ReadError, RepoPath, Tree};

use super::definitions::Kind;
use super::removal::Removal;
use crate::signals::role::{Role, is_interpreted, is_one_of};
use crate::signals::text::{Source, is_word_char};

/// A command with one of these makes, prints or clears away the path, and does not need it.
const HANDLING: &str = "echo rm rmdir mkdir touch del tee -o rimraf";
const PRINTING: [&str; 4] = ["console.", "print(", "logger.", "Error("];

/// Parts of the names of variables that stand for the project's own directory.
const ROOTS: [&str; 8] =
    ["root", "workspace", "pwd", "repo", "dirname", "curdir", "project", "top"];
const MANIFESTS: &str =
    "Cargo.toml package.json pyproject.toml setup.cfg setup.py go.mod composer.json pom.xml";
const EVERYBODYS: &str = "Cargo.toml build.rs package.json package-lock.json yarn.lock tsconfig.json \
    index.js index.ts index.html setup.py setup.cfg pyproject.toml requirements.txt main.py app.py \
    __init__.py main.go go.mod";

/// `at` is where the removal's needle is within `line`.
pub(super) fn confidence(
    removal: &Removal,
    source: &Source,
    (line, at): (&str, Range<usize>),
    tree: &dyn Tree,
) -> Result<Option<Confidence>, ReadError> {
    let is_part = |c: char| is_word_char(c) || "./-@+~$".contains(c);
    let start = line[..at.start].trim_end_matches(is_part).len();
    let end = line.len() - line[at.end..].trim_start_matches(is_part).len();
    let (before, token) = (&line[..start], line[start..end].trim_end_matches('.'));
    // The end of a Windows path, whose beginning says where it is.
    if before.ends_with('\\') && !before.ends_with(" .\\") {
        return Ok(None);
    }
    let name = removal.from.file_name();
    let name_end = at.start - start + name.len();
    let (written, rest) = match (token.get(..name_end), token.get(name_end..)) {
        (Some(written), Some(rest)) if written.ends_with(name) => (written, rest),
        _ => return super::module_use::confidence(removal, source, (line, token), tree),
    };
    let is_within = removal.kind == Kind::Directory && rest.starts_with('/');
    if !rest.is_empty() && !is_within || is_compiled_from_its_twin(removal, source, tree)? {
        return Ok(None);
    }
    if written.starts_with("//") {
        return web_link(removal, source, written, tree);
    }
    let is_link = source.role == Role::Doc
        && ["](", "]: ", "src=\"", "href=\"", ":: "].iter().any(|it| before.ends_with(it));
    // `$ROOT/a` and `${{ root }}/a` are taken to start at the top.
    let variable = match written.split_once('/') {
        Some(("", _)) => {
            before.rsplit_once('$').map(|it| it.1).filter(|it| it.ends_with(['}', ')', '"']))
        }
        Some((first, _)) => first.strip_prefix('$'),
        None => None,
    };
    // A workflow's `github.repository` is a name, and not a place.
    let variable = variable.filter(|name| !name.contains(".repository"));
    // A long name, such as `SHOP_BACKEND_CUDA_ROOT`, is that of something else's root.
    let is_rooted = variable.is_some_and(|name| {
        name.matches('_').count() < 3 && ROOTS.iter().any(|it| name.to_lowercase().contains(it))
    });
    let relative = match written.split_once('/') {
        Some((first, relative)) if is_rooted || is_link && first.is_empty() => relative,
        Some(("", _)) => return Ok(None),
        _ => written,
    };
    let bases =
        bases(&source.path).take(if is_link && !written.starts_with('/') { 1 } else { usize::MAX });
    let meanings: Vec<_> =
        bases.filter_map(|base| RepoPath::resolve(base.as_ref(), relative)).collect();
    if !meanings.contains(&removal.from) {
        return Ok(None);
    }
    for meaning in &meanings {
        if tree.entry(meaning)?.is_some() {
            return Ok(None);
        }
    }
    // A page that was committed there is a removal of its own. Any other is made by a build.
    if is_within && rest.rsplit('/').next().is_some_and(|it| it.ends_with(".html")) {
        return Ok(Some(Confidence::Possible));
    } else if is_link {
        return Ok(Some(Confidence::Certain));
    }
    let is_bare = !token.contains('/');
    let is_a_word = removal.kind == Kind::Directory || !name.contains('.') && !is_run(before);
    // `./tool` that is run or installed is the program that was built from such a directory.
    let is_a_program = removal.kind == Kind::Directory
        && token.strip_prefix("./") == Some(name)
        && before.split_whitespace().next().is_none_or(|it| is_one_of(it, "mv chmod sudo exec"))
        && source.role == Role::Script;
    if is_bare && is_a_word || is_a_program || is_not_needed(removal, before) {
        return Ok(None);
    }
    // Alone on a line of a document, it is part of a listing or of a program's output.
    let is_listed = source.role == Role::Doc && line.trim() == token;
    let is_sure = !is_listed
        && !is_vague(removal, source, (before, relative), is_bare)
        && !is_found_after_cd(removal, source, (line, relative), tree)?
        && !has_namesake(removal, relative, tree)?;
    Ok(Some(if is_sure { Confidence::Likely } else { Confidence::Possible }))
}

/// TypeScript imports `util.ts` by the name that it will have, `util.js`.
fn is_compiled_from_its_twin(
    removal: &Removal,
    source: &Source,
    tree: &dyn Tree,
) -> Result<bool, ReadError> {
    let (stem, twins) = match removal.name.rsplit_once('.') {
        _ if !matches!(source.path.extension(), Some("ts" | "tsx" | "mts" | "cts")) => {
            return Ok(false);
        }
        Some((stem, "js" | "jsx")) => (stem, "ts tsx"),
        Some((stem, "mjs")) => (stem, "mts"),
        Some((stem, "cjs")) => (stem, "cts"),
        _ => return Ok(false),
    };
    for twin in twins.split(' ').filter_map(|it| RepoPath::resolve(None, &format!("{stem}.{it}"))) {
        if tree.entry(&twin)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the page has last changed to the directory from which `relative` leads to the new place.
fn is_found_after_cd(
    removal: &Removal,
    page: &Source,
    (line, relative): (&str, &str),
    tree: &dyn Tree,
) -> Result<bool, ReadError> {
    let tail = format!("/{}", relative.trim_start_matches("./"));
    let home = removal.successor.as_ref().and_then(|it| it.strip_suffix(&tail));
    let Some(home) = home.filter(|_| page.role == Role::Doc) else { return Ok(false) };
    let above = page.text.split(line).next().unwrap_or_default();
    let words = above.split_whitespace().map(|it| it.trim_matches(['`', '"', ';', '/']));
    let words = Vec::from_iter(words);
    let Some(place) = words.windows(2).rfind(|it| it[0] == "cd").map(|it| it[1]) else {
        return Ok(false);
    };
    // It may begin with the name of the reader's clone.
    let clone = place.split_once('/').filter(|(_, rest)| *rest == home);
    Ok(match clone.and_then(|(name, _)| RepoPath::resolve(None, name)) {
        Some(name) => tree.entry(&name)?.is_none(),
        None => place == home,
    })
}

fn is_not_needed(removal: &Removal, before: &str) -> bool {
    let command = before.rsplit(['|', ';', '&']).next().unwrap_or_default();
    let is_output = command.rsplit(' ').take(2).any(|word| word.starts_with("--out"));
    let is_handled = is_output
        || command.contains("COPY --from")
        || PRINTING.iter().any(|call| command.contains(call))
        || before.trim_end().ends_with('>')
        || command.split_whitespace().any(|word| is_one_of(word.trim_start_matches('@'), HANDLING));
    // A drawn tree or a stack trace only illustrates.
    let is_sample = before.contains(['├', '└']) || before.ends_with("File \"");
    let node_finds_it =
        before.ends_with("node ") && removal.successor == Some(format!("{}.js", removal.name));
    is_handled || is_sample || node_finds_it
}

/// A document that says `setup.py` or `src/` may mean the reader's own, and `a/b` a package.
fn is_vague(
    removal: &Removal,
    source: &Source,
    (before, relative): (&str, &str),
    is_bare: bool,
) -> bool {
    if removal.kind == Kind::Directory {
        let is_from_top = RepoPath::resolve(None, relative).as_ref() == Some(&removal.from);
        let is_from_here = RepoPath::resolve(source.path.parent().as_ref(), relative).as_ref()
            == Some(&removal.from);
        return !is_from_top && !is_from_here
            || source.role == Role::Doc && !relative.contains('/');
    }
    let name = removal.from.file_name();
    // A program's bare file name is one in the directory that it is run from.
    if source.role == Role::Example && !relative.trim_start_matches("./").contains('/') {
        return source.path.parent() != removal.from.parent();
    }
    let may_be_the_readers =
        source.role == Role::Doc && is_one_of(name, EVERYBODYS) && !is_a_guide(source);
    if !is_bare || is_run(before) && !may_be_the_readers {
        return false;
    }
    let stem = name.split('.').next();
    let is_easily_found = (removal.successor.iter())
        .any(|new| new.rsplit('/').next().and_then(|it| it.split('.').next()) == stem);
    let is_near =
        source.path.parent() == removal.from.parent() || source.path.as_str().starts_with('.');
    match source.role {
        Role::Doc => {
            is_one_of(name, EVERYBODYS) || !is_near || !is_a_guide(source) || is_easily_found
        }
        Role::Config => !is_near,
        // Unlike a shell, a program may do anything with a name.
        _ => is_interpreted(&source.path) && removal.successor.is_none(),
    }
}

/// Whether the same words name something else, from within another directory.
fn has_namesake(removal: &Removal, relative: &str, tree: &dyn Tree) -> Result<bool, ReadError> {
    let tail = format!("/{}", relative.trim_start_matches("./"));
    if removal.successor.as_ref().is_some_and(|it| it.ends_with(&tail)) {
        return Ok(false);
    }
    Ok(tree.files()?.iter().any(|file| match removal.kind {
        Kind::File => file.path.as_str().ends_with(&tail),
        _ => file.path.as_str().contains(&format!("{tail}/")),
    }))
}

fn is_run(before: &str) -> bool {
    let command = before.split(['`', ' ']).rfind(|word| !word.is_empty()).unwrap_or_default();
    is_one_of(command, "sh bash python python3 node ruby source cp")
}

/// A page that tells how to work on the project, as opposed to a manual or a description.
fn is_a_guide(source: &Source) -> bool {
    let mut words = source.path.file_name().split(['.', '_', '-']);
    words.any(|word| is_one_of(word, "readme contributing development install template"))
}

/// A link to the default branch of some repository, which is this one if a manifest says so.
fn web_link(
    removal: &Removal,
    source: &Source,
    url: &str,
    tree: &dyn Tree,
) -> Result<Option<Confidence>, ReadError> {
    let front = url.strip_suffix(removal.from.as_str()).unwrap_or_default();
    let is_on_default = ["/main/", "/master/", "/HEAD/"].iter().any(|it| front.ends_with(it));
    let (true, ["", "", _host, owner, name, ..]) =
        (is_on_default, &Vec::from_iter(front.split('/'))[..])
    else {
        return Ok(None);
    };
    let slug = format!("{owner}/{name}").to_lowercase();
    let gemspec = format!("{name}.gemspec");
    for base in bases(&source.path) {
        let names = MANIFESTS.split(' ').chain([gemspec.as_str()]);
        for path in names.filter_map(|name| RepoPath::resolve(base.as_ref(), name)) {
            let text =
                Source::read(tree, &path)?.map(|it| it.text.to_lowercase()).unwrap_or_default();
            let ends =
                |at: usize| !text[at + slug.len()..].starts_with(|c| is_word_char(c) || c == '-');
            if text.match_indices(&slug).any(|(at, _)| ends(at)) {
                return Ok(Some(Confidence::Certain));
            }
        }
    }
    Ok(Some(Confidence::Possible))
}

/// Whether a `.gitignore` plainly lists it. It is then built, or each person's own.
pub(super) fn is_ignored(path: &RepoPath, tree: &dyn Tree) -> Result<bool, ReadError> {
    let covers = |entry: &str| match entry.strip_prefix('*') {
        Some(ending) => !ending.is_empty() && path.as_str().ends_with(ending),
        None => format!("/{path}/").contains(&format!("/{entry}/")),
    };
    for list in bases(path).filter_map(|base| RepoPath::resolve(base.as_ref(), ".gitignore")) {
        let list = Source::read(tree, &list)?.map(|list| list.text).unwrap_or_default();
        let mut entries = list.lines().map(|line| line.trim().trim_start_matches("**/"));
        if entries.any(|it| covers(it.trim_end_matches("/*").trim_matches('/'))) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The directories from which a file's paths may be meant, nearest first. `None` is the top.
fn bases(file: &RepoPath) -> impl Iterator<Item = Option<RepoPath>> {
    std::iter::successors(file.parent(), RepoPath::parent).map(Some).chain([None])
}
