//! Relative links: where they are, whether they work, and what a dead one meant.

mod anchors;
mod destination;
mod evident;
mod excuse;
mod foreign;
mod html;
mod linked;
mod listings;
mod markdown;
mod resolver;
mod rst;
mod site;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::ops::Range;

use driveby_core::RepoPath;

pub use foreign::{Foreign, is_external};
pub use linked::{LinkedAnchors, linked_anchors};
pub use resolver::{Resolution, Resolver};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// The destination as written, without angle brackets or quotes.
    pub target: Range<usize>,
    pub kind: LinkKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkKind {
    Markup,
    Html,
    /// A reference definition that no link uses. Some people write comments that way.
    UnusedDefinition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    Markdown,
    Rst,
}

impl Format {
    fn of(path: &RepoPath) -> Option<Self> {
        match &*path.extension()?.to_ascii_lowercase() {
            "md" | "markdown" | "mdown" | "mkd" | "mdx" => Some(Self::Markdown),
            "rst" => Some(Self::Rst),
            _ => None,
        }
    }
}

/// Whether [`find`] knows this kind of file.
pub fn is_document(path: &RepoPath) -> bool {
    Format::of(path).is_some()
}

/// Every link outside code, in order. Those with a scheme are included.
pub fn find(path: &RepoPath, text: &str) -> Vec<Link> {
    let mut links = match Format::of(path) {
        Some(Format::Markdown) => markdown::links(text),
        Some(Format::Rst) => rst::links(text),
        None => Vec::new(),
    };
    links.retain(|link| !link.target.is_empty() && !text[link.target.clone()].contains('\n'));
    links.sort_by_key(|link| link.target.start);
    links
}

/// The running text outside code, in which a reader's browser makes a link of any address.
pub fn prose(path: &RepoPath, text: &str) -> Vec<Range<usize>> {
    match Format::of(path) {
        Some(Format::Markdown) => markdown::prose(text),
        Some(Format::Rst) => rst::prose(text),
        None => Vec::new(),
    }
}

/// Up to three names that resemble `wanted`, best first. They are hints for a person, never a fix.
fn nearest<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let stem = |name: &str| name.strip_suffix(".md").unwrap_or(name).to_lowercase();
    let wanted = stem(wanted);
    let scored = names.map(|name| (strsim::sorensen_dice(&wanted, &stem(name)), name));
    let mut near: Vec<_> = scored.filter(|(score, _)| *score >= 0.45).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    near.dedup();
    near.into_iter().take(3).map(|(_, name)| name).collect()
}

fn either(options: impl IntoIterator<Item = impl Display>) -> String {
    options.into_iter().map(|option| option.to_string()).collect::<Vec<_>>().join(" or ")
}
