//! What a dead link evidently meant. Where two readings are possible, none is evident.

use std::collections::BTreeSet;

use driveby_core::{Entry, ReadError, RepoPath};

use super::destination::{Destination, Route, encode};
use super::listings::Place;
use super::resolver::{Resolver, Source};
use super::{either, foreign, nearest};
use crate::files::{self, Origin};

/// Each question to history may walk all of it.
const MAX_FORMER_HOMES: usize = 8;

/// `None` is the root.
type Directories = BTreeSet<Option<RepoPath>>;

/// A result, or why none is evident.
type Evident<T> = Result<Result<T, String>, ReadError>;

pub(super) fn target(
    resolver: &Resolver<'_>,
    source: Source<'_>,
    dead: &Destination<'_>,
) -> Evident<String> {
    if let Some(why) = malformed_url(dead.path) {
        return Ok(Err(why.to_owned()));
    }
    let dir = source.path.parent();
    let mut path = dead.path.to_owned();
    let mut route =
        if path.is_empty() { Route::to(Some(source.path)) } else { dead.route_from(dir.as_ref()) };
    if !resolver.place(source, &route)?.exists() {
        let file = match (Search { resolver, source, dead }).file(&route)? {
            Ok(file) => file,
            Err(why) => return Ok(Err(why)),
        };
        if !dead.is_rooted() && !resolver.shown_in(source.path)?.is_empty() {
            return Ok(Err(format!(
                "it means {file}, but a symlink also shows this document in another directory"
            )));
        }
        (path, route) = (dead.path_to(dir.as_ref(), &file), Route::to(Some(&file)));
    }

    let anchor = dead.anchor();
    let page = match foreign::is_forge_anchor(&anchor) {
        true => None,
        false => resolver.page_at(source, &resolver.place(source, &route)?)?,
    };
    let fragment = match page.as_ref().filter(|page| !page.anchors.has(&anchor)) {
        None => dead.fragment.to_owned(),
        Some(page) => match page.anchors.meant_by(&anchor) {
            Ok(name) => format!("#{}", encode(name, dead.fragment)),
            Err(why) if path == dead.path => return Ok(Err(why)),
            Err(why) => return Ok(Err(format!("the file is now {path}, but there {why}"))),
        },
    };
    Ok(Ok(format!("{path}{}{fragment}", dead.query)))
}

fn malformed_url(path: &str) -> Option<&'static str> {
    let first = path.split('/').next().unwrap_or(path);
    let is_host = first.starts_with("www.")
        || [".com", ".org", ".net", ".io", ".dev"].iter().any(|domain| first.ends_with(domain));
    if path.contains("://") || path.starts_with("http//") || path.starts_with("https//") {
        Some("it looks like a malformed URL, which is read as a relative path")
    } else if is_host && first.contains('@') {
        Some("it looks like an email address without mailto:")
    } else {
        is_host.then_some("it looks like a URL without its scheme")
    }
}

struct Search<'a> {
    resolver: &'a Resolver<'a>,
    source: Source<'a>,
    dead: &'a Destination<'a>,
}

