use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::RegionKind::{Behaviour, Documentation, Heading, Literal, Prose};
use super::*;

/// Each of these words in a sample names the kind that it must have.
const MARKERS: [(&str, Option<RegionKind>); 6] = [
    ("PROSE", Some(Prose)),
    ("HEAD", Some(Heading)),
    ("DOC", Some(Documentation)),
    ("LIT", Some(Literal)),
    ("RUNS", Some(Behaviour)),
    ("CODE", None),
];

fn parse_file(name: &str, text: &str) -> Result<Vec<Region>, Unparsed> {
    parse(&name.parse().unwrap(), text)
}

#[track_caller]
fn check(name: &str, sample: &str) {
    assert!(MARKERS.iter().any(|(marker, _)| sample.contains(marker)));
    for text in [sample.to_owned(), sample.replace('\n', "\r\n")] {
        let regions = parse_file(name, &text).unwrap();
        for (marker, expected) in MARKERS {
            for (at, _) in text.match_indices(marker) {
                let holds = |r: &&Region| r.range.start <= at && at + marker.len() <= r.range.end;
                let kind = regions.iter().find(holds).map(|region| region.kind);
                assert_eq!(kind, expected, "{name}: {:?}", &text[..at + marker.len()]);
            }
        }
    }
}

#[test]
fn markdown_prose_excludes_code_links_and_markup() {
    check(
        "a.md",
        "---\ntitle: RUNS\n---\n# A HEAD `DOC`\n\nSome *PROSE*, (PROSE) and `a DOC b`.\n",
    );
    check("a.md", "[PROSE](DOC \"a DOC b\") [PROSE][DOC] [a DOC b]\n\n[DOC]: x\n[a DOC b]: y\n");
    check("a.md", "https://a.b/DOC a/DOC DOC.txt --DOC @DOC a_DOC DOC() f(a, DOC) $DOC PROSE\n");
    check("a.md", "```\n// a RUNS b\n```\n\n    RUNS\n\n- PROSE\n  ~~~\n  RUNS\n  ~~~\n> PROSE\n");
    check("a.md", "| PROSE |\n|---|\n| PROSE |\n\nHEAD\n====\n\n--8<-- \"a RUNS b\"\n");
}

#[test]
fn html_and_templates_in_markdown_are_not_prose() {
    check("a.md", "<p title=\"a DOC b\">PROSE <code>a DOC b</code></p>\n\n<!-- a DOC b -->\n");
    check("a.md", "<script>\n\na RUNS b\n\n</script>\n\nPROSE <kbd>DOC</kbd> `<pre>` PROSE\n");
    check("a.md", "PROSE {{ a RUNS b }} {% highlight c %}\n\na RUNS\n\n{% endhighlight %} PROSE\n");
    check("a.md", "<!-- markdownlint-disable RUNS -->\n\n<a onclick=\"a RUNS b\">PROSE</a>\n");
}

#[test]
fn mdx_code_is_behaviour() {
    check(
        "a.mdx",
        "import RUNS from 'a'\n\nexport const a = {\n\n  b: RUNS\n}\n\nPROSE { RUNS }\n",
    );
    check(
        "a.mdx",
        "<Tab a={b > RUNS} c=\"a RUNS b\">\nPROSE\n```js\na\n\nRUNS\n```\n</Tab>\nPROSE\n",
    );
}

#[test]
fn myst_admonitions_hold_prose_and_other_directives_do_not() {
    check("a.md", "````{note}\nPROSE\n```\nRUNS\n```\n````\n\n```{include} RUNS\nRUNS\n```\n");
    check("a.md", ":::{warning}\nPROSE\n:::\n\n:::{code-block} c\na RUNS b\n:::\n\nPROSE\n");
}

