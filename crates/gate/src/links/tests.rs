use driveby_core::{MemoryTree, RepoPath};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn path(path: &str) -> RepoPath {
    RepoPath::new(path).unwrap()
}

fn assert_targets(name: &str, text: &str, expected: &[&str]) {
    for text in [text.to_owned(), text.replace('\n', "\r\n")] {
        let targets: Vec<_> =
            find(&path(name), &text).into_iter().map(|link| &text[link.target]).collect();
        assert_eq!(targets, expected, "{text}");
    }
}

#[test]
fn every_form_of_markdown_link_is_found_as_written() {
    let cases: [(&str, &[&str]); 10] = [
        ("[a](a.md) ![b](b.png \"t](x)\") [](c)", &["a.md", "b.png", "c"]),
        ("[![a](in.svg)](out.md)", &["in.svg", "out.md"]),
        ("[a](<my file.md> 't') [b]( a(1)\\).md )", &["my file.md", "a(1)\\).md"]),
        ("[`x](y)` *z*](a.md)", &["a.md"]),
        ("> [a](\n> a.md)", &["a.md"]),
        ("[a][r]\n\n[r]: <a.md> \"t\"\n[s\\]:]:\n  b.md\n", &["a.md", "b.md"]),
        ("| a |\n|-|\n| [a](a.md) |\n", &["a.md"]),
        ("<p>\n<IMG alt='>' SRC=\"a.png\">\n</p>\n\nx <a href=b.md>y</a>", &["a.png", "b.md"]),
        ("---\nsee: '[a](no)'\n---\n[a](a.md)", &["a.md"]),
        ("x[^1]\n\n[^1]: [a](a.md)\n", &["a.md"]),
    ];
    for (text, expected) in cases {
        assert_targets("A.MD", text, expected);
    }
}

#[test]
fn code_comments_and_other_files_hold_no_links() {
    let text = "`[a](x)` $f[i](x)$\n\n    [a](x)\n\n```\n[a](x)\n```\n<!-- <a href=\"x\"> [a](x) -->\n\n\
                <script>\n'<a href=\"x\">'\n</script>\n";
    assert_targets("a.md", text, &[]);
    assert_targets("a.rs", "// [a](x)", &[]);
}

#[test]
fn only_plain_links_are_found_in_restructured_text() {
    let text = "See `a\n<a.rst>`_, `b <b_>`_, ``c <x>`_`` and :doc:`d <x>`::\n\n    `e <x>`_\n\n\
                .. code-block:: rst\n\n   `f <x>`_\n\n.. note::\n\n   `g <g.rst>`__\n\n\
                .. _h: h.rst\n.. _label:\n.. |i| image:: i.png\n.. a comment `j <x>`_\n";
    assert_targets("a.rst", text, &["a.rst", "g.rst", "h.rst", "i.png"]);
}

/// Whether the word "Instalation" in the first file is in a heading that is linked to.
fn is_covered(files: &[(&str, &str)]) -> bool {
    let (file, text) = (path(files[0].0), files[0].1);
    let linked = linked_anchors(&MemoryTree::of(files), &[&file]).unwrap();
    linked.covers(&file, text, text.find("Instalation").unwrap())
}

#[test]
fn a_heading_is_covered_by_a_link_from_anywhere() {
    let guide = ("docs/guide.md", "# Guide\n\n## Instalation & `use`\n");
    for link in [
        ("README.md", "[a](docs/guide.md#instalation--use)"),
        (
            "README.md",
            "[a]: https://example.com/o/r/blob/main/docs/guide.md?x=1#instalation--use-1",
        ),
        ("src/lib.rs", "// See docs/guide.md#instalation--use."),
        ("src/lib.rs", "//! [a](#instalation--use)"),
        ("site.yml", "url: /guide/#instalation-use"),
        ("notes.md", "[[guide#Instalation & use]]"),
        ("docs/index.rst", ":ref:`guide:Instalation & use`"),
    ] {
        assert!(is_covered(&[guide, link]), "{link:?}");
    }
    assert!(is_covered(&[("a.md", "Instalation\r\n---\r\n\r\n[a]: #instalation\r\n")]));
    assert!(is_covered(&[("a.md", "<h2>Instalation</h2>\n\n<a href=\"#instalation\">a</a>")]));
    assert!(is_covered(&[("a.rst", "Instalation\n===========\n\nSee Instalation_.\n")]));
    assert!(is_covered(&[(
        "a.rst",
        "Instalation tips\n================\n\n`a <Instalation tips_>`_\n"
    )]));
    assert!(is_covered(&[("a.rs", "/// # Instalation\n/// [a](Self#instalation)\n")]));
}

#[test]
fn other_text_is_not_covered() {
    let guide = ("guide.md", "## Instalation\n\n## Use\n");
    assert!(!is_covered(&[
        guide,
        ("a.md", "[a](guide.md#use) [b](b.md#instalation) [c](#instalation)")
    ]));
    assert!(!is_covered(&[guide, ("a.py", "# instalation\n#instalation\n")]));
    assert!(!is_covered(&[("a.md", "Instalation [a](#instalation)\n")]));
}

fn markup() -> impl Strategy<Value = String> {
    let pieces = vec![
        "[", "]", "(", ")", "](", "]: ", "<", ">", "!", "\\", "`", "``", "\n", "\r\n", "\n\n", " ",
        "\t", "é", "a.md", "#", "# ", "../", "%", "\"", "<a href=", "<h1>", "</h1>", "<!--", "|",
        "---\n", "> ", ".. _a: ", ">`_", "*",
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn targets_never_overlap_and_an_evident_one_is_alive(text in markup(), is_rst: bool) {
        let file = path(if is_rst { "docs/b.rst" } else { "docs/b.md" });
        let tree = MemoryTree::of(&[("a.md", "# É"), (file.as_str(), &text)]);
        let resolver = Resolver::new(&tree);
        let linked = linked_anchors(&tree, &[&file]).unwrap();
        prop_assert!(!linked.covers(&file, &text, text.len() + 1));
        let mut done = 0;
        for Link { target, .. } in find(&file, &text) {
            prop_assert!(target.start >= done);
            done = target.end;
            if let Ok(new) = resolver.evident_target(&file, &text, &text[target]).unwrap() {
                prop_assert_eq!(resolver.resolve(&file, &text, &new).unwrap(), Resolution::Alive);
            }
        }
    }
}
