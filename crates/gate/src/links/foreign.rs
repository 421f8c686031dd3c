//! Destinations and documents that show by their text alone that they are not ours to judge.

use std::fmt;

use driveby_core::RepoPath;

use super::destination::{Destination, decode};

/// Why a link is not judged. Reads on from the link: "is a page of the forge".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Foreign {
    External,
    Template,
    Placeholder,
    ForgeRoute,
    OutsideRepository,
    Submodule,
    SiteRoute,
    Site(&'static str),
    Rustdoc,
    BuildOutput,
    ShownElsewhere,
}

impl fmt::Display for Foreign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::External => "is not a relative link",
            Self::Template => "is filled in by a template",
            Self::Placeholder => "is a placeholder",
            Self::ForgeRoute => "is a page of the forge",
            Self::OutsideRepository => "leads out of the repository",
            Self::Submodule => "leads into a submodule",
            Self::SiteRoute => "is a route of a web site",
            Self::Site(generator) => {
                return write!(f, "is resolved by {generator}, by its own rules");
            }
            Self::Rustdoc => "is resolved by rustdoc",
            Self::BuildOutput => "names something that is built or ignored, not committed",
            Self::ShownElsewhere => "works where a symlink shows this document",
        })
    }
}

const PLACEHOLDERS: &[&str] = &[
    "...",
    "…",
    "address",
    "bar",
    "fixme",
    "foo",
    "here",
    "href",
    "image",
    "link",
    "null",
    "path",
    "tbd",
    "todo",
    "undefined",
    "uri",
    "url",
    "xxx",
];
const FORGE_ROUTES: &[&str] = &[
    "-",
    "actions",
    "archive",
    "blame",
    "blob",
    "branches",
    "commit",
    "commits",
    "compare",
    "contributors",
    "discussions",
    "edit",
    "fork",
    "forks",
    "generate",
    "graphs",
    "issues",
    "labels",
    "merge_requests",
    "milestone",
    "milestones",
    "network",
    "pipelines",
    "projects",
    "pull",
    "pulls",
    "pulse",
    "raw",
    "releases",
    "security",
    "settings",
    "stargazers",
    "tags",
    "tree",
    "wiki",
    "wikis",
    "workflows",
];
const BUILD_DIRECTORIES: &[&str] =
    &["_build", "_site", "build", "coverage", "dist", "htmlcov", "node_modules", "out", "target"];
const RUSTDOC_ITEMS: &[&str] = &[
    "attr",
    "associatedtype",
    "const",
    "constant",
    "derive",
    "enum",
    "fn",
    "macro",
    "method",
    "mod",
    "module",
    "prim",
    "static",
    "struct",
    "structfield",
    "trait",
    "tymethod",
    "type",
    "variant",
];

/// Whether a destination has a scheme or a host.
pub fn is_external(target: &str) -> bool {
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.'))
    };
    let target = target.trim_start();
    target.starts_with("//") || target.split_once(':').is_some_and(|(scheme, _)| is_scheme(scheme))
}

/// Why a destination that leads nowhere may not be meant as a path at all.
pub(super) fn by_spelling(target: &str) -> Option<Foreign> {
    let target = decode(target);
    let lower = target.to_lowercase();
    let words: Vec<_> = lower.split(|c: char| !c.is_alphanumeric()).collect();
    let is_wrapped = |mark| target.len() > 2 && target.starts_with(mark) && target.ends_with(mark);
    let is_item = |separator| {
        let name = target.rsplit(['/', '#']).next().unwrap_or_default();
        name.split_once(separator).is_some_and(|(kind, _)| RUSTDOC_ITEMS.contains(&kind))
    };
    if target.contains(['{', '}', '$', '<', '>', '*'])
        || ["%", "@", "__"].into_iter().any(is_wrapped)
        || target.contains("%s")
    {
        Some(Foreign::Template)
    } else if target.contains("::")
        || target.starts_with('`')
        || target.ends_with("()")
        || target.ends_with('!')
        || is_item('@')
        || (is_item('.') && (target.contains('#') || target.ends_with(".html")))
    {
        Some(Foreign::Rustdoc)
    } else if PLACEHOLDERS.contains(&&*lower)
        || lower.contains("path/to/")
        || words.windows(2).any(|pair| {
            matches!(pair, ["link" | "url" | "path", "to" | "here"] | ["your", _])
                && !lower.ends_with(".md")
        })
        || (!target.contains(['.', '/', '#']) && matches!(words[..], [_, .., "url" | "link"]))
    {
        Some(Foreign::Placeholder)
    } else if target.starts_with(['@', '~', '!', ':']) {
        Some(Foreign::SiteRoute)
    } else {
        None
    }
}

/// A document that is copied somewhere else before anyone follows its links.
pub(super) fn is_template(path: &RepoPath) -> bool {
    let path = path.as_str().to_lowercase();
    let (dirs, name) = path.rsplit_once('/').unwrap_or(("", &path));
    path.contains("{{")
        || ["issue_template", "request_template", "discussion_template"]
            .iter()
            .any(|t| path.contains(t))
        || dirs.split('/').any(|dir| {
            matches!(
                dir.trim_start_matches(['_', '.']),
                "template" | "templates" | "archetypes" | "skeleton" | "includes" | "partials"
            )
        })
        || name
            .split('.')
            .skip(1)
            .any(|part| matches!(part, "tmpl" | "tpl" | "jinja" | "j2" | "in"))
        || name.ends_with("template.md")
}

/// Anchors that the forge gives to every page.
pub(super) fn is_forge_anchor(anchor: &str) -> bool {
    let is_line = |part: &str| {
        let mut numbers = part.strip_prefix('L').unwrap_or(part).split('C');
        numbers.all(|number| !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let prefixes = [":~:", "user-content-fn", "markdown-header-"];
    ["", "top", "readme", "start-of-content"].iter().any(|name| name.eq_ignore_ascii_case(anchor))
        || anchor.ends_with("-ov-file")
        || prefixes.iter().any(|prefix| anchor.starts_with(prefix))
        || (anchor.starts_with('L') && anchor.split('-').all(is_line))
}

pub(super) fn is_forge_route(first_segment: &str) -> bool {
    FORGE_ROUTES.contains(&first_segment)
}

pub(super) fn is_build_directory(name: &str) -> bool {
    BUILD_DIRECTORIES.contains(&name)
}

/// `Router`, as rustdoc would resolve it in a document that a crate includes.
pub(super) fn is_type_name(destination: &Destination<'_>) -> bool {
    let name = destination.path;
    name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.contains(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_alphanumeric())
        && !name.ends_with("file")
}
