//! The typo check, on small repositories.

#![cfg(test)]

use driveby_checks::{CheckError, Inspector, Remedy, Typos};
use driveby_core::{Document, MemoryTree, RepoPath};

/// `path:line word` for each defect, after checking that all ways to ask agree.
fn found(files: &[(&str, &str)]) -> Vec<String> {
    let tree = MemoryTree::of(files);
    let defects = Typos::new(&tree).patrol().unwrap().defects;
    let prepared = Typos::new(&tree);
    prepared.prepare(&tree.files.keys().collect::<Vec<_>>()).unwrap();
    for (path, text) in files {
        let path: RepoPath = path.parse().unwrap();
        let own: Vec<_> = defects.iter().filter(|defect| defect.path == path).cloned().collect();
        assert_eq!(Typos::new(&tree).inspect(&path, text).unwrap().defects, own);
        assert_eq!(prepared.inspect(&path, text).unwrap().defects, own);
        let glanced = Typos::new(&tree).glance(&path, text).unwrap().defects;
        assert!(own.iter().all(|defect| glanced.contains(defect)));
    }
    defects
        .iter()
        .map(|defect| format!("{}:{} {}", defect.path, defect.line, defect.text))
        .collect()
}

/// Why the first misspelling of the first file is left. Nothing in the files may be a defect.
#[track_caller]
fn why(files: &[(&str, &str)]) -> String {
    assert_eq!(found(files), [""; 0]);
    let tree = MemoryTree::of(files);
    let (path, text) = files[0];
    let left = Typos::new(&tree).inspect(&path.parse().unwrap(), text).unwrap().left;
    left.first().unwrap_or_else(|| panic!("nothing is left in {text:?}")).why.clone()
}

#[test]
fn plain_typos_are_found_in_documents_and_comments() {
    let files = [
        ("README.md", "# Instalation\n\nWe recieve teh data.\nTeh rest is seperate.\n"),
        ("docs/a.rst", "Recieve it.\n"),
        ("src/a.py", "def a():\n    \"\"\"Retrun it.\"\"\"\n    return 1  # the lenght\n"),
        ("tool", "#!/bin/sh\n# It occured.\n"),
    ];
    let expected = "README.md:1 Instalation|README.md:3 recieve|README.md:3 teh|README.md:4 Teh|\
        README.md:4 seperate|docs/a.rst:1 Recieve|src/a.py:2 Retrun|src/a.py:3 lenght|tool:2 occured";
    assert_eq!(found(&files).join("|"), expected);
}

#[test]
fn ordinary_sentences_do_not_trip_the_excuses() {
    let lines = [
        "This line has a typo: recieve.",
        "We recieve what others receive.",
        "Recieve HTTP requests.",
        "## How to Recieve Data",
        "- **Recieve** the data",
        "1. Recieve the data",
        "See [how we recieve](a.md).",
        "It says \"we recieve data\" there.",
        "Café owners recieve data.",
        "A well-formated line.",
        "DO NOT RECIEVE IT",
        "Fixed a crash when we recieve data",
        "Version 1 adds seperate files",
        "recieve",
        "It is thier turn.",
        "Wait untill then.",
        "It is definately so.",
        "Pass the paramters.",
        "The adress is here.",
        "Do it becuase of that.",
        "Cats adn dogs.",
        "An exmaple.",
        "It is neccessary.",
        "See the documenation.",
    ];
    for line in lines {
        assert_eq!(found(&[("README.md", line)]).len(), 1, "{line}");
    }
}

#[test]
fn a_typo_is_no_less_one_for_being_everywhere() {
    let paths: Vec<_> = (0..40).map(|n| format!("src/m{n}.js")).collect();
    let files: Vec<_> = paths.iter().map(|path| (&**path, "// We recieve it.\nlet a;\n")).collect();
    assert_eq!(found(&files).len(), 40);
}

#[test]
fn a_list_of_misspellings_is_data() {
    assert!(why(&[("words.md", &"recieve\n".repeat(4000))]).contains("must be data"));
}

#[test]
fn one_defect_fixes_the_prose_of_one_line_and_nothing_else() {
    let text = "teh a `teh` teh\r\nteh\r\n";
    let defects = Typos::new(&MemoryTree::of(&[("a.md", text)])).patrol().unwrap().defects;
    assert_eq!(defects[0].claim, "\"teh\" should be \"the\"");
    assert_eq!(
        defects[0].remedy,
        Remedy::Replace { spans: vec![0..3, 12..15], with: "the".into() }
    );
    let fixed = defects[0].remedy.apply(&Document::decode(text.as_bytes()).unwrap()).unwrap();
    assert_eq!(fixed, b"the a `teh` the\r\nteh\r\n");
}

