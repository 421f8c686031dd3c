//! The dead-link check on small trees.
#![cfg(test)]

use driveby_checks::{DeadLinks, Inspector, Remedy};
use driveby_core::{Document, FileMode, FileVersion, MemoryTree, RepoPath};

const GUIDE: &str = "# Guide\n## Getting started\n## Notes\n## Notes\n## What's `new` in v1.10?\n\
    ## Über uns\n## 🚀 Launch\n## ⚠️ Care\n## Installation\n## Recieving\n## Custom {#own-id}\n\
    <a name=\"Legacy\"></a>\n\n<h2>Raw <b>heading</b></h2>\n\n## a.b\n## a b!\n```\n# Fenced\n```\n";

fn path(path: &str) -> RepoPath {
    RepoPath::new(path).unwrap()
}

fn tree(more: &[(&str, &str)]) -> MemoryTree {
    let base = [
        ("README.md", "# Demo\n"),
        ("LICENSE.md", ""),
        (".gitignore", "/reports\n*.pdf\n"),
        ("docs/guide.md", GUIDE),
        ("docs/my file.md", ""),
        ("docs/api/README.md", "# Calls\n"),
        ("docs/img/logo.png", ""),
        ("src/main.rs", ""),
    ];
    MemoryTree::of(&[&base, more].concat())
}

fn put(tree: &mut MemoryTree, name: &str, mode: FileMode, bytes: &[u8]) {
    tree.files.insert(path(name), FileVersion { mode, bytes: bytes.into() });
}

/// What the check says of one link in the document `from`.
fn verdict(tree: &MemoryTree, from: &str, target: &str) -> String {
    let text = format!("# Here\n\n[text]({target})\n");
    let mut tree = tree.clone();
    put(&mut tree, from, FileMode::Regular, text.as_bytes());
    let check = DeadLinks::new(&tree);
    let inspection = check.inspect(&path(from), &text).unwrap();
    assert_eq!(check.patrol().unwrap().defects, inspection.defects, "{target}");
    assert_eq!(check.glance(&path(from), &text).unwrap().defects.len(), inspection.defects.len());
    match (inspection.defects.first().map(|defect| &defect.remedy), inspection.left.first()) {
        (Some(Remedy::Replace { with, .. }), _) => format!("fix {with}"),
        (Some(Remedy::Unclear(why)), _) => format!("unclear: {why}"),
        (None, Some(left)) => format!("left: {}", left.why),
        (None, None) => "alive".to_owned(),
    }
}

fn assert_fixes(tree: &MemoryTree, from: &str, cases: &[(&str, &str)]) {
    for (dead, fixed) in cases {
        assert_eq!(verdict(tree, from, dead), format!("fix {fixed}"), "{dead}");
    }
}

fn assert_all(tree: &MemoryTree, from: &str, kind: &str, cases: &[(&str, &str)]) {
    for (target, why) in cases {
        let verdict = verdict(tree, from, target);
        assert!(verdict.starts_with(kind) && verdict.contains(why), "{from} {target}: {verdict}");
    }
}

#[test]
fn working_links_are_not_reported() {
    let paths = "guide.md ./guide.md?plain=1#L3-L4 my%20file.md /src/main.rs ../src/main.rs#L12 api api/#calls \
        .. ../#readme #here #top # img/../guide.md https://example.com/x mailto:a@example.com //example.com";
    let anchors = "getting-started notes-1 whats-new-in-v110 über-uns %C3%BCber-uns -launch %EF%B8%8F-care \
        own-id custom Legacy raw-heading user-content-guide";
    let anchors = anchors.split(' ').map(|anchor| format!("guide.md#{anchor}"));
    for target in paths.split(' ').map(str::to_owned).chain(anchors) {
        assert_eq!(verdict(&tree(&[]), "docs/a.md", &target), "alive", "{target}");
    }
}

#[test]
fn an_anchor_is_fixed_if_only_case_punctuation_or_spelling_differ() {
    let cases = [
        ("guide.md#Getting-Started", "guide.md#getting-started"),
        ("guide.md#getting_started", "guide.md#getting-started"),
        ("guide.md#whats-new-in-v1.10", "guide.md#whats-new-in-v110"),
        ("guide.md#launch", "guide.md#-launch"),
        ("guide.md#%C3%9Cber-uns", "guide.md#%C3%BCber-uns"),
        ("guide.md#instalation", "guide.md#installation"),
        ("#Here", "#here"),
    ];
    assert_fixes(&tree(&[]), "docs/a.md", &cases);
}

