//! The built-in check for dead relative links and anchors.

mod sieve;

use std::cell::LazyCell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use driveby_core::{Document, ReadError, RepoPath, Tree};
use driveby_gate::files::{self, Origin};
use driveby_gate::links::{self, Link, LinkKind, Resolution, Resolver};

use crate::{CheckError, Defect, Inspection, Inspector, Left, Patrol, Remedy};

pub struct DeadLinks<'a> {
    tree: &'a dyn Tree,
    resolver: Resolver<'a>,
}

impl<'a> DeadLinks<'a> {
    pub fn new(tree: &'a dyn Tree) -> Self {
        Self { tree, resolver: Resolver::new(tree) }
    }

    /// One defect for each dead target on each line, with the remedy that `remedy` gives it.
    fn examine(
        &self,
        path: &RepoPath,
        text: &str,
        remedy: impl Fn(&str) -> Result<Result<String, String>, ReadError>,
    ) -> Result<Inspection, ReadError> {
        let mut inspection = Inspection::default();
        let file_excuse = LazyCell::new(|| {
            not_our_text(path).or_else(|| files::is_generated(text).then_some(GENERATED))
        });
        for Occurrence { line, target, links } in occurrences(path, text) {
            let mut leave = |why: &str| {
                inspection.left.push(Left { line, text: target.to_owned(), why: why.to_owned() })
            };
            match self.resolver.resolve(path, text, target)? {
                Resolution::Alive => {}
                Resolution::NotOurs(why) => leave(&why.to_string()),
                Resolution::Dead => {
                    let is_comment = !target.contains(['.', '/', '#'])
                        && links.iter().all(|link| link.kind == LinkKind::UnusedDefinition);
                    let excuse = file_excuse
                        .or(is_comment.then_some("is in a definition that no link uses"));
                    if let Some(why) = excuse {
                        leave(why);
                        continue;
                    }
                    let spans = links.into_iter().map(|link| link.target).collect();
                    inspection.defects.push(Defect {
                        path: path.clone(),
                        line,
                        text: target.to_owned(),
                        claim: format!("the link to {target} is dead"),
                        remedy: remedy(target)?
                            .map_or_else(Remedy::Unclear, |with| Remedy::Replace { spans, with }),
                    });
                }
            }
        }
        Ok(inspection)
    }
}

impl Inspector for DeadLinks<'_> {
    fn patrol(&self) -> Result<Patrol, CheckError> {
        let files = self.tree.files()?;
        let paths = files.iter().map(|file| &file.path);
        let paths: Vec<_> =
            paths.filter(|path| links::is_document(path) && not_our_text(path).is_none()).collect();

        let examined = AtomicUsize::new(0);
        let inspections = Mutex::new(Vec::new());
        self.tree.read_each(&paths, &|path, bytes| {
            let Some(document) = Document::decode(bytes) else { return };
            examined.fetch_add(1, Ordering::Relaxed);
            if sieve::may_hold_relative_link(path, &document.text) {
                let inspection = self.inspect(path, &document.text);
                inspections.lock().unwrap_or_else(PoisonError::into_inner).push(inspection);
            }
        })?;

        let mut defects = Vec::new();
        for inspection in inspections.into_inner().unwrap_or_else(PoisonError::into_inner) {
            defects.extend(inspection?.defects);
        }
        defects.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Patrol { files_examined: examined.into_inner(), defects })
    }

    fn glance(&self, path: &RepoPath, text: &str) -> Result<Inspection, CheckError> {
        Ok(self.examine(path, text, |_| {
            Ok(Err("its target has not been looked for yet".to_owned()))
        })?)
    }

    /// Nothing is worth reading ahead: a link needs only the directories on its way.
    fn prepare(&self, _: &[&RepoPath]) -> Result<(), CheckError> {
        Ok(())
    }

    fn inspect(&self, path: &RepoPath, text: &str) -> Result<Inspection, CheckError> {
        Ok(self.examine(path, text, |target| self.resolver.evident_target(path, text, target))?)
    }
}

const GENERATED: &str = "is in a generated file";

fn not_our_text(path: &RepoPath) -> Option<&'static str> {
    match files::origin(path) {
        Origin::Vendored => Some("is in a vendored file"),
        Origin::Generated => Some(GENERATED),
        Origin::Fixture => Some("is in a test fixture"),
        Origin::Licence => Some("is in a licence"),
        Origin::Own | Origin::Translation => None,
    }
}

/// The links of one line that have the same target.
struct Occurrence<'a> {
    line: u32,
    target: &'a str,
    links: Vec<Link>,
}

fn occurrences<'a>(path: &RepoPath, text: &'a str) -> Vec<Occurrence<'a>> {
    let mut found: Vec<Occurrence<'a>> = Vec::new();
    let (mut line, mut counted) = (1, 0);
    for link in links::find(path, text) {
        let target = &text[link.target.clone()];
        if links::is_external(target) {
            continue;
        }
        line +=
            memchr::memchr_iter(b'\n', &text.as_bytes()[counted..link.target.start]).count() as u32;
        counted = link.target.start;
        match found.iter_mut().rev().take_while(|o| o.line == line).find(|o| o.target == target) {
            Some(occurrence) => occurrence.links.push(link),
            None => found.push(Occurrence { line, target, links: vec![link] }),
        }
    }
    found
}
