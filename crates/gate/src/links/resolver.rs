//! Whether a link leads anywhere.

use std::sync::Arc;

use driveby_core::{Entry, FileMode, ReadError, RepoPath, Tree};
use ignore::gitignore::Gitignore;

use super::anchors::Anchors;
use super::destination::{Destination, Route};
use super::foreign::{self, Foreign};
use super::listings::{Cache, Listings, Place};
use super::site::{Site, site_of};
use super::{Format, evident, excuse};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    Alive,
    NotOurs(Foreign),
    Dead,
}

/// Resolves links in one tree, reading each directory and document once.
pub struct Resolver<'a> {
    pub(super) listings: Listings<'a>,
    pub(super) ignore_rules: Cache<Option<RepoPath>, Arc<Gitignore>>,
    pages: Cache<RepoPath, Option<Arc<Page>>>,
    /// The text that each linking document last had, which may not be the tree's.
    sources: Cache<RepoPath, (Arc<str>, Arc<Page>)>,
}

pub(super) struct Page {
    pub anchors: Anchors,
    site: Option<Site>,
}

/// The document that holds a link.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub path: &'a RepoPath,
    pub text: &'a str,
}

impl<'a> Resolver<'a> {
    pub fn new(tree: &'a dyn Tree) -> Self {
        Self {
            listings: Listings::new(tree),
            ignore_rules: Cache::new(),
            pages: Cache::new(),
            sources: Cache::new(),
        }
    }

    /// Reads neither the whole tree nor its history. `target` is the destination as written.
    pub fn resolve(
        &self,
        from: &RepoPath,
        text_of_from: &str,
        target: &str,
    ) -> Result<Resolution, ReadError> {
        if foreign::is_external(target) {
            return Ok(Resolution::NotOurs(Foreign::External));
        }
        let source = Source { path: from, text: text_of_from };
        let destination = Destination::parse(target);
        let resolution = self.resolve_from(source, from.parent().as_ref(), &destination)?;
        if resolution == Resolution::Alive {
            return Ok(resolution);
        }
        if let Some(why) = foreign::by_spelling(target) {
            return Ok(Resolution::NotOurs(why));
        }
        if foreign::is_template(from) {
            return Ok(Resolution::NotOurs(Foreign::Template));
        }
        if resolution == Resolution::Dead && !destination.path.is_empty() {
            for dir in self.shown_in(from)? {
                if self.resolve_from(source, dir.as_ref(), &destination)? == Resolution::Alive {
                    return Ok(Resolution::NotOurs(Foreign::ShownElsewhere));
                }
            }
        }
        Ok(resolution)
    }

    /// The destination that a dead link evidently meant, or why none is evident. What it returns
    /// is alive. It may list the whole tree and walk its history.
    pub fn evident_target(
        &self,
        from: &RepoPath,
        text_of_from: &str,
        target: &str,
    ) -> Result<Result<String, String>, ReadError> {
        match self.resolve(from, text_of_from, target)? {
            Resolution::Alive => return Ok(Err("it is not dead".to_owned())),
            Resolution::NotOurs(why) => return Ok(Err(format!("it {why}"))),
            Resolution::Dead => {}
        }
        let source = Source { path: from, text: text_of_from };
        Ok(match evident::target(self, source, &Destination::parse(target))? {
            Ok(new) if self.resolve(from, text_of_from, &new)? != Resolution::Alive => {
                Err(format!("it may mean {new}, which cannot be confirmed"))
            }
            outcome => outcome,
        })
    }

    fn resolve_from(
        &self,
        source: Source<'_>,
        dir: Option<&RepoPath>,
        destination: &Destination<'_>,
    ) -> Result<Resolution, ReadError> {
        let route = match destination.path {
            "" => Route::to(Some(source.path)),
            _ => destination.route_from(dir),
        };
        let excuse = match self.place(source, &route)? {
            place @ (Place::File(_) | Place::Directory(_)) => {
                return self.resolve_anchor(source, &place, destination);
            }
            Place::InSubmodule => Some(Foreign::Submodule),
            Place::Outside => excuse::for_leaving(self, source, &route)?,
            Place::Missing { dir, name } => {
                let gap = excuse::Gap { route: &route, dir: dir.as_ref(), name: &name };
                excuse::for_missing(self, source, destination, &gap)?
            }
        };
        Ok(excuse.map_or(Resolution::Dead, Resolution::NotOurs))
    }