#[test]
fn a_path_is_fixed_if_only_case_or_depth_differ() {
    let cases = [
        ("Guide.md#Notes", "guide.md#notes"),
        ("./IMG/logo.PNG?raw=true", "./img/logo.png?raw=true"),
        ("src/main.rs#L3", "../src/main.rs#L3"),
        ("docs/my%20file.md", "my%20file.md"),
        ("../../LICENSE.md", "../LICENSE.md"),
        ("../api/", "api/"),
    ];
    assert_fixes(&tree(&[]), "docs/a.md", &cases);
}

#[test]
fn renames_are_followed_in_the_style_of_the_link() {
    let mut tree = tree(&[("docs/a](b).md", "")]);
    for (old, new) in [
        ("old.md", "docs/guide.md"),
        ("LICENSE", "LICENSE.md"),
        ("api", "docs/api"),
        ("b.md", "docs/a](b).md"),
    ] {
        tree.renames.insert(path(old), path(new));
    }
    let cases = [
        ("old.md#notes", "docs/guide.md#notes"),
        ("./old.md", "./docs/guide.md"),
        ("/old.md", "/docs/guide.md"),
        ("LICENSE", "LICENSE.md"),
        ("api/", "docs/api/"),
        ("b.md", "docs/a%5D%28b%29.md"),
    ];
    assert_fixes(&tree, "a.md", &cases);
    assert_all(&tree, "a.md", "unclear", &[("old.md#gone", "the file is now docs/guide.md")]);
}

#[test]
fn the_links_of_a_document_that_moved_are_read_from_where_it_was() {
    let mut tree = tree(&[]);
    assert_all(&tree, "a.md", "unclear", &[("img/logo.png", "docs/img/logo.png")]);
    tree.renames.insert(path("docs/a.md"), path("a.md"));
    tree.renames.insert(path("docs/api/b.md"), path("b.md"));
    assert_fixes(&tree, "a.md", &[("img/logo.png", "docs/img/logo.png")]);
    assert_fixes(&tree, "b.md", &[("../guide.md", "docs/guide.md")]);
}

#[test]
fn nothing_is_guessed() {
    let tree = tree(&[("docs/a/src/lib.rs", "")]);
    let cases = [
        ("../guide.md#getting-start", "nearest: #getting-started"),
        ("../guide.md#fenced", "no heading"),
        ("../guide.md#notes-2", "no heading has that name"),
        ("../guide.md#a_b", "#a-b or #ab"),
        ("../guide.md#whats-new-in-v11.0", "no heading has that name"),
        ("../guide.md#receiving", "is misspelt, not the link"),
        ("../guides.md", "nearest: docs/guide.md"),
        ("../README.md", "no such file"),
        ("src/main.rs", "no such file"),
        ("<(https://example.com/pull/1)>", "malformed URL"),
        ("www.example.com", "without its scheme"),
        ("me@example.com", "mailto:"),
    ];
    assert_all(&tree, "docs/a/b.md", "unclear", &cases);
}

#[test]
fn links_that_something_else_resolves_are_left() {
    let cases = [
        ("{{site.url}}/a.md", "template"),
        ("$BASE/a.md", "template"),
        ("url", "placeholder"),
        ("path/to/file.md", "placeholder"),
        ("../../../issues/3", "forge"),
        ("../../sibling/README.md", "out of the repository"),
        ("/pricing", "route"),
        ("guide.html", "route"),
        ("tower_http::cors", "rustdoc"),
        ("struct.Router.html", "rustdoc"),
        ("../target/doc/index.html", "built"),
        ("../reports/today.md", "ignored"),
        ("manual.pdf", "ignored"),
    ];
    assert_all(&tree(&[]), "docs/a.md", "left", &cases);
    for (from, why) in [
        (".github/PULL_REQUEST_TEMPLATE.md", "template"),
        (".github/ISSUE_TEMPLATE/bug.md", "template"),
        ("vendor/x/README.md", "vendored"),
        ("tests/fixtures/a.md", "fixture"),
    ] {
        assert_all(&tree(&[]), from, "left", &[("gone.md", why)]);
    }
}