#[test]
fn each_word_that_is_left_has_its_reason() {
    let table = [
        ("a.py", "a = 'we recieve'", "string literal"),
        ("a.py", "recieve_data = 1", "in code"),
        ("a.py", "# see recieve_data", "longer name"),
        ("a.py", "# we recieve\ndef (", "does not parse"),
        ("a.yml", "# we recieve", "kind of file"),
        ("a.md", "```\nrecieve\n```", "code block"),
        ("a.md", "Run `recieve`.", "inline code"),
        ("a.md", "The calander.", "calendar or"),
        ("a.md", "Use the ND flag.", "abbreviation"),
        ("a.md", "It is writeable.", "variant"),
        ("a.md", "It was catched.", "variant"),
        ("a.md", "Ask Jane Recieve about it.", "name"),
        ("a.md", "Thanks to recieve for it.", "name"),
        ("a.md", "Fix typo teh -> the", "on purpose"),
        ("a.md", "Fix typo: recieve", "on purpose"),
        ("a.md", "Write receive, not recieve.", "on purpose"),
        ("a.md", "The word \"recieve\" is wrong.", "quoted"),
        ("a.md", "They recieve [sic] it.", "on purpose"),
        ("a.md", "Votre adresse est dans le fichier.", "not English"),
        ("a.md", "# Adresse\n\nDas ist die Seite, und sie wird nicht gelesen.", "not English"),
        ("a.py", "# we recieve  # codespell:ignore", "tool reads|ignore"),
        ("a.rst", "The ouput\n=========\n", "underline"),
        ("a.go", "// Code generated by a. DO NOT EDIT.\n// We recieve.\npackage a", "generated"),
        ("vendor/a/README.md", "We recieve.", "vendored"),
        ("testdata/a.md", "We recieve.", "fixture"),
        ("LICENSE.md", "We recieve.", "licence"),
        ("README.fr.md", "We recieve.", "translation"),
        ("AUTHORS.md", "- recieve", "people"),
    ];
    for (path, text, reasons) in table {
        let why = why(&[(path, text)]);
        assert!(reasons.split('|').any(|reason| why.contains(reason)), "{text}: {why}");
    }
}

#[test]
fn a_word_that_code_uses_as_a_name_is_left() {
    let readme = ("README.md", "Call recieve first.");
    for code in [("a.rs", "fn recieve() {}"), ("a.py", "a = [recieve]"), ("a.kt", "a.recieve")] {
        assert_eq!(why(&[readme, code]), format!("is an identifier in {}", code.0));
    }
    let no_names = ("a.py", "recieve_data = 'recieve'\nb = '''\nrecieve\n'''\n");
    assert_eq!(found(&[readme, no_names, ("vendor/b.py", "recieve = 1")]).len(), 1);
}

#[test]
fn python_packages_bundled_in_another_are_vendored() {
    let module = ("app/packages/lib/a.py", "# We recieve.\n");
    assert_eq!(found(&[module]).len(), 1);
    assert!(why(&[module, ("app/packages/__init__.py", "")]).contains("vendored"));
}

#[test]
fn a_heading_is_left_if_a_link_points_to_it() {
    let guide = ("guide.md", "# The ouput\n");
    assert_eq!(found(&[guide]).len(), 1);
    assert!(why(&[guide, ("README.md", "[a](guide.md#the-ouput)")]).contains("link points"));
}

#[test]
fn the_settings_of_spelling_checkers_are_honoured() {
    let settings = [
        ("typos.toml", "[default.extend-words]\nRecieve = 'Recieve'"),
        ("_typos.toml", "[default.extend-identifiers]\nrecieve = 'recieve'"),
        (".typos.toml", "[files]\nextend-exclude = ['docs/']"),
        ("docs/typos.toml", "[files]\nextend-exclude = ['/a.md']"),
        ("typos.toml", "[default]\nextend-ignore-re = ['(?s)We.*it']"),
        ("typos.toml", "[default]\nextend-ignore-words-re = ['^rec']"),
        ("typos.toml", "[default]\nextend-ignore-identifiers-re = ['eve$']"),
        ("typos.toml", "[type.md]\ncheck-file = false"),
        ("typos.toml", "[type.own]\nextend-glob = ['a.*']\nextend-words.recieve = 'recieve'"),
        ("pyproject.toml", "[tool.typos.default]\ncheck-file = false"),
        ("Cargo.toml", "[workspace.metadata.typos.files]\nextend-exclude = ['*.md']"),
        ("Cargo.toml", "[package.metadata.typos.files]\nextend-exclude = ['*.md']"),
        (".codespellrc", "[codespell]\nignore-words-list = a,\n  recieve"),
        (".codespellrc", "[codespell]\nIgnore-Words-List: recieve"),
        (".codespellrc", "[codespell]\nignore-words-list = \"recieve,a\""),
        (".codespellrc", "[codespell]\rcount =\rskip = 'docs'\r"),
        ("setup.cfg", "# See [codespell] below.\n[flake8]\n[codespell]\nskip = docs"),
        ("pyproject.toml", "[tool.codespell]\nskip = './docs,*.lock'"),
    ];
    for file in settings {
        assert_eq!(
            why(&[("docs/a.md", "We recieve it."), file]),
            format!("is allowed by {}", file.0)
        );
    }
}

#[test]
fn settings_reach_no_further_than_they_say() {
    let settings = [
        ("other/typos.toml", "[default]\ncheck-file = false"),
        ("typos.toml", "[type.py]\ncheck-file = false"),
        ("typos.toml", "[files]\nextend-exclude = ['*.md', '!a.md']"),
        ("typos.toml", "default.check-file = false\ntype.md.check-file = true"),
        ("Cargo.toml", "{{ a template }}"),
    ];
    for file in settings {
        assert_eq!(found(&[("a.md", "We recieve it."), file]), ["a.md:1 recieve"], "{file:?}");
    }
}

#[test]
fn settings_may_add_a_correction() {
    let settings = ("typos.toml", "[default.extend-words]\nfrobnicat = 'frobnicate'");
    assert_eq!(found(&[("a.md", "We frobnicat it."), settings]), ["a.md:1 frobnicat"]);
}

#[test]
fn broken_settings_are_an_error_and_not_a_pass() {
    for text in ["[default", "default.extend-ignore-re = ['(']", "files.extend-exclude = 1"] {
        let patrol = Typos::new(&MemoryTree::of(&[("typos.toml", text)])).patrol();
        assert!(matches!(patrol, Err(CheckError::Config { .. })), "{text}");
    }
}