#[test]
fn restructured_text_is_read_conservatively() {
    check(
        "a.rst",
        "A HEAD\n======\n\nPROSE ``a DOC b`` :ref:`a DOC\nb` DOC_ |DOC| PROSE::\n\n  RUNS\n\nPROSE\n",
    );
    check(
        "a.rst",
        ".. note:: PROSE\n\n   PROSE\n\n   .. code-block:: c\n\n      RUNS\n\n   PROSE\n",
    );
    check(
        "a.rst",
        ".. include:: RUNS\n.. _a DOC: b\n.. a DOC\n   DOC\n\n>>> RUNS\nRUNS\n\nPROSE\n",
    );
    check(
        "a.rst",
        "- PROSE::\n\n    RUNS\n\n  PROSE\n\n=== ===\nDOC a\n=== ===\n\nPROSE\n\n  DOC\n",
    );
    check("a.rst", "HEAD\n`````\n\nPROSE\n\nA HEAD\n~~~~~~\n\nPROSE\n");
}

#[test]
fn only_evident_documents_are_plain_text() {
    for name in ["README", "CHANGES", "NEWS.txt", "docs/intro.txt"] {
        check(name, "HEAD\n----\n\nPROSE:\n\n    RUNS\n\nPROSE\n");
    }
    for name in
        ["requirements.txt", "docs/requirements.txt", "docs/CMakeLists.txt", "a.txt", "a.yml"]
    {
        assert_eq!(parse_file(name, "text"), Err(Unparsed::UnknownType), "{name}");
    }
}

#[test]
fn every_language_has_comments_literals_and_code() {
    check("a.rs", "// PROSE\nfn CODE() { r#\"\n// LIT\n\"#; /* a /* b */ PROSE */ }\n");
    check("a.py", "# PROSE\nCODE = '''\n# LIT\n'''  # PROSE\nf'{a} LIT'\n");
    check("a.js", "/* PROSE */ CODE(`\n// LIT`, /LIT/, <a>// LIT</a>) // PROSE\n");
    check("a.ts", "// PROSE, in Short\ninterface CODE<in out T, out U> { a: 'LIT' }\n");
    check("a.tsx", "const CODE = <a b='LIT'>{/* PROSE */}</a>\n");
    check("a.go", "package CODE\n// PROSE\nvar a = `\n// LIT\n`\n");
    check("A.java", "/** PROSE */ class CODE { String a = \"// LIT\"; }\n");
    check("a.c", "/*\n * PROSE\n */\n#define A 1 /* PROSE */\nchar *CODE = \"/* LIT */\";\n");
    check("a.h", "// PROSE\nnamespace CODE { template <class T> auto a = R\"(// LIT)\"; }\n");
    check("a.rb", "# PROSE\nCODE = <<A\n# LIT\nA\n=begin\nPROSE\n=end\n__END__\nRUNS\n");
    check("bin/run", "#!/usr/bin/env bash\n# PROSE\nCODE a#CODE <<A\n# LIT\nA\n");
}

#[test]
fn comments_that_tools_read_are_behaviour() {
    check("a.go", "//go:build RUNS\n\npackage a\n\n// int RUNS;\n// a RUNS b\nimport \"C\"\n");
    check("a.go", "package a\nfunc Example() {\n// PROSE\n// Output:\n// a RUNS b\n}\n// PROSE\n");
    check(
        "a.py",
        "#!/usr/bin/RUNS\n# -*- coding: RUNS -*-\na = 1  # a RUNS noqa\nb = 1  # type: RUNS\n",
    );
    check("a.py", "# /// script\n# a RUNS b\n# ///\n\n# PROSE\n");
    check(
        "a.ts",
        "// eslint-disable-next-line RUNS\n// PROSE\n// @ts-expect-error RUNS\n/* global RUNS */\n",
    );
    check("a.rb", "# frozen_string_literal: RUNS\n# PROSE\n");
    check("a.rs", "fn a() {} //~ ERROR a RUNS b\n");
    check("a.sh", "# shellcheck disable=a RUNS\n");
}

