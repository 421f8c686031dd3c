//! Why a path that leads to nothing in the tree may still work for its readers.

use std::sync::Arc;

use driveby_core::{Entry, ReadError, RepoPath};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Format;
use super::destination::{Destination, Route};
use super::foreign::{self, Foreign};
use super::resolver::{Resolver, Source};
use super::site::{Site, is_community_file, site_of};

/// Where a route breaks off: `name` is not in `dir`.
pub(super) struct Gap<'a> {
    pub route: &'a Route,
    pub dir: Option<&'a RepoPath>,
    pub name: &'a str,
}

pub(super) fn for_leaving(
    resolver: &Resolver<'_>,
    source: Source<'_>,
    route: &Route,
) -> Result<Option<Foreign>, ReadError> {
    if route.segments.first().is_some_and(|first| foreign::is_forge_route(first)) {
        return Ok(Some(Foreign::ForgeRoute));
    }
    if route.escapes == 0 || !names_own_file(resolver, source, route)? {
        return Ok(Some(Foreign::OutsideRepository));
    }
    let site = site_of(&resolver.listings, source.path, source.text)?;
    Ok(site.map(|site| Foreign::Site(site.generator)))
}

/// A step too many on the way to one of our own files is a mistake, not a way out.
fn names_own_file(
    resolver: &Resolver<'_>,
    source: Source<'_>,
    route: &Route,
) -> Result<bool, ReadError> {
    let root = resolver.listings.of(None)?;
    let dirs = root.iter().filter(|(_, entry)| **entry == Entry::Directory);
    for dir in [None].into_iter().chain(dirs.map(|(name, _)| RepoPath::new(name).ok())) {
        if let Ok(path) = RepoPath::within(dir.as_ref(), &route.segments.join("/"))
            && path != *source.path
            // Further down, a directory of the same name says too little.
            && (dir.is_none() || path.extension().is_some())
            && resolver.listings.exists(&path)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(super) fn for_missing(
    resolver: &Resolver<'_>,
    source: Source<'_>,
    destination: &Destination<'_>,
    gap: &Gap<'_>,
) -> Result<Option<Foreign>, ReadError> {
    let Some(path) = gap.route.path() else { return Ok(None) };
    let is_malformed_url = destination.path.contains("://") || destination.path.starts_with("www.");
    if is_malformed_url {
        return Ok(None);
    }
    if let Some(site) = site_of(&resolver.listings, source.path, source.text)?
        && !is_missing_page(resolver, source, destination, &path, site)?
    {
        return Ok(Some(Foreign::Site(site.generator)));
    }
    Ok(if is_route(resolver, source, destination, &path, gap)? {
        Some(Foreign::SiteRoute)
    } else if foreign::is_type_name(destination) && is_in_crate(resolver, source.path)? {
        Some(Foreign::Rustdoc)
    } else if foreign::is_build_directory(gap.name) || is_ignored(resolver, &path)? {
        Some(Foreign::BuildOutput)
    } else {
        None
    })
}

/// Whether no rule of the generator can make something of a link.
fn is_missing_page(
    resolver: &Resolver<'_>,
    source: Source<'_>,
    destination: &Destination<'_>,
    path: &RepoPath,
    site: Site,
) -> Result<bool, ReadError> {
    if destination.is_rooted() || Format::of(path) != Some(Format::Markdown) {
        return Ok(false);
    }
    let mut stand_ins = Vec::new();
    if !site.links_are_relative && !destination.path.starts_with("..") {
        stand_ins.extend(source.path.ancestors().map(|dir| destination.route_from(dir.as_ref())));
    }
    for (index, segment) in path.segments().enumerate() {
        // An untranslated page falls back to the English one.
        let is_locale =
            segment.split(['-', '_']).next().is_some_and(|language| language.len() == 2);
        let substitutes: &[&str] = match segment {
            "index.md" => &["README.md", "_index.md"],
            _ if is_locale => &["en", "."],
            _ => &[],
        };
        for substitute in substitutes {
            let mut route = Route::to(None);
            path.segments()
                .enumerate()
                .for_each(|(at, s)| route.follow(if at == index { substitute } else { s }));
            stand_ins.push(route);
        }
    }
    for route in stand_ins {
        if resolver.listings.locate(&route)?.exists() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A link that is written for a rendered site, in a document that shows no other sign of one.
fn is_route(
    resolver: &Resolver<'_>,
    source: Source<'_>,
    destination: &Destination<'_>,
    path: &RepoPath,
    gap: &Gap<'_>,
) -> Result<bool, ReadError> {
    let extension = destination.extension();
    let is_html = matches!(extension.as_deref(), Some("html" | "htm"));
    if destination.is_rooted() {
        let starts_in_tree = gap.dir.is_some() && extension.is_some() && !is_html;
        return Ok(!starts_in_tree && Format::of(path).is_none());
    }
    if is_html && Format::of(source.path) == Some(Format::Rst) {
        return Ok(true);
    }
    let is_read_on_forge = is_community_file(path.file_name()) || source.path.parent().is_none();
    let stem = match path.as_str().rsplit_once('.') {
        Some((stem, _)) if is_html => stem,
        _ if extension.is_none() && !is_read_on_forge => path.as_str(),
        _ => return Ok(false),
    };
    for extension in ["md", "mdx", "rst", "adoc", "ipynb"] {
        if let Ok(page) = RepoPath::new(format!("{stem}.{extension}"))
            && resolver.listings.exists(&page)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_in_crate(resolver: &Resolver<'_>, document: &RepoPath) -> Result<bool, ReadError> {
    for dir in document.ancestors() {
        if resolver.listings.of(dir.as_ref())?.contains_key("Cargo.toml") {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_ignored(resolver: &Resolver<'_>, path: &RepoPath) -> Result<bool, ReadError> {
    for dir in path.ancestors() {
        if !resolver.listings.of(dir.as_ref())?.contains_key(".gitignore") {
            continue;
        }
        let rules =
            resolver.ignore_rules.get(dir.clone(), || ignore_rules(resolver, dir.as_ref()))?;
        let below = path.below(dir.as_ref());
        let verdict = rules.matched_path_or_any_parents(below, path.extension().is_none());
        if !verdict.is_none() {
            return Ok(verdict.is_ignore());
        }
    }
    Ok(false)
}

fn ignore_rules(
    resolver: &Resolver<'_>,
    dir: Option<&RepoPath>,
) -> Result<Arc<Gitignore>, ReadError> {
    let mut builder = GitignoreBuilder::new(".");
    if let Ok(path) = RepoPath::within(dir, ".gitignore") {
        for line in resolver.listings.text(&path)?.unwrap_or_default().lines() {
            // Git, too, passes over a pattern that it cannot parse.
            builder.add_line(None, line).ok();
        }
    }
    Ok(Arc::new(builder.build().unwrap_or_else(|_| Gitignore::empty())))
}