    /// The linking document exists even where the tree does not hold it.
    pub(super) fn place(&self, source: Source<'_>, route: &Route) -> Result<Place, ReadError> {
        if route.escapes == 0 && source.path.segments().eq(&route.segments) {
            return Ok(Place::File(source.path.clone()));
        }
        self.listings.locate(route)
    }

    fn resolve_anchor(
        &self,
        source: Source<'_>,
        place: &Place,
        destination: &Destination<'_>,
    ) -> Result<Resolution, ReadError> {
        let anchor = destination.anchor();
        let is_other_tab =
            destination.query.contains("tab=") && !destination.query.contains("tab=readme");
        if foreign::is_forge_anchor(&anchor) || is_other_tab {
            return Ok(Resolution::Alive);
        }
        let Some(page) = self.page_at(source, place)? else { return Ok(Resolution::Alive) };
        if page.anchors.has(&anchor) {
            return Ok(Resolution::Alive);
        }
        if let Some(site) = page.site.or(site_of(&self.listings, source.path, source.text)?) {
            return Ok(Resolution::NotOurs(Foreign::Site(site.generator)));
        }
        if anchor.starts_with(['/', '!']) {
            return Ok(Resolution::NotOurs(Foreign::SiteRoute));
        }
        let is_on_gitlab = self.listings.of(None)?.contains_key(".gitlab-ci.yml");
        let works = is_on_gitlab && page.anchors.has_with_single_hyphens(&anchor);
        Ok(if works { Resolution::Alive } else { Resolution::Dead })
    }

    /// The Markdown that is shown at a place. The anchors of anything else are unknown.
    pub(super) fn page_at(
        &self,
        source: Source<'_>,
        place: &Place,
    ) -> Result<Option<Arc<Page>>, ReadError> {
        let path = match place {
            Place::File(path) => Some(path.clone()),
            Place::Directory(dir) => self.readme_in(dir.as_ref())?,
            _ => None,
        };
        let Some(path) = path.filter(|path| Format::of(path) == Some(Format::Markdown)) else {
            return Ok(None);
        };
        let parse = |text: &str| {
            Ok(Arc::new(Page {
                anchors: Anchors::of(text),
                site: site_of(&self.listings, &path, text)?,
            }))
        };
        if path != *source.path {
            return self.pages.get(path.clone(), || {
                self.listings.text(&path)?.as_deref().map(parse).transpose()
            });
        }
        let load = || Ok((source.text.into(), parse(source.text)?));
        let (text, page) = self.sources.get(path.clone(), load)?;
        if *text == *source.text {
            return Ok(Some(page));
        }
        self.sources.forget(&path);
        Ok(Some(self.sources.get(path.clone(), load)?.1))
    }

    fn readme_in(&self, dir: Option<&RepoPath>) -> Result<Option<RepoPath>, ReadError> {
        let listing = self.listings.of(dir)?;
        let Some(name) = listing.keys().find(|name| name.eq_ignore_ascii_case("readme.md")) else {
            return Ok(None);
        };
        let mut route = Route::to(dir);
        route.follow(name);
        Ok(match self.listings.locate(&route)? {
            Place::File(path) => Some(path),
            _ => None,
        })
    }

    /// The directories above a document where a symlink of the same name shows it again.
    pub(super) fn shown_in(&self, document: &RepoPath) -> Result<Vec<Option<RepoPath>>, ReadError> {
        let mut dirs = Vec::new();
        for dir in document.ancestors().skip(1) {
            if self.listings.of(dir.as_ref())?.get(document.file_name())
                == Some(&Entry::File(FileMode::Symlink))
            {
                let mut route = Route::to(dir.as_ref());
                route.follow(document.file_name());
                if matches!(self.listings.locate(&route)?, Place::File(path) if path == *document) {
                    dirs.push(dir);
                }
            }
        }
        Ok(dirs)
    }
}