#[test]
fn doc_comments_hold_prose_outside_their_examples_and_tags() {
    check(
        "a.rs",
        "/// PROSE [`DOC`] [DOC]\n/// ```\n#[inline]\n/// // a RUNS\n/// ```\n/// PROSE\nfn a() {}\n",
    );
    check("a.rs", "/*!\nPROSE\n\n# HEAD\n\n    RUNS\n*/\n");
    check(
        "a.js",
        "/**\n * PROSE {@link a DOC}\n * @param {DOC | a} DOC PROSE\n * @example\n * a RUNS\n * @returns {DOC} PROSE\n */\n",
    );
    check(
        "A.java",
        "/** PROSE <pre>\n * a RUNS\n * </pre>\n * @throws DOC PROSE\n * @author DOC\n */\nclass A {}\n",
    );
    check(
        "a.go",
        "package a\n// A PROSE:\n//\n//\ta RUNS b\n//\n// PROSE\n//   - PROSE\nfunc A() {}\n",
    );
    check(
        "a.py",
        "def a():\n    \"\"\"PROSE\n\n    :param DOC: PROSE\n    :rtype: DOC\n\n    >>> a\n    RUNS\n    \"\"\"\n",
    );
    check(
        "a.py",
        "def a():\n    '''PROSE\n\n    Args:\n        DOC (DOC): PROSE\n            PROSE\n\n    Example:\n        a RUNS\n    '''\n",
    );
}

#[test]
fn documentation_that_a_program_shows_is_not_prose() {
    check(
        "a.rs",
        "//! PROSE\n/// DOC\n#[derive(Parser)]\nstruct A {\n/// DOC\na: u8 }\n/// PROSE\nfn b() {}\n",
    );
    check("a.py", "@cli.command()\ndef a():\n    'a DOC'\n    # PROSE\ndef b():\n    'a PROSE'\n");
    check("a.py", "'a DOC'\n# PROSE\nprint(__doc__)\n");
    check("a.sh", "# a DOC\nsed -n 1p \"$0\"\n");
}

#[test]
fn licence_headers_and_commented_out_code_are_not_prose() {
    check(
        "a.c",
        "// Copyright 2020 A\n// a DOC b\n\n// PROSE\n// a = DOC + 1;\n// if (a && DOC) {\n",
    );
}

#[test]
fn a_syntax_error_names_its_line() {
    assert_eq!(parse_file("a.rs", "// a\nfn a() {}\nfn ) {\n"), Err(Unparsed::Syntax { line: 3 }));
}

const NAMES: [&str; 12] = [
    "a.md", "a.mdx", "a.rst", "README", "a.rs", "a.py", "a.ts", "a.go", "a.java", "a.h", "a.rb",
    "a.sh",
];

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let nested = format!("a = {}1{};\n", "(".repeat(20_000), ")".repeat(20_000));
    check("a.js", &format!("{nested}// PROSE\n"));
    check("a.md", &format!("{} PROSE\n", ">".repeat(20_000)));
    check("a.md", &format!("PROSE\n\n{}RUNS\n", "```{note}\n".repeat(2_000)));
}

#[test]
fn an_endless_comparison_is_given_up_on() {
    assert_eq!(parse_file("A.java", &"a<".repeat(100_000)), Err(Unparsed::Syntax { line: 1 }));
}

fn fragments() -> impl Strategy<Value = String> {
    let pieces: Vec<_> =
        "\n|\n|\n\n| |    |\t|a|é|\u{a0}|`|```|~~~|{|}|{{|{%|<|>|<a b=\"|<code>|<!--|\
        [|]|(|)|.. |::|:a:|@param |===|- |# |//|///|/*|*/|*|\"|'|\\|```{note}|import |---"
            .split('|')
            .collect();
    prop::collection::vec(prop::sample::select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn regions_are_ordered_slices_and_ignore_line_endings(body in fragments()) {
        let wrapped = [
            ("a.c", format!("/*{}*/", body.replace("*/", ""))),
            ("a.rs", format!("///{}", body.replace('\n', "\n///"))),
            ("a.py", format!("r'''{} '''", body.replace('\'', ""))),
        ];
        for (name, text) in NAMES.map(|name| (name, body.clone())).into_iter().chain(wrapped) {
            let slices = |text: &str| {
                let regions = parse_file(name, text)?;
                assert!(regions.windows(2).all(|pair| pair[0].range.end <= pair[1].range.start));
                let slice = |region: Region| (region.kind, text[region.range].replace('\r', ""));
                Ok::<Vec<_>, Unparsed>(regions.into_iter().map(slice).collect())
            };
            prop_assert_eq!(slices(&text), slices(&text.replace('\n', "\r\n")));
        }
    }
}