impl Search<'_> {
    /// The strongest evidence comes first.
    fn file(&self, route: &Route) -> Evident<RepoPath> {
        if route.escapes == 0 {
            if let Some(path) = self.in_other_case(route)? {
                return Ok(Ok(path));
            }
            if let Some(path) = self.renamed(route.path())? {
                return Ok(Ok(path));
            }
        }
        let (_, Some(descent)) = self.dead.descent() else {
            return Ok(Err("there is no such file".to_owned()));
        };
        let bases = self.bases_of(descent.as_str())?;
        if let Some(path) = self.at_another_depth(route, &descent, &bases)? {
            return Ok(Ok(path));
        }
        match self.before_document_moved(&descent, &bases)? {
            Some(path) => Ok(Ok(path)),
            None => Ok(Err(self.no_match(route, &descent)?)),
        }
    }

    fn renamed(&self, path: Option<RepoPath>) -> Result<Option<RepoPath>, ReadError> {
        path.map_or(Ok(None), |path| self.resolver.listings.tree.renamed_to(&path))
    }

    fn in_other_case(&self, route: &Route) -> Result<Option<RepoPath>, ReadError> {
        let mut path = None;
        for segment in &route.segments {
            let listing = self.resolver.listings.of(path.as_ref())?;
            let lower = segment.to_lowercase();
            let mut alike = listing.keys().filter(|name| name.to_lowercase() == lower);
            let name = match (listing.contains_key(segment), alike.next(), alike.next()) {
                (true, ..) => segment,
                (false, Some(only), None) => only,
                _ => return Ok(None),
            };
            path = RepoPath::within(path.as_ref(), name).ok();
        }
        Ok(path.filter(|path| !path.segments().eq(&route.segments)))
    }

    /// The directories from which `descent` leads to something of the project's own.
    fn bases_of(&self, descent: &str) -> Result<Directories, ReadError> {
        let mut bases = Directories::new();
        let finder = memchr::memmem::Finder::new(descent);
        let everything = self.resolver.listings.tree.files()?;
        for file in everything.iter().filter(|file| file.path != *self.source.path) {
            let path = file.path.as_str();
            for at in finder.find_iter(path.as_bytes()) {
                let (before, after) = (&path[..at], &path[at + descent.len()..]);
                let is_whole = (before.is_empty() || before.ends_with('/'))
                    && (after.is_empty() || after.starts_with('/'));
                if is_whole
                    && !matches!(files::origin(&file.path), Origin::Vendored | Origin::Fixture)
                {
                    bases.insert(RepoPath::new(before.trim_end_matches('/')).ok());
                }
            }
        }
        Ok(bases)
    }

    /// The only path in the tree that ends in `descent`, if more or fewer steps up lead there.
    fn at_another_depth(
        &self,
        route: &Route,
        descent: &RepoPath,
        bases: &Directories,
    ) -> Result<Option<RepoPath>, ReadError> {
        let Some(base) = bases.first().filter(|_| bases.len() == 1) else { return Ok(None) };
        // If the first directory is where the link says, the depth is right and the file is gone.
        let starts_well = match self.resolver.listings.locate(route)? {
            Place::Missing { dir, .. } => {
                let reached = dir.map_or(0, |dir| dir.segments().count());
                reached + descent.segments().count() > route.segments.len()
            }
            _ => false,
        };
        let is_above = self.source.path.ancestors().any(|dir| dir == *base);
        let path = RepoPath::within(base.as_ref(), descent.as_str()).ok();
        Ok(path.filter(|_| is_above && !starts_well))
    }

    /// History leads only forwards, so each place where the document may have been is tried.
    fn before_document_moved(
        &self,
        descent: &RepoPath,
        bases: &Directories,
    ) -> Result<Option<RepoPath>, ReadError> {
        if self.dead.is_rooted() || self.bases_of(descent.file_name())?.is_empty() {
            return Ok(None);
        }
        let (ups, _) = self.dead.descent();
        let mut homes: Vec<_> = bases.iter().cloned().collect();
        for _ in 0..ups {
            homes = self.subdirectories(&homes)?;
        }
        homes.truncate(MAX_FORMER_HOMES);
        homes.extend(self.source.path.ancestors().skip(1));

        let mut meant = BTreeSet::new();
        for home in homes {
            let route = self.dead.route_from(home.as_ref());
            let Ok(former) = RepoPath::within(home.as_ref(), self.source.path.file_name()) else {
                continue;
            };
            if route.escapes > 0
                || self.resolver.listings.exists(&former)?
                || self.renamed(Some(former))?.as_ref() != Some(self.source.path)
            {
                continue;
            }
            let is_still_there = self.resolver.listings.locate(&route)?.exists();
            meant.extend(if is_still_there { route.path() } else { self.renamed(route.path())? });
        }
        Ok(meant.pop_first().filter(|_| meant.is_empty()))
    }

    fn subdirectories(
        &self,
        dirs: &[Option<RepoPath>],
    ) -> Result<Vec<Option<RepoPath>>, ReadError> {
        let mut below = Vec::new();
        for dir in dirs.iter().take(MAX_FORMER_HOMES) {
            let listing = self.resolver.listings.of(dir.as_ref())?;
            let names = listing.iter().filter(|(_, entry)| **entry == Entry::Directory);
            below.extend(names.map(|(name, _)| RepoPath::within(dir.as_ref(), name).ok()));
        }
        Ok(below)
    }

    fn no_match(&self, route: &Route, descent: &RepoPath) -> Result<String, ReadError> {
        let files = self.resolver.listings.tree.files()?;
        let same_name = files.iter().map(|file| &file.path).filter(|path| {
            path.file_name().eq_ignore_ascii_case(descent.file_name()) && *path != self.source.path
        });
        let mut near: Vec<_> = same_name.take(3).cloned().collect();
        if let (true, Place::Missing { dir, name }) =
            (near.is_empty(), self.resolver.listings.locate(route)?)
        {
            let listing = self.resolver.listings.of(dir.as_ref())?;
            let names = nearest(&name, listing.keys().map(String::as_str));
            near.extend(names.iter().filter_map(|name| RepoPath::within(dir.as_ref(), name).ok()));
        }
        let why = "there is no such file, and history shows no rename";
        Ok(if near.is_empty() {
            why.to_owned()
        } else {
            format!("{why}; nearest: {}", either(&near))
        })
    }
}