#[test]
fn in_a_site_only_a_missing_page_is_dead() {
    for (marker, contents, page, generator) in [
        ("mkdocs.yml", "", "docs/a.md", "MkDocs"),
        ("website/docusaurus.config.ts", "", "docs/a.md", "Docusaurus"),
        ("docs/conf.py", "", "docs/a.md", "Sphinx"),
        ("book/book.toml", "", "book/src/a.md", "mdBook"),
        ("_config.yml", "", "a.md", "Jekyll"),
        ("docs/index.html", "window.$docsify = {}", "docs/a.md", "docsify"),
        ("Cargo.toml", "", "src/docs/a.md", "rustdoc"),
        ("package.json", "", "docs/a.mdx", "a site generator"),
    ] {
        let tree = tree(&[(marker, contents)]);
        let routes =
            ["#nowhere", "gone/", "/gone.md", "gone.png"].map(|target| (target, generator));
        assert_all(&tree, page, "left", &routes);
        assert_all(&tree, page, "unclear", &[("gone.md", "no such file")]);
        assert_all(&tree, "CONTRIBUTING.md", "unclear", &[("#nowhere", "no heading")]);
    }
    let translated = tree(&[("mkdocs.yml", ""), ("docs/en/b.md", "")]);
    assert_all(&translated, "docs/de/a.md", "left", &[("b.md", "MkDocs")]);
}

#[test]
fn symlinks_are_followed_and_submodules_are_not_entered() {
    let mut tree = tree(&[]);
    put(&mut tree, "manual", FileMode::Symlink, b"docs");
    put(&mut tree, "loop", FileMode::Symlink, b"loop");
    put(&mut tree, "shown.md", FileMode::Symlink, b"docs/shown.md");
    put(&mut tree, "lib", FileMode::Submodule, b"");
    assert_all(&tree, "a.md", "alive", &[("manual/guide.md#notes", ""), ("lib", "")]);
    assert_all(&tree, "a.md", "left", &[("lib/README.md", "submodule"), ("loop", "")]);
    assert_all(&tree, "a.md", "unclear", &[("manual/gone.md", "no such file")]);
    assert_all(&tree, "docs/shown.md", "left", &[("src/main.rs", "symlink")]);
}

#[test]
fn a_fix_keeps_the_encoding_and_covers_its_whole_line() {
    let file =
        |name: &str| format!("\u{feff}# É\r\n\r\n[a]({name}) <img src=\"{name}\">\r\n[b](Src)\r\n");
    let before = file("Docs/img/logo.png");
    let tree = tree(&[("a.md", &before)]);
    let defects = DeadLinks::new(&tree).patrol().unwrap().defects;
    assert_eq!(defects.iter().map(|defect| defect.line).collect::<Vec<_>>(), [3, 4]);
    let after = defects[0].remedy.apply(&Document::decode(before.as_bytes()).unwrap());
    assert_eq!(after.unwrap(), file("docs/img/logo.png").as_bytes());
}

#[test]
fn the_patrol_finds_each_form_of_link_on_its_own() {
    for (name, text) in [
        ("a.md", "[a]\n\n[a]:\n  Docs/guide.md\n"),
        ("a.md", "<a HREF = 'Docs/guide.md'>a</a>"),
        ("a.rst", "See `a <Docs/guide.md>`_.\n"),
        ("a.rst", ".. _a: Docs/guide.md\n"),
        ("a.rst", ".. image:: Docs/img/logo.png\n"),
    ] {
        assert_eq!(
            DeadLinks::new(&tree(&[(name, text)])).patrol().unwrap().defects.len(),
            1,
            "{text}"
        );
    }
}

#[test]
fn anchors_come_from_the_text_in_hand() {
    let tree = tree(&[]);
    let check = DeadLinks::new(&tree);
    let dead = |text| check.inspect(&path("README.md"), text).unwrap().defects.len();
    assert_eq!((dead("# One\n[a](#two)"), dead("# Two\n[a](#two)")), (1, 0));
}
