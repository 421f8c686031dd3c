//! Links within the repository lead somewhere, and no page is out of reach.

use std::collections::BTreeSet;

use super::page::Page;
use super::root;

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
    String::from_iter(kept).to_lowercase().replace(' ', "-")
}

#[test]
fn every_link_is_alive_and_every_page_is_linked() {
    let (pages, mut linked, mut dead) = (Page::all(), BTreeSet::new(), Vec::new());
    for page in &pages {
        let here = root().join(&page.name);
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (path, wanted) = link.split_once('#').unwrap_or((link, ""));
            let file = if path.is_empty() { here.clone() } else { here.with_file_name(path) };
            let has_anchor = |file| Page::read(file).headings.iter().any(|it| anchor(it) == wanted);
            match file.canonicalize() {
                Ok(file) if wanted.is_empty() || has_anchor(file.clone()) => {
                    linked.extend((file != here).then_some(file));
                }
                _ => dead.push(format!("{}: {link}", page.name)),
            }
        }
    }
    assert!(dead.is_empty(), "{dead:#?}");
    let names = pages.iter().map(|page| page.name.as_str());
    let unlinked = names.filter(|name| !linked.contains(&root().join(name)));
    assert_eq!(Vec::from_iter(unlinked.filter(|name| *name != "README.md")), [""; 0]);
}
